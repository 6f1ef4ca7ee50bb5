//! Checks node pools against what EC2 says about their instance types.

use super::PreflightContext;
use crate::answers::{Accelerator, NodeImage, NodePool};
use crate::engine::{Action, Entry, Finding};
use crate::providers::aws::ec2::Subnet;
use crate::providers::aws::eks::NodeGroup;
use crate::targets::aws::features::Feature;
use crate::targets::aws::preflight::account_plan::{self, PoolInstanceType};
use crate::targets::eks::addresses;
use crate::targets::eks::facts::pool_key;

pub(super) fn check(context: PreflightContext<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (name, pool) in &context.target.eks.node_pools {
        let address = addresses::pool(name);
        let is_this = |entry: &&Entry| entry.address.as_str() == address;
        if context.changes.new_ones::<NodeGroup>().any(|entry| is_this(&entry)) {
            findings.extend(named_zones(context, pool).map(|it| it.about(pool_key(name, "zones"))));
            let found = [hardware(context, pool), zones(context, pool)];
            findings.extend(
                found.into_iter().flatten().map(|it| it.about(pool_key(name, "instance_types"))),
            );
            continue;
        }
        let update = context.changes.planned::<NodeGroup>(Action::Update).find(is_this);
        if update.is_some_and(|entry| entry.fields.touch("tags") && entry.risks.is_empty()) {
            let message = format!(
                "the running nodes of {address} get the new tags, but nodes that it adds later start with the old ones"
            );
            findings.push(Finding::warning(
                message,
                "no action needed: its next upgrade or rollout fixes that",
            ));
        }
        if context.changes.makes::<Subnet>() {
            let message = format!("{address} stays in the zones that it was created in");
            findings.push(Finding::warning(message, "add a pool to use the new zones; a load balancer reaches them only after its Service is recreated"));
        }
    }
    findings
}

pub(super) async fn on_free_plan(context: PreflightContext<'_>) -> Vec<Finding> {
    let PreflightContext { target, facts, changes, .. } = context;
    let mut wanted = Vec::new();
    for (pool, settings) in &target.eks.node_pools {
        if changes.new_ones::<NodeGroup>().any(|it| it.address.as_str() == addresses::pool(pool)) {
            wanted.extend(settings.instance_types.iter().filter_map(|name| {
                Some(PoolInstanceType {
                    key: pool_key(pool, "instance_types"),
                    name,
                    known: facts.instance_types.get(name)?,
                })
            }));
        }
    }
    account_plan::check(&target.aws, wanted, |_| true).await
}

fn hardware(context: PreflightContext<'_>, pool: &NodePool) -> Option<Finding> {
    let mut machines =
        pool.instance_types.iter().map(|name| (name, context.facts.machine_of(name)));
    let (first_name, first) = machines.next()?;
    if let Some((other, _)) = machines.find(|(_, machine)| *machine != first) {
        let message = format!("mixes {first_name} and {other}, which need different images");
        return Some(Finding::error(
            message,
            "give each architecture and accelerator a pool of its own",
        ));
    }
    match (first.accelerator?, pool.image) {
        (Accelerator::Neuron, NodeImage::Bottlerocket) => Some(Finding::warning(
            format!("has {first_name}, and EKS has no Neuron variant of the Bottlerocket image"),
            "use the al2023 image",
        )),
        (_, NodeImage::Al2023) if !context.facts.features.has(Feature::DevicePlugins) => {
            Some(Finding::warning(
                format!(
                    "has {first_name}, whose accelerators pods can use only through a device plugin"
                ),
                "set target.eks.device_plugins to true, or install the vendor's plugin",
            ))
        }
        _ => None,
    }
}

/// The availability zones of the subnets that the pool can use.
fn zones_open_to<'a>(context: PreflightContext<'a>, pool: &'a NodePool) -> Vec<&'a str> {
    let PreflightContext { target, facts, .. } = context;
    let of_cluster = target.eks.network.subnets.as_ref().map_or(&[][..], |it| it.for_nodes());
    let ids = if pool.subnets.is_empty() { of_cluster } else { &pool.subnets };
    let existing = ids.iter().filter_map(|id| Some(&facts.existing_subnets.get(id)?.zone.name));
    facts.zones.iter().chain(existing).map(String::as_str).collect()
}

fn named_zones(context: PreflightContext<'_>, pool: &NodePool) -> Option<Finding> {
    let usable = zones_open_to(context, pool);
    let zone = pool.zones.iter().find(|it| !usable.contains(&it.as_str()))?;
    Some(Finding::error(
        format!("has {zone}, where the cluster has no subnet"),
        format!("choose from {}", usable.join(", ")),
    ))
}

fn zones(context: PreflightContext<'_>, pool: &NodePool) -> Option<Finding> {
    let (facts, mut zones) = (context.facts, zones_open_to(context, pool));
    zones.retain(|zone| pool.zones.is_empty() || pool.zones.iter().any(|it| it == zone));
    let types: Vec<_> = pool
        .instance_types
        .iter()
        .map(|name| facts.instance_types.get(name))
        .collect::<Option<_>>()?;
    let (with, without): (Vec<&str>, Vec<&str>) =
        zones.into_iter().partition(|zone| types.iter().any(|known| known.zones.contains(*zone)));
    let message = format!("has no type that is offered in {}", without.join(" or "));
    match (with.is_empty(), without.is_empty()) {
        (_, true) => None,
        (true, false) => Some(Finding::error(message, "choose another type")),
        (false, false) => Some(Finding::warning(
            message,
            format!(
                "add a type that is offered there, or the pool runs only in {}",
                with.join(" and ")
            ),
        )),
    }
}
