//! The CloudWatch log groups for the control plane's logs and the VPC's flow logs.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::eks::{Cluster, own_cluster};
use super::tags::CLUSTER_KEY;
use super::{Aws, ClusterId, Tags, describe_each, required};
use crate::engine::{
    Fault, Field, FieldChanges, Kind, KindInfo, Live, OperationId, OrAbsent, Owner, Permissions,
    Risk, Service, Transition,
};

const LOGS: Service = Service::new("CloudWatch Logs", 4);

/// The output that flags a group left by a deleted cluster. It is adopted only if the answers need
/// a group with that name.
const ORPHANED: &str = "orphaned";
const TAKEN_OVER: &str =
    "an earlier cluster left this log group, and its logs now expire with this cluster's";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LogGroup {
    pub name: String,
    pub retention_days: Option<i32>,
    pub tags: Tags,
}

impl LogGroup {
    pub fn name_for(cluster_id: &ClusterId) -> String {
        Self::prefix(cluster_id) + "cluster"
    }

    pub fn name_for_flow_logs(cluster_id: &ClusterId) -> String {
        Self::prefix(cluster_id) + "flow-logs"
    }

    /// Both names start with this, so one call lists them.
    pub fn prefix(cluster_id: &ClusterId) -> String {
        format!("/aws/eks/{}/", cluster_id.name)
    }

    pub fn is_orphaned(live: &Live<Self>) -> bool {
        live.outputs.contains_key(ORPHANED)
    }
}

#[async_trait]
impl Kind for LogGroup {
    type Client = Aws;

    const INFO: KindInfo = KindInfo {
        fields: &[
            Field::derived("name"),
            Field::judged("retention_days", retention_risk),
            Field::judged("tags", |it| {
                it.outputs.contains_key(ORPHANED).then(|| Risk::loses_data(TAKEN_OVER))
            }),
        ],
        permissions: Permissions {
            read: &["logs:DescribeLogGroups", "logs:ListTagsForResource"],
            create: &["logs:CreateLogGroup", "logs:TagResource", "logs:PutRetentionPolicy"],
            update: &["logs:PutRetentionPolicy", "logs:TagResource", "logs:UntagResource"],
            delete: &["logs:DeleteLogGroup", "logs:DescribeLogStreams"],
        },
        ..KindInfo::quick("log group", LOGS)
    };

    async fn list(aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        let names = [Self::name_for, Self::name_for_flow_logs].map(|name| name(&aws.cluster_id));
        let mut found = named(aws, &Self::prefix(&aws.cluster_id), &names).await?;
        found.retain(|it| !Self::is_orphaned(it));
        Ok(found)
    }

    async fn get(aws: &Aws, name: &str) -> Result<Option<Live<Self>>, Fault> {
        Ok(named(aws, name, &[name.to_owned()]).await?.pop())
    }

    fn chosen_id(&self) -> Option<String> {
        Some(self.name.clone())
    }

    async fn create(&self, aws: &Aws, _token: &str) -> Result<String, Fault> {
        let call = aws.write.logs.create_log_group().log_group_name(&self.name);
        call.set_tags(Some(self.tags.to_write().collect())).send().await?;
        Ok(self.name.clone())
    }

    async fn update(
        &self,
        aws: &Aws,
        live: &Live<Self>,
        changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        let (logs, arn) = (&aws.write.logs, live.output("arn")?);
        if let Some(dropped) = self.tags.dropped_from(&live.spec.tags) {
            logs.untag_resource().resource_arn(arn).set_tag_keys(Some(dropped)).send().await?;
        }
        if changes.touch("tags") {
            logs.tag_resource()
                .resource_arn(arn)
                .set_tags(Some(self.tags.to_write().collect()))
                .send()
                .await?;
        }
        if changes.touch("retention_days") {
            let retain = logs.put_retention_policy().log_group_name(&self.name);
            retain.set_retention_in_days(self.retention_days).send().await?;
        }
        Ok(None)
    }

