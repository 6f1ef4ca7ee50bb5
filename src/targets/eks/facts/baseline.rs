//! The storage, autoscaler and device plugins that keelup installs: those that the cluster's
//! features call for, unless someone else has installed them.

use serde_json::Value;

use super::{Facts, Found};
use crate::addons::{autoscaler, device_plugins, storage_class};
use crate::answers::{Accelerator, Answers, Eks, EndpointAccess, NodeImage, NodePool};
use crate::engine::{Fault, Finding, Inventory, Kind};
use crate::json::items;
use crate::providers::aws::eks::{Addon, Cluster};
use crate::providers::kubernetes::types::{CSI_DRIVER, DAEMON_SET, DEPLOYMENT, STORAGE_CLASS};
use crate::providers::kubernetes::{Kubernetes, Object, Type};
use crate::targets::aws::features::{Feature, Features};
use crate::targets::eks::addresses;

pub const EBS_DRIVER: &str = "aws-ebs-csi-driver";

#[derive(Clone, Default)]
pub struct Baseline {
    pub ebs_driver: bool,
    pub storage_class: Option<StorageClass>,
    pub autoscaler: bool,
    pub device_plugins: Vec<Accelerator>,
}

#[derive(Clone, Copy)]
pub struct StorageClass {
    pub is_default: bool,
}

pub fn decide(answers: &Answers, eks: &Eks, features: Features) -> Features {
    // With nothing else to put in a private cluster, keelup may be running where it cannot reach it.
    let is_reached = eks.endpoint.access == EndpointAccess::Public || answers.has_addons();
    features
        .decide(Feature::Storage, eks.storage, is_reached)
        .decide(Feature::Autoscaler, eks.autoscaler, is_reached)
        .decide(Feature::DevicePlugins, eks.device_plugins, is_reached)
        .decide(Feature::NodeRepair, eks.node_repair, true)
        .decide(Feature::S3Endpoint, eks.network.s3_endpoint, eks.network.subnets.is_none())
        .decide(Feature::NoCreatorAccess, eks.creator_access.map(|it| !it), false)
}

impl Facts {
    /// The plugin that the pool's image lacks. Bottlerocket's NVIDIA images have theirs.
    pub fn plugin_for(&self, pool: &NodePool) -> Option<Accelerator> {
        let accelerator = self.machine_of(pool.instance_types.first()?).accelerator?;
        ((accelerator, pool.image) != (Accelerator::Nvidia, NodeImage::Bottlerocket))
            .then_some(accelerator)
    }
}

impl Baseline {
    pub fn wanted(eks: &Eks, facts: &Facts) -> Self {
        let (features, pools) = (&facts.features, || eks.node_pools.values());
        let is_needed = |it: &Accelerator| {
            features.has(Feature::DevicePlugins)
                && pools().any(|pool| facts.plugin_for(pool) == Some(*it))
        };
        Self {
            ebs_driver: features.has(Feature::Storage),
            storage_class: features
                .has(Feature::Storage)
                .then_some(StorageClass { is_default: true }),
            autoscaler: features.has(Feature::Autoscaler) && pools().any(NodePool::can_grow),
            device_plugins: [Accelerator::Nvidia, Accelerator::Neuron]
                .into_iter()
                .filter(is_needed)
                .collect(),
        }
    }

    pub fn has_objects(&self) -> bool {
        self.storage_class.is_some() || self.autoscaler || !self.device_plugins.is_empty()
    }

    /// Looks for another installation only of what keelup has not installed yet.
    pub async fn without_others(
        mut self,
        cluster: &Kubernetes,
        inventory: &Inventory,
    ) -> Found<Self> {
        let driver = inventory.all::<Addon>().into_iter().find(|it| it.id == EBS_DRIVER);
        self.ebs_driver &= driver.as_ref().is_none_or(|it| it.address().is_some());
        let own_class = inventory.document(storage_class::ADDRESS);
        if let Some((class, own)) = self.storage_class.as_mut().zip(own_class) {
            // Whoever makes another class the default turns this one's off.
            class.is_default = storage_class::is_default(own);
        }
        let can_be_read = inventory.unknown().all(|(kind, _)| kind != Object::INFO.id);
        if !can_be_read || inventory.at::<Cluster>(addresses::CLUSTER).is_none() {
            return Found::new(self, Vec::new());
        }
        match self.yield_to(cluster, inventory, driver.is_none()).await {
            Ok(()) => Found::new(self, Vec::new()),
            Err(fault) => {
                let message =
                    format!("could not look for drivers and autoscalers in the cluster: {fault}");
                Found::new(self, vec![Finding::error(message, fault.remedy())])
            }
        }
    }

    async fn yield_to(
        &mut self,
        cluster: &Kubernetes,
        inventory: &Inventory,
        lacks_driver: bool,
    ) -> Result<(), Fault> {
        let lacks = |address: &str| inventory.document(address).is_none();
        let lacks_plugin =
            |it: Accelerator| lacks(&format!("{}.daemon-set", device_plugins::group(it)));
        let questions = [
            (CSI_DRIVER, self.ebs_driver && lacks_driver),
            (STORAGE_CLASS, self.storage_class.is_some() && lacks(storage_class::ADDRESS)),
            (DEPLOYMENT, self.autoscaler && lacks(&format!("{}.deployment", autoscaler::GROUP))),
            (DAEMON_SET, self.device_plugins.iter().any(|it| lacks_plugin(*it))),
        ];
        let types = Vec::from_iter(questions.iter().filter(|it| it.1).map(|it| it.0));
        if types.is_empty() {
            return Ok(());
        }
        let found = cluster.everywhere(&types).await?;
        let any = |of: Type<'_>, fits: &dyn Fn(&Value) -> bool| {
            found.iter().any(|it| it["kind"] == of.kind && fits(it))
        };
        self.ebs_driver &= !any(CSI_DRIVER, &|it| it["metadata"]["name"] == storage_class::DRIVER);
        if any(STORAGE_CLASS, &|it| it["metadata"]["name"] == storage_class::NAME) {
            self.storage_class = None;
        } else if any(STORAGE_CLASS, &storage_class::is_default) {
            self.storage_class = Some(StorageClass { is_default: false });
        }
        self.autoscaler &= !any(DEPLOYMENT, &|it| runs(it, "cluster-autoscaler"));
        self.device_plugins.retain(|accelerator| {
            let image = if *accelerator == Accelerator::Nvidia {
                "k8s-device-plugin"
            } else {
                "neuron-device-plugin"
            };
            !lacks_plugin(*accelerator) || !any(DAEMON_SET, &|it| runs(it, image))
        });
        Ok(())
    }
}

fn runs(workload: &Value, image: &str) -> bool {
    let containers = items(workload, "/spec/template/spec/containers");
    containers.iter().filter_map(|it| it["image"].as_str()).any(|it| it.contains(image))
}
