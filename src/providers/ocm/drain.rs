//! ROSA drains a pool that is deleted, but does not report what blocks the drain, and cannot be
//! told to stop. So keelup checks the disruption budgets, both before and during the drain.

use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::{Selector, SelectorExt};
use serde::Deserialize;
use serde_json::Value;

use super::{NodePools, Part, RosaClient, text};
use crate::engine::{Connections, Drain, Fault, Kind};
use crate::providers::kubernetes::types::{NODE, POD};
use crate::providers::kubernetes::{Condition, Kubernetes, Type};

const BUDGET: Type = Type { group: "policy", version: "v1", kind: "PodDisruptionBudget" };
const POOL_LABEL: &str = "hypershift.openshift.io/nodePool";

pub struct RosaDrain;

#[async_trait]
impl Drain for RosaDrain {
    /// ROSA's drain requires no cluster access from this machine.
    async fn probe(&self, _clouds: &Connections) -> Result<(), Fault> {
        Ok(())
    }

    async fn advance(
        &self,
        connections: &Connections,
        pool: &str,
        _leaving: &[String],
    ) -> Result<Option<String>, Fault> {
        let Some((rosa_client, cluster)) = connections.get::<RosaClient>().zip(connections.get())
        else {
            return Ok(None);
        };
        let found = Part::<NodePools>::get(rosa_client, pool).await?;
        // With a drain grace period, no budget can block the drain for ever.
        if found.is_none_or(|it| NodePools::drain_minutes(&it.spec.document).is_some()) {
            return Ok(None);
        }
        Ok(obstacle(rosa_client, cluster, pool).await)
    }
}

/// Names the budgets that now block evictions from the pool. Also None if they cannot be read.
pub async fn obstacle(
    rosa_client: &RosaClient,
    cluster: &Kubernetes,
    pool: &str,
) -> Option<String> {
    let mut budgets = cluster.everywhere(&[BUDGET]).await.ok()?;
    budgets.retain(|budget| budget["status"]["disruptionsAllowed"] == 0);
    if budgets.is_empty() {
        return None;
    }
    let own = rosa_client.cluster().await.ok()??;
    let in_full =
        format!("{}-{pool}", text(&own.description, "/domain_prefix").unwrap_or_default());
    let (nodes, mut pods) =
        tokio::try_join!(cluster.everywhere(&[NODE]), cluster.everywhere(&[POD])).ok()?;
    let is_in_pool = |node: &&Value| {
        [pool, &in_full].iter().any(|it| node["metadata"]["labels"][POOL_LABEL] == *it)
    };
    let nodes: BTreeSet<&str> =
        nodes.iter().filter(is_in_pool).filter_map(|it| text(it, "/metadata/name")).collect();
    pods.retain(|pod| {
        text(pod, "/spec/nodeName").is_some_and(|node| nodes.contains(node))
            && text(pod, "/metadata/ownerReferences/0/kind") != Some("DaemonSet")
            && Condition::holds(pod, "Ready")
    });
    let name = |it: &Value| {
        Some(format!("{}/{}", text(it, "/metadata/namespace")?, text(it, "/metadata/name")?))
    };
    let blocking = budgets.iter().filter(|budget| pods.iter().any(|pod| covers(budget, pod)));
    let names: Vec<String> = blocking.filter_map(name).collect();
    (!names.is_empty())
        .then(|| format!("the disruption budget {} lets no pod leave {pool}", names.join(", ")))
}

fn covers(budget: &Value, pod: &Value) -> bool {
    let selector = LabelSelector::deserialize(&budget["spec"]["selector"]).ok();
    let labels = BTreeMap::deserialize(&pod["metadata"]["labels"]).unwrap_or_default();
    budget["spec"]["selector"].is_object()
        && budget["metadata"]["namespace"] == pod["metadata"]["namespace"]
        && selector.and_then(|it| Selector::try_from(it).ok()).is_some_and(|it| it.matches(&labels))
}
