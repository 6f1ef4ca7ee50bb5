//! Emulates every node's kubelet: registers the nodes, and reports their pods' status.
//!
//! Only pods are touched, so admission, the scheduler and the workload controllers still apply.

use std::{collections::BTreeMap, net::Ipv4Addr};

use k8s_openapi::api::core::v1::{self as core, Pod, Taint};
use kube::{
    Api, Client, ResourceExt,
    api::{DeleteParams, ListParams, Patch, PatchParams},
};
use serde_json::{Value, json};
use tokio::sync::watch;

use super::{ClusterSpec, watching::next_round};

/// Pod addresses come from a range reserved for benchmarks, which is not routable.
const FIRST_POD_ADDRESS: Ipv4Addr = Ipv4Addr::new(198, 18, 0, 1);
/// A pod with this annotation crash-loops, with the value as its termination message.
const CRASH: &str = "sandbox/crash";

#[derive(Clone, PartialEq)]
pub struct Node {
    pub name: String,
    pub labels: BTreeMap<String, String>,
    pub taints: Vec<Taint>,
    pub cpus: u32,
    pub memory_mib: u32,
    /// Pod capacity, excluding the pods that the cloud runs on every node.
    pub pods: u32,
}

impl Node {
    pub fn roomy_pair() -> Vec<Self> {
        let node = |number| Self {
            name: format!("sandbox-{number}"),
            labels: BTreeMap::from([("kubernetes.io/arch".into(), "amd64".into())]),
            taints: Vec::new(),
            cpus: 16,
            memory_mib: 65536,
            pods: 110,
        };
        vec![node(1), node(2)]
    }
}

pub async fn run(client: Client, mut shape: watch::Receiver<ClusterSpec>) {
    let pods = Api::<Pod>::all(client.clone());
    let mut registered = Vec::new();
    let mut next_address = FIRST_POD_ADDRESS.to_bits();
    // Failures are retried in the next round.
    loop {
        let wanted = shape.borrow_and_update().nodes.clone();
        if wanted != registered && register(&client, &registered, &wanted).await.is_ok() {
            registered = wanted;
        }
        let mut version = None;
        if let Ok(listing) = pods.list(&ListParams::default()).await {
            for pod in &listing.items {
                let _ = tend(&client, pod, &registered, &mut next_address).await;
            }
            version = listing.metadata.resource_version;
        }
        tokio::select! {
            () = next_round(&pods, version) => {}
            Ok(()) = shape.changed() => {}
        }
    }
}

async fn register(client: &Client, before: &[Node], wanted: &[Node]) -> kube::Result<()> {
    let nodes = Api::<core::Node>::all(client.clone());
    for node in wanted.iter().filter(|node| !before.contains(node)) {
        let mut labels = node.labels.clone();
        labels.insert("kubernetes.io/hostname".into(), node.name.clone());
        labels.insert("kubernetes.io/os".into(), "linux".into());
        let memory = format!("{}Mi", node.memory_mib);
        let room =
            json!({"cpu": node.cpus.to_string(), "memory": memory, "pods": node.pods.to_string()});
        let ready = json!({"type": "Ready", "status": "True", "reason": "KubeletReady"});
        // A node, unlike other objects, may be created with its status.
        let object = json!({
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": node.name, "labels": labels},
            "spec": {"taints": node.taints},
            "status": {
                "capacity": room,
                "allocatable": room,
                "conditions": [ready],
                "nodeInfo": {"kubeletVersion": crate::install::KUBERNETES_VERSION},
            },
        });
        let apply = PatchParams::apply("kubelet").force();
        nodes.patch(&node.name, &apply, &Patch::Apply(object)).await?;
    }
    for node in before {
        let is_wanted = wanted.iter().any(|kept| kept.name == node.name);
        if !is_wanted && nodes.get_opt(&node.name).await?.is_some() {
            nodes.delete(&node.name, &DeleteParams::default()).await?;
        }
    }
    Ok(())
}

async fn tend(
    client: &Client,
    pod: &Pod,
    nodes: &[Node],
    next_address: &mut u32,
) -> kube::Result<()> {
    let Some(spec) = &pod.spec else { return Ok(()) };
    let Some(home) = &spec.node_name else {
        return Ok(());
    };
    let pods = Api::<Pod>::namespaced(client.clone(), &pod.namespace().unwrap_or_default());
    if pod.metadata.deletion_timestamp.is_some() || nodes.iter().all(|node| node.name != *home) {
        let at_once = DeleteParams::default().grace_period(0);
        return pods.delete(&pod.name_any(), &at_once).await.map(drop);
    }
    if pod.status.as_ref().is_none_or(|it| it.container_statuses.is_some()) {
        return Ok(());
    }

    let address = Ipv4Addr::from_bits(*next_address);
    *next_address += 1;
    let now = format!("{:.0}", jiff::Timestamp::now());
    let statuses: Vec<Value> =
        spec.containers.iter().map(|container| container_status(pod, container, &now)).collect();
    let ready = if statuses.iter().all(|it| it["ready"] == true) { "True" } else { "False" };
    let conditions = [
        ("PodScheduled", "True"),
        ("Initialized", "True"),
        ("ContainersReady", ready),
        ("Ready", ready),
    ]
    .map(|(kind, status)| json!({"type": kind, "status": status, "lastTransitionTime": now}));
    let status = json!({"status": {
        "phase": "Running",
        "startTime": now,
        "podIP": address,
        "podIPs": [{"ip": address}],
        "conditions": conditions,
        "containerStatuses": statuses,
    }});
    let (name, patch) = (pod.name_any(), Patch::Merge(status));
    let patched = pods.patch_status(&name, &PatchParams::default(), &patch).await;
    patched.map(drop)
}

fn container_status(pod: &Pod, container: &core::Container, now: &str) -> Value {
    let image = container.image.as_deref().unwrap_or_default();
    let registry = image.split('/').next().unwrap_or_default();
    let mut status = json!({
        "name": container.name,
        "image": image,
        "imageID": "",
        "ready": false,
        "restartCount": 0,
    });
    if registry.ends_with(".invalid") {
        let message = format!("lookup {registry}: no such host");
        status["state"]["waiting"] = json!({"reason": "ErrImagePull", "message": message});
    } else if let Some(termination_message) = pod.annotations().get(CRASH) {
        status["restartCount"] = 3.into();
        status["state"]["waiting"] = json!({"reason": "CrashLoopBackOff"});
        status["lastState"]["terminated"] = json!({"exitCode": 1, "reason": "Error", "message": termination_message, "finishedAt": now});
    } else {
        (status["ready"], status["started"]) = (true.into(), true.into());
        status["state"]["running"] = json!({"startedAt": now});
    }
    status
}
