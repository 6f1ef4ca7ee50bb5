//! A run: the dashboard while it lasts, and then its summary.

mod dashboard;
mod summary;
mod timeline;

use std::time::Duration;

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::Rect;

use super::{Intent, Screen};
use crate::engine::{
    ClusterLocation, Event, Failure, Fault, Forecast, Outcome, Plan, Purpose, RunState, Status,
    TimedEvent,
};
use crate::form::AnswersSource;
use crate::ui::Exit;
use crate::ui::text::Subject;
use crate::ui::widgets::{Canvas, Cursor, Hint, Hit, Scroll, plain};

pub struct Run {
    purpose: Purpose,
    place: ClusterLocation,
    state: RunState,
    /// Moves on between reports, so that the clocks keep going.
    now: Duration,
    forecast: Forecast,
    /// Indexes of the steps, in the order in which they were expected to start.
    order: Vec<usize>,
    is_stalled: bool,
    is_stopping: bool,
    /// The wizard's answers. Without them, the run came from a command that can be repeated.
    source: Option<AnswersSource>,
    /// A position in `order`. Without one, the timeline follows what is going on.
    selection: Option<Cursor>,
    scroll: Scroll,
    is_looking_back: bool,
}

impl Run {
    pub fn new(plan: &Plan, source: Option<AnswersSource>) -> Self {
        Self {
            purpose: plan.purpose,
            place: plan.place.clone(),
            state: RunState::default(),
            now: Duration::ZERO,
            forecast: Forecast::default(),
            order: Vec::new(),
            is_stalled: false,
            is_stopping: false,
            source,
            selection: None,
            scroll: Scroll::default(),
            is_looking_back: false,
        }
    }

    /// Takes in what has happened up to `now`.
    pub fn advance(&mut self, reports: &[TimedEvent], now: Duration) {
        for report in reports {
            self.state.apply(report);
            if let Event::RunStarted { .. } = report.event {
                let bars = Forecast::of(&self.state, Duration::ZERO).bars;
                self.order = (0..bars.len()).collect();
                self.order.sort_by_key(|step| (bars[*step].start, bars[*step].end));
            }
        }
        self.now = if self.is_over() { self.state.elapsed } else { now.max(self.state.elapsed) };
        self.forecast = Forecast::of(&self.state, self.now);
        self.is_stalled = self.state.is_stalled();
    }

    pub fn finish(&mut self, outcome: Outcome) {
        self.state.outcome = Some(outcome);
        (self.is_stalled, self.scroll) = (false, Scroll::default());
    }

    pub fn is_over(&self) -> bool {
        self.state.outcome.is_some()
    }

    /// Whether it waits for the user to try a step again, or to give up.
    pub fn is_stalled(&self) -> bool {
        self.is_stalled
    }

    /// Records a stop request. Returns false if the run is over or already stopping.
    pub fn begin_stopping(&mut self) -> bool {
        !self.is_over() && !std::mem::replace(&mut self.is_stopping, true)
    }

    /// The outcome, or what is known of it if the run is still going.
    pub fn exit(&self) -> Exit {
        let failure = |(step, error): (usize, &Fault)| Failure {
            address: self.state.steps[step].info.address.clone(),
            error: error.clone(),
        };
        let outcome = self.state.outcome.clone().unwrap_or_else(|| {
            Outcome::new(Status::Interrupted, self.state.failed().map(failure).collect())
        });
        Exit::Ran(self.purpose, Subject::of(&self.place), outcome)
    }

    pub fn shows_summary(&self) -> bool {
        self.is_over() && !self.is_looking_back
    }

    /// Completes "To resume, ", with the command if there is one.
    fn way_to_resume(&self) -> (&'static str, Option<String>) {
        match &self.source {
            Some(file @ AnswersSource::File(_)) => {
                ("run", Some(file.command(self.purpose.command(), &[])))
            }
            // An apply would not resume an upgrade, but do more.
            Some(AnswersSource::Record(_)) => ("start the same job from the cluster's page", None),
            None => ("run the same command again", None),
        }
    }

    fn how_to_resume(&self) -> String {
        match self.way_to_resume() {
            (words, Some(command)) => format!("To resume, {words}: {command}"),
            (words, None) => format!("To resume, {words}."),
        }
    }

