//! What runs in the cluster, on any target. Each add-on has its manifests, its installation and
//! its checks in one module, and [`Addons`] lists them.

pub mod addresses;
mod all;
pub mod autoscaler;
mod build_info;
mod catalog;
pub mod checks;
mod delegation;
pub mod device_plugins;
mod egress_proxy;
mod external_dns;
mod facts;
pub mod gitops;
pub mod ingress;
mod installer;
pub mod issuer;
mod manifest;
mod manifests;
pub mod notes;
mod parts;
mod pins;
mod platform;
mod pods;
mod pruning;
mod releases;
pub mod router;
mod running;
pub mod sign_in;
pub mod static_account;
pub mod storage_class;
pub mod tls;
pub mod workloads;

pub use all::Addons;
pub use catalog::add_kinds_inside;
pub use delegation::delegate_zones;
pub use external_dns::{ServedZone, ZoneHistory};
pub use facts::AddonFacts;
pub use installer::{HostCluster, Installer};
pub use manifest::Distribution;
use manifest::{Manifest, StagedManifests};
pub use manifests::ManifestFiles;
use parts::AddonNamespace;
pub use platform::{
    CloudAccess, CloudAccount, CloudZone, Grant, IdentityRequest, Platform, ServiceAccount,
    TOKEN_FILE, WORKLOAD_IDENTITY_LABEL,
};
