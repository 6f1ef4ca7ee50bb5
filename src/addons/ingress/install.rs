//! Puts the ingress controller, or OpenShift's router, into the blueprint.

use super::{gateway, node_ports};
use crate::addons::parts::App;
use crate::addons::tls::{self, CertificateSlot};
use crate::addons::{Installer, addresses, ingress, router};
use crate::engine::{AnyHandle, Handle};
use crate::providers::kubernetes::{Object, Prerequisite, Requirement};

/// Returns the namespace, and where the default certificate is to go.
pub fn install_namespace(
    installer: &mut Installer<'_>,
) -> (Vec<AnyHandle>, Option<CertificateSlot>) {
    let settings = &installer.answers.ingress;
    if installer.answers.router_domain().is_some() {
        return (
            Vec::new(),
            CertificateSlot::add(installer, addresses::ROUTER, router::NAMESPACE, &[]),
        );
    }
    if !settings.runs_proxy() {
        return (Vec::new(), None);
    }
    let group = addresses::proxy(settings);
    let after = Vec::from_iter(installer.namespace(group, ingress::home(settings)));
    let slot = CertificateSlot::add(installer, group, ingress::namespace(settings), &after);
    (after, slot)
}

/// Traefik or ingress-nginx. Every object waits for `after`, and the pods also for `needs`.
pub fn install_proxy(
    installer: &mut Installer<'_>,
    holds_redirect: bool,
    (after, needs): (&[AnyHandle], &[AnyHandle]),
    gateway_definitions: &[AnyHandle],
) {
    let (answers, settings) = (installer.answers, &installer.answers.ingress);
    if !settings.runs_proxy() {
        return;
    }
    let group = addresses::proxy(settings);
    let context = ingress::IngressContext {
        cloud: installer.host.cloud,
        distribution: installer.host.distribution,
        holds_redirect,
        usual_sources: node_ports::default_source_ranges(
            settings,
            installer.host.public_nodes.as_deref(),
        ),
    };
    let mut addon = ingress::manifests(answers, &context);
    let catch_all = addon.workload.extract_if(.., |it| it.name == ingress::CATCH_ALL).next();
    let mut needs = needs.to_vec();
    if settings.gateway_api {
        let traefik =
            App { name: ingress::name(settings), namespace: ingress::namespace(settings) };
        needs.extend(gateway::install(installer, traefik, &[after, gateway_definitions].concat()));
    }
    installer.addon(group, addon, after, &needs);
    // Added separately, so that only this waits for a user-provided default backend.
    if let Some(catch_all) = catch_all {
        let given = settings.default_backend.service.as_ref().map(|service| {
            let (namespace, name) = service.parts();
            let need = Prerequisite::Object(format!("Service/{namespace}/{name}"));
            installer.require(
                &format!("{group}.needs.default-backend"),
                need,
                "ingress.default_backend.service",
            )
        });
        installer
            .object(&format!("{group}.{}", catch_all.name), catch_all.object)
            .after(after)
            .after(&given);
    }
}

/// A router that starts on an empty Secret never loads the certificate that comes later.
pub fn install_router(
    installer: &mut Installer<'_>,
    certificate: Option<AnyHandle>,
) -> Option<Handle<Object>> {
    let manifest = router::manifest(installer.answers, &installer.answers.router_domain()?);
    let is_filled = certificate.map(|certificate| {
        let need =
            Prerequisite::KeyPair(format!("Secret/{}/{}", router::NAMESPACE, tls::CERTIFICATE));
        let requirement = Requirement { need, answer: "tls.enabled".to_owned() };
        let address = format!("{}.needs.certificate", addresses::ROUTER);
        installer.wait_for(&address, requirement).after([&certificate]).handle()
    });
    let is_given = installer.answers.ingress.certificate.as_ref().map(|name| {
        let need = Prerequisite::Object(format!("Secret/{}/{name}", router::NAMESPACE));
        installer.require(
            &format!("{}.needs.secret", addresses::ROUTER),
            need,
            "ingress.certificate",
        )
    });
    Some(installer.object(addresses::ROUTER, manifest).after(&is_filled).after(&is_given).handle())
}
