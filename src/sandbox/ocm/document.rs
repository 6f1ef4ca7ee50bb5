//! Small helpers for the JSON documents in which the emulator keeps its objects.

use serde_json::{Value, json};

pub const API: &str = "/api/clusters_mgmt/v1";

/// Reads a field that may be absent as if it were empty.
pub trait Field {
    fn text(&self) -> &str;
    fn items(&self) -> &[Value];
    fn texts(&self) -> Vec<&str>;
    fn number(&self) -> i64;
    /// Whether it is there and not empty.
    fn is_set(&self) -> bool;
    fn default_to(&mut self, default: impl Into<Value>);
    fn remove_field(&mut self, name: &str) -> Value;
}

impl Field for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn texts(&self) -> Vec<&str> {
        self.items().iter().map(Field::text).collect()
    }

    fn number(&self) -> i64 {
        self.as_i64().unwrap_or_default()
    }

    fn is_set(&self) -> bool {
        match self {
            Self::Null => false,
            Self::String(text) => !text.is_empty(),
            Self::Array(items) => !items.is_empty(),
            Self::Object(fields) => !fields.is_empty(),
            Self::Bool(_) | Self::Number(_) => true,
        }
    }

    fn default_to(&mut self, default: impl Into<Value>) {
        if self.is_null() {
            *self = default.into();
        }
    }

    fn remove_field(&mut self, name: &str) -> Value {
        self.as_object_mut().and_then(|fields| fields.shift_remove(name)).unwrap_or_default()
    }
}

pub fn random_text(length: usize) -> String {
    (0..length).map(|_| fastrand::digit(32)).collect()
}

pub fn new_id() -> String {
    random_text(32)
}

pub fn now() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}

/// How one object points at another: with none of its other fields.
pub fn link(kind: &str, collection: &str, id: &str) -> Value {
    json!({"kind": format!("{kind}Link"), "id": id, "href": format!("{API}/{collection}/{id}")})
}

pub fn fits(pattern: &str, text: &str) -> bool {
    regex_lite::Regex::new(&format!("^(?:{pattern})$")).is_ok_and(|regex| regex.is_match(text))
}

pub fn has_duplicates<T: PartialEq>(items: &[T]) -> bool {
    items.iter().enumerate().any(|(index, item)| items[..index].contains(item))
}
