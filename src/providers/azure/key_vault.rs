//! Key Vault, as the home of one generated password.
//!
//! A secret is written and described through ARM, which takes no role on the vault and so no wait
//! for one. Only its value has to be asked of the vault itself.

use reqwest::Method;
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use url::Url;

use super::types::KeyVault;
use super::{Azure, ResourceType, name_of, same, text};
use crate::engine::{Class, Fault, persist};

const VERSION: &str = KeyVault::API.version;
const DATA_VERSION: &str = "7.4";
pub const SECRET_NAME: &str = "administrator-password";
pub const STORING_RIGHT: &str = "Microsoft.KeyVault/vaults/secrets/write";

/// Whether this cluster had a vault of this name, and Azure still keeps it for recovery.
pub async fn is_recoverable(azure: &Azure, vault: &str) -> Result<bool, Fault> {
    let path = format!(
        "/providers/Microsoft.KeyVault/locations/{}/deletedVaults/{}",
        azure.tenant.location,
        name_of(vault)
    );
    let deleted = azure.get(&azure.path(&path), VERSION).await?;
    Ok(deleted.is_some_and(|it| azure.tenant.address_in(&it["properties"]["tags"]).is_some()))
}

pub async fn has_password(azure: &Azure, vault: &str) -> Result<bool, Fault> {
    Ok(azure.get(&secret_in(vault), VERSION).await?.is_some())
}

/// Describes a secret that someone else has put in the vault.
pub(super) async fn secret_of_others(azure: &Azure, vault: &str) -> Result<Option<String>, Fault> {
    let all = azure.list(&format!("{vault}/secrets"), VERSION).await?;
    let other = all.iter().map(|it| text(it, "/name")).find(|name| !same(name, SECRET_NAME));
    Ok(other.map(|name| format!("the secret {name}, which keelup did not make")))
}

/// Adds a version of the password, and returns its id.
pub(super) async fn store(
    azure: &Azure,
    vault: &str,
    password: &SecretString,
) -> Result<String, Fault> {
    let body = json!({ "properties": { "value": password.expose_secret() } });
    let reply = azure.write(Method::PUT, (&secret_in(vault), VERSION), Some(&body), None).await?;
    match name_of(text(&reply.body, "/properties/secretUriWithVersion")) {
        "" => Err(Fault::incomplete("the version of the secret")),
        version => Ok(version.to_owned()),
    }
}

/// None if the vault or that version of the password is gone.
pub(super) async fn fetch(
    azure: &Azure,
    vault: &str,
    version: &str,
) -> Result<Option<SecretString>, Fault> {
    let Some(found) = azure.get(vault, VERSION).await? else { return Ok(None) };
    let mut url = address_of(azure, &found, version)?;
    url.set_query(Some(&format!("api-version={DATA_VERSION}")));
    let scope = format!("https://{}/.default", azure.cloud.vault_domain);
    let reply =
        persist("Key Vault", || async { azure.get_from(url.clone(), &scope).await?.accepted() })
            .await;
    match reply {
        Ok(reply) => match text(&reply.body, "/value") {
            "" => Err(Fault::incomplete("the secret")),
            value => Ok(Some(value.into())),
        },
        Err(fault) if fault.has_code("SecretNotFound") => Ok(None),
        Err(fault) if fault.class == Class::Denied => Err(fault.advise(format!(
            "it takes the role Key Vault Secrets User on {vault}; a new role can need some minutes to act"
        ))),
        Err(fault) => Err(fault),
    }
}

fn secret_in(vault: &str) -> String {
    format!("{vault}/secrets/{SECRET_NAME}")
}

/// The token opens every vault that the caller may read, so it goes to no other kind of host.
fn address_of(azure: &Azure, vault: &Value, version: &str) -> Result<Url, Fault> {
    let base = text(vault, "/properties/vaultUri").trim_end_matches('/');
    let ending = format!(".{}", azure.cloud.vault_domain);
    let is_vault = |url: &Url| {
        url.scheme() == "https" && url.host_str().is_some_and(|host| host.ends_with(&ending))
    };
    (Url::parse(&format!("{base}/secrets/{SECRET_NAME}/{version}")).ok())
        .filter(|url| is_vault(url) || azure.is_own_origin(url))
        .ok_or_else(|| Fault::permanent("Azure gave no key vault's address for the vault"))
}
