//! Small substitutes for the release manifests that keelup downloads. They have the releases' names
//! and types of object, but their CRDs accept any field, and their controllers do nothing.

use serde_json::{Value, json};

/// Each with the part of its variables' names that follows `KEELUP_`.
pub fn all() -> [(&'static str, String); 3] {
    let text = |objects: Vec<Value>| objects.iter().map(|it| format!("---\n{it}\n")).collect();
    [
        ("CERT_MANAGER", include_str!("cert-manager.yaml").to_owned()),
        ("GATEWAY_API", text(gateway_api())),
        ("FLUX", text(flux())),
    ]
}

fn definition(
    group: &str,
    version: &str,
    (kind, plural): (&str, &str),
    mut metadata: Value,
) -> Value {
    metadata["name"] = format!("{plural}.{group}").into();
    let schema = json!({ "openAPIV3Schema": { "type": "object", "x-kubernetes-preserve-unknown-fields": true } });
    let version = json!({ "name": version, "served": true, "storage": true, "subresources": { "status": {} }, "schema": schema });
    let scope = if kind.ends_with("Class") { "Cluster" } else { "Namespaced" };
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": metadata,
        "spec": { "group": group, "scope": scope, "names": { "kind": kind, "plural": plural }, "versions": [version] },
    })
}

fn gateway_api() -> Vec<Value> {
    let annotations = json!({
        "api-approved.kubernetes.io": "unapproved, a substitute",
        "gateway.networking.k8s.io/bundle-version": "v1.6.1",
        "gateway.networking.k8s.io/channel": "standard",
    });
    let kinds = [
        ("BackendTLSPolicy", "backendtlspolicies"),
        ("GRPCRoute", "grpcroutes"),
        ("Gateway", "gateways"),
        ("GatewayClass", "gatewayclasses"),
        ("HTTPRoute", "httproutes"),
        ("ReferenceGrant", "referencegrants"),
        ("TLSRoute", "tlsroutes"),
    ];
    kinds
        .map(|it| {
            definition("gateway.networking.k8s.io", "v1", it, json!({ "annotations": annotations }))
        })
        .into()
}

fn flux() -> Vec<Value> {
    const NAMESPACE: &str = "flux-system";
    let controllers = [
        ("source-controller", "source", "v1", ("GitRepository", "gitrepositories")),
        ("kustomize-controller", "kustomize", "v1", ("Kustomization", "kustomizations")),
        ("helm-controller", "helm", "v2", ("HelmRelease", "helmreleases")),
        ("image-reflector-controller", "image", "v1", ("ImagePolicy", "imagepolicies")),
    ];
    let mut all = vec![
        json!({ "apiVersion": "v1", "kind": "Namespace", "metadata": { "name": NAMESPACE } }),
        json!({
            "apiVersion": "networking.k8s.io/v1",
            "kind": "NetworkPolicy",
            "metadata": { "name": "allow-egress", "namespace": NAMESPACE },
            "spec": { "podSelector": {}, "policyTypes": ["Egress"], "egress": [{}] },
        }),
    ];
    for (name, group, version, kind) in controllers {
        let labels = json!({ "app.kubernetes.io/component": name });
        let metadata = json!({ "name": name, "namespace": NAMESPACE, "labels": labels });
        let security = json!({
            "allowPrivilegeEscalation": false,
            "capabilities": { "drop": ["ALL"] },
            "runAsNonRoot": true,
            "seccompProfile": { "type": "RuntimeDefault" },
        });
        let container = json!({ "name": "manager", "image": format!("ghcr.io/fluxcd/{name}:sandbox"), "securityContext": security });
        let pod = json!({ "serviceAccountName": name, "securityContext": { "fsGroup": 1337 }, "containers": [container] });
        let template = json!({ "metadata": { "labels": { "app": name } }, "spec": pod });
        all.extend([
            definition(
                &format!("{group}.toolkit.fluxcd.io"),
                version,
                kind,
                json!({ "labels": labels }),
            ),
            json!({ "apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata }),
            json!({
                "apiVersion": "apps/v1",
                "kind": "Deployment",
                "metadata": metadata,
                "spec": { "selector": { "matchLabels": { "app": name } }, "template": template },
            }),
        ]);
    }
    all
}
