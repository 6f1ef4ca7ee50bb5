//! An update that only detaches a resource is held back along with that resource's deletion.

use serde_json::Value;

use super::mention::mentions;
use super::{Address, FieldChange, FieldChanges, KindInfo, reference};

/// A deletion that waits for a flag.
#[derive(Debug, Clone)]
pub(super) struct HeldDeletion {
    pub address: Address,
    /// The names by which other resources' settings refer to it.
    pub names: Vec<String>,
    pub flags: String,
}

/// The held deletion that `changes` prepare for, if they do nothing else.
pub(super) fn served_by<'h>(
    kind: &KindInfo,
    changes: &FieldChanges,
    held: &'h [HeldDeletion],
) -> Option<&'h HeldDeletion> {
    let disconnected = |change: &FieldChange| {
        let is_dropped =
            |name: &String| mentions(&change.old, name) && !mentions(&change.new, name);
        // A change that also attaches something new is needed regardless.
        let connects = !reference::sources(&change.new).is_empty();
        held.iter().find(|it| !connects && it.names.iter().any(is_dropped))
    };
    let does_no_more = |change: &FieldChange| {
        disconnected(change).is_some()
            || only_removes(&change.old, &change.new)
            || kind.is_derived(&change.field)
    };
    changes.0.iter().find_map(disconnected).filter(|_| changes.0.iter().all(does_no_more))
}

fn only_removes(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Array(old), Value::Array(new)) => new.iter().all(|item| old.contains(item)),
        _ => new.is_null(),
    }
}
