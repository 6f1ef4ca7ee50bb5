//! Images and logs of a ROSA cluster.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::answers::Format;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Registries {
    /// # Allowed registries
    /// Block all registries except these and the platform's own.
    #[schemars(example = ["quay.io", "*.example.com"], extend("x-format" = Format::Registry))]
    pub allowed: Vec<String>,

    /// # Blocked registries
    /// Allow all registries except these.
    #[schemars(example = ["docker.io"], extend("x-format" = Format::Registry))]
    pub blocked: Vec<String>,

    /// # Insecure registries
    /// These registries do not need a valid TLS certificate.
    #[schemars(example = ["registry.lab.example.com"], extend("x-format" = Format::Registry))]
    pub insecure: Vec<String>,

    /// # Registries for imports
    /// Users may import image streams only from these registries. For each, say whether it is
    /// insecure.
    #[schemars(example = serde_json::json!({"quay.io": false}), extend("x-key" = Format::Registry))]
    pub allowed_for_import: IndexMap<String, bool>,

    /// # Registry CA files
    /// For each registry host, name a PEM file with the authority that signs its certificate.
    #[schemars(
        example = serde_json::json!({"registry.example.com": "corp-ca.pem"}),
        extend("x-key" = Format::Registry, "x-format" = Format::File)
    )]
    pub ca_files: IndexMap<String, String>,

    /// # Platform allowlist
    /// Enter the id of Red Hat's list of the registries that the platform itself needs.
    #[schemars(example = &"2a3b4c5d6e7f8g9h0i1j2k3l4m5n6o7p", extend("x-format" = Format::OcmId))]
    pub platform_allowlist: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ImageMirror {
    /// # Source
    /// Name the registry or repository that is mirrored.
    #[schemars(example = &"docker.io/library", extend("x-basic" = true, "x-format" = Format::Registry))]
    pub source: String,

    /// # Mirrors
    /// Pull from these mirrors instead. They are tried in order.
    #[schemars(
        example = ["mirror.example.com/library"],
        length(min = 1),
        extend("x-basic" = true, "x-format" = Format::Registry)
    )]
    pub mirrors: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LogForwarder {
    /// # Destination
    /// Choose where the logs go. The destination must exist, and allow Red Hat to write to it.
    #[schemars(extend("x-basic" = true))]
    pub to: LogDestination,

    /// # Application groups
    /// Forward the logs of these groups that Red Hat defines, each as `name` or `name:version`.
    #[serde(default)]
    #[schemars(example = ["api", "authentication"], extend("x-basic" = true, "x-format" = Format::LogSource))]
    pub groups: Vec<String>,

    /// # Applications
    /// Forward the logs of these individual control plane components.
    #[serde(default)]
    #[schemars(example = ["kube-scheduler"], extend("x-format" = Format::LogSource))]
    pub applications: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LogDestination {
    /// # S3
    /// Send the logs to an S3 bucket.
    S3(LogBucket),
    /// # CloudWatch
    /// Send the logs to a CloudWatch log group.
    Cloudwatch(LogGroupDestination),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LogBucket {
    /// # Bucket
    /// Enter the bucket's name.
    #[schemars(example = &"shop-logs", extend("x-basic" = true, "x-format" = Format::Domain))]
    pub bucket: String,

    /// # Prefix
    /// The object keys start with this prefix.
    #[schemars(example = &"control-plane")]
    pub prefix: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LogGroupDestination {
    /// # Log group
    /// Enter the log group's name.
    #[schemars(example = &"shop-control-plane", extend("x-basic" = true))]
    pub log_group: String,

    /// # Role
    /// Enter the ARN of the role that Red Hat assumes to write to the log group.
    #[schemars(
        example = &"arn:aws:iam::111122223333:role/CustomerLogDistribution",
        extend("x-basic" = true, "x-format" = Format::PrincipalArn)
    )]
    pub role_arn: String,
}
