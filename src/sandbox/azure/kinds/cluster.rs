//! Managed clusters, and the node resource group that AKS creates for each.

use serde_json::{Value, json};

use super::{
    GROUP, Inline, Kind, Link, Omitted, Style, cluster_network,
    identity::IDENTITY,
    kind, monitor,
    network::{self, ADDRESS, ROUTE_TABLE},
    pool::{self, POOL},
};
use crate::azure::{
    document::{Document, GUID, fits, new_guid},
    draft::Draft,
    error::{Answer, require, rule},
    id::Id,
    sign_in::{CLIENT, OPERATOR, TENANT},
    store::{HIDDEN, Store, group_id},
    versions::{self, Version},
};

pub const API_VERSIONS: &str = "2026-05-01 2026-09-01";
/// How many node images have been released since the cluster was created.
pub const IMAGE_RELEASE: &str = "hidden.image_release";
const CHANNEL: &str = "properties.autoUpgradeProfile.upgradeChannel";

pub static CLUSTER: Kind = Kind {
    versions: API_VERSIONS,
    names: r"[a-zA-Z0-9]([\w-]{0,61}[a-zA-Z0-9])?",
    writing: Style::Polled,
    deleting: Style::Polled,
    seconds: 360,
    busy: (409, "OperationNotAllowed"),
    etag: Some("eTag"),
    honours_conditions: true,
    lowers_group: true,
    fixed: &[
        "properties.dnsPrefix",
        "properties.fqdnSubdomain",
        "properties.nodeResourceGroup",
        "properties.enableRBAC",
        "properties.diskEncryptionSetID",
        "properties.linuxProfile.adminUsername",
        "properties.networkProfile.serviceCidr",
        "properties.networkProfile.dnsServiceIP",
        "properties.networkProfile.podCidr",
        "properties.apiServerAccessProfile.enablePrivateCluster",
        "properties.apiServerAccessProfile.privateDNSZone",
    ],
    links: &[
        Link {
            path: "identity.userAssignedIdentities",
            to: "Microsoft.ManagedIdentity/userAssignedIdentities",
            action: "Microsoft.ManagedIdentity/userAssignedIdentities/assign/action",
            is_regional: false,
        },
        Link {
            action: "Microsoft.OperationalInsights/workspaces/sharedkeys/read",
            ..monitor::sends_to_workspace(
                "properties.addonProfiles.omsagent.config.logAnalyticsWorkspaceResourceID",
            )
        },
    ],
    inline: Some(Inline {
        path: "properties.agentPoolProfiles",
        kind: &POOL,
        omitted: Omitted::Kept,
        is_flat: true,
    }),
    check,
    follow_up,
    ..kind!("Microsoft.ContainerService/managedClusters")
};

/// Only ever listed among its group's resources.
pub static DISK: Kind = Kind { versions: "2024-03-02", ..kind!("Microsoft.Compute/disks") };

/// Gives each cluster the disks that its storage driver would have made for volumes.
pub fn provide_disks(store: &mut Store, names: &[String]) {
    let clusters: Vec<_> = store.of_kind(&CLUSTER).filter(|_| !names.is_empty()).cloned().collect();
    for cluster in clusters {
        let group = group_id(cluster.document.text("properties.nodeResourceGroup"));
        for name in names {
            let id = Id::new(&format!("{group}/providers/{}/{name}", DISK.name));
            let document = json!({"location": cluster.document.at("location")});
            store.provide(&cluster.id, &id, &DISK, document);
        }
    }
}

/// The object id that the cluster acts as.
pub fn principal(cluster: &Value) -> &str {
    match cluster.entries("identity.userAssignedIdentities").next() {
        Some((_, identity)) => identity.text("principalId"),
        None if cluster.text("properties.servicePrincipalProfile.clientId") == CLIENT => OPERATOR,
        None => cluster.text("identity.principalId"),
    }
}

pub fn newest_image(cluster: &Value) -> String {
    format!("AKSUbuntu-2204gen2containerd-202601.07.{}", cluster.number(IMAGE_RELEASE))
}

