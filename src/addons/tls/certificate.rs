//! The wildcard certificate, and the Secret that holds it.

use serde_json::{Value, json};

use crate::addons::parts::{App, texts};
use crate::answers::Answers;

/// Also the name of its Secret.
pub const CERTIFICATE: &str = "keelup-wildcard";

/// Empty until cert-manager fills it. keelup creates it so that it is tracked and deleted with the
/// rest.
pub fn secret(namespace: &str) -> Value {
    App { name: CERTIFICATE, namespace }.secret([])
}

pub fn certificate(answers: &Answers, namespace: &str) -> Value {
    // Issuing may take a day. Without a certificate, OpenShift's router cannot start, and Traefik
    // aborts every TLS handshake.
    let stopgap = texts([("cert-manager.io/issue-temporary-certificate", "true")]);
    // cert-manager does not reissue when the ACME server changes, but does when the key algorithm
    // does.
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
