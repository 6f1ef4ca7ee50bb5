//! The answers while they are being edited. Every edit validates them again.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::question::items_of;
use super::retarget::TargetStash;
use super::saving::AnswersFile;
use crate::answers::{
    Answers, Checked, Document, Field, Format, KeyPath, Origin, OwnLayer, Problem, Problems, Shape,
    TargetKind,
};
use crate::files::with_home;
use crate::targets::lookups::Lookup;

pub struct Draft {
    /// Identifies this draft's recovery copy in the state folder.
    pub(super) id: String,
    document: Document,
    verdict: Result<Checked, Problems>,
    /// The answers at the start or at the last save, for detecting unsaved edits.
    pub(super) baseline: Option<Value>,
    pub(super) file: Option<AnswersFile>,
    /// Of the file that was opened, if one was.
    pub(super) layer: Option<OwnLayer>,
    /// What the wizard filled in, and nobody has typed since.
    pub(super) suggested: Vec<(KeyPath, Value)>,
    /// The zones that the account's list answers for.
    pub(super) new_zones: Vec<KeyPath>,
    aws_region: Option<String>,
    stash: TargetStash,
    revision: u64,
}

impl Draft {
    /// Starts from `document`, and fills in what has no default: the target, and its region.
    pub fn new(document: Document, aws_region: Option<&str>) -> Self {
        let mut draft = Self {
            id: uuid::Uuid::new_v4().to_string(),
            verdict: document.check(),
            baseline: None,
            file: None,
            layer: None,
            suggested: Vec::new(),
            new_zones: Vec::new(),
            aws_region: aws_region.and_then(|region| Format::AwsRegion.clean(region).ok()),
            stash: TargetStash::default(),
            revision: 0,
            document,
        };
        draft.suggest(Shape::root(), &KeyPath::root());
        draft.baseline = draft.get(&KeyPath::root()).cloned();
        draft
    }

    /// Starts from the answers in `file`, merged with those that it extends.
    pub fn open(file: &Path, aws_region: Option<&str>) -> Result<Self, Problems> {
        let file = with_home(file);
        let (layer, document) = OwnLayer::open(&file)?;
        let file = Some(AnswersFile::opened(file, &document));
        Ok(Self { file, layer: Some(layer), ..Self::new(document, aws_region) })
    }

    /// The parent that the answer at `path` comes from, if it is inherited.
    pub fn inherited_from(&self, path: &KeyPath) -> Option<&Origin> {
        self.layer.as_ref()?.origin_if_inherited(&self.document, path)
    }

    pub fn document(&self) -> &Document {
        &self.document
    }

    /// Goes up with every edit and every save.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The cluster's name, if it has a valid one.
    pub fn name(&self) -> Option<String> {
        Format::ClusterName.clean(self.get(&KeyPath::dotted("name"))?.as_str()?).ok()
    }

    /// The answers, if they are valid apart from the cluster's name.
    pub fn provisional(&self) -> Option<Answers> {
        let name = KeyPath::dotted("name");
        match &self.verdict {
            Ok(checked) => Some(checked.answers.clone()),
            Err(problems) if problems.0.iter().all(|problem| problem.key == name) => {
                let mut named = self.document.clone();
                named.set(&name, "unnamed".into());
                Some(named.check().ok()?.answers)
            }
            Err(_) => None,
        }
    }

    pub(super) fn given_or_default(&self, path: &KeyPath) -> Option<&Value> {
        self.get(path).or(default_at(path))
    }

    pub fn get(&self, path: &KeyPath) -> Option<&Value> {
        self.document.get(path)
    }

    pub fn target(&self) -> Option<TargetKind> {
        self.document.target()
    }

    /// Where the choices for the answer at `path` come from, if it has any.
    pub fn lookup_for(&self, path: &KeyPath) -> Option<Lookup> {
        Lookup::for_answer(&self.document, self.document.folder(), path)
    }

    /// The answers, if they are valid.
    pub fn answers(&self) -> Option<&Answers> {
        self.verdict.as_ref().ok().map(|checked| &checked.answers)
    }

    pub fn errors(&self) -> &[Problem] {
        self.verdict.as_ref().err().map_or(&[], |problems| &problems.0)
    }

    pub fn warnings(&self) -> &[Problem] {
        self.verdict.as_ref().map_or(&[], |checked| &checked.warnings)
    }

