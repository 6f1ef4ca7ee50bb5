//! What AWS bills for an EKS cluster.

use crate::answers::calendar::SupportLapse;
use crate::answers::{Answers, Eks, IngressController, Nat, Support, TargetKind, Version};
use crate::targets::cost::{Bill, table};

pub fn bill(answers: &Answers, eks: &Eks) -> Bill {
    let mut bill = Bill::new(&table().aws);
    let (what, item) = match is_in_extended_support(eks) {
        true => ("Control plane in extended support", "eks_extended"),
        false => ("Control plane", "eks_standard"),
    };
    bill.count("target.eks.version", what, 1, item);
    for (name, pool) in &eks.node_pools {
        let machine = pool.instance_types.first().map_or("", String::as_str);
        let key = format!("target.eks.node_pools.{name}.instance_types");
        bill.machines(&key, &format!("Pool {name}"), machine, (pool.min, pool.max));
        bill.note_spot(pool.spot);
    }
    let pools = || eks.node_pools.values();
    bill.disks("target.eks.node_pools", pools().map(|pool| (pool.min, pool.disk_gib)));

    let network = &eks.network;
    let (gateways, nodes_are_public) = match (&network.subnets, network.nat) {
        (Some(subnets), _) => (0, subnets.private.is_empty()),
        (None, Nat::None) => (0, true),
        (None, Nat::Single) => (1, false),
        (None, Nat::PerZone) => (network.zones.into(), false),
    };
    let zones = network.subnets.as_ref().map_or(network.zones.into(), |it| it.for_nodes().len());
    let nodes: usize = pools().map(|pool| usize::from(pool.min)).sum();
    let has_balancer = answers.ingress.controller != IngressController::None;
    let public_balancers = usize::from(answers.has_public_ingress());
    let addresses = gateways + zones * public_balancers + if nodes_are_public { nodes } else { 0 };
    bill.network("target.eks.network", gateways, has_balancer.into(), addresses);
    let endpoints = network.interface_endpoints.len() * zones;
    bill.count(
        "target.eks.network.interface_endpoints",
        "Interface endpoint in a zone",
        endpoints,
        "interface_endpoint",
    );
    bill.zones(answers);
    bill.count(
        "target.eks.encryption.create_key",
        "KMS key",
        eks.encryption.create_key.into(),
        "kms_key",
    );
    if !eks.logging.types.is_empty() {
        bill.by_use("target.eks.logging.types", "Control-plane logs");
    }
    if network.flow_logs {
        bill.by_use("target.eks.network.flow_logs", "Flow logs");
    }
    if eks.storage != Some(false) {
        bill.by_use("target.eks.storage", "Persistent volumes");
    }
    bill.by_use("target.eks.network", "Traffic");
    bill
}

/// Uses the built-in support dates, so it needs no API call.
pub fn is_in_extended_support(eks: &Eks) -> bool {
    let lapse = eks
        .version
        .as_deref()
        .and_then(Version::parse)
        .and_then(|it| SupportLapse::of(TargetKind::Eks, &it, false));
    eks.support == Support::Extended && lapse == Some(SupportLapse::Extended)
}
