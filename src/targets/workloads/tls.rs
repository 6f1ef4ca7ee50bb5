//! cert-manager, the issuer and the default certificate.

use super::facts::{CertManager, ReleaseSource};
use super::{Step, Workloads};
use crate::addons::tls::{self, Installation, Prover, SOLVER_ACCOUNT};
use crate::addons::{Addon, Manifest, egress_proxy};
use crate::providers::kubernetes::{Certificate, Need, Object, Release};
use crate::targets::addresses::CERT_MANAGER;

/// How the issuer writes to the public zones, and what has to be there for that.
pub struct IssuerAccess<'a> {
    pub provers: Vec<Prover<'a>>,
    pub needs: Vec<Step>,
}

/// Where the ingress looks for its default certificate.
pub(super) struct CertificateSlot {
    pub address: String,
    pub namespace: String,
    pub secret: Step,
}

impl Workloads<'_> {
    /// Returns the step of the default certificate, if there is one.
    pub(super) fn tls(
        &mut self,
        made: Option<IssuerAccess<'_>>,
        way_out: &[Step],
        slot: Option<CertificateSlot>,
    ) -> Option<Step> {
        let answers = Some(self.answers).filter(|it| it.tls.enabled)?;
        let given = || {
            let prover =
                |zone| Some(Prover { zone, zone_id: None, solver: answers.tls.solver.clone()? });
            let provers = answers.dns.public_zones().filter_map(prover);
            let provers = provers.map(|it| Prover { zone_id: it.zone.id.clone(), ..it }).collect();
            IssuerAccess { provers, needs: Vec::new() }
        };
        let IssuerAccess { provers, mut needs } = made.unwrap_or_else(given);
        // They differ only in where the zone is.
        let Prover { solver, .. } = provers.first()?;

        let (ground, running) = match &self.facts.cert_manager {
            CertManager::Release(objects) => {
                let (namespaces, mut rest) = tls::adapt(objects, answers, solver);
                if self.keeps_to_itself() {
                    tls::elect_in_own_namespace(&mut rest, &self.facts.installation().namespace);
                }
                if let Some(rosa) = answers.behind_proxy() {
                    egress_proxy::route(&mut rest, rosa, |it| Installation::of(it).is_some());
                }
                self.install((namespaces, rest), way_out)
            }
            CertManager::Unread => {
                let ReleaseSource { place, sha256, .. } = ReleaseSource::of(answers);
                let release = Release { source: place, sha256 };
                (vec![self.place(CERT_MANAGER, release).handle().any()], Vec::new())
            }
            CertManager::Theirs { .. } => {
                let (group_version, resource) =
                    ("cert-manager.io/v1".into(), "clusterissuers".into());
                let need = Need::Api { group_version, resource };
                (
                    vec![self.require("tls.needs.cert-manager", need, "tls.cert_manager.install")],
                    Vec::new(),
                )
            }
        };
        needs.extend(running);

        let of_issuer = |object: Object| object.part_of_tls(Some(&answers.tls.issuer));
        let name = if self.keeps_to_itself() {
            tls::solver_name(&answers.tls)
        } else {
            SOLVER_ACCOUNT.to_owned()
        };
        let workload = tls::solver_parts(solver, &name, &self.facts.installation());
        let parts = Addon { workload, ..Addon::default() };
        needs.extend(self.stages("tls.solver", parts, (&ground, &[]), of_issuer));
        let issuer =
            Manifest { name: "issuer".to_owned(), object: tls::issuer(answers, &provers, &name) };
        let issuer = Addon { workload: vec![issuer], ..Addon::default() };
        let issuer = self.stages("tls", issuer, (&ground, &needs), of_issuer);

        let CertificateSlot { address, namespace, secret } = slot?;
        let manifest = self.patched(&address, tls::certificate(answers, &namespace));
        let certificate = Certificate::new(manifest, &self.entrance.mark, &address);
        Some(self.place(&address, certificate).after(&issuer).after([&secret]).handle().any())
    }

    /// Returns the steps of its namespace, and those after which it runs.
    fn install(
        &mut self,
        (workload, rest): (Vec<Manifest>, Addon),
        way_out: &[Step],
    ) -> (Vec<Step>, Vec<Step>) {
        let shared = |object: Object| object.part_of_tls(None);
        let ground =
            self.stages(CERT_MANAGER, Addon { workload, ..Addon::default() }, (&[], &[]), shared);
        let running = self.stages(CERT_MANAGER, rest, (&ground, way_out), shared);
        (ground, running)
    }
}
