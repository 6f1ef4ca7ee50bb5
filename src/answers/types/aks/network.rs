//! The network of an AKS cluster.

use std::net::Ipv4Addr;

use indexmap::IndexMap;
use ipnet::Ipv4Net;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Aks;
use crate::answers::Format;
use crate::answers::shape::Condition;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AksNetwork {
    /// # Network resource group
    /// Name the existing resource group of the network and of the resources named here. The default
    /// is the cluster's group.
    #[schemars(example = &"network-rg", extend("x-format" = Format::AzureName))]
    pub resource_group: Option<String>,

    /// # Existing virtual network
    /// Use this virtual network. For each subnet, give a range in it or name an existing subnet.
    #[schemars(example = &"hub-vnet", extend("x-format" = Format::AzureName))]
    pub vnet: Option<String>,

    /// # Network range
    /// Set the CIDR range of the new virtual network. The subnets are allocated from it.
    #[schemars(with = "String", example = &"10.8.0.0/20", extend("x-basic" = true, "x-format" = Format::Cidr, "x-when" = Condition::absent("vnet")))]
    pub cidr: Ipv4Net,

    /// # DNS servers
    /// List the DNS servers for the new network. If unset, it uses Azure's.
    #[schemars(with = "Vec<String>", example = ["10.1.0.4"], extend("x-format" = Format::IpAddress, "x-when" = Condition::absent("vnet")))]
    pub dns_servers: Vec<Ipv4Addr>,

    /// # Subnets
    /// Each purpose has its own subnet, which is created only if something needs it.
    pub subnets: AksSubnets,

    /// # Existing security group
    /// Use this network security group, and add keelup's rules to it. If unset, a new node subnet
    /// gets a new group.
    #[schemars(example = &"nodes-nsg", extend("x-format" = Format::AzureName))]
    pub security_group: Option<String>,

    /// # Inbound rules
    /// Allow other traffic from outside the network to reach the nodes. The ingress controller
    /// needs no rule here.
    #[schemars(extend("x-key" = Format::ShortLabel))]
    pub inbound_rules: IndexMap<String, InboundRule>,

    /// # Egress
    /// Choose how the nodes reach the internet.
    pub egress: Egress,

    /// # Network plugin
    /// Choose where pods get their addresses. This cannot be changed later.
    pub plugin: NetworkPlugin,

    /// # Network policy
    /// Choose what enforces NetworkPolicy objects. This cannot be changed later.
    pub policy: NetworkPolicy,

    /// # Pod range
    /// Set the CIDR range for pods. Each node uses a /24 of it.
    #[schemars(with = "String", extend("x-format" = Format::Cidr, "x-when" = Condition::is_not("plugin", "azure")))]
    pub pod_cidr: Ipv4Net,

    /// # Service range
    /// Set the CIDR range for Kubernetes Services.
    #[schemars(with = "String", extend("x-format" = Format::Cidr))]
    pub service_cidr: Ipv4Net,

    /// # DNS service address
    /// Set the address of the cluster's DNS service, within the service range. The default is the
    /// range's tenth address.
    #[schemars(with = "Option<String>", example = &"10.0.0.53", extend("x-format" = Format::IpAddress))]
    pub dns_service_ip: Option<Ipv4Addr>,
}

