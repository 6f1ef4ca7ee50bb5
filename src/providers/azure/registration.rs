use std::time::Duration;

use async_trait::async_trait;
use reqwest::Method;
use serde::{Deserialize, Serialize};

use super::client::RESOURCES_VERSION;
use super::{ARM, Azure, replies, same};
use crate::engine::{Fault, Kind, KindInfo, Live, Owner, Permissions};

/// A resource provider's registration. The whole subscription shares it, so it is never undone.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Registration {
    pub namespace: String,
}

impl Registration {
    pub async fn is_done(azure: &Azure, namespace: &str) -> Result<bool, Fault> {
        Ok(same(&state_of(azure, namespace).await?, "Registered"))
    }
}

async fn state_of(azure: &Azure, namespace: &str) -> Result<String, Fault> {
    match azure.get(&azure.path(&format!("/providers/{namespace}")), RESOURCES_VERSION).await? {
        Some(found) => Ok(replies::parse::<replies::Provider>(&found)?.registration_state),
        None => Ok("NotRegistered".to_owned()),
    }
}

#[async_trait]
impl Kind for Registration {
    type Client = Azure;

    const INFO: KindInfo = KindInfo {
        typical: Duration::from_secs(5),
        is_prerequisite: true,
        fixed: &["namespace"],
        permissions: Permissions {
            read: &["Microsoft.Resources/subscriptions/providers/read"],
            ..Permissions::NONE
        },
        ..KindInfo::quick("provider registration", ARM)
    };

    async fn list(_azure: &Azure) -> Result<Vec<Live<Self>>, Fault> {
        Ok(Vec::new())
    }

    async fn get(azure: &Azure, id: &str) -> Result<Option<Live<Self>>, Fault> {
        // It is usable once its own region has it, and can stay `Registering` for hours after that.
        let state = state_of(azure, id).await?;
        let is_begun = ["Registered", "Registering"].iter().any(|it| same(it, &state));
        Ok(is_begun.then(|| Live::new(id, Owner::Cluster, Self { namespace: id.to_owned() })))
    }

    fn chosen_id(&self) -> Option<String> {
        Some(self.namespace.clone())
    }

    async fn create(&self, azure: &Azure, _token: &str) -> Result<String, Fault> {
        let path = azure.path(&format!("/providers/{}/register", self.namespace));
        azure.write(Method::POST, (&path, RESOURCES_VERSION), None, None).await?;
        Ok(self.namespace.clone())
    }

    async fn delete(_azure: &Azure, _live: &Live<Self>) -> Result<(), Fault> {
        Ok(())
    }
}
