//! The rules for a cluster's address ranges and subnets.

use std::collections::BTreeSet;

use ipnet::Ipv4Net;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    aws::Account,
    ocm::{
        document::{Field, has_duplicates},
        error::{Answer, invalid, require},
    },
};

/// What OpenShift and the hosted control plane use themselves.
const RESERVED: [&str; 4] = ["172.20.0.1/32", "100.64.0.0/16", "100.88.0.0/16", "169.254.0.0/17"];
/// The pod range must have room for 2^5 nodes.
const NODE_BITS: i64 = 5;
const MOST_SECURITY_GROUPS: usize = 10;

#[derive(Deserialize)]
pub struct Subnet {
    pub id: String,
    pub vpc: String,
    pub zone: String,
    pub is_public: bool,
    pub has_way_out: bool,
    cidr: Ipv4Net,
    vpc_has_dns: bool,
    has_role_tag: bool,
}

impl Subnet {
    pub async fn find(account: &Account, ids: &Value) -> Answer<Vec<Self>> {
        Ok(account.ask("rosa_subnets", json!({"ids": ids})).await?)
    }

    pub fn check(&self, vpc: &str, network: &Value) -> Answer<()> {
        let Self { id, cidr, .. } = self;
        require(self.vpc == vpc, format!("Subnet '{id}' is not in VPC '{vpc}'"))?;
        require(self.vpc_has_dns, format!("VPC '{vpc}' must have DNS support and host names on"))?;
        let machines = range(network, "machine_cidr")?;
        require(
            machines.contains(cidr),
            format!("Subnet '{id}' ({cidr}) is outside the machine CIDR {machines}"),
        )?;
        let role = if self.is_public { "elb" } else { "internal-elb" };
        require(self.has_role_tag, format!("Subnet '{id}' lacks the tag kubernetes.io/role/{role}"))
    }
}

fn range(network: &Value, name: &str) -> Answer<Ipv4Net> {
    let range = network[name].text().parse::<Ipv4Net>().ok().filter(|it| *it == it.trunc());
    range.ok_or_else(|| invalid(format!("Attribute 'network.{name}' must be a CIDR block")))
}

pub fn check_ranges(network: &Value) -> Answer<()> {
    let machines = range(network, "machine_cidr")?;
    let (services, pods) = (range(network, "service_cidr")?, range(network, "pod_cidr")?);
    require((16..=24).contains(&machines.prefix_len()), "The machine CIDR must be /16 to /24")?;
    require(services.prefix_len() <= 24, "The service CIDR must be /24 or larger")?;
    require(
        i64::from(pods.prefix_len()) + NODE_BITS <= network["host_prefix"].number(),
        "The pod CIDR must have room for 32 nodes",
    )?;
    let mut taken: Vec<Ipv4Net> = RESERVED.iter().filter_map(|it| it.parse().ok()).collect();
    for range in [machines, services, pods] {
        if let Some(other) = taken.iter().find(|it| it.contains(&range) || range.contains(*it)) {
            return Err(invalid(format!("CIDR {range} overlaps {other}")));
        }
        taken.push(range);
    }
    Ok(())
}

/// Gives the cluster's VPC and its subnets.
pub async fn check_subnets(
    account: &Account,
    cluster: &Value,
    is_all_private: bool,
) -> Answer<(String, Vec<Subnet>)> {
    let ids = &cluster["aws"]["subnet_ids"];
    require(!has_duplicates(ids.items()), "A subnet is listed twice")?;
    let subnets = Subnet::find(account, ids).await?;
    let vpc = subnets.first().map(|subnet| subnet.vpc.clone()).unwrap_or_default();
    subnets.iter().try_for_each(|subnet| subnet.check(&vpc, &cluster["network"]))?;

    let private = subnets.iter().filter(|subnet| !subnet.is_public);
    let zones: BTreeSet<&str> = private.map(|subnet| subnet.zone.as_str()).collect();
    require(!zones.is_empty(), "At least one private subnet is required")?;
    match (is_all_private, subnets.iter().any(|subnet| subnet.is_public)) {
        (true, true) => Err(invalid("A private API and ingress allow no public subnet")),
        (false, false) => Err(invalid("A public API or ingress needs a public subnet")),
        _ => Ok(()),
    }?;
    let named = cluster["nodes"]["availability_zones"].texts();
    require(
        zones.iter().all(|zone| named.contains(zone))
            && named.iter().all(|zone| subnets.iter().any(|subnet| subnet.zone == *zone))
            && !has_duplicates(&named),
        "The availability zones must be those of the subnets",
    )?;
    Ok((vpc, subnets))
}

pub async fn check_security_groups(account: &Account, vpc: &str, ids: &Value) -> Answer<()> {
    require(
        ids.items().len() <= MOST_SECURITY_GROUPS,
        format!("At most {MOST_SECURITY_GROUPS} additional security groups are allowed"),
    )?;
    Ok(account.ask("check_security_groups", json!({"ids": ids.items(), "vpc": vpc})).await?)
}
