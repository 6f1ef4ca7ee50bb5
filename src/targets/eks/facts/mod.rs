//! Facts read from the account. Values chosen for an existing cluster are read back from its
//! resources, so that a new default in the cloud never causes a change.

mod addons;
mod baseline;
mod instance_types;
mod network;
mod principals;
mod versions;

use std::collections::{BTreeMap, BTreeSet};

use super::{EksTarget, addresses};
use crate::answers::{Accelerator, Answers, Architecture, Eks, Machine, NodePool};
use crate::engine::{Address, Finding, Inventory};
use crate::providers::aws::Partition;
use crate::providers::aws::ec2::discovery::{ExistingSubnet, InstanceType};
use crate::providers::aws::eks::{Cluster, NodeGroup};
use crate::targets::Upgrade;
use crate::targets::aws::facts::{self as common, Endpoints, Found};
use crate::targets::aws::features::{Feature, Features};
pub(super) use addons::{CHOSEN_FOR_TAG, CORE_ADDONS, ChosenAddon, IDENTITY_AGENT, addon_key};
use baseline::Baseline;
pub(super) use baseline::EBS_DRIVER;
pub(super) use instance_types::{ASKED_TYPES_TAG, pool_key};
pub(super) use network::UNSUPPORTED_ZONE_IDS;
pub(super) use versions::KEY as VERSION_KEY;

pub(super) struct Facts {
    pub account: String,
    pub partition: Partition,
    pub version: String,
    pub forces_upgrade: bool,
    pub pool_versions: versions::PoolVersions,
    pub features: Features,
    pub baseline: Baseline,
    pub addons: addons::ChosenAddons,
    pub endpoints: Endpoints,
    /// The availability zone of each pair of subnets in a new VPC.
    pub zones: Vec<String>,
    /// By id. Empty offline.
    pub existing_subnets: BTreeMap<String, ExistingSubnet>,
    /// By name. Empty offline.
    pub instance_types: BTreeMap<String, InstanceType>,
    /// The value of [`ASKED_TYPES_TAG`], by the name of each pool that needs it.
    pub asked_types: BTreeMap<String, String>,
    /// The id of each existing hosted zone, by its name in the answers.
    pub hosted_zones: BTreeMap<String, String>,
    pub principals: Principals,
    pub placement: Placement,
}

/// IAM ARNs, each with its path.
#[derive(Clone)]
pub(super) struct Principals {
    pub caller: Option<String>,
    pub creator: Option<String>,
    pub admins: Vec<String>,
    /// One for each entry of `access`, in its order.
    pub limited: Vec<String>,
}

/// The subnets that existing resources use. Adding a zone moves none of them.
#[derive(Default)]
pub(super) struct Placement {
    /// The id of each of keelup's subnets, by address.
    pub subnet_ids: BTreeMap<String, String>,
    pub control_plane: BTreeSet<String>,
    /// By the pool's name.
    pub pools: BTreeMap<String, BTreeSet<String>>,
    pub has_nodes: bool,
}

impl Facts {
    pub fn placeholders(answers: &Answers, eks: &Eks) -> Self {
        let (features, network) =
            (baseline::decide(answers, eks, Features::default()), &eks.network);
        let zones = (1..=network.zones).map(|number| format!("<zone {number} of {}>", eks.region));
        let mut facts = Self {
            account: eks.account.clone().unwrap_or_else(|| "<account>".to_owned()),
            partition: Partition::of_region(&eks.region),
            version: eks
                .version
                .clone()
                .unwrap_or_else(|| "<newest in standard support>".to_owned()),
            forces_upgrade: false,
            pool_versions: Default::default(),
            baseline: Baseline::default(),
            addons: Default::default(),
            endpoints: Endpoints::placeholders(
                &eks.region,
                &features,
                &network.interface_endpoints,
            ),
            zones: if network.zone_names.is_empty() {
                zones.collect()
            } else {
                network.zone_names.clone()
            },
            existing_subnets: BTreeMap::new(),
            instance_types: BTreeMap::new(),
            asked_types: BTreeMap::new(),
            hosted_zones: common::placeholder_zones(answers.cloud_zones()),
            principals: Principals {
                caller: None,
                creator: (!features.has(Feature::NoCreatorAccess))
                    .then(|| "<your IAM role or user>".to_owned()),
                admins: eks.admins.clone(),
                limited: eks.access.values().map(|it| it.principal.clone()).collect(),
            },
            placement: Placement::default(),
            features,
        };
        facts.baseline = Baseline::wanted(eks, &facts);
        facts.addons = addons::placeholders(eks, &facts.baseline, facts.partition);
        facts
    }

