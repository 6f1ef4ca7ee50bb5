use std::collections::BTreeMap;
use std::time::Duration;

use async_trait::async_trait;
use aws_sdk_eks::types::{AddonIssueCode, AddonPodIdentityAssociations, ResolveConflicts};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    EKS, NOT_FOUND, describe_update, has_ended, health, issues, operation, pod_identity, sdk_tags,
    update_tags, usable_cluster_name,
};
use crate::answers::yaml;
use crate::engine::{
    Fault, Field, FieldChanges, Health, Kind, KindInfo, Live, OperationId, OrAbsent, Owner,
    Permissions, Risk, RiskKind,
};
use crate::providers::aws::{Aws, Tags, describe_each, text};

/// On an add-on whose configuration comes from the answers. Any other's is left to the user.
const CONFIGURED_TAG: &str = "keelup:configured";
const ROLLOUT: &str = "its pods are replaced in turn";

/// An add-on that EKS manages.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Addon {
    pub name: String,
    pub version: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub configuration: Option<Value>,
    /// The role of each of its service accounts. With none, any that it has are left alone.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub identities: BTreeMap<String, String>,
    pub tags: Tags,
}

impl Addon {
    /// What EKS requires of the caller in order to give an add-on an identity.
    pub const FOR_IDENTITIES: [&str; 4] = [
        "eks:CreatePodIdentityAssociation",
        "eks:DeletePodIdentityAssociation",
        "eks:UpdatePodIdentityAssociation",
        "iam:PassRole",
    ];

    pub fn configured(self, configuration: Option<Value>) -> Self {
        let tags = if configuration.is_some() {
            self.tags.with(CONFIGURED_TAG, "true")
        } else {
            self.tags
        };
        Self { configuration, tags, ..self }
    }

    fn associations(&self) -> Result<Option<Vec<AddonPodIdentityAssociations>>, Fault> {
        let association = |(account, role)| {
            AddonPodIdentityAssociations::builder().service_account(account).role_arn(role).build()
        };
        let all: Vec<_> = self.identities.iter().map(association).collect::<Result<_, _>>()?;
        Ok((!all.is_empty()).then_some(all))
    }
}

#[async_trait]
impl Kind for Addon {
    type Client = Aws;

    const INFO: KindInfo = KindInfo {
        typical: Duration::from_secs(45),
        limit: Duration::from_mins(30),
        fields: &[
            Field::derived("name"),
            Field::risky("version", RiskKind::Rolls, ROLLOUT),
            Field::judged("configuration", super::risks::addon_configuration),
            Field::risky("identities", RiskKind::Rolls, ROLLOUT),
            Field::harmless("tags"),
        ],
        permissions: Permissions {
            read: &["eks:ListAddons", "eks:DescribeAddon", "eks:DescribePodIdentityAssociation"],
            create: &["eks:CreateAddon", "eks:TagResource"],
            update: &[
                "eks:UpdateAddon",
                "eks:DescribeUpdate",
                "eks:TagResource",
                "eks:UntagResource",
            ],
            delete: &["eks:DeleteAddon"],
        },
        ..KindInfo::quick("EKS add-on", EKS)
    };

    async fn list(aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        let Some(cluster) = usable_cluster_name(aws).await? else { return Ok(Vec::new()) };
        let pages = aws.read.eks.list_addons().cluster_name(cluster).into_paginator();
        let names = pages.items().send().try_collect().await?;
        describe_each(names, |name| async move { Self::get(aws, &name).await }).await
    }

