//! Narrows each pool's instance types to those that the region offers.

use std::collections::{BTreeMap, BTreeSet};

use super::Found;
use crate::answers::Eks;
use crate::engine::{Address, Finding, Inventory};
use crate::providers::aws::ec2::discovery::{self, InstanceType};
use crate::providers::aws::eks::NodeGroup;
use crate::providers::aws::{Aws, digest};
use crate::targets::eks::addresses;

/// On a node group created without some of its pool's types: a digest of all the requested types.
/// With it, a type that reaches the region later does not cause a replacement.
pub const ASKED_TYPES_TAG: &str = "keelup:asked-types";

pub struct Machines {
    /// By name.
    pub types: Found<BTreeMap<String, InstanceType>>,
    /// The value of [`ASKED_TYPES_TAG`], by the name of each pool that needs it.
    pub asked_types: BTreeMap<String, String>,
}

pub fn pool_key(pool: &str, option: &str) -> String {
    format!("target.eks.node_pools.{pool}.{option}")
}

/// Leaves each pool with the types that its group has, or else with those that are offered.
pub async fn narrow(aws: &Aws, eks: &mut Eks, inventory: &Inventory) -> Machines {
    let names = eks.node_pools.values().flat_map(|pool| &pool.instance_types).collect();
    let offered = discovery::instance_types(aws, &names).await;
    let mut findings = Vec::from_iter(
        offered.as_ref().err().map(|it| Finding::unchecked("the instance types", it)),
    );
    let (groups, mut asked_types) = (inventory.all::<NodeGroup>(), BTreeMap::new());
    for (name, pool) in &mut eks.node_pools {
        let (requested, address) =
            (BTreeSet::from_iter(pool.instance_types.clone()), Address::new(addresses::pool(name)));
        let mark = digest(&Vec::from_iter(requested.clone()).join(" "), 16);
        let made_for_them = groups
            .iter()
            .filter(|it| it.address() == Some(&address) && !it.health.is_terminal())
            .map(|it| &it.spec)
            .find(|it| {
                it.tags.get(ASKED_TYPES_TAG) == Some(&mark)
                    || BTreeSet::from_iter(it.instance_types.clone()) == requested
            });
        if let Some(group) = made_for_them {
            pool.instance_types.retain(|it| group.instance_types.contains(it));
        } else if let Ok(offered) = &offered {
            let (kept, lacking): (Vec<String>, Vec<String>) =
                pool.instance_types.iter().cloned().partition(|it| offered.contains_key(it));
            let message = format!(
                "has {}, which EC2 does not offer in {}",
                lacking.join(" and "),
                eks.region
            );
            let finding = match (kept.is_empty(), lacking.is_empty()) {
                (_, true) => continue,
                (true, false) => Finding::error(message, "choose another type, such as t3.large"),
                (false, false) => {
                    pool.instance_types = kept;
                    Finding::warning(
                        message,
                        format!(
                            "no action needed: the pool runs on {}",
                            pool.instance_types.join(" and ")
                        ),
                    )
                }
            };
            findings.push(finding.about(pool_key(name, "instance_types")));
        }
        if pool.instance_types.len() < requested.len() {
            asked_types.insert(name.clone(), mark);
        }
    }
    Machines { types: Found { fact: offered.ok(), findings }, asked_types }
}
