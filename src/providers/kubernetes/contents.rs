//! Finds unmanaged objects in a namespace, among all the kinds that the cluster serves.

use futures::{StreamExt, TryStreamExt};
use kube::api::{ApiResource, DynamicObject, ListParams};
use kube::{Api, Client};
use serde_json::{Value, json};

use super::ownership::MANAGED_BY;
use super::projection::MANAGER;
use super::resources::unless_missing;
use super::{KUBERNETES, Kubernetes, each};
use crate::engine::{Fault, Owner};

/// Objects that controllers add to namespaces, and that hold nothing of the user's: a kind, and a
/// name that may end in `*`.
const CONTROLLER_OBJECTS: [(&str, &str); 20] = [
    ("ConfigMap", "cluster-autoscaler-status"),
    ("ConfigMap", "istio-ca-root-cert"),
    ("ConfigMap", "kube-root-ca.crt"),
    ("ConfigMap", "openshift-service-ca.crt"),
    ("Lease", "cert-manager-*"),
    ("Lease", "cluster-autoscaler"),
    ("Lease", "helm-controller-leader-election"),
    ("Lease", "ingress-nginx-leader"),
    ("Lease", "kustomize-controller-leader-election"),
    ("Lease", "notification-controller-leader-election"),
    ("Lease", "source-controller-leader-election"),
    ("ResourceQuota", "gke-resource-quotas"),
    ("RoleBinding", "system:deployers"),
    ("RoleBinding", "system:image-builders"),
    ("RoleBinding", "system:image-pullers"),
    ("Secret", "cert-manager-webhook-ca"),
    ("Secret", "keelup-acme-*"),
    ("ServiceAccount", "builder"),
    ("ServiceAccount", "default"),
    ("ServiceAccount", "deployer"),
];

/// A kind that cannot be discovered or listed is an error, since it could hold anything.
pub(super) async fn first_unmanaged(
    cluster: &Kubernetes,
    namespace: &str,
) -> Result<Option<Value>, Fault> {
    let Some(kinds) = cluster.call(namespaced_kinds).await? else { return Ok(None) };
    let all = cluster.call(|client| list(client, &kinds, namespace)).await?.unwrap_or_default();
    // It counts with its owner, or is about to be garbage-collected because the owner is deleted.
    let is_dependent = |object: &Value| {
        let mut owners = each(&object["metadata"]["ownerReferences"]);
        owners.any(|owner| kinds.iter().any(|it| owner["kind"] == it.kind))
    };
    // Kubernetes gives these the name and the labels of their Service, but no owner.
    let mirrors_service = |object: &Value| {
        let metadata = &object["metadata"];
        let is_its_service =
            |it: &Value| it["kind"] == "Service" && it["metadata"]["name"] == metadata["name"];
        object["kind"] == "Endpoints"
            && (metadata["labels"][MANAGED_BY] == MANAGER || all.iter().any(is_its_service))
    };
    let mut others = all.iter().filter(|it| cluster.owner_of(it) == Owner::Other);
    Ok(others
        .find(|it| !is_dependent(it) && !mirrors_service(it) && !is_controller_object(it))
        .cloned())
}

/// The kinds that are deleted with their namespace. Every API version is queried, since a kind may
/// be in only one.
async fn namespaced_kinds(client: Client) -> kube::Result<Vec<ApiResource>> {
    let mut lists = Vec::new();
    for version in client.list_api_groups().await?.groups.into_iter().flat_map(|it| it.versions) {
        let client = client.clone();
        lists.push(async move {
            unless_missing(client.list_api_group_resources(&version.group_version).await)
        });
    }
    let groups: Vec<_> =
        futures::stream::iter(lists).buffered(KUBERNETES.concurrency).try_collect().await?;
    let mut kinds = Vec::<ApiResource>::new();
    for list in [client.list_core_api_resources("v1").await?]
        .into_iter()
        .chain(groups.into_iter().flatten())
    {
        let (group, version) =
            list.group_version.split_once('/').unwrap_or(("", &list.group_version));
        for resource in list.resources {
            let is_stored =
                ["list", "delete"].iter().all(|verb| resource.verbs.iter().any(|it| it == verb));
            let is_known = kinds.iter().any(|it| it.group == group && it.plural == resource.name);
            if resource.namespaced && is_stored && !is_known && resource.kind != "Event" {
                kinds.push(ApiResource {
                    group: group.to_owned(),
                    version: version.to_owned(),
                    api_version: list.group_version.clone(),
                    kind: resource.kind,
                    plural: resource.name,
                });
            }
        }
    }
    Ok(kinds)
}

async fn list(client: Client, kinds: &[ApiResource], namespace: &str) -> kube::Result<Vec<Value>> {
    let mut lists = Vec::new();
    for kind in kinds {
        let api = Api::<DynamicObject>::namespaced_with(client.clone(), namespace, kind);
        lists.push(async move {
            // A CRD may be deleted between discovery and this request.
            let found = unless_missing(api.list(&ListParams::default()).await)?;
            let outline = |it: DynamicObject| json!({ "kind": kind.kind, "metadata": it.metadata, "type": it.data["type"] });
            Ok(Vec::from_iter(found.into_iter().flatten().map(outline)))
        });
    }
    futures::stream::iter(lists).buffered(KUBERNETES.concurrency).try_concat().await
}

fn is_controller_object(object: &Value) -> bool {
    let (name, labels) =
        (object["metadata"]["name"].as_str().unwrap_or_default(), &object["metadata"]["labels"]);
    let fits = |pattern: &str| {
        pattern.strip_suffix('*').map_or(name == pattern, |it| name.starts_with(it))
    };
    CONTROLLER_OBJECTS.iter().any(|(kind, pattern)| object["kind"] == *kind && fits(pattern))
        // ROSA binds that group in every namespace.
        || (object["kind"] == "RoleBinding" && name.contains("dedicated-admin"))
        // OpenShift gives each service account one.
        || object["type"] == "kubernetes.io/dockercfg"
        // OLM's copy of an operator that is installed for every namespace.
        || labels["olm.copiedFrom"].is_string()
        // cert-manager's key for a certificate that it has not been issued yet.
        || labels["cert-manager.io/next-private-key"] == "true"
}
