//! What is out of date.

use super::RunOptions;
use super::session::{Compared, Session, no_cluster, with_shared_reads};
use crate::answers::Answers;
use crate::engine::{Action, Entry, Fault, Finding};
use crate::providers::kubernetes::is_object;
use crate::targets::{Component, ComponentKind};

/// Everything that has a version, and a warning for each kind that could not be read.
pub async fn components(answers: &Answers) -> Result<(Vec<Component>, Vec<Finding>), Fault> {
    let mut session = Session::open(answers).await?;
    let Compared { changes, inventory, .. } =
        with_shared_reads(session.compare(&RunOptions::default())).await?;
    let unread = inventory
        .unknown()
        .map(|(kind, fault)| Finding::unchecked(&format!("{kind} resources"), fault));
    let mut all = session.target.components(&inventory).await?;
    if all.is_empty() {
        let fault = inventory.unknown().next().map(|(_, fault)| fault.clone());
        return Err(fault.unwrap_or_else(|| no_cluster(answers)));
    }
    all.extend(changes.entries.iter().filter_map(own_addon));
    all.sort_by_key(|it| it.kind);
    Ok((all, unread.collect()))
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
