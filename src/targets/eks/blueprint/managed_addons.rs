//! The add-ons that EKS manages, with their settings and roles.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::identity::trusting_pods;
use super::{Builder, RoleSpec};
use crate::engine::{Handle, NodeBuilder};
use crate::providers::aws::eks::{Addon, Cluster};
use crate::providers::aws::leftovers::volume_tag;
use crate::providers::aws::{CLUSTER_KEY, Tags};
use crate::targets::eks::addresses;
use crate::targets::eks::facts::{CHOSEN_FOR_TAG, ChosenAddon, EBS_DRIVER};

impl Builder<'_> {
    pub(super) fn add_addon(
        &mut self,
        name: &str,
        chosen: &ChosenAddon,
        cluster: &Handle<Cluster>,
    ) -> NodeBuilder<'_, Addon> {
        let mut identities = BTreeMap::new();
        for (account, policies) in &chosen.identities {
            let purpose = &format!("{name}-{account}");
            let design = RoleSpec {
                purpose,
                trust: trusting_pods(),
                managed: policies.clone(),
                inline: None,
            };
            let role = self.aws.add_role(&addresses::addon_role(name, account), design).handle();
            identities.insert(account.clone(), role.arn());
        }
        let (facts, configuration) = (self.facts, self.configuration(name));
        let addon = |tags: Tags| {
            let (version, tags) =
                (chosen.version.clone(), tags.with(CHOSEN_FOR_TAG, &facts.version));
            Addon { name: name.to_owned(), version, configuration: None, identities, tags }
                .configured(configuration)
        };
        self.aws.add(&addresses::addon(name), addon).inside(cluster)
    }

    /// What other answers imply, and over that the add-on's own `configuration`.
    fn configuration(&self, name: &str) -> Option<Value> {
        let (network, mut settings) = (&self.eks.network, json!({}));
        // The CNI's schema takes strings, not booleans.
        if name == "vpc-cni" && network.network_policy {
            settings["enableNetworkPolicy"] = "true".into();
        }
        if name == "vpc-cni" && network.prefix_delegation {
            settings["env"]["ENABLE_PREFIX_DELEGATION"] = "true".into();
        }
        if name == EBS_DRIVER && self.facts.baseline.ebs_driver {
            // The driver does not start with a tag that it reserves for itself.
            let is_reserved = |key: &str| {
                ["kubernetes.io", "ebs.csi.aws.com", "CSIVolume"]
                    .iter()
                    .any(|it| key.starts_with(it))
            };
            let users = self.answers.tags.iter().map(|(key, value)| (key.as_str(), value.clone()));
            let tags = users.filter(|it| !is_reserved(it.0)).chain(self.volume_tags());
            settings["controller"]["extraVolumeTags"] = json!(BTreeMap::from_iter(tags));
        }
        if let Some(given) = self.eks.addons.get(name).and_then(|it| it.configuration.as_ref()) {
            given.apply_to(&mut settings);
        }
        Some(settings).filter(|it| *it != json!({}))
    }

    /// By these a destroy finds the volumes, even once the cluster is gone.
    pub(super) fn volume_tags(&self) -> [(&'static str, String); 2] {
        let cluster_id = &self.aws.cluster_id;
        [(CLUSTER_KEY, cluster_id.owner_tag()), volume_tag(cluster_id, &cluster_id.name)]
    }
}
