//! Drafts that start from a cluster's last applied answers.

use serde_json::{Map, Value};

use super::Draft;
use crate::answers::{Document, KeyPath, Shape};

/// What two clusters cannot share. With one `owner_id`, each would delete the other's DNS records.
const UNIQUE: [&str; 8] = [
    "name",
    "dns.zones.*.domain",
    "dns.zones.*.id",
    "dns.external_dns.owner_id",
    "target.rosa.domain.prefix",
    "target.rosa.iam.operator_roles.prefix",
    "target.aks.registry.name",
    "target.aks.postgres.*.name",
];

impl Draft {
    /// For a new cluster like the one that `original` describes.
    pub fn copy_of(mut original: Document) -> Self {
        for pattern in UNIQUE {
            let Some((map, key)) = pattern.split_once(".*.") else {
                original.remove(&KeyPath::dotted(pattern));
                continue;
            };
            let map = KeyPath::dotted(map);
            let entries =
                original.get(&map).and_then(Value::as_object).cloned().unwrap_or_default();
            entries.keys().for_each(|name| original.remove(&map.child(name).child(key)));
        }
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

    use super::*;

    #[test]
    fn every_answer_that_a_copy_leaves_out_is_an_option() {
        for pattern in UNIQUE {
            assert!(Shape::root().at(&KeyPath::dotted(pattern)).is_some(), "{pattern}");
        }
    }

    #[test]
    fn each_sides_changes_and_removals_stay_and_mine_win_a_conflict() {
        let base = json!({"pools": {"a": {"max": 1}, "b": {"max": 1}, "c": {}}, "x": 1, "y": 1});
        let mine = json!({"pools": {"a": {"max": 2}, "b": {"max": 1}}, "x": 2, "y": 1});
        let theirs = json!({"pools": {"a": {"max": 1, "min": 1}, "c": {}}, "x": 3, "z": 1});
        let expected = json!({"pools": {"a": {"max": 2, "min": 1}}, "x": 2, "z": 1});
        assert_eq!(merged(Some(&base), Some(&mine), Some(&theirs)), Some(expected));
    }
}
