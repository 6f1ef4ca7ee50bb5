//! Virtual networks, and what their subnets attach.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;
use serde_json::{Value, json};

use super::{Inline, Kind, Link, Omitted, Place, Style, kind};
use crate::azure::{
    catalog,
    document::{Document, overlap},
    draft::{Draft, parse_range},
    error::{Answer, require, rule},
    id::Id,
    store::{Resource, Store},
};

pub static KINDS: [&Kind; 8] =
    [&NETWORK, &SUBNET, &SECURITY_GROUP, &SECURITY_RULE, &ROUTE_TABLE, &ROUTE, &ADDRESS, &GATEWAY];

const fn of_network(kind: Kind) -> Kind {
    let (writing, deleting) = (Style::Polled, Style::Polled);
    Kind { versions: "2025-07-01", writing, deleting, etag: Some("etag"), ..kind }
}

const fn child(kind: Kind) -> Kind {
    Kind { place: Place::Parent, locks_parent: true, seconds: 5, ..of_network(kind) }
}

const fn inline(path: &'static str, kind: &'static Kind, omitted: Omitted) -> Option<Inline> {
    Some(Inline { path, kind, omitted, is_flat: false })
}

macro_rules! joins {
    ($path:literal, $to:literal) => {
        Link { path: $path, to: $to, action: concat!($to, "/join/action"), is_regional: true }
    };
}

pub const fn joins_subnet(path: &'static str) -> Link {
    Link { path, ..joins!("", "Microsoft.Network/virtualNetworks/subnets") }
}

pub static NETWORK: Kind = Kind {
    names: r"[a-zA-Z0-9][\w.-]{0,62}\w",
    inline: inline("properties.subnets", &SUBNET, Omitted::RemovedIfOthersListed),
    check: check_network,
    follow_up: check_layout,
    ..of_network(kind!("Microsoft.Network/virtualNetworks"))
};

pub static SUBNET: Kind = Kind {
    links: &[
        joins!("properties.networkSecurityGroup.id", "Microsoft.Network/networkSecurityGroups"),
        joins!("properties.routeTable.id", "Microsoft.Network/routeTables"),
        joins!("properties.natGateway.id", "Microsoft.Network/natGateways"),
    ],
    in_use: Some("InUseSubnetCannotBeDeleted"),
    check: check_subnet,
    decorate: list_holders,
    ..child(kind!("Microsoft.Network/virtualNetworks/subnets"))
};

static SECURITY_GROUP: Kind = Kind {
    inline: inline("properties.securityRules", &SECURITY_RULE, Omitted::Removed),
    in_use: Some("InUseNetworkSecurityGroupCannotBeDeleted"),
    decorate: list_subnets,
    ..of_network(kind!("Microsoft.Network/networkSecurityGroups"))
};

static SECURITY_RULE: Kind = Kind {
    check: check_security_rule,
    ..child(kind!("Microsoft.Network/networkSecurityGroups/securityRules"))
};

pub static ROUTE_TABLE: Kind = Kind {
    inline: inline("properties.routes", &ROUTE, Omitted::Removed),
    in_use: Some("InUseRouteTableCannotBeDeleted"),
    check: |draft| {
        draft.default_properties(json!({"disableBgpRoutePropagation": false}));
        Ok(())
    },
    decorate: list_subnets,
    ..of_network(kind!("Microsoft.Network/routeTables"))
};

pub static ROUTE: Kind =
    Kind { check: check_route, ..child(kind!("Microsoft.Network/routeTables/routes")) };

pub static ADDRESS: Kind = Kind {
    fixed: &["sku.name", "zones"],
    in_use: Some("PublicIPAddressCannotBeDeleted"),
    check: check_address,
    ..of_network(kind!("Microsoft.Network/publicIPAddresses"))
};

