//! PostgreSQL flexible servers, with their firewall rules, parameters and databases.

use std::net::Ipv4Addr;

use serde_json::{Value, json};

use super::{Kind, Link, Place, Style, dns, kind, network};
use crate::azure::{
    catalog::{self, Cloud, Region},
    document::{Document, fits, is_among},
    draft::Draft,
    error::{Answer, ArmError, conflict, require, rule},
    id::Id,
    store::{HIDDEN, Store},
};

pub static KINDS: [&Kind; 4] = [&SERVER, &FIREWALL_RULE, &CONFIGURATION, &DATABASE];

const VERSIONS: &str = "11 12 13 14 15 16 17 18";
const STORAGE_GB: [i64; 12] = [32, 64, 128, 256, 512, 1024, 2048, 4095, 4096, 8192, 16384, 32767];
const TIERS: [(&str, &str, &[&str]); 3] = [
    ("Burstable", "B", &["1ms", "2s", "2ms", "4ms", "8ms"]),
    ("GeneralPurpose", "D", &["s_v3", "ds_v4", "ds_v5", "ads_v5"]),
    ("MemoryOptimized", "E", &["s_v3", "ds_v4", "ds_v5", "ads_v5"]),
];

const BUILT_IN_DATABASES: [&str; 3] = ["azure_maintenance", "azure_sys", "postgres"];

/// Name, default, and whether a change waits for a restart.
const PARAMETERS: [(&str, &str, bool); 16] = [
    ("azure.extensions", "", false),
    ("idle_in_transaction_session_timeout", "0", false),
    ("log_checkpoints", "on", false),
    ("log_connections", "on", false),
    ("log_min_duration_statement", "-1", false),
    ("log_statement", "none", false),
    ("maintenance_work_mem", "65536", false),
    ("max_connections", "859", true),
    ("max_locks_per_transaction", "64", true),
    ("max_prepared_transactions", "0", true),
    ("require_secure_transport", "on", false),
    ("shared_buffers", "262144", true),
    ("shared_preload_libraries", "pg_cron,pg_stat_statements", true),
    ("statement_timeout", "0", false),
    ("wal_level", "replica", true),
    ("work_mem", "4096", false),
];

const fn of_postgres(kind: Kind) -> Kind {
    Kind {
        versions: "2025-08-01",
        writing: Style::Accepted,
        deleting: Style::Polled,
        busy: (409, "ServerIsBusy"),
        has_state: false,
        ..kind
    }
}

pub static SERVER: Kind = Kind {
    names: "[a-z0-9][a-z0-9-]{1,61}[a-z0-9]",
    seconds: 300,
    is_patchable: true,
    lingers: true,
    fixed: &[
        "properties.administratorLogin",
        "properties.backup.geoRedundantBackup",
        "properties.network.delegatedSubnetResourceId",
    ],
    links: &[
        network::joins_subnet("properties.network.delegatedSubnetResourceId"),
        Link {
            path: "properties.network.privateDnsZoneArmResourceId",
            to: "Microsoft.Network/privateDnsZones",
            action: "Microsoft.Network/privateDnsZones/join/action",
            is_regional: false,
        },
    ],
    check: check_server,
    follow_up: add_built_ins,
    decorate: |_, server, view| {
        let state = match server.state {
            "Deleting" => "Dropping",
            "Updating" => "Updating",
            "Failed" | "Canceled" => "Disabled",
            _ => "Ready",
        };
        view.set("properties.state", state);
    },
    ..of_postgres(kind!("Microsoft.DBforPostgreSQL/flexibleServers"))
};

static FIREWALL_RULE: Kind = Kind {
    names: r"[a-zA-Z0-9][\w-]{0,79}",
    place: Place::Parent,
    locks_parent: true,
    check: check_firewall_rule,
    ..of_postgres(kind!("Microsoft.DBforPostgreSQL/flexibleServers/firewallRules"))
};

pub static CONFIGURATION: Kind = Kind {
    place: Place::Parent,
    locks_parent: true,
    is_patchable: true,
    check: check_parameter,
    ..of_postgres(kind!("Microsoft.DBforPostgreSQL/flexibleServers/configurations"))
};

static DATABASE: Kind = Kind {
    names: r"[a-zA-Z_][\w-]{0,62}",
    place: Place::Parent,
    locks_parent: true,
    fixed: &["properties.charset", "properties.collation"],
    check: |draft| {
        draft.default_properties(usual_encoding());
        Ok(())
    },
    ..of_postgres(kind!("Microsoft.DBforPostgreSQL/flexibleServers/databases"))
};

fn usual_encoding() -> Value {
    json!({"charset": "UTF8", "collation": "en_US.utf8"})
}

