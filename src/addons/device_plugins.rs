//! The device plugins through which pods ask for a GPU or a Neuron chip.

use serde_json::{Value, json};

use super::parts::{App, READ, StringMap, rule};
use super::pins::{PINS, mirrored};
use super::{Installer, Manifest, StagedManifests};
use crate::answers::Accelerator;

/// The node label that selects the pools for a plugin. Its value is [`vendor`].
pub const NODE_LABEL: &str = "keelup/device-plugin";
/// They mount the node's folders, which a `restricted` namespace does not allow.
const NAMESPACE: &str = "kube-system";
const SOCKETS: (&str, &str) = ("sockets", "/var/lib/kubelet/device-plugins");

pub fn vendor(accelerator: Accelerator) -> &'static str {
    match accelerator {
        Accelerator::Nvidia => "nvidia",
        Accelerator::Neuron => "neuron",
    }
}

/// The address prefix of a plugin's objects.
pub fn group(accelerator: Accelerator) -> String {
    format!("devices.{}", vendor(accelerator))
}

pub fn install(installer: &mut Installer<'_>, accelerator: Accelerator) {
    let name = format!("{}-device-plugin", vendor(accelerator));
    let (app, images) = (App { name: &name, namespace: NAMESPACE }, &installer.answers.images);
    let (prerequisites, pod) = match accelerator {
        Accelerator::Nvidia => {
            let mut pod = pod(&name, &mirrored(&PINS.nvidia_device_plugin, images), &[SOCKETS]);
            pod["automountServiceAccountToken"] = false.into();
            (Vec::new(), pod)
        }
        Accelerator::Neuron => {
            let image = mirrored(&PINS.neuron_device_plugin, images);
            let mut pod = pod(&name, &image, &[SOCKETS, ("run", "/run")]);
            pod["serviceAccountName"] = name.as_str().into();
            pod["containers"][0]["env"] = json!([
                { "name": "KUBECONFIG", "value": "/etc/kubernetes/kubelet.conf" },
                { "name": "NODE_NAME", "valueFrom": { "fieldRef": { "apiVersion": "v1", "fieldPath": "spec.nodeName" } } },
            ]);
            let rules = vec![
                rule("", &["nodes", "pods"], READ),
                rule("", &["events"], &["create", "patch"]),
                rule("", &["nodes/status", "pods"], &["patch", "update"]),
            ];
            (app.account(StringMap::new(), rules), pod)
        }
    };
    let mut daemon_set = json!({
        "apiVersion": "apps/v1",
        "kind": "DaemonSet",
        "metadata": app.metadata(StringMap::new()),
        "spec": { "selector": app.selector(), "template": { "metadata": { "labels": app.labels() }, "spec": pod } },
    });
    daemon_set["spec"]["template"]["spec"]["nodeSelector"] =
        json!({ NODE_LABEL: vendor(accelerator) });
    let workload = vec![Manifest::new("daemon-set", daemon_set)];
    installer.addon(
        &group(accelerator),
        StagedManifests { prerequisites, services: Vec::new(), workload },
        &[],
        &[],
    );
}

/// `folders` has a volume's name and its path, which is the same on the node and in the pod.
fn pod(name: &str, image: &str, folders: &[(&str, &str)]) -> Value {
    let mounts = folders.iter().map(|(name, path)| json!({ "name": name, "mountPath": path }));
    let volumes =
        folders.iter().map(|(name, path)| json!({ "name": name, "hostPath": { "path": path } }));
    json!({
        "priorityClassName": "system-node-critical",
        // The node label already says where it belongs, whatever taints the pool has.
        "tolerations": [{ "operator": "Exists" }],
        "containers": [{
            "name": name,
            "image": image,
            "securityContext": { "allowPrivilegeEscalation": false, "capabilities": { "drop": ["ALL"] } },
            "terminationMessagePolicy": "FallbackToLogsOnError",
            "volumeMounts": Vec::from_iter(mounts),
        }],
        "volumes": Vec::from_iter(volumes),
    })
}
