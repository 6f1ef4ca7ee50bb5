//! The OpenID provider of a cluster. Only one on loopback is ever contacted.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    cluster::Cluster,
    protocol::{Answer, input, new_id, not_found, page, require},
    tags::{self, Tags},
    updates::Change,
};
use crate::{aws::request::Request, kubernetes::Issuer};

const CHANGE_S: u32 = 570;

pub struct IdentityProvider {
    pub arn: String,
    pub tags: Tags,
    pub oidc: Oidc,
    status: &'static str,
}

impl IdentityProvider {
    /// None until the association has finished.
    pub fn issuer(&self) -> Option<Issuer> {
        let oidc = Some(&self.oidc).filter(|_| self.status == "ACTIVE")?;
        let claim = oidc.username_claim.as_deref().unwrap_or("sub");
        let prefix = match (oidc.username_prefix.as_deref(), claim) {
            (Some("-"), _) | (None, "email") => String::new(),
            (Some(prefix), _) => prefix.to_owned(),
            (None, _) => format!("{}#", oidc.issuer_url),
        };
        Some(Issuer {
            url: oidc.issuer_url.clone(),
            audience: oidc.client_id.clone(),
            username: (claim.to_owned(), prefix),
            groups: oidc
                .groups_claim
                .clone()
                .map(|it| (it, oidc.groups_prefix.clone().unwrap_or_default())),
            required_claims: oidc.required_claims.clone().into_iter().flatten().collect(),
        })
    }
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Oidc {
    pub identity_provider_config_name: String,
    issuer_url: String,
    client_id: String,
    username_claim: Option<String>,
    username_prefix: Option<String>,
    groups_claim: Option<String>,
    groups_prefix: Option<String>,
    required_claims: Option<BTreeMap<String, String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AssociateInput {
    oidc: Oidc,
    #[serde(default)]
    tags: Tags,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct NamingInput {
    identity_provider_config: Reference,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reference {
    #[serde(rename = "type")]
    kind: String,
    name: String,
}

pub fn serve(cluster: &mut Cluster, request: &Request) -> Answer {
    match request.action.as_str() {
        "AssociateIdentityProviderConfig" => associate(cluster, input(request)?),
        "DisassociateIdentityProviderConfig" => disassociate(cluster, request),
        "DescribeIdentityProviderConfig" => {
            let provider = named(cluster, request)?;
            let mut oidc = json!(provider.oidc);
            oidc["identityProviderConfigArn"] = json!(provider.arn);
            oidc["clusterName"] = json!(cluster.name);
            oidc["tags"] = json!(provider.tags);
            oidc["status"] = json!(provider.status);
            Ok(json!({"identityProviderConfig": {"oidc": oidc}}))
        }
        _ => {
            let names =
                cluster.identity_provider.iter().map(|it| &it.oidc.identity_provider_config_name);
            let listed = names.map(|name| json!({"type": "oidc", "name": name}));
            page(request, "identityProviderConfigs", listed)
        }
    }
}

fn named<'a>(cluster: &'a Cluster, request: &Request) -> Answer<&'a IdentityProvider> {
    let Reference { kind, name } = input::<NamingInput>(request)?.identity_provider_config;
    require(kind == "oidc", "The only identity provider type is oidc.")?;
    (cluster.identity_provider.as_ref())
        .filter(|provider| provider.oidc.identity_provider_config_name == name)
        .ok_or_else(|| not_found(format!("No identity provider config found for name: {name}.")))
}

fn set_status(cluster: &mut Cluster, status: &'static str) {
    if let Some(provider) = &mut cluster.identity_provider {
        provider.status = status;
    }
}

fn associate(cluster: &mut Cluster, AssociateInput { oidc, tags }: AssociateInput) -> Answer {
    const KIND: &str = "AssociateIdentityProviderConfig";
    tags::check(&tags)?;
    let issuer = url::Url::parse(&oidc.issuer_url);
    let is_valid = issuer.is_ok_and(|url| url.scheme() == "https" && url.query().is_none());
    require(is_valid, "issuerUrl must begin with https:// and have no query.")?;
    require(!oidc.client_id.is_empty(), "clientId must not be empty.")?;
    let mut prefixes = oidc.username_prefix.iter().chain(&oidc.groups_prefix);
    require(!prefixes.any(|it| it.contains("system:")), "A prefix must not contain 'system:'.")?;
    cluster.check_idle(KIND)?;
    let is_first = cluster.identity_provider.is_none();
    require(is_first, "A cluster can have only one OIDC identity provider config.")?;

    let mut change = Change::new(KIND, CHANGE_S, |cluster| set_status(cluster, "ACTIVE"));
    if cluster.account.spend_one(|settings| &mut settings.fail_associations) {
        change = Change::new(KIND, CHANGE_S, |cluster| cluster.identity_provider = None);
        change.error = Some("The issuer's discovery document could not be read.");
    }
    let mut reply =
        cluster.begin_own_update(change.showing("IdentityProviderConfig", json!([oidc])))?;
    reply["tags"] = json!(tags);
    let path = format!("oidc/{}/{}", oidc.identity_provider_config_name, new_id());
    let arn = cluster.part_arn("identityproviderconfig", &path);
    cluster.identity_provider = Some(IdentityProvider { arn, tags, oidc, status: "CREATING" });
    Ok(reply)
}

fn disassociate(cluster: &mut Cluster, request: &Request) -> Answer {
    named(cluster, request)?;
    let effect = |cluster: &mut Cluster| cluster.identity_provider = None;
    let change = Change::new("DisassociateIdentityProviderConfig", CHANGE_S, effect);
    let reply = cluster.begin_own_update(change)?;
    set_status(cluster, "DELETING");
    Ok(reply)
}
