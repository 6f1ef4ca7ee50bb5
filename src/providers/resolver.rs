//! DNS lookups, as a client on the internet would see them.
//!
//! Names that may not exist yet are queried at the authoritative servers, because a caching
//! resolver would keep the negative answer long after they are created.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use anyhow::{Context, bail};
use futures::TryFutureExt;
use futures::future::join_all;
use hickory_resolver::config::{NameServerConfig, ResolveHosts, ResolverConfig};
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::net::{DnsError, NetError};
use hickory_resolver::proto::rr::{Record, RecordType};
use hickory_resolver::{ResolverBuilder, TokioResolver};

use super::dns_host::plain_name;

#[derive(Clone)]
pub struct Resolver {
    client: TokioResolver,
    port: u16,
}

impl Resolver {
    /// Uses the system resolver, or `KEELUP_DNS_SERVER`, whose port then applies to every server.
    pub fn new() -> anyhow::Result<Self> {
        match Self::chosen()? {
            Some(chosen) => Ok(chosen),
            None => Ok(Self { client: TokioResolver::builder_tokio()?.build()?, port: 53 }),
        }
    }

    /// None unless `KEELUP_DNS_SERVER` is set.
    pub fn chosen() -> anyhow::Result<Option<Self>> {
        let Some(chosen) = std::env::var("KEELUP_DNS_SERVER").ok().filter(|it| !it.is_empty())
        else {
            return Ok(None);
        };
        let server = (chosen.parse().or_else(|_| chosen.parse().map(|ip| SocketAddr::new(ip, 53))))
            .context("KEELUP_DNS_SERVER is not an address such as 192.0.2.53:53")?;
        Ok(Some(Self {
            client: asking(&[server.ip()], server.port()).build()?,
            port: server.port(),
        }))
    }

    /// As these name servers give them, or this resolver if the network blocks direct DNS.
    pub async fn targets_at(&self, servers: &[String], host: &str) -> anyhow::Result<Vec<String>> {
        self.at(servers).await?.targets(host).or_else(|_| self.targets(host)).await
    }

    /// A resolver that queries these name servers without recursion.
    async fn at(&self, servers: &[String]) -> anyhow::Result<Self> {
        let lookups = join_all(Vec::from_iter(servers.iter().map(|it| self.addresses(it)))).await;
        let addresses: Vec<IpAddr> = lookups.into_iter().flatten().flatten().collect();
        if addresses.is_empty() {
            bail!("none of the name servers {} has an address", servers.join(", "));
        }
        let mut builder = asking(&addresses, self.port);
        builder.options_mut().recursion_desired = false;
        builder.options_mut().attempts = 0;
        Ok(Self { client: builder.build()?, port: self.port })
    }

    /// The name servers that the nearest zone above `domain` gives for it.
    pub async fn delegation(&self, domain: &str) -> anyhow::Result<Vec<String>> {
        let ancestors = domain.match_indices('.').map(|(dot, _)| &domain[dot + 1..]);
        for ancestor in ancestors {
            let servers = self.values(ancestor, RecordType::NS).await?;
            if !servers.is_empty() {
                let direct = self.at(&servers).await?;
                // The network may block direct DNS.
                let fallback = |_| self.values(domain, RecordType::NS);
                return direct.values(domain, RecordType::NS).or_else(fallback).await;
            }
        }
        Ok(Vec::new())
    }

    /// The name that `host` is an alias for, or else its addresses.
    pub async fn targets(&self, host: &str) -> anyhow::Result<Vec<String>> {
        match self.values(host, RecordType::CNAME).await? {
            names if names.is_empty() => self.values(host, RecordType::A).await,
            names => Ok(names),
        }
    }

    pub async fn addresses(&self, host: &str) -> anyhow::Result<Vec<IpAddr>> {
        if let Ok(address) = host.parse() {
            return Ok(vec![address]);
        }
        let records = self.records(host, RecordType::A).await?;
        Ok(records.iter().filter_map(|record| record.data.ip_addr()).collect())
    }

    async fn values(&self, name: &str, kind: RecordType) -> anyhow::Result<Vec<String>> {
        let is_asked =
            |it: &&Record| it.record_type() == kind && plain_name(&it.name.to_ascii()) == name;
        let records = self.records(name, kind).await?;
        Ok(records.iter().filter(is_asked).map(|it| plain_name(&it.data.to_string())).collect())
    }

    /// Includes the authority section, which is where a parent zone puts a delegation.
    async fn records(&self, name: &str, kind: RecordType) -> anyhow::Result<Vec<Record>> {
        match self.client.lookup(format!("{name}."), kind).await {
            Ok(found) => Ok([found.answers(), found.authorities()].concat()),
            Err(NetError::Dns(DnsError::NoRecordsFound(none))) => {
                Ok(none.authorities.as_deref().unwrap_or_default().to_vec())
            }
            Err(error) => Err(error).with_context(|| format!("looking up {name} failed")),
        }
    }
}

impl reqwest::dns::Resolve for Resolver {
    fn resolve(&self, name: reqwest::dns::Name) -> reqwest::dns::Resolving {
        let resolver = self.clone();
        Box::pin(async move {
            let addresses = resolver.addresses(name.as_str()).await?;
            if addresses.is_empty() {
                return Err(format!("{} has no address", name.as_str()).into());
            }
            Ok(Box::new(addresses.into_iter().map(|it| SocketAddr::new(it, 0)))
                as reqwest::dns::Addrs)
        })
    }
}

fn asking(addresses: &[IpAddr], port: u16) -> ResolverBuilder<TokioRuntimeProvider> {
    let server = |address: &IpAddr| {
        let mut server = NameServerConfig::udp_and_tcp(*address);
        server.connections.iter_mut().for_each(|connection| connection.port = port);
        server
    };
    let config = ResolverConfig::from_name_servers(addresses.iter().map(server).collect());
    let mut builder = TokioResolver::builder_with_config(config, TokioRuntimeProvider::default());
    builder.options_mut().use_hosts_file = ResolveHosts::Never;
    builder.options_mut().timeout = Duration::from_secs(3);
    builder
}
