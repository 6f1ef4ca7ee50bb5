//! Where a ROSA cluster is, and how it is reached.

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
    /// The range of the new VPC, from /16 to /23. Only machines take addresses from it.
    #[schemars(
        with = "String",
        extend("x-basic" = true, "x-format" = Format::Cidr, "x-when" = in_new_vpc())
    )]
    pub cidr: Ipv4Net,

    /// # Availability zones
    /// How many zones to spread over. Each gets two subnets and a pool of workers.
    #[schemars(range(min = 1, max = MAX_ZONES), extend("x-basic" = true, "x-when" = in_new_vpc()))]
    pub zones: u8,

    /// # Zone names
    /// Use exactly these zones. Left out, keelup picks those that offer the instance types.
    #[schemars(
        example = ["us-east-2a", "us-east-2b", "us-east-2c"],
        extend("x-format" = Format::AvailabilityZone, "x-when" = in_new_vpc())
    )]
    pub zone_names: Vec<String>,

    /// # NAT gateways
    /// How nodes reach the internet. Each gateway is billed by the hour.
    #[schemars(extend("x-basic" = true, "x-when" = in_new_vpc()))]
    pub nat: RosaNat,

    /// # Existing subnets
    /// Use these subnets instead of making a VPC. keelup never changes or deletes them.
    pub subnets: Option<RosaSubnets>,

    /// # Machine range
    /// A /16 to /24 that holds every subnet. Left out, the VPC's own range.
    #[schemars(
        with = "Option<String>",
        example = &"10.0.0.0/16",
        extend("x-format" = Format::Cidr, "x-when" = Condition::present("subnets"))
    )]
    pub machine_cidr: Option<Ipv4Net>,

    /// # Service range
    /// The range for Kubernetes Services, /24 or larger.
    #[schemars(with = "String", extend("x-format" = Format::Cidr))]
    pub service_cidr: Ipv4Net,

    /// # Pod range
    /// The range for pods, with room for at least 32 nodes.
    #[schemars(with = "String", extend("x-format" = Format::Cidr))]
    pub pod_cidr: Ipv4Net,

    /// # Host prefix
    /// The size of each node's share of the pod range.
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
    /// At least one. Each gets a pool of workers.
    #[schemars(example = ["subnet-0a1b2c3d"], extend("x-format" = Format::SubnetId))]
    pub private: Vec<String>,

    /// # Public subnets
    /// At least one, unless both the API and the router are private: then none.
    #[schemars(example = ["subnet-8c9d0e1f"], extend("x-format" = Format::SubnetId))]
    pub public: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RosaEndpoint {
    /// # API access
    /// Where the Kubernetes API answers. The sign-in page moves with it.
    #[schemars(extend("x-basic" = true))]
    pub access: EndpointAccess,

    /// # Router access
    /// Where the console and the built-in router answer. Left out, wherever the API does.
    pub router: Option<RouterAccess>,

    /// # Labels of the domain's Routes
    /// The router for your own domain serves only the Routes with all these labels. Left out, it
    /// serves every Route, the console's too. The built-in router always does.
    #[schemars(
        example = serde_json::json!({"exposure": "public"}),
        extend("x-key" = Format::LabelKey, "x-format" = Format::LabelValue)
    )]
    pub route_labels: IndexMap<String, String>,

    /// # Allowed principals
    /// Further IAM principals that may connect a VPC endpoint to the control plane.
    #[schemars(
        example = ["arn:aws:iam::444455556666:role/Network"],
        extend("x-format" = Format::PrincipalArn)
    )]
    pub allowed_principals: Vec<String>,

    /// # Security groups
    /// Added to the control plane's VPC endpoint, to let other networks in. Needs 4.17.2 or later.
    #[schemars(
        example = ["sg-0a1b2c3d"],
        extend("x-format" = Format::SecurityGroupId, "x-when" = Condition::is("access", "private"))
    )]
    pub security_groups: Vec<String>,
}

impl RosaEndpoint {
    pub fn is_private(&self) -> bool {
        self.access == EndpointAccess::Private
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
    /// The cluster's own label. Left out, its name, or a random one if that is over 15 characters.
    #[schemars(example = &"shop", extend("x-format" = Format::ShortLabel))]
    pub prefix: Option<String>,

    /// # Reserve a base domain
    /// Reserve it first, so that OAuth callback URLs are known before the cluster is made.
    pub reserve: bool,

    /// # Base domain
    /// One that your organisation has reserved already.
    #[schemars(
        example = &"1vo8.p3.openshiftapps.com",
        extend("x-format" = Format::Domain, "x-when" = Condition::is("reserve", false))
    )]
    pub base: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Proxy {
    /// # Proxy for HTTP
    /// An http:// URL, without a path or a password.
    #[schemars(example = &"http://10.0.0.10:3128", extend("x-format" = Format::ProxyUrl))]
    pub http: Option<String>,

    /// # Proxy for HTTPS
    /// An http:// or https:// URL, without a path or a password.
    #[schemars(example = &"http://10.0.0.10:3128", extend("x-format" = Format::ProxyUrl))]
    pub https: Option<String>,

    /// # Exceptions
    /// Domains, addresses and ranges that are reached directly.
    #[schemars(example = [".corp.example.com", "10.0.0.0/8"], extend("x-format" = Format::ProxyException))]
    pub no_proxy: Vec<String>,

    /// # Trust bundle
    /// A PEM file of further certificate authorities for the nodes to trust.
    #[schemars(example = &"corp-ca.pem", extend("x-format" = Format::File))]
    pub trust_bundle_file: Option<String>,
}
