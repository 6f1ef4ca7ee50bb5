//! Finds Red Hat credentials where the `rosa` command and the Terraform provider do, and keeps an
//! access token fresh.

use std::path::PathBuf;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jiff::Timestamp;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::fault::{SIGN_IN, transport};
use super::{one_line, text};
use crate::engine::{Fault, FaultClass};

/// A token is renewed this long before it would expire.
const MARGIN: Duration = Duration::from_mins(1);

/// A Red Hat environment: commercial or FedRAMP.
struct Realm {
    api: &'static str,
    token_url: &'static str,
    client_id: &'static str,
}

const COMMERCIAL: Realm = Realm {
    api: "https://api.openshift.com",
    token_url: "https://sso.redhat.com/auth/realms/redhat-external/protocol/openid-connect/token",
    client_id: "cloud-services",
};

const FEDRAMP: Realm = Realm {
    api: "https://api.openshiftusgov.com",
    token_url: "https://sso.openshiftusgov.com/realms/redhat-external/protocol/openid-connect/token",
    client_id: "console-dot",
};

pub(super) struct SignIn {
    pub api: String,
    token_url: String,
    client_id: String,
    client_secret: Option<SecretString>,
    tokens: Mutex<Tokens>,
}

#[derive(Default)]
struct Tokens {
    access: Option<SecretString>,
    /// None for a token that does not say.
    renew_at: Option<Instant>,
    refresh: Option<SecretString>,
}

fn variable(names: &[&str]) -> Option<String> {
    let value =
        |name: &&str| Some(std::env::var(name).ok()?.trim().to_owned()).filter(|it| !it.is_empty());
    names.iter().find_map(value)
}

impl SignIn {
    pub fn find(is_govcloud: bool) -> Result<Self, Fault> {
        let pasted = variable(&["RHCS_TOKEN", "ROSA_TOKEN", "OCM_TOKEN"]);
        let (refresh, secret) =
            (variable(&["RHCS_REFRESH_TOKEN"]), variable(&["RHCS_CLIENT_SECRET"]));
        // With these set, the file is ignored, or a token could go to another login's server.
        let has_variables = pasted.is_some() || refresh.is_some() || secret.is_some();
        let file = if has_variables { Value::Null } else { read_config()? };
        let saved = |key: &str| text(&file, &format!("/{key}")).map(str::to_owned);

        let mut tokens = Tokens::default();
        for token in [saved("access_token"), pasted].into_iter().flatten() {
            tokens.take(token);
        }
        tokens.refresh =
            refresh.or(saved("refresh_token")).map(SecretString::from).or(tokens.refresh);
        let client_secret = secret.or(saved("client_secret")).map(SecretString::from);
        let client_id = variable(&["RHCS_CLIENT_ID"]).or(saved("client_id"));
        if client_secret.is_some() && client_id.is_none() {
            return Err(signed_out("there is a client secret for Red Hat, but no client id"));
        }
        if client_secret.is_none() && tokens.access.is_none() && tokens.refresh.is_none() {
            return Err(signed_out("no Red Hat credentials were found"));
        }
        let realm = if is_govcloud || file["fedramp"] == true { FEDRAMP } else { COMMERCIAL };
        let api = variable(&["RHCS_URL", "OCM_URL"]).or(saved("url"));
        let token_url = variable(&["RHCS_TOKEN_URL"]).or(saved("token_url"));
        Ok(Self {
            api: require_https(api.as_deref().unwrap_or(realm.api))?,
            token_url: require_https(token_url.as_deref().unwrap_or(realm.token_url))?,
            client_id: client_id.unwrap_or_else(|| realm.client_id.to_owned()),
            client_secret,
            tokens: Mutex::new(tokens),
        })
    }

    /// An access token other than `refused`.
    pub async fn token(
        &self,
        http: &reqwest::Client,
        refused: Option<&SecretString>,
    ) -> Result<SecretString, Fault> {
        let mut tokens = self.tokens.lock().await;
        let can_renew = self.client_secret.is_some() || tokens.refresh.is_some();
        let is_due = can_renew && tokens.renew_at.is_some_and(|time| time <= Instant::now());
        let is_good = |token: &&SecretString| {
            !is_due
                && refused.is_none_or(|refused| refused.expose_secret() != token.expose_secret())
        };
        if let Some(token) = tokens.access.as_ref().filter(is_good) {
            return Ok(token.clone());
        }
        let reply = self.grant(http, tokens.refresh.as_ref()).await?;
        let access =
            text(&reply, "/access_token").ok_or_else(|| Fault::incomplete("an access token"))?;
        let life =
            reply["expires_in"].as_u64().map(Duration::from_secs).or_else(|| life_of(access));
        tokens.renew_at =
            life.and_then(|life| Instant::now().checked_add(life - MARGIN.min(life / 2)));
        if let Some(newer) = text(&reply, "/refresh_token") {
            tokens.refresh = Some(newer.into());
        }
        Ok(tokens.access.insert(access.into()).clone())
    }

