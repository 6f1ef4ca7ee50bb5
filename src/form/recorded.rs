//! Drafts that start from a cluster's last applied answers.

use serde_json::{Map, Value};

use super::Draft;
use crate::answers::{Document, KeyPath, Shape};

impl Draft {
    /// For a new cluster like the one that `original` describes. The name and the zones' domains
    /// are asked again, since two clusters cannot share them.
    pub fn copy_of(mut original: Document) -> Self {
        let zones = KeyPath::dotted("dns.zones");
        let names = original.get(&zones).and_then(Value::as_object).cloned().unwrap_or_default();
        names.keys().for_each(|name| original.remove(&zones.child(name).child("domain")));
        original.remove(&KeyPath::dotted("name"));
        Self::new(original, None)
    }

    /// Takes in what another run changed, from `base` to `theirs`. Where both changed an answer,
    /// the draft's stays.
    pub fn catch_up(&mut self, base: &Document, theirs: Document) {
        self.baseline = theirs.get(&KeyPath::root()).cloned();
        self.edit(|document| {
            let mine = std::mem::replace(document, theirs);
            for field in Shape::root().fields() {
                let path = KeyPath::root().child(&field.key);
                match merged(base.get(&path), mine.get(&path), document.get(&path)) {
                    Some(value) => document.set(&path, value),
                    None => document.remove(&path),
                }
            }
        });
    }

    /// The cluster's record now holds these answers, so there is no draft to keep.
    pub fn note_applied(&mut self) {
        self.baseline = self.get(&KeyPath::root()).cloned();
        self.edit(|_| {});
    }
}

fn merged(base: Option<&Value>, mine: Option<&Value>, theirs: Option<&Value>) -> Option<Value> {
    match (mine, theirs) {
        _ if mine == base => theirs.cloned(),
        (Some(Value::Object(mine)), Some(Value::Object(theirs))) => {
            let entry = |key: &String| {
                let value = merged(base.and_then(|it| it.get(key)), mine.get(key), theirs.get(key));
                Some((key.clone(), value?))
            };
            Some(Map::from_iter(mine.keys().chain(theirs.keys()).filter_map(entry)).into())
        }
        _ => mine.cloned(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::merged;

    #[test]
    fn each_sides_changes_and_removals_stay_and_mine_win_a_conflict() {
        let base = json!({"pools": {"a": {"max": 1}, "b": {"max": 1}, "c": {}}, "x": 1, "y": 1});
        let mine = json!({"pools": {"a": {"max": 2}, "b": {"max": 1}}, "x": 2, "y": 1});
        let theirs = json!({"pools": {"a": {"max": 1, "min": 1}, "c": {}}, "x": 3, "z": 1});
        let expected = json!({"pools": {"a": {"max": 2, "min": 1}}, "x": 2, "z": 1});
        assert_eq!(merged(Some(&base), Some(&mine), Some(&theirs)), Some(expected));
    }
}
