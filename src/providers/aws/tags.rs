//! The ownership tags, and how the tags that keelup set are told from all others.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::ClusterId;
use super::cluster_id::digest;
use crate::engine::{Address, Owner};

const OWN_PREFIX: &str = "keelup:";
pub const CLUSTER_KEY: &str = "keelup:cluster";
const ADDRESS_KEY: &str = "keelup:address";
/// Holds a short digest of each other key that keelup set. Without it, a tag dropped from the
/// answers could not be told from one that a person or a policy added.
const MANAGED_KEY: &str = "keelup:managed-tags";
/// 42 of these fit in a tag's value.
const KEY_DIGEST_LENGTH: usize = 6;

/// The tags that keelup manages on one resource.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tags(BTreeMap<String, String>);

impl Tags {
    pub fn new<'a>(
        cluster_id: &ClusterId,
        address: &str,
        users: impl IntoIterator<Item = (&'a String, &'a String)>,
    ) -> Self {
        let users = users.into_iter().map(|(key, value)| (key.clone(), value.clone()));
        Self(users.collect()).with(CLUSTER_KEY, cluster_id.owner_tag()).with(ADDRESS_KEY, address)
    }

    /// Adds a tag, unless the user has set that key.
    pub fn with(mut self, key: &str, value: impl Into<String>) -> Self {
        self.0.entry(key.to_owned()).or_insert_with(|| value.into());
        self
    }

    /// Adds tags that win over the cluster's.
    pub fn with_own<'a>(mut self, own: impl IntoIterator<Item = (&'a String, &'a String)>) -> Self {
        self.0.extend(own.into_iter().map(|(key, value)| (key.clone(), value.clone())));
        self
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    pub(super) fn take(&mut self, key: &str) -> Option<String> {
        self.0.remove(key)
    }

    /// All but the ownership tags.
    pub(super) fn users(&self) -> impl Iterator<Item = (&str, &str)> {
        let users = self.0.iter().filter(|(key, _)| !key.starts_with(OWN_PREFIX));
        users.map(|(key, value)| (key.as_str(), value.as_str()))
    }

    pub(super) fn address(&self) -> &str {
        self.get(ADDRESS_KEY).unwrap_or_default()
    }

    /// Finds a resource's owner, and the tags that keelup manages, among all its tags.
    pub(super) fn read<'a>(
        cluster_id: &ClusterId,
        all: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> (Owner, Self) {
        let mut all: BTreeMap<&str, &str> = all.into_iter().collect();
        let managed = all.remove(MANAGED_KEY).unwrap_or_default().as_bytes();
        let owner = match (all.get(CLUSTER_KEY), all.get(ADDRESS_KEY)) {
            (Some(mark), Some(address)) if *mark == cluster_id.owner_tag() => {
                Owner::Keelup(Address::new(*address))
            }
            (Some(mark), None) if *mark == cluster_id.owner_tag() => Owner::Cluster,
            _ => Owner::Other,
        };
        all.retain(|key, _| {
            let wanted = digest(key, KEY_DIGEST_LENGTH);
            key.starts_with(OWN_PREFIX)
                || managed.chunks(KEY_DIGEST_LENGTH).any(|it| it == wanted.as_bytes())
        });
        (
            owner,
            Self(all.into_iter().map(|(key, value)| (key.to_owned(), value.to_owned())).collect()),
        )
    }

    pub(super) fn read_map(
        cluster_id: &ClusterId,
        all: Option<&HashMap<String, String>>,
    ) -> (Owner, Self) {
        Self::read(
            cluster_id,
            all.into_iter().flatten().map(|(key, value)| (key.as_str(), value.as_str())),
        )
    }

    /// What to send. The list of managed keys comes first, for APIs that take tags in batches.
    pub(super) fn to_write(&self) -> impl Iterator<Item = (String, String)> {
        let others = self.0.keys().filter(|key| !key.starts_with(OWN_PREFIX));
        let managed: String = others.map(|key| digest(key, KEY_DIGEST_LENGTH)).collect();
        [(MANAGED_KEY.to_owned(), managed)].into_iter().chain(self.0.clone())
    }

    /// The keys to remove. Do so before writing, which forgets that they were keelup's.
    pub(super) fn dropped_from(&self, found: &Self) -> Option<Vec<String>> {
        let dropped: Vec<String> =
            found.0.keys().filter(|key| !self.0.contains_key(*key)).cloned().collect();
        (!dropped.is_empty()).then_some(dropped)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cluster_id(region: &str) -> ClusterId {
        ClusterId {
            target: crate::answers::TargetKind::Eks,
            region: region.into(),
            name: "shop".into(),
            record_owner: None,
        }
    }

    /// These exact tags are on existing resources.
    const STORED: [(&str, &str); 5] = [
        ("keelup:cluster", "eks/us-east-1/shop"),
        ("keelup:address", "network.vpc"),
        ("keelup:managed-tags", "ca8b22"),
        ("team", "platform"),
        ("added-by-finance", "yes"),
    ];

    #[test]
    fn stored_tags_give_the_owner_and_leave_out_others_tags() {
        let cluster_id = cluster_id("us-east-1");
        let wanted = Tags::new(&cluster_id, "network.vpc", []).with("team", "platform");
        assert_eq!(
            Tags::read(&cluster_id, STORED),
            (Owner::Keelup(Address::new("network.vpc")), wanted)
        );
    }

    #[test]
    fn the_same_name_in_another_region_is_another_cluster() {
        assert_eq!(Tags::read(&cluster_id("eu-west-1"), STORED).0, Owner::Other);
    }
}
