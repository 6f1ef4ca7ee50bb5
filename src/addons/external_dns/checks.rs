//! external-dns's preflight.

use serde_json::Value;

use super::flags::ANNOTATION_PREFIXES;
use crate::answers::{Answers, RecordPolicy};
use crate::engine::{Action, ChangeSet, Entry, Finding};
use crate::providers::kubernetes::types::{INGRESS, SERVICE};
use crate::providers::kubernetes::{Kubernetes, id_of};

/// Under `sync`, external-dns deletes the records of objects whose annotations it no longer reads.
pub async fn check(
    answers: &Answers,
    changes: &ChangeSet,
    cluster: &Kubernetes,
) -> Option<Finding> {
    let settings = answers.dns.controller().filter(|it| it.custom_args.is_empty())?;
    let is_restarted = |entry: &&Entry| {
        let is_new = matches!(entry.action, Action::Create | Action::Replace) && !entry.unread;
        let pod = "spec.template.spec.containers.0";
        is_new || ["args", "image"].iter().any(|it| entry.fields.touch(&format!("{pod}.{it}")))
    };
    let deployments = changes.entries.iter().filter(|it| it.address.group() == "dns");
    let entry = deployments.filter(|it| it.document["kind"] == "Deployment").find(is_restarted)?;

    let [current, legacy] = ANNOTATION_PREFIXES;
    let (read, unread) =
        if settings.legacy_annotations { (legacy, current) } else { (current, legacy) };
    let is_misread = |object: &&Value| {
        let annotations = object["metadata"]["annotations"].as_object();
        annotations.is_some_and(|all| {
            let mut names = all.keys().filter_map(|key| key.strip_prefix(unread));
            names.any(|name| !all.contains_key(&format!("{read}{name}")))
        })
    };
    let objects = match cluster.everywhere(&[SERVICE, INGRESS]).await {
        Ok(objects) => objects,
        Err(fault) => return Some(Finding::unchecked("the annotations for external-dns", &fault)),
    };
    let example = id_of(objects.iter().find(is_misread)?);
    let may_own_records = entry.id.is_some() || settings.owner_id.is_some();
    let deletes = may_own_records && settings.policy == RecordPolicy::Sync;
    let outcome =
        if deletes { "so their records would be deleted" } else { "so they have no effect" };
    let message =
        format!("makes external-dns ignore the {unread} annotations of {example}, {outcome}");
    let fix = format!(
        "add them with the prefix {read} too, or set this option to {}",
        !settings.legacy_annotations
    );
    let finding =
        if deletes { Finding::error(message, fix) } else { Finding::warning(message, fix) };
    Some(finding.about("dns.external_dns.legacy_annotations"))
}
