//! The external-dns controller, which writes records into the zones.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    DnsProvider, ON_AWS, RecordPolicy, RecordSource, ServiceType, WorkloadIdentity, ZoneType,
};
use crate::answers::shape::Condition;
use crate::answers::{Format, Secret};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ExternalDns {
    /// # Run external-dns
    /// Turn this off to have the zones without the controller.
    pub enabled: bool,

    /// # DNS provider
    /// Choose who hosts the zones. If it is the cluster's own cloud, keelup creates the
    /// controller's identity.
    #[schemars(extend(
        "x-default-on" = serde_json::json!({"eks": "aws", "rosa": "aws", "aks": "azure"})
    ))]
    pub provider: Option<DnsProvider>,

    /// # Provider credentials
    /// Give an AWS credentials file, an `azure.json`, a Google service account key, a Cloudflare
    /// API token, or an Oracle or Alibaba configuration file. If set, keelup treats the zones as
    /// outside the cluster's account.
    #[schemars(extend("x-when" = while_enabled()))]
    pub credentials: Option<Secret>,

    /// # Google project
    /// Name the project that holds the zones. This is required unless the cluster runs in that
    /// project.
    #[schemars(
        example = &"shop-dns",
        extend("x-format" = Format::Word, "x-when" = Condition::is("provider", "google"))
    )]
    pub project: Option<String>,

    /// # Zone type
    /// Write only to zones of this type. If unset, it writes to the types of the listed zones.
    #[schemars(extend("x-when" = while_enabled()))]
    pub zone_type: Option<ZoneType>,

    /// # Record policy
    /// Choose what the controller may do to the records it owns.
    #[schemars(extend("x-when" = while_enabled()))]
    pub policy: RecordPolicy,

    /// # Workload identity
    /// Choose how the controller assumes its IAM role.
    #[schemars(extend("x-target" = ON_AWS, "x-when" = while_enabled(), "x-default-on" = serde_json::json!({"rosa": "irsa"})))]
    pub identity: WorkloadIdentity,

    /// # Policy ARN
    /// Attach this IAM policy to the role instead of one limited to the listed zones.
    #[schemars(
        example = &"arn:aws:iam::111122223333:policy/ExternalDns",
        extend("x-target" = ON_AWS, "x-format" = Format::PolicyArn, "x-when" = while_enabled())
    )]
    pub policy_arn: Option<String>,

    /// # Sources
    /// Choose the kinds of object that host names are read from. On ROSA with Traefik or nginx, the
    /// default also includes `ingress`. With `ingress.gateway_api`, it includes `gateway-httproute`.
    #[schemars(
        length(min = 1),
        extend(
            "x-when" = while_enabled(),
            "x-default-on" = serde_json::json!({"rosa": ["service", "openshift-route"]})
        )
    )]
    pub sources: Vec<RecordSource>,

    /// # Service types
    /// Choose the types of Service that get records.
    #[schemars(length(min = 1), extend("x-when" = while_enabled()))]
    pub service_types: Vec<ServiceType>,

    /// # Domain filters
    /// Manage only names under these domains. The default is the zones' own domains.
    #[schemars(
        example = ["apps.shop.example.com"],
        extend("x-format" = Format::Domain, "x-when" = while_enabled())
    )]
    pub domain_filters: Vec<String>,

    /// # Owner id
    /// This identifies the cluster's records, so it must be unique and never change. If unset, an
    /// existing cluster keeps its id and a new cluster gets a unique one.
    #[schemars(example = &"shop-blue", extend("x-format" = Format::OwnerId, "x-when" = while_enabled()))]
    pub owner_id: Option<String>,

    /// # Legacy annotations
    /// Read `external-dns.alpha.kubernetes.io/` annotations instead of `external-dns.kubernetes.io/`.
    #[schemars(extend("x-when" = while_enabled()))]
    pub legacy_annotations: bool,

    /// # Name
    /// Set the name of the controller's Deployment, service account and cluster role.
    #[schemars(extend("x-format" = Format::AppName, "x-when" = while_enabled()))]
    pub name: String,

    /// # Namespace
    /// The controller runs in this namespace.
    #[schemars(extend("x-format" = Format::Namespace, "x-when" = while_enabled()))]
    pub namespace: String,

    /// # Create the namespace
    /// If this is off, the namespace must already exist, and keelup never deletes it. Kubernetes'
    /// built-in namespaces are never created.
    #[schemars(extend("x-when" = while_enabled()))]
    pub create_namespace: bool,

    /// # Namespace labels
    /// The namespace gets these labels, in addition to the one that enforces Pod Security.
    #[schemars(extend(
        "x-key" = Format::MetadataKey,
        "x-format" = Format::LabelValue,
        "x-when" = Condition::is("create_namespace", true)
    ))]
    pub namespace_labels: IndexMap<String, String>,

    /// # Service account annotations
    /// Annotate the service account, for example to link it to your own cloud identity.
    #[schemars(extend("x-key" = Format::MetadataKey, "x-when" = while_enabled()))]
    pub service_account_annotations: IndexMap<String, String>,

    /// # Sync interval
    /// Set the time between full syncs of the cluster and the zones.
    #[schemars(example = &"5m", extend("x-format" = Format::Duration, "x-when" = while_enabled()))]
    pub interval: String,

    /// # Sync on change
    /// Also sync as soon as a source changes.
    #[schemars(extend("x-when" = while_enabled()))]
    pub events: bool,

    /// # Batch size
    /// Set the maximum number of record changes in one request. This applies to Route 53, Google
    /// and Cloudflare.
    #[schemars(range(min = 1, max = 1000), extend("x-when" = while_enabled()))]
    pub batch_size: u16,

    /// # Batch interval
    /// Set the pause between batches of changes.
    #[schemars(example = &"10s", extend("x-format" = Format::Duration, "x-when" = while_enabled()))]
    pub batch_interval: String,

    /// # Zone cache
    /// Set how long the list of zones is cached, or `0s` for no cache. This applies to Route 53,
    /// Azure, Exoscale and Oracle.
    #[schemars(example = &"1h", extend("x-format" = Format::Duration, "x-when" = while_enabled()))]
    pub zones_cache: String,

    /// # Additional arguments
    /// Pass additional flags to the controller, each as `--flag` or `--flag=value`.
    #[schemars(example = ["--log-level=debug"], extend("x-format" = Format::Flag, "x-when" = while_enabled()))]
    pub additional_args: Vec<String>,

    /// # Custom arguments
    /// These flags replace all those that keelup derives from the other options.
    #[schemars(
        example = ["--provider=aws", "--source=ingress", "--policy=sync"],
        extend("x-format" = Format::Flag, "x-when" = while_enabled())
    )]
    pub custom_args: Vec<String>,

    /// # Environment
    /// Set environment variables for the controller. Previews show them, so put no secrets here.
    #[schemars(extend("x-key" = Format::Variable, "x-when" = while_enabled()))]
    pub env: IndexMap<String, String>,

    /// # Secret environment
    /// These variables are stored in a Secret. Any flag can be given as `EXTERNAL_DNS_FLAG_NAME`.
    #[schemars(extend("x-key" = Format::Variable, "x-when" = while_enabled()))]
    pub secret_env: IndexMap<String, Secret>,

    /// # Node selector
    /// Run only on nodes with these labels.
    #[schemars(extend(
        "x-key" = Format::MetadataKey,
        "x-format" = Format::LabelValue,
        "x-when" = while_enabled()
    ))]
    pub node_selector: IndexMap<String, String>,

    /// # Security context
    /// Set the user and group that the controller runs as. It never runs as root.
    #[schemars(extend("x-when" = while_enabled()))]
    pub security_context: ProcessOwner,

    /// # Resources
    /// Set the controller's CPU and memory requests and limits.
    #[schemars(extend("x-when" = while_enabled()))]
    pub resources: Allowance,

    /// # Image
    /// Run this image instead of the pinned one.
    #[schemars(
        example = &"registry.example.com/external-dns:v0.22.0",
        extend("x-format" = Format::Image, "x-when" = while_enabled())
    )]
    pub image: Option<String>,

    /// # Image tag
    /// Run this version of the image. keelup still passes the flags of the pinned version.
    #[schemars(example = &"v0.23.0", extend("x-format" = Format::ImageTag, "x-when" = while_enabled()))]
    pub tag: Option<String>,
}

