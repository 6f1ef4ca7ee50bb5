//! Whether a running cluster's API is public or private. OCM requires a separate call for this.

use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{OCM, RosaClient, text};
use crate::engine::{Fault, Field, FieldChanges, Kind, KindInfo, Live, OperationId, Owner, Risk};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Endpoint {
    pub listening: String,
}

#[async_trait]
impl Kind for Endpoint {
    type Client = RosaClient;

    const INFO: KindInfo = KindInfo {
        typical: Duration::from_secs(10),
        fields: &[Field::judged("listening", |it| {
            Some(match *it.new == "external" {
                true => Risk::exposes(
                    "the API and the sign-in page become reachable from the whole internet",
                ),
                false => Risk::interrupts(
                    "the API and the sign-in page become reachable only from the VPC, and everyone outside loses access",
                ),
            })
        })],
        ..KindInfo::quick("API endpoint", OCM)
    };

    async fn list(_rosa_client: &RosaClient) -> Result<Vec<Live<Self>>, Fault> {
        Ok(Vec::new())
    }

    async fn get(rosa_client: &RosaClient, id: &str) -> Result<Option<Live<Self>>, Fault> {
        let Some(cluster) = rosa_client.cluster().await? else { return Ok(None) };
        let listening = text(&cluster.description, "/api/listening");
        let listening =
            listening.ok_or_else(|| Fault::incomplete("the API's visibility"))?.to_owned();
        Ok(Some(Live::new(id, Owner::Cluster, Self { listening })))
    }

    fn chosen_id(&self) -> Option<String> {
        Some("api".to_owned())
    }

    async fn update(
        &self,
        rosa_client: &RosaClient,
        _live: &Live<Self>,
        _changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        let patch = json!({ "kind": "Cluster", "api": self });
        rosa_client.ocm.patch(&rosa_client.ready_cluster().await?.path, &patch).await.map(|()| None)
    }

    async fn delete(_rosa_client: &RosaClient, _live: &Live<Self>) -> Result<(), Fault> {
        Ok(())
    }
}
