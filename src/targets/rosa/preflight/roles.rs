//! Checks existing roles. A wrong one otherwise shows as a cluster that only half works.

use futures::future::join_all;
use serde_json::Value;

use super::PreflightContext;
use crate::engine::{Finding, Kind};
use crate::providers::aws::iam::OidcProvider;
use crate::providers::aws::iam::caller::{ExistingRole, existing_role};
use crate::providers::ocm::Cluster;
use crate::targets::rosa::key;
use crate::targets::rosa::names::{ACCOUNT_ROLES, RolePrefixes};

/// The requirements for one role.
struct Expected {
    /// The answer that names it.
    option: &'static str,
    name: String,
    /// Texts that its trust policy must have.
    trusts: Vec<String>,
    is_account_role: bool,
}

pub(super) async fn check(context: PreflightContext<'_>) -> Vec<Finding> {
    if !context.changes.makes::<Cluster>() {
        return Vec::new();
    }
    let PreflightContext { target, facts, .. } = context;
    let (iam, prefixes) = (&target.rosa.iam, RolePrefixes::of(&target.answers, &target.rosa));
    let provider = format!(
        "arn:{}:iam::{}:oidc-provider/{}",
        facts.partition.name, facts.account, facts.existing_issuer.url
    );
    let mut expected = Vec::new();
    for role in ACCOUNT_ROLES.iter().filter(|_| !iam.account_roles.create) {
        let mut trusts =
            facts.roles.account.get(role.kind).map(|it| texts(&it.principal)).unwrap_or_default();
        trusts.extend(iam.external_id.clone().filter(|_| role.is_red_hats()));
        expected.push(Expected {
            option: "iam.account_roles",
            name: prefixes.account_role(role),
            trusts,
            is_account_role: true,
        });
    }
    // An issuer that could not be looked up has been reported, and would only mislead here.
    let has_issuer = !facts.existing_issuer.url.starts_with('<');
    for operator in
        facts.roles.operators.iter().filter(|_| has_issuer && !iam.operator_roles.create)
    {
        let trusts = [provider.clone()].into_iter().chain(operator.subjects()).collect();
        let name = prefixes.operator_role(&operator.namespace, &operator.name);
        expected.push(Expected {
            option: "iam.operator_roles",
            name,
            trusts,
            is_account_role: false,
        });
    }
    let roles = join_all(expected.iter().map(|it| existing_role(&target.aws, &it.name))).await;
    let judge = |(expected, found): (&Expected, Result<Option<ExistingRole>, _>)| match found {
        Ok(role) => problem(expected, role, &iam.path).map(|it| it.about(key(expected.option))),
        Err(fault) => Some(Finding::unchecked(&format!("the role {}", expected.name), &fault)),
    };
    let mut findings: Vec<Finding> = expected.iter().zip(roles).filter_map(judge).collect();
    if has_issuer {
        findings.extend(existing_provider(context, &provider).await);
    }
    findings
}

fn texts(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => fields.values().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}

fn problem(expected: &Expected, role: Option<ExistingRole>, path: &str) -> Option<Finding> {
    let (name, or_create) = (&expected.name, "or set `create: true` with another prefix");
    let (problem, fix) = match role {
        None if expected.is_account_role => (
            "does not exist".to_owned(),
            "roles for Classic have no HCP-ROSA in their names and cannot be used: check the prefix",
        ),
        None => ("does not exist".to_owned(), "check the prefix"),
        Some(role) if !role.arn.ends_with(&format!(":role{path}{name}")) => {
            (format!("is not under the path {path}"), "set target.rosa.iam.path")
        }
        Some(role)
            if expected.is_account_role
                && role.tags.get("rosa_hcp_policies").is_none_or(|it| it != "true") =>
        {
            (
                "is not tagged for hosted control planes".to_owned(),
                "create the roles with `rosa create account-roles --hosted-cp`",
            )
        }
        Some(role) => {
            let missing = expected.trusts.iter().find(|text| !role.trust.mentions(text))?;
            (format!("lacks {missing} in its trust policy"), "correct the policy")
        }
    };
    Some(Finding::error(
        format!("needs the role {name}, which {problem}"),
        format!("{fix}, {or_create}"),
    ))
}

async fn existing_provider(context: PreflightContext<'_>, arn: &str) -> Option<Finding> {
    let wants_one = context.target.rosa.iam.oidc.create_provider;
    let (message, fix) = match OidcProvider::get(&context.target.aws, arn).await {
        Ok(None) if !wants_one => (
            "is off, but the account has no IAM OIDC provider for the configuration",
            "set it to true",
        ),
        Ok(Some(provider)) if wants_one && provider.is_foreign() => (
            "is on, but the account has an IAM OIDC provider for the configuration already",
            "set it to false",
        ),
        Ok(_) => return None,
        Err(fault) => return Some(Finding::unchecked("the IAM OIDC provider", &fault)),
    };
    Some(Finding::error(message, fix).about(key("iam.oidc.create_provider")))
}
