//! The caller's IAM principal, and its permissions.

use std::collections::BTreeMap;

use aws_sdk_iam::types::PolicyEvaluationDecisionType::{self as Decision, Allowed};

use super::{NO_SUCH_ENTITY, Policy};
use crate::engine::{Fault, OrAbsent};
use crate::providers::aws::Aws;

/// The caller's IAM ARN. STS omits a role's path, and EKS rejects the ARN without it.
pub async fn principal(aws: &Aws) -> Result<String, Fault> {
    let role = aws.caller.split_once(":assumed-role/").and_then(|(_, rest)| rest.split('/').next());
    let Some(name) = role else { return Ok(aws.caller.clone()) };
    role_arn(aws, name)
        .await?
        .ok_or_else(|| Fault::permanent(format!("your role, {name}, no longer exists")))
}

/// The full ARN of the role with this name, if there is one.
pub async fn role_arn(aws: &Aws, name: &str) -> Result<Option<String>, Fault> {
    let reply = aws.read.iam.get_role().role_name(name).send().await.or_absent(NO_SUCH_ENTITY)?;
    Ok(reply.and_then(|reply| reply.role).map(|role| role.arn))
}

/// A role that keelup did not create.
pub struct ExistingRole {
    pub arn: String,
    pub trust: Policy,
    pub tags: BTreeMap<String, String>,
}

pub async fn existing_role(aws: &Aws, name: &str) -> Result<Option<ExistingRole>, Fault> {
    let reply = aws.read.iam.get_role().role_name(name).send().await.or_absent(NO_SUCH_ENTITY)?;
    let Some(role) = reply.and_then(|reply| reply.role) else { return Ok(None) };
    Ok(Some(ExistingRole {
        trust: Policy::from_reply(role.assume_role_policy_document().unwrap_or("{}"))?,
        tags: role.tags().iter().map(|tag| (tag.key.clone(), tag.value.clone())).collect(),
        arn: role.arn,
    }))
}

pub async fn policy_exists(aws: &Aws, arn: &str) -> Result<bool, Fault> {
    Ok(aws.read.iam.get_policy().policy_arn(arn).send().await.or_absent(NO_SUCH_ENTITY)?.is_some())
}

/// From best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Allowed,
    /// Depends on a condition, such as a tag or a source address, that only the real call has.
    Conditional,
    Denied,
}

/// Asks IAM about each action, which counts as allowed if it is on any one of `resources`.
pub async fn simulate(
    aws: &Aws,
    principal: &str,
    actions: &[&str],
    resources: &[String],
) -> Result<BTreeMap<String, Verdict>, Fault> {
    let region = aws_sdk_iam::types::ContextEntry::builder()
        .context_key_name("aws:RequestedRegion")
        .context_key_type(aws_sdk_iam::types::ContextKeyTypeEnum::String)
        .context_key_values(&aws.cluster_id.region);
    let pages = (aws.read.iam.simulate_principal_policy())
        .policy_source_arn(principal)
        .set_action_names(Some(actions.iter().map(|action| (*action).to_owned()).collect()))
        .set_resource_arns((!resources.is_empty()).then(|| resources.to_vec()))
        .context_entries(region.build())
        .into_paginator();
    let mut verdicts = BTreeMap::new();
    for result in pages.items().send().try_collect().await? {
        // The simulator cannot see the conditions of an organisation's policies.
        let by_organisation =
            result.organizations_decision_detail().is_some_and(|it| !it.allowed_by_organizations);
        let verdict_of = |decision: &Decision, missing_context: &[String]| match decision {
            Allowed => Verdict::Allowed,
            _ if by_organisation || !missing_context.is_empty() => Verdict::Conditional,
            _ => Verdict::Denied,
        };
        let best = (result.resource_specific_results().iter())
            .map(|it| verdict_of(it.eval_resource_decision(), it.missing_context_values()))
            .fold(
                verdict_of(result.eval_decision(), result.missing_context_values()),
                Verdict::min,
            );
        let verdict = verdicts.entry(result.eval_action_name).or_insert(best);
        *verdict = best.min(*verdict);
    }
    Ok(verdicts)
}
