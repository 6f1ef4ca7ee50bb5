//! An eksctl `ClusterConfig`, with the defaults that eksctl had in August 2026.

mod access;
mod addons;
mod flux;
mod machines;
mod network;
mod policies;
mod pools;
mod roles;
mod workloads;

use super::Topic;
use super::definition::Entry;
use super::draft::Draft;
use crate::answers::{KeyPath, TargetKind};

const DEFAULT_VERSION: &str = "1.34";
const LOG_TYPES: [&str; 5] = ["api", "audit", "authenticator", "controller-manager", "scheduler"];
/// eksctl's logs never expire, and this is the longest period that CloudWatch offers.
const LONGEST_RETENTION: u16 = 3653;

/// Keys that keelup cannot honour, each with the answer that it holds back.
const UNSUPPORTED: &[(&str, &str, &str)] = &[
    (
        "fargateProfiles",
        "autoscaler",
        "keelup has no Fargate, so these pods share the pools' nodes, which must have room for them",
    ),
    (
        "karpenter",
        "autoscaler",
        "keelup does not install Karpenter, so only cluster-autoscaler can add nodes, within each pool's `max`",
    ),
    (
        "outpost",
        "region",
        "keelup has no Outposts, so the control plane and its data are in the region, not on your premises",
    ),
];

const LOST: &[(&str, &str)] = &[
    ("capabilities", "the cluster gets no EKS capabilities, such as Argo CD, ACK or kro"),
    ("controlPlaneScalingConfig", "the control plane runs in the standard tier"),
    ("kubeAPIServerConfig", "the API server keeps EKS's settings"),
    ("kubeControllerManagerConfig", "the controllers keep EKS's settings"),
    ("kubeSchedulerConfig", "the scheduler keeps EKS's settings"),
    ("remoteNetworkConfig", "hybrid nodes cannot join the cluster"),
    ("zonalShiftConfig.enabled", "traffic cannot be shifted away from an impaired zone"),
];

pub fn convert(config: &Entry<'_>, draft: &mut Draft) {
    let eks = draft.target(TargetKind::Eks);
    config.implied(&[("apiVersion", "eksctl.io/v1alpha5"), ("kind", "ClusterConfig")]);
    draft.copy_all(
        config,
        &KeyPath::root(),
        &[("metadata.name", "name"), ("metadata.tags", "tags")],
    );
    draft.copy_all(
        config,
        &eks,
        &[
            ("metadata.region", "region"),
            ("upgradePolicy.supportType", "support"),
            ("secretsEncryption.keyARN", "encryption.key_arn"),
        ],
    );
    version(&config.get("metadata.version"), &eks.child("version"), draft);
    network::convert(config, &eks, draft);
    logging(&config.get("cloudWatch.clusterLogging"), &eks.child("logging"), draft);
    access::convert(config, &eks, draft);
    addons::convert(config, &eks, draft);
    pools::convert(config, &eks, draft);
    workloads::convert(config, &eks, draft);
    roles::convert(config, &eks, draft);
    flux::convert(&config.get("gitops.flux"), draft);
    unsupported(config, &eks, draft);
    // keelup turns these on for a new cluster, and eksctl has them only on request.
    draft.assume(&eks.child("storage"), false);
    draft.assume(&eks.child("node_repair"), false);
    if pools::any_can_grow(&eks, draft) {
        draft.assume(&eks.child("autoscaler"), false);
    }
    draft.assume_no_ingress();
}

fn region(config: &Entry<'_>) -> String {
    config.get("metadata.region").text().unwrap_or_default().to_lowercase()
}

/// The self-managed node groups, and then the managed ones.
fn node_groups<'a>(config: &Entry<'a>) -> Vec<Entry<'a>> {
    [config.get("nodeGroups").items(), config.get("managedNodeGroups").items()].concat()
}

fn version(from: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    if !from.is_given() || from.is("default") || from.is("auto") {
        // Carried over unasked, it would multiply the control plane's price by six.
        let text = format!(
            "eksctl's default is {DEFAULT_VERSION}, which has left standard support, so the cluster \
             gets the newest version; to keep it, give --set {to}={DEFAULT_VERSION}"
        );
        draft.note(Topic::Check, from, text);
    } else if !from.is("latest") {
        draft.copy(from, to);
    }
}

fn logging(from: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    let types = from.get("enableTypes");
    if !types.is_given() {
        return from.get("logRetentionInDays").leave("has no effect without `enableTypes`");
    }
    if types.items().iter().any(|it| it.is("*") || it.is("all")) {
        types.accept();
        draft.put(&types, &to.child("types"), LOG_TYPES.to_vec());
    } else {
        draft.copy(&types, &to.child("types"));
    }
    draft.copy(&from.get("logRetentionInDays"), &to.child("retention_days"));
    draft.assume(&to.child("retention_days"), LONGEST_RETENTION);
}

fn unsupported(config: &Entry<'_>, eks: &KeyPath, draft: &mut Draft) {
    config.lose_all(LOST);
    for (theirs, ours, consequence) in UNSUPPORTED {
        draft.hold_if_wanted(&config.get(theirs), &eks.child(ours), consequence);
    }
    let auto_mode = config.get("autoModeConfig");
    if auto_mode.get("enabled").is_on() {
        let text = "keelup has no Auto Mode, so pods run on the pools, and nothing creates load \
                    balancers for Ingresses unless you set ingress.controller";
        draft.hold_if_wanted(&auto_mode, &eks.child("autoscaler"), text);
        // Auto Mode includes both.
        for key in ["storage", "node_repair"] {
            draft.assume(&eks.child(key), true);
        }
    }
}
