use std::time::Duration;

use async_trait::async_trait;
use aws_sdk_eks::types::{AddonIssueCode, ResolveConflicts};
use serde::{Deserialize, Serialize};

use super::{
    EKS, NOT_FOUND, describe_update, has_ended, health, issues, operation, sdk_tags, update_tags,
    usable_cluster_name,
};
use crate::engine::{
    Fault, Field, FieldChanges, Health, Kind, KindInfo, Live, OperationId, OrAbsent, Owner,
    Permissions, RiskKind,
};
use crate::providers::aws::{Aws, Tags, describe_each, text};

/// An add-on that EKS manages. Its configuration values are left to the user.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Addon {
    pub name: String,
    pub version: String,
    pub tags: Tags,
}

#[async_trait]
impl Kind for Addon {
    type Client = Aws;

    const INFO: KindInfo = KindInfo {
        typical: Duration::from_secs(45),
        limit: Duration::from_mins(30),
        fields: &[
            Field::derived("name"),
            Field::risky("version", RiskKind::Rolls, "its pods are replaced in turn"),
            Field::harmless("tags"),
        ],
        permissions: Permissions {
            read: &["eks:ListAddons", "eks:DescribeAddon"],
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
        let spec = Self { name: name.to_owned(), version: text(addon.addon_version()), tags };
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

    async fn create(&self, aws: &Aws, token: &str) -> Result<String, Fault> {
        (aws.write.eks.create_addon())
            .cluster_name(&aws.cluster_id.name)
            .addon_name(&self.name)
            .addon_version(&self.version)
            .set_tags(sdk_tags(&self.tags))
            .client_request_token(token)
            .send()
            .await?;
        Ok(self.name.clone())
    }

    /// Tags come last, because one of them records that the version has been applied.
    async fn update(
        &self,
        aws: &Aws,
        live: &Live<Self>,
        changes: &FieldChanges,
        token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        if changes.touch("version") {
            let call = aws
                .write
                .eks
                .update_addon()
                .cluster_name(&aws.cluster_id.name)
                .addon_name(&self.name);
            let call =
                call.addon_version(&self.version).resolve_conflicts(ResolveConflicts::Preserve);
            return operation(call.client_request_token(token).send().await?.update());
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
