//! Reads the account's availability zones, instance types and existing networks.

use std::collections::{BTreeMap, BTreeSet};

use aws_sdk_ec2::types::{ArchitectureType, InstanceTypeInfo, LocationType, RouteState};

use super::route_table::{default_route, tables, target_of};
use super::{filter, pairs, vpc};
use crate::engine::Fault;
use crate::providers::aws::{Aws, text};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Zone {
    pub name: String,
    /// The same in every account, unlike the name.
    pub id: String,
}

/// The region's ordinary availability zones, by name.
pub async fn zones(aws: &Aws) -> Result<Vec<Zone>, Fault> {
    let reply = aws.read.ec2.describe_availability_zones().send().await?;
    let mut zones: Vec<Zone> = (reply.availability_zones().iter())
        .filter(|zone| zone.zone_type() == Some("availability-zone"))
        .map(|zone| Zone { name: text(zone.zone_name()), id: text(zone.zone_id()) })
        .collect();
    zones.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(zones)
}

#[derive(Debug, Clone)]
pub struct InstanceType {
    pub is_arm: bool,
    pub has_nvidia_gpu: bool,
    pub neuron_devices: i32,
    pub vcpus: u32,
    /// The maximum pods per node in a managed node group, at one IP address each.
    pub max_pods: u32,
    pub is_free_tier: bool,
    /// The names of the zones that offer it.
    pub zones: BTreeSet<String>,
}

/// Those of `names` that the region has.
pub async fn instance_types(
    aws: &Aws,
    names: &BTreeSet<&String>,
) -> Result<BTreeMap<String, InstanceType>, Fault> {
    // By filter, because asking by name fails as a whole over one unknown name.
    let named = || filter("instance-type", names.iter().copied());
    let types = aws.read.ec2.describe_instance_types().filters(named()).into_paginator();
    let offerings = (aws.read.ec2.describe_instance_type_offerings())
        .location_type(LocationType::AvailabilityZone)
        .filters(named())
        .into_paginator();
    let (types, offerings) =
        tokio::join!(types.items().send().try_collect(), offerings.items().send().try_collect());
    let (types, offerings) = (types?, offerings?);
    let describe = |info: &InstanceTypeInfo| {
        let name = info.instance_type()?;
        let architectures =
            info.processor_info().map(|it| it.supported_architectures()).unwrap_or_default();
        let gpus = info.gpu_info().map(|it| it.gpus()).unwrap_or_default();
        let neuron = info.neuron_info().map(|it| it.neuron_devices()).unwrap_or_default();
        let offered = offerings.iter().filter(|offering| offering.instance_type() == Some(name));
        let described = InstanceType {
            is_arm: architectures.contains(&ArchitectureType::Arm64),
            has_nvidia_gpu: gpus.iter().any(|gpu| gpu.manufacturer() == Some("NVIDIA")),
            neuron_devices: neuron.iter().map(|it| it.count.unwrap_or(1)).sum(),
            vcpus: info
                .v_cpu_info()
                .and_then(|it| it.default_v_cpus)
                .unwrap_or_default()
                .unsigned_abs(),
            max_pods: max_pods(info),
            is_free_tier: info.free_tier_eligible == Some(true),
            zones: offered.filter_map(|offering| offering.location.clone()).collect(),
        };
        Some((name.as_str().to_owned(), described))
    };
    Ok(types.iter().filter_map(describe).collect())
}

/// Each interface keeps one address for itself, and two pods use the node's own.
fn max_pods(info: &InstanceTypeInfo) -> u32 {
    const MOST: u32 = 110;
    let count = || {
        let network = info.network_info()?;
        let addresses = network.ipv4_addresses_per_interface?.unsigned_abs().saturating_sub(1);
        Some(
            network
                .maximum_network_interfaces?
                .unsigned_abs()
                .saturating_mul(addresses)
                .saturating_add(2),
        )
    };
    count().map_or(MOST, |count| count.min(MOST))
}

