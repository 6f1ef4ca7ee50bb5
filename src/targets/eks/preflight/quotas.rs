//! Works out how much of each quota the run requires.

use std::collections::BTreeMap;

use super::PreflightContext;
use crate::engine::{Action, Entry, Finding};
use crate::providers::aws::eks::{Cluster, NodeGroup};
use crate::providers::aws::quotas::{Quota, VcpuClass};
use crate::providers::kubernetes::Object;
use crate::targets::aws::preflight::quotas;
use crate::targets::eks::addresses;

pub(super) async fn check(context: PreflightContext<'_>) -> Vec<Finding> {
    let findings = quotas::check(&context.target.aws, needs(context)).await;
    if findings.is_empty() { surges(context).await } else { findings }
}

/// While EKS replaces a pool's nodes, it runs up to two more in each of the pool's zones.
async fn surges(context: PreflightContext<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    let rolls = |it: &&Entry| it.fields.touch("version") || it.fields.touch("launch_template");
    for entry in Vec::from_iter(context.changes.planned::<NodeGroup>(Action::Update).filter(rolls))
    {
        let Some((class, vcpus)) = surge_of(context, entry) else { continue };
        if let Some(shortage) =
            quotas::shortfall(&context.target.aws, Quota::Vcpus(class), vcpus).await
        {
            let message = format!(
                "{} may lack quota for the extra nodes of its rollout: {}",
                entry.address, shortage.message
            );
            findings.push(Finding::warning(message, "raise that quota in Service Quotas first"));
        }
    }
    findings
}

fn surge_of(context: PreflightContext<'_>, entry: &Entry) -> Option<(VcpuClass, u32)> {
    let group = context.inventory.at::<NodeGroup>(entry.address.as_str())?.spec;
    let (first, zones) = (group.instance_types.first()?, u32::try_from(group.subnets.len()).ok()?);
    let vcpus = context.facts.instance_types.get(first)?.vcpus;
    Some((VcpuClass::of(first, group.capacity_type == "SPOT")?, 2 * zones * vcpus))
}

fn needs(context: PreflightContext<'_>) -> BTreeMap<Quota, u32> {
    let mut new_objects =
        context.changes.planned::<Object>(Action::Create).filter(|entry| !entry.unread);
    let network = &context.target.eks.network;
    let zones = network.subnets.as_ref().map_or(network.zones.into(), |it| it.for_nodes().len());
    let mut needs = quotas::of_network(context.changes, zones);
    needs.extend([
        (Quota::Clusters, quotas::added::<Cluster>(context.changes)),
        (
            Quota::NetworkLoadBalancers,
            new_objects.any(|entry| entry.address.as_str() == addresses::INGRESS_SERVICE).into(),
        ),
    ]);
    for (name, pool) in &context.target.eks.node_pools {
        // EC2 starts with the first type, and falls back on the others.
        let Some(first) = pool.instance_types.first() else { continue };
        let Some(class) = VcpuClass::of(first, pool.spot) else { continue };
        let vcpus = context.facts.instance_types.get(first).map_or(0, |known| known.vcpus);
        let address = addresses::pool(name);
        let new = context.changes.new_ones::<NodeGroup>().find(|it| it.address.as_str() == address);
        // A replacement node group runs beside the old one for a while.
        let added = match new.and_then(|entry| entry.document["starting_size"].as_u64()) {
            Some(size) => u32::try_from(size).unwrap_or(u32::MAX),
            None => {
                let group = context.inventory.at::<NodeGroup>(&address);
                let running = group.and_then(|group| group.outputs.get("nodes")?.parse().ok());
                u32::from(pool.min).saturating_sub(running.unwrap_or(0))
            }
        };
        *needs.entry(Quota::Vcpus(class)).or_default() += added * vcpus;
    }
    needs
}
