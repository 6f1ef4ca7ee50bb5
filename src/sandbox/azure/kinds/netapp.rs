//! Azure NetApp Files: accounts, capacity pools and volumes.

use serde_json::json;

use super::{Kind, Style, kind, network};
use crate::azure::{
    document::Document,
    draft::Draft,
    error::{Answer, rule},
    id::Id,
};

pub static KINDS: [&Kind; 3] = [&ACCOUNT, &CAPACITY_POOL, &VOLUME];

const GIB: i64 = 1 << 30;
const TIB: i64 = 1 << 40;

const fn of_netapp(kind: Kind) -> Kind {
    Kind {
        versions: "2026-05-01",
        writing: Style::Polled,
        deleting: Style::Polled,
        seconds: 30,
        busy: (409, "Conflict"),
        etag: Some("etag"),
        is_patchable: true,
        ..kind
    }
}

static ACCOUNT: Kind = Kind {
    names: r"[a-zA-Z0-9][\w-]{0,127}",
    ..of_netapp(kind!("Microsoft.NetApp/netAppAccounts"))
};

static CAPACITY_POOL: Kind = Kind {
    names: r"[a-zA-Z0-9][\w-]{0,63}",
    fixed: &["properties.serviceLevel"],
    holds_parent: true,
    lingers: true,
    check: check_pool,
    ..of_netapp(kind!("Microsoft.NetApp/netAppAccounts/capacityPools"))
};

static VOLUME: Kind = Kind {
    names: r"[a-zA-Z][\w-]{0,63}",
    seconds: 240,
    fixed: &["properties.creationToken", "properties.subnetId"],
    links: &[network::joins_subnet("properties.subnetId")],
    holds_parent: true,
    lingers: true,
    check: check_volume,
    ..of_netapp(kind!("Microsoft.NetApp/netAppAccounts/capacityPools/volumes"))
};

fn check_region(draft: &Draft) -> Answer<()> {
    let is_with_parent = draft.document.at("location") == draft.parent().at("location");
    rule(is_with_parent, "The location must be that of the parent.")
}

fn check_pool(draft: &mut Draft) -> Answer<()> {
    check_region(draft)?;
    draft.one_of("properties.serviceLevel", "Standard Premium Ultra StandardZRS Flexible")?;
    let size = draft.between("properties.size", TIB..=2048 * TIB)?;
    rule(size % TIB == 0, "The size must be whole TiB, in bytes.")?;
    let volumes = draft.store.children(draft.id, &VOLUME).into_iter();
    let used: i64 = volumes.map(|it| it.document.number("properties.usageThreshold")).sum();
    rule(used <= size, "The pool would be smaller than its volumes.")?;
    draft.assign_guid("properties.poolId");
    draft.default_properties(json!({"qosType": "Auto", "coolAccess": false}));
    Ok(())
}

fn check_volume(draft: &mut Draft) -> Answer<()> {
    check_region(draft)?;
    let pool = draft.parent().at("properties").clone();
    draft.default_properties(json!({
        "serviceLevel": pool.at("serviceLevel"),
        "networkFeatures": "Basic",
        "protocolTypes": ["NFSv3"],
        "securityStyle": "unix",
    }));
    draft.matching("properties.creationToken", "[a-zA-Z][a-zA-Z0-9-]{0,79}")?;
    draft.one_of("properties.serviceLevel", pool.text("serviceLevel"))?;
    let size = draft.between("properties.usageThreshold", 50 * GIB..=100 * TIB)?;
    let others: i64 =
        draft.siblings(&VOLUME).map(|it| it.number("properties.usageThreshold")).sum();
    rule(size + others <= pool.number("size"), "The pool has no room for the volume.")?;
    let own = draft.document.at("properties");
    let is_too_small = own.text("networkFeatures") == "Basic" && pool.number("size") < 4 * TIB;
    rule(!is_too_small, "Basic network features need a pool of 4 TiB or more.")?;
    for export in own.items("exportPolicy.rules") {
        rule(export.at("allowedClients").is_string(), "allowedClients must be one string.")?;
        let is_offered = !export.flag("nfsv41") || own.texts("protocolTypes").contains(&"NFSv4.1");
        rule(is_offered, "An export rule names a protocol that the volume lacks.")?;
    }
    let subnet = draft.store.document(&Id::new(own.text("subnetId")));
    let is_delegated = network::is_delegated_to(subnet, "Microsoft.NetApp/volumes");
    rule(is_delegated, "The subnet must be delegated to Microsoft.NetApp/volumes.")?;
    // Azure reserves the first four addresses of a subnet.
    let address = network::range_of(subnet)?.hosts().nth(3);
    draft.assign("properties.mountTargets", json!([{"ipAddress": address}]));
    draft.assign_guid("properties.fileSystemId");
    Ok(())
}
