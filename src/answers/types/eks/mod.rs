//! The options of the EKS target.

mod access;
mod addons;
mod network;
mod nodes;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::answers::Format;
use crate::answers::shape::Condition;
pub use access::*;
pub use addons::*;
pub use network::*;
pub use nodes::*;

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
    /// The cluster's creator gets full access too, unless `creator_access` is off.
    #[serde(default)]
    #[schemars(
        example = ["arn:aws:iam::111122223333:role/Platform"],
        extend("x-basic" = true, "x-format" = Format::PrincipalArn)
    )]
    pub admins: Vec<String>,

    /// # Limited access
    /// Give IAM roles and users less than full access, each under a short name of your choice.
    #[serde(default)]
    #[schemars(extend("x-key" = Format::Name))]
    pub access: IndexMap<String, PrincipalAccess>,

    /// # Creator's access
    /// Whoever first applies the answers is an administrator. Turn this off to give that up, once
    /// `admins` lists another. If unset, the cluster keeps its setting.
    pub creator_access: Option<bool>,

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

    /// # Node autoscaler
    /// Run cluster-autoscaler if a pool's `max` is above its `min`. If unset, it is on for a new
    /// cluster, and an existing one keeps its setting.
    pub autoscaler: Option<bool>,

    /// # Node repair
    /// Let EKS replace unhealthy nodes. If unset, it is on for a new cluster, and an existing one
    /// keeps its setting.
    pub node_repair: Option<bool>,

    /// # Device plugins
    /// Run the NVIDIA or Neuron device plugin on the pools that need it. If unset, it is on for a
    /// new cluster, and an existing one keeps its setting.
    pub device_plugins: Option<bool>,

    /// # Persistent volumes
    /// Install the EBS driver, and an encrypted gp3 default storage class. If unset, it is on for
    /// a new cluster, and an existing one keeps its setting.
    pub storage: Option<bool>,

    /// # EKS add-ons
    /// List managed add-ons by their name in EKS. Name one that keelup installs anyway, such as
    /// `coredns`, to configure it.
    #[serde(default)]
    #[schemars(extend("x-key" = Format::AddonName))]
    pub addons: IndexMap<String, ManagedAddon>,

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

    /// # IAM OIDC provider
    /// Register the cluster's token issuer in IAM, for IRSA roles that you create yourself.
    pub oidc_provider: bool,
}

impl Default for Iam {
    fn default() -> Self {
        Self {
            path: "/".to_owned(),
            permissions_boundary: None,
            node_policies: Vec::new(),
            oidc_provider: false,
        }
    }
}
