//! The risk of changing each field of a cluster and of its parts.

use serde_json::Value;

use crate::engine::{Field, FieldChanges, Risk, RiskKind, Transition};
use crate::json::texts;
use crate::providers::risks::{cover_internet, taints};

pub(super) const CLUSTER: &[Field] = &[
    Field::risky(
        "version",
        RiskKind::Rolls,
        "the control plane is upgraded, which cannot be undone",
    ),
    Field::harmless("support"),
    Field::judged("endpoint", endpoint),
    Field::judged("logging", logging),
    Field::judged("encryption_key", |it| {
        it.new
            .is_null()
            .then(|| Risk::exposes("the API's data is no longer encrypted with your KMS key"))
    }),
    Field::harmless("tags"),
];

const ROLLOUT: &str = "every node is drained and replaced in turn";

pub(super) const NODE_GROUP: &[Field] = &[
    Field::derived("name"),
    Field::risky("version", RiskKind::Rolls, ROLLOUT),
    Field::risky("launch_template.version", RiskKind::Rolls, ROLLOUT),
    Field::risky("release_version", RiskKind::Rolls, ROLLOUT),
    Field::derived("launch_template.latest"),
    Field::harmless("max_unavailable"),
    Field::harmless("repair"),
    Field::harmless("starting_size"),
    Field::harmless("min"),
    Field::judged("max", max),
    Field::harmless("labels"),
    Field::judged("taints", taints),
    Field::harmless("tags"),
];

const SIGN_IN_PAUSES: &str =
    "the provider is removed and associated again, and nobody can sign in through it meanwhile";

pub(super) const IDENTITY_PROVIDER: &[Field] = &[
    Field::risky("name", RiskKind::Interrupts, SIGN_IN_PAUSES),
    Field::risky("issuer", RiskKind::Interrupts, SIGN_IN_PAUSES),
    Field::risky("client_id", RiskKind::Interrupts, SIGN_IN_PAUSES),
    Field::risky("username_claim", RiskKind::Interrupts, SIGN_IN_PAUSES),
    Field::risky("username_prefix", RiskKind::Interrupts, SIGN_IN_PAUSES),
    Field::risky("groups_claim", RiskKind::Interrupts, SIGN_IN_PAUSES),
    Field::risky("groups_prefix", RiskKind::Interrupts, SIGN_IN_PAUSES),
    Field::judged("required_claims.*", |it| {
        Some(match it.new.is_null() {
            true => {
                Risk::exposes(format!("tokens no longer need {}, and {SIGN_IN_PAUSES}", it.field))
            }
            false => Risk::interrupts(SIGN_IN_PAUSES),
        })
    }),
    Field::harmless("tags"),
];

fn endpoint(change: &Transition<'_>) -> Option<Risk> {
    let is_open = |it: &Value| cover_internet(texts(&it["allowed_cidrs"]));
    let Transition { old, new, .. } = change;
    match (old["public"] == true, new["public"] == true) {
        (_, true) if is_open(new) && !is_open(old) => {
            Some(Risk::exposes("the Kubernetes API becomes reachable from the whole internet"))
        }
        (false, true) => Some(Risk::exposes("the private Kubernetes API gets a public endpoint")),
        _ => None,
    }
}

fn logging(change: &Transition<'_>) -> Option<Risk> {
    let mut guards = change.dropped();
    guards.retain(|kind| ["audit", "authenticator"].contains(kind));
    (!guards.is_empty())
        .then(|| Risk::exposes(format!("{} logging is turned off", guards.join(" and "))))
}

/// The Auto Scaling group terminates the surplus nodes and ignores disruption budgets.
fn max(change: &Transition<'_>) -> Option<Risk> {
    let (running, max) = (change.outputs.get("nodes")?.parse::<u64>().ok()?, change.new.as_u64()?);
    let surplus = running.checked_sub(max).filter(|surplus| *surplus > 0)?;
    Some(Risk::interrupts(format!(
        "{surplus} of its {running} nodes are terminated, whatever their pods' disruption budgets"
    )))
}

pub(super) fn addon_configuration(change: &Transition<'_>) -> Option<Risk> {
    let [was_enforced, is_enforced] =
        [change.old, change.new].map(|it| it["enableNetworkPolicy"] == "true");
    let nothing = serde_json::json!({});
    let [old, new] = [change.old, change.new].map(|it| if it.is_null() { &nothing } else { it });
    let mut dropped = FieldChanges::between(old, new);
    // These follow the cluster's tags.
    dropped.0.retain(|it| it.new.is_null() && !it.is_within("controller.extraVolumeTags"));
    Some(match (was_enforced, is_enforced) {
        (true, false) => Risk::exposes("the cluster's NetworkPolicies are no longer enforced"),
        _ if !dropped.is_empty() => Risk::interrupts(format!(
            "its pods are replaced, and lose the settings {}",
            dropped.names()
        )),
        (false, true) => Risk::rolls(
            "its pods are replaced in turn, and then enforce the cluster's NetworkPolicies",
        ),
        _ => Risk::rolls("its pods are replaced in turn"),
    })
}

pub(super) fn cluster_wide_policies(change: &Transition<'_>) -> Option<Risk> {
    let was_limited = |arn: &&str| change.found["namespaced_policies"].get(arn).is_some();
    let widened = change.added().into_iter().find(was_limited).map(|arn| {
        Risk::exposes(format!(
            "{} applied in some namespaces, and will apply in all",
            policy_name(arn)
        ))
    });
    widened.or_else(|| {
        let lost = policy_name(change.dropped().first()?).to_owned();
        Some(Risk::interrupts(format!("the principal no longer has {lost} in every namespace")))
    })
}

pub(super) fn namespaced_policies(change: &Transition<'_>) -> Option<Risk> {
    let is_cluster_wide =
        |arn: &str| texts(&change.wanted["cluster_wide_policies"]).any(|it| it == arn);
    let mut limited = change.old.as_object()?.iter().filter(|(arn, _)| !is_cluster_wide(arn));
    limited.find_map(|(arn, old)| {
        let lost = texts(old).find(|old| texts(&change.new[arn]).all(|new| new != *old))?;
        Some(Risk::interrupts(format!("the principal loses {} in {lost}", policy_name(arn))))
    })
}

fn policy_name(arn: &str) -> &str {
    arn.rsplit('/').next().unwrap_or(arn)
}
