//! The wording for plans and outcomes, shared by plain output and the full screen.

mod ascii;
mod cluster;
mod consent;
mod cost;
mod markdown;
mod next;
mod outcome;
mod place;
mod plan;
mod record;
mod status;
mod upgrade;
mod values;

use std::time::Duration;

use crate::answers::{KeyPath, Problem};
use crate::targets::lookups::SignedIn;

pub(super) use ascii::ascii_fallback;
pub use ascii::in_ascii;
pub(super) use cluster::{COLUMNS, cluster_row, cluster_sections, facts};
pub(super) use consent::{consent_question, left_over};
pub(super) use cost::{amount, basis, brief, price, staying, total};
pub use cost::{estimate, estimate_after};
pub use markdown::markdown;
pub use next::with_program;
pub(super) use next::{NextStep, next_steps};
pub(super) use outcome::{failure_lines, headline, is_echo, summary_lines, update};
pub use outcome::{outputs, summary};
pub(super) use place::place_title;
pub use place::{Subject, location};
pub(super) use plan::{counts, document, finding_lines, notes, sign, verb};
pub use plan::{finding, plan, risks};
pub(super) use record::{answer_lines, record_action};
pub use status::status;
pub use upgrade::components;
pub(super) use values::differing_items;
pub use values::table;
use values::value_change;

/// What a piece of text means, for a front end that can colour it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Tone {
    Plain,
    Strong,
    Muted,
    Good,
    Warning,
    Bad,
}

pub(super) type TonedText = (Tone, String);

/// `text` with terminal control characters escaped. Line breaks are kept.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        match c {
            '\n' => safe.push(c),
            '\t' => safe.push(' '),
            c if steers_terminal(c) => safe.extend(c.escape_default()),
            c => safe.push(c),
        }
    }
    safe
}

/// Like [`printable`], for where a line break would pass for the start of another record.
pub(super) fn one_line(text: &str) -> String {
    match text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        true => text.to_owned(),
        false => printable(text).replace('\n', " "),
    }
}

/// Control characters, and those that reorder or break the text around them.
pub(super) fn steers_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `4:05`, or `1:04:05` from an hour on.
pub(super) fn clock(time: Duration) -> String {
    let seconds = time.as_secs();
    match seconds / 3600 {
        0 => format!("{}:{:02}", seconds / 60, seconds % 60),
        hours => format!("{hours}:{:02}:{:02}", seconds / 60 % 60, seconds % 60),
    }
}

/// `45s`, `4m 5s` or `1h 4m`, for where [`clock`] could pass for a time of day.
pub(super) fn duration(time: Duration) -> String {
    match time.as_secs() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m {}s", seconds / 60, seconds % 60),
        seconds => format!("{}h {}m", seconds / 3600, seconds / 60 % 60),
    }
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A problem as it is shown below the question at `path`. Its message reads on from its key,
/// which is named only if that is another question, such as a hidden advanced one.
pub(super) fn complaint(problem: &Problem, path: &KeyPath) -> String {
    let subject = match problem.key.keys().last() {
        _ if problem.message.starts_with('`') => String::new(),
        Some(key) if !problem.key.starts_with(path) => format!("{key} "),
        _ => "This ".to_owned(),
    };
    format!("{subject}{}: {}", problem.message, problem.fix)
}

/// Whose the credentials are, or why there are none.
pub(super) fn signed_in(state: &SignedIn) -> TonedText {
    match state {
        SignedIn::As(who) => (Tone::Good, format!("✓ {who}")),
        SignedIn::No(advice) => (Tone::Muted, format!("- {advice}")),
        SignedIn::Failed(fault) => (Tone::Bad, format!("✗ {}", fault.message)),
    }
}

fn without_tones(lines: Vec<TonedText>) -> String {
    lines.iter().map(|(_, text)| one_line(text)).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelt_out() {
        assert_eq!(
            printable("a\x1b[2J\u{9b}\u{202e}\r\n東\tb\r"),
            "a\\u{1b}[2J\\u{9b}\\u{202e}\n東 b\\r"
        );
    }

    #[test]
    fn the_clock_grows_an_hour_hand() {
        assert_eq!(clock(Duration::from_secs(245)), "4:05");
        assert_eq!(clock(Duration::from_secs(3845)), "1:04:05");
    }
}
