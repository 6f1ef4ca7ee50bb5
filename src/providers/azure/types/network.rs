//! The virtual network, its egress, and DNS zones.

use std::time::Duration;

use serde_json::Value;

use super::{Api, Contents, Listed, Ownership, SharedList, text};
use crate::engine::RiskKind::Interrupts;
use crate::engine::{Field, Risk};
use crate::providers::azure::aks_tagged::ignore_cluster_tags;
use crate::providers::azure::risks;

const VERSION: &str = "2025-07-01";
const PRIVATE_DNS_VERSION: &str = "2024-06-01";
/// A network takes one write at a time, its subnets included.
const NETWORK: Option<&str> = Some("virtual network");
const SECURITY_GROUP: Option<&str> = Some("network security group");
pub(super) const NEW_EGRESS: &str =
    "outbound connections are cut, and egress then uses another route or source address";

resource_type!(Vnet, "virtual network", "Microsoft.Network/virtualNetworks", {
    typical: Duration::from_secs(6),
    exclusive: NETWORK,
}, fields [
    Field::harmless("properties.addressSpace.addressPrefixes"),
    Field::risky("properties.dhcpOptions.dnsServers", Interrupts, "the nodes switch to other DNS servers, and names that only the old ones know stop resolving"),
], Api {
    contents: Contents::Subnets,
    shared_lists: &[SharedList::OneOwn("/properties/addressSpace/addressPrefixes")],
    // Left out, the subnets stay as they are.
    read_only: &["properties.subnets", "properties.defaultPublicNatGateway", "properties.flowLogs"],
    ..Api::at(VERSION)
});

resource_type!(Subnet, "subnet", "Microsoft.Network/virtualNetworks/subnets", also [
    "Microsoft.Network/natGateways/join/action",
    "Microsoft.Network/networkSecurityGroups/join/action",
    "Microsoft.Network/routeTables/join/action"
], {
    typical: Duration::from_secs(6),
    exclusive: NETWORK,
}, fixed ["properties.addressPrefix"], fields [
    Field::harmless("properties.delegations"),
    Field::risky("properties.natGateway", Interrupts, NEW_EGRESS),
    Field::judged("properties.networkSecurityGroup", risks::subnet_guard),
    Field::harmless("properties.privateLinkServiceNetworkPolicies"),
    Field::risky("properties.routeTable", Interrupts, NEW_EGRESS),
    Field::harmless("properties.serviceEndpoints"),
], Api {
    listed: Listed::Within(&Vnet::API, "/properties/subnets"),
    ownership: Ownership::Name("network.subnet"),
    // AKS's storage drivers add the endpoint that their volumes are mounted through.
    shared_lists: &[SharedList::Growing("/properties/serviceEndpoints")],
    read_only: &[
        "properties.ipConfigurations",
        "properties.ipConfigurationProfiles",
        "properties.privateEndpoints",
        "properties.purpose",
        "properties.resourceNavigationLinks",
        "properties.serviceAssociationLinks",
        "properties.serviceEndpoints.provisioningState",
    ],
    before_comparing: single_prefix,
    before_update: |subnet, _| super::super::document::remove(subnet, "properties.addressPrefixes"),
    ..Api::at(VERSION)
});

/// A reply may give the one range as a list.
fn single_prefix(found: &mut Value, _wanted: &Value) {
    let listed = found.pointer("/properties/addressPrefixes/0").cloned();
    if let (Some(prefix), Some(Value::Object(properties))) = (listed, found.get_mut("properties")) {
        properties.insert("addressPrefix".to_owned(), prefix);
    }
}

resource_type!(SecurityGroup, "network security group", "Microsoft.Network/networkSecurityGroups", {
    exclusive: SECURITY_GROUP,
}, Api {
    read_only: &[
        "properties.defaultSecurityRules",
        "properties.networkInterfaces",
        "properties.securityRules.etag",
        "properties.securityRules.properties.provisioningState",
        "properties.subnets",
    ],
    ..Api::at(VERSION)
});

