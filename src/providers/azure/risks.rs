//! The risks of those changes that depend on the old and the new value.

use std::net::Ipv4Addr;

use serde_json::Value;

use super::passwords::PasswordVersion;
use super::upgrades::has_channel;
use super::{items, same, text};
use crate::engine::{Risk, Transition};
use crate::json::texts;
use crate::providers::risks::cover_internet;
pub(super) use crate::providers::risks::taints;

/// A server's disk grows while it is in use, except at this many GiB.
const LARGEST_ONLINE_DISK: u64 = 4096;
/// The categories that say who did what, and who signed in.
const AUDIT_LOGS: [&str; 3] = ["kube-audit", "kube-audit-admin", "guard"];

fn is_turned_off(it: &Transition) -> bool {
    *it.old == true && *it.new != true
}

fn is_turned_on(it: &Transition) -> bool {
    *it.old != true && *it.new == true
}

/// The old and the new number, if the new one is less.
fn lowered(it: &Transition) -> Option<(u64, u64)> {
    it.old.as_u64().zip(it.new.as_u64()).filter(|(old, new)| new < old)
}

pub(super) fn api_ranges(it: &Transition) -> Option<Risk> {
    let is_open = |list: &Value| texts(list).next().is_none() || cover_internet(texts(list));
    (is_open(it.new) && !is_open(it.old))
        .then(|| Risk::exposes("the Kubernetes API opens to the whole internet"))
}

pub(super) fn private_api(it: &Transition) -> Option<Risk> {
    is_turned_off(it).then(|| Risk::exposes("the Kubernetes API gets a public address"))
}

pub(super) fn public_name(it: &Transition) -> Option<Risk> {
    is_turned_off(it)
        .then(|| Risk::interrupts("the public name of the private API stops resolving"))
}

/// For the field that disables it.
pub(super) fn run_command(it: &Transition) -> Option<Risk> {
    is_turned_off(it).then(|| {
        Risk::exposes("`az aks command invoke` reaches the Kubernetes API from any network")
    })
}

pub(super) fn control_plane_version(it: &Transition) -> Option<Risk> {
    Some(Risk::rolls(match has_channel(it.found) || has_channel(it.wanted) {
        true => "the control plane and every pool are upgraded together, which cannot be undone",
        false => "the control plane is upgraded, which cannot be undone",
    }))
}

pub(super) fn upgrade_channel(it: &Transition) -> Option<Risk> {
    has_channel(it.wanted).then(|| {
        Risk::rolls("Azure upgrades the control plane and the nodes by itself from now on")
    })
}

pub(super) fn node_os_channel(it: &Transition) -> Option<Risk> {
    Some(match *it.new == "None" {
        true => Risk::exposes("the nodes no longer get security updates by themselves"),
        false => Risk::rolls("Azure may reimage the nodes in turn"),
    })
}

pub(super) fn entra(it: &Transition) -> Option<Risk> {
    if it.new.is_null() {
        return Some(Risk::exposes("people no longer sign in through Entra ID"));
    }
    let (old, new) = (it.old, it.new);
    let tenant = text(old, "/tenantID");
    let is_admin = |group| texts(&new["adminGroupObjectIDs"]).any(|it| same(it, group));
    let message = if !tenant.is_empty() && !same(tenant, text(new, "/tenantID")) {
        format!("users of the tenant {tenant} can no longer sign in")
    } else if old["enableAzureRBAC"] == true && new["enableAzureRBAC"] != true {
        "Azure role assignments no longer grant permissions in the cluster".to_owned()
    } else {
        let group = texts(&old["adminGroupObjectIDs"]).find(|group| !is_admin(group))?;
        format!("the group {group} no longer administers the cluster")
    };
    Some(Risk::interrupts(message))
}

pub(super) fn local_accounts(it: &Transition) -> Option<Risk> {
    Some(match is_turned_on(it) {
        true => Risk::interrupts("AKS stops issuing the administrator's certificate"),
        false => {
            Risk::exposes("the administrator's certificate gives access again, bypassing Entra ID")
        }
    })
}

pub(super) fn network_policy(it: &Transition) -> Option<Risk> {
    (*it.new == "none").then(|| Risk::exposes("nothing enforces NetworkPolicy objects any more"))
}

pub(super) fn disk_key(it: &Transition) -> Option<Risk> {
    it.new
        .is_null()
        .then(|| Risk::exposes("the nodes' disks are no longer encrypted with your key"))
}

pub(super) fn monitoring(it: &Transition) -> Option<Risk> {
    is_turned_off(it).then(|| Risk::exposes("the containers' logs are no longer collected"))
}

/// For the log lists of a diagnostic setting. The new one is null if the setting is deleted.
pub(super) fn audit_logs(old: &Value, new: &Value) -> Option<Risk> {
    let has = |list, category| {
        items(list, "")
            .iter()
            .any(|it| it["enabled"] == true && same(text(it, "/category"), category))
    };
    let dropped = AUDIT_LOGS.into_iter().filter(|it| has(old, it) && !has(new, it));
    let dropped = Vec::from_iter(dropped).join(", ");
    (!dropped.is_empty()).then(|| Risk::exposes(format!("audit logging stops: {dropped}")))
}

pub(super) fn log_retention(it: &Transition) -> Option<Risk> {
    let (old, new) = lowered(it)?;
    Some(Risk::loses_data(format!("logs are deleted after {new} days instead of {old}")))
}

