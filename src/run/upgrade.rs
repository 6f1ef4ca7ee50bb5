//! What is out of date.

use super::RunOptions;
use super::session::{Compared, Session, no_cluster, with_shared_reads};
use crate::answers::{Answers, TargetKind};
use crate::engine::{Action, Entry, Fault, Finding};
use crate::providers::kubernetes::is_object;
use crate::targets::{Component, ComponentKind, Upgrade};

/// An upgrade that is available now, of everything of one kind.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum UpgradeStep {
    ControlPlane { version: String },
    Pools,
    NodeImages,
    Addons,
}

impl UpgradeStep {
    /// In the order of `components`. On an existing cluster, only the add-ons are keelup's.
    pub fn available(components: &[Component], target: TargetKind) -> Vec<Self> {
        let step = |component: &Component| {
            let version = component.available.clone()?;
            match component.kind {
                ComponentKind::Addon => Some(Self::Addons),
                _ if target == TargetKind::Existing => None,
                ComponentKind::ControlPlane => Some(Self::ControlPlane { version }),
                ComponentKind::Pool => Some(Self::Pools),
                ComponentKind::NodeImage => Some(Self::NodeImages),
            }
        };
        let mut steps = Vec::from_iter(components.iter().filter_map(step));
        steps.dedup();
        steps
    }

    /// The flag of `keelup upgrade` that does the same.
    pub fn flag(&self) -> String {
        match self {
            Self::ControlPlane { version } => format!("--control-plane {version}"),
            Self::Pools => "--pools".to_owned(),
            Self::NodeImages => "--node-images".to_owned(),
            Self::Addons => "--addons".to_owned(),
        }
    }

    pub fn scope(&self) -> Upgrade {
        Upgrade {
            control_plane: matches!(self, Self::ControlPlane { .. }),
            pools: *self == Self::Pools,
            node_images: *self == Self::NodeImages,
            addons: *self == Self::Addons,
            force: false,
        }
    }
}

/// Everything that has a version, and a warning for each kind that could not be read.
pub async fn components(answers: &Answers) -> Result<(Vec<Component>, Vec<Finding>), Fault> {
    let mut session = Session::open(answers).await?;
    let compared = with_shared_reads(session.compare(&RunOptions::default())).await?;
    let unread = (compared.inventory.unknown())
        .map(|(kind, fault)| Finding::unchecked(&format!("{kind} resources"), fault));
    Ok((session.components(&compared).await?, unread.collect()))
}

impl Session {
    pub(super) async fn components(&self, compared: &Compared) -> Result<Vec<Component>, Fault> {
        let Compared { changes, inventory, .. } = compared;
        let mut all = self.target.components(inventory).await?;
        if all.is_empty() {
            let fault = inventory.unknown().next().map(|(_, fault)| fault.clone());
            return Err(fault.unwrap_or_else(|| no_cluster(&self.answers)));
        }
        all.extend(changes.entries.iter().filter_map(own_addon));
        all.sort_by_key(|it| it.kind);
        Ok(all)
    }
}

/// The image of a workload that keelup installs, against the one that it would install now.
fn own_addon(entry: &Entry) -> Option<Component> {
    let is_running = is_object(entry)
        && matches!(entry.action, Action::Unchanged | Action::Update | Action::Wait);
    let wanted = entry
        .document
        .pointer("/spec/template/spec/containers/0/image")
        .filter(|_| is_running)?
        .as_str()?;
    let change = entry.fields.0.iter().find(|it| it.field.ends_with("containers.0.image"));
    let running = change.and_then(|it| it.old.as_str()).unwrap_or(wanted);
    let name = entry.document["metadata"]["name"].as_str()?;
    Some(Component::new(ComponentKind::Addon, name, tag_of(running), Some(tag_of(wanted))))
}

fn tag_of(image: &str) -> &str {
    let name = image.split('@').next().unwrap_or(image);
    name.rsplit(':').next().unwrap_or(name)
}