/// The region's free-tier types that have enough memory for the system pods, largest first.
pub async fn free_tier_types(aws: &Aws) -> Result<Vec<String>, Fault> {
    const LEAST_MIB: i64 = 4096;
    let eligible = filter("free-tier-eligible", ["true"]);
    let pages = aws.read.ec2.describe_instance_types().filters(eligible).into_paginator();
    let sized = |it: InstanceTypeInfo| {
        Some((it.memory_info?.size_in_mib?, it.instance_type?.as_str().to_owned()))
    };
    let mut all =
        Vec::from_iter(pages.items().send().try_collect().await?.into_iter().filter_map(sized));
    all.sort();
    Ok(all.into_iter().rev().filter(|it| it.0 >= LEAST_MIB).map(|it| it.1).collect())
}

#[derive(Debug, Clone)]
pub struct ExistingSubnet {
    pub vpc: String,
    pub zone: Zone,
    pub cidr: String,
    pub free_addresses: u32,
    pub assigns_public_ips: bool,
    pub tags: BTreeMap<String, String>,
    /// Its own, or else the VPC's main one.
    pub route_table: Option<String>,
    /// The gateway of its working default route.
    pub egress: Option<String>,
}

/// Those of `ids` that the region has.
pub async fn subnets(
    aws: &Aws,
    ids: Vec<String>,
) -> Result<BTreeMap<String, ExistingSubnet>, Fault> {
    let pages = aws.read.ec2.describe_subnets().filters(filter("subnet-id", ids)).into_paginator();
    let subnets = pages.items().send().try_collect().await?;
    let vpcs: BTreeSet<&str> = subnets.iter().filter_map(|subnet| subnet.vpc_id()).collect();
    let tables =
        if vpcs.is_empty() { Vec::new() } else { tables(aws, filter("vpc-id", vpcs)).await? };
    let describe = |subnet: &aws_sdk_ec2::types::Subnet| {
        let in_vpc = || tables.iter().filter(|table| table.vpc_id == subnet.vpc_id);
        let own = in_vpc()
            .find(|table| table.associations().iter().any(|it| it.subnet_id == subnet.subnet_id));
        let main =
            in_vpc().find(|table| table.associations().iter().any(|it| it.main == Some(true)));
        let route = own.or(main).and_then(default_route);
        let described = ExistingSubnet {
            vpc: text(subnet.vpc_id()),
            zone: Zone {
                name: text(subnet.availability_zone()),
                id: text(subnet.availability_zone_id()),
            },
            cidr: text(subnet.cidr_block()),
            free_addresses: subnet.available_ip_address_count.unwrap_or_default().unsigned_abs(),
            assigns_public_ips: subnet.map_public_ip_on_launch == Some(true),
            tags: pairs(subnet.tags())
                .map(|(key, value)| (key.to_owned(), value.to_owned()))
                .collect(),
            route_table: own.or(main).and_then(|table| table.route_table_id.clone()),
            egress: route.filter(|route| route.state != Some(RouteState::Blackhole)).map(target_of),
        };
        (text(subnet.subnet_id()), described)
    };
    Ok(subnets.iter().map(describe).collect())
}

/// The VPC's primary CIDR block, if the VPC exists.
pub async fn vpc_range(aws: &Aws, vpc: &str) -> Result<Option<String>, Fault> {
    let reply = aws.read.ec2.describe_vpcs().filters(filter("vpc-id", [vpc])).send().await?;
    Ok(reply.vpcs().first().and_then(|vpc| vpc.cidr_block.clone()))
}

/// The VPC of each of these security groups that the region has.
pub async fn security_groups(
    aws: &Aws,
    ids: Vec<String>,
) -> Result<BTreeMap<String, String>, Fault> {
    let reply =
        aws.read.ec2.describe_security_groups().filters(filter("group-id", ids)).send().await?;
    Ok(reply.security_groups().iter().map(|it| (text(it.group_id()), text(it.vpc_id()))).collect())
}

/// Whether the VPC has both of the DNS settings without which nodes cannot register.
pub async fn resolves_node_names(aws: &Aws, vpc: &str) -> Result<bool, Fault> {
    Ok(vpc::dns_settings(aws, vpc).await? == Some((true, true)))
}
