//! The minimum permissions that a cluster requires, as a custom role.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::blueprint;
use super::catalog::catalog;
use super::facts::Facts;
use crate::addons::AddonFacts;
use crate::answers::{Aks, Answers, Zone};
use crate::engine::Blueprint;
use crate::providers::azure::cluster_access::{ADMIN_CREDENTIAL_ACTION, USER_CREDENTIAL_ACTION};
use crate::providers::azure::discovery::READ_EVERYTHING;
use crate::providers::azure::{Azure, Registration};
use crate::providers::dns_host::DelegationApi;

/// In the form that `az role definition create` takes.
pub fn role(answers: &Answers, aks: &Aks) -> Value {
    let facts = Facts::placeholders(aks);
    let (blueprint, catalog) =
        (blueprint::build(answers, aks, &facts, &AddonFacts::assumed(answers)), catalog());
    let changing = blueprint.kinds().flat_map(|kind| {
        [kind.permissions.create, kind.permissions.update, kind.permissions.delete]
    });
    let sweeping = catalog
        .leftover_kinds()
        .filter(|_| !answers.dns.zones.is_empty())
        .flat_map(|kind| kind.permissions.delete);
    // Whether a parent zone is in the subscription is not known here.
    let delegates = answers.cloud_zones().values().any(Zone::wants_delegation);
    let delegating =
        [Azure::PERMISSIONS.create, Azure::PERMISSIONS.delete].into_iter().filter(|_| delegates);
    let mut actions: BTreeSet<String> = (changing.chain(delegating).flatten().chain(sweeping))
        .filter(|action| !action.ends_with("/read"))
        .chain(&[READ_EVERYTHING, ADMIN_CREDENTIAL_ACTION, USER_CREDENTIAL_ACTION])
        .map(|action| (*action).to_owned())
        .collect();
    actions.extend(registrations(&blueprint));
    if !aks.postgres.is_empty() {
        actions.insert("Microsoft.DBforPostgreSQL/checkNameAvailability/action".to_owned());
    }
    if aks.monitoring.enabled {
        // AKS creates a monitoring solution as the caller, and leaves it for keelup to delete.
        let solutions = |verb| format!("Microsoft.OperationsManagement/solutions/{verb}");
        actions.extend(["write", "delete"].map(solutions));
    }
    json!({
        "Name": format!("keelup {} {}", answers.name, aks.location),
        "IsCustom": true,
        "Description": format!("Makes, changes and destroys the AKS cluster {}.", answers.name),
        "Actions": actions,
        "NotActions": [],
        "AssignableScopes": [format!("/subscriptions/{}", facts.subscription)],
    })
}

fn registrations(blueprint: &Blueprint) -> impl Iterator<Item = String> {
    let documents = blueprint.documents::<Registration>().into_iter();
    documents.filter_map(|it| Some(format!("{}/register/action", it["namespace"].as_str()?)))
}
