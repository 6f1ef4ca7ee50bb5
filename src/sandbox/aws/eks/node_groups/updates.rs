//! Changes to a node group, of which one runs at a time.

use serde::Deserialize;
use serde_json::json;

use super::{
    Labels, NodeGroup, RepairConfig, Scaling, Taint, UpdateConfig, check_marks, images,
    machines::{Machines, TemplateReference, check_image_exists},
};
use crate::aws::{
    eks::{
        cluster::Cluster,
        protocol::{Answer, in_use, input, now, require},
        timer::Subject,
        updates::Change,
        versions::KubernetesVersion,
    },
    request::Request,
};

const CONFIG_S: u32 = 30;
const ROLLOUT_S: u32 = 480;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ConfigInput {
    labels: Option<LabelChanges>,
    taints: Option<TaintChanges>,
    scaling_config: Option<ScalingChanges>,
    update_config: Option<UpdateConfig>,
    node_repair_config: Option<RepairConfig>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct LabelChanges {
    add_or_update_labels: Labels,
    remove_labels: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct TaintChanges {
    add_or_update_taints: Vec<Taint>,
    remove_taints: Vec<Taint>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ScalingChanges {
    min_size: Option<u32>,
    max_size: Option<u32>,
    desired_size: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct VersionInput {
    version: Option<KubernetesVersion>,
    release_version: Option<String>,
    launch_template: Option<TemplateReference>,
    /// Overrides disruption budgets, which hold up nothing here.
    #[serde(rename = "force")]
    _force: Option<bool>,
}

fn idle_group<'a>(cluster: &'a Cluster, name: &str) -> Answer<&'a NodeGroup> {
    let group = cluster.node_group(name)?;
    let busy = || in_use("Nodegroup cannot be updated as it is currently not in Active State");
    (group.status(cluster) == "ACTIVE").then_some(group).ok_or_else(busy)
}

/// Turns a change to a node group into one to its cluster.
fn on_group(
    name: &str,
    effect: impl FnOnce(&mut NodeGroup) + Send + Sync + 'static,
) -> impl FnOnce(&mut Cluster) + Send + Sync + 'static {
    let name = name.to_owned();
    move |cluster| {
        if let Some(group) = cluster.node_groups.get_mut(&name) {
            effect(group);
            group.modified_at = now();
        }
    }
}

impl LabelChanges {
    fn applied_to(self, mut labels: Labels) -> Answer<Labels> {
        let clashes =
            self.remove_labels.iter().any(|key| self.add_or_update_labels.contains_key(key));
        require(!clashes, "A label cannot be both set and removed.")?;
        labels.retain(|key, _| !self.remove_labels.contains(key));
        labels.extend(self.add_or_update_labels);
        Ok(labels)
    }
}

impl TaintChanges {
    /// A taint is known by its key and effect together.
    fn applied_to(self, mut taints: Vec<Taint>) -> Answer<Vec<Taint>> {
        let is_among = |taint: &Taint, others: &[Taint]| {
            others.iter().any(|other| other.key == taint.key && other.effect == taint.effect)
        };
        let (set, removed) = (self.add_or_update_taints, self.remove_taints);
        let clashes = set.iter().any(|taint| is_among(taint, &removed));
        require(!clashes, "A taint cannot be both set and removed.")?;
        taints.retain(|taint| !is_among(taint, &set) && !is_among(taint, &removed));
        taints.extend(set);
        Ok(taints)
    }
}

pub fn configure(cluster: &mut Cluster, request: &Request) -> Answer {
    let (name, input) = (request.path_parameter(1), input::<ConfigInput>(request)?);
    let group = idle_group(cluster, name)?;
    let names_something = input.labels.is_some()
        || input.taints.is_some()
        || input.scaling_config.is_some()
        || input.update_config.is_some()
        || input.node_repair_config.is_some();
    require(names_something, "The request names nothing to update.")?;
    let labels = input.labels.unwrap_or_default().applied_to(group.labels.clone())?;
    let taints = input.taints.unwrap_or_default().applied_to(group.taints.clone())?;
    check_marks(&labels, &taints)?;
    input.update_config.as_ref().map(UpdateConfig::check).transpose()?;
    // The desired size does not follow the bounds: a new minimum above it is refused.
    let sizes = input.scaling_config.unwrap_or_default();
    let scaling = Scaling {
        min_size: sizes.min_size.unwrap_or(group.scaling.min_size),
        max_size: sizes.max_size.unwrap_or(group.scaling.max_size),
        desired_size: sizes.desired_size.unwrap_or(group.scaling.desired_size),
    }
    .check()?;

    let effect = on_group(name, move |group| {
        (group.labels, group.taints, group.scaling) = (labels, taints, scaling);
        group.repair_config = input.node_repair_config.or(group.repair_config.take());
        if let Some(config) = input.update_config {
            group.update_config = config;
        }
    });
    let change = Change::new("ConfigUpdate", CONFIG_S, effect)
        .showing("MinSize", json!(sizes.min_size))
        .showing("MaxSize", json!(sizes.max_size))
        .showing("DesiredSize", json!(sizes.desired_size));
    Ok(cluster.begin_update(Subject::NodeGroup(name.to_owned()), change))
}

pub async fn upgrade(cluster: &mut Cluster, request: &Request) -> Answer {
    let (name, input) = (request.path_parameter(1), input::<VersionInput>(request)?);
    let (account, group) = (&cluster.account, idle_group(cluster, name)?);
    let version = input.version.unwrap_or(cluster.version);
    require(
        (group.version..=cluster.version).contains(&version),
        format!(
            "Nodegroup Kubernetes version must be from {} to {}.",
            group.version, cluster.version
        ),
    )?;
    let ami_type = &group.machines.ami_type;
    check_image_exists(ami_type, version)?;
    let named = input.release_version.as_deref();
    require(
        ami_type != "CUSTOM" || (input.version.is_none() && named.is_none()),
        "You cannot specify a version with an image id.",
    )?;
    let release = images::find_release(account, ami_type, version, named)?;
    require(
        version > group.version || release >= group.release,
        "A node group cannot be rolled back to an earlier release version.",
    )?;
    let release_name =
        (ami_type != "CUSTOM").then(|| images::release_name(ami_type, version, release));

    let mut replacement = None;
    if let Some(reference) = &input.launch_template {
        let template = reference.resolve(account).await?;
        let before = group.template.as_ref().filter(|before| before.id == template.id);
        require(
            before.is_some(),
            "A node group keeps the launch template that it was created with.",
        )?;
        let had_type = before.is_some_and(|before| before.instance_type.is_some());
        let own_type =
            Vec::from_iter((!had_type).then(|| group.machines.instance_type.name.clone()));
        let machines =
            Machines::check(account, version, Some(ami_type.clone()), &own_type, Some(&template));
        let machines = machines.await?;
        replacement = Some((template, machines));
    }
    let template_version = json!(replacement.as_ref().map(|(template, _)| &template.version));
    let effect = on_group(name, move |group| {
        (group.version, group.release) = (version, release);
        if let Some((template, machines)) = replacement {
            (group.template, group.machines) = (Some(template), machines);
        }
    });
    let change = Change::new("VersionUpdate", ROLLOUT_S, effect)
        .showing("Version", json!(version))
        .showing("ReleaseVersion", json!(release_name))
        .showing("LaunchTemplateVersion", template_version);
    Ok(cluster.begin_update(Subject::NodeGroup(name.to_owned()), change))
}
