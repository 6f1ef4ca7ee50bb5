//! The version of the control plane, and the version and the image of each pool.

use std::collections::BTreeMap;

use super::AksTarget;
use super::names::pool_address;
use crate::addons::notes::Notes;
use crate::answers::calendar::support_ends;
use crate::answers::{Aks, Version};
use crate::engine::{Fault, Inventory, Live};
use crate::providers::azure::types::{Cluster, Pool};
use crate::providers::azure::upgrades::is_newer_image;
use crate::providers::azure::{Arm, CLUSTER_ADDRESS, discovery, same};
use crate::targets::upgrade::{Component, ComponentKind, POOLS_WAIT_NOTE, Upgrade};

/// What is left out here is left as Azure has it.
pub(super) struct Versions {
    pub control_plane: Option<Version>,
    /// By the pool's name in the answers.
    pub pools: BTreeMap<String, Version>,
    /// By the pool's name in the answers.
    pub images: BTreeMap<String, String>,
    pub wait_note: WaitNote,
}

/// What the run does to the cluster's [`POOLS_WAIT_NOTE`].
pub(super) enum WaitNote {
    Kept,
    Written(Version),
    Removed,
}

/// The key of the cluster's tag that holds that note.
pub(super) fn wait_tag() -> String {
    format!("keelup-{POOLS_WAIT_NOTE}")
}

impl Versions {
    /// For a cluster that does not exist yet.
    pub fn given(aks: &Aks) -> Self {
        let given = aks.version.as_deref().and_then(Version::parse);
        let of_pool = |name: &str| Some((name.to_owned(), given.clone()?));
        let pools = aks.pools().iter().filter_map(|it| of_pool(it.0)).collect();
        Self { control_plane: given, pools, images: BTreeMap::new(), wait_note: WaitNote::Kept }
    }

    /// `channel` is the upgrade channel that the cluster is to have.
    pub fn decide(
        target: &AksTarget,
        inventory: &Inventory,
        channel: &str,
        upgrade: Upgrade,
    ) -> Self {
        let cluster = inventory.at::<Arm<Cluster>>(CLUSTER_ADDRESS);
        let Some(running) = cluster.as_ref().and_then(version_of) else {
            return Self::given(&target.aks);
        };
        let given = target.aks.version.as_deref().and_then(Version::parse);
        let is_overtaken = given.as_ref().is_some_and(|it| has_moved(channel, it, &running));
        let control_plane = if is_overtaken { Some(running.clone()) } else { given.clone() };
        let goal = control_plane.as_ref().unwrap_or(&running);
        let is_raised = running.is_before(goal);

        let note = Notes::of(&target.answers, inventory).and_then(|it| it.get(POOLS_WAIT_NOTE));
        // The note and the answers may each name the same version with or without its patch.
        let standing = note.filter(|note| {
            Version::parse(note).is_some_and(|it| goal.covers(&it) || !is_raised && it.covers(goal))
        });
        let holds = upgrade.holds_pools(note, standing.unwrap_or(&goal.to_string()));

        let (mut pools, mut is_any_behind) = (BTreeMap::new(), false);
        for (name, _) in target.aks.pools() {
            let present = live_pool(inventory, name).as_ref().and_then(version_of);
            is_any_behind |= present.as_ref().is_some_and(|it| it.is_before(goal));
            let version = match present {
                None => control_plane.as_ref(),
                Some(_) if holds => None,
                Some(_) if upgrade.pools && !is_raised => Some(&running),
                Some(present) => {
                    given.as_ref().is_some_and(|it| present.is_before(it)).then_some(goal)
                }
            };
            pools.extend(version.map(|it| (name.to_owned(), it.clone())));
        }
        let wait_note = match holds {
            true if standing.is_none() && is_any_behind => WaitNote::Written(goal.clone()),
            false if note.is_some() && (upgrade.pools || is_raised) => WaitNote::Removed,
            _ => WaitNote::Kept,
        };
        Self { control_plane, pools, images: BTreeMap::new(), wait_note }
    }

    /// Moves each pool to its newest image.
    pub async fn add_images(
        &mut self,
        target: &AksTarget,
        inventory: &Inventory,
    ) -> Result<(), Fault> {
        for (name, _) in target.aks.pools() {
            let Some(pool) = live_pool(inventory, name) else { continue };
            // A pool that changes its version gets the newest image anyway.
            let change = self.pools.get(name).zip(version_of(&pool));
            if change.is_some_and(|(wanted, present)| !wanted.covers(&present)) {
                continue;
            }
            let image = newer_image(target, &pool).await?;
            self.images.extend(image.map(|it| (name.to_owned(), it)));
        }
        Ok(())
    }
}

/// Whether `channel` can have moved a cluster from the version in its answers to `running`.
fn has_moved(channel: &str, given: &Version, running: &Version) -> bool {
    let is_in_reach = match same(channel, "patch") {
        true => given.series() == running.series(),
        false => same(channel, "stable") || same(channel, "rapid"),
    };
    is_in_reach && given.is_before(running)
}

/// The version that a cluster or a pool runs.
pub(super) fn version_of<S>(live: &Live<S>) -> Option<Version> {
    Version::parse(live.outputs.get("version")?)
}

fn live_pool(inventory: &Inventory, name: &str) -> Option<Live<Arm<Pool>>> {
    inventory.at(&pool_address(name))
}

async fn newer_image(target: &AksTarget, pool: &Live<Arm<Pool>>) -> Result<Option<String>, Fault> {
    let Some(present) = pool.outputs.get("image") else { return Ok(None) };
    let newest = discovery::newest_image(&target.azure, &pool.id).await?;
    Ok(is_newer_image(&newest, present).then_some(newest))
}

/// Empty while there is no cluster.
pub(super) async fn components(
    target: &AksTarget,
    inventory: &Inventory,
) -> Result<Vec<Component>, Fault> {
    let Some(cluster) = inventory.at::<Arm<Cluster>>(CLUSTER_ADDRESS) else {
        return Ok(Vec::new());
    };
    let Some(running) = version_of(&cluster) else { return Ok(Vec::new()) };
    let mut offered = discovery::control_plane_upgrades(&target.azure, &cluster.id).await?;
    offered.retain(|it| running.is_before(it) && it.minor <= running.minor + 1);
    let (name, next) = (&target.answers.name, offered.iter().max());
    let mut all = vec![kubernetes(ComponentKind::ControlPlane, name, &running, next)];
    for (name, _) in target.aks.pools() {
        let Some(pool) = live_pool(inventory, name) else { continue };
        if let Some(present) = version_of(&pool) {
            let next = present.is_before(&running).then_some(&running);
            all.push(kubernetes(ComponentKind::Pool, name, &present, next));
        }
        if let Some(image) = pool.outputs.get("image") {
            let next = newer_image(target, &pool).await?;
            all.push(Component::new(ComponentKind::NodeImage, name, image, next.as_deref()));
        }
    }
    Ok(all)
}

fn kubernetes(
    kind: ComponentKind,
    name: &str,
    present: &Version,
    next: Option<&Version>,
) -> Component {
    let (present, next) = (present.to_string(), next.map(Version::to_string));
    Component::new(kind, name, &present, next.as_deref())
        .supported_until(support_ends(super::TARGET, &present))
}
