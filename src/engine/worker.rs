//! The waiting and retrying that every step shares.

use std::time::Duration;

use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::driver::Driver;
use super::retry::jittered;
use super::stop::unless_stopped;
use super::{Address, Class, Clouds, Fault, Horizon, Journal, StepNews, polling, reporting_delays};

/// How long a write is given to show up in reads before its absence is believed.
pub const READ_LAG: Duration = Duration::from_secs(10);

const FIRST_BACKOFF: Duration = Duration::from_millis(100);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);
/// How many looks may share what a step reads only [`recently`](super::recently).
const LOOKS_SHARING: u32 = 4;
/// For a look that began within the step's limit.
const GRACE: Duration = Duration::from_secs(10);
/// Enough for a laptop to find its network again.
const OUTAGE_PATIENCE: Duration = Duration::from_mins(2);
/// Enough to reload credentials a few times. If they are still bad, a person has to act.
const CREDENTIALS_PATIENCE: Duration = Duration::from_secs(2);

/// Why a step ended before its work was done.
#[derive(Debug)]
pub(super) enum Halt {
    Interrupted,
    Failed(Fault),
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        Self::Failed(fault)
    }
}

/// What a step works with.
#[derive(Clone, Copy)]
pub(super) struct Tools<'a> {
    pub address: &'a Address,
    pub driver: &'a dyn Driver,
    pub clouds: &'a Clouds,
    pub journal: &'a Journal,
    /// Whether to stay until the cloud has finished what it was asked for.
    pub awaits: bool,
    pub stop: &'a CancellationToken,
    pub tell: &'a (dyn Fn(StepNews) + Send + Sync),
}

pub(super) struct Worker<'a> {
    pub tools: Tools<'a>,
    limit: Duration,
    started: Instant,
    /// The step's start, or the end of its last write.
    waiting_since: Instant,
    horizon: Horizon,
    backoff: Duration,
    last_said: String,
    /// The class of fault that writes keep meeting, and since when.
    setback: Option<(Class, Instant)>,
    /// The latest of those, which says more than that time has run out.
    last_fault: Option<Fault>,
}

impl<'a> Worker<'a> {
    pub fn new(tools: Tools<'a>, limit: Duration) -> Self {
        let started = Instant::now();
        Self {
            tools,
            limit,
            started,
            waiting_since: started,
            horizon: Horizon::now(),
            backoff: FIRST_BACKOFF,
            last_said: String::new(),
            setback: None,
            last_fault: None,
        }
    }

    pub fn say(&mut self, message: &str) {
        if self.last_said != message {
            message.clone_into(&mut self.last_said);
            (self.tools.tell)(StepNews::Progress { message: message.to_owned() });
        }
    }

    /// Pauses before the next look.
    pub async fn wait(&mut self, because: &str) -> Result<(), Halt> {
        self.say(because);
        self.poll(self.waiting_since.elapsed()).await
    }

    /// Pauses between attempts that are writes themselves, and so never slow down on their own.
    pub async fn wait_longer(&mut self, because: &str) -> Result<(), Halt> {
        self.say(because);
        self.poll(self.started.elapsed()).await
    }

    /// Reads until it works, or until the fault has lasted too long to be a passing one.
    pub async fn read<T, F>(&mut self, read: impl Fn() -> F) -> Result<T, Halt>
    where
        F: Future<Output = Result<T, Fault>>,
    {
        let mut setback = None;
        loop {
            let reply = timeout(self.time_left().saturating_add(GRACE), self.horizon.over(read()));
            let reply = self.reporting_delays(self.tools.stop.run_until_cancelled(reply)).await;
            match reply.ok_or(Halt::Interrupted)?.map_err(|_| self.overdue())? {
                Ok(value) => return Ok(value),
                Err(fault) => {
                    let since = lasting_since(&mut setback, fault.class);
                    self.back_off(fault, since).await?;
                }
            }
        }
    }

