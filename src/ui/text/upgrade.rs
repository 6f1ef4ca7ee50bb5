//! What is out of date, as a table.

use super::{printable, table};
use crate::answers::Answers;
use crate::run::UpgradeStep;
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

impl UpgradeStep {
    pub(in crate::ui) fn label(&self) -> String {
        match self {
            Self::ControlPlane { version } => format!("The control plane, to {version}"),
            Self::Pools => "The pools, to the control plane's version".to_owned(),
            Self::NodeImages => "The nodes, to the newest image".to_owned(),
            Self::Addons => "The add-ons, to the versions of a new cluster".to_owned(),
        }
    }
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
    let steps = UpgradeStep::available(all, answers.target.kind());
    let flags = Vec::from_iter(steps.iter().map(UpgradeStep::flag));
    let advice = match (all.iter().all(|it| it.available.is_none()), flags.is_empty()) {
        (true, _) => "Everything is up to date.".to_owned(),
        (false, true) => "Upgrade the nodes with the tool that created the cluster.".to_owned(),
        (false, false) => format!("To upgrade, add any of: {}", flags.join(", ")),
    };
    format!("{}\n\n{advice}", table(rows))
}
