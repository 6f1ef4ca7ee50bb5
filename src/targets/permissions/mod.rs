//! What `keelup permissions` prints, and how a caller's rights affect a plan.

mod caller;
mod in_cluster;

use serde_json::Value;

use super::{aks, eks, existing, rosa};
use crate::answers::{Answers, Target};
use crate::engine::Finding;
pub use caller::depends_on_caller;
pub use in_cluster::reader_objects;
pub(super) use in_cluster::release_types;
pub(super) use in_cluster::{read_rules, rules};

/// The fix for what a read-only caller may not do.
pub(super) const APPLY_AS_ANOTHER: &str =
    "these credentials can only read; apply with ones that have what `keelup permissions` prints";

/// For a read-only caller whose plan needs no permission in the cloud, only in the cluster.
pub(super) fn cannot_apply() -> Finding {
    Finding::warning("you may not change this cluster", APPLY_AS_ANOTHER).about_read_only_caller()
}

/// What a set of permissions is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rights {
    /// To create, update and destroy the cluster.
    Full,
    /// To plan, and to read the status, outputs and record. Nothing in them reveals a secret.
    ReadOnly,
}

/// The minimum permissions for this cluster, in the cloud's format.
pub fn permissions(answers: &Answers, rights: Rights) -> Value {
    match &answers.target {
        Target::Aks(settings) => aks::role(answers, settings, rights),
        Target::Eks(settings) => eks::policy(answers, settings, rights),
        Target::Existing(settings) => existing::role(answers, settings, rights),
        Target::Rosa(settings) => rosa::policy(answers, settings, rights),
    }
}
