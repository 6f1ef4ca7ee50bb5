//! Rules for a ROSA cluster and its nodes.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::{rosa_key as key, rosa_network, rosa_sign_in};
use crate::answers::problem::Report;
use crate::answers::{
    Answers, CapacityPreference, Channel, IngressController, KeyPath, MAX_NODES, Rosa, RosaPool,
    Version, is_within,
};

const MAX_NAME_LENGTH: usize = 54;
const MAX_TAGS: usize = 25;
const OLDEST_VERSION: Version = Version::new(4, 12, 0);
/// How many minor versions a pool may be behind the control plane.
pub const POOL_VERSION_LAG: u32 = 2;

pub(super) fn check(answers: &Answers, rosa: &Rosa, report: &mut Report) {
    check_name(&answers.name, report);
    check_tags(&answers.tags, &KeyPath::dotted("tags"), report);
    check_versions(answers, rosa, report);
    rosa_network::check(answers, rosa, report);
    check_account(rosa, report);
    if rosa.is_govcloud() {
        check_govcloud(rosa, report);
    }
    check_machines(rosa, report);
    check_images_and_logs(rosa, report);
    check_workloads(answers, rosa, report);
    rosa_sign_in::check(answers, rosa, report);
}

fn check_name(name: &str, report: &mut Report) {
    let is_fit = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    let starts_well = name.starts_with(|c: char| c.is_ascii_lowercase());
    if name.len() > MAX_NAME_LENGTH
        || !starts_well
        || name.ends_with('-')
        || !name.chars().all(is_fit)
    {
        let fix = format!(
            "write up to {MAX_NAME_LENGTH} lowercase letters, digits and `-`, starting with a letter and not ending in `-`"
        );
        report.error(&KeyPath::dotted("name"), "is not a name that ROSA accepts", fix);
    }
}

fn check_tags(tags: &IndexMap<String, String>, path: &KeyPath, report: &mut Report) {
    super::tags_and_labels::check_aws_tags(tags, path, report);
    if tags.len() > MAX_TAGS {
        report.error(path, "has more tags than ROSA allows", format!("keep at most {MAX_TAGS}"));
    }
    let reserved =
        ["api.openshift.com/", "red-hat-managed", "red-hat-clustertype", "rosa_", "operator_name"];
    for key in tags.keys().filter(|key| reserved.iter().any(|start| key.starts_with(start))) {
        report.error(&path.child(key), "is a tag that ROSA sets itself", "choose another key");
    }
}

/// The options in use that need a newer OpenShift than the oldest, each with that version.
pub fn version_floors(answers: &Answers, rosa: &Rosa) -> Vec<(&'static str, Version)> {
    let endpoint = &rosa.endpoint;
    [
        (
            endpoint.is_private() && !endpoint.security_groups.is_empty(),
            "target.rosa.endpoint.security_groups",
            Version::new(4, 17, 2),
        ),
        (
            !rosa.workers.security_groups.is_empty(),
            "target.rosa.workers.security_groups",
            Version::new(4, 14, 0),
        ),
        (answers.router_domain().is_some(), "ingress.controller", Version::new(4, 14, 0)),
        (
            rosa.node_pools.values().any(|pool| pool.capacity_reservation.is_some()),
            "target.rosa.node_pools",
            Version::new(4, 19, 0),
        ),
    ]
    .into_iter()
    .filter_map(|(is_used, key, floor)| is_used.then_some((key, floor)))
    .collect()
}

fn check_versions(answers: &Answers, rosa: &Rosa, report: &mut Report) {
    if rosa.channel.is_some() && rosa.channel_group.is_some() {
        report.error(
            &key("channel"),
            "is given together with `channel_group`",
            "keep one of the two",
        );
    }
    let Some(version) = rosa.version.as_deref().and_then(Version::parse) else { return };
    if version.is_before(&OLDEST_VERSION) {
        report.error(&key("version"), "is too old for a hosted control plane", "use 4.12 or later");
    }
    let channel = rosa.channel.as_deref().and_then(Channel::parse);
    if channel.is_some_and(|channel| !channel.reaches(&version)) {
        report.error(
            &key("channel"),
            format!("ends before {version}"),
            "raise it along with `version`",
        );
    }
    for (option, floor) in version_floors(answers, rosa) {
        if version.is_before(&floor) {
            let message = format!("needs OpenShift {floor} or later, not {version}");
            report.error(&KeyPath::dotted(option), message, "raise target.rosa.version");
        }
    }
    for (name, pool) in &rosa.node_pools {
        let Some(own) = pool.version.as_deref().and_then(Version::parse) else { continue };
        if version.is_before(&own) || own.minor + POOL_VERSION_LAG < version.minor {
            let fix =
                format!("use {version}, or one of the {POOL_VERSION_LAG} minor versions before");
            let path = key("node_pools").child(name).child("version");
            report.error(&path, "is not compatible with the control plane's version", fix);
        }
    }
}

