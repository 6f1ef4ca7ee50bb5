//! The nodes of a group, and whether they manage to start and join.

use k8s_openapi::api::core::v1 as core;

use super::{CapacityType, NodeGroup, Taint, TaintEffect, machines::VcpusInUse};
use crate::{
    aws::{
        Account,
        eks::{cluster::Cluster, cluster_config::subnets, protocol::Answer},
    },
    kubernetes::Node,
};

impl NodeGroup {
    pub fn takes_addon_pods(&self) -> bool {
        let is_tolerated = |it: &Taint| {
            it.key == "CriticalAddonsOnly" || it.effect == TaintEffect::PreferNoSchedule
        };
        self.is_running() && self.scaling.desired_size > 0 && self.taints.iter().all(is_tolerated)
    }

    /// A quota's code, and how much of that quota the group takes.
    pub fn vcpus_needed(&self) -> Option<(&'static str, u32)> {
        let kind = &self.machines.instance_type;
        let quota = kind.quota(self.capacity_type == CapacityType::Spot)?;
        Some((quota, kind.vcpus * self.scaling.desired_size))
    }

    pub fn nodes(&self) -> Vec<Node> {
        let kind = &self.machines.instance_type;
        let taint = |taint: &Taint| core::Taint {
            key: taint.key.clone(),
            value: taint.value.clone(),
            effect: format!("{:?}", taint.effect),
            ..core::Taint::default()
        };
        let node = |(number, zone): (u32, &String)| {
            let capacity =
                if self.capacity_type == CapacityType::Spot { "SPOT" } else { "ON_DEMAND" };
            let built_in = [
                ("eks.amazonaws.com/nodegroup", self.name.as_str()),
                ("eks.amazonaws.com/capacityType", capacity),
                ("kubernetes.io/arch", if kind.is_arm() { "arm64" } else { "amd64" }),
                ("node.kubernetes.io/instance-type", &kind.name),
                ("topology.kubernetes.io/zone", zone),
            ];
            let mut labels = self.labels.clone();
            labels.extend(built_in.map(|(key, value)| (key.to_owned(), value.to_owned())));
            let id = self.arn.rsplit('/').next().unwrap_or_default();
            Node {
                name: format!("node-{id:.8}-{number}"),
                labels,
                taints: self.taints.iter().map(taint).collect(),
                cpus: kind.vcpus,
                memory_mib: kind.memory_mib,
                pods: kind.pods(),
            }
        };
        let count = if self.is_running() { self.scaling.desired_size } else { 0 };
        (1..=count).zip(self.zones.iter().cycle()).map(node).collect()
    }

    /// The launch error, which the Auto Scaling group reports long before EKS does.
    pub fn launch_failure(&self, account: &Account) -> Option<String> {
        let kind = &self.machines.instance_type;
        let reason = if account.settings().free_plan && !kind.is_free_tier {
            "InvalidParameterCombination - The specified instance type is not eligible for Free Tier.".to_owned()
        } else if !self.zones.iter().any(|zone| kind.zones.contains(zone)) {
            format!(
                "Unsupported - Your requested instance type ({}) is not supported in your requested Availability Zone.",
                kind.name
            )
        } else {
            return None;
        };
        Some(format!("Could not launch instances. {reason}"))
    }

    pub fn scaling_group(&self) -> String {
        format!("eks-{}-{}", self.name, self.arn.rsplit('/').next().unwrap_or_default())
    }

    /// A kubelet does not start with a label that only a controller may set.
    fn has_restricted_label(&self) -> bool {
        let mut domains =
            self.labels.keys().filter_map(|key| Some(format!(".{}", key.split_once('/')?.0)));
        domains.any(|domain| {
            let is_within = |all: [&str; 2]| all.iter().any(|it| domain.ends_with(it));
            is_within([".kubernetes.io", ".k8s.io"])
                && !is_within([".node.kubernetes.io", ".kubelet.kubernetes.io"])
        })
    }

    /// Why the nodes cannot launch or join. As on EKS, a join failure gives little detail.
    pub(super) async fn obstacle(
        &self,
        cluster: &Cluster,
        vcpus_in_use: &VcpusInUse,
    ) -> Answer<Option<(&'static str, String)>> {
        let account = &cluster.account;
        if self.scaling.desired_size == 0 {
            return Ok(None);
        }
        if let Some((quota, needed)) = self.vcpus_needed() {
            let arn = account.arn("servicequotas", quota);
            let used: u32 = vcpus_in_use.iter().filter(|(of, _)| *of == arn).map(|(_, n)| n).sum();
            if f64::from(used + needed) > account.quota(quota) {
                let message = "Could not launch instances. VcpuLimitExceeded - You have requested \
                               more vCPU capacity than your current vCPU limit allows.";
                return Ok(Some(("AsgInstanceLaunchFailures", message.into())));
            }
        }
        if let Some(message) = self.launch_failure(account) {
            return Ok(Some(("AsgInstanceLaunchFailures", message)));
        }
        if self.lacked_service_role {
            return Ok(Some((
                "AccessDenied",
                "Amazon EKS was unable to assume its service-linked role.".into(),
            )));
        }
        let role = account.role(&self.role).await?;
        let has = |policy| role.as_ref().is_some_and(|role| role.has_policy(policy));
        let subnets = subnets(account, &self.subnets).await?;
        let is_doomed = account.spend_one(|settings| &mut settings.fail_node_groups);
        // To join, a node must resolve and reach the API endpoint, and pull images from ECR.
        let joins = !is_doomed
            && !self.has_restricted_label()
            && subnets.iter().all(|subnet| subnet.has_way_out && subnet.vpc_has_dns)
            && cluster.endpoint.admits_nodes()
            && has("AmazonEKSWorkerNodePolicy")
            && (has("AmazonEC2ContainerRegistryPullOnly")
                || has("AmazonEC2ContainerRegistryReadOnly"));
        // A node stays NotReady until the CNI plugin runs with its IAM permissions.
        let has_network = cluster.has_network_plugin()
            && (has("AmazonEKS_CNI_Policy") || cluster.network_plugin_has_role());
        let message = match (joins, has_network) {
            (false, _) => "Instances failed to join the kubernetes cluster",
            (true, false) => "Unhealthy nodes in the kubernetes cluster",
            (true, true) => return Ok(None),
        };
        Ok(Some(("NodeCreationFailure", message.into())))
    }
}
