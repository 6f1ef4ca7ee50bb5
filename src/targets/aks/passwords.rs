//! The generated passwords of the PostgreSQL servers: where each is, and reading it.

use secrecy::SecretString;
use serde_json::Value;

use super::AksTarget;
use super::names::{self, password_answer, server_address, vault_address};
use crate::answers::{Postgres, Secret};
use crate::engine::{Fault, Finding, Inventory, Purpose};
use crate::providers::azure::passwords::{PasswordVersion, is_stored};
use crate::providers::azure::types::{KeyVault, Server};
use crate::providers::azure::{Arm, ResourceType, key_vault, same, text};

pub(super) fn generated(target: &AksTarget) -> impl Iterator<Item = (&String, &Postgres)> {
    target.aks.postgres.iter().filter(|(_, server)| server.password == Secret::Generate)
}

fn advice_to_rotate(key: &str, server: &Postgres) -> String {
    let next = u32::from(server.password_version) + 1;
    format!("set target.aks.postgres.{key}.password_version to {next} for a new password")
}

pub(super) fn advice_to_store(key: &str, server: &Postgres) -> String {
    let rotate = advice_to_rotate(key, server);
    format!(
        "run `keelup apply` on the machine that generated it to store it in the key vault, or {rotate}"
    )
}

/// Returns the servers whose password stays unchanged because neither a vault nor this machine has
/// it, and a warning for each password that cannot be fetched.
pub(super) async fn check(
    target: &AksTarget,
    inventory: &Inventory,
) -> (Vec<String>, Vec<Finding>) {
    let (mut unknown, mut findings) = (Vec::new(), Vec::new());
    for (key, settings) in generated(target) {
        let address = server_address(key);
        let Some(server) = inventory.at::<Arm<Server>>(&address) else { continue };
        let (server, answer) = (server.spec.body(), password_answer(&address));
        let wanted = PasswordVersion { is_generated: true, number: settings.password_version };
        if PasswordVersion::of(&server) != Some(wanted) {
            continue;
        }
        if is_stored(&server) {
            let Some(vault) = inventory.at::<Arm<KeyVault>>(&vault_address(key)) else { continue };
            if let Ok(false) = key_vault::has_password(&target.azure, &vault.id).await {
                let message = "is no longer in the server's key vault";
                findings
                    .push(Finding::warning(message, advice_to_rotate(key, settings)).about(answer));
            }
        } else if target
            .azure
            .passwords
            .copy_for(&names::password(key, settings), &server)
            .is_none()
        {
            let message = "is not in a key vault yet, nor on this machine; it is left unchanged";
            findings.push(Finding::warning(message, advice_to_store(key, settings)).about(answer));
            unknown.push(key.clone());
        }
    }
    (unknown, findings)
}

/// The password that the server has now, whichever version the answers ask for.
pub(super) async fn fetch(target: &AksTarget, answer: &str) -> Result<SecretString, Fault> {
    let is_meant = |(key, _): &(&String, _)| password_answer(&server_address(key)) == answer;
    let (key, settings) = (generated(target).find(is_meant))
        .ok_or_else(|| Fault::permanent(format!("{answer} is not a generated password")))?;
    let id = target.names().server(key, settings);
    let server = target.azure.get(&id, Server::API.version).await?;
    let server =
        server.filter(|it| Server::API.address(&target.azure, it).is_some()).ok_or_else(|| {
            Fault::permanent(format!("there is no server {key} yet"))
                .advise("run `keelup apply` to create it")
        })?;
    let in_force = PasswordVersion::of(&server).filter(|it| it.is_generated).ok_or_else(|| {
        Fault::permanent(format!(
            "the server {key} has a user-provided password, not a generated one"
        ))
        .advise("read it from the variable or file named in the last applied answers")
    })?;
    let settings = Postgres { password_version: in_force.number, ..settings.clone() };
    target.azure.stored_password(&server).await?.ok_or_else(|| {
        let method = if is_stored(&server) { advice_to_rotate } else { advice_to_store };
        Fault::permanent(format!("the password of the server {key} is not in a key vault"))
            .advise(method(key, &settings))
    })
}

pub(super) async fn forget_unused(target: &AksTarget, purpose: Purpose) -> Result<(), Fault> {
    let azure = &target.azure;
    let mut servers = Vec::new();
    // Read by name, since a list can lag behind this run's changes.
    let names = target.names();
    for (key, settings) in &target.aks.postgres {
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
