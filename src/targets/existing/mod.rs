//! Add-ons only, on a cluster that a context of the user's kubeconfig leads to.

mod permissions;
mod teardown;

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;

use super::Check;
use super::outputs::Resources;
use super::site::Site;
use super::workloads::{AddonFacts, Entrance, Provisions, Workloads};
use crate::addons::Distribution;
use crate::answers::{Answers, Existing};
use crate::engine::{
    Address, Blueprint, Catalog, ChangeSet, Clouds, Fault, Finding, Output, Outputs, Place,
    Purpose, Survey,
};
use crate::providers::dns_host::DnsHost;
use crate::providers::kubernetes::{Certificate, Kubernetes, Object, Release, Requirement};
pub(super) use permissions::role;

const TARGET: &str = "existing";

pub(super) struct ExistingSite {
    answers: Answers,
    existing: Existing,
    cluster: Arc<Kubernetes>,
    /// The UID of kube-system, which is the nearest that a cluster has to an id.
    id: String,
    distribution: Distribution,
}

/// Without the context, whose name differs from one machine to the next.
fn mark(answers: &Answers) -> String {
    format!("{TARGET}/{}", answers.name)
}

fn place(answers: &Answers, existing: &Existing) -> Place {
    Place::offline(&answers.name, TARGET, &existing.context)
}

pub(super) fn offline(answers: &Answers, existing: &Existing) -> (Place, Blueprint) {
    let id = existing.cluster_id.as_deref().unwrap_or("<its id>");
    let blueprint = draw(answers, existing, &AddonFacts::assumed(answers), id, Distribution::Plain);
    (place(answers, existing), blueprint)
}

fn draw(
    answers: &Answers,
    existing: &Existing,
    facts: &AddonFacts,
    id: &str,
    distribution: Distribution,
) -> Blueprint {
    let mut blueprint = Blueprint::default();
    let entrance =
        Entrance { built: None, cloud: existing.cloud, distribution, mark: mark(answers) };
    let mut workloads = Workloads::new(&mut blueprint, answers, facts, entrance);
    // Two clusters that are given the same answers must not delete each other's records.
    let record_owner = format!("keelup-{}-{id:.8}", answers.name);
    workloads.build_info();
    workloads.addons(Provisions { record_owner, ..Provisions::default() });
    blueprint
}

impl ExistingSite {
    pub async fn connect(answers: &Answers, existing: &Existing) -> Result<Self, Fault> {
        let file = existing.kubeconfig.as_deref();
        let cluster = Kubernetes::of_context(file, &existing.context, mark(answers)).await?;
        let (system, is_openshift) = tokio::try_join!(
            cluster.read("Namespace/kube-system"),
            cluster.serves("security.openshift.io/v1", "securitycontextconstraints"),
        )?;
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
}

#[async_trait]
impl Site for ExistingSite {
    fn place(&self) -> Place {
        Place { account: Some(self.id.clone()), ..place(&self.answers, &self.existing) }
    }

    fn stated_account(&self) -> (&'static str, Option<&str>) {
        ("target.existing.cluster_id", self.existing.cluster_id.as_deref())
    }

    fn catalog(&self) -> Catalog {
        let mut kinds = Catalog::default();
        kinds.add::<Requirement>();
        kinds.add::<Release>();
        kinds.add::<Certificate>();
        kinds.add::<Object>().held_by::<Certificate>();
        kinds
    }

    fn clouds(&self) -> Clouds {
        let mut clouds = Clouds::default();
        clouds.insert(Arc::clone(&self.cluster));
        clouds
    }

    fn dns_host(&self) -> Option<Arc<dyn DnsHost>> {
        None
    }

    async fn scope_leftovers(&self, _: &Survey, _: Purpose, _: &mut Clouds) -> Result<(), Fault> {
        Ok(())
    }

    async fn design(&mut self, _survey: &Survey, addons: &AddonFacts) -> (Blueprint, Vec<Finding>) {
        (draw(&self.answers, &self.existing, addons, &self.id, self.distribution), Vec::new())
    }

    async fn preflight(
        &self,
        changes: &ChangeSet,
        _survey: &Survey,
        skipped: &[Check],
    ) -> Vec<Finding> {
        let rights = permissions::check(&self.cluster, changes);
        let about_rights = Check::Permissions.unless_among(skipped, rights).await;
        [teardown::check(&self.cluster, changes).await, about_rights].concat()
    }

    fn outputs(&self, resources: &BTreeMap<Address, Outputs>) -> Vec<Output> {
        Resources(resources).entrances(&self.answers)
    }

    fn has_credentials(&self) -> bool {
        false
    }

    async fn kubeconfig(&self) -> Result<Option<Value>, Fault> {
        let context = shlex::try_quote(&self.existing.context).unwrap_or_default();
        Err(Fault::permanent(
            "keelup has no credentials of its own for a cluster that it did not build",
        )
        .advise(format!("use kubectl --context {context}")))
    }
}
