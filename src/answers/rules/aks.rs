//! Rules that span several of the AKS target's answers.

use std::collections::HashSet;

use ipnet::Ipv4Net;

use super::{aks_key as key, aks_network, is_private};
use crate::answers::problem::Report;
use crate::answers::{
    Aks, Answers, EgressKind, Format, KeyPath, KubeconfigUser, MAX_TAGS_WITH_ZONE, Postgres,
    RegistryTier, Secret,
};

const MAX_NAME_LENGTH: usize = 30;
/// The keys are listed in one tag's value.
const MAX_TAG_KEYS_LENGTH: usize = 256;
const RESERVED_LOGINS: [&str; 7] =
    ["admin", "administrator", "azure_pg_admin", "azure_superuser", "guest", "public", "root"];
const BUILT_IN_DATABASES: [&str; 5] =
    ["azure_maintenance", "azure_sys", "postgres", "template0", "template1"];

pub(super) fn check(answers: &Answers, aks: &Aks, report: &mut Report) {
    check_name_and_tags(answers, aks, report);
    aks_network::check(answers, aks, report);
    check_pools(aks, report);
    check_access(answers, aks, report);
    check_zones(answers, report);
    check_storage(aks, report);
    for (name, server) in &aks.postgres {
        let path = key("postgres").child(name);
        check_server(aks, server, &path, report);
        check_databases(&server.databases, &path.child("databases"), report);
    }
}

fn check_name_and_tags(answers: &Answers, aks: &Aks, report: &mut Report) {
    let name = &answers.name;
    let is_fit = Format::Namespace.clean(name).is_ok_and(|clean| clean == *name)
        && name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.len() <= MAX_NAME_LENGTH;
    if !is_fit {
        let fix = format!(
            "use up to {MAX_NAME_LENGTH} lowercase letters, digits and inner `-`, starting with a letter"
        );
        report.error(
            &KeyPath::dotted("name"),
            "is not a valid prefix for Azure resource names",
            fix,
        );
    }
    let tags = KeyPath::dotted("tags");
    let makes_zone = answers.dns.zones.values().any(|zone| zone.create)
        || aks.postgres.values().any(|server| server.private)
        || aks.endpoint.private;
    super::tags_and_labels::check_azure_tags(&answers.tags, makes_zone, report);
    if makes_zone && answers.tags.len() > MAX_TAGS_WITH_ZONE {
        report.error(
            &tags,
            "has too many tags for a DNS zone",
            format!("keep at most {MAX_TAGS_WITH_ZONE}"),
        );
    } else if answers.tags.keys().map(|tag| tag.len() + 1).sum::<usize>() > MAX_TAG_KEYS_LENGTH {
        report.error(
            &tags,
            "has keys whose total length is too long",
            format!("keep them under {MAX_TAG_KEYS_LENGTH} characters in all"),
        );
    }
}

fn check_pools(aks: &Aks, report: &mut Report) {
    let system = &aks.system_pool;
    if aks.node_pools.contains_key(&system.name) {
        let fix = "choose another name, or set target.aks.system_pool instead";
        report.error(
            &key("node_pools").child(&system.name),
            "has the name of the system pool",
            fix,
        );
    }
    if system.vm_size.starts_with("Standard_B") {
        report.error(
            &key("system_pool.vm_size"),
            "is a B-series size, which AKS does not allow in the system pool",
            "use one such as Standard_D4s_v5",
        );
    }
    for (name, pool) in aks.pools() {
        let path = KeyPath::dotted(&aks.pool_key(name));
        if pool.min > pool.max {
            let message = format!("is {}, which is more than `max`, {}", pool.min, pool.max);
            report.error(&path.child("min"), message, "lower `min` or raise `max`");
        }
        if aks.nodes.proximity_placement && name != system.name && !pool.zones.is_empty() {
            report.error(
                &path.child("zones"),
                "cannot be used with proximity placement",
                "remove one of the two",
            );
        }
        if pool.public_ips {
            check_own_addresses(aks, &path.child("public_ips"), report);
        }
        if pool.max_price() == Some(0.0) {
            report.error(&path.child("spot_max_price"), "is zero", "raise it, or leave it out");
        }
        if pool.surge().is_some_and(|it| !is_valid_surge(it)) {
            let fix = "use 1 node or more, or 1% to 100%";
            report.error(&path.child("max_surge"), "is not a surge that AKS accepts", fix);
        }
        super::tags_and_labels::check_node_labels(
            &pool.labels,
            "kubernetes.azure.com",
            &path.child("labels"),
            report,
        );
    }
}

