//! Which type of cluster the answers are for, and which types an option is limited to.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TargetKind {
    Eks,
    Rosa,
    Aks,
    Existing,
}

impl TargetKind {
    /// Its key under `target`. Ownership tags have it too, so it never changes.
    pub fn key(self) -> &'static str {
        match self {
            Self::Eks => "eks",
            Self::Rosa => "rosa",
            Self::Aks => "aks",
            Self::Existing => "existing",
        }
    }

    /// Its name in a sentence.
    pub fn title(self) -> &'static str {
        match self {
            Self::Eks => "EKS",
            Self::Rosa => "ROSA",
            Self::Aks => "AKS",
            Self::Existing => "an existing cluster",
        }
    }

    pub fn from_key(key: &str) -> Option<Self> {
        [Self::Eks, Self::Rosa, Self::Aks, Self::Existing].into_iter().find(|it| it.key() == key)
    }
}

impl fmt::Display for TargetKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.key())
    }
}

/// The targets in an `x-target` hint. It reads as `eks or rosa`.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct TargetSet(pub Vec<TargetKind>);

impl TargetSet {
    pub fn contains(&self, target: TargetKind) -> bool {
        self.0.contains(&target)
    }
}

impl fmt::Display for TargetSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&Vec::from_iter(self.0.iter().map(|it| it.key())).join(" or "))
    }
}
