//! Checks the Red Hat prerequisites before anything is created in AWS.

use super::PreflightContext;
use crate::engine::{Action, Fault, Finding};
use crate::providers::ocm::discovery::{self, ACCEPT_TERMS};
use crate::providers::ocm::{BaseDomain, Cluster};
use crate::targets::rosa::{RosaTarget, key};

const ENABLE_ROSA: &str =
    "enable ROSA and link the account at https://console.aws.amazon.com/rosa/home#/get-started";

pub(super) async fn check(context: PreflightContext<'_>) -> Vec<Finding> {
    let target = context.target;
    let settled = |what: &str, result: Result<Option<Finding>, Fault>| {
        result.unwrap_or_else(|fault| Some(Finding::unchecked(what, &fault)))
    };
    if !context.changes.makes::<Cluster>() {
        let mut updates = context.changes.planned::<Cluster>(Action::Update);
        return match updates.any(|entry| entry.fields.touch("aws.billing_account_id")) {
            true => Vec::from_iter(settled("the billing account", billing(target).await)),
            false => Vec::new(),
        };
    }
    let found = tokio::join!(
        billing(target),
        ocm_role(target),
        terms(target),
        region(target),
        base_domain(target)
    );
    [
        settled("the billing account", found.0),
        settled("the OCM role", found.1),
        settled("Red Hat's terms", found.2),
        settled("the region", found.3),
        settled("the base domain", found.4),
    ]
    .into_iter()
    .flatten()
    .collect()
}

async fn billing(target: &RosaTarget) -> Result<Option<Finding>, Fault> {
    if target.aws.partition.is_govcloud() {
        return Ok(None);
    }
    let linked = discovery::billing_accounts(&target.rosa_client).await?;
    let account = target.rosa.billing_account.as_ref().unwrap_or(&target.aws.account);
    let message =
        format!("the AWS account {account} is not linked to your Red Hat organisation for billing");
    Ok(match Vec::from_iter(linked) {
        linked if linked.contains(account) => None,
        linked if linked.is_empty() => Some(Finding::error(message, ENABLE_ROSA)),
        linked => {
            let fix = format!(
                "set target.rosa.billing_account to one of {}, or {ENABLE_ROSA}",
                linked.join(", ")
            );
            Some(Finding::error(message, fix))
        }
    })
}

async fn ocm_role(target: &RosaTarget) -> Result<Option<Finding>, Fault> {
    Ok((!discovery::has_ocm_role(&target.rosa_client).await?).then(|| {
        let message = format!(
            "your Red Hat organisation has no OCM role linked in account {}",
            target.aws.account
        );
        Finding::error(
            message,
            "run `rosa create ocm-role` once; all the organisation's clusters share it",
        )
    }))
}

async fn terms(target: &RosaTarget) -> Result<Option<Finding>, Fault> {
    let has_accepted = discovery::has_accepted_terms(&target.rosa_client).await?;
    Ok((!has_accepted)
        .then(|| Finding::error("you have not accepted Red Hat's terms", ACCEPT_TERMS)))
}

async fn region(target: &RosaTarget) -> Result<Option<Finding>, Fault> {
    let regions = discovery::regions(&target.rosa_client).await?;
    Ok((!regions.contains(&target.rosa.region)).then(|| {
        let fix = format!("use one of: {}", Vec::from_iter(regions).join(", "));
        Finding::error("does not support hosted control planes", fix).about(key("region"))
    }))
}

async fn base_domain(target: &RosaTarget) -> Result<Option<Finding>, Fault> {
    let Some(base) = target.rosa.domain.base.as_ref().filter(|_| !target.rosa.domain.reserve)
    else {
        return Ok(None);
    };
    Ok((!BaseDomain::exists(&target.rosa_client, base).await?).then(|| {
        let fix = "see `rosa list dns-domain`, or set `reserve` to true";
        Finding::error("is not reserved for your organisation", fix).about(key("domain.base"))
    }))
}
