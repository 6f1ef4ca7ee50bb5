//! Container registries and their replicas.

use serde_json::json;

use super::{Kind, Style, kind};
use crate::azure::{
    catalog::{self, Cloud},
    document::Document,
    draft::Draft,
    error::{Answer, conflict, require, rule},
};

pub static KINDS: [&Kind; 2] = [&REGISTRY, &REPLICATION];

const fn of_registry(kind: Kind) -> Kind {
    Kind {
        versions: "2025-11-01",
        names: "[a-zA-Z0-9]{5,50}",
        writing: Style::Polled,
        deleting: Style::Located,
        seconds: 20,
        is_patchable: true,
        ..kind
    }
}

pub static REGISTRY: Kind =
    Kind { check: check_registry, ..of_registry(kind!("Microsoft.ContainerRegistry/registries")) };

static REPLICATION: Kind = Kind {
    check: check_replication,
    ..of_registry(kind!("Microsoft.ContainerRegistry/registries/replications"))
};

fn check_registry(draft: &mut Draft) -> Answer<()> {
    let name = draft.id.name();
    if draft.is_new() && catalog::is_name_taken(draft.store, draft.settings, &REGISTRY, name) {
        return Err(conflict("AlreadyInUse", format!("The registry name {name} is in use.")));
    }
    draft.one_of("sku.name", "Basic Standard Premium")?;
    let sku = draft.document.text("sku.name").to_owned();
    if sku == "Premium" {
        let open = json!({"defaultAction": "Allow", "ipRules": []});
        draft.default_properties(json!({"networkRuleSet": open}));
    } else {
        let has_rules = draft.document.has("properties.networkRuleSet")
            || draft.document.text("properties.publicNetworkAccess") == "Disabled";
        require(!has_rules, "NetworkRuleNotSupported", "Network rules need the Premium SKU.")?;
        let replicas = draft.store.children(draft.id, &REPLICATION);
        rule(replicas.is_empty(), "Remove the replications before leaving the Premium SKU.")?;
    }
    draft.document.set("sku.tier", sku);
    let suffix = Cloud::of(draft.settings).registry_suffix;
    draft.assign("properties.loginServer", format!("{}.{suffix}", name.to_lowercase()));
    draft.default_properties(json!({
        "adminUserEnabled": false,
        "anonymousPullEnabled": false,
        "dataEndpointEnabled": false,
        "encryption": {"status": "disabled"},
        "networkRuleBypassOptions": "AzureServices",
        "publicNetworkAccess": "Enabled",
        "roleAssignmentMode": "LegacyRegistryPermissions",
        "zoneRedundancy": "Disabled",
    }));
    Ok(())
}

fn check_replication(draft: &mut Draft) -> Answer<()> {
    let is_premium = draft.parent().text("sku.name") == "Premium";
    require(is_premium, "SkuNotSupported", "Replications need the Premium SKU.")?;
    let location = draft.document.at("location");
    let is_there = draft.parent().at("location") == location
        || draft.siblings(&REPLICATION).any(|other| other.at("location") == location);
    rule(!is_there, format!("The registry is already in {location}."))?;
    draft.default_properties(json!({"regionEndpointEnabled": true, "zoneRedundancy": "Disabled"}));
    Ok(())
}
