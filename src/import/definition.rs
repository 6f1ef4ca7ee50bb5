//! The imported file as a tree, with each value's line number and whether it was used.

use std::cell::Cell;

use indexmap::IndexMap;
use serde_json::Value;

use super::{Note, Topic, secrets};
use crate::answers::yaml::Parsed;
use crate::answers::{KeyPath, Shape};

pub struct Node {
    /// None for a default of the tool.
    line: Option<u64>,
    content: Content,
    state: Cell<UseState>,
}

/// As in the answers, a scalar is the text that was written.
pub enum Content {
    Null,
    Text(String),
    List(Vec<Node>),
    Map(IndexMap<String, Node>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum UseState {
    Unread,
    /// Traversed, so each value inside is tracked separately.
    Opened,
    Used,
    /// Left out, for this reason.
    LeftOut(&'static str),
    /// Left out, with this effect on the cluster.
    Lost(&'static str),
    /// Invalid. Holds what was expected.
    Invalid(&'static str),
}

impl Node {
    pub fn new(line: Option<u64>, content: Content) -> Self {
        Self { line, content, state: Cell::new(UseState::Unread) }
    }

    pub fn from_yaml(parsed: &Parsed) -> Self {
        Self::from_value(&parsed.tree, &KeyPath::root(), &|path| parsed.lines.get(path).copied())
    }

    fn from_value(value: &Value, path: &KeyPath, line: &dyn Fn(&KeyPath) -> Option<u64>) -> Self {
        let below = |key: &str, value| Self::from_value(value, &path.child(key), line);
        let content = match value {
            Value::Null => Content::Null,
            Value::String(text) => Content::Text(text.clone()),
            Value::Array(items) => Content::List(
                items.iter().enumerate().map(|(index, it)| below(&index.to_string(), it)).collect(),
            ),
            Value::Object(entries) => Content::Map(
                entries.iter().map(|(key, it)| (key.clone(), below(key, it))).collect(),
            ),
            other => Content::Text(other.to_string()),
        };
        Self::new(line(path), content)
    }

    pub fn has_keys(&self) -> bool {
        matches!(&self.content, Content::Map(entries) if !entries.is_empty())
    }

    /// Adds the variables that are not given. Like Terraform, it never merges below the top.
    pub fn underlay(&mut self, defaults: &Value) {
        let Content::Map(entries) = &mut self.content else { return };
        for (key, value) in defaults.as_object().into_iter().flatten() {
            if !entries.keys().any(|given| given.eq_ignore_ascii_case(key)) {
                entries.insert(key.clone(), Self::from_value(value, &KeyPath::root(), &|_| None));
            }
        }
    }

    pub fn root(&self) -> Entry<'_> {
        Entry { path: KeyPath::root(), node: Some(self) }
    }

    fn is_blank(&self) -> bool {
        match &self.content {
            Content::Null => true,
            Content::Text(text) => text.trim().is_empty(),
            Content::List(items) => items.is_empty(),
            Content::Map(entries) => entries.is_empty(),
        }
    }

    fn to_value(&self) -> Value {
        match &self.content {
            Content::Null => Value::Null,
            Content::Text(text) => text.trim().into(),
            Content::List(items) => items.iter().map(Self::to_value).collect(),
            Content::Map(entries) => {
                entries.iter().map(|(key, it)| (key.clone(), it.to_value())).collect()
            }
        }
    }
}

/// A place in the definition, which may be empty. Taking its value counts as using it.
#[derive(Clone, Default)]
pub struct Entry<'a> {
    pub path: KeyPath,
    node: Option<&'a Node>,
}

impl<'a> Entry<'a> {
    /// Keys match in any letter case, as they do for eksctl.
    pub fn get(&self, dotted: &str) -> Self {
        dotted.split('.').fold(self.clone(), |parent, key| {
            let node = parent.open_map().and_then(|entries| {
                let alike = || entries.iter().find(|it| it.0.eq_ignore_ascii_case(key));
                entries.get(key).or_else(|| Some(alike()?.1))
            });
            parent.known_child(key, node)
        })
    }

    pub fn entries(&self) -> Vec<(&'a str, Self)> {
        let entries = self.open_map().into_iter().flatten();
        entries.map(|(key, node)| (key.as_str(), self.child(key, Some(node)))).collect()
    }

    /// A single value counts as a list of one.
    pub fn items(&self) -> Vec<Self> {
        match self.content() {
            None => Vec::new(),
            Some(Content::List(items)) => {
                self.decide(UseState::Opened);
                items.iter().enumerate().map(|(at, it)| self.known_child(at, Some(it))).collect()
            }
            Some(_) => vec![self.clone()],
        }
    }

    pub fn line(&self) -> Option<u64> {
        self.node?.line
    }

    pub fn is_given(&self) -> bool {
        self.content().is_some()
    }

    /// Whether the file itself has a value here, rather than the tool's defaults.
    pub fn is_written(&self) -> bool {
        self.is_given() && self.line().is_some()
    }

    /// Whether the file has something here other than `false`, which asks for nothing and so
    /// counts as used.
    pub fn is_wanted(&self) -> bool {
        self.is_written() && !self.is("false")
    }

    /// Whether a converter took the value, or tried to.
    pub fn is_used(&self) -> bool {
        let is_passed_over = |node: &Node| matches!(node.state.get(), UseState::LeftOut(_));
        !self.is_unread() && !self.node.is_some_and(is_passed_over)
    }

    fn is_unread(&self) -> bool {
        self.node.is_some_and(|node| node.state.get() == UseState::Unread)
    }

    /// Whether a converter found a value here that it could not read.
    pub fn is_invalid(&self) -> bool {
        self.node.is_some_and(|node| matches!(node.state.get(), UseState::Invalid(_)))
    }

    pub fn has_key_starting(&self, starts: &[&str]) -> bool {
        self.keys_starting(starts).next().is_some()
    }

    /// This if it is there at all, even if empty, and otherwise the setting that it overrides.
    pub fn or(self, general: &Self) -> Self {
        if self.node.is_none_or(|node| matches!(node.content, Content::Null)) {
            return general.clone();
        }
        general.decide(UseState::LeftOut("is overridden wherever it would apply"));
        self
    }

    /// The value, without using it.
    pub fn peek(&self) -> Value {
        self.node.map(Node::to_value).unwrap_or_default()
    }

    pub fn value(&self) -> Option<Value> {
        self.accept();
        self.is_given().then(|| self.peek())
    }

    /// The text of each item of a list.
    pub fn texts(&self) -> Vec<&'a str> {
        self.items().iter().filter_map(Self::text).collect()
    }

    pub fn text(&self) -> Option<&'a str> {
        self.read("a single value", Some)
    }

    /// The text with its indentation, without using it.
    pub fn raw_text(&self) -> Option<&'a str> {
        let Content::Text(text) = self.content()? else { return None };
        Some(text)
    }

