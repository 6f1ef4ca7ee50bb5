//! A run's events, folded into the state that a front end shows.

use std::collections::VecDeque;
use std::time::Duration;

use super::{Address, Event, Fault, Outcome, StepInfo, StepUpdate, TimedEvent};

/// The limit for the run and for each step. Older lines are in the log file.
const LOG_LINES_KEPT: usize = 200;

/// The current state of a run, built from its events.
#[derive(Debug, Clone, Default)]
pub struct RunState {
    pub steps: Vec<StepProgress>,
    pub latest: VecDeque<LogLine>,
    pub outcome: Option<Outcome>,
    /// When the latest event was sent, from the start of the run.
    pub elapsed: Duration,
}

#[derive(Debug, Clone)]
pub struct StepProgress {
    pub info: StepInfo,
    pub state: StepState,
    /// Its latest progress message.
    pub doing: Option<String>,
    pub started: Option<Duration>,
    pub ended: Option<Duration>,
    pub log: VecDeque<LogLine>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum StepState {
    Queued,
    Running,
    Done,
    Failed(Fault),
    Interrupted,
    Skipped,
}

#[derive(Debug, Clone)]
pub struct LogLine {
    pub at: Duration,
    pub step: usize,
    pub update: StepUpdate,
}

impl RunState {
    pub fn apply(&mut self, report: &TimedEvent) {
        self.elapsed = Duration::from_millis(report.elapsed_ms);
        match &report.event {
            Event::RunStarted { steps, .. } => {
                self.steps = steps.iter().cloned().map(StepProgress::queued).collect();
            }
            Event::Step { step, update, .. } => {
                let Some(progress) = self.steps.get_mut(*step) else { return };
                progress.apply(update, self.elapsed);
                for log in [&mut progress.log, &mut self.latest] {
                    if log.len() == LOG_LINES_KEPT {
                        log.pop_front();
                    }
                    log.push_back(LogLine {
                        at: self.elapsed,
                        step: *step,
                        update: update.clone(),
                    });
                }
            }
            Event::RunFinished(outcome) => self.outcome = Some(outcome.clone()),
        }
    }

    /// The steps that hold up a queued one.
    pub fn awaited_by<'a>(&'a self, step: &'a StepProgress) -> impl Iterator<Item = &'a Address> {
        let at = |index: &usize| self.steps.get(*index);
        let unfinished = step.info.needs.iter().filter_map(at);
        let unstarted = step.info.needs_started.iter().filter_map(at);
        (unfinished.filter(|other| other.state != StepState::Done))
            .chain(
                unstarted
                    .filter(|other| !matches!(other.state, StepState::Running | StepState::Done)),
            )
            .map(|other| &other.info.address)
    }

    /// Whether nothing more can happen until a failed step is tried again.
    pub fn is_stalled(&self) -> bool {
        let is_live = |step: &StepProgress| match step.state {
            StepState::Running => true,
            StepState::Queued => self.awaited_by(step).next().is_none(),
            _ => false,
        };
        self.outcome.is_none() && self.failed().next().is_some() && !self.steps.iter().any(is_live)
    }

    /// Each step that has failed, by its index.
    pub fn failed(&self) -> impl Iterator<Item = (usize, &Fault)> {
        self.steps.iter().enumerate().filter_map(|(index, step)| match &step.state {
            StepState::Failed(fault) => Some((index, fault)),
            _ => None,
        })
    }

    pub fn done(&self) -> usize {
        self.steps.iter().filter(|step| step.state == StepState::Done).count()
    }
}

impl StepProgress {
    pub(super) fn queued(info: StepInfo) -> Self {
        Self {
            info,
            state: StepState::Queued,
            doing: None,
            started: None,
            ended: None,
            log: VecDeque::new(),
        }
    }

    fn apply(&mut self, update: &StepUpdate, now: Duration) {
        let ending = match update {
            StepUpdate::Started => {
                self.state = StepState::Running;
                (self.started, self.ended) = (Some(now), None);
                return;
            }
            StepUpdate::Progress { message } | StepUpdate::Warning { message } => {
                self.doing = Some(message.clone());
                return;
            }
            StepUpdate::Retrying { error } => {
                self.doing = Some(format!("trying again: {}", error.message));
                return;
            }
            StepUpdate::Done => StepState::Done,
            StepUpdate::Failed { error } => StepState::Failed(error.clone()),
            StepUpdate::Interrupted => StepState::Interrupted,
            StepUpdate::Skipped => StepState::Skipped,
        };
        self.state = ending;
        self.doing = None;
        self.ended = Some(now);
    }
}
