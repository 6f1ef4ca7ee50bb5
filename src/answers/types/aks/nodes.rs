//! The nodes of an AKS cluster.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::answers::Format;
use crate::answers::shape::Condition;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AksNodes {
    /// # FIPS
    /// Run an image whose cryptography is FIPS 140 validated. A change reimages every node.
    pub fips: bool,

    /// # Host encryption
    /// Also encrypt temporary disks and caches. The subscription needs the EncryptionAtHost feature.
    pub host_encryption: bool,

    /// # Disk encryption set
    /// Enter the resource id of the disk encryption set for the nodes' disks.
    #[schemars(
        example = &"/subscriptions/aaaa0a0a-bb1b-cc2c-dd3d-eeeeee4e4e4e/resourceGroups/keys/providers/Microsoft.Compute/diskEncryptionSets/nodes",
        extend("x-format" = Format::AzureId)
    )]
    pub disk_encryption_set: Option<String>,

    /// # SSH public key
    /// Enter the key itself, as in a .pub file. If unset, nobody is given SSH access. keelup cannot
    /// change it later.
    #[schemars(example = &"ssh-rsa AAAAB3NzaC1yc2EAAAADAQAB", extend("x-format" = Format::SshKey))]
    pub ssh_public_key: Option<String>,

    /// # SSH user
    /// The SSH key logs in to this account.
    #[schemars(extend("x-format" = Format::Login, "x-when" = Condition::present("ssh_public_key")))]
    pub admin_user: String,

    /// # Proximity placement
    /// Put the extra pools in a proximity placement group. They then cannot use availability zones.
    pub proximity_placement: bool,
}

