//! Decides which unwanted resources are deleted, in what order, and which are kept.

use std::sync::Arc;

use futures::future::join_all;

use super::catalog::{CatalogEntry, Origin};
use super::deletion::{DeletionScope, DeletionStep, ToDelete};
use super::deletion_guard::{DeletionGuard, InUse, KeepReason};
use super::dependencies::{Dependencies, DependencyNode};
use super::held_back::HeldDeletion;
use super::inventory::address_for_leftover;
use super::{
    Action, Address, ChangeSet, Consent, Entry, Failure, Fault, Finding, Hold, Inventory, Item,
    KindId, PlanContext, Replacement, Risk,
};

const UNDRAINED: &str = "its nodes cannot be drained from here, so their pods are stopped regardless of PodDisruptionBudgets";

/// A resource that is not wanted, with its line in the preview.
pub(super) struct Candidate {
    pub to_delete: ToDelete,
    pub entry: Entry,
}

impl Candidate {
    pub fn new(to_delete: ToDelete) -> Self {
        let ToDelete { address, listing, observed } = &to_delete;
        let entry = Entry::new(address.clone(), &listing.info, Action::Delete, &observed.spec);
        Self { entry: Entry { id: Some(observed.id.clone()), ..entry }, to_delete }
    }

    pub fn goes(&self) -> bool {
        self.entry.is_work()
    }

    pub fn keep(&mut self, reason: String) {
        (self.entry.action, self.entry.note) = (Action::Keep, Some(reason));
        (self.entry.requires, self.entry.risks, self.entry.to_accept) = Default::default();
    }

    fn keep_for(&mut self, reason: &KeepReason) {
        self.keep(reason.note());
        if let KeepReason::Data(data) = reason {
            self.entry.holds.push(Hold::Data(data.clone()));
        }
    }

    pub fn hold_for_prune(&mut self) {
        self.entry.requires = Some(Hold::Prune.flag().to_owned());
        self.entry.holds.push(Hold::Prune);
    }

    fn member(&self) -> DependencyNode<'_> {
        DependencyNode { kind: self.to_delete.kind(), observed: Some(&self.to_delete.observed) }
    }
}

/// The step that removes all of one kind that a host leaves behind, and what it would find now.
pub(super) struct Sweep {
    pub deletion: DeletionStep,
    pub found: Vec<Candidate>,
}

/// Adds deletions to a [`ChangeSet`].
pub(super) struct DeletionPlanner<'a> {
    pub context: PlanContext<'a>,
    pub consent: &'a Consent,
    pub set: &'a mut ChangeSet,
    pub held: Vec<HeldDeletion>,
    guard: DeletionGuard<'a>,
    dependencies: Dependencies<'a>,
    in_use: Option<InUse>,
}

impl<'a> DeletionPlanner<'a> {
    pub fn new(context: PlanContext<'a>, consent: &'a Consent, set: &'a mut ChangeSet) -> Self {
        let guard = DeletionGuard::new(
            context.connections,
            context.neighbours,
            consent.delete_data.clone(),
        );
        let standing = set.builds.iter().map(|build| build.resource.kind.id).collect();
        let dependencies = Dependencies::of(context.catalog, &standing);
        Self { context, consent, set, held: Vec::new(), guard, dependencies, in_use: None }
    }

    pub async fn of_everything(mut self, everything: Vec<ToDelete>) -> Result<(), Fault> {
        for (kind, fault) in self.context.inventory.unknown() {
            self.report_unlisted(self.context.catalog.listing(kind)?, fault);
        }
        // Even without its host, which an earlier run may have deleted.
        let is_gone = everything.is_empty();
        let mut sweeps = self.sweeps_of(|listing| !is_gone || listing.outlives_cluster).await;
        sweeps.retain(|sweep| !is_gone || !sweep.found.is_empty());
        let mut candidates = self.candidates(everything);
        self.keep_needed(&mut candidates).await?;
        self.hold_back_dependencies(&mut candidates, &mut sweeps);
        let sweeps = self.list_sweeps(sweeps);
        let going = self.list(candidates);
        self.set.first = self.in_order(going, sweeps);
        Ok(())
    }

