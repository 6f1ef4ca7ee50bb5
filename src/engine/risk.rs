//! What a change can do to a cluster that is in use. Each kind declares it field by field.

use std::fmt;

use serde::Serialize;
use serde_json::Value;

use super::{Outputs, with_names};
use crate::json::texts;

/// A side effect of a change that the preview warns about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Risk {
    pub kind: RiskKind,
    /// What will happen, in an operator's words.
    pub message: String,
}

/// The category of a [`Risk`], which decides the consent that it requires.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RiskKind {
    /// Something private or restricted becomes public, or a safeguard is removed.
    Exposes,
    /// Something stops working, for a while or for good.
    Interrupts,
    /// Logs, backups, volumes or a key are deleted, or their retention is shortened.
    LosesData,
    /// Nodes or pods are replaced in turn, within their disruption budgets.
    Rolls,
    /// A credential changes because the answers ask for a new one.
    Rotates,
}

impl RiskKind {
    pub fn needs_consent(self) -> bool {
        matches!(self, Self::Exposes | Self::Interrupts | Self::LosesData)
    }
}

impl fmt::Display for RiskKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Exposes => "exposes",
            Self::Interrupts => "interrupts",
            Self::LosesData => "loses-data",
            Self::Rolls => "rolls",
            Self::Rotates => "rotates",
        })
    }
}

impl Risk {
    pub fn new(kind: RiskKind, message: impl Into<String>) -> Self {
        let message = with_names(&message.into().into());
        Self { kind, message: message.as_str().unwrap_or_default().to_owned() }
    }

    pub fn exposes(message: impl Into<String>) -> Self {
        Self::new(RiskKind::Exposes, message)
    }

    pub fn interrupts(message: impl Into<String>) -> Self {
        Self::new(RiskKind::Interrupts, message)
    }

    pub fn loses_data(message: impl Into<String>) -> Self {
        Self::new(RiskKind::LosesData, message)
    }

    pub fn rolls(message: impl Into<String>) -> Self {
        Self::new(RiskKind::Rolls, message)
    }

    pub fn rotates(message: impl Into<String>) -> Self {
        Self::new(RiskKind::Rotates, message)
    }
}

/// The risk class of a field and everything below it. In its dotted path, `*` matches any one key.
/// If several paths match, the longest wins.
#[derive(Debug, Clone, Copy)]
pub struct Field {
    pub(super) path: &'static str,
    pub(super) class: FieldClass,
}

/// How the risk of changing a field is determined.
#[derive(Debug, Clone, Copy)]
pub(super) enum FieldClass {
    Harmless,
    Derived,
    Risky(RiskKind, &'static str),
    Judged(fn(&Transition<'_>) -> Option<Risk>),
}

impl Field {
    pub const fn harmless(path: &'static str) -> Self {
        Self { path, class: FieldClass::Harmless }
    }

    /// Harmless, and changes only because another field does, as a checksum would.
    pub const fn derived(path: &'static str) -> Self {
        Self { path, class: FieldClass::Derived }
    }

    /// Has this risk whichever way it changes.
    pub const fn risky(path: &'static str, kind: RiskKind, message: &'static str) -> Self {
        Self { path, class: FieldClass::Risky(kind, message) }
    }

    /// Has a risk or none, depending on the old and the new value.
    pub const fn judged(path: &'static str, judge: fn(&Transition<'_>) -> Option<Risk>) -> Self {
        Self { path, class: FieldClass::Judged(judge) }
    }
}

/// One field going from its old value to its new one. A value that is absent is null.
#[derive(Debug, Clone, Copy)]
pub struct Transition<'a> {
    pub field: &'a str,
    pub old: &'a Value,
    pub new: &'a Value,
    /// The whole resource, as it is.
    pub found: &'a Value,
    /// The whole resource, as it is to be.
    pub wanted: &'a Value,
    pub outputs: &'a Outputs,
    /// There is no cluster yet, so nothing depends on the resource.
    pub is_first_run: bool,
}

impl Transition<'_> {
    /// The strings that are in the old list but not in the new one.
    pub fn dropped(&self) -> Vec<&str> {
        texts(self.old).filter(|old| texts(self.new).all(|new| new != *old)).collect()
    }

    /// The strings that are in the new list but not in the old one.
    pub fn added(&self) -> Vec<&str> {
        texts(self.new).filter(|new| texts(self.old).all(|old| old != *new)).collect()
    }
}
