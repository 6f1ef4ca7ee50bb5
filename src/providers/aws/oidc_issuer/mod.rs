//! An OIDC issuer in the user's own account: a signing key, and a bucket that publishes it.

mod bucket;
mod key;

use super::{ClusterId, Partition, digest};
pub use bucket::IssuerBucket;
pub use key::SigningKey;

/// A bucket cannot be tagged at creation, so its name and its account identify the owner. Existing
/// clusters are found by this name, so it must never change.
pub fn bucket_name(cluster_id: &ClusterId, account: &str) -> String {
    format!("keelup-oidc-{}", digest(&format!("{account}/{}", cluster_id.owner_tag()), 20))
}

/// The issuer's URL without its scheme.
pub fn issuer(cluster_id: &ClusterId, account: &str) -> String {
    let suffix = Partition::of_region(&cluster_id.region).dns_suffix;
    format!("{}.s3.{}.{suffix}", bucket_name(cluster_id, account), cluster_id.region)
}
