//! Checks existing subnets. A problem here otherwise shows only after twenty minutes, as nodes that
//! never join.

use std::collections::BTreeSet;

use super::PreflightContext;
use crate::answers::{ExistingSubnets, IngressController, overlap};
use crate::engine::Finding;
use crate::providers::aws::ec2::discovery::ExistingSubnet;
use crate::providers::aws::eks::{Cluster, NodeGroup};
use crate::providers::kubernetes::Object;
use crate::targets::aws::preflight::subnets::{egress, private_zones, vpc_settings};
use crate::targets::eks::addresses;
use crate::targets::eks::facts::UNSUPPORTED_ZONE_IDS;

const KEY: &str = "target.eks.network.subnets";
/// EKS's own figures for each subnet.
const ADDRESSES_REQUIRED: u32 = 6;
const ADDRESSES_ADVISED: u32 = 16;

pub(super) async fn check(context: PreflightContext<'_>) -> Vec<Finding> {
    let Some(listed) = &context.target.eks.network.subnets else { return Vec::new() };
    let found = &context.facts.existing_subnets;
    let mut findings = Vec::new();
    if context.changes.makes::<Cluster>() || context.changes.makes::<NodeGroup>() {
        let of_pools = context.target.eks.node_pools.values().flat_map(|pool| &pool.subnets);
        let ids = BTreeSet::from_iter(listed.for_nodes().iter().chain(of_pools));
        let for_nodes: Vec<_> =
            ids.into_iter().filter_map(|id| Some((id, found.get(id)?))).collect();
        findings.extend(
            for_nodes
                .iter()
                .flat_map(|(id, subnet)| {
                    [room(id, subnet), egress(id, subnet).map(|it| it.about(KEY))]
                })
                .flatten(),
        );
        findings.extend(placement(context, listed));
        findings.extend(vpc_settings(&context.target.aws, found, KEY).await);
    }
    if context
        .changes
        .new_ones::<Object>()
        .any(|entry| entry.address.as_str() == addresses::INGRESS_SERVICE)
    {
        findings.extend(load_balancer_subnets(context, listed));
    }
    let (target, zones) = (context.target, &context.facts.hosted_zones);
    findings.extend(private_zones(&target.aws, target.answers.cloud_zones(), zones, found).await);
    findings
}

fn room(id: &str, subnet: &ExistingSubnet) -> Option<Finding> {
    let message = format!("has {id}, with only {} free addresses", subnet.free_addresses);
    let fix = "use a larger subnet: every pod needs an IP address";
    match subnet.free_addresses {
        ..ADDRESSES_REQUIRED => Some(Finding::error(message, fix).about(KEY)),
        ADDRESSES_REQUIRED..ADDRESSES_ADVISED => Some(Finding::warning(message, fix).about(KEY)),
        _ => None,
    }
}

fn placement(context: PreflightContext<'_>, listed: &ExistingSubnets) -> Option<Finding> {
    let found = &context.facts.existing_subnets;
    let for_nodes: Vec<&ExistingSubnet> =
        listed.for_nodes().iter().map(|id| found.get(id)).collect::<Option<_>>()?;
    let vpcs: BTreeSet<&str> = found.values().map(|subnet| subnet.vpc.as_str()).collect();
    let zones: BTreeSet<&str> = for_nodes
        .iter()
        .map(|it| it.zone.id.as_str())
        .filter(|id| !UNSUPPORTED_ZONE_IDS.contains(id))
        .collect();
    let services = context.target.eks.network.service_cidr;
    let clash = found
        .iter()
        .find(|(_, it)| services.zip(it.cidr.parse().ok()).is_some_and(|(a, b)| overlap(a, b)));
    if vpcs.len() > 1 {
        let message = format!("are in several VPCs: {}", Vec::from_iter(vpcs).join(", "));
        Some(Finding::error(message, "list subnets of one VPC").about(KEY))
    } else if zones.len() < 2 {
        let fix = format!(
            "add a subnet in another zone; EKS cannot use {}",
            UNSUPPORTED_ZONE_IDS.join(", ")
        );
        Some(
            Finding::error("has the nodes' subnets in fewer than two zones that EKS can use", fix)
                .about(KEY),
        )
    } else {
        let finding =
            Finding::error(format!("overlaps {}", clash?.0), "choose a range outside the VPC");
        Some(finding.about("target.eks.network.service_cidr"))
    }
}

/// The controller picks a load balancer's subnets by their tags, not from any list.
fn load_balancer_subnets(context: PreflightContext<'_>, listed: &ExistingSubnets) -> Vec<Finding> {
    let (ingress, name) = (&context.target.answers.ingress, &context.target.answers.name);
    let (ids, role) = match (ingress.controller, ingress.internal) {
        (IngressController::None, _) => return Vec::new(),
        (_, true) => (listed.for_nodes(), "kubernetes.io/role/internal-elb"),
        (_, false) => (&listed.public[..], "kubernetes.io/role/elb"),
    };
    let problem = |id: &String| {
        let subnet = context.facts.existing_subnets.get(id)?;
        let clusters: Vec<&str> = subnet
            .tags
            .keys()
            .filter_map(|key| key.strip_prefix("kubernetes.io/cluster/"))
            .collect();
        let (problem, fix) = if !subnet.tags.contains_key(role) {
            ("is not tagged for load balancers", format!("tag it {role}=1"))
        } else if !clusters.is_empty() && !clusters.contains(&name.as_str()) {
            (
                "is tagged for other clusters only",
                format!("tag it kubernetes.io/cluster/{name}=shared"),
            )
        } else if !ingress.internal
            && !subnet.egress.as_ref().is_some_and(|it| it.starts_with("igw-"))
        {
            (
                "has no route to an internet gateway",
                "list it as private, or give it that route".to_owned(),
            )
        } else {
            return None;
        };
        Some(Finding::error(format!("has {id}, which {problem}"), fix).about(KEY))
    };
    ids.iter().filter_map(problem).collect()
}
