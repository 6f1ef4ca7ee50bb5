//! A PostgreSQL server's databases. They cannot be tagged, so a tag on the server names those that
//! keelup created. Any other is used as it is, and is deleted only with its server.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::ownership::tag;
use super::types::{Server, ServerDatabase};
use super::{Arm, Azure, ResourceType, name_of, text};
use crate::engine::{Address, Fault, FieldChanges, Kind, KindInfo, Live, OperationId, Owner, Risk};

pub const DATABASES_TAG: &str = "keelup-databases";

type Resource = Arm<ServerDatabase>;

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub struct Database(Resource);

impl Database {
    pub fn new(server_id: &str, name: &str) -> Self {
        let encoding = json!({ "properties": { "charset": "UTF8", "collation": "en_US.utf8" } });
        Self(Arm::new(id_in(server_id, name), Value::Null).created_with(encoding))
    }

    pub fn address(server_address: &str, name: &str) -> String {
        format!("{server_address}.database.{name}")
    }

    /// The names in a server's [`DATABASES_TAG`]. Some may have been deleted since.
    pub fn noted_on(server: &Value) -> Vec<&str> {
        tag(&server["tags"], DATABASES_TAG).unwrap_or_default().split_whitespace().collect()
    }

    /// The names of all that a server has, whoever created them.
    pub async fn names_on(azure: &Azure, server_id: &str) -> Result<Vec<String>, Fault> {
        let path = format!("{server_id}/databases");
        let all = azure.list(&path, ServerDatabase::API.version).await?;
        Ok(all.iter().map(|it| text(it, "/name").to_owned()).collect())
    }
}

fn id_in(server_id: &str, name: &str) -> String {
    format!("{server_id}/databases/{name}")
}

#[async_trait]
impl Kind for Database {
    type Client = Azure;

    const INFO: KindInfo = ServerDatabase::INFO;

    async fn list(azure: &Azure) -> Result<Vec<Live<Self>>, Fault> {
        let mut all = Vec::new();
        for server in Server::API.list(azure).await? {
            let Some(address) = Server::API.address(azure, &server) else { continue };
            for name in Self::noted_on(&server) {
                let found = Self::get(azure, &id_in(text(&server, "/id"), name)).await?;
                // Unlike Azure's other names, these differ by letter case.
                let Some(mut live) = found.filter(|it| name_of(&it.id) == name) else { continue };
                live.owner = Owner::Keelup(Address::new(Self::address(address.as_str(), name)));
                all.push(live);
            }
        }
        Ok(all)
    }

    async fn get(azure: &Azure, id: &str) -> Result<Option<Live<Self>>, Fault> {
        let Some(mut live) = Resource::get(azure, id).await? else { return Ok(None) };
        live.owner = Owner::Cluster;
        Ok(Some(live.map(Self)))
    }

    fn chosen_id(&self) -> Option<String> {
        self.0.chosen_id()
    }

    fn managed_part(&self, found: Self) -> Self {
        Self(self.0.managed_part(found.0))
    }

    async fn risks_of_deleting(_azure: &Azure, _live: &Live<Self>) -> Result<Vec<Risk>, Fault> {
        Ok(vec![Risk::loses_data("the database is dropped, with all its tables")])
    }

    async fn create(&self, azure: &Azure, token: &str) -> Result<String, Fault> {
        self.0.create(azure, token).await
    }

    /// Nothing can differ, except that its creation was cancelled.
    async fn update(
        &self,
        azure: &Azure,
        _live: &Live<Self>,
        _changes: &FieldChanges,
        token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        self.create(azure, token).await.map(|_| None)
    }

    async fn data_at_risk(_azure: &Azure, _live: &Live<Self>) -> Result<Option<String>, Fault> {
        Ok(Some("tables".to_owned()))
    }

    async fn delete(azure: &Azure, live: &Live<Self>) -> Result<(), Fault> {
        let resource = Resource::new(&live.id, Value::Null);
        Resource::delete(azure, &Live::new(&live.id, live.owner.clone(), resource)).await
    }
}
