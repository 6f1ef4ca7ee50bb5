//! A run that has been planned and checked, and how it is carried out under the cluster's lock.

use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::record::{Lease, NotStarted, Record, is_refusal, this_run, without_lock};
use super::session::{Planned, Session, TargetNeighbours, folder_of, with_shared_reads};
use super::{Cluster, RunOptions, clusters};
use crate::answers::{Answers, Portable};
use crate::engine::{
    Action, Address, ChangeSet, Event, Events, Failure, Fault, Finding, Job, Outcome, Plan,
    Purpose, RetryRequests, RunLock, Status,
};

/// A run that has been planned and checked, and has written nothing yet.
pub struct Prepared {
    session: Session,
    planned: Planned,
    record: Record,
    given: Portable,
    step_limit: Option<Duration>,
    local: RunLock,
    lease: Option<Lease>,
}

/// `given` is the same answers, in the form that the record keeps.
pub async fn prepare(
    purpose: Purpose,
    answers: &Answers,
    given: Portable,
    request: &RunOptions,
) -> Result<Prepared, NotStarted> {
    let local = folder_of(answers)?.lock()?;
    let mut session = Session::open(answers).await?;
    // Before the inventory, so that any run that could have changed that has changed this too.
    let record = Record::read(&session).await?;
    let dead = local.as_ref().map(RunLock::unreleased).unwrap_or_default();
    // On Azure, a run can die before it has put its name on the lease.
    let may_be_dead = |run: &String| dead.contains(run) || (run.is_empty() && !dead.is_empty());
    if let Some(holder) = record.holder().filter(|holder| !may_be_dead(&holder.run)) {
        return Err(NotStarted::held_by(holder));
    }
    let local = local.ok_or_else(|| {
        let message = "another keelup on this machine is already working on this cluster";
        let advice = "stop it, or add --lock-timeout 30m to wait for it";
        NotStarted::Locked(Fault::permanent(message).advise(advice))
    })?;
    let mut planned;
    match purpose {
        Purpose::Apply => {
            planned = with_shared_reads(session.plan_apply(request)).await?;
            record.plan_apply(&mut planned.plan, &session, &given, request).await;
        }
        Purpose::Destroy => {
            // What a run created just before it was killed may not be listed yet.
            tokio::time::sleep(session.journal.unconfirmed_for()).await;
            planned = with_shared_reads(session.plan_destroy(request)).await?;
            record.plan_destroy(&mut planned.plan, answers);
            if planned.plan.found_nothing() {
                let namesakes = clusters::namesakes(answers, &planned.plan.place).await;
                planned.plan.add_findings(namesakes);
            }
        }
    }
    if let Some(record) = &mut planned.plan.record {
        record.lock = None;
    }
    let step_limit = request.step_limit;
    Ok(Prepared { session, planned, record, given, step_limit, local, lease: None })
}

impl Prepared {
    pub fn plan(&self) -> &Plan {
        &self.planned.plan
    }

    /// The cluster, with its record as it was when the plan was made.
    pub fn cluster(&self) -> Cluster {
        Cluster { place: self.plan().place.clone(), record: self.record.contents(), lock: None }
    }

    /// Takes the cluster's lock and saves the answers, if the run has anything to write. A front
    /// end that can start again calls this before [`Self::run`], which otherwise does.
    pub async fn lock(&mut self) -> Result<(), NotStarted> {
        let plan = &mut self.planned.plan;
        // A lock that a killed run left behind would otherwise hold up other machines.
        let writes = plan.has_work() || self.record.holder().is_some();
        if self.lease.is_some() || plan.record.is_none() || plan.is_blocked() || !writes {
            return Ok(());
        }
        let holder = this_run(plan.purpose.command(), plan.place.caller.clone());
        match self.record.lock(&holder, &self.local, plan.purpose, &self.given).await {
            Ok(lease) => self.lease = Some(lease),
            Err(NotStarted::Failed(fault))
                if plan.purpose == Purpose::Destroy && is_refusal(&fault) =>
            {
                self.record.delete_if_unfinished(&holder).await;
                plan.record = None;
                plan.add_findings([without_lock(&fault)]);
            }
            Err(reason) => return Err(reason),
        }
        Ok(())
    }

    /// Carries out the plan, or nothing if it is blocked. The last event is `RunFinished`.
    pub async fn run(
        mut self,
        events: Events,
        interrupt: CancellationToken,
        retries: RetryRequests,
    ) -> Outcome {
        let locking = interrupt.run_until_cancelled(Box::pin(self.lock())).await;
        let refusal = locking.and_then(Result::err).map(Fault::from);
        let Self { session, planned: Planned { plan, changes, inventory }, local, lease, .. } =
            self;
        let Session { connections, journal, .. } = &session;
        let is_blocked = plan.is_blocked() || refusal.is_some();
        let neighbours =
            TargetNeighbours { session: &session, inventory: &inventory, purpose: plan.purpose };
        let changes = if is_blocked { ChangeSet::default() } else { changes };
        let job = Job::new(changes, connections, &neighbours, journal, self.step_limit);
        let (purpose, place) = (plan.purpose, plan.place.clone());
        events.send(Event::RunStarted { purpose, place, steps: job.steps() });
        journal.begin();
        let stop = interrupt.child_token();
        let work = Box::pin(async {
            let (mut outcome, resources) = job.run(&events, &stop, retries).await;
            if is_blocked {
                outcome.status = Status::Failed;
            } else if outcome.status != Status::Interrupted {
                session.conclude(purpose, &mut outcome, &resources).await;
            }
            outcome
        });
        let (mut outcome, fault) = match &lease {
            Some(lease) => lease.during(&stop, work).await,
            None => (work.await, refusal),
        };
        if let Some(fault) = fault {
            fail(&mut outcome, fault);
        }
        if let Some(lease) = lease {
            finish(lease, &local, &plan, &mut outcome).await;
        }
        if purpose == Purpose::Destroy && !is_blocked {
            outcome.found_nothing = plan.found_nothing();
            outcome.warnings.splice(0..0, plan.findings);
        }
        events.send(Event::RunFinished(outcome.clone()));
        outcome
    }
}

fn fail(outcome: &mut Outcome, mut error: Fault) {
    error.advice.get_or_insert_with(|| "fix the cause and run the same command".into());
    outcome.failures.push(Failure { address: Address::new("record"), error });
    outcome.status = Status::Failed;
}

/// The record goes last, and only when nothing is left for it to lead to.
async fn finish(lease: Lease, local: &RunLock, plan: &Plan, outcome: &mut Outcome) {
    let is_pruned = plan.record.as_ref().is_some_and(|it| it.action == Action::Delete);
    let goes = match plan.purpose {
        Purpose::Apply => is_pruned,
        Purpose::Destroy => outcome.kept.is_empty(),
    };
    if goes && outcome.status == Status::Done {
        return lease.delete(local).await.unwrap_or_else(|fault| fail(outcome, fault));
    }
    let released = match plan.purpose {
        Purpose::Destroy if !outcome.kept.is_empty() => {
            lease.release_keeping(&outcome.kept, local).await
        }
        _ => lease.release(local).await,
    };
    if let Err(fault) = released {
        let message = format!("the lock could not be released: {fault}");
        outcome.warnings.push(Finding::warning(message, "it ends within 90 seconds"));
    }
}
