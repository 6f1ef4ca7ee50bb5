//! What an eksctl file carries over, and the losses that hold its answers back.

use serde_json::json;

use super::{accepted, answers, import};
use crate::support::offline::Offline;

const WORKLOADS: &str = include_str!("../../definitions/eksctl-workloads.yaml");
const ACCOUNT: &str = "arn:aws:iam::012345678901";

/// A cluster with these top-level lines, and these keys in its private pool `apps`.
fn cluster(top: &str, pool: &str) -> String {
    format!(
        "kind: ClusterConfig\nmetadata: {{name: books, region: eu-west-1}}\n\
         managedNodeGroups:\n  - {{name: apps, privateNetworking: true, {pool}}}\n{top}\n"
    )
}

/// Imports what has no value that could be offered, and checks that it is not valid.
#[track_caller]
fn asks(definition: &str, key: &str, report: &[&str]) {
    let run = import(definition, "").exits(0).says(report).says(&[&format!("--set {key}=VALUE")]);
    Offline::with(&run.stdout).run("validate --answers a.yaml").exits(2).says(&[key]);
}

#[test]
fn addons_identities_access_pool_settings_and_flux_carry_over() {
    let answers = answers(WORKLOADS, "", &["FLUX_GIT_TOKEN"]);
    let (eks, identities) = (&answers["target"]["eks"], &answers["workload_identities"]);
    let efs = "arn:aws:iam::aws:policy/service-role/AmazonEFSCSIDriverPolicy";
    let addons = json!({
        "vpc-cni": {"configuration": {"env": {"WARM_PREFIX_TARGET": "1"}}},
        "coredns": {"configuration": {"replicaCount": 3}},
        "aws-efs-csi-driver": {"policies": [efs]},
    });
    assert_eq!(eks["addons"], addons);
    for on in [
        "storage",
        "autoscaler",
        "node_repair",
        "iam/oidc_provider",
        "network/network_policy",
        "network/prefix_delegation",
    ] {
        assert_eq!(eks.pointer(&format!("/{on}")), Some(&json!(true)), "{on}");
    }
    assert_eq!(eks["network"]["zone_names"], json!(["us-east-2a", "us-east-2b"]));
    assert_eq!(
        eks["iam"]["node_policies"],
        json!(["arn:aws:iam::aws:policy/CloudWatchAgentServerPolicy"])
    );
    assert_eq!(
        eks["access"]["billing-edit"],
        json!({"principal": format!("{ACCOUNT}:role/teams/billing"), "role": "edit", "namespaces": ["billing", "billing-*"]})
    );
    let pool = &eks["node_pools"]["apps"];
    assert_eq!([&pool["min"], &pool["starting_size"], &pool["max"]], [1, 3, 5]);
    assert_eq!(
        [&pool["zones"][0], &pool["tags"]["cost-centre"], &pool["max_unavailable"]],
        ["us-east-2a", "books", "50%"]
    );

    let policies = ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"];
    assert_eq!(
        identities["invoices"],
        json!({"namespace": "billing", "service_account": "invoices", "policies": policies, "identity": "irsa"})
    );
    let statement = &identities["mailer"]["policy_document"]["Statement"][0];
    assert_eq!(statement["Condition"]["StringEquals"]["aws:ResourceTag/token"], "outgoing-mail");
    let statements = &identities["aws-load-balancer-controller"]["policy_document"]["Statement"];
    let deletes = |it: &&serde_json::Value| it["Action"].to_string().contains("DeleteLoadBalancer");
    let deleting = statements.as_array().unwrap().iter().find(deletes).unwrap();
    assert_eq!(
        deleting["Condition"],
        json!({"Null": {"aws:ResourceTag/elbv2.k8s.aws/cluster": "false"}})
    );
    assert_eq!(
        answers["gitops"],
        json!({
            "url": "https://gitlab.com/example/platform/fleet.git", "branch": "live", "path": "clusters/books",
            "credentials": {"https": {"password": {"env": "FLUX_GIT_TOKEN"}}},
        })
    );
}

