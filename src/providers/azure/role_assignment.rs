//! Role assignments. They cannot be tagged, so their description carries the ownership tag.

use std::sync::atomic::Ordering;

use async_trait::async_trait;
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{ARM, Azure, is_under, name_of, same, subscription_of, text};
use crate::engine::{Address, Fault, Field, Kind, KindInfo, Live, Owner, Permissions};
use crate::providers::risks::WORKLOADS;

pub(super) const VERSION: &str = "2022-04-01";
const COLLECTION: &str = "/providers/Microsoft.Authorization/roleAssignments";
pub(super) const DEFINITIONS: &str = "/providers/Microsoft.Authorization/roleDefinitions";

/// The built-in roles that keelup itself grants, and any other.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    AcrPull,
    DnsZoneContributor,
    KeyVaultSecretsUser,
    KubernetesClusterAdmin,
    NetworkContributor,
    PrivateDnsZoneContributor,
    Reader,
    /// By its id, in lower case.
    #[serde(untagged)]
    Other(String),
}

static ROLE_IDS: [(Role, &str); 7] = [
    (Role::AcrPull, "7f951dda-4ed3-4680-a7ca-43fe172d538d"),
    (Role::DnsZoneContributor, "befefa01-2a29-4197-83a8-272ff33ce314"),
    (Role::KeyVaultSecretsUser, "4633458b-17de-408a-b874-0445c86b69e6"),
    (Role::KubernetesClusterAdmin, "b1ff04bb-8a4e-4dc4-8eb5-8693973ce19b"),
    (Role::NetworkContributor, "4d97b98b-1d4f-4787-a291-c67834d212e7"),
    (Role::PrivateDnsZoneContributor, "b12aa53e-6015-4669-85d0-8515ebb3ae7f"),
    (Role::Reader, "acdd72a7-3385-48ef-bd42-f606fba81ae7"),
];

impl Role {
    pub(super) fn with_id(id: &str) -> Self {
        let known = ROLE_IDS.iter().find(|it| same(it.1, id));
        known.map_or_else(|| Self::Other(id.to_lowercase()), |it| it.0.clone())
    }

    fn id(&self) -> &str {
        match self {
            Self::Other(id) => id,
            known => ROLE_IDS.iter().find(|it| it.0 == *known).map_or("", |it| it.1),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RoleAssignment {
    pub scope: String,
    pub role: Role,
    pub principal: String,
    /// Spares Azure a look-up that fails for a newly created identity.
    pub principal_type: String,
    pub address: String,
}

impl RoleAssignment {
    pub(super) fn is_for_workload(&self) -> bool {
        Address::new(self.address.as_str()).group() == WORKLOADS
    }

    /// The same for the same grant, on any machine.
    fn id(&self) -> String {
        let grant = format!("{} {} {}", self.scope, self.role.id(), self.principal).to_lowercase();
        let mut bytes = [0; 16];
        bytes.copy_from_slice(&Sha256::digest(grant)[..16]);
        format!(
            "{}{COLLECTION}/{}",
            self.scope,
            uuid::Builder::from_custom_bytes(bytes).into_uuid()
        )
    }

    /// An assignment that someone else created is used as it is, and outlives the cluster.
    fn describe(azure: &Azure, found: &Value) -> Live<Self> {
        let role_id = name_of(text(found, "/properties/roleDefinitionId"));
        let address =
            text(found, "/properties/description").strip_prefix(&description_prefix(azure));
        let spec = Self {
            scope: text(found, "/properties/scope").to_owned(),
            role: Role::with_id(role_id),
            principal: text(found, "/properties/principalId").to_owned(),
            principal_type: text(found, "/properties/principalType").to_owned(),
            address: address.unwrap_or_default().to_owned(),
        };
        let owner = address.map_or(Owner::Cluster, |it| Owner::Keelup(Address::new(it)));
        Live::new(spec.id(), owner, spec)
    }

    pub(super) async fn revoke(azure: &Azure, id: &str) -> Result<(), Fault> {
        azure.write(Method::DELETE, (id, VERSION), None, None).await.map(drop)
    }

    pub(super) async fn around(azure: &Azure, scope: &str) -> Result<Vec<Live<Self>>, Fault> {
        let all = azure.list(&format!("{scope}{COLLECTION}"), VERSION).await?;
        Ok(all.iter().map(|it| Self::describe(azure, it)).collect())
    }
}

fn description_prefix(azure: &Azure) -> String {
    format!("keelup {} {} ", azure.subscription, azure.cluster_id.owner_tag())
}

#[async_trait]
impl Kind for RoleAssignment {
    type Client = Azure;

    const INFO: KindInfo = KindInfo {
        fixed: &["scope", "role", "principal"],
        fields: &[Field::derived("address"), Field::derived("principal_type")],
        permissions: Permissions {
            read: &["Microsoft.Authorization/roleAssignments/read"],
            create: &["Microsoft.Authorization/roleAssignments/write"],
            update: &[],
            delete: &["Microsoft.Authorization/roleAssignments/delete"],
        },
        ..KindInfo::quick("role assignment", ARM)
    };

    async fn list(azure: &Azure) -> Result<Vec<Live<Self>>, Fault> {
        let subscription = azure.path("");
        let mut all = Self::around(azure, &subscription).await?;
        for scope in azure.external_scopes.iter().filter(|it| !is_under(it, &subscription)) {
            all.extend(Self::around(azure, scope).await?);
        }
        all.retain(|live| live.address().is_some() && !live.spec.is_for_workload());
        all.retain(|live| live.spec.role != Role::KeyVaultSecretsUser);
        Ok(all)
    }

    async fn get(azure: &Azure, id: &str) -> Result<Option<Live<Self>>, Fault> {
        let scope = id.split(COLLECTION).next().unwrap_or_default();
        Ok(Self::around(azure, scope).await?.into_iter().find(|live| same(&live.id, id)))
    }

    fn chosen_id(&self) -> Option<String> {
        // The principal is hashed, which would hide that it is still only a reference.
        let is_known = uuid::Uuid::try_parse(&self.principal).is_ok();
        is_known.then(|| self.id())
    }

    fn managed_part(&self, found: Self) -> Self {
        let spelt = |found: String, wanted: &String| {
            if same(&found, wanted) { wanted.clone() } else { found }
        };
        Self {
            scope: spelt(found.scope, &self.scope),
            role: found.role,
            principal: spelt(found.principal, &self.principal),
            ..self.clone()
        }
    }

    async fn create(&self, azure: &Azure, _token: &str) -> Result<String, Fault> {
        let definitions = format!("{}{DEFINITIONS}", subscription_of(&self.scope));
        let body = json!({ "properties": {
            "roleDefinitionId": format!("{definitions}/{}", self.role.id()),
            "principalId": self.principal,
            "principalType": self.principal_type,
            "description": description_prefix(azure) + &self.address,
        }});
        let id = self.id();
        azure.write(Method::PUT, (&id, VERSION), Some(&body), None).await?;
        let is_access = self.role == Role::KubernetesClusterAdmin && !self.is_for_workload();
        azure.has_granted_access.fetch_or(is_access, Ordering::Relaxed);
        Ok(id)
    }

    async fn delete(azure: &Azure, live: &Live<Self>) -> Result<(), Fault> {
        Self::revoke(azure, &live.id).await
    }
}
