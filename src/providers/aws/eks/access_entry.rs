use std::collections::BTreeSet;

use async_trait::async_trait;
use aws_sdk_eks::types::{AccessScope, AccessScopeType};
use serde::{Deserialize, Serialize};

use super::{EKS, NOT_FOUND, sdk_tags, update_tags, usable_cluster_name};
use crate::engine::{
    Fault, Field, FieldChanges, Kind, KindInfo, Live, OperationId, OrAbsent, Owner, Permissions,
};
use crate::providers::aws::{Aws, Tags, describe_each};

/// Gives an IAM principal access to the cluster. Policies that keelup did not associate are kept.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct AccessEntry {
    pub principal: String,
    pub cluster_wide_policies: BTreeSet<String>,
    pub tags: Tags,
}

#[async_trait]
impl Kind for AccessEntry {
    type Client = Aws;

    const INFO: KindInfo = KindInfo {
        fixed: &["principal"],
        fields: &[Field::harmless("cluster_wide_policies"), Field::harmless("tags")],
        permissions: Permissions {
            read: &[
                "eks:ListAccessEntries",
                "eks:DescribeAccessEntry",
                "eks:ListAssociatedAccessPolicies",
            ],
            create: &["eks:CreateAccessEntry", "eks:TagResource", "eks:AssociateAccessPolicy"],
            update: &["eks:AssociateAccessPolicy", "eks:TagResource", "eks:UntagResource"],
            delete: &["eks:DeleteAccessEntry"],
        },
        ..KindInfo::quick("access entry", EKS)
    };

    async fn list(aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        let Some(cluster) = usable_cluster_name(aws).await? else { return Ok(Vec::new()) };
        let pages = aws.read.eks.list_access_entries().cluster_name(cluster).into_paginator();
        let principals = pages.items().send().try_collect().await?;
        describe_each(principals, |principal| async move {
            describe(aws, &principal, Owner::Other).await
        })
        .await
    }

    /// A principal can have only one entry, so an existing one is adopted.
    async fn get(aws: &Aws, principal: &str) -> Result<Option<Live<Self>>, Fault> {
        describe(aws, principal, Owner::Cluster).await
    }

    fn chosen_id(&self) -> Option<String> {
        Some(self.principal.clone())
    }

    fn managed_part(&self, found: Self) -> Self {
        Self {
            cluster_wide_policies: &found.cluster_wide_policies & &self.cluster_wide_policies,
            ..found
        }
    }

    async fn create(&self, aws: &Aws, token: &str) -> Result<String, Fault> {
        (aws.write.eks.create_access_entry())
            .cluster_name(&aws.cluster_id.name)
            .principal_arn(&self.principal)
            .r#type("STANDARD")
            .set_tags(sdk_tags(&self.tags))
            .client_request_token(token)
            .send()
            .await?;
        Ok(self.principal.clone())
    }

    async fn update(
        &self,
        aws: &Aws,
        live: &Live<Self>,
        changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        for policy in self.cluster_wide_policies.difference(&live.spec.cluster_wide_policies) {
            (aws.write.eks.associate_access_policy())
                .cluster_name(&aws.cluster_id.name)
                .principal_arn(&self.principal)
                .policy_arn(policy)
                .access_scope(AccessScope::builder().r#type(AccessScopeType::Cluster).build())
                .send()
                .await?;
        }
        update_tags(aws, live.output("arn")?, changes, &live.spec.tags, &self.tags).await?;
        Ok(None)
    }

    async fn delete(aws: &Aws, live: &Live<Self>) -> Result<(), Fault> {
        aws.write
            .eks
            .delete_access_entry()
            .cluster_name(&aws.cluster_id.name)
            .principal_arn(&live.id)
            .send()
            .await?;
        Ok(())
    }
}

async fn describe(
    aws: &Aws,
    principal: &str,
    if_untagged: Owner,
) -> Result<Option<Live<AccessEntry>>, Fault> {
    let (eks, cluster) = (&aws.read.eks, &aws.cluster_id.name);
    let reply =
        eks.describe_access_entry().cluster_name(cluster).principal_arn(principal).send().await;
    let Some(entry) = reply.or_absent(NOT_FOUND)?.and_then(|reply| reply.access_entry) else {
        return Ok(None);
    };
    let (owner, tags) = Tags::read_map(&aws.cluster_id, entry.tags());
    let owner = if owner == Owner::Other { if_untagged } else { owner };
    if owner == Owner::Other {
        return Ok(None);
    }
    let pages = eks
        .list_associated_access_policies()
        .cluster_name(cluster)
        .principal_arn(principal)
        .into_paginator();
    let Some(policies) = pages.items().send().try_collect().await.or_absent(NOT_FOUND)? else {
        return Ok(None);
    };
    let cluster_wide_policies = (policies.into_iter())
        .filter(|policy| {
            policy
                .access_scope()
                .is_some_and(|scope| scope.r#type == Some(AccessScopeType::Cluster))
        })
        .filter_map(|policy| policy.policy_arn)
        .collect();
    let spec = AccessEntry { principal: principal.to_owned(), cluster_wide_policies, tags };
    Ok(Some(Live::new(principal, owner, spec).with_output("arn", entry.access_entry_arn)))
}
