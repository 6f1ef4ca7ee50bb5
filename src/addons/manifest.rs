//! An add-on's Kubernetes objects, before they are in a blueprint.

use serde::Serialize;
use serde_json::Value;

/// One add-on's objects, in the stages in which they can be applied.
#[derive(Debug, Clone, Default)]
pub struct Addon {
    /// What the pods need before they start.
    pub prerequisites: Vec<Manifest>,
    /// These have to exist before the pods start, but need not be ready.
    pub services: Vec<Manifest>,
    /// The pods, and what stands beside them.
    pub workload: Vec<Manifest>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Distribution {
    #[default]
    Plain,
    /// Takes a pod's user from the namespace's range, and refuses one that names its own.
    OpenShift,
}

#[derive(Debug, Clone)]
pub struct Manifest {
    /// The last part of its address.
    pub name: String,
    pub object: Value,
}

impl Manifest {
    pub(super) fn new(name: impl Into<String>, object: impl Serialize) -> Self {
        Self { name: name.into(), object: serde_json::json!(object) }
    }

    /// For an add-on that has several of a kind.
    pub(super) fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }
}