fn check_govcloud(rosa: &Rosa, report: &mut Report) {
    let mut unserved = vec![
        (key("billing_account"), rosa.billing_account.is_some()),
        (key("log_forwarders"), !rosa.log_forwarders.is_empty()),
    ];
    for (name, pool) in &rosa.node_pools {
        let path = key("node_pools").child(name);
        unserved.push((path.child("capacity_reservation"), pool.capacity_reservation.is_some()));
        unserved.push((path.child("capacity_preference"), pool.capacity_preference.is_some()));
    }
    for (path, _) in unserved.iter().filter(|(_, is_given)| *is_given) {
        report.error(path, "is not used in GovCloud", "remove it");
    }
    if rosa.encryption.etcd_key_arn.is_none() {
        let message = "is required in GovCloud, where a cluster runs in FIPS mode";
        report.error(
            &key("encryption.etcd_key_arn"),
            message,
            "give a KMS key tagged red-hat=true",
        );
    }
}

fn check_account(rosa: &Rosa, report: &mut Report) {
    let oidc = &rosa.iam.oidc;
    if rosa.iam.external_id.is_some() && !oidc.managed && oidc.config_id.is_none() {
        let message = "prevents Red Hat from reading the key of an OIDC configuration that it does not manage";
        report.error(
            &key("iam.external_id"),
            message,
            "leave it out, turn iam.oidc.managed on, or give iam.oidc.config_id",
        );
    }
    let (keys, iam) = (&rosa.encryption, &rosa.iam);
    for (option, arn) in [("key_arn", &keys.key_arn), ("etcd_key_arn", &keys.etcd_key_arn)] {
        if arn.as_ref().is_some_and(|arn| arn.split(':').nth(3) != Some(&rosa.region)) {
            let fix = format!("use a key in {}", rosa.region);
            report.error(&key("encryption").child(option), "is in another region", fix);
        }
    }
    if !iam.operator_roles.create && iam.oidc.config_id.is_none() {
        report.error(
            &key("iam.oidc.config_id"),
            "is required, since existing operator roles cannot trust a new OIDC configuration",
            "give the id of the configuration that they trust, or let keelup create the roles",
        );
    }
    if !iam.account_roles.create && !iam.worker_policies.is_empty() {
        let message = "is for an existing worker role, which keelup never changes";
        report.error(
            &key("iam.worker_policies"),
            message,
            "attach the policies yourself, and remove this option",
        );
    }
    for name in rosa.properties.keys() {
        if name == "rosa_creator_arn" || name.starts_with("keelup_") {
            let path = key("properties").child(name);
            report.error(&path, "is a property that keelup sets", "choose another key");
        }
    }
}

fn check_machines(rosa: &Rosa, report: &mut Report) {
    let pools = u16::try_from(rosa.network.private_subnet_count()).unwrap_or(u16::MAX).max(1);
    let (min, max) = rosa.workers.limits(pools);
    for (option, count) in [("workers.min", rosa.workers.min), ("workers.max", rosa.workers.max)] {
        if let Some(count) = count.filter(|count| count % pools != 0) {
            let message = format!("is {count}, which {pools} private subnets cannot share evenly");
            let fix =
                format!("use a multiple of {pools}, such as {}", count.div_ceil(pools) * pools);
            report.error(&key(option), message, fix);
        }
    }
    if max < min {
        report.error(&key("workers.max"), format!("is less than the {min} workers"), "raise it");
    }
    let others = rosa.node_pools.values().map(|pool| u32::from(pool.max.unwrap_or(pool.min)));
    let total = u32::from(max) + others.sum::<u32>();
    if total > MAX_NODES.into() {
        let message = format!("can grow to {total} nodes with the default workers");
        report.error(&key("node_pools"), message, format!("stay within {MAX_NODES}"));
    }
    for (name, pool) in &rosa.node_pools {
        let path = key("node_pools").child(name);
        let number = name.strip_prefix("workers-");
        if name == "workers" || number.is_some_and(|number| number.parse::<u8>().is_ok()) {
            let fix = "choose another name; target.rosa.workers has the default pools";
            report.error(&path, "is a name that ROSA gives its default pools", fix);
        }
        if pool.subnet.is_none() && u16::from(pool.zone) > pools {
            report.error(
                &path.child("zone"),
                "is not one of the cluster's zones",
                format!("use 1 to {pools}"),
            );
        }
        if pool.kubelet_config.as_ref().is_some_and(|name| !rosa.kubelet_configs.contains_key(name))
        {
            let fix = "add it under target.rosa.kubelet_configs";
            report.error(
                &path.child("kubelet_config"),
                "names a kubelet configuration that is not defined",
                fix,
            );
        }
        check_pool(pool, &path, report);
    }
}

