//! A cluster's agent pools.

use serde_json::{Value, json};

use super::{Kind, Link, Place, Style, cluster, cluster_network, kind, network};
use crate::azure::{
    catalog,
    document::{Document, fits},
    draft::{Draft, check_tags},
    error::{Answer, invalid, require, rule},
    id::Id,
    sizes::{self, Size},
    store::Store,
    versions::{self, Version},
};

const TAINT: &str = r"[\w./-]+(=[\w.-]*)?:(NoSchedule|PreferNoSchedule|NoExecute)";
const SPOT_LABEL: &str = "kubernetes.azure.com/scalesetpriority";
const SURGE: &str = "properties.upgradeSettings.maxSurge";
pub const IMAGE: &str = "properties.nodeImageVersion";

pub static POOL: Kind = Kind {
    versions: cluster::API_VERSIONS,
    names: "[a-z][a-z0-9]{0,11}",
    place: Place::Parent,
    writing: Style::Polled,
    deleting: Style::Polled,
    seconds: 180,
    busy: (409, "OperationNotAllowed"),
    etag: Some("properties.eTag"),
    honours_conditions: true,
    lowers_group: true,
    lingers: true,
    fixed: &[
        "properties.vmSize",
        "properties.osDiskSizeGB",
        "properties.osDiskType",
        "properties.maxPods",
        "properties.availabilityZones",
        "properties.vnetSubnetID",
        "properties.proximityPlacementGroupID",
        "properties.osType",
        "properties.enableEncryptionAtHost",
        "properties.scaleSetPriority",
        "properties.spotMaxPrice",
    ],
    links: &[
        network::joins_subnet("properties.vnetSubnetID"),
        Link {
            path: "properties.proximityPlacementGroupID",
            to: "Microsoft.Compute/proximityPlacementGroups",
            action: "Microsoft.Compute/proximityPlacementGroups/write",
            is_regional: true,
        },
    ],
    check,
    ..kind!("Microsoft.ContainerService/managedClusters/agentPools")
};

/// The subnets of a cluster's pools. There are none if AKS made the network.
pub fn subnets(store: &Store, cluster: &Id) -> Vec<Id> {
    let pools = store.children(cluster, &POOL).into_iter();
    let ids = pools.map(|pool| pool.document.text("properties.vnetSubnetID"));
    ids.filter(|id| !id.is_empty()).map(Id::new).collect()
}

pub fn is_spot(pool: &Value) -> bool {
    pool.text("properties.scaleSetPriority") == "Spot"
}

pub fn check_system_pool(store: &Store, cluster: &Id, going: Option<&Id>) -> Answer<()> {
    let mut staying = store.children(cluster, &POOL).into_iter().filter(|it| Some(&it.id) != going);
    let has_one = staying.any(|it| it.document.text("properties.mode") == "System");
    require(has_one, "MustDefineAtLeastOneSystemPool", "A cluster needs a system pool.")
}

fn check(draft: &mut Draft) -> Answer<()> {
    let cluster = draft.parent().clone();
    let profile = cluster.at("properties.networkProfile");
    let size = check_size(draft, cluster.text("location"))?;
    let max_pods = match profile.text("networkPlugin") {
        "kubenet" => 110,
        _ if cluster_network::is_flat(profile) => 30,
        _ => 250,
    };
    draft.inherit("properties.count");
    draft.default_properties(json!({
        "count": draft.document.at("properties.minCount").as_i64().unwrap_or(1),
        "mode": "User",
        "type": "VirtualMachineScaleSets",
        "osType": "Linux",
        "osSKU": "Ubuntu",
        "osDiskSizeGB": 128,
        "osDiskType": if size.has_local_disk { "Ephemeral" } else { "Managed" },
        "kubeletDiskType": "OS",
        "maxPods": max_pods,
        "enableAutoScaling": false,
        "enableFIPS": false,
        "enableEncryptionAtHost": false,
        "enableNodePublicIP": false,
        "scaleDownMode": "Delete",
        "powerState": {"code": "Running"},
    }));
    draft.one_of("properties.mode", "System User")?;
    draft.one_of("properties.osType", "Linux")?;
    draft.one_of(
        "properties.osDiskType",
        if size.has_local_disk { "Managed Ephemeral" } else { "Managed" },
    )?;
    draft.between("properties.osDiskSizeGB", 0..=2048)?;
    draft.between("properties.maxPods", 10..=250)?;
    check_counts(draft, &size)?;
    check_priority(draft)?;
    check_markings(&draft.document)?;
    check_version(draft, &cluster)?;
    check_network(draft, profile)?;
    check_quota(draft, &size, cluster.text("location"))
}

