use std::time::Duration;

use async_trait::async_trait;
use aws_sdk_ec2::types::{self as sdk, InstanceStateName};
use serde::{Deserialize, Serialize};

use super::Scope;
use crate::engine::{Fault, Health, Kind, KindInfo, Live, Owner, Permissions};
use crate::providers::aws::ec2::{EC2, filter, pairs};
use crate::providers::aws::text;

/// A node that an autoscaler such as Karpenter started by itself.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Instance {
    instance_type: String,
}

#[async_trait]
impl Kind for Instance {
    type Client = Scope;

    const INFO: KindInfo = KindInfo {
        typical: Duration::from_mins(1),
        permissions: Permissions {
            read: &["ec2:DescribeInstances"],
            delete: &["ec2:TerminateInstances"],
            ..Permissions::NONE
        },
        ..KindInfo::quick("EC2 instance", EC2)
    };

    async fn list(scope: &Scope) -> Result<Vec<Live<Self>>, Fault> {
        if scope.vpcs.is_empty() {
            return Ok(Vec::new());
        }
        let call = scope.aws.read.ec2.describe_instances().filters(filter("vpc-id", &scope.vpcs));
        let reservations = call.into_paginator().items().send().try_collect().await?;
        let describe = |instance: &sdk::Instance| {
            let health = match instance.state()?.name()? {
                InstanceStateName::Terminated => return None,
                InstanceStateName::ShuttingDown => Health::Deleting,
                _ => Health::Ready,
            };
            // An Auto Scaling group would launch another, and a node group deletes its own.
            let is_grouped =
                pairs(instance.tags()).any(|(key, _)| key == "aws:autoscaling:groupName");
            let is_stray = scope.covers(instance.vpc_id())
                && scope.claims(pairs(instance.tags()))
                && !is_grouped;
            let spec = Self { instance_type: text(instance.instance_type().map(|it| it.as_str())) };
            is_stray.then(|| {
                Live::new(text(instance.instance_id()), Owner::Cluster, spec).with_health(health)
            })
        };
        Ok(reservations.iter().flat_map(|it| it.instances()).filter_map(describe).collect())
    }

    async fn delete(scope: &Scope, live: &Live<Self>) -> Result<(), Fault> {
        scope.aws.write.ec2.terminate_instances().instance_ids(&live.id).send().await?;
        Ok(())
    }
}
