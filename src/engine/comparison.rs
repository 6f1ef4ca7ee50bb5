//! Finds each wanted resource's counterpart in the cloud, and decides what has to be done to it.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;
use serde_json::Value;

use super::approval::Approved;
use super::blueprint::Resource;
use super::catalog::{KindKey, Listing};
use super::changes::Build;
use super::consent::quoted;
use super::driver::Seen;
use super::held_back::{HeldDeletion, served_by};
use super::pruning::Outgoing;
use super::removals::Doomed;
use super::succession::Succession;
use super::{
    Action, Address, Blueprint, ChangeSet, Changes, Class, Consent, Context, Effect, Entry, Fault,
    Finding, Health, Replacement, Risk, RiskKind, reference,
};

pub(super) struct Comparison<'a> {
    pub set: ChangeSet,
    pub outgoing: Outgoing,
    context: Context<'a>,
    namesakes: &'a Namesakes,
    consent: &'a Consent,
    held: &'a [HeldDeletion],
    succession: Succession<'a>,
    /// What will be new after the run, so that nothing can be inside it yet.
    fresh: BTreeSet<Address>,
    /// What the blueprint has a use for, even if it is marked with another address.
    matched: BTreeSet<(KindKey, String)>,
}

impl<'a> Comparison<'a> {
    pub fn of(
        blueprint: &Blueprint,
        context: Context<'a>,
        namesakes: &'a Namesakes,
        consent: &'a Consent,
        held: &'a [HeldDeletion],
    ) -> Result<Self, Fault> {
        let Context { survey, catalog, .. } = context;
        let mut comparison = Self {
            set: ChangeSet { known: blueprint.foreseen(), ..ChangeSet::new(context, consent) },
            outgoing: Outgoing::default(),
            context,
            namesakes,
            consent,
            held,
            succession: Succession::new(blueprint, survey),
            fresh: BTreeSet::new(),
            matched: BTreeSet::new(),
        };
        for resource in blueprint.resources() {
            comparison.decide(resource.clone(), catalog.listing(resource.kind.label)?)?;
        }
        for (kind, seen) in survey.iter() {
            if seen.address().is_some_and(|address| !blueprint.contains(address))
                && !comparison.matched.contains(&(kind, seen.id.clone()))
            {
                comparison.outgoing.unwanted.push(Doomed::new(catalog.listing(kind)?, seen));
            }
        }
        Ok(comparison)
    }

    fn decide(&mut self, resource: Resource, listing: &Listing) -> Result<(), Fault> {
        let spec = reference::resolve(&resource.spec, &self.set.known);
        let address = resource.address.clone();
        let mut entry = Entry::new(address.clone(), &resource.kind, Action::Create, &spec);
        let is_unread = self.context.survey.fault(resource.kind.label).is_some()
            || self.namesakes.get(&address).is_some_and(Result::is_err);
        let approved = match self.counterpart(&resource, listing, &spec) {
            Some(seen) => {
                self.matched.insert((resource.kind.label, seen.id.clone()));
                self.compare(&resource, listing, &spec, seen, &mut entry)?
            }
            None if is_unread && !self.has_fresh_parent(&resource) => {
                entry.unread = true;
                Approved::Unread
            }
            None => {
                if !self.context.is_first_run && !self.has_fresh_parent(&resource) {
                    entry.risks = listing.driver.risks_of_adding(&spec)?;
                    entry.risks.extend(resource.risks_of_adding.iter().cloned());
                }
                self.fresh.insert(address.clone());
                Approved::Create
            }
        };
        let mut starts_as = None;
        if approved == Approved::Create && self.is_created_first(&resource) {
            let superseded = self.outgoing.superseded.iter().filter(|it| it.address == address);
            let superseded = superseded.map(|it| &it.seen);
            starts_as = self.succession.take_over(&resource, listing, superseded, &mut entry)?;
        }
        if let Some(spec) = &starts_as {
            entry.document = reference::with_names(&reference::resolve(spec, &self.set.known));
        }
        self.set.entries.push(entry);
        self.set.builds.push(Build { resource, listing: listing.clone(), approved, starts_as });
        Ok(())
    }

    fn has_fresh_parent(&self, resource: &Resource) -> bool {
        resource.parent.as_ref().is_some_and(|parent| self.fresh.contains(parent))
    }

