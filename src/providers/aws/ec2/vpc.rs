use async_trait::async_trait;
use aws_sdk_ec2::types::{
    self as sdk, AttributeBooleanValue, ResourceType, VpcAttributeName, VpcState,
};
use serde::{Deserialize, Serialize};

use super::{EC2, dependents, owned, read_tags, tagged, update_tags};
use crate::engine::{
    Fault, Field, FieldChanges, Health, Kind, KindInfo, Live, OperationId, OrAbsent, Permissions,
    Repeat,
};
use crate::providers::aws::{Aws, Tags, describe_each, required, text};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Vpc {
    pub cidr: String,
    pub dns_support: bool,
    pub dns_hostnames: bool,
    pub tags: Tags,
}

#[async_trait]
impl Kind for Vpc {
    type Client = Aws;

    const INFO: KindInfo = KindInfo {
        repeat: Repeat::Duplicates,
        fixed: &["cidr"],
        fields: &[
            Field::harmless("dns_support"),
            Field::harmless("dns_hostnames"),
            Field::harmless("tags"),
        ],
        permissions: Permissions {
            read: &["ec2:DescribeVpcs", "ec2:DescribeVpcAttribute"],
            create: &["ec2:CreateVpc", "ec2:CreateTags", "ec2:ModifyVpcAttribute"],
            update: &["ec2:ModifyVpcAttribute", "ec2:CreateTags", "ec2:DeleteTags"],
            delete: &[
                "ec2:DeleteVpc",
                "ec2:DescribeNetworkInterfaces",
                "ec2:DescribeSecurityGroups",
            ],
        },
        ..KindInfo::quick("VPC", EC2)
    };

    async fn list(aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        let pages = aws.read.ec2.describe_vpcs().filters(owned(aws)).into_paginator();
        describe_each(pages.items().send().try_collect().await?, |vpc| describe(aws, vpc)).await
    }

    async fn create(&self, aws: &Aws, _token: &str) -> Result<String, Fault> {
        let call = aws.write.ec2.create_vpc().cidr_block(&self.cidr);
        let reply = call.tag_specifications(tagged(ResourceType::Vpc, &self.tags)).send().await?;
        required(reply.vpc().and_then(sdk::Vpc::vpc_id), "the VPC's id")
    }

    async fn update(
        &self,
        aws: &Aws,
        live: &Live<Self>,
        changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        let flag = |value| AttributeBooleanValue::builder().value(value).build();
        // EC2 accepts one attribute per call, and host names only once DNS support is on.
        let modify = || aws.write.ec2.modify_vpc_attribute().vpc_id(&live.id);
        if changes.touch("dns_support") {
            modify().enable_dns_support(flag(self.dns_support)).send().await?;
        }
        if changes.touch("dns_hostnames") {
            modify().enable_dns_hostnames(flag(self.dns_hostnames)).send().await?;
        }
        update_tags(aws, &live.id, changes, &live.spec.tags, &self.tags).await?;
        Ok(None)
    }

    async fn delete(aws: &Aws, live: &Live<Self>) -> Result<(), Fault> {
        match aws.write.ec2.delete_vpc().vpc_id(&live.id).send().await {
            Ok(_) => Ok(()),
            Err(error) => Err(dependents::of_vpc(aws, &live.id, error.into()).await),
        }
    }
}

async fn describe(aws: &Aws, vpc: sdk::Vpc) -> Result<Option<Live<Vpc>>, Fault> {
    let id = required(vpc.vpc_id(), "the VPC's id")?;
    let Some((dns_support, dns_hostnames)) = dns_settings(aws, &id).await? else { return Ok(None) };
    let (owner, tags) = read_tags(aws, vpc.tags());
    let health = match vpc.state() {
        Some(VpcState::Pending) => Health::Busy("pending".into()),
        _ => Health::Ready,
    };
    let spec = Vpc { cidr: text(vpc.cidr_block()), dns_support, dns_hostnames, tags };
    Ok(Some(Live::new(id, owner, spec).with_health(health)))
}

/// Whether DNS support and DNS host names are on. None if the VPC is gone.
pub(super) async fn dns_settings(aws: &Aws, id: &str) -> Result<Option<(bool, bool)>, Fault> {
    let ask = |name| aws.read.ec2.describe_vpc_attribute().vpc_id(id).attribute(name).send();
    let replies = tokio::try_join!(
        ask(VpcAttributeName::EnableDnsSupport),
        ask(VpcAttributeName::EnableDnsHostnames)
    );
    let is_on =
        |flag: Option<&AttributeBooleanValue>| flag.and_then(|flag| flag.value) == Some(true);
    Ok(replies.or_absent("InvalidVpcID.NotFound")?.map(|(support, hostnames)| {
        (is_on(support.enable_dns_support()), is_on(hostnames.enable_dns_hostnames()))
    }))
}
