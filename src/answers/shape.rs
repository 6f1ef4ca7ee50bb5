//! The answers' JSON Schema, reduced to the few forms that checks and forms have to tell apart.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Answers, Format, KeyPath, TargetKind, TargetSet};

#[derive(Debug, Clone, PartialEq)]
pub enum Shape {
    Text(Format),
    Integer(RangeInclusive<i64>),
    Flag,
    /// One word from a fixed set.
    Choice(Vec<Choice>),
    List {
        item: Box<Shape>,
        length: RangeInclusive<usize>,
    },
    /// Entries under keys that the user chooses.
    Map {
        key: Format,
        entry: Box<Shape>,
    },
    /// Fixed keys.
    Group(Vec<Field>),
    /// Exactly one of these keys, as in `target: {eks: …}`.
    OneOf(Vec<Field>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Choice {
    pub value: String,
    pub help: String,
    /// The only targets that this can be chosen on.
    pub target: Option<TargetSet>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Field {
    pub key: String,
    pub label: String,
    pub help: String,
    pub shape: Shape,
    pub required: bool,
    /// Whether everyone is asked, rather than only those who open the advanced options.
    pub basic: bool,
    pub default: Option<Value>,
    /// Whether giving the default says more than leaving it out.
    pub wants_decision: bool,
    pub example: Option<Value>,
    pub condition: Option<Condition>,
    /// The only targets that the option is for.
    pub target: Option<TargetSet>,
    /// What replaces `default` on certain targets.
    pub target_defaults: Map<String, Value>,
}

/// What a sibling must be for an option to have an effect.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    Is(String, Value),
    IsNot(String, Value),
    IsOneOf(String, Vec<String>),
    Present(String),
    Absent(String),
}

impl Condition {
    pub(super) fn is(sibling: &str, value: impl Into<Value>) -> Self {
        Self::Is(sibling.to_owned(), value.into())
    }

    pub(super) fn is_not(sibling: &str, value: impl Into<Value>) -> Self {
        Self::IsNot(sibling.to_owned(), value.into())
    }

    pub(super) fn is_one_of(sibling: &str, words: &[&str]) -> Self {
        Self::IsOneOf(sibling.to_owned(), words.iter().map(|word| (*word).to_owned()).collect())
    }

    pub(super) fn present(sibling: &str) -> Self {
        Self::Present(sibling.to_owned())
    }

    pub(super) fn absent(sibling: &str) -> Self {
        Self::Absent(sibling.to_owned())
    }

    /// Completes "this applies only …".
    pub fn describe(&self) -> String {
        match self {
            Self::Is(sibling, value) => format!("when `{sibling}` is {}", as_typed(value)),
            Self::IsNot(sibling, value) => format!("unless `{sibling}` is {}", as_typed(value)),
            Self::IsOneOf(sibling, words) => format!("when `{sibling}` is {}", words.join(" or ")),
            Self::Present(sibling) => format!("together with `{sibling}`"),
            Self::Absent(sibling) => format!("without `{sibling}`"),
        }
    }
}

impl Field {
    pub fn default_on(&self, target: Option<TargetKind>) -> Option<&Value> {
        target.and_then(|target| self.target_defaults.get(target.key())).or(self.default.as_ref())
    }

    /// Whether the option has an effect, given what its group holds.
    pub fn applies(
        &self,
        siblings: &[Field],
        group: Option<&Value>,
        target: Option<TargetKind>,
    ) -> bool {
        let value_of = |key: &str| {
            let sibling = siblings.iter().find(|field| field.key == key)?;
            let given = group.and_then(|group| group.get(key));
            given
                .and_then(|value| sibling.shape.tidy(value))
                .or_else(|| sibling.default_on(target).cloned())
        };
        let present = |key: &str| group.and_then(|group| group.get(key)).is_some_and(has_content);
        match &self.condition {
            None => true,
            Some(Condition::Is(key, wanted)) => value_of(key).as_ref() == Some(wanted),
            Some(Condition::IsNot(key, unwanted)) => value_of(key).as_ref() != Some(unwanted),
            Some(Condition::IsOneOf(key, words)) => {
                value_of(key).is_some_and(|value| words.iter().any(|word| value == *word))
            }
            Some(Condition::Present(key)) => present(key),
            Some(Condition::Absent(key)) => !present(key),
        }
    }
}

/// False for null and blank text, and for lists and maps that hold nothing else.
pub(super) fn has_content(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::String(text) => !text.trim().is_empty(),
        Value::Array(items) => items.iter().any(has_content),
        Value::Object(entries) => entries.values().any(has_content),
        Value::Bool(_) | Value::Number(_) => true,
    }
}

/// A value the way one would type it after `--set PATH=`.
pub(super) fn as_typed(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(as_typed).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

/// Whether two words differ only in letter case, spacing, or `-` for `_`.
pub(super) fn same_word(a: &str, b: &str) -> bool {
    let letters = |word: &str| word.trim().replace(['-', '_', ' '], "").to_lowercase();
    letters(a) == letters(b)
}

/// The JSON Schema of complete answers.
pub(super) fn derived_schema() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|s| s.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<Answers>().to_value()
}

impl Shape {
    /// The shape of a whole answers file.
    pub fn root() -> &'static Shape {
        static ROOT: LazyLock<Shape> =
            LazyLock::new(|| Shape::from_schema(&derived_schema(), Format::default()));
        &ROOT
    }

