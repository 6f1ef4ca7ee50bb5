//! Finds each wanted resource's counterpart in the cloud, and decides what has to be done to it.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;

use super::approval::Approved;
use super::blueprint::Resource;
use super::catalog::CatalogEntry;
use super::changes::{ApplyMethod, ApplyStep};
use super::consent::quoted;
use super::deletion::ToDelete;
use super::driver::Observed;
use super::held_back::{HeldDeletion, served_by};
use super::lookups::Lookups;
use super::pool_replacement::PoolReplacement;
use super::pruning::Outgoing;
use super::wait::ErasedWait;
use super::{
    Action, Address, Blueprint, ChangeSet, Consent, Effect, Entry, Fault, FaultClass, FieldChanges,
    Finding, Health, Hold, KindId, PlanContext, Readiness, Replacement, Risk, RiskKind, reference,
};

/// A blueprint compared with the inventory: what to build, and what to delete.
pub(super) struct Comparison<'a> {
    pub set: ChangeSet,
    pub outgoing: Outgoing,
    context: PlanContext<'a>,
    lookups: &'a Lookups,
    consent: &'a Consent,
    held: &'a [HeldDeletion],
    pool_replacement: PoolReplacement<'a>,
    /// The addresses that the run will create, so nothing can be inside them yet.
    fresh: BTreeSet<Address>,
    /// The existing resources that the blueprint uses, even if tagged with another address.
    matched: BTreeSet<(KindId, String)>,
    /// The resources that the caller is not allowed to read.
    hidden: BTreeSet<Address>,
}

impl<'a> Comparison<'a> {
    pub fn of(
        blueprint: &Blueprint,
        context: PlanContext<'a>,
        lookups: &'a Lookups,
        consent: &'a Consent,
        held: &'a [HeldDeletion],
    ) -> Result<Self, Fault> {
        let PlanContext { inventory, catalog, .. } = context;
        let mut comparison = Self {
            set: ChangeSet { known: blueprint.known_outputs(), ..ChangeSet::new(context, consent) },
            outgoing: Outgoing::default(),
            context,
            lookups,
            consent,
            held,
            pool_replacement: PoolReplacement::new(blueprint, inventory),
            fresh: BTreeSet::new(),
            matched: BTreeSet::new(),
            hidden: BTreeSet::new(),
        };
        for resource in blueprint.resources() {
            match &resource.wait {
                Some(wait) => comparison.decide_wait(resource.clone(), Arc::clone(wait)),
                None => comparison.decide(resource.clone(), catalog.listing(resource.kind.id)?)?,
            }
        }
        for (kind, observed) in inventory.iter() {
            if observed.address().is_some_and(|address| !blueprint.contains(address))
                && !comparison.matched.contains(&(kind, observed.id.clone()))
            {
                comparison.outgoing.unwanted.push(ToDelete::new(catalog.listing(kind)?, observed));
            }
        }
        Ok(comparison)
    }

