//! Updates: changes that are accepted at once and take effect later.

use serde_json::{Value, json};

use super::{
    cluster::Cluster,
    protocol::{Answer, new_id, not_found, now, page},
    timer::{Subject, Timer},
};
use crate::aws::request::Request;

type Effect = Box<dyn FnOnce(&mut Cluster) + Send + Sync>;

/// An update that has been checked, and not yet begun.
pub struct Change {
    /// One of the API's `UpdateType` values.
    pub kind: &'static str,
    real_seconds: u32,
    parameters: Vec<Value>,
    effect: Effect,
    /// The message with which it is to fail.
    pub error: Option<&'static str>,
}

pub struct Update {
    pub id: String,
    subject: Subject,
    kind: &'static str,
    parameters: Vec<Value>,
    created_at: f64,
    pub timer: Timer,
    /// Taken when the update ends.
    effect: Option<Effect>,
    error: Option<&'static str>,
}

impl Change {
    pub fn new(
        kind: &'static str,
        real_seconds: u32,
        effect: impl FnOnce(&mut Cluster) + Send + Sync + 'static,
    ) -> Self {
        Self { kind, real_seconds, parameters: Vec::new(), effect: Box::new(effect), error: None }
    }

    /// Adds a parameter to what `DescribeUpdate` shows, unless it is null.
    pub fn showing(mut self, kind: &str, value: Value) -> Self {
        if !value.is_null() {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            self.parameters.push(json!({"type": kind, "value": text}));
        }
        self
    }
}

impl Update {
    fn describe(&self) -> Value {
        let (status, error) = match self.error {
            _ if self.effect.is_some() => ("InProgress", None),
            Some(message) => {
                ("Failed", Some(json!({"errorCode": "Unknown", "errorMessage": message})))
            }
            None => ("Successful", None),
        };
        json!({"update": {
            "id": self.id,
            "status": status,
            "type": self.kind,
            "params": self.parameters,
            "createdAt": self.created_at,
            "errors": error.as_slice(),
        }})
    }
}

impl Cluster {
    /// Gives the reply to the request that asked for the change.
    pub fn begin_update(&mut self, subject: Subject, change: Change) -> Value {
        let update = Update {
            id: new_id(),
            subject,
            kind: change.kind,
            parameters: change.parameters,
            created_at: now(),
            timer: Timer::start(&self.account, change.real_seconds),
            effect: Some(change.effect),
            error: change.error,
        };
        let reply = update.describe();
        self.updates.push(update);
        reply
    }

    pub fn running_update(&self, subject: &Subject) -> Option<&Update> {
        self.updates.iter().find(|update| update.subject == *subject && update.effect.is_some())
    }

    /// Tells whether any update took effect.
    pub fn finish_updates(&mut self, is_watched: impl Fn(&Subject) -> bool) -> bool {
        let effects: Vec<_> = (self.updates.iter_mut())
            .filter(|update| update.timer.is_over(is_watched(&update.subject)))
            .filter_map(|update| update.effect.take())
            .collect();
        let any = !effects.is_empty();
        effects.into_iter().for_each(|effect| effect(self));
        any
    }

    /// So that a later node group or add-on of the same name starts with no history.
    pub fn forget_updates(&mut self, subject: &Subject) {
        self.updates.retain(|update| update.subject != *subject);
    }
}

/// An update of a node group or add-on is found only if the request names that part.
pub fn describe(cluster: &Cluster, request: &Request) -> Answer {
    let (id, subject) = (request.path_parameter(1), Subject::in_query(request));
    let found = cluster.updates.iter().find(|it| it.id == id && it.subject == subject);
    found.map(Update::describe).ok_or_else(|| not_found(format!("No update found for ID: {id}")))
}

pub fn list(cluster: &Cluster, request: &Request) -> Answer {
    let subject = Subject::in_query(request);
    match &subject {
        Subject::NodeGroup(name) => cluster.node_group(name).map(drop)?,
        Subject::Addon(name) => cluster.addon(name).map(drop)?,
        Subject::Cluster => {}
    }
    let updates = cluster.updates.iter().filter(|update| update.subject == subject);
    page(request, "updateIds", updates.map(|update| &update.id))
}
