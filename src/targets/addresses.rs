//! The addresses that every target uses. They are stored in ownership marks, so none may ever
//! change.

use crate::answers::{Ingress, IngressController};
use crate::providers::ocm::RouterRecord;

pub const CLUSTER: &str = "cluster";
pub const BUILD_INFO: &str = "cluster.build-info";
pub const DNS: &str = "dns";
pub const CERT_MANAGER: &str = "tls.cert-manager";
pub const INGRESS_SERVICE: &str = "ingress.service";
pub const ROUTER: &str = "ingress.router";
pub const ROUTER_RECORD: &str = RouterRecord::ADDRESS;

pub fn pool(name: &str) -> String {
    format!("nodes.{name}")
}

pub fn zone(name: &str) -> String {
    format!("dns.zones.{name}")
}

pub fn delegation(zone_name: &str) -> String {
    format!("{}.delegation", zone(zone_name))
}

/// What the addresses of the ingress controller start with. Each controller has its own, so that
/// a new one comes up before the old one is pruned.
pub fn proxy(ingress: &Ingress) -> &'static str {
    if ingress.controller == IngressController::Nginx { "ingress.nginx" } else { "ingress" }
}
