//! The control plane, and who may sign in to it.

use std::collections::BTreeSet;

use serde_json::json;

use super::network::{Network, prefer_current_subnets};
use super::nodes::Nodes;
use super::{Builder, RoleSpec};
use crate::addons::addresses::EKS_TOKEN_ISSUER;
use crate::answers::{self, EndpointAccess, LogType, Support};
use crate::engine::Handle;
use crate::providers::aws::eks::{AccessEntry, Cluster, Endpoint, IdentityProvider};
use crate::providers::aws::iam::Policy;
use crate::providers::aws::kms::Key;
use crate::providers::aws::logs::LogGroup;
use crate::targets::eks::access::ANYWHERE;
use crate::targets::eks::addresses;

pub(super) struct ControlPlane {
    pub cluster: Handle<Cluster>,
    pub admins: Vec<Handle<AccessEntry>>,
}

impl Builder<'_> {
    pub(super) fn control_plane(&mut self, network: &Network) -> ControlPlane {
        let (eks, facts, name) = (self.eks, self.facts, &self.answers.name);
        let encryption_key = self.encryption_key();
        let may_use_key = |arn| {
            let actions = ["kms:Encrypt", "kms:Decrypt", "kms:ListGrants", "kms:DescribeKey"];
            (
                "encryption",
                Policy::new([json!({ "Effect": "Allow", "Action": actions, "Resource": arn })]),
            )
        };
        let role = RoleSpec {
            purpose: "cluster",
            trust: Policy::trusting_service("eks.amazonaws.com", &["sts:AssumeRole"]),
            managed: self.managed_policies(["AmazonEKSClusterPolicy"]),
            inline: encryption_key.as_ref().map(may_use_key),
        };
        let role = self.aws.add_role(addresses::CLUSTER_ROLE, role).handle();
        // Created first, because the log group that EKS would create keeps logs for ever.
        let logs = (!eks.logging.types.is_empty()).then(|| {
            let (name, retention_days) =
                (LogGroup::name_for(&self.aws.cluster_id), Some(eks.logging.retention_days.into()));
            self.aws.add("cluster.logs", |tags| LogGroup { name, retention_days, tags }).handle()
        });
        let cluster = |tags| Cluster {
            name: name.clone(),
            version: facts.version.clone(),
            forces_upgrade: facts.forces_upgrade,
            support: match eks.support {
                Support::Extended => "EXTENDED".to_owned(),
                Support::Standard => "STANDARD".to_owned(),
            },
            role: role.arn(),
            subnets: prefer_current_subnets(
                network.for_control_plane.iter(),
                Some(&facts.placement.control_plane),
            ),
            service_cidr: eks.network.service_cidr.map(|range| range.to_string()),
            endpoint: endpoint(&eks.endpoint),
            authentication_mode: "API".to_owned(),
            logging: eks.logging.types.iter().map(|kind| log_name(*kind).to_owned()).collect(),
            encryption_key,
            tags,
        };
        let cluster = self.aws.add(addresses::CLUSTER, cluster).after(&logs).handle();
        ControlPlane { admins: self.access_entries(&cluster), cluster }
    }

    fn encryption_key(&mut self) -> Option<String> {
        let description = format!("Encrypts the API data of the EKS cluster {}", self.answers.name);
        match self.eks.encryption.create_key {
            true => {
                Some(self.aws.add("cluster.key", |tags| Key::new(description, tags)).handle().arn())
            }
            false => self.eks.encryption.key_arn.clone(),
        }
    }

    /// Runs last: it takes as long as creating the cluster, and EKS rejects other updates
    /// meanwhile.
    pub(super) fn identity_provider(&mut self, control_plane: &ControlPlane, nodes: &Nodes) {
        let Some((name, openid)) = self.answers.identity.openid() else { return };
        let provider = |tags| IdentityProvider {
            name: name.clone(),
            issuer: openid.issuer.clone(),
            client_id: openid.client_id.clone(),
            username_claim: openid.username_claim.clone(),
            username_prefix: openid.username_prefix.clone(),
            groups_claim: Some(openid.groups_claim.clone()),
            groups_prefix: Some(openid.groups_prefix.clone()),
            required_claims: openid.required_claims.clone().into_iter().collect(),
            tags,
        };
        let provider = self.aws.add(EKS_TOKEN_ISSUER, provider).inside(&control_plane.cluster);
        provider.after(&control_plane.admins).after(&nodes.pools).after(&nodes.addons);
    }
}

/// Private access is always on, or restricting public access would lock the nodes out.
fn endpoint(settings: &answers::Endpoint) -> Endpoint {
    let allowed_cidrs = match (settings.access, settings.allowed_cidrs.as_slice()) {
        (EndpointAccess::Private, _) => BTreeSet::new(),
        (EndpointAccess::Public, []) => [ANYWHERE.to_owned()].into(),
        (EndpointAccess::Public, ranges) => ranges.iter().map(ToString::to_string).collect(),
    };
    Endpoint { private: true, public: settings.access == EndpointAccess::Public, allowed_cidrs }
}

fn log_name(kind: LogType) -> &'static str {
    match kind {
        LogType::Api => "api",
        LogType::Audit => "audit",
        LogType::Authenticator => "authenticator",
        LogType::ControllerManager => "controllerManager",
        LogType::Scheduler => "scheduler",
    }
}
