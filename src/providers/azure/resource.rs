//! The one kind behind every ordinary ARM resource. What differs by type is in [`super::types`].

use std::collections::BTreeMap;
use std::marker::PhantomData;

use async_trait::async_trait;
use futures::future::try_join_all;
use reqwest::Method;
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::document::{drop_nulls, merge, nested, project, remove};

use super::operations::{Progress, Subject};
use super::ownership::merged_tags;
use super::passwords::{self, VAULT_TAG, VERSION_TAG};
use super::types::{Contents, Identity, KeyVault, ResourceType, Update};
use super::{Azure, data_at_risk, key_vault, name_of, pool_replacement, replies, same, text};
use crate::answers::Secret;
use crate::engine::{
    Address, Effect, Fault, FieldChange, FieldChanges, Health, Kind, KindInfo, LAST_OPERATION,
    Live, OperationId, Outputs, Owner, Replacement, Risk,
};
use crate::providers::risks::of_losing_identity;
use crate::providers::secret_refs::{self, SecretRef};

/// Fields that ARM adds to every resource, and accepts in no request.
const READ_ONLY: [&str; 8] = [
    "id",
    "name",
    "type",
    "etag",
    "eTag",
    "systemData",
    "properties.provisioningState",
    "properties.resourceGuid",
];

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Arm<T> {
    id: String,
    #[serde(flatten)]
    body: Map<String, Value>,
    /// Sent only at creation, and from then on left to Azure or to another step.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    at_creation: Value,
    /// By the dotted path at which each is sent.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    secrets: BTreeMap<String, SecretRef>,
    /// The id of the key vault in which a generated secret is stored.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    vault: Option<String>,
    /// The state of the last write, if it failed. It shows as a difference, which another write
    /// fixes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    last_operation: Option<String>,
    #[serde(skip)]
    of: PhantomData<T>,
}

impl<T: ResourceType> Arm<T> {
    pub fn new(id: impl Into<String>, body: Value) -> Self {
        let mut body = if let Value::Object(fields) = body { fields } else { Map::new() };
        body.shift_remove("id");
        let (at_creation, secrets, vault, last_operation) = Default::default();
        Self { id: id.into(), body, at_creation, secrets, vault, last_operation, of: PhantomData }
    }

    pub fn created_with(self, at_creation: Value) -> Self {
        Self { at_creation, ..self }
    }

    pub fn with_secret(mut self, path: &str, secret: SecretRef) -> Self {
        self.secrets.insert(path.to_owned(), secret);
        self
    }

    pub fn with_vault(self, vault: Option<String>) -> Self {
        Self { vault, ..self }
    }

    /// A copy with another id and body, and the same creation settings, secrets and vault.
    fn with_document(&self, id: &str, body: Value) -> Self {
        Self {
            at_creation: self.at_creation.clone(),
            secrets: self.secrets.clone(),
            vault: self.vault.clone(),
            ..Self::new(id, body)
        }
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn body(&self) -> Value {
        self.body.clone().into()
    }

    fn describe(azure: &Azure, found: Value) -> Result<Live<Self>, Fault> {
        Self::read(T::API.address(azure, &found).map_or(Owner::Other, Owner::Keelup), found)
    }

    pub(super) fn read(owner: Owner, found: Value) -> Result<Live<Self>, Fault> {
        let replies::Resource { id } = replies::parse(&found)?;
        let state = match T::API.state.filter(|_| owner != Owner::Other) {
            Some(pointer) => found
                .pointer(pointer)
                .and_then(Value::as_str)
                .ok_or_else(|| Fault::incomplete(&format!("the state of {}", name_of(&id))))?,
            None => "Succeeded",
        }
        .to_owned();
        let is = |states: &[&str]| states.iter().any(|it| same(it, &state));
        let has_failed = is(&["Failed", "Canceled", "Disabled"]);
        // AKS says here why nodes do not come up, long before its operation ends.
        let reason =
            found.pointer("/properties/status/provisioningError/message").and_then(Value::as_str);
        let with_reason =
            |state: &str| Vec::from_iter([state].into_iter().chain(reason)).join(": ");
        let health = match () {
            _ if is(&["Deleting", "Dropping"]) => Health::Deleting,
            _ if has_failed => Health::Unready(with_reason("its last operation failed")),
            _ if is(&["Succeeded", "Ready", "Stopped"]) => Health::Ready,
            _ => Health::Busy(with_reason(&state.to_lowercase())),
        };
        let output = |(name, pointer): &(&str, &str)| {
            let value = match found.pointer(pointer)? {
                Value::Array(all) => {
                    all.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", ")
                }
                Value::Number(number) => number.to_string(),
                value => value.as_str()?.to_owned(),
            };
            Some(((*name).to_owned(), value))
        };
        let outputs: Outputs = T::API.outputs.iter().filter_map(output).collect();
        let spec = Self { last_operation: has_failed.then_some(state), ..Self::new(&id, found) };
        let mut live = Live::new(id, owner, spec).with_health(health);
        live.outputs.extend(outputs);
        Ok(live)
    }

