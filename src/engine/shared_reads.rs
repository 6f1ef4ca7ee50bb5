//! Lets concurrent reads of the same thing share one API call.
//!
//! A reply is reused only if its call began at or after the reader's [`ReadCutoff`]: the start of a
//! preview, or of one poll of a step. With no cutoff, as in a write, every read is a new call.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::time::Instant;

use super::Fault;
use super::retry::is_retried;

/// The earliest time at which a call may have begun for its reply to be reused.
#[derive(Debug, Clone, Copy)]
pub struct ReadCutoff {
    pub(super) fresh: Instant,
    /// For [`recently`].
    pub(super) recent: Instant,
}

tokio::task_local! {
    static CUTOFF: ReadCutoff;
}

impl ReadCutoff {
    pub fn now() -> Self {
        let now = Instant::now();
        Self { fresh: now, recent: now }
    }

    pub fn over<F: Future>(self, reads: F) -> impl Future<Output = F::Output> {
        CUTOFF.scope(self, reads)
    }

    fn current() -> Self {
        CUTOFF.try_with(|it| *it).unwrap_or_else(|_| Self::now())
    }
}

/// For data that need not be read at every poll. The reply is still newer than the step's last
/// write.
pub async fn recently<T>(reads: impl Future<Output = T>) -> T {
    let recent = ReadCutoff::current().recent;
    ReadCutoff { fresh: recent, recent }.over(reads).await
}

/// The latest reply, and when its call began.
type Latest<T> = Arc<tokio::sync::Mutex<Option<(Instant, Result<T, Fault>)>>>;

/// A cache of the latest reply for each key, subject to the reader's [`ReadCutoff`].
pub struct SharedReads<T>(Mutex<HashMap<String, Latest<T>>>);

impl<T> Default for SharedReads<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> SharedReads<T> {
    pub async fn get(
        &self,
        key: &str,
        read: impl Future<Output = Result<T, Fault>>,
    ) -> Result<T, Fault> {
        let cutoff = ReadCutoff::current().fresh;
        let latest = Arc::clone(self.all().entry(key.to_owned()).or_default());
        let mut latest = latest.lock().await;
        if let Some((_, reply)) = latest.as_ref().filter(|(began, _)| *began >= cutoff) {
            return reply.clone();
        }
        let (began, reply) = (Instant::now(), Box::pin(read).await);
        // A fault is shared only once its retries are used up.
        if reply.is_ok() || !is_retried() {
            *latest = Some((began, reply.clone()));
        }
        reply
    }

    /// Clears the cache. Call it after a write, which may have changed any reply.
    pub fn forget(&self) {
        self.all().clear();
    }

    fn all(&self) -> MutexGuard<'_, HashMap<String, Latest<T>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_reply_serves_only_those_who_were_already_looking() {
        let (reads, early) = (SharedReads::default(), ReadCutoff::now());
        let read = async |value| reads.get("key", async { Ok(value) }).await.unwrap();
        assert_eq!((early.over(read(1)).await, early.over(read(2)).await), (1, 1));

        tokio::time::advance(Duration::from_millis(1)).await;
        assert_eq!(ReadCutoff::now().over(read(3)).await, 3);
        reads.forget();
        assert_eq!(early.over(read(4)).await, 4);
    }

    #[tokio::test(start_paused = true)]
    async fn a_retry_is_not_answered_with_the_fault_that_caused_it() {
        let (reads, calls) = (SharedReads::default(), std::cell::Cell::new(0));
        let read = || {
            reads.get("key", async {
                let busy = Fault::new(crate::engine::FaultClass::Throttled, "slow down");
                if calls.replace(1) == 0 { Err(busy) } else { Ok(()) }
            })
        };
        assert!(ReadCutoff::now().over(crate::engine::retry_read("outer", read)).await.is_ok());
    }
}
