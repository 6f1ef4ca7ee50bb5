//! What stops working when one of keelup's objects is deleted from a cluster that stays.

use serde_json::Value;

use super::addon_settings::{host_names, is_default_class, is_load_balancer};
use super::ownership::annotation;
use super::types::{GATEWAY, GRPC_ROUTE, HTTP_ROUTE, INGRESS, ROUTER};
use super::{Kubernetes, MANIFESTS, each, flux, id_of, load_balancer_address};
use crate::engine::{Fault, Owner};

/// Whether traffic for unmanaged workloads enters through this object.
pub(super) fn is_traffic_entry(object: &Value) -> bool {
    ["IngressClass", GATEWAY.kind, ROUTER.kind].iter().any(|it| object["kind"] == *it)
        || is_load_balancer(object)
}

/// Describes the outage that deleting `object` causes, if any.
pub async fn outage_without(cluster: &Kubernetes, object: &Value) -> Result<Option<String>, Fault> {
    let name = object["metadata"]["name"].as_str().unwrap_or_default();
    if flux::is_sync(object) {
        Ok(Some(
            match object["spec"]["deletionPolicy"] == "Orphan" || object["spec"]["prune"] == false {
                true => "Flux stops deploying from the repository; what it has deployed stays"
                    .to_owned(),
                false => {
                    "Flux deletes everything that it deployed for this Kustomization".to_owned()
                }
            },
        ))
    } else if object["kind"] == GATEWAY.kind {
        let is_attached = |route: &Value| {
            each(&route["spec"]["parentRefs"]).any(|parent| {
                let namespace = parent.get("namespace").unwrap_or(&route["metadata"]["namespace"]);
                parent["name"] == name && *namespace == object["metadata"]["namespace"]
            })
        };
        let routes = cluster.everywhere(&[HTTP_ROUTE, GRPC_ROUTE]).await?;
        let example = routes.into_iter().find(is_attached);
        Ok(example.map(|it| {
            format!(
                "the Gateway {name} is deleted, and nothing will serve its routes, such as {}",
                id_of(&it)
            )
        }))
    } else if object["kind"] == "IngressClass" {
        let is_of_class = |ingress: &Value| {
            let class = ingress["spec"]["ingressClassName"]
                .as_str()
                .or(annotation(ingress, "kubernetes.io/ingress.class"));
            class.map_or(is_default_class(object), |it| it == name)
        };
        let users = others_ingresses(cluster, is_of_class).await?;
        Ok(users.map(|users| {
            format!("the IngressClass {name} is deleted, and nothing will serve {users}")
        }))
    } else if object["kind"] == ROUTER.kind {
        let domain = object["spec"]["domain"].as_str().unwrap_or_default();
        Ok(Some(format!(
            "the router and its load balancer are deleted, and nothing serves the hosts under {domain}"
        )))
    } else if let Some(address) = load_balancer_address(object) {
        let users =
            others_ingresses(cluster, |it| load_balancer_address(it).as_ref() == Some(&address))
                .await?;
        let mut message = format!("the load balancer at {address} is deleted");
        message.extend(users.map(|users| format!(", and with it the address of {users}")));
        let hosts = host_names(object).join(", ");
        let records = if hosts.is_empty() {
            "records that point there".to_owned()
        } else {
            format!("the records for {hosts}")
        };
        Ok(Some(format!(
            "{message}; {records} lead nowhere until they are updated and their TTL expires"
        )))
    } else {
        Ok(None)
    }
}

/// Counts the users' Ingresses that match, and names one.
async fn others_ingresses(
    cluster: &Kubernetes,
    fits: impl Fn(&Value) -> bool,
) -> Result<Option<String>, Fault> {
    let mut all = cluster.everywhere(&[INGRESS]).await?;
    let is_own = |it: &Value| matches!(cluster.owner_of(it), Owner::Keelup(address) if address.group() != MANIFESTS);
    all.retain(|it| !is_own(it) && fits(it));
    Ok(all.first().map(id_of).map(|first| match all.len() {
        1 => format!("1 Ingress, {first}"),
        count => format!("{count} Ingresses, such as {first}"),
    }))
}
