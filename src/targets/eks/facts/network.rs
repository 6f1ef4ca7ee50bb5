//! The availability zones of a new VPC, and the subnets that pools name.

use std::collections::BTreeMap;

use super::{Found, pool_key};
use crate::engine::{Finding, Inventory};
use crate::providers::aws::ec2::discovery::{self, ExistingSubnet, InstanceType};
use crate::targets::aws::facts::{self, ZoneWishes};
use crate::targets::eks::EksTarget;

/// EKS cannot put a control plane in these. Their names differ from account to account.
pub const UNSUPPORTED_ZONE_IDS: [&str; 3] = ["use1-az3", "usw1-az2", "cac1-az3"];

pub(super) async fn zones(
    target: &EksTarget,
    inventory: &Inventory,
    types: Option<&BTreeMap<String, InstanceType>>,
) -> Found<Vec<String>> {
    let network = &target.eks.network;
    let count = if network.subnets.is_some() { 0 } else { network.zones.into() };
    let preferred = target.eks.node_pools.values().flat_map(|pool| &pool.zones).collect();
    let wishes = ZoneWishes {
        count,
        only: &network.zone_names,
        preferred,
        unusable_ids: &UNSUPPORTED_ZONE_IDS,
    };
    facts::zones(&target.aws, inventory, wishes, types).await
}

/// The cluster's existing subnets, and those of its pools.
pub(super) async fn subnets(target: &EksTarget) -> Found<BTreeMap<String, ExistingSubnet>> {
    let (aws, eks) = (&*target.aws, &target.eks);
    let listed = eks.network.subnets.as_ref().map(|it| [&it.private[..], &it.public]);
    let mut found = facts::existing_subnets(aws, listed).await;
    let of_pools = Vec::from_iter(eks.node_pools.values().flat_map(|pool| pool.subnets.clone()));
    let Some(subnets) = found.fact.as_mut().filter(|_| !of_pools.is_empty()) else { return found };
    match discovery::subnets(aws, of_pools).await {
        Ok(more) => subnets.extend(more),
        Err(fault) => return Found::missing("the pools' subnets", &fault),
    }
    for (name, pool) in &eks.node_pools {
        found.findings.extend(pool.subnets.iter().filter(|id| !subnets.contains_key(*id)).map(
            |id| {
                Finding::error(
                    format!("has {id}, which does not exist"),
                    "check the id and the region",
                )
                .about(pool_key(name, "subnets"))
            },
        ));
    }
    found
}