/// For a pool's fixed size and for its upper limit.
pub(super) fn pool_size(it: &Transition) -> Option<Risk> {
    let (running, most) = (it.found["properties"]["count"].as_u64()?, it.new.as_u64()?);
    (most < running).then(|| {
        Risk::interrupts(format!(
            "the pool shrinks from {running} to {most} nodes, whether or not its pods fit on them"
        ))
    })
}

pub(super) fn fips(it: &Transition) -> Option<Risk> {
    Some(match is_turned_on(it) {
        true => Risk::rolls("every node is drained and reimaged in turn"),
        false => Risk::exposes("every node is reimaged in turn, without FIPS cryptography"),
    })
}

pub(super) fn host_encryption(it: &Transition) -> Option<Risk> {
    is_turned_off(it).then(|| Risk::exposes("temporary disks and caches are no longer encrypted"))
}

pub(super) fn node_addresses(it: &Transition) -> Option<Risk> {
    is_turned_on(it).then(|| Risk::exposes("each node gets a public address"))
}

pub(super) fn registry_admin(it: &Transition) -> Option<Risk> {
    Some(match is_turned_on(it) {
        true => Risk::exposes(
            "the admin user's shared password gives access to the registry, bypassing Entra ID",
        ),
        false => Risk::interrupts("the registry's admin password stops working"),
    })
}

pub(super) fn registry_rules(it: &Transition) -> Option<Risk> {
    let is_open = |rules: &Value| {
        rules["defaultAction"] != "Deny"
            || cover_internet(items(rules, "/ipRules").iter().map(|it| text(it, "/value")))
    };
    (is_open(it.new) && !is_open(it.old))
        .then(|| Risk::exposes("the registry can be reached from the whole internet"))
}

pub(super) fn password(it: &Transition) -> Option<Risk> {
    let version = |tag: &Value| PasswordVersion::parse(tag.as_str()?);
    Some(match version(it.old).zip(version(it.new)) {
        Some((old, new)) if old.is_generated || !new.is_generated => {
            Risk::rotates("the administrator's password changes, and the old one stops working")
        }
        _ => Risk::interrupts(
            "the answers give no password, so the administrator's is replaced by a generated one",
        ),
    })
}

pub(super) fn server_storage(it: &Transition) -> Option<Risk> {
    let (old, new) = it.old.as_u64().zip(it.new.as_u64())?;
    (old <= LARGEST_ONLINE_DISK && LARGEST_ONLINE_DISK <= new)
        .then(|| Risk::interrupts("the database is offline while its disk is changed"))
}

pub(super) fn standby(it: &Transition) -> Option<Risk> {
    let message = match *it.new == "Disabled" {
        true => "the server loses its standby, so nothing takes over if it fails",
        false => "the server has no standby until the new one is ready",
    };
    (it.old.is_string() && *it.old != "Disabled").then(|| Risk::exposes(message))
}

pub(super) fn backup_retention(it: &Transition) -> Option<Risk> {
    let (old, new) = lowered(it)?;
    Some(Risk::loses_data(format!("backups are deleted after {new} days instead of {old}")))
}

pub(super) fn server_access(it: &Transition) -> Option<Risk> {
    (*it.new == "Enabled").then(|| Risk::exposes("the server gets a public address"))
}

pub(super) fn firewall_rule(rule: &Value) -> Option<Risk> {
    let end = |name| text(&rule["properties"], name).parse().ok().map(Ipv4Addr::to_bits);
    let (first, last) = end("/startIpAddress").zip(end("/endIpAddress"))?;
    // 0.0.0.0 by itself means all of Azure's customers.
    (first == 0 || last.saturating_sub(first) >= 1 << 24)
        .then(|| Risk::exposes("anyone on the internet or in Azure may connect to the server"))
}

pub(super) fn nfs_clients(it: &Transition) -> Option<Risk> {
    let clients = |list| text(list, "").split(',').filter(|it| !it.is_empty());
    let dropped = clients(it.old).find(|old| clients(it.new).all(|new| new != *old))?;
    Some(Risk::interrupts(format!("NFS clients in {dropped} lose access to the volume")))
}

pub(super) fn subnet_guard(it: &Transition) -> Option<Risk> {
    match (text(it.old, "/id"), it.new.is_null()) {
        ("", _) => None,
        (_, true) => Some(Risk::exposes("the subnet no longer has a network security group")),
        (_, false) => Some(Risk::interrupts(
            "a different network security group filters traffic to the nodes",
        )),
    }
}

pub(super) fn is_for_internet(rule: &Value) -> bool {
    ["Internet", "*"].contains(&text(rule, "/properties/sourceAddressPrefix"))
}

fn admits_all(rule: &Value) -> bool {
    is_for_internet(rule) || cover_internet(texts(&rule["properties"]["sourceAddressPrefixes"]))
}

pub(super) fn new_security_rule(rule: &Value) -> Option<Risk> {
    let ports = Vec::from_iter(texts(&rule["properties"]["destinationPortRanges"])).join(", ");
    admits_all(rule)
        .then(|| Risk::exposes(format!("the rule opens ports {ports} to the whole internet")))
}

/// For each field that says who is let in.
pub(super) fn security_rule(it: &Transition) -> Option<Risk> {
    let was_open = admits_all(it.found) && it.found["properties"]["access"] == "Allow";
    new_security_rule(it.wanted).filter(|_| !was_open)
}
