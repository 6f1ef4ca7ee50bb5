//! Finds resources in a cluster's VPC that do not belong to the cluster.

use std::collections::HashSet;

use aws_sdk_ec2::types::{NetworkInterface, Tag};

use super::is_claimed_by;
use crate::engine::{Fault, Owner};
use crate::providers::aws::ec2::dependents::name_of;
use crate::providers::aws::ec2::{filter, pairs, read_tags};
use crate::providers::aws::{Aws, text};

/// Description prefixes of interfaces that only serve another resource, which is detected by
/// itself.
const AUXILIARY: [&str; 4] =
    ["Interface for NAT Gateway", "ELB ", "aws-K8S-", "VPC Endpoint Interface "];

pub struct UnmanagedResource {
    /// A noun phrase, printed after "holds".
    pub name: String,
    /// Empty for what is in the VPC and in no subnet.
    pub subnets: Vec<String>,
}

/// `own` has what the cluster's controllers call it: its name on EKS, its id on ROSA.
pub async fn in_vpc(aws: &Aws, vpc: &str, own: &[&str]) -> Result<Vec<UnmanagedResource>, Fault> {
    let (ec2, in_vpc) = (&aws.read.ec2, || filter("vpc-id", [vpc]));
    let interfaces = ec2.describe_network_interfaces().filters(in_vpc()).into_paginator();
    let endpoints = ec2.describe_vpc_endpoints().filters(in_vpc()).into_paginator();
    let (interfaces, endpoints) = tokio::join!(
        interfaces.items().send().try_collect(),
        endpoints.items().send().try_collect()
    );
    let (mut interfaces, mut endpoints) = (interfaces?, endpoints?);

    let of_endpoints: HashSet<String> =
        endpoints.iter().flat_map(|it| it.network_interface_ids()).cloned().collect();
    interfaces
        .retain(|it| !of_endpoints.contains(&text(it.network_interface_id())) && !is_own(it, own));
    if interfaces.iter().any(|it| instance_of(it).is_some()) {
        let pages = ec2.describe_instances().filters(in_vpc()).into_paginator();
        let reservations = pages.items().send().try_collect().await?;
        let nodes = reservations
            .iter()
            .flat_map(|it| it.instances())
            .filter(|it| has_own_tag(it.tags(), own));
        let nodes: HashSet<&str> = nodes.filter_map(|it| it.instance_id()).collect();
        interfaces.retain(|it| instance_of(it).is_none_or(|id| !nodes.contains(id)));
    }
    endpoints.retain(|it| {
        let state = text(it.state().map(|state| state.as_str())).to_lowercase();
        let is_own = has_own_tag(it.tags(), own) || read_tags(aws, it.tags()).0 != Owner::Other;
        it.vpc_id() == Some(vpc) && !state.starts_with("delet") && !is_own
    });

    let interfaces = interfaces.iter().map(|it| UnmanagedResource {
        name: control_plane_of(it)
            .map_or_else(|| name_of(it), |name| format!("the EKS cluster {name}")),
        subnets: Vec::from_iter(it.subnet_id.clone()),
    });
    let endpoints = endpoints.iter().map(|it| UnmanagedResource {
        name: format!("the VPC endpoint {}", text(it.vpc_endpoint_id())),
        subnets: it.subnet_ids().to_vec(),
    });
    Ok(interfaces.chain(endpoints).collect())
}

fn has_own_tag(tags: &[Tag], own: &[&str]) -> bool {
    pairs(tags).any(|tag| tag == ("GuardDutyManaged", "true"))
        || own.iter().any(|cluster| is_claimed_by(cluster, pairs(tags)))
}

fn instance_of(interface: &NetworkInterface) -> Option<&str> {
    interface.attachment()?.instance_id()
}

/// The EKS cluster whose control plane or security group the interface has.
fn control_plane_of(interface: &NetworkInterface) -> Option<&str> {
    let described = interface.description().and_then(|it| it.strip_prefix("Amazon EKS "));
    let mut groups = interface.groups().iter().filter_map(|group| group.group_name());
    described.or_else(|| {
        groups.find_map(|it| Some(it.strip_prefix("eks-cluster-sg-")?.rsplit_once('-')?.0))
    })
}

fn is_own(interface: &NetworkInterface, own: &[&str]) -> bool {
    let description = interface.description().unwrap_or_default();
    let mut groups = interface.groups().iter().filter_map(|group| group.group_name());
    match control_plane_of(interface) {
        Some(cluster) => own.contains(&cluster),
        None => {
            has_own_tag(interface.tag_set(), own)
                || AUXILIARY.iter().any(|start| description.starts_with(start))
                // ROSA names its groups after the cluster's id.
                || groups.any(|name| {
                    name.starts_with("GuardDuty")
                        || own.iter().any(|id| ["default-sg", "vpce-private-router"].iter().any(|end| name == format!("{id}-{end}")))
                })
        }
    }
}
