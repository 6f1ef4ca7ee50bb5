//! A new VPC, with a public and a private subnet in each zone.

use std::collections::BTreeMap;

use ipnet::Ipv4Net;

use super::AwsBuilder;
use crate::answers::{MAX_ZONES, Nat};
use crate::engine::{Handle, Kind, NodeBuilder};
use crate::providers::aws::Tags;
use crate::providers::aws::ec2::{ElasticIp, InternetGateway, NatGateway, RouteTable, Subnet, Vpc};
use crate::targets::aws::addresses;
use crate::targets::aws::facts::Endpoints;

pub struct Layout<'a> {
    pub cidr: Ipv4Net,
    pub nat: Nat,
    pub zones: &'a [String],
    /// The id of each subnet that exists, by address.
    pub subnet_ids: &'a BTreeMap<String, String>,
    pub endpoints: &'a Endpoints,
}

pub struct NewNetwork {
    pub vpc: Handle<Vpc>,
    pub private: Vec<SubnetChoice>,
    pub public: Vec<SubnetChoice>,
    /// The nodes can reach the internet once these are ready.
    pub routes: Vec<Handle<RouteTable>>,
}

#[derive(Clone)]
pub struct SubnetChoice {
    /// The id, or a reference to it.
    pub reference: String,
    /// The id, if it exists.
    pub id: Option<String>,
    pub zone: Option<String>,
}

/// The private and the public range of one zone. Pods take their addresses from the private ones,
/// which get an eighth of the VPC each; the public ones share what five of those leave. Adding a
/// zone therefore moves no range.
pub fn ranges(vpc: Ipv4Net, slot: usize) -> (String, String) {
    let part = |extra_bits: u8, index: usize| {
        let range =
            vpc.subnets(vpc.prefix_len() + extra_bits).ok().and_then(|mut parts| parts.nth(index));
        range.map(|range| range.to_string()).unwrap_or_default()
    };
    (part(3, slot), part(4, 2 * usize::from(MAX_ZONES) + slot))
}

impl AwsBuilder<'_> {
    pub fn network(&mut self, layout: &Layout<'_>) -> NewNetwork {
        let vpc = |tags| Vpc {
            cidr: layout.cidr.to_string(),
            dns_support: true,
            dns_hostnames: true,
            tags,
        };
        let vpc = self.add_named(addresses::VPC, vpc).handle();
        let gateway = |tags| InternetGateway { attached_to: Some(vpc.id()), tags };
        let gateway = self.add_named("network.internet-gateway", gateway).inside(&vpc).handle();

        let (mut private, mut public) = (Vec::new(), Vec::new());
        for (slot, zone) in layout.zones.iter().enumerate() {
            let (private_range, public_range) = ranges(layout.cidr, slot);
            for (tier, cidr, role, choices) in [
                ("private", private_range, "kubernetes.io/role/internal-elb", &mut private),
                ("public", public_range, "kubernetes.io/role/elb", &mut public),
            ] {
                let address = addresses::subnet(tier, slot);
                let assigns_public_ips = tier == "public" && layout.nat == Nat::None;
                let subnet = |tags: Tags| Subnet {
                    vpc: vpc.id(),
                    cidr,
                    zone: zone.clone(),
                    assigns_public_ips,
                    tags: tags.with(role, "1"),
                };
                let reference = self.add_named(&address, subnet).inside(&vpc).handle().id();
                choices.push(SubnetChoice {
                    reference,
                    id: layout.subnet_ids.get(&address).cloned(),
                    zone: Some(zone.clone()),
                });
            }
        }

        let mut routes =
            vec![self.add_routes("network.public-routes", &vpc, Some(gateway.id()), &public)];
        let mut egress = None;
        for (slot, (private, public)) in private.iter().zip(&public).enumerate() {
            if layout.nat == Nat::PerZone || (layout.nat == Nat::Single && slot == 0) {
                egress = Some(self.add_nat(slot, public, &gateway).id());
            }
            // A table for each zone, so that going from one gateway to several only changes routes.
            let address = format!("network.private-routes-{}", slot + 1);
            routes.push(self.add_routes(
                &address,
                &vpc,
                egress.clone(),
                std::slice::from_ref(private),
            ));
        }
        let network = NewNetwork { vpc, private, public, routes };
        self.endpoints(layout, &network);
        network
    }

    fn add_nat(
        &mut self,
        slot: usize,
        subnet: &SubnetChoice,
        gateway: &Handle<InternetGateway>,
    ) -> Handle<NatGateway> {
        let number = slot + 1;
        let address = self
            .add_named(&format!("network.nat-address-{number}"), |tags| ElasticIp { tags })
            .handle();
        let nat =
            |tags| NatGateway { subnet: subnet.reference.clone(), elastic_ip: address.id(), tags };
        self.add_named(&format!("network.nat-{number}"), nat).after([gateway]).handle()
    }

    fn add_routes(
        &mut self,
        address: &str,
        vpc: &Handle<Vpc>,
        default_route: Option<String>,
        subnets: &[SubnetChoice],
    ) -> Handle<RouteTable> {
        let subnets = subnets.iter().map(|subnet| subnet.reference.clone()).collect();
        self.add_named(address, |tags| RouteTable { vpc: vpc.id(), default_route, subnets, tags })
            .inside(vpc)
            .handle()
    }

    /// Adds a resource with the `Name` tag that the EC2 console lists it by.
    pub fn add_named<K: Kind>(
        &mut self,
        address: &str,
        spec: impl FnOnce(Tags) -> K,
    ) -> NodeBuilder<'_, K> {
        let name = format!("{}-{}", self.answers.name, address.trim_start_matches("network."));
        self.add(address, |tags| spec(tags.with("Name", name)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::answers::overlap;

    #[test]
    fn every_allowed_size_holds_all_zones_without_overlap() {
        for prefix in 16..=23 {
            let vpc = Ipv4Net::new([10, 0, 0, 0].into(), prefix).unwrap();
            let slots =
                (0..MAX_ZONES.into()).flat_map(|slot| <[String; 2]>::from(ranges(vpc, slot)));
            let all: Vec<Ipv4Net> = slots.map(|range| range.parse().unwrap()).collect();
            for (index, range) in all.iter().enumerate() {
                assert!(vpc.contains(range) && range.prefix_len() <= 27, "{range}");
                assert!(all[..index].iter().all(|other| !overlap(*other, *range)), "{range}");
            }
        }
    }
}
