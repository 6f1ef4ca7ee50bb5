//! Keeps the values in Secrets out of blueprints, previews and logs.
//!
//! A manifest has a reference, such as `{env: NAME}`, in place of each value under `data`. What is
//! read from the cluster has a keyed hash instead, which can be compared but means nothing outside
//! this process.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use secrecy::ExposeSecret;
use serde::Deserialize;
use serde_json::Value;

use super::ownership;
use crate::answers::Secret;
use crate::engine::Fault;
use crate::providers::secret_refs;

/// The keys of a Secret's manifest, each with where its value comes from.
pub fn references(manifest: &Value) -> Vec<(String, Secret)> {
    let data = manifest["data"].as_object().filter(|_| manifest["kind"] == "Secret");
    let reference =
        |(key, value): (&String, &Value)| Some((key.clone(), Secret::deserialize(value).ok()?));
    data.into_iter()
        .flatten()
        .filter(|(_, value)| value.is_object())
        .filter_map(reference)
        .collect()
}

/// Puts the values in, for sending.
pub(super) fn reveal(manifest: &mut Value) -> Result<(), Fault> {
    for (key, secret) in references(manifest) {
        manifest["data"][key] = encoded(&secret)?.into();
        ownership::annotate(manifest, ownership::REVISION, &uuid::Uuid::new_v4().to_string());
    }
    Ok(())
}

pub(super) fn conceal(found: &mut Value) {
    if found["kind"] != "Secret" {
        return;
    }
    ownership::remove_annotations(found, &["kubectl.kubernetes.io/last-applied-configuration"]);
    if let Some(Value::Object(data)) = found.get_mut("data") {
        data.values_mut().for_each(|value| *value = tag(value.as_str().unwrap_or_default()).into());
    }
}

/// Makes `part` differ from `wanted` in just those keys whose values do. One that this machine
/// cannot read is taken to be right, so that a cluster can be checked without its secrets.
pub(super) fn compare(part: &mut Value, found: &Value, wanted: &Value) {
    for (key, secret) in references(wanted) {
        let Some(found) = found["data"][&key].as_str() else { continue };
        let differs = encoded(&secret).is_ok_and(|value| tag(&value) != found);
        part["data"][&key] =
            if differs { "(another value)".into() } else { wanted["data"][&key].clone() };
    }
}

fn encoded(secret: &Secret) -> Result<String, Fault> {
    Ok(STANDARD.encode(secret_refs::read(secret)?.expose_secret()))
}

fn tag(encoded: &str) -> String {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    format!("(hidden {:016x})", KEY.hash_one(encoded))
}
