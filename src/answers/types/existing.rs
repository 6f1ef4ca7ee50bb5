//! A cluster that keelup did not build.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::answers::Format;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Existing {
    /// # Context
    /// Name the cluster's kubeconfig context. keelup never assumes the current context.
    #[schemars(example = &"staging", extend("x-basic" = true))]
    pub context: String,

    /// # Cloud
    /// Choose the cloud that provides the cluster's load balancers. It decides how keelup requests
    /// one.
    #[serde(default)]
    #[schemars(extend("x-basic" = true))]
    pub cloud: HostCloud,

    /// # Kubeconfig
    /// Name the file that has the context. If unset, keelup reads the files in `KUBECONFIG`, or
    /// `~/.kube/config`.
    #[schemars(example = &"staging.kubeconfig", extend("x-format" = Format::File))]
    pub kubeconfig: Option<String>,

    /// # Cluster id
    /// Refuse to run unless the namespace kube-system has this UID.
    #[schemars(example = &"11111111-2222-3333-4444-555555555555", extend("x-format" = Format::Guid))]
    pub cluster_id: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum HostCloud {
    /// Any other, or none. The Service gets only your own annotations.
    #[default]
    Other,
    /// AWS: a network load balancer.
    Aws,
    /// Azure.
    Azure,
    /// Google Cloud.
    Google,
}
