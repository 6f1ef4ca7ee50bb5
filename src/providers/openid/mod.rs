//! An OpenID Connect client: checks an issuer, and signs people in for kubectl.

mod browser;
mod discovery;
mod sign_in;
mod tokens;

use std::time::Duration;

use reqwest::Certificate;
use reqwest::redirect::Policy;

use super::resolver::Resolver;
use crate::answers::OpenId;
use crate::files::{ReadError, read_text};
pub use browser::{REDIRECT_PORTS, REDIRECT_URLS};
pub use discovery::IssuerProblem;
pub use tokens::Tokens;

/// A public client at a provider. None of this is secret.
pub struct Client {
    pub issuer: String,
    pub client_id: String,
    /// To request in addition to the usual ones.
    pub scopes: Vec<String>,
    /// PEM, for a provider whose certificate is not publicly trusted.
    pub authority: Option<String>,
}

impl Client {
    pub fn of(openid: &OpenId) -> Result<Self, ReadError> {
        Ok(Self {
            issuer: openid.issuer.clone(),
            client_id: openid.client_id.clone(),
            scopes: openid.extra_scopes.clone(),
            authority: openid.ca_file.as_ref().map(|it| read_text(it.as_ref(), 1)).transpose()?,
        })
    }

    fn http(&self, redirects: Policy) -> anyhow::Result<reqwest::Client> {
        let authorities =
            Certificate::from_pem_bundle(self.authority.as_deref().unwrap_or_default().as_bytes())?;
        let mut builder = reqwest::Client::builder()
            .tls_certs_merge(authorities)
            .https_only(true)
            .redirect(redirects)
            .connect_timeout(Duration::from_secs(5))
            .timeout(Duration::from_secs(15));
        if let Some(resolver) = Resolver::chosen()? {
            builder = builder.dns_resolver(resolver);
        }
        Ok(builder.build()?)
    }
}
