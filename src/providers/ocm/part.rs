//! The generic kind for every item in one of the cluster's OCM collections.
//!
//! A part is keelup's if the cluster's properties claim it. The claim is written before the part is
//! created, so that no run ever finds one of keelup's parts unclaimed.

use std::marker::PhantomData;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::claim::Claim;
use super::client::{Query, segment};
use super::document::{Document, ResolvedDocument};
use super::rosa_client::{OwnCluster, before_write};
use super::{RosaClient, text};
use crate::engine::{
    Address, Connections, Fault, FieldChanges, Health, Kind, KindInfo, Live, OperationId, Outputs,
    Owner, Risk, recently,
};

/// The behaviour of one collection. Each method defaults to the most common case.
#[async_trait]
pub trait Collection: Send + Sync + Sized + 'static {
    const INFO: KindInfo;
    /// Below the cluster's own path.
    const PATH: &str;
    /// The `kind` of its items.
    const KIND: &str;
    const QUERY: Query<'static> = &[];
    /// The fields that Red Hat's own clients put in every change, whether they differ or not.
    const ALWAYS_SENT: &[&str] = &[];

    /// Whether other parts refer to it by its key.
    const IS_NAMED_BY_OTHERS: bool = false;

    /// Whether a cluster has this collection at all.
    fn is_served(_cluster: &OwnCluster) -> bool {
        true
    }

    /// The key that identifies an item, both before and after it is created.
    fn key(item: &Value) -> Option<String> {
        text(item, "/id").map(str::to_owned)
    }

    /// Whether an item that nobody has claimed may be managed, though never pruned.
    fn is_adoptable(_key: &str) -> bool {
        false
    }

    /// Adds the details that the list omits, and normalises the item to the document format.
    async fn examine(_item: ItemRef<'_>, _found: &mut Value) -> Result<Health, Fault> {
        Ok(Health::Ready)
    }

    /// The values needed to assess a change's risk, beyond the compared fields.
    fn outputs(_item: &Value) -> Outputs {
        Outputs::new()
    }

    fn risk_of_adding() -> Option<Risk> {
        None
    }

    fn risk_of_deleting(_item: &Document) -> Option<Risk> {
        None
    }

    /// What a claim says besides the address. It is read back as the fingerprint.
    fn claim_detail(document: &Document) -> Option<String> {
        document.secrets_fingerprint.clone()
    }

    /// Makes `found` agree with `wanted` wherever a difference is to be left as it is.
    fn overlook(_wanted: &Document, _found: &mut Document) {}

    /// See [`Kind::deletion_blocker`].
    async fn deletion_blocker(_clouds: &Connections, _key: &str) -> Option<String> {
        None
    }

    /// See [`Kind::succeeding`].
    fn succeed(_new: &mut Part<Self>, _old: &[Live<Part<Self>>]) {}

    /// Converts a document to the format of a create request.
    fn for_wire(_cluster: &Value, _body: &mut Value) {}

    async fn change(edit: Edit<'_>) -> Result<(), Fault> {
        edit.patch::<Self>(edit.changed()).await
    }

    async fn remove(item_ref: ItemRef<'_>, _item: &Value) -> Result<(), Fault> {
        item_ref.rosa_client.ocm.delete(item_ref.path).await
    }
}

/// The API path of one item, and the client to reach it with.
#[derive(Clone, Copy)]
pub struct ItemRef<'a> {
    pub(super) rosa_client: &'a RosaClient,
    pub(super) path: &'a str,
}

pub struct Edit<'a> {
    pub(super) item_ref: ItemRef<'a>,
    pub(super) wanted: &'a ResolvedDocument,
    pub(super) changes: &'a FieldChanges,
}