    /// A kind that cannot be listed cannot be deleted, so the destroy will fail.
    fn report_unlisted(&mut self, listing: &CatalogEntry, fault: &Fault) {
        let (kind, address) = (&listing.info, address_for_leftover(listing.info.id));
        let message = format!("could not list {} resources: {fault}", kind.id);
        let warning = format!("{message}. Any that exist are kept, along with their dependencies");
        self.set.findings.push(Finding::warning(warning, fault.remedy()));
        self.set.entries.push(Entry {
            unread: true,
            note: Some(format!("could not be read: {fault}")),
            ..Entry::new(address.clone(), kind, Action::Keep, &serde_json::Value::Null)
        });
        let error = Fault::permanent(message).advise("run the same command to delete the rest");
        self.set.unlisted.push(Failure { address, error });
    }

    pub fn candidates(&self, mut all: Vec<ToDelete>) -> Vec<Candidate> {
        all.sort_by_key(|to_delete| (self.position(to_delete.kind()), to_delete.address.clone()));
        all.into_iter().map(Candidate::new).collect()
    }

    /// What cannot be inspected counts as holding data.
    pub async fn keep_reasons(
        &mut self,
        all: Vec<&ToDelete>,
    ) -> Result<Vec<Option<KeepReason>>, Fault> {
        if self.in_use.is_none() && !all.is_empty() {
            self.in_use = Some(self.guard.in_use().await?);
        }
        let in_use = self.in_use.clone().unwrap_or_default();
        Ok(join_all(Vec::from_iter(all.into_iter().map(|it| self.keep_reason(it, &in_use)))).await)
    }

    async fn keep_reason(&self, to_delete: &ToDelete, in_use: &InUse) -> Option<KeepReason> {
        let keep_reason = self.guard.about(&to_delete.listing, &to_delete.observed, in_use).await;
        keep_reason.unwrap_or_else(|fault| {
            Some(KeepReason::Data(format!("contents that could not be read ({fault})")))
        })
    }

    pub async fn keep_needed(&mut self, candidates: &mut [Candidate]) -> Result<(), Fault> {
        let going: Vec<&mut Candidate> = candidates.iter_mut().filter(|it| it.goes()).collect();
        let keep_reasons =
            self.keep_reasons(going.iter().map(|it| &it.to_delete).collect()).await?;
        for (candidate, keep_reason) in going.into_iter().zip(keep_reasons) {
            let Some(keep_reason) = keep_reason else { continue };
            candidate.keep_for(&keep_reason);
            if let KeepReason::Data(_) = keep_reason {
                self.hold(&candidate.to_delete, "--delete-data");
            }
        }
        Ok(())
    }

    /// Notes in `entry` what deleting this would do to a cluster that stays.
    pub async fn assess_deletion(&self, to_delete: &ToDelete, entry: &mut Entry) {
        let (ToDelete { listing, observed, .. }, connections) =
            (to_delete, self.context.connections);
        if observed.health.is_terminal() {
            return;
        }
        let risks = listing.driver.risks_of_deleting(connections, observed).await;
        entry.risks.extend(risks.unwrap_or_else(|fault| {
            vec![Risk::interrupts(format!("what depends on it could not be read: {fault}"))]
        }));
        if let Some(drain) = &listing.drain
            && let Err(fault) = drain.probe(connections).await
        {
            entry.risks.push(Risk::interrupts(format!("{UNDRAINED} ({fault})")));
            entry.may_skip_drain = true;
        }
    }

