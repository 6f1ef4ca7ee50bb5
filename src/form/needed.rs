//! Finds the blanks that the schema allows and a rule does not, so that none is called optional.

use super::{Ask, Draft, Question};
use crate::answers::{Format, Problem};

pub(super) fn mark(draft: &Draft, questions: &mut [Question]) {
    let ahead = errors_once_filled(draft, questions);
    let errors = || draft.errors().iter().chain(&ahead);
    for question in questions.iter_mut().filter(|it| it.is_blank()) {
        question.is_needed = errors().any(|error| calls_for(error, question));
    }
}

/// The rules are checked only where nothing required is missing, so this fills that in.
fn errors_once_filled(draft: &Draft, questions: &[Question]) -> Vec<Problem> {
    let is_missing = |it: &&Question| it.is_blank() && it.error.is_some();
    let mut missing = questions.iter().filter(is_missing).peekable();
    if missing.peek().is_none() {
        return Vec::new();
    }
    let mut document = draft.document().clone();
    for question in missing {
        let secret = (question.format() == Some(Format::Secret)).then(|| "env:NAME".into());
        if let Some(value) = question.example.clone().or(secret) {
            document.set(&question.path, value);
        }
    }
    document.check().err().map(|problems| problems.0).unwrap_or_default()
}

/// Whether `error` is about the question, or about its group and names it as a fix.
fn calls_for(error: &Problem, question: &Question) -> bool {
    let is_named =
        question.path.keys().last().is_some_and(|it| error.fix.contains(&format!("`{it}`")));
    error.key == question.path || (is_named && question.path.parent().as_ref() == Some(&error.key))
}

impl Question {
    /// Whether it takes text, and has neither an answer nor a default.
    pub fn is_blank(&self) -> bool {
        self.ask == Ask::Text && self.current_text().is_empty()
    }
}
