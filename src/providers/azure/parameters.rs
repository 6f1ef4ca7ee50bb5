use std::collections::BTreeMap;
use std::time::Duration;

use async_trait::async_trait;
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::operations::{Progress, Subject};
use super::ownership::tag;
use super::types::{SERVER_SETTINGS, Server};
use super::{ARM, Azure, ResourceType, same, text};
use crate::engine::{
    Fault, FaultClass, Field, FieldChanges, Health, Kind, KindInfo, Live, OperationId, Owner,
    Permissions, Risk, Transition,
};

/// On a server, a digest of the parameters with which its creation was approved.
pub const FIRST_PARAMETERS_TAG: &str = "keelup-first-parameters";
const TLS: &str = "require_secure_transport";
const COLLECTION: &str = "/configurations";
const PENDING: &str = " (after a restart)";
const WRITE: &[&str] = &[
    "Microsoft.DBforPostgreSQL/flexibleServers/configurations/write",
    "Microsoft.DBforPostgreSQL/flexibleServers/restart/action",
];

/// Some of a PostgreSQL server's parameters. They always exist, so they are only ever changed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Parameters {
    pub server: String,
    pub values: BTreeMap<String, String>,
}

impl Parameters {
    pub fn digest(values: &BTreeMap<String, String>) -> String {
        digest(&json!(values))
    }
}

fn digest(values: &Value) -> String {
    hex::encode(&Sha256::digest(values.to_string())[..6])
}

/// The most serious risk. Parameters that an interrupted run had yet to set on a new server carry
/// none.
fn risk(it: &Transition) -> Option<Risk> {
    let is_among = |list: &str, name: &str| {
        it.outputs.get(list).is_some_and(|names| names.split(' ').any(|it| it == name))
    };
    let is_as_made = it.outputs.get("first") == Some(&digest(it.new));
    let differing = it.new.as_object()?.iter().filter(|(name, value)| it.old[name] != **value);
    let changed: Vec<&str> = (differing.map(|(name, _)| name.as_str()))
        .filter(|name| !is_as_made || is_among("settled", name))
        .collect();
    if changed.contains(&TLS) && it.new[TLS] == "off" {
        return Some(Risk::exposes("the server accepts unencrypted connections"));
    }
    let name = changed.into_iter().find(|name| is_among("static", name))?;
    Some(Risk::interrupts(format!("the database restarts for {name}")))
}

#[async_trait]
impl Kind for Parameters {
    type Client = Azure;

    const INFO: KindInfo = KindInfo {
        typical: Duration::from_secs(30),
        exclusive: SERVER_SETTINGS,
        fields: &[Field::derived("server"), Field::judged("values", risk)],
        permissions: Permissions {
            read: &["Microsoft.DBforPostgreSQL/flexibleServers/configurations/read"],
            create: WRITE,
            update: WRITE,
            delete: &[],
        },
        ..KindInfo::quick("PostgreSQL parameters", ARM)
    };

    async fn list(_azure: &Azure) -> Result<Vec<Live<Self>>, Fault> {
        Ok(Vec::new())
    }

    async fn get(azure: &Azure, id: &str) -> Result<Option<Live<Self>>, Fault> {
        let server = id.trim_end_matches(COLLECTION).to_owned();
        // A server that is restarting may refuse to list them.
        if let Progress::Running(_) = azure.progress(id).await? {
            let live = Live::new(id, Owner::Cluster, Self { server, values: BTreeMap::new() });
            return Ok(Some(
                live.with_health(Health::Busy("the server is applying a change".to_owned())),
            ));
        }
        let entry = |it: &Value| {
            let pending =
                if it["properties"]["isConfigPendingRestart"] == true { PENDING } else { "" };
            (
                text(it, "/name").to_lowercase(),
                format!("{}{pending}", text(it, "/properties/value")),
            )
        };
        let version = Server::API.version;
        let (all, host) = tokio::try_join!(azure.list(id, version), azure.get(&server, version))?;
        let names = |contents: fn(&Value) -> bool| {
            let chosen = all.iter().filter(|it| contents(&it["properties"]));
            Some(Vec::from_iter(chosen.map(|it| text(it, "/name").to_lowercase())).join(" "))
        };
        let is_settled =
            |it: &Value| it["source"] == "user-override" && it["isConfigPendingRestart"] != true;
        let first = host.as_ref().and_then(|it| tag(&it["tags"], FIRST_PARAMETERS_TAG));
        let live =
            Live::new(id, Owner::Cluster, Self { server, values: all.iter().map(entry).collect() })
                .with_output("static", names(|it| it["isDynamicConfig"] != true))
                .with_output("settled", names(is_settled))
                .with_output("first", first);
        Ok((!all.is_empty()).then_some(live))
    }

    fn chosen_id(&self) -> Option<String> {
        Some(format!("{}{COLLECTION}", self.server))
    }

    fn managed_part(&self, found: Self) -> Self {
        let entry = |(name, wanted): (&String, &String)| {
            let value = found.values.get(name)?;
            Some((name.clone(), if same(value, wanted) { wanted } else { value }.clone()))
        };
        Self { server: self.server.clone(), values: self.values.iter().filter_map(entry).collect() }
    }

    async fn create(&self, _azure: &Azure, _token: &str) -> Result<String, Fault> {
        Err(Fault::new(
            FaultClass::NotYet(Duration::from_mins(5)),
            "the server lists no parameters yet",
        ))
    }

    /// Sets the next parameter. Once all are set, only a restart can be missing.
    async fn update(
        &self,
        azure: &Azure,
        live: &Live<Self>,
        _changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        let is_set = |name: &str, wanted: &str| {
            live.spec.values.get(name).is_some_and(|it| same(it.trim_end_matches(PENDING), wanted))
        };
        let (method, path, body) =
            match self.values.iter().find(|(name, value)| !is_set(name, value)) {
                Some((name, value)) => {
                    let body =
                        json!({ "properties": { "value": value, "source": "user-override" } });
                    (Method::PUT, format!("{}/{name}", live.id), Some(body))
                }
                None => (Method::POST, format!("{}/restart", self.server), None),
            };
        let response =
            azure.write(method, (&path, Server::API.version), body.as_ref(), None).await?;
        let subject = Subject {
            id: live.id.clone(),
            kind: Self::INFO.id.to_string(),
            address: None,
            deletes: false,
        };
        azure.operations.note(subject, &response);
        Ok(None)
    }

    async fn delete(_azure: &Azure, _live: &Live<Self>) -> Result<(), Fault> {
        Ok(())
    }
}
