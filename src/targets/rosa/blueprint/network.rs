//! The new VPC, or the existing subnets used instead.

use super::Builder;
use crate::answers::{Nat, RosaNat, RosaSubnets};
use crate::engine::Handle;
use crate::providers::aws::ec2::{RouteTable, Vpc};
use crate::targets::aws::builder::{Layout, NewNetwork, SubnetChoice};

pub(super) struct Network {
    /// The id, or a reference to it.
    pub vpc_id: String,
    /// None if the VPC is not keelup's.
    pub vpc: Option<Handle<Vpc>>,
    pub machine_cidr: String,
    pub private: Vec<SubnetChoice>,
    /// The private subnets that the cluster is created in. Each has a default pool.
    pub for_workers: Vec<SubnetChoice>,
    pub for_load_balancers: Vec<SubnetChoice>,
    /// The nodes can reach the internet once these are ready.
    pub routes: Vec<Handle<RouteTable>>,
}

impl Builder<'_> {
    pub(super) fn network(&mut self) -> Network {
        match &self.rosa.network.subnets {
            Some(subnets) => self.existing_network(subnets),
            None => self.new_network(),
        }
    }

    fn existing_network(&self, subnets: &RosaSubnets) -> Network {
        let found = |id: &String| self.facts.existing_subnets.get(id);
        let choice = |id: &String| SubnetChoice {
            reference: id.clone(),
            id: Some(id.clone()),
            zone: Some(
                found(id).map_or_else(|| format!("<zone of {id}>"), |it| it.zone.name.clone()),
            ),
        };
        let private: Vec<SubnetChoice> = subnets.private.iter().map(choice).collect();
        let range = self.rosa.network.machine_cidr.or(self.facts.existing_range);
        Network {
            vpc_id: subnets
                .private
                .iter()
                .find_map(found)
                .map_or("<the subnets' VPC>".to_owned(), |it| it.vpc.clone()),
            vpc: None,
            machine_cidr: range.map_or("<the VPC's range>".to_owned(), |range| range.to_string()),
            for_workers: private.clone(),
            private,
            for_load_balancers: subnets.public.iter().map(choice).collect(),
            routes: Vec::new(),
        }
    }

    fn new_network(&mut self) -> Network {
        let (settings, facts) = (&self.rosa.network, self.facts);
        let NewNetwork { vpc, private, public, routes } = self.aws.network(&Layout {
            cidr: settings.cidr,
            nat: if settings.nat == RosaNat::PerZone { Nat::PerZone } else { Nat::Single },
            zones: &facts.zones,
            subnet_ids: &facts.subnet_ids,
            endpoints: &facts.endpoints,
        });
        // A zone added later is only for additional pools: the cluster's own subnets are fixed.
        let is_in_use = |it: &&SubnetChoice| {
            it.id.as_ref().is_some_and(|id| facts.cluster_subnets.contains(id))
        };
        let zones = Some(private.iter().take_while(is_in_use).count()).filter(|count| *count > 0);
        let zones = zones.unwrap_or(private.len());
        // A fully private cluster's public subnets hold only its NAT gateways.
        let had_public = public.iter().any(|it| is_in_use(&it));
        // The API is in Red Hat's account, so a running cluster can expose it without public
        // subnets.
        let needs_public = match facts.cluster_subnets.is_empty() {
            true => self.rosa.endpoint.needs_public_subnets(),
            false => !self.rosa.endpoint.has_private_router(),
        };
        let public_zones = if had_public || needs_public { zones } else { 0 };
        Network {
            vpc_id: vpc.id(),
            vpc: Some(vpc),
            machine_cidr: settings.cidr.to_string(),
            for_workers: private.iter().take(zones).cloned().collect(),
            private,
            for_load_balancers: public.into_iter().take(public_zones).collect(),
            routes,
        }
    }
}

impl Network {
    /// How many default pools there are.
    pub fn pool_count(&self) -> u16 {
        u16::try_from(self.for_workers.len()).unwrap_or(u16::MAX).max(1)
    }
}
