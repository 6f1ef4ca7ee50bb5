use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::RosaClient;
use super::fingerprints::has_seed;
use crate::engine::{
    Fault, Field, FieldChanges, Kind, KindInfo, Live, OperationId, Owner, Permissions,
};
use crate::providers::aws::secrets::{self, SECRETS_MANAGER};
use crate::providers::aws::{ClusterId, Tags};

/// A secret in the user's account that lets any machine manage the cluster. Its value is the
/// fingerprint key, and its tags record the OCM objects that cannot be tagged.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    pub name: String,
    pub tags: Tags,
}

impl Record {
    pub fn name_for(cluster_id: &ClusterId) -> String {
        cluster_id.secret_name()
    }
}

#[async_trait]
impl Kind for Record {
    type Client = RosaClient;

    const INFO: KindInfo = KindInfo {
        fixed: &["name"],
        fields: &[Field::harmless("tags")],
        permissions: secrets::PERMISSIONS,
        ..KindInfo::quick("cluster record", SECRETS_MANAGER)
    };

    async fn list(rosa_client: &RosaClient) -> Result<Vec<Live<Self>>, Fault> {
        let found =
            secrets::describe(&rosa_client.aws, &Self::name_for(&rosa_client.aws.cluster_id))
                .await?;
        Ok(Vec::from_iter(found.map(|live| {
            let name = live.id.clone();
            live.map(|labels| Self { name, tags: labels.managed })
        })))
    }

    fn chosen_id(&self) -> Option<String> {
        Some(self.name.clone())
    }

    async fn create(&self, rosa_client: &RosaClient, _token: &str) -> Result<String, Fault> {
        let description = "keelup's record of a cluster. Its value is the key of the fingerprints.";
        let key = rosa_client.fingerprints.to_store()?;
        secrets::create(&rosa_client.aws, &self.name, description, &key, &self.tags).await
    }

    async fn update(
        &self,
        rosa_client: &RosaClient,
        live: &Live<Self>,
        _changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        secrets::retag(&rosa_client.aws, &self.name, &live.spec.tags, &self.tags).await?;
        Ok(None)
    }

    async fn delete(rosa_client: &RosaClient, live: &Live<Self>) -> Result<(), Fault> {
        rosa_client.files.forget(|_| true);
        secrets::delete(&rosa_client.aws, &live.id).await
    }
}

/// The seed in a record from before passwords were stored. The key replaces it once nothing depends
/// on it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Seed {
    pub yields_passwords: bool,
}

#[async_trait]
impl Kind for Seed {
    type Client = RosaClient;
    const INFO: KindInfo = KindInfo {
        fields: &[Field::harmless("yields_passwords")],
        permissions: Permissions {
            update: &["secretsmanager:GetSecretValue", "secretsmanager:PutSecretValue"],
            ..Permissions::NONE
        },
        ..KindInfo::quick("password seed", SECRETS_MANAGER)
    };

    async fn list(_rosa_client: &RosaClient) -> Result<Vec<Live<Self>>, Fault> {
        Ok(Vec::new())
    }

    async fn get(rosa_client: &RosaClient, id: &str) -> Result<Option<Live<Self>>, Fault> {
        let record =
            secrets::describe(&rosa_client.aws, &Record::name_for(&rosa_client.aws.cluster_id))
                .await?;
        Ok(record
            .map(|it| Live::new(id, Owner::Cluster, Self { yields_passwords: has_seed(&it.spec) })))
    }

    fn chosen_id(&self) -> Option<String> {
        Some("seed".to_owned())
    }

    async fn update(
        &self,
        rosa_client: &RosaClient,
        _live: &Live<Self>,
        _changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        // After one write, the seed could still be asked for as the previous version.
        for _ in 0..2 {
            let key = rosa_client.fingerprints.to_store()?;
            secrets::put(&rosa_client.aws, &Record::name_for(&rosa_client.aws.cluster_id), &key)
                .await?;
        }
        Ok(None)
    }

    async fn delete(_rosa_client: &RosaClient, _live: &Live<Self>) -> Result<(), Fault> {
        Ok(())
    }
}
