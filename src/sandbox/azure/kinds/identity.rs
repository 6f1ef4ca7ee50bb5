//! Managed identities, their federated credentials, and role assignments.

use std::time::Duration;

use serde_json::{Value, json};

use super::{Kind, Place, cluster::CLUSTER, kind};
use crate::{
    azure::{
        document::{Document, GUID},
        draft::Draft,
        error::{Answer, conflict, require, rule},
        id::Id,
        sign_in::{OPERATOR, SUBSCRIPTION, TENANT},
        store::Store,
    },
    settings::Settings,
};

pub static KINDS: [&Kind; 3] = [&IDENTITY, &CREDENTIAL, &ASSIGNMENT];

/// How long a new identity stays unknown to an assignment that does not give its type.
const REPLICATION: Duration = Duration::from_secs(60);

const ROLES: [(&str, &str); 19] = [
    ("Owner", "8e3af657-a8ff-443c-a75c-2fe8c4bcb635"),
    ("Contributor", "b24988ac-6180-42a0-ab88-20f7382dd24c"),
    ("Reader", "acdd72a7-3385-48ef-bd42-f606fba81ae7"),
    ("Network Contributor", "4d97b98b-1d4f-4787-a291-c67834d212e7"),
    ("AcrPull", "7f951dda-4ed3-4680-a7ca-43fe172d538d"),
    ("Container Registry Repository Reader", "b93aa761-3e63-49ed-ac28-beffa264f7ac"),
    ("DNS Zone Contributor", "befefa01-2a29-4197-83a8-272ff33ce314"),
    ("Private DNS Zone Contributor", "b12aa53e-6015-4669-85d0-8515ebb3ae7f"),
    ("Key Vault Secrets User", "4633458b-17de-408a-b874-0445c86b69e6"),
    ("Key Vault Secrets Officer", "b86a8fe4-44ce-4948-aee5-eccb2c155cd7"),
    ("Managed Identity Operator", "f1a07417-d97a-45cb-824c-7a7467783830"),
    ("Cluster User", "4abbcc35-e782-43d8-92c5-2d3f1bd2253f"),
    ("Cluster Admin", "0ab0b1a8-8aac-4efd-b8c2-3ee1fb270be8"),
    ("RBAC Cluster Admin", "b1ff04bb-8a4e-4dc4-8eb5-8693973ce19b"),
    ("RBAC Admin", "3498e952-d568-435e-9b2c-8d77e338d7f7"),
    ("RBAC Writer", "a7ffa36f-339b-4b5c-8bdf-e2c188b2c0eb"),
    ("RBAC Reader", "7f6c6a51-bcf8-42ba-9220-52d62157d7db"),
    ("Role Based Access Control Administrator", "f58310d9-a9f6-439a-9e8d-f62e7b41a168"),
    ("User Access Administrator", "18d7d88d-d35e-4fb5-a5c3-7773c20a72d9"),
];

pub static IDENTITY: Kind = Kind {
    versions: "2024-11-30",
    names: r"[a-zA-Z0-9][\w-]{2,127}",
    has_state: false,
    lowers_group: true,
    check: |draft| {
        draft.assign("properties.tenantId", TENANT);
        draft.assign_guid("properties.principalId");
        draft.assign_guid("properties.clientId");
        draft.default_properties(json!({"isolationScope": "None"}));
        Ok(())
    },
    ..kind!("Microsoft.ManagedIdentity/userAssignedIdentities")
};

pub static CREDENTIAL: Kind = Kind {
    versions: "2024-11-30",
    names: r"[a-zA-Z0-9][\w-]{2,119}",
    place: Place::Parent,
    has_state: false,
    lowers_group: true,
    busy: (409, "ConcurrentFederatedIdentityCredentialsWritesForSingleManagedIdentity"),
    check: check_credential,
    ..kind!("Microsoft.ManagedIdentity/userAssignedIdentities/federatedIdentityCredentials")
};

pub static ASSIGNMENT: Kind = Kind {
    versions: "2022-04-01",
    names: GUID,
    place: Place::Parent,
    has_state: false,
    check: check_assignment,
    ..kind!("Microsoft.Authorization/roleAssignments")
};

fn check_credential(draft: &mut Draft) -> Answer<()> {
    draft.matching("properties.issuer", r"https://\S+")?;
    draft.matching("properties.subject", r"\S+")?;
    let own = &draft.document;
    rule(own.items("properties.audiences").len() == 1, "Give exactly one audience.")?;
    rule(draft.siblings(&CREDENTIAL).count() < 20, "An identity has at most 20 credentials.")?;
    let pair = ["properties.issuer", "properties.subject"];
    if draft.siblings(&CREDENTIAL).any(|it| pair.iter().all(|path| it.at(path) == own.at(path))) {
        return Err(conflict("Conflict", "The identity already has this issuer and subject."));
    }
    Ok(())
}

