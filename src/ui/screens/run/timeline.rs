//! A bar for each step along one axis of time, so that what runs side by side, and what the rest
//! waits for, can be seen.

use std::cmp::Reverse;
use std::ops::Range;
use std::time::Duration;

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::Run;
use crate::engine::{StepProgress, StepState, StepUpdate};
use crate::ui::text::{self, Tone, TonedText};
use crate::ui::theme::Theme;
use crate::ui::widgets::{Canvas, Hit, gap, line, padded, span};

const SPINNER: [&str; 4] = ["◐", "◓", "◑", "◒"];
const SPINNER_MILLISECONDS: u128 = 250;

/// The past and the future have a scale each. On one scale, the first minutes of a long run would
/// be a smudge at the left edge.
#[derive(Clone, Copy)]
struct Axis {
    now: Duration,
    end: Duration,
    /// The column of the present.
    today: usize,
    width: usize,
}

impl Axis {
    fn new(now: Duration, end: Duration, width: usize) -> Self {
        let fair = if end > now { now.div_duration_f64(end) } else { 1.0 };
        let share = fair.max((now.as_secs_f64() / 20.0).min(0.5));
        Self { now, end, today: (share * width as f64) as usize, width }
    }

    fn column(self, time: Duration) -> usize {
        let (start, part, whole, columns) = match time.checked_sub(self.now) {
            Some(ahead) => {
                (self.today, ahead, self.end.saturating_sub(self.now), self.width - self.today)
            }
            None => (0, time, self.now, self.today),
        };
        let share = if whole.is_zero() { 0.0 } else { part.div_duration_f64(whole).min(1.0) };
        start + (share * columns as f64) as usize
    }

    /// At least one column, however short `times` is.
    fn columns(self, times: &Range<Duration>) -> Range<usize> {
        let start = self.column(times.start).min(self.width.saturating_sub(1));
        start..self.column(times.end).max(start + 1)
    }

    fn ruler(self, is_running: bool) -> String {
        let label = match self.end.as_secs() {
            _ if !is_running => text::duration(self.now),
            ..60 => format!("≈{}", text::duration(self.end)),
            seconds => format!("≈{} min", (seconds + 30) / 60),
        };
        let mut ruler =
            format!("{:<1$}{label}", "0s", self.width.saturating_sub(label.chars().count()));
        if is_running && (6..self.width.saturating_sub(label.len() + 1)).contains(&self.today) {
            ruler.replace_range(self.today - 1..self.today + 2, "now");
        }
        ruler
    }
}

struct Columns {
    address: usize,
    axis: Axis,
    words: usize,
}

impl Run {
    pub(super) fn draw_timeline(&mut self, canvas: &mut Canvas, area: Rect) {
        let (inner, theme) = (canvas.pane(area, "Timeline", !self.shows_summary()), canvas.theme);
        let width = usize::from(inner.width);
        let widest = self.state.steps.iter().map(|step| step.info.address.as_str().len()).max();
        let address = widest.unwrap_or(0).min(width * 3 / 8);
        let rest = width.saturating_sub(address + 11);
        let is_running = !self.is_over() && !self.is_stalled;
        let end = if is_running { self.forecast.end } else { self.now };
        let words = (rest * 2 / 5).min(44);
        let columns = Columns { address, axis: Axis::new(self.now, end, rest - words), words };

        canvas.put(
            inner,
            0,
            vec![gap(address + 10), span(columns.axis.ruler(is_running), theme.muted)].into(),
        );
        let list = Rect { y: inner.y + 1, height: inner.height.saturating_sub(1), ..inner };
        if let Some(mut cursor) = self.selection {
            let row = |place: usize| self.step_row(self.order[place], &columns, theme);
            cursor.draw(canvas, list, (self.order.len(), Hit::Row), true, row);
            self.selection = Some(cursor);
            return;
        }
        let mut shown = self.most_telling(list.height.into());
        shown.sort_unstable();
        for (row, place) in shown.iter().enumerate() {
            let area = canvas.put(list, row, self.step_row(self.order[*place], &columns, theme));
            canvas.on_click(area, Hit::Row(*place));
        }
        if shown.len() < self.order.len() {
            canvas.bottom_right(
                area,
                line(format!("{} of {} steps", shown.len(), self.order.len()), theme.muted),
            );
        }
    }

