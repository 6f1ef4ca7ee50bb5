//! The Azure clouds, regions, quotas and names that are available to the subscription.

use serde::{Deserialize, Serialize};

use super::{document::Document, kinds::Kind, sizes, store::Store};
use crate::settings::Settings;

pub const NETWORKS: &str = "VirtualNetworks";
pub const ADDRESSES: &str = "PublicIPAddresses";

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CloudName {
    Public,
    UsGovernment,
    China,
}

pub struct Cloud {
    pub name: &'static str,
    /// The audiences of an ARM token, besides the emulator's own address.
    pub audiences: [&'static str; 2],
    pub postgres_suffix: &'static str,
    pub registry_suffix: &'static str,
    pub vault_audience: &'static str,
    pub regions: &'static [Region],
}

pub struct Region {
    pub name: &'static str,
    pub display_name: &'static str,
    pub zones: &'static [&'static str],
}

const fn zoned(name: &'static str, display_name: &'static str) -> Region {
    Region { name, display_name, zones: &["1", "2", "3"] }
}

const fn zoneless(name: &'static str, display_name: &'static str) -> Region {
    Region { name, display_name, zones: &[] }
}

const PUBLIC: Cloud = Cloud {
    name: "AzureCloud",
    audiences: ["https://management.core.windows.net/", "https://management.azure.com/"],
    postgres_suffix: "postgres.database.azure.com",
    registry_suffix: "azurecr.io",
    vault_audience: "https://vault.azure.net",
    regions: &[
        zoned("eastus", "East US"),
        zoned("eastus2", "East US 2"),
        zoned("centralus", "Central US"),
        zoneless("westus", "West US"),
        zoned("westus2", "West US 2"),
        zoned("westus3", "West US 3"),
        zoned("canadacentral", "Canada Central"),
        zoned("northeurope", "North Europe"),
        zoned("westeurope", "West Europe"),
        zoned("uksouth", "UK South"),
        zoned("swedencentral", "Sweden Central"),
        zoned("germanywestcentral", "Germany West Central"),
        zoned("southeastasia", "Southeast Asia"),
        zoned("japaneast", "Japan East"),
        zoned("australiaeast", "Australia East"),
    ],
};

const US_GOVERNMENT: Cloud = Cloud {
    name: "AzureUSGovernment",
    audiences: [
        "https://management.core.usgovcloudapi.net/",
        "https://management.usgovcloudapi.net/",
    ],
    postgres_suffix: "postgres.database.usgovcloudapi.net",
    registry_suffix: "azurecr.us",
    vault_audience: "https://vault.usgovcloudapi.net",
    regions: &[zoned("usgovvirginia", "USGov Virginia"), zoneless("usgovtexas", "USGov Texas")],
};

const CHINA: Cloud = Cloud {
    name: "AzureChinaCloud",
    audiences: [
        "https://management.core.chinacloudapi.cn/",
        "https://management.chinacloudapi.cn/",
    ],
    postgres_suffix: "postgres.database.chinacloudapi.cn",
    registry_suffix: "azurecr.cn",
    vault_audience: "https://vault.azure.cn",
    regions: &[zoned("chinanorth3", "China North 3"), zoneless("chinaeast2", "China East 2")],
};

impl Cloud {
    pub fn of(settings: &Settings) -> &'static Self {
        match settings.azure_cloud {
            CloudName::Public => &PUBLIC,
            CloudName::UsGovernment => &US_GOVERNMENT,
            CloudName::China => &CHINA,
        }
    }
}

pub fn region(settings: &Settings, name: &str) -> Option<&'static Region> {
    Cloud::of(settings).regions.iter().find(|region| region.name.eq_ignore_ascii_case(name))
}

pub fn open_zones(settings: &Settings, location: &str) -> Vec<&'static str> {
    let zones = region(settings, location).into_iter().flat_map(|region| region.zones).copied();
    zones.filter(|zone| !settings.restricted_zones.iter().any(|it| it == zone)).collect()
}

pub fn initial_quotas() -> impl Iterator<Item = (String, f64)> {
    let families = sizes::SERIES.map(|(_, family, ..)| (family, 350.0));
    let others = [
        (sizes::REGIONAL_QUOTA, 700.0),
        (sizes::SPOT_QUOTA, 100.0),
        (NETWORKS, 1000.0),
        (ADDRESSES, 100.0),
    ];
    families.into_iter().chain(others).map(|(name, limit)| (name.to_owned(), limit))
}

pub fn limit(settings: &Settings, quota: &str) -> i64 {
    // No more than the API's own type holds, so that sums of limits cannot overflow.
    settings.quotas.get(quota).map_or(0, |limit| i64::from(*limit as i32))
}

pub fn count_in(store: &Store, kind: &'static Kind, location: &str) -> i64 {
    store.of_kind(kind).map(|it| i64::from(it.document.text("location") == location)).sum()
}

/// For the kinds whose names are unique over all of Azure.
pub fn is_name_taken(store: &Store, settings: &Settings, kind: &'static Kind, name: &str) -> bool {
    let others = settings.taken_names.iter().map(String::as_str);
    let deleted = store.deleted(name).filter(|it| it.kind == kind);
    let own = store.of_kind(kind).chain(deleted).map(|it| it.id.name());
    own.chain(others).any(|it| it.eq_ignore_ascii_case(name))
}
