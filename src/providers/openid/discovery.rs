//! Reads an issuer's discovery document, and checks it as an API server does.

use reqwest::StatusCode;
use reqwest::redirect::Policy;
use serde_json::Value;

use super::Client;
use crate::errors::root_cause;
use crate::json::texts;
use crate::providers::download::body;

const PATH: &str = "/.well-known/openid-configuration";
/// Providers leave out refresh tokens, addresses, names and groups unless they are asked for them,
/// and some refuse a scope that they do not list.
const USUAL_SCOPES: [&str; 4] = ["offline_access", "email", "profile", "groups"];

/// Each message completes "the issuer …".
#[derive(Debug, thiserror::Error)]
pub enum IssuerProblem {
    #[error("cannot be reached from this machine: {0}")]
    Unreachable(String),
    #[error("has no discovery document at {0}")]
    NoDocument(String),
    #[error("calls itself {0}, so the cluster would refuse all its tokens")]
    OtherName(String),
}

impl IssuerProblem {
    pub fn fix(&self) -> String {
        match self {
            Self::Unreachable(_) => {
                "check the URL; it is the cluster that has to reach it".to_owned()
            }
            Self::NoDocument(_) => {
                format!("use the URL that the provider gives as its issuer, without {PATH}")
            }
            Self::OtherName(name) => format!("write it exactly as {name}"),
        }
    }
}

impl Client {
    pub async fn discover(&self) -> Result<Value, IssuerProblem> {
        let url = format!("{}{PATH}", self.issuer.trim_end_matches('/'));
        let unreachable = |error: anyhow::Error| IssuerProblem::Unreachable(root_cause(&*error));
        let request = self.http(Policy::limited(5)).map_err(unreachable)?.get(&url);
        let reply = request.send().await.map_err(|error| unreachable(error.into()))?;
        let status = reply.status();
        // Any other refusal may be meant only for this machine.
        if !status.is_success()
            && ![StatusCode::BAD_REQUEST, StatusCode::NOT_FOUND].contains(&status)
        {
            return Err(IssuerProblem::Unreachable(format!("it answers {status}")));
        }
        let document: Value =
            serde_json::from_slice(&body(reply).await.map_err(unreachable)?).unwrap_or_default();
        match document["issuer"].as_str() {
            None => Err(IssuerProblem::NoDocument(url)),
            Some(name) if name != self.issuer => Err(IssuerProblem::OtherName(name.to_owned())),
            Some(_) => Ok(document),
        }
    }

    /// Besides `openid`.
    pub fn scopes_for(&self, discovered: &Value) -> Vec<String> {
        let is_offered =
            |scope: &&str| texts(&discovered["scopes_supported"]).any(|it| it == *scope);
        let all = USUAL_SCOPES
            .into_iter()
            .filter(is_offered)
            .chain(self.scopes.iter().map(String::as_str));
        let all = indexmap::IndexSet::<&str>::from_iter(all.filter(|it| *it != "openid"));
        all.into_iter().map(str::to_owned).collect()
    }
}
