//! The cluster, its pools, its maintenance windows and its monitoring.

use std::time::Duration;

use serde_json::Value;

use super::{Api, Contents, Listed, NEW_EGRESS, Ownership, SharedList, Update, text};
use crate::engine::RiskKind::{Interrupts, Rolls};
use crate::engine::{Address, Field, Replacement, Risk};
use crate::providers::azure::document::remove;
use crate::providers::azure::upgrades::{self, IMAGE_FIELD};
use crate::providers::azure::{risks, same};

const VERSION: &str = "2026-05-01";
/// A cluster takes one operation at a time, its pools included.
const CLUSTER: Option<&str> = Some("cluster");
/// The name under which the monitoring agent looks for its rule.
pub const INSIGHTS_LINK_NAME: &str = "ContainerInsightsExtension";
pub const INSIGHTS_LINK_ADDRESS: &str = "monitoring.rule-link";
/// The names under which AKS looks for the windows of its two channels, each with its address.
pub const WINDOWS: [(&str, &str); 2] = [
    ("aksManagedAutoUpgradeSchedule", "cluster.window.kubernetes"),
    ("aksManagedNodeOSUpgradeSchedule", "cluster.window.node-os"),
];

const POOL_READ_ONLY: [&str; 5] =
    ["currentOrchestratorVersion", "eTag", "nodeImageVersion", "provisioningState", "status"];

resource_type!(Cluster, "AKS cluster", "Microsoft.ContainerService/managedClusters", also [
    "Microsoft.ManagedIdentity/userAssignedIdentities/assign/action",
    "Microsoft.Network/publicIPAddresses/join/action",
    "Microsoft.Network/virtualNetworks/subnets/join/action"
], {
    typical: Duration::from_mins(6),
    limit: Duration::from_mins(90),
    exclusive: CLUSTER,
}, fixed [
    "identity.type",
    "properties.apiServerAccessProfile.enablePrivateCluster",
    "properties.apiServerAccessProfile.privateDNSZone",
    "properties.diskEncryptionSetID",
    "properties.dnsPrefix",
    "properties.enableRBAC",
    "properties.fqdnSubdomain",
    "properties.linuxProfile",
    "properties.networkProfile.dnsServiceIP",
    "properties.networkProfile.loadBalancerSku",
    "properties.networkProfile.networkDataplane",
    "properties.networkProfile.networkPlugin",
    "properties.networkProfile.networkPluginMode",
    "properties.networkProfile.networkPolicy",
    "properties.networkProfile.podCidr",
    "properties.networkProfile.serviceCidr",
    "properties.nodeResourceGroup",
    "properties.servicePrincipalProfile",
], fields [
    Field::harmless("sku.name"),
    Field::harmless("sku.tier"),
    Field::risky("identity.userAssignedIdentities", Interrupts, "the cluster switches identity, and loses the roles assigned to the old one outside keelup"),
    Field::judged("properties.aadProfile", risks::entra),
    Field::judged("properties.addonProfiles.omsagent.enabled", risks::monitoring),
    Field::harmless("properties.addonProfiles.omsagent.config"),
    Field::judged("properties.apiServerAccessProfile.authorizedIPRanges", risks::api_ranges),
    Field::judged("properties.apiServerAccessProfile.disableRunCommand", risks::run_command),
    Field::judged("properties.apiServerAccessProfile.enablePrivateCluster", risks::private_api),
    Field::judged("properties.apiServerAccessProfile.enablePrivateClusterPublicFQDN", risks::public_name),
    Field::judged("properties.autoUpgradeProfile.nodeOSUpgradeChannel", risks::node_os_channel),
    Field::judged("properties.autoUpgradeProfile.upgradeChannel", risks::upgrade_channel),
    Field::judged("properties.disableLocalAccounts", risks::local_accounts),
    Field::judged("properties.diskEncryptionSetID", risks::disk_key),
    Field::judged("properties.kubernetesVersion", risks::control_plane_version),
    Field::risky("properties.networkProfile.loadBalancerProfile", Interrupts, NEW_EGRESS),
    Field::judged("properties.networkProfile.networkPolicy", risks::network_policy),
    Field::risky("properties.networkProfile.outboundType", Interrupts, NEW_EGRESS),
    Field::harmless("properties.oidcIssuerProfile.enabled"),
    Field::harmless("properties.securityProfile.workloadIdentity.enabled"),
    Field::harmless("properties.supportPlan"),
], Api {
    contents: Contents::NodeGroup,
    is_conditional: true,
    one_way: &["properties.aadProfile"],
    shared_lists: &[SharedList::OneOwn("/properties/networkProfile/loadBalancerProfile/outboundIPs/publicIPs")],
    outputs: &[
        ("fqdn", "/properties/fqdn"),
        ("private_fqdn", "/properties/privateFQDN"),
        ("issuer", "/properties/oidcIssuerProfile/issuerURL"),
        ("kubelet", "/properties/identityProfile/kubeletidentity/objectId"),
        ("version", "/properties/currentKubernetesVersion"),
    ],
    read_only: &[
        "identity.principalId",
        "identity.tenantId",
        "properties.addonProfiles.omsagent.identity",
        "properties.azurePortalFQDN",
        "properties.currentKubernetesVersion",
        "properties.fqdn",
        "properties.maxAgentPools",
        "properties.networkProfile.loadBalancerProfile.effectiveOutboundIPs",
        "properties.oidcIssuerProfile.issuerURL",
        "properties.powerState",
        "properties.privateFQDN",
        "properties.resourceUID",
        "properties.status",
    ],
    before_comparing: respell_cluster,
    before_update: tidy_cluster,
    ..Api::at(VERSION)
});

