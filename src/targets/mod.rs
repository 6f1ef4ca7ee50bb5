//! From answers to a plan and a run, for each kind of cluster. This is all that front ends call.

mod addresses;
mod aks;
mod aws;
mod cautions;
mod chain;
pub mod choices;
pub mod cost;
mod eks;
mod existing;
mod layout;
mod outputs;
mod own_address;
mod prepared;
mod rosa;
mod secrets;
mod session;
mod site;
#[cfg(test)]
mod tests;
mod workloads;

use std::time::Duration;

use serde_json::Value;

use crate::answers::{Answers, Problem, Target, calendar};
use crate::engine::{Blueprint, Consent, Fault, Finding, Place, Plan, Purpose, StateFolder};
use crate::providers::aws::digest;
use crate::providers::kubernetes::{Certificate, Object};
pub use aks::exec_credential as aks_credential;
pub use cautions::cautions;
pub use chain::{Chain, Link, Verdict};
pub use eks::exec_credential as eks_credential;
pub use layout::SubnetLayout;
pub use prepared::{
    Inspection, Prepared, inspect, kubeconfig, prepare_apply, prepare_destroy, preview,
};
pub use rosa::exec_credential as rosa_credential;
pub use secrets::{GeneratedSecret, Secrets};
use site::Site;

/// How a run is to go about it.
#[derive(Debug, Clone, Default)]
pub struct Request {
    pub consent: Consent,
    pub skipped_checks: Vec<Check>,
    /// Overrides each kind's own limit on a step's time.
    pub step_limit: Option<Duration>,
}

/// The preflight checks that can be wrong about an unusual account.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Check {
    /// Whether the credentials allow every call
    Permissions,
    /// Whether the account has room
    Quotas,
}

impl Check {
    async fn unless_among(
        self,
        skipped: &[Self],
        findings: impl Future<Output = Vec<Finding>>,
    ) -> Vec<Finding> {
        if skipped.contains(&self) { Vec::new() } else { findings.await }
    }
}

/// The plan for an empty account, with placeholders for what only the cloud knows.
pub fn preview_offline(answers: &Answers) -> Plan {
    let (place, blueprint) = offline(answers);
    let entries = blueprint.entries_unobserved();
    let mut findings = workloads::checks::stray_patches(answers, &entries);
    let refusal = |it: Problem| Finding::error(it.message, it.fix).about(it.key.to_string());
    findings.extend(calendar::ended_versions(answers).into_iter().map(refusal));
    Plan { purpose: Purpose::Apply, place, entries, findings }
}

/// The Kubernetes objects, in an order in which they can be applied.
pub fn manifests(answers: &Answers) -> Vec<Value> {
    let (_, blueprint) = offline(answers);
    [blueprint.documents::<Object>(), blueprint.documents::<Certificate>()].concat()
}

/// The least rights that making, changing and destroying this cluster take, in the cloud's format.
pub fn permissions(answers: &Answers) -> Value {
    match &answers.target {
        Target::Aks(settings) => aks::role(answers, settings),
        Target::Eks(settings) => eks::policy(answers, settings),
        Target::Existing(settings) => existing::role(answers, settings),
        Target::Rosa(settings) => rosa::policy(answers, settings),
    }
}

fn offline(answers: &Answers) -> (Place, Blueprint) {
    match &answers.target {
        Target::Aks(settings) => aks::offline(answers, settings),
        Target::Eks(settings) => eks::offline(answers, settings),
        Target::Existing(settings) => existing::offline(answers, settings),
        Target::Rosa(settings) => rosa::offline(answers, settings),
    }
}

/// The name of the cluster's folder among keelup's state.
fn state_name(answers: &Answers) -> String {
    match &answers.target {
        Target::Aks(settings) => format!("aks.{}.{}", settings.location, answers.name),
        Target::Eks(settings) => format!("eks.{}.{}", settings.region, answers.name),
        // A context's name can be anything, such as an ARN.
        Target::Existing(settings) => {
            format!("existing.{}.{}", digest(&settings.context, 12), answers.name)
        }
        Target::Rosa(settings) => format!("rosa.{}.{}", settings.region, answers.name),
    }
}

async fn connect(answers: &Answers, folder: &StateFolder) -> Result<Box<dyn Site>, Fault> {
    match &answers.target {
        Target::Aks(settings) => {
            Ok(Box::new(aks::AksSite::connect(answers, settings, folder).await?))
        }
        Target::Eks(settings) => Ok(Box::new(eks::EksSite::connect(answers, settings).await?)),
        Target::Existing(settings) => {
            Ok(Box::new(existing::ExistingSite::connect(answers, settings).await?))
        }
        Target::Rosa(settings) => {
            Ok(Box::new(rosa::RosaSite::connect(answers, settings, folder).await?))
        }
    }
}