resource_type!(SecurityRule, "security rule", "Microsoft.Network/networkSecurityGroups/securityRules", {
    exclusive: SECURITY_GROUP,
}, fields [
    Field::judged("properties.access", risks::security_rule),
    Field::harmless("properties.destinationAddressPrefix"),
    Field::harmless("properties.destinationAddressPrefixes"),
    Field::harmless("properties.destinationPortRange"),
    Field::harmless("properties.destinationPortRanges"),
    Field::harmless("properties.direction"),
    Field::harmless("properties.priority"),
    Field::harmless("properties.protocol"),
    Field::judged("properties.sourceAddressPrefix", risks::security_rule),
    Field::judged("properties.sourceAddressPrefixes", risks::security_rule),
    Field::harmless("properties.sourcePortRange"),
], Api {
    listed: Listed::Within(&SecurityGroup::API, "/properties/securityRules"),
    ownership: Ownership::Name("network.rule"),
    risk_of_adding: risks::new_security_rule,
    risk_of_deleting: |rule| {
        risks::is_for_internet(rule).then(|| Risk::interrupts("the internet no longer reaches the ingress"))
    },
    ..Api::at(VERSION)
});

resource_type!(PublicIp, "public IP address", "Microsoft.Network/publicIPAddresses", {}, fixed ["properties.publicIPAllocationMethod", "sku"], Api {
    outputs: &[("address", "/properties/ipAddress")],
    read_only: &["properties.ipConfiguration", "properties.natGateway"],
    before_comparing: ignore_cluster_tags,
    ..Api::at(VERSION)
});

resource_type!(NatGateway, "NAT gateway", "Microsoft.Network/natGateways", also [
    "Microsoft.Network/publicIPAddresses/join/action"
], {
    typical: Duration::from_secs(15),
}, fixed ["sku"], fields [
    Field::risky("properties.publicIpAddresses", Interrupts, NEW_EGRESS),
], Api {
    shared_lists: &[SharedList::OneOwn("/properties/publicIpAddresses")],
    read_only: &["properties.subnets"],
    ..Api::at(VERSION)
});

resource_type!(RouteTable, "route table", "Microsoft.Network/routeTables", {
    exclusive: Some("route table"),
}, Api {
    read_only: &["properties.subnets", "properties.routes.etag", "properties.routes.properties.provisioningState"],
    before_comparing: ignore_cluster_tags,
    ..Api::at(VERSION)
});

// Apart from its table, to which kubenet adds routes of its own.
resource_type!(Route, "route", "Microsoft.Network/routeTables/routes", {
    exclusive: Some("route table"),
}, fields [
    Field::risky("properties.addressPrefix", Interrupts, NEW_EGRESS),
    Field::risky("properties.nextHopIpAddress", Interrupts, NEW_EGRESS),
    Field::risky("properties.nextHopType", Interrupts, NEW_EGRESS),
], Api {
    listed: Listed::Within(&RouteTable::API, "/properties/routes"),
    ownership: Ownership::Name("network.route"),
    read_only: &["properties.hasBgpOverride"],
    ..Api::at(VERSION)
});

resource_type!(
    PublicZone,
    "DNS zone",
    "Microsoft.Network/dnsZones",
    {},
    Api {
        contents: Contents::Records,
        is_conditional: true,
        outputs: &[("name_servers", "/properties/nameServers")],
        state: None,
        ..Api::at("2018-05-01")
    }
);

resource_type!(PrivateZone, "private DNS zone", "Microsoft.Network/privateDnsZones", {
    typical: Duration::from_secs(35),
}, Api { contents: Contents::Records, is_conditional: true, ..Api::at(PRIVATE_DNS_VERSION) });

resource_type!(ZoneLink, "private DNS link", "Microsoft.Network/privateDnsZones/virtualNetworkLinks", also [
    "Microsoft.Network/virtualNetworks/join/action"
], {
    typical: Duration::from_secs(35),
}, fixed ["properties.virtualNetwork"], fields [
    Field::risky("properties.registrationEnabled", Interrupts, "the auto-registered records of the network's VMs are deleted"),
], Api {
    listed: Listed::UnderAny(&PrivateZone::API, "virtualNetworkLinks"),
    // A server's link is only deleted with the server.
    risk_of_deleting: |link| {
        let is_for_dns = text(link, "/tags/keelup-address").starts_with("dns.");
        is_for_dns.then(|| Risk::interrupts("the zone's names stop resolving in the network"))
    },
    is_conditional: true,
    read_only: &["properties.virtualNetworkLinkState"],
    ..Api::at(PRIVATE_DNS_VERSION)
});
