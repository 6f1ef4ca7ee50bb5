//! Taking the lock, renewing it during a run, and giving it back.

use std::convert::Infallible;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::planning::{IF_FORBIDDEN, is_refusal};
use super::{Contents, NotStarted, Record, RecordDocument};
use crate::answers::Portable;
use crate::engine::{
    Fault, FaultClass, Holder, Item, LastRun, PendingReply, Purpose, RunLock, jittered,
};
use crate::providers::record_store::{Acquisition, RecordStore, Tenure};

const RENEWAL_INTERVAL: Duration = Duration::from_secs(20);
const RETRY_PAUSE: Duration = Duration::from_secs(2);
/// How long a throttled or failing store is tried. Unlike a step, nothing is half done meanwhile.
const PATIENCE: Duration = Duration::from_secs(30);

/// The lock, held by this run.
pub(in crate::run) struct Lease {
    store: Arc<dyn RecordStore>,
    run: String,
    /// What this run saved. None if it left a newer keelup's document as it was.
    document: Option<RecordDocument>,
    /// When the last successful renewal was sent.
    renewed: Mutex<Moment>,
}

/// The monotonic clock stands still while a laptop sleeps, and the wall clock can be set back.
#[derive(Clone, Copy)]
struct Moment(Instant, SystemTime);

impl Moment {
    fn now() -> Self {
        Self(Instant::now(), SystemTime::now())
    }

    fn elapsed(self) -> Duration {
        self.0.elapsed().max(self.1.elapsed().unwrap_or_default())
    }
}

impl Record {
    /// Takes the lock and saves the answers, unless another run has saved its own since the read.
    pub async fn lock(
        &self,
        holder: &Holder,
        local: &RunLock,
        purpose: Purpose,
        given: &Portable,
    ) -> Result<Lease, NotStarted> {
        let dead = local.unreleased();
        local.note_run(&holder.run)?;
        let acquisition = with_retries(|| self.store.acquire(holder, &dead)).await;
        if let Acquisition::HeldBy(other) = acquisition.map_err(cannot_lock)? {
            return Err(NotStarted::held_by(&other));
        }
        let (store, run) = (Arc::clone(&self.store), holder.run.clone());
        let mut lease = Lease { store, run, document: None, renewed: Moment::now().into() };
        match self.begin(&mut lease, holder, purpose, given).await {
            Ok(()) => Ok(lease),
            Err(reason) => {
                lease.release(local).await.ok();
                Err(reason)
            }
        }
    }

    /// For a store that policy keeps from being completed, and so from being locked.
    pub async fn delete_if_unfinished(&self, holder: &Holder) {
        if self.stored().is_some_and(|it| it.document.is_none()) {
            with_retries(|| self.store.delete(&holder.run)).await.ok();
        }
    }

    async fn begin(
        &self,
        lease: &mut Lease,
        holder: &Holder,
        purpose: Purpose,
        given: &Portable,
    ) -> Result<(), NotStarted> {
        let now = with_retries(|| self.store.read()).await?.unwrap_or_default();
        if now.document.as_ref() != self.stored().and_then(|it| it.document.as_ref()) {
            // A destroy came between, and taking the lock has created the store again.
            if now.document.is_none() {
                with_retries(|| self.store.delete(&holder.run)).await?;
            }
            return Err(NotStarted::Outdated);
        }
        let answers = match (purpose, self.contents()) {
            (_, Contents::Newer) => return Ok(lease.renew().await?),
            // A destroy may have been given less than the cluster was built from.
            (Purpose::Destroy, Contents::Readable(last)) => last.answers,
            _ => given.for_record(),
        };
        let Holder { who, host, command, .. } = holder.clone();
        let (at, keelup) = (now.holder.and_then(|it| it.since), env!("CARGO_PKG_VERSION").into());
        let last_run = LastRun { command, who, host, at, keelup };
        lease.document = Some(RecordDocument::new(&holder.run, last_run, answers));
        lease.save().await.map_err(cannot_lock)?;
        // Creating the store may have taken a good part of the first lease.
        if lease.age() >= RENEWAL_INTERVAL {
            lease.renew().await?;
        }
        Ok(())
    }
}

fn cannot_lock(fault: Fault) -> Fault {
    let message =
        format!("{}, so the cluster cannot be locked", fault.message.trim_end_matches('.'));
    let fault = Fault { message, ..fault };
    if is_refusal(&fault) { fault.advise(IF_FORBIDDEN) } else { fault }
}

fn still_held(tenure: Tenure) -> Result<(), Fault> {
    match tenure {
        Tenure::Held => Ok(()),
        Tenure::Lost => Err(Fault::permanent("the lock was ended, or taken by another run")),
    }
}

impl Lease {
    fn age(&self) -> Duration {
        self.renewed.lock().unwrap_or_else(PoisonError::into_inner).elapsed()
    }

