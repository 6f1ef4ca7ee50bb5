//! The checks that run before the first write, all at once. One that cannot run is a warning.

mod deletion;
mod endpoint;
mod permissions;
mod pods;
mod pools;
mod quotas;
mod references;
mod subnets;

use super::EksSite;
use super::facts::Facts;
use crate::engine::{ChangeSet, Entry, Finding, Survey};
use crate::providers::aws::eks::Cluster;
use crate::targets::Check;
use crate::targets::site::kept_cluster;

/// What the checks of an apply go by.
#[derive(Clone, Copy)]
struct Situation<'a> {
    site: &'a EksSite,
    facts: &'a Facts,
    changes: &'a ChangeSet,
    survey: &'a Survey,
}

pub(super) async fn run(
    site: &EksSite,
    changes: &ChangeSet,
    survey: &Survey,
    skipped: &[Check],
) -> Vec<Finding> {
    let kept = kept_cluster::<Cluster>(changes, "put that right, and run the same command");
    let is_teardown = site.facts.is_none();
    let logs = if is_teardown { deletion::orphaned_logs(&site.aws, survey).await } else { None };
    if !kept.is_empty() || !changes.entries.iter().any(Entry::is_work) {
        return kept.into_iter().chain(logs).collect();
    }
    let permissions = Check::Permissions.unless_among(skipped, permissions::check(site, changes));
    let for_apply = async {
        let Some(facts) = &site.facts else { return Vec::new() };
        let situation = Situation { site, facts, changes, survey };
        let found = tokio::join!(
            Check::Quotas.unless_among(skipped, quotas::check(situation)),
            subnets::check(situation),
            references::check(situation),
            endpoint::check(situation),
            pools::on_free_plan(situation),
        );
        let of_pods = Vec::from_iter(pods::check(situation));
        [found.0, found.1, found.2, found.3, found.4, pools::check(situation), of_pods].concat()
    };
    let found = tokio::join!(permissions, for_apply, deletion::check(site, changes, survey));
    [found.0, found.1, found.2, Vec::from_iter(logs)].concat()
}
