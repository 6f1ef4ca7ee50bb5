//! A cost estimate in words.

use super::{Tone, counted, without_tones};
use crate::engine::Purpose;
use crate::targets::cost::{Estimate, Item, dollars};

/// Each item and the sum, without a final line break.
pub fn estimate(estimate: &Estimate) -> String {
    itemised("Cost", estimate, basis(estimate))
}

/// The same for what `purpose` leaves. None if a destroy keeps nothing.
pub fn estimate_after(purpose: Purpose, left: &Estimate) -> Option<String> {
    match purpose {
        Purpose::Apply => Some(estimate(left)),
        Purpose::Destroy if left.items.is_empty() => None,
        Purpose::Destroy => {
            let basis = format!("List prices for {}.", left.price_region);
            Some(itemised("What stays costs", left, basis))
        }
    }
}

fn itemised(title: &str, estimate: &Estimate, basis: String) -> String {
    let width = estimate.items.iter().map(|item| item.what.chars().count()).max().unwrap_or(0);
    let row = |item: &Item| {
        let note = item.note.as_deref().unwrap_or_default();
        format!("  {:width$}  {:>8}  {note}", item.what, price(item)).trim_end().to_owned()
    };
    let head = format!("{title}: {}", total(estimate));
    let lines = std::iter::once(head).chain(estimate.items.iter().map(row));
    let lines = lines.chain([format!("  {basis}")]);
    without_tones(lines.map(|line| (Tone::Plain, line)).collect())
}

pub(in crate::ui) fn price(item: &Item) -> String {
    item.monthly.map_or_else(|| "no price".to_owned(), dollars)
}

pub(in crate::ui) fn total(estimate: &Estimate) -> String {
    let sum = format!("about {} a month", dollars(estimate.monthly));
    match estimate.unpriced {
        0 => sum,
        count => format!("{sum}, plus {} without a price", counted(count, "item")),
    }
}

/// For where there is no room for [`total`].
pub(in crate::ui) fn brief(estimate: &Estimate) -> String {
    format!("≈ {}/month", amount(estimate))
}

/// The plus stands for what has no price.
pub(in crate::ui) fn amount(estimate: &Estimate) -> String {
    dollars(estimate.monthly) + if estimate.unpriced > 0 { "+" } else { "" }
}

pub(in crate::ui) fn basis(estimate: &Estimate) -> String {
    let Estimate { price_region, price_date, .. } = estimate;
    format!(
        "List prices for {price_region} (nodes as of {price_date}), with pools at minimum size."
    )
}

/// How much a destroy keeps, and what that costs.
pub(in crate::ui) fn staying(estimate: &Estimate) -> String {
    match estimate.items.len() {
        0 => "nothing that keelup created".to_owned(),
        count => format!("{}, {}", counted(count, "resource"), total(estimate)),
    }
}