    /// None while there is an unknown key, which may hold a secret that was put in the wrong place.
    pub fn yaml_to_show(&self) -> Option<String> {
        let has_strays = self.errors().iter().any(|it| Shape::root().at(&it.key).is_none());
        self.document.to_yaml().ok().filter(|_| !has_strays)
    }

    /// Takes `text` as the answer. Blank text goes back to the default, where there can be one.
    pub fn type_in(&mut self, path: &KeyPath, text: &str) {
        self.suggested.retain(|(suggested, _)| suggested != path);
        self.note_answered(path);
        if text.trim().is_empty() && matches!(parent_shape(path), Some(Shape::Group(_))) {
            self.remove(path);
        } else {
            self.put(path, text.into());
        }
    }

    /// Takes one alternative's value as the answer.
    pub fn choose(&mut self, path: &KeyPath, value: Value) {
        self.note_answered(path);
        match (Shape::root().at(path), value) {
            (Some(Shape::OneOf(_)), Value::String(key))
                if self.get(&path.child(&key)).is_some() => {}
            (_, Value::String(key)) if *path == KeyPath::dotted("target") => {
                self.stash.retarget(&mut self.document, &key);
                self.suggest(Shape::root(), &KeyPath::root());
                self.recheck();
            }
            (Some(Shape::OneOf(_)), Value::String(key)) => self.put(path, json!({ key: {} })),
            (_, value) => self.put(path, value),
        }
    }

    /// Gives a map's entry another name. Returns its new path, or advice.
    pub fn rename(&mut self, entry: &KeyPath, word: &str) -> Result<KeyPath, String> {
        let map = entry.parent().unwrap_or_default();
        let Some(Shape::Map { key, .. }) = Shape::root().at(&map) else {
            return Err("this cannot be renamed".to_owned());
        };
        let name = key.clean(word)?;
        self.adopt_defaults_above(entry);
        let entries = self.get(&map).and_then(Value::as_object).cloned().unwrap_or_default();
        if map.child(&name) != *entry && entries.contains_key(&name) {
            return Err(format!("`{name}` already exists; choose another name"));
        }
        let renamed =
            |(key, value)| (if map.child(&key) == *entry { name.clone() } else { key }, value);
        self.put(&map, entries.into_iter().map(renamed).collect::<Map<_, _>>().into());
        self.new_zones.iter_mut().filter(|it| *it == entry).for_each(|it| *it = map.child(&name));
        Ok(map.child(name))
    }

    /// Adds the entry `word` to a map, or the item `word` to a list. Returns its path, or advice.
    pub fn add(&mut self, collection: &KeyPath, word: &str) -> Result<KeyPath, String> {
        let (path, value) = match Shape::root().at(collection) {
            Some(Shape::Map { key, entry }) => {
                let key = key.clean(word)?;
                let current = self.given_or_default(collection);
                if current.is_some_and(|entries| entries.get(&key).is_some()) {
                    return Err(format!("`{key}` already exists; choose another name"));
                }
                (collection.child(&key), blank(entry, self.target(), &key))
            }
            Some(Shape::List { item, .. }) => {
                let word = match **item {
                    Shape::Text(format) => format.clean(word)?,
                    _ => word.to_owned(),
                };
                let current = self.given_or_default(collection);
                (collection.child(items_of(current).len()), word.into())
            }
            _ => return Err("nothing can be added here".to_owned()),
        };
        self.put(&path, value);
        Ok(path)
    }

    /// Removes an entry, or resets an answer to its default.
    pub fn remove(&mut self, path: &KeyPath) {
        self.note_answered(path);
        if let Some(Shape::Map { .. } | Shape::List { .. }) = parent_shape(path) {
            self.adopt_defaults_above(path);
        }
        match self.list_around(path) {
            Some((list, mut items, index)) => {
                items.drain(index.min(items.len())..items.len().min(index + 1));
                self.document.set(&list, items.into());
            }
            None => self.document.remove(path),
        }
        for above in std::iter::successors(path.parent(), KeyPath::parent) {
            if self.document.says_nothing(&above) {
                self.document.remove(&above);
            }
        }
        self.recheck();
    }

    pub fn file(&self) -> Option<&Path> {
        self.file.as_ref().map(|file| file.path.as_path())
    }

    /// Whether the file holds exactly these answers.
    pub fn is_saved(&self) -> bool {
        self.file.as_ref().is_some_and(|file| file.holds(&self.document))
    }