    fn selected(&self) -> Option<usize> {
        self.order.get(self.selection?.at).copied()
    }

    /// The selected step if it has failed, and else all that have.
    fn to_retry(&self) -> Vec<usize> {
        let failed: Vec<usize> = self.state.failed().map(|(step, _)| step).collect();
        match self.selected().filter(|step| failed.contains(step)) {
            _ if self.is_over() || self.is_stopping => Vec::new(),
            Some(step) => vec![step],
            None => failed,
        }
    }

    fn select(&mut self, place: Option<usize>) {
        let mut cursor = self.selection.unwrap_or_default();
        self.selection = place.map(|place| {
            cursor.at = place;
            cursor
        });
        self.scroll = Scroll::default();
    }

    fn move_by(&mut self, key: KeyCode) {
        let mut cursor = self.selection.unwrap_or_default();
        if cursor.press(key, self.order.len()) {
            let first = || self.most_telling(1).first().copied();
            self.select(if self.selection.is_some() { Some(cursor.at) } else { first() });
        }
    }
}

impl Screen for Run {
    fn keys(&self) -> &'static [Hint] {
        &[
            ("↑↓ j k Home End", "select a step, and see its log"),
            ("Esc", "follow the run again"),
            ("PgUp PgDn", "scroll the step's log"),
            ("r", "try the selected failed step again, or all of them"),
            ("Ctrl-C", "start no more steps and stop; the run can be resumed"),
            ("Ctrl-C twice", "exit now"),
            ("d", "after the run: switch between summary and timeline"),
            ("c", "after the run: copy the summary's commands"),
            ("q", "after the run: quit"),
            ("", ""),
            ("■ ╌", "time taken, and time expected"),
            ("◆", "on the critical path: it sets the finish time"),
        ]
    }

    fn hints(&self) -> Vec<Hint> {
        if self.shows_summary() {
            let scroll = if self.scroll.is_at_end() { "scroll" } else { "more below" };
            let mut hints = vec![("q", "quit"), ("↑↓", scroll), ("d", "timeline")];
            hints.extend((!self.next_commands().is_empty()).then_some(("c", "copy the commands")));
            return hints;
        }
        let mut hints = Vec::from_iter((!self.to_retry().is_empty()).then_some(("r", "try again")));
        hints.push(("↑↓", "select a step"));
        hints.extend(self.selection.map(|_| ("Esc", "follow")));
        hints.extend(match () {
            () if self.is_over() => &[("d", "summary"), ("q", "quit")][..],
            () if self.is_stopping => &[("^C", "exit now")],
            () if self.is_stalled => &[("Enter", "end the run"), ("q", "quit")],
            () => &[("^C", "stop")],
        });
        hints
    }

    fn press(&mut self, key: KeyEvent) -> Option<Intent> {
        match plain(key) {
            KeyCode::Char('q') => return Some(Intent::Quit),
            KeyCode::Enter if self.is_over() => return Some(Intent::Quit),
            KeyCode::Enter if self.is_stalled => return Some(Intent::GiveUp),
            KeyCode::Char('r') => {
                return Some(self.to_retry()).filter(|it| !it.is_empty()).map(Intent::Retry);
            }
            KeyCode::Char('c') if self.shows_summary() => {
                let commands = self.next_commands();
                return (!commands.is_empty()).then(|| Intent::Copy(commands.join("\n")));
            }
            KeyCode::Char('d') if self.is_over() => {
                (self.is_looking_back, self.scroll) = (!self.is_looking_back, Scroll::default());
            }
            code if self.shows_summary() => self.scroll.press(code),
            KeyCode::Esc if self.selection.is_none() => self.is_looking_back = false,
            KeyCode::Esc => self.select(None),
            code @ (KeyCode::PageUp | KeyCode::PageDown) => self.scroll.press(code),
            code => self.move_by(code),
        }
        None
    }

    fn click(&mut self, hit: Hit) -> Option<Intent> {
        if let Hit::Row(place) = hit {
            self.select(Some(place));
        }
        None
    }

    fn scroll_document(&mut self, key: KeyEvent) {
        self.scroll.press(key.code);
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect) {
        match self.shows_summary() {
            true => self.draw_summary(canvas, area),
            false => self.draw_dashboard(canvas, area),
        }
    }
}
