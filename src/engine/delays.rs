//! Reports which service keelup is waiting for, once a reply has taken several seconds.

use std::pin::pin;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use tokio::time::{Instant, sleep};

const SLOW: Duration = Duration::from_secs(5);

/// A service's name, and when the call to it began.
type Wait = (String, Instant);
type Waits = Arc<Mutex<Vec<Weak<Wait>>>>;

tokio::task_local! {
    static WAITS: Waits;
}

/// Held for as long as a reply is awaited.
#[derive(Debug)]
pub struct PendingReply {
    _wait: Arc<Wait>,
}

impl From<&str> for PendingReply {
    fn from(service: &str) -> Self {
        let wait = Arc::new((service.to_owned(), Instant::now()));
        let note = |all: &Waits| {
            all.lock().unwrap_or_else(PoisonError::into_inner).push(Arc::downgrade(&wait))
        };
        WAITS.try_with(note).ok();
        Self { _wait: wait }
    }
}

/// Runs `work`, and reports each slow service once.
pub async fn reporting_delays<T>(mut tell: impl FnMut(String), work: impl Future<Output = T>) -> T {
    let (waits, mut told) = (Waits::default(), Vec::new());
    let mut work = pin!(WAITS.scope(Arc::clone(&waits), work));
    loop {
        tokio::select! {
            result = &mut work => return result,
            () = sleep(Duration::from_secs(1)) => {}
        }
        if let Some(service) = slowest(&waits).filter(|it| !told.contains(it)) {
            tell(format!("still waiting for {service}"));
            told.push(service);
        }
    }
}

/// If a call is waiting for a sign-in, the sign-in started later and is the cause.
fn slowest(waits: &Waits) -> Option<String> {
    let mut waits = waits.lock().unwrap_or_else(PoisonError::into_inner);
    waits.retain(|it| it.strong_count() > 0);
    let mut pending = waits.iter().filter_map(Weak::upgrade);
    pending.rfind(|it| it.1.elapsed() >= SLOW).map(|it| it.0.clone())
}
