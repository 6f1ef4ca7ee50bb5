use std::collections::BTreeSet;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::{IAM, NO_SUCH_ENTITY, Role, read_tags, sdk_tags};
use crate::engine::{
    Fault, Field, FieldChanges, Kind, KindInfo, Live, OperationId, OrAbsent, Permissions, Syntax,
};
use crate::providers::aws::eks::own_cluster;
use crate::providers::aws::{Aws, Tags, describe_each, required};

/// Makes IAM trust the tokens of the cluster's service accounts. Its id is its ARN.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct OidcProvider {
    /// The issuer's URL without its scheme.
    pub issuer: String,
    pub audiences: BTreeSet<String>,
    /// Sent at creation. Without one, IAM fetches it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub thumbprint: Option<String>,
    pub tags: Tags,
}

#[async_trait]
impl Kind for OidcProvider {
    type Client = Aws;

    const INFO: KindInfo = KindInfo {
        syntax: Syntax::Json,
        fixed: &["issuer"],
        fields: &[
            Field::harmless("audiences"),
            Field::derived("thumbprint"),
            Field::harmless("tags"),
        ],
        permissions: Permissions {
            read: &["iam:ListOpenIDConnectProviders", "iam:GetOpenIDConnectProvider"],
            create: &["iam:CreateOpenIDConnectProvider", "iam:TagOpenIDConnectProvider"],
            update: &[
                "iam:AddClientIDToOpenIDConnectProvider",
                "iam:TagOpenIDConnectProvider",
                "iam:UntagOpenIDConnectProvider",
            ],
            delete: &["iam:DeleteOpenIDConnectProvider"],
        },
        ..KindInfo::quick("IAM OIDC provider", IAM)
    };

    /// Reading tags costs one call per provider, so most are first ruled out by issuer name.
    async fn list(aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        listed(aws, |arn| aws.cluster_id.may_own_issuer(arn)).await
    }

    /// An EKS cluster names its issuer, and on ROSA the operators' roles trust it.
    async fn list_linked(aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        if aws.cluster_id.is_rosa() {
            let mut roles = Role::list_linked(aws).await?;
            roles.retain(|it| !it.is_foreign());
            let own = listed(aws, |arn| roles.iter().any(|it| it.spec.trust_policy.mentions(arn)))
                .await?;
            if !own.is_empty() {
                return Ok(own);
            }
        } else if let Some(issuer) =
            own_cluster(aws).await?.and_then(|mut it| it.outputs.remove("oidc_issuer"))
        {
            return listed(aws, |arn| arn.ends_with(&issuer)).await;
        }
        Self::list(aws).await
    }

    async fn get(aws: &Aws, arn: &str) -> Result<Option<Live<Self>>, Fault> {
        let call = aws.read.iam.get_open_id_connect_provider().open_id_connect_provider_arn(arn);
        Ok(call.send().await.or_absent(NO_SUCH_ENTITY)?.map(|provider| {
            let (owner, tags) = read_tags(aws, provider.tags());
            let issuer =
                provider.url().unwrap_or_default().trim_start_matches("https://").to_owned();
            let audiences = provider.client_id_list().iter().cloned().collect();
            Live::new(arn, owner, Self { issuer, audiences, thumbprint: None, tags })
        }))
    }

    fn managed_part(&self, found: Self) -> Self {
        Self {
            audiences: &found.audiences & &self.audiences,
            thumbprint: self.thumbprint.clone(),
            ..found
        }
    }

    async fn create(&self, aws: &Aws, _token: &str) -> Result<String, Fault> {
        let reply = (aws.write.iam.create_open_id_connect_provider())
            .url(format!("https://{}", self.issuer))
            .set_client_id_list(Some(self.audiences.iter().cloned().collect()))
            .set_thumbprint_list(self.thumbprint.clone().map(|it| vec![it]))
            .set_tags(sdk_tags(&self.tags)?)
            .send()
            .await?;
        required(reply.open_id_connect_provider_arn(), "the provider's ARN")
    }

    async fn update(
        &self,
        aws: &Aws,
        live: &Live<Self>,
        changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        let (iam, arn) = (&aws.write.iam, &live.id);
        for audience in self.audiences.difference(&live.spec.audiences) {
            let add =
                iam.add_client_id_to_open_id_connect_provider().open_id_connect_provider_arn(arn);
            add.client_id(audience).send().await?;
        }
        if let Some(dropped) = self.tags.dropped_from(&live.spec.tags) {
            let untag = iam.untag_open_id_connect_provider().open_id_connect_provider_arn(arn);
            untag.set_tag_keys(Some(dropped)).send().await?;
        }
        if changes.touch("tags") {
            let tag = iam.tag_open_id_connect_provider().open_id_connect_provider_arn(arn);
            tag.set_tags(sdk_tags(&self.tags)?).send().await?;
        }
        Ok(None)
    }

    async fn delete(aws: &Aws, live: &Live<Self>) -> Result<(), Fault> {
        let call = aws.write.iam.delete_open_id_connect_provider();
        call.open_id_connect_provider_arn(&live.id).send().await?;
        Ok(())
    }
}

async fn listed(
    aws: &Aws,
    is_meant: impl Fn(&str) -> bool,
) -> Result<Vec<Live<OidcProvider>>, Fault> {
    let reply = aws.read.iam.list_open_id_connect_providers().send().await?;
    let arns = reply.open_id_connect_provider_list().iter().filter_map(|it| it.arn.clone());
    let arns = arns.filter(|arn| is_meant(arn)).collect();
    describe_each(arns, |arn| async move { OidcProvider::get(aws, &arn).await }).await
}