    /// Makes one write, of which no request is abandoned once sent. A fault that may pass comes back as
    /// its class, after a pause, for the caller to look again before it writes again.
    pub async fn write<T>(
        &mut self,
        doing: &str,
        write: impl Future<Output = Result<T, Fault>>,
    ) -> Result<Result<T, Class>, Halt> {
        let Tools { driver, clouds, stop, .. } = self.tools;
        let turn = timeout(self.time_left(), clouds.turn_at(driver.info().service));
        let turn = stop.run_until_cancelled(turn).await.filter(|_| !stop.is_cancelled());
        let turn = turn.ok_or(Halt::Interrupted)?.ok().filter(|_| !self.time_left().is_zero());
        let turn = turn.ok_or_else(|| self.last_fault.take().unwrap_or_else(|| self.overdue()))?;
        if self.setback.is_none() {
            self.say(doing);
        }
        let result = self.reporting_delays(unless_stopped(stop, write)).await;
        let result = result.ok_or(Halt::Interrupted)?;
        drop(turn);
        (self.waiting_since, self.horizon) = (Instant::now(), Horizon::now());
        match result {
            Ok(value) => {
                (self.setback, self.last_fault) = (None, None);
                self.backoff = FIRST_BACKOFF;
                Ok(Ok(value))
            }
            Err(fault) => {
                let class = self.last_fault.insert(fault.clone()).class;
                let since = lasting_since(&mut self.setback, class);
                self.back_off(fault, since).await?;
                Ok(Err(class))
            }
        }
    }

    async fn back_off(&mut self, fault: Fault, since: Instant) -> Result<(), Halt> {
        let patience = match fault.class {
            Class::Throttled => self.limit,
            Class::NotYet(patience) => patience,
            Class::Uncertain | Class::Unreachable => OUTAGE_PATIENCE,
            Class::Credentials => CREDENTIALS_PATIENCE,
            Class::Denied | Class::Permanent => Duration::ZERO,
        };
        // Nor is it worth waiting out a pause that ends after the limit.
        let asked_for = fault.pause;
        if since.elapsed() >= patience || asked_for >= self.time_left() {
            return Err(fault.into());
        }
        if self.last_said != fault.message {
            self.last_said.clone_from(&fault.message);
            (self.tools.tell)(StepNews::Retrying { error: fault });
        }
        let pause = jittered(self.backoff).max(asked_for);
        self.backoff = self.backoff.mul_f64(1.5).min(LONGEST_BACKOFF);
        self.rest_until(Instant::now() + pause).await?;
        self.horizon = Horizon::now();
        Ok(())
    }

    async fn poll(&mut self, waited: Duration) -> Result<(), Halt> {
        let pause = polling::pause(waited, self.tools.driver.info().service.usual_poll);
        let fresh = polling::end_of(pause);
        self.rest_until(fresh).await?;
        let oldest = fresh.checked_sub(pause * (LOOKS_SHARING - 1)).unwrap_or(fresh);
        self.horizon = Horizon { fresh, recent: oldest.max(self.waiting_since) };
        Ok(())
    }

    async fn rest_until(&self, end: Instant) -> Result<(), Halt> {
        if self.time_left().is_zero() {
            return Err(self.overdue().into());
        }
        self.tools.stop.run_until_cancelled(sleep_until(end)).await.ok_or(Halt::Interrupted)
    }

    async fn reporting_delays<T>(&mut self, call: impl Future<Output = T>) -> T {
        reporting_delays(|message| self.say(&message), Box::pin(call)).await
    }

    fn time_left(&self) -> Duration {
        self.limit.saturating_sub(self.started.elapsed())
    }

    fn overdue(&self) -> Fault {
        let limit = jiff::SignedDuration::try_from(self.limit).unwrap_or_default();
        let doing = if self.last_said.is_empty() { "waiting for a reply" } else { &self.last_said };
        Fault::permanent(format!("not done after {limit:#}: {doing}"))
            .advise("nothing is lost: run the same command to go on waiting")
    }
}

/// Since when faults have been of this class. Each class has its own patience, from its own start.
fn lasting_since(setback: &mut Option<(Class, Instant)>, class: Class) -> Instant {
    // Throttling between two refusals does not make the second a new one.
    let earlier = setback.filter(|(earlier, _)| *earlier == class || class == Class::Throttled);
    setback.insert(earlier.unwrap_or((class, Instant::now()))).1
}
