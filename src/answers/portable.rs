//! Answers in the form that a record or a saved plan holds: merged, and without likely secrets.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::source::merge_text;
use super::withheld::{PLACEHOLDER, Withheld};
use super::{Document, FORMAT_VERSION, Format, KeyPath, Origin, Problem, Shape};

/// The target's answers that say how one machine reaches the account. A record is found there, so
/// it does without them.
const ACCESS_KEYS: [&str; 8] = [
    "account",
    "cluster_id",
    "context",
    "credentials",
    "kubeconfig",
    "profile",
    "subscription",
    "tenant",
];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Portable {
    answers: Value,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    implies_default_pool: bool,
    #[serde(skip)]
    pub withheld: Withheld,
    /// The answers that already held a placeholder, since they came from a record or a saved plan.
    #[serde(skip)]
    pub unfilled: Vec<KeyPath>,
}

impl Document {
    pub fn portable(&self) -> Portable {
        let (mut answers, mut withheld) = (self.for_saving(), Withheld::default());
        let is_unfilled = |(_, value): &(KeyPath, Value)| value.to_string().contains(PLACEHOLDER);
        let unfilled = leaves(&answers).into_iter().filter(is_unfilled).map(|it| it.0).collect();
        withheld.in_answers(Shape::root(), &mut answers);
        Portable { answers, implies_default_pool: self.implies_default_pool, withheld, unfilled }
    }
}

impl Portable {
    /// For a cluster that has no usable record.
    pub fn bare(name: &str, target: &str) -> Self {
        Self { answers: json!({ "name": name, "target": { target: {} } }), ..Self::default() }
    }

    pub fn is_newer(&self) -> bool {
        self.answers["format"].as_u64().is_some_and(|it| it > FORMAT_VERSION.into())
    }

    pub fn for_record(&self) -> Self {
        let mut copy = self.clone();
        let targets = copy.answers.get_mut("target").and_then(Value::as_object_mut);
        for settings in targets.into_iter().flat_map(|it| it.values_mut()) {
            if let Some(settings) = settings.as_object_mut() {
                settings.retain(|key, _| !ACCESS_KEYS.contains(&key.as_str()));
            }
        }
        copy
    }

    /// `origin` names the record or the plan in messages.
    pub fn document(&self, origin: &str) -> Result<Document, Problem> {
        let mut document = Document::default();
        let origin = Origin::Record { record: origin.to_owned() };
        merge_text(&mut document, &self.answers.to_string(), &origin)?;
        document.implies_default_pool = self.implies_default_pool;
        Ok(document)
    }

    /// Each key whose value differs, with the old value and the new. Null means that it is not set,
    /// and the keys that are no longer set come first.
    pub fn changes_since(&self, earlier: &Self) -> Vec<(String, Value, Value)> {
        let [old, new] = [earlier, self].map(|it| it.for_record().answers);
        let keys: indexmap::IndexSet<KeyPath> =
            [&new, &old].into_iter().flat_map(leaves).map(|(key, _)| key).collect();
        let change = |key: KeyPath| {
            let [old, new] = [&old, &new].map(|tree| key.find(tree).cloned().unwrap_or_default());
            // What is below an empty group is listed by itself.
            let is_group = old.is_object() && new.is_object();
            (!is_group && !is_same(&key, &old, &new)).then(|| (key.to_string(), old, new))
        };
        let mut changes = Vec::from_iter(keys.into_iter().filter_map(change));
        changes.sort_by_key(|(_, _, new)| !new.is_null());
        changes
    }
}

/// The folder of a file differs from one checkout to the next, so only its name counts.
fn is_same(key: &KeyPath, old: &Value, new: &Value) -> bool {
    let shape = |key: &KeyPath| Shape::root().at(key);
    let is_file = shape(key).and_then(Shape::format) == Some(Format::File)
        || key.parent().is_some_and(|it| shape(&it) == Some(&Shape::Text(Format::Secret)));
    let names = |value: &Value| {
        let paths = value.as_str().into_iter().chain(crate::json::texts(value));
        Vec::from_iter(paths.filter_map(|it| it.rsplit('/').next()).map(str::to_owned))
    };
    old == new || (is_file && names(old) == names(new))
}

/// Each scalar, list and empty map in `tree`.
fn leaves(tree: &Value) -> Vec<(KeyPath, Value)> {
    fn collect(path: KeyPath, value: &Value, all: &mut Vec<(KeyPath, Value)>) {
        match value.as_object().filter(|entries| !entries.is_empty()) {
            Some(entries) => entries.iter().for_each(|(key, it)| collect(path.child(key), it, all)),
            None => all.push((path, value.clone())),
        }
    }
    let mut all = Vec::new();
    collect(KeyPath::root(), tree, &mut all);
    all
}
