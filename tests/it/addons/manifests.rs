//! The user's own objects.

use std::fs;

use super::{BARE, NO_INGRESS, project};
use crate::support::offline::Offline;

const SECRET: &str = r#"
apiVersion: v1
kind: Secret
metadata:
  name: database
  namespace: shop
  resourceVersion: "7"
  annotations: { kubectl.kubernetes.io/last-applied-configuration: '{"password": "open-sesame"}' }
stringData: { password: open-sesame }
data: { user: b3Blbi1zZXNhbWU= }
"#;
/// In an order in which kubectl could not apply them.
const REST: &str = "
---
{ apiVersion: example.com/v1, kind: Shelf, metadata: { name: first }, size: 3 }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web, namespace: shop }
spec:
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      containers: [{ name: web, image: web, resources: { requests: { cpu: 0.5 } } }]
      volumes: [{ name: secret, secret: { secretName: database, defaultMode: 0440 } }]
---
apiVersion: v1
kind: List
items:
  - { apiVersion: v1, kind: Namespace, metadata: { name: shop } }
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: { name: orders, namespace: shop }
    spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: shelves.example.com }
spec:
  group: example.com
  scope: Namespaced
  names: { kind: Shelf, plural: shelves }
  versions: [{ name: v1, served: true, storage: true, schema: { openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true } } }]
---
";

#[test]
fn they_are_applied_compared_and_pruned_and_a_secret_never_shows() {
    let mut project = project(&[NO_INGRESS, "manifests=secret.yaml,rest.yaml"]);
    project.write("secret.yaml", SECRET);
    project.write("rest.yaml", &format!("\u{feff}{}", REST.replace('\n', "\r\n")));
    let mut printed = String::new();
    let mut run = |words: &str, code: i32| {
        let run = project.run(words).exits(code);
        printed += &format!("{run:?}");
        run
    };
    for words in [
        "render",
        "plan --documents --out saved.plan",
        "plan --output json",
        "plan --output markdown",
        "apply --yes",
        "plan --check",
    ] {
        run(words, 0);
    }
    let admin = project.admin();
    assert_eq!(admin.get("secret database -n shop")["data"]["password"], "b3Blbi1zZXNhbWU=");
    assert_eq!(admin.get("shelf first -n default")["size"], 3);
    assert_eq!(
        admin.get("deployment web -n shop")["spec"]["template"]["spec"]["volumes"][0]["secret"]["defaultMode"],
        0o440
    );

    project
        .write("secret.yaml", &SECRET.replace("password: open-sesame", "password: open-sesame-2"));
    admin.run("set image deployment/web web=other -n shop");
    assert_eq!(
        project.changes(),
        ["update manifests.deployment.shop.web", "update manifests.secret.shop.database"]
    );
    run("apply --yes", 0).says(&["rotates"]);
    run("plan --check", 0);
    printed += &admin.run("get configmaps -A -o json").stdout;
    project
        .state_files()
        .into_iter()
        .chain([project.folder.path().join("saved.plan")])
        .for_each(|it| printed += &String::from_utf8_lossy(&fs::read(it).unwrap()));
    assert!(!printed.contains("open-sesame") && !printed.contains("b3Blbi1zZXNhbWU"), "{printed}");

    // A file that is missing must not look as if its objects had been removed.
    fs::remove_file(project.folder.path().join("rest.yaml")).unwrap();
    project
        .without_writes(|| project.run("apply --yes --prune"))
        .exits(2)
        .says(&["rest.yaml, which cannot be read"]);
    project.set(&["manifests=secret.yaml"]);
    project.write(
        "secret.yaml",
        "{apiVersion: v2, kind: Secret, metadata: {name: a, namespace: nowhere}}",
    );
    project.assert_refused(2, &["does not serve in that apiVersion", "has no Namespace nowhere"]);

    project
        .set(&["manifests=null"])
        .run("apply --yes --prune")
        .exits(0)
        .says(&["the data on its volume"]);
    let admin = project.admin();
    assert_eq!(
        admin.run("get deployments,secrets,pvc -n shop -o name").stdout,
        "persistentvolumeclaim/orders\n"
    );
    project.run("destroy --yes --delete-data").exits(0);
    assert_eq!(admin.keelups_objects(), [""; 0]);
}

#[test]
fn a_bad_file_is_named_with_its_cause() {
    let offline = Offline::with(BARE);
    let map = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}";
    for (text, phrase) in [
        ("a: [", "is not YAML"),
        ("# nothing", "has no objects"),
        ("- a", "other than a Kubernetes object at position 1"),
        (
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: ../a}}",
            "other than a Kubernetes object",
        ),
        (&format!("{map}\n---\n{map}"), "repeats ConfigMap/default/a"),
        (&format!("{map}\n---\n").repeat(301), "past 300 objects"),
        (
            r#"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: "\x01"}}"#,
            "control character",
        ),
        (
            "{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {key: hunter2!}}",
            "data.key is not base64",
        ),
        (
            "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {pin: 4711}}",
            "stringData.pin is not text",
        ),
    ] {
        offline.write("own.yaml", text);
        for command in ["validate", "render", "plan --offline"] {
            let run = offline
                .run(&format!("{command} a.yaml --set manifests=own.yaml"))
                .exits(2)
                .says(&["own.yaml", phrase]);
            assert!(
                !format!("{run:?}").contains("hunter2") && !format!("{run:?}").contains("4711"),
                "{run:?}"
            );
        }
    }
    offline.write("own.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: traefik}}");
    offline
        .run("plan --offline a.yaml --set manifests=own.yaml")
        .exits(2)
        .says(&["patch ingress.namespace instead"]);
}
