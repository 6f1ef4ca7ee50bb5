//! The versions that `keelup upgrade` reports.

use futures::future::try_join_all;

use super::{EksTarget, addresses};
use crate::answers::version_numbers;
use crate::engine::{Fault, Inventory, Live};
use crate::providers::aws::Aws;
use crate::providers::aws::eks::{Addon, Cluster, NodeGroup, versions};
use crate::targets::{Component, ComponentKind};

pub(super) async fn all(
    target: &EksTarget,
    inventory: &Inventory,
) -> Result<Vec<Component>, Fault> {
    let Some(cluster) = inventory.at::<Cluster>(addresses::CLUSTER) else { return Ok(Vec::new()) };
    let (aws, running) = (&*target.aws, &cluster.spec.version);
    let (groups, addons) = (inventory.all::<NodeGroup>(), inventory.all::<Addon>());
    let (offered, images, addons) = tokio::try_join!(
        versions::kubernetes(aws),
        try_join_all(Vec::from_iter(groups.iter().map(|it| image(aws, it)))),
        try_join_all(Vec::from_iter(addons.iter().map(|it| addon(aws, it, running)))),
    )?;
    let component = |kind, name: &str, version: &str, newest: Option<&str>| {
        let end =
            offered.iter().find(|it| it.version == version).and_then(|it| it.standard_support_ends);
        Component::new(kind, name, version, newest).supported_until(end)
    };
    // EKS moves one minor version at a time.
    let next = offered.iter().find(|it| version_numbers(&it.version) > version_numbers(running));
    let control_plane =
        component(ComponentKind::ControlPlane, &cluster.id, running, next.map(|it| &*it.version));
    let pools = groups
        .iter()
        .map(|it| component(ComponentKind::Pool, pool_name(it), &it.spec.version, Some(running)));
    Ok([control_plane].into_iter().chain(pools).chain(images).chain(addons).collect())
}

/// A group that has replaced another has a longer name than its pool.
fn pool_name(group: &Live<NodeGroup>) -> &str {
    group.address().and_then(|it| it.as_str().split_once('.')).map_or(&group.id, |it| it.1)
}

async fn image(aws: &Aws, group: &Live<NodeGroup>) -> Result<Component, Fault> {
    let newer = versions::newer_image(aws, &group.spec).await?;
    let release = group.spec.release_version.as_deref().unwrap_or_default();
    Ok(Component::new(ComponentKind::NodeImage, pool_name(group), release, newer.as_deref()))
}

async fn addon(aws: &Aws, addon: &Live<Addon>, kubernetes: &str) -> Result<Component, Fault> {
    let (offered, version) =
        (versions::addon(aws, &addon.id, kubernetes).await?, &addon.spec.version);
    // keelup does not move one that someone else installed, so the report says whose it is.
    let name = if addon.address().is_some() {
        addon.id.clone()
    } else {
        format!("{} (not keelup's)", addon.id)
    };
    Ok(Component::new(
        ComponentKind::Addon,
        &name,
        version,
        offered.choose(Some(version)).map(String::as_str),
    ))
}
