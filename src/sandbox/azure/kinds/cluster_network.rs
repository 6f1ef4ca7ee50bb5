//! The rules of a cluster's network profile and of its API endpoint.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;
use serde_json::{Value, json};

use super::{
    cluster, identity,
    network::{self, ROUTE, SUBNET},
};
use crate::azure::{
    document::{Document, fits, overlap},
    draft::{Draft, parse_range},
    error::{Answer, require, rule},
    id::Id,
    store::Store,
};

const PROFILE: &str = "properties.networkProfile";
const RESERVED: [&str; 4] = ["169.254.0.0/16", "172.30.0.0/16", "172.31.0.0/16", "192.0.2.0/24"];

/// Whether pods take their addresses from the nodes' subnet.
pub fn is_flat(profile: &Value) -> bool {
    profile.text("networkPlugin") == "azure" && !profile.has("networkPluginMode")
}

pub fn check_profile(draft: &mut Draft) -> Answer<()> {
    if !draft.document.has("properties.networkProfile.networkPlugin") {
        let usual = json!({"networkPlugin": "azure", "networkPluginMode": "overlay"});
        let kept = Some(draft.before.at(PROFILE).clone()).filter(|it| !it.is_null());
        draft.default_properties(json!({"networkProfile": kept.unwrap_or(usual)}));
    }
    let given = draft.document.at(PROFILE);
    let has_pod_range = !is_flat(given) && given.text("networkPlugin") != "none";
    rule(!is_flat(given) || !given.has("podCidr"), "podCidr needs kubenet or the overlay mode.")?;
    draft.default_properties(json!({"networkProfile": {
        "networkPolicy": "none",
        "networkDataplane": "azure",
        "outboundType": "loadBalancer",
        "loadBalancerSku": "standard",
        "serviceCidr": "10.0.0.0/16",
        "dnsServiceIP": "10.0.0.10",
        "podCidr": has_pod_range.then_some("10.244.0.0/16"),
        "ipFamilies": ["IPv4"],
    }}));
    for (field, choices) in [
        ("networkPlugin", "azure kubenet none"),
        ("networkPolicy", "none calico azure cilium"),
        ("networkDataplane", "azure cilium"),
        ("loadBalancerSku", "standard"),
        (
            "outboundType",
            "loadBalancer userDefinedRouting userAssignedNATGateway managedNATGateway none",
        ),
    ] {
        draft.one_of(&format!("{PROFILE}.{field}"), choices)?;
    }
    let profile = draft.document.at(PROFILE);
    check_pairs(profile, draft.before.at(PROFILE))?;
    check_ranges(profile)?;
    for subnet in super::pool::subnets(draft.store, draft.id) {
        check_subnet(draft.store, profile, &subnet)?;
    }
    Ok(())
}

fn check_pairs(profile: &Value, before: &Value) -> Answer<()> {
    let policy = profile.text("networkPolicy");
    let is_cilium = profile.text("networkDataplane") == "cilium";
    let needs_azure = is_cilium || policy == "azure" || profile.has("networkPluginMode");
    let message = "The overlay mode, the azure policy and Cilium need the azure plugin.";
    rule(!needs_azure || profile.text("networkPlugin") == "azure", message)?;
    let is_paired =
        if is_cilium { matches!(policy, "cilium" | "none") } else { policy != "cilium" };
    rule(is_paired, "The cilium policy and the cilium dataplane go together.")?;
    let has_overlay = profile.has("networkPluginMode");
    let goes_back = (before.has("networkPluginMode") && !has_overlay)
        || (before.text("networkDataplane") == "cilium" && !is_cilium);
    rule(!goes_back, "The overlay mode and Cilium cannot be turned off.")?;
    let keeps_plugin =
        before.is_null() || before.at("networkPlugin") == profile.at("networkPlugin");
    let message = "The network plugin can change only to azure in overlay mode.";
    require(keeps_plugin || has_overlay, "PropertyChangeNotAllowed", message)
}

fn check_ranges(profile: &Value) -> Answer<()> {
    let services = parse_range(profile.text("serviceCidr"))?;
    rule(services.prefix_len() > 12, "serviceCidr must be smaller than a /12.")?;
    let dns = profile.text("dnsServiceIP").parse::<Ipv4Addr>();
    let is_inside = dns
        .is_ok_and(|it| services.contains(&it) && it.to_bits() - services.network().to_bits() > 1);
    rule(is_inside, "dnsServiceIP must be in serviceCidr, and not its first address.")?;
    let mut taken: Vec<Ipv4Net> = RESERVED.into_iter().flat_map(parse_range).collect();
    for field in ["serviceCidr", "podCidr"].into_iter().filter(|it| profile.has(it)) {
        let range = parse_range(profile.text(field))?;
        let is_free = !taken.iter().any(|other| overlap(range, *other));
        rule(is_free, format!("{field} {range} overlaps a reserved range or the other range."))?;
        taken.push(range);
    }
    Ok(())
}

