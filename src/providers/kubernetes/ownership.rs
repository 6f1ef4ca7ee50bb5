//! The ownership labels and annotations of keelup and of other tools.

use serde_json::{Value, json};

use super::projection::MANAGER;
use super::{Kubernetes, each};
use crate::engine::{Address, Owner};

pub(super) const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
pub(super) const CLUSTER: &str = "keelup/cluster";
pub(super) const ADDRESS: &str = "keelup/address";
/// A digest of the manifest that was last applied.
pub(super) const DIGEST: &str = "keelup/digest";
/// New each time that a Secret is applied, so that the pods which read it can be restarted.
pub(super) const REVISION: &str = "keelup/revision";

pub(super) fn annotation<'a>(object: &'a Value, key: &str) -> Option<&'a str> {
    object["metadata"]["annotations"][key].as_str()
}

pub(super) fn annotate(object: &mut Value, key: &str, value: &str) {
    put(object, "annotations", key, value);
}

/// A patch may have put anything where the map should be.
fn put(object: &mut Value, map: &str, key: &str, value: &str) {
    let map = &mut object["metadata"][map];
    if !map.is_object() {
        *map = json!({});
    }
    map[key] = value.into();
}

pub(super) fn remove_annotations(object: &mut Value, keys: &[&str]) {
    if let Some(Value::Object(annotations)) = object.pointer_mut("/metadata/annotations") {
        annotations.retain(|key, _| !keys.contains(&key.as_str()));
    }
}

pub(super) fn mark(object: &mut Value, cluster_mark: &str, address: &str) {
    put(object, "labels", MANAGED_BY, MANAGER);
    annotate(object, CLUSTER, cluster_mark);
    annotate(object, ADDRESS, address);
}

impl Kubernetes {
    pub fn owner_of(&self, object: &Value) -> Owner {
        match annotation(object, ADDRESS) {
            Some(address) if annotation(object, CLUSTER) == Some(&self.mark) => {
                Owner::Keelup(Address::new(address))
            }
            _ => Owner::Other,
        }
    }
}

/// Who manages an object that is not this cluster's, going by the most specific evidence.
pub fn manager_of(object: &Value) -> Option<String> {
    const SIGNS: [(&str, &str); 7] = [
        (CLUSTER, "keelup, for"),
        ("helm.toolkit.fluxcd.io/name", "Flux, in the HelmRelease"),
        ("kustomize.toolkit.fluxcd.io/name", "Flux, in the Kustomization"),
        ("argocd.argoproj.io/tracking-id", "Argo CD, as"),
        ("argocd.argoproj.io/instance", "Argo CD, in the application"),
        ("meta.helm.sh/release-name", "Helm, in the release"),
        ("addonmanager.kubernetes.io/mode", "the cluster's add-on manager, in the mode"),
    ];
    let metadata = &object["metadata"];
    let by_sign = SIGNS.iter().find_map(|(key, tool)| {
        Some(format!("{tool} {}", annotation(object, key).or(metadata["labels"][key].as_str())?))
    });
    let by_parent = || {
        let parent = each(&metadata["ownerReferences"]).next()?;
        Some(format!("the {} {}", parent["kind"].as_str()?, parent["name"].as_str()?))
    };
    let by_name = || {
        let first_writer = metadata["managedFields"][0]["manager"].as_str();
        metadata["labels"][MANAGED_BY].as_str().or(first_writer).map(str::to_owned)
    };
    by_sign.or_else(by_parent).or_else(by_name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_specific_evidence_names_the_manager() {
        let mut object = json!({"metadata": {"managedFields": [{"manager": "kubectl-create"}]}});
        assert_eq!(manager_of(&object).unwrap(), "kubectl-create");
        object["metadata"]["labels"] = json!({ MANAGED_BY: "Terraform" });
        assert_eq!(manager_of(&object).unwrap(), "Terraform");
        annotate(&mut object, "meta.helm.sh/release-name", "dns");
        assert_eq!(manager_of(&object).unwrap(), "Helm, in the release dns");
        object["metadata"]["labels"]["helm.toolkit.fluxcd.io/name"] = "edge".into();
        assert_eq!(manager_of(&object).unwrap(), "Flux, in the HelmRelease edge");
    }
}
