//! What a cluster's users rely on, judged by the real API server: storage, scaling, identities and
//! access.

use serde_json::{Value, json};

use crate::support::keelup::{Project, Run, wait_until};

const ANSWERS: &str = r#"
name: works
target:
  eks:
    region: us-east-1
    network: { zones: 2 }
    node_pools:
      general: {}
      gpu: { instance_types: [g5.xlarge], min: 1, max: 2, taints: ["gpu:NoSchedule"] }
      chips: { instance_types: [inf2.xlarge], min: 0, starting_size: 1, max: 2 }
    access:
      team: { principal: "arn:aws:iam::123456789012:role/team", role: edit, namespaces: [shop] }
ingress: { controller: none }
"#;
const IDENTITIES: &str = r#"
workload_identities:
  reports: { namespace: shop, service_account: reports, policies: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"] }
  spare: { namespace: empty, service_account: spare, policies: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"] }
"#;

fn get(project: &Project, what: &str) -> Value {
    project.kubectl(&format!("get {what} -o json")).exits(0).json()
}

fn accounts_with_roles(project: &Project) -> Value {
    project.aws("sorted(it['serviceAccount'] for it in eks.list_pod_identity_associations(clusterName='works')['associations'])")
}

#[track_caller]
fn assert_rights(project: &Project, account: &str, allowed: &[&str], denied: &str) {
    let can = |what: &str| {
        project.kubectl(&format!("auth can-i {what} --as system:serviceaccount:{account}"))
    };
    allowed.iter().for_each(|what| drop(can(what).exits(0)));
    can(denied).exits(1);
}

#[test]
fn a_new_cluster_is_fit_for_work() {
    let mut project = Project::new(&[ANSWERS, IDENTITIES].concat());
    project.assert_refused(2, &["target.eks.access.team.principal", "team, which does not exist"]);
    project.aws(
        "trust = {'Version': '2012-10-17', 'Statement': [{'Effect': 'Allow', 'Action': 'sts:AssumeRole', 'Principal': {'AWS': '*'}}]}
        iam.create_role(RoleName='team', AssumeRolePolicyDocument=json.dumps(trust))['Role']['Arn']",
    );
    project.apply();
    project.assert_settled();
    project
        .run("status --check")
        .exits(0)
        .says(&["gp3 is the default class", "cluster-autoscaler"]);

    let class = get(&project, "storageclass gp3");
    assert_eq!(class["parameters"]["encrypted"], "true");
    assert_eq!(class["parameters"]["tagSpecification_1"], "keelup:cluster=eks/us-east-1/works");
    assert_eq!(
        accounts_with_roles(&project),
        json!(["cluster-autoscaler", "ebs-csi-controller-sa", "reports", "spare"])
    );
    project
        .run("output workload_identities.reports")
        .exits(0)
        .says(&[":role/works-us-east-1-app-reports"]);

    let level = &get(&project, "namespace cluster-autoscaler")["metadata"]["labels"];
    assert_eq!(level["pod-security.kubernetes.io/enforce"], "restricted");
    let pod = &get(&project, "pods -n cluster-autoscaler")["items"][0];
    let version = project.aws("eks.describe_cluster(name='works')['cluster']['version']");
    let image = pod["spec"]["containers"][0]["image"].as_str().unwrap();
    assert!(image.contains(&format!(":v{}.", version.as_str().unwrap())), "{image}");
    let may = [
        "create pods --subresource eviction -n shop",
        "update nodes",
        "update leases/cluster-autoscaler -n cluster-autoscaler",
    ];
    assert_rights(&project, "cluster-autoscaler:cluster-autoscaler", &may, "get secrets -A");
    assert_rights(
        &project,
        "kube-system:neuron-device-plugin",
        &["patch nodes --subresource status"],
        "delete nodes",
    );
    for vendor in ["nvidia", "neuron"] {
        let pods = format!("pods -n kube-system -l app.kubernetes.io/name={vendor}-device-plugin");
        wait_until(vendor, || get(&project, &pods)["items"].as_array().unwrap().len() == 1);
    }
    let chips = project
        .aws("eks.describe_nodegroup(clusterName='works', nodegroupName='chips')['nodegroup']");
    assert_eq!(
        chips["tags"]["k8s.io/cluster-autoscaler/node-template/resources/aws.amazon.com/neuron"],
        "1"
    );
    assert_eq!(chips["nodeRepairConfig"]["enabled"], true);
    if let Some(folder) = std::env::var_os("KEELUP_TEST_REQUESTS") {
        let policy = project.aws("iam.get_role_policy(RoleName='works-us-east-1-autoscaler', PolicyName='autoscaling')['PolicyDocument']");
        std::fs::write(std::path::Path::new(&folder).join("autoscaler.policy"), policy.to_string())
            .unwrap();
    }

    deploy_as_the_team(&project);

    // What the team deployed keeps its namespace and its account, whatever the flags.
    project.kubectl("set serviceaccount deployment/web reports -n shop").exits(0);
    project.use_answers(ANSWERS);
    assert_eq!(project.risks_of("workloads.reports.role"), ["interrupts"]);
    let held = project.run("apply --yes --prune").exits(0);
    held.says(&["--allow workloads.reports.pod-identity"]);
    project.run(&format!("apply --yes {}", project.with_consent("--prune --delete-data"))).exits(0);
    project.kubectl("get deployment/web serviceaccount/reports -n shop").exits(0);
    project.kubectl("get namespace empty").exits(1);
    assert_eq!(
        accounts_with_roles(&project),
        json!(["cluster-autoscaler", "ebs-csi-controller-sa"])
    );

    project.aws("iam.delete_role(RoleName='team') and 0");
    project.destroy_to_nothing();
}

fn deploy_as_the_team(project: &Project) {
    let kubeconfig = project.folder.path().join("team");
    std::fs::write(&kubeconfig, project.run("kubeconfig").exits(0).stdout).unwrap();
    // A token is signed to the second, and the API server remembers whose an identical one was.
    std::thread::sleep(std::time::Duration::from_millis(1100));
    project
        .sandbox
        .set_settings(json!({ "caller": "arn:aws:sts::123456789012:assumed-role/team/ada" }));
    let kubectl = |words: &str| {
        let mut command = project.sandbox.command("kubectl");
        Run::of(command.env("KUBECONFIG", &kubeconfig).arg("--cache-dir=").args(words.split(' ')))
    };
    kubectl("create deployment web --image=example.com/web -n shop").exits(0);
    kubectl("create deployment web --image=example.com/web -n default")
        .exits(1)
        .says(&["forbidden", "team"]);
    kubectl("create rolebinding mine --clusterrole=admin --user=ada -n shop")
        .exits(1)
        .says(&["forbidden"]);
    project.sandbox.set_settings(json!({ "caller": "arn:aws:iam::123456789012:user/operator" }));
    std::thread::sleep(std::time::Duration::from_millis(1100));
}

#[test]
fn an_older_cluster_gains_only_what_it_asks_for_and_keeps_what_others_installed() {
    // With every switch off, a cluster has the same resources and tags as one from before them.
    let base =
        ANSWERS.split("    access:").next().unwrap().to_owned() + "ingress: { controller: none }\n";
    let mut project = Project::new(&base);
    let off = "target.eks={storage: false, autoscaler: false, device_plugins: false, node_repair: false, network: {s3_endpoint: false}}";
    project.set(&[off]).apply();
    let tags = project.aws(
        "[it['Key'] for it in iam.list_role_tags(RoleName='works-us-east-1-cluster')['Tags']]",
    );
    assert!(!tags.to_string().contains("features"), "{tags}");
    project.use_answers(&base);
    project.run("plan --check").exits(0);

    let theirs = project.folder.path().join("theirs.json");
    let pod = |image| json!({ "selector": { "matchLabels": { "a": "b" } }, "template": { "metadata": { "labels": { "a": "b" } }, "spec": { "containers": [{ "name": "a", "image": image }] } } });
    let default = json!({ "storageclass.kubernetes.io/is-default-class": "true" });
    let items = json!([
        { "apiVersion": "storage.k8s.io/v1", "kind": "CSIDriver", "metadata": { "name": "ebs.csi.aws.com" }, "spec": {} },
        { "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": { "name": "fast", "annotations": default }, "provisioner": "ebs.csi.aws.com" },
        { "apiVersion": "apps/v1", "kind": "Deployment", "metadata": { "name": "scaler" }, "spec": pod("example.com/cluster-autoscaler:v1") },
        { "apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": { "name": "gpus" }, "spec": pod("example.com/k8s-device-plugin:v1") },
        { "apiVersion": "v1", "kind": "Namespace", "metadata": { "name": "theirs" } },
        { "apiVersion": "v1", "kind": "ServiceAccount", "metadata": { "name": "app", "namespace": "theirs", "labels": { "own": "label" } } },
    ]);
    std::fs::write(
        &theirs,
        json!({ "apiVersion": "v1", "kind": "List", "items": items }).to_string(),
    )
    .unwrap();
    project.kubectl(&format!("create -f {}", theirs.display())).exits(0);

    project.set(&[
        "target.eks={storage: true, autoscaler: true, device_plugins: true}",
        "workload_identities.app={namespace: theirs, service_account: app, identity: irsa, policies: [arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess]}",
    ]);
    let changes = project.changes().join("\n");
    for absent in
        ["ebs", "autoscaler", "nvidia", "namespaces.", "app.service-account", "s3-endpoint"]
    {
        assert!(!changes.contains(absent), "{changes}");
    }
    project.apply();
    project.assert_settled();
    project.run("status").exits(0).says(&["fast is the default class"]);
    let account = || get(&project, "serviceaccount app -n theirs")["metadata"].clone();
    assert!(account()["annotations"]["eks.amazonaws.com/role-arn"].is_string());

    // The switches that were turned on stay on when they are left out.
    project.use_answers(&base);
    project.run(&format!("apply --yes {}", project.with_consent("--prune"))).exits(0);
    project.kubectl("get storageclass/gp3 daemonset/neuron-device-plugin -n kube-system").exits(0);
    let account = get(&project, "serviceaccount app -n theirs")["metadata"].clone();
    assert_eq!(
        (&account["annotations"], &account["labels"]),
        (&Value::Null, &json!({ "own": "label" }))
    );

    project.set(&["identity={providers: {corp: {openid: {issuer: 'https://login.example.com', client_id: a}}}, groups: {qa: veiw, ops: later}}"]);
    project.assert_refused(
        2,
        &[
            "identity.groups.qa",
            "did you mean view?",
            "identity.groups.ops",
            "no access until that role exists",
        ],
    );
}
