//! Values derived from several answers.

use std::sync::LazyLock;

use indexmap::IndexSet;

use super::{
    Answers, DnsProvider, ExternalDns, IngressController, RecordSource, Target, Zones, is_within,
};

impl Answers {
    pub fn has_public_ingress(&self) -> bool {
        self.ingress.controller != IngressController::None && !self.ingress.internal
    }

    /// The domain that gets an OpenShift router of its own, if one does.
    pub fn router_domain(&self) -> Option<String> {
        let usual = || Some(format!("apps.{}", self.dns.zones.values().next()?.domain));
        let domain = self.ingress.domain.clone().or_else(usual);
        domain.filter(|_| self.ingress.controller == IngressController::Platform)
    }

    /// Whether any of the add-ons that all targets share is to be put in the cluster.
    pub fn has_addons(&self) -> bool {
        self.dns.controller().is_some()
            || self.ingress.runs_proxy()
            || self.tls.enabled
            || !self.workload_identities.is_empty()
            || self.gitops.url.is_some()
            || !self.manifests.is_empty()
    }

    /// The provider whose ID tokens the API server accepts.
    pub fn token_issuer(&self) -> Option<&super::OpenId> {
        let is_direct = match &self.target {
            Target::Eks(_) => true,
            Target::Rosa(rosa) => rosa.external_auth,
            Target::Aks(_) | Target::Existing(_) => false,
        };
        self.identity.openid().map(|(_, openid)| openid).filter(|_| is_direct)
    }

    /// The namespaces that keelup creates for workloads and groups, unless they exist.
    pub fn users_namespaces(&self) -> impl Iterator<Item = &String> {
        let of_groups = self.identity.access.values().flat_map(|it| &it.namespaces);
        self.workload_identities.values().map(|it| &it.namespace).chain(of_groups)
    }

    /// Whether anything is to be put inside a ROSA cluster.
    pub fn has_rosa_workloads(&self) -> bool {
        self.has_addons() || self.router_domain().is_some() || self.identity.has_bindings()
    }

    /// Whether the zones are in the cluster's own account, where keelup can reach them.
    pub fn has_dns_in_account(&self) -> bool {
        let own = match self.target {
            Target::Eks(_) | Target::Rosa(_) => DnsProvider::Aws,
            Target::Aks(_) => DnsProvider::Azure,
            Target::Existing(_) => return false,
        };
        let ExternalDns { provider, credentials, .. } = &self.dns.external_dns;
        provider.is_none_or(|it| it == own) && credentials.is_none()
    }

    /// The zones, unless they are hosted elsewhere.
    pub fn cloud_zones(&self) -> &Zones {
        static NONE: LazyLock<Zones> = LazyLock::new(Zones::new);
        if self.has_dns_in_account() { &self.dns.zones } else { &NONE }
    }

    /// external-dns's settings, if it needs an identity in the cluster's account.
    pub fn cloud_dns_controller(&self) -> Option<&ExternalDns> {
        self.dns.controller().filter(|_| self.has_dns_in_account())
    }

    /// Whether the issuer needs an identity in the cluster's account.
    pub fn has_cloud_issuer(&self) -> bool {
        self.tls.enabled && self.tls.solver.is_none()
    }

    /// ROSA's settings, if the cluster's egress goes through a proxy.
    pub fn behind_proxy(&self) -> Option<&super::Rosa> {
        let super::Target::Rosa(rosa) = &self.target else { return None };
        Some(&**rosa).filter(|it| it.proxy.http.is_some() || it.proxy.https.is_some())
    }

    /// The names that point at the ingress from the start. Some may be wildcards.
    pub fn ingress_hosts(&self) -> Vec<String> {
        let ingress = &self.ingress;
        if !ingress.runs_proxy() {
            return self.router_domain().map(|domain| format!("*.{domain}")).into_iter().collect();
        }
        let usual = self.usual_host().filter(|_| ingress.hosts.is_empty());
        let pairs = ingress.redirect_to_www.iter().flat_map(|it| [it.clone(), format!("www.{it}")]);
        let hosts: IndexSet<_> = ingress.hosts.iter().cloned().chain(usual).chain(pairs).collect();
        hosts.into_iter().collect()
    }

    /// Whether external-dns will point one of [`Self::ingress_hosts`] at the load balancer.
    pub fn gets_record(&self, host: &str) -> bool {
        let zone = self.dns.zone_of(host, self.ingress.internal);
        self.dns.controller().zip(zone).is_some_and(|(controller, zone)| {
            let filters = &controller.domain_filters;
            controller.active_sources().contains(&RecordSource::Service)
                && controller.serves(zone.private)
                && (filters.is_empty() || filters.iter().any(|it| is_within(host, it)))
        })
    }

    /// A name that external-dns is allowed to write.
    fn usual_host(&self) -> Option<String> {
        let controller = self.dns.controller()?;
        let served = self.dns.zones.values().filter(|zone| controller.serves(zone.private));
        let zone = served.min_by_key(|zone| zone.private != self.ingress.internal)?;
        let filter = controller.domain_filters.iter().find(|it| is_within(it, &zone.domain));
        Some(format!("ingress.{}", filter.unwrap_or(&zone.domain)))
            .filter(|it| self.gets_record(it))
    }

    /// The host of the URL that the status checks request.
    pub fn main_host(&self) -> Option<String> {
        Some(self.ingress_hosts().first()?.replace('*', "ingress"))
    }

    pub fn url_scheme(&self) -> &'static str {
        if self.tls.enabled || self.ingress.certificate.is_some() { "https" } else { "http" }
    }

    /// The names on the default certificate. Let's Encrypt refuses one that a wildcard covers.
    pub fn certificate_names(&self) -> Vec<String> {
        let zones = || self.dns.public_zones().map(|zone| &zone.domain);
        let hosts = self.ingress_hosts().into_iter();
        let names: IndexSet<String> = (zones().flat_map(|it| [format!("*.{it}"), it.clone()]))
            .chain(hosts.filter(|host| zones().any(|zone| is_within(host, zone))))
            .collect();
        let is_covered = |name: &str| match name.split_once('.') {
            Some((first, rest)) => first != "*" && names.contains(&format!("*.{rest}")),
            None => false,
        };
        names.iter().filter(|name| !is_covered(name)).cloned().collect()
    }
}
