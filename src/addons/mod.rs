//! What runs in the cluster, as typed manifests. Nothing here calls anything: a target passes in
//! the identities that it makes in its cloud.

pub mod build_info;
pub mod egress_proxy;
pub mod external_dns;
pub mod ingress;
mod parts;
pub mod pins;
mod pods;
pub mod router;
pub mod sign_in;
pub mod static_account;
pub mod tls;

use serde::Serialize;
use serde_json::Value;

pub use parts::Home;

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
    fn new(name: impl Into<String>, object: impl Serialize) -> Self {
        Self { name: name.into(), object: serde_json::json!(object) }
    }

    /// For an add-on that has several of a kind.
    fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }
}
