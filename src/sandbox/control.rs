//! The control API, with which tests inspect the sandbox, change settings and inject faults.

use std::sync::Arc;

use axum::{
    Json, Router,
    body::Bytes,
    extract::{Path, State},
    http::StatusCode,
    routing::{get, post, put},
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{
    aws::{self, AwsError, Item},
    calls::Call,
    faults::FaultCounts,
    ocm, releases,
    sandbox::Sandbox,
};

type SharedSandbox = State<Arc<Sandbox>>;
type Answer<T> = Result<T, (StatusCode, String)>;

pub fn router(sandbox: Arc<Sandbox>) -> Router {
    let serve = |router: Router<_>, (name, text): (&str, String)| {
        router.route(&format!("/releases/{name}"), get(text))
    };
    (releases::all().into_iter().fold(Router::new(), serve))
        .route("/calls", get(calls).delete(clear_calls))
        .route("/inventory", get(inventory))
        .route("/reset", post(reset))
        .route("/faults", get(fault_counts).put(replace_faults))
        .route("/settings", put(merge_settings))
        .route("/checkip", get(operator_address))
        .route("/token-review/{cluster}", post(review_token))
        .merge(ocm::oauth_router())
        .with_state(sandbox)
}

async fn calls(sandbox: SharedSandbox) -> Json<Vec<Call>> {
    Json(sandbox.all_calls().await)
}

async fn clear_calls(sandbox: SharedSandbox) {
    sandbox.calls.clear().await;
}

async fn inventory(sandbox: SharedSandbox) -> Answer<Json<Vec<Item>>> {
    let in_eks = sandbox.eks.inventory().await;
    let account = sandbox.account(aws::HOME_REGION);
    let mut items = account.moto_inventory().await.map_err(failed)?;
    items.extend(in_eks);
    items.extend(sandbox.ocm.inventory().await);
    items.extend(sandbox.azure.inventory().await);
    Ok(Json(items))
}

async fn reset(sandbox: SharedSandbox) -> Answer<()> {
    sandbox.reset().await.map_err(failed)
}

async fn fault_counts(sandbox: SharedSandbox) -> Json<FaultCounts> {
    Json(sandbox.faults.counts().await)
}

async fn replace_faults(sandbox: SharedSandbox, body: Bytes) -> Answer<()> {
    sandbox.faults.replace(parse(&body)?).await;
    Ok(())
}

async fn merge_settings(sandbox: SharedSandbox, body: Bytes) -> Answer<()> {
    let changes = parse(&body)?;
    let mut outcome = Ok(());
    sandbox.settings.send_modify(|settings| {
        outcome = settings.merged(changes).map(|merged| *settings = merged);
    });
    outcome.map_err(|error| (StatusCode::BAD_REQUEST, error.to_string()))
}

/// Answers as checkip.amazonaws.com does, line end included.
async fn operator_address(sandbox: SharedSandbox) -> String {
    format!("{}\n", sandbox.settings.borrow().operator_address)
}

/// The token review webhook with which an API server authenticates a bearer token.
async fn review_token(
    sandbox: SharedSandbox,
    Path(cluster): Path<String>,
    Json(review): Json<Value>,
) -> Json<Value> {
    let token = review["spec"]["token"].as_str().unwrap_or_default();
    let settings = sandbox.settings.borrow().clone();
    let in_azure = sandbox.azure.authenticate(&settings, &cluster, token).await;
    let user = match in_azure.or(sandbox.ocm.authenticate(&cluster, token).await) {
        Some(outcome) => outcome,
        None => sandbox.eks.authenticate(&cluster, token, &sandbox.aws_url).await,
    };
    let status = match user {
        Ok(user) => json!({"authenticated": true, "user": user}),
        Err(error) => json!({"authenticated": false, "error": error.to_string()}),
    };
    Json(json!({"apiVersion": review["apiVersion"], "kind": "TokenReview", "status": status}))
}

/// Unlike the `Json` extractor, this asks for no content type, so a bare `curl -d` works.
fn parse<T: DeserializeOwned>(body: &[u8]) -> Answer<T> {
    serde_json::from_slice(body).map_err(|error| (StatusCode::BAD_REQUEST, error.to_string()))
}

fn failed(error: AwsError) -> (StatusCode, String) {
    (StatusCode::INTERNAL_SERVER_ERROR, error.to_string())
}
