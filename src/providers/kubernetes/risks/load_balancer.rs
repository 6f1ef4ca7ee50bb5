//! Who can reach the ingress, and at which names, addresses and ports.

use serde_json::Value;

use super::{each, keys, listed, lost, lost_hosts};
use crate::engine::{Risk, Transition};
use crate::providers::kubernetes::addon_settings::{
    SOURCE_RANGES, admits_everyone, host_names, is_internal,
};

pub(super) const NEW_ADDRESS: &str = "the load balancer may get another address";
const PUBLIC: &str =
    "the load balancer gets a public address, and the internet reaches every Ingress";

/// Suffixes of the annotations that set a load balancer's address or place, on AWS, Azure and
/// Google Cloud.
const ADDRESS_SUFFIXES: [&str; 10] = [
    "azure-dns-label-name",
    "azure-load-balancer-internal-subnet",
    "azure-load-balancer-ipv4",
    "azure-load-balancer-resource-group",
    "azure-pip-name",
    "load-balancer-eip-allocations",
    "load-balancer-ip-addresses",
    "load-balancer-name",
    "load-balancer-private-ipv4-addresses",
    "load-balancer-subnets",
];
/// Suffixes of the annotations that secure a load balancer.
const SECURITY_SUFFIXES: [&str; 5] = [
    "aws-load-balancer-access-log-enabled",
    "aws-load-balancer-security-groups",
    "aws-load-balancer-ssl-cert",
    "azure-allowed-ip-ranges",
    "azure-allowed-service-tags",
];

pub(super) fn annotations(it: &Transition<'_>) -> Option<Risk> {
    let among = |endings: &[&str], key: &str| endings.iter().any(|it| key.ends_with(it));
    let gone = lost(keys(it.old), keys(it.new));
    if is_internal(it.found) && !is_internal(it.wanted) {
        return Some(Risk::exposes(PUBLIC));
    }
    if it.old[SOURCE_RANGES] != it.new[SOURCE_RANGES]
        && let Some(risk) = sources(it)
    {
        return Some(risk);
    }
    if let Some(key) = gone.iter().find(|key| among(&SECURITY_SUFFIXES, key)) {
        return Some(Risk::exposes(format!("the load balancer loses {key}")));
    }
    // On an unknown cloud, any such annotation could be what keeps the load balancer internal.
    if let Some(key) = gone
        .iter()
        .find(|key| key.contains("internal") || key.contains("private"))
        .filter(|_| !is_internal(it.wanted))
    {
        return Some(Risk::exposes(format!("without {key}, the load balancer may become public")));
    }
    if let Some(hosts) = listed(lost_hosts(host_names(it.found), &host_names(it.wanted))) {
        return Some(Risk::interrupts(format!(
            "the load balancer is no longer given the name {hosts}"
        )));
    }
    let mut changed = keys(it.old).chain(keys(it.new)).filter(|key| it.old[key] != it.new[key]);
    changed.find_map(|key| match key {
        _ if among(&ADDRESS_SUFFIXES, key) => Some(Risk::interrupts(NEW_ADDRESS)),
        _ if key.ends_with("proxy-protocol") => Some(Risk::interrupts(
            "connections fail until the load balancer and the pods agree on the PROXY protocol",
        )),
        _ => None,
    })
}

pub(super) fn sources(it: &Transition<'_>) -> Option<Risk> {
    let clients = if is_internal(it.wanted) {
        "every address that can reach it"
    } else {
        "the whole internet"
    };
    (!admits_everyone(it.found) && admits_everyone(it.wanted)).then(|| {
        Risk::exposes(format!("the load balancer loses its source ranges, and lets in {clients}"))
    })
}

pub(super) fn scope(it: &Transition<'_>) -> Option<Risk> {
    Some(if it.old == "Internal" { Risk::exposes(PUBLIC) } else { Risk::interrupts(NEW_ADDRESS) })
}

pub(super) fn ports(it: &Transition<'_>) -> Option<Risk> {
    let name =
        |port: &Value| format!("{}/{}", port["port"], port["protocol"].as_str().unwrap_or("TCP"));
    let closed = listed(lost(each(it.old).map(name), each(it.new).map(name)))?;
    Some(Risk::interrupts(format!("it stops listening on {closed}")))
}

pub(super) fn service_type(it: &Transition<'_>) -> Option<Risk> {
    match (it.old.as_str().unwrap_or("ClusterIP"), it.new.as_str().unwrap_or("ClusterIP")) {
        (old, new) if old == new => None,
        (_, "LoadBalancer") | ("ClusterIP", "NodePort") => {
            Some(Risk::exposes("it can be reached from outside the cluster"))
        }
        _ => Some(Risk::interrupts(
            "it loses the address at which it is reached from outside the cluster",
        )),
    }
}

pub(super) fn external_addresses(it: &Transition<'_>) -> Option<Risk> {
    let opened =
        listed(it.added()).map(|all| Risk::exposes(format!("it can also be reached at {all}")));
    opened.or_else(|| {
        Some(Risk::interrupts(format!("it no longer answers at {}", listed(it.dropped())?)))
    })
}

/// Other types' selectors are fixed, or say only which pods a budget counts.
pub(super) fn selector(it: &Transition<'_>) -> Option<Risk> {
    (it.wanted["kind"] == "Service").then(|| Risk::interrupts("its traffic goes to other pods"))
}

pub(super) fn admitted_routes(it: &Transition<'_>) -> Option<Risk> {
    Some(match it.new {
        Value::Null => {
            Risk::exposes("the router serves every Route, and not only those that were selected")
        }
        _ => Risk::interrupts("Routes that the new selector leaves out lose this router"),
    })
}