    /// A fact that cannot be read keeps its placeholder, and adds an error to the findings.
    pub async fn discover(
        target: &mut EksTarget,
        inventory: &Inventory,
        upgrade: Upgrade,
    ) -> (Self, Vec<Finding>) {
        let instance_types::Machines { types, asked_types } =
            instance_types::narrow(&target.aws, &mut target.eks, inventory).await;
        let target = &*target;
        let (answers, eks, aws) = (&target.answers, &target.eks, &*target.aws);
        let mut facts = Self {
            asked_types,
            account: aws.account.clone(),
            partition: aws.partition,
            forces_upgrade: upgrade.force,
            features: baseline::decide(answers, eks, Features::recorded(answers, inventory)),
            instance_types: types.fact.clone().unwrap_or_default(),
            placement: Placement::of(eks, inventory),
            ..Self::placeholders(answers, eks)
        };
        let mut findings = types.findings;
        let baseline = Baseline::wanted(eks, &facts).without_others(&target.kubernetes, inventory);
        baseline.await.settle(&mut facts.baseline, &mut findings);
        facts.addons = addons::placeholders(eks, &facts.baseline, facts.partition);

        let versions = async {
            let version = versions::kubernetes(target, inventory).await;
            let Some(number) = &version.fact else { return (version, None) };
            let assumed = addons::placeholders(eks, &facts.baseline, facts.partition);
            let others = tokio::join!(
                addons::discover(target, inventory, (number, upgrade), assumed),
                versions::pools(target, inventory, number, upgrade),
            );
            (version, Some(others))
        };
        let ((version, others), zones, subnets, endpoints, hosted_zones, principals) = tokio::join!(
            versions,
            network::zones(target, inventory, types.fact.as_ref()),
            network::subnets(target),
            Endpoints::discover(aws, inventory, &facts.features, &eks.network.interface_endpoints),
            common::hosted_zones(aws, answers.cloud_zones()),
            principals::discover(target, inventory, !facts.features.has(Feature::NoCreatorAccess)),
        );
        version.settle(&mut facts.version, &mut findings);
        if let Some((addons, pools)) = others {
            addons.settle(&mut facts.addons, &mut findings);
            pools.settle(&mut facts.pool_versions, &mut findings);
        }
        if zones.fact.is_none() {
            // No type is offered in a placeholder zone.
            facts.instance_types.clear();
        }
        zones.settle(&mut facts.zones, &mut findings);
        subnets.settle(&mut facts.existing_subnets, &mut findings);
        endpoints.settle(&mut facts.endpoints, &mut findings);
        principals.settle(&mut facts.principals, &mut findings);
        hosted_zones.add_to(&mut facts.hosted_zones, &mut findings);
        (facts, findings)
    }

    /// The hardware according to EC2, or failing that according to the type's name.
    pub fn machine_of(&self, instance_type: &str) -> Machine {
        let Some(known) = self.instance_types.get(instance_type) else {
            return Machine::guess(instance_type);
        };
        Machine {
            architecture: if known.is_arm { Architecture::Arm } else { Architecture::X86 },
            accelerator: (known.has_nvidia_gpu.then_some(Accelerator::Nvidia))
                .or((known.neuron_devices > 0).then_some(Accelerator::Neuron)),
        }
    }
}

impl Placement {
    fn of(eks: &Eks, inventory: &Inventory) -> Self {
        // A pool whose instance types change is replaced, so it may as well use every zone.
        let pool_subnets = |(name, pool): (&String, &NodePool)| {
            let address = Address::new(addresses::pool(name));
            let has_same_types = |group: &NodeGroup| {
                BTreeSet::from_iter(&group.instance_types)
                    == BTreeSet::from_iter(&pool.instance_types)
            };
            let mut groups = inventory.all::<NodeGroup>().into_iter();
            let group =
                groups.find(|it| it.address() == Some(&address) && has_same_types(&it.spec))?;
            Some((name.clone(), group.spec.subnets))
        };
        Self {
            subnet_ids: common::subnet_ids(inventory),
            has_nodes: !inventory.all::<NodeGroup>().is_empty(),
            control_plane: inventory
                .at::<Cluster>(addresses::CLUSTER)
                .map(|it| it.spec.subnets)
                .unwrap_or_default(),
            pools: eks.node_pools.iter().filter_map(pool_subnets).collect(),
        }
    }
}
