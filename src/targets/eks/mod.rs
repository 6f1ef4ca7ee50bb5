//! Amazon EKS with managed node groups.

mod access;
mod addresses;
mod blueprint;
mod catalog;
mod components;
mod cost;
mod facts;
mod leftovers;
mod neighbours;
mod outputs;
mod permissions;
mod preflight;
mod teardown;

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;
use tokio::sync::Mutex;

use super::client::{Discovery, TargetClient};
use super::outputs::{OutputMap, OutputRequest};
use super::teardown::{Teardown, add_protection, is_protected};
use super::{Check, Component, Upgrade, aws};
use crate::addons::AddonFacts;
use crate::answers::{Answers, DEFAULT_POOL, Eks, TargetKind};
use crate::engine::{
    Address, Blueprint, Catalog, ChangeSet, ClusterLocation, Connections, Fault, Finding, InUse,
    Inventory, Live, Output, Outputs, Purpose,
};
use crate::providers::aws::eks::{Cluster, NodeGroup};
use crate::providers::aws::{Aws, ClusterId};
use crate::providers::dns_host::DnsHost;
use crate::providers::kubernetes::Kubernetes;
use crate::providers::kubernetes::volumes::PersistentVolumes;
use access::EksAccess;
pub use access::exec_credential;
pub(super) use catalog::catalog;
pub(super) use cost::{bill, is_in_extended_support};
use facts::Facts;
pub(super) use permissions::policy;

const TARGET: TargetKind = TargetKind::Eks;

#[derive(Clone)]
pub(super) struct EksTarget {
    answers: Answers,
    eks: Eks,
    aws: Arc<Aws>,
    kubernetes: Arc<Kubernetes>,
    persistent_volumes: Arc<PersistentVolumes>,
    other_clusters: Arc<Mutex<Vec<Live<Cluster>>>>,
}

fn cluster_id(answers: &Answers, eks: &Eks) -> ClusterId {
    aws::cluster_id(TARGET, answers, &eks.region)
}

pub(super) fn offline(answers: &Answers, eks: &Eks) -> (ClusterLocation, Blueprint) {
    let facts = Facts::placeholders(answers, eks);
    let blueprint = blueprint::build(answers, eks, &facts, &AddonFacts::assumed(answers));
    (
        ClusterLocation::offline(&answers.name, TARGET.key(), &eks.region),
        add_protection::<Cluster>(blueprint, answers, addresses::CLUSTER, false),
    )
}

impl EksTarget {
    pub async fn connect(answers: &Answers, eks: &Eks) -> Result<Self, Fault> {
        let aws = Arc::new(Aws::connect(cluster_id(answers, eks), eks.profile.as_deref()).await?);
        let kubernetes =
            Arc::new(Kubernetes::new(EksAccess(Arc::clone(&aws)), aws.cluster_id.owner_tag()));
        Ok(Self {
            answers: answers.clone(),
            eks: eks.clone(),
            aws,
            persistent_volumes: PersistentVolumes::of(&kubernetes),
            kubernetes,
            other_clusters: Arc::default(),
        })
    }
}

#[async_trait]
impl TargetClient for EksTarget {
    fn place(&self) -> ClusterLocation {
        aws::place(&self.aws)
    }

    fn stated_account(&self) -> (&'static str, Option<&str>) {
        ("target.eks.account", self.eks.account.as_deref())
    }

    fn catalog(&self) -> Catalog {
        catalog()
    }

    fn connections(&self) -> Connections {
        let mut connections = Connections::default();
        connections.insert(Arc::clone(&self.aws));
        connections.insert(Arc::clone(&self.kubernetes));
        connections
    }

    fn dns_host(&self) -> Option<Arc<dyn DnsHost>> {
        Some(self.aws.clone())
    }

    async fn scope_leftovers(
        &self,
        inventory: &Inventory,
        purpose: Purpose,
        connections: &mut Connections,
    ) -> Result<(), Fault> {
        connections.insert(Arc::new(leftovers::scope(self, inventory, purpose).await?));
        Ok(())
    }

    async fn in_use(&self, inventory: &Inventory, _purpose: Purpose) -> Result<InUse, Fault> {
        neighbours::in_use(self, inventory).await
    }

    async fn components(&self, inventory: &Inventory) -> Result<Vec<Component>, Fault> {
        components::all(self, inventory).await
    }

    async fn discover(
        &self,
        inventory: &Inventory,
        upgrade: Upgrade,
    ) -> (Box<dyn Discovery>, Vec<Finding>) {
        // Discovery adjusts the pools and their instance types, so it works on a copy.
        let mut target = self.clone();
        // A cluster created with only the pools from its flags does not gain the default pool.
        let has_others_only = !inventory.all::<NodeGroup>().is_empty()
            && inventory.at::<NodeGroup>(&addresses::pool(DEFAULT_POOL)).is_none();
        let mut others = self.eks.node_pools.iter().filter(|(name, _)| *name != DEFAULT_POOL);
        if self.eks.implies_default_pool
            && has_others_only
            && others.any(|(_, it)| it.takes_system_pods())
        {
            target.eks.node_pools.shift_remove(DEFAULT_POOL);
        }
        let (facts, findings) = Facts::discover(&mut target, inventory, upgrade).await;
        let is_protected = is_protected::<Cluster>(inventory, addresses::CLUSTER);
        (Box::new(Discovered { target, facts, is_protected }), findings)
    }

    async fn destroy_preflight(
        &self,
        changes: &ChangeSet,
        inventory: &Inventory,
        skipped: &[Check],
    ) -> Vec<Finding> {
        let run =
            Teardown { purpose: Purpose::Destroy, answers: &self.answers, changes, inventory };
        let (teardown, others) = tokio::join!(
            teardown::check(self, run),
            preflight::before_destroy(self, changes, inventory, skipped)
        );
        [teardown, others].concat()
    }

    fn outputs(&self, resources: &BTreeMap<Address, Outputs>) -> Vec<Output> {
        outputs::of(self, resources)
    }

    async fn read_outputs(&self, request: OutputRequest<'_>) -> Result<OutputMap, Fault> {
        outputs::read(self, request).await
    }

    async fn kubeconfig(&self) -> Result<Option<Value>, Fault> {
        access::kubeconfig(&self.aws, self.eks.profile.as_deref()).await
    }

    async fn public_endpoint(&self) -> Result<Option<super::PublicEndpoint>, Fault> {
        access::public_endpoint(&self.aws).await
    }
}

struct Discovered {
    target: EksTarget,
    facts: Facts,
    is_protected: bool,
}

#[async_trait]
impl Discovery for Discovered {
    fn blueprint(&self, addons: &AddonFacts) -> Blueprint {
        let Self { target, facts, is_protected } = self;
        let blueprint = blueprint::build(&target.answers, &target.eks, facts, addons);
        add_protection::<Cluster>(blueprint, &target.answers, addresses::CLUSTER, *is_protected)
    }

    async fn preflight(
        &self,
        changes: &ChangeSet,
        inventory: &Inventory,
        skipped: &[Check],
    ) -> Vec<Finding> {
        let answers = &self.target.answers;
        let run = Teardown { purpose: Purpose::Apply, answers, changes, inventory };
        let (teardown, others) = tokio::join!(
            teardown::check(&self.target, run),
            preflight::before_apply(&self.target, &self.facts, changes, inventory, skipped)
        );
        [teardown, others].concat()
    }
}
