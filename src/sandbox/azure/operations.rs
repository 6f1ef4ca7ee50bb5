//! Long-running operations, and the locks that they hold.

use std::time::{Duration, Instant};

use futures::FutureExt;
use serde_json::{Value, json};
use tokio::task::JoinHandle;

use super::{
    Exchange, State,
    document::{Document, new_guid},
    error::{Answer, ArmError, Reply, conflict},
    id::Id,
    kinds::{GROUP, Kind, Style, identity::CREDENTIAL, pool::POOL, postgres},
    sign_in::SUBSCRIPTION,
};
use crate::{kubernetes::DrainFailure, settings::Settings, timer::Timer};

/// How long a write of a federated credential takes, which is answered only when it is done.
const CREDENTIAL_WRITE: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    Create,
    Update,
    Delete,
}

pub type Drain = JoinHandle<Result<(), DrainFailure>>;

pub struct Operation {
    name: String,
    target: Id,
    kind: &'static Kind,
    work: Work,
    timer: Timer,
    /// The error that it will end with, from `fail_operations` or a failed drain.
    pending_failure: Option<ArmError>,
    /// Has to end before a pool is deleted.
    drain: Option<Drain>,
    outcome: Option<Answer<()>>,
}

impl Operation {
    /// Whether nodes are still being drained. A failed drain fails the operation.
    fn is_draining(&mut self) -> bool {
        let ended =
            self.drain.take_if(|drain| drain.is_finished()).and_then(FutureExt::now_or_never);
        if let Some(Ok(Err(DrainFailure { node, pod, reason }))) = ended {
            let message = format!("Node {node} could not be drained of the pod {pod}. {reason}");
            let failure = conflict("DeleteVMSSAgentPoolFailed", "The pool was not deleted.");
            self.pending_failure = Some(failure.caused_by(conflict("PodDrainFailure", message)));
        }
        self.drain.is_some()
    }
}

/// The resource that a write to `id` locks, with all under it.
fn locked_by(id: &Id, kind: &Kind) -> Id {
    if kind.locks_parent { id.parent() } else { id.clone() }
}

fn superseded() -> ArmError {
    let code = "CanceledAndSupersededDueToAnotherOperation";
    conflict("Canceled", "The operation was canceled.")
        .caused_by(conflict(code, "The operation was superseded by another one."))
}

fn busy(kind: &Kind, id: &Id) -> ArmError {
    let (status, code) = kind.busy;
    ArmError::new(
        status,
        code,
        format!("Another operation is in progress on {id}. Try again later."),
    )
}

