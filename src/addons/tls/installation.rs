//! Where a cert-manager runs, as its Deployment says.

use serde_json::Value;

/// The namespaces and service account of an installed cert-manager.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Installation {
    pub namespace: String,
    /// The controller's service account.
    pub account: String,
    /// Where it looks for the Secrets and service accounts that a ClusterIssuer names.
    pub issuers_namespace: String,
}

/// The values in the upstream release manifest.
impl Default for Installation {
    fn default() -> Self {
        let name = || "cert-manager".to_owned();
        Self { namespace: name(), account: name(), issuers_namespace: name() }
    }
}

impl Installation {
    /// Reads it from `object`. None unless that is the controller's Deployment.
    pub fn of(object: &Value) -> Option<Self> {
        let labels = &object["metadata"]["labels"];
        let is_controller = object["kind"] == "Deployment"
            && labels["app.kubernetes.io/name"] == "cert-manager"
            && labels["app.kubernetes.io/component"] == "controller";
        let namespace = object["metadata"]["namespace"].as_str().filter(|_| is_controller)?;
        let pod = &object["spec"]["template"]["spec"];
        let mut args = pod["containers"][0]["args"].as_array().into_iter().flatten();
        let chosen = args.find_map(|it| it.as_str()?.strip_prefix("--cluster-resource-namespace="));
        Some(Self {
            namespace: namespace.to_owned(),
            account: pod["serviceAccountName"].as_str().unwrap_or("default").to_owned(),
            issuers_namespace: chosen
                .filter(|it| !it.starts_with('$'))
                .unwrap_or(namespace)
                .to_owned(),
        })
    }
}
