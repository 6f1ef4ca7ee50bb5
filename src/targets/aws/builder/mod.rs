//! Builds the parts of a blueprint that EKS and ROSA share. Makes no API calls.

mod dns;
mod endpoints;
mod identity;
mod network;

use std::collections::{BTreeMap, BTreeSet};

use crate::addons::ingress::history;
use crate::addons::{AddonFacts, Distribution, HostCluster, ZoneHistory, notes};
use crate::answers::{Answers, HostCloud};
use crate::engine::{AnyHandle, Blueprint, Kind, NodeBuilder};
use crate::providers::aws::iam::{Policy, Role};
use crate::providers::aws::{ClusterId, Partition, Tags, fit};

pub use identity::{ROLE_ANNOTATION, STS_AUDIENCE, TokenIssuer};
pub use network::{Layout, NewNetwork, SubnetChoice, ranges};

const LONGEST_ROLE_NAME: usize = 64;

pub struct AwsBuilder<'a> {
    pub answers: &'a Answers,
    pub addons: &'a AddonFacts,
    pub cluster_id: ClusterId,
    pub account: &'a str,
    pub partition: Partition,
    pub role_path: &'a str,
    pub role_boundary: Option<&'a String>,
    /// The names and values of what the cluster remembers in its tags, besides its add-ons' notes.
    pub notes: Vec<(&'static str, Option<String>)>,
    pub blueprint: Blueprint,
}

/// The settings that differ between roles.
pub struct RoleSpec<'a> {
    /// The suffix of the role's name.
    pub purpose: &'a str,
    pub trust: Policy,
    pub managed: BTreeSet<String>,
    pub inline: Option<(&'static str, Policy)>,
}

impl AwsBuilder<'_> {
    /// Adds a resource, passing `spec` the cluster's ownership tags.
    pub fn add<K: Kind>(
        &mut self,
        address: &str,
        spec: impl FnOnce(Tags) -> K,
    ) -> NodeBuilder<'_, K> {
        let spec = spec(self.tags(address));
        self.blueprint.add(address, spec)
    }

    /// `built` is the cluster, and the wait for its API.
    pub fn host(&self, built: (AnyHandle, AnyHandle), distribution: Distribution) -> HostCluster {
        HostCluster {
            built: Some(built),
            cloud: HostCloud::Aws,
            distribution,
            owner_tag: self.cluster_id.owner_tag(),
            record_owner: self.record_owner(),
            egress: Vec::new(),
            public_nodes: None,
            outputs: vec![
                ("account", self.account.to_owned()),
                ("region", self.cluster_id.region.clone()),
            ],
        }
    }

    pub fn tags(&self, address: &str) -> Tags {
        let mut tags = Tags::new(&self.cluster_id, address, &self.answers.tags);
        if notes::TAGGED_ON_AWS.contains(&address) {
            tags = tags.with(history::AWS_TAG, self.addons.ingress_history.tag());
            for (name, value) in
                self.notes.iter().filter_map(|(name, it)| Some((name, it.as_ref()?)))
            {
                tags = tags.with(&format!("keelup:{name}"), value);
            }
            if let Some(zones) = self.addons.zone_history.tag() {
                tags = tags.with(ZoneHistory::AWS_TAG, zones);
            }
        }
        self.with_record_owner(address, tags)
    }

    pub fn add_role(&mut self, address: &str, design: RoleSpec<'_>) -> NodeBuilder<'_, Role> {
        let name = fit(&(self.cluster_id.role_prefix() + design.purpose), LONGEST_ROLE_NAME);
        let inline = design.inline.map(|(name, policy)| (name.to_owned(), policy));
        let role = Role {
            managed_policies: design.managed,
            inline_policies: BTreeMap::from_iter(inline),
            ..self.bare_role(name, design.trust, self.tags(address))
        };
        self.blueprint.add(address, role)
    }

    /// A role with no policies yet.
    pub fn bare_role(&self, name: String, trust_policy: Policy, tags: Tags) -> Role {
        Role {
            arn: self.iam_arn(&format!("role{}{name}", self.role_path)),
            name,
            path: self.role_path.to_owned(),
            permissions_boundary: self.role_boundary.cloned(),
            trust_policy,
            managed_policies: BTreeSet::new(),
            inline_policies: BTreeMap::new(),
            tags,
        }
    }

    pub fn iam_arn(&self, resource: &str) -> String {
        format!("arn:{}:iam::{}:{resource}", self.partition.name, self.account)
    }
}
