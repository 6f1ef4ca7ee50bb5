//! Facts read from Azure about the resources that the answers name.

use std::collections::BTreeMap;

use ipnet::Ipv4Net;
use serde_json::Value;

use super::databases::{self, DatabaseNotes};
use super::names::{CREATOR_ROLE, Names, vault_address};
use super::patching::Patching;
use super::versions::Versions;
use super::workload_roles::{self, WorkloadRoles};
use super::{AksTarget, passwords};
use crate::answers::{Aks, EgressKind, SubnetPlan, address_shortage, cluster_ranges, overlap};
use crate::engine::{Finding, Inventory};
use crate::providers::azure::types::{
    Cluster, Group, Identity, NatGateway, PrivateZone, PublicIp, PublicZone, RouteTable,
    SecurityGroup, Vnet,
};
use crate::providers::azure::{
    Arm, Registration, ResourceType, RoleAssignment, VaultReader, items, name_of, same, text,
};
use crate::targets::Upgrade;

pub const COMPUTE: &str = "Microsoft.Compute";
pub const POSTGRES: &str = "Microsoft.DBforPostgreSQL";

pub(super) struct Facts {
    pub subscription: String,
    pub tenant: String,
    /// The object id and type of the cluster's creator, if their token has them.
    pub creator: Option<(String, String)>,
    /// The same for the current caller.
    pub caller: Option<(String, String)>,
    /// The object id of an existing identity.
    pub identity_principal: String,
    /// The nodes' existing public egress addresses.
    pub egress_addresses: Vec<String>,
    /// Attached to an existing node subnet. The cluster needs permissions on these.
    pub route_table: Option<String>,
    pub nat_gateway: Option<String>,
    /// The ranges of the existing subnets that may mount the volume.
    pub client_ranges: Vec<String>,
    /// The keys of existing private zones that someone else has linked to the network.
    pub linked_zones: Vec<String>,
    /// By server, the principal that was granted read access to its vault.
    pub vault_readers: BTreeMap<String, (String, String)>,
    /// The servers whose generated password is neither in a vault nor on this machine.
    pub unknown_passwords: Vec<String>,
    /// There is no cluster yet, and a resource provider that reports quotas is not registered.
    pub is_new_subscription: bool,
    pub patching: Patching,
    pub versions: Versions,
    pub database_notes: DatabaseNotes,
    /// One that is missing has not been looked up.
    pub workload_roles: WorkloadRoles,
}

impl Facts {
    pub fn placeholders(aks: &Aks) -> Self {
        let (network, unknown) = (&aks.network, |what: &str| format!("<{what}>"));
        let is_existing = network.subnets.nodes.existing.is_some();
        let uses_nat = network.egress.via == EgressKind::NatGateway;
        let is_egress_known = network.egress.public_ip.is_some()
            || (uses_nat && (is_existing || network.egress.nat_gateway.is_some()));
        let caller = Some((unknown("caller"), "User".to_owned()));
        Self {
            subscription: aks.subscription.clone().unwrap_or_else(|| unknown("subscription")),
            tenant: aks.tenant.clone().unwrap_or_else(|| unknown("tenant")),
            creator: caller.clone(),
            caller,
            identity_principal: unknown("identity"),
            egress_addresses: is_egress_known
                .then(|| unknown("egress address"))
                .into_iter()
                .collect(),
            route_table: None,
            nat_gateway: None,
            client_ranges: is_existing.then(|| unknown("node subnet")).into_iter().collect(),
            linked_zones: Vec::new(),
            vault_readers: BTreeMap::new(),
            unknown_passwords: Vec::new(),
            is_new_subscription: false,
            patching: Patching::decide(aks, &Inventory::default()),
            versions: Versions::given(aks),
            database_notes: databases::given(aks),
            workload_roles: WorkloadRoles::new(),
        }
    }