    async fn get(aws: &Aws, name: &str) -> Result<Option<Live<Self>>, Fault> {
        let call =
            aws.read.eks.describe_addon().cluster_name(&aws.cluster_id.name).addon_name(name);
        let Some(reply) = call.send().await.or_absent(NOT_FOUND)? else { return Ok(None) };
        let addon = reply.addon.ok_or_else(|| Fault::incomplete("the add-on"))?;
        let (owner, tags) = Tags::read_map(&aws.cluster_id, addon.tags());
        // An add-on that someone else installed is adopted once the answers ask for it.
        let owner = if owner == Owner::Other { Owner::Cluster } else { owner };
        let problems = addon.health().map(|health| health.issues()).unwrap_or_default().iter();
        let meets_copy =
            problems.clone().any(|it| it.code == Some(AddonIssueCode::ConfigurationConflict));
        let problems =
            issues(problems.map(|it| (it.code().map(|code| code.as_str()), it.message())));
        let ids = addon
            .pod_identity_associations()
            .iter()
            .map(|arn| arn.rsplit('/').next().map(str::to_owned));
        let associations =
            describe_each(ids.collect(), |id| pod_identity::describe(aws, id)).await?;
        // EKS takes YAML as well as JSON.
        let configuration = addon.configuration_values().and_then(|it| yaml::from_str(it).ok());
        let spec = Self {
            name: name.to_owned(),
            version: text(addon.addon_version()),
            configuration: configuration
                .filter(|it| it.as_object().is_some_and(|it| !it.is_empty())),
            identities: associations
                .into_iter()
                .map(|it| (it.spec.service_account, it.spec.role))
                .collect(),
            tags,
        };
        let health = match health(
            addon.status().map_or("CREATING", |status| status.as_str()),
            problems,
        ) {
            Health::Failed(why) if meets_copy => Health::Failed(format!(
                "a copy of {name} is already installed, which keelup leaves as it is; remove that copy, or take {name} out of the answers ({why})"
            )),
            health => health,
        };
        Ok(Some(
            Live::new(name, owner, spec)
                .with_health(health)
                .with_output("arn", addon.addon_arn())
                .with_output("meets_copy", meets_copy.then_some("yes")),
        ))
    }

    fn chosen_id(&self) -> Option<String> {
        Some(self.name.clone())
    }

    fn managed_part(&self, mut found: Self) -> Self {
        if self.configuration.is_none() && found.tags.get(CONFIGURED_TAG).is_none() {
            found.configuration = None;
        }
        if self.identities.is_empty() {
            found.identities.clear();
        }
        found
    }

    async fn risks_of_deleting(_aws: &Aws, live: &Live<Self>) -> Result<Vec<Risk>, Fault> {
        let message = "pods can no longer mount the volumes that this driver serves";
        Ok(Vec::from_iter(live.id.contains("-csi-").then(|| Risk::interrupts(message))))
    }

    async fn create(&self, aws: &Aws, token: &str) -> Result<String, Fault> {
        (aws.write.eks.create_addon())
            .cluster_name(&aws.cluster_id.name)
            .addon_name(&self.name)
            .addon_version(&self.version)
            .set_configuration_values(self.configuration.as_ref().map(Value::to_string))
            .set_pod_identity_associations(self.associations()?)
            .set_tags(sdk_tags(&self.tags))
            .client_request_token(token)
            .send()
            .await?;
        Ok(self.name.clone())
    }

    /// Tags come last, because they record that the version and the configuration were applied.
    async fn update(
        &self,
        aws: &Aws,
        live: &Live<Self>,
        changes: &FieldChanges,
        token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        let reconfigures = changes.touch("configuration");
        if reconfigures || changes.touch("version") || changes.touch("identities") {
            let values = self.configuration.as_ref().map_or("{}".to_owned(), Value::to_string);
            let reply = (aws.write.eks.update_addon())
                .cluster_name(&aws.cluster_id.name)
                .addon_name(&self.name)
                .addon_version(&self.version)
                .set_configuration_values(reconfigures.then_some(values))
                .set_pod_identity_associations(
                    self.associations()?.filter(|_| changes.touch("identities")),
                )
                // Overwriting would undo what was edited in the cluster, such as a Corefile.
                .resolve_conflicts(ResolveConflicts::Preserve)
                .client_request_token(token)
                .send()
                .await?;
            return operation(reply.update());
        }
        update_tags(aws, live.output("arn")?, changes, &live.spec.tags, &self.tags).await?;
        Ok(None)
    }

    async fn is_finished(aws: &Aws, name: &str, operation: &OperationId) -> Result<bool, Fault> {
        has_ended(describe_update(aws, operation).addon_name(name)).await
    }

    /// Without `preserve`, EKS removes the add-on's objects, whoever created them. After a failed
    /// install, they may belong to a self-managed copy.
    async fn delete(aws: &Aws, live: &Live<Self>) -> Result<(), Fault> {
        (aws.write.eks.delete_addon())
            .cluster_name(&aws.cluster_id.name)
            .addon_name(&live.id)
            .preserve(live.outputs.contains_key("meets_copy"))
            .send()
            .await?;
        Ok(())
    }
}