fn respell_cluster(found: &mut Value, wanted: &Value) {
    upgrades::respell_cluster(found, wanted);
    for (pointer, unset) in [("networkPolicy", "none"), ("networkDataplane", "azure")] {
        let profile =
            found.pointer_mut("/properties/networkProfile").and_then(Value::as_object_mut);
        if let Some(profile) = profile.filter(|it| it.get(pointer).is_none_or(Value::is_null)) {
            profile.insert(pointer.to_owned(), unset.into());
        }
    }
}

fn tidy_cluster(cluster: &mut Value, found: &Value) {
    upgrades::take_pools_along(cluster, found);
    for field in POOL_READ_ONLY {
        remove(cluster, &format!("properties.agentPoolProfiles.{field}"));
    }
    if text(cluster, "/properties/networkProfile/outboundType") != "loadBalancer" {
        remove(cluster, "properties.networkProfile.loadBalancerProfile");
    }
    remove(cluster, "properties.networkProfile.loadBalancerProfile.managedOutboundIPs");
}

resource_type!(Pool, "node pool", "Microsoft.ContainerService/managedClusters/agentPools", also [
    "Microsoft.Network/virtualNetworks/subnets/join/action"
], {
    typical: Duration::from_mins(3),
    limit: Duration::from_mins(90),
    exclusive: CLUSTER,
    replacement: Replacement::CreateFirst,
}, fixed [
    "properties.availabilityZones",
    "properties.enableEncryptionAtHost",
    "properties.enableNodePublicIP",
    "properties.maxPods",
    "properties.osDiskSizeGB",
    "properties.osType",
    "properties.proximityPlacementGroupID",
    "properties.scaleSetPriority",
    "properties.spotMaxPrice",
    "properties.type",
    "properties.vmSize",
    "properties.vnetSubnetID",
], fields [
    Field::judged("properties.count", risks::pool_size),
    Field::harmless("properties.enableAutoScaling"),
    Field::judged("properties.enableEncryptionAtHost", risks::host_encryption),
    Field::judged("properties.enableFIPS", risks::fips),
    Field::judged("properties.enableNodePublicIP", risks::node_addresses),
    Field::judged("properties.maxCount", risks::pool_size),
    Field::harmless("properties.minCount"),
    Field::harmless("properties.mode"),
    Field::risky(IMAGE_FIELD, Rolls, "every node is drained and reimaged in turn"),
    Field::harmless("properties.nodeLabels"),
    Field::judged("properties.nodeTaints", risks::taints),
    Field::risky("properties.orchestratorVersion", Rolls, "every node is drained and upgraded in turn"),
    Field::harmless("properties.tags"),
    Field::harmless("properties.upgradeSettings.maxSurge"),
], Api {
    listed: Listed::UnderOwn(&Cluster::API, "agentPools"),
    ownership: Ownership::Tags("/properties/tags"),
    outputs: &[
        ("version", "/properties/currentOrchestratorVersion"),
        ("image", "/properties/nodeImageVersion"),
    ],
    action: Some((IMAGE_FIELD, "upgradeNodeImageVersion")),
    risk_of_deleting: |_| Some(Risk::rolls("AKS drains its nodes within their pods' disruption budgets")),
    before_comparing: respell_pool,
    before_update: tidy_pool,
    ..Api::at(VERSION)
});

