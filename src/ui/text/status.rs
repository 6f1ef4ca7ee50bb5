//! A cluster's health, drift and status checks in words.

use super::{Subject, Tone, TonedText, location, outputs, with_program, without_tones};
use crate::engine::Entry;
use crate::run::{Inspection, ResourceState, StatusCheck, StatusChecks, Verdict};

/// The report of `keelup status`, without a final line break.
pub fn status(inspection: &Inspection) -> String {
    let (place, (_, verdict)) = (&inspection.plan.place, verdict(inspection));
    let account = place.account.as_deref().unwrap_or_default();
    let headline = match Subject::of(place) {
        Subject::Cluster => {
            format!("{} in {}, account {account}, {verdict}.", place.cluster, place.region)
        }
        Subject::Addons => {
            format!("The set of add-ons {} in {}, {verdict}.", place.cluster, location(place))
        }
    };
    let resources = [(Tone::Plain, headline)].into_iter().chain(inspection.drift().map(drift_line));
    let parts = [
        without_tones(resources.collect()),
        without_tones(check_lines(&inspection.chain)),
        outputs(&inspection.outputs),
    ];
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n\n")
}

/// Reads on from the cluster's name.
pub(in crate::ui) fn verdict(inspection: &Inspection) -> TonedText {
    let Inspection { plan, exists, chain, .. } = inspection;
    let total = plan.entries.len();
    match (exists, inspection.health(), chain.first_broken()) {
        (_, None, _) => {
            let unread = plan.unknown().count();
            let words =
                format!("has unknown health: {unread} of its {total} resources could not be read");
            (Tone::Warning, words)
        }
        (false, ..) => (Tone::Muted, "does not exist".to_owned()),
        (true, Some(false), _) => (Tone::Bad, "is not healthy".to_owned()),
        (true, Some(true), None) => (Tone::Good, format!("is healthy, with {total} resources")),
        (true, Some(true), Some(StatusCheck { link, .. })) => {
            let words = format!(
                "is not working yet: its {total} resources are healthy, but the `{link}` check below failed"
            );
            (Tone::Warning, words)
        }
    }
}

/// The verdict, short enough for a table's cell.
pub(in crate::ui) fn health(inspection: &Inspection) -> TonedText {
    let Inspection { exists, chain, .. } = inspection;
    let has_drifted = inspection.drift().any(|entry| !entry.unread);
    let (tone, words) = match (exists, inspection.health()) {
        (_, None) => (Tone::Warning, "? unknown"),
        (false, _) => (Tone::Muted, "- gone"),
        (true, Some(false)) => (Tone::Bad, "✗ unhealthy"),
        _ if chain.first_broken().is_some() => (Tone::Bad, "✗ failing"),
        _ if chain.first_unknown().is_some() => (Tone::Warning, "? unknown"),
        _ if has_drifted => (Tone::Warning, "! drifted"),
        _ => (Tone::Good, "✓ healthy"),
    };
    (tone, words.to_owned())
}

pub(in crate::ui) fn drift_line(entry: &Entry) -> TonedText {
    let state = ResourceState::of(entry);
    let is_fault = matches!(state, ResourceState::Missing | ResourceState::Unready);
    let note = entry.note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
    let words = format!("  {:<9} {}{note}", state.word(), entry.address);
    (if is_fault { Tone::Bad } else { Tone::Warning }, words)
}

pub(in crate::ui) fn check_lines(chain: &StatusChecks) -> Vec<TonedText> {
    let mut lines = Vec::new();
    for StatusCheck { link, verdict } in &chain.0 {
        let (tone, state, detail, fix) = match verdict {
            Verdict::Ok { detail } => (Tone::Plain, "ok", detail.as_str(), None),
            Verdict::Doubtful { detail } => (Tone::Warning, "doubtful", detail.as_str(), None),
            Verdict::Broken { detail, fix } => (Tone::Bad, "BROKEN", detail.as_str(), Some(fix)),
            Verdict::Unknown { detail, fix } => {
                (Tone::Warning, "unknown", detail.as_str(), Some(fix))
            }
            Verdict::Unchecked => (Tone::Muted, "unchecked", "", None),
        };
        lines.push((tone, format!("  {state:<9} {link:<14} {detail}").trim_end().to_owned()));
        lines.extend(fix.map(|fix| (Tone::Strong, format!("{:12}fix: {}", "", with_program(fix)))));
    }
    lines
}
