//! Requests to OCM. Reads are retried, and writes never are.

use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use reqwest::{Certificate, Method, StatusCode, redirect};
use secrecy::ExposeSecret;
use serde_json::Value;

use super::fault::{refusal, transport};
use super::sign_in::SignIn;
use super::{OCM, items, text};
use crate::engine::{Fault, PendingReply, SharedReads, may_write, retry_after, retry_read};

const CLUSTERS_API: &str = "/api/clusters_mgmt/v1";
const PAGE_SIZE: usize = 100;

pub(super) const REQUEST_LIMIT: Duration = Duration::from_secs(60);

pub(super) type Query<'a> = &'a [(&'a str, &'a str)];

/// Paths are below the clusters API, unless they start with `/api/`.
pub struct Ocm {
    http: reqwest::Client,
    sign_in: SignIn,
    reads: SharedReads<Option<Value>>,
    /// How many seconds its clock is ahead of this machine's.
    clock_offset: AtomicI64,
}

/// An HTTP response, successful or not.
pub(super) struct OcmResponse {
    call: String,
    pub status: StatusCode,
    pub body: Value,
    pause: Duration,
}

impl OcmResponse {
    pub fn accepted(self) -> Result<Value, Fault> {
        match self.status.is_success() {
            true => Ok(self.body),
            false => Err(refusal(&self.call, self.status, &self.body).retry_after(self.pause)),
        }
    }
}

