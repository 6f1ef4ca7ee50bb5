//! The answers as a converter writes them, each traced to its line in the definition.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Value, json};

use super::decision::{self, Decision, UNDECIDED};
use super::definition::Entry;
use super::{Note, Topic, secrets};
use crate::answers::{Document, Format, KeyPath, Secret, Shape, TargetKind};

/// Text that the definition has inline, and that the answers name as a file.
pub struct Certificate {
    pub file_name: String,
    pub contents: String,
    pub line: Option<u64>,
    pub key: KeyPath,
}

#[derive(Default)]
pub struct Draft {
    pub document: Document,
    pub lines: BTreeMap<KeyPath, u64>,
    /// The answers that come from the tool's defaults, where those are not keelup's.
    pub defaults: Vec<KeyPath>,
    pub notes: Vec<Note>,
    pub decisions: Vec<Decision>,
    pub certificates: Vec<Certificate>,
    /// The variables and files that have been named so far.
    names: HashSet<String>,
}

impl Draft {
    /// Chooses the target, and gives its key.
    pub fn target(&mut self, name: TargetKind) -> KeyPath {
        let key = KeyPath::dotted("target").child(name);
        self.document.set(&key, json!({}));
        key
    }

    /// Writes an answer that follows from `from`. If the file has nothing there, it is a default.
    pub fn put(&mut self, from: &Entry<'_>, key: &KeyPath, value: impl Into<Value>) {
        let mut value = value.into();
        for what in secrets::remove_from(&mut value) {
            self.note(Topic::Secret, from, format!("had {what}, which the answers cannot hold"));
        }
        if let Some(shape) = Shape::root().at(key) {
            // A free-form document travels through the answers as JSON text.
            if shape.format() == Some(Format::Patch) && value.is_object() {
                value = value.to_string().into();
            }
            decision::mark_expressions(shape, &mut value);
            value = shape.tidy(&value).unwrap_or(value);
        }
        match self.document.get(key) {
            Some(earlier) if *earlier == value || !from.is_written() => {}
            Some(_) => from.leave("differs from an earlier value for the same answer"),
            None if from.is_written() => self.set(from, key, value),
            None if self.usual(key) == Some(&value) => {}
            None => {
                self.defaults.push(key.clone());
                self.document.set(key, value);
            }
        }
    }

    /// Writes what the tool does without being asked, unless the definition has said otherwise.
    pub fn assume(&mut self, key: &KeyPath, value: impl Into<Value>) {
        self.put(&Entry::default(), key, value);
    }

    pub fn copy(&mut self, from: &Entry<'_>, key: &KeyPath) {
        if let Some(value) = from.value() {
            self.put(from, key, value);
        }
    }

    /// Copies each pair, whose first key is below `from` and whose second is below `to`.
    pub fn copy_all(&mut self, from: &Entry<'_>, to: &KeyPath, pairs: &[(&str, &str)]) {
        for (theirs, ours) in pairs {
            self.copy(&from.get(theirs), &to.join(ours));
        }
    }

    pub fn put_some(&mut self, from: &Entry<'_>, key: &KeyPath, value: Option<impl Into<Value>>) {
        if let Some(value) = value {
            self.put(from, key, value);
        }
    }

    /// Writes a placeholder for what the definition does not say, so that nothing is built on a
    /// guess.
    pub fn ask(&mut self, from: &Entry<'_>, key: &KeyPath, what: &str) {
        self.set(from, key, decision::placeholder(Shape::root().at(key), &format!("<{what}>")));
    }

    /// Reports a loss that weakens the cluster or raises its bill. The answer nearest to it, `key`,
    /// becomes a placeholder, and what it would have been is offered as the way to accept the loss.
    pub fn hold(&mut self, from: &Entry<'_>, key: &KeyPath, consequence: impl Into<String>) {
        let consequence = from.note(Topic::Decide, consequence);
        self.decisions.push(Decision { consequence, answer: key.clone(), proposal: None });
    }

    /// [Holds](Self::hold) `key` if the definition asks for anything at `from`, none of which
    /// carries over.
    pub fn hold_if_wanted(&mut self, from: &Entry<'_>, key: &KeyPath, consequence: &str) {
        if from.is_wanted() {
            from.accept();
            self.hold(from, key, consequence);
        }
    }

    /// Holds `key` if a converter could not read `from`, so that a typo opens nothing.
    pub fn hold_if_invalid(&mut self, from: &Entry<'_>, key: &KeyPath, otherwise: &str) {
        if from.is_invalid() {
            from.accept();
            self.hold(from, key, format!("could not be read, and without it {otherwise}"));
        }
    }

