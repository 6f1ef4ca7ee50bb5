//! One AWS account in one region, and the moto lookups that the emulators need.

use std::collections::BTreeMap;

use base64::{Engine, engine::general_purpose::STANDARD};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio::sync::watch;

use super::{Arn, AwsError, Moto, arn::partition_of, request::Request, wire::Reply};
use crate::settings::Settings;

/// Headers that describe one hop, not the message.
const HOP_HEADERS: [&str; 4] = ["content-length", "date", "expect", "server"];

#[derive(Clone)]
pub struct Account {
    pub id: String,
    pub region: String,
    moto: Moto,
    settings: watch::Sender<Settings>,
}

/// A line of the inventory.
#[derive(Deserialize, Serialize)]
pub struct Item {
    #[serde(rename = "type")]
    pub kind: String,
    pub id: String,
    pub name: String,
    pub tags: BTreeMap<String, String>,
}

#[derive(Deserialize)]
pub struct Role {
    pub arn: Arn,
    /// Differs between two roles that had the same name one after the other.
    pub id: String,
    /// The names of the managed policies attached to it.
    policies: Vec<String>,
    /// The actions that its trust policy allows, by service.
    trusts: BTreeMap<String, Vec<String>>,
}

impl Role {
    pub fn trusts(&self, service: &str, action: &str) -> bool {
        let allowed = self.trusts.get(service).map_or(&[][..], Vec::as_slice);
        allowed.iter().any(|it| it == action || it == "sts:*")
    }

    pub fn has_policy(&self, name: &str) -> bool {
        self.policies.iter().any(|policy| policy == name)
    }
}

impl Account {
    pub fn new(moto: Moto, settings: watch::Sender<Settings>, region: &str) -> Self {
        let id = settings.borrow().account.clone();
        Self { id, region: region.to_owned(), moto, settings }
    }

    pub fn settings(&self) -> Settings {
        self.settings.borrow().clone()
    }

    /// Lets an emulator decrement the settings that count down.
    pub fn spend<T: Default>(&self, take: impl FnOnce(&mut Settings) -> T) -> T {
        let mut taken = T::default();
        self.settings.send_modify(|settings| taken = take(settings));
        taken
    }

    /// Decrements a countdown setting. Returns false if it was already 0.
    pub fn spend_one(&self, counter: impl FnOnce(&mut Settings) -> &mut u32) -> bool {
        self.spend(|settings| {
            let left = counter(settings);
            std::mem::replace(left, left.saturating_sub(1)) > 0
        })
    }

    pub fn quota(&self, code: &str) -> f64 {
        let settings = self.settings.borrow();
        settings.quotas.get(code).copied().unwrap_or(f64::INFINITY)
    }

    pub fn partition(&self) -> &'static str {
        partition_of(&self.region).0
    }

    pub fn arn(&self, service: &str, resource: &str) -> String {
        let (partition, region, account) = (self.partition(), &self.region, &self.id);
        format!("arn:{partition}:{service}:{region}:{account}:{resource}")
    }

    /// Calls one of the functions marked `@operation` in moto's host.
    pub async fn ask<T: DeserializeOwned>(
        &self,
        operation: &str,
        arguments: Value,
    ) -> Result<T, AwsError> {
        let settings = self.settings();
        let question = json!({
            "operation": operation,
            "arguments": arguments,
            "account": self.id,
            "region": self.region,
            "conditions": {
                "pace": settings.pace,
                "read_lag_ms": settings.read_lag_ms,
                "quotas": settings.quotas,
            },
        });
        let answer = self.moto.exchange(question.to_string()).await;
        serde_json::from_str(&answer.map_err(AwsError::internal)?).map_err(AwsError::internal)?
    }

    /// Forwards a client's request to moto.
    pub(super) async fn forward(&self, request: &Request) -> Result<Reply, AwsError> {
        #[derive(Deserialize)]
        struct Forwarded {
            status: u16,
            headers: Vec<(String, String)>,
            body: String,
        }
        let is_kept = |name: &str| !HOP_HEADERS.contains(&name.to_lowercase().as_str());
        let headers: Vec<(&str, &str)> = (request.head.headers.iter())
            .filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)))
            .filter(|(name, _)| is_kept(name))
            .collect();
        let arguments = json!({
            "action": request.iam_action(),
            "method": request.head.method.as_str(),
            "path": request.target(),
            "headers": headers,
            "body": STANDARD.encode(&request.body),
        });
        let mut reply: Forwarded = self.ask("forward", arguments).await?;
        reply.headers.retain(|(name, _)| is_kept(name));
        Ok(Reply { status: reply.status, headers: reply.headers, body: reply.body })
    }

    /// Zone ids by zone name.
    pub async fn zones(&self) -> Result<BTreeMap<String, String>, AwsError> {
        self.ask("zones", json!({})).await
    }

    pub async fn role_named(&self, name: &str) -> Result<Option<Role>, AwsError> {
        self.ask("role", json!({"name": name})).await
    }

    /// The role with exactly this ARN, path included, if other services can see it yet.
    pub async fn role(&self, arn: &Arn) -> Result<Option<Role>, AwsError> {
        let role = self.role_named(arn.name()).await?;
        Ok(role.filter(|role| role.arn == *arn))
    }

    /// The resources that exist in moto, in every account and region.
    pub async fn moto_inventory(&self) -> Result<Vec<Item>, AwsError> {
        if !self.moto.was_used() {
            return Ok(Vec::new());
        }
        self.ask("inventory", json!({})).await
    }

    /// Empties every account and region.
    pub async fn reset_moto(&self) -> Result<(), AwsError> {
        if !self.moto.was_used() {
            return Ok(());
        }
        self.ask("reset", json!({})).await
    }
}
