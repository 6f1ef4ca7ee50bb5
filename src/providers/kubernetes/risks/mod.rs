//! The risk of changing each field of a Kubernetes object.
//!
//! All objects are one kind, so a path is classed by what it means in the types that have it. A
//! field that only a patch can set, and that is not here, needs consent.

mod access;
mod external_dns;
mod load_balancer;
mod pods;
mod tls;

use std::collections::BTreeMap;

use serde_json::Value;

use super::addon_settings::redirects_to_https;
use super::ownership::{ADDRESS, annotation};
use super::{addon_settings, each, flux};
use crate::engine::RiskKind::Interrupts;
use crate::engine::{Field, Risk, Transition};
use crate::providers::risks::listed;

pub(super) use access::{IDENTITY_ANNOTATIONS, of_adding};

pub(super) const FIXED: &[&str] = &[
    "apiVersion",
    "kind",
    "metadata.name",
    "metadata.namespace",
    "roleRef",
    "spec.controller",
    "spec.controllerName",
    "spec.domain",
    "spec.endpointPublishingStrategy.loadBalancer.providerParameters",
    "spec.endpointPublishingStrategy.type",
    "spec.selector.matchLabels",
    // StorageClass
    "parameters",
    "provisioner",
    "reclaimPolicy",
    "volumeBindingMode",
    // A load balancer cannot switch between internal and internet-facing.
    "metadata.annotations.networking.gke.io/load-balancer-type",
    "metadata.annotations.service.beta.kubernetes.io/aws-load-balancer-internal",
    "metadata.annotations.service.beta.kubernetes.io/azure-load-balancer-internal",
    "spec.endpointPublishingStrategy.loadBalancer.scope",
    // AWS's controller would create a second load balancer, and orphan the first.
    "metadata.annotations.service.beta.kubernetes.io/aws-load-balancer-type",
];

#[rustfmt::skip]
pub(super) const FIELDS: &[Field] = &[
    Field::judged("metadata.annotations", annotations),
    Field::judged("metadata.labels", access::pod_security),
    // ConfigMap and Secret
    Field::judged("data", data),
    Field::risky("type", Interrupts, "consumers of the Secret may no longer find what they expect"),
    // ServiceAccount, roles and bindings
    Field::harmless("automountServiceAccountToken"),
    Field::harmless("imagePullSecrets"),
    Field::judged("rules", access::rules),
    Field::judged("subjects", access::subjects),
    // StorageClass
    Field::harmless("allowVolumeExpansion"),
    // Deployment, DaemonSet and PodDisruptionBudget
    Field::harmless("spec.maxUnavailable"),
    Field::harmless("spec.minAvailable"),
    Field::harmless("spec.minReadySeconds"),
    Field::harmless("spec.progressDeadlineSeconds"),
    Field::judged("spec.replicas", pods::replicas),
    Field::harmless("spec.revisionHistoryLimit"),
    Field::harmless("spec.strategy"),
    Field::judged("spec.template", pods::rollout),
    
    Field::judged("spec.template.spec.containers", pods::containers),
    Field::judged("spec.template.spec.hostNetwork", pods::host_network),
    Field::judged("spec.template.spec.volumes", tls::mount),
    // Service
    Field::judged("spec.externalIPs", load_balancer::external_addresses),
    Field::risky("spec.externalTrafficPolicy", Interrupts, "the load balancer's health checks restart, and pods see different client addresses"),
    Field::risky("spec.loadBalancerIP", Interrupts, load_balancer::NEW_ADDRESS),
    Field::judged("spec.loadBalancerSourceRanges", load_balancer::sources),
    Field::judged("spec.ports", load_balancer::ports),
    Field::judged("spec.selector", load_balancer::selector),
    Field::harmless("spec.sessionAffinity"),
    Field::judged("spec.type", load_balancer::service_type),
    // Ingress
    Field::harmless("spec.defaultBackend"),
    Field::risky("spec.ingressClassName", Interrupts, "the Ingress moves to another controller"),
    Field::judged("spec.rules", ingress_rules),
    // Gateway
    Field::risky("spec.gatewayClassName", Interrupts, "the Gateway moves to another controller"),
    Field::judged("spec.listeners", listeners),
    // Flux's GitRepository and Kustomization
    Field::judged("spec.deletionPolicy", |it| (it.old == "Orphan").then(|| Risk::exposes("deleting it would now delete what it has deployed"))),
    Field::harmless("spec.interval"),
    Field::risky("spec.path", Interrupts, OTHER_FILES),
    Field::risky("spec.postBuild", Interrupts, "the variables in the repository's files get other values"),
    Field::judged("spec.prune", |it| (it.new == true).then(|| Risk::interrupts("Flux deletes what is removed from the repository"))),
    Field::risky("spec.ref", Interrupts, OTHER_FILES),
    Field::harmless("spec.retryInterval"),
    Field::judged("spec.secretRef", |it| it.new.is_null().then(|| Risk::interrupts("Flux can no longer read a private repository"))),
    Field::risky("spec.sourceRef", Interrupts, OTHER_FILES),
    Field::risky("spec.url", Interrupts, OTHER_FILES),
    // OpenShift's IngressController
    Field::judged("spec.defaultCertificate", tls::router_certificate),
    Field::risky("spec.domain", Interrupts, "the names below the old domain are no longer served"),
    Field::judged("spec.endpointPublishingStrategy.loadBalancer.allowedSourceRanges", load_balancer::sources),
    Field::risky("spec.endpointPublishingStrategy.loadBalancer.dnsManagementPolicy", Interrupts, "management of the router's DNS record moves to or from the ingress operator"),
    Field::judged("spec.endpointPublishingStrategy.loadBalancer.scope", load_balancer::scope),
    Field::judged("spec.namespaceSelector", load_balancer::admitted_routes),
    Field::judged("spec.routeSelector", load_balancer::admitted_routes),
    // Certificate and ClusterIssuer. cert-manager keeps the old certificate until it has a new one.
    Field::harmless("spec.acme.email"),
    Field::harmless("spec.acme.privateKeySecretRef"),
    Field::judged("spec.acme.server", tls::authority),
    Field::judged("spec.acme.solvers", tls::solvers),
    Field::judged("spec.dnsNames", tls::names),
    Field::harmless("spec.issuerRef"),
    Field::harmless("spec.privateKey"),
    Field::risky("spec.secretName", Interrupts, "the certificate in the old Secret is no longer renewed"),
    // cert-manager's CRDs and webhooks, which change with its release
    Field::risky("spec.group", Interrupts, API_MOVES),
    Field::judged("spec.names", |it| (it.old["kind"] != it.new["kind"]).then(|| Risk::interrupts(API_MOVES))),
    Field::risky("spec.scope", Interrupts, API_MOVES),
    Field::judged("spec.versions", versions),
    Field::harmless("webhooks"),
];