    pub fn flag(&self) -> Option<bool> {
        self.read("true or false", as_flag)
    }

    pub fn is_on(&self) -> bool {
        self.flag() == Some(true)
    }

    pub fn number(&self) -> Option<i64> {
        let any = Shape::Integer(0..=i64::MAX);
        self.read("a whole number", |text| any.tidy(&text.into())?.as_i64())
    }

    /// Maps the value to keelup's word for it. A value not in `words` has no equivalent.
    pub fn translate(&self, words: &[(&str, &'static str)]) -> Option<&'static str> {
        words.iter().find(|(theirs, _)| self.is(theirs)).map(|(_, ours)| *ours)
    }

    /// Whether the value is `word`. Only then does it count as used.
    pub fn is(&self, word: &str) -> bool {
        let Some(Content::Text(text)) = self.content() else { return false };
        let is_same = text.trim().eq_ignore_ascii_case(word)
            || as_flag(word).is_some_and(|flag| as_flag(text) == Some(flag));
        if is_same {
            self.accept();
        }
        is_same
    }

    /// Accepts each of these keys if it asks for what keelup does anyway.
    pub fn implied(&self, values: &[(&str, &str)]) {
        for (key, word) in values {
            self.get(key).is(word);
        }
    }

    pub fn accept(&self) {
        self.settle(UseState::Used);
    }

    /// Leaves the value out. `why` completes a sentence that starts with the key.
    pub fn leave(&self, why: &'static str) {
        if self.is_given() {
            self.settle(UseState::LeftOut(why));
        }
    }

    /// Leaves out each of these keys that asks for something, each for its own reason.
    pub fn leave_all(&self, reasons: &[(&str, &'static str)]) {
        self.settle_wanted(reasons, UseState::LeftOut);
    }

    /// The same for keys whose loss someone would notice, each with what happens instead.
    pub fn lose_all(&self, effects: &[(&str, &'static str)]) {
        self.settle_wanted(effects, UseState::Lost);
    }

    /// Leaves out every unread key that has one of these prefixes, for this reason.
    pub fn leave_rest(&self, starts: &[&str], why: &'static str) {
        self.keys_starting(starts).for_each(|entry| entry.decide(UseState::LeftOut(why)));
    }

    pub fn refuse(&self, expected: &'static str) {
        self.settle(UseState::Invalid(expected));
    }

    /// A note for each value of the file, at or below this one, that is not in the answers.
    pub fn unused(&self) -> Vec<Note> {
        let Some(node) = self.node else { return Vec::new() };
        let (topic, text) = match (node.state.get(), &node.content) {
            (UseState::Opened, Content::Map(entries)) => {
                return entries
                    .iter()
                    .flat_map(|it| self.child(it.0, Some(it.1)).unused())
                    .collect();
            }
            (UseState::Opened, _) => return self.items().iter().flat_map(Self::unused).collect(),
            (UseState::Used, _) => return Vec::new(),
            _ if node.line.is_none() => return Vec::new(),
            (UseState::Unread, _) if self.is_secret() => {
                (Topic::Secret, "has no equivalent".to_owned())
            }
            (UseState::Unread, Content::Map(entries)) if !entries.is_empty() => {
                let keys: Vec<&str> = entries.keys().map(String::as_str).collect();
                (Topic::LeftOut, format!("has no equivalent (it holds {})", keys.join(", ")))
            }
            (UseState::Unread, _) => (Topic::LeftOut, "has no equivalent".to_owned()),
            (UseState::LeftOut(why), _) => (Topic::LeftOut, why.to_owned()),
            (UseState::Lost(effect), _) => (Topic::Check, effect.to_owned()),
            (UseState::Invalid(expected), _) => (
                Topic::Decide,
                format!("is not {expected}, so it is not used until you correct it"),
            ),
        };
        vec![self.note(topic, text)]
    }

    /// Whether there is text here, under a key that is named for a secret.
    pub fn is_secret(&self) -> bool {
        matches!(self.content(), Some(Content::Text(text)) if as_flag(text).is_none())
            && self.path.keys().last().is_some_and(|key| secrets::is_secret_name(key))
    }

    pub fn note(&self, topic: Topic, text: impl Into<String>) -> Note {
        Note { topic, line: self.line(), key: self.path.clone(), text: text.into() }
    }

    fn settle_wanted(&self, texts: &[(&str, &'static str)], state: fn(&'static str) -> UseState) {
        let entries = texts.iter().map(|(key, text)| (self.get(key), text));
        entries.filter(|it| it.0.is_wanted()).for_each(|(entry, text)| entry.settle(state(text)));
    }

    fn content(&self) -> Option<&'a Content> {
        self.node.filter(|node| !node.is_blank()).map(|node| &node.content)
    }

    fn read<T>(&self, expected: &'static str, parse: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let value = match self.content()? {
            Content::Text(text) => parse(text.trim()),
            _ => None,
        };
        self.settle(if value.is_some() { UseState::Used } else { UseState::Invalid(expected) });
        value
    }

    fn open_map(&self) -> Option<&'a IndexMap<String, Node>> {
        let Content::Map(entries) = self.content()? else {
            self.refuse("keys with values");
            return None;
        };
        self.decide(UseState::Opened);
        Some(entries)
    }

    fn keys_starting(&self, starts: &[&str]) -> impl Iterator<Item = Self> {
        let fits = |key: &str| starts.iter().any(|start| key.to_lowercase().starts_with(start));
        let entries = self.entries().into_iter().filter(|(key, _)| fits(key));
        entries.map(|(_, entry)| entry).collect::<Vec<_>>().into_iter()
    }

    fn child(&self, key: impl ToString, node: Option<&'a Node>) -> Self {
        Self { path: self.path.child(key), node }
    }

    /// A known key that is empty counts as used, since nothing is lost.
    fn known_child(&self, key: impl ToString, node: Option<&'a Node>) -> Self {
        let child = self.child(key, node);
        if !child.is_given() {
            child.accept();
        }
        child
    }

    fn decide(&self, state: UseState) {
        if self.is_unread() {
            self.settle(state);
        }
    }

    fn settle(&self, state: UseState) {
        if let Some(node) = self.node {
            node.state.set(state);
        }
    }
}

fn as_flag(text: &str) -> Option<bool> {
    Shape::Flag.tidy(&text.into())?.as_bool()
}
