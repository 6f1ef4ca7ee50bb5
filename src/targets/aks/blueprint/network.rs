//! The virtual network, its subnets, inbound rules and egress.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Builder, link, security_rules};
use crate::answers::{EgressKind, NetworkPlugin, SubnetPlan};
use crate::engine::Handle;
use crate::providers::azure::Arm;
use crate::providers::azure::types::{
    NatGateway, PublicIp, Route, RouteTable, SecurityGroup, SecurityRule, Subnet, Vnet,
};
use crate::targets::aks::names::{EGRESS_IP, ROUTES};

/// Ids, or references to them.
#[derive(Default)]
pub(super) struct Network {
    pub vnet: String,
    pub subnets: BTreeMap<&'static str, String>,
    /// The load balancer's outbound public IP address.
    pub outbound_ip: Option<String>,
    pub nat_gateway: Option<String>,
    pub route_table: Option<String>,
    pub default_route: Option<Handle<Arm<Route>>>,
    pub rules: Vec<Handle<Arm<SecurityRule>>>,
    /// The nodes' public egress addresses, where known.
    pub egress_addresses: Vec<String>,
}

impl Network {
    pub fn subnet(&self, key: &str) -> &str {
        self.subnets.get(key).map_or("", String::as_str)
    }
}

/// The service that a subnet must be delegated to.
pub(in crate::targets::aks) fn delegate_of(subnet: &str) -> Option<&'static str> {
    match subnet {
        "postgres" => Some("Microsoft.DBforPostgreSQL/flexibleServers"),
        "netapp" => Some("Microsoft.Netapp/volumes"),
        _ => None,
    }
}

