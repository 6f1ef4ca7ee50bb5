//! The trait that each kind of resource implements, and the kind's metadata.

use std::fmt;
use std::time::Duration;

use async_trait::async_trait;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{
    Address, Connections, Fault, Field, FieldChange, FieldChanges, Live, Outputs, Risk, Service,
};

/// The field by which a kind says that its last write was cut short and has to be sent again.
pub const LAST_OPERATION: &str = "last_operation";

/// A kind of resource. The implementing type holds the settings that keelup manages, for both the
/// desired and the observed state.
///
/// The engine reads, makes one call to `create`, `update` or `delete`, and reads again, until
/// nothing differs. So a kind neither waits nor retries, and may stop half-way at any point.
#[async_trait]
pub trait Kind: Serialize + DeserializeOwned + Send + Sync + Sized + 'static {
    /// The connection that this kind's calls go through.
    type Client: Send + Sync + 'static;

    const INFO: KindInfo;

    /// Everything of this kind that belongs to the cluster.
    async fn list(cloud: &Self::Client) -> Result<Vec<Live<Self>>, Fault>;

    /// A cheaper `list`, for kinds that would make a call for each unmanaged resource too. It
    /// returns only those that the cluster or the answers refer to. Any other could only be
    /// deleted, so this is enough for a run that deletes nothing.
    async fn list_linked(cloud: &Self::Client) -> Result<Vec<Live<Self>>, Fault> {
        Self::list(cloud).await
    }

    /// Lists at least the resources tagged with `address`. Every step calls this, so a kind whose
    /// `list` makes a call for each resource should skip the others here.
    async fn list_at(cloud: &Self::Client, _address: &Address) -> Result<Vec<Live<Self>>, Fault> {
        Self::list(cloud).await
    }

    /// The resource with this id. A kind with a [`chosen_id`](Self::chosen_id) must return it
    /// whoever owns it.
    async fn get(cloud: &Self::Client, id: &str) -> Result<Option<Live<Self>>, Fault> {
        Ok(Self::list(cloud).await?.into_iter().find(|live| live.id == id))
    }

    /// The id, if it is a name that keelup picks and that something else could have taken.
    fn chosen_id(&self) -> Option<String> {
        None
    }

    /// Outputs that follow from the settings alone.
    fn known_outputs(&self) -> Outputs {
        Outputs::new()
    }

    /// Removes from `found` the fields that these settings do not manage.
    fn managed_part(&self, found: Self) -> Self {
        found
    }

    fn effect_of(change: &FieldChange) -> Effect {
        let is_fixed = Self::INFO.fixed.iter().any(|field| change.is_within(field));
        if is_fixed { Effect::Replaces } else { Effect::InPlace }
    }

    /// The risks of adding this to a cluster that is already in use.
    fn risks_of_adding(&self) -> Vec<Risk> {
        Vec::new()
    }

    /// The risks of deleting this from a cluster that stays.
    async fn risks_of_deleting(
        _cloud: &Self::Client,
        _live: &Live<Self>,
    ) -> Result<Vec<Risk>, Fault> {
        Ok(Vec::new())
    }

    /// Whether this resource depends on the one at `other`. For dependencies that a catalog cannot
    /// declare because they differ between resources of the kind.
    fn depends_on(_live: &Live<Self>, _other: &Address) -> bool {
        false
    }

    /// The id of another resource of this kind, if deleting that one deletes this one too.
    fn container(_live: &Live<Self>) -> Option<String> {
        None
    }

    /// What is blocking a deletion that the cloud has accepted, if that can be determined.
    async fn deletion_blocker(_connections: &Connections, _live: &Live<Self>) -> Option<String> {
        None
    }

    /// The names by which other resources' settings refer to it.
    fn known_as(live: &Live<Self>) -> Vec<String> {
        vec![live.id.clone()]
    }

    /// For [`Replacement::CreateFirst`]: the settings with which this takes over from `old`. It
    /// starts at their size. If one of them has its name, it derives another from their ids alone,
    /// so that every machine picks the same one.
    fn succeeding(self, _old: &[Live<Self>]) -> Self {
        self
    }

    /// Makes exactly one write, which includes the ownership tag, and returns the new id. Whatever
    /// that call cannot set is left to `update`.
    async fn create(&self, _cloud: &Self::Client, _token: &str) -> Result<String, Fault> {
        Err(Fault::permanent(format!("keelup does not create a {}", Self::INFO.id)))
    }

    /// `create`, with its operation id. For kinds where only the operation says why creation
    /// failed.
    async fn create_with_operation(
        &self,
        cloud: &Self::Client,
        token: &str,
    ) -> Result<(String, Option<OperationId>), Fault> {
        Ok((self.create(cloud, token).await?, None))
    }

    /// Makes some or all of `changes`. A slow operation returns its id for `is_finished`.
    async fn update(
        &self,
        _cloud: &Self::Client,
        _live: &Live<Self>,
        _changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        Err(Fault::permanent(format!("keelup does not change a {}", Self::INFO.id)))
    }

    /// Whether the operation has finished. A failed operation is an error.
    async fn is_finished(
        _cloud: &Self::Client,
        _id: &str,
        _operation: &OperationId,
    ) -> Result<bool, Fault> {
        Ok(true)
    }

    /// Describes the users' data that deleting this would destroy.
    async fn data_at_risk(
        _cloud: &Self::Client,
        _live: &Live<Self>,
    ) -> Result<Option<String>, Fault> {
        Ok(None)
    }

    /// Starts the deletion.
    async fn delete(cloud: &Self::Client, live: &Live<Self>) -> Result<(), Fault>;
}