impl Default for AksNodes {
    fn default() -> Self {
        Self {
            fips: false,
            host_encryption: false,
            disk_encryption_set: None,
            ssh_public_key: None,
            admin_user: "azureuser".to_owned(),
            proximity_placement: false,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SystemPool {
    /// # System pool name
    /// Changing the name replaces the system pool with a new one.
    #[schemars(extend("x-format" = Format::PoolName))]
    pub name: String,

    /// # System VM size
    /// Azure requires at least 4 vCPUs, and does not allow B-series sizes.
    #[schemars(example = &"Standard_E8s_v5", extend("x-basic" = true, "x-format" = Format::VmSize))]
    pub vm_size: String,

    /// # Minimum system nodes
    /// The pool starts at this size and never shrinks below it.
    #[schemars(range(min = 1, max = 1000), extend("x-basic" = true))]
    pub min: u16,

    /// # Maximum system nodes
    /// If this is above the minimum, Azure's cluster autoscaler manages the node count.
    #[schemars(range(min = 1, max = 1000), extend("x-basic" = true))]
    pub max: u16,

    /// # Zones
    /// Spread the nodes over these availability zones. If unset, Azure places the nodes.
    #[schemars(example = ["1", "2", "3"], extend("x-format" = Format::AzureZone))]
    pub zones: Vec<String>,

    /// # Disk size
    /// Each node gets this many GiB for the operating system, images and ephemeral storage.
    #[schemars(range(min = 30, max = 2048))]
    pub disk_gib: u16,

    /// # Maximum pods
    /// Each node can run up to this many pods.
    #[schemars(range(min = 30, max = 250))]
    pub max_pods: u16,

    /// # Surge
    /// An upgrade adds this many nodes, or this percentage of the pool, and replaces as many at
    /// once. If unset, a new pool gets 10%, and an existing one keeps its setting.
    #[schemars(example = &"33%", extend("x-format" = Format::CountOrPercent))]
    pub max_surge: Option<String>,
}

impl Default for SystemPool {
    fn default() -> Self {
        let AksPool { vm_size, zones, disk_gib, max_pods, max_surge, .. } = AksPool::default();
        Self {
            name: "system".to_owned(),
            vm_size,
            min: 2,
            max: 3,
            zones,
            disk_gib,
            max_pods,
            max_surge,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AksPool {
    /// # VM size
    /// Choose the VM size of the pool's nodes.
    #[schemars(example = &"Standard_E8s_v5", extend("x-basic" = true, "x-format" = Format::VmSize))]
    pub vm_size: String,

    /// # Minimum nodes
    /// The pool starts at this size and never shrinks below it.
    #[schemars(range(max = 1000), extend("x-basic" = true))]
    pub min: u16,

    /// # Maximum nodes
    /// If this is above the minimum, Azure's cluster autoscaler manages the node count.
    #[schemars(range(max = 1000), extend("x-basic" = true))]
    pub max: u16,

    /// # Zones
    /// Spread the nodes over these availability zones. If unset, Azure places the nodes.
    #[schemars(example = ["1", "2", "3"], extend("x-format" = Format::AzureZone))]
    pub zones: Vec<String>,

    /// # Disk size
    /// Each node gets this many GiB for the operating system, images and ephemeral storage.
    #[schemars(range(min = 30, max = 2048))]
    pub disk_gib: u16,

    /// # Maximum pods
    /// Each node can run up to this many pods.
    #[schemars(range(min = 10, max = 250))]
    pub max_pods: u16,

    /// # Surge
    /// An upgrade adds this many nodes, or this percentage of the pool, and replaces as many at
    /// once. If unset, a new pool gets 10%, and an existing one keeps its setting.
    #[schemars(example = &"33%", extend("x-format" = Format::CountOrPercent, "x-when" = Condition::is("spot", false)))]
    pub max_surge: Option<String>,

    /// # Spot nodes
    /// Spot VMs are much cheaper, but Azure may evict them. Only pods that tolerate the taint
    /// kubernetes.azure.com/scalesetpriority=spot:NoSchedule run on them.
    pub spot: bool,

    /// # Maximum spot price
    /// Set the limit per node, in US dollars an hour. The default is the regular price.
    #[schemars(example = &"0.25", extend("x-format" = Format::Price, "x-when" = Condition::is("spot", true)))]
    pub spot_max_price: Option<String>,

    /// # Public addresses
    /// Give each node a public IP address of its own.
    pub public_ips: bool,

    /// # Node labels
    /// Every node in the pool gets these Kubernetes labels.
    #[schemars(extend("x-key" = Format::LabelKey, "x-format" = Format::LabelValue))]
    pub labels: IndexMap<String, String>,

    /// # Node taints
    /// Keep pods off these nodes unless they tolerate the taint: `key=value:Effect` or `key:Effect`.
    #[schemars(example = ["dedicated=gpu:NoSchedule"], extend("x-format" = Format::Taint))]
    pub taints: Vec<String>,
}

impl Default for AksPool {
    fn default() -> Self {
        Self {
            vm_size: "Standard_D4s_v5".to_owned(),
            min: 1,
            max: 3,
            zones: Vec::new(),
            disk_gib: 128,
            max_pods: 110,
            max_surge: None,
            spot: false,
            spot_max_price: None,
            public_ips: false,
            labels: IndexMap::new(),
            taints: Vec::new(),
        }
    }
}

impl AksPool {
    pub fn max_price(&self) -> Option<f64> {
        self.spot_max_price.as_ref()?.parse().ok()
    }

    /// AKS allows a Spot pool none.
    pub fn surge(&self) -> Option<&str> {
        self.max_surge.as_deref().filter(|_| !self.spot)
    }

    /// The most nodes that it can have during an upgrade, which adds at least one.
    pub fn peak(&self) -> u64 {
        let (max, surge) = (u64::from(self.max), self.surge().unwrap_or_default());
        let number = surge.trim_end_matches('%').parse::<u64>().unwrap_or_default();
        let added = if surge.ends_with('%') { (max * number).div_ceil(100) } else { number };
        max + added.max(1)
    }
}

impl super::Aks {
    /// Every pool by name, the system pool first.
    pub fn pools(&self) -> Vec<(&str, AksPool)> {
        let SystemPool { vm_size, min, max, zones, disk_gib, max_pods, max_surge, .. } =
            self.system_pool.clone();
        let system = AksPool {
            vm_size,
            min,
            max,
            zones,
            disk_gib,
            max_pods,
            max_surge,
            ..AksPool::default()
        };
        let further = self.node_pools.iter().map(|(name, pool)| (name.as_str(), pool.clone()));
        [(self.system_pool.name.as_str(), system)].into_iter().chain(further).collect()
    }

    /// The answer that describes a pool.
    pub fn pool_key(&self, name: &str) -> String {
        match self.node_pools.contains_key(name) {
            true => format!("target.aks.node_pools.{name}"),
            false => "target.aks.system_pool".to_owned(),
        }
    }
}
