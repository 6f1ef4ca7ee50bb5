//! The addresses that every target on AWS uses. They are stored in ownership tags, so they must not
//! change.

pub use crate::targets::addresses::*;

pub const DNS_ROLE: &str = "dns.role";
pub const S3_ENDPOINT: &str = "network.s3-endpoint";
pub const VPC: &str = "network.vpc";

/// `tier` is `public` or `private`, and `slot` counts the zones from 0.
pub fn subnet(tier: &str, slot: usize) -> String {
    format!("network.{tier}-subnet-{}", slot + 1)
}
