//! The nodes of a ROSA cluster.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::answers::shape::Condition;
use crate::answers::{Format, MAX_ZONES};

/// The maximum number of nodes in a cluster, across all its pools.
pub const MAX_NODES: u16 = 500;
const USUAL_INSTANCE_TYPE: &str = "m5.xlarge";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Workers {
    /// # Instance type
    /// Choose the instance type of the default workers.
    #[schemars(extend("x-basic" = true, "x-format" = Format::InstanceType))]
    pub instance_type: String,

    /// # Workers
    /// Set the total number of workers: at least 2, and a multiple of the number of private
    /// subnets. The default is the smallest such number.
    #[schemars(range(min = 2, max = MAX_NODES), example = 3, extend("x-basic" = true))]
    pub min: Option<u16>,

    /// # Maximum workers
    /// The autoscaler may add workers up to this total, which must also be a multiple of the number
    /// of private subnets.
    #[schemars(range(min = 2, max = MAX_NODES), example = 6)]
    pub max: Option<u16>,

    /// # Disk size
    /// Set each worker's disk size in GiB. If unset, Red Hat's default applies.
    #[schemars(range(min = 75, max = 16384), example = 300)]
    pub disk_gib: Option<u16>,

    /// # Security groups
    /// Attach these additional security groups to the workers.
    #[schemars(example = ["sg-0a1b2c3d"], length(max = 10), extend("x-format" = Format::SecurityGroupId))]
    pub security_groups: Vec<String>,

    /// # Metadata tokens
    /// Choose whether the instance metadata service requires a session token (IMDSv2).
    pub metadata_tokens: MetadataTokens,
}

impl Workers {
    /// The minimum and maximum number of workers across all `pools` pools.
    pub fn limits(&self, pools: u16) -> (u16, u16) {
        let min = self.min.unwrap_or(pools.max(2));
        (min, self.max.unwrap_or(min))
    }
}

