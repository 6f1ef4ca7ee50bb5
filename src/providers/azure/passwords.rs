//! The generated password of a PostgreSQL server.
//!
//! It is stored in the server's vault first. The request that then sets it also tags the server
//! with the stored version, so the two agree wherever a run is interrupted, and no run ever has to
//! read a password back.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use aws_lc_rs::hmac;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::name_of;
use super::ownership::tag;
use crate::engine::StateFolder;
use crate::files::write_atomically;
use crate::providers::secret_refs::SecretRef;

/// A password cannot be read from its server, so it is sent again whenever this tag changes.
pub const VERSION_TAG: &str = "keelup-secret-version";
/// The name of the vault, once the password is in it.
pub const VAULT_TAG: &str = "keelup-secret-vault";
pub(super) const STORED_TAG: &str = "keelup-secret-id";
/// Shows whether a copy is the current password.
pub(super) const FINGERPRINT_TAG: &str = "keelup-secret-fingerprint";
/// The HMAC key for the fingerprint of a password generated before keelup used vaults.
const SEED_FILE: &str = "seed";

/// The value of [`VERSION_TAG`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PasswordVersion {
    pub is_generated: bool,
    pub number: u16,
}

impl PasswordVersion {
    pub fn parse(text: &str) -> Option<Self> {
        let (source, number) = text.split_once('-')?;
        Some(Self { is_generated: source == "generated", number: number.parse().ok()? })
    }

    pub fn of(server: &Value) -> Option<Self> {
        Self::parse(tag(&server["tags"], VERSION_TAG)?)
    }

    pub fn text(self) -> String {
        format!("{}-{}", if self.is_generated { "generated" } else { "given" }, self.number)
    }
}

/// A password that is in a vault.
#[derive(Clone)]
pub(super) struct Stored {
    pub password: SecretString,
    pub vault: String,
    pub version: String,
}

impl Stored {
    pub fn add_tags(&self, tags: &mut Value) {
        tags[VAULT_TAG] = name_of(&self.vault).into();
        tags[STORED_TAG] = self.version.as_str().into();
        tags[FINGERPRINT_TAG] = fingerprint(&self.password).into();
    }
}

/// Removes the tags of a generated password, when a user-provided one replaces it.
pub(super) fn remove_tags(tags: Option<&mut Value>) {
    if let Some(Value::Object(tags)) = tags {
        tags.retain(|key, _| ![VAULT_TAG, STORED_TAG, FINGERPRINT_TAG].contains(&key.as_str()));
    }
}

/// Whether the server's password is in a vault.
pub fn is_stored(server: &Value) -> bool {
    tag(&server["tags"], VAULT_TAG).is_some()
}

/// A password has over 100 random bits, so its digest gives nothing away.
pub(super) fn fingerprint(password: &SecretString) -> String {
    hex::encode(&Sha256::digest(password.expose_secret())[..6])
}

/// This machine's copies of the passwords.
pub struct Passwords {
    folder: StateFolder,
    /// By answer key, so that a retried request carries the same password.
    stored: Mutex<HashMap<String, Stored>>,
}

impl Passwords {
    pub(super) fn new(account_folder: &StateFolder) -> Self {
        Self { folder: account_folder.child("secrets"), stored: Mutex::default() }
    }

    pub fn file_of(&self, secret_ref: &SecretRef) -> PathBuf {
        self.folder.file(&secret_ref.answer)
    }

    /// This machine's copy, if it is the password that has this fingerprint.
    pub fn copy(&self, secret_ref: &SecretRef, in_force: &str) -> Option<SecretString> {
        self.read(&secret_ref.answer).filter(|it| {
            fingerprint(it) == in_force
                || self.seeded_fingerprint(it).is_some_and(|it| it == in_force)
        })
    }

    /// The same, going by the server's tags.
    pub fn copy_for(&self, secret_ref: &SecretRef, server: &Value) -> Option<SecretString> {
        self.copy(secret_ref, tag(&server["tags"], FINGERPRINT_TAG)?)
    }

    /// Deletes the copies that none of `servers` still uses. Each server comes with the answer key
    /// that its files are named after.
    pub fn forget_all_but(&self, servers: &[(String, Value)]) {
        let is_needed = |name: &str, (answer, server): &(String, Value)| {
            if is_stored(server) {
                let copy = self.read(name).map(|it| fingerprint(&it));
                return copy.is_some() && copy.as_deref() == tag(&server["tags"], FINGERPRINT_TAG);
            }
            // Until it is in a vault, any of these may be the only copy.
            PasswordVersion::of(server).is_none_or(|it| it.is_generated)
                && (name == SEED_FILE || name.starts_with(answer))
        };
        let folder = self.folder.file("");
        for file in fs::read_dir(&folder).into_iter().flatten().flatten() {
            let name = file.file_name();
            if !servers.iter().any(|server| is_needed(&name.to_string_lossy(), server)) {
                fs::remove_file(file.path()).ok();
            }
        }
        fs::remove_dir(folder).ok();
    }

    fn read(&self, name: &str) -> Option<SecretString> {
        fs::read_to_string(self.folder.file(name)).ok().map(SecretString::from)
    }

    fn seeded_fingerprint(&self, password: &SecretString) -> Option<String> {
        let key =
            hmac::Key::new(hmac::HMAC_SHA256, self.read(SEED_FILE)?.expose_secret().as_bytes());
        let message = ["fingerprint", password.expose_secret()].join("\0");
        Some(hex::encode(&hmac::sign(&key, message.as_bytes()).as_ref()[..6]))
    }

    /// The vault has it, so a run can do without the copy.
    pub(super) fn save(&self, secret_ref: &SecretRef, password: &SecretString) {
        let write = |_| write_atomically(&self.file_of(secret_ref), password.expose_secret());
        if !matches!(self.folder.create().map(write), Ok(Ok(()))) {
            tracing::warn!("no copy of {} could be saved on this machine", secret_ref.answer);
        }
    }

    pub(super) fn stored(&self) -> MutexGuard<'_, HashMap<String, Stored>> {
        self.stored.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
