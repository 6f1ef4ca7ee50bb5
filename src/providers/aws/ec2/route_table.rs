use std::collections::BTreeSet;

use async_trait::async_trait;
use aws_sdk_ec2::types::{self as sdk, Filter, ResourceType, Route, RouteState};
use serde::{Deserialize, Serialize};

use super::{EC2, filter, owned, read_tags, tagged, update_tags};
use crate::engine::{
    Fault, Field, FieldChanges, Kind, KindInfo, Live, OperationId, Permissions, Repeat, Risk,
    Transition,
};
use crate::providers::aws::{Aws, Tags, required, text};

const EVERYWHERE: &str = "0.0.0.0/0";

/// Other routes, and other subnets that someone associates, are left alone.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RouteTable {
    pub vpc: String,
    /// The id of the gateway that the default route points to.
    pub default_route: Option<String>,
    pub subnets: BTreeSet<String>,
    pub tags: Tags,
}

#[async_trait]
impl Kind for RouteTable {
    type Client = Aws;

    const INFO: KindInfo = KindInfo {
        // The client token does not help on a machine that has lost the journal.
        repeat: Repeat::Duplicates,
        fixed: &["vpc"],
        fields: &[
            Field::judged("default_route", egress_risk),
            Field::harmless("subnets"),
            Field::harmless("tags"),
        ],
        permissions: Permissions {
            read: &["ec2:DescribeRouteTables"],
            create: &[
                "ec2:CreateRouteTable",
                "ec2:CreateTags",
                "ec2:CreateRoute",
                "ec2:AssociateRouteTable",
                "ec2:ReplaceRouteTableAssociation",
            ],
            update: &[
                "ec2:CreateRoute",
                "ec2:ReplaceRoute",
                "ec2:DeleteRoute",
                "ec2:AssociateRouteTable",
                "ec2:ReplaceRouteTableAssociation",
                "ec2:CreateTags",
                "ec2:DeleteTags",
            ],
            delete: &["ec2:DisassociateRouteTable", "ec2:DeleteRouteTable"],
        },
        ..KindInfo::quick("route table", EC2)
    };

    async fn list(aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        let describe = |table: &sdk::RouteTable| {
            let (owner, tags) = read_tags(aws, table.tags());
            let spec = Self {
                vpc: text(table.vpc_id()),
                default_route: default_route(table).map(target_of),
                subnets: table
                    .associations()
                    .iter()
                    .filter_map(|it| it.subnet_id.clone())
                    .collect(),
                tags,
            };
            let working = default_route(table).filter(|it| it.state != Some(RouteState::Blackhole));
            let live = Live::new(required(table.route_table_id(), "the table's id")?, owner, spec);
            Ok(live.with_output("egress", working.map(target_of)))
        };
        tables(aws, owned(aws)).await?.iter().map(describe).collect()
    }

    fn managed_part(&self, found: Self) -> Self {
        Self { subnets: &found.subnets & &self.subnets, ..found }
    }

    async fn create(&self, aws: &Aws, token: &str) -> Result<String, Fault> {
        let call = aws.write.ec2.create_route_table().vpc_id(&self.vpc).client_token(token);
        let reply =
            call.tag_specifications(tagged(ResourceType::RouteTable, &self.tags)).send().await?;
        required(reply.route_table().and_then(sdk::RouteTable::route_table_id), "the table's id")
    }

    async fn update(
        &self,
        aws: &Aws,
        live: &Live<Self>,
        changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        if changes.touch("default_route") {
            self.set_default_route(aws, live).await?;
        }
        for subnet in self.subnets.difference(&live.spec.subnets) {
            associate(aws, &live.id, subnet).await?;
        }
        update_tags(aws, &live.id, changes, &live.spec.tags, &self.tags).await?;
        Ok(None)
    }

    async fn delete(aws: &Aws, live: &Live<Self>) -> Result<(), Fault> {
        for subnet in &live.spec.subnets {
            if let Some((association, table)) = association_of(aws, subnet).await?
                && table == live.id
            {
                aws.write.ec2.disassociate_route_table().association_id(association).send().await?;
            }
        }
        aws.write.ec2.delete_route_table().route_table_id(&live.id).send().await?;
        Ok(())
    }
}

fn egress_risk(change: &Transition<'_>) -> Option<Risk> {
    change.outputs.get("egress").filter(|_| !change.is_first_run)?;
    Some(Risk::interrupts(match change.new.is_null() {
        true => "its subnets lose their route to the internet",
        false => {
            "open connections from its subnets are cut, and new ones leave from another address"
        }
    }))
}

impl RouteTable {
    async fn set_default_route(&self, aws: &Aws, live: &Live<Self>) -> Result<(), Fault> {
        let (ec2, table) = (&aws.write.ec2, &live.id);
        let nat = self.default_route.clone().filter(|id| id.starts_with("nat-"));
        let gateway = self.default_route.clone().filter(|_| nat.is_none());
        match (&live.spec.default_route, &self.default_route) {
            (_, None) => {
                ec2.delete_route()
                    .route_table_id(table)
                    .destination_cidr_block(EVERYWHERE)
                    .send()
                    .await?;
            }
            (None, Some(_)) => {
                let route =
                    ec2.create_route().route_table_id(table).destination_cidr_block(EVERYWHERE);
                route.set_nat_gateway_id(nat).set_gateway_id(gateway).send().await?;
            }
            (Some(_), Some(_)) => {
                let route =
                    ec2.replace_route().route_table_id(table).destination_cidr_block(EVERYWHERE);
                route.set_nat_gateway_id(nat).set_gateway_id(gateway).send().await?;
            }
        }
        Ok(())
    }
}

async fn associate(aws: &Aws, table: &str, subnet: &str) -> Result<(), Fault> {
    let ec2 = &aws.write.ec2;
    match association_of(aws, subnet).await? {
        Some((_, current)) if current == table => {}
        Some((association, _)) => {
            let replace = ec2.replace_route_table_association().association_id(association);
            replace.route_table_id(table).send().await?;
        }
        None => {
            ec2.associate_route_table().route_table_id(table).subnet_id(subnet).send().await?;
        }
    }
    Ok(())
}

/// The ids of the subnet's explicit association and of its table.
async fn association_of(aws: &Aws, subnet: &str) -> Result<Option<(String, String)>, Fault> {
    let tables = tables(aws, filter("association.subnet-id", [subnet])).await?;
    Ok(tables.iter().find_map(|table| {
        let association = table.associations().iter().find(|it| it.subnet_id() == Some(subnet))?;
        Some((association.route_table_association_id.clone()?, table.route_table_id.clone()?))
    }))
}

pub(super) async fn tables(aws: &Aws, filter: Filter) -> Result<Vec<sdk::RouteTable>, Fault> {
    let pages = aws.read.ec2.describe_route_tables().filters(filter).into_paginator();
    Ok(pages.items().send().try_collect().await?)
}

pub(super) fn default_route(table: &sdk::RouteTable) -> Option<&Route> {
    table.routes().iter().find(|route| route.destination_cidr_block() == Some(EVERYWHERE))
}

pub(super) fn target_of(route: &Route) -> String {
    let known = (route.nat_gateway_id().or(route.gateway_id()))
        .or(route.transit_gateway_id())
        .or(route.network_interface_id());
    known.unwrap_or("another target").to_owned()
}
