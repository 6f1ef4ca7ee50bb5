//! A cloud identity's annotations on a service account that keelup did not create for it.

use std::collections::BTreeMap;

use async_trait::async_trait;
use kube::api::{ListParams, Patch, PatchParams};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::ownership::annotation;
use super::resources::ObjectPath;
use super::risks::IDENTITY_ANNOTATIONS;
use super::types::SERVICE_ACCOUNT;
use super::{KUBERNETES, Kubernetes, id_of};
use crate::engine::{
    Address, Fault, Field, FieldChanges, Kind, KindInfo, Live, OperationId, Owner, Risk,
};
use crate::providers::risks::of_losing_identity;

/// A field manager of its own, so that applying nothing removes these fields and no others.
const MANAGER: &str = "keelup-identity";
/// As a label it finds the account. As an annotation it has the address.
const MARK: &str = "keelup/workload-identity";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct AccountAnnotations {
    /// The service account's id.
    pub account: String,
    pub annotations: BTreeMap<String, String>,
    pub address: String,
}

#[async_trait]
impl Kind for AccountAnnotations {
    type Client = Kubernetes;

    const INFO: KindInfo = KindInfo {
        fixed: &["account"],
        fields: &[Field::harmless("annotations"), Field::derived("address")],
        ..KindInfo::quick("service account annotation", KUBERNETES)
    };

    async fn list(cluster: &Kubernetes) -> Result<Vec<Live<Self>>, Fault> {
        let marked =
            cluster.list(&[SERVICE_ACCOUNT], None, &ListParams::default().labels(MARK)).await?;
        Ok(marked.iter().filter_map(describe).collect())
    }

    async fn get(cluster: &Kubernetes, id: &str) -> Result<Option<Live<Self>>, Fault> {
        Ok(cluster.read(id).await?.as_ref().and_then(describe))
    }

    fn chosen_id(&self) -> Option<String> {
        Some(self.account.clone())
    }

    async fn risks_of_deleting(_: &Kubernetes, live: &Live<Self>) -> Result<Vec<Risk>, Fault> {
        Ok(of_losing_identity(live))
    }

    async fn create(&self, cluster: &Kubernetes, _token: &str) -> Result<String, Fault> {
        let mut metadata = json!({ "labels": { MARK: "true" }, "annotations": self.annotations });
        metadata["annotations"][MARK] = self.address.as_str().into();
        apply(cluster, &self.account, metadata).await?;
        Ok(self.account.clone())
    }

    async fn update(
        &self,
        cluster: &Kubernetes,
        _live: &Live<Self>,
        _changes: &FieldChanges,
        token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        self.create(cluster, token).await.map(|_| None)
    }

    async fn delete(cluster: &Kubernetes, live: &Live<Self>) -> Result<(), Fault> {
        apply(cluster, &live.id, json!({})).await
    }
}

async fn apply(cluster: &Kubernetes, id: &str, mut metadata: Value) -> Result<(), Fault> {
    let path = ObjectPath::of(id)?;
    metadata["name"] = path.name.into();
    let manifest =
        json!({ "apiVersion": "v1", "kind": SERVICE_ACCOUNT.kind, "metadata": metadata });
    let (params, patch) = (PatchParams::apply(MANAGER).force(), Patch::Apply(&manifest));
    let apply = |client| async { path.api(client).await?.patch(path.name, &params, &patch).await };
    cluster.write(apply).await.map(drop)
}

/// None if the account has no cloud identity.
fn describe(account: &Value) -> Option<Live<AccountAnnotations>> {
    let with_value = |key: &str| Some((key.to_owned(), annotation(account, key)?.to_owned()));
    let annotations = BTreeMap::from_iter(IDENTITY_ANNOTATIONS.into_iter().filter_map(with_value));
    let address = annotation(account, MARK);
    if address.is_none() && annotations.is_empty() {
        return None;
    }
    let owner = address.map_or(Owner::Other, |it| Owner::Keelup(Address::new(it)));
    let address = address.unwrap_or_default().to_owned();
    let live = Live::new(
        id_of(account),
        owner,
        AccountAnnotations { account: id_of(account), annotations, address },
    );
    Some(live.managed_by(
        None,
        Some("it has another cloud identity; remove that annotation, or name another account"),
    ))
}
