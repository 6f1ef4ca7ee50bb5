//! Red Hat OpenShift Service on AWS, with a hosted control plane.

mod access;
mod blueprint;
mod catalog;

mod cost;
mod facts;
mod leftovers;
pub(super) mod lookups;
mod names;
mod neighbours;
mod outputs;
mod permissions;
mod preflight;
mod teardown;

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use secrecy::SecretString;
use serde_json::Value;

use super::client::{Discovery, TargetClient};
use super::outputs::{OutputMap, OutputRequest};
use super::teardown::{Teardown, add_protection, is_protected};
use super::{Check, Component, GeneratedSecret, Upgrade, aws};
use crate::addons::AddonFacts;
use crate::answers::{Answers, Rosa, TargetKind, Version};
use crate::engine::{
    Address, Blueprint, Catalog, ChangeSet, ClusterLocation, Connections, Fault, Finding,
    Inventory, Output, Outputs, Purpose, StateFolder,
};
use crate::providers::aws::{Aws, ClusterId};
use crate::providers::dns_host::DnsHost;
use crate::providers::kubernetes::Kubernetes;
use crate::providers::kubernetes::volumes::PersistentVolumes;
use crate::providers::ocm::{Cluster, Ocm, Password, RosaClient};
use access::RosaAccess;
pub use access::exec_credential;
pub(super) use catalog::catalog;
pub(super) use cost::bill;
use facts::Facts;
use names::{Account, RolePrefixes};
pub(super) use permissions::policy;

const TARGET: TargetKind = TargetKind::Rosa;

#[derive(Clone)]
pub(super) struct RosaTarget {
    answers: Answers,
    rosa: Rosa,
    aws: Arc<Aws>,
    rosa_client: Arc<RosaClient>,
    kubernetes: Arc<Kubernetes>,
    persistent_volumes: Arc<PersistentVolumes>,
}

fn cluster_id(answers: &Answers, rosa: &Rosa) -> ClusterId {
    aws::cluster_id(TARGET, answers, &rosa.region)
}

/// The full key of an answer below the target.
fn key(below: &str) -> String {
    format!("target.{TARGET}.{below}")
}

pub(super) fn offline(answers: &Answers, rosa: &Rosa) -> (ClusterLocation, Blueprint) {
    let facts = Facts::placeholders(answers, rosa);
    let blueprint = blueprint::build(answers, rosa, &facts, &AddonFacts::assumed(answers), None);
    (
        ClusterLocation::offline(&answers.name, TARGET.key(), &rosa.region),
        add_protection::<Cluster>(blueprint, answers, Cluster::ADDRESS, false),
    )
}

impl RosaTarget {
    pub async fn connect(
        answers: &Answers,
        rosa: &Rosa,
        folder: &StateFolder,
    ) -> Result<Self, Fault> {
        let ocm = Ocm::new(rosa.is_govcloud())?;
        let mut aws = Aws::connect(cluster_id(answers, rosa), rosa.profile.as_deref()).await?;
        let RolePrefixes { account, operator } = RolePrefixes::of(answers, rosa);
        aws.role_prefixes = vec![format!("{account}-"), format!("{operator}-")];
        let aws = Arc::new(aws);
        let acknowledged = rosa.acknowledge_upgrade_to.as_deref().and_then(Version::parse);
        let generated =
            names::generated(answers, rosa).into_iter().map(|it| it.holder.answer).collect();
        let rosa_client = Arc::new(
            RosaClient::connect(ocm, Arc::clone(&aws), folder, acknowledged, generated).await?,
        );
        let kubernetes = Arc::new(Kubernetes::new(
            RosaAccess::new(&rosa_client, rosa),
            aws.cluster_id.owner_tag(),
        ));
        Ok(Self {
            answers: answers.clone(),
            rosa: rosa.clone(),
            aws,
            rosa_client,
            persistent_volumes: PersistentVolumes::of(&kubernetes),
            kubernetes,
        })
    }
}

#[async_trait]
impl TargetClient for RosaTarget {
    fn place(&self) -> ClusterLocation {
        aws::place(&self.aws)
    }

    fn stated_account(&self) -> (&'static str, Option<&str>) {
        ("target.rosa.account", self.rosa.account.as_deref())
    }

    fn catalog(&self) -> Catalog {
        catalog(&self.rosa.wait)
    }

    fn connections(&self) -> Connections {
        let mut connections = Connections::default();
        connections.insert(Arc::clone(&self.aws));
        connections.insert(Arc::clone(&self.rosa_client));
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

    async fn in_use(
        &self,
        inventory: &Inventory,
        purpose: Purpose,
    ) -> Result<BTreeMap<Address, String>, Fault> {
        neighbours::in_use(self, inventory, purpose).await
    }

    async fn components(&self, inventory: &Inventory) -> Result<Vec<Component>, Fault> {
        facts::components(self, inventory).await
    }

    async fn discover(
        &self,
        inventory: &Inventory,
        upgrade: Upgrade,
    ) -> (Box<dyn Discovery>, Vec<Finding>) {
        let (facts, findings) = Facts::discover(self, inventory, upgrade).await;
        let is_protected = is_protected::<Cluster>(inventory, Cluster::ADDRESS);
        (Box::new(Discovered { target: self.clone(), facts, is_protected }), findings)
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

    fn secrets(&self) -> Vec<GeneratedSecret> {
        let named = |Account { holder, .. }| GeneratedSecret {
            key: holder.answer,
            aliases: vec![holder.username],
        };
        names::generated(&self.answers, &self.rosa).into_iter().map(named).collect()
    }

    async fn secret(&self, key: &str) -> Result<SecretString, Fault> {
        let mut all = names::generated(&self.answers, &self.rosa).into_iter();
        let account = all.find(|it| it.holder.answer == key);
        let account = account
            .ok_or_else(|| Fault::permanent(format!("{key} is not a generated password")))?;
        Password::fetch(&self.rosa_client, &account.holder).await
    }

    async fn save_secrets(&self) {
        self.rosa_client.files.forget_seed();
        for account in names::generated(&self.answers, &self.rosa) {
            let password = Password::fetch(&self.rosa_client, &account.holder).await;
            if let Err(fault) =
                password.and_then(|it| self.rosa_client.files.save(&account.holder.answer, &it))
            {
                tracing::warn!("{} was not saved: {fault}", account.holder.answer);
            }
        }
    }

    fn has_credentials(&self) -> bool {
        self.rosa.admin.create || self.rosa.external_auth
    }

    async fn kubeconfig(&self) -> Result<Option<Value>, Fault> {
        RosaAccess::new(&self.rosa_client, &self.rosa).kubeconfig().await
    }

    async fn public_endpoint(&self) -> Result<Option<super::PublicEndpoint>, Fault> {
        RosaAccess::new(&self.rosa_client, &self.rosa).public_endpoint().await
    }
}

struct Discovered {
    target: RosaTarget,
    facts: Facts,
    is_protected: bool,
}

#[async_trait]
impl Discovery for Discovered {
    fn blueprint(&self, addons: &AddonFacts) -> Blueprint {
        let Self { target, facts, is_protected } = self;
        let blueprint = blueprint::build(
            &target.answers,
            &target.rosa,
            facts,
            addons,
            Some(&target.rosa_client.fingerprints),
        );
        if facts.leaves_install_running {
            return blueprint;
        }
        add_protection::<Cluster>(blueprint, &target.answers, Cluster::ADDRESS, *is_protected)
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
