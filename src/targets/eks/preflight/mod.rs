//! The checks that run concurrently before the first write. One that cannot run gives a warning.

mod addons;
mod deletion;
mod endpoint;
mod insights;
mod permissions;
mod pods;
mod pools;
mod quotas;
mod references;
mod subnets;

use super::EksTarget;
use super::facts::Facts;
use crate::engine::{ChangeSet, Entry, Finding, Inventory};
use crate::providers::aws::eks::Cluster;
use crate::targets::Check;
use crate::targets::client::kept_cluster;

/// The inputs of an apply's checks.
#[derive(Clone, Copy)]
struct PreflightContext<'a> {
    target: &'a EksTarget,
    facts: &'a Facts,
    changes: &'a ChangeSet,
    inventory: &'a Inventory,
}

const KEPT_CLUSTER_FIX: &str = "fix that, then run the same command";

pub(super) async fn before_apply(
    target: &EksTarget,
    facts: &Facts,
    changes: &ChangeSet,
    inventory: &Inventory,
    skipped: &[Check],
) -> Vec<Finding> {
    let kept = kept_cluster::<Cluster>(changes, KEPT_CLUSTER_FIX);
    if !kept.is_empty() || !changes.entries.iter().any(Entry::is_work) {
        return kept;
    }
    let context = PreflightContext { target, facts, changes, inventory };
    let permissions = permissions::check(target, facts.principals.caller.clone(), changes);
    let (permissions, quotas, subnets, references, endpoint, free_plan, deletion, addons, insights) = tokio::join!(
        Check::Permissions.unless_among(skipped, permissions),
        Check::Quotas.unless_among(skipped, quotas::check(context)),
        subnets::check(context),
        references::check(context),
        endpoint::check(context),
        pools::on_free_plan(context),
        deletion::check(target, changes, inventory),
        addons::check(context),
        Check::Insights.unless_among(skipped, insights::check(context)),
    );
    let (pools, pods) = (pools::check(context), Vec::from_iter(pods::check(context)));
    [
        permissions,
        quotas,
        subnets,
        references,
        endpoint,
        free_plan,
        pools,
        pods,
        deletion,
        addons,
        insights,
    ]
    .concat()
}

pub(super) async fn before_destroy(
    target: &EksTarget,
    changes: &ChangeSet,
    inventory: &Inventory,
    skipped: &[Check],
) -> Vec<Finding> {
    let mut findings = kept_cluster::<Cluster>(changes, KEPT_CLUSTER_FIX);
    if findings.is_empty() && changes.entries.iter().any(Entry::is_work) {
        let permissions =
            Check::Permissions.unless_among(skipped, permissions::check(target, None, changes));
        let (permissions, deletion) =
            tokio::join!(permissions, deletion::check(target, changes, inventory));
        findings = [permissions, deletion].concat();
    }
    findings.extend(deletion::orphaned_logs(&target.aws, inventory).await);
    findings
}
