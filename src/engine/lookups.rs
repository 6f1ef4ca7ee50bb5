//! What a preview asks beyond the inventory: whether names are free, and whether waits are met.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;

use super::driver::Observed;
use super::{Address, Blueprint, Fault, Health, PlanContext, Readiness, reference};

/// The results of the name checks and wait checks for one preview.
pub(super) struct Lookups {
    /// Resources outside the inventory that have a name that the blueprint needs.
    pub namesakes: BTreeMap<Address, Result<Option<Observed>, Fault>>,
    pub waits: BTreeMap<Address, Result<Readiness, Fault>>,
}

impl Lookups {
    pub async fn of(blueprint: &Blueprint, context: PlanContext<'_>) -> Self {
        let PlanContext { inventory, catalog, connections, .. } = context;
        let existing = inventory.outputs();
        let mut known = blueprint.known_outputs();
        known.extend(existing.clone());
        // A parent that is being created or deleted may reject reads of its children.
        let is_settled =
            |observed: &&Observed| matches!(observed.health, Health::Ready | Health::Unready(_));
        let settled: BTreeSet<&Address> = inventory
            .iter()
            .map(|(_, observed)| observed)
            .filter(is_settled)
            .filter_map(Observed::address)
            .collect();

        let (mut namesakes, mut waits) = (Vec::new(), Vec::new());
        for resource in blueprint.resources() {
            let address = resource.address.clone();
            if resource.parent.as_ref().is_some_and(|parent| !settled.contains(parent)) {
                continue;
            }
            if let Some(wait) = resource.wait.as_ref().filter(|it| it.id().is_some()) {
                waits.push(async move { (address, wait.check(connections).await) });
            } else if let Ok(listing) = catalog.listing(resource.kind.id)
                && let Some(id) =
                    listing.driver.chosen_id(&reference::resolve(&resource.spec, &known))
                && !existing.contains_key(&address)
                && inventory.fault(resource.kind.id).is_none()
            {
                namesakes
                    .push(async move { (address, listing.driver.get(connections, &id).await) });
            }
        }
        let (namesakes, waits) = tokio::join!(join_all(namesakes), join_all(waits));
        Self { namesakes: namesakes.into_iter().collect(), waits: waits.into_iter().collect() }
    }
}
