//! Upgrades of the control plane and of pools, and the agreements that they wait for.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Collection, node_pools, store::Change};
use crate::{
    ocm::{
        cluster::Cluster,
        document::{Field, link, now},
        error::{Answer, OcmError, invalid, require},
        request::Request,
        shape::{
            ID,
            Shape::{Flag, Kind, OneOf, Text, Time},
        },
        versions::{self, Release},
    },
    timer::Timer,
};

pub const OF_CONTROL_PLANE: &str = "control_plane/upgrade_policies";
const UPGRADE_S: u32 = 900;

#[rustfmt::skip]
pub const CONTROL_PLANE_POLICIES: Collection = Collection {
    route: OF_CONTROL_PLANE,
    noun: "",
    shape: Kind("ControlPlaneUpgradePolicy", &[
        ("upgrade_type*", OneOf(&["ControlPlane"])),
        ("schedule_type*", OneOf(&["manual"])),
        ("version*", Text),
        ("next_run*", Time),
        ("cluster_id", Text),
        ("enable_minor_version_upgrades", Flag),
    ]),
    methods: &["POST", "DELETE"],
    changeable: &[],
    unique: "",
};

#[rustfmt::skip]
pub const POOL_POLICIES: Collection = Collection {
    route: "node_pools/{id}/upgrade_policies",
    shape: Kind("NodePoolUpgradePolicy", &[
        ("upgrade_type*", OneOf(&["NodePool"])),
        ("schedule_type*", OneOf(&["manual"])),
        ("version*", Text),
        ("next_run*", Time),
        ("cluster_id", Text),
        ("node_pool_id", Text),
        ("enable_minor_version_upgrades", Flag),
    ]),
    ..CONTROL_PLANE_POLICIES
};

pub const AGREEMENTS: Collection = Collection {
    route: "gate_agreements",
    shape: Kind("VersionGateAgreement", &[("version_gate*", Kind("VersionGate", ID))]),
    ..CONTROL_PLANE_POLICIES
};

fn is_agreed(cluster: &Cluster, gate: &Value) -> bool {
    cluster.parts.list(AGREEMENTS.route).iter().any(|it| it["version_gate"]["id"] == gate["id"])
}

pub fn admit_agreement(cluster: &Cluster, agreement: &mut Value) -> Answer<()> {
    let id = agreement["version_gate"]["id"].text();
    let gate = versions::gates(&cluster.account.settings()).into_iter().find(|it| it["id"] == id);
    let gate = gate.ok_or_else(|| invalid(format!("Version gate '{id}' does not exist")))?;
    require(!is_agreed(cluster, &gate), format!("Version gate '{id}' is already agreed to"))?;
    agreement["version_gate"] = gate;
    agreement["agreed_timestamp"] = now().into();
    Ok(())
}

pub fn admit_policy(
    cluster: &mut Cluster,
    path: &str,
    policy: &mut Value,
    request: &Request,
) -> Answer<()> {
    require(cluster.parts.list(path).is_empty(), "An upgrade is already scheduled")?;
    let next_run: Timestamp = policy["next_run"].text().parse().map_err(invalid)?;
    let wait_s = u32::try_from(next_run.duration_since(Timestamp::now()).as_secs());
    let wait_s = wait_s.map_err(|_| invalid("Attribute 'next_run' must be in the future"))?;
    let target: Release = policy["version"].text().parse()?;
    if path == OF_CONTROL_PLANE {
        check_control_plane(cluster, target)?;
    } else {
        let pool = cluster.parts.get(node_pools::PATH, request.id(1))?;
        versions::offered(&cluster.account.settings(), &target.id_in("stable"))?;
        require(target > Release::of(&pool["version"])?, format!("{target} is not an upgrade"))?;
        node_pools::check_skew(target, cluster.release()?)?;
        policy["node_pool_id"] = request.id(1).into();
    }
    policy["cluster_id"] = cluster.id.as_str().into();
    policy["creation_timestamp"] = now().into();
    policy["state"] = json!({"kind": "UpgradePolicyState", "value": "scheduled"});
    if !request.is_dry_run() {
        let timer = Timer::start(&cluster.account, wait_s.saturating_add(UPGRADE_S));
        cluster.parts.begin(path, policy["id"].text(), Change::Upgrade, timer);
    }
    Ok(())
}

fn check_control_plane(cluster: &Cluster, target: Release) -> Answer<()> {
    let (settings, current) = (cluster.account.settings(), cluster.release()?);
    require(
        cluster.describe()["version"]["available_upgrades"].items().contains(&json!(target)),
        format!("{target} is not an available upgrade from {current}"),
    )?;
    versions::offered(&settings, &target.id_in("stable"))?;
    for pool in cluster.parts.list(node_pools::PATH) {
        node_pools::check_skew(Release::of(&pool["version"])?, target)?;
    }
    let mut details = versions::gates(&settings);
    details.retain(|it| it["version_raw_id_prefix"] == target.minor() && !is_agreed(cluster, it));
    if details.is_empty() || current.minors_behind(target) == 0 {
        return Ok(());
    }
    Err(OcmError {
        details,
        ..invalid("There are missing version gate agreements for the cluster")
    })
}

/// A manual policy is removed once it has been carried out.
pub fn finish(cluster: &mut Cluster, path: &str, id: &str) -> Answer<()> {
    // Its pool may have gone in the same round.
    let Ok(policy) = cluster.parts.get(path, id).cloned() else { return Ok(()) };
    let target: Release = policy["version"].text().parse()?;
    let version = target.id_in(cluster.channel_group());
    if let Some(pool) = policy["node_pool_id"].as_str() {
        cluster.parts.get_mut(node_pools::PATH, pool)?["version"] =
            link("Version", "versions", &version);
    } else {
        cluster.document["version"]["id"] = version.into();
    }
    cluster.parts.remove(path, id);
    Ok(())
}