fn is_valid_surge(surge: &str) -> bool {
    let most = if surge.ends_with('%') { 100 } else { u16::MAX };
    !surge.starts_with('0') && surge.trim_end_matches('%').parse::<u16>().is_ok_and(|it| it <= most)
}

/// Nodes with public IPs use them for egress, and those addresses are not known in advance.
fn check_own_addresses(aks: &Aks, path: &KeyPath, report: &mut Report) {
    let has_closed_registry = aks.registry.as_ref().is_some_and(|it| !it.allowed_cidrs.is_empty());
    if !aks.endpoint.authorized_ranges().is_empty() {
        report.error(
            path,
            "puts these nodes outside endpoint.allowed_cidrs, so they could not join",
            "remove one of the two",
        );
    } else if has_closed_registry || aks.postgres.values().any(|server| !server.private) {
        report.warn(
            path,
            "puts these nodes outside the ranges that the registry or a public server allows",
            "run the pods that need that access on another pool",
        );
    }
}

fn check_access(answers: &Answers, aks: &Aks, report: &mut Report) {
    check_public(&aks.endpoint.allowed_cidrs, &key("endpoint.allowed_cidrs"), report);
    let principal = aks.cluster_identity.service_principal.as_ref();
    if principal.is_some_and(|it| it.secret == Secret::Generate) {
        report.error(
            &key("cluster_identity.service_principal.secret"),
            "is issued by Entra ID, and cannot be generated",
            "write env:NAME or file:PATH",
        );
    }
    if let Some(zone) = aks.endpoint.private_dns_zone.as_ref().filter(|_| aks.endpoint.private) {
        let path = key("endpoint.private_dns_zone");
        if !zone.to_lowercase().contains("/privatednszones/")
            || !zone.contains(&format!(".{}.", aks.location))
        {
            report.error(
                &path,
                "is not a private zone for this region's API servers",
                format!("use one such as privatelink.{}.azmk8s.io", aks.location),
            );
        } else if principal.is_some() {
            report.error(
                &path,
                "requires a managed identity",
                "remove it, or the service principal",
            );
        }
    }
    let providers = KeyPath::dotted("identity.providers");
    if let Some(extra) = answers.identity.providers.keys().nth(1) {
        report.error(
            &providers.child(extra),
            "is a second provider, but AKS allows only one",
            "keep one",
        );
    }
    let in_cluster = (answers.identity.groups.keys())
        .map(|group| (KeyPath::dotted("identity.groups").child(group), group));
    let in_namespaces = (answers.identity.access.iter()).map(|(name, it)| {
        (KeyPath::dotted("identity.access").child(name).child("group"), &it.group)
    });
    for (path, _) in in_cluster.chain(in_namespaces).filter(|it| Format::Guid.clean(it.1).is_err())
    {
        report.error(
            &path,
            "is not a group's object id, and tokens name groups only by object id",
            "look it up with `az ad group show`",
        );
    }
    let Some((name, entra)) = answers.identity.entra() else {
        if aks.kubeconfig == Some(KubeconfigUser::Entra) {
            report.error(
                &key("kubeconfig"),
                "is `entra`, but Entra ID sign-in is not set up",
                "add an `entra` provider under identity.providers",
            );
        }
        return;
    };
    if entra.local_accounts {
        return;
    }
    if entra.admin_groups.is_empty() && !entra.azure_rbac {
        let path = providers.child(name).child("entra").child("local_accounts");
        report.error(
            &path,
            "is off, so nobody could sign in",
            "list admin_groups, or turn on azure_rbac",
        );
    }
    if aks.kubeconfig == Some(KubeconfigUser::Certificate) {
        report.error(
            &key("kubeconfig"),
            "is `certificate`, but local accounts are off",
            "choose `entra`",
        );
    }
}

fn check_public(ranges: &[Ipv4Net], path: &KeyPath, report: &mut Report) {
    for (index, _) in ranges.iter().enumerate().filter(|(_, range)| is_private(**range)) {
        report.error(
            &path.child(index),
            "is a private range, which a public endpoint never sees",
            "list public addresses",
        );
    }
}

