//! The outputs that EKS and ROSA share: the network, the zones and the add-ons' roles.

use std::collections::BTreeMap;

use super::{addresses, facts};
use crate::answers::Answers;
use crate::engine::{Address, Fault, Inventory, Kind, Live};
use crate::providers::aws::Aws;
use crate::providers::aws::ec2::{ElasticIp, NatGateway, Subnet, discovery};
use crate::providers::aws::iam::Role;
use crate::providers::aws::route53::HostedZone;
use crate::targets::outputs::{OutputRequest, OutputSource, Reading, Resources};

/// The keys that follow from the subnets, whoever created them.
const ABOUT_SUBNETS: &[&str] =
    &["availability_zones", "private_route_table_ids", "public_route_table_ids", "vpc_id"];

pub const SOURCES: &[OutputSource] = &[
    OutputSource(Subnet::INFO.id, ABOUT_SUBNETS),
    OutputSource(Subnet::INFO.id, &["private_subnet_ids", "public_subnet_ids"]),
    OutputSource(NatGateway::INFO.id, &["nat_gateway_ids"]),
    OutputSource(ElasticIp::INFO.id, &["egress_addresses"]),
    OutputSource(HostedZone::INFO.id, &["name_servers", "zone_id"]),
    OutputSource(
        Role::INFO.id,
        &["cert_manager.role_arn", "external_dns.role_arn", "workload_identities"],
    ),
];

/// `brought` has the ids of the user's private and public subnets.
pub async fn add(
    aws: &Aws,
    answers: &Answers,
    brought: Option<[&[String]; 2]>,
    request: OutputRequest<'_>,
    reading: &mut Reading,
) -> Result<(), Fault> {
    add_network(aws, brought, request, reading).await?;
    add_zones(aws, answers, request, reading).await?;
    let Reading { resources, map, .. } = reading;
    let found = Resources(resources);
    map.text("region", Some(&aws.cluster_id.region));
    map.text("account", Some(&aws.account));
    map.text("external_dns.role_arn", found.value(addresses::DNS_ROLE, "arn"));
    map.text("cert_manager.role_arn", found.value("tls.role", "arn"));
    for name in answers.workload_identities.keys() {
        let role = found.value(&format!("{}.role", addresses::workload(name)), "arn");
        map.text(&format!("workload_identities.{name}"), role);
    }
    Ok(())
}

async fn add_network(
    aws: &Aws,
    brought: Option<[&[String]; 2]>,
    request: OutputRequest<'_>,
    Reading { inventory, map, .. }: &mut Reading,
) -> Result<(), Fault> {
    let created = |tier: &str| {
        let prefix = format!("network.{tier}-");
        let ids = facts::subnet_ids(inventory).into_iter();
        Vec::from_iter(ids.filter(|it| it.0.starts_with(&prefix)).map(|it| it.1))
    };
    let [private, public] = match brought {
        Some(ids) => ids.map(<[String]>::to_vec),
        None => {
            map.list("nat_gateway_ids", own::<NatGateway>(inventory).map(|it| it.id));
            let addresses = own::<ElasticIp>(inventory).map(|mut it| it.outputs.remove("address"));
            map.list("egress_addresses", addresses.flatten());
            ["private", "public"].map(created)
        }
    };
    map.list("private_subnet_ids", &private);
    map.list("public_subnet_ids", &public);

    let all = [&private[..], &public].concat();
    if all.is_empty() || !request.wants(ABOUT_SUBNETS) {
        return Ok(());
    }
    let found = discovery::subnets(aws, all.clone()).await?;
    if let Some(id) = all.iter().find(|id| !found.contains_key(*id)) {
        let region = &aws.cluster_id.region;
        return Err(Fault::permanent(format!("there is no subnet {id} in {region}"))
            .advise("use the answers that were last applied"));
    }
    let subnets = |ids: &[String]| Vec::from_iter(ids.iter().filter_map(|id| found.get(id)));
    map.text("vpc_id", found.values().next().map(|it| &it.vpc));
    map.list("availability_zones", subnets(&all).iter().map(|it| &it.zone.name));
    for (key, ids) in [("private_route_table_ids", private), ("public_route_table_ids", public)] {
        map.list(key, subnets(&ids).iter().flat_map(|it| &it.route_table));
    }
    Ok(())
}

async fn add_zones(
    aws: &Aws,
    answers: &Answers,
    request: OutputRequest<'_>,
    Reading { resources, map, .. }: &mut Reading,
) -> Result<(), Fault> {
    let zones = answers.cloud_zones();
    let mut brought = BTreeMap::new();
    if request.wants(&["zone_id"]) && zones.values().any(|zone| !zone.create) {
        let facts::Found { fact, findings } = facts::hosted_zones(aws, zones).await;
        let why = findings.into_iter().next().map(|it| Fault::permanent(it.message).advise(it.fix));
        brought = fact.ok_or_else(|| why.unwrap_or_else(|| Fault::incomplete("the zones")))?;
    }
    for name in zones.keys() {
        let created = Resources(resources).value(&addresses::zone(name), "id");
        map.text(&format!("zone_id.{name}"), created.or(brought.get(name).map(String::as_str)));
    }
    Ok(())
}

/// In the order of their addresses, which is that of their zones.
fn own<K: Kind>(inventory: &Inventory) -> impl Iterator<Item = Live<K>> {
    let by_address = |it: Live<K>| Some((it.address()?.clone(), it));
    let all: BTreeMap<Address, _> = inventory.all().into_iter().filter_map(by_address).collect();
    all.into_values().filter(|it| !it.health.is_terminal())
}
