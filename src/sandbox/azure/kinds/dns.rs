//! Public and private DNS zones. The two spell their records' fields differently.

use serde_json::{Value, json};

use super::{Kind, Link, Place, Style, kind};
use crate::azure::{
    document::Document,
    draft::Draft,
    error::{Answer, conflict, require},
    id::Id,
    store::{Resource, Store},
};

pub static KINDS: [&Kind; 3] = [&PUBLIC_ZONE, &PRIVATE_ZONE, &NETWORK_LINK];

const DOMAIN: &str = r"[\w-]{1,63}(\.[\w-]{1,63}){1,33}";
const PUBLIC_VERSION: &str = "2018-05-01";
const PRIVATE_VERSION: &str = "2024-06-01";

const fn of_dns(versions: &'static str, kind: Kind) -> Kind {
    Kind { versions, place: Place::Global, etag: Some("etag"), honours_conditions: true, ..kind }
}

static PUBLIC_ZONE: Kind = Kind {
    names: DOMAIN,
    deleting: Style::Polled,
    has_state: false,
    check: |draft| {
        draft.default_properties(json!({"zoneType": "Public", "maxNumberOfRecordSets": 10000}));
        let number = fastrand::u8(1..40);
        let servers = [1, 2, 3, 4].map(|it| format!("ns{it}-{number:02}.azure-dns.invalid."));
        draft.assign("properties.nameServers", json!(servers));
        draft.one_of("properties.zoneType", "Public")
    },
    follow_up: add_apex,
    decorate: count_records,
    ..of_dns(PUBLIC_VERSION, kind!("Microsoft.Network/dnsZones"))
};

static PRIVATE_ZONE: Kind = Kind {
    names: DOMAIN,
    writing: Style::Accepted,
    deleting: Style::Polled,
    seconds: 30,
    busy: (409, "Conflict"),
    follow_up: add_apex,
    decorate: count_records,
    ..of_dns(PRIVATE_VERSION, kind!("Microsoft.Network/privateDnsZones"))
};

pub static NETWORK_LINK: Kind = Kind {
    writing: Style::Accepted,
    deleting: Style::Polled,
    seconds: 30,
    busy: (409, "Conflict"),
    fixed: &["properties.virtualNetwork.id"],
    links: &[Link {
        path: "properties.virtualNetwork.id",
        to: "Microsoft.Network/virtualNetworks",
        action: "Microsoft.Network/virtualNetworks/join/action",
        is_regional: false,
    }],
    holds_parent: true,
    lingers: true,
    check: check_link,
    ..of_dns(PRIVATE_VERSION, kind!("Microsoft.Network/privateDnsZones/virtualNetworkLinks"))
};

macro_rules! record_sets {
    ($($version:ident $zone:literal: $($record:literal)+;)+) => {[$($(Kind {
        names: r"@|(\*|[\w-]{1,63})(\.[\w-]{1,63})*",
        place: Place::Parent,
        has_state: false,
        is_patchable: true,
        check: check_record_set,
        ..of_dns($version, kind!(concat!("Microsoft.Network/", $zone, "/", $record)))
    },)+)+]};
}

pub static RECORD_SETS: [Kind; 14] = record_sets! {
    PUBLIC_VERSION "dnsZones": "A" "AAAA" "CAA" "CNAME" "MX" "NS" "SOA" "TXT";
    PRIVATE_VERSION "privateDnsZones": "A" "AAAA" "CNAME" "MX" "SOA" "TXT";
};

pub fn record_sets<'a>(store: &'a Store, zone: &Id) -> Vec<&'a Resource> {
    store.all().filter(|it| RECORD_SETS.contains(it.kind) && it.id.parent() == *zone).collect()
}

pub fn is_linked(store: &Store, zone: &Id, network: &Id) -> bool {
    let mut links = store.children(zone, &NETWORK_LINK).into_iter();
    links.any(|it| Id::new(it.document.text("properties.virtualNetwork.id")) == *network)
}

fn is_public(zone: &Id) -> bool {
    zone.type_name().eq_ignore_ascii_case(PUBLIC_ZONE.name)
}

fn record_type(id: &Id) -> String {
    id.type_name().rsplit('/').next().unwrap_or_default().to_uppercase()
}

fn check_link(draft: &mut Draft) -> Answer<()> {
    let network = |link: &Value| Id::new(link.text("properties.virtualNetwork.id"));
    let is_whole = draft.document.has("properties.virtualNetwork.id")
        && draft.document.at("properties.registrationEnabled").is_boolean();
    require(is_whole, "BadRequest", "A link needs virtualNetwork.id and registrationEnabled.")?;
    if draft.siblings(&NETWORK_LINK).any(|other| network(other) == network(&draft.document)) {
        return Err(conflict("Conflict", "The zone is already linked to this virtual network."));
    }
    draft.assign("properties.virtualNetworkLinkState", "Completed");
    Ok(())
}

fn check_record_set(draft: &mut Draft) -> Answer<()> {
    let (zone, name, kind) = (draft.id.parent(), draft.id.name(), record_type(draft.id));
    let (ttl, prefix) =
        if is_public(&zone) { ("TTL", kind.clone()) } else { ("ttl", kind.to_lowercase()) };
    let is_single = matches!(kind.as_str(), "CNAME" | "SOA");
    let prefix = if kind == "CAA" { "caa" } else { &prefix };
    let records = format!("{prefix}Record{}", if is_single { "" } else { "s" });
    for (field, _) in draft.document.entries("properties") {
        let is_known = [ttl, &records, "metadata", "fqdn", "targetResource"].contains(&&**field);
        require(is_known, "BadRequest", format!("A {kind} record set has no field '{field}'."))?;
    }
    draft.between(&format!("properties.{ttl}"), 1..=i32::MAX.into())?;
    let clashes = record_sets(draft.store, &zone).into_iter().any(|other| {
        let is_beside = other.id != *draft.id && other.id.name().eq_ignore_ascii_case(name);
        is_beside && (kind == "CNAME" || record_type(&other.id) == "CNAME")
    });
    if clashes {
        return Err(conflict("Conflict", format!("A CNAME cannot share the name '{name}'.")));
    }
    let host = if name == "@" { String::new() } else { format!("{name}.") };
    draft.document.set("properties.fqdn", format!("{host}{}.", zone.name()));
    Ok(())
}

fn add_apex(store: &mut Store, zone: &Id) -> Answer<()> {
    let servers = store.document(zone).texts("properties.nameServers").into_iter();
    let servers: Vec<Value> = servers.map(|name| json!({"nsdname": name})).collect();
    let start = json!({"host": "azure-dns.invalid.", "serialNumber": 1});
    let sets = match is_public(zone) {
        true => vec![
            ("NS", json!({"TTL": 172800, "NSRecords": servers})),
            ("SOA", json!({"TTL": 3600, "SOARecord": start})),
        ],
        false => vec![("SOA", json!({"ttl": 3600, "soaRecord": start}))],
    };
    for (record, mut properties) in sets {
        let id = zone.child(record, "@");
        properties.set("fqdn", format!("{}.", zone.name()));
        if let Some(kind) = super::named(id.type_name()) {
            store.provide(zone, &id, kind, json!({"properties": properties}));
        }
    }
    Ok(())
}

fn count_records(store: &Store, zone: &Resource, view: &mut Value) {
    view.set("properties.numberOfRecordSets", record_sets(store, &zone.id).len());
}
