//! Cloud identities for the user's own workloads.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AKS, EKS, ON_AWS, WorkloadIdentity};
use crate::answers::{Format, Patch};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Workload {
    /// # Namespace
    /// keelup creates it if it does not exist.
    #[schemars(example = &"shop", extend("x-basic" = true, "x-format" = Format::Namespace))]
    pub namespace: String,

    /// # Service account
    /// Pods that run as this account get the identity. keelup creates it if it does not exist.
    #[schemars(example = &"reports", extend("x-basic" = true, "x-format" = Format::ObjectName))]
    pub service_account: String,

    /// # Policies
    /// List the ARNs of the IAM policies to attach to its role.
    #[serde(default)]
    #[schemars(
        example = ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"],
        length(max = 10),
        extend("x-basic" = true, "x-format" = Format::PolicyArn, "x-target" = ON_AWS)
    )]
    pub policies: Vec<String>,

    /// # Policy document
    /// Give an IAM policy for this role alone, as YAML or JSON.
    #[schemars(
        example = &"{Statement: [{Effect: Allow, Action: 's3:GetObject', Resource: 'arn:aws:s3:::reports/*'}]}",
        extend("x-target" = ON_AWS)
    )]
    pub policy_document: Option<Patch>,

    /// # Azure roles
    /// Map each role's name to the ids of the subscriptions, resource groups or resources on which
    /// the identity gets it.
    #[serde(default)]
    #[schemars(
        example = serde_json::json!({"Reader": ["/subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/data"]}),
        extend("x-basic" = true, "x-format" = Format::AzureScope, "x-target" = AKS)
    )]
    pub roles: IndexMap<String, Vec<String>>,

    /// # Mechanism
    /// Choose how its pods get their credentials.
    #[serde(default)]
    #[schemars(extend("x-target" = EKS))]
    pub identity: WorkloadIdentity,
}
