//! Keeps the values in Secrets out of blueprints, previews and logs.
//!
//! A manifest has a reference, such as `{env: NAME}`, in place of each value under `data`. What is
//! read from the cluster has a keyed hash instead, which can be compared but means nothing outside
//! this process.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{id_of, ownership};
use crate::answers::Secret;
use crate::engine::Fault;
use crate::providers::secret_refs;

/// The key of a reference to a value in the user's own manifest.
const WITHHELD: &str = "withheld";

/// Those values, in base64, by reference.
fn withheld() -> MutexGuard<'static, BTreeMap<String, SecretString>> {
    static VALUES: Mutex<BTreeMap<String, SecretString>> = Mutex::new(BTreeMap::new());
    VALUES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Replaces the values that are written in a Secret's manifest with references. An error names a
/// key, and never its value.
pub fn withhold(manifest: &mut Value) -> Result<(), String> {
    if manifest["kind"] != "Secret" || manifest["apiVersion"] != "v1" {
        return Ok(());
    }
    let (id, mut data) = (id_of(manifest), serde_json::Map::new());
    for section in ["data", "stringData"] {
        let entries = match manifest.as_object_mut().and_then(|it| it.remove(section)) {
            None | Some(Value::Null) => continue,
            Some(Value::Object(entries)) => entries,
            Some(_) => return Err(format!("{section} is not keys with values")),
        };
        for (key, value) in entries {
            let text = value.as_str().ok_or_else(|| format!("{section}.{key} is not text"))?;
            let bytes = match section {
                "data" => STANDARD
                    .decode(text.replace(['\r', '\n'], ""))
                    .map_err(|_| format!("data.{key} is not base64"))?,
                _ => text.into(),
            };
            let reference = format!("{id}/{key}");
            withheld().insert(reference.clone(), STANDARD.encode(bytes).into());
            data.insert(key, json!({ WITHHELD: reference }));
        }
    }
    if !data.is_empty() {
        manifest["data"] = data.into();
    }
    Ok(())
}

/// The keys of a Secret's manifest that hold a reference, each with its value in base64.
fn values(manifest: &Value) -> Vec<(String, Result<String, Fault>)> {
    let from_manifest = |(key, reference): (&String, &Value)| {
        let value = withheld().get(reference[WITHHELD].as_str()?)?.expose_secret().to_owned();
        Some((key.clone(), Ok(value)))
    };
    let data = manifest["data"].as_object().filter(|_| manifest["kind"] == "Secret");
    let from_answers = references(manifest).into_iter().map(|(key, it)| (key, encoded(&it)));
    from_answers.chain(data.into_iter().flatten().filter_map(from_manifest)).collect()
}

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
    for (key, value) in values(manifest) {
        manifest["data"][key] = value?.into();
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
    for (key, value) in values(wanted) {
        let Some(found) = found["data"][&key].as_str() else { continue };
        let differs = value.is_ok_and(|value| tag(&value) != found);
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
