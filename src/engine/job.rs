//! Turns an approved change set into steps, and runs them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use indexmap::IndexMap;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::approval::Approved;

use super::changes::{ApplyMethod, ApplyStep};
use super::converge::Converge;
use super::delete::{Kept, remove};
use super::deletion::{DeletionScope, DeletionStep};
use super::deletion_guard::DeletionGuard;
use super::reference::{self, Known};
use super::scheduler::{self, RetryRequests, State, Task, Underway};
use super::wait::ErasedWait;

use super::worker::{StepContext, StepError, Worker};
use super::{
    Action, Address, ChangeSet, Connections, Event, Events, Failure, Fault, FaultClass, Item,
    Journal, KindInfo, Neighbours, Outcome, Outputs, Readiness, Status, StepInfo, StepUpdate,
    WaitPolicy,
};

/// The steps of an approved [`ChangeSet`], ready to run.
pub struct Job<'a> {
    steps: Vec<Step>,
    connections: &'a Connections,
    journal: &'a Journal,
    /// Overrides each kind's step timeout.
    step_limit: Option<Duration>,
    guard: DeletionGuard<'a>,
    is_first_run: bool,
    /// The kinds that could not be listed. They fail the run even if every step succeeds.
    unlisted: Vec<Failure>,
    results: Mutex<Results>,
}

struct Step {
    work: Work,
    task: Task,
}

/// What one step does.
enum Work {
    Build(Box<ApplyStep>),
    Remove(Box<DeletionStep>),
}

/// What the steps have produced so far.
#[derive(Default)]
struct Results {
    known: Known,
    kept: Vec<Item>,
    /// By step, in the order in which they happened.
    failures: IndexMap<usize, Failure>,
}

impl Work {
    fn subject(&self) -> (&Address, &KindInfo) {
        match self {
            Self::Build(build) => (&build.resource.address, &build.resource.kind),
            Self::Remove(deletion) => (&deletion.address, &deletion.listing.info),
        }
    }

    fn wait_policy(&self) -> WaitPolicy {
        match self {
            Self::Build(build) => build.resource.wait_policy,
            Self::Remove(deletion) => deletion.listing.deletion,
        }
    }

    fn action(&self) -> Action {
        match self {
            Self::Remove(deletion) if deletion.listing.only_tags => Action::Update,
            Self::Remove(_) => Action::Delete,
            Self::Build(build) => match build.approved {
                Approved::Create | Approved::Unread => Action::Create,
                Approved::Update { .. } | Approved::Settle { .. } => Action::Update,
                Approved::Wait { .. } | Approved::Nothing => Action::Wait,
            },
        }
    }
}

impl<'a> Job<'a> {
    pub fn new(
        set: ChangeSet,
        connections: &'a Connections,
        neighbours: &'a dyn Neighbours,
        journal: &'a Journal,
        step_limit: Option<Duration>,
    ) -> Self {
        let results =
            Mutex::new(Results { known: set.known, kept: set.kept, failures: IndexMap::new() });
        let guard = DeletionGuard::new(connections, neighbours, set.delete_data.clone());
        let (is_first_run, unlisted) = (set.is_first_run, set.unlisted);
        let mut job = Self {
            steps: Vec::new(),
            connections,
            journal,
            step_limit,
            guard,
            is_first_run,
            unlisted,
            results,
        };
        job.add_deletions(set.first);
        job.add_builds(set.builds);
        job.add_deletions(set.last);
        job
    }

    /// Each deletion waits for all earlier phases, and for the kinds that must be deleted before
    /// it.
    fn add_deletions(&mut self, deletions: Vec<DeletionStep>) {
        let phase_start = self.steps.len();
        for deletion in deletions {
            let holds = |index: &usize| {
                let (_, other) = self.steps[*index].work.subject();
                *index < phase_start || deletion.listing.after.contains(&other.id)
            };
            let needs = (0..self.steps.len()).filter(holds).collect();
            self.add(Work::Remove(Box::new(deletion)), needs, Vec::new());
        }
    }