    fn is_created_first(&self, resource: &Resource) -> bool {
        resource.kind.replacement == Replacement::CreateFirst && !self.has_fresh_parent(resource)
    }

    /// The one existing resource that stands for `resource`, reporting whatever is in the way.
    fn counterpart(
        &mut self,
        resource: &Resource,
        listing: &Listing,
        spec: &Value,
    ) -> Option<Seen> {
        let Resource { address, kind, .. } = resource;
        let mut marked: Vec<&Seen> = (self.context.survey.found(kind.label).iter())
            .filter(|seen| seen.address() == Some(address))
            .collect();
        if kind.replacement == Replacement::CreateFirst && marked.len() > 1 {
            Succession::best_first(&mut marked, listing, spec);
            let others = marked.split_off(1).into_iter().map(|seen| Doomed::new(listing, seen));
            match self.has_fresh_parent(resource) {
                true => self.outgoing.replaced.extend(others),
                false => self.outgoing.superseded.extend(others),
            }
        }
        if marked.iter().any(|seen| seen.health != Health::Deleting) {
            marked.retain(|seen| seen.health != Health::Deleting);
        }
        if marked.len() > 1 {
            let ids: Vec<&str> = marked.iter().map(|seen| seen.id.as_str()).collect();
            self.set.findings.push(Finding::error(
                format!("more than one {} is marked as {address}: {}", kind.label, ids.join(", ")),
                "delete all but one, or remove keelup's tags from them",
            ));
        }
        if let Some(seen) = marked.first() {
            return Some((*seen).clone());
        }
        let problem = match self.namesakes.get(address)? {
            Ok(Some(seen)) if seen.is_foreign() => {
                let (message, fix) = seen.refusal();
                let fix = format!("it is needed for {address}: {fix}");
                Finding::error(format!("the {} {message}", kind.label), fix)
            }
            Ok(namesake) => return namesake.clone(),
            Err(_) if listing.may_be_out_of_reach => return None,
            Err(fault) if fault.class == Class::Denied => {
                Finding::warning(format!("could not read {address}: {fault}"), fault.remedy())
            }
            Err(fault) => Finding::error(
                format!("could not check that the name for {address} is free: {fault}"),
                fault.remedy(),
            ),
        };
        self.set.findings.push(problem);
        None
    }

    fn compare(
        &mut self,
        resource: &Resource,
        listing: &Listing,
        spec: &Value,
        seen: Seen,
        entry: &mut Entry,
    ) -> Result<Approved, Fault> {
        let address = &resource.address;
        if seen.health == Health::Deleting {
            entry.note = Some(format!("once {} has finished being deleted", seen.id));
            self.fresh.insert(address.clone());
            return Ok(Approved::Create);
        }
        let changes = listing.driver.differences(spec, &seen)?;
        entry.id = Some(seen.id.clone());
        entry.show_changes(&changes);
        if !changes.is_empty() {
            entry.risks = listing.driver.risks(spec, &seen, self.context.is_first_run)?;
        }
        if let Some(reason) = self.reason_to_replace(resource, &seen, entry) {
            self.replace(resource, Doomed::new(listing, &seen), reason, entry);
            return Ok(Approved::Create);
        }

        let held_for = served_by(&resource.kind, &changes, self.held);
        let mut outputs = seen.outputs;
        for change in changes.0.iter().filter(|_| held_for.is_none()) {
            if let Effect::Renews(output) = listing.driver.effect_of(change) {
                outputs.remove(output);
            }
        }
        self.set.known.entry(address.clone()).or_default().extend(outputs);
        entry.note = seen.health.trouble().map(str::to_owned);
        let (action, approved) = match (held_for, seen.health) {
            (Some(deletion), _) => {
                entry.requires = Some(deletion.flags.clone());
                entry.serves = Some(deletion.address.clone());
                (Action::Update, Approved::Nothing)
            }
            _ if !changes.is_empty() => {
                let risks = entry.risks.iter().map(|risk| risk.kind).collect();
                (Action::Update, Approved::Update { id: seen.id, changes, risks })
            }
            (None, Health::Ready) => (Action::Unchanged, Approved::Nothing),
            _ => (Action::Wait, Approved::Wait { id: seen.id }),
        };
        entry.action = action;
        Ok(approved)
    }

