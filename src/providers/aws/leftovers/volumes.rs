use async_trait::async_trait;
use aws_sdk_ec2::types::VolumeState;
use serde::{Deserialize, Serialize};

use super::Scope;
use crate::engine::{Fault, Health, Kind, KindInfo, Live, Owner, Permissions};
use crate::providers::aws::ec2::{EC2, filter, pairs};
use crate::providers::aws::text;

const CLAIM_TAG: &str = "kubernetes.io/created-for/pvc/name";

const NAMESPACE_TAG: &str = "kubernetes.io/created-for/pvc/namespace";
/// Where every ROSA cluster has volumes of its own, for Prometheus.
const ROSA_MONITORING: &str = "openshift-monitoring";

/// The EBS volume behind a PersistentVolumeClaim.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Volume {
    namespace: Option<String>,
    claim: String,
    gib: i32,
}

impl Volume {
    /// Whether it holds data of the user's, rather than the platform's.
    pub fn is_users(&self) -> bool {
        self.namespace.as_deref() != Some(ROSA_MONITORING)
    }

    /// With its namespace, if that is known.
    pub fn claim(&self) -> String {
        let claim = &self.claim;
        self.namespace
            .as_ref()
            .map_or_else(|| claim.clone(), |namespace| format!("{namespace}/{claim}"))
    }
}

#[async_trait]
impl Kind for Volume {
    type Client = Scope;

    const INFO: KindInfo = KindInfo {
        permissions: Permissions {
            read: &["ec2:DescribeVolumes"],
            delete: &["ec2:DeleteVolume"],
            ..Permissions::NONE
        },
        ..KindInfo::quick("EBS volume", EC2)
    };

    async fn list(scope: &Scope) -> Result<Vec<Live<Self>>, Fault> {
        // A volume is in no VPC, so only its age rules out an earlier cluster with the same name.
        let Some(since) = scope.since else { return Ok(Vec::new()) };
        let owned = filter(&format!("tag:kubernetes.io/cluster/{}", scope.cluster), ["owned"]);
        let pages = scope.aws.read.ec2.describe_volumes().filters(owned).into_paginator();
        let describe = |volume: &aws_sdk_ec2::types::Volume| {
            let (_, claim) = pairs(volume.tags()).find(|(key, _)| *key == CLAIM_TAG)?;
            let health = match volume.state()? {
                VolumeState::Deleted => return None,
                VolumeState::Deleting => Health::Deleting,
                _ => Health::Ready,
            };
            let namespace = pairs(volume.tags()).find(|(key, _)| *key == NAMESPACE_TAG);
            let spec = Self {
                namespace: namespace.map(|(_, it)| it.to_owned()),
                claim: claim.to_owned(),
                gib: volume.size.unwrap_or_default(),
            };
            let live =
                Live::new(text(volume.volume_id()), Owner::Cluster, spec).with_health(health);
            (volume.create_time()?.secs() >= since && scope.claims(pairs(volume.tags())))
                .then_some(live)
        };
        Ok(pages.items().send().try_collect().await?.iter().filter_map(describe).collect())
    }

    async fn data_at_risk(scope: &Scope, live: &Live<Self>) -> Result<Option<String>, Fault> {
        let is_data = live.spec.is_users() || !scope.aws.cluster_id.is_rosa();
        Ok(is_data.then(|| format!("{} GiB for the claim {}", live.spec.gib, live.spec.claim())))
    }

    async fn delete(scope: &Scope, live: &Live<Self>) -> Result<(), Fault> {
        scope.aws.write.ec2.delete_volume().volume_id(&live.id).send().await?;
        Ok(())
    }
}
