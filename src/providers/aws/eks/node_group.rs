use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use async_trait::async_trait;
use aws_sdk_eks::types::{
    self as sdk, LaunchTemplateSpecification, NodeRepairConfig, NodegroupScalingConfig,
    NodegroupUpdateConfig, Taint, UpdateLabelsPayload, UpdateTaintsPayload,
};
use serde::{Deserialize, Serialize};

use super::taints::{parse_taint, spell_taint};
use super::{
    EKS, NOT_FOUND, describe_update, has_ended, health, issues, node_tags, operation,
    scaling_activity, sdk_tags, update_tags, usable_cluster_name,
};
use crate::engine::{
    Fault, FieldChanges, Health, Kind, KindInfo, Live, OperationId, OrAbsent, Permissions,
    Replacement,
};
use crate::providers::aws::{Aws, Tags, describe_each, digest, fit, text};

const LONGEST_NAME: usize = 63;

/// The desired size is not a setting: between `min` and `max`, an autoscaler controls it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct NodeGroup {
    pub name: String,
    pub version: String,
    pub role: String,
    pub subnets: BTreeSet<String>,
    pub instance_types: Vec<String>,
    pub capacity_type: String,
    pub ami_type: String,
    pub launch_template: TemplateVersion,
    /// The version of the image. This and the other optional settings are left alone if unset.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub release_version: Option<String>,
    /// A count, or a percentage with its `%`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_unavailable: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repair: Option<bool>,
    /// The initial size instead of `min`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub starting_size: Option<i32>,
    pub min: i32,
    pub max: i32,
    pub labels: BTreeMap<String, String>,
    /// Each is `key=value:Effect` or `key:Effect`.
    pub taints: BTreeSet<String>,
    pub tags: Tags,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TemplateVersion {
    pub id: String,
    /// The oldest acceptable version. Later ones differ only in tags, which replace no nodes.
    pub version: String,
    /// The version to use whenever nodes are created anyway.
    pub latest: String,
}

#[async_trait]
impl Kind for NodeGroup {
    type Client = Aws;

    const INFO: KindInfo = KindInfo {
        typical: Duration::from_mins(2),
        // An update replaces the nodes one at a time.
        limit: Duration::from_mins(120),
        fixed: &[
            "role",
            "subnets",
            "instance_types",
            "capacity_type",
            "ami_type",
            "launch_template.id",
        ],
        fields: super::risks::NODE_GROUP,
        replacement: Replacement::CreateFirst,
        permissions: Permissions {
            read: &["eks:ListNodegroups", "eks:DescribeNodegroup"],
            // EKS tries the launch template and inspects the role with the caller's permissions.
            create: &[
                "eks:CreateNodegroup",
                "eks:TagResource",
                "iam:PassRole",
                "iam:CreateServiceLinkedRole",
                "ec2:RunInstances",
                "ec2:CreateTags",
            ],
            update: &[
                "eks:UpdateNodegroupConfig",
                "eks:UpdateNodegroupVersion",
                "eks:DescribeUpdate",
                "eks:TagResource",
                "eks:UntagResource",
                "ec2:DescribeInstances",
                "ec2:DeleteTags",
                "ec2:RunInstances",
                "ec2:CreateTags",
            ],
            delete: &["eks:DeleteNodegroup"],
        },
        ..KindInfo::quick("node group", EKS)
    };

    async fn list(aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        describe_each(Self::names(aws).await?, |name| async move { Self::get(aws, &name).await })
            .await
    }

    async fn get(aws: &Aws, name: &str) -> Result<Option<Live<Self>>, Fault> {
        let call = aws
            .read
            .eks
            .describe_nodegroup()
            .cluster_name(&aws.cluster_id.name)
            .nodegroup_name(name);
        let Some(reply) = call.send().await.or_absent(NOT_FOUND)? else { return Ok(None) };
        let group = reply.nodegroup.ok_or_else(|| Fault::incomplete("the node group"))?;
        let mut live = describe(aws, name, &group);
        if let Health::Busy(state) = &mut live.health
            && let Some(failure) = scaling_activity::failure(aws, &group).await
        {
            *state = format!("{state}: {failure}");
        }
        Ok(Some(live))
    }

    fn chosen_id(&self) -> Option<String> {
        Some(self.name.clone())
    }

    /// The order of the types is not worth replacing every node for.
    fn managed_part(&self, mut found: Self) -> Self {
        if BTreeSet::from_iter(&found.instance_types) == BTreeSet::from_iter(&self.instance_types) {
            found.instance_types.clone_from(&self.instance_types);
        }
        let (own, wanted) = (&mut found.launch_template, &self.launch_template);
        let number = |template: &TemplateVersion| template.version.parse::<u64>().ok();
        if number(wanted).is_some_and(|oldest| number(own) >= Some(oldest)) {
            own.version.clone_from(&wanted.version);
        }
        own.latest.clone_from(&wanted.latest);
        Self {
            name: self.name.clone(),
            starting_size: self.starting_size,
            release_version: found.release_version.filter(|_| self.release_version.is_some()),
            max_unavailable: found.max_unavailable.filter(|_| self.max_unavailable.is_some()),
            repair: self.repair.and(found.repair),
            ..found
        }
    }

