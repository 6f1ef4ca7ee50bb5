//! The emulator for OpenShift Cluster Manager (OCM), the service behind ROSA, and its sign-in.
//! Where the real service's behaviour is not known, it refuses the request.

mod catalog;
mod cluster;
mod dns_domains;
mod document;
mod error;
mod front;
mod oauth;
mod oidc;
mod organization;
mod parts;
mod request;
mod rights;
mod roles;
mod search;
mod shape;
mod sso;
mod versions;

use serde_json::Value;
use tokio::sync::Mutex;

use self::{
    cluster::Cluster,
    document::Field,
    error::{Answer, NO_CONTENT, not_found},
    organization::Organization,
    request::Request,
    roles::Environment,
};
pub use self::{
    front::router,
    oauth::router as oauth_router,
    rights::ClusterRight,
    sso::{OFFLINE_CLIENT, TOKEN_PATH, offline_token},
    versions::Release,
};
use super::{aws::Item, sandbox::Sandbox};

#[derive(Default)]
pub struct Ocm(Mutex<State>);

/// The state of the single organisation.
#[derive(Default)]
struct State {
    organization: Organization,
    oidc_configs: Vec<Value>,
    dns_domains: Vec<Value>,
    clusters: Vec<Cluster>,
}

impl Ocm {
    async fn serve(&self, sandbox: &Sandbox, request: &Request) -> Answer {
        let mut state = self.0.lock().await;
        state.advance((request.method == "GET").then_some(&request.path)).await?;
        state.dispatch(sandbox, request).await
    }

    /// Ends the overdue transitional states that no client has polled.
    pub async fn advance(&self) {
        // A failure here is retried at the next request, which reports it.
        let _ = self.0.lock().await.advance(None).await;
    }

    pub async fn inventory(&self) -> Vec<Item> {
        let state = self.0.lock().await;
        let configs = state.oidc_configs.iter().map(|it| item("oidc-config", it, "issuer_url"));
        let domains = state.dns_domains.iter().map(|it| item("dns-domain", it, "id"));
        configs.chain(domains).chain(state.clusters.iter().flat_map(Cluster::inventory)).collect()
    }

    pub async fn clear(&self) {
        *self.0.lock().await = State::default();
    }
}

fn item(kind: &str, document: &Value, name_field: &str) -> Item {
    let tags = [&document["aws"]["tags"], &document["aws_node_pool"]["tags"]];
    let tags = tags.into_iter().filter_map(Value::as_object).flatten();
    Item {
        kind: format!("ocm:{kind}"),
        id: document["id"].text().into(),
        name: document[name_field].text().into(),
        tags: tags.map(|(key, value)| (key.clone(), value.text().into())).collect(),
    }
}

impl State {
    /// `read` is the path that a client is reading.
    async fn advance(&mut self, read: Option<&str>) -> Answer<()> {
        for cluster in &mut self.clusters {
            cluster.advance(read).await?;
        }
        self.clusters.retain(|cluster| !cluster.is_gone());
        Ok(())
    }

    async fn dispatch(&mut self, sandbox: &Sandbox, request: &Request) -> Answer {
        let settings = sandbox.settings.borrow().clone();
        let account = sandbox.account(Environment::of(&settings).region);
        if request.route.starts_with("/api/accounts_mgmt/") {
            return self.organization.serve(&account, request).await;
        }
        if request.action() == "POST /api/authorizations/v1/self_terms_review" {
            return organization::review_terms(&settings, request);
        }
        if request.action() == "POST /api/authorizations/v1/self_access_review" {
            return rights::review(&settings, request);
        }
        match (request.method.as_str(), request.clusters_route()) {
            ("GET", "clusters") => {
                let is_shown = settings.cluster_rights.contains(&ClusterRight::Get);
                let all =
                    self.clusters.iter().filter(|_| is_shown).map(Cluster::describe).collect();
                request.search("Cluster", cluster::SEARCHABLE, all)
            }
            ("POST", "clusters") => {
                let order = cluster::ValidatedRequest::check(self, sandbox, &request.body).await?;
                if request.is_dry_run() {
                    return Ok(NO_CONTENT);
                }
                let cluster = Cluster::create(order, &sandbox.kubernetes).await?;
                let reply = (201, cluster.describe());
                self.clusters.push(cluster);
                Ok(reply)
            }
            (_, route) if route.starts_with("clusters/") => {
                rights::check(&settings, request)?;
                let cluster = self.clusters.iter_mut().find(|it| it.id == request.id(0));
                cluster.ok_or_else(|| not_found("Cluster", request.id(0)))?.serve(request).await
            }
            ("POST", "aws_inquiries/oidc_thumbprint") => oidc::thumbprint(self, &request.body),
            (_, route) if route.starts_with("oidc_configs") => {
                oidc::serve(self, &account, request).await
            }
            (_, route) if route.starts_with("dns_domains") => dns_domains::serve(self, request),
            _ => catalog::serve(sandbox, &account, request).await,
        }
    }
}
