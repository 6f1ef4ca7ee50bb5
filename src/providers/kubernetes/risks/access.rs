//! Risks of changes to RBAC, Pod Security levels and cloud identities.

use serde_json::Value;

use super::{each, keys, listed, lost};
use crate::engine::{Risk, Transition};
use crate::providers::kubernetes::ownership::{CLUSTER, annotation};

const EVERYONE: [&str; 4] = [
    "system:anonymous",
    "system:authenticated",
    "system:serviceaccounts",
    "system:unauthenticated",
];
/// The annotations that give a service account an identity in AWS, Azure and Google Cloud.
pub const IDENTITY_ANNOTATIONS: [&str; 3] = [
    "eks.amazonaws.com/role-arn",
    "azure.workload.identity/client-id",
    "iam.gke.io/gcp-service-account",
];

pub fn of_adding(object: &Value) -> Option<Risk> {
    opening(object, &Vec::from_iter(people(&object["subjects"])))
}

pub(super) fn subjects(it: &Transition<'_>) -> Option<Risk> {
    opening(it.wanted, &lost(people(it.new), people(it.old))).or_else(|| {
        // Anyone in an add-on's own binding was put there by hand, and taking them out is a repair.
        let is_for_sign_in = it.wanted["metadata"]["name"].as_str()?.starts_with("keelup:sign-in:");
        let names = listed(lost(people(it.old), people(it.new))).filter(|_| is_for_sign_in)?;
        Some(Risk::interrupts(format!("the role {} is taken from {names}", role(it.found))))
    })
}

fn opening(binding: &Value, added: &[&str]) -> Option<Risk> {
    let group = added.iter().find(|it| EVERYONE.contains(it))?;
    Some(Risk::exposes(format!("everyone in {group} gets the role {}", role(binding))))
}

/// Service accounts are left out: they come and go with the pods that use them.
fn people(subjects: &Value) -> impl Iterator<Item = &str> {
    each(subjects).filter(|it| it["kind"] != "ServiceAccount").filter_map(|it| it["name"].as_str())
}

fn role(binding: &Value) -> &str {
    binding["roleRef"]["name"].as_str().unwrap_or_default()
}

/// An add-on's permissions follow from its settings, which are judged in its Deployment.
pub(super) fn rules(it: &Transition<'_>) -> Option<Risk> {
    let [had, has] = [it.old, it.new].map(|rules| {
        each(rules)
            .any(|rule| each(&rule["resources"]).chain(each(&rule["verbs"])).any(|it| it == "*"))
    });
    (has && !had).then(|| Risk::exposes("the role gets a rule with a wildcard"))
}

pub(super) fn pod_security(it: &Transition<'_>) -> Option<Risk> {
    let [old, new] = [it.old, it.new].map(|labels| {
        ["baseline", "restricted"]
            .iter()
            .position(|level| labels["pod-security.kubernetes.io/enforce"] == *level)
    });
    (new < old).then(|| Risk::exposes("the namespace admits pods with more privileges than before"))
}

/// Only on an existing cluster: in one that keelup builds, it may be giving the service account its
/// identity in another way.
pub(super) fn cloud_identity(it: &Transition<'_>) -> Option<Risk> {
    let is_existing_cluster = annotation(it.wanted, CLUSTER)?.starts_with("existing/");
    let key = lost(keys(it.old), keys(it.new))
        .into_iter()
        .find(|key| IDENTITY_ANNOTATIONS.contains(key))?;
    is_existing_cluster
        .then(|| Risk::interrupts(format!("its pods lose the cloud identity that {key} gave them")))
}
