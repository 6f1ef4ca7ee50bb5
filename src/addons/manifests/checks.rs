//! The preflight of the user's objects.

use std::collections::{BTreeMap, BTreeSet};

use crate::engine::{Action, ChangeSet, Entry, Finding};
use crate::providers::kubernetes::{ApiServer, Kubernetes, MANIFESTS, Type, id_of, is_object};

fn wanted(entries: &[Entry]) -> impl Iterator<Item = &Entry> {
    entries.iter().filter(|it| is_object(it) && !matches!(it.action, Action::Delete | Action::Keep))
}

/// Two entries for one object would undo each other in every run.
pub fn clashes(entries: &[Entry]) -> Vec<Finding> {
    let key = |it: &Entry| (it.document["apiVersion"].to_string(), id_of(&it.document));
    let (users, own): (Vec<_>, Vec<_>) =
        wanted(entries).partition(|it| it.address.group() == MANIFESTS);
    let own = BTreeMap::from_iter(own.into_iter().map(|it| (key(it), &it.address)));
    let refusal = |entry: &Entry| {
        let address = own.get(&key(entry))?;
        let message =
            format!("has {}, which keelup already applies as {address}", id_of(&entry.document));
        Some(
            Finding::error(message, format!("remove it, and patch {address} instead"))
                .about(MANIFESTS),
        )
    };
    users.into_iter().filter_map(refusal).collect()
}

/// Objects that the API server would have no path for.
pub async fn unserved(changes: &ChangeSet, cluster: &Kubernetes) -> Vec<Finding> {
    let definitions = Vec::from_iter(
        wanted(&changes.entries).filter(|it| Type::defined_by(&it.document).is_some()),
    );
    let is_new =
        |it: &&Entry| it.address.group() == MANIFESTS && it.action == Action::Create && !it.unread;
    let (mut findings, mut seen) = (Vec::new(), BTreeSet::new());
    for Entry { document, .. } in Vec::from_iter(wanted(&changes.entries).filter(is_new)) {
        let has_namespace = document["metadata"]["namespace"].is_string();
        let Some(of) = Type::of_manifest(document).filter(|it| seen.insert((*it, has_namespace)))
        else {
            continue;
        };
        let planned = definitions
            .iter()
            .find(|it| Type::defined_by(&it.document).is_some_and(|it| it.is_same_kind(of)));
        let is_namespaced = match planned {
            Some(definition) => Some(definition.document["spec"]["scope"] == "Namespaced"),
            None if changes.waits_for::<ApiServer>() => continue,
            None => match cluster.is_namespaced(of).await {
                Ok(scope) => scope,
                Err(_) => continue,
            },
        };
        let (problem, fix) = match is_namespaced {
            None => (
                "whose kind the cluster does not serve in that apiVersion",
                "correct it, or install its CRD first",
            ),
            Some(true) if !has_namespace => {
                ("which has no namespace", "set its metadata.namespace")
            }
            Some(false) if has_namespace => {
                ("whose kind is cluster-wide", "remove its metadata.namespace")
            }
            Some(_) => continue,
        };
        findings.push(
            Finding::error(format!("has {}, {problem}", id_of(document)), fix).about(MANIFESTS),
        );
    }
    findings
}
