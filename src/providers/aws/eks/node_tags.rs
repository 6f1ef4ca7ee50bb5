//! Applies a node group's new tags to its running instances, so that none is replaced for a tag.

use aws_sdk_ec2::types::Tag;

use crate::engine::Fault;
use crate::providers::aws::ec2::filter;
use crate::providers::aws::{Aws, Tags};

/// The maximum number of resources that one EC2 call can tag.
const BATCH: usize = 1000;

pub(super) async fn update(
    aws: &Aws,
    group: &str,
    found: &Tags,
    wanted: &Tags,
) -> Result<(), Fault> {
    let call = (aws.read.ec2.describe_instances())
        .filters(filter("tag:eks:cluster-name", [&aws.cluster_id.name]))
        .filters(filter("tag:eks:nodegroup-name", [group]))
        .filters(filter("instance-state-name", ["pending", "running"]));
    let reservations = call.into_paginator().items().send().try_collect().await?;
    let mut ids = Vec::new();
    for instance in reservations.iter().flat_map(|it| it.instances()) {
        // The others are persistent volumes, which are only attached for now.
        let disks = instance.block_device_mappings().iter().filter_map(|it| it.ebs());
        let own_disks = disks.filter(|it| it.delete_on_termination == Some(true));
        ids.extend(
            own_disks.filter_map(|it| it.volume_id.clone()).chain(instance.instance_id.clone()),
        );
    }

    let dropped = found.users().filter(|(key, _)| wanted.get(key).is_none());
    let dropped: Vec<Tag> = dropped.map(|(key, _)| Tag::builder().key(key).build()).collect();
    let tags: Vec<Tag> =
        wanted.users().map(|(key, value)| Tag::builder().key(key).value(value).build()).collect();
    for ids in ids.chunks(BATCH) {
        let ec2 = &aws.write.ec2;
        if !dropped.is_empty() {
            ec2.delete_tags()
                .set_resources(Some(ids.to_vec()))
                .set_tags(Some(dropped.clone()))
                .send()
                .await?;
        }
        if !tags.is_empty() {
            ec2.create_tags()
                .set_resources(Some(ids.to_vec()))
                .set_tags(Some(tags.clone()))
                .send()
                .await?;
        }
    }
    Ok(())
}
