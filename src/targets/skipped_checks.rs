//! The preflight checks that the user can skip.

use crate::engine::Finding;

/// The preflight checks that can be wrong about an unusual account.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Check {
    /// Whether the credentials allow every call
    Permissions,
    /// Whether the account has enough quota
    Quotas,
    /// Whether EKS's upgrade insights find the cluster ready
    Insights,
}

impl Check {
    pub(super) async fn unless_among(
        self,
        skipped: &[Self],
        findings: impl Future<Output = Vec<Finding>>,
    ) -> Vec<Finding> {
        if skipped.contains(&self) { Vec::new() } else { findings.await }
    }
}
