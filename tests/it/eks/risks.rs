//! Changes that open, interrupt or lose something, and what others have added.

use serde_json::json;

use super::*;
use crate::support::keelup::Run;

const PROVIDER: &str =
    "identity.providers.corp.openid={issuer: 'https://login.example.com', client_id: kubernetes}";

#[test]
fn forgotten_flags_stop_the_run_with_the_flags_that_accept_each_risk() {
    let mut project = cloud_only();
    let logs = "target.eks.logging={types: [api, audit], retention_days: 3653}";
    project
        .set(&[
            "target.eks.endpoint.access=private",
            "target.eks.node_pools.general={min: 10, max: 10}",
            logs,
        ])
        .apply();

    project.use_answers(CLOUD_ONLY);
    project.set(&["target.eks.logging.types=api"]);
    let flags = "--delete-data --allow cluster --allow nodes.general";
    let said =
        ["whole internet", "audit logging", "6 of its 10 nodes", "older than 90 days", flags];
    project.assert_refused(2, &said);
    project.run("plan").exits(2).says(&said);
    project.run("plan --check").exits(3);
    let risks =
        ["cluster", "cluster.logs", "nodes.general"].map(|it| project.risks_of(it).join(" "));
    assert_eq!(risks, ["exposes exposes", "loses-data", "interrupts"]);
    project.without_writes(|| {
        project.run("apply --yes --allow cluster --replace nodes.general").exits(2)
    });

    project.run(&format!("plan {flags}")).exits(0);
    let answer = |typed: &str| {
        let mut terminal = project.in_terminal("apply --plain");
        terminal
            .wait_for("To accept these risks")
            .wait_for("loses-data cluster.logs")
            .send(typed)
            .wait_for_exit()
    };
    assert_eq!(project.without_writes(|| answer("y\r")), 1);
    assert_eq!(answer("core\r"), 0);
    project.assert_settled();

    // Closing something, and letting in one more range, need nothing.
    project.set(&["target.eks.endpoint.allowed_cidrs=203.0.113.0/24"]).apply();
    project.set(&["target.eks.endpoint.allowed_cidrs=203.0.113.0/24,198.51.100.0/24"]).apply();
    project.set(&["target.eks.endpoint.allowed_cidrs="]).assert_refused(2, &["is empty", "=null"]);
}

#[test]
fn the_wizard_has_the_name_typed_before_it_takes_a_risk() {
    let mut project = cloud_only();
    project.set(&["target.eks.endpoint.access=private"]).apply();
    let mut edit = project.sandbox.command("keelup");
    edit.current_dir(project.folder.path())
        .args(["edit", "answers.yaml"])
        .env("TERM", "xterm-256color");
    let mut terminal = crate::support::pty::Pty::of(&edit, 120, 40);
    project.without_writes(|| {
        terminal.wait_for("core").send("\x12").wait_for("1 change for you to decide on");
        terminal.send("\r").wait_for("whole internet").send("y").wait_for("type core:");
        terminal.send("y\r").wait_for("That is not core");
    });
    terminal.send("\x7fcore\r").wait_for("The cluster is ready");
}

#[test]
fn sign_in_and_egress_are_not_interrupted_unasked() {
    let mut project = cloud_only();
    project.set(&[PROVIDER, "target.eks.network.nat=per-zone"]).apply();
    project.set(&["identity.providers.corp.openid.username_claim=email"]);
    project.assert_refused(2, &["nobody can sign in", "--allow sign-in.provider"]);
    project.run("apply --yes --replace sign-in.provider").exits(0);

    // The routes only serve the deletion of the second gateway, and so wait with it.
    project.use_answers(CLOUD_ONLY);
    project.without_resource_writes(|| {
        project.apply().says(&["only prepares the deletion of network.nat-2"])
    });
    project
        .without_writes(|| project.run("apply --yes --prune").exits(2).says(&["another address"]));
    project
        .run("apply --yes --prune --allow network.private-routes-2")
        .exits(0)
        .says(&["--allow sign-in.provider"]);
    assert_eq!(project.changes(), ["delete sign-in.provider"]);
}

#[test]
fn logs_with_events_are_data() {
    let mut project = cloud_only();
    project.set(&["target.eks.logging.types=api"]).apply();
    project.aws(
        "import time
        logs.create_log_stream(logGroupName='/aws/eks/core/cluster', logStreamName='api')
        logs.put_log_events(logGroupName='/aws/eks/core/cluster', logStreamName='api', logEvents=[{'timestamp': int(time.time() * 1000), 'message': 'hello'}])",
    );
    project.use_answers(CLOUD_ONLY);
    for command in ["apply --yes --prune", "destroy --yes"] {
        project
            .run(command)
            .exits(0)
            .says(&["cluster.logs", "control plane's logs; --delete-data"]);
    }
    assert_eq!(kinds_left(&project), ["logs:log-group", "s3:bucket"]);
    // The record stays with what was kept, so that the cluster can still be found.
    project.without_contexts();
    let keelup = |words| Run::of(&mut project.bare_command(words));
    keelup("list").exits(0).says(&["destroy 20", "1 kept"]);
    keelup("destroy --cluster core --yes --delete-data").exits(0);
    assert_eq!(project.sandbox.inventory(), []);
}