impl ExternalDns {
    /// The sources in effect. Custom ones that keelup does not know are left out.
    pub fn active_sources(&self) -> Vec<RecordSource> {
        if self.custom_args.is_empty() {
            return self.sources.clone();
        }
        let named = self.custom_args.iter().filter_map(|it| it.strip_prefix("--source="));
        named.filter_map(|name| serde_json::from_value(name.into()).ok()).collect()
    }

    pub fn serves(&self, is_private: bool) -> bool {
        self.zone_type.is_none_or(|only| only == ZoneType::of(is_private))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ProcessOwner {
    /// # User
    /// Set the user id. The default is 65532, or on OpenShift the id assigned to the namespace.
    #[schemars(range(min = 1, max = i32::MAX))]
    pub run_as_user: Option<u32>,

    /// # Group
    /// Set the group id. It has the same default as the user id.
    #[schemars(range(min = 0, max = i32::MAX))]
    pub run_as_group: Option<u32>,

    /// # Filesystem group
    /// Set the group id that owns mounted files (`fsGroup`). It has the same default as the user
    /// id.
    #[schemars(range(min = 0, max = i32::MAX))]
    pub fs_group: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Allowance {
    /// # CPU request
    /// Enter an amount of CPU, such as `50m` or `0.5`.
    #[schemars(example = &"50m", extend("x-format" = Format::Quantity))]
    pub request_cpu: String,

    /// # Memory request
    /// Enter an amount of memory, such as `128Mi`.
    #[schemars(example = &"128Mi", extend("x-format" = Format::Quantity))]
    pub request_memory: String,

    /// # CPU limit
    /// If unset, the controller may use all the CPU that the node has to spare.
    #[schemars(example = &"500m", extend("x-format" = Format::Quantity))]
    pub limit_cpu: Option<String>,

    /// # Memory limit
    /// The controller is restarted if it uses more memory than this.
    #[schemars(example = &"1Gi", extend("x-format" = Format::Quantity))]
    pub limit_memory: String,
}

impl Allowance {
    pub fn new(cpu: &str, memory: &str, memory_limit: &str) -> Self {
        let [request_cpu, request_memory, limit_memory] =
            [cpu, memory, memory_limit].map(str::to_owned);
        Self { request_cpu, request_memory, limit_cpu: None, limit_memory }
    }
}

impl Default for Allowance {
    fn default() -> Self {
        Self::new("20m", "64Mi", "256Mi")
    }
}

fn while_enabled() -> Condition {
    Condition::is("enabled", true)
}

impl Default for ExternalDns {
    fn default() -> Self {
        Self {
            enabled: true,
            provider: None,
            credentials: None,
            project: None,
            zone_type: None,
            policy: RecordPolicy::UpsertOnly,
            identity: WorkloadIdentity::PodIdentity,
            policy_arn: None,
            sources: vec![RecordSource::Service, RecordSource::Ingress],
            service_types: vec![ServiceType::LoadBalancer],
            domain_filters: Vec::new(),
            owner_id: None,
            legacy_annotations: false,
            name: "external-dns".to_owned(),
            namespace: "external-dns".to_owned(),
            create_namespace: true,
            namespace_labels: IndexMap::new(),
            service_account_annotations: IndexMap::new(),
            interval: "1m".to_owned(),
            events: true,
            batch_size: 1000,
            batch_interval: "1s".to_owned(),
            zones_cache: "5m".to_owned(),
            additional_args: Vec::new(),
            custom_args: Vec::new(),
            env: IndexMap::new(),
            secret_env: IndexMap::new(),
            node_selector: IndexMap::new(),
            security_context: ProcessOwner::default(),
            resources: Allowance::default(),
            image: None,
            tag: None,
        }
    }
}
