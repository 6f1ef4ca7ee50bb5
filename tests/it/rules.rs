//! Labels, tags and versions follow each cloud's own rules, before any cloud is asked.

use crate::support::offline::Offline;

const EKS: &str = "{name: core, target: {eks: {region: us-east-1}}}";
const ROSA: &str = "{name: core, target: {rosa: {region: us-east-1}}}";
const AKS: &str = "{name: core, target: {aks: {location: eastus}}, dns: {zones: {main: {domain: core.example.com, create: true}}}}";

#[test]
fn what_a_cloud_takes_is_valid() {
    for (answers, setting) in [
        (EKS, "target.eks.node_pools.a.labels={node.kubernetes.io/lifecycle: spot}"),
        (ROSA, "target.rosa.node_pools.a.labels={k8s.ovn.org/egress-assignable: \"\"}"),
        (AKS, "target.aks.node_pools.a.labels={example.com/egress: \"\"}"),
        (AKS, "tags={team: \"R&D, Analytics (EMEA)\"}"),
    ] {
        Offline::with(answers)
            .run(&format!("validate --answers a.yaml --set '{setting}'"))
            .exits(0);
    }
}

#[test]
fn what_it_would_refuse_later_is_refused_now() {
    for (answers, setting, phrase) in [
        (EKS, "target.eks.node_pools.a.labels={kubernetes.io/role: a}", "reserved prefix"),
        (
            EKS,
            "target.eks.node_pools.a.labels={node-role.kubernetes.io/worker: a}",
            "reserved prefix",
        ),
        (EKS, "target.eks.node_pools.a.labels={eks.amazonaws.com/a: b}", "reserved prefix"),
        (EKS, "target.eks.node_pools.a.labels={a: \"\"}", "EKS does not allow"),
        (AKS, "target.aks.node_pools.a.labels={node-role.kubernetes.io/a: b}", "reserved prefix"),
        (EKS, "tags={team: R&D}", "AWS does not allow"),
        (ROSA, "tags={team: R&D}", "AWS does not allow"),
        (AKS, "tags={\"ms:usage\": a}", "that a DNS zone accepts"),
        (
            AKS,
            "target.aks={system_pool: {min: 2, max: 4}, network: {pod_cidr: 10.244.0.0/22}}",
            "during an upgrade",
        ),
        (
            ROSA,
            "target.rosa.iam={external_id: abc-123, oidc: {managed: false}}",
            "iam.oidc.config_id",
        ),
    ] {
        let run =
            Offline::with(answers).run(&format!("validate --answers a.yaml --set '{setting}'"));
        run.exits(2).says(&[phrase]);
    }
}

#[test]
fn import_validate_and_plan_agree_that_a_version_has_ended() {
    let offline = Offline::new();
    offline.write("old.yaml", "{apiVersion: eksctl.io/v1alpha5, kind: ClusterConfig, metadata: {name: core, region: us-east-1, version: '1.21'}, managedNodeGroups: [{name: a, privateNetworking: true}]}");
    let imported = offline.run("import old.yaml").says(&["1.21 is out of support"]);
    offline.write("a.yaml", imported.stdout);
    for command in ["validate", "plan --offline"] {
        offline
            .run(&format!("{command} --answers a.yaml"))
            .exits(2)
            .says(&["1.21 is out of support"]);
    }
}
