//! The rules of the EKS target.

use super::{MAX_TAGS, check_new_vpc, check_zone_names, is_private, overlap, tags_and_labels};
use crate::answers::problem::Report;
use crate::answers::{Answers, Eks, KeyPath, Machine, Network, NodePool};

/// The values that CloudWatch Logs' `PutRetentionPolicy` accepts.
pub const RETENTION_DAYS: [u16; 22] = [
    1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922,
    3288, 3653,
];

pub(super) fn check(answers: &Answers, eks: &Eks, report: &mut Report) {
    let path = KeyPath::dotted("target.eks");
    tags_and_labels::check_aws_tags(&answers.tags, &KeyPath::dotted("tags"), report);
    check_network(&eks.network, &path.child("network"), report);
    let (network, names) = (&eks.network, path.child("network").child("zone_names"));
    check_zone_names(&network.zone_names, network.zones, &eks.region, &names, report);
    check_pools(answers, eks, &path.child("node_pools"), report);
    check_access(eks, &path, report);

    for (index, range) in eks.endpoint.allowed_cidrs.iter().enumerate() {
        if is_private(*range) {
            let key = path.child("endpoint").child("allowed_cidrs").child(index);
            let fix = "list public addresses; the VPC can always reach the API";
            report.error(&key, "is a private range, which the public endpoint never sees", fix);
        }
    }
    check_retention(
        eks.logging.retention_days,
        &path.child("logging").child("retention_days"),
        report,
    );
    check_retention(
        network.flow_log_retention_days,
        &path.child("network").child("flow_log_retention_days"),
        report,
    );
    let (key, arn) = (path.child("encryption").child("key_arn"), eks.encryption.key_arn.as_deref());
    if eks.encryption.create_key && arn.is_some() {
        report.error(&key, "is set, but `create_key` is on too", "keep one of the two");
    } else {
        check_key_region(arn, eks, &key, report);
    }
    if answers.identity.openid().is_some() && !answers.identity.has_bindings() {
        let fix = "give a group a role under identity.groups, or bind roles yourself";
        report.warn(
            &KeyPath::dotted("identity.providers"),
            "lets people sign in, but gives them no role",
            fix,
        );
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

fn check_pools(answers: &Answers, eks: &Eks, path: &KeyPath, report: &mut Report) {
    if !eks.node_pools.values().any(NodePool::takes_system_pods) {
        let fix =
            "have one pool without NoSchedule or NoExecute taints, and with `min` of 1 or more";
        report.error(path, "leaves no node for CoreDNS to run on", fix);
    }
    for (name, pool) in &eks.node_pools {
        let path = path.child(name);
        check_pool_options(answers, eks, pool, &path, report);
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

fn check_pool_options(
    answers: &Answers,
    eks: &Eks,
    pool: &NodePool,
    path: &KeyPath,
    report: &mut Report,
) {
    tags_and_labels::check_aws_tags(&pool.tags, &path.child("tags"), report);
    if !pool.tags.is_empty() && pool.tags.len() + answers.tags.len() > MAX_TAGS {
        let fix = format!("keep at most {MAX_TAGS}, counting the cluster's");
        report.error(&path.child("tags"), "has too many tags", fix);
    }
    if let Some(size) = pool.starting_size.filter(|it| !(pool.min..=pool.max).contains(it)) {
        let fix = format!("use a size from {} to {}", pool.min, pool.max);
        report.error(
            &path.child("starting_size"),
            format!("is {size}, which is outside `min` and `max`"),
            fix,
        );
    }
    let limit =
        pool.max_unavailable.as_ref().and_then(|it| it.trim_end_matches('%').parse::<u16>().ok());
    if limit.is_some_and(|it| !(1..=100).contains(&it)) {
        report.error(
            &path.child("max_unavailable"),
            "is outside what EKS allows",
            "use 1 to 100, or 1% to 100%",
        );
    }
    if !pool.subnets.is_empty() && eks.network.subnets.is_none() {
        report.error(
            &path.child("subnets"),
            "is set, but keelup creates the VPC",
            "name `zones` instead",
        );
    }
    let named = &eks.network.zone_names;
    let is_usable = |zone: &&String| {
        if named.is_empty() { zone.starts_with(&eks.region) } else { named.contains(zone) }
    };
    if let Some(zone) = pool.zones.iter().find(|it| !is_usable(it)) {
        report.error(
            &path.child("zones"),
            format!("has {zone}"),
            "name zones that the cluster's network is in",
        );
    }
    check_key_region(pool.disk_key_arn.as_deref(), eks, &path.child("disk_key_arn"), report);
}

fn check_key_region(arn: Option<&str>, eks: &Eks, path: &KeyPath, report: &mut Report) {
    if arn.is_some_and(|arn| arn.split(':').nth(3) != Some(&eks.region)) {
        report.error(path, "is in another region", format!("use a key in {}", eks.region));
    }
}

fn check_retention(days: u16, path: &KeyPath, report: &mut Report) {
    if !RETENTION_DAYS.contains(&days) {
        let choices = RETENTION_DAYS.map(|days| days.to_string()).join(", ");
        report.error(
            path,
            "is not a period that CloudWatch offers",
            format!("use one of: {choices}"),
        );
    }
}

fn check_access(eks: &Eks, path: &KeyPath, report: &mut Report) {
    for (name, access) in eks.access.iter().filter(|(_, it)| eks.admins.contains(&it.principal)) {
        let message = format!("is {}, which is also in `admins`", access.principal);
        report.error(
            &path.child("access").child(name).child("principal"),
            message,
            "keep one of the two",
        );
    }
    if eks.creator_access == Some(false) && eks.admins.is_empty() {
        let message = "is off, which would leave the cluster with no administrator";
        report.error(&path.child("creator_access"), message, "list one under `admins`");
    }
}
