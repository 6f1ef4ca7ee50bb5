//! The record that each cluster has in its own cloud: the last applied answers, and a lock.
//!
//! ```text
//! read ─▶ plan ─▶ approve ─▶ take the lock ─▶ unchanged since? ─▶ save ─▶ run ─▶ release or delete
//! ```

mod document;
mod lease;
mod planning;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use uuid::Uuid;

use super::session::Session;
use crate::answers::Answers;
use crate::engine::{Fault, Holder};
use crate::providers::record_store::{RecordStore, Stored};
use crate::targets;
pub use document::{Contents, RecordDocument};
pub(super) use lease::Lease;
pub(super) use planning::{is_refusal, offline, without_lock};

/// Why a run did not get as far as its first write.
#[derive(Debug)]
pub enum NotStarted {
    /// Another run has the lock.
    Locked(Fault),
    /// Another run came between the preview and the lock.
    Outdated,
    Failed(Fault),
}

impl NotStarted {
    pub(super) fn held_by(holder: &Holder) -> Self {
        let advice = "add --lock-timeout 30m to wait for it. If that run is dead, its lock ends \
                      within 90 seconds, or at once with `keelup unlock`";
        Self::Locked(Fault::permanent(format!("the cluster is locked by {holder}")).advise(advice))
    }
}

impl From<Fault> for NotStarted {
    fn from(fault: Fault) -> Self {
        Self::Failed(fault)
    }
}

impl From<NotStarted> for Fault {
    fn from(reason: NotStarted) -> Self {
        match reason {
            NotStarted::Locked(fault) | NotStarted::Failed(fault) => fault,
            NotStarted::Outdated => {
                Self::permanent("another run changed the cluster after this preview was made")
                    .advise("run the same command for a new preview")
            }
        }
    }
}

/// A cluster's record, as it was before the plan was made.
pub(super) struct Record {
    store: Arc<dyn RecordStore>,
    seen: Result<Option<Stored>, Fault>,
}

impl Record {
    pub async fn read(session: &Session) -> Result<Self, Fault> {
        let store: Arc<dyn RecordStore> =
            targets::record::store(&session.answers, &session.connections)?.into();
        Ok(Self { seen: store.read().await, store })
    }

    fn stored(&self) -> Option<&Stored> {
        self.seen.as_ref().ok()?.as_ref()
    }

    pub fn holder(&self) -> Option<&Holder> {
        self.stored()?.holder.as_ref()
    }

    pub fn contents(&self) -> Contents {
        Contents::of(self.stored())
    }
}

/// This run, as others will see it.
pub(super) fn this_run(command: &str, caller: Option<String>) -> Holder {
    let user = || std::env::var("USER").unwrap_or_else(|_| "an unnamed user".to_owned());
    Holder {
        run: Uuid::new_v4().to_string(),
        who: caller.unwrap_or_else(user),
        host: rustix::system::uname().nodename().to_string_lossy().into_owned(),
        command: command.to_owned(),
        since: None,
    }
}

/// A cluster's lock, for `keelup unlock`.
pub struct HeldLock {
    store: Arc<dyn RecordStore>,
    pub holder: Holder,
}

impl HeldLock {
    /// None if the lock is free.
    pub async fn of(answers: &Answers) -> Result<Option<Self>, Fault> {
        let Record { store, seen } = Record::read(&Session::open(answers).await?).await?;
        Ok(seen?.and_then(|it| it.holder).map(|holder| Self { store, holder }))
    }

    /// Does nothing if another run has taken the lock since.
    pub async fn release(&self) -> Result<(), Fault> {
        lease::with_retries(|| self.store.release(&self.holder.run)).await
    }
}
