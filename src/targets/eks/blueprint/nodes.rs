//! The node groups, and the managed add-ons that are installed before and after them.

use std::collections::BTreeMap;

use super::network::{Network, prefer_current_subnets};
use super::{Builder, RoleSpec};
use crate::answers::{Accelerator, Architecture, Machine, NodeImage, NodePool};
use crate::engine::{Handle, NodeBuilder};
use crate::providers::aws::ec2::{LaunchData, LaunchTemplate};
use crate::providers::aws::eks::{Addon, Cluster, NodeGroup, TemplateVersion};
use crate::providers::aws::iam::{Policy, ServiceRole};
use crate::providers::aws::{Tags, fit};
use crate::targets::aws::builder::SubnetChoice;
use crate::targets::eks::addresses;
use crate::targets::eks::facts::{ASKED_TYPES_TAG, CHOSEN_FOR_TAG, Facts, addon_names};

/// These run on every node. The others are Deployments, which stay degraded until a node is there.
const ON_EVERY_NODE: [&str; 3] = ["vpc-cni", "kube-proxy", "eks-pod-identity-agent"];

pub(super) struct Nodes {
    pub pools: Vec<Handle<NodeGroup>>,
    /// The pools that pods without tolerations can run on.
    pub general_pools: Vec<Handle<NodeGroup>>,
    pub addons: Vec<Handle<Addon>>,
}

impl Builder<'_> {
    pub(super) fn nodes(&mut self, network: &Network, cluster: &Handle<Cluster>) -> Nodes {
        let (eks, facts) = (self.eks, self.facts);
        let (early, late): (Vec<_>, Vec<_>) =
            addon_names(eks).partition(|name| ON_EVERY_NODE.contains(name));
        let addons = early.into_iter().map(|name| self.add_addon(name, cluster).handle()).collect();
        let mut nodes = Nodes { pools: Vec::new(), general_pools: Vec::new(), addons };

        let mut managed = self.managed_policies([
            "AmazonEKSWorkerNodePolicy",
            "AmazonEC2ContainerRegistryPullOnly",
            "AmazonEKS_CNI_Policy",
        ]);
        managed.extend(eks.iam.node_policies.iter().cloned());
        let trust = Policy::trusting_service(facts.partition.ec2_principal(), &["sts:AssumeRole"]);
        // Not `nodes.role`, which is also the address of a pool called `role`.
        let role = self
            .aws
            .add_role("nodes.iam.role", RoleSpec { purpose: "nodes", trust, managed, inline: None })
            .handle();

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
            let offering =
                network.for_nodes.iter().filter(|subnet| offers_any(facts, subnet, pool));
            let group = |tags: Tags| NodeGroup {
                name: name.clone(),
                version: facts.version.clone(),
                role: role.arn(),
                subnets: prefer_current_subnets(offering, facts.placement.pools.get(name)),
                instance_types: pool.instance_types.clone(),
                capacity_type: if pool.spot { "SPOT" } else { "ON_DEMAND" }.to_owned(),
                ami_type: ami_type(
                    pool.image,
                    pool.instance_types.first().map(|name| machine_of(facts, name)),
                ),
                launch_template: TemplateVersion {
                    id: template.template_id(),
                    version: template.settings_version(),
                    latest: template.latest_version(),
                },
                starting_size: None,
                min: pool.min.into(),
                max: pool.max.into(),
                labels: pool.labels.clone().into_iter().collect(),
                taints: pool.taints.iter().cloned().collect(),
                tags: match facts.asked_types.get(name) {
                    Some(digest) => tags.with(ASKED_TYPES_TAG, digest),
                    None => tags,
                },
            };
            // A node is never ready without the CNI, which in turn may not be until it has a node.
            let group = self
                .aws
                .add(&addresses::pool(name), group)
                .inside(cluster)
                .after(&network.routes)
                .after(&service_role);
            let group = group.after_starting(&nodes.addons).handle();
            nodes.general_pools.extend(pool.takes_system_pods().then(|| group.clone()));
            nodes.pools.push(group);
        }
        for name in late {
            nodes.addons.push(self.add_addon(name, cluster).after(&nodes.general_pools).handle());
        }
        nodes
    }

    fn add_addon(&mut self, name: &str, cluster: &Handle<Cluster>) -> NodeBuilder<'_, Addon> {
        let facts = self.facts;
        let version = facts.addon_versions.get(name).cloned().unwrap_or_default();
        let addon = |tags: Tags| Addon {
            name: name.to_owned(),
            version,
            tags: tags.with(CHOSEN_FOR_TAG, &facts.version),
        };
        self.aws.add(&addresses::addon(name), addon).inside(cluster)
    }

    fn add_template(&mut self, pool_name: &str, pool: &NodePool) -> Handle<LaunchTemplate> {
        let cluster = &self.answers.name;
        let mut instance_tags =
            BTreeMap::from([("Name".to_owned(), format!("{cluster}-{pool_name}"))]);
        instance_tags.extend(self.answers.tags.clone());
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

/// The hardware according to EC2, or failing that according to the type's name.
pub(in crate::targets::eks) fn machine_of(facts: &Facts, instance_type: &str) -> Machine {
    let Some(known) = facts.instance_types.get(instance_type) else {
        return Machine::guess(instance_type);
    };
    Machine {
        architecture: if known.is_arm { Architecture::Arm } else { Architecture::X86 },
        accelerator: (known.has_nvidia_gpu.then_some(Accelerator::Nvidia))
            .or(known.has_neuron_device.then_some(Accelerator::Neuron)),
    }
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
