//! Finds the risks of a change from the classes that its kind gives its fields.

use serde_json::Value;

use super::risk::FieldClass;
use super::{Field, KindInfo, LAST_OPERATION, Risk, Transition};

impl KindInfo {
    /// The risks of going from `whole.old` to `whole.new`, the gravest first.
    pub(super) fn risks(&self, whole: Transition<'_>) -> Vec<Risk> {
        let mut risks = Vec::new();
        self.assess(whole, &mut risks);
        risks.sort_by_key(|risk| risk.kind);
        risks
    }

    pub(super) fn is_derived(&self, field: &str) -> bool {
        matches!(self.class_of(field), Some(FieldClass::Derived))
    }

    /// The fields of `document` that are neither fixed nor classed.
    #[cfg(test)]
    pub fn unclassed(&self, field: &str, document: &Value) -> Vec<String> {
        let keys = keys_of(document, &Value::Null);
        if self.class_of(field).is_some() || self.is_fixed(field) {
            Vec::new()
        } else if keys.is_empty() && !field.is_empty() {
            Vec::from_iter((!self.has_rule_below(field)).then(|| field.to_owned()))
        } else {
            let each = |key: &String| self.unclassed(&below(field, key), child(document, key));
            keys.iter().flat_map(each).collect()
        }
    }

    /// Each fixed path, and whether `document` has it.
    #[cfg(test)]
    pub fn fixed_paths(&self, document: &Value) -> Vec<(&'static str, bool)> {
        // A key can have dots of its own, as an annotation's does.
        fn has(document: &Value, path: &str) -> bool {
            keys_of(document, &Value::Null).iter().any(|key| {
                let rest = path.strip_prefix(key.as_str()).and_then(|it| it.strip_prefix('.'));
                key == path || rest.is_some_and(|rest| has(child(document, key), rest))
            })
        }
        self.fixed.iter().map(|path| (*path, has(document, path))).collect()
    }

    fn assess(&self, change: Transition<'_>, risks: &mut Vec<Risk>) {
        let Transition { field, old, new, .. } = change;
        if old == new || field == LAST_OPERATION {
            return;
        }
        let (class, keys) = (self.class_of(field), keys_of(old, new));
        let is_container = [old, new].iter().any(|it| it.is_object() || it.is_array());
        if is_container && (field.is_empty() || self.has_rule_below(field)) {
            for key in &keys {
                let field = &below(field, key);
                let (old, new) = (child(old, key), child(new, key));
                self.assess(Transition { field, old, new, ..change }, risks);
            }
            return;
        }
        let risk = match class {
            Some(FieldClass::Harmless | FieldClass::Derived) => None,
            Some(FieldClass::Risky(kind, message)) => Some(Risk::new(kind, message)),
            Some(FieldClass::Judged(judge)) => judge(&change),
            None if self.is_fixed(field) => None,
            None => {
                Some(Risk::interrupts(format!("keelup does not know what changing {field} does")))
            }
        };
        risks.extend(risk.filter(|risk| !risks.contains(risk)));
    }

    fn class_of(&self, field: &str) -> Option<FieldClass> {
        let covering = self
            .fields
            .iter()
            .filter(|rule| agree(rule.path, field) && depth(rule.path) <= depth(field));
        // Of two equally long paths, the one with fewer wildcards is meant.
        let precision = |rule: &&Field| (depth(rule.path), !rule.path.contains('*'));
        covering.max_by_key(precision).map(|rule| rule.class)
    }

    fn is_fixed(&self, field: &str) -> bool {
        self.fixed.iter().any(|path| agree(path, field) && depth(path) <= depth(field))
    }

    fn has_rule_below(&self, field: &str) -> bool {
        let is_below = |path: &str| agree(path, field) && depth(path) > depth(field);
        // A fixed field has no risk to find, so it is no reason to take a judged value apart.
        self.fields.iter().any(|rule| is_below(rule.path))
            || (self.class_of(field).is_none() && self.fixed.iter().any(|path| is_below(path)))
    }
}

fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split('.').filter(|it| !it.is_empty())
}

fn depth(path: &str) -> usize {
    segments(path).count()
}

/// Whether the two are the same as far as the shorter goes.
fn agree(pattern: &str, field: &str) -> bool {
    segments(pattern).zip(segments(field)).all(|(wanted, given)| wanted == "*" || wanted == given)
}

fn below(field: &str, key: &str) -> String {
    if field.is_empty() { key.to_owned() } else { format!("{field}.{key}") }
}

/// The keys or indexes that either has.
fn keys_of(one: &Value, other: &Value) -> indexmap::IndexSet<String> {
    let of = |value: &Value| match value {
        Value::Object(entries) => entries.keys().cloned().collect(),
        Value::Array(items) => (0..items.len()).map(|index| index.to_string()).collect(),
        _ => Vec::new(),
    };
    of(one).into_iter().chain(of(other)).collect()
}

fn child<'a>(value: &'a Value, key: &str) -> &'a Value {
    match (value, key.parse::<usize>()) {
        (Value::Array(_), Ok(index)) => &value[index],
        _ => &value[key],
    }
}
