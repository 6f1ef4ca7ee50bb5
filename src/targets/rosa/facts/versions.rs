//! Settles the version of the control plane and of each pool.

use std::collections::BTreeMap;

use crate::addons::notes::Notes;
use crate::answers::calendar::support_ends;
use crate::answers::{Channel, POOL_VERSION_LAG, Rosa, TargetKind, Version, version_floors, word};
use crate::engine::{Fault, Finding, Inventory, Live};
use crate::providers::ocm::discovery::{self, Release};
use crate::providers::ocm::{Cluster, NodePools, Part};
use crate::targets::aws::facts::Found;
use crate::targets::rosa::names::pool_name;
use crate::targets::rosa::{RosaTarget, key};
use crate::targets::upgrade::{Component, ComponentKind, POOLS_WAIT_NOTE, Upgrade};

const SHOWN: usize = 8;

pub struct Versions {
    pub control_plane: String,
    /// By name, the versions of the pools that the answers pin or that an upgrade moves or holds.
    pub pools: BTreeMap<String, String>,
    /// The control plane's version, if the pools do not follow it there yet.
    pub pools_wait_at: Option<String>,
}

impl Versions {
    pub fn placeholders(rosa: &Rosa) -> Self {
        let held = rosa
            .node_pools
            .iter()
            .filter_map(|(name, pool)| Some((name.clone(), pool.version.clone()?)));
        let control_plane =
            rosa.version.clone().unwrap_or_else(|| "<Red Hat's default>".to_owned());
        Self { control_plane, pools: held.collect(), pools_wait_at: None }
    }

    pub async fn discover(
        target: &RosaTarget,
        inventory: &Inventory,
        cluster: Option<&Live<Cluster>>,
        asked: Upgrade,
    ) -> Found<Self> {
        let mut findings = Vec::new();
        match settle(target, inventory, cluster, asked, &mut findings).await {
            Ok(fact) => Found { fact, findings },
            Err(fault) => Found::missing("the OpenShift versions", &fault),
        }
    }
}

async fn settle(
    target: &RosaTarget,
    inventory: &Inventory,
    cluster: Option<&Live<Cluster>>,
    asked: Upgrade,
    findings: &mut Vec<Finding>,
) -> Result<Option<Versions>, Fault> {
    let rosa = &target.rosa;
    let of_channel = rosa.channel.as_deref().and_then(Channel::parse);
    let group = &channel_group(rosa, cluster);
    let mut releases = discovery::releases(&target.rosa_client, group).await?;

    let current = cluster.and_then(version_of);
    let wanted = rosa.version.as_deref().and_then(Version::parse);
    let chosen = match (&current, &wanted) {
        (Some(current), None) => Ok(current.clone()),
        (Some(current), Some(wanted)) if wanted.covers(current) => Ok(current.clone()),
        (Some(current), Some(wanted)) => {
            upgrade(current, wanted, &upgrades_from(target, current, group, &releases).await?)
        }
        (None, _) => {
            // A channel also has the older releases that can be upgraded into it.
            let in_channel = |it: &Release| {
                of_channel.as_ref().is_none_or(|channel| {
                    it.channels.contains(&channel.to_string())
                        && (wanted.is_some() || it.version.series() == channel.series)
                })
            };
            let (offered, others): (Vec<_>, Vec<_>) = releases.into_iter().partition(in_channel);
            let chosen = first_version(wanted.as_ref(), &offered);
            releases = offered.into_iter().chain(others).collect();
            chosen
        }
    };
    let version = match chosen {
        Ok(version) => version,
        Err(finding) => {
            findings.push(finding.about(key(if wanted.is_none() { "channel" } else { "version" })));
            return Ok(None);
        }
    };
    for (option, floor) in version_floors(&target.answers, rosa) {
        if version.is_before(&floor) {
            let message = format!("needs OpenShift {floor} or later, not {version}");
            findings.push(Finding::error(message, "raise target.rosa.version").about(option));
        }
    }

    let (existing, mut pools) = (inventory.all::<Part<NodePools>>(), BTreeMap::new());
    for (name, pool) in &rosa.node_pools {
        let Some(wanted) = pool.version.as_deref().and_then(Version::parse) else { continue };
        let current = existing.iter().find(|it| pool_name(it) == name).and_then(version_of_pool);
        match pool_version(&wanted, current, &version, &releases) {
            Ok(version) => drop(pools.insert(name.clone(), version.to_string())),
            Err(finding) => {
                findings.push(finding.about(key(&format!("node_pools.{name}.version"))))
            }
        }
    }
    let control_plane = version.to_string();
    let note = Notes::of(&target.answers, inventory).and_then(|it| it.get(POOLS_WAIT_NOTE));
    let holds_pools = asked.holds_pools(note, &control_plane);
    for (name, current) in
        existing.iter().filter_map(|it| Some((pool_name(it), version_of_pool(it)?)))
    {
        let wanted = match asked {
            Upgrade { pools: true, .. } => version.clone(),
            Upgrade { node_images: true, .. } => newest_patch(&current, &version, &releases),
            _ if holds_pools => current,
            _ => continue,
        };
        pools.entry(name.to_owned()).or_insert_with(|| wanted.to_string());
    }
    Ok(Some(Versions {
        pools_wait_at: holds_pools.then(|| control_plane.clone()),
        control_plane,
        pools,
    }))
}

