//! Finds the cluster's cert-manager, or reads the release that keelup is to install.

use kube::api::ListParams;

use super::Installation;
use crate::addons::WORKLOAD_IDENTITY_LABEL;
use crate::addons::releases::{Provision, ReleaseSource};
use crate::answers::Answers;
use crate::engine::{Finding, Owner};
use crate::providers::kubernetes::Kubernetes;
use crate::providers::kubernetes::types::DEPLOYMENT;

pub type CertManager = Provision<Existing>;

/// A cert-manager that someone else installs.
#[derive(Default)]
pub struct Existing {
    pub(super) installation: Installation,
    /// None until it has been installed.
    pub(super) has_workload_identity: Option<bool>,
}

impl CertManager {
    pub(super) fn installation(&self) -> Installation {
        match self {
            Self::Unread => Installation::default(),
            Self::Release(objects) => objects.iter().find_map(Installation::of).unwrap_or_default(),
            Self::Theirs(theirs) => theirs.installation.clone(),
        }
    }
}

/// None if there is nothing to add to what the answers say.
pub async fn find_cert_manager(
    answers: &Answers,
    cluster: Option<&Kubernetes>,
) -> Result<Option<CertManager>, Finding> {
    let Some(cluster) = cluster.filter(|_| answers.tls.enabled) else { return Ok(None) };
    // Errors are ignored: if the cluster is unreachable, so is everything that depends on this.
    let labelled = ListParams::default().labels("app.kubernetes.io/name=cert-manager");
    let found = cluster.list(&[DEPLOYMENT], None, &labelled).await.unwrap_or_default();
    let theirs = found.iter().filter(|it| cluster.owner_of(it) == Owner::Other).find_map(|it| {
        let label = &it["spec"]["template"]["metadata"]["labels"][WORKLOAD_IDENTITY_LABEL];
        let has_workload_identity = Some(label == "true");
        Some(CertManager::Theirs(Existing {
            installation: Installation::of(it)?,
            has_workload_identity,
        }))
    });
    match theirs {
        None if answers.tls.cert_manager.install => ReleaseSource::cert_manager(answers)
            .read(|it| Installation::of(it).is_some())
            .await
            .map(Some),
        theirs => Ok(theirs),
    }
}
