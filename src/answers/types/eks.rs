//! The options of the EKS target.

use indexmap::IndexMap;
use ipnet::Ipv4Net;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::answers::Format;
use crate::answers::shape::Condition;

/// The maximum number of availability zones that the subnet layout has room for.
pub const MAX_ZONES: u8 = 5;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Eks {
    /// # Region
    /// Choose the AWS region to build in.
    #[schemars(example = &"us-east-1", extend("x-basic" = true, "x-format" = Format::AwsRegion))]
    pub region: String,

    /// # AWS profile
    /// Name a profile from your AWS configuration. If unset, keelup finds credentials as the AWS
    /// CLI does.
    #[schemars(example = &"staging", extend("x-basic" = true))]
    pub profile: Option<String>,

    /// # Account id
    /// keelup stops if the credentials belong to any AWS account other than this one.
    #[schemars(example = &"111122223333", extend("x-format" = Format::AwsAccount))]
    pub account: Option<String>,

    /// # Kubernetes version
    /// If unset, a new cluster gets the newest version in standard support and stays on it. To
    /// upgrade, raise it by one minor version at a time.
    #[schemars(example = &"1.36", extend("x-basic" = true, "x-format" = Format::MinorVersion))]
    pub version: Option<String>,

    /// # End of support
    /// Choose what happens when the version leaves standard support.
    #[serde(default)]
    pub support: Support,

    /// # Network
    /// Create a new VPC, or use existing subnets.
    #[serde(default)]
    pub network: Network,

    /// # API endpoint
    /// Choose who can reach the Kubernetes API.
    #[serde(default)]
    pub endpoint: Endpoint,

    /// # Administrators
    /// List the IAM roles and users that get full access to the cluster, by ARN including the path.
    /// The cluster's creator gets full access too.
    #[serde(default)]
    #[schemars(
        example = ["arn:aws:iam::111122223333:role/Platform"],
        extend("x-format" = Format::PrincipalArn)
    )]
    pub admins: Vec<String>,

    /// # Control-plane logs
    /// Choose the control plane logs that EKS sends to CloudWatch.
    #[serde(default)]
    pub logging: Logging,

    /// # Encryption
    /// EKS encrypts API data with its own key unless you choose one. A key can be added later,
    /// but never changed or removed.
    #[serde(default)]
    pub encryption: Encryption,

    /// # IAM
    /// These settings apply to the IAM roles that keelup creates.
    #[serde(default)]
    pub iam: Iam,

    /// # Node pools
    /// List the managed node groups by name. At least one must have no taints.
    #[serde(default = "one_general_pool")]
    #[schemars(extend("x-basic" = true, "x-key" = Format::Name))]
    pub node_pools: IndexMap<String, NodePool>,

    /// # Metrics server
    /// Install the add-on that `kubectl top` and pod autoscalers read from.
    #[serde(default)]
    pub metrics_server: bool,

    /// The default pool is implied: no answer names it, but `--set` added another beside it.
    #[serde(skip)]
    pub implies_default_pool: bool,
}

fn one_general_pool() -> IndexMap<String, NodePool> {
    IndexMap::from([(crate::answers::DEFAULT_POOL.to_owned(), NodePool::default())])
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Support {
    /// Stay on the version in extended support, at six times the control plane's price.
    #[default]
    Extended,
    /// Let EKS upgrade the cluster instead.
    Standard,
}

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
}