const OTHER_FILES: &str = "Flux deploys from another place, and deletes whatever is not there too";
const API_MOVES: &str = "the API's path changes, which breaks its clients";

/// The strings in other objects' settings that refer to this object, or exist only for it.
pub(super) fn names_of(object: &Value) -> Vec<String> {
    let mut names = Vec::new();
    let name = object["metadata"]["name"].as_str().unwrap_or_default();
    match object["kind"].as_str().unwrap_or_default() {
        "Secret" if name == tls::SECRET => names.extend([name, "tls.crt"].map(str::to_owned)),
        "ConfigMap" | "Secret" => names.push(name.to_owned()),
        "Deployment" => names.extend(external_dns::domains(object).map(str::to_owned)),
        "Gateway" => names
            .extend([pods::SERVES_GATEWAYS, "gateway-httproute", "httproutes"].map(str::to_owned)),
        "IngressClass" if name == "nginx" => names.push(pods::SERVES_NGINX.to_owned()),
        "Service" => {
            names.push(name.to_owned());
            for port in each(&object["spec"]["ports"]).filter(|it| it["protocol"] == "UDP") {
                names.extend([format!("udp-{}", port["port"]), port["port"].to_string()]);
            }
        }
        _ => {}
    }
    names
}

/// Kubernetes itself gives annotations no meaning, so only those that a controller reads count.
fn annotations(it: &Transition<'_>) -> Option<Risk> {
    match it.wanted["kind"].as_str()? {
        "Service" => load_balancer::annotations(it),
        "ServiceAccount" => access::cloud_identity(it),
        "IngressClass" => {
            // A class that moves to the other controller is judged with the one being deleted.
            let stays = annotation(it.found, ADDRESS) == annotation(it.wanted, ADDRESS);
            let is_lost = addon_settings::is_default_class(it.found)
                && !addon_settings::is_default_class(it.wanted);
            (stays && is_lost)
                .then(|| Risk::interrupts("Ingresses that name no class are no longer served"))
        }
        _ => None,
    }
}