    pub async fn discover(
        target: &AksTarget,
        inventory: &Inventory,
        upgrade: Upgrade,
    ) -> (Self, Vec<Finding>) {
        let caller = &target.azure.caller;
        // Only a token issued on a person's behalf has scopes.
        let kind = if caller["scp"].is_string() { "User" } else { "ServicePrincipal" };
        let caller = caller["oid"].as_str().map(|id| (id.to_owned(), kind.to_owned()));
        let grantee = |grant: RoleAssignment| (grant.principal, grant.principal_type);
        let reader = |key: &String| {
            let grant = inventory.at::<VaultReader>(&format!("{}.reader", vault_address(key)))?;
            Some((key.clone(), grantee(grant.spec.0)))
        };
        let creator = inventory.at::<RoleAssignment>(CREATOR_ROLE).map(|it| grantee(it.spec));
        let (unknown_passwords, about_passwords) = passwords::check(target, inventory).await;
        let (database_notes, about_databases) = databases::discover(target, inventory).await;
        let (workload_roles, about_roles) = workload_roles::discover(target).await;
        let mut findings = [about_passwords, about_databases, about_roles].concat();
        let patching = Patching::decide(&target.aks, inventory);
        let mut versions = Versions::decide(target, inventory, &patching.channel, upgrade);
        if upgrade.node_images
            && let Err(fault) = versions.add_images(target, inventory).await
        {
            let message = format!("could not look up the node images: {fault}");
            findings.push(Finding::error(message, fault.remedy()));
        }
        let facts = Self {
            subscription: target.azure.subscription.clone(),
            tenant: target.azure.tenant.clone(),
            creator: creator.or_else(|| caller.clone()),
            caller,
            vault_readers: target.aks.postgres.keys().filter_map(reader).collect(),
            unknown_passwords,
            is_new_subscription: is_new_subscription(target, inventory).await,
            egress_addresses: Vec::new(),
            client_ranges: Vec::new(),
            patching,
            versions,
            database_notes,
            workload_roles,
            ..Self::placeholders(&target.aks)
        };
        let mut finder = FactFinder { target, names: target.names(), facts, findings };
        finder.groups_and_identity().await;
        finder.network().await;
        finder.egress().await;
        finder.zones().await;
        (finder.facts, finder.findings)
    }
}

async fn is_new_subscription(target: &AksTarget, inventory: &Inventory) -> bool {
    let lacks = async |provider| Registration::is_done(&target.azure, provider).await == Ok(false);
    inventory.all::<Arm<Cluster>>().is_empty()
        && (lacks(COMPUTE).await || (!target.aks.postgres.is_empty() && lacks(POSTGRES).await))
}

struct FactFinder<'a> {
    target: &'a AksTarget,
    names: Names<'a>,
    facts: Facts,
    findings: Vec<Finding>,
}

