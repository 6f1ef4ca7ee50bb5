//! A cluster's monthly cost at list prices, with every pool at its minimum size.

mod bill;
mod kept;
mod prices;
#[cfg(test)]
mod tests;
pub(super) mod volumes;

use serde::Serialize;

use super::{aks, eks, rosa};
use crate::answers::{Answers, Target};
use crate::engine::{Plan, Purpose};
pub(super) use bill::Bill;
use bill::in_cents;
pub use bill::{Item, dollars};
pub(super) use prices::table;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Estimate {
    /// The sum of the items that have a price, in US dollars.
    pub monthly: f64,
    /// How many items have no price, and so are not in the sum.
    pub unpriced: usize,
    pub price_region: &'static str,
    pub price_date: &'static str,
    pub items: Vec<Item>,
}

/// None for an existing cluster, where keelup cannot know which prices apply.
pub fn estimate(answers: &Answers) -> Option<Estimate> {
    let mut bill = match &answers.target {
        Target::Eks(eks) => eks::bill(answers, eks),
        Target::Rosa(rosa) => rosa::bill(answers, rosa),
        Target::Aks(aks) => aks::bill(answers, aks),
        Target::Existing(_) => return None,
    };
    if answers.record.enabled {
        bill.add("record.enabled", "Record and lock".to_owned(), Some(0.0));
        bill.note("a few kilobytes");
    }
    Some(bill.into())
}

/// The cost once `plan` has run: of the cluster, or of what a destroy keeps. None for an existing cluster.
pub fn after(plan: &Plan, answers: &Answers) -> Option<Estimate> {
    match (plan.purpose, &answers.target) {
        (Purpose::Apply, _) => estimate(answers),
        (Purpose::Destroy, Target::Existing(_)) => None,
        (Purpose::Destroy, _) => Some(kept::of_what_stays(plan)),
    }
}

impl From<Bill> for Estimate {
    fn from(Bill { prices, items }: Bill) -> Self {
        Self {
            // An empty `sum` would be -0.
            monthly: in_cents(
                items.iter().filter_map(|item| item.monthly).fold(0.0, |sum, it| sum + it),
            ),
            unpriced: items.iter().filter(|item| item.monthly.is_none()).count(),
            price_region: &prices.region,
            price_date: prices.date(),
            items,
        }
    }
}

/// The monthly price of an EC2 instance type or an Azure VM size.
pub(super) fn machine_price(name: &str) -> Option<f64> {
    table().aws.machine(name).or_else(|| table().azure.machine(name))
}
