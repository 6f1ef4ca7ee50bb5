//! The VPC of an EKS cluster, and its API endpoint.

use ipnet::Ipv4Net;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::answers::Format;
use crate::answers::shape::Condition;

/// The maximum number of availability zones that the subnet layout has room for.
pub const MAX_ZONES: u8 = 5;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Network {
    /// # Address range
    /// Set the CIDR range of the new VPC, from /16 to /23. Pods get their addresses from it, so
    /// leave room.
    #[schemars(
        with = "String",
        extend("x-basic" = true, "x-format" = Format::Cidr, "x-when" = Condition::absent("subnets"))
    )]
    pub cidr: Ipv4Net,

    /// # Availability zones
    /// Choose how many zones to use. Each gets a public and a private subnet.
    #[schemars(
        range(min = 2, max = MAX_ZONES),
        extend("x-basic" = true, "x-when" = Condition::absent("subnets"))
    )]
    pub zones: u8,

    /// # Zone names
    /// Use exactly these zones. If unset, keelup picks those that offer the instance types.
    #[schemars(
        example = ["us-east-1a", "us-east-1b"],
        extend("x-format" = Format::AvailabilityZone, "x-when" = Condition::absent("subnets"))
    )]
    pub zone_names: Vec<String>,

    /// # NAT gateways
    /// Choose how nodes reach the internet. Each gateway is billed by the hour.
    #[schemars(extend("x-basic" = true, "x-when" = Condition::absent("subnets")))]
    pub nat: Nat,

    /// # Existing subnets
    /// Use these subnets instead of creating a VPC. keelup never changes or deletes them.
    pub subnets: Option<ExistingSubnets>,

    /// # Service range
    /// Set the CIDR range for Kubernetes Services: private, /12 to /24, and outside the VPC. If
    /// unset, EKS picks one.
    #[schemars(
        with = "Option<String>",
        example = &"172.20.0.0/16",
        extend("x-format" = Format::Cidr)
    )]
    pub service_cidr: Option<Ipv4Net>,

    /// # Network policy
    /// Have the VPC CNI enforce the cluster's NetworkPolicy objects.
    pub network_policy: bool,

    /// # Prefix delegation
    /// Give nodes their pod addresses in blocks of 16, so that more pods fit on each. A running
    /// node keeps its pod limit until it is replaced.
    pub prefix_delegation: bool,

    /// # S3 gateway endpoint
    /// Reach S3 without the NAT gateway, at no charge. If unset, it is on for a new cluster, and
    /// an existing one keeps its setting.
    #[schemars(extend("x-when" = Condition::absent("subnets")))]
    pub s3_endpoint: Option<bool>,

    /// # Interface endpoints
    /// List the AWS services to reach privately. Each is billed by the hour in every zone.
    #[schemars(
        example = ["ecr.api", "ecr.dkr", "sts"],
        extend("x-format" = Format::EndpointService, "x-when" = Condition::absent("subnets"))
    )]
    pub interface_endpoints: Vec<String>,

    /// # Flow logs
    /// Log the VPC's traffic to CloudWatch, which bills by volume.
    #[schemars(extend("x-when" = Condition::absent("subnets")))]
    pub flow_logs: bool,

    /// # Flow log retention
    /// Set how many days to keep the flow logs, such as 7, 30, 90 or 365.
    #[schemars(extend("x-when" = Condition::is("flow_logs", true)))]
    pub flow_log_retention_days: u16,
}

impl Default for Network {
    fn default() -> Self {
        Self {
            cidr: Ipv4Net::new_assert([10, 0, 0, 0].into(), 16),
            zones: 3,
            nat: Nat::Single,
            subnets: None,
            service_cidr: None,
            zone_names: Vec::new(),
            network_policy: false,
            prefix_delegation: false,
            s3_endpoint: None,
            interface_endpoints: Vec::new(),
            flow_logs: false,
            flow_log_retention_days: 30,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Nat {
    /// One gateway for all zones: cheaper, but it fails with its zone.
    Single,
    /// A gateway in each zone.
    PerZone,
    /// No gateway: nodes run in the public subnets, with public addresses.
    None,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ExistingSubnets {
    /// # Private subnets
    /// These hold the nodes and internal load balancers, and must span at least two zones.
    #[schemars(example = ["subnet-0a1b2c3d", "subnet-4e5f6a7b"], extend("x-format" = Format::SubnetId))]
    pub private: Vec<String>,

    /// # Public subnets
    /// These hold public load balancers, and the nodes if there are no private subnets.
    #[schemars(example = ["subnet-8c9d0e1f", "subnet-2a3b4c5d"], extend("x-format" = Format::SubnetId))]
    pub public: Vec<String>,
}

impl ExistingSubnets {
    pub fn for_nodes(&self) -> &[String] {
        if self.private.is_empty() { &self.public } else { &self.private }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Endpoint {
    /// # API access
    /// Choose where the Kubernetes API can be reached from. Nodes always use the private endpoint.
    #[schemars(extend("x-basic" = true))]
    pub access: EndpointAccess,

    /// # Who may reach the API
    /// List public CIDR ranges, including the machine that runs keelup. `0.0.0.0/0` admits any
    /// address. If unset, any address may connect too, and keelup warns.
    #[schemars(
        with = "Vec<String>",
        example = ["203.0.113.0/24"],
        length(max = 40),
        extend("x-basic" = true, "x-format" = Format::Cidr, "x-when" = Condition::is("access", "public"))
    )]
    pub allowed_cidrs: Vec<Ipv4Net>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum EndpointAccess {
    /// From the internet and from inside the VPC.
    #[default]
    Public,
    /// From inside the VPC only, so keelup must run there to install add-ons.
    Private,
}
