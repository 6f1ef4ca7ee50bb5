//! What a volume costs once it has outlived its cluster, in words.

use super::prices::Prices;
use super::{dollars, table};
use crate::providers::aws::leftovers::Volume;
use crate::providers::azure::disks::Disk;

/// What the price of a gp3 volume includes.
const GP3_IOPS: i32 = 3000;
const GP3_THROUGHPUT: i32 = 125;
/// An Azure disk is billed as the smallest of these sizes, in GiB, that holds it.
const DISK_TIERS: [(u64, u8); 7] =
    [(32, 4), (64, 6), (128, 10), (256, 15), (512, 20), (1024, 30), (2048, 40)];

pub fn ebs(volume: &Volume) -> String {
    format!("{}, {}", volume.volume_type, monthly(&table().aws, ebs_price(volume)))
}

pub(super) fn ebs_price(volume: &Volume) -> Option<f64> {
    let Volume { volume_type, gib, iops, throughput, .. } = volume;
    let mut parts = vec![(volume_type.as_str(), *gib)];
    match volume_type.as_str() {
        "gp3" => {
            parts.extend([("gp3_iops", iops - GP3_IOPS), ("gp3_mbps", throughput - GP3_THROUGHPUT)])
        }
        "io1" | "io2" => parts.push(("io_iops", *iops)),
        _ => {}
    }
    let prices = &table().aws;
    let price = |(item, amount): (&str, i32)| Some(prices.item(item)? * f64::from(amount.max(0)));
    parts.into_iter().map(price).sum()
}

/// The price table's item for an Azure disk. Empty if it has no such SKU or size.
pub fn disk_item(sku: &str, gib: u64) -> String {
    let letter = match sku {
        "Premium_LRS" => Some('p'),
        "StandardSSD_LRS" => Some('e'),
        "Standard_LRS" => Some('s'),
        _ => None,
    };
    let tier = DISK_TIERS.iter().find(|(size, _)| gib <= *size).map(|(_, tier)| tier);
    letter.zip(tier).map(|(letter, tier)| format!("disk_{letter}{tier}")).unwrap_or_default()
}

pub fn azure_disk(Disk { sku, gib }: &Disk) -> String {
    let prices = &table().azure;
    format!("{gib} GiB of {sku}, {}", monthly(prices, prices.item(&disk_item(sku, *gib))))
}

pub fn netapp_pool(service_level: &str, gib: u64) -> String {
    let prices = &table().azure;
    let each = prices.item(&format!("netapp_{}", service_level.to_lowercase()));
    format!("{gib} GiB, {}", monthly(prices, each.map(|each| each * gib as f64)))
}

fn monthly(prices: &Prices, amount: Option<f64>) -> String {
    match amount {
        Some(amount) => format!("about {} a month at {} prices", dollars(amount), prices.region),
        None => "billed at a price that is not in keelup's table".to_owned(),
    }
}
