//! The status checks for DNS records and delegation.

use anyhow::Result;

use super::{StatusContext, Verdict};
use crate::answers::{DnsProvider, Zone};
use crate::providers::dns_host::{DnsHost, plain_name};
use crate::providers::kubernetes::load_balancer_address;
use crate::providers::resolver::Resolver;

impl StatusContext<'_> {
    pub(super) async fn record(&self, host: &str, service: &str) -> Result<Verdict> {
        let service = self.cluster.read(service).await?.unwrap_or_default();
        let balancer = load_balancer_address(&service).as_deref().map(plain_name);
        let zone = self.answers.dns.zone_of(host, self.answers.ingress.internal);
        let asked = host.replace('*', "ingress");
        let targets = match (zone, self.dns_host) {
            (Some(zone), Some(cloud)) => values_in(cloud, zone, host, &["A", "CNAME"]).await?,
            (Some(zone), None) if !zone.private => {
                let resolver = Resolver::new()?;
                match resolver.delegation(&zone.domain).await?.as_slice() {
                    [] => {
                        return Ok(Verdict::doubtful(
                            "cannot be looked up until the zone is delegated",
                        ));
                    }
                    servers => resolver.targets_at(servers, &asked).await?,
                }
            }
            _ => Resolver::new()?.targets(&asked).await?,
        };
        if targets.is_empty() {
            return Ok(self.missing_record(host, zone, balancer.as_deref()));
        }
        let found = format!("{host} points at {}", targets.join(", "));
        let Some(balancer) = balancer.filter(|it| !targets.contains(it)) else {
            return Ok(Verdict::ok(found));
        };
        // Seen from outside, an alias has the load balancer's addresses, and not its name.
        let addresses = match self.dns_host.and(zone) {
            Some(_) => Vec::new(),
            None => Resolver::new()?.addresses(&balancer).await?,
        };
        Ok(if addresses.iter().any(|it| targets.contains(&it.to_string())) {
            Verdict::ok(found)
        } else if self.answers.dns.external_dns.provider == Some(DnsProvider::Cloudflare) {
            Verdict::doubtful(format!("{found}, which may be Cloudflare's proxy"))
        } else {
            let fix = "if you are switching ingress controllers, prune the old one; otherwise delete the record, since external-dns changes only its own";
            Verdict::broken(format!("{found}, and not at {balancer}"), fix)
        })
    }

    fn missing_record(&self, host: &str, zone: Option<&Zone>, balancer: Option<&str>) -> Verdict {
        if self.dns_host.is_none() && zone.is_some_and(|zone| zone.private) {
            return Verdict::doubtful(format!(
                "{host} is in a private zone, and does not resolve here"
            ));
        }
        let fix = match self.answers.dns.controller().filter(|_| self.answers.gets_record(host)) {
            _ if self.answers.router_domain().is_some() && self.dns_host.is_some() => {
                "run `keelup apply`".to_owned()
            }
            Some(it) if self.answers.ingress.runs_proxy() => format!(
                "external-dns writes it within minutes; after that, see `kubectl logs -n {} deployment/{}`",
                it.namespace, it.name
            ),
            _ => format!("point it at {}", balancer.unwrap_or("the nodes")),
        };
        Verdict::broken(format!("there is no DNS record for {host}"), fix)
    }

    pub(super) async fn delegation(&self) -> Result<Verdict> {
        let (resolver, mut domains) = (Resolver::new()?, Vec::new());
        for zone in self.answers.dns.public_zones() {
            let (domain, given) = (&zone.domain, resolver.delegation(&zone.domain).await?);
            let own = match self.dns_host {
                Some(cloud) => Some(values_in(cloud, zone, domain, &["NS"]).await?),
                None => None,
            };
            let is_own = |server: &String| own.as_ref().is_none_or(|own| own.contains(server));
            let problem = match given.as_slice() {
                [] => "is not delegated".to_owned(),
                servers if servers.iter().all(is_own) => {
                    domains.push(domain.as_str());
                    continue;
                }
                servers => format!("is delegated to {}", servers.join(", ")),
            };
            let servers = own.map_or("those of its zone".to_owned(), |own| own.join(", "));
            let fix = format!(
                "at the registrar or in the parent zone, set its name servers to {servers}"
            );
            return Ok(Verdict::broken(format!("{domain} {problem}"), fix));
        }
        Ok(Verdict::ok(domains.join(", ")))
    }
}

/// The values of the records of these kinds at `name`, as the cloud has them.
async fn values_in(
    cloud: &dyn DnsHost,
    zone: &Zone,
    name: &str,
    kinds: &[&str],
) -> Result<Vec<String>> {
    let mut values = Vec::new();
    let mut namesakes = cloud.zones(zone.private).await?;
    namesakes.retain(|it| {
        it.domain == zone.domain
            && it.is_own == zone.create
            && zone.id.as_ref().is_none_or(|id| *id == it.id)
    });
    for namesake in namesakes {
        let records = cloud.records_within(&namesake.id, name).await?.into_iter();
        let meant = records.filter(|it| it.name == name && kinds.contains(&it.kind.as_str()));
        values.extend(meant.flat_map(|record| record.values));
    }
    Ok(values)
}
