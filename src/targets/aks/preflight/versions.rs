//! Checks that AKS offers the version, and can take the cluster there as the run asks.

use super::PreflightContext;
use crate::answers::{AksTier, MAX_TAGS_WITH_ZONE, Version};
use crate::engine::{Action, Entry, Finding};
use crate::providers::azure::types::{Cluster, Pool};
use crate::providers::azure::upgrades::has_channel;
use crate::providers::azure::{Arm, CLUSTER_ADDRESS, discovery, name_of};
use crate::targets::aks::versions::{Versions, WaitNote, version_of, wait_tag};

const KEY: &str = "target.aks.version";
/// How many minor versions a pool may be behind its control plane.
const MAX_SKEW: u32 = 2;
/// With keelup's three ownership tags.
const MAX_TAGS_OF_PRIVATE_CLUSTER: usize = MAX_TAGS_WITH_ZONE + 3;

pub(super) async fn check(context: PreflightContext<'_>, versions: &Versions) -> Vec<Finding> {
    let Some(entry) = context.change(CLUSTER_ADDRESS) else { return Vec::new() };
    let mut findings = Vec::new();
    if let Some(wanted) = &versions.control_plane {
        findings.extend(version(context, entry, wanted).await);
    }
    if matches!(versions.wait_note, WaitNote::Written(_)) {
        findings.extend(without_pools(context, entry));
    }
    findings
}

async fn version(
    context: PreflightContext<'_>,
    entry: &Entry,
    wanted: &Version,
) -> Option<Finding> {
    if entry.action == Action::Update {
        let running = version_of(&context.inventory.at::<Arm<Cluster>>(CLUSTER_ADDRESS)?)?;
        if wanted.covers(&running) {
            return None;
        }
        if let Some(objection) = upgrade_objection(context, &running, wanted) {
            return Some(objection.about(KEY));
        }
    }
    let (target, wanted) = (context.target, wanted.to_string());
    let mut offered = match discovery::versions(&target.azure).await {
        Ok(offered) => offered,
        Err(fault) => return Some(Finding::unchecked("the Kubernetes version", &fault)),
    };
    offered.retain(|it| {
        target.aks.tier == AksTier::Premium
            || it.plans.iter().any(|plan| plan == "KubernetesOfficial")
    });
    if offered.iter().any(|it| it.number == wanted || it.patches.contains(&wanted)) {
        return None;
    }
    let numbers: Vec<&str> = offered.iter().map(|it| it.number.as_str()).collect();
    let message = format!("{wanted} is not offered in this region and tier");
    Some(Finding::error(message, format!("choose one of {}", numbers.join(", "))).about(KEY))
}

fn upgrade_objection(
    context: PreflightContext<'_>,
    running: &Version,
    wanted: &Version,
) -> Option<Finding> {
    if wanted.is_before(running) {
        let fix = format!("set it to {running}; a cluster cannot be downgraded");
        return Some(Finding::error(format!("is older than the cluster's {running}"), fix));
    }
    if wanted.minor > running.minor + 1 {
        let message = format!("is more than one minor version ahead of the cluster's {running}");
        let fix = format!(
            "upgrade to {}.{} first, or if that is no longer offered, use `az aks upgrade`",
            running.major,
            running.minor + 1
        );
        return Some(Finding::error(message, fix));
    }
    let mut pools = context.inventory.all::<Arm<Pool>>().into_iter();
    let behind =
        pools.find(|it| version_of(it).is_some_and(|it| it.minor + MAX_SKEW < wanted.minor))?;
    let name = name_of(&behind.id);
    Some(Finding::error(
        format!("would be more than {MAX_SKEW} minor versions ahead of the pool {name}"),
        format!("keep it at {running}, and run `keelup upgrade --pools` first"),
    ))
}

fn without_pools(context: PreflightContext<'_>, entry: &Entry) -> Option<Finding> {
    let cluster = context.inventory.at::<Arm<Cluster>>(CLUSTER_ADDRESS)?.spec.body();
    let tags = cluster["tags"].as_object()?;
    // AKS copies a private cluster's tags to its DNS zone, which has a lower limit.
    let is_full = context.target.aks.endpoint.private
        && tags.len() >= MAX_TAGS_OF_PRIVATE_CLUSTER
        && !tags.contains_key(&wait_tag());
    let (message, fix) = if has_channel(&cluster) || has_channel(&entry.document) {
        (
            "with an upgrade channel, AKS upgrades the control plane only together with the pools",
            "add --pools, or first apply with target.aks.upgrades.channel set to none",
        )
    } else if is_full {
        (
            "the private cluster has no room for the tag that holds its pools back",
            "add --pools, or first remove one of the tags",
        )
    } else {
        return None;
    };
    Some(Finding::error(message, fix).about_usage())
}
