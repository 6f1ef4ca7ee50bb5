//! eksctl's VPC and API endpoint.

use serde_json::Value;

use crate::answers::KeyPath;
use crate::import::Topic;
use crate::import::definition::Entry;
use crate::import::draft::Draft;

/// eksctl takes two zones in us-east-1. In the others, it has only two that it can use.
const WITH_TWO_ZONES: [&str; 3] = ["us-east-1", "us-west-1", "ca-central-1"];
/// The interface endpoints of every fully private cluster.
const PRIVATE_SERVICES: [&str; 4] = ["ec2", "ecr.api", "ecr.dkr", "sts"];
const TIERS: [&str; 2] = ["private", "public"];

const LOST: &[(&str, &str)] = &[
    ("autoAllocateIPv6", "the VPC has no IPv6 range"),
    (
        "securityGroup",
        "the control plane gets only EKS's group, so what this one admits cannot reach the API inside the VPC",
    ),
    (
        "controlPlaneSecurityGroupIDs",
        "the control plane gets only EKS's group, so what these admit cannot reach the API inside the VPC",
    ),
    (
        "sharedNodeSecurityGroup",
        "the nodes get only EKS's group, so what this one admits cannot reach them",
    ),
    ("controlPlaneSubnetIDs", "keelup chooses the control plane's subnets from the cluster's"),
    ("extraCIDRs", "these ranges get no rule that admits them to the API inside the VPC"),
];

pub fn convert(config: &Entry<'_>, eks: &KeyPath, draft: &mut Draft) {
    let (vpc, to) = (config.get("vpc"), eks.child("network"));
    vpc.implied(&[("manageSharedNodeSecurityGroupRules", "true")]);
    vpc.lose_all(LOST);
    let egress = vpc.get("controlPlaneEgressMode");
    if !egress.is("AWS_MANAGED") {
        let text = "AWS routes the control plane's outbound traffic, so it bypasses your routes and firewalls";
        draft.hold_if_wanted(&egress, &eks.join("endpoint.access"), text);
    }
    let kubernetes = config.get("kubernetesNetworkConfig");
    draft.copy(&kubernetes.get("serviceIPv4CIDR"), &to.child("service_cidr"));
    if !kubernetes.get("ipFamily").is("IPv4") {
        kubernetes.lose_all(&[("ipFamily", "pods and Services get IPv4 addresses")]);
    }
    config.lose_all(&[("localZones", "the VPC has no subnets in Local Zones")]);
    endpoint(config, &eks.child("endpoint"), draft);
    if is_existing(config) {
        existing_subnets(config, &to.child("subnets"), draft);
    } else {
        new_vpc(config, &to, draft);
    }
}

pub fn is_existing(config: &Entry<'_>) -> bool {
    let has_id = |tier| subnets(config, tier).iter().any(|it| it.1.get("id").is_given());
    config.get("vpc.id").is_given() || TIERS.into_iter().any(has_id)
}

fn subnets<'a>(config: &Entry<'a>, tier: &str) -> Vec<(&'a str, Entry<'a>)> {
    config.get("vpc.subnets").get(tier).entries()
}

fn id_of(name: &str, subnet: &Entry<'_>) -> Value {
    subnet.get("id").value().unwrap_or_else(|| format!("<the id of {name}>").into())
}

/// The id of the subnet that a node group names, by its key under `vpc.subnets` or by its id.
pub fn subnet_named(config: &Entry<'_>, name: &str) -> Value {
    let mut all = TIERS.into_iter().flat_map(|tier| subnets(config, tier));
    all.find(|it| it.0 == name).map_or_else(|| name.into(), |it| id_of(name, &it.1))
}

/// The id of this tier's subnet in a zone. Its key is the zone, unless it has `az`.
pub fn subnet_in(config: &Entry<'_>, tier: &str, zone: &str) -> Value {
    let is_there = |(name, subnet): &(&str, Entry<'_>)| {
        name.eq_ignore_ascii_case(zone) || subnet.get("az").is(zone)
    };
    let found = subnets(config, tier).into_iter().find(is_there);
    found.map_or_else(|| format!("<the id of a subnet in {zone}>").into(), |it| id_of(it.0, &it.1))
}

