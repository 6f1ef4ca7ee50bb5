//! Types for the replies that decisions depend on, so that a missing field is an error.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::engine::Fault;

pub(super) fn parse<'a, T: Deserialize<'a>>(reply: &'a Value) -> Result<T, Fault> {
    serde_path_to_error::deserialize(reply).map_err(|error| {
        Fault::permanent(format!("a reply from Azure has an unexpected form: {error}"))
            .advise("run the same command; if the error repeats, report it with the log")
    })
}

pub(super) fn parse_each<'a, T: Deserialize<'a>>(
    replies: impl IntoIterator<Item = &'a Value>,
) -> Result<Vec<T>, Fault> {
    replies.into_iter().map(parse).collect()
}

#[derive(Deserialize)]
pub(super) struct Resource {
    pub id: String,
}

#[derive(Deserialize)]
pub(super) struct OperationStatus {
    pub status: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Provider {
    pub registration_state: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Subscription {
    pub subscription_id: String,
    pub tenant_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct NameAvailability {
    pub name_available: bool,
    pub message: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Versions {
    pub values: Vec<Version>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Version {
    pub version: String,
    pub patch_versions: BTreeMap<String, IgnoredAny>,
    pub capabilities: VersionCapabilities,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct VersionCapabilities {
    pub support_plan: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Sku {
    pub name: String,
    pub family: String,
    pub capabilities: Vec<Capability>,
    pub location_info: Vec<Zones>,
    pub restrictions: Vec<Restriction>,
}

#[derive(Deserialize)]
pub(super) struct Capability {
    pub name: String,
    pub value: String,
}

#[derive(Default, Deserialize)]
pub(super) struct Zones {
    #[serde(default)]
    pub zones: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Restriction {
    pub r#type: String,
    #[serde(default)]
    pub restriction_info: Zones,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Usage {
    pub name: UsageName,
    pub current_value: u64,
    pub limit: u64,
}

#[derive(Deserialize)]
pub(super) struct UsageName {
    pub value: String,
}
