//! Makes an API server accept the ID tokens of an OpenID provider.

use std::{fs, path::PathBuf};

use serde_json::{Value, json};
use tokio::sync::watch;

use super::ClusterSpec;

pub const FILE: &str = "authentication.json";

/// An OpenID provider, as the API server is to read its tokens.
#[derive(Clone, PartialEq)]
pub struct Issuer {
    pub url: String,
    pub audience: String,
    /// The claim, and the prefix for its value.
    pub username: (String, String),
    pub groups: Option<(String, String)>,
    pub required_claims: Vec<(String, String)>,
}

/// The API server would dial the issuer, so it is told only of one on loopback.
pub fn configuration(issuer: Option<&Issuer>, authority: &str) -> String {
    let is_local = |it: &&Issuer| {
        url::Url::parse(&it.url).is_ok_and(|url| url.host_str() == Some("127.0.0.1"))
    };
    let mapping = |(claim, prefix): &(String, String)| json!({ "claim": claim, "prefix": prefix });
    let authenticator = |it: &Issuer| {
        let rules = it
            .required_claims
            .iter()
            .map(|(claim, value)| json!({ "claim": claim, "requiredValue": value }));
        let mut mappings = json!({ "username": mapping(&it.username) });
        it.groups.iter().for_each(|groups| mappings["groups"] = mapping(groups));
        json!({
            "issuer": { "url": it.url, "audiences": [it.audience], "certificateAuthority": authority },
            "claimMappings": mappings,
            "claimValidationRules": Value::from_iter(rules),
        })
    };
    let jwt = Vec::from_iter(issuer.filter(is_local).map(authenticator));
    json!({ "apiVersion": "apiserver.config.k8s.io/v1", "kind": "AuthenticationConfiguration", "jwt": jwt }).to_string()
}

/// The API server reloads the file whenever it changes.
pub async fn keep_current(
    file: PathBuf,
    authority: String,
    mut spec: watch::Receiver<ClusterSpec>,
) {
    loop {
        let wanted = configuration(spec.borrow_and_update().issuer.as_ref(), &authority);
        if fs::read_to_string(&file).is_ok_and(|it| it != wanted) {
            fs::write(&file, wanted).ok();
        }
        if spec.changed().await.is_err() {
            return;
        }
    }
}