fn check_pool(pool: &RosaPool, path: &KeyPath, report: &mut Report) {
    check_tags(&pool.tags, &path.child("tags"), report);
    if let Some(max) = pool.max.filter(|max| pool.min > *max) {
        let message = format!("is {}, which is more than `max`, {max}", pool.min);
        report.error(&path.child("min"), message, "lower `min` or raise `max`");
    }
    let is_reserved = pool.capacity_reservation.is_some();
    if pool.spot && (is_reserved || pool.capacity_preference.is_some()) {
        report.error(
            &path.child("spot"),
            "cannot be combined with a capacity reservation or preference",
            "keep one of the two",
        );
    }
    if is_reserved
        && pool
            .capacity_preference
            .is_some_and(|it| it != CapacityPreference::CapacityReservationsOnly)
    {
        let fix = "use capacity-reservations-only, or leave it out";
        report.error(&path.child("capacity_preference"), "contradicts the reservation", fix);
    }
}

fn check_images_and_logs(rosa: &Rosa, report: &mut Report) {
    let registries = &rosa.registries;
    if !registries.allowed.is_empty() && !registries.blocked.is_empty() {
        report.error(
            &key("registries.blocked"),
            "is given together with `allowed`",
            "keep one of the two",
        );
    }
    if let Some(both) = registries.insecure.iter().find(|it| registries.blocked.contains(it)) {
        report.error(
            &key("registries.insecure"),
            format!("has {both}, which is blocked"),
            "remove it",
        );
    }
    let mut sources = HashSet::new();
    for (name, _) in rosa.image_mirrors.iter().filter(|(_, it)| !sources.insert(&it.source)) {
        let path = key("image_mirrors").child(name).child("source");
        report.error(&path, "is listed twice", "put all its mirrors in one entry");
    }
    let mut destinations = HashSet::new();
    for (name, forwarder) in &rosa.log_forwarders {
        let path = key("log_forwarders").child(name);
        if forwarder.groups.is_empty() && forwarder.applications.is_empty() {
            let fix = "list a group such as api, or an application";
            report.error(&path.child("groups"), "is empty, so nothing would be forwarded", fix);
        }
        if !destinations.insert(std::mem::discriminant(&forwarder.to)) {
            let message = "is a second destination of its type";
            report.error(&path.child("to"), message, "put all its logs in the first one's entry");
        }
    }
}

fn check_workloads(answers: &Answers, rosa: &Rosa, report: &mut Report) {
    let (ingress, zones) = (&answers.ingress, &answers.dns.zones);
    if answers.has_rosa_workloads() && !rosa.external_auth && !rosa.admin.create {
        report.error(
            &key("admin.create"),
            "is off, so keelup could not sign in to install external-dns, a router or group roles",
            "turn it on, or leave those out",
        );
    }
    if ingress.controller == IngressController::Platform {
        match &ingress.domain {
            Some(domain) if !zones.values().any(|zone| is_within(domain, &zone.domain)) => {
                let fix = "list its zone under dns.zones";
                report.error(&KeyPath::dotted("ingress.domain"), "is in none of the zones", fix);
            }
            None if zones.is_empty() && (ingress.internal || ingress.certificate.is_some()) => {
                let option =
                    if ingress.internal { "ingress.internal" } else { "ingress.certificate" };
                let fix = "list a zone; target.rosa.endpoint.router sets the built-in router";
                report.warn(
                    &KeyPath::dotted(option),
                    "has no effect without a domain of your own",
                    fix,
                );
            }
            _ => {}
        }
    }
    if let Some(domain) = answers.router_domain().filter(|_| !answers.has_dns_in_account()) {
        let fix = format!("point *.{domain} at the ingress address yourself");
        report.warn(
            &KeyPath::dotted("ingress.controller"),
            "gets no record in zones outside the account",
            fix,
        );
    }
    let Some(controller) = answers.dns.controller() else { return };
    let namespace = controller.namespace.as_str();
    let reserved = ["openshift-", "kube-", "redhat-"];
    if ["default", "openshift"].contains(&namespace)
        || reserved.iter().any(|it| namespace.starts_with(it))
    {
        let path = KeyPath::dotted("dns.external_dns.namespace");
        report.error(
            &path,
            "is a namespace that ROSA manages",
            "use a new one, such as external-dns",
        );
    }
}
