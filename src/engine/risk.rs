//! What a change can do to a cluster that is in use. Each kind declares it field by field.

use std::fmt;

use serde::Serialize;
use serde_json::Value;

use super::{KindInfo, LAST_OPERATION, Outputs, with_names};
use crate::json::texts;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Risk {
    pub kind: RiskKind,
    /// What will happen, in an operator's words.
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RiskKind {
    /// Something private or limited becomes open to all, or a guard goes.
    Exposes,
    /// Something stops working, for a while or for good.
    Interrupts,
    /// Logs, backups, volumes or a key go, or are kept for less long.
    LosesData,
    /// Nodes or pods are replaced in turn, within their disruption budgets.
    Rolls,
    /// A credential changes because the answers ask for a new one.
    Rotates,
}

impl RiskKind {
    pub fn needs_consent(self) -> bool {
        matches!(self, Self::Exposes | Self::Interrupts | Self::LosesData)
    }
}

impl fmt::Display for RiskKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Exposes => "exposes",
            Self::Interrupts => "interrupts",
            Self::LosesData => "loses-data",
            Self::Rolls => "rolls",
            Self::Rotates => "rotates",
        })
    }
}

impl Risk {
    pub fn new(kind: RiskKind, message: impl Into<String>) -> Self {
        let message = with_names(&message.into().into());
        Self { kind, message: message.as_str().unwrap_or_default().to_owned() }
    }

    pub fn exposes(message: impl Into<String>) -> Self {
        Self::new(RiskKind::Exposes, message)
    }

    pub fn interrupts(message: impl Into<String>) -> Self {
        Self::new(RiskKind::Interrupts, message)
    }

    pub fn loses_data(message: impl Into<String>) -> Self {
        Self::new(RiskKind::LosesData, message)
    }

    pub fn rolls(message: impl Into<String>) -> Self {
        Self::new(RiskKind::Rolls, message)
    }

    pub fn rotates(message: impl Into<String>) -> Self {
        Self::new(RiskKind::Rotates, message)
    }
}

/// The class of one field and of all below it. In its dotted path, `*` stands for any one key.
/// Where several paths match, the longest decides.
#[derive(Debug, Clone, Copy)]
pub struct Field {
    path: &'static str,
    class: FieldClass,
}

#[derive(Debug, Clone, Copy)]
enum FieldClass {
    Harmless,
    Derived,
    Risky(RiskKind, &'static str),
    Judged(fn(&Transition<'_>) -> Option<Risk>),
}

impl Field {
    pub const fn harmless(path: &'static str) -> Self {
        Self { path, class: FieldClass::Harmless }
    }

    /// Harmless, and changes only because another field does, as a checksum would.
    pub const fn derived(path: &'static str) -> Self {
        Self { path, class: FieldClass::Derived }
    }

    /// Has this risk whichever way it changes.
    pub const fn risky(path: &'static str, kind: RiskKind, message: &'static str) -> Self {
        Self { path, class: FieldClass::Risky(kind, message) }
    }

    /// Has a risk or none, depending on the old and the new value.
    pub const fn judged(path: &'static str, judge: fn(&Transition<'_>) -> Option<Risk>) -> Self {
        Self { path, class: FieldClass::Judged(judge) }
    }
}

/// One field going from its old value to its new one. A value that is absent is null.
#[derive(Debug, Clone, Copy)]
pub struct Transition<'a> {
    pub field: &'a str,
    pub old: &'a Value,
    pub new: &'a Value,
    /// The whole resource, as it is.
    pub found: &'a Value,
    /// The whole resource, as it is to be.
    pub wanted: &'a Value,
    pub outputs: &'a Outputs,
    /// There is no cluster yet, so nothing depends on the resource.
    pub is_first_run: bool,
}

impl Transition<'_> {
    /// The texts that the old list has and the new one lacks.
    pub fn dropped(&self) -> Vec<&str> {
        texts(self.old).filter(|old| texts(self.new).all(|new| new != *old)).collect()
    }

    /// The texts that the new list has and the old one lacks.
    pub fn added(&self) -> Vec<&str> {
        texts(self.new).filter(|new| texts(self.old).all(|old| old != *new)).collect()
    }
}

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
