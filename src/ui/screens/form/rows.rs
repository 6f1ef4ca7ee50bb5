//! Lays out questions as rows: a label, its answer, and what is wrong with it.

use std::ops::Range;

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::Form;
use super::choices::Listing;
use super::column::column_of;
use crate::form::{Alternative, Ask, Question, STEPS};
use crate::ui::text;
use crate::ui::theme::Theme;
use crate::ui::widgets::{gap, line, padded, span, wrap_hanging};

pub(super) const GAP: usize = 2;

/// The room for an answer beside the longest labels, on a screen of 80 columns.
pub(super) const NARROWEST_ANSWER: usize = 28;

/// A question with more alternatives shows them all only while it has the focus.
const MAX_ALTERNATIVES: usize = 6;

#[derive(Default)]
pub struct Row {
    pub line: Line<'static>,
    /// An index into the questions.
    pub question: Option<usize>,
    /// The columns of each thing on it that can be picked, and its index.
    pub buttons: Vec<(Range<usize>, usize)>,
}

#[derive(Default)]
pub struct Rows {
    pub rows: Vec<Row>,
    /// The focused question's rows.
    pub focus: Range<usize>,
    /// The one of those that has the cursor.
    pub cursor: Option<usize>,
    /// The column at which answers start.
    pub margin: usize,
}

impl Rows {
    fn add(&mut self, line: Line<'static>) {
        self.rows.push(Row { line, ..Row::default() });
    }
}

impl Form {
    /// The questions of `steps`. Several steps each get a heading.
    pub(super) fn rows(&self, steps: Range<usize>, width: usize, theme: &Theme) -> Rows {
        let asked = || self.questions.iter().enumerate().filter(|(_, q)| steps.contains(&q.step()));
        let label = |question: &Question| "  ".repeat(question.depth) + &question.label;
        let widest = asked().map(|(_, question)| label(question).width()).max().unwrap_or(0);
        let label_width = widest.max(18).min(width.saturating_sub(GAP) / 2);
        let mut rows = Rows { margin: 1 + label_width + GAP, ..Rows::default() };
        let answer_width = width.saturating_sub(rows.margin);

        let (mut previous_depth, mut previous_step) = (0, None);
        for (index, question) in asked() {
            let is_section = matches!(question.ask, Ask::Heading | Ask::Collection { .. });
            let is_new_step = previous_step.replace(question.step()) != Some(question.step());
            let is_set_apart =
                steps.len() == 1 && question.depth == 0 && (is_section || previous_depth > 0);
            if (is_new_step || is_set_apart) && !rows.rows.is_empty() {
                rows.add(Line::default());
            }
            if is_new_step && steps.len() > 1 {
                rows.add(self.step_heading(question.step(), width, theme));
            }
            previous_depth = question.depth;

            let has_focus = self.focus.as_ref() == Some(&question.path);
            let label_style = match question.ask {
                _ if has_focus => theme.lead(),
                Ask::Heading => theme.strong,
                _ if question.idle.is_some() => theme.muted,
                _ => Style::new(),
            };
            let mut lead =
                vec![gap(1), padded(label(question), label_width, label_style), gap(GAP)];
            let start = rows.rows.len();
            for mut row in self.answer_rows(question, has_focus, answer_width, theme) {
                row.line.spans.splice(0..0, std::mem::replace(&mut lead, vec![gap(rows.margin)]));
                rows.rows.push(Row { question: Some(index), ..row });
            }
            let indent = " ".repeat(3 + 2 * question.depth);
            let remark = self.remark(question, has_focus, theme);
            let remark = remark.map(|(words, style)| line(format!("{indent}{words}"), style));
            wrap_hanging(remark, width, 2).into_iter().for_each(|line| rows.add(line));
            if has_focus {
                let pointer = column_of(question).and_then(|_| self.pointer(question));
                (rows.focus, rows.cursor) =
                    (start..rows.rows.len(), Some(start + pointer.unwrap_or(0)));
            }
        }
        rows
    }

