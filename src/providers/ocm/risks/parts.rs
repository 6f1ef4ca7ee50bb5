//! Pools, and the smaller parts of a cluster.

use serde_json::Value;

use super::{AT_CREATION, CLAIM, each, listed};
use crate::engine::{Field, Risk, RiskKind, Transition};

/// The output that says how many nodes a pool has now.
pub const NODES: &str = "nodes";
const ITS_NODES: &str = "ROSA drains and replaces its nodes in turn";
pub const FOR_MIRRORS: &str = "ROSA may drain and replace every node in turn";

pub const POOL: &[Field] = &[
    AT_CREATION,
    CLAIM,
    // Neither is compared.
    Field::derived("id"),
    Field::derived("succeeds"),
    Field::harmless("auto_repair"),
    Field::harmless("labels.*"),
    Field::harmless("management_upgrade.max_surge"),
    Field::harmless("management_upgrade.max_unavailable"),
    Field::harmless("node_drain_grace_period.value"),
    // The autoscaler removes only nodes that it finds no use for.
    Field::harmless("autoscaling.min_replica"),
    Field::judged("autoscaling.max_replica", shrinking),
    Field::judged("replicas", shrinking),
    Field::judged("taints", |it| {
        let is_new = |taint: &&Value| {
            taint["effect"] == "NoExecute" && each(it.old).all(|old| old != *taint)
        };
        let keys = listed(each(it.new).filter(is_new).filter_map(|it| it["key"].as_str()))?;
        Some(Risk::interrupts(format!(
            "pods that do not tolerate {keys} are evicted, whatever their disruption budgets"
        )))
    }),
    Field::risky("kubelet_configs", RiskKind::Rolls, ITS_NODES),
    Field::risky("tuning_configs", RiskKind::Rolls, ITS_NODES),
    Field::risky("version", RiskKind::Rolls, ITS_NODES),
    Field::judged("aws_node_pool.ec2_metadata_http_tokens", |it| {
        (*it.new == "optional")
            .then(|| Risk::exposes("the nodes' metadata can be read without a token"))
    }),
];

fn shrinking(it: &Transition<'_>) -> Option<Risk> {
    let (running, most) = (it.outputs.get(NODES)?.parse::<u64>().ok()?, it.new.as_u64()?);
    (most < running).then(|| {
        Risk::interrupts(format!(
            "its {running} nodes become {most}, and the evicted pods may not fit elsewhere"
        ))
    })
}

pub const KUBELET_CONFIG: &[Field] = &[
    CLAIM,
    // ROSA refuses this while a pool uses it.
    Field::harmless("pod_pids_limit"),
];

pub const IMAGE_MIRROR: &[Field] =
    &[CLAIM, Field::harmless("type"), Field::risky("mirrors", RiskKind::Rolls, FOR_MIRRORS)];

pub const LOG_FORWARDER: &[Field] = &[
    CLAIM,
    Field::harmless("s3.bucket_prefix"),
    Field::harmless("cloudwatch.log_distribution_role_arn"),
    Field::judged("applications", |it| unlogged(it.dropped())),
    Field::judged("groups", |it| {
        let dropped = each(it.old).filter(|old| each(it.new).all(|new| new["id"] != old["id"]));
        unlogged(dropped.filter_map(|group| group["id"].as_str()).collect())
    }),
];

fn unlogged(sources: Vec<&str>) -> Option<Risk> {
    Some(Risk::exposes(format!("the logs of {} are no longer forwarded", listed(sources)?)))
}

pub const INGRESS: &[Field] = &[
    CLAIM,
    Field::harmless("default"),
    Field::judged("listening", |it| {
        Some(match *it.new == "external" {
            true => Risk::exposes(
                "the console and every Route become reachable from the whole internet",
            ),
            false => Risk::interrupts(
                "the built-in router gets a new address, which only the VPC can reach",
            ),
        })
    }),
];

pub const MEMBER: &[Field] = &[CLAIM];

/// None of these removes a node that is in use.
pub const AUTOSCALER: &[Field] = &[
    Field::harmless("max_node_provision_time"),
    Field::harmless("max_pod_grace_period"),
    Field::harmless("pod_priority_threshold"),
    Field::harmless("resource_limits.max_nodes_total"),
];