fn data(it: &Transition<'_>) -> Option<Risk> {
    let lost = lost(keys(it.old), keys(it.new));
    if it.wanted["kind"] == "Secret" {
        return match listed(lost) {
            Some(keys) => Some(Risk::interrupts(format!("consumers of the Secret lose {keys}"))),
            None => Some(Risk::rotates("the Secret gets a new value")),
        };
    }
    if it.wanted["metadata"]["name"] == flux::OUTPUTS {
        return listed(lost).map(|keys| {
            Risk::interrupts(format!("Flux stops deploying if the repository uses {keys}"))
        });
    }
    if redirects_to_https(it.found) && !redirects_to_https(it.wanted) {
        return Some(Risk::exposes(tls::NO_REDIRECT));
    }
    // ingress-nginx's own lists of clients.
    if let Some(key) =
        lost.iter().find(|key| key.ends_with("list-source-range") || **key == "block-cidrs")
    {
        return Some(Risk::exposes(format!("the clients that {key} kept out are let in")));
    }
    let (before, after) = (forwards(it.old), forwards(it.new));
    let moved = before
        .iter()
        .find_map(|(port, old)| Some((port, old, after.get(port).filter(|new| *new != old)?)));
    let names_certificate = |data: &Value| data.to_string().contains("defaultCertificate");
    if names_certificate(it.old) && !names_certificate(it.new) {
        return Some(Risk::exposes(tls::NO_CERTIFICATE));
    }
    moved.map(|(port, old, new)| {
        Risk::interrupts(format!("port {port} leads to {new}, and no longer to {old}"))
    })
}

/// Where each forwarded port leads, in a ConfigMap of either controller.
fn forwards(data: &Value) -> BTreeMap<String, String> {
    let routes: Value =
        serde_json::from_str(data["routes.yaml"].as_str().unwrap_or_default()).unwrap_or_default();
    let services =
        ["tcp", "udp"].into_iter().filter_map(|it| routes[it]["services"].as_object()).flatten();
    let of_traefik =
        services.map(|(name, it)| (name, &it["loadBalancer"]["servers"][0]["address"]));
    let of_nginx =
        data.as_object().into_iter().flatten().filter(|(key, _)| key.parse::<u16>().is_ok());
    of_traefik
        .chain(of_nginx)
        .filter_map(|(port, to)| Some((port.clone(), to.as_str()?.to_owned())))
        .collect()
}

fn ingress_rules(it: &Transition<'_>) -> Option<Risk> {
    let [old, new] = [it.old, it.new].map(|rules| each(rules).filter_map(|it| it["host"].as_str()));
    let hosts = listed(lost(old, new))?;
    Some(Risk::interrupts(format!("it no longer serves {hosts}")))
}

fn listeners(it: &Transition<'_>) -> Option<Risk> {
    let [old, new] = [it.old, it.new].map(|all| each(all).filter_map(|it| it["name"].as_str()));
    let names = listed(lost(old, new))?;
    Some(Risk::interrupts(format!("routes are no longer served on its listener {names}")))
}

fn versions(it: &Transition<'_>) -> Option<Risk> {
    let [old, new] = [it.old, it.new].map(|all| {
        each(all).filter(|it| it["served"] == true).filter_map(|it| it["name"].as_str())
    });
    let versions = listed(lost(old, new))?;
    Some(Risk::interrupts(format!("this API is no longer served in {versions}")))
}

fn keys(map: &Value) -> impl Iterator<Item = &str> {
    map.as_object().into_iter().flat_map(|it| it.keys()).map(String::as_str)
}

fn lost<T: PartialEq>(
    old: impl IntoIterator<Item = T>,
    new: impl IntoIterator<Item = T>,
) -> Vec<T> {
    let new = Vec::from_iter(new);
    old.into_iter().filter(|it| !new.contains(it)).collect()
}

/// The host names of `old` that `new` has neither as they are nor under a wildcard.
fn lost_hosts<'a>(old: impl IntoIterator<Item = &'a str>, new: &[&'a str]) -> Vec<&'a str> {
    let is_covered = |host: &str| {
        let parent = host.split_once('.').map(|it| it.1);
        new.iter().any(|it| *it == host || (parent.is_some() && it.strip_prefix("*.") == parent))
    };
    old.into_iter().filter(|host| !is_covered(host)).collect()
}
