//! The generated passwords of the PostgreSQL servers: where each is, and reading it.

use secrecy::SecretString;
use serde_json::Value;

use super::AksSite;
use super::names::{self, password_answer, server_address, vault_address};
use crate::answers::{Postgres, Secret};
use crate::engine::{Fault, Finding, Purpose, Survey};
use crate::providers::azure::passwords::{PasswordVersion, is_stored};
use crate::providers::azure::types::{KeyVault, Server};
use crate::providers::azure::{Arm, ResourceType, key_vault, same, text};

pub(super) fn generated(site: &AksSite) -> impl Iterator<Item = (&String, &Postgres)> {
    site.aks.postgres.iter().filter(|(_, server)| server.password == Secret::Generate)
}

fn way_to_rotate(key: &str, server: &Postgres) -> String {
    let next = u32::from(server.password_version) + 1;
    format!("set target.aks.postgres.{key}.password_version to {next} for a new one")
}

pub(super) fn way_to_store(key: &str, server: &Postgres) -> String {
    let rotate = way_to_rotate(key, server);
    format!("run `keelup apply` on the machine that generated it, which stores it, or {rotate}")
}

/// The servers whose password is to stay as it is although no vault has it and this machine
/// cannot store it, and a warning for each password that cannot be fetched.
pub(super) async fn survey(site: &AksSite, survey: &Survey) -> (Vec<String>, Vec<Finding>) {
    let (mut unknown, mut findings) = (Vec::new(), Vec::new());
    for (key, settings) in generated(site) {
        let address = server_address(key);
        let Some(server) = survey.at::<Arm<Server>>(&address) else { continue };
        let (server, answer) = (server.spec.body(), password_answer(&address));
        let wanted = PasswordVersion { is_generated: true, number: settings.password_version };
        if PasswordVersion::of(&server) != Some(wanted) {
            continue;
        }
        if is_stored(&server) {
            let Some(vault) = survey.at::<Arm<KeyVault>>(&vault_address(key)) else { continue };
            if let Ok(false) = key_vault::has_password(&site.azure, &vault.id).await {
                let message = "is no longer in the server's key vault";
                findings
                    .push(Finding::warning(message, way_to_rotate(key, settings)).about(answer));
            }
        } else if site.azure.passwords.copy_for(&names::password(key, settings), &server).is_none()
        {
            let message = "is in no key vault yet, and not on this machine; it stays as it is";
            findings.push(Finding::warning(message, way_to_store(key, settings)).about(answer));
            unknown.push(key.clone());
        }
    }
    (unknown, findings)
}

/// The password that the server has now, whichever version the answers ask for.
pub(super) async fn fetch(site: &AksSite, answer: &str) -> Result<SecretString, Fault> {
    let is_meant = |(key, _): &(&String, _)| password_answer(&server_address(key)) == answer;
    let (key, settings) = (generated(site).find(is_meant))
        .ok_or_else(|| Fault::permanent(format!("{answer} is not a generated password")))?;
    let id = site.names().server(key, settings);
    let server = site.azure.get(&id, Server::API.version).await?;
    let server =
        server.filter(|it| Server::API.address(&site.azure, it).is_some()).ok_or_else(|| {
            Fault::permanent(format!("there is no server {key} yet"))
                .advise("`keelup apply` makes it")
        })?;
    let in_force = PasswordVersion::of(&server).filter(|it| it.is_generated).ok_or_else(|| {
        Fault::permanent(format!("the server {key} has a password that was given, not generated"))
            .advise("read it where the answers that were last applied say")
    })?;
    let settings = Postgres { password_version: in_force.number, ..settings.clone() };
    site.azure.stored_password(&server).await?.ok_or_else(|| {
        let way = if is_stored(&server) { way_to_rotate } else { way_to_store };
        Fault::permanent(format!("the password of the server {key} is in no key vault"))
            .advise(way(key, &settings))
    })
}

pub(super) async fn forget_unused(site: &AksSite, purpose: Purpose) -> Result<(), Fault> {
    let azure = &site.azure;
    let mut servers = Vec::new();
    // Asked for by name, since a list can lag behind what this run has just done.
    let names = site.names();
    for (key, settings) in &site.aks.postgres {
        match azure.get(&names.server(key, settings), Server::API.version).await? {
            Some(server) => servers.push(server),
            None if purpose == Purpose::Apply => return Ok(()),
            None => {}
        }
    }
    let mut listed = Server::API.list_own(azure).await?;
    listed.retain(|it| !servers.iter().any(|known| same(text(known, "/id"), text(it, "/id"))));
    let named = |server: Value| {
        Some((password_answer(Server::API.address(azure, &server)?.as_str()), server))
    };
    let servers: Vec<_> = servers.into_iter().chain(listed).filter_map(named).collect();
    azure.passwords.forget_all_but(&servers);
    Ok(())
}
