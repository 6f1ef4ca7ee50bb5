//! In-cluster resources: the add-ons, a router for the user's domain, and group roles.

use super::Builder;
use super::pools::Pool;

use super::sign_in::SignInSteps;
use crate::addons::{Addons, CloudZone, Distribution, router, sign_in};
use crate::engine::Handle;
use crate::providers::kubernetes::{ApiServer, Object, RouterAddress};
use crate::providers::ocm::{Cluster, RouterRecord};
use crate::targets::aws::addresses;

impl Builder<'_> {
    pub(super) fn addons(
        &mut self,
        cluster: &Handle<Cluster>,
        workers: &[Pool],
        sign_in: &SignInSteps,
        zones: &[CloudZone<'_>],
        addons: Addons<'_>,
    ) {
        let answers = self.answers;
        if !answers.has_rosa_workloads() {
            return;
        }
        let api = self.aws.blueprint.wait_for("cluster.api", ApiServer { reachable: true });
        let api = sign_in.before(api.inside(cluster).after(workers)).handle();
        let host = self.aws.host((cluster.any(), api.any()), Distribution::OpenShift);
        let mut installer = addons.installer(&mut self.aws.blueprint, host);
        addons.install_build_info(&mut installer);
        let router = addons.install(&mut installer);
        // OpenShift's own sign-in puts no prefix before a group.
        let openid = answers.identity.openid().filter(|_| self.rosa.external_auth);
        let prefix = openid.map_or("", |(_, openid)| &openid.groups_prefix);
        sign_in::install(&mut installer, prefix);
        if let Some((router, domain)) = router.zip(answers.router_domain()) {
            self.router_record(&router, domain, zones);
        }
    }

    fn router_record(&mut self, router: &Handle<Object>, domain: String, zones: &[CloudZone<'_>]) {
        let (answers, blueprint) = (self.answers, &mut self.aws.blueprint);
        let address = RouterAddress { router: router::NAME.to_owned() };
        let address =
            blueprint.wait_for(addresses::INGRESS_SERVICE, address).inside(router).handle();
        let nearest = answers.dns.zone_of(&domain, answers.ingress.internal);
        if let Some(zone) = zones.iter().find(|it| Some(it.zone) == nearest) {
            let record =
                RouterRecord { zone: zone.id.clone(), domain, target: address.host_name() };
            blueprint.add(RouterRecord::ADDRESS, record);
        }
    }
}
