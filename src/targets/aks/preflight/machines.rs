//! Checks that the VM sizes are available in the chosen zones, and within quota.

use super::PreflightContext;
use crate::answers::AksPool;
use crate::engine::{Action, Finding};
use crate::providers::azure::discovery::{self, Size};
use crate::providers::azure::types::Pool;
use crate::providers::azure::{Arm, CLUSTER_ADDRESS, same};
use crate::targets::aks::capacity::{self, Demand};
use crate::targets::aks::names::pool_address;

pub(super) async fn check(context: PreflightContext<'_>, checks_quotas: bool) -> Vec<Finding> {
    let (aks, azure) = (&context.target.aks, &context.target.azure);
    let mut pools = aks.pools();
    pools.retain(|(name, _)| context.change(&pool_address(name)).is_some());
    if pools.is_empty() {
        return Vec::new();
    }
    let sizes = match discovery::sizes(azure).await {
        Ok(sizes) => sizes,
        Err(fault) => return vec![Finding::unchecked("the VM sizes and their quotas", &fault)],
    };
    let (mut findings, mut demands) = (Vec::new(), Vec::new());
    for (name, pool) in &pools {
        let size = sizes.iter().find(|it| same(&it.name, &pool.vm_size));
        if context.is_new(&pool_address(name)) {
            let about = |(option, finding): (&str, Finding)| {
                finding.about(format!("{}.{option}", aks.pool_key(name)))
            };
            findings.extend(objection(context, name, pool, size).map(about));
        }

        // A replacement pool starts at the old pool's size, while the old pool is still running.
        let (running, at_start) = match context.change(&pool_address(name)) {
            Some(entry) if entry.action != Action::Update && !context.is_new(CLUSTER_ADDRESS) => {
                (0, entry.document["at_creation"]["properties"]["count"].as_u64())
            }
            _ => {
                let live = context.inventory.at::<Arm<Pool>>(&pool_address(name));
                let count = live.and_then(|it| it.spec.body()["properties"]["count"].as_u64());
                (count.unwrap_or_default(), None)
            }
        };
        demands.push(Demand {
            size: pool.vm_size.clone(),
            spot: pool.spot,
            at_start: at_start.unwrap_or(pool.min.into()).saturating_sub(running),
            at_most: pool.peak().saturating_sub(running),
        });
    }
    if checks_quotas {
        match discovery::core_usage(azure).await {
            Ok(usages) => {
                findings.extend(capacity::shortages(&demands, &sizes, &usages, &aks.location))
            }
            // The run checks again before it creates anything that is billed.
            Err(_) if context.changes.waits_for::<capacity::Capacity>() => {}
            Err(fault) => findings.push(Finding::unchecked("the vCPU quotas", &fault)),
        }
    }
    findings
}

fn objection(
    context: PreflightContext<'_>,
    name: &str,
    pool: &AksPool,
    size: Option<&Size>,
) -> Option<(&'static str, Finding)> {
    let (aks, wanted) = (&context.target.aks, &pool.vm_size);
    let others = format!("`az vm list-skus --location {}` lists the sizes", aks.location);
    let Some(size) = size.filter(|it| !it.is_barred) else {
        let message = format!("{wanted} is not offered to this subscription in {}", aks.location);
        return Some(("vm_size", Finding::error(message, others)));
    };
    if let Some(zone) = pool.zones.iter().find(|it| !size.zones.contains(*it)) {
        let fix = match Vec::from_iter(size.zones.iter().cloned()).join(", ") {
            none if none.is_empty() => "remove `zones`".to_owned(),
            some => format!("choose from {some}"),
        };
        return Some((
            "zones",
            Finding::error(format!("{wanted} is not offered in zone {zone}"), fix),
        ));
    }
    if aks.nodes.host_encryption && size.lacks_host_encryption {
        return Some((
            "vm_size",
            Finding::error(format!("{wanted} does not support encryption at host"), others),
        ));
    }
    (name == aks.system_pool.name && size.cores < 4).then(|| {
        let message =
            format!("{wanted} has {} vCPUs, and Azure asks for 4 in a system pool", size.cores);
        ("vm_size", Finding::warning(message, "use a larger size for production"))
    })
}
