//! How AKS's versions, node images and upgrade channels are compared and sent.

use serde_json::Value;

use super::document::{merge, nested};
use super::{same, text};
use crate::answers::{Version, version_numbers};

pub const CHANNEL: &str = "/properties/autoUpgradeProfile/upgradeChannel";
pub const NO_CHANNEL: &str = "none";
pub const IMAGE_FIELD: &str = "properties.nodeImageVersion";
pub const UPGRADE_IMAGE_ACTION: &str =
    "Microsoft.ContainerService/managedClusters/agentPools/upgradeNodeImageVersion/action";

/// Pointers to the version that was asked for, which may name no patch, and to the one that runs.
type VersionFields = [&'static str; 2];
const OF_CLUSTER: VersionFields =
    ["/properties/kubernetesVersion", "/properties/currentKubernetesVersion"];
const OF_POOL: VersionFields =
    ["/properties/orchestratorVersion", "/properties/currentOrchestratorVersion"];

pub fn has_channel(cluster: &Value) -> bool {
    !["", NO_CHANNEL].iter().any(|it| same(it, text(cluster, CHANNEL)))
}

/// An image's name ends in the date and the number of its release.
pub fn is_newer_image(image: &str, than: &str) -> bool {
    version_numbers(image) > version_numbers(than)
}

pub(super) fn respell_cluster(found: &mut Value, wanted: &Value) {
    respell_version(found, wanted, OF_CLUSTER);
    if text(found, CHANNEL).is_empty() {
        merge(found, &nested("properties.autoUpgradeProfile.upgradeChannel", NO_CHANNEL.into()));
    }
}

pub(super) fn respell_pool(found: &mut Value, wanted: &Value) {
    const IMAGE: &str = "/properties/nodeImageVersion";
    respell_version(found, wanted, OF_POOL);
    // AKS moves to its newest image, which may have been released since the plan.
    if let Some(image) = wanted.pointer(IMAGE)
        && !is_newer_image(text(wanted, IMAGE), text(found, IMAGE))
    {
        merge(found, &nested(IMAGE_FIELD, image.clone()));
    }
}

/// A minor version stands for whichever patch the resource is on.
fn respell_version(found: &mut Value, wanted: &Value, [asked, running]: VersionFields) {
    let Some(goal) = Version::parse(text(wanted, asked)) else { return };
    let present = [asked, running].map(|pointer| Version::parse(text(found, pointer)));
    let is_reached = present.iter().flatten().any(|it| goal.covers(it));
    let [_, running] = present;
    let shown = if is_reached { Some(goal) } else { running };
    if let Some((field, shown)) = found.pointer_mut(asked).zip(shown) {
        *field = shown.to_string().into();
    }
}

/// With a channel, AKS upgrades a control plane only in one request with all its pools.
pub(super) fn take_pools_along(cluster: &mut Value, found: &Value) {
    let [asked, running] = OF_CLUSTER;
    let Some(goal) = Version::parse(text(cluster, asked)) else { return };
    let is_raised = Version::parse(text(found, running)).is_some_and(|it| it.is_before(&goal));
    if is_raised
        && (has_channel(found) || has_channel(cluster))
        && let Some(Value::Array(pools)) = cluster.pointer_mut("/properties/agentPoolProfiles")
    {
        let version = nested("orchestratorVersion", goal.to_string().into());
        pools.iter_mut().for_each(|pool| merge(pool, &version));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_cluster_that_names_no_channel_has_none_and_runs_a_patch_of_its_minor() {
        let versions = json!({"kubernetesVersion": "1.35", "currentKubernetesVersion": "1.35.1"});
        for (wanted, shown) in [("1.35", "1.35"), ("1.35.1", "1.35.1"), ("1.35.2", "1.35.1")] {
            let mut found = json!({"properties": versions});
            respell_cluster(&mut found, &json!({"properties": {"kubernetesVersion": wanted}}));
            assert_eq!([text(&found, OF_CLUSTER[0]), text(&found, CHANNEL)], [shown, NO_CHANNEL]);
        }
    }
}