fn check(draft: &mut Draft) -> Answer<()> {
    let unique = format!("{:08x}", fastrand::u32(..));
    draft.inherit(HIDDEN);
    draft.document.fill(json!({"sku": {"name": "Base", "tier": "Free"}, "kind": "Base"}));
    draft.default_properties(json!({
        "enableRBAC": true,
        "supportPlan": "KubernetesOfficial",
        "disableLocalAccounts": false,
        "oidcIssuerProfile": {"enabled": false},
        "securityProfile": {},
        "autoUpgradeProfile": {"nodeOSUpgradeChannel": "NodeImage"},
        "storageProfile": {"diskCSIDriver": {"enabled": true}, "fileCSIDriver": {"enabled": true}},
        "maxAgentPools": 100,
        "powerState": {"code": "Running"},
    }));
    draft.one_of("sku.name", "Base")?;
    draft.one_of("sku.tier", "Free Standard Premium")?;
    draft.one_of("properties.supportPlan", "KubernetesOfficial AKSLongTermSupport")?;
    let is_long_term = draft.document.text("properties.supportPlan") == "AKSLongTermSupport";
    let is_premium = draft.document.text("sku.tier") == "Premium";
    rule(is_long_term == is_premium, "The Premium tier and AKSLongTermSupport go together.")?;

    if draft.document.has(CHANNEL) {
        draft.one_of(CHANNEL, "none patch stable rapid node-image")?;
    }
    let node_channels = "None Unmanaged SecurityPatch NodeImage";
    draft.one_of("properties.autoUpgradeProfile.nodeOSUpgradeChannel", node_channels)?;
    check_version(draft, is_long_term)?;
    check_identity(draft)?;
    check_sign_in(draft, &unique)?;
    check_node_group(draft)?;
    check_pool_list(draft)?;
    cluster_network::check_profile(draft)?;
    cluster_network::check_endpoint(draft, &unique)?;
    if draft.document.has("properties.linuxProfile") {
        draft.matching("properties.linuxProfile.adminUsername", r"[A-Za-z][\w-]*")?;
        let keys = draft.document.items("properties.linuxProfile.ssh.publicKeys");
        let is_key = matches!(keys, [key] if fits(r"(?s)ssh-\S+ AAAA.*", key.text("keyData")));
        rule(is_key, "linuxProfile needs exactly one valid SSH public key.")?;
    }
    for (name, addon) in draft.document.entries("properties.addonProfiles") {
        let is_text = addon.entries("config").all(|(_, value)| value.is_string());
        rule(is_text, format!("The config values of add-on {name} must be strings."))?;
    }
    Ok(())
}

fn check_version(draft: &mut Draft, is_long_term: bool) -> Answer<()> {
    draft.inherit("properties.kubernetesVersion");
    draft.default_properties(json!({"kubernetesVersion": versions::DEFAULT}));
    let asked = draft.document.text("properties.kubernetesVersion");
    let present = Version::parse(draft.before.text("properties.currentKubernetesVersion"));
    let version = versions::resolve(draft.settings, asked, present)?;
    let message = format!("Version {asked} needs the Premium tier and long-term support.");
    require(is_long_term || version.is_official(), "K8sVersionNotSupported", message)?;
    if let Some(present) = present.filter(|it| *it != version) {
        let message = format!("Upgrading from {present} to {version} is not allowed.");
        require(present.upgrades_to(version), "OperationNotAllowed", message)?;
    }
    if let Some(present) = present {
        check_pool_versions(draft, version, present != version)?;
    }
    draft.document.set("properties.currentKubernetesVersion", version.to_string());
    Ok(())
}

