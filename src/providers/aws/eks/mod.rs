//! EKS: the cluster, and the EKS resources that belong to it.

mod access_entry;
mod addon;
pub mod addon_requirements;
mod cluster;
mod identity_provider;
pub mod insights;
mod node_group;
mod node_tags;
mod pod_identity;
mod protection;
mod risks;
mod scaling_activity;
mod taints;
mod token;
pub mod versions;

use std::collections::HashMap;

use aws_sdk_eks::operation::describe_update::builders::DescribeUpdateFluentBuilder;
use aws_sdk_eks::types::{Update, UpdateStatus};

use super::{Aws, Tags, describe_each, required};
use crate::engine::{Fault, FieldChanges, Health, Kind, Live, OperationId, Service};
pub use access_entry::AccessEntry;
pub use addon::Addon;
pub use cluster::{Cluster, Endpoint, own_cluster};
pub use identity_provider::IdentityProvider;
pub use node_group::{NodeGroup, TemplateVersion};
pub use pod_identity::PodIdentity;
pub use token::token;

const EKS: Service = Service::new("EKS", 6);
const NOT_FOUND: &str = "ResourceNotFoundException";
/// EKS runs one update of the control plane at a time.
const CLUSTER_UPDATE: Option<&str> = Some("EKS cluster update");

/// The cluster's name, if keelup created it and it is in a state to have child resources.
async fn usable_cluster_name(aws: &Aws) -> Result<Option<&str>, Fault> {
    let is_up = |cluster: Live<Cluster>| {
        cluster.outputs.contains_key("endpoint")
            && !matches!(cluster.health, Health::Deleting | Health::Failed(_))
    };
    Ok(own_cluster(aws).await?.is_some_and(is_up).then_some(&aws.cluster_id.name))
}

/// Names the unmanaged resources that must be deleted before EKS deletes the cluster.
pub async fn unmanaged_children(
    aws: &Aws,
    own_node_groups: &[String],
) -> Result<Vec<String>, Fault> {
    let Some(cluster) = usable_cluster_name(aws).await? else { return Ok(Vec::new()) };
    let profiles = aws.read.eks.list_fargate_profiles().cluster_name(cluster).into_paginator();
    let capabilities = aws.read.eks.list_capabilities().cluster_name(cluster).into_paginator();
    let (groups, profiles, capabilities) = tokio::join!(
        NodeGroup::names(aws),
        profiles.items().send().try_collect(),
        capabilities.items().send().try_collect(),
    );
    let groups = groups?.into_iter().filter(|name| !own_node_groups.contains(name));
    // Not every region has these, so failing to list them must not hide the node groups.
    let profiles = profiles.unwrap_or_default().into_iter();
    let capabilities =
        capabilities.unwrap_or_default().into_iter().filter_map(|it| it.capability_name);
    Ok((groups.map(|name| format!("node group, {name}")))
        .chain(profiles.map(|name| format!("Fargate profile, {name}")))
        .chain(capabilities.map(|name| format!("capability, {name}")))
        .collect())
}

/// All other clusters in the region. Those in `known` are not described again.
pub async fn other_clusters(
    aws: &Aws,
    known: &[Live<Cluster>],
) -> Result<Vec<Live<Cluster>>, Fault> {
    let mut names =
        aws.read.eks.list_clusters().into_paginator().items().send().try_collect().await?;
    names.retain(|name| *name != aws.cluster_id.name);
    describe_each(names, |name| async move {
        match known.iter().find(|it| it.id == name) {
            Some(cluster) => Ok(Some(cluster.clone())),
            None => Cluster::get(aws, &name).await,
        }
    })
    .await
}

fn sdk_tags(tags: &Tags) -> Option<HashMap<String, String>> {
    Some(tags.to_write().collect())
}

async fn update_tags(
    aws: &Aws,
    arn: &str,
    changes: &FieldChanges,
    found: &Tags,
    wanted: &Tags,
) -> Result<(), Fault> {
    if let Some(dropped) = wanted.dropped_from(found) {
        aws.write.eks.untag_resource().resource_arn(arn).set_tag_keys(Some(dropped)).send().await?;
    }
    if changes.touch("tags") {
        aws.write.eks.tag_resource().resource_arn(arn).set_tags(sdk_tags(wanted)).send().await?;
    }
    Ok(())
}

fn operation(update: Option<&Update>) -> Result<Option<OperationId>, Fault> {
    Ok(Some(OperationId(required(update.and_then(Update::id), "the update's id")?)))
}

fn describe_update(aws: &Aws, operation: &OperationId) -> DescribeUpdateFluentBuilder {
    aws.read.eks.describe_update().name(&aws.cluster_id.name).update_id(&operation.0)
}

async fn has_ended(call: DescribeUpdateFluentBuilder) -> Result<bool, Fault> {
    let update = call.send().await?.update.ok_or_else(|| Fault::incomplete("the update"))?;
    match update.status() {
        Some(UpdateStatus::Successful) => Ok(true),
        Some(UpdateStatus::Failed | UpdateStatus::Cancelled) => {
            let errors = update.errors().iter();
            let why = issues(
                errors.map(|it| (it.error_code().map(|code| code.as_str()), it.error_message())),
            );
            let id = update.id().unwrap_or_default();
            Err(Fault::permanent(format!(
                "update {id} did not succeed: {}",
                why.as_deref().unwrap_or("no reason given")
            )))
        }
        _ => Ok(false),
    }
}

/// EKS's codes and messages about a resource's health, as one text.
fn issues<'a>(all: impl Iterator<Item = (Option<&'a str>, Option<&'a str>)>) -> Option<String> {
    let lines: Vec<String> = all
        .map(|(code, message)| code.into_iter().chain(message).collect::<Vec<_>>().join(": "))
        .collect();
    (!lines.is_empty()).then(|| lines.join("; "))
}

/// Maps the status of a cluster, node group or add-on. An unknown status counts as busy.
fn health(status: &str, issues: Option<String>) -> Health {
    let word = status.to_lowercase().replace('_', " ");
    let why = issues.map_or_else(|| word.clone(), |issues| format!("{word}: {issues}"));
    match status {
        "ACTIVE" => Health::Ready,
        "DELETING" => Health::Deleting,
        "FAILED" | "CREATE_FAILED" => Health::Failed(why),
        "DEGRADED" | "UPDATE_FAILED" | "DELETE_FAILED" => Health::Unready(why),
        _ => Health::Busy(why),
    }
}
