//! Amazon EKS with managed node groups.

mod access;
mod addresses;
mod blueprint;
mod catalog;
mod facts;
mod leftovers;
mod neighbours;
mod permissions;
mod preflight;

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;
use tokio::sync::Mutex;

use super::outputs::Resources;
use super::site::Site;
use super::workloads::AddonFacts;
use super::{Check, aws};
use crate::answers::{Answers, DEFAULT_POOL, Eks};
use crate::engine::{
    Address, Blueprint, Catalog, ChangeSet, Clouds, Fault, Finding, InUse, Live, Output, Outputs,
    Place, Purpose, Survey,
};
use crate::providers::aws::eks::{Cluster, NodeGroup};
use crate::providers::aws::{Aws, Tenant};
use crate::providers::dns_host::DnsHost;
use crate::providers::kubernetes::Kubernetes;
use access::EksAccess;
pub use access::exec_credential;
use facts::Facts;
pub(super) use permissions::policy;

const TARGET: &str = "eks";

pub(super) struct EksSite {
    answers: Answers,
    eks: Eks,
    aws: Arc<Aws>,
    /// Known once there is a design.
    facts: Option<Facts>,
    other_clusters: Mutex<Vec<Live<Cluster>>>,
}

fn tenant(answers: &Answers, eks: &Eks) -> Tenant {
    aws::tenant(TARGET, answers, &eks.region)
}

pub(super) fn offline(answers: &Answers, eks: &Eks) -> (Place, Blueprint) {
    (
        Place::offline(&answers.name, TARGET, &eks.region),
        blueprint::draw(
            answers,
            eks,
            &Facts::placeholders(answers, eks),
            &AddonFacts::assumed(answers),
        ),
    )
}

impl EksSite {
    pub async fn connect(answers: &Answers, eks: &Eks) -> Result<Self, Fault> {
        let aws = Arc::new(Aws::connect(tenant(answers, eks), eks.profile.as_deref()).await?);
        Ok(Self {
            answers: answers.clone(),
            eks: eks.clone(),
            aws,
            facts: None,
            other_clusters: Mutex::default(),
        })
    }
}

#[async_trait]
impl Site for EksSite {
    fn place(&self) -> Place {
        aws::place(&self.aws)
    }

    fn stated_account(&self) -> (&'static str, Option<&str>) {
        ("target.eks.account", self.eks.account.as_deref())
    }

    fn catalog(&self) -> Catalog {
        catalog::catalog()
    }

    fn clouds(&self) -> Clouds {
        let mut clouds = Clouds::default();
        clouds.insert(Arc::clone(&self.aws));
        clouds.insert(Arc::new(Kubernetes::new(
            EksAccess(Arc::clone(&self.aws)),
            self.aws.tenant.mark(),
        )));
        clouds
    }

    fn dns_host(&self) -> Option<Arc<dyn DnsHost>> {
        Some(self.aws.clone())
    }

    async fn scope_leftovers(
        &self,
        survey: &Survey,
        _purpose: Purpose,
        clouds: &mut Clouds,
    ) -> Result<(), Fault> {
        clouds.insert(Arc::new(leftovers::scope(self, survey).await?));
        Ok(())
    }

    async fn in_use(&self, survey: &Survey, _purpose: Purpose) -> Result<InUse, Fault> {
        neighbours::in_use(self, survey).await
    }

    async fn design(&mut self, survey: &Survey, addons: &AddonFacts) -> (Blueprint, Vec<Finding>) {
        // A cluster that was built with only the pools of its flags stays so.
        let has_others_only = !survey.all::<NodeGroup>().is_empty()
            && survey.at::<NodeGroup>(&addresses::pool(DEFAULT_POOL)).is_none();
        let others = || self.eks.node_pools.iter().filter(|(name, _)| *name != DEFAULT_POOL);
        if self.eks.implies_default_pool
            && has_others_only
            && others().any(|(_, it)| it.takes_system_pods())
        {
            self.eks.node_pools.shift_remove(DEFAULT_POOL);
        }
        let (facts, findings) = Facts::discover(self, survey).await;
        (blueprint::draw(&self.answers, &self.eks, self.facts.insert(facts), addons), findings)
    }

    async fn preflight(
        &self,
        changes: &ChangeSet,
        survey: &Survey,
        skipped: &[Check],
    ) -> Vec<Finding> {
        preflight::run(self, changes, survey, skipped).await
    }

    fn outputs(&self, resources: &BTreeMap<Address, Outputs>) -> Vec<Output> {
        Resources(resources).entrances(&self.answers)
    }

    async fn kubeconfig(&self) -> Result<Option<Value>, Fault> {
        access::kubeconfig(&self.aws, self.eks.profile.as_deref()).await
    }
}
