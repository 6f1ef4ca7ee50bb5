//! Sends an add-on's calls through ROSA's proxy, which OpenShift does only for its own components.

use k8s_openapi::api::core::v1::EnvVar;
use serde_json::{Value, json};

use super::StagedManifests;
use super::parts::{App, StringMap, verbatim};
use super::pods::variable;
use crate::answers::Rosa;

const BUNDLE: &str = "trusted-ca";
const BUNDLE_FOLDER: &str = "/etc/keelup/trusted-ca";
const BUNDLE_KEY: &str = "ca-bundle.crt";

/// Adds the proxy settings to the Deployments of `addon` that `calls_out` selects.
pub fn route(addon: &mut StagedManifests, rosa: &Rosa, calls_out: impl Fn(&Value) -> bool) {
    let deployments = addon.workload.iter_mut().map(|it| &mut it.object);
    for deployment in deployments.filter(|it| it["kind"] == "Deployment" && calls_out(it)) {
        let [name, namespace] = ["name", "namespace"]
            .map(|key| deployment["metadata"][key].as_str().unwrap_or_default().to_owned());
        let Some(pod) = deployment.pointer_mut("/spec/template/spec") else { continue };
        let mut variables = variables(rosa);
        if rosa.proxy.trust_bundle_file.is_some() {
            let bundle = App { name: &format!("{name}-{BUNDLE}"), namespace: &namespace };
            // OpenShift fills it with the public CAs and the proxy's CA.
            let mut config_map = bundle.config_map(StringMap::new()).named(BUNDLE);
            config_map.object["metadata"]["labels"]["config.openshift.io/inject-trusted-cabundle"] =
                "true".into();
            addon.prerequisites.push(config_map);
            // Naming the key keeps the pod from starting until the bundle is injected.
            let items = json!([{ "key": BUNDLE_KEY, "path": BUNDLE_KEY }]);
            append(
                &mut pod["volumes"],
                json!({ "name": BUNDLE, "configMap": { "name": bundle.name, "items": items } }),
            );
            append(
                &mut pod["containers"][0]["volumeMounts"],
                json!({ "name": BUNDLE, "mountPath": BUNDLE_FOLDER, "readOnly": true }),
            );
            variables.push(variable("SSL_CERT_FILE", format!("{BUNDLE_FOLDER}/{BUNDLE_KEY}")));
        }
        variables.into_iter().for_each(|it| append(&mut pod["containers"][0]["env"], json!(it)));
    }
}

fn variables(rosa: &Rosa) -> Vec<EnvVar> {
    let (proxy, network) = (&rosa.proxy, &rosa.network);
    let machines = network.machine_cidr.or(network.subnets.is_none().then_some(network.cidr));
    let ranges = [network.service_cidr, network.pod_cidr]
        .into_iter()
        .chain(machines)
        .map(|it| it.to_string());
    let names = [".cluster.local", ".svc", "localhost", "127.0.0.1"].map(str::to_owned);
    let direct =
        Vec::from_iter(names.into_iter().chain(ranges).chain(proxy.no_proxy.clone())).join(",");
    let all = [
        ("HTTP_PROXY", proxy.http.as_ref()),
        ("HTTPS_PROXY", proxy.https.as_ref()),
        ("NO_PROXY", Some(&direct)),
    ];
    all.into_iter().filter_map(|(name, value)| Some(variable(name, verbatim(value?)))).collect()
}

/// Appends `item`, unless the user's settings already added one with the same name.
fn append(list: &mut Value, item: Value) {
    match list {
        Value::Array(all) if all.iter().any(|it| it["name"] == item["name"]) => {}
        Value::Array(all) => all.push(item),
        _ => *list = json!([item]),
    }
}
