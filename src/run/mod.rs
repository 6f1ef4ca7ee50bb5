//! Plan, apply, destroy and status: what every target shares. Front ends start here.

mod clusters;
mod inspection;
mod offline;
mod outputs;
mod prepared;
mod record;
mod secrets;
mod session;
mod sharing;
mod status;
#[cfg(test)]
mod tests;
mod upgrade;
mod upgrade_scope;

pub use crate::providers::kubernetes::kubeconfig::merge as merge_kubeconfig;
pub use clusters::{Cluster, Clusters, clusters};
pub use inspection::{Inspection, inspect, kubeconfig, preview, shared_kubeconfig};
pub use offline::{manifest_problems, manifests, preview_offline};
pub use outputs::*;
pub use prepared::{Prepared, prepare};
pub use record::{Contents, HeldLock, NotStarted};
pub use secrets::Secrets;
pub use session::RunOptions;
pub use sharing::without_secrets;
pub use status::{StatusCheck, StatusChecks, Verdict};
pub use upgrade::components;
