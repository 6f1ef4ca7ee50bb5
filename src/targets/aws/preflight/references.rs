//! Checks that a policy or key named in the answers exists.

use futures::future::join_all;

use crate::answers::Answers;
use crate::engine::Finding;
use crate::providers::aws::iam::caller;
use crate::providers::aws::{Aws, kms};

pub async fn policy(aws: &Aws, arn: &str, key: &str) -> Option<Finding> {
    match caller::policy_exists(aws, arn).await {
        Ok(true) => None,
        Ok(false) => Some(
            Finding::error(format!("names {arn}, which does not exist"), "check the ARN")
                .about(key),
        ),
        Err(fault) => Some(Finding::unchecked(&format!("the policy {arn}"), &fault)),
    }
}

pub async fn workload_policies(aws: &Aws, answers: &Answers) -> Vec<Finding> {
    let mut checks = Vec::new();
    for (name, workload) in &answers.workload_identities {
        for arn in &workload.policies {
            checks.push(async move {
                policy(aws, arn, &format!("workload_identities.{name}.policies")).await
            });
        }
    }
    join_all(checks).await.into_iter().flatten().collect()
}

pub async fn kms_key(aws: &Aws, arn: Option<&str>, key: &str) -> Option<Finding> {
    match kms::why_unusable(aws, arn?).await {
        Ok(why) => {
            let finding = Finding::error(
                format!("names a key that {}", why?),
                "use an enabled, symmetric key",
            );
            Some(finding.about(key))
        }
        Err(fault) => Some(Finding::unchecked("the KMS key", &fault)),
    }
}
