//! Puts cert-manager, the issuer and the default certificate into the blueprint.

use serde_json::Value;

use super::issuer::{SOLVER_ACCOUNT, issuer, solver_name, solver_parts};
use super::{CertManager, Installation, Solvers, certificate, release};
use crate::addons::addresses::CERT_MANAGER;
use crate::addons::releases::ReleaseSource;
use crate::addons::{Installer, Manifest, StagedManifests, egress_proxy};
use crate::answers::Solver;
use crate::engine::AnyHandle;
use crate::providers::kubernetes::{Certificate, Object, Prerequisite, Whole};

/// Where an ingress looks for its default certificate.
pub struct CertificateSlot {
    address: String,
    namespace: String,
    pub secret: AnyHandle,
}

impl CertificateSlot {
    /// Adds the empty Secret. None if TLS is off.
    pub fn add(
        installer: &mut Installer<'_>,
        group: &str,
        namespace: &str,
        after: &[AnyHandle],
    ) -> Option<Self> {
        installer.answers.tls.enabled.then(|| {
            let secret =
                installer.object(&format!("{group}.tls-secret"), certificate::secret(namespace));
            Self {
                secret: secret.after(after).handle().any(),
                address: format!("{group}.certificate"),
                namespace: namespace.to_owned(),
            }
        })
    }
}

/// Returns the default certificate, if there is one.
pub fn install(
    installer: &mut Installer<'_>,
    cert_manager: &CertManager,
    solvers: Solvers<'_>,
    slot: Option<CertificateSlot>,
) -> Option<AnyHandle> {
    let answers = Some(installer.answers).filter(|it| it.tls.enabled)?;
    let Solvers { zones, after: mut needs } = solvers;
    // The solvers differ only in where their zone is.
    let (solver, installation) = (&zones.first()?.solver, cert_manager.installation());
    let (namespace, running) = match cert_manager {
        CertManager::Release(objects) => install_release(installer, objects, solver, &installation),
        CertManager::Unread => {
            (vec![installer.unread(CERT_MANAGER, ReleaseSource::cert_manager(answers))], Vec::new())
        }
        CertManager::Theirs(_) => {
            let (group_version, resource) = ("cert-manager.io/v1".into(), "clusterissuers".into());
            let need = Prerequisite::Api { group_version, resource };
            (
                vec![installer.require("tls.needs.cert-manager", need, "tls.cert_manager.install")],
                Vec::new(),
            )
        }
    };
    needs.extend(running);

    let of_issuer = |object: Object| object.part_of(Whole::Issuer(&answers.tls.issuer));
    let name = if installer.avoids_kube_system {
        solver_name(&answers.tls)
    } else {
        SOLVER_ACCOUNT.to_owned()
    };
    let parts = StagedManifests {
        workload: solver_parts(solver, &name, &installation),
        ..StagedManifests::default()
    };
    needs.extend(installer.addon_with("tls.solver", parts, (&namespace, &[]), of_issuer));
    let issuer = StagedManifests {
        workload: vec![Manifest::new("issuer", issuer(answers, &zones, &name))],
        ..StagedManifests::default()
    };
    let issuer = installer.addon_with("tls", issuer, (&namespace, &needs), of_issuer);

    let CertificateSlot { address, namespace, secret } = slot?;
    let manifest = installer.patched(&address, certificate::certificate(answers, &namespace));
    let certificate = Certificate::new(manifest, &installer.host.owner_tag, &address);
    Some(installer.add(&address, certificate).after(&issuer).after([&secret]).handle().any())
}

/// Returns its namespaces, and its Deployments.
fn install_release(
    installer: &mut Installer<'_>,
    objects: &[Value],
    solver: &Solver,
    installation: &Installation,
) -> (Vec<AnyHandle>, Vec<AnyHandle>) {
    let (namespaces, mut rest) = release::adapt(objects, installer.answers, solver);
    if installer.avoids_kube_system {
        release::elect_in_own_namespace(&mut rest, &installation.namespace);
    }
    if let Some(rosa) = installer.answers.behind_proxy() {
        egress_proxy::route(&mut rest, rosa, |it| Installation::of(it).is_some());
    }
    let (shared, egress) =
        (|object: Object| object.part_of(Whole::CertManager), installer.host.egress.clone());
    let namespaces = StagedManifests { workload: namespaces, ..StagedManifests::default() };
    let namespaces = installer.addon_with(CERT_MANAGER, namespaces, (&[], &[]), shared);
    let running = installer.addon_with(CERT_MANAGER, rest, (&namespaces, &egress), shared);
    (namespaces, running)
}
