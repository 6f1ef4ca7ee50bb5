//! Finds the zone from which each new one is delegated.

use std::collections::BTreeMap;

use crate::answers::{Answers, Zone};
use crate::engine::{Connections, Fault, Finding};
use crate::providers::dns_host::{AccountZone, DnsHost, ZoneCut, Zones, is_below};

/// Parent zones, keyed by the name of the child zone.
pub type Parents = BTreeMap<String, AccountZone>;

pub async fn find(answers: &Answers, connections: &Connections) -> (Parents, Vec<Finding>) {
    let Some(zones) = connections.get::<Zones>().filter(|_| children(answers).next().is_some())
    else {
        return Default::default();
    };
    match look(answers, &*zones.host).await {
        Ok((all, delegating)) => choose(answers, all, &delegating),
        Err(fault) => {
            let message = format!("could not list parent zones: {fault}");
            (Parents::new(), vec![Finding::error(message, fault.remedy())])
        }
    }
}

fn children(answers: &Answers) -> impl Iterator<Item = (&String, &Zone)> {
    answers.cloud_zones().iter().filter(|(_, zone)| zone.wants_delegation())
}

/// The account's public zones, and those that already hold one of this cluster's delegations.
async fn look(answers: &Answers, host: &dyn DnsHost) -> Result<(Vec<AccountZone>, Parents), Fault> {
    let (all, mut delegating) = (host.zones(false).await?, Parents::new());
    for (name, zone) in Vec::from_iter(children(answers)) {
        for above in &all {
            let cut = ZoneCut { parent: &above.id, domain: &zone.domain };
            if is_below(&zone.domain, &above.domain) && host.own_delegation(cut).await?.is_some() {
                delegating.insert(name.clone(), above.clone());
            }
        }
    }
    Ok((all, delegating))
}

/// Anyone can create a zone with any name, so only the answers can move an existing delegation.
pub fn choose(
    answers: &Answers,
    mut all: Vec<AccountZone>,
    delegating: &Parents,
) -> (Parents, Vec<Finding>) {
    let listed =
        |domain: &str| Vec::from_iter(answers.dns.public_zones().filter(|it| it.domain == domain));
    let is_passed_over = |zone: &AccountZone| {
        listed(&zone.domain).iter().any(|it| it.id.as_ref().is_some_and(|id| *id != zone.id))
    };
    all.retain(|zone| !zone.is_own && !is_passed_over(zone));
    let (mut parents, mut findings) = (Parents::new(), Vec::new());
    for (name, zone) in children(answers) {
        let mut above = Vec::from_iter(all.iter().filter(|it| is_below(&zone.domain, &it.domain)));
        let mut warn = |message: String, fix: &str| {
            findings.push(Finding::warning(message, fix).about(format!("dns.zones.{name}")));
        };
        if let Some(present) = delegating.get(name).filter(|it| !is_passed_over(it)) {
            let is_nearer = |it: &AccountZone| is_below(&it.domain, &present.domain);
            if let Some(nearer) =
                above.iter().find(|it| is_nearer(it) && listed(&it.domain).is_empty())
            {
                let message = format!(
                    "stays delegated from {}, although there is now a zone for {}",
                    present.domain, nearer.domain
                );
                warn(message, "if that zone is in use, list it under dns.zones");
            }
            above.retain(|it| {
                it.id == present.id || (is_nearer(it) && !listed(&it.domain).is_empty())
            });
        }
        let Some(nearest) = above.iter().max_by_key(|it| it.domain.len()) else { continue };
        if above.iter().filter(|it| it.domain == nearest.domain).count() == 1 {
            parents.insert(name.clone(), (*nearest).clone());
        } else if let Some(present) = delegating.get(name) {
            parents.insert(name.clone(), present.clone());
        } else {
            let message =
                format!("will not be delegated, since several zones are called {}", nearest.domain);
            warn(message, "add its NS record to the correct parent zone yourself");
        }
    }
    (parents, findings)
}
