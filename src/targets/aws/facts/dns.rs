//! Finds the existing hosted zones to use, and those that conflict with new ones.

use std::collections::BTreeMap;

use super::Found;
use crate::answers::{Zone, Zones};
use crate::engine::{Address, Finding, Owner};
use crate::providers::aws::route53::{ListedZone, all_zones};
use crate::providers::aws::{Aws, ClusterId};
use crate::targets::aws::addresses;

/// A placeholder id for each existing zone, until the account is read.
pub fn placeholder_zones(zones: &Zones) -> BTreeMap<String, String> {
    let id = |zone: &Zone| zone.id.clone().unwrap_or_else(|| format!("<id of {}>", zone.domain));
    let existing = zones.iter().filter(|(_, zone)| !zone.create);
    existing.map(|(name, zone)| (name.clone(), id(zone))).collect()
}

pub async fn hosted_zones(aws: &Aws, zones: &Zones) -> Found<BTreeMap<String, String>> {
    let (mut ids, mut findings) = (BTreeMap::new(), Vec::new());
    if zones.is_empty() {
        return Found::new(ids, findings);
    }
    let all = match all_zones(aws).await {
        Ok(all) => all,
        Err(fault) => return Found::missing("the hosted zones", &fault),
    };
    for (name, zone) in zones {
        let same_name: Vec<&ListedZone> = all
            .iter()
            .filter(|it| it.domain == zone.domain && it.private == zone.private)
            .collect();
        let result = match zone.create {
            true => check_free(name, zone, &same_name, &aws.cluster_id),
            false => pick(name, zone, &same_name, &aws.cluster_id)
                .map(|id| drop(ids.insert(name.clone(), id))),
        };
        findings.extend(result.err());
    }
    Found::new(ids, findings)
}

/// Route 53 allows a second zone with the same name, but nothing in it would resolve.
fn check_free(
    name: &str,
    zone: &Zone,
    same_name: &[&ListedZone],
    cluster_id: &ClusterId,
) -> Result<(), Finding> {
    let own = Owner::Keelup(Address::new(addresses::zone(name)));
    if same_name.iter().any(|it| it.owner(cluster_id) == own) {
        return Ok(());
    }
    for other in same_name {
        match other.owner(cluster_id) {
            Owner::Keelup(address) => return Err(renamed(name, &address)),
            // Private zones can share a name, each in its own VPCs.
            _ if zone.private => {}
            _ if let Some(cluster) = &other.made_for => {
                let message = format!(
                    "a hosted zone for {} exists, {}, and belongs to the keelup cluster {cluster}",
                    zone.domain, other.id
                );
                let fix = format!(
                    "if that is the cluster you mean, correct the name, target and region; to share its zone, set dns.zones.{name}.create to false"
                );
                return Err(Finding::error(message, fix));
            }
            _ => {
                let message = format!(
                    "a hosted zone for {} exists, {}, and keelup did not create it for this cluster",
                    zone.domain, other.id
                );
                return Err(Finding::error(
                    message,
                    format!("to use it, set dns.zones.{name}.create to false"),
                ));
            }
        }
    }
    Ok(())
}

fn renamed(name: &str, address: &Address) -> Finding {
    let message = format!("is the zone that keelup created as {address}");
    Finding::error(message, "keep that name, with `create: true`")
        .about(format!("dns.zones.{name}"))
}

fn pick(
    name: &str,
    zone: &Zone,
    same_name: &[&ListedZone],
    cluster_id: &ClusterId,
) -> Result<String, Finding> {
    let kind = if zone.private { "private" } else { "public" };
    let meant: Vec<_> =
        same_name.iter().filter(|it| zone.id.as_ref().is_none_or(|id| *id == it.id)).collect();
    let (option, message, fix) = match (meant.as_slice(), &zone.id) {
        ([only], _) => {
            return match only.owner(cluster_id) {
                // Pruning would otherwise delete a zone that is still in use.
                Owner::Keelup(address) => Err(renamed(name, &address)),
                _ => Ok(only.id.clone()),
            };
        }
        ([], Some(id)) => (
            "id",
            format!("is {id}, which is not a {kind} zone for {}", zone.domain),
            "check the id",
        ),
        ([], None) => (
            "domain",
            format!("has no {kind} hosted zone in this account"),
            "set `create: true`, or check the domain",
        ),
        (several, _) => {
            let ids: Vec<&str> = several.iter().map(|it| it.id.as_str()).collect();
            (
                "domain",
                format!("has several {kind} zones: {}", ids.join(", ")),
                "set `id` to the one to use",
            )
        }
    };
    Err(Finding::error(message, fix).about(format!("dns.zones.{name}.{option}")))
}
