//! Checks on existing subnets.

use std::collections::BTreeMap;

use crate::answers::Zones;
use crate::engine::Finding;
use crate::providers::aws::Aws;
use crate::providers::aws::ec2::discovery::{self, ExistingSubnet};
use crate::providers::aws::route53::ZoneLink;

/// By id.
type Subnets = BTreeMap<String, ExistingSubnet>;

pub fn egress(id: &str, subnet: &ExistingSubnet) -> Option<Finding> {
    let (problem, fix) = match &subnet.egress {
        None => ("has no working default route", "route 0.0.0.0/0 to a NAT gateway"),
        Some(gateway) if gateway.starts_with("igw-") && !subnet.assigns_public_ips => (
            "routes to an internet gateway but assigns no public IP addresses",
            "enable auto-assign public IPv4 address on the subnet, or use a private subnet",
        ),
        Some(_) => return None,
    };
    Some(Finding::error(
        format!("has {id}, which {problem}, so nodes in it could not pull images"),
        fix,
    ))
}

pub async fn vpc_settings(aws: &Aws, subnets: &Subnets, key: &str) -> Option<Finding> {
    let vpc = &subnets.values().next()?.vpc;
    match discovery::resolves_node_names(aws, vpc).await {
        Ok(true) => None,
        Ok(false) => {
            let message = format!(
                "are in {vpc}, which has DNS support or DNS hostnames disabled, so nodes could not join"
            );
            Some(Finding::error(message, "enable both on the VPC").about(key))
        }
        Err(fault) => Some(Finding::unchecked("the VPC's DNS settings", &fault)),
    }
}

/// keelup links a private zone only to a VPC of its own.
pub async fn private_zones(
    aws: &Aws,
    zones: &Zones,
    zone_ids: &BTreeMap<String, String>,
    subnets: &Subnets,
) -> Vec<Finding> {
    let Some(subnet) = subnets.values().next() else { return Vec::new() };
    let mut findings = Vec::new();
    for (name, _) in zones.iter().filter(|(_, zone)| zone.private) {
        let Some(id) = zone_ids.get(name) else { continue };
        if ZoneLink::vpcs_of(aws, id)
            .await
            .is_ok_and(|vpcs| !vpcs.is_empty() && !vpcs.contains(&subnet.vpc))
        {
            let finding = Finding::warning(
                format!("does not resolve in {}", subnet.vpc),
                "associate the zone with that VPC",
            );
            findings.push(finding.about(format!("dns.zones.{name}")));
        }
    }
    findings
}
