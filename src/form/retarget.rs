//! Changing the target keeps what still applies, and sets the rest aside for a change back.

use serde_json::{Map, Value, json};

use crate::answers::{Document, KeyPath, Shape, TargetKind, TargetSet};

#[derive(Default)]
pub(super) struct TargetStash {
    /// What was answered under each earlier target, the latest last.
    targets: Vec<(TargetKind, Value)>,
    /// Answers outside `target` that the present one cannot use.
    unsuited: Vec<(KeyPath, Value)>,
}

impl TargetStash {
    pub fn retarget(&mut self, document: &mut Document, key: &str) {
        let path = KeyPath::dotted("target");
        let Some((target, shape)) =
            TargetKind::from_key(key).zip(Shape::root().at(&path.child(key)))
        else {
            return;
        };
        if let Some(earlier) = document.target() {
            let answers = document.get(&path.child(earlier)).cloned().unwrap_or_default();
            self.targets.retain(|(name, _)| *name != earlier);
            self.targets.push((earlier, answers));
        }
        let mut answers = json!({});
        for (name, earlier) in &self.targets {
            let kept = if *name == target { Some(earlier.clone()) } else { fitted(shape, earlier) };
            lay_over(&mut answers, kept.filter(Value::is_object).unwrap_or(json!({})));
        }
        document.set(&path, json!({ key: answers }));

        for (path, value) in std::mem::take(&mut self.unsuited) {
            if document.get(&path).is_none() && !is_in_removed_entry(document, &path) {
                document.set(&path, value);
            }
        }
        if let Some(all) = document.get(&KeyPath::root()) {
            find_unsuited(Shape::root(), all, &KeyPath::root(), target, &mut self.unsuited);
        }
        self.unsuited.iter().for_each(|(path, _)| document.remove(path));
    }
}

/// As much of another target's `value` as is a valid answer for `shape`.
fn fitted(shape: &Shape, value: &Value) -> Option<Value> {
    let (Shape::Group(_) | Shape::Map { .. }, Value::Object(entries)) = (shape, value) else {
        return shape.tidy(value);
    };
    let entry = |(key, value): (&String, &Value)| match shape {
        Shape::Map { key: format, entry } => Some((format.clean(key).ok()?, fitted(entry, value)?)),
        _ => Some((key.clone(), fitted(shape.child(key)?, value).filter(|it| *it != json!({}))?)),
    };
    Some(entries.iter().filter_map(entry).collect::<Map<_, _>>().into())
}

fn lay_over(below: &mut Value, above: Value) {
    match (below, above) {
        (Value::Object(below), Value::Object(above)) => {
            for (key, value) in above {
                lay_over(below.entry(key).or_insert(Value::Null), value);
            }
        }
        (below, above) => *below = above,
    }
}

fn is_in_removed_entry(document: &Document, path: &KeyPath) -> bool {
    std::iter::successors(path.parent(), KeyPath::parent).any(|above| {
        let holder = above.parent().and_then(|holder| Shape::root().at(&holder));
        matches!(holder, Some(Shape::Map { .. })) && document.get(&above).is_none()
    })
}

fn find_unsuited(
    shape: &Shape,
    value: &Value,
    path: &KeyPath,
    target: TargetKind,
    found: &mut Vec<(KeyPath, Value)>,
) {
    let is_for_another =
        |only: &Option<TargetSet>| only.as_ref().is_some_and(|only| !only.contains(target));
    let entries = value.as_object().into_iter().flatten();
    let words = || value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let is_unsuited = match shape {
        Shape::OneOf(_) => entries
            .clone()
            .filter_map(|(key, _)| shape.field(key))
            .any(|it| is_for_another(&it.target)),
        _ => choices_of(shape)
            .iter()
            .any(|it| is_for_another(&it.target) && words().iter().any(|word| *word == it.value)),
    };
    if is_unsuited {
        return found.push((path.clone(), value.clone()));
    }
    for (key, value) in entries {
        if shape.field(key).is_some_and(|field| is_for_another(&field.target)) {
            found.push((path.child(key), value.clone()));
        } else if let Some(shape) = shape.child(key) {
            find_unsuited(shape, value, &path.child(key), target, found);
        }
    }
}

fn choices_of(shape: &Shape) -> &[crate::answers::Choice] {
    match shape {
        Shape::Choice(choices) => choices,
        Shape::List { item, .. } => choices_of(item),
        _ => &[],
    }
}