/// A kind's name, such as `node group`. JSON output and saved files have it, so it never changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct KindId(&'static str);

impl KindId {
    pub const fn new(name: &'static str) -> Self {
        Self(name)
    }

    pub fn as_str(self) -> &'static str {
        self.0
    }
}

impl fmt::Display for KindId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0)
    }
}

/// A kind's static metadata: its name, timeouts, field risks and permissions.
#[derive(Debug, Clone, Copy)]
pub struct KindInfo {
    pub id: KindId,
    pub service: Service,
    pub syntax: Syntax,
    /// How long creating one usually takes.
    pub typical: Duration,
    /// How long one step may take before the run gives up on it.
    pub limit: Duration,
    /// How long one may stay unready with nothing being done to it, whatever the limit.
    pub recovery: Duration,
    pub repeat: Repeat,
    /// Its create call sets every field, so one that reads back differently is only a warning.
    pub is_created_whole: bool,
    /// It belongs to the account, which may have it before there is any cluster.
    pub is_prerequisite: bool,
    /// Fields that cannot be changed without replacing the resource.
    pub fixed: &'static [&'static str],
    /// The risk of changing each other field. An unlisted field requires the user's consent.
    pub fields: &'static [Field],
    pub replacement: Replacement,
    /// Steps of kinds that share this key never overlap.
    pub exclusive: Option<&'static str>,
    pub permissions: Permissions,
}

impl KindInfo {
    /// A kind that is ready at once, to adjust with `..KindInfo::quick(…)`.
    pub const fn quick(id: &'static str, service: Service) -> Self {
        Self {
            id: KindId(id),
            service,
            syntax: Syntax::Yaml,
            typical: Duration::from_secs(2),
            limit: Duration::from_mins(20),
            recovery: Duration::from_mins(15),
            repeat: Repeat::Safe,
            is_created_whole: false,
            is_prerequisite: false,
            fixed: &[],
            fields: &[],
            replacement: Replacement::DeleteFirst,
            exclusive: None,
            permissions: Permissions::NONE,
        }
    }
}

/// The order of the two halves of a replacement.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Replacement {
    DeleteFirst,
    /// For node pools. Old and new have one address for a while, so such a kind does not compare
    /// its name, and updates by the id of what was found.
    CreateFirst,
}

/// The format in which this kind's document is shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Syntax {
    Yaml,
    Json,
}

/// What sending the same create call twice does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Repeat {
    /// A token or a unique name makes the second call harmless.
    Safe,
    Duplicates,
}

/// The cloud permissions that each operation requires.
#[derive(Debug, Clone, Copy)]
pub struct Permissions {
    pub read: &'static [&'static str],
    /// Includes those for the updates that complete a new resource.
    pub create: &'static [&'static str],
    pub update: &'static [&'static str],
    pub delete: &'static [&'static str],
}

impl Permissions {
    pub const NONE: Self = Self { read: &[], create: &[], update: &[], delete: &[] };
}

/// What changing a field does to the resource.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    InPlace,
    /// In place, but this output gets a new value.
    Renews(&'static str),
    Replaces,
}

/// The cloud's id for an operation in progress.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OperationId(pub String);

/// How far to look for the cluster's resources. See [`Kind::list_linked`].
#[derive(Debug, Clone, Copy)]
pub enum Search {
    Linked,
    Full,
}
