//! Facts that the add-ons need beyond the answers, on any target.

use std::collections::{BTreeMap, BTreeSet};

use super::delegation::{self, Parents};
use super::gitops::{Flux, find_flux};
use super::ingress::gateway_definitions::{self, GatewayDefinitions};
use super::ingress::history::IngressHistory;
use super::manifests::ManifestFiles;
use super::notes::Notes;
use super::running::Running;
use super::tls::{CertManager, find_cert_manager};
use super::{ZoneHistory, addresses, workloads};
use crate::answers::Answers;
use crate::engine::{Connections, Fault, Finding, Inventory};
use crate::providers::dns_host::{AccountZone, Zones};
use crate::providers::kubernetes::Kubernetes;

/// What keelup discovers about the cluster and its DNS zones before it plans the add-ons.
pub struct AddonFacts {
    /// For each zone to delegate, by name: its nearest parent that keelup did not create.
    pub parents: Parents,
    pub cert_manager: CertManager,
    pub(super) gateway_definitions: GatewayDefinitions,
    pub(super) flux: Flux,
    pub(super) manifests: ManifestFiles,
    /// The external-dns owner id that the cluster already uses.
    record_owner: Option<String>,
    /// The redirect to HTTPS is new, and waits for the certificate.
    pub holds_redirect: bool,
    pub ingress_history: IngressHistory,
    pub zone_history: ZoneHistory,
    /// An existing cluster already has these answers' objects in kube-system. They stay there, and
    /// the solver keeps its name.
    pub uses_kube_system: bool,
    /// The ids of the namespaces and service accounts in the answers that someone else created.
    pub(super) unmanaged: BTreeSet<String>,
}

impl AddonFacts {
    /// The facts to assume from the answers alone, without any API call.
    pub fn assumed(answers: &Answers) -> Self {
        let listed = answers.cloud_zones().values().filter(|zone| !zone.create && !zone.private);
        let listed = listed.map(|zone| AccountZone {
            id: zone.id.clone().unwrap_or_else(|| format!("<id of {}>", zone.domain)),
            domain: zone.domain.clone(),
            is_own: false,
        });
        let cert_manager = CertManager::assumed(&answers.tls.cert_manager);
        let (parents, _) = delegation::choose(answers, listed.collect(), &BTreeMap::new());
        let ingress_history = IngressHistory::of_new_cluster(answers);
        Self {
            parents,
            cert_manager,
            gateway_definitions: GatewayDefinitions::assumed(&answers.ingress.gateway_definitions),
            flux: Flux::assumed(&answers.gitops.flux),
            manifests: ManifestFiles::read(answers),
            record_owner: None,
            holds_redirect: false,
            ingress_history,
            zone_history: ZoneHistory::of_new_cluster(answers),
            uses_kube_system: false,
            unmanaged: BTreeSet::new(),
        }
    }

    pub async fn discover(answers: &Answers, connections: &Connections) -> (Self, Vec<Finding>) {
        let cluster = connections.get();
        let (
            (parents, mut findings),
            cert_manager,
            gateway,
            flux,
            running,
            recorded_owner,
            unmanaged,
        ) = tokio::join!(
            delegation::find(answers, connections),
            find_cert_manager(answers, cluster),
            gateway_definitions::find(answers, cluster),
            find_flux(answers, cluster),
            find_running(answers, connections),
            find_record_owner(connections),
            workloads::find_unmanaged(answers, cluster)
        );
        let record_owner = running.record_owner.or(recorded_owner.unwrap_or_else(|fault| {
            let message = format!("could not look up the cluster's DNS owner id: {fault}");
            findings.push(Finding::error(message, fault.remedy()));
            None
        }));
        let holds_redirect = running.holds_redirect;
        let mut facts =
            Self { parents, record_owner, holds_redirect, unmanaged, ..Self::assumed(answers) };
        settle(cert_manager, &mut facts.cert_manager, &mut findings);
        settle(gateway, &mut facts.gateway_definitions, &mut findings);
        settle(flux, &mut facts.flux, &mut findings);
        findings.append(&mut facts.manifests.problems);
        (facts, findings)
    }

    pub fn read_history(&mut self, answers: &Answers, inventory: &Inventory) {
        self.ingress_history = IngressHistory::read(answers, inventory);
        self.zone_history = ZoneHistory::read(answers, inventory);
        let noted = Notes::of(answers, inventory).and_then(|it| it.get(ZoneHistory::OWNER_NOTE));
        self.record_owner = self.record_owner.take().or(noted.map(str::to_owned));
        let note = inventory.document(addresses::BUILD_INFO);
        self.uses_kube_system = note.is_some_and(|it| it["metadata"]["namespace"] == "kube-system");
    }

    /// The owner id for external-dns. A cluster keeps the one that it has, unless the answers give
    /// another.
    pub fn record_owner(&self, answers: &Answers, for_new_cluster: String) -> String {
        let given = answers.dns.external_dns.owner_id.as_ref();
        given.or(self.record_owner.as_ref()).cloned().unwrap_or(for_new_cluster)
    }
}

/// Errors are ignored: if the cluster is unreachable, so is everything that depends on this.
async fn find_running(answers: &Answers, connections: &Connections) -> Running {
    match connections.get::<Kubernetes>() {
        Some(cluster) => Running::read(answers, cluster).await.unwrap_or_default(),
        None => Running::default(),
    }
}

async fn find_record_owner(connections: &Connections) -> Result<Option<String>, Fault> {
    let Some(zones) = connections.get::<Zones>() else { return Ok(None) };
    zones.host.record_owner().await
}

fn settle<T>(found: Result<Option<T>, Finding>, assumed: &mut T, findings: &mut Vec<Finding>) {
    match found {
        Ok(Some(fact)) => *assumed = fact,
        Ok(None) => {}
        Err(finding) => findings.push(finding),
    }
}
