//! Facts read from the account. Values chosen for an existing cluster are read back from its
//! resources, so that a new default in the cloud never causes a change.

mod instance_types;
mod network;
mod principals;
mod versions;

use std::collections::{BTreeMap, BTreeSet};

use super::{EksTarget, addresses};
use crate::answers::{Answers, Eks, NodePool};
use crate::engine::{Address, Finding, Inventory};
use crate::providers::aws::Partition;
use crate::providers::aws::ec2::discovery::{ExistingSubnet, InstanceType};
use crate::providers::aws::eks::{Cluster, NodeGroup};
use crate::targets::aws::facts::{self as common, Found};
pub(super) use instance_types::{ASKED_TYPES_TAG, pool_key};
pub(super) use network::UNSUPPORTED_ZONE_IDS;
pub(super) use versions::{CHOSEN_FOR_TAG, addon_names};

pub(super) struct Facts {
    pub account: String,
    pub partition: Partition,
    pub version: String,
    /// By the add-on's name.
    pub addon_versions: BTreeMap<&'static str, String>,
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
        Self {
            account: eks.account.clone().unwrap_or_else(|| "<account>".to_owned()),
            partition: Partition::of_region(&eks.region),
            version: eks
                .version
                .clone()
                .unwrap_or_else(|| "<newest in standard support>".to_owned()),
            addon_versions: addon_names(eks)
                .map(|name| (name, "<default for the version>".to_owned()))
                .collect(),
            zones: (1..=eks.network.zones)
                .map(|number| format!("<zone {number} of {}>", eks.region))
                .collect(),
            existing_subnets: BTreeMap::new(),
            instance_types: BTreeMap::new(),
            asked_types: BTreeMap::new(),
            hosted_zones: common::placeholder_zones(answers.cloud_zones()),
            principals: Principals {
                caller: None,
                creator: Some("<your IAM role or user>".to_owned()),
                admins: eks.admins.clone(),
            },
            placement: Placement::default(),
        }
    }

    /// A fact that cannot be read keeps its placeholder, and adds an error to the findings.
    pub async fn discover(target: &mut EksTarget, inventory: &Inventory) -> (Self, Vec<Finding>) {
        let instance_types::Machines { types, asked_types } =
            instance_types::narrow(&target.aws, &mut target.eks, inventory).await;
        let target = &*target;
        let mut facts = Self {
            asked_types,
            account: target.aws.account.clone(),
            partition: target.aws.partition,
            placement: Placement::of(&target.eks, inventory),
            ..Self::placeholders(&target.answers, &target.eks)
        };
        let versions = async {
            let version = versions::kubernetes(target, inventory).await;
            let addons = match &version.fact {
                Some(version) => Some(versions::addons(target, inventory, version).await),
                None => None,
            };
            (version, addons)
        };
        let ((version, addons), zones, subnets, hosted_zones, principals) = tokio::join!(
            versions,
            network::zones(target, inventory, types.fact.as_ref()),
            common::existing_subnets(
                &target.aws,
                target.eks.network.subnets.as_ref().map(|it| [&it.private[..], &it.public])
            ),
            common::hosted_zones(&target.aws, target.answers.cloud_zones()),
            principals::discover(target, inventory),
        );
        let mut findings = Vec::new();
        version.settle(&mut facts.version, &mut findings);
        if let Some(addons) = addons {
            addons.settle(&mut facts.addon_versions, &mut findings);
        }
        // No type is offered in a placeholder zone.
        let types = Found { fact: types.fact.filter(|_| zones.fact.is_some()), ..types };
        zones.settle(&mut facts.zones, &mut findings);
        types.settle(&mut facts.instance_types, &mut findings);
        subnets.settle(&mut facts.existing_subnets, &mut findings);
        principals.settle(&mut facts.principals, &mut findings);
        hosted_zones.add_to(&mut facts.hosted_zones, &mut findings);
        (facts, findings)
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
