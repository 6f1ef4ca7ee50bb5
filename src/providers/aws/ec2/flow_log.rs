use async_trait::async_trait;
use aws_sdk_ec2::types::{self as sdk, FlowLogsResourceType, ResourceType, TrafficType};
use serde::{Deserialize, Serialize};

use super::{EC2, first_failure, owned, read_tags, tagged, update_tags};
use crate::engine::{
    Fault, Field, FieldChanges, Health, Kind, KindInfo, Live, OperationId, Permissions, Repeat,
    Risk,
};
use crate::providers::aws::iam::Role;
use crate::providers::aws::{Aws, Tags, required, text};

/// Logs all of a VPC's traffic to CloudWatch.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FlowLog {
    pub vpc: String,
    pub log_group: String,
    pub role: String,
    pub tags: Tags,
}

impl FlowLog {
    /// The end of its role's name.
    pub const ROLE: &str = "flow-logs";
}

#[async_trait]
impl Kind for FlowLog {
    type Client = Aws;

    const INFO: KindInfo = KindInfo {
        repeat: Repeat::Duplicates,
        fixed: &["vpc", "log_group", "role"],
        fields: &[Field::harmless("tags")],
        permissions: Permissions {
            read: &["ec2:DescribeFlowLogs"],
            create: &["ec2:CreateFlowLogs", "ec2:CreateTags", "iam:PassRole"],
            update: &["ec2:CreateTags", "ec2:DeleteTags"],
            delete: &["ec2:DeleteFlowLogs"],
        },
        ..KindInfo::quick("flow log", EC2)
    };

    async fn list(aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        let pages = aws.read.ec2.describe_flow_logs().filter(owned(aws)).into_paginator();
        pages.items().send().try_collect().await?.iter().map(|it| describe(aws, it)).collect()
    }

    /// Its role is created before it, and every run reads the roles anyway.
    async fn list_linked(aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        let has_role = Role::list_linked(aws).await?.iter().any(|it| it.id.ends_with(Self::ROLE));
        if has_role { Self::list(aws).await } else { Ok(Vec::new()) }
    }

    async fn risks_of_deleting(_aws: &Aws, _live: &Live<Self>) -> Result<Vec<Risk>, Fault> {
        Ok(vec![Risk::exposes("the VPC's traffic is no longer logged")])
    }

    async fn create(&self, aws: &Aws, token: &str) -> Result<String, Fault> {
        let reply = (aws.write.ec2.create_flow_logs())
            .resource_type(FlowLogsResourceType::Vpc)
            .resource_ids(&self.vpc)
            .traffic_type(TrafficType::All)
            .log_group_name(&self.log_group)
            .deliver_logs_permission_arn(&self.role)
            .tag_specifications(tagged(ResourceType::VpcFlowLog, &self.tags))
            .client_token(token)
            .send()
            .await?;
        first_failure(reply.unsuccessful())?;
        required(reply.flow_log_ids().first().map(String::as_str), "the flow log's id")
    }

    async fn update(
        &self,
        aws: &Aws,
        live: &Live<Self>,
        changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        update_tags(aws, &live.id, changes, &live.spec.tags, &self.tags).await?;
        Ok(None)
    }

    async fn delete(aws: &Aws, live: &Live<Self>) -> Result<(), Fault> {
        let reply = aws.write.ec2.delete_flow_logs().flow_log_ids(&live.id).send().await?;
        first_failure(reply.unsuccessful())
    }
}

fn describe(aws: &Aws, log: &sdk::FlowLog) -> Result<Live<FlowLog>, Fault> {
    let (owner, tags) = read_tags(aws, log.tags());
    let spec = FlowLog {
        vpc: text(log.resource_id()),
        log_group: text(log.log_group_name()),
        role: text(log.deliver_logs_permission_arn()),
        tags,
    };
    let health = match log.deliver_logs_status() {
        Some("FAILED") => {
            Health::Unready(format!("delivery fails: {}", text(log.deliver_logs_error_message())))
        }
        _ => Health::Ready,
    };
    Ok(Live::new(required(log.flow_log_id(), "the flow log's id")?, owner, spec)
        .with_health(health))
}
