//! The panes of a run in progress: how far it is, the timeline, and the log.

use std::time::Duration;

use crossterm::event::KeyCode;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use super::Run;
use crate::engine::{Fault, LogLine, Purpose, StepProgress, StepState};
use crate::ui::text::{self, Subject, place_title};
use crate::ui::theme::Theme;
use crate::ui::widgets::{Canvas, cells, line, span, toned, wrap, wrap_hanging};

impl Run {
    pub(super) fn draw_dashboard(&mut self, canvas: &mut Canvas, area: Rect) {
        let (width, theme) = (usize::from(area.width.saturating_sub(4)), canvas.theme);
        let progress = wrap(self.progress_lines(width, theme), width);
        let subject = self.selected().or_else(|| self.state.failed().next().map(|(step, _)| step));
        let has_failed =
            subject.is_some_and(|at| matches!(self.state.steps[at].state, StepState::Failed(_)));
        let log_height = if has_failed { area.height / 3 } else { area.height / 4 };
        let rows = [Length(cells(progress.len() + 2)), Fill(1), Length(log_height)];
        let [top, timeline, log] = Layout::vertical(rows).areas(area);

        let inner = canvas.pane(top, &place_title(&self.place), false);
        canvas.lines(inner, progress);
        self.draw_timeline(canvas, timeline);
        match subject {
            Some(step) => self.draw_step_log(canvas, log, step),
            None => self.draw_latest(canvas, log),
        }
    }

    fn progress_lines(&self, width: usize, theme: &Theme) -> Vec<Line<'static>> {
        let (done, total) = (self.state.done(), self.state.steps.len());
        let failures = self.state.failed().count();
        let verb = match self.purpose {
            _ if self.is_over() => "Ended ",
            _ if self.is_stopping => "Stopping ",
            _ if self.is_stalled => "Waiting ",
            Purpose::Apply => "Applying ",
            Purpose::Destroy if Subject::of(&self.place) == Subject::Addons => "Removing ",
            Purpose::Destroy => "Destroying ",
        };
        let is_on_course = !self.is_over() && !self.is_stopping && failures == 0;
        let left = is_on_course
            .then(|| format!(" · {} left", roughly(self.forecast.end.saturating_sub(self.now))));
        let tally = format!(
            " {done} of {total} done · {}{}",
            text::clock(self.now),
            left.unwrap_or_default()
        );
        let bar_width = width.saturating_sub(verb.len() + tally.chars().count());
        let filled = (bar_width * done).checked_div(total).unwrap_or(0);
        let mut lines = vec![Line::from(vec![
            span(verb, theme.strong),
            span("█".repeat(filled), theme.good),
            span("░".repeat(bar_width - filled), theme.border),
            span(tally, Style::new()),
        ])];
        let failed = text::counted(failures, "step");
        match self.holding_up() {
            _ if self.is_over() => {}
            _ if self.is_stopping => lines.extend([
                line("! Finishing the calls in flight. Ctrl-C again exits now.", theme.warning),
                line(format!("  {}", self.how_to_resume()), Style::new()),
            ]),
            _ if self.is_stalled => {
                lines.push(line(
                    format!("✗ The run failed in {failed}. Fix the cause, then press r to retry."),
                    theme.bad,
                ));
            }
            _ if failures > 0 => lines.push(line(
                format!("✗ {failed} failed. The others continue. Press r to retry."),
                theme.bad,
            )),
            Some(step) => {
                let typical = step.info.expected();
                let usual = if typical.as_secs() >= 60 {
                    format!(", which takes {}", roughly(typical))
                } else {
                    String::new()
                };
                lines.push(Line::from(vec![
                    span("◆ ", theme.warning),
                    span("Waiting for ", theme.muted),
                    span(step.info.address.as_str(), Style::new()),
                    span(usual, theme.muted),
                ]));
            }
            None => lines.push(Line::default()),
        }
        lines
    }

    fn holding_up(&self) -> Option<&StepProgress> {
        let mut steps = self.state.steps.iter().zip(&self.forecast.is_critical);
        steps
            .rfind(|(step, is_critical)| **is_critical && step.state == StepState::Running)
            .map(|it| it.0)
    }

    fn draw_latest(&self, canvas: &mut Canvas, area: Rect) {
        let (inner, theme) = (canvas.pane(area, "Log", false), canvas.theme);
        let lines =
            self.state.latest.iter().rev().filter_map(|entry| self.log_line(entry, true, theme));
        let lines: Vec<Line> = lines.take(inner.height.into()).collect();
        canvas.lines(inner, lines.into_iter().rev());
    }

    fn draw_step_log(&mut self, canvas: &mut Canvas, area: Rect, step: usize) {
        let can_retry = self.to_retry().contains(&step);
        let (step, theme) = (&self.state.steps[step], canvas.theme);
        let inner = canvas.pane(area, &format!("Log of {}", step.info.address), false);
        canvas.top_right(area, line(step.info.kind.as_str(), theme.muted));
        let (mut lines, mut entries) = (Vec::new(), step.log.len());
        if let StepState::Failed(fault) = &step.state {
            let fault = &if can_retry { with_retry_key(fault) } else { fault.clone() };
            // The cause and the fix come first, in place of the last entry, which is the same.
            lines =
                toned(text::failure_lines(&step.info.address, fault).into_iter().skip(1), theme);
            lines = wrap(lines, inner.width.into());
            entries = entries.saturating_sub(1);
        } else if self.scroll.is_at_end() {
            self.scroll.press(KeyCode::End);
        }
        let log =
            step.log.iter().take(entries).filter_map(|entry| self.log_line(entry, false, theme));
        lines.extend(wrap_hanging(log, inner.width.into(), 5));
        if step.state == StepState::Queued {
            let awaited =
                self.state.awaited_by(step).map(|it| it.as_str()).take(20).collect::<Vec<_>>();
            let words = if awaited.is_empty() {
                "Queued.".to_owned()
            } else {
                format!("Waiting for {}.", awaited.join(", "))
            };
            lines.extend(wrap([line(words, theme.muted)], inner.width.into()));
        }
        self.scroll.draw(canvas, inner, &lines);
    }

    fn log_line(&self, entry: &LogLine, names_step: bool, theme: &Theme) -> Option<Line<'static>> {
        let step = &self.state.steps.get(entry.step)?.info;
        if text::is_echo(step.action, &entry.update) {
            return None;
        }
        let (tone, words) = text::update(step.action, &entry.update);
        Some(Line::from(vec![
            span(format!("{:>5} ", text::clock(entry.at)), theme.muted),
            span(
                if names_step { format!("{}: ", step.address) } else { String::new() },
                Style::new(),
            ),
            span(words, theme.tone(tone)),
        ]))
    }
}

/// The advice is written for a command that has ended, and this run is still waiting.
fn with_retry_key(fault: &Fault) -> Fault {
    const RETRY: &str = "press r to retry";
    const REPEATS: [&str; 5] = [
        "run the same command again",
        "run the same command",
        "run again",
        "apply again",
        "try again",
    ];
    let advice = fault.remedy();
    let advice = match REPEATS.iter().find_map(|words| advice.strip_suffix(words)) {
        Some(start) => format!("{start}{RETRY}"),
        None => format!("{advice} ({RETRY})"),
    };
    fault.clone().advise(advice)
}

/// Rounded to minutes, since typical durations are only estimates.
fn roughly(time: Duration) -> String {
    match time.as_secs() {
        ..60 => "under a minute".to_owned(),
        seconds => format!("about {} min", (seconds + 30) / 60),
    }
}