    fn succeeding(self, old: &[Live<Self>]) -> Self {
        let sizes = old.iter().filter_map(|group| group.outputs.get("nodes")?.parse::<i32>().ok());
        let size =
            sizes.max().max(self.starting_size).unwrap_or_default().max(self.min).min(self.max);
        let taken: Vec<&str> = old.iter().map(|group| group.id.as_str()).collect();
        let name = match taken.contains(&self.name.as_str()) {
            true => fit(&format!("{}-{}", self.name, digest(&taken.join(" "), 6)), LONGEST_NAME),
            false => self.name.clone(),
        };
        Self { name, starting_size: Some(size), ..self }
    }

    async fn create(&self, aws: &Aws, token: &str) -> Result<String, Fault> {
        (aws.write.eks.create_nodegroup())
            .cluster_name(&aws.cluster_id.name)
            .nodegroup_name(&self.name)
            .version(&self.version)
            .node_role(&self.role)
            .set_subnets(Some(self.subnets.iter().cloned().collect()))
            .set_instance_types(Some(self.instance_types.clone()))
            .capacity_type(self.capacity_type.as_str().into())
            .ami_type(self.ami_type.as_str().into())
            .launch_template(self.launch_template.to_request())
            .scaling_config(self.scaling(self.starting_size.or(Some(self.min))))
            .set_update_config(self.update_config())
            .set_node_repair_config(self.repair_config())
            .set_labels(unless_empty(self.labels.clone()))
            .set_taints(unless_empty(self.taints.iter().map(|taint| parse_taint(taint))))
            .set_tags(sdk_tags(&self.tags))
            .client_request_token(token)
            .send()
            .await?;
        Ok(self.name.clone())
    }

    async fn update(
        &self,
        aws: &Aws,
        live: &Live<Self>,
        changes: &FieldChanges,
        token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        // First, since the group's own tags are what shows that this has been done.
        if changes.touch("tags") {
            node_tags::update(aws, &live.id, &live.spec.tags, &self.tags).await?;
        }
        update_tags(aws, live.output("arn")?, changes, &live.spec.tags, &self.tags).await?;
        let (eks, cluster) = (&aws.write.eks, &aws.cluster_id.name);
        let resizes = changes.touch("min") || changes.touch("max");
        let touch_any = |fields: &[&str]| fields.iter().any(|it| changes.touch(it));
        let update = if resizes || touch_any(&["labels", "taints", "max_unavailable", "repair"]) {
            let count = live.output("nodes")?.parse::<i32>().unwrap_or_default();
            let within_limits =
                Some(count.max(self.min).min(self.max)).filter(|moved| *moved != count);
            let call = eks.update_nodegroup_config().cluster_name(cluster).nodegroup_name(&live.id);
            call.set_scaling_config(resizes.then(|| self.scaling(within_limits)))
                .set_update_config(
                    self.update_config().filter(|_| changes.touch("max_unavailable")),
                )
                .set_node_repair_config(self.repair_config().filter(|_| changes.touch("repair")))
                .set_labels(changes.touch("labels").then(|| self.label_changes(&live.spec)))
                .set_taints(changes.touch("taints").then(|| self.taint_changes(&live.spec)))
                .client_request_token(token)
                .send()
                .await?
                .update
        } else if touch_any(&["version", "launch_template", "release_version"]) {
            let call =
                eks.update_nodegroup_version().cluster_name(cluster).nodegroup_name(&live.id);
            let call =
                call.version(&self.version).launch_template(self.launch_template.to_request());
            let call = call.set_release_version(self.release_version.clone());
            call.client_request_token(token).send().await?.update
        } else {
            return Ok(None);
        };
        operation(update.as_ref())
    }

    async fn is_finished(aws: &Aws, name: &str, operation: &OperationId) -> Result<bool, Fault> {
        has_ended(describe_update(aws, operation).nodegroup_name(name)).await
    }

    /// EKS gives the pods only minutes, whatever their disruption budgets say, so a group that is
    /// removed from a running cluster is drained first.
    async fn delete(aws: &Aws, live: &Live<Self>) -> Result<(), Fault> {
        aws.write
            .eks
            .delete_nodegroup()
            .cluster_name(&aws.cluster_id.name)
            .nodegroup_name(&live.id)
            .send()
            .await?;
        Ok(())
    }
}

