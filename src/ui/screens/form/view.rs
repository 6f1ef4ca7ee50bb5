//! Where the panes go, the list of steps, and the sheet of questions.

use ratatui::layout::Constraint::{Fill, Length, Percentage};
use ratatui::layout::{Layout, Position, Rect};
use ratatui::style::Style;

use super::Form;
use crate::form::{Ask, Question, STEPS, ZoneStanding};
use crate::ui::screens::WIDE;
use crate::ui::text::counted;
use crate::ui::widgets::{Canvas, Hit, cells, line, span, wrap};

const STEPS_WIDTH: u16 = 16;

/// From this many rows on, the questions of all steps are on one sheet.
const TALL: u16 = 34;

/// Help gets at least this many rows, so that the form does not jump as the focus moves.
const HELP_HEIGHT: u16 = 6;

impl Form {
    pub(super) fn draw_panes(&mut self, canvas: &mut Canvas, area: Rect) {
        let is_wide = area.width >= WIDE;
        let [mut main, side] = Layout::horizontal([Fill(1), Percentage(34)]).areas(area);
        let help_width = if is_wide { side.width } else { area.width }.saturating_sub(4);
        let help = wrap(self.help(canvas.theme), help_width.into());
        let help_height = cells(help.len() + 2).max(HELP_HEIGHT);
        let help_area = if is_wide {
            let cost_height = self.cost_height().min(side.height / 3);
            let rows = [Length(help_height.max(side.height / 4)), Length(cost_height), Fill(1)];
            let [help_area, cost, file] = Layout::vertical(rows).areas(side);
            self.draw_cost(canvas, cost);
            self.draw_file(canvas, file);
            help_area
        } else {
            let rows = [Fill(1), Length(help_height.min(area.height * 2 / 5))];
            let [above, help_area] = Layout::vertical(rows).areas(area);
            main = above;
            help_area
        };
        let inner = canvas.pane(help_area, self.focused().map_or("Help", |q| &q.label), false);
        canvas.lines(inner, help);
        if let Some(path) = &self.focus {
            canvas.bottom_right(help_area, line(path.to_string(), canvas.theme.muted));
        }

        let [steps, column] = Layout::horizontal([Length(STEPS_WIDTH), Fill(1)]).areas(main);
        let subnets_height = self.subnets_height().min(column.height / 2);
        let [sheet, subnets] = Layout::vertical([Fill(1), Length(subnets_height)]).areas(column);
        self.draw_steps(canvas, steps);
        self.draw_subnets(canvas, subnets);
        if let Some(field) = self.draw_sheet(canvas, sheet, area.height >= TALL && !self.advanced) {
            // Choosing changes the cost, so the panes at the side stay in view.
            self.draw_dropdown(canvas, field, if is_wide { main } else { area });
        }
    }

    fn draw_steps(&self, canvas: &mut Canvas, area: Rect) {
        let (inner, theme) = (canvas.pane(area, "Steps", false), canvas.theme);
        let counts = |q: &Question| self.shown_error(q).is_some() && !self.is_being_typed(q);
        let is_wrong = |step| self.questions.iter().any(|q| q.step() == step && counts(q));
        let is_missing = |q: &Question| self.zone_standing(q) == Some(ZoneStanding::Missing);
        let lacks_zone = |step| self.questions.iter().any(|q| q.step() == step && is_missing(q));
        let mut done = 0;
        for (index, step) in STEPS.iter().enumerate() {
            let (mark, mark_style, style) = match self.passed.contains(&index) {
                _ if is_wrong(index) => ("✗", theme.bad, theme.bad),
                _ if lacks_zone(index) => ("!", theme.warning, Style::new()),
                _ if self.total_in(index) == 0 => ("-", theme.muted, theme.muted),
                true => ("✓", theme.good, Style::new()),
                false => (" ", theme.muted, Style::new()),
            };
            done += usize::from(["✓", "-"].contains(&mark));
            let name = format!("{:<9}", step.name);
            let style = if index == self.step { style.patch(theme.strong) } else { style };
            let words = vec![
                span(format!("{} ", index + 1), theme.muted),
                span(name, style),
                span(mark, mark_style),
            ];
            let place = canvas.put(inner, index, words.into());
            canvas.on_click(place, Hit::Tab(index));
            if index == self.step {
                canvas.select(place);
            }
        }
        let place = canvas.put(inner, STEPS.len() + 1, line("› Preview", theme.accent));
        canvas.on_click(place, Hit::Tab(STEPS.len()));
        canvas.bottom_right(area, line(format!("{done} of {}", STEPS.len()), theme.muted));
    }

    /// Returns where the focused question's answer is.
    fn draw_sheet(&mut self, canvas: &mut Canvas, area: Rect, is_whole: bool) -> Option<Rect> {
        let theme = canvas.theme;
        let is_whole = is_whole && self.focus.is_some();
        let (title, steps) = match is_whole {
            true => ("Questions", 0..STEPS.len()),
            false => (STEPS[self.step].title, self.step..self.step + 1),
        };
        let mut inner = canvas.pane(area, title, true);
        let is_asked = |q: &&Question| q.step() == self.step && q.wants_answer();
        let more =
            self.total_in(self.step).saturating_sub(self.questions.iter().filter(is_asked).count());
        let corner = match self.advanced {
            true => line("advanced", theme.warning),
            false => line("PgDn next step", theme.muted),
        };
        canvas.top_right(area, corner);
        let hidden = (more > 0 && !self.advanced)
            .then(|| format!("^O shows {} in this step", counted(more, "more option")));
        if let Some(words) = self.list_status().or(hidden) {
            canvas.bottom_right(area, line(words, theme.muted));
        }

        let sheet = self.rows(steps, inner.width.into(), theme);
        if cells(sheet.rows.len()) < inner.height {
            (inner.y, inner.height) = (inner.y + 1, inner.height - 1);
        }
        if sheet.rows.is_empty() {
            let words = if more > 0 {
                "Everything in this step is advanced."
            } else {
                "This step does not apply to this target."
            };
            canvas.put(inner, 0, line(format!(" {words}"), theme.muted));
        }
        // The rows on either side show the heading above, and that there is more below.
        self.scroll.reveal(sheet.focus.start.saturating_sub(2)..sheet.focus.end + 2, inner.height);
        self.scroll.reveal(sheet.focus.clone(), inner.height);
        sheet.cursor.into_iter().for_each(|row| self.scroll.reveal(row..row + 1, inner.height));
        let window = self.scroll.window(canvas, inner, sheet.rows.len());
        let (margin, mut field) = (cells(sheet.margin), None);
        for (index, row) in sheet.rows.into_iter().enumerate().take(window.end).skip(window.start) {
            let place = canvas.put(inner, index - window.start, row.line);
            let Some(question) = row.question else { continue };
            canvas.on_click(place, Hit::Row(question));
            for (columns, button) in row.buttons {
                let area = Rect {
                    x: place.x + margin + cells(columns.start),
                    width: cells(columns.len()),
                    ..place
                };
                canvas.on_click(area.intersection(place), Hit::Alternative(question, button));
            }
            if Some(index) == sheet.cursor {
                canvas.select(place);
                field = Some(Rect {
                    x: place.x + margin,
                    width: place.width.saturating_sub(margin),
                    ..place
                });
            }
        }
        let field =
            field.filter(|_| self.focused().is_some_and(|question| question.ask == Ask::Text))?;
        let column = self.field.editor.view(field.width.into()).1;
        canvas.cursor = Some(Position::new(field.x + cells(column), field.y));
        Some(field)
    }
}
