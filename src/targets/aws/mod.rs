//! What the targets on AWS have in common: the network, roles, zones, workloads and their checks.

pub mod addresses;
pub mod builder;
pub mod catalog;
mod cost;
pub mod facts;
pub mod features;
pub mod leftovers;
pub mod lookups;
pub mod neighbours;
pub mod outputs;
pub mod permissions;
pub mod preflight;

use crate::answers::{Answers, TargetKind};
use crate::engine::ClusterLocation;
use crate::providers::aws::{Aws, ClusterId};

pub fn cluster_id(target: TargetKind, answers: &Answers, region: &str) -> ClusterId {
    ClusterId {
        target,
        region: region.to_owned(),
        name: answers.name.clone(),
        record_owner: answers.dns.external_dns.owner_id.clone(),
    }
}

pub fn place(aws: &Aws) -> ClusterLocation {
    let ClusterId { name: cluster, target, region, .. } = &aws.cluster_id;
    let (account, caller) = (Some(aws.account.clone()), Some(aws.caller.clone()));
    ClusterLocation { account, caller, ..ClusterLocation::offline(cluster, target.key(), region) }
}
