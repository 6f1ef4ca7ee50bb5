//! Compares and merges a resource's wanted document with the one that ARM returns.
//!
//! A wanted document names only the fields that keelup manages. Null means "must not be set".

use serde_json::{Map, Value};

use super::ownership::{managed_tags, merged_tags};
use super::same;

/// Maps that keelup owns whole, keys included.
const WHOLE: [&str; 3] = ["nodeLabels", "schedule", "userAssignedIdentities"];

/// The fields of `found` that `wanted` names, spelt as in `wanted` wherever they are equivalent.
pub(super) fn project(found: &Value, wanted: &Value) -> Value {
    match (found, wanted) {
        _ if is_unset(found) && is_unset(wanted) => wanted.clone(),
        (Value::Object(_) | Value::Null, Value::Object(fields)) => {
            let field = |(key, wanted): (&String, &Value)| {
                let entries = found.as_object().into_iter().flatten();
                let found = entries.into_iter().find(|(other, _)| same(other, key));
                (key.clone(), project_field(key, found.map_or(&Value::Null, |it| it.1), wanted))
            };
            fields.iter().map(field).collect()
        }
        (Value::Array(found), Value::Array(all)) => {
            let is_there = |wanted: &Value| found.iter().any(|it| project(it, wanted) == *wanted);
            if found.len() == all.len() && all.iter().all(is_there) {
                return wanted.clone();
            }
            let shape = |index: usize| all.get(index).or(all.first()).unwrap_or(&Value::Null);
            found.iter().enumerate().map(|(index, it)| project(it, shape(index))).collect()
        }
        (Value::String(a), Value::String(b)) if same(a, b) => wanted.clone(),
        _ => found.clone(),
    }
}

fn project_field(key: &str, found: &Value, wanted: &Value) -> Value {
    match (key, found) {
        ("tags", _) => managed_tags(found, wanted).into(),
        ("nodeLabels", Value::Object(_)) => found.clone(),
        // An identity's entry is wanted empty, so only its presence can differ.
        ("userAssignedIdentities", Value::Object(entries)) => {
            let spelt = |id: &String| {
                let known = wanted.as_object().and_then(|it| it.keys().find(|it| same(it, id)));
                (known.unwrap_or(id).clone(), Value::Object(Map::new()))
            };
            entries.keys().map(spelt).collect()
        }
        // Some providers answer `East US` for `eastus`.
        ("location", Value::String(name)) => project(&name.replace(' ', "").into(), wanted),
        _ => project(found, wanted),
    }
}

/// ARM leaves out what is empty or off.
fn is_unset(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        _ => false,
    }
}

/// Lays `wanted` over `base`, keeping every field that it does not mention.
pub(super) fn merge(base: &mut Value, wanted: &Value) {
    let (Some(entries), Some(fields)) = (base.as_object_mut(), wanted.as_object()) else {
        *base = wanted.clone();
        return;
    };
    for (key, wanted) in fields {
        let entry = entries.entry(key).or_insert(Value::Null);
        match key.as_str() {
            "tags" => *entry = merged_tags(entry, wanted),
            key if WHOLE.contains(&key) => *entry = wanted.clone(),
            _ => merge(entry, wanted),
        }
    }
}

pub(super) fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, it| !it.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

/// Removes the field at a dotted path, from each item of any list on the way.
pub(super) fn remove(value: &mut Value, path: &str) {
    match (value, path.split_once('.')) {
        (Value::Array(items), _) => items.iter_mut().for_each(|item| remove(item, path)),
        (Value::Object(fields), None) => drop(fields.shift_remove(path)),
        (Value::Object(fields), Some((key, rest))) => {
            fields.get_mut(key).into_iter().for_each(|below| remove(below, rest));
        }
        _ => {}
    }
}

/// A document that holds only `value`, at a dotted path.
pub(super) fn nested(path: &str, value: Value) -> Value {
    path.rsplit('.').fold(value, |value, key| serde_json::json!({ key: value }))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn defaults_order_and_spelling_are_no_difference() {
        let wanted =
            json!({"location": "eastus", "zones": ["1", "2"], "fips": false, "nat": {"id": "/A"}});
        let found =
            json!({"location": "East US", "zones": ["2", "1"], "nat": {"id": "/a"}, "new": 1});
        assert_eq!(project(&found, &wanted), wanted);
        assert_eq!(project(&found, &json!({"nat": null})), json!({"nat": {"id": "/a"}}));
    }

    #[test]
    fn merging_keeps_what_others_set_and_drops_what_keelup_no_longer_does() {
        let mut live = json!({"tags": {"keelup-tags": "old", "old": "1", "theirs": "2"}, "table": 1, "nat": 2});
        merge(&mut live, &json!({"tags": {"new": "3"}, "nat": null}));
        drop_nulls(&mut live);
        assert_eq!(live, json!({"tags": {"theirs": "2", "new": "3"}, "table": 1}));
    }
}