    /// Keeps the dependencies of everything that is kept, held back or could not be listed.
    pub fn hold_back_dependencies(
        &mut self,
        candidates: &mut [Candidate],
        sweeps: &mut Vec<Sweep>,
    ) {
        let PlanContext { inventory, catalog, .. } = self.context;
        let is_essential =
            |kind: &KindId| catalog.listing(*kind).is_ok_and(|it| !it.may_be_unreachable);
        let unlisted = inventory.unknown().map(|(kind, _)| kind).filter(is_essential);
        let swept = sweeps.iter().flat_map(|sweep| &sweep.found).filter(|it| !it.goes());

        // For each member that is kept in its own right: its description, and the flags it
        // requires.
        let mut members = Vec::new();
        let cause = |it: &Candidate| {
            let fate = if it.entry.requires.is_some() { "held back" } else { "kept" };
            (!it.goes()).then(|| {
                (format!("{}, which is {fate}", it.entry.address), it.entry.requires.clone())
            })
        };
        members.extend(candidates.iter().map(|it| (it.member(), cause(it))));
        members.extend(sweeps.iter().map(|it| (it.deletion.member(), None)));
        members.extend(swept.map(|it| (it.member(), cause(it))));
        members.extend(unlisted.map(|kind| {
            let cause = format!("any existing {kind}, which could not be listed");
            (DependencyNode { kind, observed: None }, Some((cause, None)))
        }));
        let (members, causes): (Vec<_>, Vec<_>) = members.into_iter().unzip();
        let staying: Vec<usize> = (0..causes.len()).filter(|it| causes[*it].is_some()).collect();
        let held = self.dependencies.held_by(&members, &staying);
        let mut held = held.into_iter().map(|cause| causes[cause?].clone());

        let hold = |candidate: &mut Candidate, (cause, flags): &(String, Option<String>)| {
            let note = format!("needed by {cause}");
            match flags {
                _ if !candidate.goes() => {}
                Some(_) => {
                    (candidate.entry.note, candidate.entry.requires) = (Some(note), flags.clone())
                }
                None => candidate.keep(note),
            }
        };
        for (candidate, cause) in candidates.iter_mut().zip(&mut held) {
            cause.iter().for_each(|cause| hold(candidate, cause));
        }
        for (mut sweep, cause) in std::mem::take(sweeps).into_iter().zip(held) {
            match cause {
                Some(cause) => {
                    sweep.found.iter_mut().for_each(|found| hold(found, &cause));
                    self.list(sweep.found);
                }
                None => sweeps.push(sweep),
            }
        }
    }

    /// Adds each candidate to the preview, and returns those to delete.
    pub fn list(&mut self, candidates: Vec<Candidate>) -> Vec<ToDelete> {
        let mut going = Vec::new();
        for candidate in candidates {
            let (goes, Candidate { to_delete, entry }) = (candidate.goes(), candidate);
            if goes {
                going.push(to_delete);
            } else {
                let note = match (&entry.note, &entry.requires) {
                    (Some(note), Some(flags)) => Some(format!("{note}; {flags} removes it")),
                    (note, _) => note.clone(),
                };
                entry.requires.iter().for_each(|flags| self.hold(&to_delete, flags));
                let (address, kind, id) = (to_delete.address, entry.kind, to_delete.observed.id);
                self.set.kept.push(Item { address, kind, id, note });
            }
            self.set.entries.push(entry);
        }
        going
    }

    /// A sweep reports what it keeps by itself, since that can differ from what is found now.
    pub fn list_sweeps(&mut self, sweeps: Vec<Sweep>) -> Vec<DeletionStep> {
        let list = |Sweep { deletion, found }| {
            self.set.entries.extend(found.into_iter().map(|it: Candidate| it.entry));
            deletion
        };
        sweeps.into_iter().map(list).collect()
    }

    fn hold(&mut self, to_delete: &ToDelete, flags: &str) {
        // A pool and its successor can have one name, and nothing refers to either.
        if to_delete.listing.info.replacement == Replacement::DeleteFirst {
            let names = to_delete.listing.driver.known_as(&to_delete.observed);
            let (address, flags) = (to_delete.address.clone(), flags.to_owned());
            self.held.push(HeldDeletion { address, names, flags });
        }
    }

    /// Plans a sweep of each leftover kind whose host is being deleted.
    pub async fn sweeps(&mut self, is_departing: impl Fn(KindId) -> bool) -> Vec<Sweep> {
        self.sweeps_of(|it| matches!(it.origin, Origin::LeftBy { host, .. } if is_departing(host)))
            .await
    }

