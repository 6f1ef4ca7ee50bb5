//! Converts what was typed into values of the right type and spelling, and reports invalid ones.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use serde_json::{Map, Value};

use super::problem::{Report, closest};
use super::shape::{as_typed, has_content, same_word};
use super::text::{false_space, is_false_space};
use super::{Choice, Field, Format, KeyPath, Secret, Shape, is_aside, secret};

impl Shape {
    /// `value` in its proper type and spelling, unless something is wrong with it.
    pub fn tidy(&self, value: &Value) -> Option<Value> {
        let mut report = Report::default();
        conform(self, value, &KeyPath::root(), &mut report).filter(|_| report.errors.is_empty())
    }
}

/// Returns as much of `value` as fits `shape`. What does not fit goes into `report`.
pub(super) fn conform(
    shape: &Shape,
    value: &Value,
    path: &KeyPath,
    report: &mut Report,
) -> Option<Value> {
    match (shape, value) {
        (Shape::Text(Format::Secret), _) => Secret::tidy(value).or_else(|| {
            report.error(
                path,
                "must be a reference to a secret, never the secret itself",
                secret::ADVICE,
            );
            None
        }),
        (Shape::List { item, length }, _) => list(item, length, value, path, report),
        (Shape::Map { key, entry }, Value::Object(entries)) => {
            Some(map(*key, entry, entries, path, report))
        }
        (Shape::Group(fields), Value::Object(entries)) => {
            report_unknown_keys(shape, entries, path, report);
            group(fields, value, path, report)
        }
        (Shape::OneOf(_), Value::Object(entries)) => one_of(shape, entries, path, report),
        // `target: eks` chooses without going into detail.
        (Shape::OneOf(_), Value::String(key)) if shape.field(key).is_some() => {
            one_of(shape, &Map::from_iter([(key.clone(), Map::new().into())]), path, report)
        }
        (Shape::Map { .. } | Shape::Group(_) | Shape::OneOf(_), _) => {
            let key = shape.fields().first().map_or("NAME", |field| &field.key);
            report.error(path, "needs keys beneath it", format!("write it as `{{ {key}: … }}`"));
            None
        }
        // `keelup import` writes it so, since free text would pass for an answer.
        (_, Value::Array(items))
            if items.first().and_then(Value::as_str).is_some_and(|it| it.starts_with('<')) =>
        {
            report.error(
                path,
                "is a placeholder",
                "replace it, brackets included, with your answer",
            );
            None
        }
        (_, Value::Array(_) | Value::Object(_)) => {
            report.error(path, "must be a single value", "remove the brackets or the nested keys");
            None
        }
        (_, value) => {
            let typed = if value.is_null() { String::new() } else { as_typed(value) };
            scalar(shape, &typed).map_err(|fix| report.error(path, refusal(&typed), fix)).ok()
        }
    }
}

fn refusal(typed: &str) -> String {
    const LONGEST_QUOTE: usize = 60;
    match typed.trim() {
        "" => "is empty".to_owned(),
        // A long value is hard to read back, and one with `@` may be a URL with a password.
        text if text.len() > LONGEST_QUOTE || text.contains('@') => "is not valid".to_owned(),
        text => format!("`{}` is not valid", text.escape_debug()),
    }
}

fn scalar(shape: &Shape, typed: &str) -> Result<Value, String> {
    match shape {
        Shape::Text(format) => format.clean(typed).map(Value::from),
        Shape::Integer(range) => {
            // Programs that keep every number as a float write 3 as `3.0`.
            let digits = typed.trim().strip_suffix(".0").unwrap_or(typed.trim());
            let number = digits.parse::<i64>().ok().filter(|number| range.contains(number));
            let advice =
                || format!("write a whole number from {} to {}", range.start(), range.end());
            number.map(Value::from).ok_or_else(advice)
        }
        Shape::Flag => match typed.trim().to_lowercase().as_str() {
            "true" | "yes" | "on" => Ok(true.into()),
            "false" | "no" | "off" => Ok(false.into()),
            _ => Err("write true or false".to_owned()),
        },
        Shape::Choice(choices) => choice(choices, typed),
        _ => Err("give it keys or items".to_owned()),
    }
}

fn choice(choices: &[Choice], typed: &str) -> Result<Value, String> {
    let words = || choices.iter().map(|choice| choice.value.as_str());
    words()
        .find(|word| same_word(word, typed))
        .map(Value::from)
        .ok_or_else(|| suggest(typed, words))
}

fn suggest<'a, I: Iterator<Item = &'a str>>(typed: &str, words: impl Fn() -> I) -> String {
    let all = words().collect::<Vec<_>>().join(", ");
    match closest(typed, words()) {
        Some(word) => format!("did you mean `{word}`? The choices are: {all}"),
        None => format!("use one of: {all}"),
    }
}

fn list(
    item: &Shape,
    length: &RangeInclusive<usize>,
    value: &Value,
    path: &KeyPath,
    report: &mut Report,
) -> Option<Value> {
    let splits = !matches!(item, Shape::Text(format) if !format.splits_at_commas());
    let items: Vec<Value> = match value {
        Value::Array(items) => items.clone(),
        Value::String(text) if splits => {
            text.split(',').filter(|part| !part.trim().is_empty()).map(Value::from).collect()
        }
        single => vec![single.clone()],
    };
    if items.len() < *length.start() {
        report.error(path, "is empty", "list at least one, or leave the key out");
        return None;
    }
    if items.len() > *length.end() {
        report.error(path, "is too long", format!("list at most {}", length.end()));
        return None;
    }
    let tidy: Vec<Option<Value>> = (items.iter().enumerate())
        .map(|(index, value)| conform(item, value, &path.child(index), report))
        .collect();
    let mut tidy: Vec<Value> = tidy.into_iter().collect::<Option<_>>()?;
    // Every list in the answers is a set, and the clouds refuse repeats.
    let mut seen = HashSet::new();
    tidy.retain(|value| seen.insert(value.clone()));
    Some(tidy.into())
}

