//! Detects an ingress controller with no graceful shutdown, as keelup 0.1.0 installed them.
//!
//! Replacing its pods drops requests, even if that is done to add a graceful shutdown. So the
//! settings added since then are deferred until the user asks for another change.

use serde_json::Value;

use super::addon_settings::{arguments, is_proxy};
use crate::engine::FieldChanges;

/// Traefik's and ingress-nginx's.
const GRACE_FLAGS: [&str; 2] = [".requestAcceptGraceTimeout=", "--shutdown-grace-period="];
const DEFERRED_FLAGS: [&str; 2] = ["--ping.terminatingStatusCode=", ".allowEmptyServices="];
const DEFERRED_FIELDS: [&str; 8] = [
    "/spec/minReadySeconds",
    "/spec/strategy/rollingUpdate",
    "/spec/template/spec/containers/0/readinessProbe/failureThreshold",
    "/spec/template/spec/nodeSelector/kubernetes.io~1os",
    "/spec/template/spec/terminationGracePeriodSeconds",
    "/spec/template/spec/topologySpreadConstraints/0/matchLabelKeys",
    "/spec/template/spec/topologySpreadConstraints/1/matchLabelKeys",
    "/spec/template/spec/volumes/2/projected/sources/0/configMap/items",
];

pub(super) fn is_lacking(deployment: &Value) -> bool {
    let gives_grace = |argument: &&str| GRACE_FLAGS.iter().any(|it| argument.contains(it));
    is_proxy(deployment) && !arguments(deployment).iter().any(gives_grace)
}

/// Whether `found` is such a controller, and differs from `wanted` only in what can wait.
pub(super) fn defers_change(found: &Value, wanted: &Value) -> bool {
    is_lacking(found)
        && FieldChanges::between(&without_deferred(found), &without_deferred(wanted)).is_empty()
}

fn without_deferred(deployment: &Value) -> Value {
    let mut rest = deployment.clone();
    for pointer in DEFERRED_FIELDS {
        if let Some(field) = rest.pointer_mut(pointer) {
            field.take();
        }
    }
    if let Some(selector) = rest.pointer_mut("/spec/template/spec/nodeSelector")
        && selector.as_object().is_some_and(|it| it.values().all(Value::is_null))
    {
        selector.take();
    }
    if let Some(Value::Array(all)) = rest.pointer_mut("/spec/template/spec/containers/0/args") {
        let is_deferred =
            |it: &str| GRACE_FLAGS.iter().chain(&DEFERRED_FLAGS).any(|flag| it.contains(flag));
        all.retain(|it| !it.as_str().is_some_and(is_deferred));
    }
    rest
}
