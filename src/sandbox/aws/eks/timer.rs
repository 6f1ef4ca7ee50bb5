//! The transitional states of EKS, and which requests poll them.

use crate::aws::request::Request;
pub use crate::timer::Timer;

/// A cluster, or a part of it that has states of its own.
#[derive(Clone, PartialEq)]
pub enum Subject {
    Cluster,
    NodeGroup(String),
    Addon(String),
}

impl Subject {
    /// The subject that a request about updates names.
    pub fn in_query(request: &Request) -> Self {
        let node_group = request.query("nodegroupName").map(Self::NodeGroup);
        node_group.or(request.query("addonName").map(Self::Addon)).unwrap_or(Self::Cluster)
    }
}

/// Whether the reply to `request` reports the state of `subject` in the named cluster.
pub fn looks_at(request: &Request, cluster: &str, subject: &Subject) -> bool {
    match (request.action.as_str(), subject) {
        ("ListClusters", Subject::Cluster) => true,
        _ if request.path_parameter(0) != cluster => false,
        ("DescribeUpdate" | "ListUpdates", _) => *subject == Subject::in_query(request),
        (
            "DescribeCluster" | "DescribeIdentityProviderConfig" | "ListIdentityProviderConfigs",
            Subject::Cluster,
        )
        | ("ListNodegroups", Subject::NodeGroup(_))
        | ("ListAddons", Subject::Addon(_)) => true,
        ("DescribeNodegroup", Subject::NodeGroup(name))
        | ("DescribeAddon", Subject::Addon(name)) => request.path_parameter(1) == name,
        _ => false,
    }
}

/// The lifecycle phase of a cluster, node group or add-on.
#[derive(Clone, Copy)]
pub enum Phase {
    Creating(Timer),
    Created,
    Deleting(Timer),
    Gone,
}
