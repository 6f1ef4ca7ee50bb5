//! An ARM request, its target, and the paging of its reply.

use std::collections::BTreeMap;

use axum::{body::Bytes, http::request::Parts};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use url::form_urlencoded;

use super::{
    error::{Answer, Reply, invalid},
    id::Id,
    kinds::{self, Kind},
    lookups::{self, Lookup},
    sign_in::Endpoint,
    vault_data,
};
use crate::settings::Settings;

const SKIP: &str = "$skiptoken";

pub struct Request {
    /// The emulator's own address.
    pub origin: String,
    pub head: Parts,
    pub id: Id,
    pub target: Target,
    query: BTreeMap<String, String>,
    pub bytes: Bytes,
    /// Null if there is none, or if it is not JSON.
    pub body: Value,
}

#[derive(Clone, Copy)]
pub enum Target {
    SignIn(Endpoint),
    /// One resource, or a list of them.
    Resource(&'static Kind),
    Lookup(&'static Lookup),
    /// A Key Vault data plane request, not an ARM request.
    SecretValue,
    Unknown,
}

impl Request {
    pub fn new(origin: &str, head: Parts, bytes: Bytes) -> Self {
        let id = Id::new(&percent_decode_str(head.uri.path()).decode_utf8_lossy());
        let method = head.method.as_str();
        let target = (Endpoint::at(method, id.key()).map(Target::SignIn))
            .or_else(|| {
                vault_data::parse(&id).filter(|_| method == "GET").map(|_| Target::SecretValue)
            })
            .or_else(|| kinds::named(id.type_name()).map(Target::Resource))
            .or_else(|| lookups::find(method, &id).map(Target::Lookup))
            .unwrap_or(Target::Unknown);
        let query = form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes());
        let query = query.into_owned().collect();
        let body = serde_json::from_slice(&bytes).unwrap_or_default();
        Self { origin: origin.to_owned(), head, id, target, query, bytes, body }
    }

    pub fn method(&self) -> &str {
        self.head.method.as_str()
    }

    pub fn header(&self, name: &str) -> &str {
        self.head.headers.get(name).and_then(|it| it.to_str().ok()).unwrap_or_default()
    }

    pub fn query(&self, name: &str) -> &str {
        self.query.get(name).map_or("", String::as_str)
    }

    pub fn action(&self) -> String {
        let name = match self.target {
            Target::SignIn(endpoint) => endpoint.name(),
            Target::Resource(kind) => kind.name,
            Target::Lookup(lookup) => lookup.name,
            Target::SecretValue => "secret",
            Target::Unknown => self.id.type_name(),
        };
        format!("{} {name}", self.method())
    }

    pub fn is_write(&self) -> bool {
        match self.target {
            Target::SignIn(_) | Target::SecretValue => false,
            Target::Lookup(lookup) => lookup.is_write,
            Target::Resource(_) | Target::Unknown => !matches!(self.method(), "GET" | "HEAD"),
        }
    }

    /// The Azure RBAC actions that the caller needs, its own first.
    pub fn needed_actions(&self) -> Vec<&'static str> {
        match (self.target, self.method()) {
            (Target::Resource(kind), "GET" | "HEAD") => vec![kind.read],
            (Target::Resource(kind), "DELETE") => vec![kind.delete],
            (Target::Resource(kind), _) => {
                let mut linked = kind.linked_actions(&self.body);
                linked.sort_unstable();
                linked.dedup();
                [vec![kind.write], linked].concat()
            }
            (Target::Lookup(lookup), _) => lookup.needed_action(&self.id).into_iter().collect(),
            _ => Vec::new(),
        }
    }

    /// The text that the `$filter` compares `field` with.
    pub fn filter(&self, field: &str) -> Option<&str> {
        let (_, rest) = self.query("$filter").split_once(&format!("{field} eq '"))?;
        rest.split('\'').next()
    }

    pub fn page(&self, settings: &Settings, items: Vec<Value>) -> Answer {
        let start = match self.query(SKIP) {
            "" => 0,
            token => token.parse().map_err(|_| invalid("BadRequest", "The token is not valid."))?,
        };
        let is_blank = settings.empty_first_pages && self.query(SKIP).is_empty();
        let size = if is_blank { 0 } else { settings.page_size.get() };
        let has_more = is_blank || items.len().saturating_sub(start) > size;
        let mut page =
            json!({"value": items.into_iter().skip(start).take(size).collect::<Value>()});
        if has_more {
            let mut query = form_urlencoded::Serializer::new(String::new());
            query.extend_pairs(self.query.iter().filter(|(name, _)| *name != SKIP));
            let query = query.append_pair(SKIP, &(start + size).to_string()).finish();
            page["nextLink"] = format!("{}{}?{query}", self.origin, self.head.uri.path()).into();
        }
        Reply::ok(page)
    }
}
