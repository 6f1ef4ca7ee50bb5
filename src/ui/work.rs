//! Background tasks (look-ups, plan verification, the run), so that input never waits for a cloud.

use std::future::pending;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::JoinSet;
use tokio::time::{Interval, MissedTickBehavior, interval, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use super::app::Input;
use super::known_cluster;
use super::request::{RunRequest, Verified};
use super::text::Tone;
use crate::answers::Answers;
use crate::engine::{
    ClusterLocation, Events, Fault, Outcome, RetryRequests, TimedEvent, reporting_delays,
};
use crate::run::{self, Prepared};
use crate::targets::ClusterSource;
use crate::targets::lookups::{Lookup, Provider};

/// How often clocks and spinners move during a run.
const TICK: Duration = Duration::from_millis(250);

/// How long calls in flight may take to finish once the screen is gone.
const GRACE: Duration = Duration::from_secs(10);

/// Dropping it aborts every task.
#[derive(Default)]
pub struct Work {
    lookups: JoinSet<Input>,
    verifying: Option<AbortOnDropHandle<Result<Verified, Fault>>>,
    /// Messages about the slow services that the verification is waiting for.
    delays: Option<UnboundedReceiver<String>>,
    /// Includes abandoned verifications, which hold the run lock until they have ended.
    verifiers: TaskTracker,
    prepared: Option<Prepared>,
    running: Option<Running>,
    retries: Option<UnboundedSender<usize>>,
    stop: CancellationToken,
}

struct Running {
    task: AbortOnDropHandle<Outcome>,
    reports: UnboundedReceiver<TimedEvent>,
    since: Instant,
    clock: Interval,
}

impl Work {
    pub fn confirmed(prepared: Prepared) -> Self {
        Self { prepared: Some(prepared), ..Self::default() }
    }

    pub fn find_credentials(&mut self) {
        for provider in Provider::ALL {
            self.lookups
                .spawn(async move { Input::SignedIn(provider, provider.signed_in().await) });
        }
    }

    pub fn look_up(&mut self, lookup: Lookup) {
        self.lookups.spawn(async move {
            let reply = lookup.fetch().await;
            Input::Offers(lookup, reply)
        });
    }

    pub fn search(&mut self, source: ClusterSource) {
        self.lookups
            .spawn(async move { Input::Clusters(source, known_cluster::search(source).await) });
    }

    pub fn read(&mut self, place: ClusterLocation, answers: Arc<Answers>) {
        self.lookups.spawn(async move {
            Input::Overview(place, Box::pin(run::overview(&answers)).await.map(Arc::new))
        });
    }

    pub fn add_to_kubeconfig(&mut self, answers: Arc<Answers>, path: PathBuf) {
        self.lookups.spawn(async move {
            Input::Notice(match known_cluster::add_to_kubeconfig(&answers, &path).await {
                Ok(words) => (Tone::Good, format!("✓ {words}")),
                Err(error) => (Tone::Bad, format!("✗ {error:#}")),
            })
        });
    }

    pub fn verify(&mut self, request: RunRequest) {
        self.release();
        let earlier = std::mem::take(&mut self.verifiers);
        earlier.close();
        let (delayed, delays) = unbounded_channel();
        self.delays = Some(delays);
        self.verifying = Some(AbortOnDropHandle::new(self.verifiers.spawn(async move {
            earlier.wait().await;
            reporting_delays(|words| drop(delayed.send(words)), Box::pin(request.verify())).await
        })));
    }

    pub fn release(&mut self) {
        self.delays = None;
        self.verifying = None;
        self.prepared = None;
    }

    pub fn start(&mut self) {
        let Some(prepared) = self.prepared.take() else { return };
        let ((events, reports), (sender, retries)) = (Events::channel(), RetryRequests::channel());
        self.stop = CancellationToken::new();
        let task = tokio::spawn(prepared.run(events, self.stop.clone(), retries));
        let mut clock = interval(TICK);
        clock.set_missed_tick_behavior(MissedTickBehavior::Skip);
        let task = AbortOnDropHandle::new(task);
        self.running = Some(Running { task, reports, since: Instant::now(), clock });
        self.retries = Some(sender);
    }

    pub fn retry(&self, steps: Vec<usize>) {
        for step in steps {
            self.retries.as_ref().and_then(|sender| sender.send(step).ok());
        }
    }

    pub fn give_up(&mut self) {
        self.retries = None;
    }

    pub fn stop(&self) {
        self.stop.cancel();
    }

    /// Waits until there is something to tell the app. Safe to cancel.
    pub async fn update(&mut self, ticks: bool) -> anyhow::Result<Vec<Input>> {
        tokio::select! {
            Some(found) = self.lookups.join_next() => Ok(vec![found.context("a look-up ended in an internal error")?]),
            Some(reply) = async { Some(self.verifying.as_mut()?.await) } => {
                self.verifying = None;
                let reply = reply.context("checking the account ended in an internal error")?;
                Ok(vec![match reply {
                    Ok(Verified::Ready(it)) => Input::Verified(Ok(self.prepared.insert(*it).plan().clone())),
                    Ok(Verified::Overtaken(cluster)) => Input::Overtaken(cluster),
                    Err(fault) => Input::Verified(Err(fault)),
                }])
            }
            Some(words) = async { self.delays.as_mut()?.recv().await } => Ok(vec![Input::Delayed(words)]),
            update = Running::update(&mut self.running, ticks) => update,
        }
    }

    /// Stops the run, and returns its outcome if it ends in time.
    pub async fn wind_down(&mut self) -> Option<Outcome> {
        self.stop();
        timeout(GRACE, self.running.take()?.task).await.ok()?.ok()
    }
}

impl Running {
    async fn update(this: &mut Option<Self>, ticks: bool) -> anyhow::Result<Vec<Input>> {
        let Some(running) = this else { return pending().await };
        let (first, ended) = tokio::select! {
            Some(report) = running.reports.recv() => (Some(report), None),
            ended = &mut running.task => (None, Some(ended)),
            _ = running.clock.tick(), if ticks => (None, None),
        };
        // A burst of reports is worth one frame.
        let waiting = std::iter::from_fn(|| running.reports.try_recv().ok());
        let mut inputs = vec![Input::Progress(
            first.into_iter().chain(waiting).collect(),
            running.since.elapsed(),
        )];
        if let Some(ended) = ended {
            *this = None;
            let advice = "the run ended in an internal error; applying the same answers resumes it";
            inputs.push(Input::Finished(ended.context(advice)?));
        }
        Ok(inputs)
    }
}
