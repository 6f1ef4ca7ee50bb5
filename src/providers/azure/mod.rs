//! Azure, through the REST API of its Resource Manager (ARM).

mod aks_tagged;
mod client;
mod cloud;
pub mod cluster_access;
pub mod data_at_risk;
mod database;
pub mod default_sign_in;
mod delegation;
pub mod discovery;
pub mod disks;
mod document;
mod fault;
pub mod key_vault;
pub mod offers;
mod operations;
mod ownership;
mod parameters;
pub mod passwords;
mod pool_replacement;
mod progress;
pub mod protection;
pub mod record;
#[cfg(test)]
mod recordings;
mod records;
mod registration;
mod registry_rules;
mod replies;
mod resource;
mod response;
mod risks;
mod role_assignment;
pub mod scopes;
pub mod search;
mod shared_lists;
mod sign_in;
pub mod types;
pub mod upgrades;
mod vault_reader;
mod workload_role;

use crate::engine::Service;
pub use crate::json::items;
pub use aks_tagged::AksTaggedResource;
pub use client::{Azure, Options};
pub use cloud::Cloud;
pub use database::{DATABASES_TAG, Database};
pub use ownership::{CLUSTER_ADDRESS, ClusterId, MAX_TAG_LENGTH, RECORD_OWNER_TAG};
pub use parameters::{FIRST_PARAMETERS_TAG, Parameters};
pub use records::{DnsRecords, RecordScope};
pub use registration::Registration;
pub use registry_rules::RegistryEgress;
pub use resource::Arm;
pub use role_assignment::{Role, RoleAssignment};
pub use sign_in::{KUBERNETES_SCOPE, SignIn, variable};
pub use types::ResourceType;
pub use vault_reader::VaultReader;
pub use workload_role::WorkloadRole;

const ARM: Service = Service::new("Azure", 12);

/// Azure does not preserve letter case in ids, names and states.
pub fn same(a: &str, b: &str) -> bool {
    a.eq_ignore_ascii_case(b)
}

/// Whether `id` is `parent` or lies below it.
pub fn is_under(id: &str, parent: &str) -> bool {
    format!("{}/", id.to_lowercase()).starts_with(&format!("{}/", parent.to_lowercase()))
}

pub fn name_of(id: &str) -> &str {
    id.rsplit('/').next().unwrap_or_default()
}

/// The id of the resource group that `id` lies in.
pub fn group_of(id: &str) -> &str {
    id.match_indices('/').nth(4).map_or(id, |(end, _)| &id[..end])
}

/// The id of the subscription that `id` lies in.
pub fn subscription_of(id: &str) -> &str {
    id.match_indices('/').nth(2).map_or(id, |(end, _)| &id[..end])
}

/// The string at a JSON pointer, or an empty one.
pub fn text<'a>(document: &'a serde_json::Value, pointer: &str) -> &'a str {
    document.pointer(pointer).and_then(serde_json::Value::as_str).unwrap_or_default()
}
