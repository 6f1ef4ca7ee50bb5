//! The parts of a cluster's configuration, and the rules for them at creation and later.

use std::collections::BTreeSet;

use ipnet::Ipv4Net;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::protocol::{Answer, invalid, require};
use crate::aws::{Account, AwsError};

/// EKS cannot place a control plane in these zones. Here `us-east-1b` is `use1-az3`.
const UNSUPPORTED_ZONE_IDS: [&str; 3] = ["use1-az3", "usw1-az2", "cac1-az3"];
const LOG_TYPES: [&str; 5] = ["api", "audit", "authenticator", "controllerManager", "scheduler"];

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct VpcInput {
    pub subnet_ids: Option<Vec<String>>,
    pub security_group_ids: Option<Vec<String>>,
    pub endpoint_public_access: Option<bool>,
    pub endpoint_private_access: Option<bool>,
    pub public_access_cidrs: Option<Vec<Ipv4Net>>,
}

#[derive(Clone, PartialEq)]
pub struct Endpoint {
    pub is_public: bool,
    pub is_private: bool,
    pub public_ranges: Vec<Ipv4Net>,
}

impl Default for Endpoint {
    fn default() -> Self {
        Self { is_public: true, is_private: false, public_ranges: vec![Ipv4Net::default()] }
    }
}

impl Endpoint {
    pub fn with(&self, input: &VpcInput) -> Answer<Self> {
        let ranges = input.public_access_cidrs.clone().filter(|ranges| !ranges.is_empty());
        for range in ranges.iter().flatten() {
            let message =
                format!("The following CIDRs are not allowed in publicAccessCidrs: [{range}]");
            require(!range.addr().is_private() && *range == range.trunc(), message)?;
        }
        let endpoint = Self {
            is_public: input.endpoint_public_access.unwrap_or(self.is_public),
            is_private: input.endpoint_private_access.unwrap_or(self.is_private),
            public_ranges: ranges.unwrap_or_else(|| self.public_ranges.clone()),
        };
        let is_reachable = endpoint.is_public || endpoint.is_private;
        require(is_reachable, "Private and public endpoint access cannot both be false.")?;
        require(
            endpoint.public_ranges.len() <= 40,
            "publicAccessCidrs can hold at most 40 CIDRs.",
        )?;
        Ok(endpoint)
    }

    /// Without private access, nodes connect through the public endpoint and its allowed ranges.
    pub fn admits_nodes(&self) -> bool {
        self.is_private || self.public_ranges.contains(&Ipv4Net::default())
    }
}

#[derive(Deserialize)]
pub struct Subnet {
    pub id: String,
    pub vpc: String,
    pub vpc_cidr: Ipv4Net,
    pub vpc_has_dns: bool,
    pub zone: String,
    pub zone_id: String,
    pub free_addresses: u32,
    pub has_way_out: bool,
}

pub async fn subnets(account: &Account, ids: &[String]) -> Answer<Vec<Subnet>> {
    account.ask("subnets", json!({"ids": ids})).await
}

/// Where the control plane's network interfaces are.
#[derive(Clone)]
pub struct Placement {
    pub vpc: String,
    pub vpc_cidr: Ipv4Net,
    pub subnets: Vec<String>,
    pub security_groups: Vec<String>,
}

impl Placement {
    pub async fn check(
        account: &Account,
        cluster: &str,
        subnet_ids: Vec<String>,
        security_groups: Vec<String>,
    ) -> Answer<Self> {
        let subnets = subnets(account, &subnet_ids).await?;
        let zones: BTreeSet<&str> = subnets.iter().map(|subnet| subnet.zone.as_str()).collect();
        let (Some(first), 2..) = (subnets.first(), zones.len()) else {
            return Err(invalid("Subnets specified must be in at least two different AZs"));
        };
        for subnet in &subnets {
            require(subnet.vpc == first.vpc, "Subnets specified must belong to the same VPC")?;
            let message = format!("Subnet {} must have at least 6 free IP addresses.", subnet.id);
            require(subnet.free_addresses >= 6, message)?;
            if UNSUPPORTED_ZONE_IDS.contains(&subnet.zone_id.as_str()) {
                return Err(unsupported_zone(account, cluster, &subnet.zone).await?);
            }
        }
        require(security_groups.len() <= 5, "At most 5 security groups can be specified.")?;
        if !security_groups.is_empty() {
            let groups = json!({"ids": security_groups, "vpc": first.vpc});
            account.ask::<()>("check_security_groups", groups).await?;
        }
        let (vpc, vpc_cidr) = (first.vpc.clone(), first.vpc_cidr);
        Ok(Self { vpc, vpc_cidr, subnets: subnet_ids, security_groups })
    }
}