fn check_size(draft: &Draft, location: &str) -> Answer<Size> {
    let own = draft.document.at("properties");
    let name = own.text("vmSize");
    let size = sizes::find(name).filter(|it| !draft.is_new() || !it.is_restricted(draft.settings));
    let message =
        format!("The VM size of {name} is not allowed in your subscription in '{location}'.");
    let size = size.ok_or_else(|| invalid("BadRequest", message))?;
    let (zones, open) =
        (own.texts("availabilityZones"), catalog::open_zones(draft.settings, location));
    let message = format!("The zones that {name} supports in {location} are '{}'.", open.join(","));
    let is_offered = !draft.is_new() || zones.iter().all(|zone| open.contains(zone));
    require(is_offered, "AvailabilityZoneNotSupported", message)?;
    let message = "A pool in a proximity placement group spans one zone at most.";
    rule(zones.len() <= 1 || !own.has("proximityPlacementGroupID"), message)?;
    if own.flag("enableEncryptionAtHost") {
        let message = "The feature Microsoft.Compute/EncryptionAtHost is not registered.";
        let code = "SubscriptionNotEnabledEncryptionAtHost";
        require(draft.settings.host_encryption_registered, code, message)?;
        rule(size.encrypts_at_host, format!("{name} does not support encryption at host."))?;
    }
    Ok(size)
}

fn check_counts(draft: &Draft, size: &Size) -> Answer<()> {
    let own = draft.document.at("properties");
    let is_system = own.text("mode") == "System";
    let least = i64::from(is_system);
    let count = draft.between("properties.count", least..=1000)?;
    if own.flag("enableAutoScaling") {
        draft.between("properties.minCount", least..=count)?;
        draft.between("properties.maxCount", count..=1000)?;
    } else {
        let message = "minCount and maxCount need enableAutoScaling.";
        rule(!own.has("minCount") && !own.has("maxCount"), message)?;
    }
    if is_system {
        let is_fit = size.cpus >= 2 && size.memory_gb >= 4 && !size.name.starts_with("Standard_B");
        rule(is_fit, format!("A system pool cannot have the size {}.", size.name))?;
        rule(!is_spot(&draft.document), "A system pool cannot be Spot.")?;
    } else if draft.before.text("properties.mode") == "System" {
        check_system_pool(draft.store, &draft.id.parent(), Some(draft.id))?;
    }
    Ok(())
}

fn check_priority(draft: &mut Draft) -> Answer<()> {
    if !is_spot(&draft.document) {
        draft.default_properties(json!({"upgradeSettings": {"maxSurge": "10%"}}));
        draft.matching(SURGE, r"[1-9]\d*|([1-9]\d?|100)%")?;
        return rule(
            !draft.document.has("properties.spotMaxPrice"),
            "Only Spot pools have a price.",
        );
    }
    rule(!draft.document.has(SURGE), "A Spot pool cannot have a surge.")?;
    draft.default_properties(json!({
        "spotMaxPrice": -1.0,
        "scaleSetEvictionPolicy": "Delete",
        "nodeLabels": {SPOT_LABEL: "spot"},
    }));
    let price = draft.document.at("properties.spotMaxPrice").as_f64();
    rule(price.is_some_and(|it| it > 0.0 || it == -1.0), "spotMaxPrice must be -1 or above zero.")?;
    let taint = format!("{SPOT_LABEL}=spot:NoSchedule");
    let mut taints = draft.document.texts("properties.nodeTaints");
    taints.retain(|it| *it != taint);
    taints.push(&taint);
    let taints = json!(taints);
    draft.document.set("properties.nodeTaints", taints);
    Ok(())
}

