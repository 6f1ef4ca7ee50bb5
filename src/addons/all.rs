//! The list of add-ons, and the order in which they are installed.

use super::{
    AddonFacts, HostCluster, Installer, Platform, build_info, external_dns, ingress, tls, workloads,
};
use crate::answers::Answers;
use crate::engine::{Blueprint, Handle};
use crate::providers::kubernetes::Object;

/// The add-ons that the answers ask for, each with its cloud identity.
pub struct Addons<'a> {
    answers: &'a Answers,
    facts: &'a AddonFacts,
    dns_controllers: Vec<external_dns::Controller<'a>>,
    solvers: tls::Solvers<'a>,
    workloads: Vec<workloads::Granted<'a>>,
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
        external_dns::install(installer, self.dns_controllers);
        let router = Self::install_ingress(installer, self.facts, self.solvers);
        // Last, since a workload may use a namespace or a service account of the others.
        workloads::install(installer, self.workloads);
        router
    }

    fn install_ingress(
        installer: &mut Installer<'_>,
        facts: &AddonFacts,
        solvers: tls::Solvers<'_>,
    ) -> Option<Handle<Object>> {
        let (namespace, slot) = ingress::install_namespace(installer);
        let mut needs = Vec::from_iter(slot.as_ref().map(|it| it.secret.clone()));
        if facts.holds_redirect {
            // The old pods keep serving until cert-manager can give the new ones a temporary
            // certificate.
            needs.extend(tls::install(installer, &facts.cert_manager, solvers, slot));
            ingress::install_proxy(installer, true, &[namespace, needs].concat(), &[]);
            return None;
        }
        ingress::install_proxy(installer, false, &namespace, &needs);
        let certificate = tls::install(installer, &facts.cert_manager, solvers, slot);
        ingress::install_router(installer, certificate)
    }
}
