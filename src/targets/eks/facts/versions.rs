//! The version of the control plane, and the version and image of each pool.

use std::collections::BTreeMap;

use futures::future::try_join_all;

use super::Found;
use crate::addons::notes::Notes;
use crate::answers::{Support, version_numbers};
use crate::engine::{Finding, Inventory};
use crate::providers::aws::eks::versions::{self, Offered};
use crate::providers::aws::eks::{Cluster, NodeGroup};
use crate::targets::eks::{EksTarget, addresses};
use crate::targets::upgrade::{POOLS_WAIT_NOTE, Upgrade};

pub const KEY: &str = "target.eks.version";

/// How the existing pools differ from "the control plane's version, on any image".
#[derive(Default)]
pub struct PoolVersions {
    /// The control plane's version, if the pools do not follow it there yet.
    pub wait_at: Option<String>,
    /// By the pool's name.
    pub held: BTreeMap<String, String>,
    /// The image release to move to, by the pool's name.
    pub images: BTreeMap<String, String>,
}

pub(super) async fn kubernetes(target: &EksTarget, inventory: &Inventory) -> Found<String> {
    let running = inventory.at::<Cluster>(addresses::CLUSTER).map(|cluster| cluster.spec.version);
    let chosen = target.eks.version.clone().or(running.clone());
    let offered = match (versions::kubernetes(&target.aws).await, chosen.clone()) {
        (Ok(offered), _) => offered,
        (Err(fault), Some(version)) => {
            return Found::new(version, vec![Finding::unchecked("the Kubernetes version", &fault)]);
        }
        (Err(fault), None) => return Found::missing("the Kubernetes versions", &fault),
    };
    let newest = offered.iter().rfind(|it| it.in_standard_support).map(|it| it.version.clone());
    let version = chosen.or(newest).unwrap_or_default();
    let finding = (running.as_ref())
        .and_then(|running| upgrade_objection(running, &version, inventory))
        .or_else(|| support_finding(&version, &offered, running.as_ref(), target.eks.support));
    match finding.map(|finding| finding.about(KEY)) {
        // Compared with what is running, so that one wrong answer gives one finding.
        Some(finding) if finding.is_error() => Found { fact: running, findings: vec![finding] },
        finding => Found::new(version, Vec::from_iter(finding)),
    }
}

fn upgrade_objection(running: &str, wanted: &str, inventory: &Inventory) -> Option<Finding> {
    let minor = |version: &str| version_numbers(version).get(1).copied().unwrap_or_default();
    let behind = inventory
        .all::<NodeGroup>()
        .into_iter()
        .find(|pool| minor(&pool.spec.version) < minor(running));
    let (message, fix) = match minor(wanted).checked_sub(minor(running)) {
        Some(0) => return None,
        None => (
            format!("is {wanted}, but the cluster already runs {running}"),
            format!("set it to {running}"),
        ),
        Some(1) => (
            format!("is {wanted}, but the pool {} is still behind the control plane", behind?.id),
            format!("keep it at {running}, and run `keelup upgrade --pools` first"),
        ),
        Some(_) => (
            format!("is {wanted}, but EKS upgrades from {running} one minor version at a time"),
            format!("apply with 1.{} first", minor(running) + 1),
        ),
    };
    Some(Finding::error(message, fix))
}

fn support_finding(
    version: &str,
    offered: &[Offered],
    running: Option<&String>,
    support: Support,
) -> Option<Finding> {
    let is_running = running.is_some_and(|running| running == version);
    let standard: Vec<&str> =
        offered.iter().filter(|it| it.in_standard_support).map(|it| it.version.as_str()).collect();
    let fix = format!("use a version in standard support: {}", standard.join(", "));
    match offered.iter().find(|it| it.version == version) {
        Some(offer) if offer.in_standard_support => None,
        Some(_) if support == Support::Standard && !is_running => Some(Finding::error(
            format!("is {version}, which has left standard support, but `support` is standard"),
            fix,
        )),
        Some(_) => Some(Finding::warning(
            format!("is {version}, which is in extended support at six times the price"),
            fix,
        )),
        None if is_running => {
            Some(Finding::warning(format!("is {version}, which EKS no longer supports"), fix))
        }
        None => Some(Finding::error(format!("is {version}, which EKS does not offer"), fix)),
    }
}

pub(super) async fn pools(
    target: &EksTarget,
    inventory: &Inventory,
    version: &str,
    upgrade: Upgrade,
) -> Found<PoolVersions> {
    let note = Notes::of(&target.answers, inventory).and_then(|it| it.get(POOLS_WAIT_NOTE));
    let wait_at = upgrade.holds_pools(note, version).then(|| version.to_owned());
    let (mut pools, mut lookups) = (PoolVersions { wait_at, ..Default::default() }, Vec::new());
    for name in target.eks.node_pools.keys() {
        let Some(group) = inventory.at::<NodeGroup>(&addresses::pool(name)).map(|it| it.spec)
        else {
            continue;
        };
        if pools.wait_at.is_some() {
            pools.held.insert(name.clone(), group.version.clone());
        }
        // A pool that changes its version gets the newest image anyway.
        if upgrade.node_images && (pools.wait_at.is_some() || group.version == version) {
            lookups.push(async move {
                versions::newer_image(&target.aws, &group).await.map(|it| Some((name.clone(), it?)))
            });
        }
    }
    match try_join_all(lookups).await {
        Ok(images) => Found::new(
            PoolVersions { images: images.into_iter().flatten().collect(), ..pools },
            Vec::new(),
        ),
        Err(fault) => Found::missing("the node images", &fault),
    }
}
