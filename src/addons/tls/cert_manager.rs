//! Finds the cluster's cert-manager, or reads the release that keelup is to install.

use kube::api::ListParams;
use serde_json::Value;

use super::Installation;
use crate::addons::WORKLOAD_IDENTITY_LABEL;
use crate::addons::pins::PINS;
use crate::answers::{Answers, yaml};
use crate::engine::{Connections, Finding, Owner};
use crate::providers::download::{self, DownloadError};
use crate::providers::kubernetes::types::DEPLOYMENT;
use crate::providers::kubernetes::{Kubernetes, Type, id_of};

/// Which cert-manager is used: one that keelup installs, or an existing one.
pub enum CertManager {
    /// keelup is to install it, from a manifest that it has not read.
    Unread,
    Release(Vec<Value>),
    Theirs {
        installation: Installation,
        has_workload_identity: Option<bool>,
    },
}

impl CertManager {
    /// What to assume from the answers alone, without any API call.
    pub fn assumed(answers: &Answers) -> Self {
        match answers.tls.cert_manager.install {
            true => Self::Unread,
            false => {
                Self::Theirs { installation: Installation::default(), has_workload_identity: None }
            }
        }
    }

    pub(super) fn installation(&self) -> Installation {
        match self {
            Self::Unread => Installation::default(),
            Self::Release(objects) => objects.iter().find_map(Installation::of).unwrap_or_default(),
            Self::Theirs { installation, .. } => installation.clone(),
        }
    }
}

pub async fn find_cert_manager(
    answers: &Answers,
    connections: &Connections,
) -> Result<Option<CertManager>, Finding> {
    let Some(cluster) = connections.get::<Kubernetes>().filter(|_| answers.tls.enabled) else {
        return Ok(None);
    };
    // Errors are ignored: if the cluster is unreachable, so is everything that depends on this.
    let labelled = ListParams::default().labels("app.kubernetes.io/name=cert-manager");
    let found = cluster.list(&[DEPLOYMENT], None, &labelled).await.unwrap_or_default();
    let theirs = found.iter().filter(|it| cluster.owner_of(it) == Owner::Other).find_map(|it| {
        let label = &it["spec"]["template"]["metadata"]["labels"][WORKLOAD_IDENTITY_LABEL];
        let has_workload_identity = Some(label == "true");
        Some(CertManager::Theirs { installation: Installation::of(it)?, has_workload_identity })
    });
    match theirs {
        None if answers.tls.cert_manager.install => {
            ReleaseSource::of(answers).read().await.map(|it| Some(CertManager::Release(it)))
        }
        theirs => Ok(theirs),
    }
}

/// The URL or file of cert-manager's release manifest, with its checksum.
pub(super) struct ReleaseSource {
    pub place: String,
    pub sha256: String,
    is_file: bool,
}

impl ReleaseSource {
    pub fn of(answers: &Answers) -> Self {
        let given = &answers.tls.cert_manager;
        let usual = |name: &str, pinned: &String| {
            let variable = std::env::var(format!("KEELUP_CERT_MANAGER_{name}")).ok();
            variable.filter(|it| !it.is_empty()).unwrap_or_else(|| pinned.clone())
        };
        let place = given.file.clone().or_else(|| given.url.clone());
        Self {
            place: place.unwrap_or_else(|| usual("URL", &PINS.cert_manager_url)),
            sha256: given
                .sha256
                .clone()
                .unwrap_or_else(|| usual("SHA256", &PINS.cert_manager_sha256)),
            is_file: given.file.is_some(),
        }
    }

    async fn read(&self) -> Result<Vec<Value>, Finding> {
        let Self { place, sha256, is_file } = self;
        let refusal = |problem: String, fix: &str| {
            let finding =
                Finding::error(format!("takes its manifest from {place}, which {problem}"), fix);
            finding.about("tls.cert_manager")
        };
        let text = if *is_file {
            download::file(place, sha256)
        } else {
            download::url(place, sha256).await
        };
        let text = text.map_err(|error| match error {
            DownloadError::Unreadable(_) if *is_file => {
                refusal(error.to_string(), "check the path")
            }
            DownloadError::Unreadable(_) | DownloadError::Download(_) => Finding::error(
                format!("cert-manager's manifest at {place} {error}"),
                "try again, or download it and set tls.cert_manager.file",
            ),
            DownloadError::OtherChecksum(_) => refusal(
                format!("{error}, and not {sha256}"),
                "if you trust the file, set tls.cert_manager.sha256",
            ),
        })?;
        let fix = "use a release's cert-manager.yaml as it is, and change it with patches";
        let objects = yaml::documents(&text)
            .map_err(|error| refusal(format!("is not YAML: {error}"), fix))?;
        match manifest_problem(&objects) {
            Some(problem) => Err(refusal(problem, fix)),
            None => Ok(objects),
        }
    }
}

fn manifest_problem(objects: &[Value]) -> Option<String> {
    let mut seen = std::collections::HashSet::new();
    for object in objects {
        let name = object["metadata"]["name"].as_str().map(str::to_lowercase);
        let Some(key) = Type::of_manifest(object).zip(name).map(|(of, name)| (of.kind, name))
        else {
            return Some(format!("has an object that keelup cannot apply: {}", id_of(object)));
        };
        if !seen.insert(key) {
            return Some(format!("has a duplicate object: {}", id_of(object)));
        }
    }
    let has_controller = objects.iter().any(|it| Installation::of(it).is_some());
    (!has_controller).then(|| "does not have cert-manager's controller".to_owned())
}
