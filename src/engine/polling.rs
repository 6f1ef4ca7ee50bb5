//! The poll intervals of a waiting step.

use std::sync::LazyLock;
use std::time::Duration;

use tokio::time::Instant;

/// How long a write may take to appear in reads (eventual consistency).
pub const READ_LAG: Duration = Duration::from_secs(10);

/// Every pause is this times a power of two, and ends on a multiple of itself. So steps that wait
/// side by side wake together, and can share their reads.
const SHORTEST: Duration = Duration::from_micros(78_125);
const LONGEST: Duration = Duration::from_secs(20);
/// Beyond the service's usual interval, polling adds at most this fraction to a wait.
const LATENESS: f64 = 0.025;

static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);

/// The next poll interval after waiting `waited`, for a service whose usual interval is `usual`.
pub(super) fn pause(waited: Duration, usual: Duration) -> Duration {
    let most = (waited / 2).min(usual).max(waited.mul_f64(LATENESS)).min(LONGEST);
    let pauses = std::iter::successors(Some(SHORTEST), |it| Some(*it * 2));
    pauses.take_while(|it| *it <= most).last().unwrap_or(SHORTEST)
}

pub(super) fn end_of(pause: Duration) -> Instant {
    let (epoch, now) = (*EPOCH, Instant::now());
    now + pause - Duration::from_nanos_u128(now.duration_since(epoch).as_nanos() % pause.as_nanos())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_grow_with_the_wait() {
        let after =
            |seconds| pause(Duration::from_secs(seconds), Duration::from_secs(5)).as_millis();
        assert_eq!([0, 1, 10, 300, 400, 7200].map(after), [78, 312, 5000, 5000, 10_000, 20_000]);
    }
}
