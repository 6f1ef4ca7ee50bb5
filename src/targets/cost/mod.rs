//! What a cluster costs in a month at list prices, with every pool at its smallest.

mod aws;
mod azure;
mod prices;
#[cfg(test)]
mod tests;

use serde::Serialize;

use crate::answers::calendar::Lapse;
use crate::answers::{Answers, Eks, Support, Target, Version};
use prices::{Prices, table};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Estimate {
    /// The sum of the items that have a price, in US dollars.
    pub monthly: f64,
    /// How many items have none, and so come on top.
    pub unpriced: usize,
    pub price_region: &'static str,
    pub price_date: &'static str,
    pub items: Vec<Item>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Item {
    pub what: String,
    pub monthly: Option<f64>,
    /// Why there is no price, or what would change it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The answer that causes it.
    pub key: String,
}

/// None if keelup makes no cluster for these answers, and so cannot know whose prices hold.
pub fn estimate(answers: &Answers) -> Option<Estimate> {
    let bill = match &answers.target {
        Target::Eks(eks) => aws::eks(answers, eks),
        Target::Rosa(rosa) => aws::rosa(answers, rosa),
        Target::Aks(aks) => azure::aks(answers, aks),
        Target::Existing(_) => return None,
    };
    let Bill { prices, items } = bill;
    Some(Estimate {
        monthly: in_cents(items.iter().filter_map(|item| item.monthly).sum()),
        unpriced: items.iter().filter(|item| item.monthly.is_none()).count(),
        price_region: &prices.region,
        price_date: prices.date(),
        items,
    })
}

/// For a month of an EC2 instance type or an Azure size.
pub(super) fn machine_price(name: &str) -> Option<f64> {
    table().aws.machine(name).or_else(|| table().azure.machine(name))
}

/// Goes by the table's calendar, so that it needs no cloud.
pub(super) fn is_in_extended_support(eks: &Eks) -> bool {
    let lapse =
        eks.version.as_deref().and_then(Version::parse).and_then(|it| Lapse::of("eks", &it, false));
    eks.support == Support::Extended && lapse == Some(Lapse::Extended)
}

/// `$1,234`, with cents only where they matter.
pub fn dollars(amount: f64) -> String {
    if amount > 0.0 && amount < 10.0 {
        return format!("${amount:.2}");
    }
    let mut digits = format!("{amount:.0}");
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    format!("${digits}")
}

fn in_cents(amount: f64) -> f64 {
    (amount * 100.0).round() / 100.0
}

struct Bill {
    prices: &'static Prices,
    items: Vec<Item>,
}

impl Bill {
    fn new(prices: &'static Prices) -> Self {
        Self { prices, items: Vec::new() }
    }

    /// Adds `count` of the table's `item`, unless that is none of it.
    fn count(&mut self, key: &str, what: &str, count: usize, item: &str) {
        let what = if count == 1 { what.to_owned() } else { format!("{what}, {count}") };
        self.amount(key, what, count as f64, item);
    }

    fn amount(&mut self, key: &str, what: String, amount: f64, item: &str) {
        if amount > 0.0 {
            self.add(key, what, self.prices.item(item).map(|each| each * amount));
        }
    }

    fn machines(&mut self, key: &str, pool: &str, name: &str, (min, max): (u16, u16)) {
        let each = self.prices.machine(name);
        self.add(key, format!("{pool}: {min} x {name}"), each.map(|each| each * f64::from(min)));
        if let Some(each) = each.filter(|_| max > min) {
            self.note(format!("{} at {max} nodes", dollars(each * f64::from(max))));
        }
    }

    fn by_use(&mut self, key: &str, what: &str) {
        self.add(key, what.to_owned(), None);
        self.note("billed by use");
    }

    fn add(&mut self, key: &str, what: String, monthly: Option<f64>) {
        let note = monthly.is_none().then(|| "not in the price table".to_owned());
        self.items.push(Item { what, monthly: monthly.map(in_cents), note, key: key.to_owned() });
    }

    /// Says something about the item that was added last, in place of what was said.
    fn note(&mut self, note: impl Into<String>) {
        if let Some(item) = self.items.last_mut() {
            item.note = Some(note.into());
        }
    }
}