static GATEWAY: Kind = Kind {
    fixed: &["sku.name", "zones"],
    links: &[joins!("properties.publicIpAddresses", "Microsoft.Network/publicIPAddresses")],
    in_use: Some("InUseNatGatewayCannotBeDeleted"),
    check: |draft| {
        draft.default_properties(json!({"idleTimeoutInMinutes": 4}));
        draft.assign_guid("properties.resourceGuid");
        draft.between("properties.idleTimeoutInMinutes", 4..=120)?;
        draft.one_of("sku.name", "Standard StandardV2")
    },
    decorate: list_subnets,
    ..of_network(kind!("Microsoft.Network/natGateways"))
};

/// The range of a subnet, which may be given in either of two fields.
pub fn range_of(subnet: &Value) -> Answer<Ipv4Net> {
    let listed = subnet.texts("properties.addressPrefixes").first().copied();
    parse_range(listed.unwrap_or(subnet.text("properties.addressPrefix")))
}

pub fn is_delegated_to(subnet: &Value, service: &str) -> bool {
    let mut delegations = subnet.items("properties.delegations").iter();
    delegations.any(|it| it.text("properties.serviceName").eq_ignore_ascii_case(service))
}

fn address_space(network: &Value) -> Answer<Vec<Ipv4Net>> {
    network.texts("properties.addressSpace.addressPrefixes").into_iter().map(parse_range).collect()
}

fn check_network(draft: &mut Draft) -> Answer<()> {
    rule(!address_space(&draft.document)?.is_empty(), "addressSpace needs a prefix.")?;
    check_count(draft, &NETWORK, catalog::NETWORKS, "VnetCountLimitReached")?;
    draft.assign_guid("properties.resourceGuid");
    draft.default_properties(json!({"enableDdosProtection": false, "virtualNetworkPeerings": []}));
    Ok(())
}

fn check_count(draft: &Draft, kind: &'static Kind, quota: &str, code: &str) -> Answer<()> {
    let used = catalog::count_in(draft.store, kind, draft.document.text("location"));
    let limit = catalog::limit(draft.settings, quota);
    let message = format!("Cannot create more than {limit} {quota} in this region.");
    require(!draft.is_new() || used < limit, code, message)
}

/// A narrower address space must still hold the subnets that the body left alone.
fn check_layout(store: &mut Store, id: &Id) -> Answer<()> {
    let mut subnets = store.children(id, &SUBNET).into_iter();
    subnets.try_for_each(|it| check_inside(store.document(id), range_of(&it.document)?))
}

fn check_inside(network: &Value, range: Ipv4Net) -> Answer<()> {
    let is_inside = address_space(network)?.iter().any(|space| space.contains(&range));
    let message = format!("The subnet {range} is outside the range of its virtual network.");
    require(is_inside, "NetcfgSubnetRangeOutsideVnet", message)
}

fn check_subnet(draft: &mut Draft) -> Answer<()> {
    let range = range_of(&draft.document)?;
    require(range.prefix_len() <= 29, "NetcfgInvalidSubnet", "The smallest subnet is a /29.")?;
    check_inside(draft.parent(), range)?;
    let clashes = draft.siblings(&SUBNET).flat_map(range_of).any(|other| overlap(range, other));
    require(!clashes, "NetcfgSubnetRangesOverlap", format!("{range} overlaps another subnet."))?;
    if let Some(user) = draft.store.users_of(draft.id).first().filter(|_| !draft.is_new()) {
        let mut delegations = draft.before.items("properties.delegations").iter();
        let keeps_delegation = delegations
            .all(|it| is_delegated_to(&draft.document, it.text("properties.serviceName")));
        let message = format!("{} is in use by {} and cannot be updated.", draft.id, user.id);
        let is_same = range_of(draft.before)? == range && keeps_delegation;
        require(is_same, "InUseSubnetCannotBeUpdated", message)?;
    }
    draft.default_properties(json!({
        "delegations": [],
        "privateEndpointNetworkPolicies": "Disabled",
        "privateLinkServiceNetworkPolicies": "Enabled",
        "defaultOutboundAccess": false,
    }));
    let policies = "Enabled Disabled NetworkSecurityGroupEnabled RouteTableEnabled";
    draft.one_of("properties.privateEndpointNetworkPolicies", policies)?;
    draft.one_of("properties.privateLinkServiceNetworkPolicies", "Enabled Disabled")?;

    let endpoint =
        json!({"provisioningState": "Succeeded", "locations": [draft.parent().at("location")]});
    let actions = ["Microsoft.Network/virtualNetworks/subnets/join/action"];
    let delegation = json!({"properties": {"provisioningState": "Succeeded", "actions": actions}});
    for (name, added) in [("serviceEndpoints", endpoint), ("delegations", delegation)] {
        let entries = draft.document["properties"].get_mut(name).and_then(Value::as_array_mut);
        entries.into_iter().flatten().for_each(|entry| entry.fill(added.clone()));
    }
    Ok(())
}