fn respell_pool(found: &mut Value, wanted: &Value) {
    const PRICE: &str = "/properties/spotMaxPrice";
    upgrades::respell_pool(found, wanted);
    if text(found, "/properties/scaleSetPriority") == "Regular" {
        remove(found, "properties.scaleSetPriority");
    }
    // AKS keeps the price in single precision, and may write a whole one without its point.
    let single = |price: &Value| price.as_f64().map(|it| it as f32);
    if let (Some(found), Some(wanted)) = (found.pointer_mut(PRICE), wanted.pointer(PRICE))
        && single(found) == single(wanted)
    {
        *found = wanted.clone();
    }
}

fn tidy_pool(pool: &mut Value, _found: &Value) {
    POOL_READ_ONLY.iter().for_each(|field| remove(pool, &format!("properties.{field}")));
    // The autoscaler's count stays, as far as the new limits let it.
    let number = |field: &str| pool["properties"][field].as_u64();
    if let (Some(count), Some(min), Some(max)) =
        (number("count"), number("minCount"), number("maxCount"))
    {
        pool["properties"]["count"] = count.max(min).min(max).into();
    }
}

resource_type!(Window, "maintenance window", "Microsoft.ContainerService/managedClusters/maintenanceConfigurations", {}, fields [
    Field::harmless("properties.maintenanceWindow"),
], Api {
    listed: Listed::UnderOwn(&Cluster::API, "maintenanceConfigurations"),
    ownership: Ownership::Named(window_address),
    // AKS fills it in, and refuses it once it is past.
    read_only: &["properties.maintenanceWindow.startDate"],
    risk_of_deleting: |_| Some(Risk::rolls("Azure may then upgrade the cluster at any time")),
    state: None,
    ..Api::at(VERSION)
});

fn window_address(name: &str) -> Option<Address> {
    WINDOWS.iter().find(|it| same(it.0, name)).map(|it| Address::new(it.1))
}

resource_type!(
    PlacementGroup,
    "proximity placement group",
    "Microsoft.Compute/proximityPlacementGroups",
    {},
    fixed["properties.proximityPlacementGroupType"],
    Api { state: None, ..Api::at("2025-11-01") }
);

resource_type!(Workspace, "Log Analytics workspace", "Microsoft.OperationalInsights/workspaces", also [
    "Microsoft.OperationalInsights/workspaces/sharedKeys/action"
], {
    typical: Duration::from_secs(40),
}, fields [
    Field::judged("properties.retentionInDays", risks::log_retention),
    Field::harmless("properties.sku.name"),
], Api {
    update: Update::Patch,
    contents: Contents::Logs,
    read_only: &["properties.createdDate", "properties.customerId", "properties.modifiedDate"],
    ..Api::at("2025-07-01")
});

resource_type!(CollectionRule, "data collection rule", "Microsoft.Insights/dataCollectionRules", {}, fields [
    Field::harmless("kind"),
    Field::harmless("properties.dataFlows"),
    Field::harmless("properties.dataSources.extensions"),
    Field::derived("properties.destinations.logAnalytics"),
], Api { read_only: &["properties.immutableId"], state: None, ..Api::at("2024-03-11") });

resource_type!(CollectionLink, "data collection link", "Microsoft.Insights/dataCollectionRuleAssociations", {}, fields [
    Field::derived("properties.dataCollectionRuleId"),
], Api {
    listed: Listed::UnderOwn(
        &Cluster::API,
        "providers/Microsoft.Insights/dataCollectionRuleAssociations"
    ),
    ownership: Ownership::Sole(INSIGHTS_LINK_NAME, INSIGHTS_LINK_ADDRESS),
    state: None,
    ..Api::at("2024-03-11")
});

resource_type!(Diagnostics, "diagnostic setting", "Microsoft.Insights/diagnosticSettings", {}, fields [
    Field::judged("properties.logs", |it| risks::audit_logs(it.old, it.new)),
    Field::harmless("properties.metrics"),
    Field::derived("properties.workspaceId"),
], Api {
    listed: Listed::UnderOwn(&Cluster::API, "providers/Microsoft.Insights/diagnosticSettings"),
    ownership: Ownership::Name("monitoring"),
    read_only: &["identity", "kind", "location", "tags"],
    risk_of_deleting: |setting| risks::audit_logs(&setting["properties"]["logs"], &Value::Null),
    before_comparing: only_enabled,
    state: None,
    ..Api::at("2021-05-01-preview")
});

/// A reply lists every category, the unused ones as turned off.
fn only_enabled(found: &mut Value, _wanted: &Value) {
    for pointer in ["/properties/logs", "/properties/metrics"] {
        if let Some(Value::Array(categories)) = found.pointer_mut(pointer) {
            categories.retain(|it| it["enabled"] == true);
        }
    }
}
