//! DNS zones.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AKS, CLOUDS, ExternalDns};
use crate::answers::Format;
use crate::answers::shape::Condition;

pub type Zones = IndexMap<String, Zone>;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Dns {
    /// # DNS zones
    /// List zones for the cluster's host names. HTTPS with Let's Encrypt needs a public one.
    #[schemars(extend("x-basic" = true, "x-key" = Format::Name))]
    pub zones: Zones,

    /// # external-dns
    /// external-dns keeps a DNS record in the zones for each Ingress and load balancer.
    #[schemars(extend("x-when" = Condition::present("zones")))]
    pub external_dns: ExternalDns,
}

impl Dns {
    /// The controller's settings, if it is to run.
    pub fn controller(&self) -> Option<&ExternalDns> {
        (self.external_dns.enabled && !self.zones.is_empty()).then_some(&self.external_dns)
    }

    pub fn public_zones(&self) -> impl Iterator<Item = &Zone> {
        self.zones.values().filter(|zone| !zone.private)
    }

    /// The zone that contains `host`. If two share a domain, the one that matches `private`.
    pub fn zone_of(&self, host: &str, private: bool) -> Option<&Zone> {
        let around = self.zones.values().filter(|zone| is_within(host, &zone.domain));
        around.max_by_key(|zone| (zone.domain.len(), zone.private == private))
    }
}

/// Whether `name` is `domain` or lies below it.
pub fn is_within(name: &str, domain: &str) -> bool {
    name.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Zone {
    /// # Domain
    /// Enter the zone's domain name.
    #[schemars(example = &"shop.example.com", extend("x-basic" = true, "x-format" = Format::Domain))]
    pub domain: String,

    /// # Create the zone
    /// Create a new zone. Otherwise the zone must already exist, and keelup never deletes it.
    #[serde(default)]
    #[schemars(extend("x-basic" = true, "x-target" = CLOUDS))]
    pub create: bool,

    /// # Private zone
    /// The zone resolves only inside the cluster's network.
    #[serde(default)]
    pub private: bool,

    /// # Delegate
    /// If a public zone's parent is in the same account, write the NS record there.
    #[serde(default = "by_default")]
    #[schemars(extend("x-target" = CLOUDS, "x-when" = Condition::is("create", true)))]
    pub delegate: bool,

    /// # Zone id
    /// Name the existing Route 53 hosted zone to use when several have the same domain.
    #[schemars(
        example = &"Z0123456789ABCDEFGHIJ",
        extend("x-format" = Format::HostedZoneId, "x-when" = Condition::is("create", false))
    )]
    pub id: Option<String>,

    /// # Zone resource group
    /// Name the existing resource group that holds the zone, or that it is created in. The default
    /// is the cluster's group.
    #[schemars(example = &"dns-rg", extend("x-format" = Format::AzureName, "x-target" = AKS))]
    pub resource_group: Option<String>,
}

impl Zone {
    pub fn wants_delegation(&self) -> bool {
        self.create && self.delegate && !self.private
    }
}

fn by_default() -> bool {
    true
}