impl Edit<'_> {
    pub(super) fn changed(&self) -> Map<String, Value> {
        self.wanted.changed(self.changes)
    }

    pub(super) async fn patch<C: Collection>(
        &self,
        mut fields: Map<String, Value>,
    ) -> Result<(), Fault> {
        for name in C::ALWAYS_SENT.iter().filter(|name| !self.wanted.body[**name].is_null()) {
            fields.entry(*name).or_insert_with(|| self.wanted.body[*name].clone());
        }
        fields.insert("kind".to_owned(), C::KIND.into());
        self.item_ref.rosa_client.ocm.patch(self.item_ref.path, &fields.into()).await
    }
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Part<C> {
    #[serde(flatten)]
    pub document: Document,
    /// The address in its claim. Empty if it has none.
    pub(super) claimed_as: String,
    /// The keys of the unclaimed items that it replaces. They are claimed along with it, so that a
    /// later run still knows to delete them. Never compared.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) succeeds: Vec<String>,
    #[serde(skip)]
    collection: PhantomData<C>,
}

impl<C: Collection> Part<C> {
    pub fn new(address: &str, document: Document) -> Self {
        Self {
            document,
            claimed_as: address.to_owned(),
            succeeds: Vec::new(),
            collection: PhantomData,
        }
    }

    fn write_claim(&self, properties: &mut Map<String, Value>, key: &str) {
        let (address, fingerprint) = (self.claimed_as.clone(), C::claim_detail(&self.document));
        let claim = Claim::Held { address, fingerprint };
        properties.insert(Claim::property(C::PATH, key), claim.to_string().into());
    }

    async fn find(rosa_client: &RosaClient, only: Option<&str>) -> Result<Vec<Live<Self>>, Fault> {
        let cluster = recently(rosa_client.installed_cluster()).await?.filter(C::is_served);
        let Some(cluster) = cluster else { return Ok(Vec::new()) };
        let mut parts = Vec::new();
        for item in rosa_client.ocm.list(&format!("{}/{}", cluster.path, C::PATH), C::QUERY).await?
        {
            if let Some(key) = C::key(&item).filter(|key| only.is_none_or(|only| key == only)) {
                parts.push(Self::describe(rosa_client, &cluster, key, item).await?);
            }
        }
        Ok(parts)
    }

    async fn describe(
        rosa_client: &RosaClient,
        cluster: &OwnCluster,
        key: String,
        mut item: Value,
    ) -> Result<Live<Self>, Fault> {
        let id = text(&item, "/id").ok_or_else(|| Fault::incomplete("an id"))?;
        let path = format!("{}/{}/{}", cluster.path, C::PATH, segment(id));
        let claim = cluster.property(&Claim::property(C::PATH, &key));
        let claim = claim.and_then(|text| Claim::read(text, rosa_client.ocm.now()));
        let owner = match &claim {
            Some(claim) => Owner::Keelup(Address::new(claim.address())),
            None if C::is_adoptable(&key) => Owner::Cluster,
            None => Owner::Other,
        };
        let health = match (&claim, &owner) {
            (Some(Claim::Leaving { .. }), _) => Health::Deleting,
            (_, Owner::Other) => Health::Ready,
            _ => C::examine(ItemRef { rosa_client, path: &path }, &mut item).await?,
        };
        forget_secrets(&mut item);
        let secrets_fingerprint = match &claim {
            Some(Claim::Held { fingerprint, .. }) => fingerprint.clone(),
            _ => None,
        };
        let outputs = C::outputs(&item);
        let document = Document { secrets_fingerprint, ..Document::new(item) };
        let mut live =
            Live::new(key, owner, Self::new(claim.as_ref().map_or("", Claim::address), document));
        live.outputs.extend(outputs);
        Ok(live.with_health(health).with_output("path", Some(path)))
    }
}

/// OCM is not known to return secrets, but what it returns can end up in a preview.
fn forget_secrets(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            let secret =
                ["secret", "client_secret", "password", "bind_password", "hashed_password"];
            fields.retain(|name, _| !secret.contains(&name.as_str()));
            fields
                .iter_mut()
                .filter(|(name, _)| !["labels", "tags"].contains(&name.as_str()))
                .for_each(|(_, it)| forget_secrets(it));
        }
        Value::Array(items) => items.iter_mut().for_each(forget_secrets),
        _ => {}
    }
}

#[async_trait]
impl<C: Collection> Kind for Part<C> {
    type Client = RosaClient;

    const INFO: KindInfo = C::INFO;

    async fn list(rosa_client: &RosaClient) -> Result<Vec<Live<Self>>, Fault> {
        Self::find(rosa_client, None).await
    }

