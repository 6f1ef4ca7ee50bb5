//! Plan, apply, destroy and status: what every target shares. Front ends start here.

mod clusters;
mod inspection;
mod kubeconfig_file;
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

pub use clusters::{Cluster, Clusters, clusters};
pub use inspection::{
    Inspection, Overview, ResourceState, inspect, kubeconfig, overview, preview, shared_kubeconfig,
};
pub use kubeconfig_file::{merge_kubeconfig, users_kubeconfig};
pub use offline::{manifest_problems, manifests, preview_offline};
pub use outputs::*;
pub use prepared::{Prepared, prepare};
pub use record::{Contents, HeldLock, NotStarted};
pub use secrets::Secrets;
pub use session::RunOptions;
pub use sharing::without_secrets;
pub use status::{StatusCheck, StatusChecks, Verdict};
pub use upgrade::{UpgradeStep, components};
