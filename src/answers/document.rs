//! Answers as they were given: layered, possibly incomplete or wrong, and traced to their origin.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use serde_json::{Map, Value, json};

use super::conform::conform;
use super::problem::Report;
use super::yaml::{self, Parsed};
use super::{
    Answers, FORMAT_VERSION, Format, KeyPath, Origin, Problem, Problems, Secret, Shape, Target,
    TargetKind, rules, targeted,
};
use crate::files::with_home;

#[derive(Debug, Clone, PartialEq)]
pub struct Document {
    tree: Value,
    origins: BTreeMap<KeyPath, Origin>,
    /// The default pool is there only because `--set` added to it.
    pub(super) implies_default_pool: bool,
}

/// Answers that passed every offline check.
#[derive(Debug, Clone)]
pub struct Checked {
    pub answers: Answers,
    pub warnings: Vec<Problem>,
}

impl Default for Document {
    fn default() -> Self {
        Self {
            tree: json!({ "format": FORMAT_VERSION }),
            origins: BTreeMap::new(),
            implies_default_pool: false,
        }
    }
}

impl Document {
    pub fn get(&self, path: &KeyPath) -> Option<&Value> {
        path.find(&self.tree)
    }

    /// The key that is chosen under `target`.
    pub fn target(&self) -> Option<TargetKind> {
        targeted::target_of(&self.tree)
    }

    /// Puts `value` at `path`, making the keys above it as needed. Scalars may be given as text.
    pub fn set(&mut self, path: &KeyPath, value: Value) {
        self.forget_origins(path);
        *self.slot(path) = value;
    }

    pub fn remove(&mut self, path: &KeyPath) {
        let (Some(parent), Some(key)) = (path.parent(), path.keys().last()) else { return };
        if self.get(path).is_some()
            && let Value::Object(entries) = self.slot(&parent)
        {
            entries.shift_remove(key);
        }
        self.forget_origins(path);
    }

    /// Checks everything that can be checked without a cloud, and reports all problems at once.
    pub fn check(&self) -> Result<Checked, Problems> {
        self.refuse_newer_format()?;
        let mut report = Report { target: self.target(), ..Report::default() };
        let mut tidy = conform(Shape::root(), &self.tree, &KeyPath::root(), &mut report);
        if let Some(tidy) = &mut tidy {
            targeted::suit(tidy, &mut report);
            self.anchor_files(Shape::root(), tidy, &KeyPath::root());
        }
        let answers = tidy.and_then(|tidy| match serde_path_to_error::deserialize(tidy) {
            Ok(answers) => Some(answers),
            Err(error) => {
                let key = KeyPath::dotted(&error.path().to_string());
                report.error(&key, error.inner().to_string(), "correct the value");
                None
            }
        });
        if let Some(answers) = &answers {
            rules::check_what_conformed(answers, &mut report);
        }
        match answers {
            Some(mut answers) if report.errors.is_empty() => {
                if let Answers { target: Target::Eks(eks), .. } = &mut answers {
                    eks.implies_default_pool = self.implies_default_pool;
                }
                Ok(Checked { answers, warnings: self.locate(report.warnings) })
            }
            _ => Err(Problems(self.locate(report.errors))),
        }
    }

    /// The document as a file. What is not valid yet is kept as it was typed.
    pub fn to_yaml(&self) -> anyhow::Result<String> {
        yaml::to_string(&self.for_saving())
    }

    /// What [`Self::to_yaml`] writes.
    pub fn for_saving(&self) -> Value {
        tidy_for_saving(Shape::root(), &self.tree)
    }

    /// Adds to each problem the file and line, or flag, that its key came from.
    pub fn locate(&self, problems: Vec<Problem>) -> Vec<Problem> {
        let mut located: Vec<Problem> = (problems.into_iter())
            .map(|problem| Problem { origin: self.origin_of(&problem.key).cloned(), ..problem })
            .collect();
        located.sort_by_key(|problem| match problem.origin {
            Some(Origin::File { line, .. }) => line,
            _ => None,
        });
        located
    }

