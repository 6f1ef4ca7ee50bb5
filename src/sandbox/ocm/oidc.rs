//! OIDC configurations: the issuers of clusters' service account tokens.

use serde_json::{Value, json};

use super::{
    State,
    document::{API, Field, new_id},
    error::{Answer, NO_CONTENT, OcmError, not_found, require},
    organization::ORGANIZATION,
    request::Request,
    roles::Environment,
    shape::{
        HTTPS_URL, ROLE_ARN,
        Shape::{self, Flag, Matching, Object, Text},
    },
};
use crate::aws::Account;

pub const THUMBPRINT: &str = "5a9db0c5a9db0c5a9db0c5a9db0c5a9db0c5a9db";

const SEARCHABLE: &str = "id issuer_url managed reusable secret_arn installer_role_arn";
const CONFIG: Shape = Object(&[
    ("managed*", Flag),
    ("issuer_url", HTTPS_URL),
    ("secret_arn", Matching(r"arn:aws[a-z-]*:secretsmanager:[a-z0-9-]+:\d{12}:secret:\S+")),
    ("installer_role_arn", ROLE_ARN),
]);
const THUMBPRINT_INPUT: Shape = Object(&[("oidc_config_id", Text), ("cluster_id", Text)]);

pub async fn serve(state: &mut State, account: &Account, request: &Request) -> Answer {
    let id = request.id(0);
    match (request.method.as_str(), request.clusters_route()) {
        ("GET", "oidc_configs") => {
            request.search("OidcConfig", SEARCHABLE, state.oidc_configs.clone())
        }
        ("POST", "oidc_configs") => {
            let config = create(account, &request.body).await?;
            state.oidc_configs.push(config.clone());
            Ok((201, config))
        }
        ("GET", "oidc_configs/{id}") => Ok((200, find(state, id)?.clone())),
        ("DELETE", "oidc_configs/{id}") => {
            find(state, id)?;
            require(
                state.clusters.iter().all(|it| it.sts()["oidc_config"]["id"] != id),
                format!("OIDC config '{id}' is in use by a cluster"),
            )?;
            state.oidc_configs.retain(|config| config["id"] != id);
            Ok(NO_CONTENT)
        }
        _ => Err(OcmError::not_served(request.action())),
    }
}

pub fn thumbprint(state: &State, body: &Value) -> Answer {
    THUMBPRINT_INPUT.check(body)?;
    let mut clusters = state.clusters.iter();
    let cluster = clusters.find(|cluster| body["cluster_id"] == cluster.id);
    let id = cluster.map_or(&body["oidc_config_id"], |it| &it.sts()["oidc_config"]["id"]);
    find(state, id.text())?;
    Ok((201, json!({"kind": "OidcThumbprint", "oidc_config_id": id, "thumbprint": THUMBPRINT})))
}

pub fn find<'a>(state: &'a State, id: &str) -> Answer<&'a Value> {
    let found = state.oidc_configs.iter().find(|config| config["id"] == id);
    found.ok_or_else(|| not_found("OIDC config", id))
}

async fn create(account: &Account, body: &Value) -> Answer<Value> {
    CONFIG.check(body)?;
    let (mut config, id) = (body.clone(), new_id());
    let own = ["issuer_url", "secret_arn", "installer_role_arn"].map(|name| body[name].is_set());
    if body["managed"] == true {
        require(own == [false; 3], "A managed OIDC config takes no issuer, secret or role")?;
        config["issuer_url"] = format!("https://oidc.sandbox.invalid/{id}").into();
    } else {
        require(own == [true; 3], "An unmanaged OIDC config needs an issuer, a secret and a role")?;
        // The request has no external id field, so a trust policy that requires one fails.
        let installer = Environment::of(&account.settings()).installer();
        let trust =
            json!({"arn": body["installer_role_arn"], "principal": installer, "context": {}});
        account.ask::<()>("check_trust", trust).await?;
        let issuer = json!({"url": body["issuer_url"], "secret_arn": body["secret_arn"]});
        account.ask::<()>("check_issuer", issuer).await?;
    }
    config["href"] = format!("{API}/oidc_configs/{id}").into();
    config["id"] = id.into();
    config["organization_id"] = ORGANIZATION.into();
    config["reusable"] = true.into();
    config["creation_timestamp"] = format!("{:.0}", account.settings().ocm_time()).into();
    Ok(config)
}
