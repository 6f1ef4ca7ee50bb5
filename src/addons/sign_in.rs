//! Gives an identity provider's groups their roles in the cluster.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use k8s_openapi::api::rbac::v1::{ClusterRoleBinding, RoleBinding, Subject};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde_json::json;

use super::Installer;
use super::parts::{RBAC_GROUP, role_ref};
use crate::answers::{Answers, KeyPath};
use crate::engine::{Action, ChangeSet, Entry, Finding};
use crate::providers::kubernetes::{ApiServer, Kubernetes};

const GROUP: &str = "sign-in";
const BUILT_IN_ROLES: [&str; 4] = ["admin", "cluster-admin", "edit", "view"];

/// One binding for each role, in the cluster and in each namespace.
pub fn install(installer: &mut Installer<'_>, groups_prefix: &str) {
    let identity = &installer.answers.identity;
    let mut members = BTreeMap::<(Option<&String>, &String), IndexSet<&String>>::new();
    for (group, role) in &identity.groups {
        members.entry((None, role)).or_default().insert(group);
    }
    for access in identity.access.values() {
        for namespace in &access.namespaces {
            members.entry((Some(namespace), &access.role)).or_default().insert(&access.group);
        }
    }
    let subject = |group| Subject {
        api_group: Some(RBAC_GROUP.to_owned()),
        kind: "Group".to_owned(),
        name: format!("{groups_prefix}{group}"),
        namespace: None,
    };
    for ((namespace, role), groups) in members {
        let name = Some(format!("keelup:sign-in:{role}"));
        let metadata = ObjectMeta { name, namespace: namespace.cloned(), ..Default::default() };
        let (role_ref, subjects) =
            (role_ref("ClusterRole", role), Some(groups.into_iter().map(subject).collect()));
        let Some(namespace) = namespace else {
            installer.object(
                &format!("{GROUP}.binding.{role}"),
                json!(ClusterRoleBinding { metadata, role_ref, subjects }),
            );
            continue;
        };
        let (home, binding) =
            (installer.users_namespace(namespace), RoleBinding { metadata, role_ref, subjects });
        installer
            .object(&format!("{GROUP}.namespaces.{namespace}.{role}"), json!(binding))
            .after(&home);
    }
}

/// Kubernetes accepts a binding to a role that does not exist, and it then grants nothing.
pub(super) async fn check(
    answers: &Answers,
    changes: &ChangeSet,
    cluster: &Kubernetes,
) -> Vec<Finding> {
    let (identity, path) = (&answers.identity, KeyPath::dotted("identity"));
    let of_groups =
        identity.groups.iter().map(|(group, role)| (path.child("groups").child(group), role));
    let of_access = identity
        .access
        .iter()
        .map(|(key, it)| (path.child("access").child(key).child("role"), &it.role));
    let wanted =
        || changes.entries.iter().filter(|it| !matches!(it.action, Action::Delete | Action::Keep));
    let mut findings = Vec::new();
    for (key, role) in Vec::from_iter(of_groups.chain(of_access)) {
        let is_the_role = |it: &Entry| {
            it.document["kind"] == "ClusterRole" && it.document["metadata"]["name"] == **role
        };
        let binds_it =
            |it: &&Entry| it.address.group() == GROUP && it.document["roleRef"]["name"] == **role;
        if BUILT_IN_ROLES.contains(&role.as_str()) || wanted().any(is_the_role) {
            continue;
        }
        let is_new_cluster = changes.waits_for::<ApiServer>();
        if !is_new_cluster
            && !matches!(cluster.read(&format!("ClusterRole/{role}")).await, Ok(None))
        {
            continue;
        }
        let meant = BUILT_IN_ROLES
            .iter()
            .find(|it| strsim::damerau_levenshtein(it, &role.to_lowercase()) <= 1);
        let message = match is_new_cluster {
            true => format!("is {role}, which is not a built-in role of Kubernetes"),
            false => format!("is {role}, but the cluster has no such ClusterRole"),
        };
        // Any other role may be one that the user installs afterwards.
        let finding = match meant {
            Some(meant) if wanted().filter(binds_it).any(Entry::is_work) => {
                Finding::error(message, format!("did you mean {meant}?"))
            }
            _ => Finding::warning(message, "the group gets no access until that role exists"),
        };
        findings.push(finding.about(key.to_string()));
    }
    findings
}