impl Builder<'_> {
    pub(super) fn network(&mut self) -> Network {
        let (settings, id) = (&self.aks.network, self.names.vnet());
        let own = settings.vnet.is_none().then(|| {
            let properties = json!({
                "addressSpace": { "addressPrefixes": [settings.cidr] },
                "dhcpOptions": { "dnsServers": settings.dns_servers },
            });
            self.add::<Vnet>("network.vnet", id.clone(), json!({ "properties": properties }))
                .handle()
        });
        let mut network = self.egress();
        network.vnet = own.as_ref().map_or_else(|| id.clone(), Handle::id);
        let security_group = self.security_group(&mut network);
        for plan in self.aks.subnets() {
            if let Some(name) = &plan.given.existing {
                network.subnets.insert(plan.key, format!("{id}/subnets/{name}"));
                continue;
            }
            let properties = subnet(&plan, &network, security_group.as_ref(), settings.plugin);
            let subnet_id = self.names.marked(&id, "subnets", plan.key);
            let mut placed = self.add_plain::<Subnet>(
                &format!("network.subnet.{}", plan.key),
                subnet_id,
                properties,
            );
            if let Some(vnet) = &own {
                placed = placed.inside(vnet);
            }
            network.subnets.insert(plan.key, placed.handle().id());
        }
        network
    }

    fn egress(&mut self) -> Network {
        let (egress, facts) = (&self.aks.network.egress, self.facts);
        let mut network = Network {
            nat_gateway: egress
                .nat_gateway
                .as_ref()
                .map(|it| self.names.existing::<NatGateway>(it))
                .or(facts.nat_gateway.clone()),
            route_table: egress
                .route_table
                .as_ref()
                .map(|it| self.names.existing::<RouteTable>(it))
                .or(facts.route_table.clone()),
            egress_addresses: facts.egress_addresses.clone(),
            ..Network::default()
        };
        let has_own_subnet = self.aks.network.subnets.nodes.existing.is_none();
        match (egress.via, egress.next_hop) {
            (EgressKind::LoadBalancer, _) => {
                network.outbound_ip =
                    Some(self.public_ip(EGRESS_IP, self.names.egress_ip(), &mut network))
            }
            (EgressKind::NatGateway, _) if has_own_subnet && network.nat_gateway.is_none() => {
                // Not the load balancer's address, which stays in use while the egress type
                // changes.
                let address = self.public_ip(
                    "network.nat-ip",
                    self.names.own_in_network::<PublicIp>("nat-ip"),
                    &mut network,
                );
                let body = json!({ "sku": { "name": "Standard" }, "properties": { "publicIpAddresses": [{ "id": address }] } });
                let id = self.names.own_in_network::<NatGateway>("nat");
                network.nat_gateway =
                    Some(self.add::<NatGateway>("network.nat", id, body).handle().id());
            }
            (EgressKind::UserRoutes, Some(next_hop)) => {
                let id = self.names.route_table();
                let table = self.add::<RouteTable>(ROUTES, id.clone(), json!({})).handle();
                let route = json!({ "addressPrefix": "0.0.0.0/0", "nextHopType": "VirtualAppliance", "nextHopIpAddress": next_hop });
                let id = self.names.marked(&id, "routes", "default");
                network.default_route = Some(
                    self.add_plain("network.route.default", id, route).inside(&table).handle(),
                );
                network.route_table = Some(table.id());
            }
            _ => {}
        }
        network
    }

    fn public_ip(&mut self, address: &str, id: String, network: &mut Network) -> String {
        if let Some(name) = &self.aks.network.egress.public_ip {
            return self.names.existing::<PublicIp>(name);
        }
        let body = json!({ "sku": { "name": "Standard" }, "properties": { "publicIPAllocationMethod": "Static" } });
        let ip = self.add::<PublicIp>(address, id, body).handle();
        network.egress_addresses.push(ip.output("address"));
        ip.id()
    }

    fn security_group(&mut self, network: &mut Network) -> Option<String> {
        let settings = &self.aks.network;
        let (id, own) = match &settings.security_group {
            Some(name) => (self.names.existing::<SecurityGroup>(name), None),
            None if settings.subnets.nodes.existing.is_some() => return None,
            None => {
                let id = self.names.own_in_network::<SecurityGroup>("nsg");
                (
                    id.clone(),
                    Some(
                        self.add::<SecurityGroup>("network.security-group", id, json!({})).handle(),
                    ),
                )
            }
        };
        for (name, rule) in security_rules(self.answers, self.aks) {
            let rule_id = self.names.marked(&id, "securityRules", name);
            let placed =
                self.add_plain::<SecurityRule>(&format!("network.rule.{name}"), rule_id, rule);
            network.rules.push(match &own {
                Some(group) => placed.inside(group).handle(),
                None => placed.handle(),
            });
        }
        Some(own.map_or(id, |group| group.id()))
    }
}

fn subnet(
    plan: &SubnetPlan<'_>,
    network: &Network,
    security_group: Option<&String>,
    plugin: NetworkPlugin,
) -> Value {
    let mut subnet = json!({ "addressPrefix": plan.range });
    // Azure adds an endpoint of its own to a PostgreSQL server's subnet, and needs it for backups.
    let storage = (plan.key == "postgres").then_some("Microsoft.Storage");
    let services = plan.given.service_endpoints.iter().map(String::as_str).chain(storage);
    let services: indexmap::IndexSet<&str> = services.collect();
    subnet["serviceEndpoints"] = services.iter().map(|it| json!({ "service": it })).collect();
    if let Some(service) = delegate_of(plan.key) {
        subnet["delegations"] =
            json!([{ "name": plan.key, "properties": { "serviceName": service } }]);
    }
    if plan.key == "nodes" {
        // An internal load balancer can then be offered through Private Link.
        subnet["privateLinkServiceNetworkPolicies"] = "Disabled".into();
        subnet["networkSecurityGroup"] = link(security_group);
        subnet["natGateway"] = link(network.nat_gateway.as_ref());
        // Where there is none, kubenet attaches a table of its own.
        if network.route_table.is_some() || plugin != NetworkPlugin::Kubenet {
            subnet["routeTable"] = link(network.route_table.as_ref());
        }
    }
    subnet
}
