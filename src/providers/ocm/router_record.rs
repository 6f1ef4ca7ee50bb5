use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::RosaClient;
use super::rosa_client::before_write;
use crate::engine::{
    Address, Fault, Field, FieldChanges, Kind, KindInfo, Live, OperationId, Owner, Permissions,
};
use crate::providers::aws::route53::{ROUTE_53, wildcard};

const SUBJECT: &str = "router-record";
const CHANGE: &[&str] = &["route53:ChangeResourceRecordSets"];

/// Points every name below a router's domain at its load balancer, among them the canonical one
/// that external-dns points Routes at. The cluster's record notes where it is.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RouterRecord {
    pub zone: String,
    pub domain: String,
    pub target: String,
}

impl RouterRecord {
    pub const ADDRESS: &str = "ingress.record";

    fn id(&self) -> String {
        format!("{}/{}", self.zone, self.domain)
    }
}

#[async_trait]
impl Kind for RouterRecord {
    type Client = RosaClient;

    const INFO: KindInfo = KindInfo {
        fixed: &["zone", "domain"],
        // It follows the router, whose own change reports the risk.
        fields: &[Field::derived("target")],
        permissions: Permissions {
            read: &["route53:ListResourceRecordSets"],
            create: CHANGE,
            update: CHANGE,
            delete: CHANGE,
        },
        ..KindInfo::quick("wildcard DNS record", ROUTE_53)
    };

    async fn list(rosa_client: &RosaClient) -> Result<Vec<Live<Self>>, Fault> {
        let Some(id) = rosa_client.note(SUBJECT).await? else { return Ok(Vec::new()) };
        Ok(Vec::from_iter(Self::get(rosa_client, &id).await?))
    }

    async fn get(rosa_client: &RosaClient, id: &str) -> Result<Option<Live<Self>>, Fault> {
        let Some((zone, domain)) = id.split_once('/') else { return Ok(None) };
        Ok(wildcard::find(&rosa_client.aws, zone, domain).await?.map(|found| {
            let owner = if found.is_own {
                Owner::Keelup(Address::new(Self::ADDRESS))
            } else {
                Owner::Other
            };
            Live::new(
                id,
                owner,
                Self {
                    zone: zone.to_owned(),
                    domain: domain.to_owned(),
                    target: found.target.clone(),
                },
            )
            .with_output("target", Some(found.target))
        }))
    }

    fn chosen_id(&self) -> Option<String> {
        Some(self.id())
    }

    async fn create(&self, rosa_client: &RosaClient, _token: &str) -> Result<String, Fault> {
        rosa_client.take_note(SUBJECT, &self.id()).await.map_err(before_write)?;
        wildcard::put(&rosa_client.aws, &self.zone, &self.domain, &self.target, true).await?;
        Ok(self.id())
    }

    async fn update(
        &self,
        rosa_client: &RosaClient,
        _live: &Live<Self>,
        _changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        wildcard::put(&rosa_client.aws, &self.zone, &self.domain, &self.target, false)
            .await
            .map(|()| None)
    }

    async fn delete(rosa_client: &RosaClient, live: &Live<Self>) -> Result<(), Fault> {
        wildcard::delete(&rosa_client.aws, &live.spec.zone, &live.spec.domain).await
    }
}