impl Exchange<'_> {
    /// Refuses a write that overlaps another. Gives how long its reply must wait.
    pub fn claim(&mut self, id: &Id, kind: &'static Kind) -> Answer<Duration> {
        let (state, locked) = (&mut *self.state, locked_by(id, kind));
        state.pauses.retain(|(_, until)| *until > Instant::now());
        let is_paused = state.pauses.iter().any(|(paused, _)| id.is_within(paused));
        if is_paused && (kind == &CREDENTIAL || postgres::KINDS.contains(&kind)) {
            return Err(busy(kind, &id.parent()));
        }
        if kind == &CREDENTIAL {
            state.pauses.push((id.parent(), Instant::now() + CREDENTIAL_WRITE));
            return Ok(CREDENTIAL_WRITE);
        }
        for index in 0..state.operations.len() {
            let running = &state.operations[index];
            // What is attached from another provider, such as a role assignment, is not locked.
            if running.outcome.is_some()
                || !running.target.namespace().eq_ignore_ascii_case(id.namespace())
            {
                continue;
            }
            let held = locked_by(&running.target, running.kind);
            let is_sibling = running.kind == kind && running.target.parent() == id.parent();
            let may_supersede =
                is_sibling && running.target != *id && kind.name.matches('/').count() > 1;
            if self.settings.supersede_operations && may_supersede {
                state.finish(index, Err(superseded()), &self.settings);
            } else if held.is_within(&locked) || locked.is_within(&held) {
                if self.settings.network_busy_as_429 && kind.name.starts_with("Microsoft.Network/")
                {
                    let code = "RetryableErrorDueToAnotherOperation";
                    let cause = ArmError::new(429, code, busy(kind, &held).message);
                    return Err(ArmError::new(
                        429,
                        "RetryableError",
                        "A retryable error occurred.",
                    )
                    .caused_by(cause));
                }
                return Err(busy(kind, &held));
            }
        }
        Ok(Duration::ZERO)
    }

    /// Starts an operation on a resource that is stored, and gives the first reply.
    pub fn begin(&mut self, id: &Id, kind: &'static Kind, work: Work, style: Style) -> Reply {
        let pending_failure = self.next_failure(kind);
        let drain = (kind == &POOL && work == Work::Delete).then(|| self.drain(id)).flatten();
        if let Some(resource) = self.state.store.get_mut(id) {
            resource.has_worked |= work != Work::Create && resource.state == "Succeeded";
            resource.is_hidden = work == Work::Create && style == Style::Accepted;
            resource.state = match work {
                Work::Delete => "Deleting",
                // The network provider has no state for creating.
                Work::Create if !kind.name.starts_with("Microsoft.Network/") => "Creating",
                _ => "Updating",
            };
        }
        let (name, timer) = (new_guid(), Timer::lasting(self.settings.paced(kind.seconds)));
        let mut reply = self.still_running(202, Value::Null);
        if style != Style::Located {
            reply.headers.push(("azure-asyncoperation", self.poll_url(id, "operations", &name)));
        }
        if style != Style::Polled || work == Work::Delete {
            reply.headers.push(("location", self.poll_url(id, "operationResults", &name)));
        }
        let target = id.clone();
        self.state.operations.push(Operation {
            name,
            target,
            kind,
            work,
            timer,
            pending_failure,
            drain,
            outcome: None,
        });
        reply
    }

    fn next_failure(&self, kind: &Kind) -> Option<ArmError> {
        let mut pending_failure = None;
        self.sandbox.settings.send_if_modified(|settings| {
            let planned = &mut settings.fail_operations;
            let position =
                planned.iter().position(|it| it.type_name.eq_ignore_ascii_case(kind.name));
            pending_failure = position.map(|position| planned.remove(position).code);
            pending_failure.is_some()
        });
        pending_failure.map(|code| match code.as_str() {
            "Canceled" => superseded(),
            code => conflict("ResourceOperationFailure", "The operation ended in state 'Failed'.")
                .caused_by(conflict(code, format!("The sandbox was set to fail with {code}."))),
        })
    }

    fn poll_url(&self, target: &Id, collection: &str, name: &str) -> String {
        let (origin, version) = (&self.request.origin, self.request.query("api-version"));
        let provider = format!("subscriptions/{SUBSCRIPTION}/providers/{}", target.namespace());
        format!("{origin}/{provider}/locations/global/{collection}/{name}?api-version={version}")
    }

    fn still_running(&self, status: u16, body: Value) -> Reply {
        let seconds = self.settings.retry_after_s.max((self.settings.pace > 0.0).into());
        Reply { headers: vec![("retry-after", seconds.to_string())], ..Reply::new(status, body) }
    }

    fn operation(&self) -> Answer<&Operation> {
        let found = self.state.operations.iter().find(|it| it.name == self.request.id.name());
        found.ok_or_else(|| ArmError::new(404, "NotFound", "The operation was not found."))
    }

    /// Serves the `Azure-AsyncOperation` URL. A failed operation is also reported with 200.
    pub fn operation_status(&mut self) -> Answer {
        let operation = self.operation()?;
        let mut status = json!({"name": operation.name, "status": "InProgress"});
        match &operation.outcome {
            None => return Ok(self.still_running(200, status)),
            Some(outcome) => {
                status.set("status", final_state(outcome));
                status.set("error", outcome.as_ref().err().map(ArmError::document));
            }
        }
        Reply::ok(status)
    }

    /// Serves the `Location` URL.
    pub fn operation_result(&mut self) -> Answer {
        let (operation, store) = (self.operation()?, &self.state.store);
        let Some(outcome) = operation.outcome.clone() else {
            let mut reply = self.still_running(202, Value::Null);
            let again = self.poll_url(&operation.target, "operationResults", &operation.name);
            reply.headers.push(("location", again));
            return Ok(reply);
        };
        outcome?;
        Ok(match store.get(&operation.target).filter(|_| operation.work != Work::Delete) {
            Some(resource) => Reply::new(200, store.render(resource)),
            None => Reply::new(204, Value::Null),
        })
    }
}

fn final_state(outcome: &Answer<()>) -> &'static str {
    match outcome {
        Ok(()) => "Succeeded",
        Err(error) if error.code == "Canceled" => "Canceled",
        Err(_) => "Failed",
    }
}

impl State {
    /// Ends the operations that are due. `read` is the resource or operation being polled.
    pub fn advance(&mut self, settings: &Settings, read: Option<&Id>) {
        for index in 0..self.operations.len() {
            if self.operations[index].is_draining() {
                continue;
            }
            let operation = &self.operations[index];
            let is_watched =
                read.is_some_and(|id| *id == operation.target || id.name() == operation.name);
            let is_stalled = || {
                settings
                    .stall_operations
                    .iter()
                    .any(|it| it.eq_ignore_ascii_case(operation.kind.name))
            };
            if operation.outcome.is_none() && operation.timer.is_over(is_watched) && !is_stalled() {
                self.finish(index, operation.pending_failure.clone().map_or(Ok(()), Err), settings);
            }
        }
    }

    fn finish(&mut self, index: usize, mut outcome: Answer<()>, settings: &Settings) {
        let Operation { target, kind, work, .. } = &self.operations[index];
        let after = |milliseconds: u32| Duration::from_millis(milliseconds.into());
        if *work == Work::Delete && outcome.is_ok() {
            outcome = self.store.check_removable(target).map_err(|cause| {
                let message = format!("{target} could not be deleted.");
                let is_group = *kind == &GROUP;
                if is_group {
                    conflict("ResourceGroupDeletionBlocked", message).caused_by(cause)
                } else {
                    cause
                }
            });
        }
        // A failed creation leaves nothing behind if the type has no `provisioningState`.
        let is_gone = match outcome {
            Ok(()) => *work == Work::Delete,
            Err(_) => *work == Work::Create && !kind.has_state,
        };
        if is_gone {
            self.store.remove(target, after(settings.linger_ms));
        } else if let Some(resource) = self.store.get_mut(target) {
            let shows_outcome = kind.has_state && *kind != &GROUP;
            resource.state = if shows_outcome { final_state(&outcome) } else { "Succeeded" };
            resource.is_hidden = false;
            if *kind == &postgres::SERVER && *work == Work::Create {
                self.pauses.push((target.clone(), Instant::now() + after(settings.server_busy_ms)));
            }
        }
        self.operations[index].outcome = Some(outcome);
    }
}
