//! The checks that run concurrently before the first write.

mod cluster;
mod data;
mod machines;
mod rights;
mod versions;
mod workloads;

use super::AksTarget;
use super::versions::Versions;
use crate::engine::{Action, ChangeSet, Entry, Finding, Inventory};
use crate::providers::azure::Arm;
use crate::providers::azure::types::Cluster;
use crate::targets::Check;
use crate::targets::client::kept_cluster;

#[derive(Clone, Copy)]
struct PreflightContext<'a> {
    target: &'a AksTarget,
    changes: &'a ChangeSet,
    inventory: &'a Inventory,
}

impl<'a> PreflightContext<'a> {
    /// The entry at `address`, if the run creates, replaces or updates it.
    fn change(self, address: &str) -> Option<&'a Entry> {
        let is_built = |entry: &&Entry| {
            matches!(entry.action, Action::Create | Action::Replace | Action::Update)
        };
        self.changes.entries.iter().filter(is_built).find(|entry| entry.address.as_str() == address)
    }

    fn is_new(self, address: &str) -> bool {
        self.change(address).is_some_and(|entry| entry.action != Action::Update)
    }
}

async fn all_rights(context: PreflightContext<'_>) -> Vec<Finding> {
    let (general, by_scope) =
        tokio::join!(rights::check(context), workloads::check_rights(context));
    [general, by_scope].concat()
}

pub(super) async fn before_apply(
    target: &AksTarget,
    decided: &Versions,
    changes: &ChangeSet,
    inventory: &Inventory,
    skipped: &[Check],
) -> Vec<Finding> {
    let context = PreflightContext { target, changes, inventory };
    let rights = Check::Permissions.unless_among(skipped, all_rights(context));
    let checks_quotas = !skipped.contains(&Check::Quotas);
    let (rights, cluster, versions, machines, data, scopes) = tokio::join!(
        rights,
        cluster::check(context),
        versions::check(context, decided),
        machines::check(context, checks_quotas),
        data::check(context),
        workloads::check_scopes(context)
    );
    [rights, cluster, versions, machines, data, scopes].concat()
}

pub(super) async fn before_destroy(
    target: &AksTarget,
    changes: &ChangeSet,
    inventory: &Inventory,
    skipped: &[Check],
) -> Vec<Finding> {
    let rights = all_rights(PreflightContext { target, changes, inventory });
    let fix = "Azure deletes everything in that resource group with the cluster: move or copy the data to another group, or pass --delete-data";
    [
        Check::Permissions.unless_among(skipped, rights).await,
        kept_cluster::<Arm<Cluster>>(changes, fix),
    ]
    .concat()
}
