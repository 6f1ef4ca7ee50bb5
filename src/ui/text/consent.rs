//! A request for consent in words.

use super::plan::{field_change, tone_of};
use super::{Tone, TonedText};
use crate::engine::{ConsentRequest, Hold};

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
