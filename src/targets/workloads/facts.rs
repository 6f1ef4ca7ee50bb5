//! What the add-ons need to know that is not in the answers, whatever the target.

use std::collections::BTreeMap;

use kube::api::ListParams;
use serde_json::Value;

use super::first_ingress::IngressHistory;
use super::parents;
use super::running::Running;
use crate::addons::pins::PINS;
use crate::addons::tls::{Installation, WORKLOAD_IDENTITY_LABEL};
use crate::answers::{Answers, yaml};
use crate::engine::{Clouds, Fault, Finding, Owner, Survey};
use crate::providers::dns_host::{AccountZone, Zones};
use crate::providers::download::{self, Refusal};
use crate::providers::kubernetes::types::DEPLOYMENT;
use crate::providers::kubernetes::{Kubernetes, Type, id_of};
use crate::targets::addresses;

pub struct AddonFacts {
    /// By the name of a zone that is to be delegated: the nearest above it that is not keelup's.
    pub parents: BTreeMap<String, AccountZone>,
    pub cert_manager: CertManager,
    /// The owner id that the cluster has already.
    record_owner: Option<String>,
    /// The redirect to HTTPS is new, and waits for the certificate.
    pub holds_redirect: bool,
    pub ingress_history: IngressHistory,
    /// It is a guest that has objects in kube-system, as every one once had. Those stay where they
    /// are, and its solver keeps its name.
    pub has_first_layout: bool,
}

pub enum CertManager {
    /// keelup is to install it, from a manifest that it has not read.
    Unread,
    Release(Vec<Value>),
    Theirs {
        installation: Installation,
        has_workload_identity: Option<bool>,
    },
}

impl AddonFacts {
    /// What follows from the answers alone.
    pub fn assumed(answers: &Answers) -> Self {
        let listed = answers.cloud_zones().values().filter(|zone| !zone.create && !zone.private);
        let listed = listed.map(|zone| AccountZone {
            id: zone.id.clone().unwrap_or_else(|| format!("<id of {}>", zone.domain)),
            domain: zone.domain.clone(),
            is_own: false,
        });
        let cert_manager = match answers.tls.cert_manager.install {
            true => CertManager::Unread,
            false => CertManager::Theirs {
                installation: Installation::default(),
                has_workload_identity: None,
            },
        };
        let (parents, _) = parents::choose(answers, listed.collect(), &BTreeMap::new());
        let ingress_history = IngressHistory::of_new_cluster(answers);
        Self {
            parents,
            cert_manager,
            record_owner: None,
            holds_redirect: false,
            ingress_history,
            has_first_layout: false,
        }
    }

    pub async fn discover(answers: &Answers, clouds: &Clouds) -> (Self, Vec<Finding>) {
        let ((parents, mut findings), cert_manager, running, recorded_owner) = tokio::join!(
            parents::find(answers, clouds),
            find_cert_manager(answers, clouds),
            find_running(answers, clouds),
            find_record_owner(clouds)
        );
        let record_owner = running.record_owner.or(recorded_owner.unwrap_or_else(|fault| {
            let message = format!("could not look up the cluster's DNS owner id: {fault}");
            findings.push(Finding::error(message, fault.remedy()));
            None
        }));
        let cert_manager = cert_manager.unwrap_or_else(|finding| {
            findings.push(finding);
            None
        });
        let cert_manager = cert_manager.unwrap_or_else(|| Self::assumed(answers).cert_manager);
        let holds_redirect = running.holds_redirect;
        (
            Self { parents, cert_manager, record_owner, holds_redirect, ..Self::assumed(answers) },
            findings,
        )
    }

    pub fn read_history(&mut self, answers: &Answers, survey: &Survey) {
        self.ingress_history = IngressHistory::read(answers, survey);
        let note = survey.document(addresses::BUILD_INFO);
        self.has_first_layout = note.is_some_and(|it| it["metadata"]["namespace"] == "kube-system");
    }

    /// The owner id for external-dns. A cluster keeps the one that it has, unless the answers give another.
    pub fn record_owner(&self, answers: &Answers, for_new_cluster: String) -> String {
        let given = answers.dns.external_dns.owner_id.as_ref();
        given.or(self.record_owner.as_ref()).cloned().unwrap_or(for_new_cluster)
    }

    pub fn installation(&self) -> Installation {
        match &self.cert_manager {
            CertManager::Unread => Installation::default(),
            CertManager::Release(objects) => {
                objects.iter().find_map(Installation::of).unwrap_or_default()
            }
            CertManager::Theirs { installation, .. } => installation.clone(),
        }
    }
}

/// If the cluster is out of reach, so is all that depends on this.
async fn find_running(answers: &Answers, clouds: &Clouds) -> Running {
    match clouds.get::<Kubernetes>() {
        Some(cluster) => Running::read(answers, cluster).await.unwrap_or_default(),
        None => Running::default(),
    }
}

async fn find_record_owner(clouds: &Clouds) -> Result<Option<String>, Fault> {
    let Some(zones) = clouds.get::<Zones>() else { return Ok(None) };
    zones.host.record_owner().await
}

async fn find_cert_manager(
    answers: &Answers,
    clouds: &Clouds,
) -> Result<Option<CertManager>, Finding> {
    let Some(cluster) = clouds.get::<Kubernetes>().filter(|_| answers.tls.enabled) else {
        return Ok(None);
    };
    // If the cluster is out of reach, so is all that depends on this.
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
            Refusal::Unreadable(_) if *is_file => refusal(error.to_string(), "check the path"),
            Refusal::Unreadable(_) => Finding::error(
                format!("cert-manager's manifest at {place} {error}"),
                "try again, or download it and set tls.cert_manager.file",
            ),
            Refusal::OtherChecksum(_) => refusal(
                format!("{error}, and not {sha256}"),
                "if you trust the file, set tls.cert_manager.sha256",
            ),
        })?;
        let fix = "use a release's cert-manager.yaml as it is, and change it with patches";
        let objects = yaml::documents(&text)
            .map_err(|error| refusal(format!("is not YAML: {error}"), fix))?;
        match unfitness(&objects) {
            Some(problem) => Err(refusal(problem, fix)),
            None => Ok(objects),
        }
    }
}

fn unfitness(objects: &[Value]) -> Option<String> {
    let mut seen = std::collections::HashSet::new();
    for object in objects {
        let name = object["metadata"]["name"].as_str().map(str::to_lowercase);
        let Some(key) = Type::of_manifest(object).zip(name).map(|(of, name)| (of.kind, name))
        else {
            return Some(format!("has an object that keelup cannot apply: {}", id_of(object)));
        };
        if !seen.insert(key) {
            return Some(format!("has two objects like {}", id_of(object)));
        }
    }
    let has_controller = objects.iter().any(|it| Installation::of(it).is_some());
    (!has_controller).then(|| "does not have cert-manager's controller".to_owned())
}
