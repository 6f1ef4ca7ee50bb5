//! When each step of a run ran or is likely to, going by typical durations.

use std::ops::Range;
use std::sync::LazyLock;
use std::time::Duration;

use super::{RunState, StepInfo, StepState};

/// How long the cloud's operations take, as a fraction of the usual. Emulators are faster.
static PACE: LazyLock<f64> = LazyLock::new(|| {
    let pace = std::env::var("KEELUP_PACE").ok().and_then(|pace| pace.parse().ok());
    pace.filter(|pace| (0.0..=1.0).contains(pace)).unwrap_or(1.0)
});

impl StepInfo {
    /// The source of every estimate that is shown.
    pub fn expected(&self) -> Duration {
        let typical = Duration::from_secs(self.typical_seconds);
        // The calls themselves take time at any pace.
        typical.mul_f64(*PACE).max(typical.min(Duration::from_secs(1)))
    }
}

/// The estimated timeline of a run, with its critical path.
#[derive(Debug, Clone, Default)]
pub struct Forecast {
    /// For each step, from the start of the run.
    pub bars: Vec<Range<Duration>>,
    /// For each step, whether it is on the critical path.
    pub is_critical: Vec<bool>,
    pub end: Duration,
}

impl Forecast {
    pub fn of(run: &RunState, now: Duration) -> Self {
        let mut bars: Vec<Range<Duration>> = Vec::with_capacity(run.steps.len());
        // For each step, the input that is the last to let it start.
        let mut held_by = Vec::with_capacity(run.steps.len());
        for step in &run.steps {
            let finished = step.info.needs.iter().filter_map(|at| Some((bars.get(*at)?.end, *at)));
            let begun =
                step.info.needs_started.iter().filter_map(|at| Some((bars.get(*at)?.start, *at)));
            let last_input = finished.chain(begun).max();
            let typical = step.info.expected();
            let start =
                step.started.unwrap_or_else(|| last_input.map_or(now, |(time, _)| time.max(now)));
            let end = match step.state {
                StepState::Queued => start + typical,
                // An overdue step is still assumed to need a little longer.
                StepState::Running => (start + typical).max(now + typical / 10),
                _ => step.ended.unwrap_or(now).max(start),
            };
            bars.push(start..end);
            held_by.push(last_input.map(|(_, input)| input));
        }
        let has_bar = |index: &usize| run.steps[*index].state != StepState::Skipped;
        let last = (0..bars.len()).filter(has_bar).max_by_key(|index| bars[*index].end);
        let mut is_critical = vec![false; bars.len()];
        std::iter::successors(last, |step| held_by[*step])
            .for_each(|step| is_critical[step] = true);
        Self { end: last.map_or(now, |step| bars[step].end.max(now)), bars, is_critical }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::{Action, Address, StepProgress};

    #[test]
    fn the_end_follows_the_longest_path_and_moves_when_a_step_overruns() {
        let step = |typical_seconds, needs: &[usize]| {
            StepProgress::queued(StepInfo {
                address: Address::new("step"),
                action: Action::Create,
                kind: crate::engine::KindId::new(""),
                needs: needs.to_vec(),
                needs_started: Vec::new(),
                typical_seconds,
            })
        };
        let steps = vec![step(100, &[]), step(10, &[]), step(20, &[0, 1])];
        let (mut run, seconds) = (RunState { steps, ..RunState::default() }, Duration::from_secs);
        let forecast = Forecast::of(&run, Duration::ZERO);
        assert_eq!((forecast.end, forecast.is_critical), (seconds(120), vec![true, false, true]));

        run.steps[..2].iter_mut().for_each(|step| step.started = Some(Duration::ZERO));
        (run.steps[0].state, run.steps[0].ended) = (StepState::Done, Some(seconds(30)));
        run.steps[1].state = StepState::Running;
        let forecast = Forecast::of(&run, seconds(50));
        assert_eq!((forecast.end, forecast.is_critical), (seconds(71), vec![false, true, true]));
    }
}
