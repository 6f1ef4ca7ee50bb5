//! The network and endpoints of a ROSA cluster.

use indexmap::IndexMap;
use ipnet::Ipv4Net;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::answers::shape::Condition;
use crate::answers::{EndpointAccess, Format, MAX_ZONES};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RosaNetwork {
    /// # Address range
    /// Set the CIDR range of the new VPC, from /16 to /23. Pods do not use addresses from it.
    #[schemars(
        with = "String",
        extend("x-basic" = true, "x-format" = Format::Cidr, "x-when" = in_new_vpc())
    )]
    pub cidr: Ipv4Net,

    /// # Availability zones
    /// Choose how many zones to use. Each gets two subnets and a pool of workers.
    #[schemars(range(min = 1, max = MAX_ZONES), extend("x-basic" = true, "x-when" = in_new_vpc()))]
    pub zones: u8,

    /// # Zone names
    /// Use exactly these zones. If unset, keelup picks those that offer the instance types.
    #[schemars(
        example = ["us-east-2a", "us-east-2b", "us-east-2c"],
        extend("x-format" = Format::AvailabilityZone, "x-when" = in_new_vpc())
    )]
    pub zone_names: Vec<String>,

    /// # NAT gateways
    /// Choose how nodes reach the internet. Each gateway is billed by the hour.
    #[schemars(extend("x-basic" = true, "x-when" = in_new_vpc()))]
    pub nat: RosaNat,

    /// # S3 gateway endpoint
    /// Reach S3 without the NAT gateway, at no charge. If unset, it is on for a new cluster, and
    /// an existing one keeps its setting.
    #[schemars(extend("x-when" = in_new_vpc()))]
    pub s3_endpoint: Option<bool>,

    /// # Existing subnets
    /// Use these subnets instead of creating a VPC. keelup never changes or deletes them.
    pub subnets: Option<RosaSubnets>,

    /// # Machine range
    /// Set the machine CIDR: a /16 to /24 that contains every subnet. The default is the VPC's
    /// range.
    #[schemars(
        with = "Option<String>",
        example = &"10.0.0.0/16",
        extend("x-format" = Format::Cidr, "x-when" = Condition::present("subnets"))
    )]
    pub machine_cidr: Option<Ipv4Net>,

    /// # Service range
    /// Set the CIDR range for Kubernetes Services, /24 or larger.
    #[schemars(with = "String", extend("x-format" = Format::Cidr))]
    pub service_cidr: Ipv4Net,

    /// # Pod range
    /// Set the CIDR range for pods, with room for at least 32 nodes.
    #[schemars(with = "String", extend("x-format" = Format::Cidr))]
    pub pod_cidr: Ipv4Net,

    /// # Host prefix
    /// Each node gets a block of the pod range with this prefix length.
    #[schemars(range(min = 23, max = 26))]
    pub host_prefix: u8,
}

fn in_new_vpc() -> Condition {
    Condition::absent("subnets")
}

impl RosaNetwork {
    pub fn private_subnet_count(&self) -> usize {
        self.subnets.as_ref().map_or(self.zones.into(), |subnets| subnets.private.len())
    }
}

