//! How a changed secret is noticed, although OCM never returns one.
//!
//! A fingerprint is a short HMAC under the key in the cluster's record, and reveals nothing without
//! that key. Older records hold a seed instead, from which the passwords were derived too. The key
//! that replaces a seed is derived from it one way, so that both kinds of fingerprint can be
//! checked until the last has been rewritten.

use aws_lc_rs::hmac;
use secrecy::{ExposeSecret, SecretString};

use crate::engine::{Fault, FaultClass, Live};
use crate::providers::aws::Aws;
use crate::providers::aws::secrets::{self, SecretMetadata, SecretVersion};
use crate::providers::secret_refs::{self, SecretRef};

/// The id prefix of each version of the record that holds a key rather than a seed.
const KEY_LABEL: &str = "keelup-key-";

pub struct Fingerprints {
    value: RecordValue,
    has_seed: bool,
}

enum RecordValue {
    Key(SecretString),
    Seed(SecretString),
    /// The caller may not read it.
    Withheld(Fault),
}

/// Whether the record's current or previous version is a seed.
pub(super) fn has_seed(record: &SecretMetadata) -> bool {
    record.current.iter().chain(&record.previous).any(|id| !id.starts_with(KEY_LABEL))
}

impl Fingerprints {
    /// Without a record, the key is a new one.
    pub(super) async fn of(
        aws: &Aws,
        record: Option<&Live<SecretMetadata>>,
    ) -> Result<Self, Fault> {
        let found = match record {
            Some(record) => secrets::current(aws, record).await,
            None => Ok(None),
        };
        let value = match found {
            Ok(Some(found)) if found.id.starts_with(KEY_LABEL) => RecordValue::Key(found.value),
            Ok(Some(found)) => RecordValue::Seed(found.value),
            Ok(None) => {
                let key = hex::encode(secret_refs::random_bytes()?).into();
                return Ok(Self { value: RecordValue::Key(key), has_seed: false });
            }
            Err(fault) if fault.class == FaultClass::Denied => RecordValue::Withheld(fault),
            Err(fault) => return Err(fault),
        };
        Ok(Self { value, has_seed: record.is_some_and(|record| has_seed(&record.spec)) })
    }

    /// Whether the record still had a seed when this run began.
    pub fn has_seed(&self) -> bool {
        self.has_seed
    }

    /// The error that prevents computing fingerprints, if there is one.
    pub fn refusal(&self) -> Option<&Fault> {
        match &self.value {
            RecordValue::Withheld(fault) => Some(fault),
            RecordValue::Key(_) | RecordValue::Seed(_) => None,
        }
    }

    /// Changes whenever one of the secrets does. None if they or the key cannot be read.
    pub fn current<'a>(&self, all: impl IntoIterator<Item = &'a SecretRef>) -> Option<String> {
        let secrets = all.into_iter().map(|it| secret_refs::read(&it.from).ok());
        fingerprint(&self.key().ok()?, secrets)
    }

    /// The seed-based fingerprint of the same secrets, while there is a seed.
    pub fn under_seed<'a>(&self, all: impl IntoIterator<Item = &'a SecretRef>) -> Option<String> {
        let RecordValue::Seed(seed) = &self.value else { return None };
        let open = |secret_ref: &SecretRef| match secret_ref.is_generated() {
            true => self.derived_password(&secret_ref.answer).ok().flatten(),
            false => secret_refs::read(&secret_ref.from).ok(),
        };
        fingerprint(seed, all.into_iter().map(open))
    }

    /// The password derived from the seed for this answer, while there is a seed.
    pub(super) fn derived_password(&self, answer: &str) -> Result<Option<SecretString>, Fault> {
        match &self.value {
            RecordValue::Seed(seed) => {
                Ok(Some(secret_refs::password(&sign(seed, &["password", answer]))))
            }
            RecordValue::Withheld(fault) if self.has_seed => Err(fault.clone()),
            RecordValue::Key(_) | RecordValue::Withheld(_) => Ok(None),
        }
    }

    /// The key, as a version of the record.
    pub(super) fn to_store(&self) -> Result<SecretVersion, Fault> {
        Ok(SecretVersion::new(KEY_LABEL, self.key()?))
    }

    fn key(&self) -> Result<SecretString, Fault> {
        match &self.value {
            RecordValue::Key(key) => Ok(key.clone()),
            RecordValue::Seed(seed) => Ok(hex::encode(sign(seed, &["key"])).into()),
            RecordValue::Withheld(fault) => Err(fault.clone()),
        }
    }
}

fn fingerprint(
    key: &SecretString,
    secrets: impl Iterator<Item = Option<SecretString>>,
) -> Option<String> {
    let secrets: Vec<SecretString> = secrets.collect::<Option<_>>()?;
    let mut parts = vec!["fingerprint"];
    parts.extend(secrets.iter().map(ExposeSecret::expose_secret));
    Some(hex::encode(&sign(key, &parts)[..6]))
}

fn sign(key: &SecretString, parts: &[&str]) -> Vec<u8> {
    let key = hmac::Key::new(hmac::HMAC_SHA256, key.expose_secret().as_bytes());
    hmac::sign(&key, parts.join("\0").as_bytes()).as_ref().to_vec()
}
