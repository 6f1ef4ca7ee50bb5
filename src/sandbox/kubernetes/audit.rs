//! Reads from the API servers' audit logs what clients have written.

use std::{collections::BTreeMap, fs, path::PathBuf, time::Duration};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Host, credentials::SYSTEM_USER};
use crate::calls::Call;

const EXTENSION: &str = "audit";

/// A request still open after this long was cut off by the end of its cluster.
const LONGEST_REQUEST: jiff::SignedDuration = jiff::SignedDuration::from_secs(2);

pub fn policy() -> Value {
    let reviews =
        [json!({"group": "authentication.k8s.io"}), json!({"group": "authorization.k8s.io"})];
    json!({
        "apiVersion": "audit.k8s.io/v1",
        "kind": "Policy",
        "rules": [
            {"level": "None", "users": [SYSTEM_USER, "system:apiserver"]},
            // Reviews are reads, although their verb is `create`.
            {"level": "None", "resources": reviews},
            {"level": "Metadata", "verbs": ["create", "update", "patch", "delete", "deletecollection"]},
        ],
    })
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Event {
    #[serde(rename = "auditID")]
    id: String,
    #[serde(rename = "requestURI")]
    uri: String,
    verb: String,
    object_ref: Object,
    request_received_timestamp: Timestamp,
    response_status: Option<Status>,
}

#[derive(Deserialize)]
struct Object {
    resource: String,
    subresource: Option<String>,
}

#[derive(Deserialize)]
struct Status {
    code: u16,
}

impl Event {
    fn is_open(&self) -> bool {
        let age = Timestamp::now().duration_since(self.request_received_timestamp);
        self.response_status.is_none() && age < LONGEST_REQUEST
    }

    fn into_call(self) -> Option<Call> {
        let mut action = format!("{} {}", self.verb, self.object_ref.resource);
        if let Some(subresource) = self.object_ref.subresource {
            action = format!("{action}/{subresource}");
        }
        Some(Call {
            received: self.request_received_timestamp,
            service: "kubernetes",
            action,
            write: !self.uri.contains("dryRun=All"),
            status: self.response_status?.code,
            implied: Vec::new(),
            resources: Default::default(),
        })
    }
}

impl Host {
    /// Outside the cluster's own folder, so that it outlives the cluster.
    pub(super) fn audit_log(&self, cluster: &str) -> PathBuf {
        self.folder.join(cluster).with_extension(EXTENSION)
    }

    /// A request is logged before it is served, but its outcome may be logged after the client has
    /// it. So this waits for the outcome of every request that has begun.
    pub async fn audited_writes(&self) -> Vec<Call> {
        loop {
            let events = self.latest_events();
            if !events.values().any(Event::is_open) {
                return events.into_values().filter_map(Event::into_call).collect();
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    /// Every listing of calls reads them all, so they must not pile up.
    pub fn remove_audit_logs(&self) {
        for log in self.audit_logs() {
            let _ = fs::remove_file(log);
        }
    }

    fn audit_logs(&self) -> impl Iterator<Item = PathBuf> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let paths = entries.map(|entry| entry.path());
        paths.filter(|path| path.extension().is_some_and(|found| found == EXTENSION))
    }

    fn latest_events(&self) -> BTreeMap<String, Event> {
        let logs: Vec<String> =
            self.audit_logs().filter_map(|path| fs::read_to_string(path).ok()).collect();
        logs.iter()
            .flat_map(|log| log.lines())
            .filter_map(|line| serde_json::from_str::<Event>(line).ok())
            .map(|event| (event.id.clone(), event))
            .collect()
    }
}
