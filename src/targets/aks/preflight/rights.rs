//! Whether the caller's roles allow every call of the run.

use std::collections::BTreeSet;

use super::PreflightContext;
use super::data::sends_password;
use crate::answers::{Postgres, Secret};
use crate::engine::{Action, Entry, Fault, Finding};
use crate::providers::azure::Registration;
use crate::providers::azure::cluster_access::{ADMIN_CREDENTIAL_ACTION, WRITE_CLUSTER_ACTION};
use crate::providers::azure::discovery::EffectivePermissions;
use crate::providers::azure::key_vault::WRITE_SECRET_ACTION;
use crate::providers::azure::passwords::VAULT_TAG;
use crate::providers::azure::upgrades::{IMAGE_FIELD, UPGRADE_IMAGE_ACTION};
use crate::providers::kubernetes::ApiServer;
use crate::targets::aks::names::server_address;
use crate::targets::permissions::{APPLY_AS_ANOTHER, cannot_apply};

pub(super) async fn check(context: PreflightContext<'_>) -> Vec<Finding> {
    let PreflightContext { target, changes, .. } = context;
    let mut needed: BTreeSet<String> =
        changes.permissions().into_iter().map(str::to_owned).collect();
    let unregistered = changes.planned::<Registration>(Action::Create);
    needed.extend(
        unregistered.filter_map(|it| {
            Some(format!("{}/register/action", it.document["namespace"].as_str()?))
        }),
    );
    let has_local_accounts =
        target.answers.identity.entra().is_none_or(|(_, it)| it.local_accounts);
    needed.extend(
        (context.changes.waits_for::<ApiServer>() && has_local_accounts)
            .then(|| ADMIN_CREDENTIAL_ACTION.to_owned()),
    );
    let stores_password = |(key, server): (&String, &Postgres)| {
        let is_stored =
            |it: &Entry| sends_password(it) || it.fields.touch(&format!("tags.{VAULT_TAG}"));
        server.password == Secret::Generate
            && context.change(&server_address(key)).is_some_and(is_stored)
    };
    needed.extend(
        target.aks.postgres.iter().any(stores_password).then(|| WRITE_SECRET_ACTION.to_owned()),
    );
    let reimages = changes.entries.iter().any(|it| it.fields.touch(IMAGE_FIELD));
    needed.extend(reimages.then(|| UPGRADE_IMAGE_ACTION.to_owned()));
    // A wildcard is not a single action, so it cannot be checked.
    needed.retain(|action| !action.contains('*'));
    let needs_nothing = needed.is_empty();
    if needs_nothing && !changes.entries.iter().any(Entry::is_work) {
        return Vec::new();
    }
    // A permission may be granted only on the existing resource group where it is used.
    let names = target.names();
    let groups =
        [&target.aks.resource_group, &target.aks.network.resource_group].into_iter().flatten();
    let groups = groups
        .chain(target.answers.dns.zones.values().filter_map(|zone| zone.resource_group.as_ref()));
    let mut is_read_only = true;
    for scope in [target.azure.path("")].into_iter().chain(groups.map(|it| names.group_named(it))) {
        match EffectivePermissions::at(&target.azure, &scope).await {
            Ok(Some(rights)) => {
                needed.retain(|action| !rights.allow(action));
                is_read_only &= !rights.allow(WRITE_CLUSTER_ACTION);
            }
            Ok(None) => {
                let fault = Fault::permanent(format!("Azure lists no permissions at {scope}"));
                return vec![Finding::unchecked("your permissions", &fault)];
            }
            Err(fault) => return vec![Finding::unchecked("your permissions", &fault)],
        }
        if needed.is_empty() && !(needs_nothing && is_read_only) {
            return Vec::new();
        }
    }
    if needs_nothing {
        return vec![cannot_apply()];
    }
    let mut fix = "`keelup permissions` prints a role with all the required permissions".to_owned();
    if needed.iter().any(|action| action.contains("roleAssignments")) {
        fix += "; Contributor cannot assign roles, so you also need Role Based Access Control Administrator";
    }
    let message = format!("your roles do not allow {}", Vec::from_iter(needed).join(", "));
    vec![match is_read_only {
        true => Finding::error(message, APPLY_AS_ANOTHER).about_read_only_caller(),
        false => Finding::error(message, fix),
    }]
}
