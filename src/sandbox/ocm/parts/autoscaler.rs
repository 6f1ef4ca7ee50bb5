//! The cluster autoscaler's settings. On a hosted control plane they can only be updated.

use serde_json::json;

use crate::ocm::{
    cluster::Cluster,
    error::{Answer, OcmError, not_found, require},
    request::Request,
    shape::{
        COUNT,
        Shape::{self, Between, Kind, Matching, Object},
    },
};

#[rustfmt::skip]
const AUTOSCALER: Shape = Kind("ClusterAutoscaler", &[
    ("max_pod_grace_period", COUNT),
    ("pod_priority_threshold", Between(i32::MIN as i64, i32::MAX as i64)),
    ("max_node_provision_time", Matching(r"(\d+(\.\d+)?(ns|us|ms|s|m|h))+")),
    ("resource_limits", Object(&[("max_nodes_total", Between(0, 500))])),
]);
const CHANGEABLE: &[&str] = &[
    "max_pod_grace_period",
    "pod_priority_threshold",
    "max_node_provision_time",
    "resource_limits",
];

pub fn serve(cluster: &mut Cluster, request: &Request) -> Answer {
    let is_offered = !cluster.account.settings().refuse_autoscaler;
    let current = cluster.parts.autoscaler.clone().unwrap_or_else(|| {
        json!({
            "kind": "ClusterAutoscaler",
            "href": request.path,
            "max_pod_grace_period": 600,
            "pod_priority_threshold": -10,
            "max_node_provision_time": "15m",
            "resource_limits": {"max_nodes_total": 0},
        })
    });
    match request.method.as_str() {
        "GET" if is_offered => Ok((200, current)),
        "GET" => Err(not_found("Autoscaler of cluster", &cluster.id)),
        "PATCH" => {
            cluster.check_ready()?;
            require(is_offered, "The autoscaler of a hosted control plane cannot be configured")?;
            let after = AUTOSCALER.patched(&current, &request.body, CHANGEABLE)?;
            Ok((200, cluster.parts.autoscaler.insert(after).clone()))
        }
        _ => Err(OcmError::new(405, format!("{} is not allowed", request.action()))),
    }
}
