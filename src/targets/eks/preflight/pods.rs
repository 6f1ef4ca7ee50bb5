//! Checks that new nodes have room for the pods that the answers install.

use super::PreflightContext;
use crate::answers::NodePool;
use crate::engine::{Action, Finding};
use crate::providers::aws::eks::NodeGroup;
use crate::targets::eks::addresses;
use crate::targets::eks::facts::pool_key;

/// The network plugin, kube-proxy and the Pod Identity agent.
const ON_EVERY_NODE: u32 = 3;
/// Of CoreDNS, of metrics-server, and of the EBS driver's controller.
const ADDON_REPLICAS: u64 = 2;

pub(super) fn check(context: PreflightContext<'_>) -> Option<Finding> {
    let PreflightContext { target, facts, changes, inventory } = context;
    let pools =
        Vec::from_iter(target.eks.node_pools.iter().filter(|(_, it)| it.takes_system_pods()));
    let is_new = |name: &str| {
        changes.new_ones::<NodeGroup>().any(|it| it.address.as_str() == addresses::pool(name))
    };
    let (new, _) = pools.iter().find(|(name, _)| is_new(name))?;
    let room_in = |(name, pool): &(&String, &NodePool)| {
        let running = inventory.at::<NodeGroup>(&addresses::pool(name));
        let running = running.and_then(|it| it.outputs.get("nodes")?.parse::<u64>().ok());
        let limits =
            pool.instance_types.iter().map(|it| Some(facts.instance_types.get(it)?.max_pods));
        let each = limits
            .min()
            .flatten()?
            .saturating_sub(ON_EVERY_NODE + u32::from(facts.baseline.ebs_driver));
        Some(running.unwrap_or_default().max(pool.min.into()) * u64::from(each))
    };
    let room: u64 = pools.iter().map(room_in).sum::<Option<_>>()?;
    let wanted = changes
        .entries
        .iter()
        .filter(|it| it.action != Action::Delete && it.document["kind"] == "Deployment");
    let replicas: u64 =
        wanted.map(|it| it.document["spec"]["replicas"].as_u64().unwrap_or(1)).sum();
    let needed = replicas
        + ADDON_REPLICAS
            * (1 + u64::from(target.eks.metrics_server) + u64::from(facts.baseline.ebs_driver));
    (room < needed).then(|| {
        let message = format!("leaves the nodes room for {room} pods, and the add-ons need {needed}");
        let fix = "use a larger type, such as t3.medium, or raise `min`: each pod needs one of its node's IP addresses";
        Finding::error(message, fix).about(pool_key(new, "instance_types"))
    })
}
