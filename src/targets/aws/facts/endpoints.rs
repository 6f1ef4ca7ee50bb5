//! The endpoint services of the region, and what others have done with the VPC's endpoints.

use std::collections::{BTreeMap, BTreeSet};

use super::Found;
use crate::engine::{Fault, Finding, Inventory};
use crate::providers::aws::Aws;
use crate::providers::aws::ec2::{RouteTable, Subnet, Vpc, VpcEndpoint};
use crate::targets::aws::addresses;
use crate::targets::aws::features::{Feature, Features};

#[derive(Default)]
pub struct Endpoints {
    /// False if it is not asked for, or if someone else has given the VPC one.
    pub has_s3_gateway: bool,
    /// The nodes may have open connections to S3, through the NAT gateway.
    pub reroutes_s3: bool,
    /// By the name in the answers.
    pub interfaces: BTreeMap<String, InterfaceService>,
    /// The route tables and subnets that others added to each of keelup's endpoints, by address.
    pub attached_by_others: BTreeMap<String, BTreeSet<String>>,
}

pub struct InterfaceService {
    pub name: String,
    /// None offline.
    pub zones: Option<Vec<String>>,
}

pub fn service_name(region: &str, service: &str) -> String {
    format!("com.amazonaws.{region}.{service}")
}

impl Endpoints {
    pub fn placeholders(region: &str, features: &Features, interfaces: &[String]) -> Self {
        let service = |it: &String| {
            (it.clone(), InterfaceService { name: service_name(region, it), zones: None })
        };
        Self {
            has_s3_gateway: features.has(Feature::S3Endpoint),
            reroutes_s3: features.gains(Feature::S3Endpoint),
            interfaces: interfaces.iter().map(service).collect(),
            ..Self::default()
        }
    }

    pub async fn discover(
        aws: &Aws,
        inventory: &Inventory,
        features: &Features,
        interfaces: &[String],
    ) -> Found<Self> {
        let mut facts = Self::placeholders(&aws.cluster_id.region, features, interfaces);
        let tables = inventory.all::<RouteTable>().into_iter().map(|it| it.id);
        let own = BTreeSet::from_iter(
            tables.chain(inventory.all::<Subnet>().into_iter().map(|it| it.id)),
        );
        for endpoint in inventory.all::<VpcEndpoint>() {
            let others = &endpoint.spec.attached_to - &own;
            facts.attached_by_others.extend(endpoint.address().map(|it| (it.to_string(), others)));
        }
        let Self { has_s3_gateway, interfaces, .. } = &mut facts;
        match tokio::try_join!(
            has_others_gateway(aws, inventory, *has_s3_gateway),
            look_up(aws, interfaces)
        ) {
            Ok((has_others, findings)) => {
                *has_s3_gateway &= !has_others;
                Found::new(facts, findings)
            }
            Err(fault) => Found::missing("the VPC endpoints", &fault),
        }
    }
}

async fn has_others_gateway(
    aws: &Aws,
    inventory: &Inventory,
    is_wanted: bool,
) -> Result<bool, Fault> {
    let is_missing = is_wanted && inventory.at::<VpcEndpoint>(addresses::S3_ENDPOINT).is_none();
    let Some(vpc) = inventory.at::<Vpc>(addresses::VPC).filter(|_| is_missing) else {
        return Ok(false);
    };
    let mut others = VpcEndpoint::in_vpc(aws, &vpc.id).await?;
    others.retain(|it| it.is_foreign() && !it.health.is_terminal());
    Ok(others.iter().any(|it| it.spec.is_gateway && it.spec.service.ends_with(".s3")))
}

async fn look_up(
    aws: &Aws,
    services: &mut BTreeMap<String, InterfaceService>,
) -> Result<Vec<Finding>, Fault> {
    if services.is_empty() {
        return Ok(Vec::new());
    }
    // In China, some services have the second form.
    let names = |it: &InterfaceService| [it.name.clone(), format!("cn.{}", it.name)];
    let mut offered =
        VpcEndpoint::zones_of_services(aws, services.values().flat_map(names).collect()).await?;
    let mut findings = Vec::new();
    for (short, service) in services {
        match names(service).iter().find_map(|it| offered.remove_entry(it)) {
            Some((name, zones)) => *service = InterfaceService { name, zones: Some(zones) },
            None => {
                let message = format!(
                    "has {short}, which has no interface endpoint in {}",
                    aws.cluster_id.region
                );
                let fix = "`aws ec2 describe-vpc-endpoint-services` lists them";
                findings.push(
                    Finding::error(message, fix).about("target.eks.network.interface_endpoints"),
                );
            }
        }
    }
    Ok(findings)
}
