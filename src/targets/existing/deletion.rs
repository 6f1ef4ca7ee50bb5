//! The checks before the add-ons are removed from an existing cluster.

use crate::engine::{Action, ChangeSet, Finding};
use crate::providers::kubernetes::{Kubernetes, Object, arguments, outage_without};

pub(super) async fn check(cluster: &Kubernetes, changes: &ChangeSet) -> Vec<Finding> {
    let mut findings = Vec::from_iter(records_left(changes));
    findings.extend(cluster.secrets_refusal().map(|fault| {
        Finding::error(format!("could not look for keelup's Secrets: {fault}"), fault.remedy())
    }));
    for entry in Vec::from_iter(changes.planned::<Object>(Action::Delete)) {
        findings.extend(match outage_without(cluster, &entry.document).await {
            Ok(outage) => outage.map(|it| {
                Finding::warning(it, "move what still uses it to another controller first")
            }),
            Err(fault) => Some(Finding::unchecked(&format!("what uses {}", entry.address), &fault)),
        });
    }
    findings
}

/// keelup has no access to the zones, so it can only say which records to look for.
pub(super) fn records_left(changes: &ChangeSet) -> Option<Finding> {
    let mut going = changes.planned::<Object>(Action::Delete).filter(|entry| entry.is_work());
    let controller = going.find(|entry| entry.address.as_str() == "dns.deployment")?;
    let owner_id = |it: &str| it.strip_prefix("--txt-owner-id=").map(str::to_owned);
    let owner = arguments(&controller.document).into_iter().find_map(owner_id);
    let owner = owner.as_deref().unwrap_or("default");
    Some(Finding::warning(
        "the records that external-dns wrote stay in their zones, and may point to a deleted load balancer",
        format!("delete those whose TXT record has external-dns/owner={owner}"),
    ))
}
