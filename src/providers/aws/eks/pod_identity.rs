use async_trait::async_trait;
use aws_sdk_eks::operation::list_pod_identity_associations::builders::ListPodIdentityAssociationsFluentBuilder;
use serde::{Deserialize, Serialize};

use super::{EKS, NOT_FOUND, sdk_tags, update_tags, usable_cluster_name};
use crate::engine::{
    Fault, Field, FieldChanges, Kind, KindInfo, Live, OperationId, OrAbsent, Permissions, Risk,
};
use crate::providers::aws::{Aws, Tags, describe_each, text};
use crate::providers::risks::of_losing_identity;

/// Gives a service account's pods an IAM role. Its id is `namespace/service-account`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PodIdentity {
    pub namespace: String,
    pub service_account: String,
    pub role: String,
    pub tags: Tags,
}

#[async_trait]
impl Kind for PodIdentity {
    type Client = Aws;

    const INFO: KindInfo = KindInfo {
        fixed: &["namespace", "service_account"],
        fields: &[Field::harmless("role"), Field::harmless("tags")],
        permissions: Permissions {
            read: &["eks:ListPodIdentityAssociations", "eks:DescribePodIdentityAssociation"],
            create: &["eks:CreatePodIdentityAssociation", "eks:TagResource", "iam:PassRole"],
            update: &[
                "eks:UpdatePodIdentityAssociation",
                "iam:PassRole",
                "eks:TagResource",
                "eks:UntagResource",
            ],
            delete: &["eks:DeletePodIdentityAssociation"],
        },
        ..KindInfo::quick("Pod Identity association", EKS)
    };

    async fn list(aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        let Some(cluster) = usable_cluster_name(aws).await? else { return Ok(Vec::new()) };
        describe_all(aws, aws.read.eks.list_pod_identity_associations().cluster_name(cluster)).await
    }

    async fn get(aws: &Aws, id: &str) -> Result<Option<Live<Self>>, Fault> {
        let (namespace, account) = id.split_once('/').unwrap_or_default();
        let call = aws.read.eks.list_pod_identity_associations().cluster_name(&aws.cluster_id.name);
        Ok(describe_all(aws, call.namespace(namespace).service_account(account)).await?.pop())
    }

    fn chosen_id(&self) -> Option<String> {
        Some(self.id())
    }

    async fn risks_of_deleting(_aws: &Aws, live: &Live<Self>) -> Result<Vec<Risk>, Fault> {
        Ok(of_losing_identity(live))
    }

    async fn create(&self, aws: &Aws, token: &str) -> Result<String, Fault> {
        (aws.write.eks.create_pod_identity_association())
            .cluster_name(&aws.cluster_id.name)
            .namespace(&self.namespace)
            .service_account(&self.service_account)
            .role_arn(&self.role)
            .set_tags(sdk_tags(&self.tags))
            .client_request_token(token)
            .send()
            .await?;
        Ok(self.id())
    }

    async fn update(
        &self,
        aws: &Aws,
        live: &Live<Self>,
        changes: &FieldChanges,
        token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        if changes.touch("role") {
            let call =
                aws.write.eks.update_pod_identity_association().cluster_name(&aws.cluster_id.name);
            let call = call.association_id(live.output("association_id")?).role_arn(&self.role);
            call.client_request_token(token).send().await?;
        }
        update_tags(aws, live.output("arn")?, changes, &live.spec.tags, &self.tags).await?;
        Ok(None)
    }

    async fn delete(aws: &Aws, live: &Live<Self>) -> Result<(), Fault> {
        let call =
            aws.write.eks.delete_pod_identity_association().cluster_name(&aws.cluster_id.name);
        call.association_id(live.output("association_id")?).send().await?;
        Ok(())
    }
}

impl PodIdentity {
    fn id(&self) -> String {
        format!("{}/{}", self.namespace, self.service_account)
    }
}

async fn describe_all(
    aws: &Aws,
    list: ListPodIdentityAssociationsFluentBuilder,
) -> Result<Vec<Live<PodIdentity>>, Fault> {
    let summaries =
        list.into_paginator().items().send().try_collect().await.or_absent(NOT_FOUND)?;
    let mut summaries = summaries.unwrap_or_default();
    // An add-on's associations are part of that add-on.
    summaries.retain(|it| it.owner_arn.is_none());
    describe_each(summaries, |it| describe(aws, it.association_id)).await
}

pub(super) async fn describe(
    aws: &Aws,
    id: Option<String>,
) -> Result<Option<Live<PodIdentity>>, Fault> {
    let call = aws.read.eks.describe_pod_identity_association().cluster_name(&aws.cluster_id.name);
    let reply = call.set_association_id(id).send().await.or_absent(NOT_FOUND)?;
    Ok(reply.and_then(|reply| reply.association).map(|association| {
        let (owner, tags) = Tags::read_map(&aws.cluster_id, association.tags());
        let spec = PodIdentity {
            namespace: text(association.namespace()),
            service_account: text(association.service_account()),
            role: text(association.role_arn()),
            tags,
        };
        Live::new(spec.id(), owner, spec)
            .with_output("arn", association.association_arn)
            .with_output("association_id", association.association_id)
    }))
}
