//! The log of client calls behind `GET /calls`.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;
use tokio::sync::Mutex;

#[derive(Clone, Debug, Serialize)]
pub struct Call {
    #[serde(rename = "at_ms", with = "jiff::fmt::serde::timestamp::millisecond::required")]
    pub received: Timestamp,
    pub service: &'static str,
    pub action: String,
    pub write: bool,
    pub status: u16,
    /// Further IAM actions, or all the Azure RBAC actions, that the real service would authorise.
    pub implied: Vec<&'static str>,
    /// On AWS, the ARN that each of its actions is authorised on, its own and the implied ones.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub resources: BTreeMap<String, String>,
}

#[derive(Default)]
pub struct CallLog(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    since: Timestamp,
    calls: Vec<Call>,
}

impl CallLog {
    pub async fn push(&self, call: Call) {
        self.0.lock().await.calls.push(call);
    }

    pub async fn clear(&self) {
        *self.0.lock().await = Entries { since: Timestamp::now(), calls: Vec::new() };
    }

    /// The calls since the last clearing, merged with those logged elsewhere, in order of arrival.
    pub async fn merged_with(&self, mut calls: Vec<Call>) -> Vec<Call> {
        let entries = self.0.lock().await;
        calls.extend_from_slice(&entries.calls);
        calls.retain(|call| call.received >= entries.since);
        calls.sort_by_key(|call| call.received);
        calls
    }
}
