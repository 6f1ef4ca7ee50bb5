mod consent;
mod destroy;
mod graph;
mod memory;
mod pools;
mod steps;

use std::time::Duration;

use serde_json::json;

use super::*;
use memory::*;

fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

fn failure(outcome: &Outcome) -> &str {
    assert_eq!(outcome.status, Status::Failed);
    &outcome.failures[0].error.message
}