async fn unsupported_zone(account: &Account, cluster: &str, zone: &str) -> Answer<AwsError> {
    let mut zones = account.zones().await?;
    zones.retain(|_, id| !UNSUPPORTED_ZONE_IDS.contains(&id.as_str()));
    let message = format!(
        "Cannot create cluster '{cluster}' because EKS does not support creating control plane \
         instances in {zone}, the targeted availability zone. Retry cluster creation using control \
         plane subnets that span at least two of these availability zones: {}.",
        zones.into_keys().collect::<Vec<_>>().join(", ")
    );
    Ok(AwsError::new(400, "UnsupportedAvailabilityZoneException", message))
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ServiceNetworkInput {
    service_ipv4_cidr: Option<Ipv4Net>,
    ip_family: Option<String>,
    #[serde(default)]
    pub elastic_load_balancing: Value,
}

impl ServiceNetworkInput {
    pub fn range(&self, vpc: Ipv4Net) -> Answer<String> {
        if let Some(family) = self.ip_family.as_ref().filter(|family| *family != "ipv4") {
            return Err(AwsError::not_served(format!("the IP family {family}")));
        }
        let Some(range) = self.service_ipv4_cidr else {
            let is_in_ten = vpc.addr().octets()[0] == 10;
            return Ok(if is_in_ten { "172.20.0.0/16" } else { "10.100.0.0/16" }.to_owned());
        };
        let fits = (12..=24).contains(&range.prefix_len()) && range.addr().is_private();
        require(fits, "serviceIpv4Cidr must be a private range between /12 and /24.")?;
        let overlaps = range.contains(&vpc) || vpc.contains(&range);
        require(!overlaps, "serviceIpv4Cidr must not overlap with the CIDR of the VPC.")?;
        Ok(range.to_string())
    }
}

#[derive(Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct LoggingInput {
    #[serde(default)]
    cluster_logging: Vec<LogSetup>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct LogSetup {
    #[serde(default)]
    types: Vec<String>,
    enabled: bool,
}

/// The log types that are on.
#[derive(Clone, Default, PartialEq)]
pub struct Logging(BTreeSet<String>);

impl Logging {
    /// A type that the input does not name stays as it is.
    pub fn with(&self, input: &LoggingInput) -> Answer<Self> {
        let (mut enabled, mut named) = (self.0.clone(), BTreeSet::new());
        for setup in &input.cluster_logging {
            for kind in &setup.types {
                let is_valid = LOG_TYPES.contains(&kind.as_str()) && named.insert(kind);
                require(is_valid, format!("The log type {kind} is unknown or named twice."))?;
                if setup.enabled {
                    enabled.insert(kind.clone());
                } else {
                    enabled.remove(kind);
                }
            }
        }
        Ok(Self(enabled))
    }

    pub fn is_on(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn document(&self) -> Value {
        let (on, off): (Vec<_>, Vec<_>) =
            LOG_TYPES.into_iter().partition(|it| self.0.contains(*it));
        let setups: Vec<Value> = [(on, true), (off, false)]
            .into_iter()
            .filter(|(types, _)| !types.is_empty())
            .map(|(types, enabled)| json!({"types": types, "enabled": enabled}))
            .collect();
        json!({"clusterLogging": setups})
    }
}

/// Listed in the order in which a cluster may pass through them.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum AuthenticationMode {
    #[default]
    ConfigMap,
    ApiAndConfigMap,
    Api,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct UpgradePolicy {
    pub support_type: SupportType,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum SupportType {
    Standard,
    #[default]
    Extended,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ZonalShift {
    pub enabled: bool,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Encryption {
    #[serde(default)]
    resources: Vec<String>,
    provider: KeyProvider,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct KeyProvider {
    key_arn: String,
}

pub async fn check_encryption(account: &Account, configs: &[Encryption]) -> Answer<()> {
    require(configs.len() <= 1, "At most one encryption config can be specified.")?;
    for config in configs {
        let is_secrets = config.resources.iter().all(|resource| resource == "secrets");
        require(is_secrets, "The only resource that can be encrypted is secrets.")?;
        account.ask::<()>("check_key", json!({"arn": config.provider.key_arn})).await?;
    }
    Ok(())
}