/// One controller serves the public zones and one the private, each in one resource group.
fn check_zones(answers: &Answers, report: &mut Report) {
    let zones = answers.cloud_zones();
    for (name, zone) in zones {
        let path = KeyPath::dotted("dns.zones").child(name);
        if zone.private && !zone.domain.contains('.') {
            report.error(
                &path.child("domain"),
                "has one label, and Azure needs two",
                "write a domain such as shop.internal",
            );
        }
        let first = zones.values().find(|other| other.private == zone.private);
        if answers.dns.controller().is_some()
            && first.is_some_and(|it| it.resource_group != zone.resource_group)
        {
            let message = "is in a different resource group from the first zone of its type";
            report.error(&path, message, "keep the public zones in one group and the private ones in one, as external-dns needs");
        }
    }
}

/// With user routes, keelup knows the nodes' public address only if it is told.
fn is_egress_unknown(aks: &Aks) -> bool {
    aks.network.egress.via == EgressKind::UserRoutes && aks.network.egress.public_ip.is_none()
}

fn check_storage(aks: &Aks, report: &mut Report) {
    let unknown_egress = |path: &KeyPath, report: &mut Report| {
        if is_egress_unknown(aks) {
            report.warn(
                path,
                "may block the nodes, whose public address is not known",
                "include your firewall's address, or name it in network.egress.public_ip",
            );
        }
    };
    if !aks.endpoint.authorized_ranges().is_empty() {
        unknown_egress(&key("endpoint.allowed_cidrs"), report);
    }
    if let Some(registry) = &aks.registry {
        let extras = [
            ("replicas", registry.replicas.len()),
            ("allowed_cidrs", registry.allowed_cidrs.len()),
        ];
        for (option, _) in
            extras.iter().filter(|(_, count)| *count > 0 && registry.sku != RegistryTier::Premium)
        {
            report.error(
                &key("registry").child(option),
                "requires the Premium tier",
                "set `sku` to Premium, or remove it",
            );
        }
        let mut regions = HashSet::from([&aks.location]);
        for (index, _) in registry.replicas.iter().enumerate().filter(|(_, it)| !regions.insert(it))
        {
            report.error(
                &key("registry.replicas").child(index),
                "is a region that the registry is already in",
                "remove it",
            );
        }
        check_public(&registry.allowed_cidrs, &key("registry.allowed_cidrs"), report);
        if !registry.allowed_cidrs.is_empty() {
            unknown_egress(&key("registry.allowed_cidrs"), report);
        }
    }
}

fn check_server(aks: &Aks, server: &Postgres, path: &KeyPath, report: &mut Report) {
    let login = server.login.to_lowercase();
    if RESERVED_LOGINS.contains(&login.as_str()) || login.starts_with("pg_") {
        report.error(
            &path.child("login"),
            "is a name that Azure reserves",
            "use one such as pgadmin",
        );
    }
    if !server.storage_gib.is_power_of_two() && ![4095, 32767].contains(&server.storage_gib) {
        report.error(
            &path.child("storage_gib"),
            "is not a size that Azure offers",
            "use 32, 64, 128 and so on up to 16384",
        );
    }
    if server.asks_for_standby() && server.is_burstable() {
        report.error(
            &path.child("high_availability"),
            "is not available in the burstable tier",
            "use a GP or MO size as the `sku`, or remove it",
        );
    }
    if server.name.as_ref().is_some_and(|name| name.len() < 3) {
        report.error(&path.child("name"), "is too short", "use 3 characters or more");
    } else if server.name.is_some()
        && aks.postgres.values().filter(|it| it.name == server.name).count() > 1
    {
        report.error(
            &path.child("name"),
            "is also another server's name",
            "give each server its own name",
        );
    }
    if server.parameters.contains_key("require_secure_transport") {
        report.error(
            &path.child("parameters").child("require_secure_transport"),
            "is set by keelup",
            "use `require_tls` instead",
        );
    }
    check_public(&server.allowed_cidrs, &path.child("allowed_cidrs"), report);
    if !server.private && server.allowed_cidrs.is_empty() && is_egress_unknown(aks) {
        report.warn(
            &path.child("allowed_cidrs"),
            "is empty and the nodes' public address is not known, so nothing can connect",
            "list your firewall's address, or make the server private",
        );
    }
}

fn check_databases(names: &[String], path: &KeyPath, report: &mut Report) {
    let mut seen = HashSet::new();
    for (index, name) in names.iter().map(|it| it.to_lowercase()).enumerate() {
        if BUILT_IN_DATABASES.contains(&name.as_str()) {
            report.error(&path.child(index), "is a database that every server has", "remove it");
        } else if !seen.insert(name) {
            let fix = "remove it, or choose a name that differs in more than letter case";
            report.error(&path.child(index), "is listed twice", fix);
        }
    }
}
