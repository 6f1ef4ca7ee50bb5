//! How much keelup asks of an account that others use too, and how it takes slow replies.

use std::net::TcpListener;
use std::time::Instant;

use serde_json::json;

use crate::support::keelup::Project;

const EKS: &str = include_str!("../answers/eks-cloud-only.yaml");
const ROSA: &str = include_str!("../answers/rosa-bare.yaml");
const AKS: &str = "{name: core, target: {aks: {location: eastus}}}";

fn calls_to_plan(project: &Project) -> Vec<String> {
    project.sandbox.clear_calls();
    project.run("plan --check").exits(0);
    project.sandbox.calls().iter().map(|it| it.name()).collect()
}

#[test]
fn other_peoples_roles_keys_and_zones_add_no_call_to_a_plan() {
    for answers in [EKS, ROSA] {
        let mut project = Project::new(answers);
        project.sandbox.set_settings(json!({ "api_servers_down": true }));
        project.set(&["ingress.controller=none", "dns={zones: {main: {domain: core.example.com, create: true}}, external_dns: {enabled: false}}"]);
        project.apply();
        let alone = calls_to_plan(&project).len();
        project.aws(
            "trust = json.dumps({'Version': '2012-10-17', 'Statement': [{'Effect': 'Allow', 'Action': 'sts:AssumeRole', 'Principal': {'AWS': '*'}}]})
            [iam.create_role(RoleName=f'team{n}-HCP-ROSA-Worker-Role', AssumeRolePolicyDocument=trust) for n in range(8)]
            [iam.create_open_id_connect_provider(Url=f'https://oidc.example.org/{n}', ThumbprintList=['a' * 40]) for n in range(8)]
            [kms.create_key() for n in range(8)]
            [route53.create_hosted_zone(Name=f'team{n}.example.org', CallerReference=str(n)) for n in range(8)]",
        );
        let crowded = calls_to_plan(&project);
        // A look-up that two steps share may be made twice if they do not overlap.
        assert!(crowded.len() <= alone + 4, "{alone} calls became {crowded:#?}");
    }
}

#[test]
fn a_throttled_read_waits_as_long_as_each_service_asks() {
    for (answers, action) in [
        (EKS, "eks:DescribeCluster"),
        (ROSA, "ocm:GET /api/clusters_mgmt/v1/clusters"),
        (AKS, "arm:GET Microsoft.ContainerService/managedClusters"),
    ] {
        let project = Project::new(answers);
        project.sandbox.set_settings(json!({ "retry_after_s": 2 }));
        project.sandbox.set_faults(
            json!([{ "when": { "action": action, "times": 1 }, "effect": "throttle" }]),
        );
        let started = Instant::now();
        project.run("status");
        assert_eq!(project.sandbox.fault_state().fired, 1, "{action}");
        assert!(started.elapsed().as_secs() >= 2, "{action}");
    }
}

#[test]
fn an_endpoint_that_says_nothing_is_named() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap();
    let cases = [
        (EKS, "AWS_ENDPOINT_URL", "http", "AWS"),
        (ROSA, "RHCS_URL", "http", "Cluster Manager"),
        (AKS, "ARM_ENDPOINT", "https", "Azure Resource Manager"),
    ];
    let mut project = Project::new(EKS);
    let runs = cases.map(|(answers, variable, scheme, service)| {
        project.folder = tempfile::tempdir().unwrap();
        project.use_answers(answers);
        let usual = project.sandbox.variable(variable).to_owned();
        let running = project.export(variable, &format!("{scheme}://{address}")).start("plan");
        project.export(variable, &usual);
        (running, service, std::mem::replace(&mut project.folder, tempfile::tempdir().unwrap()))
    });
    for (running, service, _folder) in runs {
        running.wait_for("still waiting for");
        assert!(running.printed().contains(service), "{}", running.printed());
    }
}
