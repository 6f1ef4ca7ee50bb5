use std::time::Duration;

use async_trait::async_trait;
use k8s_openapi::api::core::v1::Service;
use kube::api::{DeleteParams, ListParams};
use kube::{Api, ResourceExt};
use serde::{Deserialize, Serialize};

use super::{KUBERNETES, Kubernetes};
use crate::engine::{Fault, Health, Kind, KindInfo, Live, Owner};

/// Any Service of type LoadBalancer, whoever created it. Deleting these while the cluster still
/// runs lets its controllers delete their load balancers cleanly.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LoadBalancerService {
    namespace: String,
    name: String,
}

#[async_trait]
impl Kind for LoadBalancerService {
    type Client = Kubernetes;

    const INFO: KindInfo = KindInfo {
        typical: Duration::from_secs(30),
        // After this the controller is assumed broken, and the cloud's API is used instead.
        limit: Duration::from_mins(4),
        ..KindInfo::quick("LoadBalancer Service", KUBERNETES)
    };

    async fn list(cluster: &Kubernetes) -> Result<Vec<Live<Self>>, Fault> {
        let list =
            |client| async { Api::<Service>::all(client).list(&ListParams::default()).await };
        let describe = |service: Service| {
            let is_balanced = service.spec.as_ref()?.type_.as_deref() == Some("LoadBalancer");
            let spec = Self { namespace: service.namespace()?, name: service.name_any() };
            let health = if service.metadata.deletion_timestamp.is_some() {
                Health::Deleting
            } else {
                Health::Ready
            };
            let id = format!("{}/{}", spec.namespace, spec.name);
            is_balanced.then(|| Live::new(id, Owner::Cluster, spec).with_health(health))
        };
        Ok(cluster.call(list).await?.into_iter().flatten().filter_map(describe).collect())
    }

    async fn delete(cluster: &Kubernetes, live: &Live<Self>) -> Result<(), Fault> {
        let Self { namespace, name } = &live.spec;
        let delete = |client| async {
            Api::<Service>::namespaced(client, namespace)
                .delete(name, &DeleteParams::default())
                .await
        };
        cluster.write(delete).await.map(drop)
    }
}