fn map(
    key_format: Format,
    entry: &Shape,
    entries: &Map<String, Value>,
    path: &KeyPath,
    report: &mut Report,
) -> Value {
    let mut tidy = Map::new();
    for (key, value) in entries {
        let path = path.child(key);
        // Saved, it could stand where a file's indentation does.
        if let Some(fault) = key.chars().find(|c| is_false_space(*c)).map(false_space) {
            report.error(&path, fault.message, fault.fix);
            continue;
        }
        let key = key_format.clean(key);
        let key = key.map_err(|fix| report.error(&path, "is not a valid key", fix));
        if let (Ok(key), Some(value)) = (key, conform(entry, value, &path, report))
            && tidy.insert(key, value).is_some()
        {
            report.error(&path, "is given twice", "keep one of the two");
        }
    }
    tidy.into()
}

fn group(fields: &[Field], given: &Value, path: &KeyPath, report: &mut Report) -> Option<Value> {
    let mut tidy = Map::new();
    for field in fields {
        let path = path.child(&field.key);
        let Some(value) = given.get(&field.key).filter(|value| !is_blank(field, value)) else {
            if field.required {
                report_missing(field, &path, report);
            }
            continue;
        };
        if let Some(value) = conform(&field.shape, value, &path, report) {
            warn_if_idle(field, fields, given, &value, &path, report);
            tidy.insert(field.key.clone(), value);
        }
    }
    let complete = fields.iter().all(|field| !field.required || tidy.contains_key(&field.key));
    complete.then(|| tidy.into())
}

/// Whether a key is there with nothing in it, which counts as leaving it out.
fn is_blank(field: &Field, value: &Value) -> bool {
    match (&field.shape, value) {
        // `node_pools: {}` and `sources: []` say "none", which is an answer.
        (Shape::Map { .. }, Value::Object(_)) | (Shape::List { .. }, Value::Array(_)) => false,
        (_, Value::Object(entries)) => entries.is_empty(),
        (_, other) => !has_content(other),
    }
}

fn warn_if_idle(
    field: &Field,
    siblings: &[Field],
    group: &Value,
    value: &Value,
    path: &KeyPath,
    report: &mut Report,
) {
    let Some(condition) = &field.condition else { return };
    if !field.applies(siblings, Some(group), report.target) && has_content(value) {
        let message = format!("has no effect here: it applies only {}", condition.describe());
        report.warn(path, message, "remove it");
    }
}

fn one_of(
    shape: &Shape,
    entries: &Map<String, Value>,
    path: &KeyPath,
    report: &mut Report,
) -> Option<Value> {
    report_unknown_keys(shape, entries, path, report);
    let mut chosen = entries.iter().filter_map(|(key, value)| Some((shape.field(key)?, value)));
    match (chosen.next(), chosen.next()) {
        (Some((field, value)), None) => {
            let value = conform(&field.shape, value, &path.child(&field.key), report)?;
            Some(Map::from_iter([(field.key.clone(), value)]).into())
        }
        (None, _) if !entries.is_empty() => None,
        _ => {
            let keys: Vec<&str> = shape.fields().iter().map(|field| field.key.as_str()).collect();
            report.error(path, "needs exactly one key", format!("use one of: {}", keys.join(", ")));
            None
        }
    }
}

fn report_unknown_keys(
    shape: &Shape,
    entries: &Map<String, Value>,
    path: &KeyPath,
    report: &mut Report,
) {
    let is_ignored = |key: &str| path.keys().is_empty() && is_aside(key);
    for key in entries.keys().filter(|key| shape.field(key).is_none() && !is_ignored(key)) {
        let fix = suggest(key, || shape.fields().iter().map(|field| field.key.as_str()));
        report.error(&path.child(key), "is not a known key", fix);
    }
}

/// Names the values that have to be given, however deep below the missing key they are.
fn report_missing(field: &Field, path: &KeyPath, report: &mut Report) {
    match &field.shape {
        Shape::OneOf(variants) => {
            let start = |variant: &Field| {
                let needed = variant.shape.fields().iter().find(|field| field.required);
                let below = needed.map(|it| {
                    format!(
                        ".{}={}",
                        it.key,
                        it.example.as_ref().map_or("VALUE".to_owned(), as_typed)
                    )
                });
                format!("--set {}{}", path.child(&variant.key), below.unwrap_or_default())
            };
            let ways: Vec<String> = variants.iter().map(start).collect();
            report.error(path, "is required", format!("choose one, as in {}", ways.join(" or ")));
        }
        Shape::Group(fields) => (fields.iter().filter(|field| field.required))
            .for_each(|field| report_missing(field, &path.child(&field.key), report)),
        _ => {
            let example = field.example.as_ref().map_or("VALUE".to_owned(), as_typed);
            report.error(
                path,
                "is required",
                format!("give a value, as in --set {path}={example}"),
            );
        }
    }
}
