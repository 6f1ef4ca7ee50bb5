//! Implements EKS access policies as role bindings. The real service has its own authoriser.

use std::time::Duration;

use k8s_openapi::api::{
    core::v1::Namespace,
    rbac::v1::{ClusterRoleBinding, RoleBinding},
};
use kube::{
    Api, ResourceExt,
    api::{ListParams, Patch, PatchParams},
};
use serde_json::{Value, json};

use super::Backend;
use crate::settings::matches_wildcard;

/// The API server authorises from a cache, which a new binding takes a moment to reach.
const CACHE_DELAY: Duration = Duration::from_millis(200);

/// One of the built-in cluster roles, everywhere or in the namespaces that fit some patterns.
pub struct Grant {
    pub role: &'static str,
    pub namespaces: Option<Vec<String>>,
}

impl Backend {
    /// The groups whose members have this grant. They are bound to the role as needed.
    pub async fn groups_with(&self, grant: &Grant) -> anyhow::Result<Vec<String>> {
        if grant.role == "cluster-admin" && grant.namespaces.is_none() {
            return Ok(vec!["system:masters".into()]);
        }
        let (_, client) = self.running().await?;
        let name = format!("eks:access-policy:{}", grant.role);
        let apply = PatchParams::apply("eks");
        let mut groups = Vec::new();
        if let Some(patterns) = &grant.namespaces {
            let namespaces = Api::<Namespace>::all(client.clone());
            for namespace in namespaces.list(&ListParams::default()).await? {
                // A namespace that is being deleted refuses new bindings.
                let is_open = namespace.metadata.deletion_timestamp.is_none();
                let namespace = namespace.name_any();
                if is_open && patterns.iter().any(|it| matches_wildcard(it, &namespace)) {
                    let group = format!("{name}:{namespace}");
                    let binding = binding("RoleBinding", &name, grant.role, &group);
                    let bindings = Api::<RoleBinding>::namespaced(client.clone(), &namespace);
                    bindings.patch(&name, &apply, &binding).await?;
                    groups.push(group);
                }
            }
        } else {
            let binding = binding("ClusterRoleBinding", &name, grant.role, &name);
            let bindings = Api::<ClusterRoleBinding>::all(client);
            bindings.patch(&name, &apply, &binding).await?;
            groups.push(name);
        }
        tokio::time::sleep(CACHE_DELAY).await;
        Ok(groups)
    }
}

fn binding(kind: &str, name: &str, role: &str, group: &str) -> Patch<Value> {
    let api_group = "rbac.authorization.k8s.io";
    Patch::Apply(json!({
        "apiVersion": format!("{api_group}/v1"),
        "kind": kind,
        "metadata": {"name": name},
        "roleRef": {"apiGroup": api_group, "kind": "ClusterRole", "name": role},
        "subjects": [{"apiGroup": api_group, "kind": "Group", "name": group}],
    }))
}
