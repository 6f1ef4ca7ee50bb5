//! Gives an add-on its IAM role, through Pod Identity or IRSA.

use std::time::Duration;

use super::Builder;
use crate::addons::{CloudAccount, CloudZone, Grant, IdentityRequest, Platform, ServiceAccount};
use crate::answers::{WorkloadIdentity, word};
use crate::engine::{Handle, WaitPolicy};
use crate::providers::aws::eks::{Cluster, PodIdentity};
use crate::providers::aws::iam::{OidcProvider, Policy};
use crate::targets::aws::builder::{ROLE_ANNOTATION, STS_AUDIENCE, TokenIssuer};

pub(super) struct EksPlatform<'a, 'b> {
    pub builder: &'b mut Builder<'a>,
    pub cluster: &'b Handle<Cluster>,
    pub zones: Vec<CloudZone<'a>>,
    /// Added on request, or for the first identity that uses IRSA.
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
    pub fn token_issuer(&mut self) -> TokenIssuer {
        let (aws, cluster) = (&mut self.builder.aws, self.cluster);
        let add = || {
            let url = cluster.oidc_issuer();
            let provider = |tags| OidcProvider {
                issuer: url.clone(),
                audiences: [STS_AUDIENCE.to_owned()].into(),
                thumbprint: None,
                tags,
            };
            let provider = aws.add("cluster.oidc-provider", provider).inside(cluster).handle();
            TokenIssuer { provider_arn: provider.id(), url }
        };
        self.token_issuer.get_or_insert_with(add).clone()
    }

    fn by_irsa(&mut self, request: &IdentityRequest<'_>) -> Grant {
        let issuer = self.token_issuer();
        let mut grant = self.builder.aws.grant_by_irsa(request, &issuer);
        grant.account_annotations.insert(ROLE_ANNOTATION.to_owned(), grant.principal.clone());
        grant
    }

    fn by_pod_identity(&mut self, request: &IdentityRequest<'_>) -> Grant {
        let grant = self.builder.aws.grant_role(request, trusting_pods(), &word(&request.on_eks));
        self.builder.associate(grant, request.group, request.account, self.cluster)
    }
}

pub(super) fn trusting_pods() -> Policy {
    Policy::trusting_service("pods.eks.amazonaws.com", &["sts:AssumeRole", "sts:TagSession"])
}

impl Builder<'_> {
    /// Gives the account's pods the grant's role, through Pod Identity.
    pub(super) fn associate(
        &mut self,
        mut grant: Grant,
        group: &str,
        account: ServiceAccount<'_>,
        cluster: &Handle<Cluster>,
    ) -> Grant {
        let association = |tags| PodIdentity {
            namespace: account.namespace.to_owned(),
            service_account: account.name.to_owned(),
            role: grant.principal.clone(),
            tags,
        };
        // A pod that starts before the association has propagated never gets credentials. In a new
        // cluster, the wait for the nodes is long enough.
        let has_nodes = !self.facts.placement.pools.is_empty();
        let propagation_delay = if has_nodes { Duration::from_secs(15) } else { Duration::ZERO };
        let wait_policy = WaitPolicy { propagation_delay, ..WaitPolicy::default() };
        let association =
            self.aws.add(&format!("{group}.pod-identity"), association).inside(cluster);
        grant.after.push(association.with_wait_policy(wait_policy).handle().any());
        grant
    }
}
