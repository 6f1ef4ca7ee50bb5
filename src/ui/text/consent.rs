//! A request for consent in words.

use super::plan::{field_change, tone_of};
use super::{Tone, TonedText, counted};
use crate::engine::{Action, ConsentRequest, Decisions, Entry, Hold, Plan, Purpose};

/// The question, and below it what a yes would do.
pub(in crate::ui) fn consent_question(request: &ConsentRequest) -> (String, Vec<TonedText>) {
    let ConsentRequest { address, kind, id, hold, fields, risks } = request;
    let (question, reason) = match hold {
        Some(Hold::Prune) => ("Delete", "It is no longer in the answers.".to_owned()),
        Some(Hold::Replace) => ("Replace", "It cannot be changed in place.".to_owned()),
        Some(Hold::Data(data)) => {
            ("Delete the data in", format!("It holds {data}. This cannot be undone."))
        }
        None => ("Accept the risks of changing", "The run cannot start otherwise.".to_owned()),
    };
    let mut lines = vec![(Tone::Muted, format!("{kind} {id}")), (Tone::Plain, reason)];
    lines.extend(risks.iter().map(|it| (tone_of(it), format!("{}: {}", it.kind, it.message))));
    lines.extend(fields.0.iter().map(|change| (Tone::Muted, field_change(change))));
    (format!("{question} {address}?"), lines)
}

/// What a run leaves although the answers no longer have it.
pub(in crate::ui) fn left_over(plan: &Plan, decisions: &Decisions) -> Option<String> {
    let is_left = |it: &&Entry| matches!(it.action, Action::Delete | Action::Keep) && !it.is_work();
    let left = plan.entries.iter().filter(is_left).count();
    let stays = (left > 0 && plan.purpose == Purpose::Apply).then(|| {
        format!(
            "Not deleted, and not in the cost: {} that the answers no longer have.",
            counted(left, "resource")
        )
    });
    let needed = Some(decisions.without_effect(plan)).filter(|count| *count > 0).map(|count| {
        format!("What you keep needs {} that you agreed to delete.", counted(count, "resource"))
    });
    stays.into_iter().chain(needed).reduce(|first, second| format!("{first} {second}"))
}
