//! `keelup status` names the first broken link on the way to the URL.

use std::net::TcpListener;

use serde_json::{Value, json};

use super::traefik::serve_http;
use super::{TLS, ZONE, object, project};
use crate::support::keelup::{Project, wait_until};

const HOST: &str = "ingress.edge.example.com";

impl Project {
    /// Asserts that every link before this one holds, and that none after it is looked at.
    #[track_caller]
    fn assert_broken_at(&self, link: &str, phrases: &[&str]) {
        let run = self.run("status --check --output json");
        let status = run.json();
        let chain = status["chain"].as_array().unwrap();
        let at = chain.iter().position(|it| it["state"] == "broken").expect(&run.stdout);
        assert_eq!(chain[at]["link"], link, "{chain:#?}");
        assert!(chain[at + 1..].iter().all(|it| it["state"] == "unchecked"));
        let said = format!("{} {}", chain[at]["detail"], chain[at]["fix"]);
        assert!(phrases.iter().all(|phrase| said.contains(phrase)), "{said}");
        assert_eq!(run.code, Some(if status["healthy"] == true { 3 } else { 1 }));
    }

    fn publish(&self, records: &[String]) {
        self.sandbox.set_settings(json!({ "dns": records }));
    }
}

fn condition(holds: bool, message: &str) -> Value {
    let status = if holds { "True" } else { "False" };
    json!({ "conditions": [{ "type": "Ready", "status": status, "message": message }] })
}

fn delegation(domain: &str, server: &str) -> Vec<String> {
    vec!["example.com NS ns.example.net".to_owned(), format!("{domain} NS {server}")]
}

#[test]
fn each_link_is_broken_and_mended_in_turn() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let patch =
        format!("patches={{ingress.service: {{spec: {{ports: [{{name: web, port: {port}}}]}}}}}}");
    let mut project = project(&[ZONE, &patch]);
    project.apply();
    let admin = project.admin();
    let set_nodes = |is_ready| {
        for node in ["node sandbox-1", "node sandbox-2"] {
            admin.set_status(node, condition(is_ready, "out of disk"));
        }
    };
    set_nodes(false);
    project.assert_broken_at("nodes", &["0 of 2 ready", "out of disk", "kubectl describe node"]);
    set_nodes(true);

    admin.run("set image deployment/traefik traefik=registry.invalid/traefik -n traefik");
    wait_until("the new pod", || admin.get("pods -n traefik").to_string().contains("ErrImagePull"));
    project.assert_broken_at("add-ons", &["traefik", "cannot be pulled"]);
    project.apply();

    // A Service that asks for a controller which is not there stays without an address.
    let kind = "service.beta.kubernetes.io/aws-load-balancer-type";
    admin.run(&format!("annotate service traefik -n traefik {kind}=external"));
    admin.set_status("service traefik -n traefik", json!({ "loadBalancer": { "ingress": null } }));
    project.assert_broken_at("load balancer", &["has no address", "load balancer controller"]);
    admin.set_status(
        "service traefik -n traefik",
        json!({ "loadBalancer": { "ingress": [{ "hostname": "balancer.example.net" }] } }),
    );

    project.assert_broken_at("delegation", &["edge.example.com is not delegated", "registrar"]);
    let mut records = delegation("edge.example.com", "ns.edge.example.net");
    project.publish(&records);
    project.assert_broken_at("record", &["no DNS record for", "kubectl logs -n external-dns"]);
    project.publish(&[records.clone(), vec![format!("{HOST} CNAME old.example.net")]].concat());
    project.assert_broken_at("record", &["old.example.net, and not at balancer.example.net"]);
    records.push(format!("{HOST} CNAME balancer.example.net"));
    project.publish(&records);
    project.assert_broken_at("url", &["does not resolve"]);
    // Many offices let no DNS traffic out but their own resolver's.
    project.sandbox.set_settings(json!({ "block_name_servers": true }));
    project.assert_broken_at("url", &["does not resolve"]);
    project.sandbox.set_settings(json!({ "block_name_servers": false }));

    // The last reply is the controller's own to a name that no Ingress has yet.
    serve_http(listener, &[None, Some(503), Some(404)]);
    records.push("balancer.example.net A 127.0.0.1".to_owned());
    project.publish(&records);
    project.assert_broken_at("url", &["does not respond", "source_ranges"]);
    let waited = project.run("status --wait 4m").exits(0);
    waited.says(&["waiting: url", "503", &format!("http://{HOST}:{port}/ returns 404")]);

    project.set(&[TLS]).apply();
    let admin = project.admin();
    project.assert_broken_at("certificate", &["has not processed it yet"]);
    let spec = json!({ "spec": { "issuerRef": { "name": "letsencrypt" } } });
    admin.create(&[object("acme.cert-manager.io/v1", "Challenge", "traefik/a", spec)]);
    admin.set_status(
        "challenge a -n traefik",
        json!({ "state": "pending", "reason": "access denied" }),
    );
    project.assert_broken_at("certificate", &["not issued: access denied"]);
    admin.set_status("clusterissuer letsencrypt", condition(false, "invalid contact"));
    project.assert_broken_at("certificate", &["invalid contact", "tls.email"]);

    admin.set_status("certificate keelup-wildcard -n traefik", condition(true, "issued"));
    records.pop();
    project.publish(&records);
    project.assert_broken_at("url", &[&format!("https://{HOST}/ does not resolve")]);
    project.run("status").exits(0).says(&["but the `url` check below failed"]);
}

#[test]
fn upgrade_reports_on_an_existing_cluster_and_moves_only_its_add_ons() {
    let mut project = project(&["ingress.image=docker.io/library/traefik:v3.0.0"]);
    project.apply();
    project.set(&["ingress.image=null"]);
    project.run("upgrade").exits(0).says(&[
        "control plane sandbox",
        "1.34.3 (support ends 2026-10-27)",
        "--addons",
    ]);
    assert_eq!(project.outdated(), ["addon traefik"]);
    project.run("upgrade --pools --yes").exits(2).says(&["only its --addons"]);
    project.run("upgrade --addons --yes").exits(0);
    project.run("upgrade --check").exits(0);
}

#[test]
fn a_zone_in_the_account_is_read_there_and_compared_with_what_the_world_sees() {
    let project = Project::new(
        "{name: shop, target: {eks: {region: us-east-1, network: {zones: 2}}},
          dns: {zones: {main: {domain: shop.example.com, create: true}}}}",
    );
    project.apply();
    project.assert_broken_at("record", &["no DNS record for ingress.shop.example.com"]);

    let server = project.aws(&format!(
        "zone, balancer = '{}', elbv2.describe_load_balancers()['LoadBalancers'][0]
        alias = dict(HostedZoneId=balancer['CanonicalHostedZoneId'], DNSName=balancer['DNSName'], EvaluateTargetHealth=True)
        record = dict(Name='ingress.shop.example.com', Type='A', AliasTarget=alias)
        route53.change_resource_record_sets(HostedZoneId=zone, ChangeBatch=dict(Changes=[dict(Action='CREATE', ResourceRecordSet=record)]))
        route53.get_hosted_zone(Id=zone)['DelegationSet']['NameServers'][0]",
        project.id("dns.zones.main")
    ));
    let server = server.as_str().unwrap();
    project.publish(&delegation("shop.example.com", "ns.former-host.example.net"));
    project.assert_broken_at("delegation", &["is delegated to ns.former-host.example.net", server]);
    project.publish(&delegation("shop.example.com", server));
    project.assert_broken_at("url", &["does not resolve"]);
}
