//! Decides which databases each server's tag names as keelup's own.

use std::collections::{BTreeMap, BTreeSet};

use super::AksTarget;
use super::names::server_address;
use crate::answers::{Aks, Postgres};
use crate::engine::{Fault, Finding, Health, Inventory};
use crate::providers::azure::types::Server;
use crate::providers::azure::{Arm, Database, MAX_TAG_LENGTH};

/// The tag's value by the server's key. It is empty where keelup has created no database.
pub(super) type DatabaseNotes = BTreeMap<String, String>;

/// For servers that do not exist yet.
pub(super) fn given(aks: &Aks) -> DatabaseNotes {
    aks.postgres.iter().map(|(key, server)| (key.clone(), note(&server.databases))).collect()
}

pub(super) async fn discover(
    target: &AksTarget,
    inventory: &Inventory,
) -> (DatabaseNotes, Vec<Finding>) {
    let (mut notes, mut findings) = (DatabaseNotes::new(), Vec::new());
    for (key, settings) in &target.aks.postgres {
        let problem = match decide(target, inventory, key, settings).await {
            Ok(note) if note.len() <= MAX_TAG_LENGTH => {
                notes.insert(key.clone(), note);
                continue;
            }
            Ok(_) => Finding::error(
                format!("do not fit in the {MAX_TAG_LENGTH} characters of the tag that lists them"),
                "use fewer or shorter names, or create the others with SQL",
            ),
            Err(fault) => Finding::error(format!("could not be listed: {fault}"), fault.remedy()),
        };
        findings.push(problem.about(format!("target.aks.postgres.{key}.databases")));
    }
    (notes, findings)
}

/// A name stays after it has left the answers, so that its database can still be pruned. A
/// database that someone else created never gets in.
async fn decide(
    target: &AksTarget,
    inventory: &Inventory,
    key: &str,
    settings: &Postgres,
) -> Result<String, Fault> {
    let server = inventory.at::<Arm<Server>>(&server_address(key));
    let Some(server) = server.filter(|it| it.health != Health::Deleting) else {
        return Ok(note(&settings.databases));
    };
    let (body, mut new) = (server.spec.body(), settings.databases.clone());
    let mut noted = Vec::from_iter(Database::noted_on(&body).into_iter().map(str::to_owned));
    new.retain(|name| !noted.contains(name));
    if new.is_empty() {
        return Ok(note(&noted));
    }
    let existing = Database::names_on(&target.azure, &server.id).await?;
    new.retain(|name| !existing.contains(name));
    // Deleted ones are dropped only along with another change, or a prune would never settle.
    if !new.is_empty() {
        noted.retain(|name| existing.contains(name) || settings.databases.contains(name));
    }
    Ok(note(&[noted, new].concat()))
}

fn note(names: &[String]) -> String {
    let sorted: BTreeSet<&str> = names.iter().map(String::as_str).collect();
    Vec::from_iter(sorted).join(" ")
}