fn check_markings(document: &Value) -> Answer<()> {
    let pool = document.at("properties");
    check_tags(pool.at("tags"))?;
    for taint in pool.texts("nodeTaints") {
        rule(fits(TAINT, taint), format!("The taint '{taint}' is not key=value:Effect."))?;
    }
    for (key, value) in pool.entries("nodeLabels") {
        let is_reserved = fits(r"(kubernetes\.azure\.com|kubernetes\.io)/.*", key)
            && !(key == SPOT_LABEL && is_spot(document));
        rule(!is_reserved && value.is_string(), format!("The label '{key}' is not allowed."))?;
    }
    Ok(())
}

fn check_version(draft: &mut Draft, cluster: &Value) -> Answer<()> {
    draft.inherit("properties.orchestratorVersion");
    draft.default_properties(
        json!({"orchestratorVersion": cluster.at("properties.kubernetesVersion")}),
    );
    let control_plane = Version::parse(cluster.text("properties.currentKubernetesVersion"));
    let present = Version::parse(draft.before.text("properties.currentOrchestratorVersion"));
    let asked = draft.document.text("properties.orchestratorVersion");
    let running = present.filter(|it| it.is_named_by(asked)).or(control_plane);
    let version = Some(versions::resolve(draft.settings, asked, running)?);
    let message = format!("Version {asked} is newer than the control plane's, or a downgrade.");
    let is_between = present <= version && version <= control_plane;
    require(is_between, "NodePoolMcVersionIncompatible", message)?;
    let current = version.map(|it| it.to_string());
    draft.document.set("properties.currentOrchestratorVersion", current);
    check_image(draft, cluster, present != version)
}

/// A new or upgraded pool gets the newest image. Naming another is a rollback, which is not served.
fn check_image(draft: &mut Draft, cluster: &Value, has_new_version: bool) -> Answer<()> {
    draft.inherit(IMAGE);
    let is_kept = draft.document.at(IMAGE) == draft.before.at(IMAGE);
    rule(is_kept, "Only values from recentlyUsedVersions are allowed for nodeImageVersion.")?;
    if has_new_version {
        draft.document.set(IMAGE, cluster::newest_image(cluster));
    }
    Ok(())
}

fn check_network(draft: &Draft, profile: &Value) -> Answer<()> {
    let subnet_of = |pool: &Value| Id::new(pool.text("properties.vnetSubnetID"));
    let subnet = subnet_of(&draft.document);
    let is_together = draft.siblings(&POOL).all(|it| subnet_of(it).parent() == subnet.parent());
    rule(is_together, "All pools must be in the same virtual network.")?;
    if !draft.document.has("properties.vnetSubnetID") {
        let outbound = profile.text("outboundType");
        return rule(
            !outbound.starts_with("user"),
            format!("{outbound} needs a subnet of your own."),
        );
    }
    cluster_network::check_subnet(draft.store, profile, &subnet)?;
    // One node more than the count, for the surge of an upgrade.
    let addresses = |pool: &Value| match cluster_network::is_flat(profile) {
        true => (pool.number("properties.count") + 1) * (pool.number("properties.maxPods") + 1),
        false => pool.number("properties.count"),
    };
    let others: i64 =
        draft.siblings(&POOL).filter(|it| subnet_of(it) == subnet).map(addresses).sum();
    let needed = others + addresses(&draft.document);
    let range = network::range_of(draft.store.document(&subnet))?;
    let room = (1_i64 << (32 - range.prefix_len())) - 5;
    let message = format!("The pools need {needed} addresses, and {range} has {room}.");
    require(needed <= room, "InsufficientSubnetSize", message)
}

fn check_quota(draft: &Draft, size: &Size, location: &str) -> Answer<()> {
    let more = draft.document.number("properties.count") - draft.before.number("properties.count");
    let more = more * i64::from(size.cpus);
    for quota in size.quotas(&draft.document) {
        let left = catalog::limit(draft.settings, quota)
            - sizes::cpus_in_use(draft.store, location, quota);
        let message = format!(
            "The pool needs {more} more vCPUs of {quota} in {location}, and {left} are left."
        );
        require(more <= left.max(0), "QuotaExceeded", message)?;
    }
    Ok(())
}
