//! With Runtime Monitoring on, GuardDuty adds an endpoint and a security group to each VPC that has
//! a cluster. They block the VPC's deletion, so they are deleted with a VPC that keelup created.

use std::time::Duration;

use async_trait::async_trait;
use aws_sdk_ec2::types::Tag;
use serde::{Deserialize, Serialize};

use crate::engine::{Fault, Health, Kind, KindInfo, Live, Owner, Permissions};
use crate::providers::aws::ec2::{EC2, Vpc, filter, pairs};
use crate::providers::aws::{Aws, text};

fn is_guard_dutys(tags: &[Tag]) -> bool {
    pairs(tags).any(|tag| tag == ("GuardDutyManaged", "true"))
}

async fn own_vpcs(aws: &Aws) -> Result<Vec<String>, Fault> {
    Ok(Vpc::list(aws)
        .await?
        .into_iter()
        .filter(|vpc| !vpc.is_foreign())
        .map(|vpc| vpc.id)
        .collect())
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct GuardDutyEndpoint {
    vpc: String,
}

#[async_trait]
impl Kind for GuardDutyEndpoint {
    type Client = Aws;

    const INFO: KindInfo = KindInfo {
        typical: Duration::from_mins(1),
        permissions: Permissions {
            read: &["ec2:DescribeVpcEndpoints"],
            delete: &["ec2:DeleteVpcEndpoints"],
            ..Permissions::NONE
        },
        ..KindInfo::quick("GuardDuty endpoint", EC2)
    };

    async fn list(aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        let mut found = Vec::new();
        for vpc in own_vpcs(aws).await? {
            let pages = aws
                .read
                .ec2
                .describe_vpc_endpoints()
                .filters(filter("vpc-id", [&vpc]))
                .into_paginator();
            for endpoint in pages.items().send().try_collect().await? {
                // EC2 sends these states in another letter case than its model gives.
                let health =
                    match text(endpoint.state().map(|it| it.as_str())).to_lowercase().as_str() {
                        "deleted" => continue,
                        "deleting" => Health::Deleting,
                        _ => Health::Ready,
                    };
                let live = Live::new(
                    text(endpoint.vpc_endpoint_id()),
                    Owner::Cluster,
                    Self { vpc: vpc.clone() },
                );
                let is_meant = endpoint.vpc_id() == Some(&vpc) && is_guard_dutys(endpoint.tags());
                found.extend(is_meant.then(|| live.with_health(health)));
            }
        }
        Ok(found)
    }

    async fn delete(aws: &Aws, live: &Live<Self>) -> Result<(), Fault> {
        aws.write.ec2.delete_vpc_endpoints().vpc_endpoint_ids(&live.id).send().await?;
        Ok(())
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct GuardDutyGroup {
    vpc: String,
}

#[async_trait]
impl Kind for GuardDutyGroup {
    type Client = Aws;

    const INFO: KindInfo = KindInfo {
        permissions: Permissions {
            read: &["ec2:DescribeSecurityGroups"],
            delete: &["ec2:DeleteSecurityGroup"],
            ..Permissions::NONE
        },
        ..KindInfo::quick("GuardDuty security group", EC2)
    };

    async fn list(aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        let mut found = Vec::new();
        for vpc in own_vpcs(aws).await? {
            let pages = aws
                .read
                .ec2
                .describe_security_groups()
                .filters(filter("vpc-id", [&vpc]))
                .into_paginator();
            let mut groups = pages.items().send().try_collect().await?;
            groups.retain(|group| group.vpc_id() == Some(&vpc) && is_guard_dutys(group.tags()));
            found.extend(groups.iter().map(|it| {
                Live::new(text(it.group_id()), Owner::Cluster, Self { vpc: vpc.clone() })
            }));
        }
        Ok(found)
    }

    async fn delete(aws: &Aws, live: &Live<Self>) -> Result<(), Fault> {
        aws.write.ec2.delete_security_group().group_id(&live.id).send().await?;
        Ok(())
    }
}
