//! Resources that a cluster's controllers create in the account, and that outlive the cluster.
//!
//! These carry the cluster's name but not keelup's ownership tag. So they count as the cluster's
//! only within a [`Scope`] derived from keelup's own resources.

mod guard_duty;
mod instances;
mod load_balancers;
mod network;
mod records;
pub mod unmanaged;
mod volume_tags;
mod volumes;

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Aws;
pub use guard_duty::{GuardDutyEndpoint, GuardDutyGroup};
pub use instances::Instance;
pub use load_balancers::{ClassicLoadBalancer, LoadBalancer, TargetGroup};
pub use network::{NetworkInterface, SecurityGroup};
pub use records::DnsRecords;
pub use volume_tags::{VolumesToTag, volume_tag};
pub use volumes::{KeptEarlier, Standing, Volume, VolumeScope};

/// Where to look. An empty one finds nothing.
pub struct Scope {
    pub aws: Arc<Aws>,
    /// What the controllers call the cluster: its name on EKS, its id on ROSA.
    pub cluster: String,
    pub vpcs: BTreeSet<String>,
    pub zones: BTreeSet<String>,
    /// When keelup began creating the cluster, in Unix seconds. Older resources belong to an
    /// earlier cluster with the same name.
    pub since: Option<i64>,
    pub volumes: VolumeScope,
}

impl Scope {
    pub fn empty(aws: &Arc<Aws>, cluster: &str) -> Self {
        let (aws, cluster) = (Arc::clone(aws), cluster.to_owned());
        let (vpcs, zones, volumes) = Default::default();
        Self { aws, cluster, vpcs, zones, since: None, volumes }
    }

    fn covers(&self, vpc: Option<&str>) -> bool {
        vpc.is_some_and(|vpc| self.vpcs.contains(vpc))
    }

    /// Whether a controller has tagged this as owned by the cluster.
    fn claims<'a>(&self, tags: impl Iterator<Item = (&'a str, &'a str)>) -> bool {
        is_claimed_by(&self.cluster, tags)
    }
}

fn is_claimed_by<'a>(name: &str, mut tags: impl Iterator<Item = (&'a str, &'a str)>) -> bool {
    tags.any(|(key, value)| match key {
        "elbv2.k8s.aws/cluster"
        | "cluster.k8s.amazonaws.com/name"
        | "aws:eks:cluster-name"
        | "api.openshift.com/id" => value == name,
        _ => key.strip_prefix("kubernetes.io/cluster/") == Some(name) && value == "owned",
    })
}
