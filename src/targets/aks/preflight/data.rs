//! Checks globally unique names, secrets, and changes that a data service would reject.

use secrecy::ExposeSecret;

use super::PreflightContext;
use crate::answers::{HighAvailability, Postgres, Secret};
use crate::engine::{Action, Entry, Finding};
use crate::providers::azure::passwords::{PasswordVersion, VERSION_TAG};
use crate::providers::azure::types::{Api, KeyVault, Registry, Replica, Server, has_standby};
use crate::providers::azure::{Arm, CLUSTER_ADDRESS, ResourceType, discovery, key_vault, name_of};
use crate::providers::secret_refs;
use crate::targets::aks::capacity::Capacity;
use crate::targets::aks::names::{self, REGISTRY, server_address, vault_address};

pub(super) async fn check(context: PreflightContext<'_>) -> Vec<Finding> {
    let (aks, names) = (&context.target.aks, context.target.names());
    let mut findings = Vec::new();
    if let Some(registry) = &aks.registry {
        let taken =
            taken(context, REGISTRY, &Registry::API, &names.registry(), registry.name.is_some())
                .await;
        findings.extend(taken.map(|it| it.about("target.aks.registry.name")));
        findings.extend(leaves_premium(context));
    }
    findings.extend(postgres_restriction(context).await);
    for (key, server) in &aks.postgres {
        let (address, option) = (server_address(key), format!("target.aks.postgres.{key}"));
        let taken = taken(
            context,
            &address,
            &Server::API,
            &names.server(key, server),
            server.name.is_some(),
        )
        .await;
        findings.extend(taken.map(|it| it.about(format!("{option}.name"))));
        findings.extend(
            vault_name(context, key).await.map(|it| it.about(format!("{option}.password"))),
        );
        let Some(entry) = context.change(&address) else { continue };
        if server.password != Secret::Generate && sends_password(entry) {
            let problem = match secret_refs::read(&server.password) {
                Ok(password) => weakness(password.expose_secret()),
                Err(fault) => Some(
                    Finding::error(fault.message, fault.advice.unwrap_or_default()).about_caller(),
                ),
            };
            findings.extend(problem.map(|it| it.about(format!("{option}.password"))));
        }
        let standby = standby(context, entry, server).await;
        findings.extend(standby.map(|it| it.about(format!("{option}.high_availability"))));
        let lower = lower_version(context, &address, server.password_version);
        findings.extend(lower.map(|it| it.about(format!("{option}.password_version"))));
        if shrinks(context, &address, "properties.storage.storageSizeGB") {
            let finding = Finding::error(
                "is less than the server's current size, and storage cannot shrink",
                "undo the change",
            );
            findings.push(finding.about(format!("{option}.storage_gib")));
        }
    }
    if shrinks(context, "netapp.pool", "properties.size") && context.change(names::VOLUME).is_some()
    {
        let fix = "shrink the volume in Azure first, then run the same command to shrink its capacity pool";
        findings.push(
            Finding::error("is less than the volume's current size", fix)
                .about("target.aks.netapp.size_tib"),
        );
    }
    let principal =
        aks.cluster_identity.service_principal.as_ref().filter(|_| context.is_new(CLUSTER_ADDRESS));
    if let Some(Err(fault)) = principal.map(|it| secret_refs::read(&it.secret)) {
        let finding =
            Finding::error(fault.message, fault.advice.unwrap_or_default()).about_caller();
        findings.push(finding.about("target.aks.cluster_identity.service_principal.secret"));
    }
    findings
}

pub(super) fn sends_password(server: &Entry) -> bool {
    server.action != Action::Update || server.fields.touch(&format!("tags.{VERSION_TAG}"))
}

/// Answers from before a rotation would otherwise change the password once more.
fn lower_version(context: PreflightContext<'_>, address: &str, wanted: u16) -> Option<Finding> {
    let server = context.inventory.at::<Arm<Server>>(address)?.spec.body();
    let in_force = PasswordVersion::of(&server)?.number;
    (wanted < in_force && !context.is_new(address)).then(|| {
        Finding::error(
            format!("is {wanted}, but the server's password is at version {in_force}"),
            format!("set it to {in_force} to keep that password; the version cannot decrease"),
        )
    })
}

