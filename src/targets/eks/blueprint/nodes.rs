//! The node groups, and the managed add-ons that are installed before and after them.

use std::collections::{BTreeMap, BTreeSet};

use super::network::{Network, prefer_current_subnets};
use super::{Builder, RoleSpec};
use crate::addons::device_plugins;
use crate::answers::{Accelerator, Architecture, Machine, NodeImage, NodePool};
use crate::engine::Handle;
use crate::providers::aws::ec2::{LaunchData, LaunchTemplate};
use crate::providers::aws::eks::{Addon, Cluster, NodeGroup, TemplateVersion};
use crate::providers::aws::iam::{Policy, Role, ServiceRole};
use crate::providers::aws::{Tags, fit};
use crate::targets::aws::builder::SubnetChoice;
use crate::targets::aws::features::Feature;
use crate::targets::eks::addresses;
use crate::targets::eks::facts::{ASKED_TYPES_TAG, CORE_ADDONS, Facts, IDENTITY_AGENT};

/// No node works without these. The others have Deployments, which stay degraded until a node is
/// there.
const BEFORE_THE_NODES: [&str; 3] = ["vpc-cni", "kube-proxy", IDENTITY_AGENT];

#[derive(Default)]
pub(super) struct Nodes {
    pub pools: Vec<Handle<NodeGroup>>,
    /// The pools that pods without tolerations can run on.
    pub general_pools: Vec<Handle<NodeGroup>>,
    pub addons: Vec<Handle<Addon>>,
    /// Those by which a pod finds and signs in to AWS.
    pub core_addons: Vec<Handle<Addon>>,
}

impl Builder<'_> {
    pub(super) fn nodes(&mut self, network: &Network, cluster: &Handle<Cluster>) -> Nodes {
        let (eks, facts, mut nodes) = (self.eks, self.facts, Nodes::default());
        let (early, late): (Vec<_>, Vec<_>) =
            facts.addons.iter().partition(|it| BEFORE_THE_NODES.contains(&it.0.as_str()));
        for (name, chosen) in early {
            nodes.addons.push(self.add_addon(name, chosen, cluster).handle());
        }
        nodes.core_addons.clone_from(&nodes.addons);

        // Not `nodes.role`, which is also the address of a pool called `role`.
        let role = self.add_node_role("nodes.iam.role", "nodes", None);
        let ssm_role = (eks.node_pools.values().any(|pool| pool.ssm)).then(|| {
            self.add_node_role(
                "nodes.iam.ssm-role",
                "nodes-ssm",
                Some("AmazonSSMManagedInstanceCore"),
            )
        });

        // EKS would create it with the account's first node group, and may use it before it has
        // propagated in IAM.
        let service_role = (!facts.placement.has_nodes).then(|| {
            self.aws
                .blueprint
                .add("nodes.iam.service-role", ServiceRole::for_node_groups())
                .handle()
        });

        for (name, pool) in &eks.node_pools {
            let template = self.add_template(name, pool);
            let role = ssm_role.as_ref().filter(|_| pool.ssm).unwrap_or(&role);
            let group = self.node_group(name, pool, (role, &template), network);
            // A node is never ready without the CNI, which in turn may not be until it has a node.
            let group = (self.aws.blueprint.add(addresses::pool(name), group))
                .inside(cluster)
                .after(&network.routes)
                .after(&service_role)
                .after_starting(&nodes.addons)
                .handle();
            nodes.general_pools.extend(pool.takes_system_pods().then(|| group.clone()));
            nodes.pools.push(group);
        }
        let agent =
            nodes.addons.iter().find(|it| it.is_at(&addresses::addon(IDENTITY_AGENT))).cloned();
        for (name, chosen) in late {
            let agent = agent.as_ref().filter(|_| !chosen.identities.is_empty());
            let addon = self
                .add_addon(name, chosen, cluster)
                .after(&nodes.general_pools)
                .after(agent)
                .handle();
            nodes.core_addons.extend(CORE_ADDONS.contains(&name.as_str()).then(|| addon.clone()));
            nodes.addons.push(addon);
        }
        nodes
    }

    fn add_node_role(&mut self, address: &str, purpose: &str, extra: Option<&str>) -> Handle<Role> {
        let partition = self.facts.partition;
        let mut managed = self.managed_policies([
            "AmazonEKSWorkerNodePolicy",
            "AmazonEC2ContainerRegistryPullOnly",
            "AmazonEKS_CNI_Policy",
        ]);
        managed.extend(
            self.eks
                .iam
                .node_policies
                .iter()
                .cloned()
                .chain(extra.map(|it| partition.managed_policy(it))),
        );
        let trust = Policy::trusting_service(partition.ec2_principal(), &["sts:AssumeRole"]);
        self.aws.add_role(address, RoleSpec { purpose, trust, managed, inline: None }).handle()
    }

    fn node_group(
        &self,
        name: &str,
        pool: &NodePool,
        (role, template): (&Handle<Role>, &Handle<LaunchTemplate>),
        network: &Network,
    ) -> NodeGroup {
        let (facts, versions) = (self.facts, &self.facts.pool_versions);
        let plugin = facts.plugin_for(pool).filter(|it| facts.baseline.device_plugins.contains(it));
        let plugin = plugin.map(|it| {
            (device_plugins::NODE_LABEL.to_owned(), device_plugins::vendor(it).to_owned())
        });
        let tags = self
            .aws
            .tags(&addresses::pool(name))
            .with_own(&self.autoscaler_tags(pool))
            .with_own(&pool.tags);
        NodeGroup {
            name: name.to_owned(),
            version: versions.held.get(name).unwrap_or(&facts.version).clone(),
            role: role.arn(),
            subnets: subnets_of(facts, name, pool, network),
            instance_types: pool.instance_types.clone(),
            capacity_type: if pool.spot { "SPOT" } else { "ON_DEMAND" }.to_owned(),
            ami_type: ami_type(
                pool.image,
                pool.instance_types.first().map(|name| facts.machine_of(name)),
            ),
            launch_template: TemplateVersion {
                id: template.template_id(),
                version: template.settings_version(),
                latest: template.latest_version(),
            },
            release_version: versions.images.get(name).cloned(),
            max_unavailable: pool.max_unavailable.clone(),
            repair: facts
                .features
                .has(Feature::NodeRepair)
                .then_some(true)
                .or(self.eks.node_repair),
            starting_size: pool.starting_size.map(i32::from),
            min: pool.min.into(),
            max: pool.max.into(),
            labels: plugin
                .into_iter()
                .chain(self.autoscaler_label(pool))
                .chain(pool.labels.clone())
                .collect(),
            taints: pool.taints.iter().cloned().collect(),
            tags: facts
                .asked_types
                .get(name)
                .into_iter()
                .fold(tags, |tags: Tags, it| tags.with(ASKED_TYPES_TAG, it)),
        }
    }

    fn add_template(&mut self, pool_name: &str, pool: &NodePool) -> Handle<LaunchTemplate> {
        let cluster = &self.answers.name;
        let mut instance_tags =
            BTreeMap::from([("Name".to_owned(), format!("{cluster}-{pool_name}"))]);
        instance_tags.extend(self.answers.tags.clone().into_iter().chain(pool.tags.clone()));
        let data = LaunchData {
            // Bottlerocket keeps images and pods on a second disk.
            disk_device: if pool.image == NodeImage::Bottlerocket {
                "/dev/xvdb"
            } else {
                "/dev/xvda"
            }
            .to_owned(),
            disk_gib: pool.disk_gib.into(),
            disk_type: "gp3".to_owned(),
            disk_encrypted: true,
            disk_key: pool.disk_key_arn.clone(),
            metadata_tokens: "required".to_owned(),
            // If an account enables metadata tags, EC2 rejects the `/` in the tag keys that EKS
            // adds.
            metadata_tags: "disabled".to_owned(),
            metadata_hop_limit: pool.metadata_hop_limit.into(),
            instance_tags,
        };
        // With a dot, which neither name can hold, so that `a-b` and `c` differ from `a` and `b-c`.
        let name = fit(&format!("{cluster}.{pool_name}"), 128);
        self.aws
            .add(&format!("{}.template", addresses::pool(pool_name)), |tags| LaunchTemplate {
                name,
                data,
                tags,
            })
            .handle()
    }
}

