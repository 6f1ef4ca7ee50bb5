//! One row of a form.

use serde_json::Value;

use super::EntryStart;
use super::steps::Position;
use crate::answers::{Format, KeyPath, Problem, Secret, Shape};

#[derive(Debug, Clone)]
pub struct Question {
    /// Unique among the questions.
    pub path: KeyPath,
    pub position: Position,
    /// How many headings and entries it is below, within its step.
    pub depth: usize,
    pub label: String,
    pub help: String,
    pub ask: Ask,
    pub required: bool,
    /// The schema allows a blank, but with the other answers a rule does not.
    pub is_needed: bool,
    /// It is what was typed to add its entry.
    pub starts_entry: bool,
    pub given: Option<Value>,
    pub default: Option<Value>,
    pub example: Option<Value>,
    /// The nearest entry of a map or list that this is, or is part of.
    pub entry: Option<KeyPath>,
    /// The unmet condition, if it has no effect now. Completes "applies only …".
    pub idle: Option<String>,
    pub error: Option<Problem>,
    pub warning: Option<Problem>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Ask {
    /// A word, a number, or a list with commas.
    Text,
    One(Vec<Alternative>),
    Several(Vec<Alternative>),
    /// A map or list, whose entries follow.
    Collection {
        size: usize,
        start: EntryStart,
    },
    /// Names the questions that follow.
    Heading,
    /// A key that the schema does not know, which can only be removed.
    Stray,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Alternative {
    pub value: Value,
    pub label: String,
    pub help: String,
    pub chosen: bool,
}

impl Question {
    pub fn step(&self) -> usize {
        self.position.step
    }

    /// Whether there is anything to do on this row.
    pub fn takes_focus(&self) -> bool {
        self.ask != Ask::Heading || self.is_entry() || self.error.is_some()
    }

    pub fn is_entry(&self) -> bool {
        self.entry.as_ref() == Some(&self.path)
    }

    pub fn is_list(&self) -> bool {
        matches!(Shape::root().at(&self.path), Some(Shape::List { .. }))
    }

    /// The format of its text, or of each text in its list.
    pub fn format(&self) -> Option<Format> {
        Shape::root().at(&self.path)?.format()
    }

    /// Whether it is an entry whose name the user chose.
    pub fn is_named(entry: &KeyPath) -> bool {
        matches!(entry.parent().and_then(|it| Shape::root().at(&it)), Some(Shape::Map { .. }))
    }

    /// Whether what was typed is a secret itself, where a reference to one belongs.
    pub fn holds_literal_secret(&self) -> bool {
        self.format() == Some(Format::Secret) && !Secret::begins_like_one(&self.given_text())
    }

    /// Whether the wizard stops here on its way through the questions.
    pub fn wants_answer(&self) -> bool {
        match &self.ask {
            Ask::Heading => false,
            Ask::One(alternatives) => !self.is_entry() || alternatives.len() > 1,
            _ => !self.starts_entry || self.error.is_some(),
        }
    }

    /// What to ask for when adding to this collection.
    pub fn entry_prompt(&self) -> &'static str {
        match self.ask {
            Ask::Collection { start, .. } => start.prompt(),
            _ => EntryStart::Name.prompt(),
        }
    }

    pub fn is_api_ranges(&self) -> bool {
        self.path.keys().ends_with(&["endpoint", "allowed_cidrs"].map(String::from))
    }

    /// What to say in place of a blank that has no default.
    pub fn placeholder(&self) -> String {
        match self.example_text() {
            _ if self.is_api_ranges() => "any address".to_owned(),
            _ if !self.required && !self.is_needed && !self.is_entry() => "optional".to_owned(),
            example if example.is_empty() => "type an answer".to_owned(),
            example => format!("such as {example}"),
        }
    }

    /// The ways to give a secret that its help leaves out, since only the wizard has them.
    pub fn secret_advice(&self) -> &'static str {
        match self.help.contains("env:NAME") {
            true => "Or paste the secret, to keep it in a private file.",
            false => {
                "Write env:NAME or file:PATH. Or paste the secret, to keep it in a private file."
            }
        }
    }

    /// Whether it has to be answered, and has not been.
    pub fn is_unanswered(&self) -> bool {
        self.ask == Ask::Text
            && self.default.is_none()
            && (self.required || self.is_entry())
            && self.given_text().is_empty()
    }

    /// Whether it may be left unset.
    pub fn can_be_left_open(&self) -> bool {
        !self.required && !self.is_entry() && self.default.as_ref().is_none_or(Value::is_null)
    }

    /// The answer, or else the default.
    pub fn current_text(&self) -> String {
        self.given.as_ref().or(self.default.as_ref()).map(as_text).unwrap_or_default()
    }

    pub fn given_text(&self) -> String {
        self.given.as_ref().map(as_text).unwrap_or_default()
    }

    /// Masks `typed` if a secret reference is expected and it is not one: it may be the secret.
    pub fn masked(&self, typed: String) -> String {
        match self.holds_literal_secret() {
            true => "•".repeat(typed.chars().count()),
            false => typed,
        }
    }

    pub fn default_text(&self) -> String {
        self.default.as_ref().map(as_text).unwrap_or_default()
    }

    pub fn example_text(&self) -> String {
        self.example.as_ref().map(as_text).unwrap_or_default()
    }
}

/// A value the way one would type it.
fn as_text(value: &Value) -> String {
    let joined = |parts: Vec<String>| parts.join(", ");
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => joined(items.iter().map(as_text).collect()),
        Value::Object(entries) => joined(
            entries.iter().map(|(key, value)| format!("{key}: {}", as_text(value))).collect(),
        ),
        other => other.to_string(),
    }
}

/// The items of a list, also when it was written as one value.
pub(super) fn items_of(value: Option<&Value>) -> Vec<Value> {
    match value {
        None | Some(Value::Null) => Vec::new(),
        Some(Value::Array(items)) => items.clone(),
        Some(single) => vec![single.clone()],
    }
}
