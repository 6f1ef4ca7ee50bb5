//! The deletions of an apply: replacements before the builds, and what is not wanted after them.

use std::collections::BTreeSet;

use futures::future::join_all;

use super::catalog::Origin;
use super::consent::quoted;
use super::deletion::{DeletionScope, DeletionStep, ToDelete};
use super::deletion_guard::KeepReason;
use super::deletion_plan::{Candidate, DeletionPlanner, Sweep};
use super::drain::DrainStep;
use super::{Action, Address, Fault, Finding, Hold, KindId, Risk};

/// The existing resources that an apply has no use for.
#[derive(Default)]
pub(super) struct Outgoing {
    /// Deleted to make way for a new one.
    pub replaced: Vec<ToDelete>,
    /// Deleted once the new one at the same address is ready.
    pub superseded: Vec<ToDelete>,
    /// No longer in the answers.
    pub unwanted: Vec<ToDelete>,
}

impl DeletionPlanner<'_> {
    pub async fn around_builds(&mut self, outgoing: Outgoing) -> Result<(), Fault> {
        let Outgoing { replaced, superseded, unwanted } = outgoing;
        let is_being_replaced = |it: &ToDelete| self.replacement_of(&it.address).is_some();
        let (succeeded, left_over): (Vec<_>, Vec<_>) =
            superseded.into_iter().partition(is_being_replaced);
        self.check_replacements(replaced.iter().chain(&succeeded).collect()).await?;

        let mut sweeps = self.sweeps(|host| replaced.iter().any(|it| it.kind() == host)).await;
        sweeps.extend(self.sweeps_after_vanished_hosts().await);
        let sweeps = self.list_sweeps(sweeps);

        let holders: BTreeSet<KindId> =
            replaced.iter().flat_map(|to_delete| to_delete.listing.after.iter().copied()).collect();
        let is_in_the_way = |to_delete: &ToDelete| holders.contains(&to_delete.kind());
        let candidates = self.judge(unwanted, left_over).await?;
        for Candidate { entry, .. } in candidates.iter().filter(|it| is_in_the_way(&it.to_delete)) {
            let Some(flags) = &entry.requires else { continue };
            let message =
                format!("{} is no longer wanted, and may block a replacement", entry.address);
            self.set.findings.push(Finding::error(message, format!("pass {flags}")).about_usage());
        }
        let going = self.list(candidates).into_iter().chain(succeeded);
        let (early, late): (Vec<_>, Vec<_>) = going.partition(is_in_the_way);
        for to_delete in &early {
            if let Some(index) = self.replacement_of(&to_delete.address) {
                let risk = Risk::interrupts("it must be deleted before the new one can be created");
                (self.set.entries[index].risks, self.set.entries[index].note) = (vec![risk], None);
            }
        }

        let mut first = self.in_order(replaced.into_iter().chain(early).collect(), sweeps);
        // The builds assume that these have been deleted.
        first
            .iter_mut()
            .for_each(|it| it.is_relied_on |= matches!(it.scope, DeletionScope::One(_)));
        let mut last = self.in_order(late, Vec::new());
        self.plan_drains(&mut last);
        (self.set.first, self.set.last) = (first, last);
        Ok(())
    }

    fn replacement_of(&self, address: &Address) -> Option<usize> {
        self.set
            .entries
            .iter()
            .position(|it| it.action == Action::Replace && it.address == *address)
    }

    async fn check_replacements(&mut self, all: Vec<&ToDelete>) -> Result<(), Fault> {
        for (to_delete, keep_reason) in all.iter().zip(self.keep_reasons(all.clone()).await?) {
            let address = &to_delete.address;
            let Some(index) = self.replacement_of(address) else { continue };
            match keep_reason {
                Some(KeepReason::InUse(reason)) => {
                    let message = format!("{address} cannot be replaced: {reason}");
                    self.set.findings.push(Finding::error(message, "undo the change"));
                }
                Some(KeepReason::Data(data)) => {
                    let message = format!("replacing {address} would delete {data}");
                    let finding = Finding::error(message, "undo the change, or pass --delete-data");
                    self.set.findings.push(finding.about_usage());
                    self.set.entries[index].holds.push(Hold::Data(data));
                }
                None => {}
            }
            // A resource that is replaced with its parent has only the parent's risks.
            let entry = &self.set.entries[index];
            if entry.requires.is_some() || self.consent.replace.contains(address) {
                let mut entry = entry.clone();
                self.assess_deletion(to_delete, &mut entry).await;
                self.set.entries[index] = entry;
            }
        }
        Ok(())
    }

    /// Decides whether each is deleted, held back for a flag, or kept.
    async fn judge(
        &mut self,
        unwanted: Vec<ToDelete>,
        left_over: Vec<ToDelete>,
    ) -> Result<Vec<Candidate>, Fault> {
        let consent = self.consent;
        let mut candidates = self.candidates(unwanted);
        for held in candidates.iter_mut().filter(|it| !consent.prune.covers_entry(&it.entry)) {
            held.entry.note = Some("no longer in the answers".to_owned());
            held.hold_for_prune();
        }
        for mut candidate in self.candidates(left_over) {
            let Candidate { to_delete: ToDelete { address, observed, .. }, entry } = &mut candidate;
            let is_spent = observed.health.is_terminal();
            let may_go =
                is_spent || consent.prune.covers_entry(entry) || consent.replace.contains(address);
            entry.note = Some("left from a replacement that did not finish".to_owned());
            entry.requires = (!may_go).then(|| format!("--replace {}", quoted(address)));
            entry.holds.extend((!may_go).then_some(Hold::Replace));
            candidates.push(candidate);
        }
        self.keep_needed(&mut candidates).await?;

        let deletions = candidates.iter_mut().filter(|it| it.entry.action == Action::Delete);
        let assessments = deletions.map(|Candidate { to_delete, entry }| async {
            self.assess_deletion(to_delete, entry).await;
            consent.withholds(entry);
        });
        join_all(Vec::from_iter(assessments)).await;
        self.hold_back_dependencies(&mut candidates, &mut Vec::new());
        Ok(candidates)
    }

    fn plan_drains(&self, steps: &mut [DeletionStep]) {
        let pool = |step: &DeletionStep| match &step.scope {
            DeletionScope::One(observed) if step.listing.drain.is_some() => {
                Some(observed.id.clone())
            }
            _ => None,
        };
        let leaving: Vec<String> = steps.iter().filter_map(pool).collect();
        for step in steps.iter_mut().filter(|step| pool(step).is_some()) {
            let mut entries = self.set.entries.iter();
            let is_optional = entries.any(|it| it.address == step.address && it.may_skip_drain);
            step.drain_step = Some(DrainStep { leaving: leaving.clone(), is_optional });
        }
    }

    /// A host that was deleted by hand, or by an interrupted replacement, may have leftovers. This
    /// is the last chance to tell them from the new host's resources.
    async fn sweeps_after_vanished_hosts(&mut self) -> Vec<Sweep> {
        let (entries, consent) = (&self.set.entries, self.consent);
        if entries.iter().all(|entry| entry.id.is_none()) {
            return Vec::new();
        }
        let vanished: Vec<(KindId, Address)> = (entries.iter())
            .filter(|entry| entry.action == Action::Create && !entry.unread)
            .map(|entry| (entry.kind, entry.address.clone()))
            .collect();
        let is_named = |host: KindId| {
            vanished.iter().any(|(kind, it)| *kind == host && consent.replace.contains(it))
        };
        let mut sweeps = Vec::new();
        for mut sweep in self.sweeps(|host| vanished.iter().any(|(kind, _)| *kind == host)).await {
            let Origin::LeftBy { host, .. } = sweep.deletion.listing.origin else { continue };
            // A sweep takes all that it finds, or nothing.
            let is_pruned = |it: &Candidate| !it.goes() || consent.prune.covers_entry(&it.entry);
            let may_go = is_named(host) || sweep.found.iter().all(is_pruned);
            if may_go && sweep.found.iter().any(Candidate::goes) {
                sweeps.push(sweep);
                continue;
            }
            for held in sweep.found.iter_mut().filter(|it| it.goes()) {
                held.hold_for_prune();
                let Candidate { to_delete, entry } = held;
                let message =
                    format!("an earlier {host} left the {} {}", entry.kind, to_delete.observed.id);
                let fix = "pass --prune now; later, only destroy removes it";
                self.set.findings.push(Finding::warning(message, fix));
            }
            self.list_sweeps(vec![sweep]);
        }
        sweeps
    }
}