#[test]
fn others_policies_stay_on_a_role_and_keelups_own_go_with_consent() {
    let mut project = cloud_only();
    let attached = |project: &Project| {
        let names = "[it['PolicyName'] for it in iam.list_attached_role_policies(RoleName='core-us-east-1-nodes')['AttachedPolicies']]";
        project
            .aws(&format!(
                "{names} + iam.list_role_policies(RoleName='core-us-east-1-nodes')['PolicyNames']"
            ))
            .to_string()
    };
    project
        .set(&["target.eks.iam.node_policies=arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore"])
        .apply();
    project.aws(
        "iam.attach_role_policy(RoleName='core-us-east-1-nodes', PolicyArn='arn:aws:iam::aws:policy/service-role/AmazonEBSCSIDriverPolicy')
        policy = {'Version': '2012-10-17', 'Statement': [{'Effect': 'Allow', 'Action': 's3:GetObject', 'Resource': '*'}]}
        iam.put_role_policy(RoleName='core-us-east-1-nodes', PolicyName='assets', PolicyDocument=json.dumps(policy))",
    );
    project.assert_settled();

    project.use_answers(CLOUD_ONLY);
    project.assert_refused(2, &["loses the permissions in", "AmazonSSMManagedInstanceCore"]);
    project.run("apply --yes --prune --allow nodes.iam.role").exits(0);
    let left = attached(&project);
    assert!(left.contains("EBSCSI") && left.contains("assets") && !left.contains("SSM"), "{left}");
    project.destroy_to_nothing();
}

#[test]
fn an_addon_that_was_installed_by_hand_outlives_the_one_that_failed_over_it() {
    let mut project = Project::new(CLOUD_ONLY);
    project.apply();
    project
        .kubectl(
            "create deployment metrics-server -n kube-system --image registry.example.com/metrics",
        )
        .exits(0);
    project.set(&["target.eks.metrics_server=true"]);
    for _ in 0..2 {
        project
            .run("apply --yes")
            .exits(1)
            .says(&["a copy of metrics-server is already installed"]);
    }
    project.use_answers(CLOUD_ONLY);
    project.run("apply --yes --prune").exits(0);
    project.kubectl("get deployment metrics-server -n kube-system").exits(0);
}

#[test]
fn what_cannot_be_read_is_unknown() {
    let mut project = Project::new(CLOUD_ONLY);
    project.set(&[TRAEFIK]).apply();
    project.sandbox.set_settings(json!({ "api_servers_down": true }));
    let text = project.run("plan").exits(0).says(&["? unknown ingress.service"]).stdout;
    assert!(!text.contains("to create"), "{text}");
    let plan = project.run("plan --check --output json").exits(1).json();
    assert_eq!(plan["changes"], json!([]));
    assert!(plan["unknown"].to_string().contains("ingress.service"));
    let text = project.run("status").exits(1).says(&["has unknown health"]).stdout;
    assert!(!text.contains("not healthy") && !text.contains("BROKEN"), "{text}");
    assert_eq!(project.run("status --output json").json()["healthy"], json!(null));
}

#[test]
fn each_account_has_its_own_saved_kubeconfig() {
    let mut project = cloud_only();
    for account in ["123456789012", "210987654321"] {
        project.sandbox.set_settings(json!({ "account": account }));
        project.set(&[&format!("target.eks.account={account}")]).apply();
    }
    let mut files = project.state_files();
    files.retain(|path| path.ends_with("kubeconfig"));
    assert_eq!(files.len(), 2);
    for path in files {
        let account = path.parent().unwrap().file_name().unwrap().to_str().unwrap();
        assert!(std::fs::read_to_string(&path).unwrap().contains(account));
    }
}

#[test]
fn a_kubeconfig_that_is_merged_into_becomes_private() {
    use std::os::unix::fs::PermissionsExt;
    let mut project = cloud_only();
    project.apply();
    let path = project.folder.path().join("config");
    std::fs::write(&path, "").unwrap();
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o644)).unwrap();
    project.export("KUBECONFIG", path.to_str().unwrap()).run("kubeconfig --merge").exits(0);
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}
