//! A managed node group, from its creation to its deletion.

pub mod images;
pub mod machines;
mod nodes;
pub mod updates;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;

use self::machines::{Machines, Template, TemplateReference, VcpusInUse};
use super::{
    access,
    cluster::Cluster,
    cluster_config::subnets,
    protocol::{
        Answer, in_use, input, invalid, is_name, new_id, not_found, now, over_limit, require,
    },
    tags::{self, Tags},
    timer::{Phase, Subject, Timer},
    versions::KubernetesVersion,
};
use crate::aws::{Account, Arn, identity::Principal, request::Request};

const CREATION_S: u32 = 120;
const DELETION_S: u32 = 180;
const MOST_GROUPS: usize = 30;
const MOST_NODES: u32 = 450;

pub type Labels = BTreeMap<String, String>;

pub struct NodeGroup {
    pub arn: String,
    pub tags: Tags,
    pub version: KubernetesVersion,
    /// The number of its image's release.
    pub release: u16,
    pub scaling: Scaling,
    pub labels: Labels,
    pub taints: Vec<Taint>,
    pub update_config: UpdateConfig,
    pub repair_config: Option<RepairConfig>,
    pub template: Option<Template>,
    pub machines: Machines,
    pub modified_at: f64,
    name: String,
    phase: Phase,
    /// The code and message of what made its creation fail.
    issue: Option<(&'static str, String)>,
    lacked_service_role: bool,
    role: Arn,
    subnets: Vec<String>,
    zones: Vec<String>,
    instance_types: Vec<String>,
    capacity_type: CapacityType,
    disk_size: Option<u32>,
    created_at: f64,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Scaling {
    pub min_size: u32,
    pub max_size: u32,
    pub desired_size: u32,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Taint {
    pub key: String,
    value: Option<String>,
    pub effect: TaintEffect,
}

/// The variants' names are Kubernetes's spelling.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum TaintEffect {
    NoSchedule,
    NoExecute,
    PreferNoSchedule,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum CapacityType {
    #[default]
    OnDemand,
    Spot,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct UpdateConfig {
    max_unavailable: Option<u32>,
    max_unavailable_percentage: Option<u32>,
    update_strategy: Option<String>,
}

/// No node here ever needs repair, so the thresholds and overrides are not served.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct RepairConfig {
    enabled: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Input {
    nodegroup_name: String,
    node_role: Arn,
    subnets: Vec<String>,
    scaling_config: Option<Scaling>,
    #[serde(default)]
    instance_types: Vec<String>,
    ami_type: Option<String>,
    #[serde(default)]
    capacity_type: CapacityType,
    disk_size: Option<u32>,
    launch_template: Option<TemplateReference>,
    version: Option<KubernetesVersion>,
    release_version: Option<String>,
    #[serde(default)]
    labels: Labels,
    #[serde(default)]
    taints: Vec<Taint>,
    update_config: Option<UpdateConfig>,
    node_repair_config: Option<RepairConfig>,
    #[serde(default)]
    tags: Tags,
}

impl Scaling {
    pub fn check(self) -> Answer<Self> {
        let Self { min_size: min, max_size: max, desired_size: desired } = self;
        require((1..=MOST_NODES).contains(&max), format!("maxSize must be 1 to {MOST_NODES}."))?;
        require(
            min <= desired,
            format!("Minimum capacity {min} can't be greater than desired size {desired}"),
        )?;
        require(
            desired <= max,
            format!("Desired capacity {desired} can't be greater than max size {max}"),
        )?;
        Ok(self)
    }
}

impl UpdateConfig {
    pub fn check(&self) -> Answer<()> {
        let limits = (self.max_unavailable, self.max_unavailable_percentage);
        let is_valid = matches!(limits, (Some(1..=100), None) | (None, Some(1..=100)));
        require(is_valid, "Give maxUnavailable or maxUnavailablePercentage, from 1 to 100.")
    }
}

pub fn check_marks(labels: &Labels, taints: &[Taint]) -> Answer<()> {
    let fits = |text: &str| (1..=63).contains(&text.len());
    for (key, value) in labels {
        require(
            fits(key) && fits(value),
            format!("The label {key} and its value must be 1 to 63 characters."),
        )?;
        let reserved = ["kubernetes.io/", "k8s.io/", "eks.amazonaws.com/"];
        let is_free = !reserved.iter().any(|prefix| key.starts_with(prefix));
        require(is_free, format!("The label {key} starts with a reserved prefix."))?;
    }
    require(taints.len() <= 50, "At most 50 taints can be specified.")?;
    let is_valid =
        |it: &Taint| fits(&it.key) && it.value.as_ref().is_none_or(|value| value.len() <= 63);
    require(taints.iter().all(is_valid), "A taint's key and value must be at most 63 characters.")
}

impl Input {
    fn check(&self, cluster: &Cluster, template: Option<&Template>) -> Answer<()> {
        let name = &self.nodegroup_name;
        require(is_name(name, 63), "The nodegroup name parameter contains invalid characters.")?;
        if cluster.node_groups.contains_key(name) {
            let cluster = &cluster.name;
            return Err(in_use(format!(
                "NodeGroup already exists with name {name} and cluster name {cluster}"
            )));
        }
        if cluster.node_groups.len() >= MOST_GROUPS {
            return Err(over_limit("The cluster has reached its maximum number of node groups."));
        }
        tags::check(&self.tags)?;
        check_marks(&self.labels, &self.taints)?;
        self.update_config.as_ref().map(UpdateConfig::check).transpose()?;
        let is_level = self.version.is_none_or(|version| version == cluster.version);
        require(
            is_level,
            "Nodegroup Kubernetes version should be equal to Cluster Kubernetes version",
        )?;
        let Some(template) = template else { return Ok(()) };
        require(
            self.disk_size.is_none(),
            "Disk size must be specified within the launch template.",
        )?;
        let names_version = self.version.is_some() || self.release_version.is_some();
        require(
            template.image_id.is_none() || !names_version,
            "You cannot specify a version with an image id.",
        )
    }
}

async fn check_role(account: &Account, arn: &Arn) -> Answer<Principal> {
    let role = account.role(arn).await?;
    let role =
        role.ok_or_else(|| invalid(format!("The role with name {} cannot be found.", arn.name())))?;
    let services = ["ec2.amazonaws.com", "ec2.amazonaws.com.cn"];
    require(
        services.iter().any(|service| role.trusts(service, "sts:AssumeRole")),
        format!(
            "Following required service principals [ec2.amazonaws.com] were not found in the trust \
             relationships of nodeRole {arn}"
        ),
    )?;
    Ok(Principal { arn: role.arn, role_id: Some(role.id) })
}

pub async fn create(cluster: &mut Cluster, request: &Request) -> Answer {
    let mut input: Input = input(request)?;
    cluster.check_running()?;
    let account = &cluster.account;
    let template = match &input.launch_template {
        Some(reference) => Some(reference.resolve(account).await?),
        None => None,
    };
    input.check(cluster, template.as_ref())?;
    let scaling =
        input.scaling_config.unwrap_or(Scaling { min_size: 1, max_size: 2, desired_size: 2 });
    let role = check_role(account, &input.node_role).await?;
    let subnets = subnets(account, &input.subnets).await?;
    let is_inside = !subnets.is_empty() && subnets.iter().all(|it| it.vpc == cluster.placement.vpc);
    require(is_inside, "Subnets must be specified, and belong to the cluster's VPC.")?;
    let template_has_type = template.as_ref().is_some_and(|it| it.instance_type.is_some());
    if input.instance_types.is_empty() && !template_has_type {
        input.instance_types.push("t3.medium".into());
    }
    let types = &input.instance_types;
    let machines =
        Machines::check(account, cluster.version, input.ami_type, types, template.as_ref()).await?;
    let release = input.release_version.as_deref();
    let release = images::find_release(account, &machines.ami_type, cluster.version, release)?;

    let name = input.nodegroup_name;
    let group = NodeGroup {
        machines,
        arn: cluster.part_arn("nodegroup", &format!("{name}/{}", new_id())),
        tags: input.tags,
        version: cluster.version,
        release,
        scaling: scaling.check()?,
        labels: input.labels,
        taints: input.taints,
        update_config: input.update_config.unwrap_or(UpdateConfig {
            max_unavailable: Some(1),
            max_unavailable_percentage: None,
            update_strategy: None,
        }),
        repair_config: input.node_repair_config,
        disk_size: template.is_none().then(|| input.disk_size.unwrap_or(20)),
        template,
        name: name.clone(),
        phase: Phase::Creating(Timer::start(account, CREATION_S)),
        issue: None,
        lacked_service_role: account.settings().needs_node_group_role
            && account.role_named("AWSServiceRoleForAmazonEKSNodegroup").await?.is_none(),
        role: input.node_role,
        subnets: input.subnets,
        zones: subnets.into_iter().map(|subnet| subnet.zone).collect(),
        instance_types: input.instance_types,
        capacity_type: input.capacity_type,
        created_at: now(),
        modified_at: now(),
    };
    group.hold_interfaces(cluster, &group.subnets).await?;
    cluster.node_groups.insert(name.clone(), group);
    access::add_node_entry(cluster, role);
    describe(cluster, &name)
}

impl Cluster {
    pub fn node_group(&self, name: &str) -> Answer<&NodeGroup> {
        let missing = || not_found(format!("No node group found for name: {name}."));
        self.node_groups.get(name).ok_or_else(missing)
    }
}

pub fn describe(cluster: &Cluster, name: &str) -> Answer {
    let group = cluster.node_group(name)?;
    let issue =
        group.issue.as_ref().map(|(code, message)| json!({"code": code, "message": message}));
    let template = (group.template.as_ref())
        .map(|it| json!({"id": it.id, "name": it.name, "version": it.version}));
    let custom_image = group.template.as_ref().and_then(|template| template.image_id.clone());
    let release = custom_image.unwrap_or_else(|| {
        images::release_name(&group.machines.ami_type, group.version, group.release)
    });
    Ok(json!({"nodegroup": {
        "nodegroupName": name,
        "nodegroupArn": group.arn,
        "clusterName": cluster.name,
        "status": group.status(cluster),
        "health": {"issues": issue.as_slice()},
        "version": group.version,
        "releaseVersion": release,
        "capacityType": group.capacity_type,
        "scalingConfig": group.scaling,
        "instanceTypes": (!group.instance_types.is_empty()).then_some(&group.instance_types),
        "amiType": group.machines.ami_type,
        "diskSize": group.disk_size,
        "launchTemplate": template,
        "resources": {"autoScalingGroups": [{"name": group.scaling_group()}]},
        "subnets": group.subnets,
        "nodeRole": group.role,
        "labels": group.labels,
        "taints": (!group.taints.is_empty()).then_some(&group.taints),
        "updateConfig": group.update_config,
        "nodeRepairConfig": group.repair_config,
        "createdAt": group.created_at,
        "modifiedAt": group.modified_at,
        "tags": group.tags,
    }}))
}

pub fn delete(cluster: &mut Cluster, name: &str) -> Answer {
    match cluster.node_group(name)?.status(cluster) {
        "UPDATING" => return Err(in_use("Nodegroup cannot be deleted while it is being updated")),
        "DELETING" => {}
        _ => {
            if let Some(group) = cluster.node_groups.get_mut(name) {
                group.phase = Phase::Deleting(Timer::start(&cluster.account, DELETION_S));
            }
        }
    }
    describe(cluster, name)
}

pub async fn advance(
    cluster: &mut Cluster,
    vcpus_in_use: &VcpusInUse,
    is_watched: impl Fn(&Subject) -> bool,
) -> Answer<()> {
    for name in cluster.node_groups.keys().cloned().collect::<Vec<_>>() {
        let (group, subject) = (cluster.node_group(&name)?, Subject::NodeGroup(name.clone()));
        match group.phase {
            Phase::Creating(timer) if timer.is_over(is_watched(&subject)) => {
                let issue = group.obstacle(cluster, vcpus_in_use).await?;
                if let Some(group) = cluster.node_groups.get_mut(&name) {
                    (group.phase, group.issue) = (Phase::Created, issue);
                }
            }
            Phase::Deleting(timer) if timer.is_over(is_watched(&subject)) => {
                group.leave_network(cluster).await?;
                let role = group.role.clone();
                cluster.node_groups.remove(&name);
                cluster.forget_updates(&subject);
                if cluster.node_groups.values().all(|other| other.role != role) {
                    access::remove_node_entry(cluster, &role);
                }
            }
            _ => {}
        }
    }
    Ok(())
}

impl NodeGroup {
    pub fn status(&self, cluster: &Cluster) -> &'static str {
        let update = cluster.running_update(&Subject::NodeGroup(self.name.clone()));
        match self.phase {
            Phase::Creating(_) => "CREATING",
            Phase::Created if self.issue.is_some() => "CREATE_FAILED",
            Phase::Created if update.is_some() => "UPDATING",
            Phase::Created => "ACTIVE",
            Phase::Deleting(_) | Phase::Gone => "DELETING",
        }
    }

    pub fn is_running(&self) -> bool {
        matches!(self.phase, Phase::Created) && self.issue.is_none()
    }

    async fn hold_interfaces(&self, cluster: &Cluster, subnets: &[String]) -> Answer<()> {
        let groups = cluster.security_group.as_slice();
        let interfaces =
            json!({"holder": self.arn, "description": "", "subnets": subnets, "groups": groups});
        cluster.account.ask("hold_interfaces", interfaces).await
    }

    async fn leave_network(&self, cluster: &Cluster) -> Answer<()> {
        if cluster.account.settings().leak_interfaces {
            let (subnet, group) = (self.subnets.first(), &cluster.security_group);
            let leak = json!({"cluster": cluster.name, "subnet": subnet, "group": group});
            cluster.account.ask::<()>("leak_interface", leak).await?;
        }
        self.hold_interfaces(cluster, &[]).await
    }
}
