//! Gateway API: its definitions, and what stays for others' routes.

use serde_json::{Value, json};

use super::rights::Rights;
use super::{Admin, ZONE, args, object, project};
use crate::support::offline::Offline;

pub const ON: &str = "ingress.gateway_api=true";
const ROUTES: &str = "crd/httproutes.gateway.networking.k8s.io";

pub fn route(backend: u16) -> Value {
    let spec = json!({
        "parentRefs": [{ "name": "traefik", "namespace": "traefik" }],
        "hostnames": ["shop.edge.example.com"],
        "rules": [{ "backendRefs": [{ "name": "site", "port": backend }] }],
    });
    object("gateway.networking.k8s.io/v1", "HTTPRoute", "default/shop", json!({ "spec": spec }))
}

fn assert_routes_are_served_and_published(admin: &Admin<'_>) {
    assert!(
        args(&admin.get("deployment traefik -n traefik"))
            .contains(&"--providers.kubernetesgateway")
    );
    assert!(
        args(&admin.get("deployment external-dns -n external-dns"))
            .contains(&"--source=gateway-httproute")
    );
    let traefik = Rights {
        has: &[
            "list,watch gateway.networking.k8s.io gateways,httproutes,tlsroutes",
            "update gateway.networking.k8s.io httproutes/status",
        ],
        lacks: &["update gateway.networking.k8s.io httproutes"],
    };
    admin.assert_rights("traefik:traefik", &traefik);
    let external_dns = Rights {
        has: &["list,watch gateway.networking.k8s.io gateways,httproutes", "list core namespaces"],
        lacks: &["get core secrets"],
    };
    admin.assert_rights("external-dns:external-dns", &external_dns);
}

#[test]
fn routes_outlast_a_forgotten_answer_and_keep_their_definitions() {
    let mut project = project(&[ZONE]);
    let wrong = format!("ingress.gateway_definitions.sha256={}", "0".repeat(64));
    project
        .without_writes(|| project.run_with("apply --yes", &[ON, &wrong]))
        .exits(2)
        .says(&["has the SHA-256"]);
    project.run_with("apply --yes", &[ON]).exits(0);
    project.run_with("plan --check", &[ON]).exits(0);
    project.admin().create(&[route(80)]);

    for flags in ["", "--prune"] {
        project.run(&format!("apply --yes {flags}")).exits(0).says(&["held back"]);
        assert_routes_are_served_and_published(&project.admin());
    }
    project
        .run("plan --prune")
        .says(&["nothing will serve its routes, such as HTTPRoute/default/shop"]);
    let flags = project.with_consent("--prune --allow ingress.gateway.gateway");
    project
        .run(&format!("apply --yes {flags}"))
        .exits(0)
        .says(&["what HTTPRoute/default/shop needs"]);
    let admin = project.admin();
    assert_eq!(
        admin.run("get gateways,gatewayclasses,httproutes -A -o name").stdout.lines().count(),
        1
    );

    // From here on, the definitions are someone else's.
    admin.run("annotate crd --all keelup/address- gateway.networking.k8s.io/bundle-version=v1.4.1 --overwrite");
    project
        .set(&[ON])
        .assert_refused(2, &["needs Gateway API v1.5 or later, but the cluster has v1.4.1"]);
    let admin = project.admin();
    admin.run("annotate crd --all gateway.networking.k8s.io/bundle-version=v1.10.0 --overwrite");
    let before = admin.get(ROUTES);
    project.apply();
    assert_routes_are_served_and_published(&admin);
    project.run("destroy --yes --delete-data").exits(0);
    assert_eq!(admin.get(ROUTES), before);
}

#[test]
fn it_is_refused_where_it_cannot_work() {
    let offline = Offline::with(
        "{name: core, target: {rosa: {region: us-east-1}}, ingress: {controller: traefik, gateway_api: true}}",
    );
    offline
        .run("validate a.yaml")
        .exits(2)
        .says(&["ingress.gateway_api", "OpenShift manages itself"]);
    offline.run("validate a.yaml --set ingress.gateway_definitions.install=false").exits(0);
    let offline = Offline::with(
        "{name: core, target: {eks: {region: us-east-1}}, ingress: {controller: nginx, gateway_api: true}}",
    );
    offline.run("validate a.yaml").says(&["ingress.gateway_api", "when `controller` is traefik"]);
}
