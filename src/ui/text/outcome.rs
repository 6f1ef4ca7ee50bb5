//! A run's progress updates and its outcome as text.

use super::next::{NextStep, next_lines, next_steps, with_program};
use super::{Subject, Tone, TonedText, counted, finding_lines, without_tones};
use crate::engine::{Action, Address, Fault, Item, Outcome, Output, Purpose, Status, StepUpdate};
use crate::form::AnswersSource;

/// A value goes on its label's line if the two fit a narrow terminal.
const NARROW: usize = 78;

/// For the headline, and for the notes and the prompt that follow a summary.
const ROWS_AROUND: usize = 6;

/// How a run ended and what to do now, without a final line break. `source` has the answers.
/// `terminal` has the columns and rows of the terminal, if it goes to one.
pub fn summary(
    purpose: Purpose,
    subject: Subject,
    outcome: &Outcome,
    source: Option<&AnswersSource>,
    terminal: Option<(usize, usize)>,
) -> String {
    let (next, rest) = next_steps(&outcome.outputs, source);
    let width = terminal.map(|(columns, _)| columns);
    let mut lines = summary_lines(outcome, &next, &rest, width);
    let is_too_tall = terminal.is_some_and(|(columns, rows)| {
        let taken = lines.iter().map(|(_, line)| line.len().div_ceil(columns).max(1));
        taken.sum::<usize>() + ROWS_AROUND > rows
    });
    // The other outputs would scroll the next steps out of view.
    if is_too_tall && !next.is_empty() && !rest.is_empty() {
        lines = summary_lines(outcome, &next, &[], width);
        let status = source.map(|source| source.command("status", &[]));
        let status =
            status.unwrap_or_else(|| with_program("`keelup status` with the same answers"));
        lines.extend([blank(), (Tone::Muted, format!("For the other outputs: {status}"))]);
    }
    lines.insert(0, headline(purpose, subject, outcome));
    if outcome.status != Status::Done {
        let again = match source {
            Some(AnswersSource::Record(_)) => "Starting the same job from the cluster's page",
            _ => "Running the same command again",
        };
        lines.extend([
            blank(),
            (Tone::Plain, format!("Nothing was rolled back. {again} resumes the work.")),
        ]);
    }
    without_tones(lines)
}

/// Each output with its hint, without a final line break.
pub fn outputs(outputs: &[Output]) -> String {
    without_tones(outputs.iter().flat_map(output_lines).collect())
}

pub(in crate::ui) fn headline(purpose: Purpose, subject: Subject, outcome: &Outcome) -> TonedText {
    let achieved = match (purpose, subject) {
        (Purpose::Apply, Subject::Cluster) => "The cluster is ready.",
        (Purpose::Apply, Subject::Addons) => "The add-ons are ready.",
        (Purpose::Destroy, Subject::Cluster) => "The cluster is deleted.",
        (Purpose::Destroy, Subject::Addons) => "The add-ons are removed. The cluster stays.",
    };
    match outcome.status {
        Status::Done if outcome.found_nothing => {
            let what = if subject == Subject::Cluster { "cluster was" } else { "add-ons were" };
            let words = format!("No such {what} found, so nothing was deleted. Try `keelup list`.");
            (Tone::Warning, with_program(&words))
        }
        Status::Done => (Tone::Good, achieved.to_owned()),
        Status::Failed => match outcome.failures.len() {
            0 => (Tone::Bad, "The run failed.".to_owned()),
            count => (Tone::Bad, format!("The run failed in {}.", counted(count, "step"))),
        },
        Status::Interrupted => {
            let words = "The run was interrupted. The cloud may still finish what was started.";
            (Tone::Warning, words.to_owned())
        }
    }
}

/// The parts below the headline, each after a blank line. Of the outputs it lists the `rest`, which
/// `next` does not show. Commands are made to fit the `width`.
pub(in crate::ui) fn summary_lines(
    outcome: &Outcome,
    next: &[NextStep],
    rest: &[&Output],
    width: Option<usize>,
) -> Vec<TonedText> {
    let failures = outcome.failures.iter();
    let parts = (failures.map(|failure| failure_lines(&failure.address, &failure.error)))
        .chain([
            outcome.warnings.iter().flat_map(finding_lines).collect(),
            rest.iter().flat_map(|output| brief_lines(output)).collect(),
            item_lines("Kept on purpose", &outcome.kept),
            item_lines("Not deleted", &outcome.remaining),
        ])
        .map(|part| part.into_iter().map(|(tone, words)| (tone, with_program(&words))).collect());
    std::iter::once(next_lines(next, width))
        .chain(parts)
        .filter(|part| !part.is_empty())
        .flat_map(|part| std::iter::once(blank()).chain(part))
        .collect()
}

