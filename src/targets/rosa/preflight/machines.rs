//! Checks that the instance types are available in the chosen zones, and within quota.

use std::collections::BTreeMap;

use super::PreflightContext;
use crate::engine::Finding;
use crate::providers::aws::quotas::{Quota, VcpuClass};
use crate::providers::kubernetes::Object;
use crate::providers::ocm::{Cluster, NodePools, Part, discovery};
use crate::targets::aws::addresses;
use crate::targets::aws::preflight::account_plan::{self, PoolInstanceType};
use crate::targets::aws::preflight::quotas;
use crate::targets::rosa::key;
use crate::targets::rosa::names::pool_name;

/// All the default workers, or one additional pool.
struct Group<'a> {
    option: String,
    instance_type: &'a String,
    /// Those that are known.
    zones: Vec<&'a String>,
    is_new: bool,
    is_spot: bool,
    added_nodes: u32,
}

pub(super) async fn check(context: PreflightContext<'_>, checks_quotas: bool) -> Vec<Finding> {
    let (groups, target) = (groups(context), context.target);
    let mut findings = Vec::new();
    if groups.iter().any(|group| group.is_new) {
        match discovery::machine_types(&target.rosa_client).await {
            Ok(supported) => {
                findings.extend(groups.iter().filter(|it| it.is_new).filter_map(|group| {
                    let problem = match supported.contains(group.instance_type) {
                        true => {
                            format!("EC2 does not offer in {}", zone_without(context, group)?)
                        }
                        false => "ROSA does not support".to_owned(),
                    };
                    let message = format!("is {}, which {problem}", group.instance_type);
                    let finding = Finding::error(
                        message,
                        "choose another type; `rosa list instance-types` lists them",
                    );
                    Some(finding.about(key(&format!("{}.instance_type", group.option))))
                }))
            }
            Err(fault) => findings.push(Finding::unchecked("the instance types", &fault)),
        }
    }

    let wanted = groups.iter().filter(|it| it.is_new).filter_map(|group| {
        let (name, key) = (group.instance_type, key(&format!("{}.instance_type", group.option)));
        Some(PoolInstanceType { key, name, known: context.facts.instance_types.get(name)? })
    });
    findings.extend(
        account_plan::check(&target.aws, wanted.collect(), |it| it.ends_with("xlarge")).await,
    );
    if checks_quotas {
        findings.extend(quotas::check(&target.aws, needs(context, &groups)).await);
    }
    findings
}

fn zone_without<'a>(context: PreflightContext<'_>, group: &Group<'a>) -> Option<&'a String> {
    let known = &context.facts.instance_types;
    let offered = known.get(group.instance_type);
    // If no type is known, the EC2 look-up failed.
    group
        .zones
        .iter()
        .copied()
        .find(|zone| !known.is_empty() && offered.is_none_or(|it| !it.zones.contains(*zone)))
}

fn groups(context: PreflightContext<'_>) -> Vec<Group<'_>> {
    let PreflightContext { target, facts, inventory, .. } = context;
    let (rosa, existing) = (&target.rosa, inventory.all::<Part<NodePools>>());
    let zones: Vec<Option<&String>> = match &rosa.network.subnets {
        Some(listed) => listed
            .private
            .iter()
            .map(|id| Some(&facts.existing_subnets.get(id)?.zone.name))
            .collect(),
        None => facts.zones.iter().map(Some).collect(),
    };
    let is_made = |name: &String| {
        let mut made = context.changes.new_ones::<Part<NodePools>>();
        made.any(|it| it.address.as_str() == addresses::pool(name))
    };
    let running = |names: &[String]| -> u32 {
        let pools = existing.iter().filter(|pool| names.iter().any(|it| it == pool_name(pool)));
        let counts = pools.map(|pool| NodePools::running(&pool.spec.document));
        counts.sum::<u64>().try_into().unwrap_or(u32::MAX)
    };
    // A replacement pool runs beside the old one.
    let added = |names: &[String], least: u16| match names.iter().any(is_made)
        && !context.changes.makes::<Cluster>()
    {
        true => running(names).max(least.into()),
        false => u32::from(least).saturating_sub(running(names)),
    };
    let defaults = NodePools::default_names(zones.len());
    let has_cluster = !inventory.all::<Cluster>().is_empty();
    let least = rosa.workers.limits(u16::try_from(zones.len()).unwrap_or(u16::MAX)).0;
    let mut groups = vec![Group {
        option: "workers".to_owned(),
        instance_type: &rosa.workers.instance_type,
        zones: zones.iter().copied().flatten().collect(),
        is_new: context.changes.makes::<Cluster>()
            || (!existing.is_empty() && defaults.iter().any(is_made)),
        is_spot: false,
        // During the install they may be running already, with no pool to count them in.
        added_nodes: match has_cluster && existing.is_empty() {
            true => 0,
            false => added(&defaults, least),
        },
    }];
    for (name, pool) in &rosa.node_pools {
        let zone = zones
            .get(usize::from(pool.zone) - 1)
            .copied()
            .flatten()
            .filter(|_| pool.subnet.is_none());
        groups.push(Group {
            option: format!("node_pools.{name}"),
            instance_type: &pool.instance_type,
            zones: Vec::from_iter(zone),
            is_new: is_made(name),
            is_spot: pool.spot,
            added_nodes: added(std::slice::from_ref(name), pool.min),
        });
    }
    groups
}

fn needs(context: PreflightContext<'_>, groups: &[Group<'_>]) -> BTreeMap<Quota, u32> {
    let mut needs =
        quotas::of_network(context.changes, groups.first().map_or(0, |it| it.zones.len()));
    let is_balanced =
        |address: &str| ["ingress.router", addresses::INGRESS_SERVICE].contains(&address);
    let has_own = context
        .changes
        .new_ones::<Object>()
        .any(|it| !it.unread && is_balanced(it.address.as_str()));
    // The built-in router has one too.
    needs.insert(
        Quota::NetworkLoadBalancers,
        quotas::added::<Cluster>(context.changes) + u32::from(has_own),
    );
    for group in groups {
        let Some(class) = VcpuClass::of(group.instance_type, group.is_spot) else { continue };
        let vcpus = context.facts.instance_types.get(group.instance_type).map_or(0, |it| it.vcpus);
        *needs.entry(Quota::Vcpus(class)).or_default() += group.added_nodes * vcpus;
    }
    needs
}
