//! Rules for the ranges and the egress of an AKS cluster.

use std::collections::HashSet;
use std::net::Ipv4Addr;

use ipnet::Ipv4Net;

use super::{aks_key as key, overlap, range};
use crate::answers::problem::Report;
use crate::answers::{Aks, AksSubnet, Answers, EgressKind, NetworkPlugin, NetworkPolicy};

/// The priority of the rule that lets the internet reach the ingress controller.
pub const INGRESS_PRIORITY: u16 = 1000;
/// The priority of the rules that let pods reach each other.
pub const PODS_PRIORITY: u16 = 1001;
const RESERVED: [Ipv4Net; 4] = [
    range(169, 254, 16),
    range(172, 30, 16),
    range(172, 31, 16),
    Ipv4Net::new_assert(Ipv4Addr::new(192, 0, 2, 0), 24),
];
/// Azure reserves this many addresses in every subnet.
const KEPT_ADDRESSES: u64 = 5;

pub(super) fn check(answers: &Answers, aks: &Aks, report: &mut Report) {
    check_ranges(aks, report);
    check_subnets(aks, report);
    check_egress(answers, aks, report);
    check_rules(aks, report);
    let network = &aks.network;
    if network.plugin == NetworkPlugin::Kubenet
        && matches!(network.policy, NetworkPolicy::Azure | NetworkPolicy::Cilium)
    {
        report.error(
            &key("network.policy"),
            "does not work with kubenet",
            "choose `calico`, or another plugin",
        );
    }
    let existing = [
        ("network.vnet", &network.vnet),
        ("network.security_group", &network.security_group),
        ("network.egress.public_ip", &network.egress.public_ip),
        ("network.egress.nat_gateway", &network.egress.nat_gateway),
        ("network.egress.route_table", &network.egress.route_table),
        ("cluster_identity.existing", &aks.cluster_identity.existing),
    ];
    let has_existing_group = network.resource_group.is_some() || aks.resource_group.is_some();
    for (option, _) in existing.iter().filter(|(_, name)| name.is_some() && !has_existing_group) {
        report.error(
            &key(option),
            "names a resource in a resource group that does not exist yet",
            "set target.aks.network.resource_group to the group that it is in",
        );
    }
}

/// The cluster's own ranges, each with its option.
pub fn cluster_ranges(aks: &Aks) -> Vec<(&'static str, Ipv4Net)> {
    let network = &aks.network;
    let pods =
        (network.plugin != NetworkPlugin::Azure).then_some(("network.pod_cidr", network.pod_cidr));
    pods.into_iter().chain([("network.service_cidr", network.service_cidr)]).collect()
}

fn check_ranges(aks: &Aks, report: &mut Report) {
    let network = &aks.network;
    let mut ranges = cluster_ranges(aks);
    ranges.extend(network.vnet.is_none().then_some(("network.cidr", network.cidr)));
    for (index, (option, range)) in ranges.iter().enumerate() {
        if let Some(reserved) = RESERVED.iter().find(|it| overlap(**it, *range)) {
            report.error(
                &key(option),
                format!("overlaps {reserved}, which AKS reserves"),
                "choose another range",
            );
        } else if let Some((other, theirs)) =
            ranges[..index].iter().find(|(_, it)| overlap(*it, *range))
        {
            report.error(
                &key(option),
                format!("overlaps {other}, {theirs}"),
                "change one of the ranges",
            );
        }
    }
    if network.vnet.is_none() && !(8..=24).contains(&network.cidr.prefix_len()) {
        report.error(
            &key("network.cidr"),
            format!("is a /{} range", network.cidr.prefix_len()),
            "use a size from /8 to /24",
        );
    }
    let services = network.service_cidr;
    if !(13..=28).contains(&services.prefix_len()) {
        report.error(
            &key("network.service_cidr"),
            format!("is a /{} range", services.prefix_len()),
            "use a size from /13 to /28",
        );
    }
    // The first address is the Kubernetes API's.
    let is_usable = |it: Ipv4Addr| {
        services.contains(&it)
            && it != services.broadcast()
            && it.to_bits() - services.network().to_bits() > 1
    };
    if network.dns_service_ip.is_some_and(|it| !is_usable(it)) {
        report.error(
            &key("network.dns_service_ip"),
            format!("is not a free address in {services}"),
            "choose one after the first, or leave it out",
        );
    }
    let nodes: u64 = aks.pools().iter().map(|(_, pool)| pool.peak()).sum();
    let room = size(network.pod_cidr) / 256;
    if network.plugin != NetworkPlugin::Azure && room < nodes {
        report.error(
            &key("network.pod_cidr"),
            format!(
                "has room for {room} nodes, and the pools may grow to {nodes} during an upgrade"
            ),
            "use a larger range",
        );
    }
}

fn size(range: Ipv4Net) -> u64 {
    1 << (32 - range.prefix_len())
}

