//! Works out what must be kept because a kept resource depends on it.

use std::collections::{BTreeMap, BTreeSet};

use super::catalog::{CatalogEntry, Dependency, Origin};
use super::driver::Observed;
use super::mention::names;
use super::{Catalog, KindId};

/// One resource or, if `observed` is None, all resources of a kind.
#[derive(Clone, Copy)]
pub(super) struct DependencyNode<'a> {
    pub kind: KindId,
    pub observed: Option<&'a Observed>,
}

/// The dependencies between kinds, as a catalog declares them.
pub(super) struct Dependencies<'a> {
    catalog: &'a Catalog,
    /// For each kind, the kinds whose every resource it depends on, directly or transitively.
    beneath: BTreeMap<KindId, BTreeSet<KindId>>,
    is_destroy: bool,
}

impl<'a> Dependencies<'a> {
    /// A kind in `standing` has resources that stay anyway, so nothing is held back through it.
    pub fn of(catalog: &'a Catalog, standing: &BTreeSet<KindId>) -> Self {
        let beneath = |start: KindId| {
            let (mut found, mut queue) = (BTreeSet::new(), vec![start]);
            while let Some(kind) = queue.pop() {
                let needed = catalog.listings().filter(|it| is_needed_by(it, kind));
                let new = needed.map(|it| it.info.id).filter(|it| found.insert(*it));
                queue.extend(new.filter(|it| !standing.contains(it)));
            }
            (start, found)
        };
        Self {
            catalog,
            is_destroy: standing.is_empty(),
            beneath: catalog.kinds().map(|kind| beneath(kind.id)).collect(),
        }
    }

    fn depends_on(&self, survivor: DependencyNode<'_>, other: DependencyNode<'_>) -> bool {
        let is_linked = |(kind, link): &(KindId, Dependency)| {
            *kind == survivor.kind
                && survivor.observed.zip(other.observed).is_none_or(
                    |(survivor, other)| match link {
                        Dependency::All => true,
                        Dependency::Naming => names(&survivor.spec, &other.id),
                        Dependency::PartInUse if self.is_destroy => false,
                        Dependency::Part | Dependency::PartInUse => {
                            survivor.address().zip(other.address()).is_some_and(|(whole, part)| {
                                part.as_str().starts_with(&format!("{whole}."))
                            })
                        }
                    },
                )
        };
        self.beneath.get(&survivor.kind).is_some_and(|kinds| kinds.contains(&other.kind))
            || self.catalog.listing(other.kind).is_ok_and(|it| it.stays_for.iter().any(is_linked))
    }

    /// For each of `members`, whether it depends on each of the others, directly or transitively.
    pub fn among(&self, members: &[DependencyNode<'_>]) -> Vec<Vec<bool>> {
        let row = |upper: &DependencyNode<'_>| {
            members.iter().map(|it| self.depends_on(*upper, *it)).collect()
        };
        let mut rests: Vec<Vec<bool>> = members.iter().map(row).collect();
        for middle in 0..members.len() {
            let lower: Vec<usize> = (0..members.len()).filter(|it| rests[middle][*it]).collect();
            for upper in rests.iter_mut().filter(|upper| upper[middle]) {
                lower.iter().for_each(|it| upper[*it] = true);
            }
        }
        rests
    }

    /// For each of `members`, the one in `staying` that depends on it, directly or transitively.
    pub fn held_by(&self, members: &[DependencyNode<'_>], staying: &[usize]) -> Vec<Option<usize>> {
        let mut causes = vec![None; members.len()];
        staying.iter().for_each(|index| causes[*index] = Some(*index));
        let mut queue: std::collections::VecDeque<usize> = staying.iter().copied().collect();
        while let Some(survivor) = queue.pop_front() {
            let DependencyNode { kind, observed } = members[survivor];
            let driver = self.catalog.listing(kind).ok().map(|listing| &listing.driver);
            let needs = driver.zip(observed).map(|(driver, observed)| driver.depends_on(observed));
            let would_take_it = self.deletes_too(members[survivor]);
            for (index, other) in members.iter().enumerate() {
                let address = other.observed.and_then(Observed::address);
                let is_needed = || needs.as_ref().zip(address).is_some_and(|(needs, it)| needs(it));
                if causes[index].is_none()
                    && (self.depends_on(members[survivor], *other)
                        || is_needed()
                        || would_take_it(*other))
                {
                    causes[index] = causes[survivor];
                    queue.push_back(index);
                }
            }
        }
        causes
    }

    /// Whether pruning another resource would delete `survivor` along with it. In a destroy, what
    /// is inside the cluster never keeps it.
    fn deletes_too<'s>(
        &'s self,
        survivor: DependencyNode<'s>,
    ) -> impl Fn(DependencyNode<'_>) -> bool + 's {
        let listing = self.catalog.listing(survivor.kind).ok().filter(|_| !self.is_destroy);
        let own = listing.zip(survivor.observed);
        let container = own.and_then(|(listing, own)| listing.driver.container(own));
        move |other| {
            own.zip(other.observed).is_some_and(|((listing, own), observed)| {
                listing.vanishes_with(own, other.kind, observed)
                    || container.as_ref() == Some(&observed.id)
            })
        }
    }
}

fn is_needed_by(listing: &CatalogEntry, kind: KindId) -> bool {
    listing.stays_for.contains(&(kind, Dependency::All))
        || matches!(listing.origin, Origin::LeftBy { host, .. } if host == kind)
}
