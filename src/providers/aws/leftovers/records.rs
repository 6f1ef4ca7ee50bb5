use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::Scope;
use crate::engine::{Fault, Kind, KindInfo, Live, Owner, Permissions};
use crate::providers::aws::describe_each;
use crate::providers::aws::route53::{ROUTE_53, all_zones, records};

/// All that this cluster's external-dns wrote in one zone.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DnsRecords {
    zone: String,
    records: Vec<String>,
}

#[async_trait]
impl Kind for DnsRecords {
    type Client = Scope;

    const INFO: KindInfo = KindInfo {
        permissions: Permissions {
            read: &["route53:ListResourceRecordSets"],
            delete: &["route53:ChangeResourceRecordSets"],
            ..Permissions::NONE
        },
        ..KindInfo::quick("set of DNS records", ROUTE_53)
    };

    async fn list(scope: &Scope) -> Result<Vec<Live<Self>>, Fault> {
        let mut zones = Vec::from_iter(scope.zones.iter().cloned());
        // After a destroy, this one call saves a call for each deleted zone.
        if zones.len() > 1 {
            let all = all_zones(&scope.aws).await?;
            zones.retain(|id| all.iter().any(|it| it.id == *id));
        }
        describe_each(zones, |zone| async move {
            let records: Vec<String> = records::of_zone(&scope.aws, &zone)
                .await?
                .own
                .iter()
                .map(records::name_of)
                .collect();
            let id = format!("records in {zone}");
            Ok((!records.is_empty()).then(|| Live::new(id, Owner::Cluster, Self { zone, records })))
        })
        .await
    }

    async fn delete(scope: &Scope, live: &Live<Self>) -> Result<(), Fault> {
        let own = records::of_zone(&scope.aws, &live.spec.zone).await?.own;
        records::delete(&scope.aws, &live.spec.zone, own).await
    }
}