/// Through the cluster, pools either stay or move to its version. With a channel they must move.
fn check_pool_versions(draft: &Draft, version: Version, is_upgrade: bool) -> Answer<()> {
    let listed = draft.document.items("properties.agentPoolProfiles");
    let pools = draft.store.children(draft.id, &POOL);
    let asked = |pool: &Id| {
        let entry = listed.iter().find(|it| it.text("name") == pool.name());
        entry.map_or("", |it| it.text("orchestratorVersion"))
    };
    let all_follow = pools.iter().all(|it| version.is_named_by(asked(&it.id)));
    let each_follows_or_stays = pools.iter().all(|pool| {
        let (asked, own) = (asked(&pool.id), pool.document.at("properties"));
        let present = Version::parse(own.text("currentOrchestratorVersion"));
        asked.is_empty() || present.into_iter().chain([version]).any(|it| it.is_named_by(asked))
    });
    let specified = listed.iter().filter(|it| it.has("orchestratorVersion")).count();
    let has_channel =
        [draft.before, &draft.document].iter().any(|it| !matches!(it.text(CHANNEL), "" | "none"));
    let is_allowed = match is_upgrade && has_channel {
        true => all_follow,
        false => each_follows_or_stays && [0, listed.len()].contains(&specified),
    };
    let message = "Using managed cluster api, all Agent pools' OrchestratorVersion must be all \
                   specified or all unspecified. If all specified, they must be stay unchanged or \
                   the same with control plane.";
    require(is_allowed, "NotAllAgentPoolOrchestratorVersionSpecifiedAndUnchanged", message)
}

fn check_identity(draft: &mut Draft) -> Answer<()> {
    const PROFILE: &str = "properties.servicePrincipalProfile";
    if !draft.document.has("identity") {
        rule(!draft.before.has("identity"), "A managed identity cannot be given up.")?;
        let profile = draft.document.at(PROFILE);
        let has_secret = profile.has("secret") || !draft.is_new();
        let message = "A cluster needs an identity, or a service principal with its secret.";
        rule(fits(GUID, profile.text("clientId")) && has_secret, message)?;
        draft.document.set("properties.servicePrincipalProfile.secret", Value::Null);
        return Ok(());
    }
    draft.one_of("identity.type", "SystemAssigned UserAssigned")?;
    if draft.document.text("identity.type") == "UserAssigned" {
        let ids: Vec<_> = draft.document.entries("identity.userAssignedIdentities").collect();
        rule(ids.len() == 1, "A cluster has exactly one user-assigned identity.")?;
        let described = ids.into_iter().map(|(id, _)| {
            let known = draft.store.document(&Id::new(id)).at("properties");
            (id, json!({"clientId": known.at("clientId"), "principalId": known.at("principalId")}))
        });
        let described: Value = described.collect();
        draft.document.set("identity.userAssignedIdentities", described);
    } else {
        draft.assign_guid("identity.principalId");
        draft.assign("identity.tenantId", TENANT);
    }
    draft.document.set(PROFILE, json!({"clientId": "msi"}));
    draft.inherit("properties.identityProfile");
    Ok(())
}

fn check_sign_in(draft: &mut Draft, unique: &str) -> Answer<()> {
    let (own, before) = (draft.document.at("properties"), draft.before.at("properties"));
    for one_way in ["aadProfile", "oidcIssuerProfile.enabled"] {
        rule(own.has(one_way) || !before.has(one_way), format!("{one_way} cannot be turned off."))?;
    }
    let (has_entra, has_issuer) = (own.has("aadProfile"), own.flag("oidcIssuerProfile.enabled"));
    rule(has_entra || !own.flag("disableLocalAccounts"), "disableLocalAccounts needs aadProfile.")?;
    let message = "Workload identity needs the OIDC issuer.";
    rule(has_issuer || !own.flag("securityProfile.workloadIdentity.enabled"), message)?;
    if has_entra {
        let message = "aadProfile needs managed and enableRBAC.";
        rule(own.flag("aadProfile.managed") && own.flag("enableRBAC"), message)?;
        let groups = own.texts("aadProfile.adminGroupObjectIDs");
        rule(groups.iter().all(|it| fits(GUID, it)), "Admin groups are named by object id.")?;
        draft.default_properties(json!({"aadProfile": {"tenantID": TENANT}}));
    }
    if has_issuer {
        let location = draft.document.text("location");
        let issuer = format!("https://{location}.oic.sandbox.invalid/{TENANT}/{unique}/");
        draft.assign("properties.oidcIssuerProfile.issuerURL", issuer);
    }
    Ok(())
}

