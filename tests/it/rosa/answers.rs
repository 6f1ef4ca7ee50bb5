//! What is refused, or shown, without any cloud.

use std::fs;

use super::BARE;
use crate::support::keelup::{Run, without_cloud};

fn run(command: &str, answers: &str, settings: &[&str]) -> Run {
    let home = tempfile::tempdir().unwrap();
    fs::write(home.path().join("answers.yaml"), answers).unwrap();
    let mut keelup = without_cloud(home.path());
    keelup.args(command.split(' ')).args(["--answers", "answers.yaml"]);
    Run::of(keelup.args(settings.iter().flat_map(|setting| ["--set", setting])))
}

#[test]
fn each_rule_names_its_key_and_the_reason() {
    #[rustfmt::skip]
    let cases: &[(&str, &str)] = &[
        ("name=Core_1", "name: is not a name that ROSA accepts"),
        ("tags.red-hat-managed=no", "is a tag that ROSA sets itself"),
        ("target.rosa.version=4.11", "version: is too old"),
        ("target.rosa={channel: stable-4.20, channel_group: fast}", "together with `channel_group`"),
        ("target.rosa={channel: stable-4.19, version: '4.20'}", "channel: ends before 4.20"),
        ("target.rosa={version: '4.18', node_pools: {a: {capacity_reservation: cr-0a1b2c3d}}}", "needs OpenShift 4.19"),
        ("target.rosa={region: us-gov-west-1, node_pools: {a: {capacity_preference: open}}}", "is not used in GovCloud"),
        ("target.rosa.log_forwarders={a: {to: {s3: {bucket: one}}}, b: {to: {s3: {bucket: two}}}}", "second destination"),
        ("target.rosa.iam.operator_roles.create=false", "iam.oidc.config_id: is required"),
        ("target.rosa={version: 4.17.1, endpoint: {access: private, security_groups: [sg-0a1b2c3d]}}", "needs OpenShift 4.17.2"),
        ("target.rosa={network: {zones: 3}, workers: {min: 2}}", "use a multiple of 3"),
        ("target.rosa.network.service_cidr=10.0.4.0/24", "overlaps the machine range"),
        ("target.rosa.network.pod_cidr=100.64.0.0/14", "which OpenShift uses itself"),
        ("target.rosa.network.pod_cidr=10.128.0.0/20", "use a /18 or larger"),
        ("target.rosa.network.zone_names=us-east-1-bos-1a", "Local Zones"),
        ("target.rosa.proxy.http=https://proxy.example.com", "is not an http:// URL"),
        ("target.rosa.proxy.no_proxy=example.com", "is given without a proxy"),
        ("target.rosa.region=us-gov-west-1", "GovCloud does not allow"),
        ("ingress.internal=true", "set target.rosa.endpoint.router to private"),
        ("ingress.source_ranges=198.51.100.0/24", "source_ranges: would protect nothing"),
        ("target.rosa.iam={account_roles: {create: false}, worker_policies: ['arn:aws:iam::aws:policy/A']}", "never changes"),
        ("target.rosa.node_pools.workers-1.min=1", "gives its default pools"),
        ("target.rosa.node_pools.a={spot: true, capacity_reservation: cr-0a1b2c3d}", "cannot be combined with a capacity reservation"),
        ("target.rosa.node_pools.a={spot: true, capacity_preference: open}", "reservation or preference"),
        ("target.rosa.node_pools.a.kubelet_config=big", "kubelet configuration that is not defined"),
        ("target.rosa.node_pools.a.max=499", "stay within 500"),
        ("target.rosa={version: '4.20', node_pools: {a: {version: '4.17'}}}", "is not compatible with the control plane"),
        ("target.rosa.registries={allowed: [quay.io], blocked: [docker.io]}", "together with `allowed`"),
        ("target.rosa.log_forwarders.a.to.s3.bucket=logs", "nothing would be forwarded"),
        ("dns.zones.main.domain=example.com", "admin.create: is off"),
        ("dns.external_dns.identity=pod-identity", "only for the eks target"),
        ("identity.providers.a.github={client_id: x, client_secret: {env: A}}", "anyone on GitHub"),
        ("identity.providers.a.github={client_id: x, client_secret: generate, teams: [a/b]}", "cannot be generated"),
        ("identity.providers.a.google={client_id: x, client_secret: {env: A}}", "hosted_domain: is required"),
        ("identity.providers.a.ldap={url: 'ldaps://x', insecure: true}", "contradicts ldaps://"),
        ("identity.providers.a.openid={issuer: 'https://x.example.com', client_id: x}", "client_secret: is required"),
        ("identity.providers.cluster-admin.htpasswd.users.ada=generate", "the admin user's provider"),
    ];
    for (setting, complaint) in cases {
        run("validate", BARE, &[setting]).exits(2).says(&[complaint]);
    }
    let provider = "identity.providers.Corp.openid={issuer: 'https://x.example.com', client_id: x}";
    run("validate", BARE, &["target.rosa.external_auth=true", provider])
        .exits(2)
        .says(&["lowercase letters"]);
}

