//! Finds references to one resource in another's settings.

use serde_json::Value;

/// Whether `document` holds `id`, by itself or as the end of a path such as an ARN.
pub(super) fn names(document: &Value, id: &str) -> bool {
    let id = id.to_lowercase();
    any_text(document, &|text| {
        let rest = text.strip_suffix(&id);
        rest.is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
    })
}

/// Whether `document` holds `name` as a whole word, anywhere in a text.
pub(super) fn mentions(document: &Value, name: &str) -> bool {
    let name = name.to_lowercase();
    let is_in_word = |c: char| c.is_alphanumeric() || c == '-';
    any_text(document, &|text| {
        text.match_indices(&name).any(|(start, _)| {
            !text[..start].ends_with(is_in_word)
                && !text[start + name.len()..].starts_with(is_in_word)
        })
    })
}

/// Checks keys and values in lower case, since Azure may return an id in any case.
fn any_text(document: &Value, holds: &dyn Fn(&str) -> bool) -> bool {
    match document {
        Value::String(text) => holds(&text.to_lowercase()),
        Value::Array(items) => items.iter().any(|item| any_text(item, holds)),
        Value::Object(entries) => {
            entries.iter().any(|(key, value)| holds(&key.to_lowercase()) || any_text(value, holds))
        }
        _ => false,
    }
}
