//! The last status check: an HTTP request to the ingress's URL.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::Result;
use reqwest::redirect::Policy;

use super::{StatusContext, Verdict};
use crate::addons::ingress::WEB_PORTS;
use crate::errors::root_cause;
use crate::json::each;
use crate::providers::resolver::Resolver;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);

const NEW_CERTIFICATE: &str = "a new certificate takes a few minutes; after that, check that it covers this hostname and is not from Let's Encrypt's staging service, with `kubectl describe certificates -A`";
const NEW_LOAD_BALANCER: &str = "a new load balancer takes a few minutes; after that, check ingress.source_ranges and the firewall";

impl StatusContext<'_> {
    pub(super) async fn url(&self, host: &str, service: &str) -> Result<Verdict> {
        let (ingress, scheme) = (&self.answers.ingress, self.answers.url_scheme());
        // A patch may have changed the port.
        let (name, usual) = WEB_PORTS[usize::from(scheme == "https")];
        let service = self.cluster.read(service).await?.unwrap_or_default();
        let port = each(&service["spec"]["ports"]).find(|it| it["name"] == name);
        let port = port.and_then(|it| it["port"].as_u64()).unwrap_or(usual.into());
        let url = ::url::Url::parse(&format!("{scheme}://{host}:{port}/"))?;

        let addresses = Resolver::new()?.addresses(host).await?;
        let (problem, fix) = if addresses.is_empty() {
            ("does not resolve here yet".to_owned(), "wait for your resolver's cache to expire")
        } else {
            let sockets: Vec<SocketAddr> = addresses.into_iter().map(|it| (it, 0).into()).collect();
            let client = reqwest::Client::builder()
                .resolve_to_addrs(host, &sockets)
                .redirect(Policy::none())
                .timeout(REQUEST_TIMEOUT)
                // Staging certificates are untrusted, and the request carries nothing sensitive.
                .danger_accept_invalid_certs(self.answers.tls.staging);
            match client.build()?.get(url.clone()).send().await.map(|reply| reply.status()) {
                Ok(status) if status.is_server_error() => {
                    let fix = "check the Service that this host's Ingress routes to";
                    return Ok(Verdict::broken(format!("{url} returns {status}"), fix));
                }
                // 404 is fine: the controller returns it until an Ingress has this host.
                Ok(status) => return Ok(Verdict::ok(format!("{url} returns {status}"))),
                Err(error) => {
                    let cause = root_cause(&error);
                    match cause.contains("certificate") {
                        true => (
                            format!("has a certificate that is not trusted: {cause}"),
                            NEW_CERTIFICATE,
                        ),
                        false => (format!("does not respond: {cause}"), NEW_LOAD_BALANCER),
                    }
                }
            }
        };
        let is_private =
            self.answers.dns.zone_of(host, ingress.internal).is_some_and(|it| it.private);
        Ok(match ingress.internal || is_private {
            true => Verdict::doubtful(format!("{url} is internal, and {problem}")),
            false => Verdict::broken(format!("{url} {problem}"), fix),
        })
    }
}
