//! The KMS key that encrypts the cluster's API data.

use std::collections::HashSet;

use async_trait::async_trait;
use aws_sdk_kms::types::{KeyState, Tag};
use serde::{Deserialize, Serialize};

use super::ec2::filter;
use super::eks::{other_clusters, own_cluster};
use super::tags::CLUSTER_KEY;
use super::{Aws, Tags, describe_each, required, text};
use crate::engine::{
    Fault, FaultClass, Field, FieldChanges, Handle, Kind, KindInfo, Live, OperationId, OrAbsent,
    Owner, Permissions, Repeat, Service,
};

const KMS: Service = Service::new("KMS", 4);
const ENABLED: &str = "Enabled";
/// The longest that KMS allows. A key that waits to be deleted is not billed.
const DAYS_UNTIL_DELETED: i32 = 30;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Key {
    description: String,
    state: String,
    rotates: bool,
    tags: Tags,
}

impl Key {
    pub fn new(purpose: String, tags: Tags) -> Self {
        let description = purpose + &signature(tags.get(CLUSTER_KEY).unwrap_or_default());
        Self { description, state: ENABLED.to_owned(), rotates: true, tags }
    }
}

impl Handle<Key> {
    pub fn arn(&self) -> String {
        self.output("arn")
    }
}

#[async_trait]
impl Kind for Key {
    type Client = Aws;

    const INFO: KindInfo = KindInfo {
        repeat: Repeat::Duplicates,
        fields: &[
            Field::derived("description"),
            Field::harmless("state"),
            Field::harmless("rotates"),
            Field::harmless("tags"),
        ],
        permissions: Permissions {
            read: &[
                "kms:ListKeys",
                "kms:ListAliases",
                "kms:ListResourceTags",
                "kms:DescribeKey",
                "kms:GetKeyRotationStatus",
            ],
            create: &["kms:CreateKey", "kms:TagResource", "kms:EnableKeyRotation"],
            update: &[
                "kms:CancelKeyDeletion",
                "kms:EnableKey",
                "kms:EnableKeyRotation",
                "kms:TagResource",
                "kms:UntagResource",
            ],
            delete: &[
                "kms:ScheduleKeyDeletion",
                "ec2:DescribeSnapshots",
                "ec2:DescribeVolumes",
                "eks:ListClusters",
            ],
        },
        ..KindInfo::quick("KMS key", KMS)
    };

    /// KMS cannot search by tag, so each key that is not AWS's own is asked for its tags.
    async fn list(aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        let keys =
            aws.read.kms.list_keys().limit(1000).into_paginator().items().send().try_collect();
        let aliases =
            aws.read.kms.list_aliases().limit(100).into_paginator().items().send().try_collect();
        let (keys, aliases) = tokio::join!(keys, aliases);
        let of_aws: HashSet<String> = (aliases?.into_iter())
            .filter(|alias| alias.alias_name().is_some_and(|name| name.starts_with("alias/aws/")))
            .filter_map(|alias| alias.target_key_id)
            .collect();
        let ids = keys?.into_iter().filter_map(|key| key.key_id).filter(|id| !of_aws.contains(id));
        describe_each(ids.collect(), |id| async move { if_own(aws, &id).await }).await
    }

    async fn list_linked(aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        let Some(cluster) = own_cluster(aws).await? else { return Self::list(aws).await };
        let Some(arn) = cluster.spec.encryption_key else { return Ok(Vec::new()) };
        Ok(Vec::from_iter(if_own(aws, arn.rsplit('/').next().unwrap_or_default()).await?))
    }

    async fn get(aws: &Aws, id: &str) -> Result<Option<Live<Self>>, Fault> {
        describe(aws, id, tags_of(aws, id).await?).await
    }

    fn managed_part(&self, found: Self) -> Self {
        Self { description: self.description.clone(), ..found }
    }

    async fn create(&self, aws: &Aws, _token: &str) -> Result<String, Fault> {
        let call = aws.write.kms.create_key().description(&self.description);
        let reply = call.set_tags(sdk_tags(&self.tags)?).send().await?;
        required(reply.key_metadata().map(|key| key.key_id()), "the key's id")
    }

    async fn update(
        &self,
        aws: &Aws,
        live: &Live<Self>,
        changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        let (kms, id) = (&aws.write.kms, &live.id);
        if live.spec.state == KeyState::PendingDeletion.as_str() {
            kms.cancel_key_deletion().key_id(id).send().await?;
        }
        if changes.touch("state") {
            kms.enable_key().key_id(id).send().await?;
        }
        if changes.touch("rotates") {
            kms.enable_key_rotation().key_id(id).send().await?;
        }
        if let Some(dropped) = self.tags.dropped_from(&live.spec.tags) {
            kms.untag_resource().key_id(id).set_tag_keys(Some(dropped)).send().await?;
        }
        if changes.touch("tags") {
            kms.tag_resource().key_id(id).set_tags(sdk_tags(&self.tags)?).send().await?;
        }
        Ok(None)
    }

