//! Reading lists in JSON documents, where a list that is left out is an empty one.

use serde_json::Value;

pub fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn texts(list: &Value) -> impl Iterator<Item = &str> {
    each(list).filter_map(Value::as_str)
}

/// The list at a JSON pointer.
pub fn items<'a>(document: &'a Value, pointer: &str) -> &'a [Value] {
    document.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}