fn check_security_rule(draft: &mut Draft) -> Answer<()> {
    let priority = draft.between("properties.priority", 100..=4096)?;
    draft.one_of("properties.direction", "Inbound Outbound")?;
    draft.one_of("properties.access", "Allow Deny")?;
    draft.one_of("properties.protocol", "Tcp Udp Icmp Esp Ah *")?;
    let own = draft.document.at("properties").clone();
    rule(own.text("description").chars().count() <= 140, "The description is too long.")?;
    for (one, many) in [
        ("sourcePortRange", "sourcePortRanges"),
        ("destinationPortRange", "destinationPortRanges"),
        ("sourceAddressPrefix", "sourceAddressPrefixes"),
        ("destinationAddressPrefix", "destinationAddressPrefixes"),
    ] {
        rule(own.has(one) != own.has(many), format!("Give exactly one of {one} and {many}."))?;
        draft.default_properties(json!({many: []}));
    }
    let clashes = draft.siblings(&SECURITY_RULE).any(|other| {
        other.number("properties.priority") == priority
            && other.text("properties.direction").eq_ignore_ascii_case(own.text("direction"))
    });
    let message = format!("Another rule has priority {priority} in the same direction.");
    require(!clashes, "SecurityRuleConflict", message)
}

fn check_route(draft: &mut Draft) -> Answer<()> {
    let hops = "VirtualNetworkGateway VnetLocal Internet VirtualAppliance None";
    draft.one_of("properties.nextHopType", hops)?;
    let route = draft.document.at("properties");
    rule(route.has("addressPrefix"), "A route needs an addressPrefix.")?;
    let has_hop = route.text("nextHopIpAddress").parse::<Ipv4Addr>().is_ok();
    let needs_hop = route.text("nextHopType") == "VirtualAppliance";
    rule(has_hop == needs_hop, "nextHopIpAddress goes with VirtualAppliance, and only with it.")
}

/// An address from a range reserved for documentation, which is not routable.
pub fn free_address(store: &Store) -> String {
    let is_taken = |address: &str| {
        store.of_kind(&ADDRESS).any(|it| it.document.text("properties.ipAddress") == address)
    };
    let mut addresses = (1..=254).map(|number| format!("198.51.100.{number}"));
    addresses.find(|it| !is_taken(it)).unwrap_or_default()
}

fn check_address(draft: &mut Draft) -> Answer<()> {
    draft.one_of("sku.name", "Standard StandardV2")?;
    draft.one_of("properties.publicIPAllocationMethod", "Static")?;
    check_count(draft, &ADDRESS, catalog::ADDRESSES, "PublicIPCountLimitReached")?;
    draft.assign("properties.ipAddress", free_address(draft.store));
    draft.document.fill(json!({
        "sku": {"tier": "Regional"},
        "properties": {"publicIPAddressVersion": "IPv4", "idleTimeoutInMinutes": 4, "ipTags": []},
    }));
    Ok(())
}

fn list_users(store: &Store, resource: &Resource, view: &mut Value, path: &str) {
    let users = store.users_of(&resource.id).into_iter();
    let links: Vec<Value> = users.map(|it| json!({"id": it.id.to_string()})).collect();
    view.set(path, Some(links).filter(|links| !links.is_empty()));
}

fn list_subnets(store: &Store, resource: &Resource, view: &mut Value) {
    list_users(store, resource, view, "properties.subnets");
}

fn list_holders(store: &Store, resource: &Resource, view: &mut Value) {
    list_users(store, resource, view, "properties.ipConfigurations");
}