fn subnets_of(facts: &Facts, name: &str, pool: &NodePool, network: &Network) -> BTreeSet<String> {
    if !pool.subnets.is_empty() {
        return pool.subnets.iter().cloned().collect();
    }
    if pool.zones.is_empty() {
        let offering = network.for_nodes.iter().filter(|subnet| offers_any(facts, subnet, pool));
        return prefer_current_subnets(offering, facts.placement.pools.get(name));
    }
    let in_zone = |zone: &String| {
        let subnet = network.for_nodes.iter().find(|it| it.zone.as_ref() == Some(zone));
        subnet.map_or_else(|| format!("<the subnet in {zone}>"), |it| it.reference.clone())
    };
    pool.zones.iter().map(in_zone).collect()
}

/// Whether the subnet's zone has one of the pool's types, as far as is known.
fn offers_any(facts: &Facts, subnet: &SubnetChoice, pool: &NodePool) -> bool {
    let is_offered = |name: &String| {
        facts
            .instance_types
            .get(name)
            .zip(subnet.zone.as_ref())
            .is_none_or(|(known, zone)| known.zones.contains(zone))
    };
    pool.instance_types.iter().any(is_offered)
}

fn ami_type(image: NodeImage, machine: Option<Machine>) -> String {
    let architecture = match machine.map(|machine| machine.architecture) {
        Some(Architecture::Arm) => "ARM_64",
        Some(Architecture::X86) | None => "x86_64",
    };
    match (image, machine.and_then(|machine| machine.accelerator)) {
        (NodeImage::Al2023, None) => format!("AL2023_{architecture}_STANDARD"),
        (NodeImage::Al2023, Some(Accelerator::Nvidia)) => format!("AL2023_{architecture}_NVIDIA"),
        (NodeImage::Al2023, Some(Accelerator::Neuron)) => format!("AL2023_{architecture}_NEURON"),
        (NodeImage::Bottlerocket, Some(Accelerator::Nvidia)) => {
            format!("BOTTLEROCKET_{architecture}_NVIDIA")
        }
        (NodeImage::Bottlerocket, _) => format!("BOTTLEROCKET_{architecture}"),
    }
}
