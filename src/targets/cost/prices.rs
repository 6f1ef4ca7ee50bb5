//! The table of list prices in `assets/prices.json`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

/// A year's hours over twelve, which is how the clouds' own calculators count.
const HOURS_A_MONTH: f64 = 730.0;

#[derive(Default, Deserialize)]
pub struct Table {
    sources: BTreeMap<String, Source>,
    pub aws: Prices,
    pub azure: Prices,
}

#[derive(Deserialize)]
struct Source {
    /// `undated` where the source gives none.
    date: String,
}

#[derive(Default, Deserialize)]
pub struct Prices {
    pub region: String,
    machines: Machines,
    items: BTreeMap<String, Price>,
}

#[derive(Default, Deserialize)]
struct Machines {
    source: String,
    /// By the hour.
    prices: BTreeMap<String, f64>,
}

#[derive(Deserialize)]
struct Price {
    price: f64,
    unit: Unit,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Unit {
    Hour,
    Day,
    Month,
    GbMonth,
    GibHour,
    #[serde(rename = "4-vcpu-hour")]
    FourVcpuHour,
}

pub fn table() -> &'static Table {
    static TABLE: LazyLock<Table> = LazyLock::new(|| {
        serde_json::from_str(include_str!("../../../assets/prices.json")).unwrap_or_default()
    });
    &TABLE
}

impl Prices {
    /// The monthly price of one machine.
    pub fn machine(&self, name: &str) -> Option<f64> {
        Some(self.machines.prices.get(name)? * HOURS_A_MONTH)
    }

    /// The monthly price per unit, GiB or vCPU.
    pub fn item(&self, name: &str) -> Option<f64> {
        let Price { price, unit } = self.items.get(name)?;
        Some(match unit {
            Unit::Hour | Unit::GibHour => price * HOURS_A_MONTH,
            Unit::FourVcpuHour => price * HOURS_A_MONTH / 4.0,
            Unit::Day => price * HOURS_A_MONTH / 24.0,
            Unit::Month | Unit::GbMonth => *price,
        })
    }

    /// The date of the machine prices, which make up most of a bill.
    pub fn date(&self) -> &'static str {
        table().sources.get(&self.machines.source).map_or("undated", |source| &source.date)
    }
}
