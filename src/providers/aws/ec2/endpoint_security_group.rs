use std::collections::BTreeSet;

use async_trait::async_trait;
use aws_sdk_ec2::types::{self as sdk, IpPermission, IpRange, ResourceType};
use serde::{Deserialize, Serialize};

use super::{EC2, VpcEndpoint, dependents, owned, read_tags, tagged, update_tags};
use crate::engine::{Fault, Field, FieldChanges, Kind, KindInfo, Live, OperationId, Permissions};
use crate::providers::aws::{Aws, Tags, required, text};

const HTTPS: i32 = 443;

/// Admits HTTPS to the interface endpoints. A second create is refused for its name.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct EndpointSecurityGroup {
    pub vpc: String,
    pub name: String,
    /// The ranges that others add are left alone.
    pub https_from: BTreeSet<String>,
    pub tags: Tags,
}

#[async_trait]
impl Kind for EndpointSecurityGroup {
    type Client = Aws;

    const INFO: KindInfo = KindInfo {
        fixed: &["vpc", "name"],
        fields: &[Field::harmless("https_from"), Field::harmless("tags")],
        permissions: Permissions {
            read: &["ec2:DescribeSecurityGroups"],
            create: &[
                "ec2:CreateSecurityGroup",
                "ec2:CreateTags",
                "ec2:AuthorizeSecurityGroupIngress",
            ],
            update: &["ec2:AuthorizeSecurityGroupIngress", "ec2:CreateTags", "ec2:DeleteTags"],
            delete: &["ec2:DeleteSecurityGroup"],
        },
        ..KindInfo::quick("endpoint security group", EC2)
    };

    async fn list(aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        let pages = aws.read.ec2.describe_security_groups().filters(owned(aws)).into_paginator();
        pages.items().send().try_collect().await?.iter().map(|it| describe(aws, it)).collect()
    }

    async fn list_linked(aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        let has_interfaces = VpcEndpoint::list(aws).await?.iter().any(|it| !it.spec.is_gateway);
        if has_interfaces { Self::list(aws).await } else { Ok(Vec::new()) }
    }

    fn managed_part(&self, found: Self) -> Self {
        Self { https_from: &found.https_from & &self.https_from, ..found }
    }

    async fn create(&self, aws: &Aws, _token: &str) -> Result<String, Fault> {
        let reply = (aws.write.ec2.create_security_group())
            .vpc_id(&self.vpc)
            .group_name(&self.name)
            .description("HTTPS from the VPC to its interface endpoints")
            .tag_specifications(tagged(ResourceType::SecurityGroup, &self.tags))
            .send()
            .await?;
        required(reply.group_id(), "the group's id")
    }

    async fn update(
        &self,
        aws: &Aws,
        live: &Live<Self>,
        changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        for range in self.https_from.difference(&live.spec.https_from) {
            let rule = IpPermission::builder().ip_protocol("tcp").from_port(HTTPS).to_port(HTTPS);
            let rule = rule.ip_ranges(IpRange::builder().cidr_ip(range).build()).build();
            let call = aws.write.ec2.authorize_security_group_ingress().group_id(&live.id);
            call.ip_permissions(rule).send().await?;
        }
        update_tags(aws, &live.id, changes, &live.spec.tags, &self.tags).await?;
        Ok(None)
    }

    async fn delete(aws: &Aws, live: &Live<Self>) -> Result<(), Fault> {
        match aws.write.ec2.delete_security_group().group_id(&live.id).send().await {
            Ok(_) => Ok(()),
            Err(error) => Err(dependents::of_security_group(aws, &live.id, error.into()).await),
        }
    }
}

fn describe(aws: &Aws, group: &sdk::SecurityGroup) -> Result<Live<EndpointSecurityGroup>, Fault> {
    let (owner, tags) = read_tags(aws, group.tags());
    let for_https = (group.ip_permissions().iter())
        .filter(|it| it.ip_protocol() == Some("tcp") && it.from_port == Some(HTTPS));
    let spec = EndpointSecurityGroup {
        vpc: text(group.vpc_id()),
        name: text(group.group_name()),
        https_from: for_https
            .flat_map(|it| it.ip_ranges())
            .filter_map(|it| it.cidr_ip.clone())
            .collect(),
        tags,
    };
    Ok(Live::new(required(group.group_id(), "the group's id")?, owner, spec))
}