    fn reason_to_replace(&self, resource: &Resource, seen: &Seen, entry: &Entry) -> Option<Reason> {
        let address = &resource.address;
        // A successor that is still starting is not to be replaced by the command that made it.
        let is_successor = self.outgoing.superseded.iter().any(|it| it.address == *address);
        let fixed = entry.fields.0.iter().filter(|change| change.forces_replacement);
        match (&seen.health, &resource.parent) {
            (Health::Failed(why), _) => Some(Reason::Failed(why.clone())),
            (Health::Unready(why), _)
                if self.consent.replace.contains(address) && !is_successor =>
            {
                Some(Reason::Degraded(why.clone()))
            }
            (_, Some(parent)) if self.has_fresh_parent(resource) => {
                Some(Reason::Parent(parent.clone()))
            }
            _ => Some(Changes(fixed.cloned().collect()))
                .filter(|it| !it.is_empty())
                .map(Reason::Fixed),
        }
    }

    fn replace(&mut self, resource: &Resource, old: Doomed, reason: Reason, entry: &mut Entry) {
        let address = &resource.address;
        let is_created_first =
            self.is_created_first(resource) && !matches!(reason, Reason::Failed(_));
        // What the changes would do in place is beside the point, but not what they open or lose.
        entry.risks.retain(|risk| matches!(risk.kind, RiskKind::Exposes | RiskKind::LosesData));
        let (risk, how) = match is_created_first {
            true => (
                Risk::rolls("the new pool is made first; then the old one is drained and deleted"),
                "to make a new one, move its pods there and delete the old one",
            ),
            false => (
                Risk::interrupts("it is deleted, and missing until the new one is ready"),
                "to delete it and make a new one",
            ),
        };
        match reason {
            Reason::Failed(why) => {
                (entry.note, entry.risks) = (Some(format!("it failed: {why}")), Vec::new())
            }
            Reason::Parent(parent) => entry.note = Some(format!("along with {parent}")),
            Reason::Degraded(why) => {
                entry.note = Some(why);
                entry.risks.push(risk);
            }
            Reason::Fixed(_) if self.consent.replace.contains(address) => entry.risks.push(risk),
            Reason::Fixed(fields) => {
                let flag = format!("--replace {}", quoted(address));
                let finding = Finding::error(
                    format!("{address} cannot have its {} changed in place", fields.names()),
                    format!("undo the change, or pass {flag} {how}"),
                );
                self.set.findings.push(finding.about_usage());
                entry.requires = Some(flag);
                entry.risks.push(risk);
            }
        }
        entry.action = Action::Replace;
        self.fresh.insert(address.clone());
        let old = Doomed { address: address.clone(), ..old };
        match is_created_first {
            true => self.outgoing.superseded.push(old),
            false => self.outgoing.replaced.push(old),
        }
    }
}

/// Why a resource is replaced. Only a change to a fixed field waits for the user to name it.
enum Reason {
    Failed(String),
    Degraded(String),
    Parent(Address),
    Fixed(Changes),
}

pub(super) type Namesakes = BTreeMap<Address, Result<Option<Seen>, Fault>>;

/// Looks up the names that the blueprint wants and that nothing in the survey has.
pub(super) async fn find_namesakes(blueprint: &Blueprint, context: Context<'_>) -> Namesakes {
    let Context { survey, catalog, clouds, .. } = context;
    let existing = survey.outputs();
    let mut known = blueprint.foreseen();
    known.extend(existing.clone());
    // A parent that is coming or going may refuse questions about what is in it.
    let is_settled = |seen: &&Seen| matches!(seen.health, Health::Ready | Health::Unready(_));
    let settled: BTreeSet<&Address> =
        survey.iter().map(|(_, seen)| seen).filter(is_settled).filter_map(Seen::address).collect();
    let mut lookups = Vec::new();
    for resource in blueprint.resources() {
        let Ok(listing) = catalog.listing(resource.kind.label) else { continue };
        let can_exist = resource.parent.as_ref().is_none_or(|parent| settled.contains(parent));
        let id = listing.driver.chosen_id(&reference::resolve(&resource.spec, &known));
        if let Some(id) = id
            && can_exist
            && !existing.contains_key(&resource.address)
            && survey.fault(resource.kind.label).is_none()
        {
            lookups.push(async move {
                (resource.address.clone(), listing.driver.get(clouds, &id).await)
            });
        }
    }
    join_all(lookups).await.into_iter().collect()
}
