//! Managed add-ons, access entries, and the options of the network and the pools.

use serde_json::json;

use super::{CLOUD_ONLY, cloud_only, count, existing_network};

#[test]
fn an_add_on_is_checked_first_and_keeps_its_settings_and_identity() {
    let mut project = cloud_only();
    for (setting, phrases) in [
        (
            "coredns={configuration: {replicaCount: many}}",
            ["addons.coredns.configuration", "replicaCount"],
        ),
        ("coredns={configuration: {replicas: 3}}", ["does not fit the schema", "replicas"]),
        ("coredns={version: 0.0.1}", ["addons.coredns.version", "such as the default"]),
        (
            "coredns={policies: [arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess]}",
            ["coredns.policies", "takes no IAM role"],
        ),
        ("efs={}", ["addons.efs", "is not an add-on that EKS offers"]),
    ] {
        project.use_answers(CLOUD_ONLY);
        project.set(&[&format!("target.eks.addons.{setting}")]).assert_refused(2, &phrases);
    }

    let efs = "target.eks.addons.aws-efs-csi-driver={}";
    project.use_answers(CLOUD_ONLY);
    project.set(&[efs, "target.eks.network={network_policy: true, prefix_delegation: true}"]);
    project
        .run("plan --documents")
        .exits(0)
        .says(&["efs-csi-controller-sa.role", "AmazonEFSCSIDriverPolicy"]);
    project.apply();
    let values = |name: &str| {
        format!(
            "json.loads(eks.describe_addon(clusterName='core', addonName='{name}')['addon']['configurationValues'])"
        )
    };
    let cni =
        json!({ "enableNetworkPolicy": "true", "env": { "ENABLE_PREFIX_DELEGATION": "true" } });
    assert_eq!(project.aws(&values("vpc-cni")), cni);
    // Settings made by hand on an add-on that the answers do not configure are no drift.
    project.aws("eks.update_addon(clusterName='core', addonName='coredns', configurationValues='replicaCount: 5')['update']['id']");
    project.apply();
    project.assert_settled();

    project.use_answers(CLOUD_ONLY);
    project
        .set(&[efs, "target.eks.addons.coredns.configuration={resources: {limits: {cpu: '1'}}}"]);
    assert_eq!(project.risks_of("addons.vpc-cni"), ["exposes"]);
    project.assert_refused(2, &["--allow addons.vpc-cni", "lose the settings replicaCount"]);
    project.run("apply --yes --allow addons.vpc-cni --allow addons.coredns").exits(0);
    assert_eq!(project.aws(&values("vpc-cni")), json!({}));
    project.assert_settled();
}

#[test]
fn access_never_widens_unasked_and_the_creator_can_give_up_its_own() {
    const TEAM: &str = "arn:aws:iam::210987654321:role/team";
    let policies = format!(
        "[[it['policyArn'].split('/')[-1], it['accessScope'].get('namespaces') or []] for it in eks.list_associated_access_policies(clusterName='core', principalArn='{TEAM}')['associatedAccessPolicies']]"
    );
    let (address, mut project) = ("access.210987654321.role.team", cloud_only());
    project.set(&[&format!("target.eks.admins={TEAM}")]).apply();

    let access = |rest: &str| format!("target.eks.access.team={{principal: '{TEAM}', {rest}}}");
    project.use_answers(CLOUD_ONLY);
    project.set(&[&access("role: edit, namespaces: [shop, dev-*]")]);
    assert_eq!(project.risks_of(address), ["interrupts"]);
    project.run(&format!("apply --yes --allow {address}")).exits(0);
    assert_eq!(project.aws(&policies), json!([["AmazonEKSEditPolicy", ["dev-*", "shop"]]]));
    project.use_answers(CLOUD_ONLY);
    assert_eq!(project.set(&[&access("role: edit")]).risks_of(address), ["exposes"]);

    project.use_answers(CLOUD_ONLY);
    project.set(&["target.eks.creator_access=false"]).assert_refused(2, &["no administrator"]);
    project.set(&[&format!("target.eks.admins={TEAM}")]).run("apply --yes --prune").exits(0);
    project.use_answers(CLOUD_ONLY);
    project.set(&[&format!("target.eks.admins={TEAM}")]).assert_only_answers_differ();
    let entries =
        project.aws("eks.list_access_entries(clusterName='core')['accessEntries']").to_string();
    assert!(entries.contains(TEAM) && !entries.contains("operator"), "{entries}");
}

