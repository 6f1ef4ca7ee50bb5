//! Secrets reach the cloud, and nowhere else.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{BARE, CANARY, GITHUB, project, writes};
use crate::support::keelup::Run;

#[test]
fn no_secret_shows_anywhere_and_a_changed_one_is_noticed_from_any_machine() {
    let mut project = project(BARE);
    project.set(&[
        "target.rosa.admin=null",
        GITHUB,
        "identity.providers.local.htpasswd.users.ada.env=USER_PASSWORD",
    ]);
    // A refusal that quotes the request must not give it away either.
    let error = json!({ "status": 400, "code": "CLUSTERS-MGMT-400", "message": format!("bad value {CANARY}-client") });
    let action = "ocm:PATCH /api/clusters_mgmt/v1/clusters/{id}/identity_providers/{id}";
    let mut runs =
        vec![project.run("plan --documents"), project.run("apply --yes --output json").exits(0)];

    project.export("CLIENT_SECRET", &format!("{CANARY}-other")).lose_local_state();
    assert_eq!(project.changes(), ["update sign-in.providers.staff"]);
    project.apply();
    project.export("CLIENT_SECRET", &format!("{CANARY}-client"));
    project.sandbox.set_faults(
        json!([{ "when": { "action": action, "times": 1 }, "effect": { "error": error } }]),
    );
    runs.push(project.run("apply --yes").exits(1).says(&["bad value <secret>"]));
    assert_eq!(
        project.changes(),
        ["update sign-in.providers.staff"],
        "the provider is still there"
    );
    runs.extend(
        ["apply --yes", "plan --output json", "status --output json", "kubeconfig", "render"]
            .map(|it| project.run(it).exits(0)),
    );
    project.kubectl("auth can-i delete nodes").exits(0);

    let (kept, others): (Vec<_>, Vec<_>) =
        project.state_files().into_iter().partition(|it| it.parent().unwrap().ends_with("secrets"));
    let generated = kept.iter().find(|it| it.ends_with("target.rosa.admin.password")).unwrap();
    assert!(kept.iter().all(|it| fs::metadata(it).unwrap().permissions().mode() & 0o777 == 0o600));
    let mut texts: Vec<String> = others.iter().map(|it| fs::read_to_string(it).unwrap()).collect();
    texts.extend(runs.iter().map(|run| format!("{run:?}")));
    texts.push(super::read(&project, &super::cluster_path(&project)).to_string());
    assert!(others.len() > 5);
    for secret in
        [CANARY, &fs::read_to_string(generated).unwrap(), project.sandbox.variable("RHCS_TOKEN")]
    {
        assert_eq!(texts.iter().find(|text| text.contains(secret)), None);
    }
    assert!(kept.iter().all(|it| !fs::read_to_string(it).unwrap().contains(CANARY)));

    project.sandbox.clear_calls();
    project.export("USER_PASSWORD", &format!("{CANARY}-Rotated")).apply();
    assert!(
        writes(&project)[0].starts_with("ocm:PATCH")
            && writes(&project)[0].ends_with("htpasswd_users/{id}")
    );
    project.set(&["target.rosa.admin.password=env:USER_PASSWORD"]).apply();
    project.kubectl("auth can-i delete nodes").exits(0);
    project.destroy_to_nothing();
    assert!(!generated.exists());
}

#[test]
fn a_secret_that_is_literal_missing_or_weak_stops_the_run_without_being_echoed() {
    let mut project = project(BARE);
    let unechoed = |run: Run| assert!(!format!("{run:?}").contains(CANARY), "{run:?}");
    let key = "identity.providers.staff.github.client_secret";
    for literal in [CANARY.to_owned(), format!("{{value: {CANARY}}}"), format!("[{CANARY}]")] {
        project.set(&[GITHUB, &format!("{key}={literal}")]);
        unechoed(project.assert_refused(2, &["never the secret", "{ env: NAME }"]));
    }
    project.set(&[
        &format!("{key}={{env: UNSET}}"),
        "identity.providers.local.htpasswd.users={ada: {file: short.txt}, bob: {file: absent.txt}}",
    ]);
    project.set(&["target.rosa.proxy.trust_bundle_file=secret.txt"]);
    fs::write(project.folder.path().join("short.txt"), CANARY).unwrap();
    unechoed(project.assert_refused(
        2,
        &[
            "UNSET is not set",
            "does not meet ROSA's password requirements",
            "absent.txt cannot be read",
            "must contain only PEM certificates",
        ],
    ));

    // The slips `env:$NAME` and `file:$NAME` put the secret where its name belongs.
    for source in ["env", "file"] {
        project.set(&[&format!("{key}={source}:Sl1ppedValue")]);
        let refusal = project.assert_refused(2, &["client_secret", "whose name is not repeated"]);
        let logs = project.state_files().into_iter().map(|it| fs::read_to_string(it).unwrap());
        assert_eq!(logs.chain([format!("{refusal:?}")]).find(|it| it.contains("Sl1pped")), None);
    }
}

#[test]
fn a_file_is_found_beside_the_answers_that_name_it() {
    let project = project(&format!(
        "{BARE}    proxy: {{ trust_bundle_file: ca.pem }}\nidentity: {{ providers: {{ a: {{ htpasswd: {{ users: {{ ada: {{ file: secret.txt }} }} }} }} }} }}"
    ));
    let mut elsewhere = project.sandbox.command("keelup");
    elsewhere
        .current_dir("/")
        .args(["plan", "--answers"])
        .arg(project.folder.path().join("answers.yaml"));
    Run::of(&mut elsewhere).exits(0);
}
