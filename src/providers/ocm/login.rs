//! Signs in to a cluster's own OAuth server with a password, as `oc login` does.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use reqwest::StatusCode;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use super::client::http;
use super::fault::transport;
use super::sign_in::require_https;
use super::text;
use crate::engine::{Fault, FaultClass};

/// The OAuth server restarts whenever a provider changes, and refuses logins meanwhile.
const ROLLOUT: FaultClass = FaultClass::NotYet(Duration::from_mins(10));

pub struct Login {
    pub token: SecretString,
    pub expires: Option<Timestamp>,
}

pub async fn with_password(api: &str, user: &str, password: &SecretString) -> Result<Login, Fault> {
    let (http, api) = (http()?, require_https(api)?);
    let published = http.get(format!("{api}/.well-known/oauth-authorization-server")).send().await;
    let published: Value =
        published.map_err(|error| transport(&api, &error))?.json().await.unwrap_or_default();
    let usual = || format!("{}/oauth/authorize", api.replacen("://api.", "://oauth.", 1));
    let endpoint = require_https(
        &text(&published, "/authorization_endpoint").map_or_else(usual, str::to_owned),
    )?;

    let response = (http.get(&endpoint))
        .query(&[("response_type", "token"), ("client_id", "openshift-challenging-client")])
        .basic_auth(user, Some(password.expose_secret()))
        .header("x-csrf-token", "1")
        .send()
        .await
        .map_err(|error| transport("the cluster's OAuth server", &error))?;
    tracing::info!("OAuth challenge: {}", response.status());
    let location = response.headers().get("location").and_then(|value| value.to_str().ok());
    let fragment = location.and_then(|url| url.split_once('#')).unwrap_or_default().1;
    let field = |name: &str| {
        url::form_urlencoded::parse(fragment.as_bytes())
            .find(|(key, _)| key == name)
            .map(|(_, it)| it)
    };
    let Some(token) = field("access_token") else {
        let message = match response.status() {
            StatusCode::UNAUTHORIZED => format!(
                "the cluster does not accept {user}'s login yet; a new one takes a few minutes"
            ),
            status => format!("the cluster's OAuth server answered {status}"),
        };
        return Err(Fault::new(ROLLOUT, message)
            .advise("if this persists, check target.rosa.admin.password"));
    };
    let life =
        field("expires_in").and_then(|seconds| seconds.parse().ok()).map(SignedDuration::from_secs);
    Ok(Login {
        token: token.as_ref().into(),
        expires: life.and_then(|life| Timestamp::now().checked_add(life).ok()),
    })
}
