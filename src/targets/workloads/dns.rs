//! external-dns, and the delegation of the zones that keelup makes.

use std::collections::BTreeMap;

use super::{AddonFacts, Step, Workloads};
use crate::addons::external_dns::{self, Controller, Identity, Shared};
use crate::addons::{Distribution, egress_proxy};
use crate::answers::Answers;
use crate::engine::Blueprint;
use crate::providers::dns_host::{Cut, Delegates, Delegation, is_below};
use crate::providers::kubernetes::Need;
use crate::providers::txt_registry;
use crate::targets::addresses;

pub struct DnsController<'a> {
    /// What its addresses start with.
    pub group: &'static str,
    pub controller: Controller<'a>,
    /// What has to be there before its pod is created, or the pod gets no credentials.
    pub needs: Vec<Step>,
}

impl<'a> DnsController<'a> {
    /// The one controller that serves every zone.
    pub fn sole(answers: &'a Answers, identity: Identity, needs: Vec<Step>) -> Self {
        let settings = &answers.dns.external_dns;
        let zones =
            answers.dns.zones.values().filter(|zone| settings.serves(zone.private)).collect();
        let controller = Controller::new(settings.name.clone(), zones, identity);
        Self { group: addresses::DNS, controller, needs }
    }
}

impl Workloads<'_> {
    pub(super) fn external_dns(
        &mut self,
        owner: &str,
        given: Vec<DnsController<'_>>,
        way_out: &[Step],
    ) {
        let (answers, distribution) = (self.answers, self.entrance.distribution);
        let Some(settings) = answers.dns.controller() else { return };
        let option = if settings.custom_args.is_empty() { "sources" } else { "custom_args" };
        let mut needs = way_out.to_vec();
        for [group, version, resource] in external_dns::required_apis(settings) {
            if distribution != Distribution::OpenShift || group != "route.openshift.io" {
                let need = Need::Api {
                    group_version: format!("{group}/{version}"),
                    resource: resource.to_owned(),
                };
                let address = format!("dns.needs.{resource}.{group}");
                needs.push(self.require(&address, need, &format!("dns.external_dns.{option}")));
            }
        }
        let ground = Vec::from_iter(self.namespace(addresses::DNS, external_dns::home(settings)));
        let secret = external_dns::secret(settings);
        let secret = secret.map(|it| self.object("dns.secret", it).after(&ground).handle());
        let shared = Shared {
            answers,
            distribution,
            ownership: txt_registry::flags(owner).into(),
            revision: secret.map(|it| it.revision()),
        };
        let usual =
            given.is_empty().then(|| DnsController::sole(answers, Identity::default(), Vec::new()));
        for DnsController { group, controller, needs: own } in given.into_iter().chain(usual) {
            let mut needs = [own, needs.clone()].concat();
            for (group, controller) in
                [group, "dns.private"].into_iter().zip(controller.by_zone_type(settings))
            {
                let mut addon = external_dns::manifests(&shared, &controller);
                if let Some(rosa) = answers.behind_proxy() {
                    egress_proxy::route(&mut addon, rosa, |_| true);
                }
                // A second one uses the service account of the first.
                needs = self.stages(group, addon, (&ground, &needs), |object| object);
            }
        }
    }
}

/// Delegates each of the zones that are `made`, by their names, from the nearest zone above it.
pub fn delegate_zones<H: Delegates>(
    blueprint: &mut Blueprint,
    answers: &Answers,
    facts: &AddonFacts,
    made: &BTreeMap<&String, Step>,
) {
    let public = || answers.cloud_zones().iter().filter(|(_, zone)| !zone.private);
    for (name, zone) in public().filter(|(_, zone)| zone.wants_delegation()) {
        let own = public().filter(|(_, above)| is_below(&zone.domain, &above.domain));
        let own = own.filter_map(|(name, above)| Some((&above.domain, made.get(name)?.id())));
        let others = facts.parents.get(name).map(|above| (&above.domain, above.id.clone()));
        let nearest = own.chain(others).max_by_key(|(domain, _)| domain.len());
        if let (Some((_, parent)), Some(child)) = (nearest, made.get(name)) {
            let (address, cut) =
                (addresses::delegation(name), Cut { parent: &parent, domain: &zone.domain });
            blueprint
                .add(&address, Delegation::<H>::new(cut, child.output("name_servers"), &address));
        }
    }
}
