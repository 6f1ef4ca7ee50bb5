//! The resources that the answers call for, as a graph.

use std::collections::BTreeSet;
use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::reference::{self, Known};
use super::{Action, Entry, Kind, KindInfo, Outputs, Risk};

/// A resource's stable name within one cluster, such as `network.vpc`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Address(String);

impl Address {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The part before the first dot, which says what the resource is for.
    pub fn group(&self) -> &str {
        self.0.split('.').next().unwrap_or_default()
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A resource that is in the blueprint. Each kind adds a method for each of its outputs.
#[derive(Debug)]
pub struct Handle<K> {
    address: Address,
    kind: PhantomData<K>,
}

impl<K> Handle<K> {
    pub fn id(&self) -> String {
        self.output("id")
    }

    /// Text that turns into the output's value once it is known, and orders the steps to suit.
    pub fn output(&self, name: &str) -> String {
        reference::to(&self.address, name)
    }

    /// For ordering steps, where the kind does not matter.
    pub fn any(&self) -> Handle<()> {
        Handle { address: self.address.clone(), kind: PhantomData }
    }
}

impl<K> Clone for Handle<K> {
    fn clone(&self) -> Self {
        Self { address: self.address.clone(), kind: PhantomData }
    }
}

#[derive(Debug, Clone)]
pub(super) struct Resource {
    pub address: Address,
    pub kind: KindInfo,
    pub spec: Value,
    pub foreseen: Outputs,
    /// Must be ready first.
    pub inputs: BTreeSet<Address>,
    /// Must exist first, ready or not.
    pub underway: BTreeSet<Address>,
    pub parent: Option<Address>,
    pub patience: Patience,
    /// Told to the user as soon as the outputs that it refers to are known.
    pub notices: Vec<String>,
    /// Of adding it to this cluster, besides those that its kind can tell from its settings.
    pub risks_of_adding: Vec<Risk>,
}

/// How a step treats a resource that is slow or refuses.
#[derive(Debug, Clone, Copy, Default)]
pub struct Patience {
    /// Instead of the kind's own limit on the step's time.
    pub limit: Option<Duration>,
    /// The step ends once the cloud has accepted the work.
    pub unawaited: bool,
    /// A refusal is a warning, and the run goes on.
    pub optional: bool,
    /// How long a new one takes to have an effect, when nothing shows that it has.
    pub spreading: Duration,
}

/// A resource can refer only to those added before it, so the graph has no cycle and the order of
/// adding is a valid order of creation.
#[derive(Debug, Clone, Default)]
pub struct Blueprint {
    resources: IndexMap<Address, Resource>,
}

impl Blueprint {
    pub fn add<K: Kind>(&mut self, address: impl Into<String>, spec: K) -> Placed<'_, K> {
        let address = Address::new(address);
        let foreseen = spec.foreseen();
        let spec = serde_json::json!(spec);
        let resource = Resource {
            address: address.clone(),
            kind: K::INFO,
            inputs: reference::sources(&spec),
            spec,
            foreseen,
            underway: BTreeSet::new(),
            parent: None,
            patience: Patience::default(),
            notices: Vec::new(),
            risks_of_adding: Vec::new(),
        };
        debug_assert!(!self.resources.contains_key(&address), "{address} is added twice");
        Placed { resource: self.resources.entry(address).or_insert(resource), kind: PhantomData }
    }

    pub fn kinds(&self) -> impl Iterator<Item = &KindInfo> {
        self.resources.values().map(|resource| &resource.kind)
    }

    /// The settings of each resource of one kind, with references shown by name.
    pub fn documents<K: Kind>(&self) -> Vec<Value> {
        let known = self.foreseen();
        (self.resources.values())
            .filter(|resource| resource.kind.label == K::INFO.label)
            .map(|resource| reference::with_names(&reference::resolve(&resource.spec, &known)))
            .collect()
    }

    /// The preview for an account in which nothing exists yet.
    pub fn entries_unobserved(&self) -> Vec<Entry> {
        let known = self.foreseen();
        let entry = |resource: &Resource| {
            let spec = reference::resolve(&resource.spec, &known);
            Entry::new(resource.address.clone(), &resource.kind, Action::Create, &spec)
        };
        self.resources.values().map(entry).collect()
    }

    /// Each field that its kind does not class, after the kind's label.
    #[cfg(test)]
    pub fn unclassed(&self) -> impl Iterator<Item = String> {
        self.resources().flat_map(|Resource { kind, spec, .. }| {
            kind.unclassed("", spec).into_iter().map(|field| format!("{}: {field}", kind.label))
        })
    }

    pub(super) fn resources(&self) -> impl Iterator<Item = &Resource> {
        self.resources.values()
    }

    /// Of all that has been added so far.
    pub fn handles(&self) -> Vec<Handle<()>> {
        self.resources()
            .map(|it| Handle { address: it.address.clone(), kind: PhantomData })
            .collect()
    }

    pub(super) fn contains(&self, address: &Address) -> bool {
        self.resources.contains_key(address)
    }

    pub(super) fn foreseen(&self) -> Known {
        self.resources()
            .map(|resource| (resource.address.clone(), resource.foreseen.clone()))
            .collect()
    }
}

/// A resource just added, for the orderings that its references do not already give.
pub struct Placed<'a, K> {
    resource: &'a mut Resource,
    kind: PhantomData<K>,
}

impl<K> Placed<'_, K> {
    /// Starts once `others` are ready.
    pub fn after<'h, O: 'h>(self, others: impl IntoIterator<Item = &'h Handle<O>>) -> Self {
        self.resource.inputs.extend(others.into_iter().map(|other| other.address.clone()));
        self
    }

    /// Starts once `others` exist, for things that cannot become ready without this one.
    pub fn after_starting<'h, O: 'h>(
        self,
        others: impl IntoIterator<Item = &'h Handle<O>>,
    ) -> Self {
        self.resource.underway.extend(others.into_iter().map(|other| other.address.clone()));
        self
    }

    /// Cannot exist without `parent`, and so is replaced along with it.
    pub fn inside<P>(self, parent: &Handle<P>) -> Self {
        self.resource.parent = Some(parent.address.clone());
        self.after([parent])
    }

    /// Like [`Self::inside`], but starts as soon as `parent` exists, ready or not.
    pub fn inside_unready<P>(self, parent: &Handle<P>) -> Self {
        self.resource.parent = Some(parent.address.clone());
        self.after_starting([parent])
    }

    pub fn risky_to_add(self, risk: Option<Risk>) -> Self {
        self.resource.risks_of_adding.extend(risk);
        self
    }

    pub fn with_patience(self, patience: Patience) -> Self {
        self.resource.patience = patience;
        self
    }

    /// Tells the user what they can act on as soon as this is made, however long it then takes.
    pub fn announcing(self, notices: impl FnOnce(&Handle<K>) -> Vec<String>) -> Self {
        let handle = Handle { address: self.resource.address.clone(), kind: PhantomData };
        self.resource.notices = notices(&handle);
        self
    }

    pub fn handle(self) -> Handle<K> {
        Handle { address: self.resource.address.clone(), kind: PhantomData }
    }
}
