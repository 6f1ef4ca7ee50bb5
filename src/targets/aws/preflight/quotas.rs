//! Compares what is in use, plus what the run adds, with the account's quotas.

use std::collections::BTreeMap;

use futures::future::join_all;
use serde_json::Value;

use crate::engine::{Action, ChangeSet, Finding, Kind};
use crate::json::items;
use crate::providers::aws::Aws;
use crate::providers::aws::ec2::{ElasticIp, InternetGateway, Vpc};
use crate::providers::aws::quotas::{Quota, QuotaName, VcpuClass};
use crate::providers::kubernetes::{Object, is_load_balancer};

pub async fn check(aws: &Aws, needs: BTreeMap<Quota, u32>) -> Vec<Finding> {
    let needs = needs.into_iter().filter(|(_, need)| *need > 0);
    let checks: Vec<_> = needs.map(|(quota, need)| shortfall(aws, quota, need)).collect();
    join_all(checks).await.into_iter().flatten().collect()
}

pub fn added<K: Kind>(changes: &ChangeSet) -> u32 {
    changes.planned::<K>(Action::Create).map(|_| 1).sum()
}

pub fn of_network(changes: &ChangeSet, zones: usize) -> BTreeMap<Quota, u32> {
    BTreeMap::from([
        (Quota::Vpcs, added::<Vpc>(changes)),
        (Quota::InternetGateways, added::<InternetGateway>(changes)),
        (Quota::ElasticIps, added::<ElasticIp>(changes)),
        (Quota::InboundRules, ingress_rules(changes, zones)),
    ])
}

/// AWS's controller adds a rule for each port and range, one for ICMP from each range, and one for
/// each subnet's health checks. It revokes old rules first, so exceeding the quota leaves none.
fn ingress_rules(changes: &ChangeSet, zones: usize) -> u32 {
    let built = [Action::Create, Action::Replace, Action::Update];
    let is_changing = built
        .iter()
        .flat_map(|it| changes.planned::<Object>(*it))
        .any(|it| is_load_balancer(&it.document));
    let all =
        built.into_iter().chain([Action::Unchanged]).flat_map(|it| changes.planned::<Object>(it));
    let rules_of = |service: &Value| {
        let ranges = items(service, "/spec/loadBalancerSourceRanges").len();
        if ranges == 0 { 0 } else { (items(service, "/spec/ports").len() + 1) * ranges + zones }
    };
    match all.map(|it| rules_of(&it.document)).sum::<usize>() {
        rules if rules == 0 || !is_changing => 0,
        // The group also has the rule that lets the nodes reach each other.
        rules => u32::try_from(rules + 1).unwrap_or(u32::MAX),
    }
}

pub async fn shortfall(aws: &Aws, quota: Quota, need: u32) -> Option<Finding> {
    let QuotaName { service, code, things } = quota.name();
    let (limit, used) = match tokio::try_join!(quota.limit(aws), quota.in_use(aws)) {
        Ok((limit, used)) if f64::from(used) + f64::from(need) <= limit => return None,
        Ok(standing) => standing,
        Err(fault) => return Some(Finding::unchecked(&format!("the quota of {things}"), &fault)),
    };
    let workaround = match quota {
        Quota::InboundRules => Some("list fewer ingress.source_ranges or ports".to_owned()),
        Quota::Vcpus(VcpuClass::Standard | VcpuClass::StandardSpot) => {
            sizes_within(aws, limit - f64::from(used))
        }
        _ => None,
    };
    Some(Finding::error(
        format!(
            "the quota of {limit} {things} is too small: {used} in use, and {need} more needed"
        ),
        format!(
            "{}, or raise {service} quota {code} in Service Quotas for {}",
            workaround.as_deref().unwrap_or("delete unused ones"),
            aws.cluster_id.region
        ),
    ))
}

/// Suggests a node count and size within `vcpus`. ROSA needs two nodes of at least four vCPUs each.
fn sizes_within(aws: &Aws, vcpus: f64) -> Option<String> {
    let (example, size, least) =
        if aws.cluster_id.is_rosa() { ("m5.xlarge", 4.0, 2.0) } else { ("t3.large", 2.0, 1.0) };
    let nodes = (vcpus / size).floor();
    (nodes >= least)
        .then(|| format!("use at most {nodes} nodes with {size} vCPUs each, such as {example}"))
}
