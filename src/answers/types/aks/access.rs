//! Access to an AKS cluster, and the cluster's own identity.

use ipnet::Ipv4Net;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::answers::shape::Condition;
use crate::answers::{Format, Secret};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AksEndpoint {
    /// # Private API
    /// The API gets an address in the virtual network only. This cannot be changed later.
    #[schemars(extend("x-basic" = true))]
    pub private: bool,

    /// # Who may reach the API
    /// List public CIDR ranges. The nodes' egress address is added. `0.0.0.0/0` admits any
    /// address. If unset, any address may connect too, and keelup warns.
    #[schemars(
        with = "Vec<String>",
        example = ["203.0.113.0/24"],
        length(max = 180),
        extend("x-basic" = true, "x-format" = Format::Cidr, "x-when" = Condition::is("private", false))
    )]
    pub allowed_cidrs: Vec<Ipv4Net>,

    /// # Private DNS zone
    /// Enter the resource id of your zone privatelink.LOCATION.azmk8s.io. If unset, AKS creates
    /// one.
    #[schemars(
        example = &"/subscriptions/aaaa0a0a-bb1b-cc2c-dd3d-eeeeee4e4e4e/resourceGroups/hub/providers/Microsoft.Network/privateDnsZones/privatelink.eastus.azmk8s.io",
        extend("x-format" = Format::AzureId, "x-when" = Condition::is("private", true))
    )]
    pub private_dns_zone: Option<String>,

    /// # Run Command
    /// Allow `az aks command invoke`, which reaches the API from any network. If unset, it is off
    /// for a new cluster, and an existing one keeps its setting.
    pub run_command: Option<bool>,
}

impl AksEndpoint {
    /// Empty if any address may connect, which is how AKS itself says so.
    pub fn authorized_ranges(&self) -> &[Ipv4Net] {
        match &self.allowed_cidrs[..] {
            [only] if only.prefix_len() == 0 => &[],
            ranges => ranges,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ClusterIdentity {
    /// # Existing identity
    /// Name a user-assigned managed identity in the network's resource group.
    #[schemars(example = &"aks-identity", extend("x-format" = Format::AzureName))]
    pub existing: Option<String>,

    /// # Service principal
    /// Use a service principal instead of a managed identity. Its secret is stored on the nodes,
    /// and expires.
    #[schemars(extend("x-when" = Condition::absent("existing")))]
    pub service_principal: Option<ServicePrincipal>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ServicePrincipal {
    /// # Client id
    /// Enter the application's client id.
    #[schemars(example = &"00001111-aaaa-2222-bbbb-3333cccc4444", extend("x-format" = Format::Guid))]
    pub client_id: String,

    /// # Object id
    /// Enter the service principal's object id. Roles are assigned to it.
    #[schemars(example = &"aaaaaaaa-0000-1111-2222-bbbbbbbbbbbb", extend("x-format" = Format::Guid))]
    pub object_id: String,

    /// # Client secret
    /// Say where to read the secret: `env:NAME` or `file:PATH`. It is sent once, when the cluster
    /// is created.
    #[schemars(example = &"env:AKS_CLIENT_SECRET")]
    pub secret: Secret,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum KubeconfigUser {
    /// The administrator's certificate, as AKS issues it.
    Certificate,
    /// Whoever runs kubectl, through Entra ID. The file holds no secret.
    Entra,
    /// A cluster-admin service account, whose token never expires.
    ServiceAccount,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Entra {
    /// # Admin groups
    /// List the object ids of the groups whose members administer the cluster.
    #[schemars(example = ["11111111-2222-3333-4444-555555555555"], extend("x-basic" = true, "x-format" = Format::Guid))]
    pub admin_groups: Vec<String>,

    /// # Tenant
    /// People sign in to this tenant. The default is the subscription's tenant.
    #[schemars(example = &"aaaabbbb-0000-cccc-1111-dddd2222eeee", extend("x-format" = Format::Guid))]
    pub tenant: Option<String>,

    /// # Azure RBAC
    /// Azure role assignments also apply inside the cluster. Its creator becomes an administrator.
    #[schemars(extend("x-basic" = true))]
    pub azure_rbac: bool,

    /// # Local accounts
    /// Keep the administrator's certificate, which gives access without Entra ID.
    pub local_accounts: bool,
}

impl Default for Entra {
    fn default() -> Self {
        Self { admin_groups: Vec::new(), tenant: None, azure_rbac: false, local_accounts: true }
    }
}
