//! A request to the API, and the paging of its answer.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use url::form_urlencoded;

use super::{
    document::API,
    error::{Answer, invalid},
    search::{self, Search},
};

const PAGE_SIZE: usize = 100;

/// The path segments that an id follows.
const COLLECTIONS: &str = "break_glass_credentials cloud_providers clusters dns_domains \
    external_auths flavours gate_agreements groups htpasswd_users identity_providers image_mirrors \
    inflight_checks ingresses kubelet_configs labels log_forwarders machine_types node_pools \
    oidc_configs organizations regions registry_allowlists tuning_configs upgrade_policies users \
    version_gates versions";

pub struct Request {
    pub method: String,
    /// Decoded, and without the query.
    pub path: String,
    /// The path with `{id}` in place of each id.
    pub route: String,
    ids: Vec<String>,
    query: BTreeMap<String, String>,
    /// Null if there is none, or if it is not JSON.
    pub body: Value,
}

impl Request {
    pub fn new(method: &str, uri: &http::Uri, body: &[u8]) -> Self {
        let path = uri.path().trim_end_matches('/');
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (mut route, mut ids) = (Vec::<&str>::new(), Vec::new());
        for segment in path.split('/') {
            let previous = route.last().copied().unwrap_or_default();
            let is_id = COLLECTIONS.split(' ').any(|it| it == previous)
                && (previous, segment) != ("htpasswd_users", "import");
            ids.extend(is_id.then(|| decoded(segment)));
            route.push(if is_id { "{id}" } else { segment });
        }
        let query = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
        Self {
            method: method.to_owned(),
            path: decoded(path),
            route: route.join("/"),
            ids,
            query: query.into_owned().collect(),
            body: serde_json::from_slice(body).unwrap_or_default(),
        }
    }

    pub fn action(&self) -> String {
        format!("{} {}", self.method, self.route)
    }

    /// The route within the clusters API, or nothing.
    pub fn clusters_route(&self) -> &str {
        self.route.strip_prefix(API).and_then(|rest| rest.strip_prefix('/')).unwrap_or_default()
    }

    pub fn id(&self, index: usize) -> &str {
        self.ids.get(index).map_or("", String::as_str)
    }

    pub fn query(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str)
    }

    pub fn flag(&self, name: &str) -> bool {
        self.query(name) == Some("true")
    }

    /// The service ignores a parameter that it does not know, so a misspelt dry run is a real one.
    pub fn is_dry_run(&self) -> bool {
        match (self.method.as_str(), self.clusters_route()) {
            ("DELETE", "clusters/{id}") => self.flag("dry_run"),
            ("POST", route) if route == "clusters" || route.ends_with("/upgrade_policies") => {
                self.flag("dryRun")
            }
            _ => false,
        }
    }

    pub fn is_write(&self) -> bool {
        let questions = ["/aws_inquiries/", "/api/authorizations/", "/openid-connect/"];
        self.method != "GET"
            && !self.is_dry_run()
            && !questions.iter().any(|part| self.route.contains(part))
    }

    /// The requested page of the search results, in the requested order.
    pub fn search(&self, kind: &str, searchable: &str, mut items: Vec<Value>) -> Answer {
        let search = Search::parse(self.query("search").unwrap_or_default(), searchable)?;
        items.retain(|item| search.matches(item));
        for term in self.query("order").unwrap_or_default().rsplit(',') {
            let mut words = term.split_whitespace();
            let field = words.next().unwrap_or("kind");
            let is_descending = words.next().is_some_and(|it| it.eq_ignore_ascii_case("desc"));
            items.sort_by(|a, b| {
                let order = search::values(a, field).cmp(&search::values(b, field));
                if is_descending { order.reverse() } else { order }
            });
        }
        self.page(kind, items)
    }

    pub fn page(&self, kind: &str, items: Vec<Value>) -> Answer {
        let number = |name: &str, default: usize| match self.query(name) {
            None => Ok(default),
            Some("-1") if name == "size" => Ok(usize::MAX),
            Some(text) => text.parse().map_err(|_| invalid(format!("Invalid {name} '{text}'"))),
        };
        let (page, size, total) = (number("page", 1)?, number("size", PAGE_SIZE)?, items.len());
        let before = page.checked_sub(1).ok_or_else(|| invalid("Pages count from 1"))?;
        let items: Vec<Value> =
            items.into_iter().skip(before.saturating_mul(size)).take(size).collect();
        let kind = format!("{kind}List");
        let mut list = json!({"kind": kind, "page": page, "size": items.len(), "total": total});
        // The service does not always send an empty list, so clients must do without.
        if !items.is_empty() {
            list["items"] = items.into();
        }
        Ok((200, list))
    }
}
