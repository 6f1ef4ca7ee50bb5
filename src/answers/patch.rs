//! Free-form changes to a Kubernetes object, or a free-form document. No schema says what type each
//! value has, so it travels through the answers as one line of JSON.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Format, KeyPath, yaml};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Patch(Value);

impl TryFrom<String> for Patch {
    type Error = serde_json::Error;

    fn try_from(json: String) -> Result<Self, Self::Error> {
        json.parse().map(Self)
    }
}

impl From<Value> for Patch {
    fn from(changes: Value) -> Self {
        Self(changes)
    }
}

impl Patch {
    pub fn apply_to(&self, object: &mut Value) {
        merge(object, &self.0);
    }

    /// For an answer that is a whole document, and patches nothing.
    pub fn document(&self) -> Value {
        let mut document = serde_json::json!({});
        self.apply_to(&mut document);
        document
    }

    /// Whether it sets or removes the value at this JSON pointer, or any of its ancestors.
    pub fn touches(&self, pointer: &str) -> bool {
        let mut keys = pointer.split('/').skip(1);
        keys.try_fold(
            &self.0,
            |value, key| if value.is_object() { value.get(key) } else { Some(value) },
        )
        .is_some()
    }
}

fn merge(base: &mut Value, patch: &Value) {
    let are_named = |items: &[Value]| items.iter().all(|item| item["name"].is_string());
    match (base, patch) {
        (base, Value::Object(changes)) => {
            if !base.is_object() {
                *base = serde_json::json!({});
            }
            for (key, change) in changes {
                match base.as_object_mut() {
                    Some(fields) if change.is_null() => drop(fields.shift_remove(key)),
                    _ => merge(&mut base[key], change),
                }
            }
        }
        (Value::Array(items), Value::Array(changes))
            if !changes.is_empty() && are_named(items) && are_named(changes) =>
        {
            for change in changes {
                match items.iter_mut().find(|item| item["name"] == change["name"]) {
                    Some(item) => merge(item, change),
                    None => items.push(change.clone()),
                }
            }
        }
        (base, patch) => *base = patch.clone(),
    }
}

/// `typed` as JSON, if it is a YAML map.
pub(super) fn tidy(typed: &str) -> Option<String> {
    let parsed = yaml::parse(typed).ok()?;
    let keys = parsed.typed(&KeyPath::root(), &parsed.tree);
    (keys.is_object() && is_printable(&keys)).then(|| keys.to_string())
}

/// The engine delimits its references with control characters, so no answer may hold any.
fn is_printable(value: &Value) -> bool {
    let is_plain = |text: &str| !text.contains(|c: char| c.is_control() && !"\n\t".contains(c));
    match value {
        Value::String(text) => is_plain(text),
        Value::Array(items) => items.iter().all(is_printable),
        Value::Object(entries) => entries.iter().all(|(key, it)| is_plain(key) && is_printable(it)),
        _ => true,
    }
}

impl JsonSchema for Patch {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Patch".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "object"], "x-format": Format::Patch })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn maps_merge_null_removes_and_named_items_merge_by_name() {
        let typed =
            "a: {keep: ~, n: 3, s: '3'}\npods: [{name: x, args: [new]}, {name: z}]\nlist: [2]";
        let patch = Patch::try_from(tidy(typed).unwrap()).unwrap();
        let mut object = json!({
            "a": {"keep": 1, "other": true},
            "pods": [{"name": "y"}, {"name": "x", "args": ["old"], "image": "i"}],
            "list": [1],
        });
        patch.apply_to(&mut object);
        let expected = json!({
            "a": {"other": true, "n": 3, "s": "3"},
            "pods": [{"name": "y"}, {"name": "x", "args": ["new"], "image": "i"}, {"name": "z"}],
            "list": [2],
        });
        assert_eq!(object, expected);
    }

    #[test]
    fn only_printable_maps_are_patches() {
        for typed in ["[1]", "words", "{a: ", r#"{a: "\x01cluster\x02id\x03"}"#] {
            assert_eq!(tidy(typed), None, "{typed}");
        }
    }
}
