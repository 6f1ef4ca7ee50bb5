//! The registry's IP rules for the cluster's egress addresses. A registry can outlive the cluster,
//! and Azure then gives those addresses to other customers.

use async_trait::async_trait;
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::types::{PublicIp, Registry};
use super::{ARM, Azure, ResourceType, items, text};
use crate::engine::{Fault, Kind, KindInfo, Live, Owner};

const RULES: &str = "/properties/networkRuleSet/ipRules";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RegistryEgress {
    registry: String,
    /// The registry's other rules, which are kept.
    others: Vec<Value>,
}

#[async_trait]
impl Kind for RegistryEgress {
    type Client = Azure;

    const INFO: KindInfo = KindInfo::quick("registry rule for the cluster", ARM);

    async fn list(azure: &Azure) -> Result<Vec<Live<Self>>, Fault> {
        let mut registries = Registry::API.list_own(azure).await?;
        registries.retain(|it| !items(it, RULES).is_empty());
        if registries.is_empty() {
            return Ok(Vec::new());
        }
        let addresses = PublicIp::API.list_own(azure).await?;
        let is_own = |rule: &Value| {
            addresses.iter().any(|it| it["properties"]["ipAddress"] == rule["value"])
        };
        let describe = |registry: &Value| {
            let (own, others): (Vec<_>, Vec<_>) =
                items(registry, RULES).iter().cloned().partition(is_own);
            let id = format!("{} in {}", text(own.first()?, "/value"), text(registry, "/name"));
            Some(Live::new(
                id,
                Owner::Cluster,
                Self { registry: text(registry, "/id").to_owned(), others },
            ))
        };
        Ok(registries.iter().filter_map(describe).collect())
    }

    async fn delete(azure: &Azure, live: &Live<Self>) -> Result<(), Fault> {
        let rules = json!({ "defaultAction": "Deny", "ipRules": live.spec.others });
        let patch = json!({ "properties": { "networkRuleSet": rules } });
        azure
            .write(Method::PATCH, (&live.spec.registry, Registry::API.version), Some(&patch), None)
            .await
            .map(drop)
    }
}
