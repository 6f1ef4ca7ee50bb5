//! A second OpenShift router, for a domain of the user's own. The ingress operator runs it.

use ipnet::Ipv4Net;
use serde_json::{Value, json};

use super::tls;
use crate::answers::{Answers, Target};

pub const NAME: &str = "custom";
/// The router that every cluster has.
pub const BUILT_IN: &str = "default";
/// Where routers run, and look for their certificates.
pub const NAMESPACE: &str = "openshift-ingress";

pub fn manifest(answers: &Answers, domain: &str) -> Value {
    let ingress = &answers.ingress;
    let mut spec = json!({
        "domain": domain,
        "replicas": ingress.replicas,
        "endpointPublishingStrategy": {
            "type": "LoadBalancerService",
            "loadBalancer": {
                "scope": if ingress.internal { "Internal" } else { "External" },
                // The operator's role reaches only the zones under openshiftapps.com.
                "dnsManagementPolicy": "Unmanaged",
                "providerParameters": { "type": "AWS", "aws": { "type": "NLB" } },
            },
        },
    });
    // If the field were omitted, the operator would keep the previous ranges.
    let everyone = [Ipv4Net::default()];
    let ranges =
        if ingress.source_ranges.is_empty() { &everyone } else { &ingress.source_ranges[..] };
    spec["endpointPublishingStrategy"]["loadBalancer"]["allowedSourceRanges"] = json!(ranges);
    if let Target::Rosa(rosa) = &answers.target
        && !rosa.endpoint.route_labels.is_empty()
    {
        spec["routeSelector"] = json!({ "matchLabels": rosa.endpoint.route_labels });
    }
    if let Some(name) =
        ingress.certificate.as_deref().or(answers.tls.enabled.then_some(tls::CERTIFICATE))
    {
        spec["defaultCertificate"] = json!({ "name": name });
    }
    json!({
        "apiVersion": "operator.openshift.io/v1",
        "kind": "IngressController",
        "metadata": { "name": NAME, "namespace": "openshift-ingress-operator" },
        "spec": spec,
    })
}
