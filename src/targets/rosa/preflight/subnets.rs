//! Checks existing subnets and security groups.

use std::collections::BTreeSet;

use ipnet::Ipv4Net;

use super::PreflightContext;
use crate::answers::{RosaSubnets, range_problems};
use crate::engine::Finding;
use crate::providers::aws::ec2::Vpc;
use crate::providers::aws::ec2::discovery::{self, ExistingSubnet};
use crate::providers::ocm::{Cluster, zero_egress};
use crate::targets::aws::preflight::subnets::{egress, private_zones, vpc_settings};
use crate::targets::rosa::key;

const KEY: &str = "target.rosa.network.subnets";

pub(super) async fn check(context: PreflightContext<'_>) -> Vec<Finding> {
    let PreflightContext { target, facts, .. } = context;
    let (found, mut findings) = (&facts.existing_subnets, security_groups(context).await);
    let Some(listed) = &target.rosa.network.subnets else { return findings };
    if context.changes.makes::<Cluster>() {
        findings.extend(
            each_subnet(context, listed)
                .into_iter()
                .chain(placement(context, listed))
                .map(|it| it.about(KEY)),
        );
        findings.extend(ranges(context));
        findings.extend(vpc_settings(&target.aws, found, KEY).await);
    }
    findings.extend(
        private_zones(&target.aws, target.answers.cloud_zones(), &facts.hosted_zones, found).await,
    );
    findings
}

fn each_subnet(context: PreflightContext<'_>, listed: &RosaSubnets) -> Vec<Finding> {
    let (rosa, mut findings) = (&context.target.rosa, Vec::new());
    let needs_route = rosa.proxy.http.is_none()
        && rosa.proxy.https.is_none()
        && rosa.properties.get(zero_egress::PROPERTY).is_none_or(|it| it != "true");
    let workers = rosa.workers.limits(u16::try_from(listed.private.len()).unwrap_or(u16::MAX)).0;
    let share =
        u32::from(workers).div_ceil(u32::try_from(listed.private.len()).unwrap_or(1).max(1));
    for (ids, is_public, role) in
        [(&listed.private, false, "internal-elb"), (&listed.public, true, "elb")]
    {
        for (id, subnet) in
            ids.iter().filter_map(|id| Some((id, context.facts.existing_subnets.get(id)?)))
        {
            let mut report = |problem: &str, fix: &str| {
                findings.push(Finding::error(format!("has {id}, which {problem}"), fix))
            };
            let tag = format!("kubernetes.io/role/{role}");
            if !subnet.tags.get(&tag).is_some_and(|value| value.is_empty() || value == "1") {
                report("is not tagged for load balancers", &format!("tag it {tag}=1"));
            }
            if !is_public && subnet.free_addresses < share {
                report(
                    &format!("has only {} free addresses", subnet.free_addresses),
                    "use a larger subnet",
                );
            }
            if subnet.zone.name.strip_prefix(&rosa.region).is_none_or(|rest| rest.len() != 1) {
                report("is in a Local Zone", "use one in an ordinary availability zone");
            }
            match (is_public, subnet.egress.as_ref().is_some_and(|it| it.starts_with("igw-"))) {
                (true, false) => report(
                    "has no route to an internet gateway",
                    "list it as private, or give it that route",
                ),
                (false, true) => {
                    report("routes to an internet gateway, and so is public", "list it as public")
                }
                (false, false) if needs_route => findings.extend(egress(id, subnet)),
                _ => {}
            }
        }
    }
    findings
}

fn placement(context: PreflightContext<'_>, listed: &RosaSubnets) -> Option<Finding> {
    let found = &context.facts.existing_subnets;
    let vpcs: BTreeSet<&str> = found.values().map(|subnet| subnet.vpc.as_str()).collect();
    if vpcs.len() > 1 {
        let message = format!("are in several VPCs: {}", Vec::from_iter(vpcs).join(", "));
        return Some(Finding::error(message, "list subnets of one VPC"));
    }
    let mut zones = BTreeSet::new();
    let crowded = listed
        .private
        .iter()
        .filter_map(|id| found.get(id))
        .find(|it| !zones.insert(&it.zone.name))?;
    Some(Finding::error(
        format!("has two private subnets in {}", crowded.zone.name),
        "list one for each zone; additional pools can use the others",
    ))
}

fn ranges(context: PreflightContext<'_>) -> Vec<Finding> {
    let (network, facts) = (&context.target.rosa.network, context.facts);
    let Some(machines) = network.machine_cidr.or(facts.existing_range) else { return Vec::new() };
    let problems = range_problems(network, Some(machines)).into_iter();
    let mut findings: Vec<Finding> = problems
        .map(|(option, message, fix)| {
            Finding::error(message, fix).about(key(&format!("network.{option}")))
        })
        .collect();
    let is_outside = |subnet: &ExistingSubnet| {
        subnet.cidr.parse::<Ipv4Net>().is_ok_and(|it| !machines.contains(&it))
    };
    for (id, subnet) in facts.existing_subnets.iter().filter(|(_, subnet)| is_outside(subnet)) {
        let message = format!("is {machines}, which does not contain {id}, {}", subnet.cidr);
        findings.push(
            Finding::error(message, "use a range that contains every subnet")
                .about(key("network.machine_cidr")),
        );
    }
    findings
}

async fn security_groups(context: PreflightContext<'_>) -> Vec<Finding> {
    let PreflightContext { target, facts, inventory, .. } = context;
    let rosa = &target.rosa;
    let mut lists = vec![("workers".to_owned(), &rosa.workers.security_groups)];
    lists.extend(
        rosa.endpoint.is_private().then(|| ("endpoint".to_owned(), &rosa.endpoint.security_groups)),
    );
    lists.extend(
        rosa.node_pools
            .iter()
            .map(|(name, pool)| (format!("node_pools.{name}"), &pool.security_groups)),
    );
    let ids: Vec<String> = lists.iter().flat_map(|(_, ids)| ids.iter().cloned()).collect();
    if ids.is_empty() {
        return Vec::new();
    }
    let found = match discovery::security_groups(&target.aws, ids).await {
        Ok(found) => found,
        Err(fault) => return vec![Finding::unchecked("the security groups", &fault)],
    };
    let existing = facts.existing_subnets.values().next().map(|subnet| subnet.vpc.clone());
    let vpc = existing.or_else(|| Some(inventory.all::<Vpc>().pop()?.id));
    let stray = |(option, ids): (String, &Vec<String>)| {
        let id = ids.iter().find(|id| vpc.is_none() || found.get(*id) != vpc.as_ref())?;
        let message = format!("has {id}, which is not a security group of the cluster's VPC");
        Some(
            Finding::error(message, "check the id; a new VPC has none until it exists")
                .about(key(&format!("{option}.security_groups"))),
        )
    };
    lists.into_iter().filter_map(stray).collect()
}
