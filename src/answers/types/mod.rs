//! Every option, once. A doc comment's heading is the option's label and the rest is its help.
//!
//! Hints for checking and for forms go in `extend(…)`:
//!
//! | Hint | Meaning |
//! |---|---|
//! | `x-basic` | One of the few questions that everyone is asked. |
//! | `x-decide` | Giving the default is a decision that leaving it out is not, so a form starts with no choice. |
//! | `x-format` | The [`Format`] of the text, or of each text in a list or map. |
//! | `x-key` | The [`Format`] of a map's keys. |
//! | `x-when` | The [`Condition`](super::shape::Condition) on a sibling under which the option applies. |
//! | `x-target` | The target that the option or choice is for, or several as `eks or rosa`. Any other refuses it. |
//! | `x-default-on` | By target, a default that replaces the usual one. |

mod aks;
mod dns;
mod dns_choices;
mod eks;
mod existing;
mod external_dns;
mod gitops;
mod identity;
mod ingress;
mod providers;
mod release;
mod rosa;
mod tls;
mod workloads;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Format, Patch, TargetKind};
pub use aks::*;
pub use dns::*;
pub use dns_choices::*;
pub use eks::*;
pub use existing::*;
pub use external_dns::*;
pub use gitops::*;
pub use identity::*;
pub use ingress::*;
pub use providers::*;
pub use release::*;
pub use rosa::*;
pub use tls::*;
pub use workloads::*;

/// The newest version of the answers format that this program reads, and the one it writes.
pub const FORMAT_VERSION: u32 = 1;

// The values of `x-target`, for an option that only some targets have.
const EKS: [TargetKind; 1] = [TargetKind::Eks];
const ROSA: [TargetKind; 1] = [TargetKind::Rosa];
const AKS: [TargetKind; 1] = [TargetKind::Aks];
const ON_AWS: [TargetKind; 2] = [TargetKind::Eks, TargetKind::Rosa];
const CLOUDS: [TargetKind; 3] = [TargetKind::Eks, TargetKind::Rosa, TargetKind::Aks];

/// Everything keelup needs to know to build one cluster.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Answers {
    /// # Format
    /// This is the version of the answers format.
    #[serde(default = "format_version")]
    #[schemars(range(min = 1, max = FORMAT_VERSION))]
    pub format: u32,

    /// # Name
    /// Name the cluster, or the add-ons for an existing cluster. The name and region identify all
    /// that keelup creates, so a new name creates it all again.
    #[schemars(example = &"shop", extend("x-basic" = true, "x-format" = Format::ClusterName))]
    pub name: String,

    /// # Tags
    /// These tags go on every cloud resource that supports tags, and on the nodes and their disks.
    #[serde(default)]
    #[schemars(extend("x-key" = Format::TagKey, "x-format" = Format::TagValue, "x-target" = CLOUDS))]
    pub tags: IndexMap<String, String>,

    /// # Target
    /// Choose the type of cluster to create, or use an existing cluster.
    #[schemars(extend("x-basic" = true))]
    pub target: Target,

    /// # DNS
    /// Set up DNS zones for the cluster's host names, and the controller that writes their records.
    #[serde(default)]
    pub dns: Dns,

    /// # Ingress
    /// Choose how requests from outside reach the cluster.
    #[serde(default)]
    pub ingress: Ingress,

    /// # TLS
    /// Get certificates from Let's Encrypt, through cert-manager.
    #[serde(default)]
    pub tls: Tls,

    /// # Identity
    /// Choose how people sign in to the cluster, and what they may do there.
    #[serde(default)]
    #[schemars(extend("x-target" = CLOUDS))]
    pub identity: Identity,

    /// # Workload identities
    /// Give your applications' service accounts an identity in the cloud, each under a short name
    /// of your choice.
    #[serde(default)]
    #[schemars(extend("x-key" = Format::AppName, "x-target" = CLOUDS))]
    pub workload_identities: IndexMap<String, Workload>,

    /// # GitOps
    /// Hand the cluster over to a Git repository, through Flux.
    #[serde(default)]
    pub gitops: Gitops,

    /// # Manifests
    /// List YAML files of your own Kubernetes objects. keelup applies, compares and prunes them as
    /// it does its own.
    #[serde(default)]
    #[schemars(example = ["quotas.yaml"], extend("x-format" = Format::File))]
    pub manifests: Vec<String>,

    /// # Images
    /// Choose where the add-ons' images are pulled from.
    #[serde(default)]
    pub images: Images,

    /// # Patches
    /// Patch Kubernetes objects, each under the address that the preview shows for it. Maps are
    /// merged, `null` removes a key, and list items are merged by `name`.
    #[serde(default)]
    #[schemars(
        example = serde_json::json!({"ingress.deployment": "{spec: {minReadySeconds: 10}}"}),
        extend("x-key" = Format::Word)
    )]
    pub patches: IndexMap<String, Patch>,

    /// # Deletion protection
    /// Refuse `destroy` and `--replace cluster`. The setting is kept with the cluster, so leaving
    /// it out changes nothing. To turn it off, apply `false` with `--allow cluster.protection`.
    pub deletion_protection: Option<bool>,

    /// # Record
    /// The cluster's own cloud keeps the last applied answers, and a lock against other runs.
    #[serde(default)]
    pub record: RecordOptions,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RecordOptions {
    /// # Keep a record
    /// Turn this off only where policy forbids its bucket or storage account. Nothing then stops two
    /// machines from running at once. A record that exists is used until `--prune` deletes it.
    pub enabled: bool,
}

impl Default for RecordOptions {
    fn default() -> Self {
        Self { enabled: true }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Images {
    /// # Registry
    /// Pull every pinned image from this mirror, under the same path and digest.
    #[schemars(example = &"registry.example.com/mirror", extend("x-format" = Format::Mirror))]
    pub registry: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// # Amazon EKS
    /// Create an EKS cluster with managed node groups.
    Eks(Box<Eks>),
    /// # Red Hat OpenShift on AWS
    /// Create a ROSA cluster with a hosted control plane.
    Rosa(Box<Rosa>),
    /// # Azure Kubernetes Service
    /// Create an AKS cluster, optionally with a registry, PostgreSQL and NetApp Files.
    Aks(Box<Aks>),
    /// # An existing cluster
    /// Install only the add-ons, using a context from your kubeconfig.
    Existing(Existing),
}

impl Target {
    pub fn kind(&self) -> TargetKind {
        match self {
            Self::Eks(_) => TargetKind::Eks,
            Self::Rosa(_) => TargetKind::Rosa,
            Self::Aks(_) => TargetKind::Aks,
            Self::Existing(_) => TargetKind::Existing,
        }
    }
}

fn format_version() -> u32 {
    FORMAT_VERSION
}
