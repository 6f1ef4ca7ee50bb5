//! Availability zones, and subnets that exist already.

use std::collections::BTreeMap;

use super::Found;
use crate::engine::{Finding, Inventory, Live};
use crate::providers::aws::Aws;
use crate::providers::aws::ec2::Subnet;
use crate::providers::aws::ec2::discovery::{self, ExistingSubnet, InstanceType};
use crate::targets::aws::addresses;

/// The id of each of keelup's subnets, by address.
pub fn subnet_ids(inventory: &Inventory) -> BTreeMap<String, String> {
    let entry = |subnet: Live<Subnet>| Some((subnet.address()?.to_string(), subnet.id));
    inventory.all::<Subnet>().into_iter().filter_map(entry).collect()
}

/// What decides the zones of a new VPC.
#[derive(Default)]
pub struct ZoneWishes<'a> {
    pub count: usize,
    /// If there are any, no other zone is used.
    pub only: &'a [String],
    pub preferred: Vec<&'a String>,
    pub unusable_ids: &'a [&'a str],
}

/// Keeps the zone of each subnet that exists, and fills the other slots from the zones that offer
/// most of the instance types.
pub async fn zones(
    aws: &Aws,
    inventory: &Inventory,
    ZoneWishes { count, only, preferred, unusable_ids }: ZoneWishes<'_>,
    types: Option<&BTreeMap<String, InstanceType>>,
) -> Found<Vec<String>> {
    let is_allowed = |zone: &String| only.is_empty() || only.contains(zone);
    let zone_of = |slot| {
        ["private", "public"]
            .iter()
            .find_map(|tier| inventory.at::<Subnet>(&addresses::subnet(tier, slot)))
    };
    let slots: Vec<Option<String>> =
        (0..count).map(|slot| Some(zone_of(slot)?.spec.zone).filter(is_allowed)).collect();
    if let Some(settled) = slots.iter().cloned().collect() {
        return Found::new(settled, Vec::new());
    }
    let mut usable = match discovery::zones(aws).await {
        Ok(zones) => zones,
        Err(fault) => return Found::missing("the availability zones", &fault),
    };
    usable.retain(|zone| !unusable_ids.contains(&zone.id.as_str()) && is_allowed(&zone.name));
    let lacking =
        |zone: &str| types.into_iter().flatten().filter(|(_, it)| !it.zones.contains(zone)).count();
    usable.sort_by_key(|zone| (!preferred.contains(&&zone.name), lacking(&zone.name)));
    let mut free = usable
        .iter()
        .map(|zone| zone.name.clone())
        .filter(|name| !slots.contains(&Some(name.clone())));
    let fact: Option<Vec<String>> =
        slots.iter().map(|slot| slot.clone().or_else(|| free.next())).collect();
    let shortage = fact.is_none().then(|| {
        let (target, region) = (aws.cluster_id.target, &aws.cluster_id.region);
        let service = target.key().to_uppercase();
        if let Some(zone) = only.iter().find(|name| usable.iter().all(|it| it.name != **name)) {
            let message = format!("has {zone}, which {service} cannot use in this account");
            return Finding::error(message, "name another zone")
                .about(format!("target.{target}.network.zone_names"));
        }
        let message =
            format!("is {count}, but {service} can use only {} zones in {region}", usable.len());
        Finding::error(message, "use fewer zones").about(format!("target.{target}.network.zones"))
    });
    Found { fact, findings: Vec::from_iter(shortage) }
}

/// `listed` has the ids of the private and of the public ones.
pub async fn existing_subnets(
    aws: &Aws,
    listed: Option<[&[String]; 2]>,
) -> Found<BTreeMap<String, ExistingSubnet>> {
    let Some([private, public]) = listed else {
        return Found::new(BTreeMap::new(), Vec::new());
    };
    let found = match discovery::subnets(aws, [private, public].concat()).await {
        Ok(found) => found,
        Err(fault) => return Found::missing("the subnets", &fault),
    };
    let mut findings = Vec::new();
    for (tier, ids) in [("private", private), ("public", public)] {
        for (index, id) in ids.iter().enumerate().filter(|(_, id)| !found.contains_key(*id)) {
            let message = format!(
                "is {id}, which does not exist in account {} in {}",
                aws.account, aws.cluster_id.region
            );
            let key = format!("target.{}.network.subnets.{tier}.{index}", aws.cluster_id.target);
            findings.push(Finding::error(message, "check the id and the region").about(key));
        }
    }
    Found::new(found, findings)
}
