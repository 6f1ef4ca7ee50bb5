//! The ingress controller, or OpenShift's router.

use super::tls::CertificateSlot;
use super::{Step, Workloads};
use crate::addons::{ingress, router, tls};
use crate::engine::Handle;
use crate::providers::kubernetes::{Need, Object, Requirement};
use crate::targets::addresses;

impl Workloads<'_> {
    /// Returns the namespace's step, and where the default certificate is to go.
    pub(super) fn ingress_ground(&mut self) -> (Vec<Step>, Option<CertificateSlot>) {
        let settings = &self.answers.ingress;
        if self.answers.router_domain().is_some() {
            return (Vec::new(), self.certificate_slot(addresses::ROUTER, router::NAMESPACE, &[]));
        }
        if !settings.runs_proxy() {
            return (Vec::new(), None);
        }
        let group = addresses::proxy(settings);
        let ground = Vec::from_iter(self.namespace(group, ingress::home(settings)));
        let slot = self.certificate_slot(group, ingress::namespace(settings), &ground);
        (ground, slot)
    }

    /// Traefik or ingress-nginx. All waits for `ground`, and the pods also for `needs`.
    pub(super) fn proxy(&mut self, ground: &[Step], needs: &[Step]) {
        let (answers, settings) = (self.answers, &self.answers.ingress);
        if !settings.runs_proxy() {
            return;
        }
        let group = addresses::proxy(settings);
        let surroundings = ingress::Surroundings {
            cloud: self.entrance.cloud,
            distribution: self.entrance.distribution,
            holds_redirect: self.facts.holds_redirect,
            usual_sources: self.usual_sources.clone(),
        };
        let mut addon = ingress::manifests(answers, &surroundings);
        let catch_all = addon.workload.extract_if(.., |it| it.name == ingress::CATCH_ALL).next();
        self.addon(group, addon, ground, needs);
        // Apart, so that only this waits for a default backend of the user's own.
        if let Some(catch_all) = catch_all {
            let given = settings.default_backend.service.as_ref().map(|service| {
                let (namespace, name) = service.parts();
                let need = Need::Object(format!("Service/{namespace}/{name}"));
                self.require(
                    &format!("{group}.needs.default-backend"),
                    need,
                    "ingress.default_backend.service",
                )
            });
            self.object(&format!("{group}.{}", catch_all.name), catch_all.object)
                .after(ground)
                .after(&given);
        }
    }

    /// A router that starts on an empty Secret never loads the certificate that comes later.
    pub(super) fn router(&mut self, certificate: Option<Step>) -> Option<Handle<Object>> {
        let manifest = router::manifest(self.answers, &self.answers.router_domain()?);
        let is_filled = certificate.map(|certificate| {
            let need = Need::KeyPair(format!("Secret/{}/{}", router::NAMESPACE, tls::CERTIFICATE));
            let gate = Requirement { need, answer: "tls.enabled".to_owned() };
            let address = format!("{}.needs.certificate", addresses::ROUTER);
            self.place(&address, gate).after([&certificate]).handle()
        });
        let is_given = self.answers.ingress.certificate.as_ref().map(|name| {
            let need = Need::Object(format!("Secret/{}/{name}", router::NAMESPACE));
            self.require(
                &format!("{}.needs.secret", addresses::ROUTER),
                need,
                "ingress.certificate",
            )
        });
        Some(self.object(addresses::ROUTER, manifest).after(&is_filled).after(&is_given).handle())
    }

    fn certificate_slot(
        &mut self,
        group: &str,
        namespace: &str,
        ground: &[Step],
    ) -> Option<CertificateSlot> {
        self.answers.tls.enabled.then(|| {
            let secret = self.object(&format!("{group}.tls-secret"), tls::secret(namespace));
            CertificateSlot {
                secret: secret.after(ground).handle().any(),
                address: format!("{group}.certificate"),
                namespace: namespace.to_owned(),
            }
        })
    }
}
