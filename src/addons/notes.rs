//! What a cluster remembers about itself, in tags on a resource that is created early.

use serde_json::Value;

use super::addresses::{BUILD_INFO, CLUSTER, CLUSTER_ROLE};
use crate::answers::{Answers, Target};
use crate::engine::Inventory;

/// The addresses of the tagged resources on EKS and on ROSA.
pub const TAGGED_ON_AWS: [&str; 2] = [CLUSTER_ROLE, "cluster.record"];

pub struct Notes<'a> {
    map: &'a Value,
    prefix: &'static str,
}

impl<'a> Notes<'a> {
    /// None if that resource does not exist.
    pub fn of(answers: &Answers, inventory: &'a Inventory) -> Option<Self> {
        let [role, record] = TAGGED_ON_AWS;
        let (address, map, prefix) = match answers.target {
            Target::Eks(_) => (role, "tags", "keelup:"),
            Target::Rosa(_) => (record, "tags", "keelup:"),
            Target::Aks(_) => (CLUSTER, "tags", "keelup-"),
            Target::Existing(_) => (BUILD_INFO, "data", ""),
        };
        Some(Self { map: &inventory.document(address)?[map], prefix })
    }

    /// `name` is the tag's key without keelup's prefix.
    pub fn get(&self, name: &str) -> Option<&'a str> {
        self.map[format!("{}{name}", self.prefix)].as_str()
    }
}
