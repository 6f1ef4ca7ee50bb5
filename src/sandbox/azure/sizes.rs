//! VM sizes, and the vCPU quota that pools use in each family.

use serde_json::{Value, json};

use super::{
    catalog,
    document::Document,
    kinds::pool::{POOL, is_spot},
    store::Store,
};
use crate::settings::{Settings, matches_wildcard};

pub const REGIONAL_QUOTA: &str = "cores";
pub const SPOT_QUOTA: &str = "lowPriorityCores";
const USUAL: &[u32] = &[2, 4, 8, 16, 32, 48, 64];

/// The name with `#` for the vCPUs, the family, GB for each vCPU, and the vCPU counts.
pub const SERIES: [(&str, &str, u32, &[u32]); 17] = [
    ("B#s", "standardBSFamily", 2, &[2]),
    ("B#ms", "standardBSFamily", 4, &[2, 4, 8]),
    ("D#_v3", "standardDv3Family", 4, USUAL),
    ("D#s_v3", "standardDSv3Family", 4, USUAL),
    ("D#s_v4", "standardDSv4Family", 4, USUAL),
    ("D#_v5", "standardDv5Family", 4, USUAL),
    ("D#s_v5", "standardDSv5Family", 4, USUAL),
    ("D#ds_v5", "standardDDSv5Family", 4, USUAL),
    ("D#as_v5", "standardDASv5Family", 4, USUAL),
    ("D#ads_v5", "standardDADSv5Family", 4, USUAL),
    ("D#ps_v5", "standardDPSv5Family", 4, USUAL),
    ("D#s_v6", "StandardDsv6Family", 4, USUAL),
    ("E#s_v5", "standardESv5Family", 8, USUAL),
    ("E#ds_v5", "standardEDSv5Family", 8, USUAL),
    ("E#as_v5", "standardEASv5Family", 8, USUAL),
    ("F#s_v2", "standardFSv2Family", 2, USUAL),
    ("NC#as_T4_v3", "Standard NCASv3_T4 Family", 7, &[4, 8]),
];

pub struct Size {
    pub name: String,
    pub family: &'static str,
    pub cpus: u32,
    pub memory_gb: u32,
    pub is_arm: bool,
    pub has_local_disk: bool,
    pub encrypts_at_host: bool,
}

fn all() -> impl Iterator<Item = Size> {
    SERIES.into_iter().flat_map(|(pattern, family, memory, counts)| {
        counts.iter().map(move |&cpus| Size {
            name: format!("Standard_{}", pattern.replace('#', &cpus.to_string())),
            family,
            cpus,
            memory_gb: cpus * memory,
            is_arm: pattern.contains("#p"),
            has_local_disk: pattern.contains("ds_") || pattern.ends_with("s_v3"),
            encrypts_at_host: !pattern.contains("#_"),
        })
    })
}

pub fn find(name: &str) -> Option<Size> {
    all().find(|size| size.name.eq_ignore_ascii_case(name))
}

pub fn cpus_in_use(store: &Store, location: &str, quota: &str) -> i64 {
    let cpus = |pool: &Value| {
        let size = find(pool.text("properties.vmSize"))?;
        let counts = size.quotas(pool).contains(&quota);
        counts.then(|| i64::from(size.cpus) * pool.number("properties.count"))
    };
    (store.of_kind(&POOL))
        .filter(|pool| store.document(&pool.id.parent()).text("location") == location)
        .filter_map(|pool| cpus(&pool.document))
        .sum()
}

impl Size {
    /// Those that a pool of this size counts against.
    pub fn quotas(&self, pool: &Value) -> Vec<&'static str> {
        if is_spot(pool) { vec![SPOT_QUOTA] } else { vec![self.family, REGIONAL_QUOTA] }
    }

    pub fn is_restricted(&self, settings: &Settings) -> bool {
        settings.restricted_sizes.iter().any(|pattern| matches_wildcard(pattern, &self.name))
    }
}

pub fn skus(settings: &Settings, region: &catalog::Region) -> Vec<Value> {
    let locations = [region.name];
    let restriction = |kind: &str, info: Value| {
        let reason = "NotAvailableForSubscription";
        json!({"type": kind, "values": locations, "restrictionInfo": info, "reasonCode": reason})
    };
    let describe = |size: Size| {
        let mut restrictions = Vec::new();
        if size.is_restricted(settings) {
            restrictions.push(restriction("Location", json!({"locations": locations})));
        }
        if !settings.restricted_zones.is_empty() && !region.zones.is_empty() {
            let info = json!({"locations": locations, "zones": settings.restricted_zones});
            restrictions.push(restriction("Zone", info));
        }
        let word = |holds| if holds { "True" } else { "False" };
        let capabilities = [
            ("vCPUs", size.cpus.to_string()),
            ("MemoryGB", size.memory_gb.to_string()),
            ("CpuArchitectureType", if size.is_arm { "Arm64" } else { "x64" }.into()),
            ("EncryptionAtHostSupported", word(size.encrypts_at_host).into()),
            ("EphemeralOSDiskSupported", word(size.has_local_disk).into()),
        ];
        json!({
            "resourceType": "virtualMachines",
            "name": size.name,
            "tier": "Standard",
            "family": size.family,
            "locations": locations,
            "locationInfo": [{"location": region.name, "zones": region.zones}],
            "capabilities": capabilities.map(|(name, value)| json!({"name": name, "value": value})),
            "restrictions": restrictions,
        })
    };
    let disk = json!({"resourceType": "disks", "name": "Premium_LRS", "locations": locations});
    [disk].into_iter().chain(all().map(describe)).collect()
}
