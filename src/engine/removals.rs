//! Decides which of the resources that are not wanted go, which stay, and in what order.

use std::sync::Arc;

use futures::future::join_all;

use super::catalog::{KindKey, Listing, Origin};
use super::doubt::{Doubt, InUse, Inspector};
use super::drain::Evacuation;
use super::driver::Seen;
use super::held_back::HeldDeletion;
use super::survey::{address_for_leftover, address_of};
use super::survivors::{Foundations, Member};
use super::{
    Action, Address, ChangeSet, Consent, Context, Entry, Failure, Fault, Finding, Item,
    Replacement, Risk, Survey,
};

const UNDRAINED: &str = "its nodes cannot be drained from here, so their pods stop whatever their disruption budgets say";

pub(super) struct Removal {
    pub address: Address,
    pub listing: Listing,
    pub reach: Reach,
    pub evacuation: Option<Evacuation>,
    /// What rests on it, and may still be there when its step starts.
    pub dependants: Vec<Arc<Doomed>>,
    /// Whether other steps would do harm if this one left something in place.
    pub is_relied_on: bool,
}

pub(super) enum Reach {
    One(Box<Seen>),
    /// All that the kind lists when the step runs, since more can appear until then.
    Sweep,
}

impl Removal {
    fn new(address: Address, listing: Listing, reach: Reach) -> Self {
        Self {
            address,
            listing,
            reach,
            evacuation: None,
            dependants: Vec::new(),
            is_relied_on: false,
        }
    }

    fn doomed(&self) -> Option<Doomed> {
        Some(Doomed {
            address: self.address.clone(),
            ..Doomed::new(&self.listing, self.member().seen?)
        })
    }

    fn member(&self) -> Member<'_> {
        let seen = match &self.reach {
            Reach::One(seen) => Some(&**seen),
            Reach::Sweep => None,
        };
        Member { kind: self.listing.info.label, seen }
    }
}

/// An existing resource that is to go.
#[derive(Clone)]
pub(super) struct Doomed {
    pub address: Address,
    pub listing: Listing,
    pub seen: Seen,
}

impl Doomed {
    pub fn new(listing: &Listing, seen: &Seen) -> Self {
        let address = address_of(listing.info.label, seen);
        Self { address, listing: listing.clone(), seen: seen.clone() }
    }

    pub fn kind(&self) -> KindKey {
        self.listing.info.label
    }

    /// Where ids are paths they tell which parent is its own. Elsewhere there is only one.
    fn vanishes_with(&self, other: &Self) -> bool {
        self.listing.origin == Origin::Inside(other.kind()) && {
            let [own, outer] = [self, other].map(|it| format!("{}/", it.seen.id.to_lowercase()));
            !own.starts_with('/') || own.starts_with(&outer)
        }
    }

    fn into_removal(self) -> Removal {
        Removal::new(self.address, self.listing, Reach::One(self.seen.into()))
    }
}

/// A resource that is not wanted, with its line in the preview.
pub(super) struct Candidate {
    pub doomed: Doomed,
    pub entry: Entry,
}

impl Candidate {
    pub fn new(doomed: Doomed) -> Self {
        let Doomed { address, listing, seen } = &doomed;
        let entry = Entry::new(address.clone(), &listing.info, Action::Delete, &seen.spec);
        Self { entry: Entry { id: Some(seen.id.clone()), ..entry }, doomed }
    }

    pub fn goes(&self) -> bool {
        self.entry.is_work()
    }

    pub fn keep(&mut self, reason: String) {
        (self.entry.action, self.entry.note) = (Action::Keep, Some(reason));
        (self.entry.requires, self.entry.risks, self.entry.to_accept) = Default::default();
    }

    fn member(&self) -> Member<'_> {
        Member { kind: self.doomed.kind(), seen: Some(&self.doomed.seen) }
    }
}

