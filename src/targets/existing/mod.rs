//! Add-ons only, on an existing cluster that is named by a kubeconfig context.

mod outputs;
mod permissions;
mod teardown;
mod versions;

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::client::{Discovery, TargetClient};
use super::outputs::{OutputMap, OutputRequest, Resources};
use super::teardown::{Teardown, add_protection, is_protected};
use super::{Check, Component, Upgrade};
use crate::addons::addresses::BUILD_INFO;
use crate::addons::{AddonFacts, Addons, Distribution, HostCluster};
use crate::answers::{Answers, Existing, TargetKind};
use crate::engine::{
    Address, Blueprint, Catalog, ChangeSet, ClusterLocation, Connections, Fault, Finding,
    Inventory, Output, Outputs, Purpose,
};
use crate::providers::dns_host::DnsHost;
use crate::providers::kubernetes::{Certificate, Kubernetes, Object};
use crate::providers::protection::Protection;
pub(super) use permissions::role;

const TARGET: TargetKind = TargetKind::Existing;

#[derive(Clone)]
pub(super) struct ExistingTarget {
    answers: Answers,
    existing: Existing,
    cluster: Arc<Kubernetes>,
    /// The UID of kube-system, which is the nearest that a cluster has to an id.
    id: String,
    distribution: Distribution,
}

/// Without the context, whose name differs from one machine to the next.
fn owner_tag(answers: &Answers) -> String {
    format!("{TARGET}/{}", answers.name)
}

fn place(answers: &Answers, existing: &Existing) -> ClusterLocation {
    ClusterLocation::offline(&answers.name, TARGET.key(), &existing.context)
}

pub(super) fn offline(answers: &Answers, existing: &Existing) -> (ClusterLocation, Blueprint) {
    let id = existing.cluster_id.as_deref().unwrap_or("<its id>");
    let blueprint =
        build(answers, existing, &AddonFacts::assumed(answers), id, Distribution::Plain);
    (place(answers, existing), add_protection::<Object>(blueprint, answers, BUILD_INFO, false))
}

fn build(
    answers: &Answers,
    existing: &Existing,
    facts: &AddonFacts,
    id: &str,
    distribution: Distribution,
) -> Blueprint {
    let mut blueprint = Blueprint::default();
    let host = HostCluster {
        built: None,
        cloud: existing.cloud,
        distribution,
        owner_tag: owner_tag(answers),
        // Two clusters that are given the same answers must not delete each other's records.
        record_owner: facts.record_owner(answers, format!("keelup-{}-{id:.8}", answers.name)),
        egress: Vec::new(),
        public_nodes: None,
        outputs: Vec::new(),
    };
    let addons = Addons::without_identities(answers, facts);
    let mut installer = addons.installer(&mut blueprint, host);
    addons.install_build_info(&mut installer);
    addons.install(&mut installer);
    blueprint
}

/// With a digest, since a context's name can be anything, such as an ARN.
pub(super) fn state_name(answers: &Answers, existing: &Existing) -> String {
    format!("{TARGET}.{}.{}", hex::encode(&Sha256::digest(&existing.context)[..6]), answers.name)
}

pub(super) fn catalog() -> Catalog {
    let mut kinds = Catalog::default();
    kinds.add::<Protection<Object>>().goes_with::<Object>();
    kinds.add::<Certificate>();
    kinds.add::<Object>().held_by::<Certificate>();
    kinds
}

impl ExistingTarget {
    pub async fn connect(answers: &Answers, existing: &Existing) -> Result<Self, Fault> {
        let file = existing.kubeconfig.as_deref();
        let cluster = Kubernetes::of_context(file, &existing.context, owner_tag(answers)).await?;
        let (system, is_openshift) =
            tokio::try_join!(cluster.read("Namespace/kube-system"), cluster.is_openshift(),)?;
        let id = system.as_ref().and_then(|it| it["metadata"]["uid"].as_str());
        let id = id.ok_or_else(|| Fault::incomplete("the namespace kube-system"))?.to_owned();
        Ok(Self {
            answers: answers.clone(),
            existing: existing.clone(),
            cluster: Arc::new(cluster),
            id,
            distribution: if is_openshift { Distribution::OpenShift } else { Distribution::Plain },
        })
    }

