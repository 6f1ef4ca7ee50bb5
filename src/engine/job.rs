//! Turns an approved change set into steps, and runs them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use indexmap::IndexMap;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::approval::Approved;
use super::catalog::Listing;
use super::changes::Build;
use super::converge::Converge;
use super::doubt::{Doubt, Inspector};
use super::reference::{self, Known};
use super::removals::{Reach, Removal};
use super::remove::{Spared, remove};
use super::scheduler::{self, Retries, State, Task, Underway};
use super::survey::address_for_leftover;
use super::worker::{Halt, Tools, Worker};
use super::{
    Action, Address, Catalog, ChangeSet, Class, Clouds, Event, Events, Failure, Fault, Item,
    Journal, Neighbours, Outcome, Outputs, Patience, READ_LAG, Status, StepInfo, StepNews, Survey,
};

pub struct Job<'a> {
    steps: Vec<Step>,
    clouds: &'a Clouds,
    journal: &'a Journal,
    /// Overrides each kind's own limit on a step's time.
    step_limit: Option<Duration>,
    inspector: Inspector<'a>,
    is_first_run: bool,
    /// What keeps the run from ending well, however its steps go.
    unlisted: Vec<Failure>,
    results: Mutex<Results>,
}

struct Step {
    work: Work,
    task: Task,
}

enum Work {
    Build(Box<Build>),
    Remove(Box<Removal>),
}

#[derive(Default)]
struct Results {
    known: Known,
    kept: Vec<Item>,
    /// By step, in the order in which they happened.
    failures: IndexMap<usize, Failure>,
}

impl Work {
    fn subject(&self) -> (&Address, &Listing) {
        match self {
            Self::Build(build) => (&build.resource.address, &build.listing),
            Self::Remove(removal) => (&removal.address, &removal.listing),
        }
    }

    fn patience(&self) -> Patience {
        match self {
            Self::Build(build) => build.resource.patience,
            Self::Remove(removal) => removal.listing.deletion,
        }
    }

