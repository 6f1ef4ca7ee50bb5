//! What cluster-autoscaler needs on the AWS side: its role, and facts about pools with no nodes.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::identity::trusting_pods;
use super::{Builder, RoleSpec};
use crate::addons::{Grant, autoscaler};
use crate::answers::{Accelerator, NodePool, WorkloadIdentity, word};
use crate::engine::Handle;
use crate::providers::aws::eks::Cluster;
use crate::providers::aws::iam::Policy;

/// Without it, a GPU node whose plugin is still starting looks full, and more are added.
const GPU_LABEL: &str = "k8s.amazonaws.com/accelerator";
/// Not the add-on's own group, in which `role` is its Kubernetes Role.
const IDENTITY: &str = "autoscaler.identity";
const RESOURCE_TAG: &str = "k8s.io/cluster-autoscaler/node-template/resources/";

impl Builder<'_> {
    pub(super) fn autoscaler_identity(&mut self, cluster: &Handle<Cluster>) -> Grant {
        let design = RoleSpec {
            purpose: "autoscaler",
            trust: trusting_pods(),
            managed: BTreeSet::new(),
            inline: Some(("autoscaling", self.autoscaler_policy())),
        };
        let grant = self.aws.grant_with(IDENTITY, design, &word(&WorkloadIdentity::PodIdentity));
        self.associate(grant, IDENTITY, autoscaler::ACCOUNT, cluster)
    }

    fn autoscaler_policy(&self) -> Policy {
        let (name, region) = (&self.answers.name, &self.eks.region);
        let (partition, account) = (self.facts.partition.name, &self.facts.account);
        // IAM cannot limit these to a resource.
        let reads = [
            "autoscaling:DescribeAutoScalingGroups",
            "autoscaling:DescribeAutoScalingInstances",
            "autoscaling:DescribeLaunchConfigurations",
            "autoscaling:DescribeScalingActivities",
            "autoscaling:DescribeTags",
            "ec2:DescribeImages",
            "ec2:DescribeInstanceTypes",
            "ec2:DescribeLaunchTemplateVersions",
            "ec2:GetInstanceTypesFromInstanceRequirements",
        ];
        Policy::new([
            json!({ "Effect": "Allow", "Action": reads, "Resource": "*" }),
            json!({
                "Effect": "Allow",
                "Action": "eks:DescribeNodegroup",
                "Resource": format!("arn:{partition}:eks:{region}:{account}:nodegroup/{name}/*"),
            }),
            // The tag has only the cluster's name, which one in another region may share.
            json!({
                "Effect": "Allow",
                "Action": ["autoscaling:SetDesiredCapacity", "autoscaling:TerminateInstanceInAutoScalingGroup"],
                "Resource": format!("arn:{partition}:autoscaling:{region}:{account}:autoScalingGroup:*:autoScalingGroupName/*"),
                "Condition": { "StringEquals": { format!("aws:ResourceTag/k8s.io/cluster-autoscaler/{name}"): "owned" } },
            }),
        ])
    }

    pub(super) fn autoscaler_label(&self, pool: &NodePool) -> Option<(String, String)> {
        let instance_type = pool
            .instance_types
            .first()
            .filter(|_| self.facts.baseline.autoscaler && pool.can_grow())?;
        let has_gpu = self.facts.machine_of(instance_type).accelerator == Some(Accelerator::Nvidia);
        has_gpu.then(|| (GPU_LABEL.to_owned(), "nvidia".to_owned()))
    }

    /// What a node offers beyond its instance type's CPU, memory and GPUs, as node group tags.
    pub(super) fn autoscaler_tags(&self, pool: &NodePool) -> BTreeMap<String, String> {
        if !self.facts.baseline.autoscaler || pool.min > 0 {
            return BTreeMap::new();
        }
        let known = pool.instance_types.first().and_then(|it| self.facts.instance_types.get(it));
        let neuron = known
            .filter(|it| it.neuron_devices > 0)
            .map(|it| ("aws.amazon.com/neuron", it.neuron_devices.to_string()));
        // G rather than Gi leaves room for the system.
        let resources =
            [("ephemeral-storage", format!("{}G", pool.disk_gib))].into_iter().chain(neuron);
        resources.map(|(name, amount)| (format!("{RESOURCE_TAG}{name}"), amount)).collect()
    }
}