    async fn preflight(&self, run: Teardown<'_>, skipped: &[Check]) -> Vec<Finding> {
        let rights = Check::Permissions
            .unless_among(skipped, permissions::check(&self.cluster, run.changes));
        let (teardown, rights) = tokio::join!(teardown::check(self, run), rights);
        [teardown, rights].concat()
    }
}

#[async_trait]
impl TargetClient for ExistingTarget {
    fn place(&self) -> ClusterLocation {
        ClusterLocation { account: Some(self.id.clone()), ..place(&self.answers, &self.existing) }
    }

    fn stated_account(&self) -> (&'static str, Option<&str>) {
        ("target.existing.cluster_id", self.existing.cluster_id.as_deref())
    }

    fn catalog(&self) -> Catalog {
        catalog()
    }

    fn connections(&self) -> Connections {
        let mut connections = Connections::default();
        connections.insert(Arc::clone(&self.cluster));
        connections
    }

    fn dns_host(&self) -> Option<Arc<dyn DnsHost>> {
        None
    }

    async fn scope_leftovers(
        &self,
        _: &Inventory,
        _: Purpose,
        _: &mut Connections,
    ) -> Result<(), Fault> {
        Ok(())
    }

    async fn components(&self, _inventory: &Inventory) -> Result<Vec<Component>, Fault> {
        versions::components(&self.cluster, &self.existing.context).await
    }

    async fn discover(
        &self,
        inventory: &Inventory,
        _upgrade: Upgrade,
    ) -> (Box<dyn Discovery>, Vec<Finding>) {
        let is_protected = is_protected::<Object>(inventory, BUILD_INFO);
        (Box::new(Discovered { target: self.clone(), is_protected }), Vec::new())
    }

    async fn destroy_preflight(
        &self,
        changes: &ChangeSet,
        inventory: &Inventory,
        skipped: &[Check],
    ) -> Vec<Finding> {
        let run =
            Teardown { purpose: Purpose::Destroy, answers: &self.answers, changes, inventory };
        self.preflight(run, skipped).await
    }

    fn outputs(&self, resources: &BTreeMap<Address, Outputs>) -> Vec<Output> {
        Resources(resources).endpoints(&self.answers)
    }

    async fn read_outputs(&self, request: OutputRequest<'_>) -> Result<OutputMap, Fault> {
        outputs::read(self, request).await
    }

    fn has_credentials(&self) -> bool {
        false
    }

    async fn kubeconfig(&self) -> Result<Option<Value>, Fault> {
        let context = shlex::try_quote(&self.existing.context).unwrap_or_default();
        Err(Fault::permanent(
            "keelup has no credentials of its own for a cluster that it did not create",
        )
        .advise(format!("use kubectl --context {context}")))
    }

    async fn public_endpoint(&self) -> Result<Option<super::PublicEndpoint>, Fault> {
        Err(Fault::permanent("keelup does not set up sign-in for a cluster that it did not create"))
    }
}

/// Connecting has already read the other facts.
struct Discovered {
    target: ExistingTarget,
    is_protected: bool,
}

#[async_trait]
impl Discovery for Discovered {
    fn blueprint(&self, addons: &AddonFacts) -> Blueprint {
        let ExistingTarget { answers, existing, id, distribution, .. } = &self.target;
        let blueprint = build(answers, existing, addons, id, *distribution);
        add_protection::<Object>(blueprint, answers, BUILD_INFO, self.is_protected)
    }

    async fn preflight(
        &self,
        changes: &ChangeSet,
        inventory: &Inventory,
        skipped: &[Check],
    ) -> Vec<Finding> {
        let run =
            Teardown { purpose: Purpose::Apply, answers: &self.target.answers, changes, inventory };
        self.target.preflight(run, skipped).await
    }
}