/// A client that follows no redirect, and also trusts the CA certificates in `RHCS_TRUSTED_CAS`.
pub(super) fn http() -> Result<reqwest::Client, Fault> {
    let unusable = |error| {
        Fault::permanent(format!("HTTPS could not be set up: {error}"))
            .advise("check RHCS_TRUSTED_CAS")
    };
    let trusted = std::env::var("RHCS_TRUSTED_CAS").unwrap_or_default();
    let authorities = Certificate::from_pem_bundle(trusted.as_bytes()).map_err(unusable)?;
    if authorities.is_empty() && !trusted.trim().is_empty() {
        return Err(Fault::permanent("RHCS_TRUSTED_CAS holds no PEM certificate")
            .advise("set it to the text of the file: export RHCS_TRUSTED_CAS=\"$(cat FILE)\""));
    }
    reqwest::Client::builder()
        .tls_certs_merge(authorities)
        .user_agent(concat!("keelup/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .connect_timeout(Duration::from_secs(5))
        .timeout(REQUEST_LIMIT)
        .build()
        .map_err(unusable)
}

/// `value` as a literal in a search.
pub(super) fn quoted(value: &str) -> String {
    format!("'{}'", value.replace('\'', "''"))
}

/// `key` as one part of a path.
pub(super) fn segment(key: &str) -> String {
    const ESCAPED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    percent_encoding::utf8_percent_encode(key, ESCAPED).to_string()
}

impl Ocm {
    pub fn new(is_govcloud: bool) -> Result<Self, Fault> {
        let (reads, clock_offset) = Default::default();
        Ok(Self { sign_in: SignIn::find(is_govcloud)?, http: http()?, reads, clock_offset })
    }

    /// The time by OCM's clock, which may differ from this machine's by minutes.
    pub(super) fn now(&self) -> Timestamp {
        let (now, offset) = (Timestamp::now(), self.clock_offset.load(Ordering::Relaxed));
        now.checked_add(SignedDuration::from_secs(offset)).unwrap_or(now)
    }

    fn set_clock(&self, date: Option<&str>) {
        let parser = jiff::fmt::rfc2822::DateTimeParser::new();
        if let Some(time) = date.and_then(|it| parser.parse_timestamp(it).ok()) {
            self.clock_offset
                .store(time.duration_since(Timestamp::now()).as_secs(), Ordering::Relaxed);
        }
    }

    /// The AWS account from which OCM assumes customers' roles. Every client hard-codes these.
    pub fn jump_account(&self, is_govcloud: bool) -> &'static str {
        match self.sign_in.api.as_str() {
            _ if is_govcloud => "448648337690",
            "https://api.stage.openshift.com" => "644306948063",
            "https://api.integration.openshift.com" => "896164604406",
            _ => "710019948333",
        }
    }

    /// None only for a 404 from OCM itself.
    pub(super) async fn get(&self, path: &str, query: Query<'_>) -> Result<Option<Value>, Fault> {
        self.reads
            .get(&format!("{path} {query:?}"), self.inquire(Method::GET, path, query, None))
            .await
    }

    pub(super) async fn list(&self, path: &str, query: Query<'_>) -> Result<Vec<Value>, Fault> {
        let (mut all, size) = (Vec::new(), PAGE_SIZE.to_string());
        for page in 1.. {
            let page = format!("{page}");
            let query = [query, &[("page", &page), ("size", &size)]].concat();
            let Some(reply) = self.get(path, &query).await? else { break };
            let found = items(&reply, "/items");
            // Some collections ignore paging.
            if found.first().is_some_and(|first| all.first() == Some(first)) {
                break;
            }
            all.extend_from_slice(found);
            if found.len() < PAGE_SIZE {
                break;
            }
        }
        Ok(all)
    }

    /// Sends a request that changes nothing, whatever its method.
    pub(super) async fn inquire(
        &self,
        method: Method,
        path: &str,
        query: Query<'_>,
        body: Option<&Value>,
    ) -> Result<Option<Value>, Fault> {
        let ask = || async {
            match self.send(method.clone(), path, query, body).await? {
                // A proxy's 404 says nothing about the resource.
                response
                    if response.status == StatusCode::NOT_FOUND
                        && text(&response.body, "/kind") == Some("Error") =>
                {
                    Ok(None)
                }
                response => response.accepted().map(Some),
            }
        };
        retry_read(OCM.name, ask).await
    }

    pub(super) async fn post(&self, path: &str, body: &Value) -> Result<Value, Fault> {
        self.write(Method::POST, path, Some(body)).await
    }

    pub(super) async fn dry_run(&self, path: &str, body: &Value) -> Result<OcmResponse, Fault> {
        let _pending = PendingReply::from(OCM.name);
        self.send(Method::POST, path, &[("dryRun", "true")], Some(body)).await
    }

    pub(super) async fn patch(&self, path: &str, body: &Value) -> Result<(), Fault> {
        self.write(Method::PATCH, path, Some(body)).await.map(drop)
    }

    pub(super) async fn delete(&self, path: &str) -> Result<(), Fault> {
        self.write(Method::DELETE, path, None).await.map(drop)
    }

    async fn write(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Value, Fault> {
        may_write()?;
        let _pending = PendingReply::from(OCM.name);
        let response = self.send(method, path, &[], body).await;
        self.reads.forget();
        response?.accepted()
    }

    async fn send(
        &self,
        method: Method,
        path: &str,
        query: Query<'_>,
        body: Option<&Value>,
    ) -> Result<OcmResponse, Fault> {
        let api = &self.sign_in.api;
        let url =
            format!("{api}{}{path}", if path.starts_with("/api/") { "" } else { CLUSTERS_API });
        let (call, lost) = (format!("{method} {path}"), |error| transport(api, &error));
        let mut refused = None;
        loop {
            let token = self.sign_in.token(&self.http, refused.as_ref()).await?;
            let mut request =
                self.http.request(method.clone(), &url).bearer_auth(token.expose_secret());
            request = request.header("accept", "application/json").query(query);
            if let Some(body) = body {
                request = request.json(body);
            }
            let response = request
                .send()
                .await
                .inspect_err(|_| tracing::info!("OCM {call}: no reply"))
                .map_err(lost)?;
            let status = response.status();
            let header = |name| response.headers().get(name)?.to_str().ok();
            tracing::info!(
                "OCM {call}: {status} {:?}",
                header("x-operation-id").unwrap_or_default()
            );
            self.set_clock(header("date"));
            let pause = retry_after(header("retry-after"));
            // A request that is refused for its token has done nothing.
            if status == StatusCode::UNAUTHORIZED && refused.replace(token).is_none() {
                continue;
            }
            let body = serde_json::from_slice(&response.bytes().await.map_err(lost)?)
                .ok()
                .filter(Value::is_object);
            if body.is_none() && status == StatusCode::OK && method == Method::GET {
                return Err(Fault::incomplete("a JSON document"));
            }
            return Ok(OcmResponse { call, status, body: body.unwrap_or_default(), pause });
        }
    }
}
