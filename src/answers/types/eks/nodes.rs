//! The managed node groups.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::answers::Format;
use crate::answers::shape::Condition;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NodePool {
    /// # Instance types
    /// List one or more types of the same architecture. keelup picks the matching ARM, GPU or
    /// Neuron image.
    #[schemars(length(min = 1, max = 20), extend("x-basic" = true, "x-format" = Format::InstanceType))]
    pub instance_types: Vec<String>,

    /// # Minimum nodes
    /// The pool never shrinks below this size. With 0, it has nodes only while pods need them.
    #[schemars(range(max = 450), extend("x-basic" = true))]
    pub min: u16,

    /// # Maximum nodes
    /// The autoscaler grows the pool up to this size. keelup does not change a node count that is
    /// within the limits.
    #[schemars(range(min = 1, max = 450), extend("x-basic" = true))]
    pub max: u16,

    /// # Starting size
    /// A new pool starts with this many nodes. If unset, it starts with `min`.
    #[schemars(range(max = 450))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub starting_size: Option<u16>,

    /// # Zones
    /// Run the nodes only in these of the cluster's availability zones.
    #[schemars(
        example = ["us-east-1a"],
        extend("x-format" = Format::AvailabilityZone, "x-when" = Condition::absent("subnets"))
    )]
    pub zones: Vec<String>,

    /// # Subnets
    /// Run the nodes in these subnets of an existing VPC, instead of the cluster's.
    #[schemars(example = ["subnet-0a1b2c3d"], extend("x-format" = Format::SubnetId))]
    pub subnets: Vec<String>,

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

    /// # Disk key
    /// Encrypt the disks with this KMS key. Its policy must admit the Auto Scaling service's role.
    #[schemars(
        example = &"arn:aws:kms:us-east-1:111122223333:key/1234abcd-12ab-34cd-56ef-1234567890ab",
        extend("x-format" = Format::KmsKeyArn)
    )]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disk_key_arn: Option<String>,

    /// # SSM access
    /// Let Systems Manager open a shell on the nodes. They get a role of their own, so changing
    /// this replaces the pool.
    pub ssm: bool,

    /// # Nodes updated at once
    /// Enter a number, or a percentage of the pool. If unset, a new pool updates one at a time.
    #[schemars(example = &"25%", extend("x-format" = Format::CountOrPercent))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_unavailable: Option<String>,

    /// # Pool tags
    /// These tags go on the node group, its nodes and their disks, beside the cluster's.
    #[schemars(extend("x-key" = Format::TagKey, "x-format" = Format::TagValue))]
    pub tags: IndexMap<String, String>,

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
    pub fn can_grow(&self) -> bool {
        self.max > self.min
    }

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
            starting_size: None,
            zones: Vec::new(),
            subnets: Vec::new(),
            disk_key_arn: None,
            ssm: false,
            max_unavailable: None,
            tags: IndexMap::new(),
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
