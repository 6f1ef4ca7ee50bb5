//! The new VPC, or the existing subnets used instead.

use std::collections::BTreeSet;

use serde_json::json;

use super::{Builder, RoleSpec};
use crate::answers::{ExistingSubnets, Nat};
use crate::engine::Handle;
use crate::providers::aws::ec2::{FlowLog, RouteTable, Vpc};
use crate::providers::aws::iam::Policy;
use crate::providers::aws::logs::LogGroup;
use crate::targets::aws::builder::{Layout, NewNetwork, SubnetChoice};
use crate::targets::eks::addresses::FLOW_LOG;
use crate::targets::eks::facts::UNSUPPORTED_ZONE_IDS;

pub(super) struct Network {
    /// The id, or a reference to it.
    pub vpc_id: String,
    /// None if the VPC is not keelup's.
    pub vpc: Option<Handle<Vpc>>,
    pub for_control_plane: Vec<SubnetChoice>,
    pub for_nodes: Vec<SubnetChoice>,
    /// The nodes can reach the internet once these are ready.
    pub routes: Vec<Handle<RouteTable>>,
}

/// Those of `choices` that are `in_use` already, or all of them if none is.
pub(super) fn prefer_current_subnets<'a>(
    choices: impl Iterator<Item = &'a SubnetChoice>,
    in_use: Option<&BTreeSet<String>>,
) -> BTreeSet<String> {
    let is_in_use = |choice: &&SubnetChoice| {
        choice.id.as_ref().zip(in_use).is_some_and(|(id, ids)| ids.contains(id))
    };
    let (kept, others): (Vec<_>, Vec<_>) = choices.partition(is_in_use);
    let chosen = if kept.is_empty() { others } else { kept };
    chosen.into_iter().map(|choice| choice.reference.clone()).collect()
}

impl Builder<'_> {
    pub(super) fn network(&mut self) -> Network {
        match &self.eks.network.subnets {
            Some(subnets) => self.existing_network(subnets),
            None => self.new_network(),
        }
    }

    fn existing_network(&self, subnets: &ExistingSubnets) -> Network {
        let found = |id: &String| self.facts.existing_subnets.get(id);
        let choice = |id: &String| SubnetChoice {
            reference: id.clone(),
            id: Some(id.clone()),
            zone: found(id).map(|it| it.zone.name.clone()),
        };
        let is_supported = |id: &&String| {
            found(id).is_none_or(|it| !UNSUPPORTED_ZONE_IDS.contains(&it.zone.id.as_str()))
        };
        let ids = subnets.for_nodes();
        Network {
            vpc_id: ids
                .iter()
                .find_map(found)
                .map_or("<the subnets' VPC>".to_owned(), |it| it.vpc.clone()),
            vpc: None,
            for_control_plane: ids.iter().filter(is_supported).map(choice).collect(),
            for_nodes: ids.iter().map(choice).collect(),
            routes: Vec::new(),
        }
    }

    fn new_network(&mut self) -> Network {
        let settings = &self.eks.network;
        let NewNetwork { vpc, private, public, routes } = self.aws.network(&Layout {
            cidr: settings.cidr,
            nat: settings.nat,
            zones: &self.facts.zones,
            subnet_ids: &self.facts.placement.subnet_ids,
            endpoints: &self.facts.endpoints,
        });
        if settings.flow_logs {
            self.flow_logs(&vpc);
        }
        let for_nodes = if settings.nat == Nat::None { public } else { private.clone() };
        Network { vpc_id: vpc.id(), vpc: Some(vpc), for_control_plane: private, for_nodes, routes }
    }

    fn flow_logs(&mut self, vpc: &Handle<Vpc>) {
        let (facts, name) = (self.facts, LogGroup::name_for_flow_logs(&self.aws.cluster_id));
        let streams = format!(
            "arn:{}:logs:{}:{}:log-group:{name}:*",
            facts.partition.name, self.eks.region, facts.account
        );
        let writes = ["logs:CreateLogStream", "logs:DescribeLogStreams", "logs:PutLogEvents"];
        let design = RoleSpec {
            purpose: FlowLog::ROLE,
            trust: Policy::new([json!({
                "Effect": "Allow",
                "Principal": { "Service": "vpc-flow-logs.amazonaws.com" },
                "Action": "sts:AssumeRole",
                "Condition": { "StringEquals": { "aws:SourceAccount": facts.account } },
            })]),
            managed: BTreeSet::new(),
            // It cannot create the log group, so late logs do not bring a deleted one back.
            inline: Some((
                "flow-logs",
                Policy::new([
                    json!({ "Effect": "Allow", "Action": writes, "Resource": streams }),
                    json!({ "Effect": "Allow", "Action": "logs:DescribeLogGroups", "Resource": "*" }),
                ]),
            )),
        };
        let role = self.aws.add_role(&format!("{FLOW_LOG}.role"), design).handle();
        let retention_days = Some(self.eks.network.flow_log_retention_days.into());
        let group = |tags| LogGroup { name: name.clone(), retention_days, tags };
        let group = self.aws.add(&format!("{FLOW_LOG}.logs"), group).handle();
        let log = |tags| FlowLog { vpc: vpc.id(), log_group: name, role: role.arn(), tags };
        self.aws.add_named(FLOW_LOG, log).inside(vpc).after([&group]);
    }
}
