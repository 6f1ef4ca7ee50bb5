//! The add-ons that EKS manages.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::answers::{Format, Patch};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ManagedAddon {
    /// # Version
    /// If unset, it gets EKS's default, and moves only with an upgrade.
    #[schemars(example = &"v1.12.1-eksbuild.2", extend("x-format" = Format::AddonVersion))]
    pub version: Option<String>,

    /// # Configuration
    /// Give all of the add-on's settings. They are checked against its own schema.
    #[schemars(example = &"{replicaCount: 3}")]
    pub configuration: Option<Patch>,

    /// # Policies
    /// List the IAM policies for the add-on's role. If unset, a new add-on gets those that EKS
    /// recommends.
    #[schemars(
        example = ["arn:aws:iam::aws:policy/CloudWatchAgentServerPolicy"],
        length(max = 10),
        extend("x-format" = Format::PolicyArn)
    )]
    pub policies: Vec<String>,
}
