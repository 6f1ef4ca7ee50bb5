//! What a first `apply` makes, as other clients see it.

use std::fs;

use serde_json::{Value, json};

use super::*;
use crate::support::keelup::Run;

fn position(all: &[String], name: &str) -> usize {
    all.iter().position(|it| it == name).unwrap_or_else(|| panic!("{name} is not in {all:?}"))
}

#[test]
fn a_whole_cluster_is_seen_by_boto3_and_kubectl() {
    let project = Project::new(FULL);
    project.without_writes(|| project.run("plan --check").exits(3));
    project.run("status").exits(1).says(&["does not exist"]);
    project.apply().says(&["Kubeconfig", "Ingress address", "Name servers for full.example.com"]);

    let cluster = project.aws("eks.describe_cluster(name='full')['cluster']");
    assert_eq!(cluster["version"], "1.35");
    assert_eq!(cluster["accessConfig"]["authenticationMode"], "API");
    assert_eq!(cluster["tags"]["team"], "platform");
    assert_eq!(cluster["resourcesVpcConfig"]["endpointPrivateAccess"], true);
    assert!(cluster["encryptionConfig"][0]["provider"]["keyArn"].is_string());
    assert_eq!(project.aws("logs.describe_log_groups()['logGroups'][0]['retentionInDays']"), 30);
    let balancer = project.aws("elbv2.describe_load_balancers()['LoadBalancers'][0]");
    assert_eq!([&balancer["Type"], &balancer["Scheme"]], ["network", "internet-facing"]);
    let policy = project.aws("iam.get_role_policy(RoleName='full-us-east-1-external-dns', PolicyName='zones')['PolicyDocument']");
    let zones = policy["Statement"][0]["Resource"].to_string();
    assert!(zones.contains(&project.id("dns.zones.main")) && !zones.contains('*'), "{zones}");
    let provider = project.aws(
        "eks.describe_identity_provider_config(clusterName='full', identityProviderConfig={'type': 'oidc', 'name': 'corp'})",
    );
    assert_eq!(provider["identityProviderConfig"]["oidc"]["groupsPrefix"], "oidc:");

    // These namespaces enforce `restricted`, so running pods show that the manifests pass it.
    let enforced = "get namespaces -l pod-security.kubernetes.io/enforce=restricted -o name";
    assert_eq!(
        project.kubectl(enforced).exits(0).stdout,
        "namespace/cluster-autoscaler\nnamespace/external-dns\nnamespace/traefik\n"
    );
    project
        .kubectl("get deployments --all-namespaces")
        .exits(0)
        .says(&["external-dns         1/1", "traefik              2/2"]);
    project.kubectl("auth can-i get pods --as someone --as-group oidc:support").exits(0);
    project.kubectl("auth can-i delete pods --as someone --as-group oidc:support").exits(1);

    let status = project.run("status --output json").exits(0).json();
    assert_eq!(status["healthy"], true);
    let address =
        status["outputs"].as_array().unwrap().iter().find(|it| it["key"] == "ingress_address");
    assert_eq!(address.unwrap()["value"], balancer["DNSName"]);
    project.assert_settled();
    project.destroy_to_nothing();
}

#[test]
fn each_preset_applies_and_reports_in_json() {
    for (preset, gateways) in [("eks-dev", 1), ("eks-production", 3)] {
        let project = Project::new("name: trial\ntarget: {eks: {region: eu-west-1}}");
        let events =
            project.run(&format!("--preset {preset} --yes --output json")).exits(0).events();
        assert_eq!([&events[0]["event"], &events[1]["event"]], ["plan", "run_started"]);
        let done = events.iter().filter(|event| event["state"] == "done").count();
        assert_eq!(done, events[0]["changes"].as_array().unwrap().len());
        assert_eq!(events.last().unwrap()["status"], "done");
        assert_eq!(count(&project, "ec2:natgateway"), gateways);
        project.run(&format!("plan --check --preset {preset}")).exits(0);
        if preset == "eks-production" {
            project.run("destroy --yes").exits(1).says(&["deletion protection"]);
            let unprotect = "--set deletion_protection=false --allow cluster.protection";
            project.run(&format!("apply --yes --preset {preset} {unprotect}")).exits(0);
        }
        project.destroy_to_nothing();
    }
}