    /// Checks the log streams, since the count of stored bytes lags by hours.
    async fn data_at_risk(aws: &Aws, live: &Live<Self>) -> Result<Option<String>, Fault> {
        let call = aws.read.logs.describe_log_streams().log_group_name(&live.id).limit(1);
        let reply = call.send().await.or_absent("ResourceNotFoundException")?;
        let is_control_planes = live.id == Self::name_for(&aws.cluster_id);
        let logs =
            if is_control_planes { "the control plane's logs" } else { "the VPC's flow logs" };
        Ok(reply.filter(|it| !it.log_streams().is_empty()).map(|_| logs.to_owned()))
    }

    async fn delete(aws: &Aws, live: &Live<Self>) -> Result<(), Fault> {
        aws.write.logs.delete_log_group().log_group_name(&live.id).send().await?;
        Ok(())
    }
}

async fn named(aws: &Aws, prefix: &str, names: &[String]) -> Result<Vec<Live<LogGroup>>, Fault> {
    let pages = aws.read.logs.describe_log_groups().log_group_name_prefix(prefix).into_paginator();
    let mut groups = pages.items().send().try_collect().await?;
    groups.retain(|it| it.log_group_name.as_ref().is_some_and(|name| names.contains(name)));
    describe_each(groups, |group| describe(aws, group)).await
}

async fn describe(
    aws: &Aws,
    group: aws_sdk_cloudwatchlogs::types::LogGroup,
) -> Result<Option<Live<LogGroup>>, Fault> {
    let name = group.log_group_name().unwrap_or_default();
    let arn = required(group.arn().map(|arn| arn.trim_end_matches(":*")), "the group's ARN")?;
    let reply = aws.read.logs.list_tags_for_resource().resource_arn(&arn).send().await;
    let Some(reply) = reply.or_absent("ResourceNotFoundException")? else { return Ok(None) };
    let (mut owner, tags) = Tags::read_map(&aws.cluster_id, reply.tags());
    let may_be_by_eks = owner == Owner::Other && name == LogGroup::name_for(&aws.cluster_id);
    if may_be_by_eks && was_made_by_own_cluster(aws, group.creation_time).await? {
        owner = Owner::Cluster;
    }
    // A deleted cluster's last logs can arrive late, and EKS then creates the group again.
    let is_orphaned = may_be_by_eks
        && owner == Owner::Other
        && tags.get(CLUSTER_KEY).is_none()
        && Cluster::get(aws, &aws.cluster_id.name).await?.is_none();
    let owner = if is_orphaned { Owner::Cluster } else { owner };
    let spec = LogGroup { name: name.to_owned(), retention_days: group.retention_in_days, tags };
    Ok(Some(
        Live::new(name, owner, spec)
            .with_output("arn", Some(arn))
            .with_output(ORPHANED, is_orphaned.then_some("true"))
            .with_output("created_ms", group.creation_time.map(|it| it.to_string())),
    ))
}

fn retention_risk(change: &Transition<'_>) -> Option<Risk> {
    const DAY_MS: i64 = 86_400_000;
    // A new group has no limit until keelup sets one, and nothing old enough to expire.
    let age = || {
        let created = change.outputs.get("created_ms")?.parse::<i64>().ok()?;
        Some(jiff::Timestamp::now().as_millisecond().saturating_sub(created) / DAY_MS)
    };
    let (days, kept) = (change.new.as_i64()?, change.old.as_i64().or_else(age).unwrap_or(i64::MAX));
    (days < kept).then(|| Risk::loses_data(format!("logs older than {days} days are deleted")))
}

/// EKS creates the group, untagged, whenever it is missing. One that is older than the cluster
/// holds the logs of an earlier cluster with the same name.
async fn was_made_by_own_cluster(aws: &Aws, created_ms: Option<i64>) -> Result<bool, Fault> {
    own_cluster(aws).await?;
    Ok(aws
        .cluster_created_ms
        .get()
        .zip(created_ms)
        .is_some_and(|(cluster, group)| group >= *cluster))
}