    /// The positions in `order` of the `count` most useful steps: those that have failed or are
    /// running, the longest of those that are done, the rest of the critical path, and the next.
    pub(super) fn most_telling(&self, count: usize) -> Vec<usize> {
        let (mut ranks, mut done): ([Vec<usize>; 5], Vec<_>) = Default::default();
        for (place, step) in self.order.iter().enumerate() {
            let (bar, is_critical) = (&self.forecast.bars[*step], self.forecast.is_critical[*step]);
            match self.state.steps[*step].state {
                StepState::Failed(_) => ranks[0].push(place),
                StepState::Running | StepState::Interrupted => {
                    ranks[1].insert(if is_critical { 0 } else { ranks[1].len() }, place)
                }
                StepState::Done => done.push((Reverse(bar.end.saturating_sub(bar.start)), place)),
                _ => ranks[if is_critical { 3 } else { 4 }].push(place),
            }
        }
        if done.len() > count {
            done.select_nth_unstable(count);
            done.truncate(count);
        }
        done.sort_unstable();
        let mut done = done.into_iter().map(|(_, place)| place);
        ranks[2].extend(done.by_ref().take(count / 3));
        ranks.into_iter().flatten().chain(done).take(count).collect()
    }

    fn step_row(&self, index: usize, columns: &Columns, theme: &Theme) -> Line<'static> {
        let step = &self.state.steps[index];
        let (mark, (tone, mut words)) = self.condition(step);
        // The step's log has it in full.
        match step.state {
            _ if words.len() <= columns.words => {}
            StepState::Queued => words = "queued".to_owned(),
            StepState::Failed(_) => words = "failed".to_owned(),
            _ => {}
        }
        let style = if tone == Tone::Plain { theme.accent } else { theme.tone(tone) };
        let took = step.started.map(|start| step.ended.unwrap_or(self.now).saturating_sub(start));
        let name_style = match step.state {
            StepState::Running | StepState::Failed(_) => theme.strong,
            StepState::Queued | StepState::Skipped => theme.muted,
            _ => Style::new(),
        };
        let mut row = vec![
            span(format!("{mark} "), style),
            padded(step.info.address.as_str(), columns.address, name_style),
            span(format!("{:>6}", took.map(text::clock).unwrap_or_default()), theme.muted),
            Span::styled(if self.forecast.is_critical[index] { " ◆" } else { "  " }, theme.warning),
        ];
        row.extend(self.bar(index, columns.axis, style, theme));
        row.push(span(
            format!(" {words}"),
            if step.state == StepState::Done { theme.muted } else { theme.tone(tone) },
        ));
        row.into()
    }

    /// Solid for the time taken, and dashed for the time expected.
    fn bar(&self, index: usize, axis: Axis, style: Style, theme: &Theme) -> Vec<Span<'static>> {
        let whole = axis.columns(&self.forecast.bars[index]);
        let (solid_end, end) = match self.state.steps[index].state {
            StepState::Queued if !self.is_stalled => (whole.start, whole.end),
            StepState::Queued | StepState::Skipped => (whole.start, whole.start),
            StepState::Running => (axis.today.clamp(whole.start + 1, whole.end), whole.end),
            _ => (whole.end, whole.end),
        };
        let blank = |columns: Range<usize>| match columns.contains(&axis.today) {
            true => format!(
                "{}┊{}",
                " ".repeat(axis.today - columns.start),
                " ".repeat(columns.end - axis.today - 1)
            ),
            false => " ".repeat(columns.len()),
        };
        vec![
            Span::styled(blank(0..whole.start), theme.border),
            Span::styled("■".repeat(solid_end - whole.start), style),
            Span::styled("╌".repeat(end - solid_end), style),
            Span::styled(blank(end..axis.width), theme.border),
        ]
    }

    /// A step's symbol, and in words what it is doing or waiting for.
    fn condition(&self, step: &StepProgress) -> (&'static str, TonedText) {
        let said = |update| text::update(step.info.action, &update);
        match &step.state {
            StepState::Queued => {
                let awaited = self.state.awaited_by(step).last();
                (
                    "·",
                    (
                        Tone::Muted,
                        awaited.map_or_else(|| "queued".to_owned(), |it| format!("after {it}")),
                    ),
                )
            }
            StepState::Running => {
                let turn = self.now.as_millis() / SPINNER_MILLISECONDS % SPINNER.len() as u128;
                let doing = step.doing.clone().map(|doing| (Tone::Plain, doing));
                (SPINNER[turn as usize], doing.unwrap_or_else(|| said(StepUpdate::Started)))
            }
            StepState::Done => ("✓", said(StepUpdate::Done)),
            StepState::Failed(fault) => ("✗", (Tone::Bad, format!("failed: {}", fault.message))),
            StepState::Interrupted => ("!", said(StepUpdate::Interrupted)),
            StepState::Skipped => ("-", said(StepUpdate::Skipped)),
        }
    }
}
