//! Stops a run in which something that has left the answers is still needed.

use crate::engine::{Action, Entry, Finding};
use crate::providers::kubernetes::types::ROUTER;
use crate::providers::kubernetes::{admits_everyone, is_internal, is_load_balancer, is_object};

const ISSUER: &str = "tls.issuer";

pub(super) fn still_needed(entries: &[Entry]) -> Vec<Finding> {
    let staying = || entries.iter().filter(|it| is_object(it) && it.action != Action::Delete);
    let refusal = |going: &Entry| {
        let (user, fix) = staying().find_map(|it| Some((it, advice_to_keep(going, it)?)))?;
        let message = format!("pruning {} would break {}", going.address, user.address);
        Some(Finding::error(message, fix).about_usage())
    };
    entries
        .iter()
        .filter(|it| it.action == Action::Delete && it.is_work())
        .filter_map(refusal)
        .collect()
}

/// None unless `staying` needs `going`.
fn advice_to_keep(going: &Entry, staying: &Entry) -> Option<&'static str> {
    let (kind, name) = (&going.document["kind"], &going.document["metadata"]["name"]);
    let is_issuer = staying.address.as_str() == ISSUER;
    if kind == "Namespace" && staying.document["metadata"]["namespace"] == *name {
        Some("keelup made that namespace, so leave its add-on's `create_namespace` on")
    } else if is_issuer && name == "clusterissuers.cert-manager.io" {
        Some("keelup installed this cert-manager, so leave tls.cert_manager.install on")
    } else if is_issuer
        && staying.action == Action::Keep
        && ["tls.role", "tls.identity"].contains(&going.address.as_str())
    {
        Some("others' certificates use that issuer: leave tls.enabled on, or pass --delete-data")
    } else {
        None
    }
}

/// The other controller's load balancer is new, so no field of it changes to show that it opens.
pub(super) fn opened_by_switch(entries: &[Entry]) -> Option<Finding> {
    let is_open = |it: &Entry| !is_internal(&it.document) && admits_everyone(&it.document);
    let balancers = |action: Action| {
        let is_balancer =
            |it: &Entry| is_load_balancer(&it.document) || it.document["kind"] == ROUTER.kind;
        entries.iter().filter(move |it| it.action == action && !it.unread && is_balancer(it))
    };
    let old = balancers(Action::Delete).find(|it| !is_open(it))?;
    let new = balancers(Action::Create).find(|it| is_open(it))?;
    let message = format!(
        "would replace {}, which is internal or has source ranges, with {}, which is open to the internet",
        old.address, new.address
    );
    let fix = "keep ingress.internal and ingress.source_ranges as they were; to open it, do that in a later run";
    Some(Finding::error(message, fix).about("ingress.controller"))
}
