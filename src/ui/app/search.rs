//! Finding any step, or any of the target's options, by a few letters.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use crate::answers::TargetKind;
use crate::form::{Draft, IndexedOption, STEPS, best_first, indexed_options};
use crate::ui::theme::Theme;
use crate::ui::widgets::{Canvas, Cursor, Editor, Hit, line, padded, plain, span, wrap};

pub struct Search {
    target: Option<TargetKind>,
    /// With the options of the other targets, to say that this one lacks them.
    all: Vec<Found>,
    /// What each of `all` is found by.
    words: Vec<String>,
    /// Indexes into `all`, the best first.
    matches: Vec<usize>,
    editor: Editor,
    cursor: Cursor,
}

pub enum Found {
    Step(usize),
    Option(IndexedOption),
}

impl Found {
    fn is_available(&self) -> bool {
        !matches!(self, Self::Option(IndexedOption { other_target: Some(_), .. }))
    }
}

impl Search {
    pub fn new(draft: &Draft) -> Self {
        let options = indexed_options(draft).into_iter().map(Found::Option);
        let all: Vec<Found> = (0..STEPS.len()).map(Found::Step).chain(options).collect();
        let words = all.iter().map(|found| match found {
            Found::Step(step) => format!("{} step {}", STEPS[*step].name, step + 1),
            Found::Option(option) => option.words(),
        });
        let (target, words, editor) = (draft.target(), words.collect(), Editor::default());
        let mut search =
            Self { target, all, words, matches: Vec::new(), editor, cursor: Cursor::default() };
        search.narrow();
        search
    }

    /// Never another target's option.
    pub fn selected(&self) -> Option<&Found> {
        self.pointed_at().filter(|found| found.is_available())
    }

    fn pointed_at(&self) -> Option<&Found> {
        self.all.get(*self.matches.get(self.cursor.at)?)
    }

    pub fn select(&mut self, row: usize) {
        self.cursor.at = row;
    }

    pub fn press(&mut self, key: KeyEvent) {
        let code = plain(key);
        if matches!(code, KeyCode::Up | KeyCode::Down | KeyCode::PageUp | KeyCode::PageDown) {
            self.cursor.press(code, self.matches.len());
        } else if self.editor.press(key) {
            self.narrow();
        }
    }

    pub fn paste(&mut self, text: &str) {
        if self.editor.paste(text, " ") {
            self.narrow();
        }
    }

    fn narrow(&mut self) {
        let query = self.editor.text().trim();
        let (own, others): (Vec<usize>, Vec<usize>) =
            best_first(query, &self.words).into_iter().partition(|at| self.all[*at].is_available());
        let lower = query.to_lowercase();
        let has_words = |at: &usize| {
            let words = self.words[*at].to_lowercase();
            lower.split_whitespace().all(|word| words.contains(word))
        };
        // Another target's feature says more than what only shares some letters with the query.
        let others: Vec<usize> = others.into_iter().filter(has_words).collect();
        self.matches = if others.is_empty() || own.iter().any(has_words) { own } else { others };
        self.matches.sort_by_cached_key(|at| {
            !matches!(&self.all[*at], Found::Option(option) if option.path.to_string() == query)
        });
        self.cursor = Cursor::default();
    }

    pub fn draw(&mut self, canvas: &mut Canvas, bounds: Rect) {
        let area =
            bounds.centered(Length(bounds.width.min(112) - 4), Length(bounds.height.min(28)));
        let (inner, theme) = (canvas.overlay(area, "Find an option or a step"), canvas.theme);
        let [typed, list, help] = Layout::vertical([Length(2), Fill(1), Length(3)]).areas(inner);
        canvas.input(typed, 0, "/ ", &self.editor);
        let available = self.all.iter().filter(|found| found.is_available()).count();
        let found = self.matches.iter().filter(|at| self.all[**at].is_available()).count();
        canvas.bottom_right(area, line(format!("{found} of {available}"), theme.muted));
        self.cursor.draw(canvas, list, (self.matches.len(), Hit::Row), true, |at| {
            row(&self.all[self.matches[at]], list.width.into(), theme)
        });
        let words = match self.pointed_at() {
            Some(Found::Step(step)) => line(STEPS[*step].title, Style::new()),
            Some(Found::Option(option)) => match option.unavailable_on(self.target) {
                Some(reason) => line(format!("! {reason}"), theme.warning),
                None => line(option.help, Style::new()),
            },
            None => line("No match.", Style::new()),
        };
        let rule = line("─".repeat(help.width.into()), theme.border);
        canvas.lines(help, wrap([rule, words], help.width.into()));
    }
}

fn row(found: &Found, width: usize, theme: &Theme) -> Line<'static> {
    let label_width = width * 2 / 5;
    match found {
        Found::Step(step) => vec![
            padded(STEPS[*step].name, label_width, theme.lead()),
            span(format!("step {}", step + 1), theme.muted),
        ],
        Found::Option(option) => {
            let style = if option.other_target.is_some() { theme.muted } else { theme.strong };
            let only = option.other_target.map(|other| format!(" ({other})")).unwrap_or_default();
            vec![
                padded(format!("{}{only}", option.label), label_width - 1, style),
                span(format!(" {}", option.path), theme.muted),
            ]
        }
    }
    .into()
}
