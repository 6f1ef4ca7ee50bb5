//! Brings one resource to its wanted state: look, make one write, look again.
//!
//! Nothing here depends on how an earlier attempt ended. That is what makes a lost reply, a kill
//! and a lost journal the same ordinary case.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::Instant;

use super::approval::{Approved, changed_since_preview};
use super::driver::Seen;
use super::remove::take_back;
use super::worker::{Halt, Tools, Worker};
use super::{Changes, Class, Fault, Health, Outputs, READ_LAG, Repeat, Risk, StepNews, Ticket};

/// How long something that the cloud said it made may stay unlisted.
const VISIBILITY_PATIENCE: Duration = Duration::from_mins(2);
/// How often the same update is sent before it is taken to have no effect.
const UPDATE_ATTEMPTS: u32 = 3;
/// How often the same fields are set, whatever they held, before something is taken to undo it.
const ATTEMPTS_BY_FIELD: u32 = 10;
/// The field by which a kind says that its last write was cut short and has to be sent again.
pub const LAST_OPERATION: &str = "last_operation";

pub(super) struct Converge<'a, 'w> {
    worker: &'a mut Worker<'w>,
    spec: &'a Value,
    approved: &'a Approved,
    risks_of_adding: &'a [Risk],
    id: Option<String>,
    /// When this step's own create call succeeded.
    created: Option<Instant>,
    /// What this step made and deleted again, which a list may still show.
    taken_back: Option<String>,
    /// Until then, an earlier create call whose fate is unknown may still show up.
    in_doubt_until: Instant,
    last_update: Option<SentUpdate>,
    /// How many updates were accepted, by the fields that they set.
    updates: HashMap<String, u32>,
    is_first_run: bool,
    unready_since: Option<Instant>,
}

struct SentUpdate {
    changes: Changes,
    at: Instant,
    attempts: u32,
}

impl<'a, 'w> Converge<'a, 'w> {
    pub fn new(
        worker: &'a mut Worker<'w>,
        spec: &'a Value,
        approved: &'a Approved,
        is_first_run: bool,
    ) -> Self {
        let Tools { journal, address, .. } = worker.tools;
        let id = approved.id().cloned();
        let in_doubt_until = Instant::now() + journal.doubt_about(address);
        Self {
            worker,
            spec,
            approved,
            risks_of_adding: &[],
            id,
            created: None,
            taken_back: None,
            in_doubt_until,
            last_update: None,
            updates: HashMap::new(),
            is_first_run,
            unready_since: None,
        }
    }

    pub fn with_risks_of_adding(self, risks_of_adding: &'a [Risk]) -> Self {
        Self { risks_of_adding, ..self }
    }

    /// Calls `exists` once the resource is there, ready or not.
    pub async fn run(mut self, mut exists: impl FnMut(&Outputs)) -> Result<Outputs, Halt> {
        loop {
            let Some(seen) = self.look().await? else {
                self.create().await?;
                continue;
            };
            if seen.health == Health::Deleting {
                self.worker.wait("the old one is still being deleted").await?;
                continue;
            }
            self.id = Some(seen.id.clone());
            exists(&seen.outputs);
            if self.advance(&seen).await? {
                self.worker.tools.journal.settle(self.worker.tools.address);
                return Ok(seen.outputs);
            }
        }
    }

    async fn look(&mut self) -> Result<Option<Seen>, Halt> {
        let Tools { driver, clouds, address, .. } = self.worker.tools;
        let may_have_twin = self.created.is_some() && driver.info().repeat == Repeat::Duplicates;
        let id = self.id.clone().or_else(|| driver.chosen_id(self.spec));
        if let Some(id) = id.filter(|_| !may_have_twin) {
            return match self.worker.read(|| driver.get(clouds, &id)).await? {
                Some(seen) if seen.is_foreign() => Err(taken_by_another(&seen).into()),
                seen => Ok(seen),
            };
        }
        loop {
            let mut marked = self.worker.read(|| driver.list_at(clouds, address)).await?;
            marked.sort_by_key(|seen| seen.health == Health::Deleting);
            let Some(own) = self.id.clone().filter(|_| may_have_twin && self.created.is_some())
            else {
                return Ok(marked
                    .into_iter()
                    .find(|seen| Some(&seen.id) != self.taken_back.as_ref()));
            };
            let (own, twins): (Vec<_>, Vec<_>) =
                marked.into_iter().partition(|seen| seen.id == own);
            let twin = twins.iter().find(|seen| seen.health != Health::Deleting);
            match (own.into_iter().next(), twin) {
                (Some(own), Some(twin)) => self.yield_to(twin, own.id).await?,
                (own, _) => return Ok(own),
            }
        }
    }

    /// A create call from another machine can surface only after ours. Ours is the one that
    /// nothing uses yet, so it is the one to go. That machine may have decided the same of its own.
    async fn yield_to(&mut self, twin: &Seen, own: String) -> Result<(), Halt> {
        self.worker.say(&format!("found {} from an earlier run", twin.id));
        take_back(self.worker, &own).await?;
        (self.id, self.created, self.taken_back) = (None, None, Some(own));
        Ok(())
    }

