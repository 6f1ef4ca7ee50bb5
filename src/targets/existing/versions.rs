//! The versions of a cluster that keelup did not create, and cannot upgrade.

use std::collections::BTreeMap;

use crate::answers::calendar::support_ends;
use crate::answers::{TargetKind, version_numbers};
use crate::engine::Fault;
use crate::providers::kubernetes::Kubernetes;
use crate::providers::kubernetes::types::NODE;
use crate::targets::{Component, ComponentKind};

pub(super) async fn components(cluster: &Kubernetes, name: &str) -> Result<Vec<Component>, Fault> {
    let (server, nodes) = tokio::try_join!(cluster.version(), cluster.everywhere(&[NODE]))?;
    let server = plain(&server.unwrap_or_default());
    let mut counts = BTreeMap::<String, usize>::new();
    for version in nodes.iter().filter_map(|it| it["status"]["nodeInfo"]["kubeletVersion"].as_str())
    {
        *counts.entry(plain(version)).or_default() += 1;
    }
    let component = |kind, name: &str, version: &str| {
        let newest =
            Some(server.as_str()).filter(|it| version_numbers(it) > version_numbers(version));
        Component::new(kind, name, version, newest)
            .supported_until(support_ends(TargetKind::Existing, version))
    };
    let nodes = counts.iter().map(|(version, count)| {
        component(ComponentKind::Pool, &format!("{count} of the nodes"), version)
    });
    Ok([component(ComponentKind::ControlPlane, name, &server)].into_iter().chain(nodes).collect())
}

/// `1.36.2` of `v1.36.2-eks-1a2b3c`.
fn plain(version: &str) -> String {
    Vec::from_iter(version_numbers(version).iter().take(3).map(u32::to_string)).join(".")
}
