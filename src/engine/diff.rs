//! The fields in which two documents differ.

use serde::Serialize;
use serde_json::Value;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct FieldChange {
    /// Keys and list indexes, joined by dots.
    pub field: String,
    /// Null when the field is not there.
    pub old: Value,
    pub new: Value,
    pub forces_replacement: bool,
}

impl FieldChange {
    /// Whether this is a change to `field` or to something below it.
    pub fn is_within(&self, field: &str) -> bool {
        self.field.strip_prefix(field).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct FieldChanges(pub Vec<FieldChange>);

impl FieldChanges {
    pub fn between(old: &Value, new: &Value) -> Self {
        let mut changes = Self::default();
        changes.compare("", old, new);
        changes
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn touch(&self, field: &str) -> bool {
        self.0.iter().any(|change| change.is_within(field))
    }

    /// The names of the changed fields, separated by commas.
    pub fn names(&self) -> String {
        self.0.iter().map(|change| change.field.as_str()).collect::<Vec<_>>().join(", ")
    }

    fn compare(&mut self, path: &str, old: &Value, new: &Value) {
        let below =
            |key: &str| if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") };
        match (old, new) {
            _ if old == new => {}
            (Value::Object(before), Value::Object(after)) => {
                for key in after.keys().chain(before.keys().filter(|key| !after.contains_key(*key)))
                {
                    self.compare(&below(key), &old[key], &new[key]);
                }
            }
            (Value::Array(before), Value::Array(after))
                if before.len() == after.len() && after.iter().all(Value::is_object) =>
            {
                for (index, (old, new)) in before.iter().zip(after).enumerate() {
                    self.compare(&below(&index.to_string()), old, new);
                }
            }
            _ => self.0.push(FieldChange {
                field: path.to_owned(),
                old: old.clone(),
                new: new.clone(),
                forces_replacement: false,
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_differing_leaves_are_named() {
        let old = json!({"tags": {"a": "1", "b": "2"}, "pods": [{"image": "x"}], "args": ["-v"]});
        let new = json!({"args": ["-v", "-q"], "pods": [{"image": "y"}], "tags": {"a": "1"}});
        let changes = FieldChanges::between(&old, &new);
        assert_eq!(changes.names(), "args, pods.0.image, tags.b");
        assert!(changes.touch("tags") && !changes.touch("tag"));
        assert!(FieldChanges::between(&json!({"a": null}), &json!({})).is_empty());
    }
}
