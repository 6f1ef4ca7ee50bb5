use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use async_trait::async_trait;
use aws_sdk_ec2::types::{self as sdk, Filter, ResourceType, VpcEndpointType};
use serde::{Deserialize, Serialize};

use super::{EC2, filter, first_failure, owned, read_tags, tagged, update_tags};
use crate::engine::{
    Fault, Field, FieldChanges, Health, Kind, KindInfo, Live, OperationId, Permissions, Risk,
};
use crate::providers::aws::{Aws, Tags, required, text};

/// A second create is refused, because its routes or its DNS names clash with the first's.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct VpcEndpoint {
    pub vpc: String,
    pub service: String,
    pub is_gateway: bool,
    /// A gateway endpoint's route tables, or an interface endpoint's subnets.
    pub attached_to: BTreeSet<String>,
    /// Those that others add are left alone.
    pub security_groups: BTreeSet<String>,
    pub tags: Tags,
}

#[async_trait]
impl Kind for VpcEndpoint {
    type Client = Aws;

    const INFO: KindInfo = KindInfo {
        typical: Duration::from_mins(1),
        fixed: &["vpc", "service", "is_gateway"],
        fields: &[
            // It follows the cluster's zones, whose own changes report the risk.
            Field::harmless("attached_to"),
            Field::harmless("security_groups"),
            Field::harmless("tags"),
        ],
        permissions: Permissions {
            read: &["ec2:DescribeVpcEndpoints"],
            create: &["ec2:CreateVpcEndpoint", "ec2:CreateTags"],
            update: &["ec2:ModifyVpcEndpoint", "ec2:CreateTags", "ec2:DeleteTags"],
            delete: &["ec2:DeleteVpcEndpoints"],
        },
        ..KindInfo::quick("VPC endpoint", EC2)
    };

    async fn list(aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        aws.shared.endpoints.get("", matching(aws, vec![owned(aws)])).await
    }

    fn managed_part(&self, found: Self) -> Self {
        Self { security_groups: &found.security_groups & &self.security_groups, ..found }
    }

    async fn risks_of_deleting(_aws: &Aws, live: &Live<Self>) -> Result<Vec<Risk>, Fault> {
        Ok(vec![Risk::interrupts(format!(
            "open connections to {} are dropped, and policies that name the endpoint no longer match",
            live.spec.service
        ))])
    }

    async fn create(&self, aws: &Aws, token: &str) -> Result<String, Fault> {
        let call = (aws.write.ec2.create_vpc_endpoint())
            .vpc_id(&self.vpc)
            .service_name(&self.service)
            .tag_specifications(tagged(ResourceType::VpcEndpoint, &self.tags))
            .client_token(token);
        let call = match self.is_gateway {
            true => call
                .vpc_endpoint_type(VpcEndpointType::Gateway)
                .set_route_table_ids(ids(&self.attached_to)),
            false => call
                .vpc_endpoint_type(VpcEndpointType::Interface)
                .set_subnet_ids(ids(&self.attached_to))
                .set_security_group_ids(ids(&self.security_groups))
                .private_dns_enabled(true),
        };
        let reply = call.send().await?;
        required(reply.vpc_endpoint().and_then(|it| it.vpc_endpoint_id()), "the endpoint's id")
    }

    async fn update(
        &self,
        aws: &Aws,
        live: &Live<Self>,
        changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        let found = &live.spec;
        if changes.touch("attached_to") || changes.touch("security_groups") {
            let added = ids(&(&self.attached_to - &found.attached_to));
            let removed = ids(&(&found.attached_to - &self.attached_to));
            let call = aws.write.ec2.modify_vpc_endpoint().vpc_endpoint_id(&live.id);
            let call = match self.is_gateway {
                true => call.set_add_route_table_ids(added).set_remove_route_table_ids(removed),
                false => call.set_add_subnet_ids(added).set_remove_subnet_ids(removed),
            };
            let groups = ids(&(&self.security_groups - &found.security_groups));
            call.set_add_security_group_ids(groups).send().await?;
        }
        update_tags(aws, &live.id, changes, &found.tags, &self.tags).await?;
        Ok(None)
    }

    async fn delete(aws: &Aws, live: &Live<Self>) -> Result<(), Fault> {
        let reply = aws.write.ec2.delete_vpc_endpoints().vpc_endpoint_ids(&live.id).send().await?;
        first_failure(reply.unsuccessful())
    }
}

impl VpcEndpoint {
    /// An interface endpoint's DNS names are in a private hosted zone of AWS's.
    pub const FOR_PRIVATE_DNS: &str = "route53:AssociateVPCWithHostedZone";

    /// All endpoints in the VPC, whoever owns them.
    pub async fn in_vpc(aws: &Aws, vpc: &str) -> Result<Vec<Live<Self>>, Fault> {
        matching(aws, vec![filter("vpc-id", [vpc])]).await
    }

    /// The availability zones of those of these interface services that exist, by full name.
    pub async fn zones_of_services(
        aws: &Aws,
        names: Vec<String>,
    ) -> Result<BTreeMap<String, Vec<String>>, Fault> {
        let call = aws.read.ec2.describe_vpc_endpoint_services();
        let reply = call.filters(filter("service-name", names)).send().await?;
        let for_interfaces = reply.service_details().iter().filter(|service| {
            let mut types = service.service_type().iter();
            types.any(|it| it.service_type == Some(sdk::ServiceType::Interface))
        });
        Ok(for_interfaces
            .map(|it| (text(it.service_name()), it.availability_zones().to_vec()))
            .collect())
    }
}

fn ids(all: &BTreeSet<String>) -> Option<Vec<String>> {
    (!all.is_empty()).then(|| all.iter().cloned().collect())
}

async fn matching(aws: &Aws, filters: Vec<Filter>) -> Result<Vec<Live<VpcEndpoint>>, Fault> {
    let pages = aws.read.ec2.describe_vpc_endpoints().set_filters(Some(filters)).into_paginator();
    let all = pages.items().send().try_collect().await?;
    Ok(all.iter().filter_map(|it| describe(aws, it)).collect())
}

fn describe(aws: &Aws, endpoint: &sdk::VpcEndpoint) -> Option<Live<VpcEndpoint>> {
    // EC2 sends these states in another letter case than its model gives.
    let state = text(endpoint.state().map(|it| it.as_str())).to_lowercase();
    let health = match state.as_str() {
        "available" => Health::Ready,
        "deleted" => return None,
        "deleting" => Health::Deleting,
        "expired" | "failed" | "rejected" => Health::Failed(state),
        _ => Health::Busy(state),
    };
    let (owner, tags) = read_tags(aws, endpoint.tags());
    let spec = VpcEndpoint {
        vpc: text(endpoint.vpc_id()),
        service: text(endpoint.service_name()),
        is_gateway: endpoint.vpc_endpoint_type == Some(VpcEndpointType::Gateway),
        attached_to: endpoint
            .route_table_ids()
            .iter()
            .chain(endpoint.subnet_ids())
            .cloned()
            .collect(),
        security_groups: endpoint.groups().iter().filter_map(|it| it.group_id.clone()).collect(),
        tags,
    };
    Some(Live::new(endpoint.vpc_endpoint_id()?, owner, spec).with_health(health))
}
