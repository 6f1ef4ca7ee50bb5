//! Gives an identity provider's groups their roles in the cluster.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use k8s_openapi::api::rbac::v1::{ClusterRoleBinding, Subject};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde_json::{Value, json};

use super::Installer;
use super::parts::{RBAC_GROUP, role_ref};

pub fn install(installer: &mut Installer<'_>, groups_prefix: &str) {
    for (role, binding) in bindings(&installer.answers.identity.groups, groups_prefix) {
        installer.object(&format!("sign-in.binding.{role}"), binding);
    }
}

/// One binding for each role, by the role's name.
fn bindings(
    roles_of_groups: &IndexMap<String, String>,
    groups_prefix: &str,
) -> BTreeMap<String, Value> {
    let mut members = BTreeMap::<&str, Vec<Subject>>::new();
    for (group, role) in roles_of_groups {
        members.entry(role).or_default().push(Subject {
            api_group: Some(RBAC_GROUP.to_owned()),
            kind: "Group".to_owned(),
            name: format!("{groups_prefix}{group}"),
            namespace: None,
        });
    }
    let binding = |(role, subjects): (&str, Vec<Subject>)| {
        let metadata =
            ObjectMeta { name: Some(format!("keelup:sign-in:{role}")), ..Default::default() };
        let binding = ClusterRoleBinding {
            metadata,
            role_ref: role_ref("ClusterRole", role),
            subjects: Some(subjects),
        };
        (role.to_owned(), json!(binding))
    };
    members.into_iter().map(binding).collect()
}
