//! The resources that each source reads, which decide the RBAC rules and the required APIs.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::rbac::v1::PolicyRule;

use crate::addons::parts::{READ, rule};
use crate::answers::{ExternalDns, RecordSource, ServiceType};

/// A Kubernetes resource type that a source watches.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Read {
    group: &'static str,
    resource: &'static str,
    /// The API version that the pinned release uses. None for built-in APIs.
    version: Option<&'static str>,
}

const fn built_in(group: &'static str, resource: &'static str) -> Read {
    Read { group, resource, version: None }
}

const fn added(group: &'static str, version: &'static str, resource: &'static str) -> Read {
    Read { group, resource, version: Some(version) }
}

const SERVICES: Read = built_in("", "services");
const INGRESSES: Read = built_in("networking.k8s.io", "ingresses");
const GATEWAY_API: &str = "gateway.networking.k8s.io";

fn reads_of(source: RecordSource, settings: &ExternalDns) -> Vec<Read> {
    let istio = |resource| added("networking.istio.io", "v1", resource);
    let routes = |version, resource| {
        let gateways = added(GATEWAY_API, "v1", "gateways");
        vec![built_in("", "namespaces"), gateways, added(GATEWAY_API, version, resource)]
    };
    let is_for_balancers =
        settings.custom_args.is_empty() && settings.service_types == [ServiceType::LoadBalancer];
    match source {
        RecordSource::Service if is_for_balancers => vec![SERVICES],
        RecordSource::Service => vec![
            SERVICES,
            built_in("", "pods"),
            built_in("", "nodes"),
            built_in("discovery.k8s.io", "endpointslices"),
        ],
        RecordSource::Ingress => vec![INGRESSES],
        RecordSource::OpenshiftRoute => vec![added("route.openshift.io", "v1", "routes")],
        RecordSource::IstioGateway => vec![SERVICES, INGRESSES, istio("gateways")],
        RecordSource::IstioVirtualservice => {
            vec![SERVICES, INGRESSES, istio("gateways"), istio("virtualservices")]
        }
        RecordSource::GatewayHttproute => routes("v1", "httproutes"),
        RecordSource::GatewayGrpcroute => routes("v1", "grpcroutes"),
        RecordSource::GatewayTlsroute => routes("v1", "tlsroutes"),
        RecordSource::GatewayTcproute => routes("v1alpha2", "tcproutes"),
        RecordSource::GatewayUdproute => routes("v1alpha2", "udproutes"),
        RecordSource::TraefikProxy => ["ingressroutes", "ingressroutetcps", "ingressrouteudps"]
            .map(|resource| added("traefik.io", "v1alpha1", resource))
            .into(),
        RecordSource::Crd => vec![added("externaldns.k8s.io", "v1alpha1", "dnsendpoints")],
    }
}

fn reads(settings: &ExternalDns) -> BTreeSet<Read> {
    settings.active_sources().into_iter().flat_map(|source| reads_of(source, settings)).collect()
}

/// The group, version and resource of each API that the sources read and that is not built in. If
/// one is missing the controller exits, which stops every other source too.
pub fn required_apis(settings: &ExternalDns) -> Vec<[&'static str; 3]> {
    reads(settings)
        .into_iter()
        .filter_map(|it| Some([it.group, it.version?, it.resource]))
        .collect()
}

pub(super) fn rules(settings: &ExternalDns) -> Vec<PolicyRule> {
    let mut by_group = BTreeMap::<&str, Vec<&str>>::new();
    for Read { group, resource, .. } in reads(settings) {
        by_group.entry(group).or_default().push(resource);
    }
    let mut rules: Vec<_> = by_group.iter().map(|(group, all)| rule(group, all, READ)).collect();
    if settings.active_sources().contains(&RecordSource::Crd) {
        rules.push(rule("externaldns.k8s.io", &["dnsendpoints/status"], &["update"]));
    }
    rules
}
