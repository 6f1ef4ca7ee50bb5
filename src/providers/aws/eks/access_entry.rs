use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;
use aws_sdk_eks::types::{AccessScope, AccessScopeType};
use serde::{Deserialize, Serialize};

use super::{EKS, NOT_FOUND, risks, sdk_tags, update_tags, usable_cluster_name};
use crate::engine::{
    Fault, Field, FieldChanges, Kind, KindInfo, Live, OperationId, OrAbsent, Owner, Permissions,
};
use crate::providers::aws::{Aws, Tags, describe_each};

/// Gives an IAM principal access to the cluster.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct AccessEntry {
    pub principal: String,
    pub cluster_wide_policies: BTreeSet<String>,
    /// The namespaces of each other policy.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub namespaced_policies: BTreeMap<String, BTreeSet<String>>,
    pub tags: Tags,
}

impl AccessEntry {
    pub const CLUSTER_ADMIN: &str = "AmazonEKSClusterAdminPolicy";
    pub const ADMIN: &str = "AmazonEKSAdminPolicy";
    pub const EDIT: &str = "AmazonEKSEditPolicy";
    pub const VIEW: &str = "AmazonEKSViewPolicy";

    fn has(&self, policy: &str) -> bool {
        self.cluster_wide_policies.contains(policy) || self.namespaced_policies.contains_key(policy)
    }

    /// An administrator's further policies add nothing. Anyone else has exactly the roles that the
    /// answers give, and keeps the policies that the answers cannot name.
    fn manages(&self, policy: &str) -> bool {
        let is_admin =
            self.cluster_wide_policies.iter().any(|it| it.ends_with(Self::CLUSTER_ADMIN));
        let roles = [Self::CLUSTER_ADMIN, Self::ADMIN, Self::EDIT, Self::VIEW];
        self.has(policy)
            || (!is_admin && policy.rsplit('/').next().is_some_and(|it| roles.contains(&it)))
    }
}

#[async_trait]
impl Kind for AccessEntry {
    type Client = Aws;

    const INFO: KindInfo = KindInfo {
        fixed: &["principal"],
        fields: &[
            Field::judged("cluster_wide_policies", risks::cluster_wide_policies),
            Field::judged("namespaced_policies", risks::namespaced_policies),
            Field::harmless("tags"),
        ],
        permissions: Permissions {
            read: &[
                "eks:ListAccessEntries",
                "eks:DescribeAccessEntry",
                "eks:ListAssociatedAccessPolicies",
            ],
            create: &["eks:CreateAccessEntry", "eks:TagResource", "eks:AssociateAccessPolicy"],
            update: &[
                "eks:AssociateAccessPolicy",
                "eks:DisassociateAccessPolicy",
                "eks:TagResource",
                "eks:UntagResource",
            ],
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

    fn managed_part(&self, mut found: Self) -> Self {
        found.cluster_wide_policies.retain(|it| self.manages(it));
        found.namespaced_policies.retain(|it, _| self.manages(it));
        found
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
        let (eks, cluster) = (&aws.write.eks, &aws.cluster_id.name);
        let found = self.managed_part(live.spec.clone());
        let everywhere = self.cluster_wide_policies.difference(&found.cluster_wide_policies);
        let everywhere =
            everywhere.map(|it| (it, AccessScope::builder().r#type(AccessScopeType::Cluster)));
        let limited = (self.namespaced_policies.iter())
            .filter(|(policy, namespaces)| {
                found.namespaced_policies.get(*policy) != Some(namespaces)
            })
            .map(|(policy, namespaces)| {
                let scope = AccessScope::builder().r#type(AccessScopeType::Namespace);
                (policy, scope.set_namespaces(Some(namespaces.iter().cloned().collect())))
            });
        // Associating a policy again replaces its scope.
        for (policy, scope) in Vec::from_iter(everywhere.chain(limited)) {
            let call =
                eks.associate_access_policy().cluster_name(cluster).principal_arn(&self.principal);
            call.policy_arn(policy).access_scope(scope.build()).send().await?;
        }
        for policy in found.cluster_wide_policies.iter().chain(found.namespaced_policies.keys()) {
            if !self.has(policy) {
                let call = eks.disassociate_access_policy().cluster_name(cluster);
                call.principal_arn(&self.principal).policy_arn(policy).send().await?;
            }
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
    let (cluster_wide_policies, namespaced_policies) = Default::default();
    let mut spec = AccessEntry {
        principal: principal.to_owned(),
        cluster_wide_policies,
        namespaced_policies,
        tags,
    };
    for (arn, scope) in policies.into_iter().filter_map(|it| it.policy_arn.zip(it.access_scope)) {
        if scope.r#type == Some(AccessScopeType::Cluster) {
            spec.cluster_wide_policies.insert(arn);
        } else {
            spec.namespaced_policies.insert(arn, scope.namespaces().iter().cloned().collect());
        }
    }
    Ok(Some(Live::new(principal, owner, spec).with_output("arn", entry.access_entry_arn)))
}
