//! The data services created alongside an AKS cluster.

use indexmap::IndexMap;
use ipnet::Ipv4Net;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::answers::shape::Condition;
use crate::answers::{Format, Secret};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ContainerRegistry {
    /// # Registry tier
    /// Choose the registry's tier. Replicas and allowed ranges require Premium.
    pub sku: RegistryTier,

    /// # Registry name
    /// The name must be unique across Azure. If unset, it is derived from the cluster's name and
    /// the subscription.
    #[schemars(example = &"shopimages", extend("x-format" = Format::RegistryName))]
    pub name: Option<String>,

    /// # Admin user
    /// Also allow signing in with the registry's own password.
    #[serde(default)]
    pub admin_user: bool,

    /// # Replicas
    /// Replicate every image to these additional regions.
    #[serde(default)]
    #[schemars(example = ["westus2"], extend("x-format" = Format::AzureLocation))]
    pub replicas: Vec<String>,

    /// # Allowed ranges
    /// List the public CIDR ranges that may reach the registry. If unset, any address may. The
    /// nodes' egress address is added.
    #[serde(default)]
    #[schemars(with = "Vec<String>", example = ["203.0.113.0/24"], extend("x-format" = Format::Cidr))]
    pub allowed_cidrs: Vec<Ipv4Net>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum RegistryTier {
    /// For trying things out.
    Basic,
    /// More storage and throughput.
    Standard,
    /// Adds replicas and network rules.
    Premium,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Postgres {
    /// # Password
    /// Say where the administrator's password comes from: `generate`, `env:NAME` or `file:PATH`. A
    /// generated one is stored in a new key vault, and `keelup secret` prints it.
    #[schemars(example = &"env:POSTGRES_PASSWORD", extend("x-basic" = true))]
    pub password: Secret,

    /// # Password version
    /// Raise this to send the password again, or to generate a new one: Azure never returns a
    /// password, so keelup cannot detect a change. It can never be lowered.
    #[schemars(range(min = 1))]
    pub password_version: u16,

    /// # Administrator
    /// Set the administrator's login, which cannot be changed later.
    #[schemars(extend("x-format" = Format::Login))]
    pub login: String,

    /// # Server name
    /// The name must be unique across Azure. If unset, it is derived from the cluster's name and
    /// the subscription.
    #[schemars(example = &"shop-orders", extend("x-format" = Format::Namespace))]
    pub name: Option<String>,

    /// # Server size
    /// Enter the SKU: the tier (B, GP or MO), then the VM size.
    #[schemars(example = &"GP_Standard_D4s_v3", extend("x-basic" = true, "x-format" = Format::PostgresSize))]
    pub sku: String,

    /// # PostgreSQL version
    /// Choose the major version, which keelup cannot change later.
    #[schemars(range(min = 11, max = 18))]
    pub version: u8,

    /// # Storage
    /// Set the size in GiB: a power of two from 32 to 16384. It can grow but never shrink.
    #[schemars(example = 256, range(min = 32, max = 32767))]
    pub storage_gib: u16,

    /// # High availability
    /// Run a standby that takes over if the server fails, at twice the price. If unset, a new
    /// server has none, and an existing one keeps its setting.
    pub high_availability: Option<HighAvailability>,

    /// # Databases
    /// List the databases to create. One that you remove is deleted only with `--delete-data`.
    #[schemars(example = ["orders"], extend("x-format" = Format::DatabaseName))]
    pub databases: Vec<String>,

    /// # Backup retention
    /// Backups are kept for this many days.
    #[schemars(range(min = 7, max = 35))]
    pub backup_days: u8,

    /// # Geo-redundant backups
    /// Copy backups to the paired region. This cannot be changed later.
    pub geo_redundant_backup: bool,

    /// # Private server
    /// Put the server in the virtual network, with no public address. This cannot be changed later.
    #[schemars(extend("x-basic" = true))]
    pub private: bool,

    /// # Allowed ranges
    /// These public CIDR ranges may connect, in addition to the cluster's egress address.
    #[schemars(with = "Vec<String>", example = ["203.0.113.0/24"], extend("x-format" = Format::Cidr, "x-when" = Condition::is("private", false)))]
    pub allowed_cidrs: Vec<Ipv4Net>,

    /// # Require TLS
    /// Refuse connections that are not encrypted.
    pub require_tls: bool,

    /// # Parameters
    /// Set server parameters. The server is restarted if one requires it. A parameter that you
    /// remove keeps its value.
    #[schemars(example = serde_json::json!({"max_prepared_transactions": "1024"}), extend("x-key" = Format::Parameter))]
    pub parameters: IndexMap<String, String>,
}

impl Default for Postgres {
    fn default() -> Self {
        Self {
            password: Secret::Generate,
            password_version: 1,
            login: "pgadmin".to_owned(),
            name: None,
            sku: "GP_Standard_D2ds_v5".to_owned(),
            version: 17,
            storage_gib: 128,
            high_availability: None,
            databases: Vec::new(),
            backup_days: 7,
            geo_redundant_backup: false,
            private: false,
            allowed_cidrs: Vec::new(),
            require_tls: true,
            parameters: IndexMap::new(),
        }
    }
}

impl Postgres {
    pub fn is_burstable(&self) -> bool {
        self.sku.starts_with("B_")
    }

    pub fn asks_for_standby(&self) -> bool {
        self.high_availability.is_some_and(|it| it != HighAvailability::None)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum HighAvailability {
    /// A standby in another availability zone.
    ZoneRedundant,
    /// A standby in the server's own zone, for regions without zones.
    SameZone,
    /// No standby.
    None,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Netapp {
    /// # Volume size
    /// Set the size in TiB, all of which is billed. The volume fills its capacity pool.
    #[schemars(example = 4, range(min = 1, max = 100))]
    pub size_tib: u8,

    /// # Service level
    /// Choose the throughput per TiB. This cannot be changed later.
    #[serde(default)]
    pub service_level: ServiceLevel,

    /// # Protocol
    /// Choose the volume's NFS version, which keelup cannot change later.
    #[serde(default)]
    pub protocol: NfsVersion,

    /// # Export path
    /// Set the path that clients mount. The default is the cluster's name followed by `-export`.
    #[schemars(example = &"shared", extend("x-format" = Format::ExportPath))]
    pub path: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ServiceLevel {
    /// 16 MiB/s.
    Standard,
    /// 64 MiB/s.
    #[default]
    Premium,
    /// 128 MiB/s.
    Ultra,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum NfsVersion {
    /// NFS 3.
    #[serde(rename = "NFSv3")]
    V3,
    /// NFS 4.1.
    #[default]
    #[serde(rename = "NFSv4.1")]
    V4,
}
