use async_trait::async_trait;
use aws_sdk_ec2::types::{self as sdk, AttributeBooleanValue, ResourceType, SubnetState};
use serde::{Deserialize, Serialize};

use super::{EC2, dependents, owned, read_tags, tagged, update_tags};
use crate::engine::{
    Fault, Field, FieldChanges, Health, Kind, KindInfo, Live, OperationId, Permissions, Risk,
};
use crate::providers::aws::{Aws, Tags, required, text};

/// A second create is refused because its range clashes with the first.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Subnet {
    pub vpc: String,
    pub cidr: String,
    pub zone: String,
    pub assigns_public_ips: bool,
    pub tags: Tags,
}

#[async_trait]
impl Kind for Subnet {
    type Client = Aws;

    const INFO: KindInfo = KindInfo {
        fixed: &["vpc", "cidr", "zone"],
        fields: &[
            Field::judged("assigns_public_ips", |it| {
                (it.new == true && !it.is_first_run)
                    .then(|| Risk::exposes("new nodes get public addresses"))
            }),
            Field::harmless("tags"),
        ],
        permissions: Permissions {
            read: &["ec2:DescribeSubnets"],
            create: &["ec2:CreateSubnet", "ec2:CreateTags", "ec2:ModifySubnetAttribute"],
            update: &["ec2:ModifySubnetAttribute", "ec2:CreateTags", "ec2:DeleteTags"],
            delete: &["ec2:DeleteSubnet", "ec2:DescribeNetworkInterfaces"],
        },
        ..KindInfo::quick("subnet", EC2)
    };

    async fn list(aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        let pages = aws.read.ec2.describe_subnets().filters(owned(aws)).into_paginator();
        pages
            .items()
            .send()
            .try_collect()
            .await?
            .iter()
            .map(|subnet| describe(aws, subnet))
            .collect()
    }

    async fn create(&self, aws: &Aws, _token: &str) -> Result<String, Fault> {
        let reply = (aws.write.ec2.create_subnet())
            .vpc_id(&self.vpc)
            .cidr_block(&self.cidr)
            .availability_zone(&self.zone)
            .tag_specifications(tagged(ResourceType::Subnet, &self.tags))
            .send()
            .await?;
        required(reply.subnet().and_then(sdk::Subnet::subnet_id), "the subnet's id")
    }

    async fn update(
        &self,
        aws: &Aws,
        live: &Live<Self>,
        changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        if changes.touch("assigns_public_ips") {
            let flag = AttributeBooleanValue::builder().value(self.assigns_public_ips).build();
            let modify = aws.write.ec2.modify_subnet_attribute().subnet_id(&live.id);
            modify.map_public_ip_on_launch(flag).send().await?;
        }
        update_tags(aws, &live.id, changes, &live.spec.tags, &self.tags).await?;
        Ok(None)
    }

    async fn delete(aws: &Aws, live: &Live<Self>) -> Result<(), Fault> {
        match aws.write.ec2.delete_subnet().subnet_id(&live.id).send().await {
            Ok(_) => Ok(()),
            Err(error) => Err(dependents::of_subnet(aws, &live.id, error.into()).await),
        }
    }
}

fn describe(aws: &Aws, subnet: &sdk::Subnet) -> Result<Live<Subnet>, Fault> {
    let (owner, tags) = read_tags(aws, subnet.tags());
    let spec = Subnet {
        vpc: text(subnet.vpc_id()),
        cidr: text(subnet.cidr_block()),
        zone: text(subnet.availability_zone()),
        assigns_public_ips: subnet.map_public_ip_on_launch == Some(true),
        tags,
    };
    let health = match subnet.state() {
        Some(SubnetState::Pending) => Health::Busy("pending".into()),
        _ => Health::Ready,
    };
    Ok(Live::new(required(subnet.subnet_id(), "the subnet's id")?, owner, spec).with_health(health))
}
