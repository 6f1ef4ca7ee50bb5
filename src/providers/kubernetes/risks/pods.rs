//! Any change to a Deployment's template replaces its pods. Some also change what those do.

use serde_json::Value;

use super::{each, external_dns, listed, lost, tls};
use crate::engine::{Risk, Transition};
use crate::providers::kubernetes::addon_settings::{arguments, is_proxy, redirects_to_https};
use crate::providers::kubernetes::graceful_shutdown;

/// The flag with which Traefik serves the class `nginx`.
pub(super) const SERVES_NGINX: &str = "--providers.kubernetesingressnginx";
pub(super) const SERVES_GATEWAYS: &str = "--providers.kubernetesgateway";
const ON_THE_NODES: &str = "the pods listen on the nodes' own addresses, bypassing the load balancer and its source ranges";

pub(super) fn rollout(it: &Transition<'_>) -> Option<Risk> {
    Some(match it.wanted["spec"]["strategy"]["type"] == "Recreate" {
        true if is_proxy(it.wanted) => {
            Risk::interrupts("no Ingress is served until the new pods have started")
        }
        true => Risk::rolls("its pod is restarted"),
        false if graceful_shutdown::is_lacking(it.found) => Risk::interrupts(
            "its old pods have no graceful shutdown, so this rollout can drop requests for some seconds",
        ),
        false => Risk::rolls("its pods are replaced in turn"),
    })
}

pub(super) fn replicas(it: &Transition<'_>) -> Option<Risk> {
    (it.new == 0).then(|| Risk::interrupts("it is scaled to zero pods"))
}

pub(super) fn host_network(it: &Transition<'_>) -> Option<Risk> {
    if it.new == true { Some(Risk::exposes(ON_THE_NODES)) } else { rollout(it) }
}

pub(super) fn containers(it: &Transition<'_>) -> Option<Risk> {
    let (old, new) = (arguments(it.found), arguments(it.wanted));
    let loses = |flag: &str| {
        old.iter().any(|it| it.starts_with(flag)) && !new.iter().any(|it| it.starts_with(flag))
    };
    let [had_host_port, has_host_port] =
        [it.old, it.new].map(|all| ports(all).any(|it| it["hostPort"].is_number()));
    // On some clouds these have a Service of their own, whose deletion may be held back.
    let [had_udp, has_udp] = [it.old, it.new].map(|all| {
        ports(all).filter(|it| it["protocol"] == "UDP").filter_map(|it| it["name"].as_str())
    });
    if redirects_to_https(it.found) && !redirects_to_https(it.wanted) {
        Some(Risk::exposes(tls::NO_REDIRECT))
    } else if loses("--default-ssl-certificate=") {
        Some(Risk::exposes(tls::NO_CERTIFICATE))
    } else if guards(&new) < guards(&old) {
        Some(Risk::exposes("an entry point loses the middlewares that every request went through"))
    } else if has_host_port && !had_host_port {
        Some(Risk::exposes(ON_THE_NODES))
    } else if loses(SERVES_NGINX) {
        Some(Risk::interrupts("Ingresses of the class nginx are no longer served"))
    } else if loses(SERVES_GATEWAYS) {
        Some(Risk::interrupts("Gateway API's routes are no longer served"))
    } else if let Some(ports) = listed(lost(had_udp, has_udp)) {
        Some(Risk::interrupts(format!("it stops forwarding {ports}")))
    } else {
        external_dns::judge(&old, &new).or_else(|| rollout(it))
    }
}

fn guards(arguments: &[&str]) -> usize {
    arguments.iter().filter(|it| it.contains(".http.middlewares=")).count()
}

fn ports(containers: &Value) -> impl Iterator<Item = &Value> {
    each(containers).flat_map(|it| each(&it["ports"]))
}
