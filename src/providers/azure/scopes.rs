//! The scopes of role assignments: whether one exists, and the roles that can be assigned on it.

use serde_json::Value;

use super::client::{RESOURCES_VERSION, SUBSCRIPTIONS_VERSION};
use super::role_assignment::{self, DEFINITIONS};
use super::{Azure, Role, items, name_of, same, text};
use crate::engine::Fault;
use crate::json::texts;

pub struct RoleDefinition {
    pub name: String,
    pub is_built_in: bool,
    id: String,
}

impl RoleDefinition {
    /// `given` is a name in any letter case, an id, or a path that ends in one.
    pub fn is_called(&self, given: &str) -> bool {
        same(&self.name, given) || same(&self.id, name_of(given))
    }

    pub fn role(&self) -> Role {
        Role::with_id(&self.id)
    }
}

/// Empty if the scope does not exist.
pub async fn assignable_roles(azure: &Azure, scope: &str) -> Result<Vec<RoleDefinition>, Fault> {
    let all = azure.list(&format!("{scope}{DEFINITIONS}"), role_assignment::VERSION).await?;
    let describe = |it: &Value| RoleDefinition {
        name: text(it, "/properties/roleName").to_owned(),
        is_built_in: same(text(it, "/properties/type"), "BuiltInRole"),
        id: text(it, "/name").to_owned(),
    };
    Ok(all.iter().map(describe).collect())
}

/// `scope` is the id of a subscription, a resource group or a resource of any type.
pub async fn exists(azure: &Azure, scope: &str) -> Result<bool, Fault> {
    let lowered = scope.to_lowercase();
    let parts: Vec<&str> = lowered.split('/').collect();
    let version = match parts[..] {
        ["", "subscriptions", _] => Some(SUBSCRIPTIONS_VERSION.to_owned()),
        ["", "subscriptions", _, "resourcegroups", _] => Some(RESOURCES_VERSION.to_owned()),
        _ => api_version(azure, scope).await?,
    };
    let Some(version) = version else { return Ok(false) };
    match azure.get(scope, &version).await {
        Err(fault) if fault.has_code("SubscriptionNotFound") => Ok(false),
        found => Ok(found?.is_some()),
    }
}

/// The newest at which a resource can be read. None if Azure has no such type.
async fn api_version(azure: &Azure, id: &str) -> Result<Option<String>, Fault> {
    let Some((namespace, types)) = type_of(id) else { return Ok(None) };
    let path = azure.path(&format!("/providers/{namespace}"));
    let provider = azure.get(&path, RESOURCES_VERSION).await?.unwrap_or_default();
    let newest = |types: &[&str]| {
        let mut listed = items(&provider, "/resourceTypes").iter();
        let entry = listed.find(|it| same(text(it, "/resourceType"), &types.join("/")))?;
        let versions = texts(&entry["apiVersions"]);
        versions.max_by_key(|it| (!it.contains("preview"), *it)).map(str::to_owned)
    };
    // Providers leave out some child types, which have their parent's versions.
    Ok((1..=types.len()).rev().find_map(|depth| newest(&types[..depth])))
}

/// The provider's namespace, and the types from the outermost resource inwards.
fn type_of(id: &str) -> Option<(&str, Vec<&str>)> {
    let parts: Vec<&str> = id.split('/').skip(1).collect();
    let pairs: Vec<&[&str]> = parts.chunks(2).collect();
    let start =
        pairs.iter().rposition(|pair| matches!(pair, [key, _] if same(key, "providers")))?;
    let types = pairs[start + 1..].iter().map(|pair| pair[0]).collect();
    parts.len().is_multiple_of(2).then(|| (pairs[start][1], types))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_gives_the_type_of_its_innermost_provider() {
        let account = "/subscriptions/s/resourceGroups/providers/providers/Microsoft.Storage/storageAccounts/a";
        let container = format!("{account}/blobServices/default/containers/providers");
        let types = vec!["storageAccounts", "blobServices", "containers"];
        assert_eq!(type_of(&container), Some(("Microsoft.Storage", types)));
        assert_eq!(type_of(&format!("{account}/blobServices")), None);
        assert_eq!(type_of("/subscriptions/s/groups/g"), None);
    }
}