/// Whether nodes can be in this subnet.
pub fn check_subnet(store: &Store, profile: &Value, id: &Id) -> Answer<()> {
    for neighbour in store.children(&id.parent(), &SUBNET) {
        let range = network::range_of(&neighbour.document)?;
        for (field, code) in [
            ("serviceCidr", "ServiceCidrOverlapExistingSubnetsCidr"),
            ("podCidr", "PodCidrOverlapExistingSubnetsCidr"),
        ] {
            let clashes = parse_range(profile.text(field)).is_ok_and(|it| overlap(it, range));
            let message = format!("{field} {} overlaps the subnet {range}.", profile.text(field));
            require(!clashes, code, message)?;
        }
    }
    let subnet = store.document(id).at("properties");
    rule(!subnet.has("delegations"), format!("{id} is delegated, and cannot hold nodes."))?;
    match profile.text("outboundType") {
        "managedNATGateway" => rule(false, "managedNATGateway needs a network that AKS makes."),
        "userAssignedNATGateway" => require(
            subnet.has("natGateway"),
            "SubnetNotAssociatedWithNATGateway",
            format!("{id} has no NAT gateway."),
        ),
        "userDefinedRouting" => {
            let code = "ExistingRouteTableNotAssociatedWithSubnet";
            require(subnet.has("routeTable"), code, format!("{id} has no route table."))?;
            let routes = store.children(&Id::new(subnet.text("routeTable.id")), &ROUTE);
            let leads_out = routes.iter().map(|it| it.document.at("properties")).any(|route| {
                route.text("addressPrefix") == "0.0.0.0/0"
                    && route.text("nextHopType").starts_with("Virtual")
            });
            let message = "The route table must send 0.0.0.0/0 to an appliance or a gateway.";
            require(leads_out, "RouteTableMissingDefaultRouteError", message)
        }
        _ => Ok(()),
    }
}

pub fn check_endpoint(draft: &mut Draft, unique: &str) -> Answer<()> {
    const ACCESS: &str = "properties.apiServerAccessProfile";
    let is_private = draft.document.at(ACCESS).flag("enablePrivateCluster");
    if is_private {
        let defaults = json!({"privateDNSZone": "system", "enablePrivateClusterPublicFQDN": true});
        draft.default_properties(json!({"apiServerAccessProfile": defaults}));
    }
    let access = draft.document.at(ACCESS).clone();
    let ranges = access.texts("authorizedIPRanges");
    let is_range = |it: &&str| it.parse::<Ipv4Net>().is_ok() || it.parse::<Ipv4Addr>().is_ok();
    rule(ranges.len() <= 200 && ranges.iter().all(is_range), "authorizedIPRanges is not valid.")?;
    rule(ranges.is_empty() || !is_private, "A private cluster has no authorizedIPRanges.")?;
    let zone = access.text("privateDNSZone");
    rule(is_private || zone.is_empty(), "privateDNSZone needs a private cluster.")?;
    let has_public_name = !is_private || access.flag("enablePrivateClusterPublicFQDN");
    rule(has_public_name || zone != "none", "privateDNSZone none needs the public FQDN.")?;
    let has_own_zone = !matches!(zone, "" | "system" | "none");
    if has_own_zone {
        check_own_zone(draft, &Id::new(zone))?;
    }

    let own = draft.document.at("properties");
    rule(own.has("dnsPrefix") != own.has("fqdnSubdomain"), "Give dnsPrefix or fqdnSubdomain.")?;
    rule(has_own_zone || own.has("dnsPrefix"), "fqdnSubdomain needs a private zone of your own.")?;
    let prefix = [own.text("dnsPrefix"), own.text("fqdnSubdomain")].concat();
    let is_label = fits("[a-zA-Z0-9]([a-zA-Z0-9-]{0,52}[a-zA-Z0-9])?", &prefix);
    rule(is_label, "The DNS prefix must be 1 to 54 letters, digits and inner hyphens.")?;
    let location = draft.document.text("location").to_owned();
    let host = |part| format!("{prefix}-{unique}.{part}.{location}.azmk8s.invalid");
    if has_public_name {
        draft.assign("properties.fqdn", host("hcp"));
    }
    if is_private {
        draft.assign("properties.privateFQDN", host("privatelink"));
    }
    Ok(())
}

fn check_own_zone(draft: &Draft, zone: &Id) -> Answer<()> {
    let location = draft.document.text("location");
    let pattern = format!(r"([a-zA-Z0-9-]{{1,32}}\.)?privatelink\.{location}\.[a-z0-9.]+");
    let is_zone = draft.store.find(zone).is_ok() && fits(&pattern, zone.name());
    rule(
        is_zone,
        format!("privateDNSZone must be a zone named privatelink.{location}.azmk8s.io."),
    )?;
    let message = "A private zone of your own needs a user-assigned identity.";
    rule(draft.document.text("identity.type") != "SystemAssigned", message)?;
    let principal = cluster::principal(&draft.document);
    let pools = draft.document.items("properties.agentPoolProfiles").iter();
    let networks = (pools.filter(|pool| pool.has("vnetSubnetID")))
        .map(|pool| ("Network Contributor", Id::new(pool.text("vnetSubnetID")).parent()));
    for (role, scope) in networks.chain([("Private DNS Zone Contributor", zone.clone())]) {
        let may = identity::acts_as(draft.store, draft.settings, principal, role, &scope);
        let message = format!("The cluster's identity needs {role} on {scope}.");
        require(may, "CustomPrivateDNSZoneMissingPermissionError", message)?;
    }
    Ok(())
}
