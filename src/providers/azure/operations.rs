//! ARM's long-running operations. They are saved on disk, because some resources are invisible
//! until their operation ends, and only the operation says why it failed.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::response::Response;
use crate::engine::{Address, StateFolder};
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
pub(super) struct Operation {
    pub subject: Subject,
    pub url: String,
    /// Whether the reply's body gives the status. Otherwise its code does.
    pub reports_status: bool,
    /// When to poll next. None until this run has seen it running.
    #[serde(skip)]
    pub due: Option<Instant>,
}

pub(super) enum Progress {
    Idle,
    Running(Subject),
    /// Superseded by another operation, and has to be sent again.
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

    /// Records the operation that `response` announces, if any.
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

    pub fn all(&self) -> MutexGuard<'_, BTreeMap<String, Operation>> {
        self.by_id.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn set(&self, id: &str, operation: Option<Operation>) {
        let mut all = self.all();
        let url = operation.as_ref().map(|it| it.url.clone());
        let earlier = match operation {
            Some(operation) => all.insert(id.to_lowercase(), operation),
            None => all.remove(&id.to_lowercase()),
        };
        // A run works without the file, so a failed write is ignored.
        if earlier.map(|it| it.url) != url
            && self.has_written.load(Ordering::Relaxed)
            && let Ok(folder) = self.folder.create()
        {
            write_atomically(&folder.join(FILE), &serde_json::json!(*all).to_string()).ok();
        }
    }
}
