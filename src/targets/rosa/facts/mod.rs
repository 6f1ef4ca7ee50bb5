//! Facts read from the AWS account and OCM. Values chosen for an existing cluster are read back
//! from it, so that a new default never causes a change.

mod roles;
mod versions;

use std::collections::{BTreeMap, BTreeSet};

use ipnet::Ipv4Net;
use serde_json::Value;

use super::names::pool_name;
use super::{RosaTarget, key};
use crate::answers::{Answers, Rosa};
use crate::engine::{Fault, Finding, Inventory};
use crate::providers::aws::Partition;
use crate::providers::aws::ec2::discovery::{self, ExistingSubnet, InstanceType};
use crate::providers::ocm::{Cluster, NodePools, OidcConfig, Part, discovery::thumbprint, items};
use crate::targets::Upgrade;
use crate::targets::aws::facts::{self as common, Endpoints, Found, ZoneWishes};
use crate::targets::aws::features::{Feature, Features};
pub(super) use roles::{Operator, RoleFacts};
pub(super) use versions::{Versions, components};

pub(super) struct Facts {
    pub account: String,
    pub partition: Partition,
    pub versions: Versions,
    pub roles: RoleFacts,
    pub features: Features,
    pub endpoints: Endpoints,
    /// The availability zone of each pair of subnets in a new VPC.
    pub zones: Vec<String>,
    /// The id of each of keelup's subnets, by address.
    pub subnet_ids: BTreeMap<String, String>,
    /// By id. Empty offline.
    pub existing_subnets: BTreeMap<String, ExistingSubnet>,
    /// The first range of their VPC.
    pub existing_range: Option<Ipv4Net>,
    /// By name. Empty offline.
    pub instance_types: BTreeMap<String, InstanceType>,
    /// The id of each existing hosted zone, by its name in the answers.
    pub hosted_zones: BTreeMap<String, String>,
    pub existing_issuer: Issuer,
    /// The subnets that the cluster was created in, if it exists. Adding a zone changes none.
    pub cluster_subnets: BTreeSet<String>,
    /// The API's current `listening` mode.
    pub listening: Option<String>,
    /// The names of its pools, once it has any.
    pub pools: BTreeSet<String>,
    /// Whether the run stops with the install still going.
    pub leaves_install_running: bool,
}

/// The issuer of an existing OIDC configuration.
pub(super) struct Issuer {
    /// Without its scheme.
    pub url: String,
    pub thumbprint: String,
}

impl Facts {
    pub fn placeholders(answers: &Answers, rosa: &Rosa) -> Self {
        let (partition, network) = (Partition::of_region(&rosa.region), &rosa.network);
        let zones = (1..=network.zones).map(|number| format!("<zone {number} of {}>", rosa.region));
        let features = decide(rosa, Features::default());
        Self {
            endpoints: Endpoints::placeholders(&rosa.region, &features, &[]),
            features,
            account: rosa.account.clone().unwrap_or_else(|| "<account>".to_owned()),
            partition,
            versions: Versions::placeholders(rosa),
            roles: RoleFacts::placeholders(partition),
            zones: if network.zone_names.is_empty() {
                zones.collect()
            } else {
                network.zone_names.clone()
            },
            subnet_ids: BTreeMap::new(),
            existing_subnets: BTreeMap::new(),
            existing_range: None,
            instance_types: BTreeMap::new(),
            hosted_zones: common::placeholder_zones(answers.cloud_zones()),
            existing_issuer: Issuer {
                url: "<issuer>".to_owned(),
                thumbprint: "<thumbprint>".to_owned(),
            },
            cluster_subnets: BTreeSet::new(),
            listening: None,
            pools: BTreeSet::new(),
            leaves_install_running: false,
        }
    }