impl NodeGroup {
    /// The label on each node that holds the name of its group.
    pub const NODE_LABEL: &str = "eks.amazonaws.com/nodegroup";

    /// The names of all groups in the cluster, including unmanaged ones.
    pub(super) async fn names(aws: &Aws) -> Result<Vec<String>, Fault> {
        let Some(cluster) = usable_cluster_name(aws).await? else { return Ok(Vec::new()) };
        let pages = aws.read.eks.list_nodegroups().cluster_name(cluster).into_paginator();
        Ok(pages.items().send().try_collect().await?)
    }

    fn scaling(&self, count: Option<i32>) -> NodegroupScalingConfig {
        NodegroupScalingConfig::builder()
            .min_size(self.min)
            .max_size(self.max)
            .set_desired_size(count)
            .build()
    }

    fn update_config(&self) -> Option<NodegroupUpdateConfig> {
        let (limit, config) = (self.max_unavailable.as_ref()?, NodegroupUpdateConfig::builder());
        Some(match limit.strip_suffix('%') {
            Some(percent) => config.set_max_unavailable_percentage(percent.parse().ok()).build(),
            None => config.set_max_unavailable(limit.parse().ok()).build(),
        })
    }

    fn repair_config(&self) -> Option<NodeRepairConfig> {
        Some(NodeRepairConfig::builder().enabled(self.repair?).build())
    }

    fn label_changes(&self, found: &Self) -> UpdateLabelsPayload {
        let dropped = found.labels.keys().filter(|key| !self.labels.contains_key(*key));
        UpdateLabelsPayload::builder()
            .set_add_or_update_labels(unless_empty(self.labels.clone()))
            .set_remove_labels(unless_empty(dropped.cloned()))
            .build()
    }

    fn taint_changes(&self, found: &Self) -> UpdateTaintsPayload {
        let wanted: Vec<Taint> = self.taints.iter().map(|taint| parse_taint(taint)).collect();
        // EKS rejects a request that both updates and removes the same key and effect.
        let is_dropped =
            |old: &Taint| !wanted.iter().any(|new| new.key == old.key && new.effect == old.effect);
        let dropped =
            unless_empty(found.taints.iter().map(|taint| parse_taint(taint)).filter(is_dropped));
        UpdateTaintsPayload::builder()
            .set_remove_taints(dropped)
            .set_add_or_update_taints(unless_empty(wanted))
            .build()
    }
}

impl TemplateVersion {
    fn to_request(&self) -> LaunchTemplateSpecification {
        LaunchTemplateSpecification::builder().id(&self.id).version(&self.latest).build()
    }
}

fn unless_empty<T, C: FromIterator<T>>(items: impl IntoIterator<Item = T>) -> Option<C> {
    let mut items = items.into_iter().peekable();
    items.peek().is_some().then(|| items.collect())
}

fn describe(aws: &Aws, name: &str, group: &sdk::Nodegroup) -> Live<NodeGroup> {
    let (owner, tags) = Tags::read_map(&aws.cluster_id, group.tags());
    let (template, scaling) = (group.launch_template(), group.scaling_config());
    let spec = NodeGroup {
        name: name.to_owned(),
        version: text(group.version()),
        role: text(group.node_role()),
        subnets: group.subnets().iter().cloned().collect(),
        instance_types: group.instance_types().to_vec(),
        capacity_type: text(group.capacity_type().map(|kind| kind.as_str())),
        ami_type: text(group.ami_type().map(|kind| kind.as_str())),
        launch_template: TemplateVersion {
            id: text(template.and_then(|it| it.id())),
            version: text(template.and_then(|it| it.version())),
            latest: String::new(),
        },
        release_version: group.release_version.clone(),
        max_unavailable: group.update_config().and_then(|it| {
            let percent = it.max_unavailable_percentage.map(|percent| format!("{percent}%"));
            percent.or(it.max_unavailable.map(|count| count.to_string()))
        }),
        repair: Some(group.node_repair_config().and_then(|it| it.enabled) == Some(true)),
        starting_size: None,
        min: scaling.and_then(|it| it.min_size).unwrap_or_default(),
        max: scaling.and_then(|it| it.max_size).unwrap_or_default(),
        labels: group.labels().cloned().unwrap_or_default().into_iter().collect(),
        taints: group.taints().iter().map(spell_taint).collect(),
        tags,
    };
    let problems = group.health().map(|health| health.issues()).unwrap_or_default().iter();
    let problems = issues(problems.map(|it| (it.code().map(|code| code.as_str()), it.message())));
    Live::new(name, owner, spec)
        .with_health(health(group.status().map_or("CREATING", |status| status.as_str()), problems))
        .with_output("arn", group.nodegroup_arn())
        .with_output("nodes", scaling.and_then(|it| it.desired_size).map(|count| count.to_string()))
}
