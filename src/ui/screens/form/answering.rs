//! What keys and pastes do to the focused question's answer.

use crossterm::event::{KeyCode, KeyEvent};
use serde_json::Value;

use super::Form;
use crate::answers::{Format, KeyPath, yaml};
use crate::form::{Alternative, Ask, Question, is_pem};
use crate::ui::screens::Intent;
use crate::ui::text::Tone;
use crate::ui::widgets::{Editor, control, plain};

impl Form {
    pub(super) fn answer(&mut self, key: KeyEvent) -> Option<Intent> {
        let question = self.focused()?.clone();
        let resets = control(key) == Some('u') && !question.required && !question.is_entry();
        match (&question.ask, plain(key)) {
            (Ask::Text, KeyCode::Char(' ')) if self.can_list() => self.open_list(),
            (Ask::Text, KeyCode::Right) if self.field.editor.is_blank() => {
                self.field.editor = Editor::new(&question.default_text());
                self.take_text(&question.path);
            }
            (Ask::Text, code) => {
                if code.as_char().is_some() {
                    self.clear_for_typing_over();
                }
                self.field.is_touched = true;
                if self.field.editor.press(key) {
                    self.take_text(&question.path);
                }
            }
            (Ask::One(_) | Ask::Several(_), _) if resets => {
                self.draft.remove(&question.path);
                self.refresh();
            }
            (Ask::One(_), KeyCode::Char(' ')) if let Some(index) = self.unchosen_pointer() => {
                return self.pick(&question, index);
            }
            (Ask::One(all), code) => return self.pick(&question, picked(all, code)?),
            (Ask::Several(_), KeyCode::Left) => {
                self.field.pointer = Some(self.pointer(&question)?.saturating_sub(1))
            }
            (Ask::Several(all), KeyCode::Right) => {
                self.field.pointer = Some(self.pointer(&question)? + 1)
                    .filter(|at| *at < all.len())
                    .or(self.field.pointer)
            }
            (Ask::Several(_), KeyCode::Char(' ')) => {
                return self.pick(&question, self.pointer(&question)?);
            }
            (Ask::Collection { .. }, KeyCode::Char('+' | ' ') | KeyCode::Insert) => {
                return self.pick(&question, 0);
            }
            (Ask::Collection { .. }, KeyCode::Char(first)) if first.is_alphanumeric() => {
                return Some(Intent::AddTo(question.into(), first.to_string()));
            }
            (Ask::Heading | Ask::Stray, KeyCode::Delete) => {
                return removable(&question).map(Intent::Remove);
            }
            _ => {}
        }
        None
    }

    /// Chooses, ticks or presses what is at `index` in the question's row.
    pub(super) fn pick(&mut self, question: &Question, index: usize) -> Option<Intent> {
        let value = match &question.ask {
            Ask::One(all) => {
                self.field.pointer = None;
                all.get(index)?.value.clone()
            }
            Ask::Several(all) => {
                self.field.pointer = Some(index);
                let ticked = all.iter().enumerate().filter(|(at, it)| it.chosen != (*at == index));
                ticked.map(|(_, it)| it.value.clone()).collect::<Value>()
            }
            Ask::Collection { .. } => {
                return Some(Intent::AddTo(question.clone().into(), String::new()));
            }
            _ => return None,
        };
        self.draft.choose(&question.path, value);
        self.refresh();
        self.recount();
        self.look_up();
        self.lead_to_zone()
    }

    pub(super) fn take_paste(&mut self, pasted: &str) -> Option<Intent> {
        let question = self.focused().filter(|question| question.ask == Ask::Text)?.clone();
        let is_long = pasted.trim().contains(['\n', '\r']);
        // Terminals paste each line break as a carriage return.
        let contents = pasted.replace("\r\n", "\n").replace('\r', "\n");
        let text = match question.format() {
            Some(Format::File | Format::Secret) if is_long || is_pem(pasted) => {
                return Some(Intent::KeepInFile(question.path, contents.into()));
            }
            _ if is_pem(pasted) => {
                let words = "✗ That is a PEM block. Only file and secret options accept one.";
                return Some(Intent::Notify((Tone::Bad, words.to_owned())));
            }
            // Indentation has meaning in a patch, so it becomes JSON, which fits on one line.
            Some(Format::Patch) if is_long => {
                yaml::from_str(&contents).map_or(contents, |it| it.to_string())
            }
            _ => contents,
        };
        self.clear_for_typing_over();
        if self.field.editor.paste(&text, if question.is_list() { ", " } else { " " }) {
            self.take_text(&question.path);
        }
        None
    }

    /// Whether the first letter typed replaces the answer, as it starts a search for another.
    pub(super) fn is_typed_over(&self) -> bool {
        !self.field.is_touched
            && self.listing().is_some()
            && self.focused().is_some_and(|q| !q.is_list())
    }

    fn clear_for_typing_over(&mut self) {
        if self.is_typed_over() {
            self.field.editor = Editor::default();
        }
    }

    fn take_text(&mut self, path: &KeyPath) {
        self.draft.type_in(path, self.field.editor.text());
        (self.field.is_touched, self.field.is_typing, self.field.is_refused) = (true, true, false);
        self.refresh();
        self.open_list();
    }
}

pub(super) fn removable(question: &Question) -> Option<KeyPath> {
    let is_misshapen =
        question.given.as_ref().is_some_and(|given| !given.is_object() && question.error.is_some());
    match question.ask {
        Ask::Heading | Ask::Collection { .. } if is_misshapen => Some(question.path.clone()),
        _ => question.entry.clone(),
    }
}

/// The alternative that an arrow, Space or an initial letter leads to.
fn picked(alternatives: &[Alternative], key: KeyCode) -> Option<usize> {
    let count = alternatives.len();
    let current = alternatives.iter().position(|alternative| alternative.chosen);
    let mut onward = (0..count).cycle().skip(current.map_or(0, |at| at + 1)).take(count);
    match key {
        KeyCode::Right | KeyCode::Char(' ') => onward.next(),
        KeyCode::Left => onward.nth(count.saturating_sub(2)),
        KeyCode::Char(initial) => {
            onward.find(|next| alternatives[*next].label.to_lowercase().starts_with(initial))
        }
        _ => None,
    }
}
