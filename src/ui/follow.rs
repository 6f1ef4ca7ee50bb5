//! A run's progress as lines, for logs and for other programs.

use std::io::{self, Write};
use std::time::Duration;

use tokio::sync::mpsc::UnboundedReceiver;

use super::text;
use crate::engine::{Event, RunState, StepUpdate, TimedEvent};
use crate::stdout;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    /// Lines for people, on stderr.
    Plain,
    /// One report a line, on stdout.
    Json,
}

/// Prints each report until the channel closes.
pub async fn follow(mut receiver: UnboundedReceiver<TimedEvent>, style: Progress) {
    let mut run = RunState::default();
    while let Some(report) = receiver.recv().await {
        run.apply(&report);
        match style {
            Progress::Plain => plain_line(&report, &run)
                .map(|line| drop(io::stderr().write_all((line + "\n").as_bytes()))),
            Progress::Json => json_line(&report).map(|line| stdout::line(&line)),
        };
    }
}

fn plain_line(report: &TimedEvent, run: &RunState) -> Option<String> {
    let words = match &report.event {
        Event::RunStarted { steps, .. } if steps.is_empty() => return None,
        Event::RunStarted { place, steps, .. } => {
            format!(
                "{} for {} in {}",
                text::counted(steps.len(), "step"),
                place.cluster,
                place.region
            )
        }
        Event::Step { action, update, .. } if text::is_echo(*action, update) => return None,
        Event::Step { step, address, action, update } => {
            let (_, words) = text::update(*action, update);
            let started = run.steps.get(*step).and_then(|step| step.started);
            match (update, started) {
                (StepUpdate::Done, Some(started)) => {
                    let took = text::clock(run.elapsed.saturating_sub(started));
                    format!("{address}: {words} in {took} ({}/{})", run.done(), run.steps.len())
                }
                _ => format!("{address}: {words}"),
            }
        }
        Event::RunFinished(_) => return None,
    };
    let elapsed = text::clock(Duration::from_millis(report.elapsed_ms));
    Some(format!("[{elapsed:>5}] {}", text::one_line(&words)))
}

/// JSON has to escape only the first 32 control characters, but terminals obey others too.
fn json_line(report: &TimedEvent) -> Option<String> {
    let mut line = String::new();
    for c in serde_json::to_string(report).ok()?.chars() {
        if text::steers_terminal(c) {
            line += &format!("\\u{:04x}", u32::from(c));
        } else {
            line.push(c);
        }
    }
    Some(line)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ui::samples;

    #[test]
    fn plain_lines_give_the_time_and_the_step() {
        let mut run = RunState::default();
        let line = |report: TimedEvent| {
            run.apply(&report);
            plain_line(&report, &run)
        };
        let lines: Vec<String> = samples::failing_run().into_iter().filter_map(line).collect();
        insta::assert_snapshot!(lines.join("\n"));
    }

    #[test]
    fn json_lines_keep_control_characters_escaped() {
        let message = "a\n\u{9b}\x1bb";
        let report = samples::step(1, 0, StepUpdate::Progress { message: message.to_owned() });
        let line = json_line(&report).unwrap();
        assert!(!line.contains(char::is_control));
        assert_eq!(serde_json::from_str::<serde_json::Value>(&line).unwrap()["message"], message);
    }
}
