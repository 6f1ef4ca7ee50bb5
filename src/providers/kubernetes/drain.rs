//! Empties the nodes of a pool through the eviction API, which honours disruption budgets.

use async_trait::async_trait;
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::api::{EvictParams, ListParams, Patch, PatchParams};
use kube::{Api, ResourceExt};
use serde_json::json;

use super::Kubernetes;
use super::resources::unless_missing;
use crate::engine::{Connections, Drain, Fault};

/// Tells the nodes that keelup cordoned from those that a person did.
const CORDONED: &str = "keelup/cordoned";
const MIRROR_POD: &str = "kubernetes.io/config.mirror";

pub struct NodeDrain {
    /// The label whose value names a node's pool.
    pub pool_label: &'static str,
}

#[async_trait]
impl Drain for NodeDrain {
    async fn probe(&self, connections: &Connections) -> Result<(), Fault> {
        nodes(connection(connections)?, &ListParams::default().limit(1)).await.map(drop)
    }

    async fn advance(
        &self,
        connections: &Connections,
        pool: &str,
        leaving: &[String],
    ) -> Result<Option<String>, Fault> {
        let cluster = connection(connections)?;
        let all = nodes(cluster, &ListParams::default()).await?;
        let pool_of = |node: &Node| node.labels().get(self.pool_label).cloned().unwrap_or_default();
        let (going, staying): (Vec<&Node>, Vec<&Node>) =
            all.iter().partition(|node| leaving.contains(&pool_of(node)));

        // These nodes were cordoned for a drain that was abandoned, and the change undone.
        for node in staying.iter().filter(|node| node.annotations().contains_key(CORDONED)) {
            cordon(cluster, node, false).await?;
        }
        let has_room = staying.iter().any(|node| takes_pods(node));
        for node in going.iter().filter(|node| has_room && !is_cordoned(node)) {
            cordon(cluster, node, true).await?;
        }
        // One node at a time, so that replicas without a budget do not all stop together.
        for node in going.iter().filter(|node| pool_of(node) == pool) {
            let pods = pods_to_move(cluster, node).await?;
            match (pods.is_empty(), has_room) {
                (true, _) => {}
                (false, true) => return evict(cluster, node, &pods).await.map(Some),
                (false, false) => {
                    return Ok(Some("no other node is ready to take its pods".into()));
                }
            }
        }
        Ok(None)
    }
}

fn connection(connections: &Connections) -> Result<&Kubernetes, Fault> {
    connections.get().ok_or_else(|| Fault::permanent("there is no connection to Kubernetes"))
}

async fn nodes(cluster: &Kubernetes, params: &ListParams) -> Result<Vec<Node>, Fault> {
    let list = |client| async { Api::<Node>::all(client).list(params).await };
    Ok(cluster.call(list).await?.into_iter().flatten().collect())
}

fn is_cordoned(node: &Node) -> bool {
    node.spec.as_ref().is_some_and(|spec| spec.unschedulable == Some(true))
}

fn takes_pods(node: &Node) -> bool {
    let mut conditions = node.status.iter().flat_map(|it| it.conditions.iter().flatten());
    conditions.any(|it| it.type_ == "Ready" && it.status == "True")
        && (!is_cordoned(node) || node.annotations().contains_key(CORDONED))
}

async fn cordon(cluster: &Kubernetes, node: &Node, is_on: bool) -> Result<(), Fault> {
    let (name, params) = (node.name_any(), PatchParams::default());
    let patch = Patch::Merge(json!({
        "metadata": { "annotations": { CORDONED: is_on.then_some("true") } },
        "spec": { "unschedulable": is_on.then_some(true) },
    }));
    let send = |client| async {
        unless_missing(Api::<Node>::all(client).patch(&name, &params, &patch).await)
    };
    cluster.write(send).await.map(drop)
}

/// The pods to evict. DaemonSet, mirror and finished pods are deleted with the node.
async fn pods_to_move(cluster: &Kubernetes, node: &Node) -> Result<Vec<Pod>, Fault> {
    let on_node = ListParams::default().fields(&format!("spec.nodeName={}", node.name_any()));
    let list = |client| async { Api::<Pod>::all(client).list(&on_node).await };
    let has_to_move = |pod: &Pod| {
        let phase = pod.status.as_ref().and_then(|status| status.phase.as_deref());
        !matches!(phase, Some("Succeeded" | "Failed"))
            && !pod.annotations().contains_key(MIRROR_POD)
            && pod.owner_references().iter().all(|owner| owner.kind != "DaemonSet")
    };
    Ok(cluster.call(list).await?.into_iter().flatten().filter(has_to_move).collect())
}

/// Says what the drain now waits for.
async fn evict(cluster: &Kubernetes, node: &Node, pods: &[Pod]) -> Result<String, Fault> {
    let mut obstacle = None;
    for pod in pods.iter().filter(|pod| pod.metadata.deletion_timestamp.is_none()) {
        let (name, namespace) = (pod.name_any(), pod.namespace().unwrap_or_default());
        let send = |client| async {
            let pods = Api::<Pod>::namespaced(client, &namespace);
            match unless_missing(pods.evict(&name, &EvictParams::default()).await) {
                Err(kube::Error::Api(status)) if status.code == 429 => Ok(Some(status)),
                reply => reply.map(|_| None),
            }
        };
        if let Some(refusal) = cluster.write(send).await?.flatten() {
            // The cause names the budget, which the message does not.
            let cause = refusal.details.iter().flat_map(|it| &it.causes).next();
            let why = cause.map_or(&refusal.message, |cause| &cause.message);
            obstacle.get_or_insert_with(|| {
                format!("the pod {namespace}/{name} cannot be evicted: {why}")
            });
        }
    }
    Ok(obstacle
        .unwrap_or_else(|| format!("evicting pods from {}: {} left", node.name_any(), pods.len())))
}
