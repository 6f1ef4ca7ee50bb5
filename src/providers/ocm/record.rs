use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::Tenancy;
use super::fingerprints::has_seed;
use crate::engine::{Changes, Fault, Field, Kind, KindInfo, Live, Owner, Permissions, Ticket};
use crate::providers::aws::secrets::{self, SECRETS_MANAGER};
use crate::providers::aws::{Tags, Tenant};

/// A secret in the user's account that lets any machine carry on with the cluster. Its value is the
/// key of the fingerprints, and its tags hold notes on what OCM gives no way to mark.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    pub name: String,
    pub tags: Tags,
}

impl Record {
    pub fn name_for(tenant: &Tenant) -> String {
        tenant.secret_name()
    }
}

#[async_trait]
impl Kind for Record {
    type Cloud = Tenancy;

    const INFO: KindInfo = KindInfo {
        fixed: &["name"],
        fields: &[Field::harmless("tags")],
        permissions: secrets::PERMISSIONS,
        ..KindInfo::quick("cluster record", SECRETS_MANAGER)
    };

    async fn list(tenancy: &Tenancy) -> Result<Vec<Live<Self>>, Fault> {
        let found = secrets::describe(&tenancy.aws, &Self::name_for(&tenancy.aws.tenant)).await?;
        Ok(Vec::from_iter(found.map(|Live { id, owner, health, spec, outputs }| Live {
            spec: Self { name: id.clone(), tags: spec.managed },
            id,
            owner,
            health,
            outputs,
        })))
    }

    fn chosen_id(&self) -> Option<String> {
        Some(self.name.clone())
    }

    async fn create(&self, tenancy: &Tenancy, _token: &str) -> Result<String, Fault> {
        let description = "keelup's record of a cluster. Its value is the key of the fingerprints.";
        let key = tenancy.fingerprints.to_store()?;
        secrets::create(&tenancy.aws, &self.name, description, &key, &self.tags).await
    }

    async fn update(
        &self,
        tenancy: &Tenancy,
        live: &Live<Self>,
        _changes: &Changes,
        _token: &str,
    ) -> Result<Option<Ticket>, Fault> {
        secrets::retag(&tenancy.aws, &self.name, &live.spec.tags, &self.tags).await?;
        Ok(None)
    }

    async fn delete(tenancy: &Tenancy, live: &Live<Self>) -> Result<(), Fault> {
        tenancy.files.forget(|_| true);
        secrets::delete(&tenancy.aws, &live.id).await
    }
}

/// The seed in a record from before passwords were stored. It makes way for the key once nothing
/// depends on it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Seed {
    pub yields_passwords: bool,
}

#[async_trait]
impl Kind for Seed {
    type Cloud = Tenancy;
    const INFO: KindInfo = KindInfo {
        fields: &[Field::harmless("yields_passwords")],
        permissions: Permissions {
            update: &["secretsmanager:GetSecretValue", "secretsmanager:PutSecretValue"],
            ..Permissions::NONE
        },
        ..KindInfo::quick("password seed", SECRETS_MANAGER)
    };

    async fn list(_tenancy: &Tenancy) -> Result<Vec<Live<Self>>, Fault> {
        Ok(Vec::new())
    }

    async fn get(tenancy: &Tenancy, id: &str) -> Result<Option<Live<Self>>, Fault> {
        let record =
            secrets::describe(&tenancy.aws, &Record::name_for(&tenancy.aws.tenant)).await?;
        Ok(record
            .map(|it| Live::new(id, Owner::Cluster, Self { yields_passwords: has_seed(&it.spec) })))
    }

    fn chosen_id(&self) -> Option<String> {
        Some("seed".to_owned())
    }

    async fn update(
        &self,
        tenancy: &Tenancy,
        _live: &Live<Self>,
        _changes: &Changes,
        _token: &str,
    ) -> Result<Option<Ticket>, Fault> {
        // After one write, the seed could still be asked for as the previous version.
        for _ in 0..2 {
            let key = tenancy.fingerprints.to_store()?;
            secrets::put(&tenancy.aws, &Record::name_for(&tenancy.aws.tenant), &key).await?;
        }
        Ok(None)
    }

    async fn delete(_tenancy: &Tenancy, _live: &Live<Self>) -> Result<(), Fault> {
        Ok(())
    }
}