fn new_vpc(config: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    let vpc = config.get("vpc");
    draft.copy(&vpc.get("cidr"), &to.child("cidr"));
    draft.assume(&to.child("cidr"), "192.168.0.0/16");
    vpc.lose_all(&[("subnets", "keelup divides the VPC's range into subnets itself")]);
    let nat = vpc.get("nat.gateway");
    let ways = [("Single", "single"), ("HighlyAvailable", "per-zone"), ("Disable", "none")];
    let way = nat.translate(&ways);
    if way.is_none() && nat.is_given() {
        nat.refuse("Single, HighlyAvailable or Disable");
    }
    let zones = config.get("availabilityZones");
    if zones.is_given() {
        draft.put(&zones, &to.child("zones"), zones.items().len());
        draft.copy(&zones, &to.child("zone_names"));
    } else if WITH_TWO_ZONES.contains(&super::region(config).as_str()) {
        draft.assume(&to.child("zones"), 2);
    }
    if config.get("privateCluster.enabled").is("true") {
        // Without a gateway, keelup would give the nodes public addresses.
        draft.put_some(&nat, &to.child("nat"), way.filter(|it| *it != "none"));
        fully_private(config, to, draft);
    } else {
        draft.put_some(&nat, &to.child("nat"), way);
        draft.assume(&to.child("s3_endpoint"), false);
    }
}

fn fully_private(config: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    let from = config.get("privateCluster");
    let enabled = from.get("enabled");
    let text = "eksctl's VPC has no internet access, but keelup's has an internet gateway, public \
                subnets and a NAT gateway, so every pod can reach the internet, and the gateway is \
                billed by the hour; to stay cut off, name subnets of your own in target.eks.network.subnets";
    draft.hold(&enabled, &to.child("nat"), text);
    if from.get("skipEndpointCreation").is_on() {
        return;
    }
    let mut services =
        [PRIVATE_SERVICES.to_vec(), from.get("additionalEndpointServices").texts()].concat();
    if config.get("cloudWatch.clusterLogging.enableTypes").is_given() {
        services.push("logs");
    }
    draft.put(&enabled, &to.child("interface_endpoints"), services);
    draft.put(&enabled, &to.child("s3_endpoint"), true);
}

fn existing_subnets(config: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    let vpc = config.get("vpc");
    vpc.leave_rest(&["id", "cidr"], "is not needed, since the subnets say which VPC it is");
    vpc.leave_rest(&["nat"], "has no effect in an existing VPC");
    for tier in TIERS {
        let id = |(name, subnet): (&str, Entry<'_>)| {
            subnet.leave_rest(
                &["az", "cidr"],
                "is not needed, since a subnet is identified by its id",
            );
            id_of(name, &subnet)
        };
        let ids = Vec::from_iter(subnets(config, tier).into_iter().map(id));
        if !ids.is_empty() {
            draft.put(&vpc.get("subnets").get(tier), &to.child(tier), ids);
        }
    }
    if draft.document.get(to).is_none() {
        draft.ask(&vpc.get("id"), &to.child("private"), "the ids of private subnets in this VPC");
    }
    let private = config.get("privateCluster");
    if private.get("enabled").is("true") && !private.get("skipEndpointCreation").is_on() {
        let text = "keelup creates no endpoints in an existing VPC, so nodes join only if the \
                    subnets already reach EC2, ECR, S3 and STS";
        draft.note(Topic::Check, &private.get("enabled"), text);
    }
}

fn endpoint(config: &Entry<'_>, to: &KeyPath, draft: &mut Draft) {
    for (key, makes_private) in
        [("privateCluster.enabled", true), ("vpc.clusterEndpoints.publicAccess", false)]
    {
        let from = config.get(key);
        if from.flag() == Some(makes_private) {
            draft.put(&from, &to.child("access"), "private");
        }
        draft.hold_if_invalid(&from, &to.child("access"), "the API is public");
    }
    let inside = config.get("vpc.clusterEndpoints.privateAccess");
    if !inside.is("true") {
        inside.leave("has no equivalent: the API always answers inside the VPC");
    }
    draft.copy(&config.get("vpc.publicAccessCIDRs"), &to.child("allowed_cidrs"));
}