fn check_node_group(draft: &mut Draft) -> Answer<()> {
    let (group, location) = (draft.id.group().unwrap_or_default(), draft.document.text("location"));
    let usual = format!("MC_{group}_{}_{location}", draft.id.name());
    draft.default_properties(json!({"nodeResourceGroup": usual}));
    let name = draft.document.text("properties.nodeResourceGroup");
    let message = format!("The node resource group name '{name}' must be at most 80 characters.");
    rule(name.len() <= 80 && fits(GROUP.names, name), message)?;
    let is_free = !draft.is_new() || draft.store.get(&group_id(name)).is_none();
    rule(is_free, format!("The node resource group '{name}' already exists."))
}

fn check_pool_list(draft: &Draft) -> Answer<()> {
    let listed = draft.document.items("properties.agentPoolProfiles");
    let exists =
        |it: &Value| draft.store.get(&draft.id.child("agentPools", it.text("name"))).is_some();
    let message = "A new agent pool was introduced. Add it through the agentPools path.";
    require(draft.is_new() || listed.iter().all(exists), "BadRequest", message)
}

/// Adds what AKS creates for a cluster: the node resource group, kubelet identity, outbound
/// address, kubenet route table and monitoring solution.
fn follow_up(store: &mut Store, id: &Id) -> Answer<()> {
    pool::check_system_pool(store, id, None)?;
    let mut cluster = store.document(id).clone();
    let (location, tags) = (cluster.at("location").clone(), cluster.at("tags").clone());
    let group = group_id(cluster.text("properties.nodeResourceGroup"));
    let document = json!({"location": location, "managedBy": id.to_string(), "tags": tags});
    store.provide(id, &group, &GROUP, document);
    let provide = |store: &mut Store, kind: &'static Kind, name: &str, properties: Value| {
        let made = Id::new(&format!("{group}/providers/{}/{name}", kind.name));
        let document = json!({"location": location, "tags": tags, "properties": properties});
        store.provide(id, &made, kind, document);
        made
    };

    if cluster.has("identity") {
        let ids = json!({"tenantId": TENANT, "principalId": new_guid(), "clientId": new_guid()});
        let kubelet = provide(store, &IDENTITY, &format!("{}-agentpool", id.name()), ids);
        let ids = store.document(&kubelet).at("properties");
        cluster.fill(json!({"properties": {"identityProfile": {"kubeletidentity": {
            "resourceId": kubelet.to_string(),
            "clientId": ids.at("clientId"),
            "objectId": ids.at("principalId"),
        }}}}));
    }
    if cluster.text("properties.networkProfile.outboundType") == "loadBalancer" {
        let properties = json!({"ipAddress": network::free_address(store)});
        let address = provide(store, &ADDRESS, "aks-outbound", properties);
        if let Some(address) = store.get_mut(&address) {
            address.document.set("tags.aks-managed-type", "aks-slb-managed-outbound-ip");
        }
        let path = "properties.networkProfile.loadBalancerProfile.effectiveOutboundIPs";
        cluster.set(path, json!([{"id": address.to_string()}]));
    }
    if cluster.text("properties.networkProfile.networkPlugin") == "kubenet" {
        for subnet in pool::subnets(store, id) {
            if !store.document(&subnet).has("properties.routeTable") {
                let table = provide(store, &ROUTE_TABLE, "aks-agentpool-routetable", json!({}));
                if let Some(subnet) = store.get_mut(&subnet) {
                    subnet.document.set("properties.routeTable.id", table.to_string());
                }
            }
        }
    }
    let agent = cluster.at("properties.addonProfiles.omsagent");
    if agent.flag("enabled") {
        monitor::add_solution(
            store,
            &Id::new(agent.text("config.logAnalyticsWorkspaceResourceID")),
        );
    }
    store.save(id, &CLUSTER, cluster);
    Ok(())
}