    fn decide(&mut self, resource: Resource, listing: &CatalogEntry) -> Result<(), Fault> {
        let spec = reference::resolve(&resource.spec, &self.set.known);
        let address = resource.address.clone();
        let mut entry = Entry::new(address.clone(), &resource.kind, Action::Create, &spec);
        let (inventory, lookups) = (self.context.inventory, self.lookups);
        let read_fault = (inventory.fault(resource.kind.id))
            .or_else(|| lookups.namesakes.get(&address)?.as_ref().err());
        let approved = match self.counterpart(&resource, listing, &spec) {
            Some(observed) => {
                self.matched.insert((resource.kind.id, observed.id.clone()));
                let spec = self.with_hidden_outputs(listing, spec, &observed, &mut entry)?;
                self.compare(&resource, listing, &spec, observed, &mut entry)?
            }
            None if let Some(fault) = read_fault.filter(|_| !self.has_fresh_parent(&resource)) => {
                self.leave_unread(&mut entry, fault)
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
            let superseded = superseded.map(|it| &it.observed);
            starts_as =
                self.pool_replacement.take_over(&resource, listing, superseded, &mut entry)?;
        }
        if let Some(spec) = &starts_as {
            entry.document = reference::with_names(&reference::resolve(spec, &self.set.known));
        }
        self.set.entries.push(entry);
        let method = ApplyMethod::Converge { driver: Arc::clone(&listing.driver), starts_as };
        self.set.builds.push(ApplyStep { resource, approved, method });
        Ok(())
    }

    fn decide_wait(&mut self, resource: Resource, wait: Arc<dyn ErasedWait>) {
        let address = &resource.address;
        let mut entry = Entry::new(address.clone(), &resource.kind, Action::Create, &resource.spec);
        let new_parent = resource.parent.as_ref().filter(|_| self.has_fresh_parent(&resource));
        let is_unread = |parent: &&Address| {
            self.set.entries.iter().any(|it| it.unread && it.address == **parent)
        };
        let approved = match (self.lookups.waits.get(address), new_parent) {
            // It was not checked, since its parent was not found, which may exist all the same.
            (None, None) if let Some(parent) = resource.parent.as_ref().filter(is_unread) => {
                if self.hidden.contains(parent) {
                    self.hidden.insert(address.clone());
                }
                entry.unread = true;
                Approved::Unread
            }
            (None | Some(Ok(Readiness::Missing(_))), _) | (Some(Err(_)), Some(_)) => {
                Approved::Create
            }
            (Some(Ok(_)), Some(parent)) => {
                (entry.action, entry.id) = (Action::Replace, wait.id());
                entry.note = Some(format!("along with {parent}"));
                Approved::Create
            }
            (Some(Ok(Readiness::Ready(outputs))), None) => {
                self.set.known.insert(address.clone(), outputs.clone());
                (entry.action, entry.id) = (Action::Unchanged, wait.id());
                Approved::Nothing
            }
            (Some(Ok(Readiness::Pending(why))), None) => {
                (entry.action, entry.id, entry.note) = (Action::Wait, wait.id(), Some(why.clone()));
                Approved::Wait { id: wait.id().unwrap_or_default() }
            }
            (Some(Err(fault)), None) => {
                // The inventory has already reported a parent whose contents cannot be read.
                if resource.parent.is_none() && fault.class != FaultClass::Withheld {
                    let finding = if fault.class == FaultClass::Denied {
                        Finding::warning
                    } else {
                        Finding::error
                    };
                    self.set.findings.push(finding(
                        format!("could not read {address}: {fault}"),
                        fault.remedy(),
                    ));
                }
                self.leave_unread(&mut entry, fault)
            }
        };
        self.set.entries.push(entry);
        self.set.builds.push(ApplyStep { resource, approved, method: ApplyMethod::Wait(wait) });
    }

    fn leave_unread(&mut self, entry: &mut Entry, fault: &Fault) -> Approved {
        (entry.unread, entry.withheld) = (true, fault.class == FaultClass::Withheld);
        if entry.withheld {
            entry.note = Some("these credentials may not read secrets".to_owned());
        }
        if entry.withheld || fault.class == FaultClass::Denied {
            self.hidden.insert(entry.address.clone());
        }
        Approved::Unread
    }

    /// Takes the outputs of hidden resources to be what `observed` has in their place. Otherwise
    /// whatever refers to one would always seem to need an update.
    fn with_hidden_outputs(
        &self,
        listing: &CatalogEntry,
        spec: Value,
        observed: &Observed,
        entry: &mut Entry,
    ) -> Result<Value, Fault> {
        if self.hidden.is_empty() || reference::sources(&spec).is_disjoint(&self.hidden) {
            return Ok(spec);
        }
        let mut assumed = reference::Known::new();
        for change in listing.driver.differences(&spec, observed)?.0 {
            if let Some((source, output)) = change.new.as_str().and_then(reference::parse)
                && let Some(current) = change.old.as_str()
                && self.hidden.contains(&source)
            {
                assumed.entry(source).or_default().insert(output.to_owned(), current.to_owned());
            }
        }
        entry.withheld = !assumed.is_empty();
        Ok(reference::resolve(&spec, &assumed))
    }

    fn has_fresh_parent(&self, resource: &Resource) -> bool {
        resource.parent.as_ref().is_some_and(|parent| self.fresh.contains(parent))
    }

    fn is_created_first(&self, resource: &Resource) -> bool {
        resource.kind.replacement == Replacement::CreateFirst && !self.has_fresh_parent(resource)
    }

    /// The existing resource that matches `resource`. Conflicts are reported as findings.
    fn counterpart(
        &mut self,
        resource: &Resource,
        listing: &CatalogEntry,
        spec: &Value,
    ) -> Option<Observed> {
        let Resource { address, kind, .. } = resource;
        let mut marked: Vec<&Observed> = (self.context.inventory.found(kind.id).iter())
            .filter(|observed| observed.address() == Some(address))
            .collect();
        if kind.replacement == Replacement::CreateFirst && marked.len() > 1 {
            PoolReplacement::best_first(&mut marked, listing, spec);
            let others =
                marked.split_off(1).into_iter().map(|observed| ToDelete::new(listing, observed));
            match self.has_fresh_parent(resource) {
                true => self.outgoing.replaced.extend(others),
                false => self.outgoing.superseded.extend(others),
            }
        }
        if marked.iter().any(|observed| observed.health != Health::Deleting) {
            marked.retain(|observed| observed.health != Health::Deleting);
        }
        if marked.len() > 1 {
            let ids: Vec<&str> = marked.iter().map(|observed| observed.id.as_str()).collect();
            self.set.findings.push(Finding::error(
                format!("more than one {} is tagged as {address}: {}", kind.id, ids.join(", ")),
                "delete all but one, or remove keelup's tags from them",
            ));
        }
        if let Some(observed) = marked.first() {
            return Some((*observed).clone());
        }
        let problem = match self.lookups.namesakes.get(address)? {
            Ok(Some(observed)) if observed.is_foreign() => {
                let (message, fix) = observed.refusal();
                let fix = format!("it is needed for {address}: {fix}");
                Finding::error(format!("the {} {message}", kind.id), fix)
            }
            Ok(namesake) => return namesake.clone(),
            Err(fault) if listing.may_be_unreachable || fault.class == FaultClass::Withheld => {
                return None;
            }
            Err(fault) if fault.class == FaultClass::Denied => {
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
        listing: &CatalogEntry,
        spec: &Value,
        observed: Observed,
        entry: &mut Entry,
    ) -> Result<Approved, Fault> {
        let address = &resource.address;
        if observed.health == Health::Deleting {
            entry.note = Some(format!("once {} has finished being deleted", observed.id));
            self.fresh.insert(address.clone());
            return Ok(Approved::Create);
        }
        let changes = listing.driver.differences(spec, &observed)?;
        entry.id = Some(observed.id.clone());
        entry.show_changes(&changes);
        if !changes.is_empty() {
            entry.risks = listing.driver.risks(spec, &observed, self.context.is_first_run)?;
        }
        if let Some(reason) = self.reason_to_replace(resource, &observed, entry) {
            self.replace(resource, ToDelete::new(listing, &observed), reason, entry);
            return Ok(Approved::Create);
        }

        let held_for = served_by(&resource.kind, &changes, self.held);
        let mut outputs = observed.outputs;
        for change in changes.0.iter().filter(|_| held_for.is_none()) {
            if let Effect::Renews(output) = listing.driver.effect_of(change) {
                outputs.remove(output);
            }
        }
        self.set.known.entry(address.clone()).or_default().extend(outputs);
        entry.note = observed.health.trouble().map(str::to_owned);
        let (action, approved) = match (held_for, observed.health) {
            (Some(deletion), _) => {
                entry.requires = Some(deletion.flags.clone());
                entry.serves = Some(deletion.address.clone());
                (Action::Update, Approved::Nothing)
            }
            _ if !changes.is_empty() => {
                let risks = entry.risks.iter().map(|risk| risk.kind).collect();
                (Action::Update, Approved::Update { id: observed.id, changes, risks })
            }
            (None, Health::Ready) => (Action::Unchanged, Approved::Nothing),
            _ => (Action::Wait, Approved::Wait { id: observed.id }),
        };
        entry.action = action;
        Ok(approved)
    }

    fn reason_to_replace(
        &self,
        resource: &Resource,
        observed: &Observed,
        entry: &Entry,
    ) -> Option<Reason> {
        let address = &resource.address;
        // Repeating the command that created a successor must not replace it while it is starting.
        let is_successor = self.outgoing.superseded.iter().any(|it| it.address == *address);
        let fixed = entry.fields.0.iter().filter(|change| change.forces_replacement);
        match (&observed.health, &resource.parent) {
            (Health::Failed(why), _) => Some(Reason::Failed(why.clone())),
            (Health::Unready(why), _)
                if self.consent.replace.contains(address) && !is_successor =>
            {
                Some(Reason::Degraded(why.clone()))
            }
            (_, Some(parent)) if self.has_fresh_parent(resource) => {
                Some(Reason::Parent(parent.clone()))
            }
            _ => Some(FieldChanges(fixed.cloned().collect()))
                .filter(|it| !it.is_empty())
                .map(Reason::Fixed),
        }
    }

    fn replace(&mut self, resource: &Resource, old: ToDelete, reason: Reason, entry: &mut Entry) {
        let address = &resource.address;
        let is_created_first =
            self.is_created_first(resource) && !matches!(reason, Reason::Failed(_));
        // A replacement drops the risks of an in-place update, except exposure and data loss.
        entry.risks.retain(|risk| matches!(risk.kind, RiskKind::Exposes | RiskKind::LosesData));
        let (risk, how) = match is_created_first {
            true => (
                Risk::rolls(
                    "the new pool is created first; then the old one is drained and deleted",
                ),
                "to create a new one, move its pods there and delete the old one",
            ),
            false => (
                Risk::interrupts("it is deleted, and unavailable until the new one is ready"),
                "to delete it and create a new one",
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
                entry.holds.push(Hold::Replace);
                entry.risks.push(risk);
            }
        }
        entry.action = Action::Replace;
        self.fresh.insert(address.clone());
        let old = ToDelete { address: address.clone(), ..old };
        match is_created_first {
            true => self.outgoing.superseded.push(old),
            false => self.outgoing.replaced.push(old),
        }
    }
}

/// Why a resource is replaced. Only a change to a fixed field is blocked until `--replace` is
/// given.
enum Reason {
    Failed(String),
    Degraded(String),
    Parent(Address),
    Fixed(FieldChanges),
}
