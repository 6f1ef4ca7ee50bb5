//! What is caught before any cluster is asked.

use serde_json::Value;

use super::{BARE, ZONE, container};
use crate::support::keelup::{Run, without_cloud};

fn run(command: &str, settings: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.yaml"), BARE).unwrap();
    let mut keelup = without_cloud(folder.path());
    keelup.args([command, "--answers", "a.yaml", "--set", ZONE]);
    Run::of(keelup.args(settings.iter().flat_map(|setting| ["--set", setting])))
}

#[test]
fn what_would_crash_a_pod_or_open_a_hole_is_refused() {
    for (setting, phrase) in [
        ("dns.external_dns.additional_args=[--txt-new-format-only]", "--txt-new-format-only"),
        ("dns.external_dns.additional_args=[--log-level=loud]", "one of: panic"),
        ("dns.external_dns.custom_args=[--provider=google, --source=ingress]", "--policy"),
        // bitnami/charts 36223
        ("dns.external_dns.image=docker.io/bitnami/external-dns:0.7.4", "can no longer be pulled"),
        // kubernetes/kubernetes 136678
        (
            "ingress={controller: nginx, image: 'registry.k8s.io/ingress-nginx/controller:v1.14.2'}",
            "inject",
        ),
        (
            "ingress={controller: nginx, redirect_to_www: ['a.com; load_module x']}",
            "redirect_to_www",
        ),
        ("ingress.hosts=['a.edge.example.com`) || Host(`b']", "ingress.hosts"),
        (
            "ingress={controller: nginx, config: {allow-snippet-annotations: 'true'}}",
            "every Secret",
        ),
        ("ingress={controller: nginx, tcp: {a: {port: 10254, service: a/b}}}", "uses itself"),
        ("ingress.internal=true", "could be public"),
        ("dns.zones.main.create=true", "is only for the eks or rosa or aks target"),
        ("dns.external_dns.domain_filters=apps.edge.example.com", "would skip"),
        ("tls.enabled=true", "tls.solver"),
        ("patches={ingress.deploy: {spec: {paused: true}}}", "did you mean ingress.deployment?"),
        ("patches={ingress.service: {metadata: {name: other}}}", "identifies the object"),
    ] {
        run("validate", &[setting]).exits(2).says(&[phrase]);
    }
}

#[test]
fn a_registry_of_ones_own_serves_every_image() {
    let settings = ["images.registry=mirror.example.com/all", "ingress.default_backend.run=true"];
    let objects: Vec<Value> =
        serde_saphyr::from_multiple(&run("render", &settings).exits(0).stdout).unwrap();
    let images: Vec<&str> = objects.iter().flat_map(|it| container(it)["image"].as_str()).collect();
    assert_eq!(images.len(), 3);
    assert!(images.iter().all(|it| it.starts_with("mirror.example.com/all/")), "{images:?}");
}
