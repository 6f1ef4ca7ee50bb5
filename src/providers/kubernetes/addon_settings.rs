//! Reads an add-on's settings from its manifests.

use serde_json::Value;

use super::each;
use super::ownership::annotation;
use crate::providers::risks::cover_internet;

pub(super) const SOURCE_RANGES: &str = "service.beta.kubernetes.io/load-balancer-source-ranges";

fn pod(deployment: &Value) -> &Value {
    &deployment["spec"]["template"]["spec"]
}

/// The arguments of every container of a Deployment.
pub fn arguments(deployment: &Value) -> Vec<&str> {
    let containers = each(&pod(deployment)["containers"]);
    containers.flat_map(|it| each(&it["args"])).filter_map(Value::as_str).collect()
}

/// Whether this is the Deployment of Traefik or of ingress-nginx.
pub fn is_proxy(object: &Value) -> bool {
    let signs = ["--providers.kubernetesingress", "/nginx-ingress-controller"];
    arguments(object).iter().any(|it| signs.contains(it))
}

/// Traefik has this setting in its Deployment, and ingress-nginx in its ConfigMap.
pub fn redirects_to_https(object: &Value) -> bool {
    let is_redirect =
        |flag: &&str| flag.to_lowercase().starts_with("--entrypoints.web.http.redirections.");
    arguments(object).iter().any(is_redirect) || object["data"]["force-ssl-redirect"] == "true"
}

pub fn is_load_balancer(object: &Value) -> bool {
    object["spec"]["type"] == "LoadBalancer"
}

/// Whether the load balancer of a Service, or of an OpenShift router, takes every client.
pub fn admits_everyone(object: &Value) -> bool {
    let spec = &object["spec"];
    let of_router = &spec["endpointPublishingStrategy"]["loadBalancer"]["allowedSourceRanges"];
    let listed = each(&spec["loadBalancerSourceRanges"]).chain(each(of_router));
    let mut texts = Vec::from_iter(listed.filter_map(Value::as_str));
    if texts.is_empty() {
        let annotated = annotation(object, SOURCE_RANGES);
        texts.extend(annotated.into_iter().flat_map(|it| it.split(',')));
    }
    texts.is_empty() || cover_internet(texts)
}

/// Whether a Service or a router asks for a load balancer with private addresses.
pub fn is_internal(object: &Value) -> bool {
    let signs = [
        ("service.beta.kubernetes.io/aws-load-balancer-internal", "true"),
        ("service.beta.kubernetes.io/aws-load-balancer-scheme", "internal"),
        ("service.beta.kubernetes.io/azure-load-balancer-internal", "true"),
        ("networking.gke.io/load-balancer-type", "Internal"),
    ];
    signs.iter().any(|(key, value)| annotation(object, key) == Some(value))
        || object["spec"]["endpointPublishingStrategy"]["loadBalancer"]["scope"] == "Internal"
}

/// The names that external-dns is asked to point at a Service.
pub(super) fn host_names(service: &Value) -> Vec<&str> {
    let names = annotation(service, "external-dns.kubernetes.io/hostname");
    names.into_iter().flat_map(|it| it.split(',')).map(str::trim).collect()
}

pub(super) fn is_default_class(class: &Value) -> bool {
    annotation(class, "ingressclass.kubernetes.io/is-default-class") == Some("true")
}