    /// Adds an operation's progress to what was found, or returns a placeholder for a resource that
    /// is not visible yet.
    fn observed(found: Option<Live<Self>>, progress: Progress) -> Option<Live<Self>> {
        let unseen = |subject: &Subject| {
            let owner = subject.address.clone().map_or(Owner::Cluster, Owner::Keelup);
            Live::new(&subject.id, owner, Self::new(&subject.id, Value::Null))
        };
        match progress {
            Progress::Running(subject) => {
                let live = found.unwrap_or_else(|| unseen(&subject));
                Some(match live.health {
                    _ if subject.deletes => live.with_health(Health::Deleting),
                    Health::Busy(_) => live,
                    _ => live.with_health(Health::Busy("Azure is working on it".to_owned())),
                })
            }
            Progress::Displaced(subject) if !subject.deletes && found.is_none() => {
                let mut live = unseen(&subject);
                live.spec.last_operation = Some("Canceled".to_owned());
                Some(live)
            }
            Progress::Displaced(_) | Progress::Idle => found,
        }
    }

    async fn send(
        azure: &Azure,
        method: Method,
        (id, address): (&str, Option<Address>),
        mut body: Option<Value>,
        condition: Option<(&str, &str)>,
    ) -> Result<(), Fault> {
        body.iter_mut().for_each(drop_nulls);
        let deletes = method == Method::DELETE;
        let response = azure.write(method, (id, T::API.version), body.as_ref(), condition).await?;
        let subject = Subject { id: id.to_owned(), kind: T::INFO.id.to_string(), address, deletes };
        azure.operations.note(subject, &response);
        Ok(())
    }

    async fn act(azure: &Azure, live: &Live<Self>, action: &str) -> Result<(), Fault> {
        let path = format!("{}/{action}", live.id);
        let response = azure.write(Method::POST, (&path, T::API.version), None, None).await?;
        let (id, kind, address) =
            (live.id.clone(), T::INFO.id.to_string(), live.address().cloned());
        azure.operations.note(Subject { id, kind, address, deletes: false }, &response);
        Ok(())
    }

    async fn add_secrets(&self, azure: &Azure, body: &mut Value) -> Result<(), Fault> {
        for (path, secret_ref) in &self.secrets {
            let secret = match &self.vault {
                Some(vault) if secret_ref.from == Secret::Generate => {
                    let stored = azure.generate(vault, secret_ref).await?;
                    stored.add_tags(&mut body["tags"]);
                    stored.password
                }
                _ => {
                    passwords::remove_tags(body.get_mut("tags"));
                    secret_refs::read(&secret_ref.from)?
                }
            };
            merge(body, &nested(path, secret.expose_secret().into()));
        }
        Ok(())
    }

