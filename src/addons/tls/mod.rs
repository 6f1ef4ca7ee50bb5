//! cert-manager, an issuer for Let's Encrypt, and the certificate that the ingress falls back on.

mod issuer;
mod release;

use serde_json::{Value, json};

use super::parts::{App, texts};
use crate::answers::Answers;
pub use issuer::{Prover, SOLVER_ACCOUNT, issuer, solver_name, solver_parts};
pub use release::{
    WORKLOAD_IDENTITY_LABEL, adapt, elect_in_own_namespace, is_shadowed, uses_workload_identity,
};

/// Also the name of its Secret.
pub const CERTIFICATE: &str = "keelup-wildcard";

/// Where a cert-manager is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Installation {
    pub namespace: String,
    /// The controller's service account.
    pub account: String,
    /// Where it looks for the Secrets and service accounts that a ClusterIssuer names.
    pub issuers_namespace: String,
}

/// As the release manifest has it.
impl Default for Installation {
    fn default() -> Self {
        let name = || "cert-manager".to_owned();
        Self { namespace: name(), account: name(), issuers_namespace: name() }
    }
}

impl Installation {
    /// What the controller's Deployment says, if that is what `object` is.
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

/// Empty until cert-manager fills it. keelup makes it so that it is known, and goes, with the rest.
pub fn secret(namespace: &str) -> Value {
    App { name: CERTIFICATE, namespace }.secret([])
}

pub fn certificate(answers: &Answers, namespace: &str) -> Value {
    // The real one may be a day away. With none, OpenShift's router cannot start, and Traefik
    // breaks off every handshake.
    let stopgap = texts([("cert-manager.io/issue-temporary-certificate", "true")]);
    // cert-manager does not notice another ACME server, but it orders anew for another kind of key.
    let mut key = json!({ "rotationPolicy": "Always" });
    if answers.tls.staging {
        key["algorithm"] = "ECDSA".into();
    }
    json!({
        "apiVersion": "cert-manager.io/v1",
        "kind": "Certificate",
        "metadata": App { name: CERTIFICATE, namespace }.metadata(stopgap),
        "spec": {
            "secretName": CERTIFICATE,
            "privateKey": key,
            "dnsNames": answers.certificate_names(),
            "issuerRef": { "group": "cert-manager.io", "kind": "ClusterIssuer", "name": answers.tls.issuer },
        },
    })
}
