//! Finds what the converted answers still lack after `--set` is applied.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::Value;

use super::draft::Draft;
use super::{Note, Topic};
use crate::answers::calendar::{self, SupportLapse};
use crate::answers::{Document, KeyPath, Problem, Problems, word};

static PLACEHOLDER: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r"(?i)^<|<[\w -]+>|\$\{\w+\}|^\$\w+$|^(todo|tbd|fixme)$|(change|replace)[-_ ]?me\b|^your[-_ ]|x{5}",
    )
    .ok()
});

/// The accounts and ids that the vendors' documentation uses.
const EXAMPLES: [&str; 5] =
    ["000000000000", "111122223333", "123456789012", "444455556666", "00000000-0000-"];

/// Fails if a flag gave a wrong answer. The definition's own are only noted.
pub fn review(draft: &Draft, document: &Document) -> Result<Vec<Note>, Problems> {
    let mut review = Review { draft, document, notes: Vec::new() };
    let (errors, warnings) = match document.check() {
        Ok(checked) => (Vec::new(), checked.warnings),
        Err(problems) => (problems.0, Vec::new()),
    };
    let (from_flags, errors): (Vec<Problem>, Vec<Problem>) =
        errors.into_iter().partition(|problem| review.is_from_flag(&problem.key));
    if !from_flags.is_empty() {
        return Err(Problems(from_flags));
    }
    let undecided = review.decisions();
    review.placeholders(&document.for_saving(), &KeyPath::root());
    let is_held = |note: &Note| note.topic == Topic::ToDo && undecided.contains(&note.key);
    review.notes.retain(|note| !is_held(note));
    let open = review.notes.iter().filter(|note| note.topic == Topic::ToDo);
    let open: HashSet<KeyPath> = open.map(|note| note.key.clone()).chain(undecided).collect();
    let is_new = |problem: &Problem| !ancestors(&problem.key).any(|key| open.contains(&key));
    let errors = errors.into_iter().filter(is_new).map(|it| (Topic::ToDo, it));
    for (topic, problem) in errors.chain(warnings.into_iter().map(|it| (Topic::Check, it))) {
        review.note(topic, &problem.key, format!("{}; {}", problem.message, problem.fix));
    }
    for (lapse, problem) in calendar::support_lapses(&document.for_saving()) {
        let topic = if lapse == SupportLapse::Ended { Topic::ToDo } else { Topic::Check };
        review.note(topic, &problem.key, format!("{}; {}", problem.message, problem.fix));
    }
    for key in &draft.defaults {
        if let Some(value) = document.get(key).filter(|_| !review.is_from_flag(key)) {
            review.note(Topic::Default, key, word(value));
        }
    }
    Ok(review.notes)
}

fn ancestors(key: &KeyPath) -> impl Iterator<Item = KeyPath> {
    std::iter::successors(Some(key.clone()), KeyPath::parent)
}

struct Review<'a> {
    draft: &'a Draft,
    document: &'a Document,
    notes: Vec<Note>,
}

impl Review<'_> {
    fn is_from_flag(&self, key: &KeyPath) -> bool {
        let now = self.document.get(key).filter(|value| !value.is_object());
        now.is_some() && now != self.draft.document.get(key)
    }

    /// Notes each decision, and returns the answers that `--set` has yet to settle.
    fn decisions(&mut self) -> HashSet<KeyPath> {
        let mut undecided = HashSet::new();
        for decision in &self.draft.decisions {
            let (answer, mut note) = (&decision.answer, decision.consequence.clone());
            if self.document.get(answer) == self.draft.document.get(answer) {
                note.text = format!("{}. {}", note.text, decision.advice());
                undecided.insert(answer.clone());
            } else {
                note.text = format!("{}. Decided with --set {answer}", note.text);
                note.topic = Topic::Check;
            }
            self.notes.push(note);
        }
        undecided
    }

    fn note(&mut self, topic: Topic, key: &KeyPath, text: String) {
        let line = ancestors(key).find_map(|key| self.draft.lines.get(&key).copied());
        let line = line.filter(|_| topic != Topic::Default && !self.is_from_flag(key));
        self.notes.push(Note { topic, line, key: key.clone(), text });
    }

    /// A list is set as a whole, so its items go by its own key.
    fn placeholders(&mut self, value: &Value, key: &KeyPath) {
        match value {
            Value::Object(entries) => {
                entries.iter().for_each(|(name, it)| self.placeholders(it, &key.child(name)));
            }
            Value::Array(items) => items.iter().for_each(|it| self.placeholders(it, key)),
            Value::String(_) if self.is_from_flag(key) => {}
            Value::String(text) if PLACEHOLDER.as_ref().is_some_and(|it| it.is_match(text)) => {
                let text = format!("`{text}` is a placeholder; give --set {key}=VALUE");
                self.note(Topic::ToDo, key, text);
            }
            Value::String(text) => {
                if let Some(example) = EXAMPLES.iter().find(|example| text.contains(*example)) {
                    let text =
                        format!("has {example}, which looks like a placeholder from an example");
                    self.note(Topic::Check, key, text);
                }
            }
            _ => {}
        }
    }
}