#[test]
fn one_boundary_is_said_to_cap_every_role_and_two_are_left_to_choose_from() {
    let top = format!("iam: {{serviceRolePermissionsBoundary: '{ACCOUNT}:policy/wide'}}");
    let one = answers(&cluster(&top, ""), "", &["puts this boundary on every role"]);
    assert_eq!(
        one["target"]["eks"]["iam"]["permissions_boundary"],
        format!("{ACCOUNT}:policy/wide")
    );
    let pool = format!("iam: {{instanceRolePermissionsBoundary: '{ACCOUNT}:policy/narrow'}}");
    asks(&cluster(&top, &pool), "target.eks.iam.permissions_boundary", &["policy/narrow and"]);
}

#[test]
fn a_fully_private_cluster_gets_no_internet_access_unasked() {
    let definition =
        cluster("privateCluster: {enabled: true, additionalEndpointServices: [logs]}", "");
    let answers =
        accepted(&definition, "every pod can reach the internet", "target.eks.network.nat=single");
    let eks = &answers["target"]["eks"];
    assert_eq!(eks["endpoint"]["access"], "private");
    assert_eq!(
        eks["network"]["interface_endpoints"],
        json!(["ec2", "ecr.api", "ecr.dkr", "sts", "logs"])
    );
}

#[test]
fn the_creators_access_and_a_disk_key_carry_over_or_are_asked_for() {
    let no_creator = "accessConfig: {bootstrapClusterCreatorAdminPermissions: false}";
    asks(&cluster(no_creator, ""), "target.eks.admins", &["no other administrator"]);
    let disk_key = "target.eks.node_pools.apps.disk_key_arn";
    asks(&cluster("", "volumeKmsKeyID: alias/disks"), disk_key, &["the account's default key"]);

    let key = "arn:aws:kms:eu-west-1:012345678901:key/5f0c";
    let top = format!(
        "{no_creator}\niamIdentityMappings: [{{arn: '{ACCOUNT}:role/ops', groups: ['system:masters']}}]"
    );
    let eks =
        &answers(&cluster(&top, &format!("volumeKmsKeyID: '{key}'")), "", &[])["target"]["eks"];
    assert_eq!(eks["creator_access"], false);
    assert_eq!(eks["node_pools"]["apps"]["disk_key_arn"], key);
}

#[test]
fn a_loss_that_weakens_the_cluster_or_raises_its_bill_waits_for_consent() {
    let extra = format!("iam: {{attachPolicyARNs: ['{ACCOUNT}:policy/vault']}}");
    let widened = format!("iam.node_policies={ACCOUNT}:policy/vault");
    let mixed = "instancesDistribution: {onDemandPercentageAboveBaseCapacity: 25}";
    let own_role =
        format!("addons: [{{name: adot, serviceAccountRoleARN: '{ACCOUNT}:role/adot'}}]");
    for (top, pool, consequence, setting) in [
        ("vpc: {nat: {gateway: Disable}}", "", "get public addresses", "network.nat=none"),
        (
            "vpc: {clusterEndpoints: {publicAccess: flase}}",
            "",
            "the API is public",
            "endpoint.access=public",
        ),
        ("  - {name: web}", &extra, "those of all the others", &widened),
        ("", "ami: ami-0abc", "stock image", "node_pools.apps.image=al2023"),
        ("", mixed, "costs more", "node_pools.apps.spot=false"),
        ("fargateProfiles: [{name: jobs}]", "", "share the pools' nodes", "autoscaler=null"),
        (&own_role, "", "gets a new role", "addons.adot.policies=null"),
    ] {
        accepted(&cluster(top, pool), consequence, &format!("target.eks.{setting}"));
    }
    accepted(&cluster("", "maxSize: many"), "is not a whole number", "format=1");
}

