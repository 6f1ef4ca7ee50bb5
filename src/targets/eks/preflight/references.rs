//! Checks that the policies and keys named in the answers exist.

use futures::future::join_all;

use super::PreflightContext;
use crate::engine::Finding;
use crate::targets::aws::preflight::references::{kms_key, policy};

pub(super) async fn check(context: PreflightContext<'_>) -> Vec<Finding> {
    let (aws, eks, answers) = (&*context.target.aws, &context.target.eks, &context.target.answers);
    let for_dns =
        answers.cloud_dns_controller().and_then(|controller| controller.policy_arn.as_ref());
    let mut policies = Vec::new();
    policies.extend(
        eks.iam
            .permissions_boundary
            .iter()
            .map(|arn| policy(aws, arn, "target.eks.iam.permissions_boundary")),
    );
    policies.extend(
        eks.iam.node_policies.iter().map(|arn| policy(aws, arn, "target.eks.iam.node_policies")),
    );
    policies.extend(for_dns.map(|arn| policy(aws, arn, "dns.external_dns.policy_arn")));
    let (policies, key) = tokio::join!(
        join_all(policies),
        kms_key(aws, eks.encryption.key_arn.as_deref(), "target.eks.encryption.key_arn")
    );

    policies.into_iter().flatten().chain(key).collect()
}
