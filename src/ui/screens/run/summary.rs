//! How a run ended, and what to do next.

use ratatui::layout::{Margin, Rect};
use ratatui::text::Line;

use super::Run;
use crate::engine::{Outcome, Output, Status};
use crate::ui::text::{self, NextStep, Subject, Tone, place_title};
use crate::ui::theme::Theme;
use crate::ui::widgets::{Canvas, cells, line, span, toned, wrap_hanging};

impl Run {
    /// With the outputs that call for none.
    fn next_steps<'a>(&self, outcome: &'a Outcome) -> (Vec<NextStep>, Vec<&'a Output>) {
        let (mut steps, rest) = text::next_steps(&outcome.outputs, self.source.as_ref());
        let resume = match outcome.status {
            Status::Done => return (steps, rest),
            Status::Failed => "Fix the cause below. To resume,",
            Status::Interrupted => "To resume,",
        };
        let (words, command) = self.way_to_resume();
        steps.insert(0, NextStep::run(format!("{resume} {words}"), Vec::from_iter(command)));
        (steps, rest)
    }

    /// Empty until the run is over.
    pub(super) fn next_commands(&self) -> Vec<String> {
        let steps = self.state.outcome.iter().flat_map(|outcome| self.next_steps(outcome).0);
        steps.flat_map(|step| step.commands).collect()
    }

    fn summary_lines(&self, outcome: &Outcome, width: usize, theme: &Theme) -> Vec<Line<'static>> {
        let (tone, headline) = text::headline(self.purpose, Subject::of(&self.place), outcome);
        let mark = match tone {
            Tone::Good => "✓",
            Tone::Bad => "✗",
            _ => "!",
        };
        let steps = text::counted(self.state.steps.len(), "step");
        let tally =
            format!(" {} of {steps} done in {}", self.state.done(), text::duration(self.now));
        let mut lines = vec![Line::from(vec![
            span(format!("{mark} {headline}"), theme.tone(tone).patch(theme.strong)),
            span(tally, theme.muted),
        ])];
        let (next, rest) = self.next_steps(outcome);
        lines.extend(toned(text::summary_lines(outcome, &next, &rest, Some(width)), theme));
        wrap_hanging(lines, width, 2)
    }

    /// It has no border or scroll bar at the sides, which a selection would take along.
    pub(super) fn draw_summary(&mut self, canvas: &mut Canvas, area: Rect) {
        let (Some(outcome), theme) = (&self.state.outcome, canvas.theme) else { return };
        let lines = self.summary_lines(outcome, area.width.into(), theme);
        // What room is left shows where the time went.
        let spare = usize::from(area.height).saturating_sub(lines.len() + 2);
        let below = if spare >= 8 { cells(spare) } else { 0 };
        canvas.put(area, 0, line("━".repeat(area.width.into()), theme.accent));
        let title = format!(" {} ", place_title(&self.place));
        canvas.put(area.inner(Margin::new(1, 0)), 0, line(title, theme.lead()));
        let height = area.height.saturating_sub(below + 1);
        self.scroll.draw(canvas, Rect { y: area.y + 1, height, ..area }, &lines);
        if below > 0 {
            self.selection = None;
            self.draw_timeline(canvas, Rect { y: area.bottom() - below, height: below, ..area });
        }
    }
}
