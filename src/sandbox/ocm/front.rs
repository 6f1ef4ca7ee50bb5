//! One endpoint for sign-in and OCM: faults, recording and the token check, then the emulator.

use std::sync::Arc;

use axum::{
    Json, Router,
    body::Bytes,
    extract::State,
    http::{StatusCode, request::Parts},
    response::{IntoResponse, Response},
};
use serde_json::Value;

use super::{
    error::{Answer, OcmError, Reply},
    request::Request,
    sso,
};
use crate::{
    calls::Call,
    faults::{Effect, Endpoint, InjectedError, perform_with},
    sandbox::Sandbox,
};

const SERVICE: &str = "ocm";

pub fn router(sandbox: Arc<Sandbox>) -> Router {
    Router::new().fallback(receive).with_state(sandbox)
}

async fn receive(State(sandbox): State<Arc<Sandbox>>, head: Parts, body: Bytes) -> Response {
    let request = Request::new(head.method.as_str(), &head.uri, &body);
    let action = format!("{SERVICE}:{}", request.action());
    let effect = sandbox.faults.meet(&action, request.is_write()).await;
    let exchange = Exchange { sandbox: Arc::clone(&sandbox), request, head, body };
    sandbox.faults.deliver(effect.clone(), exchange.answer(effect)).await
}

struct Exchange {
    sandbox: Arc<Sandbox>,
    request: Request,
    head: Parts,
    body: Bytes,
}

impl Exchange {
    async fn answer(self, effect: Option<Effect>) -> Response {
        let received = jiff::Timestamp::now();
        self.sandbox.add_latency().await;
        let outcome = match self.record() {
            Ok(()) => perform_with(&self, effect).await,
            Err(error) => Err(error),
        };
        let (status, document) = outcome.unwrap_or_else(|error| match self.is_sign_in() {
            true => (error.status, sso::error_document(&error)),
            false => (error.status, error.document(&self.request.path)),
        });
        let (action, write) = (self.request.action(), self.request.is_write());
        let call = Call {
            received,
            service: SERVICE,
            action,
            write,
            status,
            implied: Vec::new(),
            resources: Default::default(),
        };
        self.sandbox.calls.push(call).await;

        let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let time = self.sandbox.settings.borrow().ocm_time();
        let date = [("date", time.strftime("%a, %d %b %Y %T GMT").to_string())];
        let pause = self.sandbox.retry_after(status == StatusCode::TOO_MANY_REQUESTS);
        match document {
            Value::Null => (status, date).into_response(),
            document => (status, date, pause, Json(document)).into_response(),
        }
    }

    fn is_sign_in(&self) -> bool {
        self.request.path == sso::TOKEN_PATH
    }

    /// A recording is for checking against the published schemas, which do not cover the others.
    fn record(&self) -> Answer<()> {
        let is_left_out = self.is_sign_in() || self.request.path.contains("/authorizations/");
        let Some(recorder) = self.sandbox.recorder.as_ref().filter(|_| !is_left_out) else {
            return Ok(());
        };
        let target = self.head.uri.path_and_query().map_or("/", |it| it.as_str());
        recorder
            .append(SERVICE, &self.request.method, target, &self.request.body)
            .map_err(|error| OcmError::new(500, format!("Cannot record the request: {error}")))
    }
}

impl Endpoint for Exchange {
    type Reply = Reply;
    type Error = OcmError;

    fn throttled(&self) -> OcmError {
        OcmError::new(429, "Too many requests")
    }

    fn token_expired(&self) -> OcmError {
        sso::expired()
    }

    fn server_error(&self) -> OcmError {
        OcmError::new(500, "Internal server error")
    }

    fn injected(&self, error: InjectedError) -> OcmError {
        OcmError::new(error.status, error.message).with_code(&error.code)
    }

    async fn perform(&self) -> Answer {
        let settings = self.sandbox.settings.borrow().clone();
        let header = |name| self.head.headers.get(name).and_then(|it| it.to_str().ok());
        let content_type = header("content-type").unwrap_or_default();
        let authorization = header("authorization").unwrap_or_default();
        let expect_type = |wanted: &str| match content_type.starts_with(wanted) {
            false if !self.body.is_empty() => {
                Err(OcmError::new(415, format!("The content type must be {wanted}")))
            }
            _ => Ok(()),
        };
        if self.is_sign_in() {
            expect_type("application/x-www-form-urlencoded")?;
            return sso::grant(&settings, authorization, &self.body);
        }
        sso::check_access(&settings, authorization)?;
        expect_type("application/json")?;
        self.sandbox.ocm.serve(&self.sandbox, &self.request).await
    }
}
