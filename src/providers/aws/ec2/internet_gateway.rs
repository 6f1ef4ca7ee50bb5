use async_trait::async_trait;
use aws_sdk_ec2::types::{self as sdk, ResourceType};
use serde::{Deserialize, Serialize};

use super::{EC2, owned, read_tags, tagged, update_tags};
use crate::engine::{
    Fault, Field, FieldChanges, Kind, KindInfo, Live, OperationId, Permissions, Repeat, Risk,
};
use crate::providers::aws::{Aws, Tags, required};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct InternetGateway {
    pub attached_to: Option<String>,
    pub tags: Tags,
}

#[async_trait]
impl Kind for InternetGateway {
    type Client = Aws;

    const INFO: KindInfo = KindInfo {
        repeat: Repeat::Duplicates,
        fields: &[
            Field::judged("attached_to", |it| {
                it.old
                    .as_str()
                    .map(|vpc| Risk::interrupts(format!("{vpc} loses its internet gateway")))
            }),
            Field::harmless("tags"),
        ],
        permissions: Permissions {
            read: &["ec2:DescribeInternetGateways"],
            create: &["ec2:CreateInternetGateway", "ec2:CreateTags", "ec2:AttachInternetGateway"],
            update: &[
                "ec2:AttachInternetGateway",
                "ec2:DetachInternetGateway",
                "ec2:CreateTags",
                "ec2:DeleteTags",
            ],
            delete: &["ec2:DetachInternetGateway", "ec2:DeleteInternetGateway"],
        },
        ..KindInfo::quick("internet gateway", EC2)
    };

    async fn list(aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        let pages = aws.read.ec2.describe_internet_gateways().filters(owned(aws)).into_paginator();
        let describe = |gateway: &sdk::InternetGateway| {
            let (owner, tags) = read_tags(aws, gateway.tags());
            let attached_to = gateway.attachments().first().and_then(|it| it.vpc_id.clone());
            let id = required(gateway.internet_gateway_id(), "the gateway's id")?;
            Ok(Live::new(id, owner, Self { attached_to, tags }))
        };
        pages.items().send().try_collect().await?.iter().map(describe).collect()
    }

    async fn create(&self, aws: &Aws, _token: &str) -> Result<String, Fault> {
        let tags = tagged(ResourceType::InternetGateway, &self.tags);
        let reply = aws.write.ec2.create_internet_gateway().tag_specifications(tags).send().await?;
        required(
            reply.internet_gateway().and_then(|it| it.internet_gateway_id()),
            "the gateway's id",
        )
    }

    async fn update(
        &self,
        aws: &Aws,
        live: &Live<Self>,
        changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        if changes.touch("attached_to") {
            detach(aws, live).await?;
            let attach = aws.write.ec2.attach_internet_gateway().internet_gateway_id(&live.id);
            attach.set_vpc_id(self.attached_to.clone()).send().await?;
        }
        update_tags(aws, &live.id, changes, &live.spec.tags, &self.tags).await?;
        Ok(None)
    }

    async fn delete(aws: &Aws, live: &Live<Self>) -> Result<(), Fault> {
        detach(aws, live).await?;
        aws.write.ec2.delete_internet_gateway().internet_gateway_id(&live.id).send().await?;
        Ok(())
    }
}

async fn detach(aws: &Aws, live: &Live<InternetGateway>) -> Result<(), Fault> {
    if let Some(vpc) = &live.spec.attached_to {
        aws.write
            .ec2
            .detach_internet_gateway()
            .internet_gateway_id(&live.id)
            .vpc_id(vpc)
            .send()
            .await?;
    }
    Ok(())
}
