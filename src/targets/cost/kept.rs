//! What the resources that a destroy keeps go on costing.

use super::{Bill, Estimate, table, volumes};
use crate::answers::TargetKind;
use crate::engine::{Action, Entry, Kind, KindId, Plan};
use crate::providers::aws::leftovers::Volume;
use crate::providers::aws::oidc_issuer::IssuerBucket;
use crate::providers::aws::{ec2, iam, kms, logs, route53};
use crate::providers::azure::{Arm, Database, text, types as azure};

/// The kinds with one price, and their items in the price table.
const FLAT: [(KindId, &str); 8] = [
    (route53::HostedZone::INFO.id, "route53_zone"),
    (kms::Key::INFO.id, "kms_key"),
    (ec2::NatGateway::INFO.id, "nat_gateway"),
    (ec2::ElasticIp::INFO.id, "public_ipv4"),
    (Arm::<azure::PublicZone>::INFO.id, "dns_zone"),
    (Arm::<azure::PrivateZone>::INFO.id, "private_dns_zone"),
    (Arm::<azure::NatGateway>::INFO.id, "nat_gateway"),
    (Arm::<azure::PublicIp>::INFO.id, "public_ip"),
];

const BY_USE: [KindId; 4] = [
    logs::LogGroup::INFO.id,
    IssuerBucket::INFO.id,
    Arm::<azure::Workspace>::INFO.id,
    Arm::<azure::KeyVault>::INFO.id,
];

/// These are free, or billed with what holds them.
const NO_CHARGE: [KindId; 11] = [
    ec2::Vpc::INFO.id,
    ec2::Subnet::INFO.id,
    ec2::RouteTable::INFO.id,
    ec2::InternetGateway::INFO.id,
    iam::Role::INFO.id,
    Arm::<azure::Group>::INFO.id,
    Arm::<azure::Vnet>::INFO.id,
    Arm::<azure::Subnet>::INFO.id,
    Arm::<azure::NetappAccount>::INFO.id,
    Arm::<azure::NetappVolume>::INFO.id,
    Database::INFO.id,
];

/// An item for each kept resource, in the plan's order.
pub fn of_what_stays(plan: &Plan) -> Estimate {
    let is_azure = plan.place.target == TargetKind::Aks.key();
    let mut bill = Bill::new(if is_azure { &table().azure } else { &table().aws });
    for entry in plan.entries.iter().filter(|entry| entry.action == Action::Keep) {
        let what = format!("{} ({})", entry.address, entry.kind);
        if BY_USE.contains(&entry.kind) {
            bill.by_use("", &what);
        } else {
            bill.add("", what, price(&bill, entry));
        }
    }
    bill.into()
}

fn price(Bill { prices, .. }: &Bill, entry: &Entry) -> Option<f64> {
    let document = &entry.document;
    let amount = |pointer| document.pointer(pointer)?.as_f64();
    match FLAT.iter().find(|(kind, _)| *kind == entry.kind) {
        _ if entry.unread => None,
        Some((_, item)) => prices.item(item),
        None if NO_CHARGE.contains(&entry.kind) => Some(0.0),
        None if entry.is::<Volume>() => {
            volumes::ebs_price(&serde_json::from_value(document.clone()).ok()?)
        }
        None if entry.is::<Arm<azure::Registry>>() => {
            prices.item(&format!("registry_{}", text(document, "/sku/name").to_lowercase()))
        }
        None if entry.is::<Arm<azure::NetappPool>>() => {
            let level = text(document, "/properties/serviceLevel").to_lowercase();
            let gib = amount("/properties/size")? / f64::from(1 << 30);
            Some(prices.item(&format!("netapp_{level}"))? * gib)
        }
        None if entry.is::<Arm<azure::Server>>() => {
            // The price table has the tier's initials, as the answers do.
            let tier = text(document, "/sku/tier").replace(char::is_lowercase, "");
            let server =
                prices.item(&format!("postgres_{tier}_{}", text(document, "/sku/name")))?;
            let gib = amount("/properties/storage/storageSizeGB")?;
            let mode = text(document, "/properties/highAvailability/mode");
            let copies = if matches!(mode, "" | "Disabled") { 1.0 } else { 2.0 };
            Some(copies * (server + prices.item("postgres_storage")? * gib))
        }
        None => None,
    }
}
