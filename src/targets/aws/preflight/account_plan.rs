//! Stops an account on the Free plan before it pays for a control plane that can get no nodes.

use crate::engine::Finding;
use crate::providers::aws::ec2::discovery::{self, InstanceType};
use crate::providers::aws::{Aws, account_plan};

const UPGRADE: &str = "upgrade the account to the Paid plan, under Billing in the AWS console";

/// One of a new pool's instance types.
pub struct PoolInstanceType<'a> {
    /// The answer that names it.
    pub key: String,
    pub name: &'a str,
    pub known: &'a InstanceType,
}

/// `fits` says which of the free-tier types the target could use instead.
pub async fn check(
    aws: &Aws,
    mut wanted: Vec<PoolInstanceType<'_>>,
    fits: fn(&str) -> bool,
) -> Vec<Finding> {
    wanted.retain(|it| !it.known.is_free_tier);
    wanted.dedup_by(|a, b| a.key == b.key);
    if wanted.is_empty() || !account_plan::is_free(aws).await.unwrap_or_default() {
        return Vec::new();
    }
    let mut usable = discovery::free_tier_types(aws).await.unwrap_or_default();
    usable.retain(|name| fits(name));
    let fix = match usable.is_empty() {
        true => format!("{UPGRADE}: no free-tier type here is large enough"),
        false => format!("use {}, or {UPGRADE}", usable.join(" or ")),
    };
    let refusal = |PoolInstanceType { key, name, .. }| {
        let message =
            format!("has {name}, which EC2 does not launch for an account on the Free plan");
        Finding::error(message, &fix).about(key)
    };
    wanted.into_iter().map(refusal).collect()
}
