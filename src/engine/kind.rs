//! What the engine asks of each kind of resource.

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

/// A kind of resource. The implementing type holds the settings that keelup manages, and serves
/// both for what is wanted and for what was found.
///
/// The engine looks, makes one call to `create`, `update` or `delete`, and looks again, until
/// nothing differs. So a kind neither waits nor retries, and may stop half-way at any point.
#[async_trait]
pub trait Kind: Serialize + DeserializeOwned + Send + Sync + Sized + 'static {
    /// The connection that this kind's calls go through.
    type Client: Send + Sync + 'static;

    const INFO: KindInfo;

    /// Everything of this kind that belongs to the cluster.
    async fn list(cloud: &Self::Client) -> Result<Vec<Live<Self>>, Fault>;

    /// For a kind whose `list` makes a call for each of other people's resources too: those that
    /// the cluster or the answers lead to. Any other can only be deleted, so a run that deletes
    /// nothing does without it.
    async fn list_linked(cloud: &Self::Client) -> Result<Vec<Live<Self>>, Fault> {
        Self::list(cloud).await
    }

    /// At least those that are marked with `address`. Each step asks for its own, so a kind whose
    /// `list` makes a call for every resource leaves out the others here.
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
    fn foreseen(&self) -> Outputs {
        Outputs::new()
    }

    /// Takes out of `found` whatever these settings leave to others.
    fn managed_part(&self, found: Self) -> Self {
        found
    }

    fn effect_of(change: &FieldChange) -> Effect {
        let is_fixed = Self::INFO.fixed.iter().any(|field| change.is_within(field));
        if is_fixed { Effect::Replaces } else { Effect::InPlace }
    }

    /// What making this does to a cluster that is in use already.
    fn risks_of_adding(&self) -> Vec<Risk> {
        Vec::new()
    }

    /// What deleting this does to a cluster that stays.
    async fn risks_of_deleting(
        _cloud: &Self::Client,
        _live: &Live<Self>,
    ) -> Result<Vec<Risk>, Fault> {
        Ok(Vec::new())
    }

    /// Whether this, for as long as it stays, needs the resource at `other`. For what a catalog
    /// cannot say because it differs from one resource of the kind to the next.
    fn rests_on(_live: &Live<Self>, _other: &Address) -> bool {
        false
    }

    /// Why a deletion that the cloud has accepted does not end, if that can be found out.
    async fn holdup(_clouds: &Connections, _live: &Live<Self>) -> Option<String> {
        None
    }

    /// The texts by which other resources' settings refer to it.
    fn known_as(live: &Live<Self>) -> Vec<String> {
        vec![live.id.clone()]
    }

    /// For [`Replacement::CreateFirst`]: the settings with which this takes over from `old`. It
    /// starts at their size. If one of them has its name, it takes another, which follows from
    /// their ids alone, so that a run on any machine arrives at the same one.
    fn succeeding(self, _old: &[Live<Self>]) -> Self {
        self
    }

    /// Makes exactly one write, which carries the ownership mark, and returns the new id.
    /// Whatever that call cannot set is left to `update`.
    async fn create(&self, _cloud: &Self::Client, _token: &str) -> Result<String, Fault> {
        Err(Fault::permanent(format!("keelup does not create a {}", Self::INFO.id)))
    }

    /// For a kind where only the operation says why a creation failed: `create`, with its ticket.
    async fn create_with_operation(
        &self,
        cloud: &Self::Client,
        token: &str,
    ) -> Result<(String, Option<OperationId>), Fault> {
        Ok((self.create(cloud, token).await?, None))
    }

    /// Makes some or all of `changes`. A slow operation returns a ticket for `is_finished`.
    async fn update(
        &self,
        _cloud: &Self::Client,
        _live: &Live<Self>,
        _changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        Err(Fault::permanent(format!("keelup does not change a {}", Self::INFO.id)))
    }

    /// Whether the operation has ended. One that ended badly is an error.
    async fn is_finished(
        _cloud: &Self::Client,
        _id: &str,
        _ticket: &OperationId,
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
    /// Its create call sets everything, so a field that then reads back differently is no reason
    /// to hold up what follows.
    pub is_created_whole: bool,
    /// Fields that cannot be changed without replacing the resource.
    pub fixed: &'static [&'static str],
    /// The risk of changing each of the others. One that is left out needs the user's consent.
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
            fixed: &[],
            fields: &[],
            replacement: Replacement::DeleteFirst,
            exclusive: None,
            permissions: Permissions::NONE,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Replacement {
    DeleteFirst,
    /// For node pools. Old and new have one address for a while, so such a kind does not compare
    /// its name, and updates by the id of what was found.
    CreateFirst,
}

/// How users are used to reading this kind's document.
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

/// The cloud's names for the rights that each operation needs.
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