impl Default for Network {
    fn default() -> Self {
        Self {
            cidr: Ipv4Net::new_assert([10, 0, 0, 0].into(), 16),
            zones: 3,
            nat: Nat::Single,
            subnets: None,
            service_cidr: None,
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

    /// # Allowed ranges
    /// List the public CIDR ranges that may reach the API, including the machine that runs keelup.
    /// If unset, any address may connect.
    #[schemars(
        with = "Vec<String>",
        example = ["203.0.113.0/24"],
        length(max = 40),
        extend("x-format" = Format::Cidr, "x-when" = Condition::is("access", "public"))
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Logging {
    /// # Log types
    /// Choose which logs to keep. CloudWatch bills them by volume.
    pub types: Vec<LogType>,

    /// # Log retention
    /// Set how many days to keep the logs. CloudWatch allows fixed values, such as 7, 30, 90 or
    /// 365.
    #[schemars(extend("x-when" = Condition::present("types")))]
    pub retention_days: u16,
}

impl Default for Logging {
    fn default() -> Self {
        Self { types: Vec::new(), retention_days: 90 }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum LogType {
    /// The API server's own log.
    Api,
    /// The audit log: who did what, and when.
    Audit,
    /// Sign-ins by IAM principals.
    Authenticator,
    /// The built-in controllers.
    ControllerManager,
    /// Where pods were placed, and why.
    Scheduler,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Encryption {
    /// # Create a KMS key
    /// Create a key for this cluster alone, rotated yearly.
    pub create_key: bool,

    /// # Existing KMS key
    /// Enter the ARN of a symmetric key in the cluster's region.
    #[schemars(
        example = &"arn:aws:kms:us-east-1:111122223333:key/1234abcd-12ab-34cd-56ef-1234567890ab",
        extend("x-format" = Format::KmsKeyArn)
    )]
    pub key_arn: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Iam {
    /// # IAM path
    /// keelup creates IAM roles under this path.
    #[schemars(example = &"/platform/", extend("x-format" = Format::IamPath))]
    pub path: String,

    /// # Permissions boundary
    /// Enter the ARN of the policy to set as every role's permissions boundary.
    #[schemars(
        example = &"arn:aws:iam::111122223333:policy/Boundary",
        extend("x-format" = Format::PolicyArn)
    )]
    pub permissions_boundary: Option<String>,

    /// # Extra node policies
    /// List the ARNs of additional policies to attach to the node role.
    #[schemars(
        example = ["arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore"],
        extend("x-format" = Format::PolicyArn)
    )]
    pub node_policies: Vec<String>,
}

impl Default for Iam {
    fn default() -> Self {
        Self { path: "/".to_owned(), permissions_boundary: None, node_policies: Vec::new() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NodePool {
    /// # Instance types
    /// List one or more types of the same architecture. keelup picks the matching ARM, GPU or
    /// Neuron image.
    #[schemars(length(min = 1, max = 20), extend("x-basic" = true, "x-format" = Format::InstanceType))]
    pub instance_types: Vec<String>,

    /// # Minimum nodes
    /// The pool starts at this size and never shrinks below it.
    #[schemars(range(max = 450), extend("x-basic" = true))]
    pub min: u16,

    /// # Maximum nodes
    /// An autoscaler may grow the pool to this size. keelup does not change a node count that is
    /// within the limits.
    #[schemars(range(min = 1, max = 450), extend("x-basic" = true))]
    pub max: u16,

    /// # Spot instances
    /// Use spare capacity, which costs less but can be interrupted. List several instance types of
    /// the same size.
    pub spot: bool,

    /// # Operating system
    /// Choose the AMI family of the nodes.
    pub image: NodeImage,

    /// # Disk size
    /// Each node gets this many GiB of encrypted gp3 storage, for images and ephemeral storage.
    #[schemars(range(min = 20, max = 16384))]
    pub disk_gib: u16,

    /// # Node labels
    /// Every node in the pool gets these Kubernetes labels.
    #[schemars(extend("x-key" = Format::LabelKey, "x-format" = Format::LabelValue))]
    pub labels: IndexMap<String, String>,

    /// # Node taints
    /// Keep pods off these nodes unless they tolerate the taint: `key=value:Effect` or `key:Effect`.
    #[schemars(example = ["dedicated=gpu:NoSchedule"], length(max = 50), extend("x-format" = Format::Taint))]
    pub taints: Vec<String>,

    /// # Metadata hop limit
    /// Nodes always require IMDSv2. With a limit of 1, ordinary pods cannot read the node's
    /// credentials.
    #[schemars(range(min = 1, max = 64))]
    pub metadata_hop_limit: u8,
}

impl NodePool {
    /// Whether the pool is sure to have a node that pods without tolerations can run on.
    pub fn takes_system_pods(&self) -> bool {
        self.min > 0 && self.taints.iter().all(|taint| taint.ends_with(":PreferNoSchedule"))
    }
}

impl Default for NodePool {
    fn default() -> Self {
        Self {
            instance_types: vec!["m6i.large".to_owned()],
            min: 2,
            max: 4,
            spot: false,
            image: NodeImage::Al2023,
            disk_gib: 50,
            labels: IndexMap::new(),
            taints: Vec::new(),
            metadata_hop_limit: 1,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum NodeImage {
    /// Amazon Linux 2023.
    Al2023,
    /// Bottlerocket, a minimal operating system for containers.
    Bottlerocket,
}