    /// A fact that cannot be read keeps its placeholder, and adds an error to the findings.
    pub async fn discover(
        target: &RosaTarget,
        inventory: &Inventory,
        upgrade: Upgrade,
    ) -> (Self, Vec<Finding>) {
        let (aws, rosa) = (&*target.aws, &target.rosa);
        let cluster = inventory.at::<Cluster>(Cluster::ADDRESS);
        let cluster = cluster.filter(|it| !it.health.is_terminal());
        let subnets = cluster.iter().flat_map(|it| items(it.spec.0.get("aws"), "/subnet_ids"));
        let is_installed = cluster.as_ref().is_some_and(|it| it.outputs.contains_key("installed"));
        let mut facts = Self {
            account: aws.account.clone(),
            partition: aws.partition,
            features: decide(rosa, Features::recorded(&target.answers, inventory)),
            subnet_ids: common::subnet_ids(inventory),
            listening: cluster
                .as_ref()
                .and_then(|it| it.spec.0.get("api")["listening"].as_str())
                .map(str::to_owned),
            cluster_subnets: subnets.filter_map(Value::as_str).map(str::to_owned).collect(),
            pools: inventory
                .all::<Part<NodePools>>()
                .iter()
                .map(|it| pool_name(it).to_owned())
                .collect(),
            leaves_install_running: !rosa.wait.cluster && !is_installed,
            ..Self::placeholders(&target.answers, rosa)
        };
        let machines = async {
            let types = instance_types(target).await;
            let zones = match rosa.network.subnets.is_none() && rosa.network.zone_names.is_empty() {
                true => {
                    let wishes =
                        ZoneWishes { count: rosa.network.zones.into(), ..Default::default() };
                    common::zones(aws, inventory, wishes, types.fact.as_ref()).await
                }
                false => Found::new(facts.zones.clone(), Vec::new()),
            };
            // No type is offered in a placeholder zone.
            (Found { fact: types.fact.filter(|_| zones.fact.is_some()), ..types }, zones)
        };
        let network = async {
            let listed = rosa.network.subnets.as_ref().map(|it| [&it.private[..], &it.public]);
            let subnets = common::existing_subnets(aws, listed).await;
            (existing_range(target, subnets.fact.as_ref()).await, subnets)
        };
        let versions = async {
            let versions = Versions::discover(target, inventory, cluster.as_ref(), upgrade).await;
            let number = versions.fact.as_ref().map(|it| it.control_plane.clone());
            (RoleFacts::discover(target, number.as_deref()).await, versions)
        };
        let ((types, zones), (range, subnets), (roles, versions), hosted_zones, issuer, endpoints) = tokio::join!(
            machines,
            network,
            versions,
            common::hosted_zones(aws, target.answers.cloud_zones()),
            existing_issuer(target),
            Endpoints::discover(aws, inventory, &facts.features, &[]),
        );
        let mut findings = Vec::new();
        versions.settle(&mut facts.versions, &mut findings);
        roles.settle(&mut facts.roles, &mut findings);
        zones.settle(&mut facts.zones, &mut findings);
        types.settle(&mut facts.instance_types, &mut findings);
        subnets.settle(&mut facts.existing_subnets, &mut findings);
        range.settle(&mut facts.existing_range, &mut findings);
        issuer.settle(&mut facts.existing_issuer, &mut findings);
        endpoints.settle(&mut facts.endpoints, &mut findings);
        hosted_zones.add_to(&mut facts.hosted_zones, &mut findings);
        (facts, findings)
    }
}

fn decide(rosa: &Rosa, features: Features) -> Features {
    features.decide(Feature::S3Endpoint, rosa.network.s3_endpoint, rosa.network.subnets.is_none())
}

async fn instance_types(target: &RosaTarget) -> Found<BTreeMap<String, InstanceType>> {
    let of_pools = target.rosa.node_pools.values().map(|pool| &pool.instance_type);
    let names = of_pools.chain([&target.rosa.workers.instance_type]).collect();
    match discovery::instance_types(&target.aws, &names).await {
        Ok(types) => Found::new(types, Vec::new()),
        Err(fault) => {
            Found { fact: None, findings: vec![Finding::unchecked("the instance types", &fault)] }
        }
    }
}

async fn existing_range(
    target: &RosaTarget,
    subnets: Option<&BTreeMap<String, ExistingSubnet>>,
) -> Found<Option<Ipv4Net>> {
    let Some(subnet) = subnets.and_then(|all| all.values().next()) else {
        return Found::new(None, Vec::new());
    };
    match discovery::vpc_range(&target.aws, &subnet.vpc).await {
        Ok(range) => Found::new(range.and_then(|range| range.parse().ok()), Vec::new()),
        Err(fault) => Found::missing("the VPC", &fault),
    }
}

async fn existing_issuer(target: &RosaTarget) -> Found<Issuer> {
    let oidc = &target.rosa.iam.oidc;
    let Some(id) = &oidc.config_id else { return Found { fact: None, findings: Vec::new() } };
    let look_up = async {
        let Some(url) = OidcConfig::issuer_of(&target.rosa_client, id).await? else {
            return Ok::<_, Fault>(None);
        };
        let thumbprint = if oidc.create_provider {
            thumbprint(&target.rosa_client, id).await?
        } else {
            String::new()
        };
        Ok(Some(Issuer { url, thumbprint }))
    };
    match look_up.await {
        Ok(Some(issuer)) => Found::new(issuer, Vec::new()),
        Ok(None) => {
            let message = format!("is {id}, which your Red Hat organisation does not have");
            let finding = Finding::error(
                message,
                "see `rosa list oidc-config`, or remove this answer so that keelup creates one",
            );
            Found { fact: None, findings: vec![finding.about(key("iam.oidc.config_id"))] }
        }
        Err(fault) => Found::missing("the OIDC configuration", &fault),
    }
}
