//! Flux and the repository. The sandbox runs no Flux, so these tests write what it would.

use serde_json::{Value, json};

use super::{NO_INGRESS, object, project};
use crate::support::keelup::Project;
use crate::support::offline::Offline;

const REPOSITORY: &str = "gitops={url: 'git@git.example.com:team/platform.git', path: clusters/edge, credentials: {ssh: {key: {env: KEY}, known_hosts: {env: HOSTS}}}}";
const KEY: &str = "not-a-real-private-key";

fn with_repository(mut project: Project) -> Project {
    project.export("KEY", KEY).export("HOSTS", "git.example.com ssh-ed25519 AAAA");
    project
}

fn ready(status: &str, message: &str) -> Value {
    json!({ "observedGeneration": 1, "conditions": [{ "type": "Ready", "status": status, "message": message }] })
}

#[test]
fn flux_is_pointed_at_the_repository_and_leaves_the_workloads_when_it_goes() {
    let project = with_repository(project(&[NO_INGRESS]));
    let run = |words: &str| project.run_with(words, &[REPOSITORY]);
    let unreachable =
        format!("gitops.flux={{url: 'http://127.0.0.1:1/a.yaml', sha256: '{}'}}", "0".repeat(64));
    project
        .without_writes(|| project.run_with("apply --yes", &[REPOSITORY, &unreachable]))
        .exits(1)
        .says(&["Flux's manifest", "gitops.flux.file"]);

    let applied = run("apply --yes")
        .exits(0)
        .says(&["ssh://git@git.example.com/team/platform.git an administrator"]);
    assert!(!format!("{applied:?}").contains(KEY));
    run("plan --check").exits(0);
    project
        .bare_command("plan --check --cluster edge")
        .output()
        .map(crate::support::keelup::Run::from)
        .unwrap()
        .exits(0);
    let admin = project.admin();
    admin.assert_restricted(&[
        "flux-system/helm-controller",
        "flux-system/kustomize-controller",
        "flux-system/source-controller",
    ]);
    let sync = admin.get("kustomization keelup -n flux-system");
    assert_eq!(
        [&sync["spec"]["path"], &sync["spec"]["deletionPolicy"]],
        ["./clusters/edge", "Orphan"]
    );
    assert!(admin.get("secret keelup-git -n flux-system")["data"]["identity"].is_string());

    run("status --check").exits(3).says(&["Flux has not reported on the GitRepository yet"]);
    admin.set_status(
        "gitrepository keelup -n flux-system",
        ready("False", "unable to authenticate"),
    );
    run("status --check").exits(3).says(&["GitRepository: unable to authenticate"]);
    admin.set_status("gitrepository keelup -n flux-system", ready("True", "stored"));
    admin.set_status("kustomization keelup -n flux-system", ready("True", "applied"));
    admin.set_status(
        "kustomization keelup -n flux-system",
        json!({ "lastAppliedRevision": "main@sha1:abc" }),
    );
    run("status --check").exits(0).says(&["synced main@sha1:abc"]);

    // Flux would delete whatever the new place lacks.
    project.assert_risks(
        &[REPOSITORY, "gitops={path: null, branch: next}"],
        &[
            ("gitops.kustomization interrupts", "deletes whatever"),
            ("gitops.repository interrupts", "deletes whatever"),
        ],
    );

    let held = json!({ "metadata": { "finalizers": ["finalizers.fluxcd.io"] } });
    admin.create(&[object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "default/shop", held)]);
    project.run("apply --yes --prune").exits(0).says(&["what it has deployed stays"]);
    admin.get("kustomization keelup -n flux-system");
    project
        .run("apply --yes --prune --allow gitops.kustomization")
        .exits(0)
        .says(&["what HelmRelease/default/shop needs"]);
    assert_eq!(admin.run("get kustomizations,gitrepositories -A -o name").stdout, "");
    admin.get("deployment helm-controller -n flux-system");

    // A controller that saw its HelmRelease deleted would uninstall the chart.
    project.sandbox.clear_calls();
    project.run("destroy --yes --delete-data").exits(0);
    let writes = Vec::from_iter(project.sandbox.writes().iter().map(|it| it.action.clone()));
    let last_controller = writes.iter().rposition(|it| it.contains("deployments")).unwrap();
    let first_definition =
        writes.iter().position(|it| it.contains("customresourcedefinitions")).unwrap();
    assert!(last_controller < first_definition, "{writes:?}");
    assert_eq!(admin.keelups_objects(), [""; 0]);
}

