//! The addresses that are used outside the blueprint too. Every address is stored in ownership
//! tags, so none may ever change.

pub use crate::targets::aws::addresses::*;

pub const CREATOR: &str = CREATOR_ENTRY;

pub const FLOW_LOG: &str = "network.flow-log";

pub fn addon(name: &str) -> String {
    format!("addons.{name}")
}

pub fn addon_role(name: &str, service_account: &str) -> String {
    format!("{}.{service_account}.role", addon(name))
}

/// `arn:aws:iam::111122223333:role/teams/Platform` gives `access.111122223333.role.Platform`.
pub fn access_entry(arn: &str) -> String {
    let mut parts = arn.splitn(6, ':').skip(4);
    let (account, resource) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let principal = match (resource.split_once('/'), resource.rsplit_once('/')) {
        // A comma is the one character of IAM's names that a tag cannot hold.
        (Some((kind, _)), Some((_, name))) => format!("{kind}.{}", name.replace(',', ":")),
        _ => resource.to_owned(),
    };
    format!("access.{account}.{principal}")
}
