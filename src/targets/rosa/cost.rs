//! What AWS and Red Hat bill for a ROSA cluster.

use super::names;
use crate::answers::{Answers, IngressController, Rosa, RosaNat};
use crate::targets::cost::{Bill, table};

/// Red Hat's default disk size for a node.
const ROSA_DISK_GIB: u16 = 300;

pub fn bill(answers: &Answers, rosa: &Rosa) -> Bill {
    let mut bill = Bill::new(&table().aws);
    bill.count("target", "Hosted control plane", 1, "rosa_hcp_cluster");
    let (network, workers) = (&rosa.network, &rosa.workers);
    let zones = network.private_subnet_count();
    let limits = workers.limits(u16::try_from(zones).unwrap_or(u16::MAX));
    bill.machines("target.rosa.workers.instance_type", "Workers", &workers.instance_type, limits);
    let mut pools = vec![(limits.0, &workers.instance_type, workers.disk_gib)];
    for (name, pool) in &rosa.node_pools {
        let key = format!("target.rosa.node_pools.{name}.instance_type");
        let limits = (pool.min, pool.max.unwrap_or(pool.min));
        bill.machines(&key, &format!("Pool {name}"), &pool.instance_type, limits);
        bill.note_spot(pool.spot);
        pools.push((pool.min, &pool.instance_type, pool.disk_gib));
    }
    let cpus = pools.iter().map(|(count, machine, _)| Some(f64::from(*count) * vcpus(machine)?));
    match cpus.sum::<Option<f64>>() {
        Some(cpus) => {
            let what = format!("ROSA fee, {cpus} vCPU");
            bill.amount("target.rosa.workers", what, cpus, "rosa_service_fee");
        }
        None => bill.add("target.rosa.workers", "ROSA fee".to_owned(), None),
    }
    let disks = pools.iter().map(|(count, _, gib)| (*count, gib.unwrap_or(ROSA_DISK_GIB)));
    bill.disks("target.rosa.workers.disk_gib", disks);

    let gateways = match network.nat {
        _ if network.subnets.is_some() => 0,
        RosaNat::Single => 1,
        RosaNat::PerZone => zones,
    };
    // The built-in router always has a load balancer.
    let has_own = match answers.ingress.controller {
        IngressController::Platform => answers.router_domain().is_some(),
        controller => controller != IngressController::None,
    };
    let public = usize::from(!rosa.endpoint.has_private_router())
        + usize::from(has_own && !answers.ingress.internal);
    bill.network(
        "target.rosa.network",
        gateways,
        1 + usize::from(has_own),
        gateways + zones * public,
    );
    bill.zones(answers);
    bill.count("target", "Secrets Manager secret", stored_secrets(answers, rosa), "secret");
    bill.add("target", "ROSA's own endpoint, zones, volumes".to_owned(), None);
    if !rosa.log_forwarders.is_empty() {
        bill.by_use("target.rosa.log_forwarders", "Forwarded logs");
    }
    bill.by_use("target.rosa.network", "Traffic");
    bill
}

/// In the families that the table has, an `xlarge` is four vCPUs.
fn vcpus(instance_type: &str) -> Option<f64> {
    table().aws.machine(instance_type)?;
    match instance_type.split_once('.')?.1.strip_suffix("xlarge")? {
        "" => Some(4.0),
        times => Some(4.0 * times.parse::<f64>().ok()?),
    }
}

/// How many secrets the cluster has in Secrets Manager.
fn stored_secrets(answers: &Answers, rosa: &Rosa) -> usize {
    let has_signing_key = !rosa.iam.oidc.managed && rosa.iam.oidc.config_id.is_none();
    1 + usize::from(has_signing_key) + names::generated(answers, rosa).len()
}