/// The step that removes all of one kind that a host leaves behind, and what it would find now.
pub(super) struct Sweep {
    pub removal: Removal,
    pub found: Vec<Candidate>,
}

pub(super) struct Removals<'a> {
    pub context: Context<'a>,
    pub consent: &'a Consent,
    pub set: &'a mut ChangeSet,
    pub held: Vec<HeldDeletion>,
    inspector: Inspector<'a>,
    foundations: Foundations<'a>,
    in_use: Option<InUse>,
}

impl<'a> Removals<'a> {
    pub fn new(context: Context<'a>, consent: &'a Consent, set: &'a mut ChangeSet) -> Self {
        let inspector = Inspector::new(context.clouds, context.neighbours, consent.delete_data);
        let standing = set.builds.iter().map(|build| build.listing.info.label).collect();
        let foundations = Foundations::of(context.catalog, &standing);
        Self { context, consent, set, held: Vec::new(), inspector, foundations, in_use: None }
    }

    pub async fn of_everything(mut self, everything: Vec<Doomed>) -> Result<(), Fault> {
        for (kind, fault) in self.context.survey.unknown() {
            self.report_unlisted(self.context.catalog.listing(kind)?, fault);
        }
        // Even without its host, which an earlier run may have deleted.
        let mut sweeps = self.sweeps(|_| !everything.is_empty()).await;
        let mut candidates = self.candidates(everything);
        self.keep_doubtful(&mut candidates).await?;
        self.hold_back_foundations(&mut candidates, &mut sweeps);
        let sweeps = self.list_sweeps(sweeps);
        let going = self.list(candidates);
        self.set.first = self.in_order(going, sweeps);
        Ok(())
    }

    /// Nothing of a kind that cannot be listed is deleted, so the teardown cannot end well.
    fn report_unlisted(&mut self, listing: &Listing, fault: &Fault) {
        let (kind, address) = (&listing.info, address_for_leftover(listing.info.label));
        let message = format!("could not look for any {}: {fault}", kind.label);
        let warning = format!("{message}. Any that exists stays, with all that it needs");
        self.set.findings.push(Finding::warning(warning, fault.remedy()));
        self.set.entries.push(Entry {
            unread: true,
            note: Some(format!("could not be read: {fault}")),
            ..Entry::new(address.clone(), kind, Action::Keep, &serde_json::Value::Null)
        });
        let error = Fault::permanent(message).advise("run the same command to delete the rest");
        self.set.unlisted.push(Failure { address, error });
    }

    pub fn candidates(&self, mut all: Vec<Doomed>) -> Vec<Candidate> {
        all.sort_by_key(|doomed| (self.position(doomed.kind()), doomed.address.clone()));
        all.into_iter().map(Candidate::new).collect()
    }

    /// What cannot be inspected counts as holding data.
    pub async fn doubts(&mut self, all: Vec<&Doomed>) -> Result<Vec<Option<Doubt>>, Fault> {
        if self.in_use.is_none() && !all.is_empty() {
            self.in_use = Some(self.inspector.in_use().await?);
        }
        let in_use = self.in_use.clone().unwrap_or_default();
        Ok(join_all(Vec::from_iter(all.into_iter().map(|it| self.doubt(it, &in_use)))).await)
    }

    async fn doubt(&self, doomed: &Doomed, in_use: &InUse) -> Option<Doubt> {
        let doubt = self.inspector.about(&doomed.listing, &doomed.seen, in_use).await;
        doubt.unwrap_or_else(|fault| {
            Some(Doubt::Data(format!("contents that could not be read ({fault})")))
        })
    }

    pub async fn keep_doubtful(&mut self, candidates: &mut [Candidate]) -> Result<(), Fault> {
        let going: Vec<&mut Candidate> = candidates.iter_mut().filter(|it| it.goes()).collect();
        let doubts = self.doubts(going.iter().map(|it| &it.doomed).collect()).await?;
        for (candidate, doubt) in going.into_iter().zip(doubts) {
            let Some(doubt) = doubt else { continue };
            candidate.keep(doubt.note());
            if let Doubt::Data(_) = doubt {
                self.hold(&candidate.doomed, "--delete-data");
            }
        }
        Ok(())
    }

