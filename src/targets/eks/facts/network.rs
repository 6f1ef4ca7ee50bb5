//! The availability zones of a new VPC.

use std::collections::BTreeMap;

use super::Found;
use crate::engine::Inventory;
use crate::providers::aws::ec2::discovery::InstanceType;
use crate::targets::aws::facts;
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
    facts::zones(&target.aws, inventory, count, &UNSUPPORTED_ZONE_IDS, types).await
}
