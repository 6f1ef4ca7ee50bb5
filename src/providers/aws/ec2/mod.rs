//! EC2: the network, and the nodes' launch template.

pub(super) mod dependents;
pub mod discovery;
mod endpoint_groups;
mod internet_gateway;
mod launch_template;
mod nat;
mod route_table;
mod subnet;
mod vpc;

use aws_sdk_ec2::types::{Filter, ResourceType, Tag, TagSpecification};

use super::tags::CLUSTER_KEY;
use super::{Aws, Tags};
use crate::engine::{Fault, FieldChanges, Owner, Service};
pub use endpoint_groups::EndpointGroups;
pub use internet_gateway::InternetGateway;
pub use launch_template::{LaunchData, LaunchTemplate};
pub use nat::{ElasticIp, NatGateway};
pub use route_table::RouteTable;
pub use subnet::Subnet;
pub use vpc::Vpc;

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

fn read_tags(aws: &Aws, tags: &[Tag]) -> (Owner, Tags) {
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