    /// The file, if it holds exactly these answers.
    pub fn saved_to(&self) -> Option<&Path> {
        self.file().filter(|_| self.is_saved())
    }

    /// Whether quitting now would lose something that was typed.
    pub fn has_unsaved_edits(&self) -> bool {
        self.get(&KeyPath::root()) != self.baseline.as_ref()
    }

    pub(super) fn note_saved(&mut self, file: AnswersFile) {
        self.file = Some(file);
        self.baseline = self.get(&KeyPath::root()).cloned();
        self.revision += 1;
    }

    pub(super) fn edit(&mut self, change: impl FnOnce(&mut Document)) {
        change(&mut self.document);
        self.recheck();
    }

    fn recheck(&mut self) {
        self.layer.iter().for_each(|layer| layer.keep_order(&mut self.document));
        self.verdict = self.document.check();
        self.revision += 1;
    }

    fn put(&mut self, path: &KeyPath, value: Value) {
        self.adopt_defaults_above(path);
        match self.list_around(path) {
            Some((list, mut items, index)) => {
                match items.get_mut(index) {
                    Some(item) => *item = value,
                    None => items.push(value),
                }
                self.document.set(&list, items.into());
            }
            None => self.document.set(path, value),
        }
        self.recheck();
    }

    /// If `path` is an item of a list: the list's path and items, and the item's index.
    fn list_around(&self, path: &KeyPath) -> Option<(KeyPath, Vec<Value>, usize)> {
        let Some(Shape::List { .. }) = parent_shape(path) else { return None };
        let list = path.parent()?;
        let items = items_of(self.given_or_default(&list));
        Some((list, items, path.keys().last()?.parse().ok()?))
    }

    /// A map that is given replaces its default, so the default's entries are copied in first.
    fn adopt_defaults_above(&mut self, path: &KeyPath) {
        for above in std::iter::successors(path.parent(), KeyPath::parent) {
            if let Some(Shape::Map { entry, .. }) = Shape::root().at(&above)
                && let Some(Value::Object(entries)) = default_at(&above)
                && self.get(&above).is_none()
            {
                let lean =
                    |(key, value): (&String, _)| (key.clone(), without_defaults(entry, value));
                self.document.set(&above, Value::Object(entries.iter().map(lean).collect()));
            }
        }
    }

    fn suggest(&mut self, shape: &Shape, path: &KeyPath) {
        for field in shape.fields() {
            let path = path.child(&field.key);
            if field.required && self.get(&path).is_none() {
                let suggestion = match field.shape {
                    Shape::OneOf(_) => Some(blank(&field.shape, self.target(), "")),
                    Shape::Text(Format::AwsRegion) => {
                        self.aws_region.clone().map(Value::from).or(field.example.clone())
                    }
                    Shape::Text(Format::AzureLocation) => field.example.clone(),
                    _ => None,
                };
                if let Some(value) = suggestion {
                    self.put(&path, value.clone());
                    self.suggested.push((path.clone(), value));
                }
            }
            if self.get(&path).is_some_and(Value::is_object) {
                self.suggest(&field.shape, &path);
            }
        }
    }
}

fn parent_shape(path: &KeyPath) -> Option<&'static Shape> {
    Shape::root().at(&path.parent()?)
}

fn default_at(path: &KeyPath) -> Option<&'static Value> {
    parent_shape(path)?.field(path.keys().last()?)?.default.as_ref()
}

/// What a new entry starts as. Of several types, it is the one that its `name` has, or the first.
fn blank(shape: &Shape, target: Option<TargetKind>, name: &str) -> Value {
    match shape {
        Shape::OneOf(variants) => {
            let suits = |it: &&Field| {
                it.target.as_ref().zip(target).is_none_or(|(only, target)| only.contains(target))
            };
            let is_named = |it: &Field| name.to_lowercase().split(['-', '_']).any(|w| w == it.key);
            let variant = variants.iter().filter(suits).min_by_key(|it| !is_named(it));
            Map::from_iter(variant.map(|it| (it.key.clone(), blank(&it.shape, target, "")))).into()
        }
        Shape::Group(_) | Shape::Map { .. } => json!({}),
        _ => json!(""),
    }
}

fn without_defaults(shape: &Shape, value: &Value) -> Value {
    let mut value = value.clone();
    if let Value::Object(entries) = &mut value {
        entries
            .retain(|key, given| shape.field(key).and_then(|f| f.default.as_ref()) != Some(given));
    }
    value
}
