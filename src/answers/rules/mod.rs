//! Rules that span several answers.

mod aks;
mod aks_network;
mod dns;
mod external_dns_flags;
mod ingress;
mod rosa;
mod rosa_network;
mod rosa_sign_in;
mod tags_and_labels;
mod tls;

use std::collections::HashSet;

use ipnet::Ipv4Net;

use super::problem::Report;
use super::{Answers, Eks, KeyPath, Machine, Network, NodePool, Target};

pub use aks_network::{INGRESS_PRIORITY, PODS_PRIORITY, address_shortage, cluster_ranges};
pub use rosa::{POOL_VERSION_LAG, version_floors};
pub use rosa_network::range_problems;

/// AWS allows 50 tags on a resource. The other ten are left for keelup and EKS.
const MAX_TAGS: usize = 40;

/// The values that CloudWatch Logs' `PutRetentionPolicy` accepts.
const RETENTION_DAYS: [u16; 22] = [
    1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922,
    3288, 3653,
];

/// Checks the rules. An invalid value has its default in `answers`, so rule errors next to one are
/// dropped until the next attempt, rather than blamed on a value that nobody gave.
pub(super) fn check_what_conformed(answers: &Answers, report: &mut Report) {
    let mut found = Report { target: report.target, ..Report::default() };
    check_tags(answers, &mut found);
    dns::check(answers, &mut found);
    ingress::check(answers, &mut found);
    tls::check(answers, &mut found);
    match &answers.target {
        Target::Aks(aks) => aks::check(answers, aks, &mut found),
        Target::Eks(eks) => check_eks(answers, eks, &mut found),
        Target::Existing(_) => {}
        Target::Rosa(rosa) => rosa::check(answers, rosa, &mut found),
    }
    let refused: HashSet<KeyPath> = (report.errors.iter())
        .flat_map(|problem| std::iter::successors(Some(problem.key.clone()), KeyPath::parent))
        .collect();
    let refused_beside: HashSet<KeyPath> = (report.errors.iter())
        .filter_map(|problem| problem.key.parent())
        .filter(|group| group.keys().len() > 2)
        .collect();
    found.errors.retain(|problem| {
        !refused.contains(&problem.key)
            && !problem.key.parent().is_some_and(|group| refused_beside.contains(&group))
    });
    report.errors.extend(found.errors);
    report.warnings.extend(found.warnings);
}

fn check_tags(answers: &Answers, report: &mut Report) {
    let path = KeyPath::dotted("tags");
    if answers.tags.len() > MAX_TAGS {
        report.error(&path, "has too many tags", format!("keep at most {MAX_TAGS}"));
    }
    let mut seen = HashSet::new();
    for key in answers.tags.keys().filter(|key| !seen.insert(key.to_lowercase())) {
        let message =
            "differs from another tag only in letter case, which clouds treat as the same tag";
        report.error(&path.child(key), message, "keep one of the two");
    }
}

fn check_eks(answers: &Answers, eks: &Eks, report: &mut Report) {
    let path = KeyPath::dotted("target.eks");
    tags_and_labels::check_aws_tags(&answers.tags, &KeyPath::dotted("tags"), report);
    check_network(&eks.network, &path.child("network"), report);
    check_pools(eks, &path.child("node_pools"), report);

    for (index, range) in eks.endpoint.allowed_cidrs.iter().enumerate() {
        if is_private(*range) {
            let key = path.child("endpoint").child("allowed_cidrs").child(index);
            let fix = "list public addresses; the VPC can always reach the API";
            report.error(&key, "is a private range, which the public endpoint never sees", fix);
        }
    }
    if !RETENTION_DAYS.contains(&eks.logging.retention_days) {
        let choices = RETENTION_DAYS.map(|days| days.to_string()).join(", ");
        let key = path.child("logging").child("retention_days");
        report.error(
            &key,
            "is not a period that CloudWatch offers",
            format!("use one of: {choices}"),
        );
    }
    if let Some(arn) = &eks.encryption.key_arn {
        let key = path.child("encryption").child("key_arn");
        if eks.encryption.create_key {
            report.error(&key, "is set, but `create_key` is on too", "keep one of the two");
        } else if arn.split(':').nth(3) != Some(&eks.region) {
            report.error(&key, "is in another region", format!("use a key in {}", eks.region));
        }
    }
    if let Some(extra) = answers.identity.providers.keys().nth(1) {
        let key = KeyPath::dotted("identity.providers").child(extra);
        report.error(&key, "is a second provider, but EKS allows only one", "keep one");
    }
    let needs_public_subnets = answers.ingress.runs_proxy() && !answers.ingress.internal;
    if needs_public_subnets && eks.network.subnets.as_ref().is_some_and(|s| s.public.is_empty()) {
        report.error(
            &path.child("network").child("subnets").child("public"),
            "is empty, but a public load balancer needs public subnets",
            "list public subnets, or set ingress.internal to true",
        );
    }
}

