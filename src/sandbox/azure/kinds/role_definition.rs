//! Role definitions: some built-in ones, and the custom ones that clients create.

use serde_json::{Value, json};

use super::{Kind, Place, kind};
use crate::azure::{
    Exchange,
    document::{Document, GUID},
    draft::Draft,
    error::{Answer, ArmError, Reply, rule},
    id::Id,
    store::Store,
};

const BUILT_IN: [(&str, &str); 21] = [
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
    ("Storage Blob Data Contributor", "ba92f5b4-2d11-453d-a403-e96b0029c9fe"),
    ("Storage Blob Data Reader", "2a2b9908-6ea1-4ae2-8e65-a410df84e7d1"),
    ("Azure Kubernetes Service Cluster User Role", "4abbcc35-e782-43d8-92c5-2d3f1bd2253f"),
    ("Azure Kubernetes Service Cluster Admin Role", "0ab0b1a8-8aac-4efd-b8c2-3ee1fb270be8"),
    ("Azure Kubernetes Service RBAC Cluster Admin", "b1ff04bb-8a4e-4dc4-8eb5-8693973ce19b"),
    ("Azure Kubernetes Service RBAC Admin", "3498e952-d568-435e-9b2c-8d77e338d7f7"),
    ("Azure Kubernetes Service RBAC Writer", "a7ffa36f-339b-4b5c-8bdf-e2c188b2c0eb"),
    ("Azure Kubernetes Service RBAC Reader", "7f6c6a51-bcf8-42ba-9220-52d62157d7db"),
    ("Role Based Access Control Administrator", "f58310d9-a9f6-439a-9e8d-f62e7b41a168"),
    ("User Access Administrator", "18d7d88d-d35e-4fb5-a5c3-7773c20a72d9"),
];

pub static DEFINITION: Kind = Kind {
    versions: "2022-04-01",
    names: GUID,
    place: Place::Parent,
    has_state: false,
    check,
    ..kind!("Microsoft.Authorization/roleDefinitions")
};

fn check(draft: &mut Draft) -> Answer<()> {
    let own = draft.document.at("properties");
    let is_whole = ["roleName", "permissions", "assignableScopes"].iter().all(|it| own.has(it));
    rule(is_whole, "A role needs roleName, permissions and assignableScopes.")?;
    rule(built_in_name(draft.id).is_none(), "A built-in role cannot be changed.")?;
    draft.document.set("properties.type", "CustomRole");
    Ok(())
}

pub fn built_in_name(definition: &Id) -> Option<&'static str> {
    let role = BUILT_IN.iter().find(|(_, guid)| guid.eq_ignore_ascii_case(definition.name()));
    role.map(|(name, _)| *name)
}

/// How a subscription refers to a role, wherever that was defined.
pub fn id_within(scope: &Id, guid: &str) -> String {
    let subscription = scope.subscription().unwrap_or_default();
    format!("/subscriptions/{subscription}/providers/{}/{guid}", DEFINITION.name)
}

/// The built-in roles, and the custom ones whose assignable scopes include `scope`.
pub fn assignable_at(store: &Store, scope: &Id) -> Vec<Value> {
    let built_in = BUILT_IN.map(|(name, guid)| {
        (guid, json!({"roleName": name, "type": "BuiltInRole", "assignableScopes": ["/"]}))
    });
    let custom = (store.of_kind(&DEFINITION))
        .map(|it| (it.id.name(), it.document.at("properties").clone()))
        .filter(|(_, role)| {
            role.texts("assignableScopes").iter().any(|it| scope.is_within(&Id::new(it)))
        });
    let describe = |(guid, properties)| {
        let id = id_within(scope, guid);
        json!({"id": id, "name": guid, "type": DEFINITION.name, "properties": properties})
    };
    built_in.into_iter().chain(custom).map(describe).collect()
}

impl Exchange<'_> {
    /// One definition, or the list of them.
    pub fn read_definitions(&self) -> Answer {
        let (request, guid) = (self.request, self.request.id.name());
        let mut all = assignable_at(&self.state.store, &request.id.parent());
        if guid.is_empty() {
            let name = request.filter("roleName");
            all.retain(|it| name.is_none_or(|name| name == it.text("properties.roleName")));
            return request.page(&self.settings, all);
        }
        let found = all.into_iter().find(|it| it.text("name").eq_ignore_ascii_case(guid));
        Reply::ok(found.ok_or_else(|| {
            let message = format!("The specified role definition with ID '{guid}' does not exist.");
            ArmError::new(404, "RoleDefinitionDoesNotExist", message)
        })?)
    }
}
