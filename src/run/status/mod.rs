//! The status checks. Those from the nodes through DNS and TLS to the URL stop at the first failure.

mod cluster;
mod dns;
mod hand_off;
mod url;

use serde::Serialize;

use crate::addons::{ingress, router, storage_class};
use crate::answers::Answers;
use crate::engine::{Connections, Entry};
use crate::providers::dns_host::{DnsHost, Zones};
use crate::providers::kubernetes::{Kubernetes, is_object};

/// One status check's name and result.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct StatusCheck {
    pub link: &'static str,
    #[serde(flatten)]
    pub verdict: Verdict,
}

/// The result of a status check.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Verdict {
    Ok {
        detail: String,
    },
    /// Degraded, or not verifiable from this machine. The later checks still run.
    Doubtful {
        detail: String,
    },
    Broken {
        detail: String,
        fix: String,
    },
    /// It could not be read.
    Unknown {
        detail: String,
        fix: String,
    },
    /// Skipped, because an earlier check is broken or unknown.
    Unchecked,
}

impl Verdict {
    fn ok(detail: impl Into<String>) -> Self {
        Self::Ok { detail: detail.into() }
    }

    fn doubtful(detail: impl Into<String>) -> Self {
        Self::Doubtful { detail: detail.into() }
    }

    fn broken(detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::Broken { detail: detail.into(), fix: fix.into() }
    }
}

/// The status checks of a cluster, in the order in which they ran.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct StatusChecks(pub Vec<StatusCheck>);

impl StatusChecks {
    pub fn first_broken(&self) -> Option<&StatusCheck> {
        self.0.iter().find(|link| matches!(link.verdict, Verdict::Broken { .. }))
    }

    pub fn first_unknown(&self) -> Option<&StatusCheck> {
        self.0.iter().find(|link| matches!(link.verdict, Verdict::Unknown { .. }))
    }

    async fn add(
        &mut self,
        link: &'static str,
        check: impl Future<Output = anyhow::Result<Verdict>>,
    ) {
        self.0.push(match self.first_broken().or(self.first_unknown()) {
            Some(_) => StatusCheck { link, verdict: Verdict::Unchecked },
            None => StatusCheck::of(link, check.await),
        });
    }
}

impl StatusCheck {
    fn of(link: &'static str, result: anyhow::Result<Verdict>) -> Self {
        let verdict = result.unwrap_or_else(|error| {
            let advice =
                error.downcast_ref().and_then(|it: &crate::engine::Fault| it.advice.clone());
            Verdict::Unknown {
                detail: format!("{error:#}"),
                fix: advice.unwrap_or_else(|| "try again".into()),
            }
        });
        Self { link, verdict }
    }
}

/// The inputs that all status checks share.
struct StatusContext<'a> {
    answers: &'a Answers,
    entries: &'a [Entry],
    cluster: &'a Kubernetes,
    /// None if the zones are hosted elsewhere.
    dns_host: Option<&'a dyn DnsHost>,
}

/// Runs only the checks that the answers call for.
pub(super) async fn check(
    answers: &Answers,
    entries: &[Entry],
    connections: &Connections,
) -> StatusChecks {
    let Some(cluster) = connections.get() else { return StatusChecks::default() };
    let dns_host =
        connections.get::<Zones>().filter(|_| answers.has_dns_in_account()).map(|it| &*it.host);
    let context = StatusContext { answers, entries, cluster, dns_host };

    let mut all = match entries.iter().any(is_object) {
        true => to_the_url(&context).await,
        false => StatusChecks::default(),
    };
    // These depend neither on the checks above nor on each other.
    if !answers.identity.providers.is_empty() {
        all.0.push(StatusCheck::of("sign-in", context.sign_in().await));
    }
    if answers.gitops.url.is_some() {
        all.0.push(StatusCheck::of("gitops", context.gitops().await));
    }
    all
}

async fn to_the_url(context: &StatusContext<'_>) -> StatusChecks {
    let (StatusContext { answers, entries, .. }, mut chain) = (context, StatusChecks::default());
    chain.add("nodes", context.nodes()).await;
    chain.add("add-ons", context.addons()).await;
    if entries.iter().any(|it| it.address.as_str() == storage_class::ADDRESS) {
        chain.add("storage", context.storage()).await;
    }
    let entrance = ingress_service(answers);
    if let Some((namespace, service)) = &entrance {
        let service = format!("Service/{namespace}/{service}");
        let (hosts, main_host) = (answers.ingress_hosts(), answers.main_host());
        chain.add("load balancer", context.load_balancer(&service)).await;
        if let Some(host) = hosts.first() {
            chain.add("record", context.record(host, &service)).await;
        }
        context.add_delegation(&mut chain).await;
        if answers.tls.enabled {
            chain.add("certificate", context.certificate(namespace)).await;
        }
        if let Some(host) = main_host {
            chain.add("url", context.url(&host, &service)).await;
        }
    } else {
        context.add_delegation(&mut chain).await;
    }
    chain
}

impl StatusContext<'_> {
    async fn add_delegation(&self, chain: &mut StatusChecks) {
        if self.answers.dns.public_zones().next().is_some() {
            chain.add("delegation", self.delegation()).await;
        }
    }
}

/// The namespace and name of the Service that has the ingress's load balancer.
fn ingress_service(answers: &Answers) -> Option<(&str, String)> {
    let settings = &answers.ingress;
    match answers.router_domain() {
        Some(_) => Some((router::NAMESPACE, format!("router-{}", router::NAME))),
        None => settings
            .runs_proxy()
            .then(|| (ingress::namespace(settings), ingress::name(settings).to_owned())),
    }
}