    async fn data_at_risk(aws: &Aws, live: &Live<Self>) -> Result<Option<String>, Fault> {
        let is_meant = |key: Option<&str>| key.is_some_and(|key| key.ends_with(&live.id));
        let encrypted = || filter("encrypted", ["true"]);
        let volumes = aws.read.ec2.describe_volumes().filters(encrypted()).into_paginator();
        let snapshots = aws
            .read
            .ec2
            .describe_snapshots()
            .owner_ids("self")
            .filters(encrypted())
            .into_paginator();
        let (volumes, snapshots) = tokio::join!(
            volumes.items().send().try_collect(),
            snapshots.items().send().try_collect()
        );
        let volumes =
            volumes?.into_iter().filter(|it| is_meant(it.kms_key_id())).map(|it| it.volume_id);
        let snapshots =
            snapshots?.into_iter().filter(|it| is_meant(it.kms_key_id())).map(|it| it.snapshot_id);
        Ok(volumes
            .chain(snapshots)
            .flatten()
            .next()
            .map(|id| format!("the only means to decrypt {id}")))
    }

    async fn delete(aws: &Aws, live: &Live<Self>) -> Result<(), Fault> {
        let uses_it =
            |arn: &Option<String>| arn.as_ref().is_some_and(|arn| arn.ends_with(&live.id));
        if let Some(other) =
            other_clusters(aws, &[]).await?.iter().find(|it| uses_it(&it.spec.encryption_key))
        {
            let fault = Fault::permanent(format!(
                "the cluster {} is now encrypted with this key",
                other.id
            ));
            return Err(fault.advise("run the same command, which keeps the key"));
        }
        if is_in_use(aws, &live.id).await? {
            let fault = Fault::permanent(
                "the cluster is encrypted with this key, and cannot run without it",
            );
            return Err(fault.advise("keep `create_key` on for as long as the cluster exists"));
        }
        let call = aws.write.kms.schedule_key_deletion().key_id(&live.id);
        call.pending_window_in_days(DAYS_UNTIL_DELETED).send().await?;
        Ok(())
    }
}

async fn if_own(aws: &Aws, id: &str) -> Result<Option<Live<Key>>, Fault> {
    match tags_of(aws, id).await {
        // The policies of unmanaged keys often deny everyone else.
        Err(fault) if fault.class == FaultClass::Denied && !is_signed(aws, id).await => Ok(None),
        tags => describe(aws, id, tags?).await,
    }
}

fn sdk_tags(tags: &Tags) -> Result<Option<Vec<Tag>>, Fault> {
    let tags =
        tags.to_write().map(|(key, value)| Tag::builder().tag_key(key).tag_value(value).build());
    Ok(Some(tags.collect::<Result<_, _>>()?))
}

async fn tags_of(aws: &Aws, id: &str) -> Result<Vec<Tag>, Fault> {
    let pages = aws.read.kms.list_resource_tags().key_id(id).into_paginator();
    Ok(pages.items().send().try_collect().await.or_absent("NotFoundException")?.unwrap_or_default())
}

pub async fn has_tag(aws: &Aws, arn: &str, wanted: (&str, &str)) -> Result<bool, Fault> {
    Ok(tags_of(aws, arn).await?.iter().any(|tag| (tag.tag_key(), tag.tag_value()) == wanted))
}

/// The suffix of a key's description, which identifies the owner when its tags cannot be read.
fn signature(mark: &str) -> String {
    format!(". Made by keelup for {mark}")
}

async fn is_signed(aws: &Aws, id: &str) -> bool {
    let key = aws
        .read
        .kms
        .describe_key()
        .key_id(id)
        .send()
        .await
        .ok()
        .and_then(|reply| reply.key_metadata);
    key.and_then(|key| key.description)
        .is_some_and(|it| it.ends_with(&signature(&aws.cluster_id.owner_tag())))
}

async fn is_in_use(aws: &Aws, id: &str) -> Result<bool, Fault> {
    let used = own_cluster(aws).await?.and_then(|cluster| cluster.spec.encryption_key);
    Ok(used.is_some_and(|arn| arn.ends_with(id)))
}

async fn describe(aws: &Aws, id: &str, tags: Vec<Tag>) -> Result<Option<Live<Key>>, Fault> {
    let (owner, tags) =
        Tags::read(&aws.cluster_id, tags.iter().map(|tag| (tag.tag_key(), tag.tag_value())));
    if owner == Owner::Other {
        return Ok(None);
    }
    let key = aws.read.kms.describe_key().key_id(id).send().await?.key_metadata;
    let key = key.ok_or_else(|| Fault::incomplete("the key"))?;
    // A key that is pending deletion counts as deleted, unless the cluster needs it restored.
    if key.key_state == Some(KeyState::PendingDeletion) && !is_in_use(aws, id).await? {
        return Ok(None);
    }
    let rotates =
        aws.read.kms.get_key_rotation_status().key_id(id).send().await?.key_rotation_enabled;
    let state = text(key.key_state().map(KeyState::as_str));
    let spec = Key { description: text(key.description()), state, rotates, tags };
    Ok(Some(Live::new(id, owner, spec).with_output("arn", key.arn)))
}

/// Why EKS could not encrypt with this key, if it could not.
pub async fn why_unusable(aws: &Aws, arn: &str) -> Result<Option<&'static str>, Fault> {
    let reply =
        aws.read.kms.describe_key().key_id(arn).send().await.or_absent("NotFoundException")?;
    Ok(match reply.and_then(|reply| reply.key_metadata) {
        None => Some("does not exist"),
        Some(key) if key.key_state != Some(KeyState::Enabled) => Some("is not enabled"),
        Some(key) if key.key_spec().is_some_and(|spec| spec.as_str() != "SYMMETRIC_DEFAULT") => {
            Some("is not symmetric")
        }
        Some(_) => None,
    })
}
