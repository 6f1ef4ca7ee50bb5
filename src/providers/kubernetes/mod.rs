//! Objects in a cluster, applied server-side through `kube`.

mod connection;
mod contents;
mod context;
mod dependents;
mod drain;
mod gates;
mod graceful_shutdown;
mod health;
mod holdings;
mod inquiries;
pub mod kubeconfig;
mod load_balancer_service;
mod marks;
mod meaning;
mod object;
mod projection;
mod resources;
mod risks;
mod router;
mod secret_data;
mod token;
mod troubles;

use serde_json::Value;

use crate::engine::Service;
use crate::json::each;
pub use connection::{Access, Credential, Kubernetes, Location};
pub use context::contexts;
pub use dependents::outage_without;
pub use drain::NodeDrain;
pub use gates::{ApiServer, Need, Release, Requirement};
pub use health::{Condition, load_balancer_address};
pub use inquiries::Deed;
pub use load_balancer_service::LoadBalancerService;
pub use marks::keeper_of;
pub use meaning::{
    admits_everyone, arguments, is_internal, is_load_balancer, is_proxy, redirects_to_https,
};
pub use object::{Certificate, Object};
pub use resources::{APPLIED, Type, types};
pub use router::{Router, RouterAddress};
pub use secret_data::references as secret_references;

const KUBERNETES: Service = Service::new("Kubernetes", 8);

/// `Kind/name`, or `Kind/namespace/name`.
pub fn id_of(object: &Value) -> String {
    let parts = [&object["kind"], &object["metadata"]["namespace"], &object["metadata"]["name"]];
    parts.into_iter().filter_map(Value::as_str).collect::<Vec<_>>().join("/")
}