#[test]
fn a_cluster_without_node_groups_gets_no_nodes_unasked() {
    let definition = "kind: ClusterConfig\nmetadata: {name: books, region: eu-west-1}\n";
    accepted(definition, "default pool", "target.eks.node_pools.general.instance_types=m6i.large");
}

#[test]
fn a_launch_template_is_not_replaced_by_eksctls_defaults() {
    let setting = "target.eks.node_pools.apps.instance_types=m6i.large";
    let answers =
        accepted(&cluster("", "launchTemplate: {id: lt-0abc}"), "its own launch template", setting);
    let pool = &answers["target"]["eks"]["node_pools"]["apps"];
    assert!(pool["metadata_hop_limit"].is_null() && pool["disk_gib"].is_null(), "{pool}");
}

#[test]
fn a_pool_starts_at_its_desired_capacity_and_nothing_scales_it() {
    let definition = cluster("", "minSize: 0, desiredCapacity: 4, maxSize: 9");
    let eks = &answers(&definition, "", &["minSize: is raised to 1"])["target"]["eks"];
    let pool = &eks["node_pools"]["apps"];
    assert_eq!([&pool["min"], &pool["starting_size"], &pool["max"]], [1, 4, 9]);
    assert_eq!(eks["autoscaler"], false);
}

#[test]
fn eksctls_version_is_reported_and_its_zones_and_long_names_fit() {
    let name = "a-name-that-is-longer-than-any-pool-may-have";
    let definition = cluster("", "").replace("eu-west-1", "us-west-1").replace("apps", name);
    let eks = &answers(&definition, "", &["eksctl's default is 1.34"])["target"]["eks"];
    assert_eq!(eks["network"]["zones"], 2);
    assert_eq!(eks["node_pools"][&name[..37]]["labels"]["alpha.eksctl.io/nodegroup-name"], name);
}

#[test]
fn import_and_validate_agree_about_an_expired_version() {
    let run = import(cluster("", "").replace("region:", "version: 1.20, region:"), "");
    let run = run.exits(0).says(&["1.20 is out of support", "not complete"]);
    Offline::with(&run.stdout).run("validate --answers a.yaml").exits(2).says(&["out of support"]);
}

#[test]
fn a_pool_keeps_its_subnets_in_an_existing_vpc() {
    let vpc = "  - {name: jobs, privateNetworking: true, subnets: [second]}\n\
               vpc: {subnets: {private: {eu-west-1a: {id: subnet-0000000a}, second: {id: subnet-0000000b}}}}";
    let answers = answers(&cluster(vpc, "availabilityZones: [eu-west-1a]"), "", &[]);
    let pools = &answers["target"]["eks"]["node_pools"];
    assert_eq!(
        [&pools["apps"]["subnets"][0], &pools["jobs"]["subnets"][0]],
        ["subnet-0000000a", "subnet-0000000b"]
    );
}

#[test]
fn a_grant_without_a_clear_scope_is_never_widened() {
    let policy = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy";
    let top = format!(
        "accessConfig: {{accessEntries: [{{principalARN: '{ACCOUNT}:role/ops', \
         accessPolicies: [{{policyARN: '{policy}', accessScope: {{type: namespace}}}}]}}]}}"
    );
    let run =
        import(cluster(&top, ""), "").exits(0).says(&["a list of namespaces", "not complete"]);
    assert!(!run.stdout.contains("role/ops"), "{run:?}");
}

#[test]
fn commands_on_nodes_and_a_cni_policy_that_pods_could_use_wait_for_a_decision() {
    let apps = "target.eks.node_pools.apps";
    let commands = cluster("", "preBootstrapCommands: [harden]");
    accepted(&commands, "runs no commands", &format!("{apps}.image=al2023"));
    let with_oidc = |pool| cluster("iam: {withOIDC: true}", pool);
    accepted(
        &with_oidc(""),
        "can change network interfaces",
        &format!("{apps}.metadata_hop_limit=2"),
    );
    answers(&with_oidc("disablePodIMDS: true"), "", &[]);
}