    /// The wanted document, with what others have added to its lists.
    fn body_beside(&self, found: &Value) -> Value {
        let mut body = self.body();
        T::API.shared_lists.iter().for_each(|list| list.widen(found, &mut body));
        body
    }

    /// Only the settings that differ, each whole.
    fn patch(&self, found: &Value, changes: &FieldChanges) -> Value {
        let mut patch = Self::new("", self.body_beside(found)).body;
        patch.retain(|key, _| {
            changes.touch(key) || (key == "tags" && changes.touch(LAST_OPERATION))
        });
        if let Some(Value::Object(properties)) = patch.get_mut("properties") {
            properties.retain(|key, _| changes.touch(&format!("properties.{key}")));
        }
        if let Some(tags) = patch.get_mut("tags") {
            *tags = merged_tags(&found["tags"], tags);
        }
        patch.into()
    }

    /// All that was found with the wanted settings on top, since a PUT drops what it leaves out.
    fn replacement(&self, mut found: Value) -> Value {
        READ_ONLY.iter().chain(T::API.read_only).for_each(|path| remove(&mut found, path));
        let wanted = self.body_beside(&found);
        merge(&mut found, &wanted);
        found
    }
}

#[async_trait]
impl<T: ResourceType> Kind for Arm<T> {
    type Client = Azure;

    const INFO: KindInfo = T::INFO;

    async fn list(azure: &Azure) -> Result<Vec<Live<Self>>, Fault> {
        let in_flight = azure.in_flight(T::INFO.id);
        let busy = try_join_all(in_flight.iter().map(|id| Self::get(azure, id))).await?;
        let mut found = T::API.list(azure).await?;
        found.retain(|it| !in_flight.iter().any(|id| same(id, text(it, "/id"))));
        let found = found.into_iter().map(|it| Self::describe(azure, it));
        found.chain(busy.into_iter().flatten().map(Ok)).collect()
    }

    async fn get(azure: &Azure, id: &str) -> Result<Option<Live<Self>>, Fault> {
        // In this order, so that what is read is never older than the operation's end.
        let progress = azure.progress(id).await?;
        let found = azure.get(id, T::API.version).await?;
        Ok(Self::observed(found.map(|it| Self::describe(azure, it)).transpose()?, progress))
    }

    fn chosen_id(&self) -> Option<String> {
        Some(self.id.clone())
    }

    fn known_outputs(&self) -> Outputs {
        Outputs::from([("id".to_owned(), self.id.clone())])
    }

    fn managed_part(&self, found: Self) -> Self {
        let (wanted, mut body) = (self.body(), found.body());
        if found.body.is_empty() {
            body = wanted.clone();
        }
        (T::API.before_comparing)(&mut body, &wanted);
        T::API.shared_lists.iter().for_each(|list| list.narrow(&mut body, &wanted));
        // A replacement may have had to take a different name.
        let is_any_name = T::INFO.replacement == Replacement::CreateFirst;
        let id = if is_any_name || same(&found.id, &self.id) { &self.id } else { &found.id };
        let managed = self.with_document(id, project(&body, &wanted));
        Self { last_operation: found.last_operation, ..managed }
    }

    fn succeeding(self, old: &[Live<Self>]) -> Self {
        let (ids, bodies): (Vec<_>, Vec<_>) =
            old.iter().map(|it| (it.id.as_str(), it.spec.body())).unzip();
        let mut successor =
            self.with_document(&pool_replacement::free_id(&self.id, &ids), self.body());
        if let Some(count) = pool_replacement::first_count(&self.body(), &bodies) {
            successor.at_creation = json!({ "properties": { "count": count } });
        }
        successor
    }

    fn known_as(live: &Live<Self>) -> Vec<String> {
        let domain = (T::API.contents == Contents::Records).then(|| name_of(&live.id).to_owned());
        [live.id.clone()].into_iter().chain(domain).collect()
    }

    fn risks_of_adding(&self) -> Vec<Risk> {
        Vec::from_iter((T::API.risk_of_adding)(&self.body()))
    }

