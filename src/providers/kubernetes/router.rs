//! The routers that OpenShift's ingress operator runs on keelup's behalf.

use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::types::ROUTER;
use super::{KUBERNETES, Kubernetes, Object};
use crate::engine::{Fault, FaultClass, Handle, Kind, KindInfo, Live, Owner, Readiness, Wait};

/// Waits for the load balancer that the operator gives a router.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RouterAddress {
    pub router: String,
}

impl Handle<RouterAddress> {
    pub fn host_name(&self) -> String {
        self.output("address")
    }
}

#[async_trait]
impl Wait for RouterAddress {
    type Client = Kubernetes;
    const INFO: KindInfo = KindInfo {
        typical: Duration::from_secs(30),
        ..KindInfo::quick("router's load balancer", KUBERNETES)
    };

    fn id(&self) -> Option<String> {
        Some(self.router.clone())
    }

    async fn check(&self, cluster: &Kubernetes) -> Result<Readiness, Fault> {
        let id = format!("Service/openshift-ingress/router-{}", self.router);
        let Some(service) = Object::get(cluster, &id).await? else {
            let message = "the ingress operator has not created the router's Service yet";
            let advice = "read the IngressController's status, then run the same command";
            return Ok(Readiness::Missing(
                Fault::new(FaultClass::NotYet(Duration::MAX), message).advise(advice),
            ));
        };
        Ok(match service.health.trouble() {
            Some(why) => Readiness::Pending(why.to_owned()),
            None => Readiness::Ready(service.outputs),
        })
    }
}

/// One of keelup's IngressControllers, during destroy. Deleting it while the cluster still runs
/// also deletes its load balancer. If only its Service were deleted, the operator would create
/// another.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Router {}

#[async_trait]
impl Kind for Router {
    type Client = Kubernetes;

    const INFO: KindInfo = KindInfo {
        typical: Duration::from_secs(30),
        // After this the operator is assumed broken, and the cloud's API is used instead.
        limit: Duration::from_mins(4),
        ..KindInfo::quick("router", KUBERNETES)
    };

    async fn list(cluster: &Kubernetes) -> Result<Vec<Live<Self>>, Fault> {
        let own =
            Object::list_of(cluster, &[ROUTER]).await?.into_iter().filter(|it| !it.is_foreign());
        Ok(own.map(|it| Live::new(it.id, Owner::Cluster, Self {}).with_health(it.health)).collect())
    }

    async fn delete(cluster: &Kubernetes, live: &Live<Self>) -> Result<(), Fault> {
        match Object::get(cluster, &live.id).await? {
            Some(object) => Object::delete(cluster, &object).await,
            None => Ok(()),
        }
    }
}
