//! The tag by which a later destroy knows a cluster's volumes. Their other signs are deleted with
//! the cluster: its PersistentVolumes, and the roles whose age dates it.

use std::collections::BTreeMap;

use async_trait::async_trait;
use aws_sdk_ec2::types::Tag;
use serde::{Deserialize, Serialize};

use super::Scope;
use super::volumes::{Standing, survey_with};
use crate::engine::{Fault, Kind, KindInfo, Live, Owner, Permissions};
use crate::providers::aws::ClusterId;
use crate::providers::aws::ec2::EC2;

/// Its value is the cluster's ownership tag, a space, and what its controllers call it.
pub(super) const KEY: &str = "keelup:volume-of";
/// Stands for that last part once another cluster has taken the name.
const DISOWNED: &str = "-";
const VOLUMES_PER_CALL: usize = 200;

/// The meaning of the tag's value.
#[derive(Clone, Copy)]
pub(super) enum VolumeTag<'a> {
    /// Of a cluster with this ownership tag, which its controllers called so.
    Of(&'a str),
    Disowned,
    /// Of a cluster with another name, target or region.
    Other,
}

impl<'a> VolumeTag<'a> {
    pub fn read(scope: &Scope, value: &'a str) -> Self {
        match value.strip_prefix(&value_for(scope, "")) {
            Some(DISOWNED) => Self::Disowned,
            Some(cluster) => Self::Of(cluster),
            None => Self::Other,
        }
    }
}

pub(super) fn value_for(scope: &Scope, cluster: &str) -> String {
    volume_tag(&scope.aws.cluster_id, cluster).1
}

/// The key and the value. `cluster` is what the controllers call it.
pub fn volume_tag(cluster_id: &ClusterId, cluster: &str) -> (&'static str, String) {
    (KEY, format!("{} {cluster}", cluster_id.owner_tag()))
}

/// The volumes that still need one value of the tag. Its `delete` writes that value.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct VolumesToTag {
    value: String,
    volumes: Vec<String>,
}

#[async_trait]
impl Kind for VolumesToTag {
    type Client = Scope;

    const INFO: KindInfo = KindInfo {
        permissions: Permissions {
            read: &["ec2:DescribeVolumes"],
            delete: &["ec2:CreateTags"],
            ..Permissions::NONE
        },
        ..KindInfo::quick("EBS volume tag", EC2)
    };

    async fn list(scope: &Scope) -> Result<Vec<Live<Self>>, Fault> {
        let persistent = match &scope.volumes.persistent_volumes {
            Some(all) => all.so_far().await,
            None => Vec::new(),
        };
        let mut by_value = BTreeMap::<String, Vec<String>>::new();
        for (volume, standing) in survey_with(scope, &persistent).await? {
            let cluster = match standing {
                Standing::Own { is_tagged: false } if volume.spec.is_data(scope) => &scope.cluster,
                Standing::Earlier { is_claimable: true } => DISOWNED,
                _ => continue,
            };
            by_value.entry(value_for(scope, cluster)).or_default().push(volume.id);
        }
        let describe = |(value, volumes): (String, Vec<String>)| {
            Live::new(volumes.join(", "), Owner::Cluster, Self { value, volumes })
        };
        Ok(by_value.into_iter().map(describe).collect())
    }

    async fn delete(scope: &Scope, live: &Live<Self>) -> Result<(), Fault> {
        let tag = Tag::builder().key(KEY).value(&live.spec.value).build();
        for volumes in live.spec.volumes.chunks(VOLUMES_PER_CALL) {
            let call = scope.aws.write.ec2.create_tags().set_resources(Some(volumes.to_vec()));
            match call.tags(tag.clone()).send().await.map_err(Fault::from) {
                // The driver has just deleted one, and the next listing leaves it out.
                Err(fault) if fault.has_code("InvalidVolume.NotFound") => {}
                sent => drop(sent?),
            }
        }
        Ok(())
    }
}
