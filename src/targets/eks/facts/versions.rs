//! Which versions of Kubernetes and of the add-ons the cluster is to have.

use std::collections::BTreeMap;

use futures::future::join_all;

use super::Found;
use crate::answers::{Eks, Support, version_numbers};
use crate::engine::{Finding, Inventory};
use crate::providers::aws::eks::versions::{self, AddonVersions, Offered};
use crate::providers::aws::eks::{Addon, Cluster, NodeGroup};
use crate::targets::eks::{EksTarget, addresses};

const KEY: &str = "target.eks.version";

/// On an add-on: the Kubernetes version that the add-on's version was chosen for. It reveals an
/// upgrade that stopped after the control plane.
pub const CHOSEN_FOR_TAG: &str = "keelup:kubernetes-version";

pub fn addon_names(eks: &Eks) -> impl Iterator<Item = &'static str> {
    let always = ["vpc-cni", "kube-proxy", "eks-pod-identity-agent", "coredns"];
    always.into_iter().chain(eks.metrics_server.then_some("metrics-server"))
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
            format!("apply with {running} first, to upgrade the node groups"),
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

pub(super) async fn addons(
    target: &EksTarget,
    inventory: &Inventory,
    kubernetes: &str,
) -> Found<BTreeMap<&'static str, String>> {
    let installed = inventory.all::<Addon>();
    let mut lookups = Vec::new();
    for name in addon_names(&target.eks) {
        let current = installed.iter().find(|addon| addon.id == name).map(|addon| &addon.spec);
        lookups.push(async move {
            let version = match current {
                Some(addon) if addon.tags.get(CHOSEN_FOR_TAG) == Some(kubernetes) => {
                    Ok(Some(addon.version.clone()))
                }
                _ => versions::addon(&target.aws, name, kubernetes)
                    .await
                    .map(|offered| choose(offered, current)),
            };
            (name, version)
        });
    }
    let mut chosen = BTreeMap::new();
    for (name, version) in join_all(lookups).await {
        match version {
            Ok(Some(version)) => chosen.insert(name, version),
            Ok(None) => {
                let message = format!("is {kubernetes}, for which EKS has no {name} add-on");
                return Found {
                    fact: None,
                    findings: vec![Finding::error(message, "use another version").about(KEY)],
                };
            }
            Err(fault) => return Found::missing(&format!("the versions of {name}"), &fault),
        };
    }
    Found::new(chosen, Vec::new())
}

/// EKS's default version, unless that would downgrade a working add-on.
fn choose(offered: AddonVersions, current: Option<&Addon>) -> Option<String> {
    let kept = current
        .map(|addon| addon.version.clone())
        .filter(|version| offered.compatible.contains(version));
    let default = offered
        .default
        .or_else(|| offered.compatible.into_iter().max_by_key(|it| version_numbers(it)));
    default.into_iter().chain(kept).max_by_key(|version| version_numbers(version))
}