#[test]
fn a_public_router_on_a_private_api_is_told_that_it_needs_a_public_subnet() {
    let settings = [
        "target.rosa={endpoint: {access: private, router: public}, network: {zones: null, subnets: {private: [subnet-0a1b2c3d]}}}",
    ];
    run("validate", BARE, &settings)
        .exits(2)
        .says(&["subnets.public", "a public router needs a public subnet"]);
}

#[test]
fn a_public_router_beside_a_private_one_must_say_which_routes_it_serves() {
    let settings = [
        "target.rosa={admin: null, endpoint: {router: private}}",
        "dns.zones.main.domain=example.com",
    ];
    run("validate", BARE, &settings).exits(2).says(&[
        "including the console's",
        "ingress.internal",
        "route_labels",
    ]);
    let with = |setting| run("render", BARE, &[settings[0], settings[1], setting]).exits(0);
    with("ingress.internal=true").says(&["scope: Internal"]);
    with("target.rosa.endpoint.route_labels.exposure=public")
        .says(&["routeSelector", "exposure: public"]);
}

#[test]
fn eks_refuses_what_only_rosa_can_do() {
    let eks = "name: core\ntarget: { eks: { region: us-east-1 } }";
    for setting in [
        "ingress.controller=platform",
        super::GITHUB,
        "identity.providers.a.openid={issuer: 'https://x.example.com', client_id: x, client_secret: {env: A}}",
    ] {
        run("validate", eks, &[setting]).exits(2).says(&["only for the rosa target"]);
    }
}

#[test]
fn external_dns_names_one_router_and_leaves_its_user_to_openshift() {
    let settings = ["target.rosa.admin=null", "dns.zones.main.domain=example.com"];
    let rendered = run("render", BARE, &settings).exits(0).says(&[
        "--source=openshift-route",
        "--openshift-router-name=custom",
        "domain: apps.example.com",
        "AWS_WEB_IDENTITY_TOKEN_FILE",
        "runAsNonRoot: true",
    ]);
    assert!(["runAsUser", "fsGroup", "traefik"].iter().all(|it| !rendered.stdout.contains(it)));
    run("render", BARE, &[settings[0], settings[1], "ingress.controller=none"])
        .says(&["--openshift-router-name=default"]);
}

#[test]
fn the_longest_name_still_gives_role_names_that_fit() {
    let plan = run("plan --offline --output json", BARE, &[&format!("name={}", "n".repeat(54))])
        .exits(0)
        .json();
    let roles = plan["changes"].as_array().unwrap().iter().filter(|it| it["kind"] == "IAM role");
    let names: std::collections::BTreeSet<&str> =
        roles.map(|it| it["document"]["name"].as_str().unwrap()).collect();
    assert_eq!(names.len(), 11);
    assert!(names.iter().all(|name| name.len() <= 64), "{names:?}");
}

#[test]
fn without_red_hat_credentials_it_says_where_to_get_them() {
    run("plan", BARE, &[]).exits(1).says(&["no Red Hat credentials", "RHCS_TOKEN"]);
}
