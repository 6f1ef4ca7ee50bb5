//! What the record holds.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::answers::Portable;
use crate::engine::{Item, LastRun};
use crate::providers::record_store::Stored;

const FORMAT: u64 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RecordDocument {
    format: u64,
    /// The run that saved it, so that no two saves are alike.
    run: String,
    pub last_run: LastRun,
    #[serde(flatten)]
    pub answers: Portable,
    /// What a destroy left in place. It is a reminder, and never decides what exists.
    #[serde(default)]
    pub kept: Vec<Value>,
}

impl RecordDocument {
    pub(super) fn new(run: &str, last_run: LastRun, answers: Portable) -> Self {
        Self { format: FORMAT, run: run.to_owned(), last_run, answers, kept: Vec::new() }
    }

    pub fn is_same_save(&self, other: &Self) -> bool {
        self.run == other.run
    }

    pub(super) fn keeping(self, kept: &[Item]) -> Self {
        Self { kept: kept.iter().map(|item| serde_json::json!(item)).collect(), ..self }
    }
}

#[derive(Debug, Clone)]
pub enum Contents {
    /// There is no record, or no run got as far as saving one.
    Missing,
    Damaged,
    /// In a format that only a later keelup reads.
    Newer,
    Readable(Box<RecordDocument>),
}

impl Contents {
    pub fn of(stored: Option<&Stored>) -> Self {
        let Some(text) = stored.and_then(|it| it.document.as_ref()) else { return Self::Missing };
        let document: Value = serde_json::from_str(text).unwrap_or_default();
        if document["format"].as_u64().is_some_and(|format| format > FORMAT) {
            return Self::Newer;
        }
        match serde_json::from_value::<RecordDocument>(document) {
            Ok(document) if document.answers.is_newer() => Self::Newer,
            Ok(document) => Self::Readable(document.into()),
            Err(_) => Self::Damaged,
        }
    }

    pub fn readable(self) -> Option<RecordDocument> {
        match self {
            Self::Readable(document) => Some(*document),
            Self::Missing | Self::Damaged | Self::Newer => None,
        }
    }
}
