//! The minimum permissions that a cluster requires, as a custom role.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::blueprint;
use super::catalog::catalog;
use super::facts::Facts;
use crate::addons::AddonFacts;
use crate::answers::{Aks, Answers, Zone};
use crate::engine::Blueprint;
use crate::providers::azure::cluster_access::{ADMIN_CREDENTIAL_ACTION, USER_CREDENTIAL_ACTION};
use crate::providers::azure::discovery::READ_EVERYTHING;
use crate::providers::azure::upgrades::UPGRADE_IMAGE_ACTION;
use crate::providers::azure::{Azure, Registration, record, subscription_of};
use crate::providers::dns_host::DelegationApi;
use crate::targets::Rights;

const CHECK_SERVER_NAME: &str = "Microsoft.DBforPostgreSQL/checkNameAvailability/action";

/// In the form that `az role definition create` takes.
pub fn role(answers: &Answers, aks: &Aks, rights: Rights) -> Value {
    let facts = Facts::placeholders(aks);
    let (ending, verbs, actions) = match rights {
        Rights::Full => ("", "Makes, changes and destroys", to_manage(answers, aks, &facts)),
        // Not the action that lists a user's kubeconfig: for any cluster in the subscription that
        // lacks Entra ID, that holds an administrator's certificate.
        Rights::ReadOnly => {
            (" reader", "Reads", [READ_EVERYTHING, CHECK_SERVER_NAME].map(str::to_owned).into())
        }
    };
    let of_workloads =
        answers.workload_identities.values().flat_map(|it| it.roles.values()).flatten();
    let mut scopes = IndexSet::from([format!("/subscriptions/{}", facts.subscription)]);
    scopes.extend(of_workloads.map(|scope| subscription_of(scope).to_lowercase()));
    json!({
        "Name": format!("keelup {} {}{ending}", answers.name, aks.location),
        "IsCustom": true,
        "Description": format!("{verbs} the AKS cluster {}.", answers.name),
        "Actions": actions,
        "NotActions": [],
        "AssignableScopes": scopes,
    })
}

fn to_manage(answers: &Answers, aks: &Aks, facts: &Facts) -> BTreeSet<String> {
    let (blueprint, catalog) =
        (blueprint::build(answers, aks, facts, &AddonFacts::assumed(answers)), catalog());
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
        .chain(record::WRITE_ACTIONS.iter().filter(|_| answers.record.enabled))
        .filter(|action| !action.ends_with("/read"))
        .chain(&[READ_EVERYTHING, ADMIN_CREDENTIAL_ACTION, USER_CREDENTIAL_ACTION])
        .map(|action| (*action).to_owned())
        .collect();
    actions.extend(registrations(&blueprint));
    actions.insert(UPGRADE_IMAGE_ACTION.to_owned());
    if !aks.postgres.is_empty() {
        actions.insert(CHECK_SERVER_NAME.to_owned());
    }
    if aks.monitoring.enabled {
        // AKS creates a monitoring solution as the caller, and leaves it for keelup to delete.
        let solutions = |verb| format!("Microsoft.OperationsManagement/solutions/{verb}");
        actions.extend(["write", "delete"].map(solutions));
    }
    actions
}

fn registrations(blueprint: &Blueprint) -> impl Iterator<Item = String> {
    let documents = blueprint.documents::<Registration>().into_iter();
    documents.filter_map(|it| Some(format!("{}/register/action", it["namespace"].as_str()?)))
}
