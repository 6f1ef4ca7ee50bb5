//! What a first run meets in an account that has never had a cluster.

use serde_json::json;

use super::*;
use crate::support::offline::Offline;

const TYPES: &str = "target.eks.node_pools.general.instance_types";

#[test]
fn the_free_plan_stops_a_run_before_any_write_and_names_types_that_launch() {
    let mut project = cloud_only();
    project.sandbox.set_settings(json!({ "free_plan": true }));
    project.assert_refused(2, &["instance_types", "on the Free plan", "m7i-flex.large", "Paid"]);
    project.set(&[&format!("{TYPES}=m7i-flex.large")]).apply();
}

#[test]
fn while_nodes_do_not_launch_the_run_shows_why() {
    let project = cloud_only();
    // The preflight cannot see the plan, and EKS takes minutes to give up.
    project
        .sandbox
        .set_settings(json!({ "free_plan": true, "deny": ["freetier:*"], "pace": 0.005 }));
    let mut running = project.start("apply --yes");
    running.wait_for("Free Tier");
    assert!(!running.has_ended() && !running.printed().contains("CREATE_FAILED"));
}

#[test]
fn a_small_quota_names_what_fits() {
    let project = cloud_only();
    project.sandbox.set_settings(json!({ "quotas": { "L-1216C47A": 3 } }));
    project.assert_refused(1, &["use at most 1 nodes with 2 vCPUs each"]);
}

#[test]
fn the_role_that_node_groups_need_is_made_while_the_control_plane_is() {
    let project = cloud_only();
    project.sandbox.set_settings(json!({ "needs_node_group_role": true }));
    project.apply();
    let order = writes(&project);
    let at = |name: &str| order.iter().position(|it| it == name).unwrap();
    assert!(at("iam:CreateServiceLinkedRole") < at("eks:CreateCluster"));
    project.assert_settled();
    project.run("destroy --yes").exits(0);
    project.aws("iam.get_role(RoleName='AWSServiceRoleForAmazonEKSNodegroup')");
}

#[test]
fn a_type_that_the_region_lacks_is_left_out_and_stays_out() {
    let mut project = cloud_only();
    project.set(&["target.eks.region=eu-north-1", &format!("{TYPES}=t3a.large")]);
    project.assert_refused(2, &["t3a.large, which EC2 does not offer in eu-north-1"]);
    project.set(&[&format!("{TYPES}=t3a.large,t3.large")]).apply().says(&["runs on t3.large"]);
    project.assert_settled();
}

#[test]
fn nodes_too_small_for_the_clusters_own_pods_are_refused() {
    let mut project = cloud_only();
    project.set(&[TRAEFIK, &format!("{TYPES}=t3.micro")]);
    project.assert_refused(2, &["room for 2 pods", "t3.medium"]);
}

#[test]
fn more_source_ranges_than_a_security_group_holds_are_refused() {
    let mut project = cloud_only();
    let ranges = |count| {
        let all = Vec::from_iter((0..count).map(|n| format!("198.51.100.{n}/32")));
        format!("ingress.source_ranges={}", all.join(","))
    };
    project.set(&[TRAEFIK, &ranges(19)]).run("plan").exits(0);
    project.set(&[&ranges(20)]).assert_refused(1, &["L-0EA8095F", "fewer ingress.source_ranges"]);
}

#[test]
fn a_failed_association_of_an_identity_provider_says_why() {
    let mut project = cloud_only();
    project.sandbox.set_settings(json!({ "fail_associations": 1 }));
    project.set(&[
        "identity.providers.corp.openid={issuer: 'https://login.example.org', client_id: a}",
    ]);
    project.run("apply --yes").exits(1).says(&["identity", "issuer"]);
    project.apply();
}

#[test]
fn a_log_group_that_comes_back_is_told_of_and_can_be_taken_over() {
    let mut project = cloud_only();
    project.set(&["target.eks.logging.types=api"]);
    project.aws("logs.create_log_group(logGroupName='/aws/eks/core/cluster')");
    let destroy = project.without_writes(|| project.run("destroy --yes"));
    destroy.exits(0).says(&["aws logs delete-log-group"]);
    project.assert_refused(2, &["an earlier cluster left this log group", "--delete-data"]);
    project.run("apply --yes --delete-data").exits(0);
    project.assert_settled();
}

#[test]
fn nodes_do_not_take_tags_in_their_metadata_from_the_accounts_default() {
    let project = cloud_only();
    project.apply();
    let options = project.aws(
        "id = ec2.describe_launch_templates()['LaunchTemplates'][0]['LaunchTemplateId']
        ec2.describe_launch_template_versions(LaunchTemplateId=id)['LaunchTemplateVersions'][0]['LaunchTemplateData']['MetadataOptions']",
    );
    assert_eq!(options["InstanceMetadataTags"], "disabled");
}

#[test]
fn a_rollout_warns_of_a_quota_with_no_room_for_its_extra_nodes() {
    let mut project = cloud_only();
    project.apply();
    project.sandbox.set_settings(json!({ "quotas": { "L-1216C47A": 6 } }));
    let plan = project.set(&["target.eks.node_pools.general.disk_gib=90"]).run("plan");
    plan.says(&["may lack quota for the extra nodes of its rollout"]);
}

#[test]
fn refused_credentials_name_the_region_and_a_profile_that_needs_a_code() {
    let project = cloud_only();
    project.sandbox.set_faults(json!([refuse(
        "sts:GetCallerIdentity",
        9,
        "InvalidClientTokenId",
        "Invalid."
    )]));
    project.run("plan").exits(1).says(&["us-east-1", "enabled"]);

    let offline = Offline::with(CLOUD_ONLY);
    offline.write(".aws/config", "[profile ops]\nrole_arn = arn:aws:iam::123456789012:role/Ops\nsource_profile = base\nmfa_serial = arn:aws:iam::123456789012:mfa/ops\n");
    let run = offline.run("plan --answers a.yaml --set target.eks.profile=ops");
    run.exits(1).says(&["aws configure export-credentials"]);
}

#[test]
fn the_policy_fits_in_one_managed_policy_whatever_the_name() {
    let offline = Offline::with(FULL);
    for length in [4, 100] {
        let words = format!("permissions --answers a.yaml --set name={}", "a".repeat(length));
        let size = offline.run(&words).exits(0).json().to_string().len();
        assert!(size <= 6144, "{size} characters");
    }
}