#[test]
fn zones_that_eks_cannot_use_are_skipped_and_subnets_are_tagged() {
    let mut project = cloud_only();
    project.set(&["target.eks.network={zones: 3, nat: none}"]).apply();
    let subnets = project.aws("ec2.describe_subnets(Filters=[{'Name': 'tag-key', 'Values': ['keelup:cluster']}])['Subnets']");
    let subnets = subnets.as_array().unwrap();
    assert_eq!(subnets.len(), 6);
    for subnet in subnets {
        assert_ne!(subnet["AvailabilityZoneId"], "use1-az3");
        let role =
            if subnet["MapPublicIpOnLaunch"] == true { "role/elb" } else { "role/internal-elb" };
        assert!(subnet["Tags"].to_string().contains(role), "{subnet}");
    }
    assert_eq!(count(&project, "ec2:natgateway"), 0);
}

#[test]
fn the_version_comes_from_the_api_and_then_stays() {
    let project = cloud_only();
    project.sandbox.set_settings(json!({ "extra_versions": ["1.38"] }));
    project.apply();
    assert_eq!(project.aws("eks.describe_cluster(name='core')['cluster']['version']"), "1.38");
    project.sandbox.set_settings(json!({ "extra_versions": ["1.38", "1.39"] }));
    project.assert_settled();
}

#[test]
fn the_cni_comes_before_the_nodes_and_coredns_after() {
    let project = cloud_only();
    project.apply();
    let mut order = writes(&project);
    order.retain(|name| name == "eks:CreateAddon" || name == "eks:CreateNodegroup");
    assert_eq!((position(&order, "eks:CreateNodegroup"), order.len()), (3, 5));
    assert_eq!(
        project
            .aws("eks.describe_addon(clusterName='core', addonName='coredns')['addon']['status']"),
        "ACTIVE"
    );
}

#[test]
fn pools_get_the_image_and_template_that_their_options_call_for() {
    let mut project = cloud_only();
    project.set(&[
        "target.eks.node_pools.general={}",
        "target.eks.node_pools.gpu={instance_types: [g5.xlarge], min: 0, labels: {role: gpu}, taints: ['gpu=yes:NoSchedule']}",
        "target.eks.node_pools.arm={instance_types: [m7g.large, m6g.large], spot: true, image: bottlerocket, disk_gib: 70}",
    ]);
    project.apply();
    let group = |name: &str| {
        project.aws(&format!(
            "eks.describe_nodegroup(clusterName='core', nodegroupName='{name}')['nodegroup']"
        ))
    };
    let (gpu, arm) = (group("gpu"), group("arm"));
    assert_eq!([&gpu["amiType"], &gpu["labels"]["role"]], ["AL2023_x86_64_NVIDIA", "gpu"]);
    assert_eq!(gpu["taints"], json!([{ "key": "gpu", "value": "yes", "effect": "NO_SCHEDULE" }]));
    assert_eq!([&arm["amiType"], &arm["capacityType"]], ["BOTTLEROCKET_ARM_64", "SPOT"]);
    let data = project.aws("ec2.describe_launch_template_versions(LaunchTemplateName='core.arm')['LaunchTemplateVersions'][0]['LaunchTemplateData']");
    assert_eq!(data["MetadataOptions"]["HttpTokens"], "required");
    let disk = &data["BlockDeviceMappings"][0];
    assert_eq!(
        [&disk["DeviceName"], &disk["Ebs"]["VolumeSize"]],
        [&json!("/dev/xvdb"), &json!(70)]
    );
    project.assert_settled();
}

#[test]
fn roles_take_the_path_the_boundary_and_a_given_policy() {
    let mut project = Project::new(CLOUD_ONLY);
    let policy = project.aws(
        "document = json.dumps({'Version': '2012-10-17', 'Statement': [{'Effect': 'Allow', 'Action': '*', 'Resource': '*'}]})
        iam.create_policy(PolicyName='Given', PolicyDocument=document)['Policy']['Arn']",
    );
    let iam = format!("target.eks.iam={{path: platform, permissions_boundary: {policy}}}");
    project
        .set(&[
            &iam,
            ZONE,
            &format!(
                "dns.external_dns={{identity: irsa, namespace: kube-system, policy_arn: {policy}}}"
            ),
        ])
        .apply();

    let role = project.aws("iam.get_role(RoleName='core-us-east-1-external-dns')['Role']");
    assert_eq!(
        [&role["Path"], &role["PermissionsBoundary"]["PermissionsBoundaryArn"]],
        [&json!("/platform/"), &policy]
    );
    let issuer = project.aws("eks.describe_cluster(name='core')['cluster']['identity']['oidc']['issuer'][len('https://'):]");
    let issuer = issuer.as_str().unwrap();
    assert_eq!(
        role["AssumeRolePolicyDocument"]["Statement"][0]["Condition"],
        json!({ "StringEquals": {
            format!("{issuer}:sub"): "system:serviceaccount:kube-system:external-dns",
            format!("{issuer}:aud"): "sts.amazonaws.com",
        }})
    );
    assert_eq!(project.aws("iam.list_attached_role_policies(RoleName='core-us-east-1-external-dns')['AttachedPolicies'][0]['PolicyArn']"), policy);
    project
        .kubectl("get serviceaccount -n kube-system external-dns -o yaml")
        .says(&[role["Arn"].as_str().unwrap()]);
    project.assert_settled();
}

