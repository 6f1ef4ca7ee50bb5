//! The resources that the answers call for, as a graph.

use std::collections::BTreeSet;
use std::sync::Arc;

use std::marker::PhantomData;
use std::time::Duration;

use indexmap::IndexMap;

use serde_json::Value;

use super::reference::{self, Known};
use super::wait::ErasedWait;
use super::{Action, Address, Entry, Finding, Kind, KindInfo, Outputs, Risk, Wait};

/// A resource that is in the blueprint. Each kind adds a method for each of its outputs.
#[derive(Debug)]
pub struct Handle<K> {
    address: Address,
    kind: PhantomData<K>,
}

/// For ordering steps, where the kind does not matter.
pub type AnyHandle = Handle<()>;

impl<K> Handle<K> {
    pub fn id(&self) -> String {
        self.output("id")
    }

    /// Text that turns into the output's value once it is known, and orders the steps to suit.
    pub fn output(&self, name: &str) -> String {
        reference::to(&self.address, name)
    }

    pub fn any(&self) -> Handle<()> {
        Handle { address: self.address.clone(), kind: PhantomData }
    }
}

impl<K> Clone for Handle<K> {
    fn clone(&self) -> Self {
        Self { address: self.address.clone(), kind: PhantomData }
    }
}

/// A node of the graph: a resource, or a wait.
#[derive(Clone)]
pub(super) struct Resource {
    pub address: Address,
    pub kind: KindInfo,
    /// None for a resource.
    pub wait: Option<Arc<dyn ErasedWait>>,
    pub spec: Value,
    pub foreseen: Outputs,
    /// Must be ready first.
    pub inputs: BTreeSet<Address>,
    /// Must exist first, ready or not.
    pub underway: BTreeSet<Address>,
    pub parent: Option<Address>,
    pub wait_policy: WaitPolicy,
    /// Told to the user as soon as the outputs that it refers to are known.
    pub notices: Vec<String>,
    /// Of adding it to this cluster, besides those that its kind can tell from its settings.
    pub risks_of_adding: Vec<Risk>,
}

/// How a step treats a resource that is slow or refuses.
#[derive(Debug, Clone, Copy, Default)]
pub struct WaitPolicy {
    /// Instead of the kind's own limit on the step's time.
    pub limit: Option<Duration>,
    /// The step ends once the cloud has accepted the work.
    pub unawaited: bool,
    /// A refusal is a warning, and the run goes on.
    pub optional: bool,
    /// How long a new one takes to have an effect, when nothing shows that it has.
    pub propagation_delay: Duration,
}

/// A resource can refer only to those added before it, so the graph has no cycle and the order of
/// adding is a valid order of creation.
#[derive(Clone, Default)]
pub struct Blueprint {
    resources: IndexMap<Address, Resource>,
    repeated: BTreeSet<Address>,
}

impl Blueprint {
    pub fn add<K: Kind>(&mut self, address: impl Into<String>, spec: K) -> NodeBuilder<'_, K> {
        let foreseen = spec.foreseen();
        let placed = self.insert(Address::new(address), K::INFO, serde_json::json!(spec));
        placed.resource.foreseen = foreseen;
        placed
    }

    /// Adds a step that makes nothing, and holds back whatever comes after it.
    pub fn wait_for<W: Wait>(&mut self, address: impl Into<String>, wait: W) -> NodeBuilder<'_, W> {
        let placed = self.insert(Address::new(address), W::INFO, serde_json::json!(wait));
        placed.resource.wait = Some(Arc::new(wait));
        placed
    }

    fn insert<K>(&mut self, address: Address, kind: KindInfo, spec: Value) -> NodeBuilder<'_, K> {
        if self.resources.contains_key(&address) {
            self.repeated.insert(address.clone());
        }
        let resource = Resource {
            address: address.clone(),
            kind,
            wait: None,
            inputs: reference::sources(&spec),
            spec,
            foreseen: Outputs::new(),
            underway: BTreeSet::new(),
            parent: None,
            wait_policy: WaitPolicy::default(),
            notices: Vec::new(),
            risks_of_adding: Vec::new(),
        };
        NodeBuilder {
            resource: self.resources.entry(address).or_insert(resource),
            kind: PhantomData,
        }
    }

    /// An error for each address that two resources were given. Only the first is in the graph.
    pub fn repeated_addresses(&self) -> impl Iterator<Item = Finding> {
        self.repeated.iter().map(|address| {
            let message = format!("two resources have the address {address}");
            Finding::error(message, "rename the entry in the answers that it is named after")
        })
    }

    pub fn kinds(&self) -> impl Iterator<Item = &KindInfo> {
        self.resources.values().map(|resource| &resource.kind)
    }

    /// The settings of each resource of one kind, with references shown by name.
    pub fn documents<K: Kind>(&self) -> Vec<Value> {
        let known = self.foreseen();
        (self.resources.values())
            .filter(|resource| resource.kind.id == K::INFO.id)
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
        self.resources().filter(|it| it.wait.is_none()).flat_map(
            |Resource { kind, spec, .. }| {
                kind.unclassed("", spec).into_iter().map(|field| format!("{}: {field}", kind.id))
            },
        )
    }

    /// The kind and the settings of each resource.
    #[cfg(test)]
    pub fn specs(&self) -> impl Iterator<Item = (&KindInfo, &Value)> {
        self.resources().filter(|it| it.wait.is_none()).map(|it| (&it.kind, &it.spec))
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
pub struct NodeBuilder<'a, K> {
    resource: &'a mut Resource,
    kind: PhantomData<K>,
}

impl<K> NodeBuilder<'_, K> {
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

    pub fn with_wait_policy(self, wait_policy: WaitPolicy) -> Self {
        self.resource.wait_policy = wait_policy;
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
