//! The encrypted gp3 storage class of an EKS cluster.

use serde_json::{Value, json};

use super::Installer;

pub const ADDRESS: &str = "storage.class";
pub const NAME: &str = "gp3";
pub const DRIVER: &str = "ebs.csi.aws.com";
const DEFAULT_ANNOTATION: &str = "storageclass.kubernetes.io/is-default-class";

pub fn is_default(class: &Value) -> bool {
    class["metadata"]["annotations"][DEFAULT_ANNOTATION] == "true"
}

/// A class's parameters cannot change, so `tags` has only those that never do.
pub fn install(installer: &mut Installer<'_>, is_default: bool, tags: &[(&str, String)]) {
    let mut parameters = json!({ "type": "gp3", "encrypted": "true" });
    for (number, (key, value)) in (1..).zip(tags) {
        parameters[format!("tagSpecification_{number}")] = format!("{key}={value}").into();
    }
    let class = json!({
        "apiVersion": "storage.k8s.io/v1",
        "kind": "StorageClass",
        "metadata": { "name": NAME, "annotations": { DEFAULT_ANNOTATION: is_default.to_string() } },
        "provisioner": DRIVER,
        "parameters": parameters,
        "reclaimPolicy": "Delete",
        // So that a volume is created in the zone where its pod is scheduled.
        "volumeBindingMode": "WaitForFirstConsumer",
        "allowVolumeExpansion": true,
    });
    installer.object(ADDRESS, class);
}
