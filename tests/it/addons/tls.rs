//! Where cert-manager comes from, and what keeps it.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{NO_INGRESS, TLS, ZONE, object, project};
use crate::support::keelup::{Project, wait_until};

const MANIFEST: &str = include_str!("../../../src/sandbox/cert-manager.yaml");

fn tls_alone() -> Project {
    project(&[ZONE, TLS, NO_INGRESS, "dns.external_dns.enabled=false"])
}

/// The sandbox calls no webhook, so a policy words the refusal of one that is not trusted yet.
fn untrusted_webhook() -> [Value; 2] {
    let rule = json!({ "apiGroups": ["cert-manager.io"], "apiVersions": ["*"], "operations": ["*"], "resources": ["*"] });
    let message = "failed calling webhook: x509: certificate signed by unknown authority";
    let policy = json!({
        "matchConstraints": { "resourceRules": [rule] },
        "validations": [{ "expression": "false", "message": message }],
    });
    let binding = json!({ "policyName": "webhook", "validationActions": ["Deny"] });
    [("ValidatingAdmissionPolicy", policy), ("ValidatingAdmissionPolicyBinding", binding)].map(
        |(kind, spec)| {
            object("admissionregistration.k8s.io/v1", kind, "webhook", json!({ "spec": spec }))
        },
    )
}

#[test]
fn the_manifest_is_verified_and_cached_and_the_issuer_waits_for_the_webhook() {
    let mut project = tls_alone();
    project.admin().create(&untrusted_webhook());
    let wrong = format!("tls.cert_manager.sha256={}", "ab".repeat(32));
    project.set(&[&wrong]).assert_refused(2, &["has the SHA-256", "tls.cert_manager"]);

    // cert-manager/cert-manager 2908
    let running = project.set(&["tls.cert_manager.sha256=null"]).start("apply --yes");
    running.wait_for("x509");
    project.admin().run("delete validatingadmissionpolicybinding webhook");
    running.finish().exits(0);

    project.set(&["tls.cert_manager.url=https://127.0.0.1:1/cert-manager.yaml"]);
    project.run("plan --check").exits(0);
    project.lose_local_state();
    project.assert_refused(1, &["cannot be read", "tls.cert_manager.file"]);

    let saved = MANIFEST.replace('\n', "\r\n");
    let (file, sum) = (project.write("saved.yaml", &saved), hex::encode(Sha256::digest(&saved)));
    project.set(&[&format!("tls.cert_manager={{url: null, file: {file}, sha256: {sum}}}")]);
    project.run("plan --check").exits(0);

    // Deleting the definitions would delete this too.
    let spec =
        json!({ "spec": { "issuerRef": { "kind": "ClusterIssuer", "name": "letsencrypt" } } });
    project.admin().create(&[object("cert-manager.io/v1", "Certificate", "default/theirs", spec)]);
    project.run("destroy --yes").says(&["what Certificate/default/theirs needs"]);
    project.admin().get("certificate/theirs clusterissuer/letsencrypt");
    project.admin().get("deployment cert-manager -n cert-manager");

    project.admin().run("delete certificate theirs");
    project.run("destroy --yes").exits(0);
    assert_eq!(project.admin().keelups_objects(), [""; 0]);
}

#[test]
fn a_cert_manager_that_is_there_is_used_and_stays() {
    let mut project = tls_alone();
    project.set(&["tls.cert_manager.install=false"]);
    project.assert_refused(2, &["does not serve clusterissuers"]);

    let theirs = MANIFEST.replace("$(POD_NAMESPACE)", "kube-public");
    let admin = project.admin();
    admin.run(&format!("create -f {}", project.write("theirs.yaml", &theirs)));
    wait_until("the new API", || {
        admin.run("get --raw /apis").stdout.contains("\"cert-manager.io\"")
    });
    project.export("KEY", "{}").set(&["tls.cert_manager=null", "tls.solver.google.key={env: KEY}"]);
    let changes = ["create cluster.build-info", "create tls.issuer", "create tls.solver.secret"];
    assert_eq!(project.changes(), changes);
    project.apply();
    project.admin().get("secret keelup-dns01 -n kube-public");

    project.run("destroy --yes").exits(0);
    assert_eq!(project.admin().get("clusterissuers")["items"], json!([]));
    project.admin().get("deployment cert-manager -n cert-manager");
}

#[test]
fn an_object_of_any_kind_is_applied_compared_pruned_and_destroyed() {
    let mut project = tls_alone();
    let use_manifest = |project: &mut Project, text: &str| {
        let (file, sum) = (project.write("own.yaml", text), hex::encode(Sha256::digest(text)));
        project.set(&[&format!("tls.cert_manager={{file: {file}, sha256: {sum}}}")]);
    };
    let scaler = |version: &str| {
        let spec = json!({ "scaleTargetRef": { "apiVersion": "apps/v1", "kind": "Deployment", "name": "none" }, "maxReplicas": 2 });
        object(
            &format!("autoscaling/{version}"),
            "HorizontalPodAutoscaler",
            "cert-manager/usual",
            json!({ "spec": spec }),
        )
    };
    let definition = json!({ "spec": {
     "group": "example.com", "scope": "Cluster", "names": { "kind": "Redis", "plural": "redis" },
     "versions": [{ "name": "v1", "served": true, "storage": true, "schema": { "openAPIV3Schema": { "type": "object" } } }],
    }});
    let definition = object(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        "redis.example.com",
        definition,
    );
    let irregular = object("example.com/v1", "Redis", "cache", json!({}));
    let manifest = |objects: &[&Value]| {
        objects.iter().fold(MANIFEST.to_owned(), |text, it| format!("{text}\n---\n{it}\n"))
    };
    let class =
        object("scheduling.k8s.io/v1", "PriorityClass", "certificates", json!({ "value": 7 }));
    let limits = object(
        "v1",
        "LimitRange",
        "cert-manager/usual",
        json!({ "spec": { "limits": [{ "type": "PersistentVolumeClaim", "max": { "storage": "8Gi" } }] } }),
    );
    use_manifest(
        &mut project,
        &manifest(&[&class, &limits, &scaler("v1"), &definition, &irregular]),
    );
    project.apply();
    project.lose_local_state();
    project.assert_settled();
    let found = |project: &Project| {
        let words =
            "get priorityclasses,limitranges -A -l app.kubernetes.io/managed-by=keelup -o name";
        project.admin().run(words).stdout
    };
    assert_eq!(found(&project).lines().count(), 2);

    use_manifest(&mut project, &manifest(&[&limits, &scaler("v2"), &definition, &irregular]));
    project
        .run("apply --yes --prune --replace tls.cert-manager.horizontalpodautoscaler.usual")
        .exits(0);
    project.admin().get("redis.example.com/cache hpa/usual -n cert-manager");
    assert_eq!(found(&project), "limitrange/usual\n");
    project.assert_settled();

    project.run("destroy --yes").exits(0);
    assert_eq!((found(&project), project.admin().keelups_objects()), (String::new(), Vec::new()));
}