    async fn grant(
        &self,
        http: &reqwest::Client,
        refresh: Option<&SecretString>,
    ) -> Result<Value, Fault> {
        let (request, id) = (http.post(&self.token_url), self.client_id.as_str());
        let request = match (&self.client_secret, refresh) {
            (Some(secret), _) => request.basic_auth(id, Some(secret.expose_secret())).form(&[
                ("grant_type", "client_credentials"),
                ("client_id", id),
                ("scope", "openid"),
            ]),
            (None, Some(token)) => request.form(&[
                ("grant_type", "refresh_token"),
                ("client_id", id),
                ("refresh_token", token.expose_secret()),
            ]),
            (None, None) => {
                return Err(signed_out(
                    "the Red Hat access token was refused, and cannot be renewed",
                ));
            }
        };
        let lost = |error| transport("Red Hat's sign-in", &error);
        let response = request.send().await.map_err(lost)?;
        let status = response.status();
        tracing::info!("Red Hat sign-in: {status}");
        let pause = crate::engine::retry_after(
            response.headers().get("retry-after").and_then(|it| it.to_str().ok()),
        );
        let reply: Value =
            serde_json::from_slice(&response.bytes().await.map_err(lost)?).unwrap_or_default();
        let why = text(&reply, "/error_description").or(text(&reply, "/error"));
        let message =
            format!("Red Hat's sign-in refused: {}", why.map_or(status.to_string(), one_line));
        match status.as_u16() {
            200 => Ok(reply),
            // The request that needed the token has not been sent yet.
            429 | 500.. => Err(Fault::new(FaultClass::Throttled, message).retry_after(pause)),
            _ => Err(signed_out(&message)),
        }
    }
}

impl Tokens {
    /// The token's claims say whether it is an access token or a refresh token.
    fn take(&mut self, token: String) {
        let claims = claims_of(&token);
        let usage = text(&claims, "/token_use").or(text(&claims, "/typ")).map(str::to_lowercase);
        // FedRAMP's refresh tokens are encrypted, and so have no claims to read.
        if claims.is_null() || matches!(usage.as_deref(), Some("refresh" | "offline")) {
            self.refresh = Some(token.into());
        } else {
            self.renew_at = life_of(&token)
                .and_then(|life| Instant::now().checked_add(life.saturating_sub(MARGIN)));
            self.access = Some(token.into());
        }
    }
}

fn claims_of(token: &str) -> Value {
    let payload = token
        .split('.')
        .nth(1)
        .and_then(|part| URL_SAFE_NO_PAD.decode(part.trim_end_matches('=')).ok());
    payload.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

fn life_of(token: &str) -> Option<Duration> {
    let expiry = claims_of(token)["exp"].as_i64().filter(|expiry| *expiry > 0)?;
    Some(Duration::from_secs((expiry - Timestamp::now().as_second()).try_into().unwrap_or(0)))
}

fn signed_out(message: &str) -> Fault {
    Fault::new(FaultClass::Credentials, message).advise(SIGN_IN)
}

/// Refuses a URL that would carry credentials over a network in the clear.
pub(super) fn require_https(url: &str) -> Result<String, Fault> {
    let is_protected = url::Url::parse(url).is_ok_and(|url| {
        let is_local = match url.host() {
            Some(url::Host::Ipv4(address)) => address.is_loopback(),
            Some(url::Host::Ipv6(address)) => address.is_loopback(),
            Some(url::Host::Domain(name)) => name == "localhost",
            None => false,
        };
        url.scheme() == "https" || (url.scheme() == "http" && is_local)
    });
    let refusal = || {
        Fault::permanent("an address for signing in to Red Hat or the cluster is not an https URL")
            .advise("check RHCS_URL, RHCS_TOKEN_URL and ocm.json")
    };
    is_protected.then(|| url.trim_end_matches('/').to_owned()).ok_or_else(refusal)
}

fn read_config() -> Result<Value, Fault> {
    let Some(path) = config_path().filter(|path| path.exists()) else { return Ok(Value::Null) };
    let parsed = std::fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    parsed.ok_or_else(|| signed_out(&format!("{} cannot be read as JSON", path.display())))
}

fn config_path() -> Option<PathBuf> {
    if let Some(path) = variable(&["OCM_CONFIG"]) {
        return Some(path.into());
    }
    let home = std::env::home_dir()?;
    let folder = match cfg!(target_os = "macos") {
        true => home.join("Library/Application Support"),
        false => variable(&["XDG_CONFIG_HOME"]).map_or_else(|| home.join(".config"), PathBuf::from),
    };
    Some(home.join(".ocm.json")).filter(|path| path.exists()).or(Some(folder.join("ocm/ocm.json")))
}
