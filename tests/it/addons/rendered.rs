//! What the add-ons' own programs need to find in their objects.

use serde_json::{Value, json};

use super::{BARE, TLS, ZONE, args, container};
use crate::support::keelup::{Project, Run};
use crate::support::offline::Offline;

const ROSA: &str = "{name: core, target: {rosa: {region: us-east-1}}, dns: {zones: {main: {domain: core.example.com, create: true}}}}";
const EKS: &str = "{name: core, target: {eks: {region: us-east-1}}, dns: {zones: {open: {domain: core.example.com, create: true}}}}";
const PRIVATE_TWIN: &str =
    "dns.zones.inner={domain: core.example.com, create: true, private: true}";

struct Objects(Vec<Value>);

impl Objects {
    fn of(run: Run) -> Self {
        Self(serde_saphyr::from_multiple(&run.exits(0).stdout).unwrap())
    }

    /// Unlike `render`, a plan has cert-manager's too.
    fn planned(project: &Project) -> Self {
        let plan = project.plan("--documents");
        Self(plan["changes"].as_array().unwrap().iter().map(|it| it["document"].clone()).collect())
    }

    fn offline(answers: &str, settings: &[&str]) -> Self {
        Self::of(run("render", answers, settings))
    }

    #[track_caller]
    fn get(&self, kind: &str, name: &str) -> &Value {
        self.0.iter().find(|it| it["kind"] == kind && it["metadata"]["name"] == name).unwrap()
    }
}

fn run(command: &str, answers: &str, settings: &[&str]) -> Run {
    let offline = Offline::with(answers);
    let mut keelup = offline.command(&format!("{command} --answers a.yaml"));
    Run::of(keelup.args(settings.iter().flat_map(|it| ["--set", it])))
}

fn variable<'a>(deployment: &'a Value, name: &str) -> Option<&'a str> {
    container(deployment)["env"].as_array()?.iter().find(|it| it["name"] == name)?["value"].as_str()
}

#[test]
fn pods_ask_for_linux_and_traefik_answers_503_for_an_application_that_is_down() {
    let objects = Objects::offline(BARE, &[ZONE, "ingress.default_backend.run=true"]);
    let deployments = Vec::from_iter(objects.0.iter().filter(|it| it["kind"] == "Deployment"));
    let systems = deployments
        .iter()
        .map(|it| &it["spec"]["template"]["spec"]["nodeSelector"]["kubernetes.io/os"]);
    assert_eq!(Vec::from_iter(systems), ["linux"; 3]);
    let flags = args(objects.get("Deployment", "traefik"));
    assert!(flags.contains(&"--providers.kubernetesingress.allowEmptyServices=true"));
}

#[test]
fn an_identity_of_ones_own_reaches_the_pod() {
    let template = |provider: &str, annotations: &str| {
        let settings = format!(
            "dns.external_dns={{{provider}, service_account_annotations: {{{annotations}}}}}"
        );
        Objects::offline(BARE, &[ZONE, &settings]).get("Deployment", "external-dns").clone()
    };
    let azure = template(
        "provider: azure, credentials: {file: a.yaml}",
        "azure.workload.identity/client-id: abc",
    );
    assert_eq!(
        azure["spec"]["template"]["metadata"]["labels"]["azure.workload.identity/use"],
        "true"
    );

    let [none, first, second] =
        ["", "eks.amazonaws.com/role-arn: a", "eks.amazonaws.com/role-arn: b"]
            .map(|it| template("provider: aws", it));
    assert_ne!(first["spec"]["template"], second["spec"]["template"]);
    assert_eq!([&none, &first].map(|it| variable(it, "AWS_REGION")), [Some("us-east-1"), None]);
}

#[test]
fn on_rosa_ingresses_get_records_and_add_ons_use_the_proxy() {
    let mut project = Project::new(ROSA);
    project.write("ca.pem", include_str!("../../answers/ca.pem"));
    project.set(&[
        "ingress.controller=traefik",
        "tls.enabled=true",
        "target.rosa.proxy={https: 'http://proxy.example.org:3128', trust_bundle_file: ca.pem}",
    ]);
    let objects = Objects::planned(&project);
    assert!(args(objects.get("Deployment", "external-dns")).contains(&"--source=ingress"));
    for deployment in ["external-dns", "cert-manager"].map(|it| objects.get("Deployment", it)) {
        assert_eq!(variable(deployment, "HTTPS_PROXY"), Some("http://proxy.example.org:3128"));
        assert!(variable(deployment, "NO_PROXY").unwrap().contains("172.30.0.0/16"));
        assert!(variable(deployment, "SSL_CERT_FILE").is_some());
    }
}