    async fn create(&mut self) -> Result<(), Halt> {
        let Tools { driver, clouds, journal, address, .. } = self.worker.tools;
        if let Some(created) = self.created {
            if created.elapsed() > VISIBILITY_PATIENCE {
                return Err(Fault::permanent("it was created, but cannot be found").into());
            }
            return self.worker.wait("created, and not listed yet").await;
        }
        // Some updates work by deleting, and have to be followed by a create.
        if self.last_update.is_none() && !self.approved.may_create() {
            return Err(changed_since_preview("it no longer exists").into());
        }
        if *self.approved == Approved::Unread && !self.is_first_run {
            self.approved.check_risks(&driver.risks_of_adding(self.spec)?)?;
            self.approved.check_risks(self.risks_of_adding)?;
        }
        let duplicates = driver.info().repeat == Repeat::Duplicates;
        if duplicates && Instant::now() < self.in_doubt_until {
            return self.worker.wait("checking whether an earlier request went through").await;
        }
        let token = journal.intend(address, self.spec);
        match self.worker.write("creating", driver.create(clouds, self.spec, &token)).await? {
            Ok((id, ticket)) => {
                if let Some(ticket) = &ticket {
                    self.follow(&id, ticket, "creating").await?;
                }
                (self.id, self.created) = (Some(id), Some(Instant::now()));
            }
            Err(Class::Uncertain) => self.in_doubt_until = Instant::now() + READ_LAG,
            Err(_) => {}
        }
        Ok(())
    }

    /// Makes the next write, or waits. True once there is nothing left to do.
    async fn advance(&mut self, seen: &Seen) -> Result<bool, Halt> {
        let changes = self.worker.tools.driver.differences(self.spec, seen)?;
        if !matches!(seen.health, Health::Unready(_)) || !changes.is_empty() {
            self.unready_since = None;
        }
        match &seen.health {
            Health::Failed(why) => {
                // Its token would only bring back the failed one.
                self.worker.tools.journal.settle(self.worker.tools.address);
                let advice = "put the cause right and run the same command, which replaces it";
                return Err(Fault::permanent(why).advise(advice).into());
            }
            Health::Busy(_) | Health::Unready(_)
                if changes.is_empty() && !self.worker.tools.awaits =>
            {
                return Ok(true);
            }
            Health::Busy(why) => self.worker.wait(why).await?,
            Health::Ready if !changes.is_empty() && self.was_created_whole() => {
                let message = format!(
                    "it is ready, but {} differs from what was sent; the next plan shows how",
                    changes.names()
                );
                (self.worker.tools.tell)(StepNews::Warning { message });
                return Ok(true);
            }
            _ if !changes.is_empty() => self.update(seen, changes).await?,
            Health::Unready(why) => self.wait_for_recovery(why).await?,
            Health::Ready | Health::Deleting => return Ok(true),
        }
        Ok(false)
    }

    fn was_created_whole(&self) -> bool {
        self.created.is_some() && self.worker.tools.driver.info().is_created_whole
    }

    async fn wait_for_recovery(&mut self, why: &str) -> Result<(), Halt> {
        let patience = self.worker.tools.driver.info().recovery;
        if self.unready_since.get_or_insert_with(Instant::now).elapsed() > patience {
            let address = self.worker.tools.address;
            let advice =
                format!("put the cause right, or pass --replace {address} to make it anew");
            return Err(Fault::permanent(why).advise(advice).into());
        }
        self.worker.wait(why).await
    }

    async fn update(&mut self, seen: &Seen, changes: Changes) -> Result<(), Halt> {
        let Tools { driver, clouds, journal, address, .. } = self.worker.tools;
        self.approved.check_fields(&changes)?;
        if self.created.is_none() {
            self.approved.check_risks(&driver.risks(self.spec, seen, self.is_first_run)?)?;
        }
        let earlier = self.updates.get(&changes.names()).copied().unwrap_or_default();
        let repeated = self.last_update.as_ref().filter(|sent| sent.changes == changes);
        let attempts = match repeated {
            Some(sent) if sent.at.elapsed() < READ_LAG => {
                return self.worker.wait("changed, and not showing yet").await;
            }
            None if earlier >= ATTEMPTS_BY_FIELD => {
                let message = format!("something keeps changing {} back", changes.names());
                return Err(Fault::permanent(message).advise("check what else manages it").into());
            }
            Some(sent) if sent.attempts == UPDATE_ATTEMPTS => {
                let message =
                    format!("the change to {} was accepted but has no effect", changes.names());
                return Err(Fault::permanent(message).advise("check what else manages it").into());
            }
            Some(sent) => sent.attempts + 1,
            None => 1,
        };
        let token = journal.intend(address, &json!([changes, attempts]));
        let doing = format!("setting {}", changes.names());
        let update = driver.update(clouds, self.spec, seen, &changes, &token);
        let sent = self.worker.write(&doing, update).await?;
        if let Ok(Some(ticket)) = &sent {
            self.follow(&seen.id, ticket, &doing).await?;
        }
        if sent.is_ok() {
            self.updates.insert(changes.names(), earlier + 1);
            self.last_update = Some(SentUpdate { changes, at: Instant::now(), attempts });
        } else if sent == Err(Class::Uncertain) && self.last_update.is_none() {
            self.last_update =
                Some(SentUpdate { changes: Changes::default(), at: Instant::now(), attempts });
        }
        Ok(())
    }

    async fn follow(&mut self, id: &str, ticket: &Ticket, doing: &str) -> Result<(), Halt> {
        let Tools { driver, clouds, journal, address, .. } = self.worker.tools;
        loop {
            match self.worker.read(|| driver.is_finished(clouds, id, ticket)).await {
                Ok(true) => return Ok(()),
                Ok(false) => self.worker.wait(doing).await?,
                Err(halt) => {
                    // With the same token, a second try would only be shown this failure again.
                    journal.settle(address);
                    return Err(halt);
                }
            }
        }
    }
}

fn taken_by_another(seen: &Seen) -> Fault {
    let (message, advice) = seen.refusal();
    Fault::permanent(message).advise(advice)
}
