//! The unmanaged objects that would be lost or broken by deleting one of keelup's.

use std::fmt;

use kube::api::ListParams;
use serde_json::Value;

use super::ownership::annotation;
use super::types::{CERTIFICATE, CLUSTER_ISSUER, FLUX_TYPES, GATEWAY_TYPES, ISSUER, VOLUME_CLAIM};
use super::{Kubernetes, Type, contents, id_of};
use crate::engine::{Fault, Owner};

/// The annotation that names an object's [`Whole`].
pub(super) const PART_OF: &str = "keelup/part-of";

/// Something whose parts all stay while others use it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Whole<'a> {
    CertManager,
    Flux,
    GatewayApi,
    /// By its name.
    Issuer(&'a str),
}

/// These words are in existing clusters.
impl fmt::Display for Whole<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CertManager => f.write_str("cert-manager"),
            Self::Flux => f.write_str("flux"),
            Self::GatewayApi => f.write_str("gateway-api"),
            Self::Issuer(name) => write!(f, "issuer/{name}"),
        }
    }
}

impl<'a> Whole<'a> {
    pub(super) fn of(object: &'a Value) -> Option<Self> {
        let word = annotation(object, PART_OF)?;
        let fixed = [Self::CertManager, Self::Flux, Self::GatewayApi]
            .into_iter()
            .find(|it| it.to_string() == word);
        fixed.or(word.strip_prefix("issuer/").map(Self::Issuer))
    }

    fn types_of_users(self) -> &'static [Type<'static>] {
        match self {
            Self::CertManager | Self::Issuer(_) => &[CERTIFICATE, CLUSTER_ISSUER, ISSUER],
            Self::Flux => &FLUX_TYPES,
            Self::GatewayApi => &GATEWAY_TYPES,
        }
    }
}

pub(super) async fn of(cluster: &Kubernetes, object: &Value) -> Result<Option<String>, Fault> {
    if let Some(user) = user_of(cluster, object).await? {
        return Ok(Some(format!("what {} needs", id_of(&user))));
    }
    let name = object["metadata"]["name"].as_str().unwrap_or_default();
    match object["kind"].as_str() {
        Some("PersistentVolume" | "PersistentVolumeClaim") => {
            Ok(Some("the data on its volume".to_owned()))
        }
        Some("Namespace") => match unmanaged_in(cluster, name).await? {
            None => {
                let claims =
                    cluster.list(&[VOLUME_CLAIM], Some(name), &ListParams::default()).await?;
                Ok(claims.first().map(|it| format!("the data of {}", id_of(it))))
            }
            others => Ok(others),
        },
        _ => Ok(None),
    }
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

/// An unmanaged object that depends on this one. Deleting a CRD deletes every object of its kind, and
/// without their controller or their issuer, objects stop working.
async fn user_of(cluster: &Kubernetes, object: &Value) -> Result<Option<Value>, Fault> {
    let whole = Whole::of(object);
    let mut types = whole.map(Whole::types_of_users).unwrap_or_default().to_vec();
    types.extend(Type::defined_by(object).filter(|it| !types.contains(it)));
    if types.is_empty() {
        return Ok(None);
    }
    let uses = |other: &Value| match (whole, &other["spec"]["issuerRef"]) {
        (Some(Whole::Issuer(name)), named) => {
            named["kind"] == CLUSTER_ISSUER.kind && named["name"] == name
        }
        // What a controller created goes with the object that it is for.
        _ => {
            whole != Some(Whole::CertManager)
                || other["kind"] == CERTIFICATE.kind
                || other["metadata"]["ownerReferences"].is_null()
        }
    };
    let all = cluster.everywhere(&types).await?;
    Ok(all.into_iter().find(|other| cluster.owner_of(other) == Owner::Other && uses(other)))
}
