//! What an add-on can ask of the cloud that its cluster runs in.

use super::parts::StringMap;
use crate::answers::{AzureCloud, Workload, WorkloadIdentity, Zone};
use crate::engine::AnyHandle;

/// Where a pod finds its token, if its [`Grant`] has a `token_audience`.
pub const TOKEN_FILE: &str = "/var/run/secrets/cloud/token";
/// Asks Azure's webhook to give a pod its token.
pub const WORKLOAD_IDENTITY_LABEL: &str = "azure.workload.identity/use";

/// Gives add-ons their cloud identities. Each target that builds a cluster implements it in its
/// `blueprint/identity.rs`.
pub trait Platform<'a> {
    fn account(&self) -> CloudAccount;

    /// The DNS zones in that account.
    fn zones(&self) -> &[CloudZone<'a>];

    /// Adds to the blueprint a cloud identity with the requested access, for one service account.
    fn grant(&mut self, request: &IdentityRequest<'_>) -> Grant;
}

/// The AWS account or Azure subscription that the cluster runs in.
pub enum CloudAccount {
    Aws { region: String, is_govcloud: bool },
    Azure { cloud: AzureCloud, tenant: String, subscription: String },
}

/// A DNS zone in the cluster's own cloud account.
#[derive(Clone)]
pub struct CloudZone<'a> {
    /// Its name in the answers.
    pub key: &'a str,
    pub zone: &'a Zone,
    /// Its id, or a reference to that.
    pub id: String,
    /// The name of its resource group. Empty on AWS.
    pub resource_group: String,
}

/// A request for an IAM role or a managed identity.
pub struct IdentityRequest<'a> {
    /// The identity's address prefix, such as `dns`.
    pub group: &'a str,
    /// The name suffix of the role or the managed identity, such as `external-dns`.
    pub name: &'a str,
    pub account: ServiceAccount<'a>,
    pub access: CloudAccess<'a>,
    /// IRSA or Pod Identity. Only EKS has a choice.
    pub on_eks: WorkloadIdentity,
}

#[derive(Clone, Copy)]
pub struct ServiceAccount<'a> {
    pub namespace: &'a str,
    pub name: &'a str,
}

impl ServiceAccount<'_> {
    /// The `sub` claim of its tokens.
    pub fn subject(self) -> String {
        format!("system:serviceaccount:{}:{}", self.namespace, self.name)
    }
}

/// What the identity may do. Each cloud turns this into its own policy or role assignments.
pub enum CloudAccess<'a> {
    /// Any record in these zones. On AWS, `policy_arn` is attached instead, if there is one.
    WriteRecords { zones: &'a [CloudZone<'a>], policy_arn: Option<&'a String> },
    /// The TXT records of DNS-01 challenges, or the narrowest scope that the cloud allows.
    SolveDns01 { zones: &'a [CloudZone<'a>] },
    /// The policies or roles that the answers give one of the user's workloads.
    OfWorkload(&'a Workload),
}

/// What a pod needs in order to use its identity.
#[derive(Debug, Clone, Default)]
pub struct Grant {
    /// The role's ARN, or the managed identity's client id.
    pub principal: String,
    pub account_annotations: StringMap,
    pub pod_labels: StringMap,
    pub env: StringMap,
    /// If set, the pod has to mount a token for this audience at [`TOKEN_FILE`].
    pub token_audience: Option<&'static str>,
    /// For an annotation on the pod. Credentials are injected when a pod is created, so a new
    /// identity has to restart it.
    pub description: Option<String>,
    /// What has to be ready before the pod is created.
    pub after: Vec<AnyHandle>,
}
