//! Base domains that are reserved before the cluster that will use them.

use serde_json::{Value, json};

use super::{
    State,
    document::{API, Field, link, now, random_text},
    error::{Answer, NO_CONTENT, OcmError, not_found, require},
    organization::ORGANIZATION,
    request::Request,
    shape::Shape::{self, Kind, OneOf},
};

const SEARCHABLE: &str = "id user_defined organization.id cluster.id cluster_arch";
const DOMAIN: Shape = Kind(
    "DNSDomain",
    &[("cluster_arch", OneOf(&["classic", "hcp"])), ("cloud_provider", OneOf(&["aws"]))],
);

/// Under `.invalid`, so that a client which builds an address from it reaches nothing.
pub fn new_domain() -> String {
    format!("{}.p3.openshiftapps.invalid", random_text(4))
}

pub fn serve(state: &mut State, request: &Request) -> Answer {
    let id = request.id(0);
    match (request.method.as_str(), request.clusters_route()) {
        ("GET", "dns_domains") => request.search("DNSDomain", SEARCHABLE, all(state).collect()),
        ("POST", "dns_domains") => {
            DOMAIN.check(&request.body)?;
            require(request.body["id"].is_null(), "The service chooses the domain")?;
            let id = new_domain();
            let domain = json!({
                "kind": "DNSDomain",
                "href": format!("{API}/dns_domains/{id}"),
                "id": id,
                "cluster_arch": request.body["cluster_arch"].as_str().unwrap_or("classic"),
                "user_defined": true,
                "organization": {"kind": "OrganizationLink", "id": ORGANIZATION},
                "reserved_at_timestamp": now(),
            });
            state.dns_domains.push(domain.clone());
            Ok((201, domain))
        }
        ("GET", "dns_domains/{id}") => Ok((200, find(state, id)?)),
        ("DELETE", "dns_domains/{id}") => {
            check_free(&find(state, id)?)?;
            state.dns_domains.retain(|domain| domain["id"] != id);
            Ok(NO_CONTENT)
        }
        _ => Err(OcmError::not_served(request.action())),
    }
}

/// Checks that a new cluster may use this base domain.
pub fn check_usable(state: &State, id: &str) -> Answer<()> {
    let domain = find(state, id).unwrap_or_default();
    require(
        domain["cluster_arch"] == "hcp",
        format!("DNS domain '{id}' is not reserved for a hosted control plane"),
    )?;
    check_free(&domain)
}

fn check_free(domain: &Value) -> Answer<()> {
    let (id, user) = (domain["id"].text(), domain["cluster"]["id"].text());
    require(user.is_empty(), format!("DNS domain '{id}' is in use by cluster '{user}'"))
}

fn find(state: &State, id: &str) -> Answer<Value> {
    all(state).find(|domain| domain["id"] == id).ok_or_else(|| not_found("DNS domain", id))
}

fn all(state: &State) -> impl Iterator<Item = Value> {
    state.dns_domains.iter().cloned().map(|mut domain| {
        let mut clusters = state.clusters.iter();
        if let Some(user) = clusters.find(|it| it.document["dns"]["base_domain"] == domain["id"]) {
            domain["cluster"] = link("Cluster", "clusters", &user.id);
        }
        domain
    })
}