fn sizes(letter: &str, endings: &[&str]) -> Vec<String> {
    let counts: &[&str] = if letter == "B" { &[""] } else { &["2", "4", "8", "16", "32", "64"] };
    let named =
        |ending| counts.iter().map(move |count| format!("Standard_{letter}{count}{ending}"));
    endings.iter().flat_map(named).collect()
}

pub fn capabilities(region: &Region, is_restricted: bool) -> Value {
    let switch = |is_on| if is_on { "Enabled" } else { "Disabled" };
    let names = |names: Vec<String>| names.iter().map(|it| json!({"name": it})).collect::<Value>();
    let storage = STORAGE_GB.map(|size| json!({"storageSizeMb": size * 1024}));
    let editions = TIERS.map(|(tier, letter, endings)| {
        json!({
            "name": tier,
            "supportedServerSkus": names(sizes(letter, endings)),
            "supportedStorageEditions": [{"name": "ManagedDisk", "supportedStorageMb": storage}],
        })
    });
    json!({
        "name": "FlexibleServerCapabilities",
        "supportedFeatures": [{"name": "OfferRestricted", "status": switch(is_restricted)}],
        "zoneRedundantHaSupported": switch(!region.zones.is_empty()),
        "supportedServerEditions": editions,
        "supportedServerVersions": names(VERSIONS.split(' ').map(String::from).collect()),
    })
}

fn check_server(draft: &mut Draft) -> Answer<()> {
    let name = draft.id.name();
    if draft.is_new() && catalog::is_name_taken(draft.store, draft.settings, &SERVER, name) {
        return Err(conflict("ServerNameAlreadyExists", format!("The name {name} is in use.")));
    }
    let is_open = !draft.is_new() || !draft.settings.postgres_restricted;
    require(is_open, "LocationIsOfferRestricted", "The subscription may not use this location.")?;
    let (size, tier) = (draft.document.text("sku.name"), draft.document.text("sku.tier"));
    let mut offered = TIERS.iter().filter(|it| it.0 == tier).flat_map(|it| sizes(it.1, it.2));
    rule(offered.any(|it| it == size), format!("Tier '{tier}' has no size '{size}'."))?;
    draft.one_of("properties.version", VERSIONS)?;
    check_administrator(draft)?;

    let is_private = draft.document.has("properties.network.delegatedSubnetResourceId");
    draft.inherit("properties.storage.storageSizeGB");
    draft.assign("properties.availabilityZone", "2");
    draft.default_properties(json!({
        "storage": {"storageSizeGB": 128, "autoGrow": "Disabled", "type": "Premium_LRS"},
        "backup": {"backupRetentionDays": 7, "geoRedundantBackup": "Disabled"},
        "network": {"publicNetworkAccess": if is_private { "Disabled" } else { "Enabled" }},
        "highAvailability": {"mode": "Disabled"},
        "authConfig": {"activeDirectoryAuth": "Disabled", "passwordAuth": "Enabled"},
        "replicationRole": "Primary",
    }));
    draft.between("properties.backup.backupRetentionDays", 7..=35)?;
    draft.one_of("properties.backup.geoRedundantBackup", "Enabled Disabled")?;
    check_standby(draft)?;
    let storage = |server: &Value| server.number("properties.storage.storageSizeGB");
    let size = storage(&draft.document);
    rule(STORAGE_GB.contains(&size), format!("storageSizeGB must be one of {STORAGE_GB:?}."))?;
    rule(size >= storage(draft.before), "Storage cannot shrink.")?;
    let host = format!("{name}.{}", Cloud::of(draft.settings).postgres_suffix);
    if is_private {
        check_private_network(draft, &host)?;
    }
    draft.assign("properties.fullyQualifiedDomainName", host);
    Ok(())
}

fn check_standby(draft: &mut Draft) -> Answer<()> {
    const MODE: &str = "properties.highAvailability.mode";
    draft.one_of(MODE, "Disabled SameZone ZoneRedundant")?;
    let (present, mode) = (draft.before.text(MODE), draft.document.text(MODE));
    if mode == "Disabled" {
        draft
            .document
            .set("properties.highAvailability", json!({"mode": "Disabled", "state": "NotEnabled"}));
        return Ok(());
    }
    // The size that the server has now counts too, so both cannot change in one request.
    let is_burstable =
        [draft.before, &draft.document].iter().any(|it| it.text("sku.tier") == "Burstable");
    let message = "High availability not supported for burstable server.";
    require(!is_burstable, "HANotSupportedForBurstableSku", message)?;
    let message = format!(
        "Cannot switch Properties.HighAvailability.Mode directly from {present} to {mode}. \
         Please disable HA and then enable HA."
    );
    require(["", "Disabled", mode].contains(&present), "InvalidParameterValue", message)?;
    let region = catalog::region(draft.settings, draft.document.text("location"));
    let message =
        "Zone redundant high availability is not supported in a single availability zone region.";
    rule(mode == "SameZone" || region.is_some_and(|it| !it.zones.is_empty()), message)?;
    let zone = if mode == "SameZone" { "2" } else { "3" };
    draft.document.set("properties.highAvailability.standbyAvailabilityZone", zone);
    draft.document.set("properties.highAvailability.state", "Healthy");
    Ok(())
}

