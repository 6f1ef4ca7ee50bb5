//! Gives an add-on its IAM role, through Pod Identity or IRSA.

use std::time::Duration;

use super::Builder;
use crate::addons::{CloudAccount, CloudZone, Grant, IdentityRequest, Platform};
use crate::answers::{WorkloadIdentity, word};
use crate::engine::{Handle, WaitPolicy};
use crate::providers::aws::eks::{Cluster, PodIdentity};
use crate::providers::aws::iam::{OidcProvider, Policy};
use crate::targets::aws::builder::{STS_AUDIENCE, TokenIssuer};

pub(super) struct EksPlatform<'a, 'b> {
    pub builder: &'b mut Builder<'a>,
    pub cluster: &'b Handle<Cluster>,
    pub zones: Vec<CloudZone<'a>>,
    /// Added for the first add-on that uses IRSA.
    pub token_issuer: Option<TokenIssuer>,
}

impl<'a> Platform<'a> for EksPlatform<'a, '_> {
    fn account(&self) -> CloudAccount {
        self.builder.aws.cloud_account()
    }

    fn zones(&self) -> &[CloudZone<'a>] {
        &self.zones
    }

    fn grant(&mut self, request: &IdentityRequest<'_>) -> Grant {
        match request.on_eks {
            WorkloadIdentity::Irsa => self.by_irsa(request),
            WorkloadIdentity::PodIdentity => self.by_pod_identity(request),
        }
    }
}

impl EksPlatform<'_, '_> {
    fn by_irsa(&mut self, request: &IdentityRequest<'_>) -> Grant {
        let (aws, cluster) = (&mut self.builder.aws, self.cluster);
        let issuer = self.token_issuer.get_or_insert_with(|| {
            let url = cluster.oidc_issuer();
            let provider = |tags| OidcProvider {
                issuer: url.clone(),
                audiences: [STS_AUDIENCE.to_owned()].into(),
                thumbprint: None,
                tags,
            };
            let provider = aws.add("cluster.oidc-provider", provider).inside(cluster).handle();
            TokenIssuer { provider_arn: provider.id(), url }
        });
        let mut grant = aws.grant_by_irsa(request, issuer);
        grant
            .account_annotations
            .insert("eks.amazonaws.com/role-arn".to_owned(), grant.principal.clone());
        grant
    }

    fn by_pod_identity(&mut self, request: &IdentityRequest<'_>) -> Grant {
        let Builder { aws, facts, .. } = &mut *self.builder;
        let trust = Policy::trusting_service(
            "pods.eks.amazonaws.com",
            &["sts:AssumeRole", "sts:TagSession"],
        );
        let mut grant = aws.grant_role(request, trust, &word(&request.on_eks));
        let association = |tags| PodIdentity {
            namespace: request.account.namespace.to_owned(),
            service_account: request.account.name.to_owned(),
            role: grant.principal.clone(),
            tags,
        };
        // A pod that starts before the association has propagated never gets credentials. In a new
        // cluster, the wait for the nodes is long enough.
        let has_nodes = !facts.placement.pools.is_empty();
        let propagation_delay = if has_nodes { Duration::from_secs(15) } else { Duration::ZERO };
        let association =
            aws.add(&format!("{}.pod-identity", request.group), association).inside(self.cluster);
        grant.after.push(
            association
                .with_wait_policy(WaitPolicy { propagation_delay, ..WaitPolicy::default() })
                .handle()
                .any(),
        );
        grant
    }
}