    async fn get(rosa_client: &RosaClient, key: &str) -> Result<Option<Live<Self>>, Fault> {
        Ok(Self::find(rosa_client, Some(key)).await?.pop())
    }

    fn chosen_id(&self) -> Option<String> {
        C::key(&self.document.fields.clone().into())
    }

    fn managed_part(&self, mut found: Self) -> Self {
        C::overlook(&self.document, &mut found.document);
        let address =
            if found.claimed_as.is_empty() { &self.claimed_as } else { &found.claimed_as };
        Self {
            succeeds: self.succeeds.clone(),
            ..Self::new(address, self.document.managed_part(&found.document))
        }
    }

    fn risks_of_adding(&self) -> Vec<Risk> {
        Vec::from_iter(C::risk_of_adding())
    }

    async fn risks_of_deleting(
        _rosa_client: &RosaClient,
        live: &Live<Self>,
    ) -> Result<Vec<Risk>, Fault> {
        Ok(Vec::from_iter(C::risk_of_deleting(&live.spec.document)))
    }

    async fn deletion_blocker(connections: &Connections, live: &Live<Self>) -> Option<String> {
        C::deletion_blocker(connections, &live.id).await
    }

    fn known_as(live: &Live<Self>) -> Vec<String> {
        Vec::from_iter(C::IS_NAMED_BY_OTHERS.then(|| live.id.clone()))
    }

    fn succeeding(mut self, old: &[Live<Self>]) -> Self {
        C::succeed(&mut self, old);
        self
    }

    async fn create(&self, rosa_client: &RosaClient, _token: &str) -> Result<String, Fault> {
        let key = self.chosen_id().ok_or_else(|| Fault::permanent("it has no name"))?;
        let resolved = self.document.resolve_with_users(rosa_client).await?;
        let cluster = rosa_client.ready_cluster().await.map_err(before_write)?;
        let claims = |all: &mut Map<String, Value>| {
            self.succeeds.iter().chain([&key]).for_each(|key| self.write_claim(all, key));
            self.document.users.iter().for_each(|user| user.write_claim(all));
        };
        rosa_client.patch_cluster(Map::new(), claims).await.map_err(before_write)?;
        let mut body = self.document.for_creation(&resolved);
        body["kind"] = C::KIND.into();
        C::for_wire(&cluster.description, &mut body);
        let made = rosa_client.ocm.post(&format!("{}/{}", cluster.path, C::PATH), &body).await;
        made.map(|_| key).map_err(|fault| resolved.redact(fault))
    }

    async fn update(
        &self,
        rosa_client: &RosaClient,
        live: &Live<Self>,
        changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        if !Claim::is_all_of(changes) {
            let mut wanted = self.document.resolve()?;
            // A replacement has a different name from the one in the answers.
            if let Some(id) = wanted.body.get_mut("id") {
                *id = live.id.as_str().into();
            }
            rosa_client.ready_cluster().await?;
            let item_ref = ItemRef { rosa_client, path: live.output("path")? };
            C::change(Edit { item_ref, wanted: &wanted, changes })
                .await
                .map_err(|fault| wanted.redact(fault))?;
        }
        // Last, so that a secret is sent again if the run ends in between.
        if Claim::FIELDS.iter().any(|it| changes.touch(it)) || changes.touch("secrets_fingerprint")
        {
            rosa_client.patch_cluster(Map::new(), |all| self.write_claim(all, &live.id)).await?;
        }
        Ok(None)
    }

    async fn delete(rosa_client: &RosaClient, live: &Live<Self>) -> Result<(), Fault> {
        let item_ref = ItemRef { rosa_client, path: live.output("path")? };
        C::remove(item_ref, &live.spec.document.fields.clone().into()).await?;
        let is_listed = Self::get(rosa_client, &live.id).await?.is_some();
        let claim = (live.address().filter(|_| is_listed))
            .map(|it| Claim::Leaving { address: it.to_string(), since: rosa_client.ocm.now() });
        let property = Claim::property(C::PATH, &live.id);
        let edit = |all: &mut Map<String, Value>| match claim {
            Some(claim) => drop(all.insert(property, claim.to_string().into())),
            None => drop(all.remove(&property)),
        };
        rosa_client.patch_cluster(Map::new(), edit).await
    }
}
