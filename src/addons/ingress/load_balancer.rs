//! The controller's Services, with each cloud's load balancer annotations.

use k8s_openapi::api::core::v1::{Service, ServicePort, ServiceSpec};

use super::{ForwardedPort, IngressContext, Proxy, WEB_PORTS};
use crate::addons::Manifest;
use crate::addons::external_dns::ANNOTATION_PREFIXES;
use crate::addons::parts::{App, StringMap, unless_empty};
use crate::addons::pods::service_port;
use crate::answers::{Answers, HostCloud};

pub(super) fn services(proxy: &Proxy<'_>, context: &IngressContext) -> Vec<Manifest> {
    let IngressContext { cloud, ref usual_sources, .. } = *context;
    let sources =
        Some(&proxy.ingress.source_ranges).filter(|it| !it.is_empty()).unwrap_or(usual_sources);
    // These clouds' built-in controllers refuse a Service that has both protocols.
    let keeps_udp_apart = matches!(cloud, HostCloud::Aws | HostCloud::Google);
    let passed = |it: ForwardedPort<'_>| service_port(&it.name, it.forward.port, it.protocol);
    let web = WEB_PORTS.map(|(name, port)| service_port(name, port, "TCP"));
    let (apart, together): (Vec<_>, Vec<_>) =
        (web.into_iter().chain(proxy.forwarded_ports().map(passed)))
            .partition(|port| keeps_udp_apart && port.protocol.as_deref() == Some("UDP"));

    let mut own = StringMap::new();
    if let Some(hosts) = unless_empty(proxy.answers.ingress_hosts().join(",")) {
        own.extend(ANNOTATION_PREFIXES.map(|prefix| (format!("{prefix}hostname"), hosts.clone())));
    }
    own.extend(proxy.ingress.annotations.clone());
    let common = own.clone().into_iter().filter(|(key, _)| !is_for_one_balancer(key)).collect();
    let service = |app: App<'_>, own: StringMap, ports: Vec<ServicePort>| {
        let mut annotations = cloud_annotations(proxy.answers, cloud);
        annotations.extend(own);
        let ranges = sources.iter().map(ToString::to_string).collect();
        let spec = Some(ServiceSpec {
            type_: Some("LoadBalancer".to_owned()),
            // Keeps each client's own address, and saves a hop between nodes.
            external_traffic_policy: Some("Local".to_owned()),
            load_balancer_source_ranges: unless_empty(ranges),
            selector: Some(proxy.app.labels()),
            ports: Some(ports),
            ..Default::default()
        });
        Service { metadata: app.metadata(annotations), spec, status: None }
    };
    let for_udp = App { name: &format!("{}-udp", proxy.app.name), ..proxy.app };
    let second = unless_empty(apart).map(|ports| service(for_udp, common, ports));
    let first = Manifest::new("service", service(proxy.app, own, together));
    [first].into_iter().chain(second.map(|it| Manifest::new("udp-service", it))).collect()
}

/// Two load balancers cannot share a name or an IP address.
fn is_for_one_balancer(annotation: &str) -> bool {
    let endings =
        ["load-balancer-name", "eip-allocations", "private-ipv4-addresses", "ip-addresses"];
    endings.iter().any(|ending| annotation.ends_with(ending))
        || ANNOTATION_PREFIXES.iter().any(|prefix| annotation.starts_with(prefix))
}

fn cloud_annotations(answers: &Answers, cloud: HostCloud) -> StringMap {
    let if_internal = |key: &str, value: &str| {
        StringMap::from_iter(answers.ingress.internal.then(|| (key.to_owned(), value.to_owned())))
    };
    match cloud {
        HostCloud::Aws => for_aws(answers),
        // No probe path: with a local traffic policy, Azure probes the Service's own health check
        // port, and never `/`, which the controller would answer with 404.
        HostCloud::Azure => {
            if_internal("service.beta.kubernetes.io/azure-load-balancer-internal", "true")
        }
        HostCloud::Google => if_internal("networking.gke.io/load-balancer-type", "Internal"),
        HostCloud::Other => StringMap::new(),
    }
}

fn for_aws(answers: &Answers) -> StringMap {
    let is_internal = answers.ingress.internal;
    // The list has no way to escape an `=`.
    let tags =
        answers.tags.iter().filter(|(key, value)| !key.contains('=') && !value.contains('='));
    let tags: Vec<String> = tags.map(|(key, value)| format!("{key}={value}")).collect();
    let settings = [
        // Without a type, the built-in controller would make a classic load balancer.
        ("type", Some("nlb".to_owned())),
        ("cross-zone-load-balancing-enabled", Some("true".to_owned())),
        ("internal", is_internal.then(|| "true".to_owned())),
        // The Load Balancer Controller and Auto Mode read this instead, and default to internal.
        ("scheme", Some(if is_internal { "internal" } else { "internet-facing" }.to_owned())),
        ("additional-resource-tags", unless_empty(tags.join(","))),
    ];
    let annotation = |(name, value): (&str, Option<String>)| {
        Some((format!("service.beta.kubernetes.io/aws-load-balancer-{name}"), value?))
    };
    settings.into_iter().filter_map(annotation).collect()
}
