//! Shared building blocks for add-on manifests: metadata, RBAC and namespaces.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{ConfigMap, Namespace, Secret, ServiceAccount};
use k8s_openapi::api::rbac::v1::{
    ClusterRole, ClusterRoleBinding, PolicyRule, Role, RoleBinding, RoleRef, Subject,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, ObjectMeta};
use serde_json::{Value, json};

use super::Manifest;
use crate::answers;

pub(super) const READ: &[&str] = &["get", "list", "watch"];
pub(super) const WATCH: &[&str] = &["list", "watch"];
pub(super) const RBAC_GROUP: &str = "rbac.authorization.k8s.io";
pub(super) const RESTRICTED: (&str, &str) = ("pod-security.kubernetes.io/enforce", "restricted");
pub(super) const BUILT_IN_NAMESPACES: [&str; 4] =
    ["default", "kube-node-lease", "kube-public", "kube-system"];

pub type StringMap = BTreeMap<String, String>;

pub(super) fn texts<const N: usize>(pairs: [(&str, &str); N]) -> StringMap {
    pairs.into_iter().map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
}

pub(super) fn list(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| (*word).to_owned()).collect()
}

/// The server drops an empty list or map, so a manifest has none.
pub(super) fn unless_empty<T: Default + PartialEq>(all: T) -> Option<T> {
    (all != T::default()).then_some(all)
}

/// Kubernetes would expand `$(NAME)` in an argument or a variable.
pub(super) fn verbatim(text: &str) -> String {
    text.replace('$', "$$")
}

pub(super) fn rule(group: &str, resources: &[&str], verbs: &[&str]) -> PolicyRule {
    PolicyRule {
        api_groups: Some(list(&[group])),
        resources: Some(list(resources)),
        verbs: list(verbs),
        ..Default::default()
    }
}

pub(super) fn rule_for_one(name: &str, rule: PolicyRule) -> PolicyRule {
    PolicyRule { resource_names: Some(list(&[name])), ..rule }
}

pub(super) fn role_ref(kind: &str, name: &str) -> RoleRef {
    RoleRef { api_group: RBAC_GROUP.to_owned(), kind: kind.to_owned(), name: name.to_owned() }
}

/// The namespace that an add-on is put in.
pub enum AddonNamespace {
    Own {
        name: String,
        manifest: Value,
    },
    /// An existing namespace, named by the answer at this key.
    Given {
        name: String,
        answer: &'static str,
    },
    BuiltIn,
}

impl AddonNamespace {
    pub(super) fn new(
        name: &str,
        (is_own, answer): (bool, &'static str),
        more_labels: StringMap,
    ) -> Self {
        let name = name.to_owned();
        if BUILT_IN_NAMESPACES.contains(&name.as_str()) {
            return Self::BuiltIn;
        }
        if !is_own {
            return Self::Given { name, answer };
        }
        let labels = Some(texts([RESTRICTED]).into_iter().chain(more_labels).collect());
        let metadata = ObjectMeta { name: Some(name.clone()), labels, ..Default::default() };
        Self::Own { name, manifest: json!(Namespace { metadata, ..Default::default() }) }
    }
}

/// An application whose objects all share its name.
#[derive(Clone, Copy)]
pub(super) struct App<'a> {
    pub name: &'a str,
    pub namespace: &'a str,
}

impl App<'_> {
    /// `namespace/name`, the form that command-line flags take.
    pub fn path(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }

    pub fn labels(&self) -> StringMap {
        texts([("app.kubernetes.io/name", self.name)])
    }

    pub fn selector(&self) -> LabelSelector {
        LabelSelector { match_labels: Some(self.labels()), ..Default::default() }
    }

    pub fn cluster_wide(&self) -> ObjectMeta {
        let (name, labels) = (Some(self.name.to_owned()), Some(self.labels()));
        ObjectMeta { name, labels, ..Default::default() }
    }

    pub fn metadata(&self, annotations: StringMap) -> ObjectMeta {
        let (namespace, annotations) = (Some(self.namespace.to_owned()), unless_empty(annotations));
        ObjectMeta { namespace, annotations, ..self.cluster_wide() }
    }

    pub fn config_map(&self, data: StringMap) -> Manifest {
        let (metadata, data) = (self.metadata(StringMap::new()), unless_empty(data));
        Manifest::new("config", ConfigMap { metadata, data, ..Default::default() })
    }

    /// Each value stays a reference until the moment it is sent.
    pub fn secret<'s>(
        &self,
        values: impl IntoIterator<Item = (&'s str, &'s answers::Secret)>,
    ) -> Value {
        let mut secret =
            json!(Secret { metadata: self.metadata(StringMap::new()), ..Default::default() });
        for (key, reference) in values {
            secret["data"][key] = json!(reference);
        }
        secret
    }

    pub fn service_account(&self, annotations: StringMap) -> Manifest {
        let account = ServiceAccount { metadata: self.metadata(annotations), ..Default::default() };
        Manifest::new("service-account", account)
    }

    /// A service account with these cluster-wide permissions.
    pub fn account(&self, annotations: StringMap, rules: Vec<PolicyRule>) -> Vec<Manifest> {
        [self.service_account(annotations)]
            .into_iter()
            .chain(self.cluster_rights(*self, rules))
            .collect()
    }

    /// Grants the service account of `holder` these permissions in every namespace.
    pub fn cluster_rights(&self, holder: App<'_>, rules: Vec<PolicyRule>) -> [Manifest; 2] {
        let role = ClusterRole {
            metadata: self.cluster_wide(),
            rules: unless_empty(rules),
            ..Default::default()
        };
        [Manifest::new("cluster-role", role), self.cluster_binding(holder, self.name)]
    }

    pub fn cluster_binding(&self, holder: App<'_>, role: &str) -> Manifest {
        let binding = ClusterRoleBinding {
            metadata: self.cluster_wide(),
            role_ref: role_ref("ClusterRole", role),
            subjects: Some(vec![holder.subject()]),
        };
        Manifest::new("cluster-role-binding", binding)
    }

    /// Grants the service account of `holder` these permissions in this namespace.
    pub fn local_rights(&self, holder: App<'_>, rules: Vec<PolicyRule>) -> [Manifest; 2] {
        let role = Role { metadata: self.metadata(StringMap::new()), rules: Some(rules) };
        [Manifest::new("role", role), self.binding(holder, role_ref("Role", self.name))]
    }

    /// Lets its pods set their own non-root UID on OpenShift.
    pub fn own_user_permit(&self) -> Manifest {
        let permit = App { name: &format!("{}-nonroot", self.name), ..*self };
        let role = role_ref("ClusterRole", "system:openshift:scc:nonroot-v2");
        permit.binding(*self, role).named("nonroot-binding")
    }

    fn binding(&self, holder: App<'_>, role_ref: RoleRef) -> Manifest {
        let (metadata, subjects) = (self.metadata(StringMap::new()), Some(vec![holder.subject()]));
        Manifest::new("role-binding", RoleBinding { metadata, role_ref, subjects })
    }

    fn subject(&self) -> Subject {
        Subject {
            kind: "ServiceAccount".to_owned(),
            name: self.name.to_owned(),
            namespace: Some(self.namespace.to_owned()),
            api_group: None,
        }
    }
}
