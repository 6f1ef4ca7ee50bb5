//! Placeholders, which keep the answers from being valid until the user has replaced them.

use serde_json::{Value, json};

use super::Note;
use crate::answers::{KeyPath, Shape, word};

/// Stands for an answer that a [`Decision`] holds back.
pub const UNDECIDED: &str = "<to decide; see the top of this file>";
/// Stands for what only Terraform could work out. Its text is dropped, since it may hold a secret.
pub const EXPRESSION: &str = "<a Terraform expression>";

/// A loss that weakens the cluster or raises its bill. Setting `answer` to anything settles it.
pub struct Decision {
    /// Says what will happen instead.
    pub consequence: Note,
    pub answer: KeyPath,
    /// The value that accepts the consequence, as `--set` takes it. None if no value is obvious.
    pub proposal: Option<String>,
}

impl Decision {
    pub fn advice(&self) -> String {
        match &self.proposal {
            Some(value) => format!("To accept that, give --set {}={value}", self.answer),
            None => format!("Decide with --set {}=VALUE", self.answer),
        }
    }
}

/// `value` as `--set` takes it, unless a shell would need it quoted, as it would a placeholder.
pub fn proposal(value: Option<&Value>) -> Option<String> {
    let text = match value {
        None => "null".to_owned(),
        Some(Value::Array(items)) if items.is_empty() => "null".to_owned(),
        Some(Value::Array(items)) => Vec::from_iter(items.iter().map(word)).join(","),
        Some(value) => word(value),
    };
    text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.,:/@+=".contains(c)).then_some(text)
}

pub fn is_placeholder(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(is_placeholder),
        other => other.as_str().is_some_and(|text| text.starts_with('<')),
    }
}

/// `text` in a form that `shape` refuses. Free text would pass as it is, so it goes in brackets.
pub fn placeholder(shape: Option<&Shape>, text: &str) -> Value {
    let forms = [json!(text), json!([text])];
    let is_refused = |form: &Value| shape.is_none_or(|shape| shape.tidy(form).is_none());
    forms.into_iter().find(is_refused).unwrap_or_else(|| json!([[text]]))
}

/// Makes a placeholder of each Terraform expression in `value`.
pub fn mark_expressions(shape: &Shape, value: &mut Value) {
    match (shape, &mut *value) {
        (_, Value::String(text)) if text == EXPRESSION => {
            *value = placeholder(Some(shape), EXPRESSION);
        }
        (Shape::List { item, .. }, Value::Array(items)) => {
            items.iter_mut().for_each(|it| mark_expressions(item, it));
        }
        (Shape::Map { entry, .. }, Value::Object(entries)) => {
            entries.values_mut().for_each(|it| mark_expressions(entry, it));
        }
        _ => {}
    }
}
