//! Read access to the objects in a cluster, as RBAC.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::answers::{Answers, Target};
use crate::providers::kubernetes::types::*;
use crate::providers::kubernetes::{ALWAYS_LISTED, Object, Type};
use crate::targets::offline;

const RBAC: &str = "rbac.authorization.k8s.io";
const NAME: &str = "keelup-reader";
const GROUP: &str = "keelup-readers";

/// One rule for each API group.
pub fn rules<'a>(types: impl IntoIterator<Item = Type<'a>>, verbs: &[&str]) -> Vec<Value> {
    let mut by_group = BTreeMap::<&str, BTreeSet<String>>::new();
    for of in types {
        by_group.entry(of.group).or_default().insert(of.plural());
    }
    let rule = |(group, all)| json!({ "apiGroups": [group], "resources": all, "verbs": verbs });
    by_group.into_iter().map(rule).collect()
}

/// The types in the releases that the answers may install. `permissions` reads no manifest.
pub fn release_types(answers: &Answers) -> Vec<Type<'static>> {
    let (has_flux, has_gateway) = (answers.gitops.url.is_some(), answers.ingress.gateway_api);
    let mut types = Vec::new();
    // These two use nearly every one of them.
    types.extend(
        ALWAYS_LISTED.into_iter().filter(|it| (answers.tls.enabled || has_flux) && *it != ROUTER),
    );
    types.extend([NETWORK_POLICY, RESOURCE_QUOTA].into_iter().filter(|_| has_flux));
    types.extend(
        [DEFINITION, ADMISSION_POLICY, ADMISSION_POLICY_BINDING]
            .into_iter()
            .filter(|_| has_gateway),
    );
    types
}

/// What every command reads, apart from Secrets.
pub fn read_rules(answers: &Answers) -> Vec<Value> {
    let objects = offline(answers).1.documents::<Object>();
    // Every run lists every type, in case earlier answers created one.
    let types = (ALWAYS_LISTED.into_iter().chain([CHALLENGE, EVENT, ISSUER, LEASE, NODE, POD]))
        .chain([CRON_JOB, CSI_DRIVER, DAEMON_SET, STORAGE_CLASS])
        .chain(objects.iter().filter_map(Type::of_manifest))
        .chain(release_types(answers))
        .chain(GATEWAY_TYPES.into_iter().filter(|_| answers.ingress.gateway_api))
        .chain(FLUX_TYPES.into_iter().filter(|_| answers.gitops.url.is_some()))
        .filter(|it| *it != SECRET);
    let mut all = rules(types, &["get", "list"]);
    all.push(json!({ "nonResourceURLs": ["/.well-known/openid-configuration"], "verbs": ["get"] }));
    all
}

/// A role that can only read, bound to whom a read-only job signs in as: a group on EKS, which an
/// access entry puts it in, and elsewhere a service account.
pub fn reader_objects(answers: &Answers) -> Value {
    let object = |api_version: &str, kind: &str, mut rest: Value| {
        (rest["apiVersion"], rest["kind"]) = (api_version.into(), kind.into());
        rest["metadata"]["name"] = NAME.into();
        rest
    };
    let rbac = format!("{RBAC}/v1");
    let mut items = vec![object(&rbac, "ClusterRole", json!({ "rules": read_rules(answers) }))];
    let subject = match answers.target {
        Target::Eks(_) => json!({ "apiGroup": RBAC, "kind": "Group", "name": GROUP }),
        Target::Aks(_) | Target::Existing(_) | Target::Rosa(_) => {
            // In a namespace of its own, since whoever can start a pod there can act as it.
            items.push(object("v1", "Namespace", json!({})));
            items.push(object(
                "v1",
                "ServiceAccount",
                json!({ "metadata": { "namespace": NAME } }),
            ));
            json!({ "kind": "ServiceAccount", "name": NAME, "namespace": NAME })
        }
    };
    let role = json!({ "apiGroup": RBAC, "kind": "ClusterRole", "name": NAME });
    let binding = json!({ "roleRef": role, "subjects": [subject] });
    items.push(object(&rbac, "ClusterRoleBinding", binding));
    json!({ "apiVersion": "v1", "kind": "List", "items": items })
}
