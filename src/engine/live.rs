//! A resource as it was found in the cloud.

use super::{Address, Fault, Outputs};

/// An existing resource: its id, owner, health, settings and outputs.
#[derive(Debug, Clone, PartialEq)]
pub struct Live<S> {
    pub id: String,
    pub owner: Owner,
    pub health: Health,
    pub spec: S,
    pub outputs: Outputs,
    conflict: NameConflict,
}

/// What to tell the user when an unmanaged resource has a name that the blueprint needs.
#[derive(Debug, Clone, Default, PartialEq)]
struct NameConflict {
    manager: Option<String>,
    advice: Option<String>,
}

impl<S> Live<S> {
    pub fn new(id: impl Into<String>, owner: Owner, spec: S) -> Self {
        let id = id.into();
        let outputs = Outputs::from([("id".to_owned(), id.clone())]);
        Self { id, owner, health: Health::Ready, spec, outputs, conflict: NameConflict::default() }
    }

    /// The same resource, described by other settings.
    pub fn map<T>(self, convert: impl FnOnce(S) -> T) -> Live<T> {
        let Self { id, owner, health, spec, outputs, conflict } = self;
        Live { id, owner, health, spec: convert(spec), outputs, conflict }
    }

    pub fn with_health(self, health: Health) -> Self {
        Self { health, ..self }
    }

    pub fn with_output(mut self, name: &str, value: Option<impl Into<String>>) -> Self {
        self.outputs.extend(value.map(|value| (name.to_owned(), value.into())));
        self
    }

    /// For an unmanaged resource: who manages it, and how the user can avoid the name conflict.
    pub fn managed_by(self, manager: Option<String>, advice: Option<impl Into<String>>) -> Self {
        Self { conflict: NameConflict { manager, advice: advice.map(Into::into) }, ..self }
    }

    /// The message and the advice for a name conflict with this resource.
    pub(super) fn refusal(&self) -> (String, &str) {
        let keeper = self.conflict.manager.as_ref().map(|it| format!(": it belongs to {it}"));
        let message = format!(
            "`{}` exists, and keelup did not create it for this cluster{}",
            self.id,
            keeper.unwrap_or_default()
        );
        let usual = "choose another name, or delete it if it is unused";
        (message, self.conflict.advice.as_deref().unwrap_or(usual))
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

/// Who created a resource, which decides whether keelup may change or delete it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Owner {
    /// Has this cluster's ownership tag.
    Keelup(Address),
    /// Created by the cloud or a controller for this cluster. It is adopted if the blueprint wants
    /// its name, is never pruned, and is deleted with the cluster.
    Cluster,
    /// Never changed or deleted.
    Other,
}

/// Whether a resource is ready. The strings give the reason, for the dashboard.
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
