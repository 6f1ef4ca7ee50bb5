//! cluster-autoscaler, for EKS's managed node groups.

use k8s_openapi::api::core::v1::{Container, PodSpec};
use k8s_openapi::api::rbac::v1::PolicyRule;

use super::parts::{App, READ, StringMap, list, rule, rule_for_one};
use super::pins::{PINS, mirrored};
use super::pods::{Pod, Rollout, port, resources, variable};
use super::{AddonNamespace, Distribution, Grant, Installer, ServiceAccount, StagedManifests};
use crate::answers::Allowance;

pub const GROUP: &str = "autoscaler";
const NAME: &str = "cluster-autoscaler";
const APP: App<'_> = App { name: NAME, namespace: NAME };
pub const ACCOUNT: ServiceAccount<'_> = ServiceAccount { namespace: NAME, name: NAME };

/// It simulates the scheduler, so each release is for one minor version of Kubernetes.
pub fn has_release_for(kubernetes: &str) -> bool {
    PINS.cluster_autoscaler.contains_key(kubernetes)
}

pub fn install(installer: &mut Installer<'_>, kubernetes: &str, grant: &Grant) {
    let (answers, releases) = (installer.answers, &PINS.cluster_autoscaler);
    let image = releases.get(kubernetes).or(releases.values().last());
    let image = mirrored(image.map_or("", String::as_str), &answers.images);
    let args = vec![
        "--cloud-provider=aws".to_owned(),
        format!("--namespace={NAME}"),
        // EKS puts both tags on the Auto Scaling group of each node group.
        format!(
            "--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled,k8s.io/cluster-autoscaler/{}",
            answers.name
        ),
        "--expander=least-waste".to_owned(),
    ];
    let pod = Pod {
        container: Container {
            // The image has a default command and no entry point, so arguments alone would replace it.
            command: Some(list(&["/cluster-autoscaler"])),
            env: Some(
                grant.env.iter().map(|(name, value)| variable(name, value.clone())).collect(),
            ),
            ports: Some(vec![port("health", 8085, "TCP")]),
            resources: resources(&Allowance::new("100m", "300Mi", "600Mi")),
            ..APP.container(image, args, "/health-check")
        },
        annotations: grant
            .description
            .iter()
            .map(|it| ("keelup/identity".to_owned(), it.clone()))
            .collect(),
        spec: PodSpec {
            priority_class_name: Some("system-cluster-critical".to_owned()),
            ..Default::default()
        },
        ..Pod::default()
    };
    let mut prerequisites = APP.account(grant.account_annotations.clone(), cluster_rules());
    prerequisites.extend(APP.local_rights(APP, local_rules()));
    let workload = vec![APP.deployment(1, Rollout::Recreate, pod, Distribution::Plain)];

    let home = AddonNamespace::new(NAME, (true, "target.eks.autoscaler"), StringMap::new());
    let namespace = Vec::from_iter(installer.namespace(GROUP, home));
    let needs = [&grant.after[..], &installer.host.egress].concat();
    installer.addon(
        GROUP,
        StagedManifests { prerequisites, services: Vec::new(), workload },
        &namespace,
        &needs,
    );
}

fn cluster_rules() -> Vec<PolicyRule> {
    let scheduled_on = [
        "namespaces",
        "nodes",
        "persistentvolumeclaims",
        "persistentvolumes",
        "pods",
        "podtemplates",
        "replicationcontrollers",
        "services",
    ];
    let storage =
        ["csidrivers", "csinodes", "csistoragecapacities", "storageclasses", "volumeattachments"];
    vec![
        rule("", &scheduled_on, READ),
        rule("", &["events"], &["create", "patch"]),
        rule("", &["nodes", "pods/status"], &["update"]),
        rule("", &["pods/eviction"], &["create"]),
        rule("apps", &["daemonsets", "replicasets", "statefulsets"], READ),
        rule("batch", &["cronjobs", "jobs"], READ),
        rule("policy", &["poddisruptionbudgets"], READ),
        rule("resource.k8s.io", &["deviceclasses", "resourceclaims", "resourceslices"], READ),
        rule("storage.k8s.io", &storage, READ),
    ]
}

/// For its status and its leader election.
fn local_rules() -> Vec<PolicyRule> {
    let leases = |verbs| rule("coordination.k8s.io", &["leases"], verbs);
    vec![
        rule("", &["configmaps"], &["create", "get", "list", "watch"]),
        rule_for_one("cluster-autoscaler-status", rule("", &["configmaps"], &["delete", "update"])),
        leases(&["create"]),
        rule_for_one(NAME, leases(&["get", "update"])),
    ]
}
