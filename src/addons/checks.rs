//! The preflight of the add-ons, which is the same on every target.

use serde::Deserialize;

use super::{AddonFacts, external_dns, gitops, ingress, issuer, manifests, pruning, sign_in, tls};
use crate::answers::{Answers, KeyPath};
use crate::engine::{Action, ChangeSet, Connections, Entry, Finding, Wait};
use crate::providers::kubernetes::{
    ApiServer, Kubernetes, Prerequisite, Requirement, UnreadManifest, is_object, secret_references,
};
use crate::providers::secret_refs;

pub async fn run(
    answers: &Answers,
    facts: &AddonFacts,
    changes: &ChangeSet,
    connections: &Connections,
) -> Vec<Finding> {
    let mut findings = offline(answers, &changes.entries);
    findings.extend(issuer::check(answers, &changes.entries).await);
    findings.extend(requirements(changes));
    findings.extend(pruning::still_needed(&changes.entries));
    findings.extend(pruning::opened_by_switch(&changes.entries));
    let objects = changes.entries.iter().filter(|it| is_object(it) && it.action != Action::Delete);
    for entry in
        objects.filter(|entry| entry.action.is_change() && !(entry.unread && entry.withheld))
    {
        findings.extend(unreadable_secrets(entry));
        findings.extend(upgrade(entry));
    }
    findings.extend(tls::check(answers, &facts.cert_manager, facts.holds_redirect));
    if let Some(cluster) = connections.get::<Kubernetes>() {
        findings.extend(
            cluster
                .secrets_refusal()
                .map(|it| Finding::unchecked("for Secrets that are no longer in the answers", it)),
        );
        findings.extend(ingress::node_ports::check(answers, &changes.entries, cluster).await);
        findings.extend(manifests::unserved(changes, cluster).await);
        findings.extend(sign_in::check(answers, changes, cluster).await);
        findings.extend(external_dns::check(answers, changes, cluster).await);
        let mut changing = changes.entries.iter().filter(|it| it.is_work() && !it.unread);
        if answers.ingress.runs_proxy() && changing.any(|it| it.document["kind"] == "IngressClass")
        {
            findings.extend(ingress::other_controllers::check(&answers.ingress, cluster).await);
        }
    }
    findings
}

/// The checks and notices that need no call.
pub fn offline(answers: &Answers, entries: &[Entry]) -> Vec<Finding> {
    let mut findings = [stray_patches(answers, entries), manifests::clashes(entries)].concat();
    findings.extend(gitops::notice(entries));
    findings.extend(issuer::notice(answers, entries));
    findings
}

fn stray_patches(answers: &Answers, entries: &[Entry]) -> Vec<Finding> {
    let wanted = || entries.iter().filter(|entry| entry.action != Action::Delete);
    let addresses = || wanted().filter(|it| is_object(it)).map(|entry| entry.address.as_str());
    let may_be_in_release = |address: &str| {
        let mut unread = wanted().filter(|entry| entry.kind == UnreadManifest::INFO.id);
        unread.any(|release| address.starts_with(&format!("{}.", release.address)))
    };
    let refusal = |address: &String| {
        let near = addresses().min_by_key(|other| strsim::levenshtein(address, other));
        let near = near.filter(|other| strsim::levenshtein(address, other) <= address.len() / 3);
        let fix = near.map_or("remove it;".to_owned(), |near| format!("did you mean {near}?"));
        let message = format!(
            "names {address}, but only Kubernetes objects that keelup applies can be patched"
        );
        Finding::error(message, format!("{fix} `keelup plan` lists the addresses"))
            .about(KeyPath::dotted("patches").child(address).to_string())
    };
    (answers.patches.keys())
        .filter(|address| !addresses().any(|it| it == *address) && !may_be_in_release(address))
        .map(refusal)
        .collect()
}

/// A cluster that does not exist yet cannot meet a requirement, so there it is only a warning.
fn requirements(changes: &ChangeSet) -> Vec<Finding> {
    let is_new = changes.waits_for::<ApiServer>();
    let unmet = changes.waits::<Requirement>(Action::Create).filter(|entry| !entry.unread);
    let report = |Requirement { need, answer }| {
        let finding = match is_new {
            true => Finding::warning(
                format!("is held back, since a new cluster {}", need.lack()),
                format!("{} once the cluster is up, and apply again", need.remedy()),
            ),
            false => Finding::error(
                format!("cannot work, since the cluster {}", need.lack()),
                format!("{} first, or change the answer", need.remedy()),
            ),
        };
        finding.about(answer)
    };
    let unmet = unmet.filter_map(|entry| Requirement::deserialize(&entry.document).ok());
    unmet.filter(|it| !matches!(it.need, Prerequisite::KeyPair(_))).map(report).collect()
}

fn unreadable_secrets(entry: &Entry) -> Vec<Finding> {
    let faults = secret_references(&entry.document)
        .into_iter()
        .filter_map(|it| secret_refs::read(&it.1).err());
    let refusal = |fault: crate::engine::Fault| {
        let message = format!("{} needs a secret, but {fault}", entry.address);
        Finding::error(message, fault.advice.unwrap_or_default()).about_caller()
    };
    faults.map(refusal).collect()
}

/// A newer keelup pins newer images, and unnoticed upgrades have deleted people's DNS records.
fn upgrade(entry: &Entry) -> Option<Finding> {
    let change = entry.fields.0.iter().find(|change| change.field.ends_with(".image"))?;
    let (old, new) = change.old.as_str().zip(change.new.as_str())?;
    Some(Finding::warning(
        format!("{} changes image from {old} to {new}", entry.address),
        "read the release notes first, or set its image to keep the old one; afterwards, run `keelup status`",
    ))
}
