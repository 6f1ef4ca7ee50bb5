//! Managed identities, their federated credentials, and role assignments.

use std::time::Duration;

use serde_json::{Value, json};

use super::{
    Kind, Place,
    cluster::CLUSTER,
    kind,
    role_definition::{self, DEFINITION},
};
use crate::{
    azure::{
        document::{Document, GUID},
        draft::Draft,
        error::{Answer, conflict, require, rule},
        id::Id,
        sign_in::{OPERATOR, TENANT},
        store::Store,
    },
    settings::Settings,
};

pub static KINDS: [&Kind; 3] = [&IDENTITY, &CREDENTIAL, &ASSIGNMENT];

/// How long a new identity stays unknown to an assignment that does not give its type.
const REPLICATION: Duration = Duration::from_secs(60);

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

fn role_of(assignment: &Value) -> Id {
    Id::new(assignment.text("properties.roleDefinitionId"))
}

fn check_assignment(draft: &mut Draft) -> Answer<()> {
    let (own, scope) = (&draft.document, draft.id.parent());
    let role = role_of(own);
    let is_role = |guid: &str| guid.eq_ignore_ascii_case(role.name());
    let exists = role.type_name().eq_ignore_ascii_case(DEFINITION.name)
        && role_definition::assignable_at(draft.store, &scope)
            .iter()
            .any(|it| is_role(it.text("name")));
    require(exists, "RoleDefinitionDoesNotExist", "The specified role definition does not exist.")?;
    draft.matching("properties.principalId", GUID)?;
    let principal = own.text("properties.principalId");
    let is_same = |other: &Value| {
        is_role(role_of(other).name())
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

    let definition = role_definition::id_within(&scope, role.name());
    draft.document.set("properties.roleDefinitionId", definition);
    draft.document.set("properties.scope", scope.to_string());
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

/// The built-in roles that have come into effect for a principal on a resource.
pub fn roles_on(store: &Store, settings: &Settings, principal: &str, id: &Id) -> Vec<&'static str> {
    let lag = Duration::from_millis(settings.role_lag_ms.into());
    (store.of_kind(&ASSIGNMENT))
        .filter(|it| it.document.text("properties.principalId").eq_ignore_ascii_case(principal))
        .filter(|it| id.is_within(&it.id.parent()) && it.created.elapsed() >= lag)
        .filter_map(|it| role_definition::built_in_name(&role_of(&it.document)))
        .collect()
}

/// The operator owns the subscription, and so needs no assignment.
pub fn acts_as(store: &Store, settings: &Settings, principal: &str, role: &str, id: &Id) -> bool {
    let roles = roles_on(store, settings, principal, id);
    principal == OPERATOR || roles.iter().any(|it| [role, "Owner", "Contributor"].contains(it))
}
