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

    /// A placeholder for the output's value. Using it adds a dependency on this resource.
    pub fn output(&self, name: &str) -> String {
        reference::to(&self.address, name)
    }

    pub fn is_at(&self, address: &str) -> bool {
        self.address.as_str() == address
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
    pub known_outputs: Outputs,
    /// Must be ready first.
    pub inputs: BTreeSet<Address>,
    /// Must exist first, ready or not.
    pub underway: BTreeSet<Address>,
    pub parent: Option<Address>,
    pub wait_policy: WaitPolicy,
    /// Shown to the user as soon as the outputs that they refer to are known.
    pub notices: Vec<String>,
    /// The risks of adding it to this cluster, besides those that its kind derives from its
    /// settings.
    pub risks_of_adding: Vec<Risk>,
}

/// How long a step waits for its resource, and whether it may fail.
#[derive(Debug, Clone, Copy, Default)]
pub struct WaitPolicy {
    /// Overrides the kind's timeout.
    pub limit: Option<Duration>,
    /// The step ends once the cloud has accepted the work.
    pub unawaited: bool,
    /// A permanent fault is only a warning, and the run continues.
    pub optional: bool,
    /// How long a new resource takes to propagate, where no API reports it.
    pub propagation_delay: Duration,
}

/// The desired resources, as a dependency graph. A resource can refer only to earlier ones, so
/// there is no cycle and insertion order is a valid creation order.
#[derive(Clone, Default)]
pub struct Blueprint {
    resources: IndexMap<Address, Resource>,
    repeated: BTreeSet<Address>,
}

impl Blueprint {
    pub fn add<K: Kind>(&mut self, address: impl Into<String>, spec: K) -> NodeBuilder<'_, K> {
        let known_outputs = spec.known_outputs();
        let placed = self.insert(Address::new(address), K::INFO, serde_json::json!(spec));
        placed.resource.known_outputs = known_outputs;
        placed
    }

    /// Adds a step that creates nothing, and blocks its dependants until a condition is met.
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
            known_outputs: Outputs::new(),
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
        let known = self.known_outputs();
        (self.resources.values())
            .filter(|resource| resource.kind.id == K::INFO.id)
            .map(|resource| reference::with_names(&reference::resolve(&resource.spec, &known)))
            .collect()
    }

    /// The preview for an account in which nothing exists yet.
    pub fn entries_unobserved(&self) -> Vec<Entry> {
        let known = self.known_outputs();
        let entry = |resource: &Resource| {
            let spec = reference::resolve(&resource.spec, &known);
            Entry::new(resource.address.clone(), &resource.kind, Action::Create, &spec)
        };
        self.resources.values().map(entry).collect()
    }

    /// Each field that has no risk class, prefixed with its kind's label.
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

    /// The handles of everything added so far.
    pub fn handles(&self) -> Vec<Handle<()>> {
        self.resources()
            .map(|it| Handle { address: it.address.clone(), kind: PhantomData })
            .collect()
    }

    pub(super) fn contains(&self, address: &Address) -> bool {
        self.resources.contains_key(address)
    }

    pub(super) fn known_outputs(&self) -> Known {
        self.resources()
            .map(|resource| (resource.address.clone(), resource.known_outputs.clone()))
            .collect()
    }
}

/// Configures a newly added resource, such as with dependencies that its references do not imply.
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

    /// Shows notices as soon as the resource exists, without waiting for it to be ready.
    pub fn announcing(self, notices: impl FnOnce(&Handle<K>) -> Vec<String>) -> Self {
        self.resource.notices = notices(&self.handle());
        self
    }

    pub fn handle(&self) -> Handle<K> {
        Handle { address: self.resource.address.clone(), kind: PhantomData }
    }
}
