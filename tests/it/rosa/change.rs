//! Changing a cluster, and leaving alone what is not keelup's.

use serde_json::{Value, json};

use super::{BARE, GITHUB, cluster_path, ocm, project, read, writes};

#[test]
fn an_upgrade_needs_its_acknowledgement_and_takes_the_pools_along() {
    let mut project = project(BARE);
    project.set(&["target.rosa.version=4.18", "target.rosa.node_pools.batch.min=1"]).apply();
    project.set(&["target.rosa.version=4.17"]).assert_refused(2, &["downgrades are not supported"]);
    project
        .set(&["target.rosa.version=4.20"])
        .assert_refused(2, &["cannot be upgraded to", "4.19.18"]);
    project.sandbox.clear_calls();
    let run = project.set(&["target.rosa.version=4.19"]).run("apply --yes");
    run.exits(1).says(&["needs your agreement", "acknowledge_upgrade_to to 4.19"]);
    assert_eq!(writes(&project), ["ocm:PATCH /api/clusters_mgmt/v1/clusters/{id}"]);
    assert_eq!(read(&project, &cluster_path(&project))["channel"], "stable-4.19");

    project.sandbox.clear_calls();
    project.set(&["target.rosa.acknowledge_upgrade_to=4.19"]).apply();
    let upgrades: Vec<bool> = writes(&project)
        .iter()
        .filter(|it| it.ends_with("upgrade_policies"))
        .map(|it| it.contains("control_plane"))
        .collect();
    assert_eq!(upgrades, [true, false, false]);
    let pool = read(&project, &format!("{}/node_pools/batch", cluster_path(&project)));
    assert_eq!(pool["version"]["id"], "openshift-v4.19.18");

    project.sandbox.set_settings(json!({ "extra_rosa_versions": ["4.19.30"] }));
    project.assert_settled();
    project.set(&["target.rosa.version=null"]).assert_only_answers_differ();
}

#[test]
fn the_control_plane_can_move_before_the_pools() {
    let mut project = project(BARE);
    project.set(&["target.rosa.version=4.19.3"]).apply();
    assert!(project.id("network.s3-endpoint").starts_with("vpce-"));
    assert_eq!(project.outdated(), ["control-plane core"]);
    project.run("upgrade --control-plane 4.19.18 --yes").exits(0);
    project.set(&["target.rosa.version=4.19"]).apply();
    let behind = ["control-plane core", "pool workers", "node-image workers"];
    assert_eq!(project.outdated(), behind);
    project.run("upgrade --node-images --yes").exits(0);
    assert_eq!(project.outdated(), ["control-plane core"]);
    project.assert_settled();
}

#[test]
fn drift_is_repaired_and_others_parts_are_left_alone() {
    let mut project = project(BARE);
    project.set(&[
        "target.rosa.node_pools.batch={min: 1, labels: {work: batch}, kubelet_config: ours}",
        "target.rosa.kubelet_configs.ours.pod_pids_limit=8192",
        GITHUB,
    ]);
    project.apply();
    let cluster = cluster_path(&project);
    ocm(
        &project,
        "PATCH",
        &format!("{cluster}/node_pools/batch"),
        json!({ "replicas": 0, "labels": {} }),
    );
    let provider = &read(&project, &format!("{cluster}/identity_providers"))["items"][0];
    ocm(
        &project,
        "DELETE",
        &format!("{cluster}/identity_providers/{}", provider["id"].as_str().unwrap()),
        Value::Null,
    );
    ocm(
        &project,
        "POST",
        &format!("{cluster}/kubelet_configs"),
        json!({ "name": "theirs", "pod_pids_limit": 5000 }),
    );
    assert_eq!(project.changes(), ["update nodes.batch", "create sign-in.providers.staff"]);
    project.run("apply --yes --prune").exits(0);
    project.assert_settled();
    assert_eq!(read(&project, &format!("{cluster}/kubelet_configs"))["items"][1]["name"], "theirs");

    project
        .set(&["target.rosa={kubelet_configs: {ours: {pod_pids_limit: 9000}}, registries: {blocked: docker.io}}"])
        .assert_refused(2, &["cannot be changed while the pool batch uses it", "replaces every node"]);
    project
        .set(&["target.rosa={kubelet_configs: {ours: {pod_pids_limit: 8192}}, registries: null}"]);
    project
        .set(&["target.rosa.kubelet_configs.theirs.pod_pids_limit=6000"])
        .assert_refused(1, &["`theirs` exists, and keelup did not create it"]);
    project.set(&[
        "target.rosa.kubelet_configs.theirs=null",
        "target.rosa.network.zones=2",
        "target.rosa.node_pools.far.zone=2",
    ]);
    assert!(
        !project.changes().iter().any(|change| change.ends_with(" cluster")),
        "a new zone leaves the cluster be"
    );
    project.apply();

    project
        .set(&["target.rosa.network.host_prefix=24"])
        .assert_refused(2, &["network.host_prefix", "--replace cluster"]);
}

#[test]
fn external_authentication_keeps_its_provider_unless_it_is_replaced_by_name() {
    let provider = |name: &str, more: &str| {
        format!(
            "identity.providers.{name}.openid={{issuer: 'https://login.example.org', client_id: a{more}}}"
        )
    };
    let mut project = project(BARE);
    project.set(&["target.rosa.external_auth=true"]);
    project.set(&[&provider("corp", ", username_prefix: 'corp:', ca_file: ca.pem")]).apply();
    let path = format!("{}/external_auth_config/external_auths", cluster_path(&project));

    project.sandbox.clear_calls();
    project.set(&["identity.providers=null", &provider("corp", "")]);
    project.assert_refused(2, &["new identities", "a public CA", "--allow sign-in.external"]);
    project.run("apply --yes --allow sign-in.external").exits(0);
    assert!(writes(&project).iter().all(|write| write.starts_with("ocm:PATCH")));
    let found = &read(&project, &path)["items"][0];
    assert_eq!(
        [&found["issuer"]["ca"], &found["claim"]["mappings"]["username"]["prefix_policy"]],
        [""; 2]
    );

    project.set(&["identity.providers=null", &provider("staff", "")]);
    project.assert_refused(2, &["--replace sign-in.external"]);
    project.run("apply --yes --replace sign-in.external").exits(0);
    assert_eq!(read(&project, &path)["items"][0]["id"], "staff");
}

#[test]
fn refusals_that_the_answers_tolerate_are_warnings() {
    let mut project = project(BARE);
    project.sandbox.set_settings(json!({ "refuse_autoscaler": true }));
    project
        .set(&["target.rosa.autoscaler.max_nodes_total=9", "target.rosa.node_pools.batch.min=0"]);
    project.apply().says(&["nodes.scaling.limits: warning: continuing despite an error"]);

    let error = json!({ "status": 400, "code": "CLUSTERS-MGMT-400", "message": "in use" });
    let action = "ocm:DELETE /api/clusters_mgmt/v1/clusters/{id}/node_pools/{id}";
    project
        .sandbox
        .set_faults(json!([{ "when": { "action": action }, "effect": { "error": error } }]));
    project
        .set(&["target.rosa={autoscaler: null, node_pools: null}"])
        .run("apply --yes --prune")
        .exits(1)
        .says(&["in use", "request id"]);
    project
        .set(&["target.rosa.wait.ignore_pool_deletion_errors=true"])
        .run("apply --yes --prune")
        .exits(0)
        .says(&["continuing despite an error"]);
}