#[test]
fn pools_and_endpoints_go_where_the_answers_say() {
    let mut project = cloud_only();
    let key = project.aws("kms.create_key()['KeyMetadata']['Arn']");
    project
        .set(&["target.eks.network={interface_endpoints: [nothing]}"])
        .assert_refused(2, &["has no interface endpoint"]);
    project.set(&[
        "target.eks.network={zone_names: [us-east-1d, us-east-1c], interface_endpoints: [sts], flow_logs: true, s3_endpoint: false}",
        "target.eks.iam.oidc_provider=true",
        &format!("target.eks.node_pools.general={{zones: [us-east-1d], starting_size: 3, ssm: true, max_unavailable: 50%, disk_key_arn: {key}, tags: {{cost: web}}}}"),
    ]);
    project.apply();
    project.assert_settled();
    let found = project.aws(
        "group = eks.describe_nodegroup(clusterName='core', nodegroupName='general')['nodegroup']
        data = ec2.describe_launch_template_versions(LaunchTemplateId=group['launchTemplate']['id'])['LaunchTemplateVersions'][0]['LaunchTemplateData']
        role = iam.list_attached_role_policies(RoleName=group['nodeRole'].split('/')[-1])['AttachedPolicies']
        zones = [it['AvailabilityZone'] for it in ec2.describe_subnets(SubnetIds=group['subnets'])['Subnets']]
        [zones, group['scalingConfig']['desiredSize'], group['updateConfig']['maxUnavailablePercentage'], group['tags']['cost'], data['BlockDeviceMappings'][0]['Ebs']['KmsKeyId'], 'SSMManaged' in str(role), len(iam.list_open_id_connect_providers()['OpenIDConnectProviderList'])]",
    );
    assert_eq!(found, json!([["us-east-1d"], 3, 50, "web", key, true, 1]));

    project.set(&["target.eks.network.s3_endpoint=true"]);
    assert_eq!(project.risks_of("network.s3-endpoint"), ["interrupts"]);
    let vpc = project.id("network.vpc");
    project.aws(&format!("ec2.create_vpc_endpoint(VpcId='{vpc}', ServiceName='com.amazonaws.us-east-1.s3')['VpcEndpoint']['State']"));
    assert_eq!(project.changes(), ["update cluster.role"]);

    project.set(&["target.eks.network={flow_logs: false, interface_endpoints: null}"]);
    project
        .run("apply --yes --prune")
        .exits(0)
        .says(&["--allow network.flow-log", "--allow network.endpoints.sts"]);
    assert_eq!([count(&project, "ec2:vpc-endpoint"), count(&project, "ec2:vpc-flow-log")], [2, 1]);
    project.run(&format!("apply --yes {}", project.with_consent("--prune"))).exits(0);
    assert_eq!([count(&project, "ec2:vpc-endpoint"), count(&project, "ec2:vpc-flow-log")], [1, 0]);
    project.assert_settled();
}

#[test]
fn a_pool_can_name_subnets_of_an_existing_vpc() {
    let mut project = cloud_only();
    let network = existing_network(&project);
    let subnet = network.split('"').nth(1).unwrap();
    project.set(&[&network, "target.eks.node_pools.general.subnets=subnet-00000000"]);
    project.assert_refused(2, &["general.subnets", "does not exist"]);
    project.set(&[&format!("target.eks.node_pools.general.subnets={subnet}")]).apply();
    let subnets = project.aws("eks.describe_nodegroup(clusterName='core', nodegroupName='general')['nodegroup']['subnets']");
    assert_eq!((subnets, count(&project, "ec2:vpc-endpoint")), (json!([subnet]), 0));
}