    fn step_heading(&self, step: usize, width: usize, theme: &Theme) -> Line<'static> {
        let title = format!("{} {} ", step + 1, STEPS[step].title);
        let rule = span("─".repeat(width.saturating_sub(title.width())), theme.border);
        vec![span(title, if step == self.step { theme.lead() } else { theme.muted }), rule].into()
    }

    fn answer_rows(
        &self,
        question: &Question,
        has_focus: bool,
        width: usize,
        theme: &Theme,
    ) -> Vec<Row> {
        let option = |alternative: &Alternative, marks: [&str; 2], is_current: bool| {
            let style = match (is_current && has_focus, alternative.chosen) {
                (true, _) => theme.lead().underlined(),
                (false, true) => theme.strong,
                (false, false) => theme.muted,
            };
            span(format!("{} {}", marks[usize::from(alternative.chosen)], alternative.label), style)
        };
        match &question.ask {
            Ask::One(all) | Ask::Several(all) if all.len() > MAX_ALTERNATIVES && !has_focus => {
                let chosen: Vec<&str> =
                    all.iter().filter(|it| it.chosen).map(|it| &*it.label).collect();
                let answer = match chosen.is_empty() {
                    true => span("none", theme.muted.italic()),
                    false => span(chosen.join(", "), theme.strong),
                };
                let count = span(format!(" ({} choices)", all.len()), theme.muted);
                vec![Row { line: vec![answer, count].into(), ..Row::default() }]
            }
            Ask::One(all) | Ask::Several(all) => {
                let is_one = matches!(question.ask, Ask::One(_));
                let marks = if is_one { ["○", "●"] } else { ["[ ]", "[x]"] };
                let pointer = self.pointer(question);
                let options = all.iter().enumerate();
                let options = options.map(|(at, one)| option(one, marks, Some(at) == pointer));
                flow(options, if column_of(question).is_some() { 0 } else { width })
            }
            Ask::Collection { size, .. } => {
                let words = if *size == 0 { "[+] add" } else { "[+] add another" };
                flow(
                    [span(words, if has_focus { theme.lead() } else { theme.muted })].into_iter(),
                    width,
                )
            }
            Ask::Text => vec![Row {
                line: self.text_answer(question, has_focus, width, theme),
                ..Row::default()
            }],
            // An unknown key may hold a secret that was pasted in the wrong place.
            Ask::Heading | Ask::Stray => vec![Row::default()],
        }
    }

    fn text_answer(
        &self,
        question: &Question,
        has_focus: bool,
        width: usize,
        theme: &Theme,
    ) -> Line<'static> {
        let typed = if has_focus { self.field.editor.view(width).0 } else { question.given_text() };
        let style = if has_focus && self.is_typed_over() {
            theme.strong.underlined()
        } else {
            theme.strong
        };
        let mut spans = if typed.is_empty() {
            placeholder(question, theme)
        } else {
            vec![span(question.masked(typed), style)]
        };
        if let Some(Listing::Ready(offers)) = self.lists.of(&question.path) {
            let current = question.current_text();
            let offer =
                offers.iter().find(|offer| offer.value == current && !offer.detail.is_empty());
            spans.extend(offer.map(|offer| match offer.is_doubtful {
                true => span(format!("  ! {}", offer.detail), theme.warning),
                false => span(format!("  {}", offer.detail), theme.muted),
            }));
        }
        spans.into()
    }

    /// The most important message to show below a question.
    fn remark(
        &self,
        question: &Question,
        has_focus: bool,
        theme: &Theme,
    ) -> Option<(String, Style)> {
        if let Some((tone, words)) = self.zone_remark(question) {
            return Some((words, theme.tone(tone)));
        }
        let listing = self.listing().filter(|_| has_focus);
        Some(match (self.shown_error(question), &question.warning, listing) {
            (Some(_), ..) if question.is_unanswered() => {
                ("✗ Type an answer here.".to_owned(), theme.bad)
            }
            _ if has_focus && question.holds_literal_secret() => (
                "! Enter saves this secret to a private file and uses its path.".to_owned(),
                theme.warning,
            ),
            (Some(_), ..) if self.is_being_typed(question) && self.dropdown_hints().is_some() => {
                return None;
            }
            (Some(error), ..) if self.is_being_typed(question) => {
                (format!("… {}", error.fix), theme.muted)
            }
            (Some(error), ..) => {
                (format!("✗ {}", text::complaint(error, &question.path)), theme.bad)
            }
            // The warning's cure is in the list, so the user has to know why there is none.
            (None, _, Some(Listing::Failed(fault)))
                if question.is_api_ranges() && question.is_blank() =>
            {
                (
                    format!("! Open to the whole internet. Type a range, since {}", fault.message),
                    theme.warning,
                )
            }
            (None, Some(warning), _) => {
                (format!("! {}", text::complaint(warning, &question.path)), theme.warning)
            }
            (.., Some(Listing::Failed(fault))) if question.ask == Ask::Text => {
                (format!("! No list, so type it: {}", fault.message), theme.warning)
            }
            _ => (
                format!("Applies only {}.", question.idle.as_ref().filter(|_| has_focus)?),
                theme.muted,
            ),
        })
    }

    /// The loading state of the focused question's list.
    pub(super) fn list_status(&self) -> Option<String> {
        Some(
            match self.listing().filter(|_| self.focused().is_some_and(|it| it.ask == Ask::Text))? {
                Listing::Waiting => "… fetching the list".to_owned(),
                Listing::Failed(_) => "Space retries".to_owned(),
                Listing::Ready(offers) if offers.is_empty() => "nothing to choose from".to_owned(),
                Listing::Ready(offers) => format!("▾ {} to choose from", offers.len()),
            },
        )
    }
}

fn placeholder(question: &Question, theme: &Theme) -> Vec<Span<'static>> {
    match question.default_text() {
        default if default.is_empty() => vec![span(question.placeholder(), theme.muted.italic())],
        default => vec![span(default, Style::new()), span(" (default)", theme.muted)],
    }
}

/// Sets `options` side by side, on as many rows as it takes.
fn flow(options: impl Iterator<Item = Span<'static>>, width: usize) -> Vec<Row> {
    let mut rows = vec![Row::default()];
    for (index, option) in options.enumerate() {
        let used = rows.last().map_or(0, |row| row.line.width());
        if used > 0 && used + option.width() > width {
            rows.push(Row::default());
        }
        if let Some(row) = rows.last_mut() {
            let start = row.line.width();
            row.buttons.push((start..start + option.width(), index));
            row.line.spans.push(option);
            row.line.spans.extend((row.line.width() + GAP <= width).then(|| gap(GAP)));
        }
    }
    rows
}
