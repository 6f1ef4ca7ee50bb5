//! Every add-on in each kind of cluster that keelup builds.

use serde_json::{Value, json};

use super::object;
use super::rights::{EXTERNAL_DNS, NGINX, Rights, TRAEFIK};
use crate::support::keelup::{Project, Run};

const ADDONS: &str = "
name: shop
dns: { zones: { main: { domain: shop.example.com, create: true } } }
ingress:
  controller: traefik
  default_backend: { run: true }
  redirect_to_www: [shop.example.com]
  tcp: { ssh: { port: 22, service: git/forge } }
  udp: { names: { port: 53, service: dns/resolver } }
tls: { enabled: true }
";

/// Only a token of its own, with which the issuer takes on its role.
const CERT_MANAGER: Rights = Rights {
    has: &["create core serviceaccounts/token cert-manager keelup-dns01"],
    lacks: &["create core serviceaccounts/token cert-manager default"],
};

/// Builds a cluster with Traefik, and gives the issuer's solver.
fn build(project: &Project) -> Value {
    project.apply();
    project.assert_settled();
    let owner = project.owner();
    owner.assert_restricted(&[
        "cert-manager/cert-manager",
        "external-dns/external-dns",
        "traefik/traefik",
        "traefik/traefik-default-backend",
    ]);
    owner.assert_rights("traefik:traefik", &TRAEFIK);
    owner.assert_rights("external-dns:external-dns", &EXTERNAL_DNS);
    let certificate = owner.get("certificate keelup-wildcard -n traefik");
    assert_eq!(certificate["spec"]["dnsNames"], json!(["*.shop.example.com", "shop.example.com"]));
    owner.get("clusterissuer letsencrypt")["spec"]["acme"]["solvers"][0]["dns01"].take()
}

fn change_to_nginx_and_destroy(project: &mut Project) {
    project
        .set(&["ingress.controller=nginx"])
        .run("apply --yes --prune --allow ingress.service --allow ingress.udp-service")
        .exits(0);
    project.run("plan --check").exits(0);
    let owner = project.owner();
    owner.assert_restricted(&[
        "cert-manager/cert-manager",
        "external-dns/external-dns",
        "ingress-nginx/ingress-nginx",
        "ingress-nginx/ingress-nginx-default-backend",
    ]);
    owner.assert_rights("ingress-nginx:ingress-nginx", &NGINX);

    // Another's certificate keeps the issuer, and so the issuer's identity too.
    let spec =
        json!({ "spec": { "issuerRef": { "kind": "ClusterIssuer", "name": "letsencrypt" } } });
    owner.create(&[object("cert-manager.io/v1", "Certificate", "default/theirs", spec)]);
    let mut prune = project.command("apply --yes --prune");
    Run::of(prune.args(["--set", "tls=null"])).exits(2).says(&["would break tls.issuer"]);
    project.destroy_to_nothing();
}

fn on_aws(target: &str) {
    let mut project = Project::new(ADDONS);
    project.set(&[target]);
    let solver = build(&project)["route53"].take();
    project.owner().assert_rights("cert-manager:cert-manager", &CERT_MANAGER);
    assert_eq!(solver["hostedZoneID"], project.id("dns.zones.main"));
    let role = solver["role"].as_str().unwrap().rsplit('/').next().unwrap();
    let [trust, policy] = [
        format!("iam.get_role(RoleName='{role}')['Role']['AssumeRolePolicyDocument']"),
        format!(
            "iam.get_role_policy(RoleName='{role}', PolicyName='challenges')['PolicyDocument']"
        ),
    ]
    .map(|call| project.aws(&call).to_string());
    assert!(trust.contains("system:serviceaccount:cert-manager:keelup-dns01"), "{trust}");
    assert!(policy.contains("_acme-challenge.*") && !policy.contains(r#""*""#), "{policy}");
    change_to_nginx_and_destroy(&mut project);
}

#[test]
fn on_eks() {
    on_aws("target.eks={region: us-east-1, network: {zones: 2}, autoscaler: false}");
}

#[test]
fn on_rosa() {
    on_aws("target.rosa={region: us-east-1, network: {zones: 1}}");
}

#[test]
fn on_aks() {
    let mut project = Project::new(ADDONS);
    project.set(&["target.aks.location=eastus"]);
    let solver = build(&project)["azureDNS"].take();
    assert_eq!(solver["hostedZoneName"], "shop.example.com");
    let identity = project.read(&project.id("tls.identity"), "2024-11-30");
    assert_eq!(solver["managedIdentity"]["clientID"], identity["properties"]["clientId"]);
    let pod =
        project.owner().get("deployment cert-manager -n cert-manager")["spec"]["template"].take();
    assert_eq!(pod["metadata"]["labels"]["azure.workload.identity/use"], "true");
    change_to_nginx_and_destroy(&mut project);
}

#[test]
fn openshifts_router_starts_only_once_it_has_a_certificate() {
    let mut project = Project::new(
        "{name: shop, target: {rosa: {region: us-east-1, network: {zones: 1}}}, tls: {enabled: true},
          dns: {zones: {main: {domain: shop.example.com, create: true}}}}",
    );
    let no_stopgap = "patches={ingress.router.certificate: {metadata: {annotations: {cert-manager.io/issue-temporary-certificate: 'false'}}}}";
    let running = project.set(&[no_stopgap]).start("apply --yes");
    running.wait_for("has no certificate in Secret/openshift-ingress/keelup-wildcard");
    let routers = project.owner().run("get ingresscontrollers -A -o name").stdout;
    assert!(!routers.contains("custom"), "{routers}");
    drop(running);

    project.set(&["patches=null"]).apply().says(&["https://ingress.apps.shop.example.com/"]);
    project.assert_settled();
    let router = project.owner().get("ingresscontroller custom -n openshift-ingress-operator");
    assert_eq!(router["spec"]["defaultCertificate"]["name"], "keelup-wildcard");
    project.destroy_to_nothing();
}
