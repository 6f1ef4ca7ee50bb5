//! The cluster's own fields.

use super::{AT_CREATION, OUTDATED_FINGERPRINT, SECRETS, UNDER_SEED, is_unset, listed};
use crate::engine::{Field, Risk, RiskKind, Transition};
use crate::providers::ocm::certificates;

const EVERY_NODE: &str = "ROSA drains and replaces every node in turn";

pub const FIXED: &[&str] = &[
    "name",
    "aws.etcd_encryption.kms_key_arn",
    "aws.kms_key_arn",
    "aws.sts",
    "aws.subnet_ids",
    "dns.base_domain",
    "domain_prefix",
    "external_auth_config.enabled",
    "network",
];

pub const FIELDS: &[Field] = &[
    AT_CREATION,
    SECRETS,
    UNDER_SEED,
    OUTDATED_FINGERPRINT,
    Field::harmless("aws.additional_allowed_principals"),
    Field::harmless("aws.billing_account_id"),
    Field::harmless("channel"),
    Field::harmless("channel_group"),
    Field::harmless("properties.*"),
    Field::risky("version", RiskKind::Rolls, "the control plane's pods are replaced in turn"),
    Field::judged("aws.kms_key_arn", |it| {
        is_unset(it.new)
            .then(|| Risk::exposes("the nodes' disks are no longer encrypted with your key"))
    }),
    Field::judged("aws.etcd_encryption.kms_key_arn", |it| {
        is_unset(it.new)
            .then(|| Risk::exposes("etcd's values are no longer encrypted with your key"))
    }),
    Field::judged("aws.sts.external_id", |it| {
        is_unset(it.new).then(|| Risk::exposes("Red Hat's roles no longer ask for an external id"))
    }),
    Field::judged("proxy.http_proxy", proxy),
    Field::judged("proxy.https_proxy", proxy),
    Field::risky("proxy.no_proxy", RiskKind::Rolls, EVERY_NODE),
    Field::judged("registry_config.registry_sources.allowed_registries", allowed_registries),
    Field::judged("registry_config.registry_sources.blocked_registries", |it| {
        Some(listed(it.dropped()).map_or_else(rolls, |names| {
            Risk::exposes(format!("images can be pulled from {names} again, and {EVERY_NODE}"))
        }))
    }),
    Field::judged("registry_config.registry_sources.insecure_registries", insecure_registries),
    Field::judged("registry_config.allowed_registries_for_import", importable_registries),
    Field::risky("registry_config.platform_allowlist.id", RiskKind::Rolls, EVERY_NODE),
    Field::derived("registry_config.additional_trusted_ca"),
    Field::judged("secrets_fingerprint", authorities),
];

fn rolls() -> Risk {
    Risk::rolls(EVERY_NODE)
}

fn proxy(it: &Transition<'_>) -> Option<Risk> {
    Some(match is_unset(it.new) {
        true => Risk::interrupts(format!(
            "hosts that are reachable only through the proxy are cut off, and {EVERY_NODE}"
        )),
        false => rolls(),
    })
}

fn allowed_registries(it: &Transition<'_>) -> Option<Risk> {
    Some(match listed(it.dropped()) {
        _ if is_unset(it.new) => {
            Risk::exposes(format!("images can be pulled from any registry, and {EVERY_NODE}"))
        }
        Some(names) => Risk::interrupts(format!("pulls from {names} fail, and {EVERY_NODE}")),
        None => rolls(),
    })
}

fn importable_registries(it: &Transition<'_>) -> Option<Risk> {
    let (old, new) = (it.old.as_array().into_iter().flatten(), it.new.as_array());
    let unchecked = (new.into_iter().flatten())
        .filter(|entry| entry["insecure"] == true && old.clone().all(|known| known != *entry))
        .filter_map(|entry| entry["domain_name"].as_str());
    Some(match listed(unchecked) {
        _ if is_unset(it.new) => {
            Risk::exposes(format!("images can be imported from anywhere, and {EVERY_NODE}"))
        }
        Some(names) => Risk::exposes(format!(
            "imports from {names} need no valid certificate, and {EVERY_NODE}"
        )),
        None => rolls(),
    })
}

fn insecure_registries(it: &Transition<'_>) -> Option<Risk> {
    Some(match (listed(it.added()), listed(it.dropped())) {
        (Some(names), _) => {
            Risk::exposes(format!("the certificate of {names} is not checked, and {EVERY_NODE}"))
        }
        (None, Some(names)) => Risk::interrupts(format!(
            "pulls from {names} fail without a valid certificate, and {EVERY_NODE}"
        )),
        (None, None) => rolls(),
    })
}

fn authorities(it: &Transition<'_>) -> Option<Risk> {
    let new = certificates::read(it.new.as_str()?)?;
    let Some(old) = it.old.as_str().and_then(certificates::read) else {
        return Some(match it.outputs.contains_key(certificates::ARE_SET) && new.is_empty() {
            true => Risk::interrupts(format!(
                "the nodes stop trusting your CA certificates, and {EVERY_NODE}"
            )),
            false => Risk::rolls(format!("the certificates are sent again, and {EVERY_NODE}")),
        });
    };
    let dropped = old.keys().filter(|name| !new.contains_key(*name));
    if let Some(names) = listed(dropped.map(String::as_str)) {
        return Some(Risk::interrupts(format!(
            "the nodes stop trusting {names}, and {EVERY_NODE}"
        )));
    }
    let changed = new.iter().filter(|(name, digest)| old.get(*name) != Some(digest));
    let names = listed(changed.map(|(name, _)| name.as_str()))?;
    Some(Risk::rolls(format!("{names} changes, so {EVERY_NODE}")))
}
