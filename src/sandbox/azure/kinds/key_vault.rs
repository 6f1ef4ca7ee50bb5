//! Key vaults and their secrets as ARM has them, and what is left of a vault once it is deleted.

use serde_json::{Value, json};

use super::{Kind, Place, kind};
use crate::azure::{
    Exchange, catalog,
    document::{Document, GUID},
    draft::Draft,
    error::{Answer, ArmError, Reply, conflict, rule},
    id::Id,
    store::HIDDEN,
};

pub const API_VERSION: &str = "2025-05-01";

pub static KINDS: [&Kind; 2] = [&VAULT, &SECRET];

pub static VAULT: Kind = Kind {
    versions: API_VERSION,
    names: "[a-zA-Z][a-zA-Z0-9-]{1,22}[a-zA-Z0-9]",
    is_patchable: true,
    is_recoverable: true,
    fixed: &["properties.softDeleteRetentionInDays"],
    check: check_vault,
    ..kind!("Microsoft.KeyVault/vaults")
};

/// ARM can write one and describe it, but neither show its value nor delete it.
pub static SECRET: Kind = Kind {
    versions: API_VERSION,
    names: "[a-zA-Z0-9-]{1,127}",
    place: Place::Parent,
    has_state: false,
    check: add_version,
    ..kind!("Microsoft.KeyVault/vaults/secrets")
};

fn check_vault(draft: &mut Draft) -> Answer<()> {
    let name = draft.id.name();
    if draft.is_new() && draft.store.deleted(name).is_some() {
        let message = "A vault of this name is in the deleted state. Recover or purge it.";
        return Err(conflict("ConflictError", message));
    }
    if draft.is_new() && catalog::is_name_taken(draft.store, draft.settings, &VAULT, name) {
        return Err(conflict("VaultAlreadyExists", format!("The name {name} is in use.")));
    }
    rule(!name.contains("--"), "A vault's name has no two hyphens in a row.")?;
    draft.matching("properties.tenantId", GUID)?;
    draft.one_of("properties.sku.family", "A")?;
    draft.one_of("properties.sku.name", "standard premium")?;
    let is_listed = draft.document.at("properties.accessPolicies").is_array();
    rule(is_listed, "accessPolicies is required, even if it is empty.")?;
    draft.default_properties(json!({
        "enableRbacAuthorization": false,
        "enableSoftDelete": true,
        "softDeleteRetentionInDays": 90,
        "publicNetworkAccess": "Enabled",
    }));
    draft.between("properties.softDeleteRetentionInDays", 7..=90).map(drop)
}

fn add_version(draft: &mut Draft) -> Answer<()> {
    let value = draft.document.at("properties.value").clone();
    rule(value.is_string(), "A secret needs a value.")?;
    let version = uuid::Uuid::new_v4().simple().to_string();
    let uri = format!("{}secrets/{}", draft.parent().text("properties.vaultUri"), draft.id.name());
    draft.inherit(HIDDEN);
    draft.document.set(&format!("{HIDDEN}.{version}"), value);
    draft.document.set("properties.value", Value::Null);
    draft.document.set("properties.secretUriWithVersion", format!("{uri}/{version}"));
    draft.document.set("properties.secretUri", uri);
    draft.default_properties(json!({"attributes": {"enabled": true}}));
    Ok(())
}

impl Exchange<'_> {
    /// Gives a vault its address. Returns the reply if the body asks for a recovery instead.
    pub fn prepare_vault(&mut self, body: &mut Value) -> Answer<Option<Reply>> {
        let id = &self.request.id;
        if body.text("properties.createMode") != "recover" {
            let uri = format!("{}/vaults/{}/", self.request.origin, id.name());
            body.set("properties.vaultUri", uri);
            return Ok(None);
        }
        let is_same = self.state.store.deleted(id.name()).is_some_and(|it| it.id == *id);
        rule(is_same, "There is no deleted vault with this id.")?;
        self.state.store.recover(id);
        Reply::ok(self.state.store.render(self.existing(id)?)).map(Some)
    }

    pub fn deleted_vault(&mut self) -> Answer {
        let id = &self.request.id;
        let vault = self.state.store.deleted(id.name()).ok_or_else(|| not_deleted(id))?;
        let properties = json!({
            "vaultId": vault.id.to_string(),
            "location": vault.document.at("location"),
            "tags": vault.document.at("tags"),
        });
        Reply::ok(json!({"id": id.to_string(), "name": id.name(), "properties": properties}))
    }

    pub fn purge_vault(&mut self) -> Answer {
        let id = self.request.id.parent();
        let vault = self.state.store.deleted(id.name()).ok_or_else(|| not_deleted(&id))?.id.clone();
        self.state.store.purge(&vault);
        Reply::ok(Value::Null)
    }
}

fn not_deleted(id: &Id) -> ArmError {
    ArmError::new(404, "ResourceNotFound", format!("There is no deleted vault {}.", id.name()))
}
