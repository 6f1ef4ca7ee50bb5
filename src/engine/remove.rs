//! Deletes resources, and waits until they are gone.

use tokio::time::Instant;

use super::approval::changed_since_preview;
use super::doubt::{Doubt, Inspector};
use super::driver::Seen;
use super::removals::{Reach, Removal};
use super::worker::{Halt, Tools, Worker};
use super::{Class, Fault, Health, READ_LAG, Search};

/// How often an accepted deletion is sent before it is taken to have failed.
const ATTEMPTS: usize = 3;

/// Something that is still there.
pub(super) struct Spared {
    pub id: String,
    /// None if it is on its way out and was not waited for.
    pub doubt: Option<Doubt>,
}

/// Carries out one step of a teardown, or one deletion of an apply.
pub(super) async fn remove(
    worker: &mut Worker<'_>,
    removal: &Removal,
    inspector: &Inspector<'_>,
) -> Result<Vec<Spared>, Halt> {
    let Tools { driver, clouds, .. } = worker.tools;
    let Reach::One(previewed) = &removal.reach else {
        return until_gone(
            worker,
            || driver.list(clouds, Search::Full),
            Some((removal, inspector)),
        )
        .await;
    };
    let look = || async { Ok(Vec::from_iter(driver.get(clouds, &previewed.id).await?)) };
    if let Some((evacuation, drain)) =
        removal.evacuation.as_ref().zip(removal.listing.drain.as_ref())
    {
        let has_nodes = |it: &Seen| !it.health.is_terminal();
        if worker.read(&look).await?.iter().any(has_nodes) {
            evacuation.run(worker, &**drain, &previewed.id).await?;
        }
    }
    until_gone(worker, look, Some((removal, inspector))).await
}

/// Deletes what this very step has just made, and so nothing else knows of.
pub(super) async fn take_back(worker: &mut Worker<'_>, id: &str) -> Result<(), Halt> {
    let Tools { driver, clouds, .. } = worker.tools;
    let look = || async { Ok(Vec::from_iter(driver.get(clouds, id).await?)) };
    until_gone(worker, look, None).await.map(drop)
}

struct Request {
    id: String,
    at: Instant,
}

async fn until_gone<F>(
    worker: &mut Worker<'_>,
    look: impl Fn() -> F,
    checks: Option<(&Removal, &Inspector<'_>)>,
) -> Result<Vec<Spared>, Halt>
where
    F: Future<Output = Result<Vec<Seen>, Fault>>,
{
    let Tools { driver, clouds, journal, address, .. } = worker.tools;
    // A token from before the deletion would be answered with the deleted resource.
    journal.settle(address);
    let mut spared: Vec<Spared> = Vec::new();
    let mut requests: Vec<Request> = Vec::new();
    loop {
        let mut present = worker.read(&look).await?;
        present.retain(|seen| !seen.is_foreign() && spared.iter().all(|kept| kept.id != seen.id));
        let Some(first) = present.first() else { return Ok(spared) };
        if !worker.tools.awaits && present.iter().all(|seen| seen.health == Health::Deleting) {
            spared.extend(present.into_iter().map(|seen| Spared { id: seen.id, doubt: None }));
            return Ok(spared);
        }

        let mut is_waiting = true;
        for seen in present.iter().filter(|seen| seen.health != Health::Deleting) {
            let sent: Vec<&Request> = requests.iter().filter(|sent| sent.id == seen.id).collect();
            if sent.last().is_some_and(|request| request.at.elapsed() < READ_LAG) {
                continue;
            }
            if sent.len() >= ATTEMPTS {
                let why = seen.health.trouble().unwrap_or("no reason was given");
                return Err(Fault::permanent(format!("{} was not deleted: {why}", seen.id)).into());
            }
            is_waiting = false;
            if let Some((removal, inspector)) = checks
                && let Some(doubt) = reconsider(worker, removal, inspector, seen).await?
            {
                spared.push(Spared { id: seen.id.clone(), doubt: Some(doubt) });
                continue;
            }
            let doing = format!("deleting {}", seen.id);
            match worker.write(&doing, driver.delete(clouds, seen)).await {
                Ok(Ok(())) => requests.push(Request { id: seen.id.clone(), at: Instant::now() }),
                Ok(Err(_passing)) => {}
                // A controller or a person may have deleted it since the look, and each API has
                // its own way to say so.
                Err(Halt::Failed(fault)) if fault.class == Class::Permanent => {
                    let stays = |it: &Seen| it.id == seen.id && it.health != Health::Deleting;
                    if worker.read(&look).await?.iter().any(stays) {
                        return Err(fault.into());
                    }
                }
                Err(halt) => return Err(halt),
            }
        }
        if is_waiting {
            let holdup = worker.read(|| async { Ok(driver.holdup(clouds, first).await) }).await?;
            let holdup = holdup.map(|why| format!(": {why}")).unwrap_or_default();
            worker.wait(&format!("deleting {}{holdup}", first.id)).await?;
        }
    }
}

/// Data or a neighbour can arrive while the preview is being read, or during the run. If other
/// steps rely on this one, it fails instead of sparing the resource, which holds them back.
async fn reconsider(
    worker: &mut Worker<'_>,
    removal: &Removal,
    inspector: &Inspector<'_>,
    seen: &Seen,
) -> Result<Option<Doubt>, Halt> {
    let Removal { listing, dependants, is_relied_on, .. } = removal;
    let in_use = worker.read(|| inspector.in_use()).await?;
    if let Some((address, doubt)) =
        worker.read(|| inspector.first_to_stay(dependants, &in_use)).await?
    {
        let how = format!("{address} needs it, and now has to stay ({})", doubt.note());
        return Err(changed_since_preview(&how).into());
    }
    match worker.read(|| inspector.about(listing, seen, &in_use)).await? {
        Some(doubt) if *is_relied_on => {
            let how = format!("{} now has to stay ({})", seen.id, doubt.note());
            Err(changed_since_preview(&how).into())
        }
        Some(doubt) => Ok(Some(doubt)),
        None => {
            inspector.condemn(listing.info.label, &seen.id);
            Ok(None)
        }
    }
}