impl Default for Workers {
    fn default() -> Self {
        Self {
            instance_type: USUAL_INSTANCE_TYPE.to_owned(),
            min: None,
            max: None,
            disk_gib: None,
            security_groups: Vec::new(),
            metadata_tokens: MetadataTokens::Required,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum MetadataTokens {
    /// IMDSv2 only.
    Required,
    /// IMDSv1 works too.
    Optional,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RosaPool {
    /// # Instance type
    /// Choose the instance type of the pool's nodes.
    #[schemars(extend("x-basic" = true, "x-format" = Format::InstanceType))]
    pub instance_type: String,

    /// # Nodes
    /// Set the pool's size, or its minimum size if it autoscales.
    #[schemars(range(max = MAX_NODES), extend("x-basic" = true))]
    pub min: u16,

    /// # Maximum nodes
    /// Let the autoscaler grow the pool to this size.
    #[schemars(range(min = 1, max = MAX_NODES), example = 3, extend("x-basic" = true))]
    pub max: Option<u16>,

    /// # Zone
    /// Choose which of the cluster's private subnets the pool is in, counting from 1.
    #[schemars(range(min = 1, max = MAX_ZONES), extend("x-when" = Condition::absent("subnet")))]
    pub zone: u8,

    /// # Subnet
    /// Put the pool in any other private subnet of the cluster's VPC.
    #[schemars(example = &"subnet-0a1b2c3d", extend("x-format" = Format::SubnetId))]
    pub subnet: Option<String>,

    /// # OpenShift version
    /// Hold the pool at this version, at most two minor versions behind the control plane.
    #[schemars(example = &"4.19", extend("x-format" = Format::OpenshiftVersion))]
    pub version: Option<String>,

    /// # Repair nodes
    /// Replace a node that stays unhealthy.
    pub auto_repair: bool,

    /// # Disk size
    /// Set each node's disk size in GiB. If unset, Red Hat's default applies.
    #[schemars(range(min = 75, max = 16384), example = 300)]
    pub disk_gib: Option<u16>,

    /// # Node labels
    /// Every node in the pool gets these Kubernetes labels.
    #[schemars(extend("x-key" = Format::LabelKey, "x-format" = Format::LabelValue))]
    pub labels: IndexMap<String, String>,

    /// # Node taints
    /// Keep pods off these nodes unless they tolerate the taint: `key=value:Effect` or `key:Effect`.
    #[schemars(example = ["dedicated=gpu:NoSchedule"], extend("x-format" = Format::Taint))]
    pub taints: Vec<String>,

    /// # Tags
    /// The pool's instances get these AWS tags, in addition to the cluster's.
    #[schemars(extend("x-key" = Format::TagKey, "x-format" = Format::TagValue))]
    pub tags: IndexMap<String, String>,

    /// # Security groups
    /// Attach these additional security groups to the nodes.
    #[schemars(example = ["sg-0a1b2c3d"], length(max = 10), extend("x-format" = Format::SecurityGroupId))]
    pub security_groups: Vec<String>,

    /// # Metadata tokens
    /// Choose whether the instance metadata service requires a session token (IMDSv2).
    pub metadata_tokens: MetadataTokens,

    /// # Kubelet configuration
    /// Name an entry of `kubelet_configs`.
    #[schemars(example = &"many-pids", extend("x-format" = Format::Namespace))]
    pub kubelet_config: Option<String>,

    /// # Tuning configurations
    /// Name tuning configurations that already exist in the cluster.
    #[schemars(example = ["hugepages"], extend("x-format" = Format::Namespace))]
    pub tuning_configs: Vec<String>,

    /// # Drain timeout
    /// Pod disruption budgets may delay a node's replacement for this many minutes. 0 means no
    /// limit.
    #[schemars(range(max = 10080))]
    pub drain_minutes: u16,

    /// # Maximum surge
    /// An upgrade may add this many extra nodes, as a number or a percentage.
    #[schemars(example = &"25%", extend("x-format" = Format::CountOrPercent))]
    pub max_surge: Option<String>,

    /// # Maximum unavailable
    /// This many nodes may be unavailable during an upgrade, as a number or a percentage.
    #[schemars(example = &"1", extend("x-format" = Format::CountOrPercent))]
    pub max_unavailable: Option<String>,

    /// # Capacity reservation
    /// Enter the id of the capacity reservation to launch the nodes in.
    #[schemars(example = &"cr-0a1b2c3d4e5f6a7b8", extend("x-format" = Format::ReservationId))]
    pub capacity_reservation: Option<String>,

    /// # Reserved capacity
    /// Choose whether the nodes use capacity reservations.
    pub capacity_preference: Option<CapacityPreference>,

    /// # Spot instances
    /// Use spare capacity, which costs less but can be interrupted.
    pub spot: bool,

    /// # Maximum spot price
    /// Set the limit in US dollars an hour. The default is the on-demand price.
    #[schemars(example = &"0.25", extend("x-format" = Format::Price, "x-when" = Condition::is("spot", true)))]
    pub spot_max_price: Option<String>,
}

impl Default for RosaPool {
    fn default() -> Self {
        Self {
            instance_type: USUAL_INSTANCE_TYPE.to_owned(),
            min: 1,
            max: None,
            zone: 1,
            subnet: None,
            version: None,
            auto_repair: true,
            disk_gib: None,
            labels: IndexMap::new(),
            taints: Vec::new(),
            tags: IndexMap::new(),
            security_groups: Vec::new(),
            metadata_tokens: MetadataTokens::Required,
            kubelet_config: None,
            tuning_configs: Vec::new(),
            drain_minutes: 0,
            max_surge: None,
            max_unavailable: None,
            capacity_reservation: None,
            capacity_preference: None,
            spot: false,
            spot_max_price: None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum CapacityPreference {
    /// Never use a reservation.
    None,
    /// Any open reservation that fits, or else on-demand capacity.
    Open,
    /// Only reserved capacity.
    CapacityReservationsOnly,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct KubeletConfig {
    /// # Processes per pod
    /// Set the PID limit of each pod. More than 16384 requires a capability that Red Hat grants to
    /// the organisation.
    #[schemars(range(min = 4096, max = 3_694_303), example = 16384, extend("x-basic" = true))]
    pub pod_pids_limit: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Autoscaler {
    /// # Maximum total nodes
    /// The autoscaler adds no nodes beyond this total, across all pools.
    #[schemars(range(min = 2, max = MAX_NODES), example = 100)]
    pub max_nodes_total: Option<u16>,

    /// # Pod grace period
    /// A scale-down waits this many seconds for a pod to stop.
    #[schemars(range(max = 2_147_483_647), example = 600)]
    pub max_pod_grace_period: Option<u32>,

    /// # Priority threshold
    /// Pods below this priority neither trigger a scale-up nor prevent a scale-down.
    #[schemars(range(min = -2_147_483_648i32, max = 2_147_483_647), example = -10)]
    pub pod_priority_threshold: Option<i32>,

    /// # Node provision timeout
    /// The autoscaler waits this long for a new node.
    #[schemars(example = &"15m", extend("x-format" = Format::Duration))]
    pub max_node_provision_time: Option<String>,
}