pub async fn components(
    target: &RosaTarget,
    inventory: &Inventory,
) -> Result<Vec<Component>, Fault> {
    let cluster = inventory.at::<Cluster>(Cluster::ADDRESS);
    let Some(current) = cluster.as_ref().and_then(version_of) else { return Ok(Vec::new()) };
    let group = &channel_group(&target.rosa, cluster.as_ref());
    let releases = discovery::releases(&target.rosa_client, group).await?;
    let possible = upgrades_from(target, &current, group, &releases).await?;
    let component = |kind, name: &str, version: &Version, newest: &Version| {
        let version = version.to_string();
        Component::new(kind, name, &version, Some(&newest.to_string()))
            .supported_until(support_ends(TargetKind::Rosa, &version))
    };
    let newest = possible.iter().max().unwrap_or(&current);
    let mut all =
        vec![component(ComponentKind::ControlPlane, &target.answers.name, &current, newest)];
    for pool in inventory.all::<Part<NodePools>>() {
        let Some(version) = version_of_pool(&pool) else { continue };
        let patch = newest_patch(&version, &current, &releases);
        all.push(component(ComponentKind::Pool, pool_name(&pool), &version, &current));
        all.push(
            component(ComponentKind::NodeImage, pool_name(&pool), &version, &patch)
                .supported_until(None),
        );
    }
    Ok(all)
}

fn version_of(cluster: &Live<Cluster>) -> Option<Version> {
    Version::parse(cluster.spec.0.get("version").as_str()?)
}

fn version_of_pool(pool: &Live<Part<NodePools>>) -> Option<Version> {
    Version::parse(pool.spec.document.get("version").as_str()?)
}

fn channel_group(rosa: &Rosa, cluster: Option<&Live<Cluster>>) -> String {
    let of_channel = || Some(Channel::parse(rosa.channel.as_ref()?)?.group);
    let running = || Some(cluster?.spec.0.get("channel_group").as_str()?.to_owned());
    rosa.channel_group
        .as_ref()
        .map(word)
        .or_else(of_channel)
        .or_else(running)
        .unwrap_or_else(|| "stable".to_owned())
}

async fn upgrades_from(
    target: &RosaTarget,
    current: &Version,
    group: &str,
    releases: &[Release],
) -> Result<Vec<Version>, Fault> {
    let release = discovery::release(&target.rosa_client, current, group).await?;
    // The list also has versions that are only for Classic.
    let mut possible = release.map(|it| it.upgrades).unwrap_or_default();
    possible.retain(|version| releases.iter().any(|it| it.version == *version));
    Ok(possible)
}

/// A node's image comes with its patch release, and no pool may be ahead of the control plane.
fn newest_patch(pool: &Version, control_plane: &Version, releases: &[Release]) -> Version {
    let all = releases.iter().map(|it| &it.version).chain([control_plane, pool]);
    all.filter(|it| it.series() == pool.series() && *it <= control_plane)
        .max()
        .unwrap_or(pool)
        .clone()
}

fn newest<'a>(versions: impl Iterator<Item = &'a Version>) -> String {
    let mut versions: Vec<&Version> = versions.collect();
    versions.sort_by(|a, b| b.cmp(a));
    let shown: Vec<String> = versions.iter().take(SHOWN).map(ToString::to_string).collect();
    if shown.is_empty() { "none".to_owned() } else { shown.join(", ") }
}

fn first_version(wanted: Option<&Version>, offered: &[Release]) -> Result<Version, Finding> {
    let chosen = match wanted {
        Some(wanted) => offered.iter().rfind(|it| wanted.covers(&it.version)),
        None => offered.iter().rfind(|it| it.is_default).or(offered.last()),
    };
    chosen.map(|it| it.version.clone()).ok_or_else(|| {
        let fix = format!(
            "use one of the newest versions in this channel: {}",
            newest(offered.iter().map(|it| &it.version))
        );
        Finding::error("matches no version that ROSA offers for a hosted control plane", fix)
    })
}

fn upgrade(current: &Version, wanted: &Version, possible: &[Version]) -> Result<Version, Finding> {
    if wanted.is_before(current) {
        return Err(downgrade(current));
    }
    possible.iter().filter(|it| wanted.covers(it)).max().cloned().ok_or_else(|| {
        let fix =
            format!("first upgrade to one of the available versions: {}", newest(possible.iter()));
        Finding::error(format!("is {wanted}, which {current} cannot be upgraded to"), fix)
    })
}

fn downgrade(current: &Version) -> Finding {
    Finding::error(
        format!("is older than the running version {current}, and downgrades are not supported"),
        format!("use {current} or later"),
    )
}

fn pool_version(
    wanted: &Version,
    current: Option<Version>,
    control_plane: &Version,
    releases: &[Release],
) -> Result<Version, Finding> {
    let fits = |version: &Version| {
        version <= control_plane && version.minor + POOL_VERSION_LAG >= control_plane.minor
    };
    let offered =
        || releases.iter().map(|it| &it.version).chain([control_plane]).filter(|it| fits(it));
    match current {
        Some(current) if wanted.is_before(&current) => Err(downgrade(&current)),
        Some(current) if wanted.covers(&current) && fits(&current) => Ok(current),
        _ => offered().filter(|it| wanted.covers(it)).max().cloned().ok_or_else(|| {
            let message = format!(
                "is {wanted}, which a pool cannot run with a control plane at {control_plane}"
            );
            Finding::error(message, format!("use one of: {}", newest(offered())))
        }),
    }
}
