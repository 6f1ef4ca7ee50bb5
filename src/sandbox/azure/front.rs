//! One endpoint for sign-in and ARM: faults, recording and the token check, then the emulator.

use std::sync::Arc;

use axum::{
    Json, Router,
    body::Bytes,
    extract::State,
    http::{StatusCode, request::Parts},
    response::{AppendHeaders, IntoResponse, Response},
};
use serde_json::{Value, json};

use super::{
    document::{Document, is_among, new_guid},
    error::{Answer, ArmError, Reply, require},
    kinds::key_vault::SECRET,
    request::{Request, Target},
    sign_in::{self, CLIENT, OPERATOR, OTHER_SUBSCRIPTION, SUBSCRIPTION},
};
use crate::{
    calls::Call,
    faults::{Effect, Endpoint, InjectedError, perform_with},
    sandbox::Sandbox,
    settings::Settings,
};

const SERVICE: &str = "arm";

pub fn router(sandbox: Arc<Sandbox>) -> Router {
    Router::new().fallback(receive).with_state(sandbox)
}

async fn receive(State(sandbox): State<Arc<Sandbox>>, head: Parts, body: Bytes) -> Response {
    let request = Request::new(&sandbox.azure_url, head, body);
    let action = format!("{SERVICE}:{}", request.action());
    let effect = sandbox.faults.meet(&action, request.is_write()).await;
    sandbox.faults.deliver(effect.clone(), answer(Arc::clone(&sandbox), request, effect)).await
}

async fn answer(sandbox: Arc<Sandbox>, request: Request, effect: Option<Effect>) -> Response {
    let received = jiff::Timestamp::now();
    sandbox.add_latency().await;
    let outcome = match record(&sandbox, &request) {
        Ok(()) => perform_with(&Incoming { sandbox: &sandbox, request: &request }, effect).await,
        Err(error) => Err(error),
    };
    let mut reply = outcome.unwrap_or_else(|error| match request.target {
        Target::SignIn(_) => Reply::new(error.status, sign_in::error_document(&error)),
        _ => Reply::new(error.status, json!({"error": error.document()})),
    });
    let (action, write, implied) = (request.action(), request.is_write(), request.needed_actions());
    let status = reply.status;
    sandbox
        .calls
        .push(Call {
            received,
            service: SERVICE,
            action,
            write,
            status,
            implied,
            resources: Default::default(),
        })
        .await;
    if !reply.delay.is_zero() {
        tokio::time::sleep(reply.delay).await;
    }

    reply.headers.push(("x-ms-correlation-request-id", new_guid()));
    let now = sandbox.settings.borrow().server_time();
    reply.headers.push(("date", now.strftime("%a, %d %b %Y %T GMT").to_string()));
    if status == 429 {
        reply.headers.push(("retry-after", sandbox.settings.borrow().retry_after_s.to_string()));
    }
    let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    match reply.body {
        Value::Null => (status, AppendHeaders(reply.headers)).into_response(),
        body => (status, AppendHeaders(reply.headers), Json(body)).into_response(),
    }
}

struct Incoming<'a> {
    sandbox: &'a Sandbox,
    request: &'a Request,
}

impl Endpoint for Incoming<'_> {
    type Reply = Reply;
    type Error = ArmError;

    async fn perform(&self) -> Result<Reply, Self::Error> {
        perform(self.sandbox, self.request).await
    }

    fn throttled(&self) -> Self::Error {
        ArmError::new(429, "TooManyRequests", "Too many requests.")
    }

    fn token_expired(&self) -> Self::Error {
        sign_in::expired()
    }

    fn server_error(&self) -> Self::Error {
        ArmError::internal("An internal error occurred.")
    }

    fn injected(&self, error: InjectedError) -> Self::Error {
        ArmError::new(error.status, &error.code, error.message)
    }
}

/// A recording is for checking against the published schemas, which do not cover sign-in.
fn record(sandbox: &Sandbox, request: &Request) -> Answer<()> {
    let is_sign_in = matches!(request.target, Target::SignIn(_));
    let Some(recorder) = sandbox.recorder.as_ref().filter(|_| !is_sign_in) else {
        return Ok(());
    };
    let path = request.head.uri.path_and_query().map_or("/", |it| it.as_str());
    let mut body = request.body.clone();
    // Elsewhere a field of this name is no secret.
    if matches!(request.target, Target::Resource(kind) if kind == &SECRET) && !body.is_null() {
        body.set("properties.value", "REDACTED");
    }
    (recorder.append(SERVICE, request.method(), path, &body))
        .map_err(|error| ArmError::internal(format!("Cannot record the request: {error}")))
}

async fn perform(sandbox: &Sandbox, request: &Request) -> Answer {
    let settings = sandbox.settings.borrow().clone();
    let versions = match request.target {
        Target::SignIn(endpoint) => return endpoint.serve(&settings, request),
        Target::SecretValue => return sandbox.azure.serve(sandbox, settings, request).await,
        Target::Resource(kind) => kind.versions,
        Target::Lookup(lookup) => lookup.versions,
        Target::Unknown => "",
    };
    sign_in::check_access(&settings, request)?;
    let version = request.query("api-version");
    require(!version.is_empty(), "MissingApiVersionParameter", "The api-version is required.")?;
    let message = format!("The api-version '{version}' is invalid. Supported: '{versions}'.");
    require(
        versions.is_empty() || is_among(versions, version),
        "InvalidApiVersionParameter",
        message,
    )?;
    let is_group_or_role =
        is_among("Microsoft.Resources Microsoft.Authorization", request.id.namespace());
    match request.id.subscription() {
        Some(OTHER_SUBSCRIPTION) if is_group_or_role => {}
        Some(OTHER_SUBSCRIPTION) => {
            return Err(ArmError::not_served("more than groups and roles in this subscription"));
        }
        Some(other) if !other.eq_ignore_ascii_case(SUBSCRIPTION) => {
            let message = format!("The subscription '{other}' could not be found.");
            return Err(ArmError::new(404, "SubscriptionNotFound", message));
        }
        None if request.id.key() != "/subscriptions" => {
            return Err(ArmError::new(404, "MissingSubscription", "The path has no subscription."));
        }
        _ => {}
    }
    if !request.bytes.is_empty() && !request.header("content-type").starts_with("application/json")
    {
        return Err(ArmError::new(415, "UnsupportedMediaType", "The content type must be JSON."));
    }
    authorise(&settings, request)?;
    sandbox.azure.serve(sandbox, settings, request).await
}

fn authorise(settings: &Settings, request: &Request) -> Answer<()> {
    let mut needed = request.needed_actions().into_iter().enumerate();
    let Some((position, action)) = needed.find(|(_, action)| settings.denies(action)) else {
        return Ok(());
    };
    let code = if position == 0 { "AuthorizationFailed" } else { "LinkedAuthorizationFailed" };
    let message = format!(
        "The client '{CLIENT}' with object id '{OPERATOR}' does not have authorization to perform \
         action '{action}' over scope '{}'.",
        request.id
    );
    Err(ArmError::new(403, code, message))
}
