//! Traefik's GatewayClass and Gateway, and what it needs to serve them.

use serde_json::json;

use super::traefik::{HTTP_PORT, HTTPS_PORT};
use crate::addons::parts::{App, READ, list, rule};
use crate::addons::{Installer, Manifest, StagedManifests, tls};
use crate::engine::AnyHandle;
use crate::providers::kubernetes::types::GATEWAY;

const GROUP: &str = "ingress.gateway";

pub(super) fn flags(traefik: App<'_>) -> Vec<String> {
    let provider = "--providers.kubernetesgateway";
    list(&[
        provider,
        // Otherwise it would also serve the classes of any other Traefik in the cluster.
        &format!("{provider}.labelselector=app.kubernetes.io/managed-by=keelup"),
        // external-dns points a route's host names at its Gateway's address.
        &format!("{provider}.statusaddress.service.name={}", traefik.name),
        &format!("{provider}.statusaddress.service.namespace={}", traefik.namespace),
    ])
}

/// Returns what Traefik's pods have to wait for.
pub(super) fn install(
    installer: &mut Installer<'_>,
    traefik: App<'_>,
    after: &[AnyHandle],
) -> Vec<AnyHandle> {
    let api_version = format!("{}/{}", GATEWAY.group, GATEWAY.version);
    let class = json!({
        "apiVersion": api_version,
        "kind": "GatewayClass",
        "metadata": traefik.cluster_wide(),
        "spec": { "controllerName": "traefik.io/gateway-controller" },
    });
    // With no host name, a listener also matches a zone's apex. Its port is the pod's, not the Service's.
    let listener = |name: &str, protocol: &str, port: u16| json!({ "name": name, "protocol": protocol, "port": port, "allowedRoutes": { "namespaces": { "from": "All" } } });
    let mut listeners = vec![listener("web", "HTTP", HTTP_PORT)];
    if installer.answers.tls.enabled {
        let mut https = listener("websecure", "HTTPS", HTTPS_PORT);
        https["tls"] =
            json!({ "mode": "Terminate", "certificateRefs": [{ "name": tls::CERTIFICATE }] });
        listeners.push(https);
    }
    let gateway = json!({
        "apiVersion": api_version,
        "kind": GATEWAY.kind,
        "metadata": traefik.metadata(Default::default()),
        "spec": { "gatewayClassName": traefik.name, "listeners": listeners },
    });
    let mut workload = Vec::from(rights(traefik));
    workload.extend([Manifest::new("class", class), Manifest::new("gateway", gateway)]);
    installer.addon(GROUP, StagedManifests { workload, ..StagedManifests::default() }, after, &[])
}

/// In a role of their own, so that they stay for as long as the Gateway's deletion is held back.
fn rights(traefik: App<'_>) -> [Manifest; 2] {
    let with_status = [
        "backendtlspolicies",
        "gatewayclasses",
        "gateways",
        "grpcroutes",
        "httproutes",
        "tlsroutes",
    ];
    let statuses = with_status.map(|it| format!("{it}/status"));
    let rules = vec![
        rule(GATEWAY.group, &[&with_status[..], &["referencegrants"]].concat(), READ),
        rule(GATEWAY.group, &statuses.each_ref().map(String::as_str), &["update"]),
    ];
    App { name: &format!("{}-gateway-api", traefik.name), ..traefik }.cluster_rights(traefik, rules)
}
