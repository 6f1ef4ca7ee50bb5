//! A resource that is to be deleted, and the step that deletes it.

use std::sync::Arc;

use super::catalog::CatalogEntry;
use super::dependencies::DependencyNode;
use super::drain::DrainStep;
use super::driver::Observed;
use super::inventory::address_of;
use super::{Address, KindId};

/// The step that deletes one resource, or all leftovers of one kind.
pub(super) struct DeletionStep {
    pub address: Address,
    pub listing: CatalogEntry,
    pub scope: DeletionScope,
    pub drain_step: Option<DrainStep>,
    /// Its dependants that may still exist when this step starts.
    pub dependants: Vec<Arc<ToDelete>>,
    /// Whether other steps would do harm if this one left something in place.
    pub is_relied_on: bool,
}

/// Which resources a [`DeletionStep`] deletes.
pub(super) enum DeletionScope {
    One(Box<Observed>),
    /// All that the kind lists when the step runs, since more can appear until then.
    Sweep,
}

impl DeletionStep {
    pub fn new(address: Address, listing: CatalogEntry, scope: DeletionScope) -> Self {
        Self {
            address,
            listing,
            scope,
            drain_step: None,
            dependants: Vec::new(),
            is_relied_on: false,
        }
    }

    pub fn to_delete(&self) -> Option<ToDelete> {
        Some(ToDelete {
            address: self.address.clone(),
            ..ToDelete::new(&self.listing, self.member().observed?)
        })
    }

    pub fn member(&self) -> DependencyNode<'_> {
        let observed = match &self.scope {
            DeletionScope::One(observed) => Some(&**observed),
            DeletionScope::Sweep => None,
        };
        DependencyNode { kind: self.listing.info.id, observed }
    }
}

/// An existing resource that is to be deleted.
#[derive(Clone)]
pub(super) struct ToDelete {
    pub address: Address,
    pub listing: CatalogEntry,
    pub observed: Observed,
}

impl ToDelete {
    pub fn new(listing: &CatalogEntry, observed: &Observed) -> Self {
        let address = address_of(listing.info.id, observed);
        Self { address, listing: listing.clone(), observed: observed.clone() }
    }

    pub fn kind(&self) -> KindId {
        self.listing.info.id
    }

    pub fn vanishes_with(&self, other: &Self) -> bool {
        self.listing.vanishes_with(&self.observed, other.kind(), &other.observed)
    }

    pub fn into_step(self) -> DeletionStep {
        DeletionStep::new(self.address, self.listing, DeletionScope::One(self.observed.into()))
    }
}
