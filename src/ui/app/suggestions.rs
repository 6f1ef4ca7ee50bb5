//! What the account offers for a prompt's reply, narrowed by what has been typed.

use crossterm::event::KeyCode;
use ratatui::text::Line;

use crate::form::best_offers;
use crate::targets::lookups::Offer;
use crate::ui::theme::Theme;
use crate::ui::widgets::{line, padded, span};

const ROWS: usize = 6;

#[derive(Default)]
pub struct Suggestions {
    pub all: Vec<Offer>,
    /// Among the matches. None while Enter takes the text as typed.
    at: Option<usize>,
}

impl Suggestions {
    fn matches(&self, typed: &str) -> Vec<&Offer> {
        best_offers(typed, &self.all).into_iter().filter_map(|it| self.all.get(it)).collect()
    }

    pub fn is_pointing(&self) -> bool {
        self.at.is_some()
    }

    /// Returns the offer that the key chooses, if it chooses one.
    pub fn press(&mut self, key: KeyCode, typed: &str) -> Option<String> {
        let last = self.matches(typed).len().checked_sub(1)?;
        let chosen = match key {
            KeyCode::Tab => self.at.or(Some(0)),
            KeyCode::Enter => self.at,
            _ => None,
        };
        self.at = match key {
            KeyCode::Down => Some(self.at.map_or(0, |at| last.min(at + 1))),
            KeyCode::Up => self.at.and_then(|at| at.checked_sub(1)),
            _ => None,
        };
        Some(self.matches(typed).get(chosen?)?.value.clone())
    }

    pub fn lines(&self, typed: &str, theme: &Theme) -> Vec<Line<'static>> {
        if self.all.is_empty() {
            return Vec::new();
        }
        let matches = self.matches(typed);
        let width = self.all.iter().map(|it| it.value.len() + 2).max().unwrap_or_default();
        let row = |(index, offer): (usize, &&Offer)| {
            let (mark, style) =
                if self.at == Some(index) { ("▸ ", theme.lead()) } else { ("  ", theme.strong) };
            Line::from(vec![
                span(mark, style),
                padded(&offer.value, width, style),
                span(&offer.detail, theme.muted),
            ])
        };
        let first = self.at.map_or(0, |at| (at + 1).saturating_sub(ROWS));
        let mut lines = Vec::from_iter(matches.iter().enumerate().skip(first).take(ROWS).map(row));
        // The popup keeps its height while the list narrows.
        lines.resize(ROWS.min(self.all.len()), Line::default());
        lines.push(line(
            format!("  {} of {}; ↓ selects one", matches.len(), self.all.len()),
            theme.muted,
        ));
        lines
    }
}