    /// Merges `layer` into the value at `path`: maps merge, other values replace, and null removes.
    pub(super) fn merge(
        &mut self,
        path: &KeyPath,
        layer: &Parsed,
        origin: &Origin,
    ) -> Result<(), Problem> {
        Merge { document: self, layer, origin }.value(path, &KeyPath::root(), &layer.tree)
    }

    fn origin_of(&self, key: &KeyPath) -> Option<&Origin> {
        std::iter::successors(Some(key.clone()), KeyPath::parent)
            .find_map(|path| self.origins.get(&path))
    }

    /// Expands `~` in each path, and makes one that a file gives relative to that file's folder.
    fn anchor_files(&self, shape: &Shape, value: &mut Value, path: &KeyPath) {
        match (shape, value) {
            (Shape::Text(Format::File), Value::String(text)) => {
                let folder = match self.origin_of(path) {
                    Some(Origin::File { file, .. }) => file.parent(),
                    _ => None,
                };
                *text =
                    folder.unwrap_or(Path::new("")).join(with_home(&text)).display().to_string();
            }
            (Shape::Text(Format::Secret), Value::Object(reference)) => {
                if let Some(file) = reference.get_mut("file") {
                    self.anchor_files(&Shape::Text(Format::File), file, path);
                }
            }
            (_, Value::Object(entries)) => {
                for (key, value) in entries {
                    if let Some(shape) = shape.child(key) {
                        self.anchor_files(shape, value, &path.child(key));
                    }
                }
            }
            _ => {}
        }
    }

    fn refuse_newer_format(&self) -> Result<(), Problems> {
        let key = KeyPath::dotted("format");
        let version = self.get(&key).and_then(|value| value.as_str()?.trim().parse::<f64>().ok());
        match version.filter(|version| *version > f64::from(FORMAT_VERSION)) {
            None => Ok(()),
            Some(version) => {
                let message = format!("is {version}, but this keelup reads up to {FORMAT_VERSION}");
                Err(Problems(self.locate(vec![Problem::new(key, message, "upgrade keelup")])))
            }
        }
    }

    pub(super) fn slot(&mut self, path: &KeyPath) -> &mut Value {
        path.keys().iter().fold(&mut self.tree, |value, key| {
            if !value.is_object() {
                *value = Map::new().into();
            }
            &mut value[key]
        })
    }

    fn forget_origins(&mut self, path: &KeyPath) {
        let below = self.origins.range(path..).map(|(key, _)| key.clone());
        for key in below.take_while(|key| key.starts_with(path)).collect::<Vec<_>>() {
            self.origins.remove(&key);
        }
    }
}

struct Merge<'a> {
    document: &'a mut Document,
    layer: &'a Parsed,
    origin: &'a Origin,
}

