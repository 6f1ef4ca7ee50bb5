//! The kinds that one target uses, their deletion order, and their dependencies.
//!
//! The order is declared between kinds rather than taken from the blueprint, because a deletion
//! also has to handle resources that the answers no longer mention.

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexMap;

use super::driver::{Driver, Observed, driver_of};
use super::{Connections, Drain, Fault, Kind, KindId, KindInfo, WaitPolicy};

/// One kind's entry in a [`Catalog`].
#[derive(Clone)]
pub(super) struct CatalogEntry {
    pub driver: Arc<dyn Driver>,
    pub info: KindInfo,
    pub origin: Origin,
    /// The kinds that must be deleted first, directly or transitively.
    pub after: BTreeSet<KindId>,
    /// The kinds that depend on this one.
    pub stays_for: Vec<(KindId, Dependency)>,
    pub drain: Option<Arc<dyn Drain>>,
    /// Being unable to reach this kind does not stop the rest of a run.
    pub may_be_unreachable: bool,
    pub deletion: WaitPolicy,
    /// A leftover that a destroy looks for even when nothing else of the cluster remains.
    pub outlives_cluster: bool,
    /// Its sweep tags other resources, and deletes nothing.
    pub only_tags: bool,
}

/// What creates the resources of a kind, and what deletes them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// Created and deleted by keelup.
    Own,
    /// Created by keelup inside a resource of this kind, and deleted along with it.
    Inside(KindId),
    /// Created by what runs in a resource of kind `host`, and swept up when that is deleted.
    LeftBy { host: KindId, address: &'static str },
}

/// Which resources of a kind must be kept when a resource of another kind is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dependency {
    All,
    /// Those whose address starts with the other's.
    Part,
    /// Like `Part`, but only when pruning, not in a destroy.
    PartInUse,
    /// Those whose id is in the other's settings.
    Naming,
}

/// The resource kinds of one target. Dependants are added first, which rules out cycles.
#[derive(Clone, Default)]
pub struct Catalog {
    listings: IndexMap<KindId, CatalogEntry>,
}

impl Catalog {
    pub fn add<K: Kind>(&mut self) -> CatalogEntryBuilder<'_> {
        let listing = CatalogEntry {
            driver: driver_of::<K>(),
            info: K::INFO,
            origin: Origin::Own,
            after: BTreeSet::new(),
            stays_for: Vec::new(),
            drain: None,
            may_be_unreachable: false,
            deletion: WaitPolicy::default(),
            outlives_cluster: false,
            only_tags: false,
        };
        let (index, earlier) = self.listings.insert_full(K::INFO.id, listing);
        debug_assert!(earlier.is_none(), "{} is listed twice", K::INFO.id);
        CatalogEntryBuilder { catalog: self, index }
    }

    pub fn kinds(&self) -> impl Iterator<Item = &KindInfo> {
        self.listings().map(|listing| &listing.info)
    }

    /// Fails if any kind lacks its client, so that a gap shows in every run, and not only in one
    /// that needs the kind.
    pub fn check_connections(&self, connections: &Connections) -> Result<(), Fault> {
        self.listings().try_for_each(|listing| listing.driver.check_connection(connections))
    }

    /// The kinds that keelup deletes without ever creating them.
    pub fn leftover_kinds(&self) -> impl Iterator<Item = &KindInfo> {
        self.listings().filter(|listing| listing.is_leftover()).map(|listing| &listing.info)
    }

    pub(super) fn listings(&self) -> impl Iterator<Item = &CatalogEntry> {
        self.listings.values()
    }

    pub(super) fn listing(&self, kind: KindId) -> Result<&CatalogEntry, Fault> {
        let missing = || Fault::permanent(format!("this target does not know the kind {kind}"));
        self.listings.get(&kind).ok_or_else(missing)
    }
}

impl CatalogEntry {
    pub fn is_leftover(&self) -> bool {
        matches!(self.origin, Origin::LeftBy { .. })
    }
}

/// Declares when and how a newly added kind is deleted.
pub struct CatalogEntryBuilder<'a> {
    catalog: &'a mut Catalog,
    index: usize,
}

