//! The list of add-ons, and the order in which they are installed.

use super::parts::StringMap;
use super::{
    AddonFacts, HostCluster, Installer, Platform, build_info, external_dns, gitops, ingress,
    manifests, tls, workloads,
};
use crate::answers::Answers;
use crate::engine::{AnyHandle, Blueprint, Handle};
use crate::providers::kubernetes::Object;

/// The add-ons that the answers ask for, each with its cloud identity.
pub struct Addons<'a> {
    answers: &'a Answers,
    facts: &'a AddonFacts,
    dns_controllers: Vec<external_dns::Controller<'a>>,
    solvers: tls::Solvers<'a>,
    workloads: Vec<workloads::Granted<'a>>,
    /// The outputs of the zones and the workload identities, by key.
    outputs: StringMap,
}

impl<'a> Addons<'a> {
    /// For a cluster in whose cloud account keelup creates nothing.
    pub fn without_identities(answers: &'a Answers, facts: &'a AddonFacts) -> Self {
        let dns_controllers = external_dns::with_given_credentials(answers);
        Self {
            answers,
            facts,
            dns_controllers,
            solvers: tls::Solvers::given(answers),
            workloads: Vec::new(),
            outputs: StringMap::new(),
        }
    }

    /// Identities are added before [`Self::install`], so they can be created alongside the cluster.
    pub fn with_identities(
        answers: &'a Answers,
        facts: &'a AddonFacts,
        platform: &mut dyn Platform<'a>,
    ) -> Self {
        let mut addons = Self::without_identities(answers, facts);
        if let Some(settings) = answers.cloud_dns_controller() {
            addons.dns_controllers = external_dns::with_identity(settings, platform);
        }
        if answers.has_cloud_issuer() {
            addons.solvers = tls::Solvers::with_identity(&facts.cert_manager, platform);
        }
        addons.workloads = workloads::with_identities(answers, platform);
        let zones =
            platform.zones().iter().map(|it| (format!("zone_id.{}", it.key), it.id.clone()));
        let identities = (answers.workload_identities.keys().zip(&addons.workloads))
            .map(|(key, it)| (format!("workload_identities.{key}"), it.principal()));
        addons.outputs = zones.chain(identities).collect();
        addons
    }

    pub fn installer<'b>(&self, blueprint: &'b mut Blueprint, host: HostCluster) -> Installer<'b>
    where
        'a: 'b,
    {
        let avoids_kube_system = host.built.is_none() && !self.facts.uses_kube_system;
        let risk = self.facts.ingress_history.risk_of_public_load_balancer();
        Installer::new(
            blueprint,
            self.answers,
            &self.facts.unmanaged,
            host,
            avoids_kube_system,
            risk,
        )
    }

    pub fn install_build_info(&self, installer: &mut Installer<'_>) {
        build_info::install(installer, self.facts);
    }

    /// Returns OpenShift's IngressController, if there is one.
    pub fn install(self, installer: &mut Installer<'_>) -> Option<Handle<Object>> {
        let facts = self.facts;
        let gateway_api =
            ingress::gateway_definitions::install(installer, &facts.gateway_definitions);
        external_dns::install(installer, self.dns_controllers);
        let router = Self::install_ingress(installer, facts, self.solvers, &gateway_api);
        // A workload may use a namespace or a service account of any of these.
        let namespaces = manifests::install_foundations(installer, &facts.manifests);
        workloads::install(installer, self.workloads);
        manifests::install_rest(installer, &facts.manifests, namespaces);
        gitops::install(installer, &facts.flux, self.outputs);
        router
    }

    fn install_ingress(
        installer: &mut Installer<'_>,
        facts: &AddonFacts,
        solvers: tls::Solvers<'_>,
        gateway_api: &[AnyHandle],
    ) -> Option<Handle<Object>> {
        let (namespace, slot) = ingress::install_namespace(installer);
        let mut needs = Vec::from_iter(slot.as_ref().map(|it| it.secret.clone()));
        if facts.holds_redirect {
            // The old pods keep serving until cert-manager can give the new ones a temporary
            // certificate.
            needs.extend(tls::install(installer, &facts.cert_manager, solvers, slot));
            ingress::install_proxy(
                installer,
                true,
                (&[namespace, needs].concat(), &[]),
                gateway_api,
            );
            return None;
        }
        ingress::install_proxy(installer, false, (&namespace, &needs), gateway_api);
        let certificate = tls::install(installer, &facts.cert_manager, solvers, slot);
        ingress::install_router(installer, certificate)
    }
}
