//! The OAuth server built into each cluster, as far as a command line uses it.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Json, Router,
    extract::{Path, Query, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    routing::get,
};
use serde_json::{Value, json};

use super::{
    Ocm,
    cluster::Cluster,
    document::{Field, new_id},
    parts::identity,
    sso::basic_credentials,
};
use crate::sandbox::Sandbox;

const CLIENT: &str = "openshift-challenging-client";

/// An issued OAuth token.
pub struct Login {
    user: String,
    issued: Instant,
}

/// A cluster's endpoint passes these requests on, under the id of its control plane.
pub fn router() -> Router<Arc<Sandbox>> {
    Router::new()
        .route("/oauth-server/{cluster}/.well-known/oauth-authorization-server", get(discovery))
        .route("/oauth-server/{cluster}/oauth/authorize", get(authorize))
}

/// External authentication replaces the OAuth server.
fn find<'a>(clusters: &'a mut [Cluster], id: &str) -> Result<&'a mut Cluster, StatusCode> {
    let found = clusters.iter_mut().find(|it| it.kubernetes.id() == id && !it.has_external_auth());
    found.ok_or(StatusCode::NOT_FOUND)
}

async fn discovery(
    sandbox: State<Arc<Sandbox>>,
    Path(id): Path<String>,
) -> Result<Json<Value>, StatusCode> {
    let mut state = sandbox.ocm.0.lock().await;
    let issuer = find(&mut state.clusters, &id)?.kubernetes.endpoint();
    Ok(Json(json!({
        "issuer": issuer,
        "authorization_endpoint": format!("{issuer}/oauth/authorize"),
        "token_endpoint": format!("{issuer}/oauth/token"),
        "response_types_supported": ["token"],
        "grant_types_supported": ["implicit"],
    })))
}

async fn authorize(
    sandbox: State<Arc<Sandbox>>,
    Path(id): Path<String>,
    Query(query): Query<HashMap<String, String>>,
    headers: HeaderMap,
) -> Result<Response, StatusCode> {
    let mut state = sandbox.ocm.0.lock().await;
    let cluster = find(&mut state.clusters, &id)?;
    let has = |name: &str, value: &str| query.get(name).is_some_and(|it| it == value);
    if !has("client_id", CLIENT) || !has("response_type", "token") {
        return Err(StatusCode::BAD_REQUEST);
    }
    if !headers.contains_key("x-csrf-token") {
        return Err(StatusCode::UNAUTHORIZED);
    }
    let authorization = headers.get(header::AUTHORIZATION).and_then(|it| it.to_str().ok());
    let user = match authorization.and_then(basic_credentials) {
        Some((user, password)) if admits(cluster, &user, &password).await? => user,
        _ => {
            let challenge = [(header::WWW_AUTHENTICATE, r#"Basic realm="openshift""#)];
            return Ok((StatusCode::UNAUTHORIZED, challenge).into_response());
        }
    };
    let token = format!("sha256~{}", new_id());
    let location = format!(
        "{}/oauth/token/implicit#access_token={token}&expires_in={}&scope=user%3Afull&token_type=Bearer",
        cluster.kubernetes.endpoint(),
        cluster.account.settings().token_lifetime_s,
    );
    cluster.logins.insert(token, Login { user, issued: Instant::now() });
    Ok((StatusCode::FOUND, [(header::LOCATION, location)]).into_response())
}

async fn admits(cluster: &Cluster, name: &str, password: &str) -> Result<bool, StatusCode> {
    let mut is_right = false;
    for user in identity::htpasswd_users(cluster).filter(|user| user["username"] == name) {
        is_right |= match user["hashed_password"].as_str() {
            None => user["password"] == password,
            Some(hash) => {
                let question = json!({"password": password, "hashed": hash});
                let answer = cluster.account.ask("is_password", question).await;
                answer.map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?
            }
        };
    }
    Ok(is_right && !cluster.account.spend_one(|settings| &mut settings.reject_logins))
}

impl Ocm {
    /// The Kubernetes user behind a bearer token, if the cluster is one of this service's.
    pub async fn authenticate(&self, id: &str, token: &str) -> Option<anyhow::Result<Value>> {
        let state = self.0.lock().await;
        let cluster = state.clusters.iter().find(|it| it.kubernetes.id() == id)?;
        let lifetime = Duration::from_secs(cluster.account.settings().token_lifetime_s.into());
        let Some(login) = cluster.logins.get(token).filter(|it| it.issued.elapsed() < lifetime)
        else {
            return Some(Err(anyhow::anyhow!("the token is unknown or has expired")));
        };
        let mut groups = vec!["system:authenticated:oauth"];
        let all = cluster.parts.list("groups").iter().map(|group| group["id"].text());
        groups.extend(all.filter(|it| cluster.parts.has(&identity::members(it), &login.user)));
        Some(Ok(json!({"username": login.user, "groups": groups})))
    }
}
