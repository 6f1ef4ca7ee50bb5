//! Polls the recorded long-running operations.

use tokio::time::Instant;

use super::client::ARM_NAME;
use super::operations::Progress;
use super::response::OperationState;
use super::{Azure, is_under};
use crate::engine::{Fault, FaultClass, KindId, retry_read};

impl Azure {
    /// The ids of one kind that have a recorded operation.
    pub(super) fn in_flight(&self, kind: KindId) -> Vec<String> {
        let (all, subscription) = (self.operations.all(), self.path(""));
        let subjects = all.values().map(|it| &it.subject);
        subjects
            .filter(|it| it.kind == kind.as_str() && is_under(&it.id, &subscription))
            .map(|it| it.id.clone())
            .collect()
    }

    /// An operation that fails while this run polls it is reported as an error, once.
    pub(super) async fn progress(&self, id: &str) -> Result<Progress, Fault> {
        let noted = self.operations.all().get(&id.to_lowercase()).cloned();
        let Some(mut operation) = noted else { return Ok(Progress::Idle) };
        let subject = operation.subject.clone();
        if operation.due.is_some_and(|due| Instant::now() < due) {
            return Ok(Progress::Running(subject));
        }
        let look = || async {
            let response = self.look(&operation.url).await?;
            match response.status {
                401 | 408 | 429 | 500.. => Err(response.refusal()),
                _ => Ok(response),
            }
        };
        let response = match retry_read(ARM_NAME, look).await {
            Err(fault) if fault.class == FaultClass::Permanent => {
                self.operations.set(id, None);
                return Ok(Progress::Idle);
            }
            response => response?,
        };
        let state = response.state(operation.reports_status)?;
        if state == OperationState::Running {
            operation.due = Some(Instant::now() + response.retry_after());
            if let Some(url) = response.header("location").filter(|_| !operation.reports_status) {
                url.clone_into(&mut operation.url);
            }
            self.operations.set(id, Some(operation));
            return Ok(Progress::Running(subject));
        }
        self.operations.set(id, None);
        if state == OperationState::Over || operation.due.is_none() {
            return Ok(Progress::Idle);
        }
        let mut fault = response.refusal();
        if state == OperationState::Displaced {
            tracing::info!(id, "to be sent again: {fault}");
            return Ok(Progress::Displaced(subject));
        }
        if let Some(reply) = &mut fault.reply {
            reply.call = format!("the operation on {}", super::name_of(id));
        }
        Err(fault)
    }
}
