//! Runs that go wrong half-way.

use serde_json::json;

use super::{BARE, CREATE_CLUSTER, ids, ocm, project};
use crate::support::keelup::{Project, wait_until};

const CREATE_CONFIG: &str = "ocm:POST /api/clusters_mgmt/v1/oidc_configs";

fn kill_at(project: &Project, action: &str) {
    project.sandbox.set_faults(json!([{ "when": { "action": action }, "effect": "hold_reply" }]));
    let running = project.start("apply --yes");
    wait_until(action, || project.sandbox.fault_state().held > 0);
    drop(running);
    // Its calls that are still under way would otherwise be logged among the next run's.
    project.sandbox.clear_calls();
    project.sandbox.set_faults(json!([]));
    project.lose_local_state();
}

#[test]
fn what_has_no_name_is_found_again_and_a_colleagues_is_not_taken() {
    let mut project = project(BARE);
    project.set(&["target.rosa.domain.reserve=true"]);
    let theirs = ocm(&project, "POST", "/oidc_configs", json!({ "managed": true }));
    kill_at(&project, CREATE_CONFIG);

    // One made at the same moment cannot be told from keelup's own.
    let twin = ocm(&project, "POST", "/oidc_configs", json!({ "managed": true }));
    let twin = twin["id"].as_str().unwrap();
    project.assert_refused(1, &["cannot tell which of these it created", twin]);
    ocm(&project, "DELETE", &format!("/oidc_configs/{twin}"), json!(null));

    let lose =
        |action: &str| json!({ "when": { "action": action, "times": 2 }, "effect": "lose_reply" });
    project.sandbox.set_faults(json!([
        lose("ocm:POST /api/clusters_mgmt/v1/dns_domains"),
        lose(CREATE_CLUSTER)
    ]));
    project.apply();
    assert_eq!(
        ["ocm:oidc-config", "ocm:dns-domain", "ocm:cluster"].map(|kind| ids(&project, kind).len()),
        [2, 1, 1]
    );
    project.run("destroy --yes").exits(0);
    let left: Vec<String> = project.sandbox.inventory().into_iter().map(|item| item.id).collect();
    assert_eq!(json!(left), json!([theirs["id"]]));
}

#[test]
fn a_slow_install_outlasts_its_tokens_and_a_timeout_is_resumed() {
    let project = project(BARE);
    project.sandbox.set_settings(json!({ "stall_installs": true }));
    project.run("apply --yes --timeout 4s").exits(1).says(&[
        "timed out after 4s",
        "installing",
        "log: ",
        "egress check",
        "continue waiting",
    ]);

    let running = project.start("apply --yes");
    running.wait_for("cluster: installing");
    project.sandbox.clear_calls();
    project.sandbox.set_settings(json!({ "token_lifetime_s": 2 }));
    let grants =
        || project.sandbox.calls().iter().filter(|call| call.action.ends_with("token")).count();
    wait_until("two renewals", || grants() >= 2);
    assert!(
        project.sandbox.calls().iter().any(|call| call.status == 401),
        "the first token was cut short"
    );
    project.sandbox.set_settings(json!({ "sign_in_revoked": true }));
    running.finish().exits(1).says(&["Red Hat's sign-in refused", "RHCS_TOKEN"]);

    project.sandbox.set_settings(json!({ "sign_in_revoked": false, "stall_installs": false }));
    project.apply();
    assert_eq!(ids(&project, "ocm:cluster").len(), 1);
}

#[test]
fn a_failed_install_says_why_and_is_replaced_on_the_next_run() {
    let project = project(BARE);
    project.sandbox.set_settings(json!({ "fail_installs": 1 }));
    project.run("apply --yes").exits(1).says(&["OCM", "which replaces it"]);
    let failed = ids(&project, "ocm:cluster");
    project.apply();
    assert_ne!(ids(&project, "ocm:cluster"), failed);
    project.assert_settled();
}

#[test]
fn an_operator_role_that_trusts_an_old_issuer_is_repaired() {
    let project = project(BARE);
    project.apply();
    project.aws(
        "name = 'core-operator-kube-system-kms-provider'
        trust = iam.get_role(RoleName=name)['Role']['AssumeRolePolicyDocument']
        trust['Statement'][0]['Principal']['Federated'] = 'arn:aws:iam::123456789012:oidc-provider/gone.invalid'
        iam.update_assume_role_policy(RoleName=name, PolicyDocument=json.dumps(trust))",
    );
    assert_eq!(project.changes(), ["update roles.operators.kms-provider"]);
    project.apply();
    project.assert_settled();
}
