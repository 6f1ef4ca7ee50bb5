//! Builds the blueprint from the answers and the facts. Makes no API calls.

mod access;
mod addons;
mod autoscaler;
mod cluster;
mod identity;
mod managed_addons;
mod network;
mod nodes;

use std::collections::BTreeSet;

use super::cluster_id;
use super::facts::Facts;
use crate::addons::{AddonFacts, Addons};
use crate::answers::{Answers, Eks};
use crate::engine::Blueprint;
use crate::targets::aws::builder::{AwsBuilder, RoleSpec};
use crate::targets::aws::features;
use crate::targets::upgrade::POOLS_WAIT_NOTE;
use identity::EksPlatform;

pub(super) fn build(answers: &Answers, eks: &Eks, facts: &Facts, addons: &AddonFacts) -> Blueprint {
    let mut builder = Builder {
        answers,
        eks,
        facts,
        aws: AwsBuilder {
            answers,
            addons,
            cluster_id: cluster_id(answers, eks),
            account: &facts.account,
            partition: facts.partition,
            role_path: &eks.iam.path,
            role_boundary: eks.iam.permissions_boundary.as_ref(),
            notes: vec![
                (features::NOTE, facts.features.note()),
                (POOLS_WAIT_NOTE, facts.pool_versions.wait_at.clone()),
            ],
            blueprint: Blueprint::default(),
        },
    };
    let network = builder.network();
    let control_plane = builder.control_plane(&network);
    let nodes = builder.nodes(&network, &control_plane.cluster);
    let zones = builder.aws.zones(&facts.hosted_zones, &network.vpc_id, network.vpc.as_ref());
    let mut platform = EksPlatform {
        builder: &mut builder,
        cluster: &control_plane.cluster,
        zones,
        token_issuer: None,
    };
    if eks.iam.oidc_provider {
        platform.token_issuer();
    }
    let addons = Addons::with_identities(answers, addons, &mut platform);
    builder.addons(&control_plane, &nodes, &network.vpc_id, addons);
    builder.identity_provider(&control_plane, &nodes);
    builder.aws.blueprint
}

struct Builder<'a> {
    answers: &'a Answers,
    eks: &'a Eks,
    facts: &'a Facts,
    aws: AwsBuilder<'a>,
}

impl Builder<'_> {
    fn managed_policies<const N: usize>(&self, names: [&str; N]) -> BTreeSet<String> {
        names.map(|name| self.facts.partition.managed_policy(name)).into()
    }
}
