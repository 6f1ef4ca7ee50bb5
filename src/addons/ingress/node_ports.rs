//! Keeps an internal ingress from being reached at the public addresses of its nodes.
//!
//! AWS's controller opens each node port in the nodes' security group to the Service's source
//! ranges, or to everyone if it has none, even for an internal load balancer.

use ipnet::Ipv4Net;
use serde_json::Value;

use crate::answers::{Answers, HostCloud, Ingress, Nat, Target};
use crate::engine::{Action, Entry, Finding};
use crate::json::each;
use crate::providers::kubernetes::types::NODE;
use crate::providers::kubernetes::{Kubernetes, admits_everyone};

/// The RFC 1918 and RFC 6598 ranges, which the internet does not route.
const PRIVATE_RANGES: [&str; 4] =
    ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10"];

/// The source ranges to use if the answers give none. Empty allows all. On public nodes, an
/// internal ingress is limited to the private ranges and the nodes' network.
pub(super) fn default_source_ranges(
    ingress: &Ingress,
    public_nodes: Option<&[Ipv4Net]>,
) -> Vec<Ipv4Net> {
    // The Service's field would overrule this annotation.
    let has_own = ingress.annotations.keys().any(|it| it.ends_with("/load-balancer-source-ranges"));
    let Some(network) = public_nodes.filter(|_| ingress.internal && !has_own) else {
        return Vec::new();
    };
    let private = PRIVATE_RANGES.iter().filter_map(|it| it.parse().ok());
    Ipv4Net::aggregate(&private.chain(network.iter().copied()).collect())
}

/// Whether the answers put the nodes in public subnets.
pub fn has_public_nodes(answers: &Answers) -> bool {
    let Target::Eks(eks) = &answers.target else { return false };
    eks.network.subnets.as_ref().map_or(eks.network.nat == Nat::None, |it| it.private.is_empty())
}

pub async fn check(answers: &Answers, entries: &[Entry], cluster: &Kubernetes) -> Option<Finding> {
    let is_on_aws = match &answers.target {
        Target::Eks(_) | Target::Rosa(_) => true,
        Target::Existing(existing) => existing.cloud == HostCloud::Aws,
        Target::Aks(_) => false,
    };
    let is_open = |entry: &&Entry| {
        !matches!(entry.action, Action::Delete | Action::Keep)
            && entry.document["spec"]["type"] == "LoadBalancer"
            && entry.document["spec"]["allocateLoadBalancerNodePorts"] != false
            && admits_everyone(&entry.document)
    };
    let service = entries.iter().find(is_open).filter(|_| is_on_aws && answers.ingress.internal)?;
    if !has_public_nodes(answers) {
        let is_public =
            |node: &Value| each(&node["status"]["addresses"]).any(|it| it["type"] == "ExternalIP");
        match cluster.everywhere(&[NODE]).await {
            Ok(nodes) if nodes.iter().any(is_public) => {}
            Err(fault) if !service.unread => {
                return Some(Finding::unchecked("whether the nodes have public addresses", &fault));
            }
            _ => return None,
        }
    }
    let message = "would not keep the ingress off the internet, since nodes have public addresses and AWS opens their node ports to everyone";
    let fix = "set ingress.source_ranges to the ranges of your own network";
    Some(Finding::error(message, fix).about("ingress.internal"))
}