    /// Notes in `entry` what deleting this would do to a cluster that stays.
    pub async fn assess_deletion(&self, doomed: &Doomed, entry: &mut Entry) {
        let (Doomed { listing, seen, .. }, clouds) = (doomed, self.context.clouds);
        if seen.health.is_terminal() {
            return;
        }
        let risks = listing.driver.risks_of_deleting(clouds, seen).await;
        entry.risks.extend(risks.unwrap_or_else(|fault| {
            vec![Risk::interrupts(format!("what depends on it could not be read: {fault}"))]
        }));
        if let Some(drain) = &listing.drain
            && let Err(fault) = drain.probe(clouds).await
        {
            entry.risks.push(Risk::interrupts(format!("{UNDRAINED} ({fault})")));
            entry.may_skip_drain = true;
        }
    }

    /// Keeps whatever rests beneath something that is kept, held back or of an unlisted kind.
    pub fn hold_back_foundations(&mut self, candidates: &mut [Candidate], sweeps: &mut Vec<Sweep>) {
        let Context { survey, catalog, .. } = self.context;
        let is_essential =
            |kind: &KindKey| catalog.listing(kind).is_ok_and(|it| !it.may_be_out_of_reach);
        let unlisted = survey.unknown().map(|(kind, _)| kind).filter(is_essential);
        let swept = sweeps.iter().flat_map(|sweep| &sweep.found).filter(|it| !it.goes());

        // For each member that stays of itself: what to call it, and the flags that it waits for.
        let mut members = Vec::new();
        let cause = |it: &Candidate| {
            let fate = if it.entry.requires.is_some() { "held back" } else { "kept" };
            (!it.goes()).then(|| {
                (format!("{}, which is {fate}", it.entry.address), it.entry.requires.clone())
            })
        };
        members.extend(candidates.iter().map(|it| (it.member(), cause(it))));
        members.extend(sweeps.iter().map(|it| (it.removal.member(), None)));
        members.extend(swept.map(|it| (it.member(), cause(it))));
        members.extend(unlisted.map(|kind| {
            let cause = format!("any {kind} there is, which could not be read");
            (Member { kind, seen: None }, Some((cause, None)))
        }));
        let (members, causes): (Vec<_>, Vec<_>) = members.into_iter().unzip();
        let staying: Vec<usize> = (0..causes.len()).filter(|it| causes[*it].is_some()).collect();
        let held = self.foundations.held_by(&members, &staying);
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

    /// Adds each to the preview, and returns those that go.
    pub fn list(&mut self, candidates: Vec<Candidate>) -> Vec<Doomed> {
        let mut going = Vec::new();
        for candidate in candidates {
            let (goes, Candidate { doomed, entry }) = (candidate.goes(), candidate);
            if goes {
                going.push(doomed);
            } else {
                let note = match (&entry.note, &entry.requires) {
                    (Some(note), Some(flags)) => Some(format!("{note}; {flags} removes it")),
                    (note, _) => note.clone(),
                };
                entry.requires.iter().for_each(|flags| self.hold(&doomed, flags));
                let (address, label, id) = (doomed.address, entry.label, doomed.seen.id);
                self.set.kept.push(Item { address, label, id, note });
            }
            self.set.entries.push(entry);
        }
        going
    }

    /// A sweep reports what it keeps by itself, since that can differ from what is found now.
    pub fn list_sweeps(&mut self, sweeps: Vec<Sweep>) -> Vec<Removal> {
        let list = |Sweep { removal, found }| {
            self.set.entries.extend(found.into_iter().map(|it: Candidate| it.entry));
            removal
        };
        sweeps.into_iter().map(list).collect()
    }

    fn hold(&mut self, doomed: &Doomed, flags: &str) {
        // A pool and its successor can have one name, and nothing refers to either.
        if doomed.listing.info.replacement == Replacement::DeleteFirst {
            let names = doomed.listing.driver.known_as(&doomed.seen);
            let (address, flags) = (doomed.address.clone(), flags.to_owned());
            self.held.push(HeldDeletion { address, names, flags });
        }
    }

    /// Plans a sweep of each kind that a departing host leaves.
    pub async fn sweeps(&mut self, is_departing: impl Fn(KindKey) -> bool) -> Vec<Sweep> {
        let mut removals = Vec::new();
        for listing in self.context.catalog.listings() {
            if let Origin::LeftBy { host, address } = listing.origin
                && is_departing(host)
            {
                removals.push(Removal::new(Address::new(address), listing.clone(), Reach::Sweep));
            }
        }
        let listings: Vec<&Listing> = removals.iter().map(|it| &it.listing).collect();
        let (survey, mut sweeps) = (Survey::of(listings, self.context.clouds).await, Vec::new());
        for removal in removals {
            let Removal { address, listing, .. } = &removal;
            if let Some(fault) = survey.fault(listing.info.label) {
                self.report_unswept(listing, fault);
                if listing.may_be_out_of_reach {
                    continue;
                }
            }
            let doomed = |seen| Doomed { address: address.clone(), ..Doomed::new(listing, seen) };
            let found: Vec<Doomed> = survey.found(listing.info.label).iter().map(doomed).collect();
            let nothing = InUse::new();
            let doubts =
                join_all(Vec::from_iter(found.iter().map(|it| self.doubt(it, &nothing)))).await;
            let judge = |(doomed, doubt): (Doomed, Option<Doubt>)| {
                let mut candidate = Candidate::new(doomed);
                let has_host = matches!(listing.origin, Origin::LeftBy { host, .. } if host != listing.info.label);
                candidate.entry.note =
                    Some("made from inside the cluster".to_owned()).filter(|_| has_host);
                doubt.into_iter().for_each(|doubt| candidate.keep(doubt.note()));
                candidate
            };
            sweeps
                .push(Sweep { found: found.into_iter().zip(doubts).map(judge).collect(), removal });
        }
        sweeps
    }

    fn report_unswept(&mut self, listing: &Listing, fault: &Fault) {
        let message = format!("could not look for any {}: {fault}", listing.info.label);
        self.set.findings.push(if listing.may_be_out_of_reach {
            Finding::warning(message, "nothing: what they made is removed through the cloud")
        } else if self.set.builds.is_empty() {
            Finding::warning(message, fault.remedy())
        } else {
            Finding::error(message, fault.remedy())
        });
    }

    /// The steps, holders first, without those for things that vanish with their parent.
    pub fn in_order(&self, going: Vec<Doomed>, mut steps: Vec<Removal>) -> Vec<Removal> {
        let own_steps =
            going.iter().filter(|it| !going.iter().any(|other| it.vanishes_with(other)));
        steps.extend(own_steps.cloned().map(Doomed::into_removal));
        steps.sort_by_key(|step| self.position(step.listing.info.label));

        let rests = self.foundations.among(&Vec::from_iter(steps.iter().map(Removal::member)));
        let doomed: Vec<Option<Arc<Doomed>>> =
            steps.iter().map(|it| it.doomed().map(Arc::new)).collect();
        for (index, step) in steps.iter_mut().enumerate() {
            let others = || (0..rests.len()).filter(|other| *other != index);
            let dependants =
                others().filter(|other| rests[*other][index]).filter_map(|it| doomed[it].clone());
            step.dependants =
                dependants.filter(|it| !step.listing.after.contains(it.kind())).collect();
            step.is_relied_on = others().any(|other| rests[index][other]);
        }
        steps
    }

    fn position(&self, kind: KindKey) -> Option<usize> {
        self.context.catalog.kinds().position(|info| info.label == kind)
    }
}
