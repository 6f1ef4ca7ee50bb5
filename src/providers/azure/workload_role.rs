//! The role assignments of the user's workloads, which may be on any scope.
//!
//! Azure lists assignments by subscription. So a scope in another one is noted in a tag on the
//! identity, which is written before the assignment and deleted after it.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ownership::MAX_TAG_LENGTH;
use super::types::Identity;
use super::{Azure, ClusterId, ResourceType, RoleAssignment, group_of, text};
use crate::engine::{Address, Fault, Kind, KindId, KindInfo, Live, Permissions, Risk};
use crate::providers::risks::of_losing_identity;

const SCOPE_TAG_PREFIX: &str = "keelup-scope-";

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct WorkloadRole(pub RoleAssignment);

impl WorkloadRole {
    /// The key and the value of the tag that notes a scope in another subscription.
    pub fn note_of(cluster_id: &ClusterId, scope: &str) -> (String, String) {
        // A group's list includes the assignments on everything in it.
        let noted = if scope.len() > MAX_TAG_LENGTH { group_of(scope) } else { scope };
        let noted = noted.to_lowercase();
        (format!("{SCOPE_TAG_PREFIX}{}", cluster_id.digest(&noted)), noted)
    }
}

async fn on_noted_scopes(
    azure: &Azure,
    identity: &Value,
) -> Result<Vec<Live<RoleAssignment>>, Fault> {
    let mut all = Vec::new();
    for (key, value) in identity["tags"].as_object().cloned().unwrap_or_default() {
        let Some(scope) = value.as_str().filter(|_| key.starts_with(SCOPE_TAG_PREFIX)) else {
            continue;
        };
        let advise = |fault: Fault| {
            let name = text(identity, "/name");
            fault.advise(format!(
                "get access to {scope}, or if {name} has no role there, remove its tag {key}"
            ))
        };
        all.extend(RoleAssignment::around(azure, scope).await.map_err(advise)?);
    }
    Ok(all)
}

#[async_trait]
impl Kind for WorkloadRole {
    type Client = Azure;

    const INFO: KindInfo = KindInfo {
        id: KindId::new("workload role"),
        // They are needed on each assignment's own scope, and are checked there.
        permissions: Permissions::NONE,
        ..RoleAssignment::INFO
    };

    async fn list(azure: &Azure) -> Result<Vec<Live<Self>>, Fault> {
        let mut all = RoleAssignment::around(azure, &azure.path("")).await?;
        for identity in Identity::API.list_own(azure).await? {
            all.extend(on_noted_scopes(azure, &identity).await?);
        }
        all.retain(|live| live.spec.is_for_workload());
        all.sort_by_key(|live| live.id.to_lowercase());
        all.dedup_by_key(|live| live.id.to_lowercase());
        Ok(all.into_iter().map(|live| live.map(Self)).collect())
    }

    async fn get(azure: &Azure, id: &str) -> Result<Option<Live<Self>>, Fault> {
        Ok(RoleAssignment::get(azure, id).await?.map(|live| live.map(Self)))
    }

    fn chosen_id(&self) -> Option<String> {
        self.0.chosen_id()
    }

    fn managed_part(&self, found: Self) -> Self {
        Self(self.0.managed_part(found.0))
    }

    async fn risks_of_deleting(_azure: &Azure, live: &Live<Self>) -> Result<Vec<Risk>, Fault> {
        Ok(of_losing_identity(live))
    }

    fn depends_on(live: &Live<Self>, other: &Address) -> bool {
        let group = other.as_str().strip_suffix(".identity");
        group.is_some_and(|group| live.spec.0.address.starts_with(&format!("{group}.role.")))
    }

    async fn create(&self, azure: &Azure, token: &str) -> Result<String, Fault> {
        self.0.create(azure, token).await
    }

    async fn delete(azure: &Azure, live: &Live<Self>) -> Result<(), Fault> {
        RoleAssignment::revoke(azure, &live.id).await
    }
}