    async fn save(&self) -> Result<(), Fault> {
        let Some(document) = &self.document else { return Ok(()) };
        let text = serde_json::to_string(document)?;
        still_held(with_retries(|| self.store.save(&self.run, &text)).await?)
    }

    async fn try_renewal(&self) -> Result<Tenure, Fault> {
        let sent = Moment::now();
        let tenure = self.store.renew(&self.run).await?;
        if tenure == Tenure::Held {
            *self.renewed.lock().unwrap_or_else(PoisonError::into_inner) = sent;
        }
        Ok(tenure)
    }

    async fn renew(&self) -> Result<(), Fault> {
        still_held(with_retries(|| self.try_renewal()).await?)
    }

    /// Runs `work` while renewing the lease. If that fails for too long, `stop` is cancelled, with
    /// a third of the lease left for the writes in flight, and the reason is returned.
    pub async fn during<T>(
        &self,
        stop: &CancellationToken,
        work: impl Future<Output = T>,
    ) -> (T, Option<Fault>) {
        let limit = self.store.lease() * 2 / 3;
        let (last_fault, lost) = (Mutex::new(None), CancellationToken::new());
        let note = |fault| *last_fault.lock().unwrap_or_else(PoisonError::into_inner) = fault;
        let renewals = async {
            let mut pause = RENEWAL_INTERVAL.saturating_sub(self.age());
            while !lost.is_cancelled() {
                sleep(pause).await;
                let reply = self.try_renewal().await;
                if reply == Ok(Tenure::Lost) {
                    lost.cancel();
                }
                pause = if reply.is_ok() { RENEWAL_INTERVAL } else { RETRY_PAUSE };
                note(reply.and_then(still_held).err());
            }
            std::future::pending::<Infallible>().await
        };
        // Wakes the task even while a renewal and every step are waiting for replies.
        let deadlines = async {
            while !lost.is_cancelled() {
                sleep(limit.saturating_sub(self.age()).max(Duration::from_millis(100))).await;
            }
            std::future::pending::<Infallible>().await
        };
        // Checked before every poll, so that no step runs first when a laptop wakes up.
        let mut work = pin!(work);
        let guarded = poll_fn(|context| {
            if self.age() >= limit || lost.is_cancelled() {
                lost.cancel();
                stop.cancel();
            }
            work.as_mut().poll(context)
        });
        let result = tokio::select! {
            biased;
            never = renewals => match never {},
            never = deadlines => match never {},
            result = guarded => result,
        };
        let fault = lost.is_cancelled().then(|| {
            let fault = last_fault.into_inner().unwrap_or_else(PoisonError::into_inner);
            let cause = fault.map_or("no reply came in time".to_owned(), |it| it.to_string());
            Fault::permanent(format!("the lock could not be renewed, so the run stopped: {cause}"))
                .advise("run the same command, which waits for any other run with --lock-timeout")
        });
        (result, fault)
    }

    pub async fn release(self, local: &RunLock) -> Result<(), Fault> {
        with_retries(|| self.store.release(&self.run)).await?;
        local.forget_runs();
        Ok(())
    }

    /// After a destroy that left something, so that `list` and `--cluster` still find the cluster.
    pub async fn release_keeping(mut self, kept: &[Item], local: &RunLock) -> Result<(), Fault> {
        self.document = self.document.take().map(|it| it.keeping(kept));
        let saved = self.save().await;
        self.release(local).await.and(saved)
    }

    pub async fn delete(self, local: &RunLock) -> Result<(), Fault> {
        match with_retries(|| self.store.delete(&self.run)).await {
            Ok(()) => local.forget_runs(),
            Err(fault) => return self.release(local).await.and(Err(fault)),
        }
        Ok(())
    }
}

pub(super) async fn with_retries<T, F>(call: impl Fn() -> F) -> Result<T, Fault>
where
    F: Future<Output = Result<T, Fault>>,
{
    let _pending = PendingReply::from("the cluster's record");
    let (started, mut backoff) = (Instant::now(), Duration::from_millis(50));
    loop {
        let fault = match call().await {
            Ok(value) => return Ok(value),
            Err(fault) => fault,
        };
        let limit = match fault.class {
            FaultClass::NotYet(limit) => limit.min(Duration::from_mins(10)),
            FaultClass::Throttled | FaultClass::Uncertain | FaultClass::Unreachable => {
                PATIENCE + fault.pause
            }
            FaultClass::Credentials => RETRY_PAUSE,
            FaultClass::Denied | FaultClass::Withheld | FaultClass::Permanent => Duration::ZERO,
        };
        if started.elapsed() >= limit {
            return Err(fault);
        }
        sleep(jittered(backoff).max(fault.pause)).await;
        backoff = RETRY_PAUSE.min(backoff * 2);
    }
}
