//! Checks that this machine can reach the API, and that the caller will have access.

use super::PreflightContext;
use crate::answers::EndpointAccess;
use crate::engine::{Action, Finding};
use crate::providers::aws::eks::Cluster;
use crate::providers::kubernetes::ApiServer;
use crate::targets::endpoint;

pub(super) async fn check(context: PreflightContext<'_>) -> Vec<Finding> {
    let changes = context.changes;
    let enters = context.changes.waits_for::<ApiServer>()
        || changes.waits::<ApiServer>(Action::Unchanged).next().is_some();
    let moves_endpoint =
        changes.planned::<Cluster>(Action::Update).any(|entry| entry.fields.touch("endpoint"));
    if !enters {
        return Vec::new();
    }
    let reachability = if context.changes.waits_for::<ApiServer>() || moves_endpoint {
        reachability(context).await
    } else {
        None
    };
    reachability.into_iter().chain(admission(context)).collect()
}

async fn reachability(context: PreflightContext<'_>) -> Option<Finding> {
    let (target, settings) = (context.target, &context.target.eks.endpoint);
    if settings.access == EndpointAccess::Private {
        return Some(endpoint::private_api("target.eks.endpoint.access", "is private"));
    }
    endpoint::check_allowed(
        "target.eks.endpoint.allowed_cidrs",
        &settings.allowed_cidrs,
        target.aws.has_custom_endpoint,
    )
    .await
}

fn admission(context: PreflightContext<'_>) -> Option<Finding> {
    let principals = &context.facts.principals;
    let caller = principals.caller.as_ref()?;
    let is_admin = principals.creator.iter().chain(&principals.admins).any(|admin| admin == caller);
    let is_let_in = context.changes.waits::<ApiServer>(Action::Unchanged).next().is_some();
    if !is_admin && context.changes.makes::<Cluster>() && principals.creator.is_none() {
        let message = format!("is off, so you, {caller}, could not finish setting up the cluster");
        let fix = "turn it off in a second apply, or apply as one of `admins`";
        return Some(Finding::error(message, fix).about("target.eks.creator_access"));
    }
    (!is_admin && !is_let_in).then(|| {
        let message = format!("does not list you, {caller}, so the cluster may deny you access");
        Finding::warning(message, "to apply, add that ARN; to plan, a read-only role is enough")
            .about("target.eks.admins")
    })
}
