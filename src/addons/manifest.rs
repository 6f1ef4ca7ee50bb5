//! An add-on's Kubernetes objects, before they are in a blueprint.

use serde::Serialize;
use serde_json::Value;

/// One add-on's objects, in the stages in which they can be applied.
#[derive(Debug, Clone, Default)]
pub struct StagedManifests {
    /// What the pods need before they start.
    pub prerequisites: Vec<Manifest>,
    /// These have to exist before the pods start, but need not be ready.
    pub services: Vec<Manifest>,
    /// The Deployments, and the objects that are applied with them.
    pub workload: Vec<Manifest>,
}

/// The Kubernetes distribution, as far as it affects manifests.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Distribution {
    #[default]
    Plain,
    /// Assigns a pod's UID from the namespace's range, and rejects a pod that sets its own.
    OpenShift,
}

/// One Kubernetes object of an add-on.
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
