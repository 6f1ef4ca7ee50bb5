//! Which credentials this machine has, and whose they are.

use super::fetch::with_timeout;
use crate::engine::Fault;
use crate::targets::{aks, aws, rosa};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Provider {
    Aws,
    RedHat,
    Azure,
}

#[derive(Debug, Clone)]
pub enum SignedIn {
    As(String),
    /// With how to sign in.
    No(&'static str),
    /// There are credentials, and they did not work.
    Failed(Fault),
}

impl Provider {
    pub const ALL: [Self; 3] = [Self::Aws, Self::RedHat, Self::Azure];

    pub fn name(self) -> &'static str {
        match self {
            Self::Aws => "AWS",
            Self::RedHat => "Red Hat",
            Self::Azure => "Azure",
        }
    }

    /// Uses only credentials from a variable or file. It never probes the instance metadata
    /// service.
    pub async fn signed_in(self) -> SignedIn {
        let asked = match self {
            Self::Aws => with_timeout(aws::lookups::signed_in()).await,
            Self::RedHat => with_timeout(rosa::lookups::signed_in()).await,
            Self::Azure => with_timeout(aks::lookups::signed_in()).await,
        };
        asked.unwrap_or_else(SignedIn::Failed)
    }
}
