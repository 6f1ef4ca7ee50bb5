//! Where a cluster keeps its parts, and the changes to them that take time.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Collection;
use crate::{
    aws::Item,
    ocm::{
        document::{API, Field},
        error::{Answer, OcmError, not_found},
        item,
    },
    timer::Timer,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Scale,
    Remove,
    Upgrade,
    Issue,
}

#[derive(Clone)]
pub struct Pending {
    pub path: String,
    pub id: String,
    pub change: Change,
    timer: Timer,
}

pub struct Parts {
    href: String,
    /// By path under the cluster's.
    collections: BTreeMap<String, (&'static Collection, Vec<Value>)>,
    pending: Vec<Pending>,
    pub autoscaler: Option<Value>,
}

impl Parts {
    pub fn new(cluster: &str) -> Self {
        let href = format!("{API}/clusters/{cluster}");
        Self { href, collections: BTreeMap::new(), pending: Vec::new(), autoscaler: None }
    }

    pub fn list(&self, path: &str) -> &[Value] {
        self.collections.get(path).map_or(&[], |(_, parts)| parts)
    }

    pub fn list_mut(&mut self, path: &str) -> &mut [Value] {
        self.collections.get_mut(path).map_or(&mut [], |(_, parts)| parts)
    }

    pub fn has(&self, path: &str, id: &str) -> bool {
        self.get(path, id).is_ok()
    }

    pub fn get(&self, path: &str, id: &str) -> Answer<&Value> {
        self.list(path).iter().find(|part| part["id"] == id).ok_or_else(|| missing(path, id))
    }

    pub fn get_mut(&mut self, path: &str, id: &str) -> Answer<&mut Value> {
        let found = self.list_mut(path).iter_mut().find(|part| part["id"] == id);
        found.ok_or_else(|| missing(path, id))
    }

    /// Adds a part, or replaces the one with its id. Gives it as it is stored.
    pub fn put(&mut self, collection: &'static Collection, path: &str, mut part: Value) -> Value {
        part["kind"] = collection.kind().into();
        part["href"] = format!("{}/{path}/{}", self.href, part["id"].text()).into();
        let (_, parts) = self.collections.entry(path.into()).or_insert((collection, Vec::new()));
        match parts.iter_mut().find(|it| it["id"] == part["id"]) {
            Some(stored) => stored.clone_from(&part),
            None => parts.push(part.clone()),
        }
        part
    }

    /// Removes a part, and all under it.
    pub fn remove(&mut self, path: &str, id: &str) {
        if let Some((_, parts)) = self.collections.get_mut(path) {
            parts.retain(|part| part["id"] != id);
        }
        let under = format!("{path}/{id}/");
        self.collections.retain(|path, _| !path.starts_with(&under));
        self.pending.retain(|pending| !pending.path.starts_with(&under));
        self.settle(path, id);
    }

    /// Starts a change, in place of any that the part is going through.
    pub fn begin(&mut self, path: &str, id: &str, change: Change, timer: Timer) {
        self.settle(path, id);
        self.pending.push(Pending { path: path.into(), id: id.into(), change, timer });
    }

    pub fn settle(&mut self, path: &str, id: &str) {
        self.pending.retain(|pending| pending.path != path || pending.id != id);
    }

    pub fn is_leaving(&self, path: &str, id: &str) -> bool {
        self.pending.iter().any(|it| it.path == path && it.id == id && it.change == Change::Remove)
    }

    /// A client polls a change by reading its part or any parent of that part.
    pub fn due(&self, is_cluster_watched: bool, read: Option<&str>) -> Vec<Pending> {
        let is_due = |pending: &&Pending| {
            let path = format!("{}/{}/", pending.path, pending.id);
            let is_read = read.is_some_and(|read| path.starts_with(&format!("{read}/")));
            pending.timer.is_over(is_cluster_watched || is_read)
        };
        self.pending.iter().filter(is_due).cloned().collect()
    }

    pub fn inventory(&self) -> impl Iterator<Item = Item> {
        let listed =
            self.collections.values().filter(|(collection, _)| !collection.noun.is_empty());
        listed.flat_map(|(collection, parts)| {
            let name = if collection.unique.is_empty() { "id" } else { collection.unique };
            parts.iter().map(move |part| Item {
                id: part["href"].text().into(),
                ..item(collection.noun, part, name)
            })
        })
    }
}

fn missing(path: &str, id: &str) -> OcmError {
    not_found("Object", &format!("{path}/{id}"))
}