    fn action(&self) -> Action {
        match self {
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
        clouds: &'a Clouds,
        neighbours: &'a dyn Neighbours,
        journal: &'a Journal,
        step_limit: Option<Duration>,
    ) -> Self {
        let results =
            Mutex::new(Results { known: set.known, kept: set.kept, failures: IndexMap::new() });
        let inspector = Inspector::new(clouds, neighbours, set.delete_data);
        let (is_first_run, unlisted) = (set.is_first_run, set.unlisted);
        let mut job = Self {
            steps: Vec::new(),
            clouds,
            journal,
            step_limit,
            inspector,
            is_first_run,
            unlisted,
            results,
        };
        job.add_removals(set.first);
        job.add_builds(set.builds);
        job.add_removals(set.last);
        job
    }

    /// Each waits for every step so far, and for those of its own phase that hold it.
    fn add_removals(&mut self, removals: Vec<Removal>) {
        let phase_start = self.steps.len();
        for removal in removals {
            let holds = |index: &usize| {
                let (_, other) = self.steps[*index].work.subject();
                *index < phase_start || removal.listing.after.contains(other.info.label)
            };
            let needs = (0..self.steps.len()).filter(holds).collect();
            self.add(Work::Remove(Box::new(removal)), needs, Vec::new());
        }
    }

    fn add_builds(&mut self, builds: Vec<Build>) {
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
        let kind = work.subject().1.info;
        let task = Task { needs, needs_underway, exclusive: kind.exclusive, typical: kind.typical };
        self.steps.push(Step { work, task });
    }

    pub fn steps(&self) -> Vec<StepInfo> {
        let info = |Step { work, task }: &Step| StepInfo {
            address: work.subject().0.clone(),
            action: work.action(),
            label: work.subject().1.info.label,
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
        retries: Retries,
    ) -> (Outcome, BTreeMap<Address, Outputs>) {
        let stop = interrupt.child_token();
        let tasks: Vec<Task> = self.steps.iter().map(|step| step.task.clone()).collect();
        // Whoever is watching can sign in again and retry, so the run is left open for that.
        let signed_out = if retries.may_come() { CancellationToken::new() } else { stop.clone() };
        let perform = |index, underway| self.perform(index, underway, events, &stop, &signed_out);
        let states = scheduler::run(&tasks, &stop, retries, perform).await;
        for index in (0..states.len()).filter(|index| states[*index] == State::NotStarted) {
            self.tell(events, index, StepNews::Skipped);
        }
        let Results { known, kept, failures } = std::mem::take(&mut *self.results());
        let failures: Vec<Failure> = failures.into_values().chain(self.unlisted).collect();
        let status =
            match states.iter().all(|state| *state == State::Succeeded) && failures.is_empty() {
                true => Status::Done,
                false if interrupt.is_cancelled() => Status::Interrupted,
                false => Status::Failed,
            };
        (Outcome { status, failures, outputs: Vec::new(), kept, remaining: Vec::new() }, known)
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
        let (address, listing) = work.subject();
        let tell = |news| self.tell(events, index, news);
        let (clouds, journal) = (self.clouds, self.journal);
        let Patience { limit, unawaited, optional, spreading } = work.patience();
        let tools = Tools {
            address,
            awaits: !unawaited,
            driver: &*listing.driver,
            clouds,
            journal,
            stop,
            tell: &tell,
        };
        let worker = Worker::new(tools, self.step_limit.or(limit).unwrap_or(listing.info.limit));
        self.results().failures.shift_remove(&index);
        tell(StepNews::Started);
        let result = match work {
            Work::Build(build) => self.build(build, worker, &underway).await,
            Work::Remove(removal) => self.remove(removal, worker).await,
        };
        let result = match result {
            Err(Halt::Failed(fault)) if optional && fault.class == Class::Permanent => {
                tell(StepNews::Warning { message: format!("going on without: {fault}") });
                Ok(())
            }
            result => result,
        };
        let succeeded = result.is_ok();
        if succeeded && work.action() == Action::Create && !spreading.is_zero() {
            tell(StepNews::Progress { message: "giving it time to take effect".to_owned() });
            stop.run_until_cancelled(sleep(spreading)).await;
        }
        tell(match result {
            Ok(()) => StepNews::Done,
            Err(Halt::Interrupted) => StepNews::Interrupted,
            Err(Halt::Failed(mut error)) => {
                // Every other step would only meet the same fault.
                if error.class == Class::Credentials {
                    signed_out.cancel();
                }
                error
                    .advice
                    .get_or_insert_with(|| "put the cause right and run the same command".into());
                let failure = Failure { address: address.clone(), error: error.clone() };
                self.results().failures.insert(index, failure);
                StepNews::Failed { error }
            }
        });
        succeeded
    }

    async fn build(
        &self,
        build: &Build,
        mut worker: Worker<'_>,
        underway: &Underway,
    ) -> Result<(), Halt> {
        let spec = reference::resolve(&build.resource.spec, &self.results().known);
        if let Some(source) = reference::sources(&spec).first() {
            return Err(Fault::permanent(format!("{source} lacks a value that this needs")).into());
        }
        let (tell, is_new) = (worker.tools.tell, build.approved.may_create());
        let mut notices = if is_new { build.resource.notices.clone() } else { Vec::new() };
        let exists = |outputs: &Outputs| {
            underway.announce();
            notices.retain(|notice| {
                let own = Known::from([(build.resource.address.clone(), outputs.clone())]);
                match reference::resolve(&notice.as_str().into(), &own).as_str() {
                    Some(message) if reference::is_resolved(message) => {
                        tell(StepNews::Warning { message: message.to_owned() });
                        false
                    }
                    _ => true,
                }
            });
        };
        let start =
            build.starts_as.as_ref().map(|it| reference::resolve(it, &self.results().known));
        let first = start.as_ref().unwrap_or(&spec);
        let mut outputs = Converge::new(&mut worker, first, &build.approved, self.is_first_run)
            .with_risks_of_adding(&build.resource.risks_of_adding)
            .run(exists)
            .await?;
        if let Some(id) = outputs.get("id").filter(|_| start.is_some()) {
            let settle = Approved::Settle { id: id.clone() };
            outputs =
                Converge::new(&mut worker, &spec, &settle, self.is_first_run).run(|_| ()).await?;
        }
        self.results().known.entry(build.resource.address.clone()).or_default().extend(outputs);
        Ok(())
    }

    async fn remove(&self, removal: &Removal, mut worker: Worker<'_>) -> Result<(), Halt> {
        let Removal { address, listing, reach, .. } = removal;
        let result = remove(&mut worker, removal, &self.inspector).await;
        let spared = match (result, reach) {
            (Err(Halt::Failed(fault)), Reach::Sweep) if listing.may_be_out_of_reach => {
                (worker.tools.tell)(StepNews::Warning {
                    message: format!("going on without: {fault}"),
                });
                Vec::new()
            }
            (result, _) => result?,
        };
        self.results().kept.extend(spared.into_iter().map(|Spared { id, doubt }| Item {
            address: address.clone(),
            label: listing.info.label,
            id,
            note: Some(match (doubt, reach) {
                (None, _) => "still being deleted, which this run does not wait for".to_owned(),

                // Once its host is gone, no later run can tell whose it was.
                (Some(Doubt::Data(data)), Reach::Sweep) => {
                    format!("holds {data}; it is now yours to keep or delete")
                }
                (Some(doubt), _) => doubt.note(),
            }),
        }));
        Ok(())
    }

    fn tell(&self, events: &Events, step: usize, news: StepNews) {
        let work = &self.steps[step].work;
        events.send(Event::Step {
            step,
            address: work.subject().0.clone(),
            action: work.action(),
            news,
        });
    }

    fn results(&self) -> MutexGuard<'_, Results> {
        self.results.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Outcome {
    /// Looks again after a teardown, and fails the outcome if anything is there that should not be.
    pub async fn confirm_nothing_remains(&mut self, catalog: &Catalog, clouds: &Clouds) {
        let started = Instant::now();
        loop {
            let survey = Survey::of_what_can_outlast(catalog, clouds).await;
            self.remaining = survey.items();
            self.remaining.retain(|item| self.kept.iter().all(|kept| kept.id != item.id));
            let is_clean = self.remaining.is_empty() && survey.unknown().next().is_none();
            if is_clean {
                return;
            }
            if self.status != Status::Done || started.elapsed() > READ_LAG {
                for (kind, fault) in survey.unknown() {
                    let address = address_for_leftover(kind);
                    if self.failures.iter().all(|failure| failure.address != address) {
                        let error =
                            Fault::permanent(format!("could not look for any {kind}: {fault}"))
                                .advise("run the same command to make sure that none is left");
                        self.failures.push(Failure { address, error });
                    }
                }
                self.status = Status::Failed;
                return;
            }
            sleep(Duration::from_secs(1)).await;
        }
    }
}
