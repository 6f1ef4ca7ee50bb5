//! Decides when a transitional state, such as `CREATING`, ends.
//!
//! It ends when its time is up and a client polls. So even with no delays, a client that does
//! not wait gets the real error, while one that waits loses no time.

use std::time::{Duration, Instant};

use super::aws::Account;

/// How long an overdue state lasts if no client polls it.
const UNWATCHED_GRACE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
pub struct Timer {
    started: Instant,
    length: Duration,
}

impl Timer {
    pub fn start(account: &Account, real_seconds: u32) -> Self {
        Self::lasting(account.settings().paced(real_seconds))
    }

    pub fn lasting(length: Duration) -> Self {
        Self { started: Instant::now(), length }
    }

    pub fn is_over(self, is_watched: bool) -> bool {
        let grace = if is_watched { Duration::ZERO } else { UNWATCHED_GRACE };
        self.started.elapsed() >= self.length + grace
    }

    pub fn is_half_over(self) -> bool {
        self.share_passed() >= 0.5
    }

    /// From 0 to 1.
    pub fn share_passed(self) -> f64 {
        self.started.elapsed().div_duration_f64(self.length).min(1.0)
    }
}
