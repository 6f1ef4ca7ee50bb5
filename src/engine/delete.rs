//! Deletes resources, and waits until they are gone.

use tokio::time::Instant;

use super::approval::changed_since_preview;
use super::deletion::{DeletionScope, DeletionStep};
use super::deletion_guard::{DeletionGuard, KeepReason};
use super::driver::{Driver, Observed};
use super::worker::{StepContext, StepError, Worker};
use super::{Class, Fault, Health, READ_LAG, Search};

/// How often an accepted deletion is sent before it is taken to have failed.
const ATTEMPTS: usize = 3;

/// Something that is still there.
pub(super) struct Kept {
    pub id: String,
    /// None if it is on its way out and was not waited for.
    pub keep_reason: Option<KeepReason>,
}

/// Carries out one step of a teardown, or one deletion of an apply.
pub(super) async fn remove(
    worker: &mut Worker<'_>,
    deletion: &DeletionStep,
    guard: &DeletionGuard<'_>,
) -> Result<Vec<Kept>, StepError> {
    let (driver, connections) = (&*deletion.listing.driver, worker.context.connections);
    let DeletionScope::One(previewed) = &deletion.scope else {
        return until_gone(
            worker,
            driver,
            || driver.list(connections, Search::Full),
            Some((deletion, guard)),
        )
        .await;
    };
    let look = || async { Ok(Vec::from_iter(driver.get(connections, &previewed.id).await?)) };
    if let Some((drain_step, drain)) =
        deletion.drain_step.as_ref().zip(deletion.listing.drain.as_ref())
    {
        let has_nodes = |it: &Observed| !it.health.is_terminal();
        if worker.read(&look).await?.iter().any(has_nodes) {
            drain_step.run(worker, &**drain, &previewed.id).await?;
        }
    }
    until_gone(worker, driver, look, Some((deletion, guard))).await
}

/// Deletes what this very step has just made, and so nothing else knows of.
pub(super) async fn take_back(
    worker: &mut Worker<'_>,
    driver: &dyn Driver,
    id: &str,
) -> Result<(), StepError> {
    let connections = worker.context.connections;
    let look = || async { Ok(Vec::from_iter(driver.get(connections, id).await?)) };
    until_gone(worker, driver, look, None).await.map(drop)
}

struct Request {
    id: String,
    at: Instant,
}

async fn until_gone<F>(
    worker: &mut Worker<'_>,
    driver: &dyn Driver,
    look: impl Fn() -> F,
    checks: Option<(&DeletionStep, &DeletionGuard<'_>)>,
) -> Result<Vec<Kept>, StepError>
where
    F: Future<Output = Result<Vec<Observed>, Fault>>,
{
    let StepContext { connections, journal, address, .. } = worker.context;
    // A token from before the deletion would be answered with the deleted resource.
    journal.settle(address);
    let mut spared: Vec<Kept> = Vec::new();
    let mut requests: Vec<Request> = Vec::new();
    loop {
        let mut present = worker.read(&look).await?;
        present.retain(|observed| {
            !observed.is_foreign() && spared.iter().all(|kept| kept.id != observed.id)
        });
        let Some(first) = present.first() else { return Ok(spared) };
        if !worker.context.awaits
            && present.iter().all(|observed| observed.health == Health::Deleting)
        {
            spared.extend(
                present.into_iter().map(|observed| Kept { id: observed.id, keep_reason: None }),
            );
            return Ok(spared);
        }

        let mut is_waiting = true;
        for observed in present.iter().filter(|observed| observed.health != Health::Deleting) {
            let sent: Vec<&Request> =
                requests.iter().filter(|sent| sent.id == observed.id).collect();
            if sent.last().is_some_and(|request| request.at.elapsed() < READ_LAG) {
                continue;
            }
            if sent.len() >= ATTEMPTS {
                let why = observed.health.trouble().unwrap_or("no reason was given");
                return Err(
                    Fault::permanent(format!("{} was not deleted: {why}", observed.id)).into()
                );
            }
            is_waiting = false;
            if let Some((deletion, guard)) = checks
                && let Some(keep_reason) = reconsider(worker, deletion, guard, observed).await?
            {
                spared.push(Kept { id: observed.id.clone(), keep_reason: Some(keep_reason) });
                continue;
            }
            let doing = format!("deleting {}", observed.id);
            match worker.write(&doing, driver.delete(connections, observed)).await {
                Ok(Ok(())) => {
                    requests.push(Request { id: observed.id.clone(), at: Instant::now() })
                }
                Ok(Err(_passing)) => {}
                // A controller or a person may have deleted it since the look, and each API has
                // its own way to say so.
                Err(StepError::Failed(fault)) if fault.class == Class::Permanent => {
                    let stays =
                        |it: &Observed| it.id == observed.id && it.health != Health::Deleting;
                    if worker.read(&look).await?.iter().any(stays) {
                        return Err(fault.into());
                    }
                }
                Err(error) => return Err(error),
            }
        }
        if is_waiting {
            let holdup =
                worker.read(|| async { Ok(driver.holdup(connections, first).await) }).await?;
            let holdup = holdup.map(|why| format!(": {why}")).unwrap_or_default();
            worker.wait(&format!("deleting {}{holdup}", first.id)).await?;
        }
    }
}

/// Data or a neighbour can arrive while the preview is being read, or during the run. If other
/// steps rely on this one, it fails instead of sparing the resource, which holds them back.
async fn reconsider(
    worker: &mut Worker<'_>,
    deletion: &DeletionStep,
    guard: &DeletionGuard<'_>,
    observed: &Observed,
) -> Result<Option<KeepReason>, StepError> {
    let DeletionStep { listing, dependants, is_relied_on, .. } = deletion;
    let in_use = worker.read(|| guard.in_use()).await?;
    if let Some((address, keep_reason)) =
        worker.read(|| guard.first_to_stay(dependants, &in_use)).await?
    {
        let how = format!("{address} needs it, and now has to stay ({})", keep_reason.note());
        return Err(changed_since_preview(&how).into());
    }
    match worker.read(|| guard.about(listing, observed, &in_use)).await? {
        Some(keep_reason) if *is_relied_on => {
            let how = format!("{} now has to stay ({})", observed.id, keep_reason.note());
            Err(changed_since_preview(&how).into())
        }
        Some(keep_reason) => Ok(Some(keep_reason)),
        None => {
            guard.start_deleting(listing.info.id, &observed.id);
            Ok(None)
        }
    }
}