impl Merge<'_> {
    /// `path` is in the schema's spelling, `written` in the layer's own.
    fn value(&mut self, path: &KeyPath, written: &KeyPath, value: &Value) -> Result<(), Problem> {
        let shape = Shape::root().at(path);
        let is_new_entry = self.document.get(path).is_none()
            && matches!(
                path.parent().and_then(|parent| Shape::root().at(&parent)),
                Some(Shape::Map { .. } | Shape::OneOf(_))
            );
        match (value, shape) {
            (Value::Object(_), Some(Shape::Text(Format::Patch))) => {
                self.document.set(path, self.layer.typed(written, value).to_string().into());
            }
            (Value::Object(entries), Some(shape)) if !shape.is_scalar() => {
                self.entries(path, written, shape, entries)?;
            }
            // `general:` on its own asks for an entry with nothing but defaults.
            (Value::Null, Some(shape)) if is_new_entry => {
                let blank = if shape.is_scalar() { json!("") } else { json!({}) };
                self.document.set(path, blank);
            }
            (Value::Null, Some(_)) => {
                self.document.remove(path);
                return Ok(());
            }
            _ => self.document.set(path, value.clone()),
        }
        for index in 0..value.as_array().map_or(0, Vec::len) {
            self.note_origin(&path.child(index), &written.child(index));
        }
        self.note_origin(path, written);
        Ok(())
    }

    fn entries(
        &mut self,
        path: &KeyPath,
        written: &KeyPath,
        shape: &Shape,
        entries: &Map<String, Value>,
    ) -> Result<(), Problem> {
        let proper = |key: &str| shape.field(key).map_or(key.trim(), |field| &field.key).to_owned();
        let earlier = self.document.get(path).and_then(Value::as_object);
        let changes_choice = matches!(shape, Shape::OneOf(_))
            && entries.keys().any(|key| earlier.is_some_and(|e| !e.contains_key(&proper(key))));
        // A null beside the new choice withdraws the old one, and does not select it again.
        let withdrawn = earlier.filter(|_| changes_choice).and_then(|it| it.keys().next().cloned());
        if let Some(old) = withdrawn.as_ref().filter(|_| *path == KeyPath::dotted("target")) {
            self.refuse_stray_target(old, written, shape, entries)?;
        }
        if earlier.is_none() || changes_choice {
            self.document.set(path, json!({}));
        }
        let mut seen = HashSet::new();
        for (key, value) in entries {
            if value.is_null() && withdrawn == Some(proper(key)) {
                continue;
            }
            let (path, written) = (path.child(proper(key)), written.child(key));
            if !seen.insert(path.clone()) {
                let problem = Problem::new(path, "is given twice", "keep one of the two");
                return Err(problem.from(self.origin_of(&written)));
            }
            self.value(&path, &written, value)?;
        }
        Ok(())
    }

    /// Without this, one key under the wrong target would drop all the cluster's answers, and plan
    /// a different cluster in another cloud.
    fn refuse_stray_target(
        &self,
        old: &str,
        written: &KeyPath,
        shape: &Shape,
        entries: &Map<String, Value>,
    ) -> Result<(), Problem> {
        let mut named = entries.keys().filter_map(|key| Some((key, &shape.field(key)?.key)));
        match named.next() {
            Some((key, new)) if new != old && named.all(|(_, other)| other != old) => {
                let message = format!("is given, but the answers before it are for {old}");
                let fix = format!(
                    "put it under target.{old}, or change the target by first setting target.{old} to null"
                );
                let problem = Problem::new(KeyPath::dotted("target").child(new), message, fix);
                Err(problem.from(self.origin_of(&written.child(key))))
            }
            _ => Ok(()),
        }
    }

    fn origin_of(&self, written: &KeyPath) -> Origin {
        self.origin.at_line(self.layer.lines.get(written).copied())
    }

    fn note_origin(&mut self, path: &KeyPath, written: &KeyPath) {
        // A flag passes through every group above its key, and should not take their lines.
        if *self.origin != Origin::Set || !self.document.origins.contains_key(path) {
            self.document.origins.insert(path.clone(), self.origin_of(written));
        }
    }
}

/// Gives each valid value its proper type and puts keys in the schema's order. It drops only an
/// invalid secret reference, which may be the secret itself.
fn tidy_for_saving(shape: &Shape, value: &Value) -> Value {
    if *shape == Shape::Text(Format::Secret) {
        return Secret::tidy(value).unwrap_or_else(|| "".into());
    }
    if *shape == Shape::Text(Format::Patch) {
        let keys = shape.tidy(value).and_then(|text| text.as_str()?.parse().ok());
        return keys.unwrap_or_else(|| value.clone());
    }
    let Value::Object(entries) = value else {
        return shape.tidy(value).unwrap_or_else(|| value.clone());
    };
    let position = |key: &str| shape.fields().iter().position(|field| field.key == key);
    let mut entries: Vec<(&String, &Value)> = entries.iter().collect();
    entries.sort_by_key(|(key, _)| position(key).unwrap_or(usize::MAX));
    let tidy = |(key, value): (&String, &Value)| match shape.child(key) {
        Some(shape) => (key.clone(), tidy_for_saving(shape, value)),
        None => (key.clone(), value.clone()),
    };
    Value::Object(entries.into_iter().map(tidy).collect())
}
