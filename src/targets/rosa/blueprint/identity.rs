//! Gives an add-on its IAM role, through IRSA.

use crate::addons::{
    CloudAccess, CloudAccount, CloudZone, Grant, IdentityRequest, Platform, TOKEN_FILE,
};
use crate::targets::aws::builder::{AwsBuilder, ROLE_ANNOTATION, STS_AUDIENCE, TokenIssuer};

pub(super) struct RosaPlatform<'a, 'b> {
    pub aws: &'b mut AwsBuilder<'a>,
    pub zones: &'b [CloudZone<'a>],
    pub token_issuer: TokenIssuer,
}

impl<'a> Platform<'a> for RosaPlatform<'a, '_> {
    fn account(&self) -> CloudAccount {
        self.aws.cloud_account()
    }

    fn zones(&self) -> &[CloudZone<'a>] {
        self.zones
    }

    /// An add-on's pod mounts its own token, and so depends on no webhook.
    fn grant(&mut self, request: &IdentityRequest<'_>) -> Grant {
        let mut grant = self.aws.grant_by_irsa(request, &self.token_issuer);
        if let CloudAccess::OfWorkload(_) = request.access {
            grant.account_annotations.insert(ROLE_ANNOTATION.to_owned(), grant.principal.clone());
        }
        grant.token_audience = Some(STS_AUDIENCE);
        grant.env.insert("AWS_WEB_IDENTITY_TOKEN_FILE".to_owned(), TOKEN_FILE.to_owned());
        grant.env.insert("AWS_ROLE_ARN".to_owned(), grant.principal.clone());
        grant
    }
}
