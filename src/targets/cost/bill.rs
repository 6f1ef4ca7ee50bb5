//! Adds up a target's items.

use serde::Serialize;

use super::prices::Prices;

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

pub(super) fn in_cents(amount: f64) -> f64 {
    (amount * 100.0).round() / 100.0
}

pub struct Bill {
    pub(super) prices: &'static Prices,
    pub items: Vec<Item>,
}

impl Bill {
    pub fn new(prices: &'static Prices) -> Self {
        Self { prices, items: Vec::new() }
    }

    /// Adds `count` of the price table's `item`, unless `count` is zero.
    pub fn count(&mut self, key: &str, what: &str, count: usize, item: &str) {
        let what = if count == 1 { what.to_owned() } else { format!("{what}, {count}") };
        self.amount(key, what, count as f64, item);
    }

    pub fn amount(&mut self, key: &str, what: String, amount: f64, item: &str) {
        if amount > 0.0 {
            self.add(key, what, self.prices.item(item).map(|each| each * amount));
        }
    }

    pub fn machines(&mut self, key: &str, pool: &str, name: &str, (min, max): (u16, u16)) {
        let each = self.prices.machine(name);
        self.add(key, format!("{pool}: {min} x {name}"), each.map(|each| each * f64::from(min)));
        if let Some(each) = each.filter(|_| max > min) {
            self.note(format!("{} at {max} nodes", dollars(each * f64::from(max))));
        }
    }

    pub fn by_use(&mut self, key: &str, what: &str) {
        self.add(key, what.to_owned(), None);
        self.note("billed by use");
    }

    pub fn add(&mut self, key: &str, what: String, monthly: Option<f64>) {
        let note = monthly.is_none().then(|| "not in the price table".to_owned());
        self.items.push(Item { what, monthly: monthly.map(in_cents), note, key: key.to_owned() });
    }

    /// Sets the note of the last item, replacing any earlier note.
    pub fn note(&mut self, note: impl Into<String>) {
        if let Some(item) = self.items.last_mut() {
            item.note = Some(note.into());
        }
    }
}