    async fn risks_of_deleting(_azure: &Azure, live: &Live<Self>) -> Result<Vec<Risk>, Fault> {
        if T::API.path == Identity::API.path {
            return Ok(of_losing_identity(live));
        }
        Ok(Vec::from_iter((T::API.risk_of_deleting)(&live.spec.body())))
    }

    fn effect_of(change: &FieldChange) -> Effect {
        let within = |fields: &[&str]| fields.iter().any(|field| change.is_within(field));
        let is_undone = T::API.one_way.contains(&change.field.as_str()) && change.new.is_null();
        if within(T::INFO.fixed) || is_undone { Effect::Replaces } else { Effect::InPlace }
    }

    async fn create(&self, azure: &Azure, _token: &str) -> Result<String, Fault> {
        let mut body = self.body();
        if !self.at_creation.is_null() {
            merge(&mut body, &self.at_creation);
        }
        // A soft-deleted vault keeps its name, and may hold a running server's password.
        if T::API.path == KeyVault::API.path && key_vault::is_recoverable(azure, &self.id).await? {
            body["properties"]["createMode"] = "recover".into();
        }
        self.add_secrets(azure, &mut body).await?;
        let mut described = self.body();
        described["id"] = self.id.as_str().into();
        let address = T::API.address(azure, &described);
        let condition = T::API.is_conditional.then_some(("if-none-match", "*"));
        Self::send(azure, Method::PUT, (&self.id, address), Some(body), condition).await?;
        Ok(self.id.clone())
    }

    async fn update(
        &self,
        azure: &Azure,
        live: &Live<Self>,
        changes: &FieldChanges,
        token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        if live.spec.body.is_empty() {
            return self
                .with_document(&live.id, self.body())
                .create(azure, token)
                .await
                .map(|_| None);
        }
        if let Some((field, action)) = T::API.action
            && changes.0.iter().all(|change| change.is_within(field))
        {
            return Self::act(azure, live, action).await.map(|()| None);
        }
        let found = live.spec.body();
        let has_failed = live.spec.last_operation.is_some();
        let only_tags = changes.0.iter().all(|change| change.is_within("tags"));
        // A failed resource is sent again whole, unless that would require its secret too.
        let is_patch = match T::API.update {
            Update::Patch => !has_failed || !self.secrets.is_empty(),
            Update::Put => !has_failed && only_tags,
        };
        let etag =
            [text(&found, "/eTag"), text(&found, "/etag")].into_iter().find(|it| !it.is_empty());
        let condition = etag.filter(|_| T::API.is_conditional).map(|etag| ("if-match", etag));
        let (method, mut body) = match is_patch {
            true => (Method::PATCH, self.patch(&found, changes)),
            false => (Method::PUT, self.replacement(found.clone())),
        };
        (T::API.before_update)(&mut body, &found);
        if changes.touch(&format!("tags.{VERSION_TAG}")) {
            self.add_secrets(azure, &mut body).await?;
        } else if changes.touch(&format!("tags.{VAULT_TAG}"))
            && let Some((vault, secret_ref)) = self.vault.as_ref().zip(self.secrets.values().next())
        {
            azure.store_copy(vault, secret_ref, &found).await?.add_tags(&mut body["tags"]);
        }
        let subject = (live.id.as_str(), live.address().cloned());
        Self::send(azure, method, subject, Some(body), condition).await.map(|()| None)
    }

    async fn data_at_risk(azure: &Azure, live: &Live<Self>) -> Result<Option<String>, Fault> {
        data_at_risk::data_in(azure, T::API.contents, &live.id, &json!(live.spec.body)).await
    }

    async fn delete(azure: &Azure, live: &Live<Self>) -> Result<(), Fault> {
        data_at_risk::prepare_deletion(azure, T::API.contents, &live.spec.body(), &live.id).await?;
        Self::send(azure, Method::DELETE, (&live.id, live.address().cloned()), None, None).await
    }
}