#[test]
fn zones_of_one_name_get_a_controller_each() {
    let objects = Objects::offline(EKS, &[PRIVATE_TWIN]);
    for (name, kind) in [("external-dns", "public"), ("external-dns-private", "private")] {
        let flags = args(objects.get("Deployment", name));
        assert!(flags.contains(&format!("--aws-zone-type={kind}").as_str()), "{flags:?}");
    }
    let internal = run("validate", EKS, &[PRIVATE_TWIN, "ingress.internal=true"]);
    internal.exits(0).says(&["gets the names of the internal ingress too"]);
}

#[test]
fn a_record_that_would_be_a_cname_at_the_apex_is_warned_of() {
    let settings = ["target.eks.region=us-gov-west-1", "ingress.hosts=core.example.com"];
    run("validate", EKS, &settings).exits(0).says(&["the zone apex"]);
}

#[test]
fn as_a_guest_nothing_goes_in_kube_system_and_two_issuers_fit() {
    let mut project =
        super::project(&[ZONE, TLS, "tls.solver.google.key={env: KEY}", "tls.issuer=second"]);
    let objects = Objects::planned(project.export("KEY", "{}"));
    assert!(objects.0.iter().all(|it| it["metadata"]["namespace"] != "kube-system"));
    assert!(
        args(objects.get("Deployment", "cert-manager"))
            .iter()
            .all(|it| !it.contains("kube-system"))
    );
    objects.get("Secret", "keelup-dns01-second");
}

#[test]
fn a_guest_that_has_objects_in_kube_system_keeps_them_there() {
    let mut project =
        super::project(&[ZONE, TLS, "tls.solver.google.key={env: KEY}", "tls.issuer=second"]);
    let name = "keelup-build-info-bfd28cb5";
    project.admin().create(&[json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {
            "name": name,
            "namespace": "kube-system",
            "labels": { "app.kubernetes.io/managed-by": "keelup" },
            "annotations": { "keelup/cluster": "existing/edge", "keelup/address": "cluster.build-info" },
        },
    })]);
    let objects = Objects::planned(project.export("KEY", "{}"));
    assert_eq!(objects.get("ConfigMap", name)["metadata"]["namespace"], "kube-system");
    let flags = args(objects.get("Deployment", "cert-manager"));
    assert!(flags.iter().any(|it| it.ends_with("-namespace=kube-system")), "{flags:?}");
    objects.get("Secret", "keelup-dns01");
}

#[test]
fn leaving_staging_changes_what_makes_cert_manager_order_again() {
    let key = |staging: &str| {
        let objects = Objects::offline(BARE, &[ZONE, TLS, staging]);
        objects.get("Certificate", "keelup-wildcard")["spec"]["privateKey"]["algorithm"].clone()
    };
    assert_eq!(["tls.staging=true", "tls.staging=false"].map(key), [json!("ECDSA"), Value::Null]);
}

#[test]
fn a_router_needs_its_certificate_and_opens_again_when_its_ranges_go() {
    let mut project = Project::new(ROSA);
    project.set(&["target.rosa={network: {zones: 1}, endpoint: {router: private, route_labels: {public: 'yes'}}}", "dns.external_dns.enabled=false"]);
    project.set(&["ingress.source_ranges=198.51.100.0/24"]).apply();
    project.set(&["ingress.source_ranges=null"]);
    project.run(&format!("apply --yes{}", project.with_consent(""))).exits(0);
    let services = project.owner().get("services -n openshift-ingress").to_string();
    assert!(!services.contains("198.51.100.0/24") && services.contains("0.0.0.0/0"), "{services}");

    project
        .set(&["ingress.certificate=absent"])
        .run("apply --yes --timeout 5s")
        .says(&["Secret", "absent"]);
}
