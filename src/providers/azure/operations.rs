//! ARM's long-running operations. They are noted on disk, because some resources cannot be seen
//! until theirs has ended, and only the operation says why it failed.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::client::{ARM_NAME, Response};
use super::replies::{self, OperationStatus};
use super::{Azure, is_under};
use crate::engine::{Address, Class, Fault, StateFolder, persist};
use crate::files::write_atomically;

const FILE: &str = "operations.json";

/// What an operation is doing, and to what.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Subject {
    pub id: String,
    pub kind: String,
    pub address: Option<Address>,
    pub deletes: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct Operation {
    subject: Subject,
    url: String,
    /// Whether the reply's body gives the status. Otherwise its code does.
    reports_status: bool,
    /// When ARM wants to be asked next. None until this run has seen it running.
    #[serde(skip)]
    due: Option<Instant>,
}

pub(super) enum Progress {
    Idle,
    Running(Subject),
    /// Gave way to another operation, and has to be sent again.
    Displaced(Subject),
}

pub(super) struct Operations {
    folder: StateFolder,
    by_id: Mutex<BTreeMap<String, Operation>>,
    /// Only a run that writes to Azure holds the lock, and so may write the file.
    has_written: AtomicBool,
}

impl Operations {
    pub fn load(folder: &StateFolder) -> Self {
        let saved = std::fs::read(folder.file(FILE)).unwrap_or_default();
        let by_id = Mutex::new(serde_json::from_slice(&saved).unwrap_or_default());
        Self { folder: folder.clone(), by_id, has_written: AtomicBool::new(false) }
    }

    /// Notes the operation that `response` announces, if it does.
    pub fn note(&self, subject: Subject, response: &Response) {
        self.has_written.store(true, Ordering::Relaxed);
        let id = subject.id.clone();
        let operation = response.operation().map(|(url, reports_status)| Operation {
            subject,
            url: url.to_owned(),
            reports_status,
            due: Some(Instant::now() + response.retry_after()),
        });
        self.set(&id, operation);
    }

    fn all(&self) -> MutexGuard<'_, BTreeMap<String, Operation>> {
        self.by_id.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn set(&self, id: &str, operation: Option<Operation>) {
        let mut all = self.all();
        let url = operation.as_ref().map(|it| it.url.clone());
        let earlier = match operation {
            Some(operation) => all.insert(id.to_lowercase(), operation),
            None => all.remove(&id.to_lowercase()),
        };
        // A run can do without the note, so failing to write it stops nothing.
        if earlier.map(|it| it.url) != url
            && self.has_written.load(Ordering::Relaxed)
            && let Ok(folder) = self.folder.create()
        {
            write_atomically(&folder.join(FILE), &serde_json::json!(*all).to_string()).ok();
        }
    }
}

impl Azure {
    /// The ids of one kind that have an operation noted.
    pub(super) fn in_flight(&self, kind: &str) -> Vec<String> {
        let (all, subscription) = (self.operations.all(), self.path(""));
        let subjects = all.values().map(|it| &it.subject);
        subjects
            .filter(|it| it.kind == kind && is_under(&it.id, &subscription))
            .map(|it| it.id.clone())
            .collect()
    }

    /// An operation that fails while this run watches is an error, once.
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
        let response = match persist(ARM_NAME, look).await {
            Err(fault) if fault.class == Class::Permanent => {
                self.operations.set(id, None);
                return Ok(Progress::Idle);
            }
            response => response?,
        };
        let standing = response.standing(operation.reports_status)?;
        if standing == Standing::Running {
            operation.due = Some(Instant::now() + response.retry_after());
            if let Some(url) = response.header("location").filter(|_| !operation.reports_status) {
                url.clone_into(&mut operation.url);
            }
            self.operations.set(id, Some(operation));
            return Ok(Progress::Running(subject));
        }
        self.operations.set(id, None);
        if standing == Standing::Over || operation.due.is_none() {
            return Ok(Progress::Idle);
        }
        let mut fault = response.refusal();
        if standing == Standing::Displaced {
            tracing::info!(id, "to be sent again: {fault}");
            return Ok(Progress::Displaced(subject));
        }
        if let Some(reply) = &mut fault.reply {
            reply.call = format!("the operation on {}", super::name_of(id));
        }
        Err(fault)
    }
}

/// What one reply says of an operation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    Running,
    /// It has succeeded, or its status can no longer be read and the resource has to speak.
    Over,
    Displaced,
    Failed,
}

impl Response {
    /// Where the operation that a write began is polled, and whether the body there gives its status.
    pub(super) fn operation(&self) -> Option<(&str, bool)> {
        // With 201, as for a managed identity, `Location` is the resource and cannot be polled.
        let location = self.header("location").filter(|_| self.status == 202).map(|it| (it, false));
        self.header("azure-asyncoperation").map(|it| (it, true)).or(location)
    }

    pub(super) fn standing(&self, reports_status: bool) -> Result<Standing, Fault> {
        let failure = || match self.refusal().class {
            Class::NotYet(_) => Standing::Displaced,
            _ => Standing::Failed,
        };
        Ok(match (reports_status, self.status) {
            (true, 200..300) => {
                match replies::parse::<OperationStatus>(&self.body)?.status.to_lowercase().as_str()
                {
                    "succeeded" => Standing::Over,
                    "canceled" => Standing::Displaced,
                    "failed" => failure(),
                    _ => Standing::Running,
                }
            }
            (false, 202) => Standing::Running,
            (true, _) | (false, ..400 | 403 | 404) => Standing::Over,
            (false, _) => failure(),
        })
    }
}
