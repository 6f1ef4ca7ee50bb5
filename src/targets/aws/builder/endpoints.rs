//! The VPC's private routes to AWS services.

use std::collections::BTreeSet;

use super::{AwsBuilder, Layout, NewNetwork, SubnetChoice};
use crate::engine::{Handle, Risk};
use crate::providers::aws::ec2::{EndpointSecurityGroup, VpcEndpoint};
use crate::targets::aws::addresses;
use crate::targets::aws::facts::service_name;

impl AwsBuilder<'_> {
    pub(super) fn endpoints(&mut self, layout: &Layout<'_>, network: &NewNetwork) {
        let (facts, vpc) = (layout.endpoints, &network.vpc);
        let with_others = |address: &str, own: BTreeSet<String>| {
            facts
                .attached_by_others
                .get(address)
                .map_or_else(|| own.clone(), |others| others | &own)
        };
        if facts.has_s3_gateway {
            let service = service_name(&self.cluster_id.region, "s3");
            let endpoint = |tags| VpcEndpoint {
                vpc: vpc.id(),
                service,
                is_gateway: true,
                attached_to: with_others(
                    addresses::S3_ENDPOINT,
                    network.routes.iter().map(Handle::id).collect(),
                ),
                security_groups: BTreeSet::new(),
                tags,
            };
            let risk = facts.reroutes_s3.then(|| Risk::interrupts("open connections to S3 are dropped, and buckets no longer see the NAT gateway's address"));
            self.add_named(addresses::S3_ENDPOINT, endpoint).inside(vpc).risky_to_add(risk);
        }
        if facts.interfaces.is_empty() {
            return;
        }
        let (name, https_from) =
            (format!("{}-endpoints", self.answers.name), [layout.cidr.to_string()].into());
        let group = |tags| EndpointSecurityGroup { vpc: vpc.id(), name, https_from, tags };
        let group = self.add_named("network.endpoint-security-group", group).inside(vpc).handle();
        for (short, service) in &facts.interfaces {
            let address = format!("network.endpoints.{short}");
            let is_offered = |subnet: &&SubnetChoice| {
                service
                    .zones
                    .as_ref()
                    .zip(subnet.zone.as_ref())
                    .is_none_or(|(all, it)| all.contains(it))
            };
            let subnets = network.private.iter().filter(is_offered).map(|it| it.reference.clone());
            let endpoint = |tags| VpcEndpoint {
                vpc: vpc.id(),
                service: service.name.clone(),
                is_gateway: false,
                attached_to: with_others(&address, subnets.collect()),
                security_groups: [group.id()].into(),
                tags,
            };
            self.add_named(&address, endpoint).inside(vpc);
        }
    }
}
