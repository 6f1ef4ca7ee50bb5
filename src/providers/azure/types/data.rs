//! What holds data: the registry, PostgreSQL servers with their vaults, and NetApp volumes.

use std::time::Duration;

use serde_json::Value;

use super::{Api, Contents, Listed, Ownership, SharedList, Update, text};
use crate::engine::Field;
use crate::engine::RiskKind::Interrupts;
use crate::providers::azure::document::{merge, nested, remove};
use crate::providers::azure::{risks, same};

const REGISTRY_VERSION: &str = "2025-11-01";
const POSTGRES_VERSION: &str = "2025-08-01";
const NETAPP_VERSION: &str = "2026-05-01";
const STANDBY_MODE: &str = "/properties/highAvailability/mode";
/// A server takes one change at a time, its rules, parameters and databases included.
pub const SERVER_SETTINGS: Option<&str> = Some("PostgreSQL settings");

resource_type!(Registry, "container registry", "Microsoft.ContainerRegistry/registries", {
    typical: Duration::from_secs(20),
}, fields [
    Field::judged("properties.adminUserEnabled", risks::registry_admin),
    Field::judged("properties.networkRuleSet", risks::registry_rules),
    Field::risky("properties.roleAssignmentMode", Interrupts, "role assignments on individual repositories no longer apply"),
    Field::harmless("sku.name"),
], Api {
    update: Update::Patch,
    contents: Contents::Data("container images"),
    outputs: &[("login_server", "/properties/loginServer")],
    read_only: &["properties.creationDate", "properties.loginServer", "sku.tier"],
    // Only the Premium tier has rules at all, and none means open.
    before_comparing: |found, _| {
        if text(found, "/properties/networkRuleSet/defaultAction").is_empty() && found["properties"].is_object() {
            found["properties"]["networkRuleSet"] = serde_json::json!({ "defaultAction": "Allow" });
        }
    },
    ..Api::at(REGISTRY_VERSION)
});

resource_type!(Replica, "registry replica", "Microsoft.ContainerRegistry/registries/replications", {
    typical: Duration::from_mins(1),
    exclusive: Some("registry"),
}, Api {
    listed: Listed::UnderOwn(&Registry::API, "replications"),
    read_only: &["properties.status"],
    ..Api::at(REGISTRY_VERSION)
});

resource_type!(Server, "PostgreSQL server", "Microsoft.DBforPostgreSQL/flexibleServers", also [
    "Microsoft.Network/privateDnsZones/join/action",
    "Microsoft.Network/virtualNetworks/subnets/join/action"
], {
    typical: Duration::from_mins(5),
    limit: Duration::from_mins(60),
}, fixed [
    "properties.administratorLogin",
    "properties.backup.geoRedundantBackup",
    "properties.network.delegatedSubnetResourceId",
    "properties.network.privateDnsZoneArmResourceId",
    "properties.version",
], fields [
    Field::judged("properties.backup.backupRetentionDays", risks::backup_retention),
    Field::judged("properties.highAvailability.mode", risks::standby),
    Field::judged("properties.network.publicNetworkAccess", risks::server_access),
    Field::judged("properties.storage.storageSizeGB", risks::server_storage),
    Field::risky("sku", Interrupts, "the database restarts on a machine of another size"),
    Field::judged("tags.keelup-secret-version", risks::password),
], Api {
    update: Update::Patch,
    contents: Contents::Data("databases"),
    state: Some("/properties/state"),
    outputs: &[
        ("host", "/properties/fullyQualifiedDomainName"),
        ("fingerprint", "/tags/keelup-secret-fingerprint"),
        ("secret_version", "/tags/keelup-secret-id"),
    ],
    before_update: stage_standby,
    ..Api::at(POSTGRES_VERSION)
});

pub fn has_standby(server: &Value) -> bool {
    !["", "Disabled"].iter().any(|it| same(it, text(server, STANDBY_MODE)))
}

/// Azure changes a standby's mode only by way of none, and gives a burstable size no standby. So
/// the old standby goes first, then the size changes, and the new standby comes last.
fn stage_standby(patch: &mut Value, found: &Value) {
    if patch.pointer(STANDBY_MODE).is_none() {
        return;
    }
    if has_standby(found) {
        merge(patch, &nested("properties.highAvailability.mode", "Disabled".into()));
        remove(patch, "sku");
    } else if patch.get("sku").is_some() {
        remove(patch, "properties.highAvailability");
    }
}

