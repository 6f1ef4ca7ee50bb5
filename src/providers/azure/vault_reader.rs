//! The role assignment for reading a vault. Unlike the cluster's, it is deleted only with its
//! vault.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::{Azure, Role, RoleAssignment};
use crate::engine::{Fault, Kind, KindId, KindInfo, Live};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct VaultReader(pub RoleAssignment);

fn wrapped(live: Live<RoleAssignment>) -> Live<VaultReader> {
    live.map(VaultReader)
}

#[async_trait]
impl Kind for VaultReader {
    type Client = Azure;

    const INFO: KindInfo = KindInfo { id: KindId::new("key vault role"), ..RoleAssignment::INFO };

    async fn list(azure: &Azure) -> Result<Vec<Live<Self>>, Fault> {
        let all = RoleAssignment::around(azure, &azure.path("")).await?.into_iter();
        let is_own = |it: &Live<RoleAssignment>| {
            it.address().is_some()
                && it.spec.role == Role::KeyVaultSecretsUser
                && !it.spec.is_for_workload()
        };
        Ok(all.filter(is_own).map(wrapped).collect())
    }

    async fn get(azure: &Azure, id: &str) -> Result<Option<Live<Self>>, Fault> {
        Ok(RoleAssignment::get(azure, id).await?.map(wrapped))
    }

    fn chosen_id(&self) -> Option<String> {
        self.0.chosen_id()
    }

    fn managed_part(&self, found: Self) -> Self {
        Self(self.0.managed_part(found.0))
    }

    async fn create(&self, azure: &Azure, token: &str) -> Result<String, Fault> {
        self.0.create(azure, token).await
    }

    async fn delete(azure: &Azure, live: &Live<Self>) -> Result<(), Fault> {
        RoleAssignment::revoke(azure, &live.id).await
    }
}