impl Default for RosaNetwork {
    fn default() -> Self {
        Self {
            cidr: Ipv4Net::new_assert([10, 0, 0, 0].into(), 16),
            zones: 3,
            zone_names: Vec::new(),
            s3_endpoint: None,
            nat: RosaNat::Single,
            subnets: None,
            machine_cidr: None,
            service_cidr: Ipv4Net::new_assert([172, 30, 0, 0].into(), 16),
            pod_cidr: Ipv4Net::new_assert([10, 128, 0, 0].into(), 14),
            host_prefix: 23,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RosaNat {
    /// One gateway for all zones: cheaper, but it fails with its zone.
    Single,
    /// A gateway in each zone.
    PerZone,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RosaSubnets {
    /// # Private subnets
    /// List at least one private subnet. Each gets a pool of workers.
    #[schemars(example = ["subnet-0a1b2c3d"], extend("x-format" = Format::SubnetId))]
    pub private: Vec<String>,

    /// # Public subnets
    /// List at least one public subnet, or none if both the API and the router are private.
    #[schemars(example = ["subnet-8c9d0e1f"], extend("x-format" = Format::SubnetId))]
    pub public: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RosaEndpoint {
    /// # Who may reach the API
    /// Choose where the Kubernetes API and the sign-in page can be reached from. ROSA takes no list
    /// of addresses. If unset, they are public, and keelup warns.
    #[schemars(extend("default" = EndpointAccess::Public, "x-basic" = true, "x-decide" = true))]
    pub access: Option<EndpointAccess>,

    /// # Router access
    /// Choose where the console and the built-in router can be reached from. The default is the
    /// same as the API.
    pub router: Option<RouterAccess>,

    /// # Route selector
    /// The router for your own domain serves only the Routes with all these labels. If unset, it
    /// serves every Route, including the console's. The built-in router always serves every Route.
    #[schemars(
        example = serde_json::json!({"exposure": "public"}),
        extend("x-key" = Format::LabelKey, "x-format" = Format::LabelValue)
    )]
    pub route_labels: IndexMap<String, String>,

    /// # Allowed principals
    /// These additional IAM principals may connect a VPC endpoint to the control plane.
    #[schemars(
        example = ["arn:aws:iam::444455556666:role/Network"],
        extend("x-format" = Format::PrincipalArn)
    )]
    pub allowed_principals: Vec<String>,

    /// # Security groups
    /// Attach these groups to the control plane's VPC endpoint, to allow access from other
    /// networks. This requires OpenShift 4.17.2 or later.
    #[schemars(
        example = ["sg-0a1b2c3d"],
        extend("x-format" = Format::SecurityGroupId, "x-when" = Condition::is("access", "private"))
    )]
    pub security_groups: Vec<String>,
}

impl RosaEndpoint {
    pub fn is_private(&self) -> bool {
        self.access == Some(EndpointAccess::Private)
    }

    pub fn has_private_router(&self) -> bool {
        self.router.map_or(self.is_private(), |router| router == RouterAccess::Private)
    }

    pub fn needs_public_subnets(&self) -> bool {
        !self.is_private() || !self.has_private_router()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RouterAccess {
    /// From the internet.
    Public,
    /// From inside the VPC only.
    Private,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BuiltInDomain {
    /// # Domain prefix
    /// Set the cluster's label in the domain. The default is its name, or a random label if the
    /// name is over 15 characters.
    #[schemars(example = &"shop", extend("x-format" = Format::ShortLabel))]
    pub prefix: Option<String>,

    /// # Reserve a base domain
    /// Reserve the domain first, so that OAuth callback URLs are known before the cluster is
    /// created.
    pub reserve: bool,

    /// # Base domain
    /// Use a base domain that your organisation has already reserved.
    #[schemars(
        example = &"1vo8.p3.openshiftapps.com",
        extend("x-format" = Format::Domain, "x-when" = Condition::is("reserve", false))
    )]
    pub base: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Proxy {
    /// # HTTP proxy
    /// Enter an http:// URL, without a path or a password.
    #[schemars(example = &"http://10.0.0.10:3128", extend("x-format" = Format::ProxyUrl))]
    pub http: Option<String>,

    /// # HTTPS proxy
    /// Enter an http:// or https:// URL, without a path or a password.
    #[schemars(example = &"http://10.0.0.10:3128", extend("x-format" = Format::ProxyUrl))]
    pub https: Option<String>,

    /// # Proxy exceptions
    /// These domains, addresses and ranges bypass the proxy.
    #[schemars(example = [".corp.example.com", "10.0.0.0/8"], extend("x-format" = Format::ProxyException))]
    pub no_proxy: Vec<String>,

    /// # Trust bundle
    /// Name a PEM file of additional certificate authorities for the nodes to trust.
    #[schemars(example = &"corp-ca.pem", extend("x-format" = Format::File))]
    pub trust_bundle_file: Option<String>,
}