    async fn sweeps_of(&mut self, is_wanted: impl Fn(&CatalogEntry) -> bool) -> Vec<Sweep> {
        let mut deletions = Vec::new();
        for listing in self.context.catalog.listings() {
            if let Origin::LeftBy { address, .. } = listing.origin
                && is_wanted(listing)
            {
                deletions.push(DeletionStep::new(
                    Address::new(address),
                    listing.clone(),
                    DeletionScope::Sweep,
                ));
            }
        }
        let listings: Vec<&CatalogEntry> =
            deletions.iter().map(|it| &it.listing).filter(|it| !it.only_tags).collect();
        let (inventory, mut sweeps) =
            (Inventory::of(listings, self.context.connections).await, Vec::new());
        for deletion in deletions {
            let DeletionStep { address, listing, .. } = &deletion;
            if let Some(fault) = inventory.fault(listing.info.id) {
                self.report_unswept(listing, fault);
                if listing.may_be_unreachable {
                    continue;
                }
            }
            let to_delete = |observed| ToDelete {
                address: address.clone(),
                ..ToDelete::new(listing, observed)
            };
            let found: Vec<ToDelete> =
                inventory.found(listing.info.id).iter().map(to_delete).collect();
            let nothing = InUse::new();
            let keep_reasons =
                join_all(Vec::from_iter(found.iter().map(|it| self.keep_reason(it, &nothing))))
                    .await;
            let judge = |(to_delete, keep_reason): (ToDelete, Option<KeepReason>)| {
                let mut candidate = Candidate::new(to_delete);
                let has_host = matches!(listing.origin, Origin::LeftBy { host, .. } if host != listing.info.id);
                candidate.entry.note =
                    Some("created from inside the cluster".to_owned()).filter(|_| has_host);
                keep_reason.iter().for_each(|keep_reason| candidate.keep_for(keep_reason));
                candidate
            };
            sweeps.push(Sweep {
                found: found.into_iter().zip(keep_reasons).map(judge).collect(),
                deletion,
            });
        }
        sweeps
    }

    fn report_unswept(&mut self, listing: &CatalogEntry, fault: &Fault) {
        let message = format!("could not list {} resources: {fault}", listing.info.id);
        self.set.findings.push(if listing.may_be_unreachable {
            Finding::warning(message, "no action is needed: their load balancers are deleted through the cloud's API instead")
        } else if self.set.builds.is_empty() {
            Finding::warning(message, fault.remedy())
        } else {
            Finding::error(message, fault.remedy())
        });
    }

    /// The steps, dependants first. Resources that are deleted with their parent get no step.
    pub fn in_order(
        &self,
        going: Vec<ToDelete>,
        mut steps: Vec<DeletionStep>,
    ) -> Vec<DeletionStep> {
        let own_steps =
            going.iter().filter(|it| !going.iter().any(|other| it.vanishes_with(other)));
        steps.extend(own_steps.cloned().map(ToDelete::into_step));
        steps.sort_by_key(|step| self.position(step.listing.info.id));

        let rests =
            self.dependencies.among(&Vec::from_iter(steps.iter().map(DeletionStep::member)));
        let to_delete: Vec<Option<Arc<ToDelete>>> =
            steps.iter().map(|it| it.to_delete().map(Arc::new)).collect();
        for (index, step) in steps.iter_mut().enumerate() {
            let others = || (0..rests.len()).filter(|other| *other != index);
            let dependants = others()
                .filter(|other| rests[*other][index])
                .filter_map(|it| to_delete[it].clone());
            step.dependants =
                dependants.filter(|it| !step.listing.after.contains(&it.kind())).collect();
            step.is_relied_on = others().any(|other| rests[index][other]);
        }
        steps
    }

    fn position(&self, kind: KindId) -> Option<usize> {
        self.context.catalog.kinds().position(|info| info.id == kind)
    }
}