    fn add_builds(&mut self, builds: Vec<ApplyStep>) {
        let phase_start = self.steps.len();
        // A resource without a step passes on the steps that it would have waited for.
        let mut steps_of = BTreeMap::<Address, BTreeSet<usize>>::new();
        for build in builds {
            let gather = |addresses: &BTreeSet<Address>| -> BTreeSet<usize> {
                addresses
                    .iter()
                    .filter_map(|input| steps_of.get(input))
                    .flatten()
                    .copied()
                    .collect()
            };
            let (needs, underway) =
                (gather(&build.resource.inputs), gather(&build.resource.underway));
            let address = build.resource.address.clone();
            if build.approved == Approved::Nothing {
                steps_of.insert(address, needs);
            } else {
                steps_of.insert(address, BTreeSet::from([self.steps.len()]));
                let needs = (0..phase_start).chain(needs).collect();
                self.add(Work::Build(Box::new(build)), needs, underway.into_iter().collect());
            }
        }
    }

    fn add(&mut self, work: Work, needs: Vec<usize>, needs_underway: Vec<usize>) {
        let kind = work.subject().1;
        let task = Task { needs, needs_underway, exclusive: kind.exclusive, typical: kind.typical };
        self.steps.push(Step { work, task });
    }

    pub fn steps(&self) -> Vec<StepInfo> {
        let info = |Step { work, task }: &Step| StepInfo {
            address: work.subject().0.clone(),
            action: work.action(),
            kind: work.subject().1.id,
            needs: task.needs.clone(),
            needs_started: task.needs_underway.clone(),
            typical_seconds: task.typical.as_secs(),
        };
        self.steps.iter().map(info).collect()
    }

    /// Runs the steps, and returns the outcome with the outputs of every resource that is there.
    pub async fn run(
        self,
        events: &Events,
        interrupt: &CancellationToken,
        retries: RetryRequests,
    ) -> (Outcome, BTreeMap<Address, Outputs>) {
        let stop = interrupt.child_token();
        let tasks: Vec<Task> = self.steps.iter().map(|step| step.task.clone()).collect();
        // An interactive user can sign in again and retry, so the run stays open for that.
        let signed_out = if retries.may_come() { CancellationToken::new() } else { stop.clone() };
        let perform = |index, underway| self.perform(index, underway, events, &stop, &signed_out);
        let states = scheduler::run(&tasks, &stop, retries, perform).await;
        for index in (0..states.len()).filter(|index| states[*index] == State::NotStarted) {
            self.tell(events, index, StepUpdate::Skipped);
        }
        let Results { known, kept, failures } = std::mem::take(&mut *self.results());
        let failures: Vec<Failure> = failures.into_values().chain(self.unlisted).collect();
        let status =
            match states.iter().all(|state| *state == State::Succeeded) && failures.is_empty() {
                true => Status::Done,
                false if interrupt.is_cancelled() => Status::Interrupted,
                false => Status::Failed,
            };
        (Outcome { kept, ..Outcome::new(status, failures) }, known)
    }

    async fn perform(
        &self,
        index: usize,
        underway: Underway,
        events: &Events,
        stop: &CancellationToken,
        signed_out: &CancellationToken,
    ) -> bool {
        let work = &self.steps[index].work;
        let (address, kind) = work.subject();
        let tell = |update| self.tell(events, index, update);
        let (connections, journal) = (self.connections, self.journal);
        let WaitPolicy { limit, unawaited, optional, propagation_delay } = work.wait_policy();
        let context = StepContext {
            address,
            awaits: !unawaited,
            service: kind.service,
            connections,
            journal,
            stop,
            tell: &tell,
        };
        let worker = Worker::new(context, self.step_limit.or(limit).unwrap_or(kind.limit));
        self.results().failures.shift_remove(&index);
        tell(StepUpdate::Started);
        let result = match work {
            Work::Build(build) => self.build(build, worker, &underway).await,
            Work::Remove(deletion) => self.remove(deletion, worker).await,
        };
        let result = match result {
            Err(StepError::Failed(fault)) if optional && fault.class == FaultClass::Permanent => {
                tell(StepUpdate::Warning {
                    message: format!("continuing despite an error: {fault}"),
                });
                Ok(())
            }
            result => result,
        };
        let succeeded = result.is_ok();
        if succeeded && work.action() == Action::Create && !propagation_delay.is_zero() {
            tell(StepUpdate::Progress { message: "waiting for it to propagate".to_owned() });
            stop.run_until_cancelled(sleep(propagation_delay)).await;
        }
        tell(match result {
            Ok(()) => StepUpdate::Done,
            Err(StepError::Interrupted) => StepUpdate::Interrupted,
            Err(StepError::Failed(mut error)) => {
                // Every other step would only meet the same fault.
                if error.class == FaultClass::Credentials {
                    signed_out.cancel();
                }
                error.advice.get_or_insert_with(|| "fix the cause and run the same command".into());
                let failure = Failure { address: address.clone(), error: error.clone() };
                self.results().failures.insert(index, failure);
                StepUpdate::Failed { error }
            }
        });
        succeeded
    }

