//! The options of the AKS target.

mod access;
mod data;
mod network;
mod nodes;
mod upgrades;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::answers::Format;
use crate::answers::shape::Condition;
pub use access::*;
pub use data::*;
pub use network::*;
pub use nodes::*;
pub use upgrades::*;

/// A DNS zone allows 15 tags, and keelup uses three of them.
pub const MAX_TAGS_WITH_ZONE: usize = 12;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Aks {
    /// # Location
    /// Choose the Azure region to build in.
    #[schemars(example = &"eastus", extend("x-basic" = true, "x-format" = Format::AzureLocation))]
    pub location: String,

    /// # Subscription
    /// Enter the subscription id. If unset, keelup uses AZURE_SUBSCRIPTION_ID, or else the only
    /// subscription that the credentials can see.
    #[schemars(example = &"aaaa0a0a-bb1b-cc2c-dd3d-eeeeee4e4e4e", extend("x-basic" = true, "x-format" = Format::Guid))]
    pub subscription: Option<String>,

    /// # Tenant
    /// keelup signs in to this Entra ID tenant. The default is AZURE_TENANT_ID, or the Azure CLI's
    /// tenant.
    #[schemars(example = &"aaaabbbb-0000-cccc-1111-dddd2222eeee", extend("x-format" = Format::Guid))]
    pub tenant: Option<String>,

    /// # Azure cloud
    /// Choose the public cloud, or a sovereign one.
    #[serde(default)]
    pub cloud: AzureCloud,

    /// # Credentials
    /// Choose how keelup signs in to Azure. Each AZURE_ variable may also be spelt ARM_.
    #[serde(default)]
    pub credentials: AzureCredentials,

    /// # Partner id
    /// Attribute the usage to this Microsoft partner.
    #[schemars(example = &"00001111-aaaa-2222-bbbb-3333cccc4444", extend("x-format" = Format::Guid))]
    pub partner_id: Option<String>,

    /// # Existing resource group
    /// Use this resource group, which keelup never deletes. If unset, keelup creates one.
    #[schemars(example = &"platform-rg", extend("x-format" = Format::AzureName))]
    pub resource_group: Option<String>,

    /// # Kubernetes version
    /// If unset, a new cluster gets Azure's default. Raise it by one minor version to upgrade the
    /// control plane and the pools. An upgrade channel may move the cluster past it.
    #[schemars(example = &"1.35", extend("x-basic" = true, "x-format" = Format::KubernetesVersion))]
    pub version: Option<String>,

    /// # Tier
    /// Choose the control plane's pricing tier, which sets its uptime SLA.
    #[serde(default)]
    #[schemars(extend("x-basic" = true))]
    pub tier: AksTier,

    /// # Network
    /// Set up a new or existing virtual network, its egress, and the cluster's address ranges.
    #[serde(default)]
    pub network: AksNetwork,

    /// # API endpoint
    /// Choose who can reach the Kubernetes API.
    #[serde(default)]
    pub endpoint: AksEndpoint,

    /// # Cluster identity
    /// Choose the cluster's identity in Azure. By default, keelup creates a managed identity.
    #[serde(default)]
    pub cluster_identity: ClusterIdentity,

    /// # All nodes
    /// These settings apply to every node pool.
    #[serde(default)]
    pub nodes: AksNodes,

    /// # System pool
    /// This pool is created with the cluster, and runs the system pods and the add-ons.
    #[serde(default)]
    pub system_pool: SystemPool,

    /// # Extra node pools
    /// List the user node pools for your workloads, by name.
    #[serde(default)]
    #[schemars(extend("x-basic" = true, "x-key" = Format::PoolName))]
    pub node_pools: IndexMap<String, AksPool>,

    /// # Automatic upgrades
    /// Choose what Azure upgrades by itself, and when.
    #[serde(default)]
    pub upgrades: AutoUpgrades,

    /// # Azure Monitor
    /// Send Container insights and control plane logs to a new Log Analytics workspace.
    #[serde(default)]
    pub monitoring: Monitoring,

    /// # Container registry
    /// Choose a tier to create a container registry that the nodes can pull from.
    #[schemars(extend("x-basic" = true))]
    pub registry: Option<ContainerRegistry>,

    /// # PostgreSQL servers
    /// List the flexible servers to create, each under a short name of your choice.
    #[serde(default)]
    #[schemars(extend("x-basic" = true, "x-key" = Format::ShortLabel))]
    pub postgres: IndexMap<String, Postgres>,

    /// # NetApp Files
    /// Give a size to create an NFS volume that the nodes can mount.
    #[schemars(extend("x-basic" = true))]
    pub netapp: Option<Netapp>,

    /// # Kubeconfig
    /// Choose how the kubeconfig authenticates. The default is the certificate, or Entra ID if
    /// local accounts are off.
    pub kubeconfig: Option<KubeconfigUser>,

    /// # Build info
    /// Record what built the cluster, in the ConfigMap kube-system/keelup-build-info. Turn it off
    /// if nothing else runs in the cluster and this machine cannot reach the API.
    #[serde(default = "on")]
    pub build_info: bool,
}

pub(super) fn on() -> bool {
    true
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum AzureCloud {
    /// The global Azure cloud.
    #[default]
    Public,
    /// Azure Government.
    UsGovernment,
    /// Azure operated by 21Vianet.
    China,
}

impl AzureCloud {
    /// What external-dns, cert-manager and kubelogin call it.
    pub fn sdk_name(self) -> &'static str {
        match self {
            Self::Public => "AzurePublicCloud",
            Self::UsGovernment => "AzureUSGovernmentCloud",
            Self::China => "AzureChinaCloud",
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum AzureCredentials {
    /// A client secret if one is set, or else a federated token, or else the Azure CLI.
    #[default]
    Auto,
    /// AZURE_CLIENT_ID with AZURE_CLIENT_SECRET.
    ClientSecret,
    /// AZURE_CLIENT_ID with AZURE_FEDERATED_TOKEN_FILE.
    WorkloadIdentity,
    /// Whoever ran `az login`.
    Cli,
    /// This machine's managed identity, or the one that AZURE_CLIENT_ID names.
    ManagedIdentity,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum AksTier {
    /// No charge and no uptime SLA.
    #[default]
    Free,
    /// An uptime SLA, for production.
    Standard,
    /// An uptime SLA, and long-term support for each Kubernetes version.
    Premium,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Monitoring {
    /// # Use Azure Monitor
    /// Collect logs in Log Analytics, which charges by the gigabyte.
    pub enabled: bool,

    /// # Retention
    /// The workspace keeps logs for this many days.
    #[schemars(range(min = 30, max = 730), extend("x-when" = Condition::is("enabled", true)))]
    pub retention_days: u16,

    /// # Control plane logs
    /// List the categories to collect, such as kube-audit-admin, cluster-autoscaler or guard.
    #[schemars(extend("x-format" = Format::Namespace, "x-when" = Condition::is("enabled", true)))]
    pub logs: Vec<String>,

    /// # Metrics
    /// Also copy the cluster's platform metrics to the workspace.
    #[schemars(extend("x-when" = Condition::is("enabled", true)))]
    pub metrics: bool,
}

impl Default for Monitoring {
    fn default() -> Self {
        let logs = ["kube-apiserver", "kube-controller-manager", "kube-scheduler"];
        Self {
            enabled: false,
            retention_days: 30,
            logs: logs.map(str::to_owned).into(),
            metrics: true,
        }
    }
}
