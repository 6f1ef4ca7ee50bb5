//! Taints, as Kubernetes writes them and as EKS does.

use aws_sdk_eks::types::Taint;

use crate::providers::aws::text;

/// Each effect as Kubernetes spells it, and as EKS does.
const TAINT_EFFECTS: [(&str, &str); 3] = [
    ("NoSchedule", "NO_SCHEDULE"),
    ("NoExecute", "NO_EXECUTE"),
    ("PreferNoSchedule", "PREFER_NO_SCHEDULE"),
];

/// cluster-autoscaler ignores a taint that has no value at all, so an empty one is sent.
pub(super) fn parse_taint(taint: &str) -> Taint {
    let (pair, effect) = taint.rsplit_once(':').unwrap_or((taint, ""));
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    let effect =
        TAINT_EFFECTS.iter().find(|(spelling, _)| *spelling == effect).map_or(effect, |it| it.1);
    Taint::builder().key(key).value(value).effect(effect.into()).build()
}

pub(super) fn spell_taint(taint: &Taint) -> String {
    let effect = taint.effect().map_or("", |effect| effect.as_str());
    let effect =
        TAINT_EFFECTS.iter().find(|(_, spelling)| *spelling == effect).map_or(effect, |it| it.0);
    let value = taint.value().filter(|value| !value.is_empty()).map(|value| format!("={value}"));
    format!("{}{}:{effect}", text(taint.key()), value.unwrap_or_default())
}
