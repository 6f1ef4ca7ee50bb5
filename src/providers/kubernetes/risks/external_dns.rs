//! Changes to external-dns's flags that delete or orphan records.

use serde_json::Value;

use super::lost;
use crate::engine::Risk;
use crate::providers::kubernetes::addon_settings::arguments;

/// If one of these changes, external-dns no longer recognises its own records.
const OWNERSHIP: [&str; 5] =
    ["--provider", "--registry", "--txt-owner-id", "--txt-prefix", "--txt-suffix"];
/// Each value of these gives it names to write.
const SOURCE_FLAGS: [&str; 4] =
    ["--source", "--fqdn-template", "--publish-internal-services", "--publish-host-ip"];
/// Without these it reads everything, and with them only what fits one of their values.
const ALLOW_LIST_FLAGS: [&str; 3] =
    ["--service-type-filter", "--ingress-class", "--target-net-filter"];
/// Any new value of these can hide objects from it.
const FILTER_FLAGS: [&str; 11] = [
    "--annotation-filter",
    "--annotation-prefix",
    "--exclude-target-net",
    "--gateway-label-filter",
    "--gateway-name",
    "--gateway-namespace",
    "--ignore-hostname-annotation",
    "--ignore-ingress-rules-spec",
    "--ignore-ingress-tls-spec",
    "--label-filter",
    "--namespace",
];

pub(super) fn domains(deployment: &Value) -> impl Iterator<Item = &str> {
    arguments(deployment).into_iter().filter_map(|it| it.strip_prefix("--domain-filter="))
}

/// None also if the arguments are another program's.
pub(super) fn judge(old: &[&str], new: &[&str]) -> Option<Risk> {
    if values(old, "--source").is_empty() {
        return None;
    }
    let loses = |flag: &str| !lost(values(old, flag), values(new, flag)).is_empty();
    let gains = |flag: &str| !lost(values(new, flag), values(old, flag)).is_empty();
    if let Some(flag) = OWNERSHIP.iter().find(|it| loses(it) || gains(it)) {
        return Some(Risk::interrupts(format!(
            "{flag} changes, so the records that external-dns has written are never updated or removed again"
        )));
    }
    let narrows =
        |flag: &str| !values(new, flag).is_empty() && (loses(flag) || values(old, flag).is_empty());
    let flag = (SOURCE_FLAGS.iter().find(|it| loses(it)))
        .or(ALLOW_LIST_FLAGS.iter().find(|it| narrows(it)))
        .or(FILTER_FLAGS.iter().find(|it| gains(it)))?;
    let message = format!(
        "{flag} changes, so external-dns deletes the records of whatever it no longer reads"
    );
    values(new, "--policy").contains(&"sync").then(|| Risk::interrupts(message))
}

/// The values of `flag`. A boolean flag has one, which is empty.
fn values<'a>(arguments: &[&'a str], flag: &str) -> Vec<&'a str> {
    let pairs = arguments.iter().map(|it| it.split_once('=').unwrap_or((it, "")));
    pairs.filter(|it| it.0 == flag).map(|it| it.1).collect()
}