#[test]
fn an_sso_role_gets_one_entry_under_its_full_arn() {
    let mut project = cloud_only();
    let arn = project.aws(
        "trust = json.dumps({'Version': '2012-10-17', 'Statement': [{'Effect': 'Allow', 'Principal': {'AWS': '*'}, 'Action': 'sts:AssumeRole'}]})
        iam.create_role(RoleName='Admin', Path='/aws-reserved/sso.amazonaws.com/', AssumeRolePolicyDocument=trust)['Role']['Arn']",
    );
    project
        .sandbox
        .set_settings(json!({ "caller": "arn:aws:sts::123456789012:assumed-role/Admin/session" }));
    // The caller again, and without the path.
    project.set(&["target.eks.admins=arn:aws:iam::123456789012:role/Admin"]).apply();
    assert_eq!(writes(&project).iter().filter(|name| *name == "eks:CreateAccessEntry").count(), 1);
    let policies = project.aws(&format!("eks.list_associated_access_policies(clusterName='core', principalArn={arn})['associatedAccessPolicies']"));
    assert!(policies.to_string().contains("AmazonEKSClusterAdminPolicy"));
    project.assert_settled();
}

#[test]
fn an_istio_source_holds_back_only_external_dns() {
    let mut project = Project::new(CLOUD_ONLY);
    project.set(&[ZONE, TRAEFIK, "dns.external_dns.sources=ingress,istio-gateway"]);
    project
        .run("apply --yes")
        .exits(1)
        .says(&["does not serve gateways in networking.istio.io/v1"]);
    project.assert_refused(2, &["dns.external_dns.sources", "does not serve gateways"]);
    project.set(&["dns.external_dns.sources=ingress"]);
    assert_eq!(project.changes(), ["update dns.cluster-role", "create dns.deployment"]);
}

#[test]
fn merging_a_kubeconfig_keeps_everything_else() {
    let project = Project::new(CLOUD_ONLY);
    project.run("kubeconfig").exits(1).says(&["no cluster core"]);
    let path = project.folder.path().join("own-config");
    let original = "apiVersion: v1\nkind: Config\ncurrent-context: mine\nx-note: keep\n\
        clusters: [{name: mine, cluster: {server: 'https://127.0.0.1:1'}}]\n\
        users: [{name: '007', user: {token: '1e3'}}]\n\
        contexts: [{name: mine, context: {cluster: mine, user: '007', namespace: 'no'}}]\n";
    fs::write(&path, original).unwrap();
    let with_own = |words: &str| Run::of(project.command(words).env("KUBECONFIG", &path)).exits(0);
    with_own("apply --yes");
    assert_eq!(fs::read_to_string(&path).unwrap(), original);

    let kubectl = |words: &str| {
        Run::of(
            project
                .sandbox
                .command("kubectl")
                .env("KUBECONFIG", &path)
                .arg("--cache-dir=")
                .args(words.split(' ')),
        )
        .exits(0)
    };
    let before = kubectl("config view --raw --minify -o json").json();
    with_own("kubeconfig --merge");
    with_own("kubeconfig --merge");
    assert_eq!(kubectl("config view --raw --minify -o json").json(), before);
    let merged: Value = kubectl("config view -o json").json();
    assert_eq!(merged["contexts"].as_array().unwrap().len(), 2);
    assert!(fs::read_to_string(&path).unwrap().contains("x-note: keep"));
    kubectl("--context core.us-east-1.123456789012.eks get nodes").says(&["Ready"]);

    fs::write(&path, "- not a kubeconfig").unwrap();
    Run::of(project.command("kubeconfig --merge").env("KUBECONFIG", &path))
        .exits(1)
        .says(&["was not changed"]);
    assert_eq!(fs::read_to_string(&path).unwrap(), "- not a kubeconfig");
}