impl FactFinder<'_> {
    fn refuse(&mut self, option: &str, message: impl Into<String>, fix: &str) {
        let key = if option.starts_with("dns.") {
            option.to_owned()
        } else {
            format!("target.aks.{option}")
        };
        self.findings.push(Finding::error(message, fix).about(key));
    }

    /// Reads a resource, and reports an error on `option` if it is missing or unreadable.
    async fn find<T: ResourceType>(&mut self, id: &str, option: &str) -> Option<Value> {
        let label = T::INFO.id;
        match self.target.azure.get(id, T::API.version).await {
            Ok(Some(found)) => return Some(found),
            Ok(None) => self.refuse(
                option,
                format!("there is no {label} {id}"),
                "check the name and the resource group",
            ),
            Err(fault) => {
                let fix = fault.remedy();
                self.refuse(
                    option,
                    format!("could not read the {label} {}: {fault}", name_of(id)),
                    fix,
                );
            }
        }
        None
    }

    async fn find_named<T: ResourceType>(
        &mut self,
        name: Option<&String>,
        option: &str,
    ) -> Option<Value> {
        self.find::<T>(&self.names.existing::<T>(name?), option).await
    }

    async fn groups_and_identity(&mut self) {
        let aks = &self.target.aks;
        for (name, option) in [
            (&aks.resource_group, "resource_group"),
            (&aks.network.resource_group, "network.resource_group"),
        ] {
            if let Some(name) = name {
                self.find::<Group>(&self.names.group_named(name), option).await;
            }
        }
        let existing = aks.cluster_identity.existing.as_ref();
        if let Some(identity) =
            self.find_named::<Identity>(existing, "cluster_identity.existing").await
        {
            self.facts.identity_principal = text(&identity, "/properties/principalId").to_owned();
        }
        if let Some(zone) = &aks.endpoint.private_dns_zone {
            self.find::<PrivateZone>(zone, "endpoint.private_dns_zone").await;
        }
        let group = self
            .find_named::<SecurityGroup>(
                aks.network.security_group.as_ref(),
                "network.security_group",
            )
            .await;
        let own = self.names.cluster_id.owned_name("");
        let wanted = super::blueprint::security_rules(&self.target.answers, aks);
        for rule in items(&group.unwrap_or_default(), "/properties/securityRules") {
            let (name, priority) = (text(rule, "/name"), &rule["properties"]["priority"]);
            let clashes = |(_, it): &(&str, Value)| {
                it["priority"] == *priority
                    && same(text(it, "/direction"), text(rule, "/properties/direction"))
            };
            if !name.starts_with(&own) && wanted.iter().any(clashes) {
                self.refuse(
                    "network.security_group",
                    format!("has the rule {name} at priority {priority}, which keelup needs"),
                    "change the priority of one of the two rules",
                );
            }
        }
    }

    async fn network(&mut self) {
        let aks = &self.target.aks;
        let Some(network) =
            self.find_named::<Vnet>(aks.network.vnet.as_ref(), "network.vnet").await
        else {
            return;
        };
        let location = text(&network, "/location").replace(' ', "");
        if !same(&location, &aks.location) {
            self.refuse(
                "network.vnet",
                format!("is in {location}"),
                "use a network in the cluster's region",
            );
        }
        let space = ranges(items(&network, "/properties/addressSpace/addressPrefixes"));
        for (option, range) in cluster_ranges(aks) {
            if let Some(theirs) = space.iter().find(|it| overlap(**it, range)) {
                self.refuse(
                    option,
                    format!("overlaps the network's range {theirs}"),
                    "choose another range",
                );
            }
        }
        let subnets = items(&network, "/properties/subnets");
        for plan in aks.subnets() {
            let option = format!("network.subnets.{}", plan.key);
            if let Some(range) = plan.range {
                let own = self.names.cluster_id.owned_name(plan.key);
                let clashes = |it: &&Value| {
                    text(it, "/name") != own && ranges_of(it).iter().any(|it| overlap(*it, range))
                };
                if !space.iter().any(|it| it.contains(&range)) {
                    self.refuse(
                        &option,
                        format!("is {range}, which lies outside the network"),
                        "choose a free range in it",
                    );
                } else if let Some(other) = subnets.iter().find(clashes) {
                    self.refuse(
                        &option,
                        format!("overlaps the subnet {}", text(other, "/name")),
                        "choose a free range",
                    );
                }
            } else if let Some(name) = &plan.given.existing {
                match subnets.iter().find(|it| same(text(it, "/name"), name)) {
                    Some(subnet) => self.existing_subnet(&plan, subnet, &option),
                    None => self.refuse(
                        &option,
                        format!("the network has no subnet {name}"),
                        "check the name",
                    ),
                }
            }
        }
    }

    fn existing_subnet(&mut self, plan: &SubnetPlan<'_>, subnet: &Value, option: &str) {
        let aks = &self.target.aks;
        let delegate = text(subnet, "/properties/delegations/0/properties/serviceName");
        match super::blueprint::delegate_of(plan.key) {
            Some(service) if !same(service, delegate) => {
                self.refuse(
                    option,
                    format!("is not delegated to {service}"),
                    "delegate it, or use another subnet",
                );
            }
            Some(_) => {}
            None => {
                self.facts.client_ranges.extend(ranges_of(subnet).iter().map(Ipv4Net::to_string))
            }
        }
        if plan.key != "nodes" {
            return;
        }
        if let Some(why) = ranges_of(subnet).first().and_then(|range| address_shortage(aks, *range))
        {
            self.refuse(option, why, "use a larger subnet, smaller pools or the `overlay` plugin");
        }
        let attached = |field: &str| subnet["properties"][field]["id"].as_str().map(str::to_owned);
        (self.facts.route_table, self.facts.nat_gateway) =
            (attached("routeTable"), attached("natGateway"));
        let missing = match aks.network.egress.via {
            EgressKind::NatGateway if self.facts.nat_gateway.is_none() => "NAT gateway",
            EgressKind::UserRoutes if self.facts.route_table.is_none() => "route table",
            _ => return,
        };
        self.refuse(
            option,
            format!("has no {missing}, which this egress type requires"),
            "attach one, or change network.egress.via",
        );
    }

    async fn egress(&mut self) {
        let egress = &self.target.aks.network.egress;
        let mut addresses: Vec<String> =
            egress.public_ip.iter().map(|it| self.names.existing::<PublicIp>(it)).collect();
        let gateway = egress.nat_gateway.as_ref().map(|it| self.names.existing::<NatGateway>(it));
        if let Some(id) = gateway.or(self.facts.nat_gateway.clone()) {
            let gateway = self
                .find::<NatGateway>(&id, "network.egress.nat_gateway")
                .await
                .unwrap_or_default();
            addresses.extend(
                items(&gateway, "/properties/publicIpAddresses")
                    .iter()
                    .map(|it| text(it, "/id").to_owned()),
            );
        }
        for id in addresses {
            let found =
                self.find::<PublicIp>(&id, "network.egress.public_ip").await.unwrap_or_default();
            self.facts
                .egress_addresses
                .extend(found["properties"]["ipAddress"].as_str().map(str::to_owned));
        }
        let table = egress.route_table.as_ref().map(|it| self.names.existing::<RouteTable>(it));
        let Some(id) = table
            .or(self.facts.route_table.clone())
            .filter(|_| egress.via == EgressKind::UserRoutes)
        else {
            return;
        };
        let Some(table) = self.find::<RouteTable>(&id, "network.egress.route_table").await else {
            return;
        };
        if !items(&table, "/properties/routes")
            .iter()
            .any(|it| text(it, "/properties/addressPrefix") == "0.0.0.0/0")
        {
            self.refuse(
                "network.egress",
                format!("the route table {} has no route for 0.0.0.0/0", name_of(&id)),
                "add a default route that points to your firewall or gateway",
            );
        }
    }

    async fn zones(&mut self) {
        for (key, zone) in self.target.answers.cloud_zones().iter().filter(|(_, zone)| !zone.create)
        {
            let (id, option) = (self.names.zone(zone), format!("dns.zones.{key}"));
            let (api, found) = match zone.private {
                true => (PrivateZone::API, self.find::<PrivateZone>(&id, &option).await),
                false => (PublicZone::API, self.find::<PublicZone>(&id, &option).await),
            };
            let Some(found) = found else { continue };
            if let Some(address) = api.address(&self.target.azure, &found) {
                let message = format!("is the zone that keelup created as {address}");
                self.refuse(&option, message, "keep that name, with `create: true`");
            } else if zone.private {
                // A zone allows only one link per network.
                let (path, own) =
                    (format!("{id}/virtualNetworkLinks"), self.names.regional("link"));
                let links = self.target.azure.list(&path, PrivateZone::API.version).await;
                let is_others = |it: &Value| {
                    text(it, "/name") != own
                        && same(text(it, "/properties/virtualNetwork/id"), &self.names.vnet())
                };
                match links.map(|all| all.iter().any(is_others)) {
                    Ok(is_linked) => self.facts.linked_zones.extend(is_linked.then(|| key.clone())),
                    Err(fault) => {
                        let message =
                            format!("its virtual network links could not be read: {fault}");
                        self.refuse(&option, message, fault.remedy());
                    }
                }
            }
        }
    }
}

fn ranges(texts: &[Value]) -> Vec<Ipv4Net> {
    texts.iter().filter_map(|it| it.as_str()?.parse().ok()).collect()
}

fn ranges_of(subnet: &Value) -> Vec<Ipv4Net> {
    let mut all = ranges(items(subnet, "/properties/addressPrefixes"));
    all.extend(
        text(subnet, "/properties/addressPrefix")
            .parse::<Ipv4Net>()
            .ok()
            .filter(|it| !all.contains(it)),
    );
    all
}
