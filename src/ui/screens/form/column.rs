//! Alternatives that do not fit side by side stand in a column, which Up and Down move through.
//!
//! Moving only points. If it chose too, going down the sheet would change each answer on the way.

use unicode_width::UnicodeWidthStr;

use super::Form;
use super::rows::{GAP, NARROWEST_ANSWER};
use crate::form::{Alternative, Ask, Question};

/// The question's alternatives, if they stand in a column. It does not depend on the window's
/// size, so a key does the same in any.
pub(super) fn column_of(question: &Question) -> Option<&[Alternative]> {
    let (all, mark) = match &question.ask {
        Ask::One(all) => (all, "● "),
        Ask::Several(all) => (all, "[x] "),
        _ => return None,
    };
    let width: usize = all.iter().map(|it| mark.width() + it.label.width() + GAP).sum();
    (width > NARROWEST_ANSWER + GAP).then_some(all)
}

impl Form {
    /// The alternative of the focused `question` that Space would take.
    pub(super) fn pointer(&self, question: &Question) -> Option<usize> {
        match &question.ask {
            Ask::One(all) => self.field.pointer.or_else(|| all.iter().position(|it| it.chosen)),
            Ask::Several(_) => self.field.pointer.or(Some(0)),
            _ => None,
        }
    }

    /// Returns false at the end of the column, or if there is none.
    pub(super) fn move_pointer(&mut self, down: bool) -> bool {
        let Some(question) = self.focused() else { return false };
        let length = column_of(question).map_or(0, <[_]>::len);
        let next = match self.pointer(question) {
            Some(at) if down => Some(at + 1),
            Some(at) => at.checked_sub(1),
            None => down.then_some(0),
        };
        let Some(next) = next.filter(|next| *next < length) else { return false };
        self.field.pointer = Some(next);
        true
    }

    /// The alternative that Up or Down has led to, unless it is the answer already.
    pub(super) fn unchosen_pointer(&self) -> Option<usize> {
        let Ask::One(all) = &self.focused()?.ask else { return None };
        self.field.pointer.filter(|at| all.get(*at).is_some_and(|it| !it.chosen))
    }
}