pub(in crate::ui) fn failure_lines(address: &Address, fault: &Fault) -> Vec<TonedText> {
    let mut lines =
        vec![(Tone::Bad, format!("{address} failed")), (Tone::Plain, format!("  {fault}"))];
    lines.extend(
        fault
            .advice
            .iter()
            .map(|advice| (Tone::Strong, format!("  next: {}", with_program(advice)))),
    );
    lines
}

fn output_lines(output: &Output) -> Vec<TonedText> {
    let mut lines = vec![(Tone::Strong, output.label.clone())];
    lines.extend(output.value.lines().map(|line| (Tone::Plain, format!("  {line}"))));
    lines.extend(hint_lines(output));
    lines
}

fn brief_lines(output: &Output) -> Vec<TonedText> {
    let line = format!("{}: {}", output.label, output.value);
    match line.len() <= NARROW && !line.contains('\n') {
        true => std::iter::once((Tone::Plain, line)).chain(hint_lines(output)).collect(),
        false => output_lines(output),
    }
}

fn hint_lines(output: &Output) -> impl Iterator<Item = TonedText> {
    output.hint.iter().flat_map(|hint| hint.lines()).map(|line| (Tone::Muted, format!("  {line}")))
}

fn item_lines(title: &str, items: &[Item]) -> Vec<TonedText> {
    let line = |item: &Item| {
        let note = item.note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
        (Tone::Plain, format!("  {} ({} {}){note}", item.address, item.kind, item.id))
    };
    let title = (!items.is_empty()).then(|| (Tone::Strong, title.to_owned()));
    title.into_iter().chain(items.iter().map(line)).collect()
}

fn blank() -> TonedText {
    (Tone::Plain, String::new())
}

/// A step's progress update, printed after its address.
pub(in crate::ui) fn update(action: Action, update: &StepUpdate) -> TonedText {
    let (doing, done) = match action {
        Action::Create => ("creating", "created"),
        Action::Update => ("updating", "updated"),
        Action::Replace => ("replacing", "replaced"),
        Action::Delete => ("deleting", "deleted"),
        Action::Wait | Action::Keep | Action::Unchanged => ("waiting", "ready"),
    };
    match update {
        StepUpdate::Started => (Tone::Plain, doing.to_owned()),
        StepUpdate::Progress { message } => (Tone::Plain, message.clone()),
        StepUpdate::Retrying { error } => (Tone::Warning, format!("trying again: {error}")),
        StepUpdate::Warning { message } => (Tone::Warning, format!("warning: {message}")),
        StepUpdate::Done => (Tone::Good, done.to_owned()),
        StepUpdate::Failed { error } => (Tone::Bad, format!("failed: {error}")),
        StepUpdate::Interrupted => (Tone::Warning, "interrupted".to_owned()),
        StepUpdate::Skipped => (Tone::Muted, "skipped".to_owned()),
    }
}

/// Whether `latest` says no more than the step's start did, so that a log can do without it.
pub(in crate::ui) fn is_echo(action: Action, latest: &StepUpdate) -> bool {
    matches!(latest, StepUpdate::Progress { message } if *message == update(action, &StepUpdate::Started).1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ui::samples;

    #[test]
    fn the_url_gets_its_command_only_if_the_file_is_known() {
        let mut outcome = samples::outcome(Status::Done);
        outcome.outputs[0].key = "url".to_owned();
        let said = |file: Option<&AnswersSource>| {
            summary(Purpose::Apply, Subject::Cluster, &outcome, file, None)
        };
        assert!(
            said(Some(&AnswersSource::File("a b.yaml".into())))
                .contains("status --answers 'a b.yaml' --wait 15m")
        );
        assert!(!said(None).contains("status --answers"));
    }

    #[test]
    fn a_short_terminal_keeps_the_next_steps_in_view_and_says_where_the_rest_is() {
        let (outcome, file) =
            (samples::outcome(Status::Done), Some(&AnswersSource::File("shop.yaml".into())));
        let said =
            |rows| summary(Purpose::Apply, Subject::Cluster, &outcome, file, Some((80, rows)));
        assert!(said(24).contains("api.example.net"));
        assert!(said(12).contains("ns-1.example.net") && !said(12).contains("api.example.net"));
        assert!(said(12).ends_with("keelup status --answers shop.yaml"));
    }

    #[test]
    fn each_ending_says_what_to_do_next() {
        let endings = [Status::Done, Status::Failed, Status::Interrupted].map(|status| {
            summary(Purpose::Apply, Subject::Cluster, &samples::outcome(status), None, None)
        });
        insta::assert_snapshot!(endings.join("\n-----\n"));
    }
}