    /// The format of this text, or of each text in this list.
    pub fn format(&self) -> Option<Format> {
        match self {
            Self::Text(format) => Some(*format),
            Self::List { item, .. } => item.format(),
            _ => None,
        }
    }

    /// The shape of the value at `path` below this one.
    pub fn at(&self, path: &KeyPath) -> Option<&Shape> {
        path.keys().iter().try_fold(self, |shape, key| shape.child(key))
    }

    pub fn child(&self, key: &str) -> Option<&Shape> {
        match self {
            Self::Map { entry, .. } => Some(entry),
            Self::List { item, .. } => key.parse::<usize>().is_ok().then_some(item),
            _ => self.field(key).map(|field| &field.shape),
        }
    }

    /// The fixed keys of a group or of a one-of; nothing for other shapes.
    pub fn fields(&self) -> &[Field] {
        match self {
            Self::Group(fields) | Self::OneOf(fields) => fields,
            _ => &[],
        }
    }

    pub fn field(&self, key: &str) -> Option<&Field> {
        let exact = self.fields().iter().find(|field| field.key == key);
        exact.or_else(|| self.fields().iter().find(|field| same_word(&field.key, key)))
    }

    /// The one spelling of `key` in a document, so that layers agree on it.
    pub(super) fn proper_key(&self, key: &str) -> String {
        let proper = match self {
            Self::Map { key: format, .. } => format.clean(key).ok(),
            _ => self.field(key).map(|field| field.key.clone()),
        };
        proper.unwrap_or_else(|| key.trim().to_owned())
    }

