//! Lets a connection refuse to send once the run has been told to stop. One step's write can be
//! several requests, and the kinds that make them know nothing of the run.

use std::sync::atomic::{AtomicBool, Ordering};

use tokio_util::sync::CancellationToken;

use super::Fault;

/// The run's stop token, and whether it has blocked a request of the current write.
struct Signal {
    stop: CancellationToken,
    has_refused: AtomicBool,
}

tokio::task_local! {
    static SIGNAL: Signal;
}

/// To be called just before each request that changes something.
pub fn may_write() -> Result<(), Fault> {
    let refuses = |signal: &Signal| {
        let is_stopped = signal.stop.is_cancelled();
        signal.has_refused.fetch_or(is_stopped, Ordering::Relaxed);
        is_stopped
    };
    match SIGNAL.try_with(refuses) {
        Ok(true) => Err(Fault::permanent("the run was stopped")),
        Ok(false) | Err(_) => Ok(()),
    }
}

/// None if `write` was cut short between two of its requests.
pub(super) async fn unless_stopped<T>(
    stop: &CancellationToken,
    write: impl Future<Output = T>,
) -> Option<T> {
    let signal = Signal { stop: stop.clone(), has_refused: AtomicBool::new(false) };
    let watched = async {
        let result = write.await;
        (!SIGNAL.with(|signal| signal.has_refused.load(Ordering::Relaxed))).then_some(result)
    };
    SIGNAL.scope(signal, watched).await
}