async fn standby(
    context: PreflightContext<'_>,
    entry: &Entry,
    server: &Postgres,
) -> Option<Finding> {
    let is_update = entry.action == Action::Update;
    match server.high_availability {
        None if is_update && server.is_burstable() => {
            let live = context.inventory.at::<Arm<Server>>(entry.address.as_str())?;
            let message =
                "is not set, so the server keeps its standby, which a burstable size cannot have";
            has_standby(&live.spec.body())
                .then(|| Finding::error(message, "set it to none, or use a GP or MO size"))
        }
        Some(HighAvailability::ZoneRedundant)
            if !is_update || entry.fields.touch("properties.highAvailability") =>
        {
            match discovery::lacks_zone_redundancy(&context.target.azure).await {
                Ok(is_lacking) => is_lacking.then(|| {
                    let location = &context.target.aks.location;
                    let message = format!("is zone-redundant, which {location} does not offer");
                    Finding::error(message, "use same-zone, or choose another region")
                }),
                Err(_) if context.changes.waits_for::<Capacity>() => None,
                Err(fault) => Some(Finding::unchecked("that the region has zones", &fault)),
            }
        }
        _ => None,
    }
}

async fn vault_name(context: PreflightContext<'_>, key: &str) -> Option<Finding> {
    let (azure, id) = (&context.target.azure, context.target.names().vault(key));
    context.change(&vault_address(key)).filter(|it| it.action == Action::Create)?;
    let name = name_of(&id);
    let objection = async {
        match discovery::why_name_is_unavailable(azure, &KeyVault::API, name).await? {
            Some(_) if key_vault::is_recoverable(azure, &id).await? => Ok(None),
            objection => Ok(objection),
        }
    };
    Some(match objection.await.transpose()? {
        Ok(objection) => Finding::error(
            format!("is kept in the key vault {name}, whose name is not available: {objection}"),
            "set the password to env:NAME or file:PATH, or rename the server's key under target.aks.postgres",
        ),
        Err(fault) => Finding::unchecked(&format!("that the name {name} is free"), &fault),
    })
}

async fn postgres_restriction(context: PreflightContext<'_>) -> Option<Finding> {
    if !context.changes.makes::<Arm<Server>>() {
        return None;
    }
    match discovery::is_postgres_restricted(&context.target.azure).await {
        Ok(is_restricted) => is_restricted.then(|| {
            let message =
                format!("is restricted for this subscription in {}", context.target.aks.location);
            Finding::error(message, "ask Azure for access, or choose another region")
                .about("target.aks.postgres")
        }),
        Err(_) if context.changes.waits_for::<Capacity>() => None,
        Err(fault) => Some(Finding::unchecked("that PostgreSQL is available", &fault)),
    }
}

fn shrinks(context: PreflightContext<'_>, address: &str, field: &str) -> bool {
    let update = context.change(address).filter(|entry| entry.action == Action::Update);
    update.is_some_and(|entry| {
        entry.fields.0.iter().any(|it| it.field == field && it.new.as_u64() < it.old.as_u64())
    })
}

async fn taken(
    context: PreflightContext<'_>,
    address: &str,
    api: &Api,
    id: &str,
    is_chosen: bool,
) -> Option<Finding> {
    let entry = context.change(address)?;
    if entry.action != Action::Create && !entry.fields.touch("id") || entry.note.is_some() {
        return None;
    }
    let name = name_of(id);
    let objection = match discovery::why_name_is_unavailable(&context.target.azure, api, name).await
    {
        Ok(objection) => objection?,
        Err(fault) => {
            return Some(Finding::unchecked(&format!("that the name {name} is free"), &fault));
        }
    };
    let message = format!("{name} is not available: {objection}");
    // A server that another run is still creating reserves its name before it is visible.
    Some(match is_chosen || api.path == Registry::API.path {
        true => Finding::error(message, "choose another name"),
        false => Finding::warning(
            message,
            "ignore this if an earlier run started creating this server; otherwise set another name",
        ),
    })
}

fn leaves_premium(context: PreflightContext<'_>) -> Option<Finding> {
    let entry = context.change(REGISTRY)?;
    let was_premium = entry.fields.0.iter().any(|it| it.field == "sku.name" && it.old == "Premium");
    let has_rules = context.inventory.at::<Arm<Registry>>(REGISTRY)?.spec.body()["properties"]["networkRuleSet"]
        ["defaultAction"]
        == "Deny";
    (was_premium && (has_rules || !context.inventory.all::<Arm<Replica>>().is_empty())).then(|| {
        let fix = "first keep Premium, remove replicas and allowed_cidrs, and apply with --prune";
        Finding::error("cannot leave Premium while it uses Premium features", fix)
            .about("target.aks.registry.sku")
    })
}

fn weakness(password: &str) -> Option<Finding> {
    let classes: [fn(char) -> bool; 4] =
        [char::is_uppercase, char::is_lowercase, char::is_numeric, |c| !c.is_alphanumeric()];
    let used = classes.iter().filter(|class| password.chars().any(class)).count();
    (used < 3 || !(8..=128).contains(&password.chars().count())).then(|| {
        let fix =
            "use 8 to 128 characters, with three of: upper case, lower case, digits and symbols";
        Finding::error("does not meet Azure's password requirements", fix)
    })
}