impl CatalogEntryBuilder<'_> {
    /// Is deleted only after all planned deletions of kind `H` have finished.
    pub fn after<H: Kind>(self) -> Self {
        let holder = self.catalog.listings.get(&H::INFO.id);
        debug_assert!(holder.is_some(), "{} must be listed first", H::INFO.id);
        let indirect = holder.map(|holder| holder.after.clone()).unwrap_or_default();
        self.edit(|listing| listing.after.extend(indirect.into_iter().chain([H::INFO.id])))
    }

    /// Is kept if any `H` is, whichever of the two would be deleted first.
    pub fn needed_by<H: Kind>(self) -> Self {
        self.edit(|listing| listing.stays_for.push((H::INFO.id, Dependency::All)))
    }

    /// Is deleted after every `H`, and is kept if any `H` is.
    pub fn held_by<H: Kind>(self) -> Self {
        self.after::<H>().needed_by::<H>()
    }

    /// Is deleted after every `H`, and is kept if a kept `H` refers to its id.
    pub fn named_by<H: Kind>(self) -> Self {
        self.after::<H>().edit(|listing| listing.stays_for.push((H::INFO.id, Dependency::Naming)))
    }

    /// Is kept with the `H` whose address is a prefix of its own.
    pub fn part_of<H: Kind>(self) -> Self {
        self.edit(|listing| listing.stays_for.push((H::INFO.id, Dependency::Part)))
    }

    /// Like [`Self::part_of`] for a prune. A destroy deletes it even from an `H` that is kept.
    pub fn pruned_with<H: Kind>(self) -> Self {
        self.edit(|listing| listing.stays_for.push((H::INFO.id, Dependency::PartInUse)))
    }

    /// Is drained before it is deleted from a cluster that stays.
    pub fn drained_by(self, drain: impl Drain + 'static) -> Self {
        self.edit(|listing| listing.drain = Some(Arc::new(drain)))
    }

    pub fn goes_with<P: Kind>(self) -> Self {
        self.edit(|listing| listing.origin = Origin::Inside(P::INFO.id))
    }

    /// Is swept up, in a step called `address`, whenever a `P` is deleted.
    pub fn left_by<P: Kind>(self, address: &'static str) -> Self {
        self.edit(|listing| listing.origin = Origin::LeftBy { host: P::INFO.id, address })
    }

    /// Is swept up only by a destroy. The kind is its own host, so nothing else triggers the sweep.
    pub fn swept_on_destroy(self, address: &'static str) -> Self {
        self.edit(|listing| listing.origin = Origin::LeftBy { host: listing.info.id, address })
    }

    /// Is swept up by a destroy even when nothing else of the cluster remains.
    pub fn outlives_cluster(self) -> Self {
        self.edit(|listing| listing.outlives_cluster = true)
    }

    /// Lists what lacks a tag, which its `delete` writes. The preview leaves that out, since it
    /// shows the tagged resources under their own kind.
    pub fn only_tags(self) -> Self {
        self.edit(|listing| listing.only_tags = true)
    }

    pub fn may_be_unreachable(self) -> Self {
        self.edit(|listing| listing.may_be_unreachable = true)
    }

    pub fn deleted_with(self, wait_policy: WaitPolicy) -> Self {
        self.edit(|listing| listing.deletion = wait_policy)
    }

    fn edit(self, edit: impl FnOnce(&mut CatalogEntry)) -> Self {
        edit(&mut self.catalog.listings[self.index]);
        self
    }
}

impl CatalogEntry {
    /// Whether deleting `other` deletes `own` too. Ids that are paths identify the parent; otherwise
    /// there is only one possible parent.
    pub(super) fn vanishes_with(&self, own: &Observed, kind: KindId, other: &Observed) -> bool {
        self.origin == Origin::Inside(kind) && {
            let [own, outer] = [own, other].map(|it| format!("{}/", it.id.to_lowercase()));
            !own.starts_with('/') || own.starts_with(&outer)
        }
    }
}
