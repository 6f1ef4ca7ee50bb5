//! The unmanaged objects that would be lost or broken by deleting one of keelup's.

use serde_json::Value;

use super::ownership::annotation;
use super::types::{CERTIFICATE, CLUSTER_ISSUER, ISSUER};
use super::{Kubernetes, contents, id_of};
use crate::engine::{Fault, Owner};

/// On the parts of cert-manager and of the issuer, which stay while others use them. Its value is
/// `cert-manager`, or `issuer/` and the issuer's name.
pub(super) const PART_OF: &str = "keelup/part-of";

pub(super) async fn of(cluster: &Kubernetes, object: &Value) -> Result<Option<String>, Fault> {
    if let Some(user) = user_of(cluster, object).await? {
        return Ok(Some(format!("what {} needs", id_of(&user))));
    }
    let namespace = object["metadata"]["name"].as_str().filter(|_| object["kind"] == "Namespace");
    let Some(namespace) = namespace else { return Ok(None) };
    unmanaged_in(cluster, namespace).await
}

/// Describes what others have put in a namespace, if anything.
pub async fn unmanaged_in(cluster: &Kubernetes, namespace: &str) -> Result<Option<String>, Fault> {
    let other = contents::first_unmanaged(cluster, namespace).await?;
    Ok(other.map(|other| {
        let (kind, name) = (&other["kind"], &other["metadata"]["name"]);
        let [kind, name] = [kind, name].map(|it| it.as_str().unwrap_or_default());
        format!("objects that are not keelup's, such as {kind} {name}")
    }))
}

/// An unmanaged object that depends on this one. Deleting cert-manager's CRDs deletes every
/// certificate and issuer. Without the rest of it, or without their issuer, certificates expire.
async fn user_of(cluster: &Kubernetes, object: &Value) -> Result<Option<Value>, Fault> {
    let Some(whole) = annotation(object, PART_OF) else { return Ok(None) };
    let uses = |other: &Value| {
        let named = &other["spec"]["issuerRef"];
        let issuer = whole.strip_prefix("issuer/");
        issuer.is_none_or(|name| named["kind"] == CLUSTER_ISSUER.kind && named["name"] == name)
    };
    let all = cluster.everywhere(&[CERTIFICATE, CLUSTER_ISSUER, ISSUER]).await?;
    Ok(all.into_iter().find(|other| cluster.owner_of(other) == Owner::Other && uses(other)))
}
