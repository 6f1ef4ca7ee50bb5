//! EC2: the network, and the nodes' launch template.

pub(super) mod dependents;
pub mod discovery;
mod endpoint_groups;
mod endpoint_security_group;
mod flow_log;
mod internet_gateway;
mod launch_template;
mod nat;
mod route_table;
mod subnet;
mod vpc;
mod vpc_endpoint;

use aws_sdk_ec2::types::{Filter, ResourceType, Tag, TagSpecification, UnsuccessfulItem};

use super::tags::CLUSTER_KEY;
use super::{Aws, Tags, text};
use crate::engine::{Fault, FieldChanges, Owner, Service};
pub use endpoint_groups::EndpointGroups;
pub use endpoint_security_group::EndpointSecurityGroup;
pub use flow_log::FlowLog;
pub use internet_gateway::InternetGateway;
pub use launch_template::{LaunchData, LaunchTemplate};
pub use nat::{ElasticIp, NatGateway};
pub use route_table::RouteTable;
pub use subnet::Subnet;
pub use vpc::Vpc;
pub use vpc_endpoint::VpcEndpoint;

pub(super) const EC2: Service = Service::new("EC2", 12);

pub(super) fn filter<V: Into<String>>(name: &str, values: impl IntoIterator<Item = V>) -> Filter {
    Filter::builder()
        .name(name)
        .set_values(Some(values.into_iter().map(Into::into).collect()))
        .build()
}

fn owned(aws: &Aws) -> Filter {
    filter(&format!("tag:{CLUSTER_KEY}"), [aws.cluster_id.owner_tag()])
}

pub(super) fn pairs(tags: &[Tag]) -> impl Iterator<Item = (&str, &str)> {
    tags.iter().filter_map(|tag| Some((tag.key()?, tag.value().unwrap_or_default())))
}

pub(super) fn read_tags(aws: &Aws, tags: &[Tag]) -> (Owner, Tags) {
    Tags::read(&aws.cluster_id, pairs(tags))
}

fn sdk_tags(pairs: impl IntoIterator<Item = (String, String)>) -> Option<Vec<Tag>> {
    Some(
        pairs
            .into_iter()
            .map(|(key, value)| Tag::builder().key(key).value(value).build())
            .collect(),
    )
}

fn tagged(kind: ResourceType, tags: &Tags) -> TagSpecification {
    TagSpecification::builder().resource_type(kind).set_tags(sdk_tags(tags.to_write())).build()
}

async fn update_tags(
    aws: &Aws,
    id: &str,
    changes: &FieldChanges,
    found: &Tags,
    wanted: &Tags,
) -> Result<(), Fault> {
    if let Some(dropped) = wanted.dropped_from(found) {
        let keys = dropped.into_iter().map(|key| Tag::builder().key(key).build()).collect();
        aws.write.ec2.delete_tags().resources(id).set_tags(Some(keys)).send().await?;
    }
    if changes.touch("tags") {
        aws.write
            .ec2
            .create_tags()
            .resources(id)
            .set_tags(sdk_tags(wanted.to_write()))
            .send()
            .await?;
    }
    Ok(())
}

/// The batch calls report a failure in a successful reply.
fn first_failure(items: &[UnsuccessfulItem]) -> Result<(), Fault> {
    let mut errors = items.iter().filter_map(UnsuccessfulItem::error);
    match errors.find(|it| it.code().is_none_or(|code| !code.ends_with(".NotFound"))) {
        Some(error) => {
            Err(Fault::permanent(format!("{}: {}", text(error.code()), text(error.message()))))
        }
        None => Ok(()),
    }
}
