//! What is out of date, as a table.

use indexmap::IndexSet;

use super::{printable, table};
use crate::answers::{Answers, TargetKind};
use crate::targets::{Component, ComponentKind};

impl ComponentKind {
    pub fn label(self) -> &'static str {
        match self {
            Self::ControlPlane => "control plane",
            Self::Pool => "pool",
            Self::NodeImage => "node image",
            Self::Addon => "add-on",
        }
    }
}

/// The flag that upgrades it. None if it is up to date.
fn flag(component: &Component) -> Option<String> {
    let available = component.available.as_ref()?;
    Some(match component.kind {
        ComponentKind::ControlPlane => format!("--control-plane {available}"),
        ComponentKind::Pool => "--pools".to_owned(),
        ComponentKind::NodeImage => "--node-images".to_owned(),
        ComponentKind::Addon => "--addons".to_owned(),
    })
}

pub fn components(all: &[Component], answers: &Answers) -> String {
    let row = |it: &Component| {
        let support = it.support_ends.map(|date| format!(" (support ends {date})"));
        [
            format!("{} {}", it.kind.label(), it.name),
            format!("{}{}", it.version, support.unwrap_or_default()),
            it.available.clone().unwrap_or_else(|| "-".to_owned()),
        ]
        .map(|cell| printable(&cell))
    };
    let rows = [["PART", "VERSION", "AVAILABLE"].map(str::to_owned)]
        .into_iter()
        .chain(all.iter().map(row));
    let can_move = |it: &&Component| {
        it.kind == ComponentKind::Addon || answers.target.kind() != TargetKind::Existing
    };
    let flags =
        Vec::from_iter(all.iter().filter(can_move).filter_map(flag).collect::<IndexSet<_>>());
    let advice = match (all.iter().all(|it| it.available.is_none()), flags.is_empty()) {
        (true, _) => "Everything is up to date.".to_owned(),
        (false, true) => "Upgrade the nodes with the tool that created the cluster.".to_owned(),
        (false, false) => format!("To upgrade, add any of: {}", flags.join(", ")),
    };
    format!("{}\n\n{advice}", table(rows))
}
