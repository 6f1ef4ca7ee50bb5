//! Whether sites keep a certificate that browsers trust.

use serde_json::Value;

use super::{each, listed, lost, lost_hosts, pods};
use crate::engine::{Risk, Transition};

/// The name of the default certificate's Secret.
pub(super) const SECRET: &str = "keelup-wildcard";
pub(super) const NO_CERTIFICATE: &str =
    "sites lose the default certificate, and get one that no browser trusts";
pub(super) const NO_REDIRECT: &str = "sites are served over plain HTTP, with no redirect to HTTPS";

pub(super) fn mount(it: &Transition<'_>) -> Option<Risk> {
    let [had, has] = [it.old, it.new].map(|volumes| {
        each(volumes)
            .flat_map(|it| each(&it["projected"]["sources"]))
            .any(|it| it["secret"]["name"] == SECRET)
    });
    if had && !has { Some(Risk::exposes(NO_CERTIFICATE)) } else { pods::rollout(it) }
}

pub(super) fn router_certificate(it: &Transition<'_>) -> Option<Risk> {
    Some(match it.new {
        Value::Null => Risk::exposes(NO_CERTIFICATE),
        _ => Risk::rolls("the router's pods are replaced in turn"),
    })
}

pub(super) fn authority(it: &Transition<'_>) -> Option<Risk> {
    let message = "certificates are renewed by the staging service, which no browser trusts";
    it.new.as_str()?.contains("staging").then(|| Risk::interrupts(message))
}

pub(super) fn solvers(it: &Transition<'_>) -> Option<Risk> {
    let [old, new] = [it.old, it.new].map(|all| {
        each(all).flat_map(|it| each(&it["selector"]["dnsZones"])).filter_map(Value::as_str)
    });
    let zones = listed(lost(old, new))?;
    Some(Risk::interrupts(format!("certificates for names in {zones} can no longer be renewed")))
}

pub(super) fn names(it: &Transition<'_>) -> Option<Risk> {
    let new = Vec::from_iter(each(it.new).filter_map(Value::as_str));
    let names = listed(lost_hosts(it.dropped(), &new))?;
    Some(Risk::interrupts(format!("the certificate no longer covers {names}")))
}
