//! Rollouts that cannot finish, or would drop requests.

use super::{BARE, NO_INGRESS, ZONE, args, project};

#[test]
fn a_stuck_rollout_gives_its_reason_while_it_waits_and_can_be_mended() {
    let mut project = project(&[
        ZONE,
        "tls={enabled: true, solver: {google: {project: edge-dns}}}",
        "ingress.default_backend={run: true, image: 'registry.invalid/pages:1'}",
        "dns.external_dns.node_selector={disk: fast}",
        "patches={ingress.deployment: {spec: {template: {spec: {hostPID: true}}}}}",
        "patches={tls.cert-manager.deployment.cert-manager: {spec: {template: {metadata: {annotations: {sandbox/crash: no leader}}}}}}",
    ]);
    let running = project.start("apply --yes");
    for reason in [
        "violates PodSecurity",
        "the image registry.invalid/pages:1 cannot be pulled",
        "a pod cannot be scheduled: 0/2 nodes",
        "keeps crashing, with exit code 1: no leader",
    ] {
        running.wait_for(reason);
    }
    drop(running);

    project.use_answers(BARE);
    project.set(&["patches={ingress.service: {spec: {typo: 1}}}"]);
    let failed = project.run("apply --yes --allow ingress.service").exits(1).says(&[".spec.typo"]);
    assert!(!failed.stderr.contains("trying again"), "{}", failed.stderr);

    project.use_answers(BARE);
    project.set(&[ZONE, super::TLS, "ingress.default_backend.run=true"]).apply();
    project.run("plan --check").exits(0);
}

#[test]
fn a_first_ingress_and_a_rollout_of_pods_that_stop_at_once_wait_for_consent() {
    let mut project = project(&[NO_INGRESS]);
    project.apply();
    project.use_answers(BARE);
    project.assert_risks(&[], &[("ingress.service exposes", "set up with no ingress")]);
    project.run_with("plan", &["ingress.source_ranges=10.0.0.0/8"]).exits(0);

    for (controller, address, released) in [
        ("traefik", "ingress", include_str!("../../released/traefik-deployment.yaml")),
        ("nginx", "ingress.nginx", include_str!("../../released/nginx-deployment.yaml")),
    ] {
        let ingress = format!(
            "ingress={{controller: {controller}, tcp: {{ssh: {{port: 22, service: git/forge}}}}}}"
        );
        project.set(&[&ingress, "ingress.replicas=2"]);
        project.run(&format!("apply --yes {}", project.with_consent("--prune"))).exits(0);
        let file = project.write("released.yaml", released);
        project.admin().run(&format!("apply --server-side --field-manager=keelup -f {file}"));
        project.apply();
        let has_grace = |project: &crate::support::keelup::Project| {
            let deployment = project.admin().get(&format!("-f {file}"));
            args(&deployment).iter().any(|it| it.to_lowercase().contains("grace"))
        };
        assert!(!has_grace(&project));

        let flag = format!("--allow {address}.deployment");
        project.set(&["ingress.replicas=3"]).assert_refused(2, &["no graceful shutdown", &flag]);
        project.run(&format!("apply --yes {flag}")).exits(0);
        assert!(has_grace(&project));
    }
}
