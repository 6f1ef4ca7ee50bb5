//! Objects in a cluster, applied server-side through `kube`.

mod access_review;
mod account_annotations;
mod addon_settings;
mod connection;
mod contents;
mod context;
mod data_at_risk;
mod dependents;
mod diagnosis;
mod drain;
mod extra_kinds;
pub mod flux;
mod graceful_shutdown;
mod health;
pub mod kubeconfig;
mod load_balancer_service;
mod object;
mod ownership;
mod projection;
pub mod protection;
mod record;
mod resources;
mod risks;
mod router;
mod secret_data;
mod token;
pub mod types;
pub mod volumes;
mod waits;

use serde_json::Value;

use crate::engine::Service;
use crate::json::each;
pub use access_review::AccessCheck;
pub use account_annotations::AccountAnnotations;
pub use addon_settings::{
    admits_everyone, arguments, is_internal, is_load_balancer, is_proxy, redirects_to_https,
};
pub use connection::{Access, Credential, Kubernetes, Location};
pub use context::contexts;
pub use data_at_risk::{Whole, unmanaged_in};
pub use dependents::outage_without;
pub use drain::NodeDrain;
pub use extra_kinds::KindMarker;
pub use health::{Condition, load_balancer_address};
pub use load_balancer_service::LoadBalancerService;
pub use object::{Certificate, Object, is_object};
pub use ownership::manager_of;
pub use record::RecordObjects;
pub use resources::{ALWAYS_LISTED, Type, qualified_id};
pub use router::{Router, RouterAddress};
pub use secret_data::{references as secret_references, withhold as withhold_secret_data};
pub use waits::{ApiServer, Prerequisite, Requirement, UnreadManifest};

/// The address group of the objects from the user's own files.
pub const MANIFESTS: &str = "manifests";
const KUBERNETES: Service = Service::new("Kubernetes", 8);

/// `Kind/name`, or `Kind/namespace/name`.
pub fn id_of(object: &Value) -> String {
    let parts = [&object["kind"], &object["metadata"]["namespace"], &object["metadata"]["name"]];
    parts.into_iter().filter_map(Value::as_str).collect::<Vec<_>>().join("/")
}