// Nothing in a database shows who created it, so the kind `Database` decides that.
resource_type!(ServerDatabase, "PostgreSQL database", "Microsoft.DBforPostgreSQL/flexibleServers/databases", {
    typical: Duration::from_secs(20),
    exclusive: SERVER_SETTINGS,
}, Api { state: None, ..Api::at(POSTGRES_VERSION) });

resource_type!(KeyVault, "key vault", "Microsoft.KeyVault/vaults", also [
    "Microsoft.KeyVault/vaults/secrets/write"
], {
    typical: Duration::from_secs(30),
}, fields [
    Field::risky("properties.enableRbacAuthorization", Interrupts, "the vault's access policies no longer apply"),
], Api {
    listed: Listed::Indexed,
    update: Update::Patch,
    contents: Contents::Secrets,
    outputs: &[("uri", "/properties/vaultUri")],
    ..Api::at("2025-05-01")
});

resource_type!(FirewallRule, "PostgreSQL firewall rule", "Microsoft.DBforPostgreSQL/flexibleServers/firewallRules", {
    typical: Duration::from_mins(1),
    exclusive: SERVER_SETTINGS,
}, fields [
    Field::judged("properties.endIpAddress", |it| risks::firewall_rule(it.wanted)),
    Field::judged("properties.startIpAddress", |it| risks::firewall_rule(it.wanted)),
], Api {
    listed: Listed::UnderOwn(&Server::API, "firewallRules"),
    ownership: Ownership::Name("postgres"),
    risk_of_adding: risks::firewall_rule,
    state: None,
    ..Api::at(POSTGRES_VERSION)
});

// Unlike the other rules it is deleted with the cluster, whose address Azure then reassigns.
resource_type!(EgressRule, "PostgreSQL rule for the cluster", "Microsoft.DBforPostgreSQL/flexibleServers/firewallRules", {
    typical: Duration::from_mins(1),
    exclusive: SERVER_SETTINGS,
}, fields [
    Field::derived("properties.endIpAddress"),
    Field::derived("properties.startIpAddress"),
], Api {
    listed: Listed::UnderOwn(&Server::API, "firewallRules"),
    ownership: Ownership::EgressName("postgres"),
    state: None,
    ..Api::at(POSTGRES_VERSION)
});

resource_type!(NetappAccount, "NetApp account", "Microsoft.NetApp/netAppAccounts", {
    typical: Duration::from_secs(30),
}, Api { ..Api::at(NETAPP_VERSION) });

resource_type!(NetappPool, "NetApp capacity pool", "Microsoft.NetApp/netAppAccounts/capacityPools", {
    typical: Duration::from_mins(1),
}, fixed ["properties.serviceLevel"], fields [
    Field::harmless("properties.size"),
], Api {
    listed: Listed::UnderOwn(&NetappAccount::API, "capacityPools"),
    update: Update::Patch,
    read_only: &["properties.poolId", "properties.totalThroughputMibps", "properties.utilizedThroughputMibps"],
    ..Api::at(NETAPP_VERSION)
});

resource_type!(NetappVolume, "NetApp volume", "Microsoft.NetApp/netAppAccounts/capacityPools/volumes", also [
    "Microsoft.Network/virtualNetworks/subnets/join/action"
], {
    typical: Duration::from_mins(4),
    limit: Duration::from_mins(60),
}, fixed [
    "properties.creationToken",
    "properties.protocolTypes",
    "properties.serviceLevel",
    "properties.subnetId",
], fields [
    Field::judged("properties.exportPolicy.rules.*.allowedClients", risks::nfs_clients),
    Field::harmless("properties.exportPolicy.rules"),
    Field::risky("properties.networkFeatures", Interrupts, "the volume is unreachable for some minutes"),
    Field::harmless("properties.usageThreshold"),
], Api {
    listed: Listed::UnderOwn(&NetappPool::API, "volumes"),
    update: Update::Patch,
    contents: Contents::Data("files"),
    shared_lists: &[SharedList::OneOwn("/properties/exportPolicy/rules")],
    outputs: &[("address", "/properties/mountTargets/0/ipAddress"), ("path", "/properties/creationToken")],
    read_only: &["properties.fileSystemId", "properties.mountTargets"],
    ..Api::at(NETAPP_VERSION)
});