#[test]
fn a_destroy_stops_flux_before_it_deletes_load_balancers() {
    let project = with_repository(Project::new(
        "name: shop
target: { eks: { region: us-east-1, network: { zones: 2 }, storage: false, autoscaler: false } }
dns: { zones: { main-zone: { domain: shop.example.com, create: true } }, external_dns: { enabled: false } }
workload_identities: { reports: { namespace: shop, service_account: reports, policies: ['arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess'] } }
gitops: { url: 'https://git.example.com/platform.git', credentials: { https: { password: { env: KEY } } } }",
    ));
    project.apply();
    project.assert_settled();
    let outputs = project.owner().get("configmap keelup-outputs -n flux-system")["data"].take();
    let all = project.run("output --output json").exits(0).json();
    for key in [
        "account",
        "api_endpoint",
        "oidc_issuer",
        "region",
        "vpc_id",
        "workload_identities.reports",
        "zone_id.main-zone",
    ] {
        assert_eq!(outputs[key.replace(['.', '-'], "_")].as_str().unwrap(), all[key], "{key}");
    }
    assert_eq!(
        [&outputs["dns_domain"], &outputs["ingress_class"]],
        ["shop.example.com", "traefik"]
    );

    project.sandbox.clear_calls();
    project.run("destroy --yes --delete-data").exits(0);
    assert_eq!(project.sandbox.inventory(), []);
    let mut writes = project.sandbox.writes();
    writes.retain(|it| it.service == "kubernetes");
    let writes = Vec::from_iter(writes.iter().map(|it| it.action.as_str()));
    assert!(
        writes[..2].iter().all(|it| it.contains("deployments")) && writes[2].contains("services"),
        "{writes:?}"
    );
}

#[test]
fn someone_elses_flux_is_used_as_it_is() {
    let mut project = with_repository(project(&[NO_INGRESS]));
    let release = format!(
        "import urllib.request as r\nprint(r.urlopen('{}').read().decode())",
        project.sandbox.variable("KEELUP_FLUX_URL")
    );
    let theirs = project
        .write("flux.yaml", &project.sandbox.python(&release).replace("flux-system", "delivery"));
    project.admin().run(&format!("create -f {theirs}"));
    project.set(&[REPOSITORY]).apply();
    let admin = project.admin();
    admin.get("kustomization keelup -n delivery");
    assert!(
        admin
            .keelups_objects()
            .iter()
            .all(|it| it.starts_with("configmap/") || it.starts_with("secret/"))
    );
    project.run("destroy --yes --delete-data").exits(0);
    assert_eq!(
        admin.run("get deployments,kustomizations -n delivery -o name").stdout.lines().count(),
        4
    );
}

#[test]
fn credentials_have_to_suit_the_url() {
    let offline = Offline::with(super::BARE);
    for (gitops, phrase) in [
        ("{url: 'ssh://git@example.com/a.git'}", "must be `ssh` for an SSH URL"),
        ("{url: 'https://user:hunter2@example.com/a.git'}", "a URL without a password"),
        ("{url: 'https://example.com/a.git', path: ../a}", "without `..`"),
        (
            "{url: 'https://example.com/a.git', credentials: {https: {password: generate}}}",
            "cannot be generated",
        ),
    ] {
        let run = offline
            .run(&format!(r#"validate a.yaml --set "gitops={gitops}""#))
            .exits(2)
            .says(&[phrase]);
        assert!(!run.stderr.contains("hunter2"));
    }
}
