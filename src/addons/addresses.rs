//! The addresses that add-ons use. They are stored in ownership tags, so none may ever change.

use crate::answers::{Ingress, IngressController};

pub const CLUSTER: &str = "cluster";
/// On EKS only.
pub const CLUSTER_ROLE: &str = "cluster.role";
pub const BUILD_INFO: &str = "cluster.build-info";
/// The group of the namespaces that keelup creates for the user.
pub const NAMESPACES: &str = "namespaces";
pub const DNS: &str = "dns";
pub const PRIVATE_DNS: &str = "dns.private";
pub const CERT_MANAGER: &str = "tls.cert-manager";
pub const INGRESS_SERVICE: &str = "ingress.service";
/// The provider whose tokens the API server accepts.
pub const EKS_TOKEN_ISSUER: &str = "sign-in.provider";
pub const ROSA_TOKEN_ISSUER: &str = "sign-in.external";
pub const ROUTER: &str = "ingress.router";

/// The address prefix of a workload identity.
pub fn workload(name: &str) -> String {
    format!("{}.{name}", crate::providers::risks::WORKLOADS)
}

pub fn zone(name: &str) -> String {
    format!("dns.zones.{name}")
}

pub fn delegation(zone_name: &str) -> String {
    format!("{}.delegation", zone(zone_name))
}

/// The address prefix of the ingress controller. Each controller has its own, so that a new one
/// comes up before the old one is pruned.
pub fn proxy(ingress: &Ingress) -> &'static str {
    if ingress.controller == IngressController::Nginx { "ingress.nginx" } else { "ingress" }
}