fn check_network(network: &Network, path: &KeyPath, report: &mut Report) {
    match &network.subnets {
        Some(subnets) => {
            let path = path.child("subnets");
            if subnets.for_nodes().len() < 2 {
                let fix = "list at least two, in different availability zones";
                report.error(&path, "has too few subnets for the nodes", fix);
            }
            if let Some(id) = subnets.public.iter().find(|id| subnets.private.contains(id)) {
                report.error(&path, format!("lists {id} as both private and public"), "choose one");
            }
        }
        None => check_new_vpc(network.cidr, &path.child("cidr"), report),
    }
    if let Some(services) = network.service_cidr {
        let key = path.child("service_cidr");
        if !is_private(services) || !(12..=24).contains(&services.prefix_len()) {
            let fix = "use a /12 to /24 within 10.0.0.0/8, 172.16.0.0/12 or 192.168.0.0/16";
            report.error(&key, "is not a range that EKS accepts", fix);
        } else if network.subnets.is_none() && overlap(services, network.cidr) {
            report.error(
                &key,
                format!("overlaps the VPC, {}", network.cidr),
                "change one of the ranges",
            );
        }
    }
}

fn check_new_vpc(cidr: Ipv4Net, path: &KeyPath, report: &mut Report) {
    // A VPC is at most /16, and a load balancer needs the /27 that a /23 leaves a public subnet.
    if !(16..=23).contains(&cidr.prefix_len()) {
        let message = format!("is a /{} range", cidr.prefix_len());
        report.error(path, message, "use a size from /16 to /23");
    } else if RESERVED_RANGES.iter().any(|reserved| overlap(*reserved, cidr)) {
        let fix = "use a private range such as 10.0.0.0/16";
        report.error(path, "is a range that AWS does not allow for a VPC", fix);
    }
}

const fn range(first: u8, second: u8, prefix: u8) -> Ipv4Net {
    Ipv4Net::new_assert(std::net::Ipv4Addr::new(first, second, 0, 0), prefix)
}

const PRIVATE_RANGES: [Ipv4Net; 3] = [range(10, 0, 8), range(172, 16, 12), range(192, 168, 16)];
const RESERVED_RANGES: [Ipv4Net; 4] =
    [range(0, 0, 8), range(127, 0, 8), range(169, 254, 16), range(224, 0, 4)];

fn is_private(range: Ipv4Net) -> bool {
    PRIVATE_RANGES.iter().any(|private| private.contains(&range))
}

pub fn overlap(a: Ipv4Net, b: Ipv4Net) -> bool {
    a.contains(&b) || b.contains(&a)
}

fn check_pools(eks: &Eks, path: &KeyPath, report: &mut Report) {
    if !eks.node_pools.values().any(NodePool::takes_system_pods) {
        let fix =
            "have one pool without NoSchedule or NoExecute taints, and with `min` of 1 or more";
        report.error(path, "leaves no node for CoreDNS to run on", fix);
    }
    for (name, pool) in &eks.node_pools {
        let path = path.child(name);
        let labels = path.child("labels");
        tags_and_labels::check_node_labels(&pool.labels, "eks.amazonaws.com", &labels, report);
        for (key, _) in pool.labels.iter().filter(|(_, value)| value.is_empty()) {
            report.error(
                &labels.child(key),
                "is empty, which EKS does not allow",
                "give it a value, such as `true`",
            );
        }
        if pool.min > pool.max {
            let message = format!("is {}, which is more than `max`, {}", pool.min, pool.max);
            report.error(&path.child("min"), message, "lower `min` or raise `max`");
        }
        let mut machines = pool.instance_types.iter().map(|name| (name, Machine::guess(name)));
        let Some((first_name, first)) = machines.next() else { continue };
        if let Some((other, _)) = machines.find(|(_, machine)| *machine != first) {
            let message = format!("mixes {first_name} and {other}, which need different images");
            let fix = "give each architecture and accelerator a pool of its own";
            report.error(&path.child("instance_types"), message, fix);
        }
    }
}

fn aks_key(below: &str) -> KeyPath {
    KeyPath::dotted(&format!("target.aks.{below}"))
}

fn rosa_key(below: &str) -> KeyPath {
    KeyPath::dotted(&format!("target.rosa.{below}"))
}