    /// Reports what no converter used, and replaces the held answers with placeholders.
    pub fn finish(&mut self, root: &Entry<'_>) {
        for note in root.unused() {
            if note.topic == Topic::Decide {
                // A value that could not be read may be a guard. It has no answer of its own, so
                // it holds the one that nobody sets for another reason.
                let answer = KeyPath::dotted("format");
                self.decisions.push(Decision { consequence: note, answer, proposal: None });
            } else {
                self.notes.push(note);
            }
        }
        let mut decisions = std::mem::take(&mut self.decisions);
        for Decision { answer, proposal, .. } in &mut decisions {
            *proposal = decision::proposal(self.document.get(answer).or(self.usual(answer)));
        }
        for Decision { answer, .. } in &decisions {
            // A converter's own placeholder says more.
            if self.document.get(answer).is_some_and(decision::is_placeholder) {
                continue;
            }
            self.defaults.retain(|it| it != answer);
            self.document.set(answer, decision::placeholder(Shape::root().at(answer), UNDECIDED));
        }
        self.decisions = decisions;
    }

    /// Starts an entry of a collection, under another name if this one is taken.
    pub fn add(&mut self, from: &Entry<'_>, collection: &KeyPath, name: &str) -> KeyPath {
        let free = numbered(name, '-', |it| self.document.get(&collection.child(it)).is_none());
        if free != name {
            self.note(Topic::Check, from, format!("is named {free}, since its name was taken"));
        }
        if !from.is_given() {
            from.accept();
        }
        let key = collection.child(free);
        self.set(from, &key, json!({}));
        key
    }

    /// Refers to a variable in place of the secret at `from`, whose value is never read.
    pub fn secret(&mut self, from: &Entry<'_>, key: &KeyPath, variable: &str) {
        if !from.is_written() {
            return;
        }
        from.accept();
        self.variable(from, key, variable, "it");
    }

    /// Refers to a variable, in which the user is to put `what`.
    pub fn variable(&mut self, from: &Entry<'_>, key: &KeyPath, variable: &str, what: &str) {
        let mut name = variable.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
            name.insert(0, '_');
        }
        let name = self.reserve(&name, '_');
        self.note(Topic::Secret, from, format!("put {what} in the environment variable {name}"));
        self.set(from, key, json!(Secret::Env(name)));
    }

    /// Names a file for the PEM text at `from`.
    pub fn certificate(&mut self, from: &Entry<'_>, key: &KeyPath, stem: &str) {
        let Some(text) = from.text() else { return };
        if !text.contains("-----BEGIN CERTIFICATE") || text.contains("PRIVATE KEY") {
            return self.ask(from, key, "the path of a PEM file with certificates only");
        }
        let stem = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let file_name = format!("{}.pem", self.reserve(&stem, '-'));
        self.set(from, key, file_name.as_str().into());
        let (contents, key) = (text.replace("\r\n", "\n") + "\n", from.path.clone());
        self.certificates.push(Certificate { file_name, contents, line: from.line(), key });
    }

    pub fn note(&mut self, topic: Topic, about: &Entry<'_>, text: impl Into<String>) {
        self.notes.push(about.note(topic, text));
    }

    /// keelup would otherwise add a load balancer, and its bill, that the definition does not have.
    pub fn assume_no_ingress(&mut self) {
        self.assume(&KeyPath::dotted("ingress.controller"), "none");
    }

    fn set(&mut self, from: &Entry<'_>, key: &KeyPath, value: Value) {
        self.lines.extend(from.line().map(|line| (key.clone(), line)));
        self.document.set(key, value);
    }

    fn usual(&self, key: &KeyPath) -> Option<&'static Value> {
        let field = Shape::root().at(&key.parent()?)?.field(key.keys().last()?)?;
        field.default_on(self.document.target())
    }

    fn reserve(&mut self, name: &str, joint: char) -> String {
        let free = numbered(name, joint, |it| !self.names.contains(it));
        self.names.insert(free.clone());
        free
    }
}

fn numbered(name: &str, joint: char, is_free: impl Fn(&str) -> bool) -> String {
    let others = (2..).map(|number| format!("{name}{joint}{number}"));
    std::iter::once(name.to_owned()).chain(others).find(|it| is_free(it)).unwrap_or_default()
}

/// `text` as the name of an entry, with room for the number that tells namesakes apart.
pub fn entry_name(text: &str) -> String {
    const LONGEST: usize = 37;
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    let name: String = Vec::from_iter(words).join("-").chars().take(LONGEST).collect();
    if name.is_empty() { "unnamed".to_owned() } else { name.trim_end_matches('-').to_owned() }
}

/// A taint as the answers write it, from an entry with `key`, `value` and the effect under `effect`.
pub fn taint(from: &Entry<'_>, effect: &str) -> String {
    let [key, value, effect] = ["key", "value", effect].map(|it| from.get(it).text().unwrap_or(""));
    format!("{key}={value}:{effect}")
}
