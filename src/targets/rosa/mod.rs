//! Red Hat OpenShift Service on AWS, with a hosted control plane.

mod access;
mod blueprint;
mod catalog;

mod facts;
mod names;
mod outputs;
mod permissions;
mod preflight;
mod surroundings;

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use secrecy::SecretString;
use serde_json::Value;

use super::site::Site;
use super::workloads::AddonFacts;
use super::{Check, GeneratedSecret, aws};
use crate::answers::{Answers, Rosa, Version};
use crate::engine::{
    Address, Blueprint, Catalog, ChangeSet, Clouds, Fault, Finding, Output, Outputs, Place,
    Purpose, StateFolder, Survey,
};
use crate::providers::aws::{Aws, Tenant};
use crate::providers::dns_host::DnsHost;
use crate::providers::kubernetes::Kubernetes;
use crate::providers::ocm::{Ocm, Password, Tenancy};
use access::RosaAccess;
pub use access::exec_credential;
use facts::Facts;
use names::{Account, RolePrefixes};
pub(super) use permissions::policy;

const TARGET: &str = "rosa";

pub(super) struct RosaSite {
    answers: Answers,
    rosa: Rosa,
    aws: Arc<Aws>,
    tenancy: Arc<Tenancy>,
    kubernetes: Arc<Kubernetes>,
    /// Known once there is a design.
    facts: Option<Facts>,
}

fn tenant(answers: &Answers, rosa: &Rosa) -> Tenant {
    aws::tenant(TARGET, answers, &rosa.region)
}

/// The full key of an answer below the target.
fn key(below: &str) -> String {
    format!("target.{TARGET}.{below}")
}

pub(super) fn offline(answers: &Answers, rosa: &Rosa) -> (Place, Blueprint) {
    (
        Place::offline(&answers.name, TARGET, &rosa.region),
        blueprint::draw(
            answers,
            rosa,
            &Facts::placeholders(answers, rosa),
            &AddonFacts::assumed(answers),
            None,
        ),
    )
}

/// How many secrets the cluster has in Secrets Manager.
pub(super) fn stored_secrets(answers: &Answers, rosa: &Rosa) -> usize {
    let has_signing_key = !rosa.iam.oidc.managed && rosa.iam.oidc.config_id.is_none();
    1 + usize::from(has_signing_key) + names::generated(answers, rosa).len()
}

impl RosaSite {
    pub async fn connect(
        answers: &Answers,
        rosa: &Rosa,
        folder: &StateFolder,
    ) -> Result<Self, Fault> {
        let ocm = Ocm::new(rosa.is_govcloud())?;
        let mut aws = Aws::connect(tenant(answers, rosa), rosa.profile.as_deref()).await?;
        let RolePrefixes { account, operator } = RolePrefixes::of(answers, rosa);
        aws.role_prefixes = vec![format!("{account}-"), format!("{operator}-")];
        let aws = Arc::new(aws);
        let acknowledged = rosa.acknowledge_upgrade_to.as_deref().and_then(Version::parse);
        let generated =
            names::generated(answers, rosa).into_iter().map(|it| it.holder.answer).collect();
        let tenancy = Arc::new(
            Tenancy::connect(ocm, Arc::clone(&aws), folder, acknowledged, generated).await?,
        );
        let kubernetes =
            Arc::new(Kubernetes::new(RosaAccess::new(&tenancy, rosa), aws.tenant.mark()));
        Ok(Self {
            answers: answers.clone(),
            rosa: rosa.clone(),
            aws,
            tenancy,
            kubernetes,
            facts: None,
        })
    }
}

#[async_trait]
impl Site for RosaSite {
    fn place(&self) -> Place {
        aws::place(&self.aws)
    }

    fn stated_account(&self) -> (&'static str, Option<&str>) {
        ("target.rosa.account", self.rosa.account.as_deref())
    }

    fn catalog(&self) -> Catalog {
        catalog::catalog(&self.rosa.wait)
    }

    fn clouds(&self) -> Clouds {
        let mut clouds = Clouds::default();
        clouds.insert(Arc::clone(&self.aws));
        clouds.insert(Arc::clone(&self.tenancy));
        clouds.insert(Arc::clone(&self.kubernetes));
        clouds
    }

    fn dns_host(&self) -> Option<Arc<dyn DnsHost>> {
        Some(self.aws.clone())
    }

    async fn scope_leftovers(
        &self,
        survey: &Survey,
        purpose: Purpose,
        clouds: &mut Clouds,
    ) -> Result<(), Fault> {
        clouds.insert(Arc::new(surroundings::leftovers(self, survey, purpose).await?));
        Ok(())
    }

    async fn in_use(
        &self,
        survey: &Survey,
        purpose: Purpose,
    ) -> Result<BTreeMap<Address, String>, Fault> {
        surroundings::in_use(self, survey, purpose).await
    }

    async fn design(&mut self, survey: &Survey, addons: &AddonFacts) -> (Blueprint, Vec<Finding>) {
        let (facts, findings) = Facts::discover(self, survey).await;
        let facts = self.facts.insert(facts);
        (
            blueprint::draw(
                &self.answers,
                &self.rosa,
                facts,
                addons,
                Some(&self.tenancy.fingerprints),
            ),
            findings,
        )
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
        outputs::of(self, resources)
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
        Password::fetch(&self.tenancy, &account.holder).await
    }

    async fn save_secrets(&self) {
        self.tenancy.files.forget_seed();
        for account in names::generated(&self.answers, &self.rosa) {
            let password = Password::fetch(&self.tenancy, &account.holder).await;
            if let Err(fault) =
                password.and_then(|it| self.tenancy.files.save(&account.holder.answer, &it))
            {
                tracing::warn!("{} was not saved: {fault}", account.holder.answer);
            }
        }
    }

    fn has_credentials(&self) -> bool {
        self.rosa.admin.create || self.rosa.external_auth
    }

    async fn kubeconfig(&self) -> Result<Option<Value>, Fault> {
        RosaAccess::new(&self.tenancy, &self.rosa).kubeconfig().await
    }
}
