//! Checks the subscription's quotas for the pools. A new subscription reports them only once its
//! providers are registered, so there the check is a step of the run, before anything is billed.

use std::collections::BTreeMap;

use async_trait::async_trait;
use serde::Serialize;

use crate::engine::{Fault, Finding, Kind, KindInfo, Readiness, Wait};
use crate::providers::azure::discovery::{self, Size, Usage};
use crate::providers::azure::{Azure, Registration, same};

/// The regional vCPU quota, across all VM families.
const TOTAL: &str = "cores";
/// Spot VMs count against this quota alone.
const SPOT: &str = "lowPriorityCores";
const SIZES_NAMED: usize = 3;

/// How many nodes a pool adds immediately, and at its maximum size.
#[derive(Debug, Clone, Serialize)]
pub(super) struct Demand {
    pub size: String,
    pub spot: bool,
    pub at_start: u64,
    pub at_most: u64,
}

pub(super) fn shortages(
    demands: &[Demand],
    sizes: &[Size],
    usages: &[Usage],
    location: &str,
) -> Vec<Finding> {
    let mut needs = BTreeMap::<&str, (u64, u64)>::new();
    for demand in demands {
        let Some(size) = sizes.iter().find(|it| same(&it.name, &demand.size)) else { continue };
        for quota in if demand.spot { vec![SPOT] } else { vec![size.family.as_str(), TOTAL] } {
            let (at_start, at_most) = needs.entry(quota).or_default();
            *at_start += demand.at_start * size.cores;
            *at_most += demand.at_most * size.cores;
        }
    }
    let shortage = |(quota, (at_start, at_most)): (&str, (u64, u64))| {
        let Usage { name, used, limit } = usages.iter().find(|it| same(&it.name, quota))?;
        let left = limit.saturating_sub(*used);
        let standing = format!("the vCPU quota `{name}` in {location} has {left} of {limit} left");
        if at_start > left {
            let others = sizes_with_room(demands, sizes, usages).filter(|_| quota != SPOT);
            let fix = format!(
                "ask Azure for more quota, or {}",
                others.as_deref().unwrap_or("choose fewer nodes")
            );
            return Some(Finding::error(format!("{standing}, and the pools need {at_start}"), fix));
        }
        (at_most > left).then(|| {
            let message = format!("{standing}, and the pools may grow to need {at_most}");
            Finding::warning(
                message,
                "ask Azure for more quota, or choose other VM sizes or fewer nodes",
            )
        })
    };
    needs.into_iter().filter_map(shortage).collect()
}

/// Suggests the general-purpose sizes whose quotas allow the most nodes, up to the number wanted.
fn sizes_with_room(demands: &[Demand], sizes: &[Size], usages: &[Usage]) -> Option<String> {
    let wanted: u64 = demands.iter().filter(|it| !it.spot).map(|it| it.at_start).sum();
    let left = |quota: &str| {
        usages
            .iter()
            .find(|it| same(&it.name, quota))
            .map_or(0, |it| it.limit.saturating_sub(it.used))
    };
    let room = |size: &Size| (left(&size.family).min(left(TOTAL)) / size.cores).min(wanted);
    let is_usual = |it: &&Size| {
        it.name.starts_with("Standard_D")
            && (2..=4).contains(&it.cores)
            && !it.is_barred
            && !it.is_arm
    };
    let mut usual = Vec::from_iter(sizes.iter().filter(is_usual));
    usual.sort_by_key(|it| std::cmp::Reverse((room(it), it.cores)));
    let nodes = usual.first().map(|it| room(it)).filter(|it| *it > 0)?;
    let names = Vec::from_iter(
        usual.iter().take(SIZES_NAMED).filter(|it| room(it) == nodes).map(|it| it.name.as_str()),
    );
    Some(format!(
        "set vm_size to a size with quota for {nodes} of the {wanted} nodes: {}",
        names.join(", ")
    ))
}

#[derive(Debug, Clone, Serialize)]
pub(super) struct Capacity {
    pub pools: Vec<Demand>,
    pub postgres: bool,
}

impl Capacity {
    async fn ensure_room(&self, azure: &Azure) -> Result<(), Fault> {
        let location = &azure.cluster_id.location;
        let (sizes, usages) =
            tokio::try_join!(discovery::sizes(azure), discovery::core_usage(azure))?;
        let is_offered =
            |pool: &&Demand| sizes.iter().any(|it| same(&it.name, &pool.size) && !it.is_barred);
        if let Some(pool) = self.pools.iter().find(|it| !is_offered(it)) {
            let message =
                format!("{} is not offered to this subscription in {location}", pool.size);
            let fix = sizes_with_room(&self.pools, &sizes, &usages);
            return Err(Fault::permanent(message)
                .advise(fix.as_deref().unwrap_or("choose another vm_size")));
        }
        if let Some(shortage) =
            shortages(&self.pools, &sizes, &usages, location).into_iter().find(Finding::is_error)
        {
            return Err(Fault::permanent(shortage.message).advise(shortage.fix));
        }
        if self.postgres && discovery::is_postgres_restricted(azure).await? {
            let message = format!("PostgreSQL is restricted for this subscription in {location}");
            return Err(
                Fault::permanent(message).advise("ask Azure for access, or choose another region")
            );
        }
        Ok(())
    }
}

#[async_trait]
impl Wait for Capacity {
    type Client = Azure;
    const INFO: KindInfo = KindInfo::quick("check of sizes and quotas", Registration::INFO.service);

    fn id(&self) -> Option<String> {
        None
    }

    async fn check(&self, azure: &Azure) -> Result<Readiness, Fault> {
        self.ensure_room(azure).await.map(|()| Readiness::READY)
    }
}
