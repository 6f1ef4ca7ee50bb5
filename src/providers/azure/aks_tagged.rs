//! The public IP address and the route table that keelup creates and hands to AKS.
//!
//! Azure's documentation says that AKS overwrites their tags with the cluster's, and removes those
//! when the cluster is deleted. So these resources are also recognised by id.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;

use super::ownership::lacks_ownership_tag;
use super::{CLUSTER_ADDRESS, ClusterId, same, text};
use crate::engine::Address;

pub struct AksTaggedResource {
    id: String,
    address: Address,
    /// It is in a group that keelup created for the cluster, or this run has seen the cluster's
    /// tags on it.
    is_own: AtomicBool,
}

impl AksTaggedResource {
    pub fn new(id: String, address: &str, is_in_own_group: bool) -> Self {
        Self { id, address: Address::new(address), is_own: is_in_own_group.into() }
    }

    /// The address of `resource`, if it is this one and has lost its own tags.
    pub(super) fn address_if_retagged(
        &self,
        cluster_id: &ClusterId,
        resource: &Value,
    ) -> Option<Address> {
        if !same(&self.id, text(resource, "/id")) {
            return None;
        }
        let tags = &resource["tags"];
        let has_clusters_tags =
            cluster_id.address_in(tags).is_some_and(|it| it.as_str() == CLUSTER_ADDRESS);
        let was_own = self.is_own.fetch_or(has_clusters_tags, Ordering::Relaxed);
        (has_clusters_tags || (was_own && lacks_ownership_tag(tags))).then(|| self.address.clone())
    }
}

/// The cluster's tags are not drift: they include the user's, and AKS would only put them back.
pub(super) fn ignore_cluster_tags(found: &mut Value, wanted: &Value) {
    if super::ownership::address_tag(&found["tags"]) == Some(CLUSTER_ADDRESS) {
        found["tags"] = wanted["tags"].clone();
    }
}