impl Default for AksNetwork {
    fn default() -> Self {
        let range = |first, second| Ipv4Net::new_assert(Ipv4Addr::new(first, second, 0, 0), 16);
        Self {
            resource_group: None,
            vnet: None,
            cidr: range(192, 168),
            dns_servers: Vec::new(),
            subnets: AksSubnets::default(),
            security_group: None,
            inbound_rules: IndexMap::new(),
            egress: Egress::default(),
            plugin: NetworkPlugin::Overlay,
            policy: NetworkPolicy::None,
            pod_cidr: range(10, 244),
            service_cidr: range(10, 0),
            dns_service_ip: None,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AksSubnets {
    /// # Node subnet
    /// This subnet holds the nodes. In a new network, it defaults to the first quarter of the
    /// range.
    pub nodes: AksSubnet,

    /// # Spare subnet
    /// Give a range to create a subnet for your own VMs, which may also mount the NetApp volume.
    /// Azure gives it no internet egress, so add your own.
    pub misc: AksSubnet,

    /// # PostgreSQL subnet
    /// This subnet is delegated to private PostgreSQL servers.
    pub postgres: AksSubnet,

    /// # NetApp subnet
    /// This subnet is delegated to NetApp Files.
    pub netapp: AksSubnet,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AksSubnet {
    /// # Existing subnet
    /// Name a subnet in the existing network. keelup never changes it.
    #[schemars(example = &"aks", extend("x-format" = Format::AzureName))]
    pub existing: Option<String>,

    /// # Subnet range
    /// Set the CIDR range of a new subnet.
    #[schemars(with = "Option<String>", example = &"192.168.128.0/24", extend("x-format" = Format::Cidr, "x-when" = Condition::absent("existing")))]
    pub cidr: Option<Ipv4Net>,

    /// # Service endpoints
    /// The subnet reaches these services over Azure's own network. keelup never removes an
    /// endpoint.
    #[schemars(example = ["Microsoft.Sql"], extend("x-format" = Format::Word, "x-when" = Condition::absent("existing")))]
    pub service_endpoints: Vec<String>,
}

/// A subnet that the answers require.
pub struct SubnetPlan<'a> {
    pub key: &'static str,
    pub given: &'a AksSubnet,
    /// None for an existing one, and for one in an existing network that was given no range.
    pub range: Option<Ipv4Net>,
}

impl Aks {
    pub fn subnets(&self) -> Vec<SubnetPlan<'_>> {
        let AksNetwork { subnets, cidr, vnet, .. } = &self.network;
        // The nodes get the first quarter, and the others a sixteenth or less each, after it.
        let quarter = |index| cidr.subnets(cidr.prefix_len() + 2).ok()?.nth(index);
        let small = |index| quarter(1)?.subnets((cidr.prefix_len() + 4).max(24)).ok()?.nth(index);
        let has_misc = subnets.misc.cidr.is_some() || subnets.misc.existing.is_some();
        let all = [
            ("nodes", &subnets.nodes, quarter(0), true),
            ("misc", &subnets.misc, None, has_misc),
            ("postgres", &subnets.postgres, small(0), self.postgres.values().any(|it| it.private)),
            ("netapp", &subnets.netapp, small(1), self.netapp.is_some()),
        ];
        let mut plans = Vec::new();
        for (key, given, usual, _) in all.into_iter().filter(|(.., is_needed)| *is_needed) {
            let range = given.cidr.or(usual.filter(|_| vnet.is_none()));
            plans.push(SubnetPlan {
                key,
                given,
                range: range.filter(|_| given.existing.is_none()),
            });
        }
        plans
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InboundRule {
    /// # Priority
    /// The priority must be unique in the security group. keelup uses 1000 and 1001.
    #[schemars(example = 200, range(min = 100, max = 4096), extend("x-basic" = true))]
    pub priority: u16,

    /// # Ports
    /// List ports, or port ranges such as 8000-8100.
    #[schemars(example = ["5000"], length(min = 1), extend("x-basic" = true, "x-format" = Format::Ports))]
    pub ports: Vec<String>,

    /// # Sources
    /// Traffic is allowed from these CIDR ranges.
    #[schemars(with = "Vec<String>", example = ["203.0.113.0/24"], length(min = 1), extend("x-basic" = true, "x-format" = Format::Cidr))]
    pub sources: Vec<Ipv4Net>,

    /// # UDP
    /// The rule is for UDP instead of TCP.
    #[serde(default)]
    pub udp: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Egress {
    /// # Egress type
    /// Choose how the nodes reach the internet. Changing it interrupts outbound connections.
    #[schemars(extend("x-basic" = true))]
    pub via: EgressKind,

    /// # Existing public IP
    /// Name the public IP address for egress; with user routes, name your firewall's. If unset, a
    /// load balancer or a new NAT gateway gets a new address.
    #[schemars(example = &"egress-ip", extend("x-format" = Format::AzureName))]
    pub public_ip: Option<String>,

    /// # Existing NAT gateway
    /// Attach this NAT gateway to the new node subnet.
    #[schemars(example = &"hub-nat", extend("x-format" = Format::AzureName, "x-when" = Condition::is("via", "nat-gateway")))]
    pub nat_gateway: Option<String>,

    /// # Existing route table
    /// Attach this route table to the new node subnet. It must have a route for 0.0.0.0/0.
    #[schemars(example = &"to-firewall", extend("x-format" = Format::AzureName, "x-when" = Condition::is("via", "user-routes")))]
    pub route_table: Option<String>,

    /// # Next hop
    /// Create a route table whose default route goes to this appliance.
    #[schemars(with = "Option<String>", example = &"10.1.0.4", extend("x-format" = Format::IpAddress, "x-when" = Condition::is("via", "user-routes")))]
    pub next_hop: Option<Ipv4Addr>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum EgressKind {
    /// Through the cluster's load balancer.
    #[default]
    LoadBalancer,
    /// Through a NAT gateway, which carries many more connections.
    NatGateway,
    /// Through user-defined routes, to your own firewall.
    UserRoutes,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum NetworkPlugin {
    /// Azure CNI, with pods in a range of their own.
    Overlay,
    /// Azure CNI, with pods in the node subnet, which must be large.
    Azure,
    /// The older plugin, which Azure supports until March 2028.
    Kubenet,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum NetworkPolicy {
    /// Nothing: all pods can reach each other.
    None,
    /// Cilium, which also becomes the data plane.
    Cilium,
    /// Calico.
    Calico,
    /// Azure Network Policy Manager, which Azure supports until September 2028.
    Azure,
}
