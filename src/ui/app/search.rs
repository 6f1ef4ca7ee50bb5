//! Finding any step, or any option of any target, by a few letters.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use crate::form::{Draft, IndexedOption, STEPS, best_first, indexed_options};
use crate::ui::theme::Theme;
use crate::ui::widgets::{Canvas, Cursor, Editor, Hit, line, padded, plain, span, wrap};

pub struct Search {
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

impl Search {
    pub fn new(draft: &Draft) -> Self {
        let options = indexed_options(draft).into_iter().map(Found::Option);
        let all: Vec<Found> = (0..STEPS.len()).map(Found::Step).chain(options).collect();
        let words = all.iter().map(|found| match found {
            Found::Step(step) => format!("{} step {}", STEPS[*step].name, step + 1),
            Found::Option(option) => option.words(),
        });
        let (words, matches) = (words.collect(), (0..all.len()).collect());
        Self { all, words, matches, editor: Editor::default(), cursor: Cursor::default() }
    }

    pub fn selected(&self) -> Option<&Found> {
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
        self.matches = best_first(query, &self.words);
        // A typo should not change the target.
        self.matches.sort_by_cached_key(|index| match &self.all[*index] {
            Found::Option(option) if option.path.to_string() == query => 0,
            Found::Option(IndexedOption { other_target: Some(_), .. }) => 2,
            _ => 1,
        });
        self.cursor = Cursor::default();
    }

    pub fn draw(&mut self, canvas: &mut Canvas, bounds: Rect) {
        let area =
            bounds.centered(Length(bounds.width.min(112) - 4), Length(bounds.height.min(28)));
        let (inner, theme) = (canvas.overlay(area, "Find an option or a step"), canvas.theme);
        let [typed, list, help] = Layout::vertical([Length(2), Fill(1), Length(3)]).areas(inner);
        canvas.input(typed, 0, "/ ", &self.editor);
        canvas.bottom_right(
            area,
            line(format!("{} of {}", self.matches.len(), self.all.len()), theme.muted),
        );
        self.cursor.draw(canvas, list, (self.matches.len(), Hit::Row), true, |at| {
            row(&self.all[self.matches[at]], list.width.into(), theme)
        });
        let words = match self.selected() {
            Some(Found::Step(step)) => STEPS[*step].title.to_owned(),
            Some(Found::Option(IndexedOption { other_target: Some(other), help, .. })) => {
                format!("Changes the target to {other}. {help}")
            }
            Some(Found::Option(option)) => option.help.to_owned(),
            None => "No match.".to_owned(),
        };
        let rule = line("─".repeat(help.width.into()), theme.border);
        canvas.lines(help, wrap([rule, line(words, Style::new())], help.width.into()));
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