    /// Whether the option at `path` means the same with nothing in it as when it is left out.
    pub(super) fn is_unset_when_empty(&self, path: &KeyPath) -> bool {
        let group = path.parent().and_then(|parent| self.at(&parent));
        let group = group.filter(|group| matches!(group, Self::Group(_)));
        let is_empty = |default: &Value| *default == json!({}) || *default == json!([]);
        group.zip(path.keys().last()).and_then(|(group, key)| group.field(key)).is_some_and(|it| {
            matches!(it.shape, Self::Group(_)) || it.default.as_ref().is_none_or(is_empty)
        })
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Self::Text(_) | Self::Integer(_) | Self::Flag | Self::Choice(_))
    }

    fn from_schema(schema: &Value, inherited: Format) -> Self {
        let format = hint(schema, "x-format").unwrap_or(inherited);
        // An optional group is "this or null".
        if let Some(inner) = schema["anyOf"].get(0) {
            return Self::from_schema(inner, format);
        }
        if let Some(variants) = schema["oneOf"].as_array() {
            return Self::from_variants(variants);
        }
        let limit = |name: &str| hint::<usize>(schema, name);
        match schema["type"].get(0).unwrap_or(&schema["type"]).as_str() {
            Some("boolean") => Self::Flag,
            Some("integer") => Self::Integer(
                hint(schema, "minimum").unwrap_or(0)..=hint(schema, "maximum").unwrap_or(i64::MAX),
            ),
            Some("array") => Self::List {
                item: Box::new(Self::from_schema(&schema["items"], format)),
                length: limit("minItems").unwrap_or(0)..=limit("maxItems").unwrap_or(usize::MAX),
            },
            Some("object") => match schema["properties"].as_object() {
                Some(properties) => Self::Group(Self::fields_of(schema, properties)),
                None => Self::Map {
                    key: hint(schema, "x-key").unwrap_or_default(),
                    entry: Box::new(Self::from_schema(&schema["additionalProperties"], format)),
                },
            },
            _ => Self::Text(format),
        }
    }

    fn from_variants(variants: &[Value]) -> Self {
        let choice = |variant: &Value| {
            Some(Choice {
                value: hint(variant, "const")?,
                help: prose(variant, "description"),
                target: hint(variant, "x-target"),
            })
        };
        let keyed = |variant: &Value| {
            let (key, schema) = variant["properties"].as_object()?.iter().next()?;
            Some(Field {
                label: prose(variant, "title"),
                help: prose(variant, "description"),
                target: hint(variant, "x-target"),
                ..Self::field_of(key, schema, false)
            })
        };
        match variants.iter().map(choice).collect() {
            Some(choices) => Self::Choice(choices),
            None => Self::OneOf(variants.iter().filter_map(keyed).collect()),
        }
    }

    fn fields_of(schema: &Value, properties: &Map<String, Value>) -> Vec<Field> {
        let required: Vec<String> = hint(schema, "required").unwrap_or_default();
        let field =
            |(key, schema): (&String, _)| Self::field_of(key, schema, required.contains(key));
        properties.iter().map(field).collect()
    }

    pub(super) fn field_of(key: &str, schema: &Value, required: bool) -> Field {
        Field {
            key: key.to_owned(),
            label: prose(schema, "title"),
            help: prose(schema, "description"),
            shape: Self::from_schema(schema, Format::default()),
            required,
            basic: hint(schema, "x-basic").unwrap_or(false),
            default: schema.get("default").filter(|value| !value.is_null()).cloned(),
            wants_decision: hint(schema, "x-decide").unwrap_or(false),
            example: schema["examples"].get(0).cloned(),
            condition: hint(schema, "x-when"),
            target: hint(schema, "x-target"),
            target_defaults: hint(schema, "x-default-on").unwrap_or_default(),
        }
    }
}

fn hint<T: DeserializeOwned>(schema: &Value, name: &str) -> Option<T> {
    T::deserialize(schema.get(name)?).ok()
}

/// A doc comment as one line, for whoever shows it to wrap.
fn prose(schema: &Value, name: &str) -> String {
    schema[name].as_str().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn visit(shape: &Shape, check: &mut impl FnMut(&Field, &[Field])) {
        if let Shape::Map { entry, .. } = shape {
            visit(entry, check);
        }
        for field in shape.fields() {
            check(field, shape.fields());
            visit(&field.shape, check);
        }
    }

    #[test]
    fn every_option_has_a_label_and_help() {
        let mut count = 0;
        visit(Shape::root(), &mut |field, _| {
            count += 1;
            assert!(!field.label.is_empty() && field.help.ends_with('.'), "{}", field.key);
        });
        assert!(count > 60, "only {count} options were found");
    }

    #[test]
    fn defaults_and_examples_pass_their_own_checks() {
        visit(Shape::root(), &mut |field, _| {
            for value in field.default.iter().chain(&field.example) {
                assert!(field.shape.tidy(value).is_some(), "{}: {value}", field.key);
            }
        });
    }

    #[test]
    fn conditions_name_a_sibling() {
        visit(Shape::root(), &mut |field, siblings| {
            if let Some(
                Condition::Is(key, _)
                | Condition::IsNot(key, _)
                | Condition::IsOneOf(key, _)
                | Condition::Present(key)
                | Condition::Absent(key),
            ) = &field.condition
            {
                assert!(siblings.iter().any(|sibling| sibling.key == *key), "{}", field.key);
            }
        });
    }
}
