//! Rules for a ROSA cluster's subnets, ranges and proxy.

use ipnet::Ipv4Net;

use super::{check_new_vpc, overlap, range, rosa_key as key};
use crate::answers::problem::Report;
use crate::answers::{
    Answers, IngressController, KeyPath, Proxy, Rosa, RosaEndpoint, RosaNetwork, RosaSubnets,
};

/// The API server's address on each node, and the ranges that OVN-Kubernetes uses inside.
const TAKEN_BY_OPENSHIFT: [Ipv4Net; 4] = [
    Ipv4Net::new_assert(std::net::Ipv4Addr::new(172, 20, 0, 1), 32),
    range(100, 64, 16),
    range(100, 88, 16),
    range(169, 254, 17),
];
/// The pod range must have room for `2^NODE_BITS` nodes.
const NODE_BITS: u8 = 5;

pub(super) fn check(answers: &Answers, rosa: &Rosa, report: &mut Report) {
    let (network, endpoint) = (&rosa.network, &rosa.endpoint);
    match &network.subnets {
        Some(subnets) => check_subnets(rosa, subnets, report),
        None => {
            check_new_vpc(network.cidr, &key("network.cidr"), report);
            super::check_zone_names(
                &network.zone_names,
                network.zones,
                &rosa.region,
                &key("network.zone_names"),
                report,
            );
        }
    }
    let machines =
        if network.subnets.is_some() { network.machine_cidr } else { Some(network.cidr) };
    for (option, message, fix) in range_problems(network, machines) {
        report.error(&key("network").child(option), message, fix);
    }
    if rosa.is_govcloud() && endpoint.needs_public_subnets() {
        let option = if endpoint.is_private() { "endpoint.router" } else { "endpoint.access" };
        report.error(&key(option), "is public, which GovCloud does not allow", "set it to private");
    }
    let has_balancer = answers.router_domain().is_some() || answers.ingress.runs_proxy();
    if has_balancer && !answers.ingress.internal && !endpoint.needs_public_subnets() {
        report.error(
            &KeyPath::dotted("ingress.internal"),
            "is off, but a cluster with a private API and router has no public subnet",
            "turn it on, or set target.rosa.endpoint.router to public",
        );
    }
    if answers.ingress.controller == IngressController::Platform {
        check_routers(answers, endpoint, report);
    }
    if !endpoint.route_labels.is_empty() && answers.router_domain().is_none() {
        let message = "has no effect without a router for a domain of your own";
        report.warn(&key("endpoint.route_labels"), message, "remove it");
    }
    check_proxy(&rosa.proxy, report);
}

/// A router serves a Route whatever its host name, so a Route is as exposed as the most exposed
/// router that admits it. The built-in router cannot be told to exclude any.
fn check_routers(answers: &Answers, endpoint: &RosaEndpoint, report: &mut Report) {
    let ingress = &answers.ingress;
    let is_limited = ingress.internal || ingress.source_ranges.iter().any(|it| it.prefix_len() > 0);
    if is_limited && !endpoint.has_private_router() {
        report.error(
            &KeyPath::dotted(if ingress.internal {
                "ingress.internal"
            } else {
                "ingress.source_ranges"
            }),
            "would protect nothing, since the built-in router serves every Route to the internet",
            "set target.rosa.endpoint.router to private",
        );
    }
    let is_public =
        answers.router_domain().is_some() && !ingress.internal && endpoint.needs_public_subnets();
    if is_public && endpoint.has_private_router() && endpoint.route_labels.is_empty() {
        report.error(
            &key("endpoint.router"),
            "is private, but the public router for your domain would serve every Route, including the console's",
            "turn ingress.internal on, or set target.rosa.endpoint.route_labels to the labels of the Routes that should be public",
        );
    }
}

fn check_subnets(rosa: &Rosa, subnets: &RosaSubnets, report: &mut Report) {
    let path = key("network.subnets");
    if subnets.private.is_empty() {
        report.error(
            &path.child("private"),
            "is empty, but the workers need a private subnet",
            "list at least one",
        );
    }
    if let Some(id) = subnets.public.iter().find(|id| subnets.private.contains(id)) {
        report.error(&path, format!("lists {id} as both private and public"), "choose one");
    }
    let (message, fix) = match (rosa.endpoint.needs_public_subnets(), subnets.public.is_empty()) {
        (true, true) if rosa.endpoint.is_private() => (
            "is empty, but a public router needs a public subnet even when the API is private",
            "list one, or set target.rosa.endpoint.router to private",
        ),
        (true, true) => (
            "is empty, but a public cluster needs a public subnet",
            "list one, or make the API and the router private",
        ),
        (false, false) => {
            ("is not allowed when the API and the router are both private", "remove it")
        }
        _ => return,
    };
    report.error(&path.child("public"), message, fix);
}

/// Problems with the cluster's three ranges: the option under `network`, a message and a fix.
pub fn range_problems(
    network: &RosaNetwork,
    machines: Option<Ipv4Net>,
) -> Vec<(&'static str, String, String)> {
    let machine_option = if network.subnets.is_some() { "machine_cidr" } else { "cidr" };
    let mut ranges = Vec::from_iter(machines.map(|range| (machine_option, "machine", range)));
    ranges.extend([
        ("service_cidr", "service", network.service_cidr),
        ("pod_cidr", "pod", network.pod_cidr),
    ]);
    let mut problems = Vec::new();
    for (index, (option, _, range)) in ranges.iter().copied().enumerate() {
        let sizes = match option {
            "service_cidr" => 0..=24,
            "pod_cidr" => 0..=network.host_prefix - NODE_BITS,
            "machine_cidr" => 16..=24,
            _ => 0..=32,
        };
        if !sizes.contains(&range.prefix_len()) {
            let fix = match sizes.start() {
                0 => format!("use a /{} or larger", sizes.end()),
                largest => format!("use a size from /{largest} to /{}", sizes.end()),
            };
            problems.push((option, format!("is a /{} range", range.prefix_len()), fix));
        } else if let Some(taken) = TAKEN_BY_OPENSHIFT.iter().find(|taken| overlap(**taken, range))
        {
            let message = format!("overlaps {taken}, which OpenShift uses itself");
            problems.push((option, message, "choose another range".to_owned()));
        } else if let Some((_, name, other)) =
            ranges[..index].iter().find(|(.., other)| overlap(*other, range))
        {
            let message = format!("is {range}, which overlaps the {name} range, {other}");
            problems.push((option, message, "change one of the ranges".to_owned()));
        }
    }
    problems
}

fn check_proxy(proxy: &Proxy, report: &mut Report) {
    if proxy.http.as_ref().is_some_and(|url| !url.starts_with("http://")) {
        report.error(
            &key("proxy.http"),
            "is not an http:// URL",
            "ROSA accepts https:// only for `https`",
        );
    }
    if !proxy.no_proxy.is_empty() && proxy.http.is_none() && proxy.https.is_none() {
        report.error(
            &key("proxy.no_proxy"),
            "is given without a proxy",
            "set `http` or `https`, or remove it",
        );
    }
}
