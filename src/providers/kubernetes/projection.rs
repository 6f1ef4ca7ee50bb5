//! Cuts a live object down to what keelup manages, so that the server's defaults and other
//! managers' additions never show as changes.
//!
//! It keeps each field that the manifest sets, and each that keelup set before and now omits. The
//! server records the latter in `managedFields`: `f:name` for a field, `k:{…}` for the list item
//! with those keys, and nothing below whatever is owned whole.
//!
//! The server also normalises values, such as `0.5` to `500m`, and drops empty ones. But whoever
//! changes a field becomes its manager. So if this same manifest was the last one applied, each
//! field that keelup still manages is correct, however it now reads.

use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::{each, ownership};

pub(super) const MANAGER: &str = "keelup";

pub(super) fn digest(manifest: &Value) -> String {
    hex::encode(&Sha256::digest(manifest.to_string())[..8])
}

pub(super) fn managed_part(live: &Value, wanted: &Value) -> Value {
    let own =
        managers(live).find(|entry| entry["manager"] == MANAGER && entry["operation"] == "Apply");
    let projection = Projection {
        is_last_applied: ownership::annotation(live, ownership::DIGEST) == Some(&digest(wanted)),
    };
    let mut part = projection.of(live, wanted, own.map_or(&Value::Null, |it| &it["fieldsV1"]));
    ownership::remove_annotations(&mut part, &[ownership::DIGEST, ownership::REVISION]);
    if is_autoscaled(live)
        && let Some(replicas) = part.pointer_mut("/spec/replicas")
    {
        replicas.clone_from(&wanted["spec"]["replicas"]);
    }
    part
}

/// Whether a controller, rather than a person with kubectl, has taken over the count of replicas.
pub(super) fn is_autoscaled(live: &Value) -> bool {
    managers(live).any(|entry| {
        entry["subresource"] == "scale"
            && entry["manager"].as_str().is_some_and(|name| !name.starts_with("kubectl"))
    })
}

fn managers(live: &Value) -> impl Iterator<Item = &Value> {
    each(&live["metadata"]["managedFields"])
}

struct Projection {
    is_last_applied: bool,
}

impl Projection {
    fn of(&self, live: &Value, wanted: &Value, owned: &Value) -> Value {
        if owned.as_object().is_some_and(Map::is_empty) {
            return if self.is_last_applied { wanted } else { live }.clone();
        }
        match live {
            Value::Object(fields) => self.of_fields(fields, wanted, owned),
            Value::Array(items) => self.of_items(items, wanted, owned),
            scalar => scalar.clone(),
        }
    }

    fn of_fields(&self, live: &Map<String, Value>, wanted: &Value, owned: &Value) -> Value {
        let dropped = wanted.as_object().into_iter().flat_map(Map::keys);
        let dropped = dropped.filter(|name| !live.contains_key(*name)).map(|it| (it, &Value::Null));
        (live.iter().chain(dropped))
            .map(|(name, value)| (name, value, &owned[format!("f:{name}")]))
            .filter(|(name, _, owned)| wanted.get(name).is_some() || !owned.is_null())
            .map(|(name, value, owned)| (name.clone(), self.of(value, &wanted[name], owned)))
            .filter(|(_, value)| !value.is_null())
            .collect()
    }

    fn of_items(&self, live: &[Value], wanted: &Value, owned: &Value) -> Value {
        let keyed: Vec<(Map<String, Value>, &Value)> = (owned.as_object().into_iter().flatten())
            .filter_map(|(key, owned)| {
                Some((serde_json::from_str(key.strip_prefix("k:")?).ok()?, owned))
            })
            .collect();
        if keyed.is_empty() {
            return live.into();
        }
        // A key that the manifest leaves out, such as a port's protocol, has the server's default.
        let has_keys = |item: &Value, keys: &Map<String, Value>| {
            keys.iter().all(|(name, value)| item.get(name).is_none_or(|own| own == value))
        };
        let own_part = |item: &Value| {
            let (keys, owned) = keyed.iter().find(|(keys, _)| has_keys(item, keys))?;
            let wanted = each(wanted).find(|other| has_keys(other, keys));
            Some(self.of(item, wanted.unwrap_or(&Value::Null), owned))
        };
        live.iter().filter_map(own_part).collect()
    }
}
