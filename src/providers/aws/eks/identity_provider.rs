use std::collections::BTreeMap;
use std::time::Duration;

use async_trait::async_trait;
use aws_sdk_eks::types::{IdentityProviderConfig, OidcIdentityProviderConfigRequest};
use serde::{Deserialize, Serialize};

use super::{
    CLUSTER_UPDATE, EKS, NOT_FOUND, describe_update, has_ended, health, operation, sdk_tags,
    update_tags, usable_cluster_name,
};
use crate::engine::{
    Fault, FieldChanges, Kind, KindInfo, Live, OperationId, OrAbsent, Permissions, Risk,
};
use crate::providers::aws::{Aws, Tags, text};

/// A cluster can have only one provider, so its type serves as its id.
const OIDC: &str = "oidc";

/// The OpenID provider whose tokens the cluster accepts from people.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct IdentityProvider {
    pub name: String,
    pub issuer: String,
    pub client_id: String,
    pub username_claim: Option<String>,
    pub username_prefix: Option<String>,
    pub groups_claim: Option<String>,
    pub groups_prefix: Option<String>,
    pub required_claims: BTreeMap<String, String>,
    pub tags: Tags,
}

#[async_trait]
impl Kind for IdentityProvider {
    type Client = Aws;

    const INFO: KindInfo = KindInfo {
        typical: Duration::from_mins(10),
        limit: Duration::from_mins(90),
        exclusive: CLUSTER_UPDATE,
        fields: super::risks::IDENTITY_PROVIDER,
        permissions: Permissions {
            read: &["eks:ListIdentityProviderConfigs", "eks:DescribeIdentityProviderConfig"],
            create: &[
                "eks:AssociateIdentityProviderConfig",
                "eks:DescribeUpdate",
                "eks:TagResource",
            ],
            update: &[
                "eks:DisassociateIdentityProviderConfig",
                "eks:AssociateIdentityProviderConfig",
                "eks:DescribeUpdate",
                "eks:TagResource",
                "eks:UntagResource",
            ],
            delete: &["eks:DisassociateIdentityProviderConfig"],
        },
        ..KindInfo::quick("identity provider", EKS)
    };

    async fn list(aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        match usable_cluster_name(aws).await? {
            Some(_) => Ok(Vec::from_iter(Self::get(aws, OIDC).await?)),
            None => Ok(Vec::new()),
        }
    }

    async fn get(aws: &Aws, _id: &str) -> Result<Option<Live<Self>>, Fault> {
        let (eks, cluster) = (&aws.read.eks, &aws.cluster_id.name);
        let reply = eks
            .list_identity_provider_configs()
            .cluster_name(cluster)
            .send()
            .await
            .or_absent(NOT_FOUND)?;
        let Some(listed) = reply.and_then(|reply| reply.identity_provider_configs?.pop()) else {
            return Ok(None);
        };
        let call = eks
            .describe_identity_provider_config()
            .cluster_name(cluster)
            .identity_provider_config(listed);
        let reply = call.send().await.or_absent(NOT_FOUND)?;
        let Some(config) = reply.and_then(|reply| reply.identity_provider_config?.oidc) else {
            return Ok(None);
        };
        let (owner, tags) = Tags::read_map(&aws.cluster_id, config.tags());
        let health = health(config.status().map_or("CREATING", |status| status.as_str()), None);
        let spec = Self {
            name: text(config.identity_provider_config_name()),
            issuer: text(config.issuer_url()),
            client_id: text(config.client_id()),
            username_claim: config.username_claim,
            username_prefix: config.username_prefix,
            groups_claim: config.groups_claim,
            groups_prefix: config.groups_prefix,
            required_claims: config.required_claims.into_iter().flatten().collect(),
            tags,
        };
        Ok(Some(
            Live::new(OIDC, owner, spec)
                .with_health(health)
                .with_output("arn", config.identity_provider_config_arn),
        ))
    }

    fn chosen_id(&self) -> Option<String> {
        Some(OIDC.to_owned())
    }

    fn managed_part(&self, mut found: Self) -> Self {
        const DEFAULT_CLAIM: &str = "sub";
        if self.username_claim.is_none() {
            found.username_claim.take_if(|claim| claim == DEFAULT_CLAIM);
        }
        found
    }

    /// EKS removes a provider that fails to associate, and keeps the reason only on the update.
    async fn create_with_operation(
        &self,
        aws: &Aws,
        token: &str,
    ) -> Result<(String, Option<OperationId>), Fault> {
        let claims = Some(self.required_claims.clone()).filter(|claims| !claims.is_empty());
        let config = OidcIdentityProviderConfigRequest::builder()
            .identity_provider_config_name(&self.name)
            .issuer_url(&self.issuer)
            .client_id(&self.client_id)
            .set_username_claim(self.username_claim.clone())
            .set_username_prefix(self.username_prefix.clone())
            .set_groups_claim(self.groups_claim.clone())
            .set_groups_prefix(self.groups_prefix.clone())
            .set_required_claims(claims.map(|claims| claims.into_iter().collect()));
        let call =
            aws.write.eks.associate_identity_provider_config().cluster_name(&aws.cluster_id.name);
        let reply = call
            .oidc(config.build()?)
            .set_tags(sdk_tags(&self.tags))
            .client_request_token(token)
            .send()
            .await?;
        Ok((OIDC.to_owned(), operation(reply.update())?))
    }

    /// Only the tags can be edited. For other changes the provider, which holds no state, is
    /// disassociated here and then created again.
    async fn update(
        &self,
        aws: &Aws,
        live: &Live<Self>,
        changes: &FieldChanges,
        token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        if changes.0.iter().all(|change| change.is_within("tags")) {
            update_tags(aws, live.output("arn")?, changes, &live.spec.tags, &self.tags).await?;
            return Ok(None);
        }
        disassociate(aws, live, Some(token)).await
    }

    async fn is_finished(aws: &Aws, _id: &str, operation: &OperationId) -> Result<bool, Fault> {
        has_ended(describe_update(aws, operation)).await
    }

    async fn risks_of_deleting(_aws: &Aws, live: &Live<Self>) -> Result<Vec<Risk>, Fault> {
        Ok(vec![Risk::interrupts(format!(
            "nobody can sign in through {} any more",
            live.spec.issuer
        ))])
    }

    async fn delete(aws: &Aws, live: &Live<Self>) -> Result<(), Fault> {
        disassociate(aws, live, None).await.map(drop)
    }
}

async fn disassociate(
    aws: &Aws,
    live: &Live<IdentityProvider>,
    token: Option<&str>,
) -> Result<Option<OperationId>, Fault> {
    let reply = (aws.write.eks.disassociate_identity_provider_config())
        .cluster_name(&aws.cluster_id.name)
        .identity_provider_config(
            IdentityProviderConfig::builder().r#type(OIDC).name(&live.spec.name).build()?,
        )
        .set_client_request_token(token.map(str::to_owned))
        .send()
        .await?;
    operation(reply.update())
}