fn role_of(assignment: &Value) -> Option<&'static str> {
    let definition = Id::new(assignment.text("properties.roleDefinitionId"));
    let is_role =
        definition.type_name().eq_ignore_ascii_case("Microsoft.Authorization/roleDefinitions");
    let role =
        ROLES.iter().find(|(_, guid)| is_role && guid.eq_ignore_ascii_case(definition.name()));
    role.map(|(name, _)| *name)
}

fn check_assignment(draft: &mut Draft) -> Answer<()> {
    let own = &draft.document;
    let message = "The specified role definition does not exist.";
    require(role_of(own).is_some(), "RoleDefinitionDoesNotExist", message)?;
    draft.matching("properties.principalId", GUID)?;
    let principal = own.text("properties.principalId");
    let is_same = |other: &Value| {
        role_of(other) == role_of(own)
            && other.text("properties.principalId").eq_ignore_ascii_case(principal)
    };
    let is_used_elsewhere = (draft.store.of_kind(&ASSIGNMENT))
        .any(|it| it.id != *draft.id && it.id.name().eq_ignore_ascii_case(draft.id.name()));
    let message = "The principal, role and scope of an assignment cannot be updated.";
    let is_unchanged = !is_used_elsewhere && (draft.is_new() || is_same(draft.before));
    require(is_unchanged, "RoleAssignmentUpdateNotPermitted", message)?;
    if draft.siblings(&ASSIGNMENT).any(is_same) {
        return Err(conflict("RoleAssignmentExists", "The role assignment already exists."));
    }
    let principal_type = check_principal(draft, principal)?;

    let role = Id::new(own.text("properties.roleDefinitionId"));
    let definitions = "providers/Microsoft.Authorization/roleDefinitions";
    let role = format!("/subscriptions/{SUBSCRIPTION}/{definitions}/{}", role.name());
    draft.document.set("properties.roleDefinitionId", role);
    draft.document.set("properties.scope", draft.id.parent().to_string());
    draft.assign("properties.createdOn", jiff::Timestamp::now().to_string());
    draft.assign("properties.createdBy", OPERATOR);
    draft.default_properties(json!({"principalType": principal_type}));
    Ok(())
}

/// There is no directory, so an id that the sandbox did not create is accepted as a principal.
fn check_principal(draft: &Draft, principal: &str) -> Answer<&'static str> {
    let given = draft.document.text("properties.principalType");
    let holder = |kind, path| {
        draft.store.of_kind(kind).find(|it| it.document.text(path).eq_ignore_ascii_case(principal))
    };
    let made =
        holder(&IDENTITY, "properties.principalId").or(holder(&CLUSTER, "identity.principalId"));
    let lag = Duration::from_millis(draft.settings.read_lag_ms.into());
    let lag = if given.is_empty() { lag.max(REPLICATION) } else { lag };
    // An assignment requires the object id. A client id is never a principal.
    let is_client_id = holder(&IDENTITY, "properties.clientId").is_some()
        || principal == crate::azure::sign_in::CLIENT;
    let is_known = !is_client_id && made.is_none_or(|it| it.created.elapsed() >= lag);
    let message = format!("Principal {principal} does not exist in the directory {TENANT}.");
    require(is_known, "PrincipalNotFound", message)?;
    if made.is_none() && principal != OPERATOR {
        return Ok("Group");
    }
    let message = format!("Principal {principal} is a ServicePrincipal, not a {given}.");
    require(matches!(given, "" | "ServicePrincipal"), "UnmatchedPrincipalType", message)?;
    Ok("ServicePrincipal")
}

/// The roles that have come into effect for a principal on a resource.
pub fn roles_on(store: &Store, settings: &Settings, principal: &str, id: &Id) -> Vec<&'static str> {
    let lag = Duration::from_millis(settings.role_lag_ms.into());
    (store.of_kind(&ASSIGNMENT))
        .filter(|it| it.document.text("properties.principalId").eq_ignore_ascii_case(principal))
        .filter(|it| id.is_within(&it.id.parent()) && it.created.elapsed() >= lag)
        .filter_map(|it| role_of(&it.document))
        .collect()
}

/// The operator owns the subscription, and so needs no assignment.
pub fn acts_as(store: &Store, settings: &Settings, principal: &str, role: &str, id: &Id) -> bool {
    let roles = roles_on(store, settings, principal, id);
    principal == OPERATOR || roles.iter().any(|it| [role, "Owner", "Contributor"].contains(it))
}
