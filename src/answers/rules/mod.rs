//! Rules that span several answers.

mod aks;
mod aks_network;
mod dns;
mod eks;
mod external_dns_flags;
mod gitops;
mod identities;
mod ingress;
mod rosa;
mod rosa_network;
mod rosa_sign_in;
mod tags_and_labels;
mod tls;

use std::collections::HashSet;

use ipnet::Ipv4Net;

use super::problem::Report;
use super::{Answers, KeyPath, Target};

pub use aks_network::{INGRESS_PRIORITY, PODS_PRIORITY, address_shortage, cluster_ranges};
pub use eks::RETENTION_DAYS;
pub use rosa::{POOL_VERSION_LAG, version_floors};
pub use rosa_network::range_problems;

/// AWS allows 50 tags on a resource. The other ten are left for keelup and EKS.
const MAX_TAGS: usize = 40;

/// Checks the rules. An invalid value has its default in `answers`, so rule errors next to one are
/// dropped until the next attempt, rather than blamed on a value that nobody gave.
pub(super) fn check_what_conformed(answers: &Answers, report: &mut Report) {
    let mut found = Report { target: report.target, ..Report::default() };
    check_tags(answers, &mut found);
    dns::check(answers, &mut found);
    ingress::check(answers, &mut found);
    tls::check(answers, &mut found);
    gitops::check(answers, &mut found);
    identities::check(answers, &mut found);
    match &answers.target {
        Target::Aks(aks) => aks::check(answers, aks, &mut found),
        Target::Eks(eks) => eks::check(answers, eks, &mut found),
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

fn check_zone_names(
    names: &[String],
    count: u8,
    region: &str,
    path: &KeyPath,
    report: &mut Report,
) {
    if !names.is_empty() && names.len() != usize::from(count) {
        let message = format!("has {}, but `zones` is {count}", names.len());
        report.error(path, message, "list as many names as `zones`, or change `zones`");
    }
    if let Some(name) =
        names.iter().find(|name| name.strip_prefix(region).is_none_or(|rest| rest.len() != 1))
    {
        report.error(path, format!("has {name}"), format!("name zones of {region}"));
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

fn aks_key(below: &str) -> KeyPath {
    KeyPath::dotted(&format!("target.aks.{below}"))
}

fn rosa_key(below: &str) -> KeyPath {
    KeyPath::dotted(&format!("target.rosa.{below}"))
}