    async fn build(
        &self,
        build: &ApplyStep,
        mut worker: Worker<'_>,
        underway: &Underway,
    ) -> Result<(), StepError> {
        let (driver, starts_as) = match &build.method {
            ApplyMethod::Converge { driver, starts_as } => (&**driver, starts_as),
            ApplyMethod::Wait(wait) => {
                let outputs = wait_until_ready(&mut worker, &**wait).await?;
                self.results().known.insert(build.resource.address.clone(), outputs);
                return Ok(());
            }
        };
        let spec = reference::resolve(&build.resource.spec, &self.results().known);
        if let Some(source) = reference::sources(&spec).first() {
            return Err(Fault::permanent(format!(
                "{source} is missing an output that this resource requires"
            ))
            .into());
        }
        let (tell, is_new) = (worker.context.tell, build.approved.may_create());
        let mut notices = if is_new { build.resource.notices.clone() } else { Vec::new() };
        let exists = |outputs: &Outputs| {
            underway.announce();
            notices.retain(|notice| {
                let own = Known::from([(build.resource.address.clone(), outputs.clone())]);
                match reference::resolve(&notice.as_str().into(), &own).as_str() {
                    Some(message) if reference::is_resolved(message) => {
                        tell(StepUpdate::Warning { message: message.to_owned() });
                        false
                    }
                    _ => true,
                }
            });
        };
        let start = starts_as.as_ref().map(|it| reference::resolve(it, &self.results().known));
        let first = start.as_ref().unwrap_or(&spec);
        let mut outputs =
            Converge::new(&mut worker, driver, first, &build.approved, self.is_first_run)
                .with_risks_of_adding(&build.resource.risks_of_adding)
                .run(exists)
                .await?;
        if let Some(id) = outputs.get("id").filter(|_| start.is_some()) {
            let settle = Approved::Settle { id: id.clone() };
            outputs = Converge::new(&mut worker, driver, &spec, &settle, self.is_first_run)
                .run(|_| ())
                .await?;
        }
        self.results().known.entry(build.resource.address.clone()).or_default().extend(outputs);
        Ok(())
    }

    async fn remove(
        &self,
        deletion: &DeletionStep,
        mut worker: Worker<'_>,
    ) -> Result<(), StepError> {
        let DeletionStep { address, listing, scope, .. } = deletion;
        let result = remove(&mut worker, deletion, &self.guard).await;
        let spared = match (result, scope) {
            (Err(StepError::Failed(fault)), DeletionScope::Sweep) if listing.may_be_unreachable => {
                (worker.context.tell)(StepUpdate::Warning {
                    message: format!("continuing despite an error: {fault}"),
                });
                Vec::new()
            }
            (result, _) => result?,
        };
        self.results().kept.extend(spared.into_iter().map(|Kept { id, keep_reason }| Item {
            address: address.clone(),
            kind: listing.info.id,
            id,
            note: Some(match keep_reason {
                None => "still being deleted, which this run does not wait for".to_owned(),
                Some(keep_reason) => keep_reason.note(),
            }),
        }));
        Ok(())
    }

    fn tell(&self, events: &Events, step: usize, update: StepUpdate) {
        let work = &self.steps[step].work;
        events.send(Event::Step {
            step,
            address: work.subject().0.clone(),
            action: work.action(),
            update,
        });
    }

    fn results(&self) -> MutexGuard<'_, Results> {
        self.results.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

async fn wait_until_ready(
    worker: &mut Worker<'_>,
    wait: &dyn ErasedWait,
) -> Result<Outputs, StepError> {
    let connections = worker.context.connections;
    let check = || async {
        match wait.check(connections).await? {
            Readiness::Ready(outputs) => Ok(Ok(outputs)),
            Readiness::Pending(why) => Ok(Err(why)),
            Readiness::Missing(fault) => Err(fault),
        }
    };
    loop {
        match worker.read(&check).await? {
            Ok(outputs) => return Ok(outputs),
            Err(why) => worker.wait(&why).await?,
        }
    }
}
