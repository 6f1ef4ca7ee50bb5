//! Digests of the cluster's certificates, which OCM returns only as `REDACTED`.

use std::collections::BTreeMap;

use secrecy::ExposeSecret;
use serde_json::Value;

use super::text;
use crate::providers::aws::digest;
use crate::providers::secret_refs::{self, SecretRef};

/// The output that is set on a cluster that has certificates.
pub(super) const ARE_SET: &str = "has_certificates";
const BUNDLE: &str = "additional_trust_bundle";
const NONE: &str = "none";
const DIGEST_LENGTH: usize = 8;

/// `NAME=DIGEST` for each certificate, named after its JSON pointer. None if one cannot be read.
pub fn digests(by_pointer: &BTreeMap<String, SecretRef>) -> Option<String> {
    let entry = |(pointer, secret_ref): (&String, &SecretRef)| {
        let (name, pem) = (pointer.rsplit('/').next()?, secret_refs::read(&secret_ref.from).ok()?);
        Some(format!("{}={}", name.replace("~1", "/"), digest(pem.expose_secret(), DIGEST_LENGTH)))
    };
    let entries: Vec<String> = by_pointer.iter().map(entry).collect::<Option<_>>()?;
    Some(if entries.is_empty() { NONE.to_owned() } else { entries.join(" ") })
}

/// Each digest, by its certificate's display name. None for a legacy, seed-based fingerprint.
pub(super) fn read(digests: &str) -> Option<BTreeMap<String, &str>> {
    let entries = digests.split(' ').filter(|it| *it != NONE);
    let named = entries.map(|entry| {
        Some(match entry.rsplit_once('=')? {
            (BUNDLE, digest) => ("the proxy's trust bundle".to_owned(), digest),
            (host, digest) => (format!("the CA certificate of {host}"), digest),
        })
    });
    named.collect()
}

pub(super) fn are_set(cluster: &Value) -> bool {
    let of_registries = cluster["registry_config"]["additional_trusted_ca"].as_object();
    text(&cluster[BUNDLE], "").is_some() || of_registries.is_some_and(|it| !it.is_empty())
}