/// Why a node subnet of this range is too small for the pools at their largest, if it is.
pub fn address_shortage(aks: &Aks, range: Ipv4Net) -> Option<String> {
    let per_node = |pods: u16| {
        if aks.network.plugin == NetworkPlugin::Azure { u64::from(pods) + 1 } else { 1 }
    };
    let need: u64 = aks.pools().iter().map(|(_, it)| it.peak() * per_node(it.max_pods)).sum();
    let room = size(range).saturating_sub(KEPT_ADDRESSES);
    (need > room).then(|| format!("has {room} addresses, and the pools may need {need}"))
}

fn check_subnets(aks: &Aks, report: &mut Report) {
    let (network, plans) = (&aks.network, aks.subnets());
    for (index, plan) in plans.iter().enumerate() {
        let path = key("network.subnets").child(plan.key);
        let Some(range) = plan.range else {
            if plan.given.existing.is_some() && network.vnet.is_none() {
                report.error(
                    &path.child("existing"),
                    "names a subnet of a network that does not exist yet",
                    "name the network in target.aks.network.vnet",
                );
            } else if plan.given.existing.is_none() && network.vnet.is_some() {
                report.error(
                    &path.child("cidr"),
                    "is required in an existing network",
                    "give a free range, or name a subnet in `existing`",
                );
            }
            continue;
        };
        let path = path.child("cidr");
        let clash =
            plans[..index].iter().find(|other| other.range.is_some_and(|it| overlap(it, range)));
        if network.vnet.is_none() && !network.cidr.contains(&range) {
            report.error(
                &path,
                format!("lies outside the network, {}", network.cidr),
                "change one of the ranges",
            );
        } else if let Some(other) = clash {
            report.error(
                &path,
                format!("is {range}, which overlaps the {} subnet", other.key),
                "change one of the ranges",
            );
        } else if range.prefix_len() > 28 {
            report.error(&path, "is too small", "use a /28 or larger");
        } else if let Some(why) = address_shortage(aks, range).filter(|_| plan.key == "nodes") {
            report.error(&path, why, "use a larger range, smaller pools or the `overlay` plugin");
        }
    }
    let all = [
        ("misc", &network.subnets.misc),
        ("postgres", &network.subnets.postgres),
        ("netapp", &network.subnets.netapp),
    ];
    for (name, given) in all {
        if *given != AksSubnet::default() && plans.iter().all(|plan| plan.key != name) {
            report.warn(
                &key("network.subnets").child(name),
                "has no effect, since nothing needs this subnet",
                "remove it",
            );
        }
    }
}

fn check_egress(answers: &Answers, aks: &Aks, report: &mut Report) {
    let (egress, path) = (&aks.network.egress, key("network.egress"));
    let has_own_subnet = aks.network.subnets.nodes.existing.is_none();
    let attached = [
        ("nat_gateway", egress.nat_gateway.is_some()),
        ("route_table", egress.route_table.is_some()),
        ("next_hop", egress.next_hop.is_some()),
        ("public_ip", egress.public_ip.is_some() && egress.via == EgressKind::NatGateway),
    ];
    for (option, _) in attached.iter().filter(|(_, is_given)| *is_given && !has_own_subnet) {
        report.error(
            &path.child(option),
            "cannot be attached to an existing subnet, which keelup never changes",
            "remove it: the subnet's existing egress is used",
        );
    }
    if egress.via == EgressKind::NatGateway
        && egress.nat_gateway.is_some()
        && egress.public_ip.is_some()
    {
        report.error(
            &path.child("public_ip"),
            "cannot be added to an existing NAT gateway",
            "remove it: the gateway's existing address is used",
        );
    }
    if egress.via != EgressKind::UserRoutes {
        return;
    }
    if has_own_subnet && egress.route_table.is_some() == egress.next_hop.is_some() {
        report.error(
            &path.child("via"),
            "needs one route to the internet",
            "give either `next_hop` or `route_table`",
        );
    }
    if answers.has_public_ingress() {
        report.warn(
            &path.child("via"),
            "sends the public load balancer's replies through your firewall, which may drop them",
            "set ingress.internal, and forward to it from the firewall",
        );
    }
}

fn check_rules(aks: &Aks, report: &mut Report) {
    let (network, path) = (&aks.network, key("network.inbound_rules"));
    let has_group = network.subnets.nodes.existing.is_none() || network.security_group.is_some();
    let mut priorities = HashSet::from([INGRESS_PRIORITY, PODS_PRIORITY]);
    for (name, rule) in &network.inbound_rules {
        let path = path.child(name);
        if !has_group {
            report.error(
                &path,
                "has no security group to be added to",
                "name the subnet's group in target.aks.network.security_group",
            );
        } else if ["ingress", "pods-in", "pods-out"].contains(&name.as_str()) {
            report.error(&path, "has the name of one of keelup's own rules", "choose another name");
        } else if !priorities.insert(rule.priority) {
            report.error(
                &path.child("priority"),
                "is taken by another rule",
                "choose another priority",
            );
        }
    }
}
