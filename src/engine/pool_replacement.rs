//! Pairs a new node pool with the old ones that it takes over from.

use serde_json::Value;

use super::blueprint::Resource;
use super::catalog::CatalogEntry;
use super::driver::Observed;
use super::{Blueprint, Entry, Fault, Health, Inventory, KindId};

/// Tracks the old node pools that a new pool can take over from.
pub(super) struct PoolReplacement<'a> {
    /// Running resources that are no longer in the answers and have no successor yet, such as a
    /// renamed pool.
    leaving: Vec<(KindId, &'a Observed)>,
}

impl<'a> PoolReplacement<'a> {
    pub fn new(blueprint: &Blueprint, inventory: &'a Inventory) -> Self {
        let is_leaving = |(_, observed): &(KindId, &Observed)| {
            !observed.health.is_terminal()
                && observed.address().is_some_and(|address| !blueprint.contains(address))
        };
        Self { leaving: inventory.iter().filter(is_leaving).collect() }
    }

    /// During a replacement, several pools share an address. The best has the settings that are
    /// wanted now, which is the old pool again if the change was reverted.
    pub fn best_first(marked: &mut [&Observed], listing: &CatalogEntry, spec: &Value) {
        marked.sort_by_cached_key(|observed| {
            let changes = listing.driver.differences(spec, observed).unwrap_or_default();
            let health = match observed.health {
                Health::Ready => 0,
                Health::Busy(_) => 1,
                Health::Unready(_) => 2,
                Health::Failed(_) => 3,
                Health::Deleting => 4,
            };
            let is_unfit = changes.0.iter().any(|change| change.forces_replacement);
            (observed.health == Health::Deleting, is_unfit, health)
        });
    }

    /// The settings with which `resource` takes over from what it supersedes, or else from a pool
    /// that has left the answers.
    pub fn take_over<'s>(
        &mut self,
        resource: &Resource,
        listing: &CatalogEntry,
        superseded: impl Iterator<Item = &'s Observed>,
        entry: &mut Entry,
    ) -> Result<Option<Value>, Fault> {
        let mut old: Vec<Observed> =
            superseded.filter(|it| !it.health.is_terminal()).cloned().collect();
        if old.is_empty() {
            let of_kind = |(kind, _): &(KindId, &Observed)| *kind == resource.kind.id;
            let Some(index) = self.leaving.iter().position(of_kind) else { return Ok(None) };
            let (_, renamed) = self.leaving.remove(index);
            entry.note.get_or_insert_with(|| format!("starts at the size of {}", renamed.id));
            old.push(renamed.clone());
        }
        old.sort_by(|a, b| a.id.cmp(&b.id));
        listing.driver.succeeding(&resource.spec, &old).map(Some)
    }
}
