//! What the engine asks of each kind of resource.

use std::time::Duration;

use async_trait::async_trait;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Address, Changes, Clouds, Fault, Field, FieldChange, Outputs, Risk};

/// A kind of resource. The implementing type holds the settings that keelup manages, and serves
/// both for what is wanted and for what was found.
///
/// The engine looks, makes one call to `create`, `update` or `delete`, and looks again, until
/// nothing differs. So a kind neither waits nor retries, and may stop half-way at any point.
#[async_trait]
pub trait Kind: Serialize + DeserializeOwned + Send + Sync + Sized + 'static {
    /// The connection that this kind's calls go through.
    type Cloud: Send + Sync + 'static;

    const INFO: KindInfo;

    /// Everything of this kind that belongs to the cluster.
    async fn list(cloud: &Self::Cloud) -> Result<Vec<Live<Self>>, Fault>;

    /// For a kind whose `list` makes a call for each of other people's resources too: those that
    /// the cluster or the answers lead to. Any other can only be deleted, so a run that deletes
    /// nothing does without it.
    async fn list_linked(cloud: &Self::Cloud) -> Result<Vec<Live<Self>>, Fault> {
        Self::list(cloud).await
    }

    /// At least those that are marked with `address`. Each step asks for its own, so a kind whose
    /// `list` makes a call for every resource leaves out the others here.
    async fn list_at(cloud: &Self::Cloud, _address: &Address) -> Result<Vec<Live<Self>>, Fault> {
        Self::list(cloud).await
    }

    /// The resource with this id. A kind with a [`chosen_id`](Self::chosen_id) must return it
    /// whoever owns it.
    async fn get(cloud: &Self::Cloud, id: &str) -> Result<Option<Live<Self>>, Fault> {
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
        _cloud: &Self::Cloud,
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
    async fn holdup(_clouds: &Clouds, _live: &Live<Self>) -> Option<String> {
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
    async fn create(&self, _cloud: &Self::Cloud, _token: &str) -> Result<String, Fault> {
        Err(Fault::permanent(format!("keelup does not create a {}", Self::INFO.label)))
    }

    /// For a kind where only the operation says why a creation failed: `create`, with its ticket.
    async fn create_with_ticket(
        &self,
        cloud: &Self::Cloud,
        token: &str,
    ) -> Result<(String, Option<Ticket>), Fault> {
        Ok((self.create(cloud, token).await?, None))
    }

    /// Makes some or all of `changes`. A slow operation returns a ticket for `is_finished`.
    async fn update(
        &self,
        _cloud: &Self::Cloud,
        _live: &Live<Self>,
        _changes: &Changes,
        _token: &str,
    ) -> Result<Option<Ticket>, Fault> {
        Err(Fault::permanent(format!("keelup does not change a {}", Self::INFO.label)))
    }

    /// Whether the operation has ended. One that ended badly is an error.
    async fn is_finished(_cloud: &Self::Cloud, _id: &str, _ticket: &Ticket) -> Result<bool, Fault> {
        Ok(true)
    }

    /// Describes the users' data that deleting this would destroy.
    async fn data_at_risk(
        _cloud: &Self::Cloud,
        _live: &Live<Self>,
    ) -> Result<Option<String>, Fault> {
        Ok(None)
    }

    /// Starts the deletion.
    async fn delete(cloud: &Self::Cloud, live: &Live<Self>) -> Result<(), Fault>;
}

#[derive(Debug, Clone, Copy)]
pub struct KindInfo {
    /// Unique among kinds, and shown to users.
    pub label: &'static str,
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
    pub const fn quick(label: &'static str, service: Service) -> Self {
        Self {
            label,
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

/// An API that several kinds share, and how many of their operations it is given at once.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Service {
    pub name: &'static str,
    pub concurrency: usize,
    /// The pause between looks that a wait soon grows to. A long wait gets longer ones.
    pub usual_poll: Duration,
}

impl Service {
    pub const fn new(name: &'static str, concurrency: usize) -> Self {
        Self { name, concurrency, usual_poll: Duration::from_millis(1250) }
    }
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
pub struct Ticket(pub String);

/// A resource as it was found.
#[derive(Debug, Clone, PartialEq)]
pub struct Live<S> {
    pub id: String,
    pub owner: Owner,
    pub health: Health,
    pub spec: S,
    pub outputs: Outputs,
}

const KEEPER: &str = "keeper";
const WAY_ROUND: &str = "way_round";

impl<S> Live<S> {
    pub fn new(id: impl Into<String>, owner: Owner, spec: S) -> Self {
        let id = id.into();
        let outputs = Outputs::from([("id".to_owned(), id.clone())]);
        Self { id, owner, health: Health::Ready, spec, outputs }
    }

    pub fn with_health(self, health: Health) -> Self {
        Self { health, ..self }
    }

    pub fn with_output(mut self, name: &str, value: Option<impl Into<String>>) -> Self {
        self.outputs.extend(value.map(|value| (name.to_owned(), value.into())));
        self
    }

    /// For someone else's: who manages it, and how the user can do without its name.
    pub fn kept_by(self, keeper: Option<String>, way_round: Option<impl Into<String>>) -> Self {
        self.with_output(KEEPER, keeper).with_output(WAY_ROUND, way_round)
    }

    /// Says that this is someone else's, and what to do about that.
    pub(super) fn refusal(&self) -> (String, &str) {
        let keeper = self.outputs.get(KEEPER).map(|it| format!(": it belongs to {it}"));
        let message = format!(
            "`{}` exists, and keelup did not make it for this cluster{}",
            self.id,
            keeper.unwrap_or_default()
        );
        let usual = "choose another name, or delete it if it is unused";
        (message, self.outputs.get(WAY_ROUND).map_or(usual, String::as_str))
    }

    pub fn output(&self, name: &str) -> Result<&str, Fault> {
        self.outputs.get(name).map(String::as_str).ok_or_else(|| Fault::incomplete(name))
    }

    pub fn is_foreign(&self) -> bool {
        self.owner == Owner::Other
    }

    pub fn address(&self) -> Option<&Address> {
        match &self.owner {
            Owner::Keelup(address) => Some(address),
            Owner::Cluster | Owner::Other => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Owner {
    /// Carries this cluster's ownership mark.
    Keelup(Address),
    /// Made by the cloud or a controller on this cluster's behalf. It is adopted if the blueprint
    /// wants its name, is never pruned, and goes when the cluster does.
    Cluster,
    /// Never changed or deleted.
    Other,
}

/// Each state but `Ready` says why, in words for the dashboard.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Health {
    Ready,
    /// An operation is in progress, and no other may start.
    Busy(String),
    /// Not working yet, but open to changes.
    Unready(String),
    Deleting,
    /// Will never work. It can only be replaced.
    Failed(String),
}

impl Health {
    /// It has failed for good or is being deleted, so it will never serve again.
    pub fn is_terminal(&self) -> bool {
        matches!(self, Self::Failed(_) | Self::Deleting)
    }

    /// Why the resource is not ready, if it is not.
    pub fn trouble(&self) -> Option<&str> {
        match self {
            Self::Ready => None,
            Self::Deleting => Some("being deleted"),
            Self::Busy(why) | Self::Unready(why) | Self::Failed(why) => Some(why),
        }
    }
}
