//! Blocks a run that would prune something that is still needed.

use crate::engine::{Action, Entry, Finding, Hold};
use crate::providers::kubernetes::types::ROUTER;
use crate::providers::kubernetes::{
    MANIFESTS, Type, admits_everyone, is_internal, is_load_balancer, is_object,
};

const ISSUER: &str = "tls.issuer";

pub(super) fn still_needed(entries: &[Entry]) -> Vec<Finding> {
    // One that the user would not prune stays too.
    let stays = |it: &Entry| it.action != Action::Delete || it.holds.contains(&Hold::Prune);
    let staying = || entries.iter().filter(|it| is_object(it) && stays(it));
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
    let defined = Type::defined_by(&going.document);
    if kind == "Namespace" && staying.document["metadata"]["namespace"] == *name {
        Some(match staying.address.group() {
            MANIFESTS => "keep that namespace in the manifests, or remove what is in it too",
            "gitops" => "keelup installed this Flux, so keep gitops.flux.install set to true",
            _ => {
                "keelup created that namespace, so keep its add-on's `create_namespace` set to true"
            }
        })
    } else if is_issuer && name == "clusterissuers.cert-manager.io" {
        Some("keelup installed this cert-manager, so keep tls.cert_manager.install set to true")
    } else if staying.action != Action::Keep
        && defined
            .zip(Type::of_manifest(&staying.document))
            .is_some_and(|(one, other)| one.is_same_kind(other))
    {
        Some(
            "keelup installed that definition, so keep it in the answers, or remove its objects too",
        )
    } else if is_issuer
        && staying.action == Action::Keep
        && ["tls.role", "tls.identity"].contains(&going.address.as_str())
    {
        Some(
            "certificates not created by keelup use that issuer: keep tls.enabled set to true, or pass --delete-data",
        )
    } else {
        None
    }
}

/// A new controller gets a new load balancer, so no field change shows that it becomes public.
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
    let fix = "keep ingress.internal and ingress.source_ranges as they were; to make the ingress public, change them in a later run";
    Some(Finding::error(message, fix).about("ingress.controller"))
}
