//! The usual values of answers that are typed, where no account has to be asked.

use super::Offer;
use crate::answers::{Format, KeyPath, RETENTION_DAYS, Shape, TargetKind};

/// Kubernetes' user-facing roles, with the fewest rights first.
const CLUSTER_ROLES: [(&str, &str); 4] = [
    ("view", "read most objects, but no Secrets"),
    ("edit", "change most objects, but no roles"),
    ("admin", "change roles and bindings too"),
    ("cluster-admin", "do anything"),
];

pub(super) fn offers(path: &KeyPath, target: TargetKind) -> Option<Vec<Offer>> {
    let keys: Vec<&str> = path.keys().iter().map(String::as_str).collect();
    let number = |it: i64| Offer::new(it.to_string(), "");
    Some(match (Shape::root().at(path)?, &keys[..]) {
        (Shape::Text(Format::RoleName), _) => {
            CLUSTER_ROLES.map(|(role, rights)| Offer::new(role, rights)).into()
        }
        // A provider that is named after a type starts as that type.
        (Shape::Map { entry, .. }, ["identity", "providers"]) if target != TargetKind::Eks => {
            let types = entry.fields().iter();
            let types = types.filter(|it| it.target.as_ref().is_none_or(|it| it.contains(target)));
            types.map(|it| Offer::new(&it.key, &it.label)).collect()
        }
        (_, ["target", "eks", _, "retention_days" | "flow_log_retention_days"]) => {
            RETENTION_DAYS.map(|days| number(days.into())).into()
        }
        (Shape::Integer(range), ["target", "aks", "postgres", _, "version"]) => {
            range.clone().rev().map(number).collect()
        }
        (_, ["target", "aks", "postgres", _, "storage_gib"]) => {
            (5..=14).map(|power| number(1 << power)).collect()
        }
        _ => return None,
    })
}
