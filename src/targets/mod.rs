//! One folder for each type of cluster. This file and `cost` choose among them.

mod addresses;
mod aks;
mod aws;
mod client;
pub mod cost;
mod eks;
mod endpoint;
mod existing;
mod layout;
mod listing;
pub mod lookups;
pub mod outputs;
mod permissions;
pub mod record;
mod rosa;
mod shared_kubeconfig;
mod skipped_checks;
mod teardown;
mod upgrade;
mod warnings;

use crate::answers::{Answers, Target};
use crate::engine::{Blueprint, ClusterLocation, Fault, StateFolder};
pub use aks::exec_credential as aks_credential;
pub use client::{Discovery, GeneratedSecret, TargetClient};
pub use eks::exec_credential as eks_credential;
pub use layout::SubnetLayout;
pub use listing::{ClusterName, ClusterSource, Listing, Sighting, list, namesakes};
pub use permissions::*;
pub use rosa::exec_credential as rosa_credential;
pub use shared_kubeconfig::{Plugin, PublicEndpoint, SharedKubeconfig};
pub use skipped_checks::Check;
pub use upgrade::{Component, ComponentKind, Upgrade};
pub use warnings::answer_warnings;

/// The blueprint for an empty account, with placeholders for what only the cloud knows.
pub fn offline(answers: &Answers) -> (ClusterLocation, Blueprint) {
    match &answers.target {
        Target::Aks(settings) => aks::offline(answers, settings),
        Target::Eks(settings) => eks::offline(answers, settings),
        Target::Existing(settings) => existing::offline(answers, settings),
        Target::Rosa(settings) => rosa::offline(answers, settings),
    }
}

/// The name of the cluster's state folder.
pub fn state_name(answers: &Answers) -> String {
    match &answers.target {
        Target::Aks(settings) => format!("aks.{}.{}", settings.location, answers.name),
        Target::Eks(settings) => format!("eks.{}.{}", settings.region, answers.name),
        Target::Existing(settings) => existing::state_name(answers, settings),
        Target::Rosa(settings) => format!("rosa.{}.{}", settings.region, answers.name),
    }
}

pub async fn connect(
    answers: &Answers,
    folder: &StateFolder,
) -> Result<Box<dyn TargetClient>, Fault> {
    match &answers.target {
        Target::Aks(settings) => {
            Ok(Box::new(aks::AksTarget::connect(answers, settings, folder).await?))
        }
        Target::Eks(settings) => Ok(Box::new(eks::EksTarget::connect(answers, settings).await?)),
        Target::Existing(settings) => {
            Ok(Box::new(existing::ExistingTarget::connect(answers, settings).await?))
        }
        Target::Rosa(settings) => {
            Ok(Box::new(rosa::RosaTarget::connect(answers, settings, folder).await?))
        }
    }
}

#[cfg(test)]
pub fn catalog(answers: &Answers) -> crate::engine::Catalog {
    match &answers.target {
        Target::Aks(_) => aks::catalog(),
        Target::Eks(_) => eks::catalog(),
        Target::Existing(_) => existing::catalog(),
        Target::Rosa(settings) => rosa::catalog(&settings.wait),
    }
}
