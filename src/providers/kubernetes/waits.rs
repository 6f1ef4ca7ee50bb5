//! Steps that create nothing, and block others until the cluster is ready for them.

use std::time::Duration;

use async_trait::async_trait;
use k8s_openapi::api::core::v1::Namespace;
use kube::Api;
use kube::api::ListParams;
use serde::{Deserialize, Serialize};

use super::connection::Intent;
use super::{KUBERNETES, Kubernetes};
use crate::engine::{Fault, FaultClass, KindInfo, Readiness, Wait};

/// The API server answers this machine, and accepts the caller.
#[derive(Debug, Clone, Serialize)]
pub struct ApiServer {
    pub reachable: bool,
}

#[async_trait]
impl Wait for ApiServer {
    type Client = Kubernetes;
    const INFO: KindInfo = KindInfo::quick("API connection", KUBERNETES);

    fn id(&self) -> Option<String> {
        Some("api".to_owned())
    }

    async fn check(&self, cluster: &Kubernetes) -> Result<Readiness, Fault> {
        let probe = |client| async {
            Api::<Namespace>::all(client).list_metadata(&ListParams::default().limit(1)).await
        };
        Ok(match cluster.send(Intent::Enter, probe).await? {
            Some(_) => Readiness::READY,
            None => Readiness::Missing(Fault::new(
                FaultClass::NotYet(Duration::from_mins(2)),
                "the cluster has no API endpoint",
            )),
        })
    }
}

/// Something that an answer relies on, and that keelup does not put in the cluster.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Requirement {
    pub need: Prerequisite,
    /// The key of that answer.
    pub answer: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Prerequisite {
    Api {
        group_version: String,
        resource: String,
    },
    /// By its id.
    Object(String),
    /// cert-manager has written a certificate to the Secret with this id, which takes a moment.
    KeyPair(String),
}

impl Prerequisite {
    /// Completes "the cluster …".
    pub fn lack(&self) -> String {
        match self {
            Self::Api { group_version, resource } => {
                format!("does not serve {resource} in {group_version}")
            }
            Self::Object(id) => format!("has no {}", id.replacen('/', " ", 1)),
            Self::KeyPair(id) => format!("has no certificate in {id} yet"),
        }
    }

    /// What the user has to do about that.
    pub fn remedy(&self) -> String {
        match self {
            Self::Api { group_version, resource } => {
                let group = group_version.split('/').next().unwrap_or_default();
                format!("install the CRD {resource}.{group}")
            }
            Self::Object(id) => format!("create the {}", id.replacen('/', " ", 1)),
            Self::KeyPair(_) => "read cert-manager's logs".to_owned(),
        }
    }
}

#[async_trait]
impl Wait for Requirement {
    type Client = Kubernetes;
    const INFO: KindInfo = KindInfo::quick("requirement", KUBERNETES);

    fn id(&self) -> Option<String> {
        Some(match &self.need {
            Prerequisite::Api { group_version, resource } => {
                format!("apis/{group_version}/{resource}")
            }
            Prerequisite::Object(id) => id.clone(),
            Prerequisite::KeyPair(id) => format!("{id} filled"),
        })
    }

    async fn check(&self, cluster: &Kubernetes) -> Result<Readiness, Fault> {
        let Self { need, answer } = self;
        let is_met = match need {
            Prerequisite::Api { group_version, resource } => {
                cluster.serves(group_version, resource).await?
            }
            Prerequisite::Object(id) => cluster.read(id).await?.is_some(),
            Prerequisite::KeyPair(id) => {
                cluster.read(id).await?.is_some_and(|it| it["data"]["tls.crt"].is_string())
            }
        };
        let (lack, remedy) = (format!("the cluster {}", need.lack()), need.remedy());
        Ok(match need {
            _ if is_met => Readiness::READY,
            Prerequisite::KeyPair(_) => Readiness::Missing(
                Fault::new(FaultClass::NotYet(Duration::from_mins(5)), lack)
                    .advise(format!("{remedy}, then run the same command")),
            ),
            _ => Readiness::Missing(
                Fault::permanent(lack)
                    .advise(format!("{remedy} or change {answer}, then run the same command")),
            ),
        })
    }
}

/// A placeholder in a preview for the objects of a manifest that has not been read.
#[derive(Debug, Clone, Serialize)]
pub struct UnreadManifest {
    pub source: String,
    pub sha256: String,
}

#[async_trait]
impl Wait for UnreadManifest {
    type Client = Kubernetes;
    const INFO: KindInfo = KindInfo::quick("release manifest", KUBERNETES);

    fn id(&self) -> Option<String> {
        None
    }

    async fn check(&self, _cluster: &Kubernetes) -> Result<Readiness, Fault> {
        Ok(Readiness::Missing(Fault::permanent(format!("{} has not been read", self.source))))
    }
}
