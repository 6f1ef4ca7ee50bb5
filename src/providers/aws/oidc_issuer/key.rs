use async_trait::async_trait;
use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::KeyPair as _;
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::bucket::published_key_set;
use super::bucket_name;
use crate::engine::{
    Fault, FaultClass, Field, FieldChanges, Handle, Kind, KindInfo, Live, OperationId,
};
use crate::providers::aws::secrets::{self, SECRETS_MANAGER, SecretVersion};
use crate::providers::aws::{Aws, ClusterId, Tags};

const PEM_LABEL: &str = "RSA PRIVATE KEY";
/// PKCS #8 puts this many bytes before the PKCS #1 form of any RSA key of this size: two headers,
/// the version and the algorithm.
const PKCS8_PREFIX: usize = 26;

/// The private key that the cluster signs its service accounts' tokens with.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SigningKey {
    pub name: String,
    pub tags: Tags,
}

impl SigningKey {
    /// The installer role's policy lets it read only secrets that are named like this.
    pub fn name_for(cluster_id: &ClusterId, account: &str) -> String {
        format!("rosa-private-key-{}", bucket_name(cluster_id, account))
    }
}

impl Handle<SigningKey> {
    pub fn arn(&self) -> String {
        self.output("arn")
    }

    /// The public half, as a JSON Web Key Set.
    pub fn key_set(&self) -> String {
        self.output("key_set")
    }
}

#[async_trait]
impl Kind for SigningKey {
    type Client = Aws;

    const INFO: KindInfo = KindInfo {
        fixed: &["name"],
        fields: &[Field::harmless("tags")],
        permissions: secrets::PERMISSIONS,
        ..KindInfo::quick("signing key", SECRETS_MANAGER)
    };

    async fn list(aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        let Some(found) =
            secrets::describe(aws, &Self::name_for(&aws.cluster_id, &aws.account)).await?
        else {
            return Ok(Vec::new());
        };
        let key_set = match secrets::current(aws, &found).await {
            // The key can impersonate any service account, so read-only callers do not need it.
            Err(fault) if fault.class == FaultClass::Denied => published_key_set(aws).await?,
            pem => pem?.and_then(|pem| key_set(&pem.value)),
        };
        let name = found.id.clone();
        Ok(vec![
            found.map(|labels| Self { name, tags: labels.managed }).with_output("key_set", key_set),
        ])
    }

    fn chosen_id(&self) -> Option<String> {
        Some(self.name.clone())
    }

    async fn create(&self, aws: &Aws, _token: &str) -> Result<String, Fault> {
        let pem = tokio::task::spawn_blocking(generate).await.ok().flatten();
        let pem = pem.ok_or_else(|| Fault::permanent("an RSA key could not be generated"))?;
        let description =
            format!("Signs the service account tokens of {}", aws.cluster_id.owner_tag());
        secrets::create(aws, &self.name, &description, &SecretVersion::new("", pem), &self.tags)
            .await
    }

    async fn update(
        &self,
        aws: &Aws,
        live: &Live<Self>,
        _changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        secrets::retag(aws, &self.name, &live.spec.tags, &self.tags).await?;
        Ok(None)
    }

    async fn delete(aws: &Aws, live: &Live<Self>) -> Result<(), Fault> {
        secrets::delete(aws, &live.id).await
    }
}

fn generate() -> Option<SecretString> {
    let pkcs8 = KeyPair::generate(KeySize::Rsa4096).ok()?.as_der().ok()?;
    let pkcs1 = pkcs8.as_ref().get(PKCS8_PREFIX..)?;
    KeyPair::from_der(pkcs1).ok()?;
    let lines: Vec<String> = pkcs1.chunks(48).map(|line| STANDARD.encode(line)).collect();
    Some(
        format!("-----BEGIN {PEM_LABEL}-----\n{}\n-----END {PEM_LABEL}-----\n", lines.join("\n"))
            .into(),
    )
}

fn key_set(pem: &SecretString) -> Option<String> {
    let encoded: String =
        pem.expose_secret().lines().filter(|line| !line.starts_with('-')).collect();
    let pair = KeyPair::from_der(&STANDARD.decode(encoded).ok()?).ok()?;
    let public = pair.public_key();
    // In PKCS #1, a sequence of two integers, the first with a zero in front to keep it positive.
    let [0x30, 0x82, _, _, 0x02, 0x82, 0x02, 0x01, 0, numbers @ ..] = public.as_ref() else {
        return None;
    };
    let (modulus, [0x02, _, exponent @ ..]) = numbers.split_at_checked(KeySize::Rsa4096.len())?
    else {
        return None;
    };
    let key = json!({
        "kty": "RSA",
        "use": "sig",
        "alg": "RS256",
        // The id that the API server puts in each token.
        "kid": URL_SAFE_NO_PAD.encode(Sha256::digest(public.as_der().ok()?.as_ref())),
        "n": URL_SAFE_NO_PAD.encode(modulus),
        "e": URL_SAFE_NO_PAD.encode(exponent),
    });
    Some(json!({ "keys": [key] }).to_string())
}
