//! Identifies a cluster's resources by their ownership tags, or by name if they cannot be tagged.

use indexmap::IndexMap;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::same;
use crate::engine::Address;

pub const CLUSTER_ADDRESS: &str = "cluster";
pub(super) const CLUSTER_TAG: &str = "keelup-cluster";
/// What holds the cluster's record has this instead, so that no inventory includes it.
pub(super) const RECORD_TAG: &str = "keelup-record";
const ADDRESS_TAG: &str = "keelup-address";
/// The keys of the tags that came from the answers, so that a dropped one can be removed.
const KEYS_TAG: &str = "keelup-tags";
/// external-dns's TXT owner id.
pub const RECORD_OWNER_TAG: &str = "keelup-dns-owner";
/// Azure's limit for a tag's value.
pub const MAX_TAG_LENGTH: usize = 256;

/// Identifies the cluster that resources belong to.
#[derive(Debug, Clone)]
pub struct ClusterId {
    pub name: String,
    pub location: String,
    /// external-dns's TXT owner id, if the answers set one.
    pub record_owner: Option<String>,
}

impl ClusterId {
    pub fn owner_tag(&self) -> String {
        format!("aks/{}/{}", self.location, self.name)
    }

    pub(super) fn from_owner_tag(value: &str) -> Option<Self> {
        let (location, name) = value.strip_prefix("aks/")?.split_once('/')?;
        Some(Self { name: name.to_owned(), location: location.to_owned(), record_owner: None })
    }

    /// The TXT owner id of a cluster that was created before there was a tag for it.
    pub(super) fn untagged_record_owner(&self) -> String {
        let usual = || format!("keelup-{}-{}", self.name, self.location);
        self.record_owner.clone().unwrap_or_else(usual)
    }

    /// A TXT owner id that is unique across targets and subscriptions.
    pub fn new_record_owner(&self, subscription: &str) -> String {
        format!("keelup-{}-aks-{}-{subscription}", self.name, self.location)
    }

    /// Eight characters that differ for each cluster and `salt`.
    pub fn digest(&self, salt: &str) -> String {
        hex::encode(&Sha256::digest(format!("{}/{salt}", self.owner_tag()))[..4])
    }

    /// A name that shows ownership, for a resource that cannot be tagged.
    pub fn owned_name(&self, key: &str) -> String {
        format!("keelup-{}-{key}", self.digest(""))
    }

    pub(super) fn key_in<'a>(&self, name: &'a str) -> Option<&'a str> {
        name.strip_prefix(&self.owned_name(""))
    }

    pub fn tags(&self, address: &str, given: &IndexMap<String, String>) -> Value {
        with_own_tags(given, &[(CLUSTER_TAG, &self.owner_tag()), (ADDRESS_TAG, address)])
    }

    pub(super) fn record_tags(&self, given: &IndexMap<String, String>) -> Value {
        with_own_tags(given, &[(RECORD_TAG, &self.owner_tag())])
    }

    pub(super) fn address_in(&self, tags: &Value) -> Option<Address> {
        let address = tag(tags, ADDRESS_TAG)?;
        (tag(tags, CLUSTER_TAG)? == self.owner_tag()).then(|| Address::new(address))
    }
}

fn with_own_tags(given: &IndexMap<String, String>, own: &[(&str, &str)]) -> Value {
    let mut keys: Vec<&str> = given.keys().map(String::as_str).collect();
    keys.sort_unstable();
    let mut tags = serde_json::json!(given);
    for (key, value) in own {
        tags[key] = (*value).into();
    }
    if !keys.is_empty() {
        tags[KEYS_TAG] = keys.join(",").into();
    }
    tags
}

pub(super) fn lacks_ownership_tag(tags: &Value) -> bool {
    tag(tags, CLUSTER_TAG).is_none()
}

pub(super) fn address_tag(tags: &Value) -> Option<&str> {
    tag(tags, ADDRESS_TAG)
}

pub(super) fn tag<'a>(tags: &'a Value, key: &str) -> Option<&'a str> {
    tags.as_object()?.iter().find(|(other, _)| same(other, key))?.1.as_str()
}

/// Those of the `found` tags that keelup sets now, or set earlier.
pub(super) fn managed_tags(found: &Value, wanted: &Value) -> Map<String, Value> {
    let earlier =
        tag(found, KEYS_TAG).into_iter().flat_map(|keys| keys.split(',').chain([KEYS_TAG]));
    let now: Vec<&str> =
        wanted.as_object().into_iter().flat_map(Map::keys).map(String::as_str).collect();
    let dropped = earlier.filter(|key| !now.iter().any(|it| same(it, key)));
    (now.iter().copied().chain(dropped))
        .filter_map(|key| Some((key.to_owned(), tag(found, key)?.into())))
        .collect()
}

/// The wanted tags, and all that others have added.
pub(super) fn merged_tags(found: &Value, wanted: &Value) -> Value {
    let managed = managed_tags(found, wanted);
    let mut tags = found.as_object().cloned().unwrap_or_default();
    tags.retain(|key, _| !managed.keys().any(|it| same(it, key)));
    tags.extend(wanted.as_object().cloned().unwrap_or_default());
    tags.into()
}
