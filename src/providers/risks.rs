//! Risk checks that all providers share.

use ipnet::IpNet;

use crate::engine::{Live, Risk, Transition};

/// Whether these ranges amount to the internet. Two halves of it are all of it too.
pub fn cover_internet<'a>(ranges: impl IntoIterator<Item = &'a str>) -> bool {
    ranges
        .into_iter()
        .filter_map(|it| it.trim().parse::<IpNet>().ok())
        .any(|it| it.prefix_len() < 8)
}

/// For a pool's taints, each written as `key=value:Effect`.
pub fn taints(it: &Transition<'_>) -> Option<Risk> {
    let taint = it.added().into_iter().find(|taint| taint.ends_with(":NoExecute"))?;
    Some(Risk::interrupts(format!("pods that do not tolerate {taint} are evicted at once")))
}

/// The distinct items, joined with commas. None if there are none.
pub fn listed(items: impl IntoIterator<Item = impl ToString>) -> Option<String> {
    let distinct: indexmap::IndexSet<_> = items.into_iter().map(|it| it.to_string()).collect();
    (!distinct.is_empty()).then(|| Vec::from_iter(distinct).join(", "))
}

/// The address group of the user's workload identities.
pub const WORKLOADS: &str = "workloads";

/// The risk of deleting this, if it is part of a workload identity.
pub fn of_losing_identity<S>(live: &Live<S>) -> Vec<Risk> {
    let is_workloads = live.address().is_some_and(|it| it.group() == WORKLOADS);
    let risk =
        || Risk::interrupts("the pods that use this identity lose their access to the cloud");
    Vec::from_iter(is_workloads.then(risk))
}
