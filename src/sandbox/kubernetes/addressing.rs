//! The addresses and health probes that Azure gives to LoadBalancer Services.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;
use k8s_openapi::api::core::v1::{Service, ServicePort};
use kube::ResourceExt;

#[derive(Clone)]
pub struct Addressing {
    /// The nodes' subnet, unless AKS manages the network.
    pub subnet: Option<Ipv4Net>,
    /// Why the cluster may not make load balancers.
    pub refusal: Option<String>,
}

fn annotation<'a>(service: &'a Service, name: &str) -> Option<&'a str> {
    let key = format!("service.beta.kubernetes.io/azure-load-balancer-{name}");
    service.annotations().get(&key).map(String::as_str)
}

impl Addressing {
    /// A public address is from a range reserved for documentation, which is not routable.
    pub fn address(&self, service: &Service, number: u8) -> Ipv4Addr {
        let last = match (annotation(service, "internal"), self.subnet) {
            (Some("true"), Some(subnet)) => subnet.broadcast(),
            (Some("true"), None) => Ipv4Addr::new(10, 224, 255, 255),
            _ => Ipv4Addr::new(198, 51, 100, 255),
        };
        Ipv4Addr::from_bits(last.to_bits().saturating_sub(number.into()))
    }
}

/// How each port is probed, as in `80: http /healthz, 443: tcp`.
pub fn health_probes(service: &Service) -> String {
    let Some(spec) = &service.spec else { return String::new() };
    let path = annotation(service, "health-probe-request-path").unwrap_or("/");
    let probe = |port: &ServicePort| match port.app_protocol.as_deref() {
        _ if spec.health_check_node_port.is_some() => format!("{}: node", port.port),
        Some(protocol @ ("http" | "https")) => format!("{}: {protocol} {path}", port.port),
        _ => format!("{}: tcp", port.port),
    };
    spec.ports.iter().flatten().map(probe).collect::<Vec<_>>().join(", ")
}
