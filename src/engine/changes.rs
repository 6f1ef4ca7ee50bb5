//! The changes that an apply or a destroy has to make.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::approval::Approved;
use super::blueprint::Resource;
use super::deletion::DeletionStep;
use super::driver::Driver;
use super::reference::Known;
use super::wait::ErasedWait;
use super::{
    Action, Catalog, Connections, Consent, Entry, Failure, Finding, Inventory, Item, Kind,
    Neighbours, Selection, Wait,
};

/// The inputs to planning: the inventory, and the clients for further lookups.
#[derive(Clone, Copy)]
pub struct PlanContext<'a> {
    pub inventory: &'a Inventory,
    pub catalog: &'a Catalog,
    pub connections: &'a Connections,
    pub neighbours: &'a dyn Neighbours,
    /// There is no cluster yet, so a new resource cannot expose or interrupt one.
    pub is_first_run: bool,
}

/// The planned changes: entries and findings for the preview, and steps for the run.
#[derive(Default)]
pub struct ChangeSet {
    pub entries: Vec<Entry>,
    pub findings: Vec<Finding>,
    /// Deletions that must finish before the builds start.
    pub(super) first: Vec<DeletionStep>,
    /// One for each resource of the blueprint, in its order.
    pub(super) builds: Vec<ApplyStep>,
    pub(super) last: Vec<DeletionStep>,
    pub(super) kept: Vec<Item>,
    /// The kinds that a destroy could not list. Each makes the run fail.
    pub(super) unlisted: Vec<Failure>,
    pub(super) known: Known,
    pub(super) delete_data: Selection,
    pub(super) is_first_run: bool,
}

/// The step that creates, updates or waits for one node of the blueprint.
pub(super) struct ApplyStep {
    pub resource: Resource,
    pub approved: Approved,
    pub method: ApplyMethod,
}

/// Whether a [`ApplyStep`] reconciles a resource or waits for a condition.
pub(super) enum ApplyMethod {
    Converge {
        driver: Arc<dyn Driver>,
        /// The settings that a pool has until it is ready, if it takes over from another.
        starts_as: Option<serde_json::Value>,
    },
    Wait(Arc<dyn ErasedWait>),
}

impl ChangeSet {
    pub(super) fn new(context: PlanContext<'_>, consent: &Consent) -> Self {
        Self {
            delete_data: consent.delete_data.clone(),
            is_first_run: context.is_first_run,
            ..Self::default()
        }
    }

    /// The permissions that the run's steps require.
    pub fn permissions(&self) -> BTreeSet<&'static str> {
        let building = self.builds.iter().flat_map(|build| {
            let rights = build.resource.kind.permissions;
            match build.approved {
                Approved::Create | Approved::Unread => [rights.read, rights.create],
                Approved::Update { .. } | Approved::Settle { .. } => [rights.read, rights.update],
                Approved::Wait { .. } | Approved::Nothing => Default::default(),
            }
        });
        let removing = (self.first.iter().chain(&self.last))
            .map(|deletion| deletion.listing.info.permissions)
            .flat_map(|rights| [rights.read, rights.delete]);
        building.chain(removing).flatten().copied().collect()
    }

    /// The entries of kind `K` that have this action.
    pub fn planned<K: Kind>(&self, action: Action) -> impl Iterator<Item = &Entry> {
        (self.entries.iter())
            .filter(move |entry| entry.kind == K::INFO.id && entry.action == action)
    }

    /// Whether the user has agreed to lose the data that `entry` holds.
    pub fn may_lose_data(&self, entry: &Entry) -> bool {
        self.delete_data.covers_entry(entry)
    }

    /// The same as [`Self::planned`] for a kind of wait. One that is not met yet has the action `Create`.
    pub fn waits<W: Wait>(&self, action: Action) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| entry.kind == W::INFO.id && entry.action == action)
    }

    /// Whether the run has to wait for a `W`, for the first time or again.
    pub fn waits_for<W: Wait>(&self) -> bool {
        self.waits::<W>(Action::Create).chain(self.waits::<W>(Action::Replace)).next().is_some()
    }

    /// The resources of a kind that will be created or replaced.
    pub fn new_ones<K: Kind>(&self) -> impl Iterator<Item = &Entry> {
        self.planned::<K>(Action::Create).chain(self.planned::<K>(Action::Replace))
    }

    pub fn makes<K: Kind>(&self) -> bool {
        self.new_ones::<K>().next().is_some()
    }
}
