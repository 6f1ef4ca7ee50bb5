use async_trait::async_trait;
use serde_json::{Map, Value};

use super::claim::Claim;
use super::document::{Document, clear_unset};
use super::htpasswd_user::{self, PROVIDER_TYPE, READS_PASSWORDS};
use super::part::{Collection, Edit, ItemRef};
use super::rosa_client::OwnCluster;
use super::{HtpasswdUser, OCM, risks, text};
use crate::engine::{Fault, KindInfo, Outputs, Risk};

/// For each provider type, the optional settings that are never compared.
const UNCOMPARED: [(&str, &[&str]); 4] = [
    ("github", &["ca"]),
    ("gitlab", &["ca"]),
    ("ldap", &["ca", "bind_password"]),
    ("open_id", &["ca"]),
];

/// The identity providers of OpenShift's built-in OAuth server.
pub struct IdentityProviders;

#[async_trait]
impl Collection for IdentityProviders {
    const INFO: KindInfo = KindInfo {
        fixed: &["name", "type"],
        fields: risks::sign_in::PROVIDER,
        permissions: READS_PASSWORDS,
        ..KindInfo::quick("identity provider", OCM)
    };
    const PATH: &str = "identity_providers";
    const KIND: &str = "IdentityProvider";

    fn is_served(cluster: &OwnCluster) -> bool {
        !cluster.has_external_auth()
    }

    fn key(item: &Value) -> Option<String> {
        text(item, "/name").map(str::to_owned)
    }

    fn outputs(item: &Value) -> Outputs {
        let has_own = UNCOMPARED.iter().any(|(block, _)| text(&item[block], "/ca").is_some());
        Outputs::from_iter(
            has_own.then(|| (risks::sign_in::HAS_AUTHORITY.to_owned(), "true".to_owned())),
        )
    }

    fn risk_of_deleting(_item: &Document) -> Option<Risk> {
        Some(Risk::interrupts("its users can no longer sign in"))
    }

    /// Patches in place, so that users can still sign in if OCM rejects the change.
    async fn change(edit: Edit<'_>) -> Result<(), Fault> {
        // An htpasswd provider cannot be updated. The engine creates it again, and its users'
        // identities survive that.
        if edit.wanted.body["type"] == PROVIDER_TYPE {
            return Self::remove(edit.item_ref, &edit.wanted.body).await;
        }
        let mut fields = edit.wanted.whole().as_object().cloned().unwrap_or_default();
        fields.remove("name");
        for (block, names) in UNCOMPARED {
            fields.entry(block).and_modify(|block| clear_unset(block, names));
        }
        edit.patch::<Self>(fields).await
    }

    /// Also removes its users' claims, which would otherwise match later users with the same names.
    async fn remove(ItemRef { rosa_client, path }: ItemRef<'_>, item: &Value) -> Result<(), Fault> {
        let users = match item["type"] == PROVIDER_TYPE {
            true => rosa_client.ocm.list(&format!("{path}/{}", htpasswd_user::PATH), &[]).await?,
            false => Vec::new(),
        };
        rosa_client.ocm.delete(path).await?;
        let claim_on = |user: &Value| {
            let id = HtpasswdUser::id_of(text(item, "/name")?, text(user, "/username")?);
            Some(Claim::property(htpasswd_user::PATH, &id))
        };
        let claims: Vec<String> = users.iter().filter_map(claim_on).collect();
        rosa_client
            .patch_cluster(Map::new(), |all| all.retain(|key, _| !claims.contains(key)))
            .await
    }
}
