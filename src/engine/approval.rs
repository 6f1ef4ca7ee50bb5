//! Limits each step to what its preview showed.

use super::{Fault, FieldChange, FieldChanges, LAST_OPERATION, Risk, RiskKind, reference};

/// What the preview showed for one resource, and so the most that its step may do.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Approved {
    Nothing,
    Wait {
        id: String,
    },
    Update {
        id: String,
        changes: FieldChanges,
        risks: Vec<RiskKind>,
    },
    Create,
    /// This run created it with its initial settings, and now applies the final ones.
    Settle {
        id: String,
    },
    /// The preview could not read it. It may be created or updated, unless a risk requires consent.
    Unread,
}

impl Approved {
    pub fn id(&self) -> Option<&String> {
        match self {
            Self::Wait { id } | Self::Update { id, .. } | Self::Settle { id } => Some(id),
            Self::Nothing | Self::Create | Self::Unread => None,
        }
    }

    pub fn may_create(&self) -> bool {
        matches!(self, Self::Create | Self::Unread)
    }

    pub fn check_fields(&self, changes: &FieldChanges) -> Result<(), Fault> {
        let is_covered = |change: &FieldChange| match self {
            _ if change.forces_replacement => false,
            Self::Create | Self::Settle { .. } | Self::Unread => true,
            Self::Update { changes: shown, .. } => {
                change.field == LAST_OPERATION
                    || shown.0.iter().any(|it| change.is_within(&extent(it)))
            }
            Self::Wait { .. } | Self::Nothing => false,
        };
        match changes.0.iter().find(|change| !is_covered(change)) {
            Some(change) => Err(changed_since_preview(&format!("its {} differs", change.field))),
            None => Ok(()),
        }
    }

    /// A previewed field may have had a different old value then, and so a different risk.
    pub fn check_risks(&self, risks: &[Risk]) -> Result<(), Fault> {
        let is_accepted = |risk: &Risk| match self {
            Self::Create | Self::Settle { .. } => true,
            Self::Update { risks: shown, .. } if shown.contains(&risk.kind) => true,
            _ => !risk.kind.needs_consent(),
        };
        match risks.iter().find(|risk| !is_accepted(risk)) {
            Some(risk) => Err(changed_since_preview(&risk.message)),
            None => Ok(()),
        }
    }
}

/// The path that a change covers. That is its own, unless it has a value that was not known yet:
/// such a value can turn out to be any key of its map, and can sort anywhere in its list.
fn extent(change: &FieldChange) -> String {
    if reference::is_resolved(&change.field) && reference::sources(&change.new).is_empty() {
        return change.field.clone();
    }
    let is_settled = |key: &&str| reference::is_resolved(key) && key.parse::<usize>().is_err();
    change.field.split('.').take_while(is_settled).collect::<Vec<_>>().join(".")
}

pub(super) fn changed_since_preview(how: &str) -> Fault {
    Fault::permanent(format!("{how}, which the preview did not show"))
        .advise("run the same command to see a new preview")
}
