//! Stores a generated password in Key Vault.
//!
//! A secret is written and described through ARM, which requires no role on the vault, so there is
//! no wait for one to propagate. Only its value is read from the vault itself.

use reqwest::Method;
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use url::Url;

use super::ownership::tag;
use super::passwords::{FINGERPRINT_TAG, STORED_TAG, Stored, VAULT_TAG, fingerprint};
use super::types::KeyVault;
use super::{Azure, ResourceType, group_of, name_of, same, text};
use crate::engine::{Fault, FaultClass, retry_read};
use crate::providers::secret_refs::{SecretRef, random_password};

const VERSION: &str = KeyVault::API.version;
const DATA_VERSION: &str = "7.4";
pub const SECRET_NAME: &str = "administrator-password";
pub const WRITE_SECRET_ACTION: &str = "Microsoft.KeyVault/vaults/secrets/write";

/// Whether this cluster had a vault of this name, and Azure still keeps it for recovery.
pub async fn is_recoverable(azure: &Azure, vault: &str) -> Result<bool, Fault> {
    let path = format!(
        "/providers/Microsoft.KeyVault/locations/{}/deletedVaults/{}",
        azure.cluster_id.location,
        name_of(vault)
    );
    let deleted = azure.get(&azure.path(&path), VERSION).await?;
    Ok(deleted.is_some_and(|it| azure.cluster_id.address_in(&it["properties"]["tags"]).is_some()))
}

pub async fn has_password(azure: &Azure, vault: &str) -> Result<bool, Fault> {
    Ok(azure.get(&secret_in(vault), VERSION).await?.is_some())
}

/// Describes a secret that someone else has put in the vault.
pub(super) async fn unmanaged_secret(azure: &Azure, vault: &str) -> Result<Option<String>, Fault> {
    let all = azure.list(&format!("{vault}/secrets"), VERSION).await?;
    let other = all.iter().map(|it| text(it, "/name")).find(|name| !same(name, SECRET_NAME));
    Ok(other.map(|name| format!("the secret {name}, which keelup did not create")))
}

/// Adds a version of the password, and returns its id.
async fn store(azure: &Azure, vault: &str, password: &SecretString) -> Result<String, Fault> {
    let body = json!({ "properties": { "value": password.expose_secret() } });
    let reply = azure.write(Method::PUT, (&secret_in(vault), VERSION), Some(&body), None).await?;
    match name_of(text(&reply.body, "/properties/secretUriWithVersion")) {
        "" => Err(Fault::incomplete("the version of the secret")),
        version => Ok(version.to_owned()),
    }
}

/// None if the vault or that version of the password is gone.
async fn fetch(azure: &Azure, vault: &str, version: &str) -> Result<Option<SecretString>, Fault> {
    let Some(found) = azure.get(vault, VERSION).await? else { return Ok(None) };
    let mut url = address_of(azure, &found, version)?;
    url.set_query(Some(&format!("api-version={DATA_VERSION}")));
    let scope = format!("https://{}/.default", azure.cloud.vault_domain);
    let reply =
        retry_read("Key Vault", || async { azure.get_from(url.clone(), &scope).await?.accepted() })
            .await;
    match reply {
        Ok(reply) => match text(&reply.body, "/value") {
            "" => Err(Fault::incomplete("the secret")),
            value => Ok(Some(value.into())),
        },
        Err(fault) if fault.has_code("SecretNotFound") => Ok(None),
        Err(fault) if fault.class == FaultClass::Denied => Err(fault.advise(format!(
            "you need the role Key Vault Secrets User on {vault}; a new role can take some minutes to propagate"
        ))),
        Err(fault) => Err(fault),
    }
}

fn secret_in(vault: &str) -> String {
    format!("{vault}/secrets/{SECRET_NAME}")
}

/// The token is valid for every vault that the caller may read, so it is sent to no other kind of
/// host.
fn address_of(azure: &Azure, vault: &Value, version: &str) -> Result<Url, Fault> {
    let base = text(vault, "/properties/vaultUri").trim_end_matches('/');
    let ending = format!(".{}", azure.cloud.vault_domain);
    let is_vault = |url: &Url| {
        url.scheme() == "https" && url.host_str().is_some_and(|host| host.ends_with(&ending))
    };
    (Url::parse(&format!("{base}/secrets/{SECRET_NAME}/{version}")).ok())
        .filter(|url| is_vault(url) || azure.is_own_origin(url))
        .ok_or_else(|| Fault::permanent("Azure returned no valid Key Vault URI for the vault"))
}

impl Azure {
    /// A new password, which is in the vault by the time it is returned.
    pub(super) async fn generate(
        &self,
        vault: &str,
        secret_ref: &SecretRef,
    ) -> Result<Stored, Fault> {
        let stored = self.store_once(vault, secret_ref, random_password()?).await?;
        self.passwords.save(secret_ref, &stored.password);
        Ok(stored)
    }

    /// Puts the password that the server has into the vault, from this machine's copy.
    pub(super) async fn store_copy(
        &self,
        vault: &str,
        secret_ref: &SecretRef,
        server: &Value,
    ) -> Result<Stored, Fault> {
        let copy = self.passwords.copy_for(secret_ref, server).ok_or_else(|| {
            Fault::permanent("this machine no longer has the server's password")
                .advise("run the same command to see a new preview")
        })?;
        self.store_once(vault, secret_ref, copy).await
    }

    async fn store_once(
        &self,
        vault: &str,
        secret_ref: &SecretRef,
        password: SecretString,
    ) -> Result<Stored, Fault> {
        if let Some(stored) = self.passwords.stored().get(&secret_ref.answer) {
            return Ok(stored.clone());
        }
        let version = store(self, vault, &password).await?;
        let stored = Stored { password, vault: vault.to_owned(), version };
        self.passwords.stored().insert(secret_ref.answer.clone(), stored.clone());
        Ok(stored)
    }

    /// The server's current password, if its vault has it.
    pub async fn stored_password(&self, server: &Value) -> Result<Option<SecretString>, Fault> {
        let noted = |key| tag(&server["tags"], key);
        let Some((name, version)) = noted(VAULT_TAG).zip(noted(STORED_TAG)) else {
            return Ok(None);
        };
        let group = group_of(text(server, "/id"));
        let vault = format!("{group}/providers/{}/{name}", KeyVault::API.path);
        let password = fetch(self, &vault, version).await?;
        Ok(password.filter(|it| Some(fingerprint(it).as_str()) == noted(FINGERPRINT_TAG)))
    }
}
