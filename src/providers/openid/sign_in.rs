//! Gets an ID token: the saved one, a refreshed one, or one from a new sign-in.

use std::io;

use anyhow::{Context, anyhow};
use jiff::Timestamp;
use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreDeviceAuthorizationResponse, CoreJsonWebKeySet,
    CoreProviderMetadata, CoreTokenResponse,
};
use openidconnect::{
    AsyncHttpClient, AuthorizationCode, ClientId, CsrfToken, DeviceAuthorizationUrl,
    EndpointMaybeSet, EndpointNotSet, EndpointSet, HttpRequest, HttpResponse, Nonce,
    OAuth2TokenResponse, PkceCodeChallenge, RedirectUrl, RefreshToken, RequestTokenError, Scope,
    TokenResponse,
};
use reqwest::redirect::Policy;

use super::browser::{self, Redirect};
use super::tokens::TokenFile;
use super::{Client, Tokens};
use crate::providers::download::body;

impl Client {
    /// `tell` shows the user where to sign in.
    pub async fn tokens(&self, tell: fn(&str)) -> anyhow::Result<Tokens> {
        let file = TokenFile::of(self).await?;
        let refresh_token = match file.read() {
            Some(saved) if saved.are_valid() => return Ok(saved),
            saved => saved.and_then(|it| it.refresh_token),
        };
        let provider = Provider::of(self).await?;
        let tokens = match (provider.refresh(refresh_token).await?, &provider.device_endpoint) {
            (Some(refreshed), _) => refreshed,
            (None, Some(endpoint)) if !browser::is_available() => {
                provider.by_device_code(endpoint, tell).await?
            }
            (None, _) => provider.in_browser(tell).await?,
        };
        file.save(&tokens)?;
        Ok(tokens)
    }
}

/// `openidconnect` has its own adapter only for an older `reqwest`.
struct Http(reqwest::Client);

impl<'a> AsyncHttpClient<'a> for Http {
    type Error = io::Error;
    type Future = futures::future::BoxFuture<'a, io::Result<HttpResponse>>;

    fn call(&'a self, request: HttpRequest) -> Self::Future {
        let send = async {
            let reply = self.0.execute(request.try_into()?).await?;
            let mut response = HttpResponse::default();
            (*response.status_mut(), *response.headers_mut()) =
                (reply.status(), reply.headers().clone());
            *response.body_mut() = body(reply).await?;
            anyhow::Ok(response)
        };
        Box::pin(async { send.await.map_err(io::Error::other) })
    }
}

struct Provider {
    http: Http,
    client: CoreClient<
        EndpointSet,
        EndpointNotSet,
        EndpointNotSet,
        EndpointNotSet,
        EndpointMaybeSet,
        EndpointMaybeSet,
    >,
    scopes: Vec<Scope>,
    device_endpoint: Option<DeviceAuthorizationUrl>,
}

impl Provider {
    async fn of(client: &Client) -> anyhow::Result<Self> {
        let discovered = client
            .discover()
            .await
            .map_err(|problem| anyhow!("the issuer {} {problem}", client.issuer))?;
        // A redirect would send codes and tokens on to another server.
        let http = Http(client.http(Policy::none())?);
        let scopes = client.scopes_for(&discovered).into_iter().map(Scope::new).collect();
        let device_endpoint =
            serde_json::from_value(discovered["device_authorization_endpoint"].clone()).ok();
        let metadata: CoreProviderMetadata = serde_json::from_value(discovered)
            .context("the issuer's discovery document is incomplete")?;
        anyhow::ensure!(
            metadata.authorization_endpoint().url().scheme() == "https",
            "the issuer's sign-in page does not use HTTPS"
        );
        let keys = CoreJsonWebKeySet::fetch_async(metadata.jwks_uri(), &http)
            .await
            .context("the issuer's keys cannot be read")?;
        let client = CoreClient::from_provider_metadata(
            metadata.set_jwks(keys),
            ClientId::new(client.client_id.clone()),
            None,
        );
        Ok(Self { http, client, scopes, device_endpoint })
    }

    /// None if the user has to sign in again.
    async fn refresh(&self, token: Option<String>) -> anyhow::Result<Option<Tokens>> {
        let Some(token) = token.map(RefreshToken::new) else { return Ok(None) };
        match self.client.exchange_refresh_token(&token)?.request_async(&self.http).await {
            Ok(reply) if reply.id_token().is_some() => {
                let tokens = self.verified(&reply, None)?;
                Ok(Some(Tokens {
                    refresh_token: tokens.refresh_token.or(Some(token.into_secret())),
                    ..tokens
                }))
            }
            Ok(_) | Err(RequestTokenError::ServerResponse(_)) => Ok(None),
            Err(error) => Err(error).context("the token cannot be refreshed"),
        }
    }

    async fn in_browser(&self, tell: fn(&str)) -> anyhow::Result<Tokens> {
        let redirect = Redirect::listen().await?;
        let client =
            self.client.clone().set_redirect_uri(RedirectUrl::new(redirect.url.to_owned())?);
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let (url, state, nonce) = client
            .authorize_url(
                CoreAuthenticationFlow::AuthorizationCode,
                CsrfToken::new_random,
                Nonce::new_random,
            )
            .add_scopes(self.scopes.clone())
            .set_pkce_challenge(challenge)
            .url();
        tell(&format!("To sign in, open this page in a browser on this machine:\n{url}"));
        if browser::is_available() {
            browser::open(url.as_str());
        }
        let code = AuthorizationCode::new(redirect.code(state.into_secret()).await?);
        let reply =
            client.exchange_code(code)?.set_pkce_verifier(verifier).request_async(&self.http).await;
        self.verified(&reply.context(REFUSED)?, Some(&nonce))
    }

    async fn by_device_code(
        &self,
        endpoint: &DeviceAuthorizationUrl,
        tell: fn(&str),
    ) -> anyhow::Result<Tokens> {
        let client = self.client.clone().set_device_authorization_url(endpoint.clone());
        let request = client.exchange_device_code().add_scopes(self.scopes.clone());
        let device: CoreDeviceAuthorizationResponse =
            request.request_async(&self.http).await.context(NO_DEVICE_CODE)?;
        tell(&format!(
            "To sign in, open {} on any device, and enter {}",
            device.verification_uri().as_str(),
            device.user_code().secret()
        ));
        let request = client.exchange_device_access_token(&device)?;
        self.verified(
            &request.request_async(&self.http, tokio::time::sleep, None).await.context(REFUSED)?,
            None,
        )
    }

    fn verified(&self, reply: &CoreTokenResponse, nonce: Option<&Nonce>) -> anyhow::Result<Tokens> {
        let id_token = reply.id_token().context("the provider sent no ID token")?;
        // As for the API server, it is enough that the client is one of the audiences.
        let verifier = self.client.id_token_verifier().set_other_audience_verifier_fn(|_| true);
        let claims = match nonce {
            Some(nonce) => id_token.claims(&verifier, nonce),
            None => id_token.claims(&verifier, |_: Option<&Nonce>| Ok(())),
        };
        let expires = claims.context("the provider's ID token is not valid")?.expiration();
        Ok(Tokens {
            id_token: id_token.to_string(),
            expires: Timestamp::from_second(expires.timestamp())?,
            refresh_token: reply.refresh_token().map(|it| it.secret().clone()),
        })
    }
}

const REFUSED: &str =
    "the provider gave no token; it has to know this client as a public one, with no secret";
const NO_DEVICE_CODE: &str = "the provider gave no device code; allow that grant for this client, or set BROWSER to sign in with a browser";