fn check_administrator(draft: &mut Draft) -> Answer<()> {
    const PASSWORD: &str = "properties.administratorLoginPassword";
    let login = draft.document.text("properties.administratorLogin");
    let reserved = "azure_superuser azure_pg_admin admin administrator root guest public";
    let is_free = !is_among(reserved, login) && !login.starts_with("pg_");
    rule(
        is_free && fits(r"[a-zA-Z]\w{0,62}", login),
        format!("The login '{login}' is not allowed."),
    )?;
    draft.inherit(HIDDEN);
    if draft.is_new() || draft.document.has(PASSWORD) {
        let password = draft.document.text(PASSWORD).to_owned();
        let classes = ["[a-z]", "[A-Z]", "[0-9]", "[^a-zA-Z0-9]"].into_iter();
        let used = classes.filter(|class| fits(&format!(".*{class}.*"), &password)).count();
        let message = "The password needs 8 to 128 characters, of three classes out of four.";
        rule(used >= 3 && (8..=128).contains(&password.chars().count()), message)?;
        draft.document.set(HIDDEN, password);
    }
    draft.document.set(PASSWORD, Value::Null);
    Ok(())
}

fn check_private_network(draft: &Draft, host: &str) -> Answer<()> {
    draft.one_of("properties.network.publicNetworkAccess", "Disabled")?;
    let subnet_id = Id::new(draft.document.text("properties.network.delegatedSubnetResourceId"));
    let subnet = draft.store.document(&subnet_id);
    let message = format!("{subnet_id} is not delegated to {}.", SERVER.name);
    rule(network::is_delegated_to(subnet, SERVER.name), message)?;
    rule(network::range_of(subnet)?.prefix_len() <= 28, "The subnet must be a /28 or larger.")?;
    let zone = Id::new(draft.document.text("properties.network.privateDnsZoneArmResourceId"));
    let suffix = format!(".{}", Cloud::of(draft.settings).postgres_suffix);
    let message = format!("The private DNS zone must end in {suffix}, and not be {host}.");
    rule(zone.name().ends_with(&suffix) && zone.name() != host, message)?;
    let is_linked = dns::is_linked(draft.store, &zone, &subnet_id.parent());
    let message = format!("The virtual network is not linked to {}.", zone.name());
    rule(is_linked, message)
}

fn check_firewall_rule(draft: &mut Draft) -> Answer<()> {
    let is_public = draft.parent().text("properties.network.publicNetworkAccess") == "Enabled";
    rule(is_public, "A server without public access has no firewall rules.")?;
    let address = |path| draft.document.text(path).parse::<Ipv4Addr>().ok();
    let range = address("properties.startIpAddress").zip(address("properties.endIpAddress"));
    rule(range.is_some_and(|(start, end)| start <= end), "The range of addresses is not valid.")
}

fn add_built_ins(store: &mut Store, server: &Id) -> Answer<()> {
    for name in BUILT_IN_DATABASES {
        let document = json!({"properties": usual_encoding()});
        store.provide(server, &server.child("databases", name), &DATABASE, document);
    }
    for (name, default, needs_restart) in PARAMETERS {
        let document = json!({"properties": {
            "value": default,
            "defaultValue": default,
            "source": "system-default",
            "isDynamicConfig": !needs_restart,
            "isConfigPendingRestart": false,
        }});
        store.provide(server, &server.child("configurations", name), &CONFIGURATION, document);
    }
    Ok(())
}

fn check_parameter(draft: &mut Draft) -> Answer<()> {
    if draft.is_new() {
        return Err(ArmError::not_served(format!("the parameter {}", draft.id.name())));
    }
    rule(draft.document.at("properties.value").is_string(), "The value must be a string.")?;
    draft.one_of("properties.source", "user-override system-default")?;
    let before = draft.before;
    let is_changed = draft.document.at("properties.value") != before.at("properties.value");
    let is_pending = before.flag("properties.isConfigPendingRestart")
        || (is_changed && !before.flag("properties.isDynamicConfig"));
    draft.document.set("properties.isConfigPendingRestart", is_pending);
    draft.document.fill(before.clone());
    Ok(())
}

pub fn restart(store: &mut Store, server: &Id) {
    for (name, ..) in PARAMETERS {
        if let Some(parameter) = store.get_mut(&server.child("configurations", name)) {
            parameter.document.set("properties.isConfigPendingRestart", false);
        }
    }
}
