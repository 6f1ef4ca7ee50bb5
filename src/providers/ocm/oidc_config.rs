//! What must exist before the cluster: its OIDC configuration and its base domain.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::unnamed::{FoundItem, UnnamedCollection};
use super::{OCM, RosaClient, discovery, text};
use crate::engine::{
    Address, Fault, Field, FieldChanges, Handle, Kind, KindInfo, Live, OperationId, Owner, Repeat,
};

const CONFIGS: UnnamedCollection = UnnamedCollection {
    subject: "oidc-config",
    path: "/oidc_configs",
    created: "/creation_timestamp",
    is_candidate: |config| config["reusable"] != false,
    used_as: "/aws/sts/oidc_config/id",
};

const DOMAINS: UnnamedCollection = UnnamedCollection {
    subject: "base-domain",
    path: "/dns_domains",
    created: "/reserved_at_timestamp",
    is_candidate: |domain| domain["user_defined"] == true && domain["cluster_arch"] == "hcp",
    used_as: "/dns/base_domain",
};

/// The issuer of the cluster's service account tokens.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct OidcConfig {
    pub managed: bool,
    pub issuer_url: Option<String>,
    pub secret_arn: Option<String>,
    pub installer_role_arn: Option<String>,
    /// Whether the cluster's record has its id.
    pub noted: bool,
}

impl OidcConfig {
    pub const ADDRESS: &str = "oidc.config";

    /// The issuer of any configuration, without its scheme.
    pub async fn issuer_of(rosa_client: &RosaClient, id: &str) -> Result<Option<String>, Fault> {
        Ok(rosa_client.ocm.get(&CONFIGS.path_of(id), &[]).await?.as_ref().and_then(issuer))
    }
}

fn issuer(config: &Value) -> Option<String> {
    Some(text(config, "/issuer_url")?.trim_start_matches("https://").to_owned())
}

impl Handle<OidcConfig> {
    /// Without its scheme.
    pub fn issuer(&self) -> String {
        self.output("issuer")
    }

    pub fn thumbprint(&self) -> String {
        self.output("thumbprint")
    }
}

#[async_trait]
impl Kind for OidcConfig {
    type Client = RosaClient;

    const INFO: KindInfo = KindInfo {
        repeat: Repeat::Duplicates,
        fixed: &["managed", "issuer_url", "secret_arn"],
        fields: &[Field::derived("installer_role_arn"), Field::harmless("noted")],
        ..KindInfo::quick("OIDC configuration", OCM)
    };

    async fn list(rosa_client: &RosaClient) -> Result<Vec<Live<Self>>, Fault> {
        let Some(FoundItem { id, item, is_noted }) = CONFIGS.find(rosa_client).await? else {
            return Ok(Vec::new());
        };
        // A deleted issuer has no thumbprint, but its configuration must still be found.
        let thumbprint = discovery::thumbprint(rosa_client, &id).await.ok();
        let managed = item["managed"] == true;
        let own = |pointer| text(&item, pointer).filter(|_| !managed).map(str::to_owned);
        let spec = Self {
            managed,
            issuer_url: own("/issuer_url"),
            secret_arn: own("/secret_arn"),
            installer_role_arn: None,
            noted: is_noted,
        };
        let live = Live::new(id, Owner::Keelup(Address::new(Self::ADDRESS)), spec);
        Ok(vec![live.with_output("issuer", issuer(&item)).with_output("thumbprint", thumbprint)])
    }

    /// The installer role serves only to read the key when the configuration is registered.
    fn managed_part(&self, found: Self) -> Self {
        Self { installer_role_arn: self.installer_role_arn.clone(), ..found }
    }

    async fn create(&self, rosa_client: &RosaClient, _token: &str) -> Result<String, Fault> {
        let mut body = json!(self);
        if let Some(fields) = body.as_object_mut() {
            fields.retain(|name, value| name != "noted" && !value.is_null());
        }
        CONFIGS.create(rosa_client, &body).await
    }

    async fn update(
        &self,
        rosa_client: &RosaClient,
        live: &Live<Self>,
        _changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        CONFIGS.note_id(rosa_client, &live.id).await.map(|()| None)
    }

    async fn delete(rosa_client: &RosaClient, live: &Live<Self>) -> Result<(), Fault> {
        rosa_client.ocm.delete(&CONFIGS.path_of(&live.id)).await
    }
}

/// A domain under openshiftapps.com, which OCM chooses. It is its own id.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct BaseDomain {
    /// Whether the cluster's record has its id.
    pub noted: bool,
}

impl BaseDomain {
    pub const ADDRESS: &str = "cluster.base-domain";

    pub async fn exists(rosa_client: &RosaClient, domain: &str) -> Result<bool, Fault> {
        Ok(rosa_client.ocm.get(&DOMAINS.path_of(domain), &[]).await?.is_some())
    }
}

#[async_trait]
impl Kind for BaseDomain {
    type Client = RosaClient;

    const INFO: KindInfo = KindInfo {
        repeat: Repeat::Duplicates,
        fields: &[Field::harmless("noted")],
        ..KindInfo::quick("base domain", OCM)
    };

    async fn list(rosa_client: &RosaClient) -> Result<Vec<Live<Self>>, Fault> {
        Ok(Vec::from_iter(DOMAINS.find(rosa_client).await?.map(|found| {
            Live::new(
                found.id,
                Owner::Keelup(Address::new(Self::ADDRESS)),
                Self { noted: found.is_noted },
            )
        })))
    }

    async fn create(&self, rosa_client: &RosaClient, _token: &str) -> Result<String, Fault> {
        DOMAINS.create(rosa_client, &json!({ "kind": "DNSDomain", "cluster_arch": "hcp" })).await
    }

    async fn update(
        &self,
        rosa_client: &RosaClient,
        live: &Live<Self>,
        _changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        DOMAINS.note_id(rosa_client, &live.id).await.map(|()| None)
    }

    async fn delete(rosa_client: &RosaClient, live: &Live<Self>) -> Result<(), Fault> {
        rosa_client.ocm.delete(&DOMAINS.path_of(&live.id)).await
    }
}
