//! A search index of every option of every target, and how to jump to one from the current draft.

use serde_json::Value;

use super::{Draft, Question};
use crate::answers::{Field, KeyPath, Shape, TargetKind};

/// A path's placeholder for the name of an entry that has yet to be added.
const NEW_ENTRY: &str = "NAME";

#[derive(Debug, Clone, PartialEq)]
pub struct IndexedOption {
    pub path: KeyPath,
    pub label: &'static str,
    pub help: &'static str,
    /// A target that has the option, if the present one lacks it.
    pub other_target: Option<TargetKind>,
    /// The positions in `path` at which an entry has to be added.
    gaps: Vec<usize>,
}

pub enum JumpResult {
    At(KeyPath),
    /// This collection needs an entry first. Continue with [`IndexedOption::through`].
    NeedsEntry(KeyPath),
}

/// The present target's options come first.
pub fn indexed_options(draft: &Draft) -> Vec<IndexedOption> {
    let root = IndexedOption {
        path: KeyPath::root(),
        label: "",
        help: "",
        other_target: None,
        gaps: Vec::new(),
    };
    let mut found = Vec::new();
    collect(draft, Shape::root(), &root, &mut found);
    found.sort_by_key(|option| option.other_target.is_some());
    found
}

fn collect(
    draft: &Draft,
    shape: &'static Shape,
    above: &IndexedOption,
    found: &mut Vec<IndexedOption>,
) {
    let given = draft.given_or_default(&above.path).and_then(Value::as_object);
    if let Shape::Map { entry, .. } = shape {
        let names = given.into_iter().flat_map(|entries| entries.keys());
        for name in names.clone() {
            collect(
                draft,
                entry,
                &IndexedOption { path: above.path.child(name), ..above.clone() },
                found,
            );
        }
        // An entry of one kind does not lead to the options of the other kinds.
        if names.count() == 0 || matches!(**entry, Shape::OneOf(_)) {
            let gaps = [&above.gaps[..], &[above.path.keys().len()]].concat();
            collect(
                draft,
                entry,
                &IndexedOption { path: above.path.child(NEW_ENTRY), gaps, ..above.clone() },
                found,
            );
        }
    }
    let is_target = above.path == KeyPath::dotted("target");
    let chosen = given.filter(|_| {
        matches!(shape, Shape::OneOf(_)) && !is_target && Question::is_named(&above.path)
    });
    let is_offered = |field: &&Field| {
        !matches!(&field.shape, Shape::Integer(range) if range.start() == range.end())
            && chosen.is_none_or(|chosen| chosen.contains_key(&field.key))
    };
    for field in shape.fields().iter().filter(is_offered) {
        let only = match is_target {
            true => Vec::from_iter(TargetKind::from_key(&field.key)),
            false => field.target.clone().map(|it| it.0).unwrap_or_default(),
        };
        let target = above.other_target.or(draft.target());
        let other = only.first().copied().filter(|_| target.is_none_or(|it| !only.contains(&it)));
        let option = IndexedOption {
            path: above.path.child(&field.key),
            label: &field.label,
            help: &field.help,
            other_target: other.or(above.other_target),
            gaps: above.gaps.clone(),
        };
        if !matches!(field.shape, Shape::Group(_)) {
            found.push(option.clone());
        }
        collect(draft, &field.shape, &option, found);
    }
}

impl IndexedOption {
    /// The text that a search matches against.
    pub fn words(&self) -> String {
        format!("{} {}", self.label, self.path)
    }

    /// Why it cannot be set on `target`, if it belongs to another.
    pub fn unavailable_on(&self, target: Option<TargetKind>) -> Option<String> {
        let (other, here) =
            (self.other_target?.title(), target.map_or("this target", |it| it.title()));
        Some(format!("Not available on {here}. It is an option for {other}."))
    }

    /// The same option, within the entry that was just added for it.
    pub fn through(&self, entry: &KeyPath) -> Self {
        let rest = self.path.keys().iter().skip(entry.keys().len());
        let path = rest.fold(entry.clone(), |path, key| path.child(key));
        Self { path, gaps: self.gaps.iter().skip(1).copied().collect(), ..self.clone() }
    }
}

impl Draft {
    /// Makes the choices that lead to `option`, which is one of the present target's.
    pub fn jump_to(&mut self, option: &IndexedOption) -> JumpResult {
        let mut path = KeyPath::root();
        for (depth, key) in option.path.keys().iter().enumerate() {
            if option.gaps.contains(&depth) {
                return JumpResult::NeedsEntry(path);
            }
            if let Some(Shape::OneOf(_)) = Shape::root().at(&path) {
                self.choose(&path, key.as_str().into());
            }
            path = path.child(key);
        }
        JumpResult::At(path)
    }
}
