//! A cost estimate in words.

use super::{Tone, counted, without_tones};
use crate::targets::cost::{Estimate, Item, dollars};

/// Each item and the sum, without a final line break.
pub fn estimate(estimate: &Estimate) -> String {
    itemised("Cost", estimate, basis(estimate))
}

/// The same for what a destroy keeps. None if it keeps nothing.
pub fn what_stays(estimate: &Estimate) -> Option<String> {
    let basis = format!("List prices for {}.", estimate.price_region);
    (!estimate.items.is_empty()).then(|| itemised("What stays costs", estimate, basis))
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

/// For where there is no room for [`total`]. The plus stands for what has no price.
pub(in crate::ui) fn brief(estimate: &Estimate) -> String {
    let more = if estimate.unpriced > 0 { "+" } else { "" };
    format!("≈ {}{more}/month", dollars(estimate.monthly))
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
