//! Names what blocks the deletion of a subnet, a security group or a VPC. EC2 does not say.

use aws_sdk_ec2::types::NetworkInterface;

use super::filter;
use crate::engine::{Fault, FaultClass, READ_LAG};
use crate::providers::aws::Aws;

pub(super) async fn of_subnet(aws: &Aws, subnet: &str, fault: Fault) -> Fault {
    if !fault.has_code("DependencyViolation") {
        return fault;
    }
    let interfaces = interfaces(aws, "subnet-id", subnet).await;
    // A service takes minutes to release its interfaces. A user's are never released for them.
    let may_pass = interfaces.iter().all(|interface| interface.requester_managed == Some(true));
    naming(fault, interfaces.iter().map(name_of).collect(), may_pass)
}

pub(super) async fn of_vpc(aws: &Aws, vpc: &str, fault: Fault) -> Fault {
    if !fault.has_code("DependencyViolation") {
        return fault;
    }
    let in_vpc = || filter("vpc-id", [vpc]);
    let mut dependents: Vec<String> =
        interfaces(aws, "vpc-id", vpc).await.iter().map(name_of).collect();
    if let Ok(reply) = aws.read.ec2.describe_security_groups().filters(in_vpc()).send().await {
        let groups =
            reply.security_groups().iter().filter(|group| group.group_name() != Some("default"));
        dependents.extend(
            groups.filter_map(|group| {
                Some(format!("{} ({})", group.group_id()?, group.group_name()?))
            }),
        );
    }
    if let Ok(reply) = aws.read.ec2.describe_subnets().filters(in_vpc()).send().await {
        dependents.extend(reply.subnets().iter().filter_map(|subnet| subnet.subnet_id.clone()));
    }
    let may_pass = dependents.is_empty();
    naming(fault, dependents, may_pass)
}

pub(in crate::providers::aws) async fn of_security_group(
    aws: &Aws,
    group: &str,
    fault: Fault,
) -> Fault {
    if !fault.has_code("DependencyViolation") {
        return fault;
    }
    let interfaces = interfaces(aws, "group-id", group).await;
    let admitting =
        aws.read.ec2.describe_security_groups().filters(filter("ip-permission.group-id", [group]));
    let mut admitting =
        admitting.send().await.ok().and_then(|reply| reply.security_groups).unwrap_or_default();
    admitting.retain(|other| other.group_id() != Some(group));
    let may_pass =
        admitting.is_empty() && interfaces.iter().all(|it| it.requester_managed == Some(true));
    let rules =
        admitting.iter().map(|other| format!("a rule in {}", other.group_id().unwrap_or_default()));
    naming(fault, interfaces.iter().map(name_of).chain(rules).collect(), may_pass)
}

async fn interfaces(aws: &Aws, by: &str, id: &str) -> Vec<NetworkInterface> {
    let reply = aws.read.ec2.describe_network_interfaces().filters(filter(by, [id])).send().await;
    reply.ok().and_then(|reply| reply.network_interfaces).unwrap_or_default()
}

pub(in crate::providers::aws) fn name_of(interface: &NetworkInterface) -> String {
    let id = interface.network_interface_id().unwrap_or_default();
    let user = (interface.attachment().and_then(|attachment| attachment.instance_id()))
        .or(interface.description().filter(|description| !description.is_empty()));
    user.map_or_else(|| id.to_owned(), |user| format!("{id} ({user})"))
}

fn naming(fault: Fault, dependents: Vec<String>, may_pass: bool) -> Fault {
    if dependents.is_empty() {
        return fault;
    }
    let class = if may_pass { fault.class } else { FaultClass::NotYet(READ_LAG) };
    let message = format!("{} It is in use by {}.", fault.message, dependents.join(", "));
    Fault { class, message, ..fault }.advise(
        "keelup deletes only the cluster's own resources: remove these and run the same command",
    )
}
