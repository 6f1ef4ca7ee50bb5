//! Puts external-dns into the blueprint.

use super::controller::{Controller, Shared};
use super::manifests::{home, manifests, secret};
use super::sources::required_apis;
use crate::addons::{Distribution, Installer, addresses, egress_proxy};
use crate::providers::txt_registry;

pub fn install(installer: &mut Installer<'_>, controllers: Vec<Controller<'_>>) {
    let (answers, distribution) = (installer.answers, installer.host.distribution);
    let Some(settings) = answers.dns.controller() else { return };
    let option = if settings.custom_args.is_empty() { "sources" } else { "custom_args" };
    let mut needs = installer.host.egress.clone();
    for api @ [group, ..] in required_apis(settings) {
        if distribution != Distribution::OpenShift || group != "route.openshift.io" {
            needs.push(installer.require_api(
                addresses::DNS,
                api,
                &format!("dns.external_dns.{option}"),
            ));
        }
    }

    let namespace = Vec::from_iter(installer.namespace(addresses::DNS, home(settings)));
    let secret =
        secret(settings).map(|it| installer.object("dns.secret", it).after(&namespace).handle());
    let shared = Shared {
        answers,
        distribution,
        ownership: txt_registry::flags(&installer.host.record_owner).into(),
        revision: secret.map(|it| it.revision()),
    };
    for controller in controllers {
        let mut needs = [&controller.identity.grant.after[..], &needs].concat();
        for controller in controller.by_zone_type(settings) {
            let mut addon = manifests(&shared, &controller);
            if let Some(rosa) = answers.behind_proxy() {
                egress_proxy::route(&mut addon, rosa, |_| true);
            }
            // A second controller uses the first one's service account, so it waits for the first.
            needs = installer.addon(controller.group, addon, &namespace, &needs);
        }
    }
}
