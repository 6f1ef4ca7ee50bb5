//! A cloud in memory, so that the engine can be run on a paused clock.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::engine::*;

pub const LABELS: [&str; 6] = ["a", "b", "c", "d", "e", "pool"];
pub const POOL: usize = 5;

/// A resource in the in-memory cloud.
#[derive(Debug, Clone)]
pub struct Stored {
    pub kind: usize,
    pub address: String,
    pub settings: Value,
    pub health: Health,
}

/// Runs before each call, and can fail it.
type Hook = Box<dyn FnMut(&mut State, &str) -> Result<(), Fault> + Send>;

/// The contents of the in-memory cloud.
#[derive(Default)]
pub struct State {
    pub things: BTreeMap<String, Stored>,
    /// By id.
    pub with_data: BTreeSet<String>,
    pub unlistable: BTreeSet<usize>,
    pub in_use: InUse,
    /// Each write that was sent, as in `delete a-1`.
    pub writes: Vec<String>,
    /// How long a write takes.
    pub latency: Duration,
    /// Runs before each call, and can refuse it.
    pub hook: Option<Hook>,
}

/// The client of the in-memory cloud.
#[derive(Default)]
pub struct Memory(Mutex<State>);

impl Memory {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    pub fn put(&self, kind: usize, id: &str, address: &str, settings: Value) {
        let stored = Stored { kind, address: address.to_owned(), settings, health: Health::Ready };
        self.state().things.insert(id.to_owned(), stored);
    }

    pub fn ids(&self) -> Vec<String> {
        self.state().things.keys().cloned().collect()
    }

    pub fn on_call(
        &self,
        hook: impl FnMut(&mut State, &str) -> Result<(), Fault> + Send + 'static,
    ) {
        self.state().hook = Some(Box::new(hook));
    }

    fn call(&self, name: &str) -> Result<(), Fault> {
        let mut state = self.state();
        let Some(mut hook) = state.hook.take() else { return Ok(()) };
        let result = hook(&mut state, name);
        state.hook = Some(hook);
        result
    }

    async fn write(&self, name: String) -> Result<(), Fault> {
        may_write()?;
        self.state().writes.push(name.clone());
        let latency = self.state().latency;
        sleep(latency).await;
        self.call(&name)
    }
}

#[async_trait]
impl Neighbours for Memory {
    async fn in_use(&self) -> Result<InUse, Fault> {
        Ok(self.state().in_use.clone())
    }
}

/// A test resource. `KIND` is an index into [`LABELS`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Thing<const KIND: usize> {
    pub name: String,
    pub address: String,
    pub settings: Value,
}

pub fn thing<const KIND: usize>(name: &str, settings: Value) -> Thing<KIND> {
    Thing { name: name.to_owned(), address: name.to_owned(), settings }
}

#[async_trait]
impl<const KIND: usize> Kind for Thing<KIND> {
    type Client = Memory;

    const INFO: KindInfo = KindInfo {
        fixed: &["settings.size"],
        fields: &[
            Field::harmless("settings.note"),
            Field::harmless("settings.peer"),
            Field::judged("settings.public", |it| {
                (it.new == true).then(|| Risk::exposes("it opens"))
            }),
            Field::risky("settings.restart", RiskKind::Interrupts, "it restarts"),
            Field::risky("settings.days", RiskKind::LosesData, "logs expire"),
        ],
        replacement: if KIND == POOL { Replacement::CreateFirst } else { Replacement::DeleteFirst },
        is_created_whole: KIND == 1,
        repeat: if KIND == 4 { Repeat::Duplicates } else { Repeat::Safe },
        ..KindInfo::quick(LABELS[KIND], Service::new("memory", 2))
    };

    async fn list(memory: &Memory) -> Result<Vec<Live<Self>>, Fault> {
        memory.call("list")?;
        let state = memory.state();
        if state.unlistable.contains(&KIND) {
            return Err(Fault::new(FaultClass::Denied, "not allowed"));
        }
        let live = |(id, it): (&String, &Stored)| {
            let spec = Self {
                name: id.clone(),
                address: it.address.clone(),
                settings: it.settings.clone(),
            };
            Live::new(id, Owner::Keelup(Address::new(&it.address)), spec)
                .with_health(it.health.clone())
        };
        Ok(state.things.iter().filter(|(_, it)| it.kind == KIND).map(live).collect())
    }

    fn chosen_id(&self) -> Option<String> {
        (Self::INFO.repeat == Repeat::Safe).then(|| self.name.clone())
    }

    fn managed_part(&self, found: Self) -> Self {
        Self { name: self.name.clone(), ..found }
    }

    fn succeeding(self, old: &[Live<Self>]) -> Self {
        let is_taken = old.iter().any(|it| it.id == self.name);
        Self { name: format!("{}{}", self.name, if is_taken { "-next" } else { "" }), ..self }
    }

    async fn create(&self, memory: &Memory, _token: &str) -> Result<String, Fault> {
        memory.write(format!("create {}", self.name)).await?;
        memory.put(KIND, &self.name, &self.address, self.settings.clone());
        Ok(self.name.clone())
    }

    /// Takes a request for each field.
    async fn update(
        &self,
        memory: &Memory,
        live: &Live<Self>,
        changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        for change in &changes.0 {
            let key = change.field.trim_start_matches("settings.");
            memory.write(format!("set {} {key}", live.id)).await?;
            memory.state().things.get_mut(&live.id).unwrap().settings[key] = json!(change.new);
        }
        Ok(None)
    }

    async fn data_at_risk(memory: &Memory, live: &Live<Self>) -> Result<Option<String>, Fault> {
        Ok(memory.state().with_data.contains(&live.id).then(|| "data".to_owned()))
    }

    async fn delete(memory: &Memory, live: &Live<Self>) -> Result<(), Fault> {
        memory.write(format!("delete {}", live.id)).await?;
        memory.state().things.remove(&live.id);
        Ok(())
    }
}

/// A test fixture that plans and runs against the in-memory cloud.
pub struct Bench {
    pub memory: Arc<Memory>,
    pub catalog: Catalog,
    pub consent: Consent,
    pub stop: CancellationToken,
    pub limit: Option<Duration>,
    connections: Connections,
}

impl Bench {
    /// With every kind, and no order between them.
    pub fn new() -> Self {
        let mut catalog = Catalog::default();
        catalog.add::<Thing<0>>();
        catalog.add::<Thing<1>>();
        catalog.add::<Thing<4>>();
        catalog.add::<Thing<POOL>>();
        Self::with(catalog)
    }

    pub fn with(catalog: Catalog) -> Self {
        let (memory, mut connections) = (Arc::<Memory>::default(), Connections::default());
        connections.insert(Arc::clone(&memory));
        let (consent, stop) = Default::default();
        Self { memory, catalog, consent, stop, limit: None, connections }
    }

    /// Without a blueprint, plans a destroy.
    pub async fn plan(&self, blueprint: Option<&Blueprint>) -> ChangeSet {
        let (catalog, connections) = (&self.catalog, &self.connections);
        let inventory =
            &Inventory::of_everything(catalog, connections, crate::engine::Search::Full).await;
        let context = PlanContext {
            inventory,
            catalog,
            connections,
            neighbours: &*self.memory,
            is_first_run: false,
        };
        match blueprint {
            Some(blueprint) => {
                ChangeSet::to_reach(blueprint, context, &self.consent).await.unwrap()
            }
            None => ChangeSet::to_destroy(context, &self.consent).await.unwrap(),
        }
    }

    pub async fn run(&self, changes: ChangeSet) -> Outcome {
        assert_eq!(changes.findings.iter().find(|it| it.is_error()), None);
        let folder = tempfile::tempdir().unwrap();
        let journal = Journal::load(&folder.path().join("journal"));
        let job = Job::new(changes, &self.connections, &*self.memory, &journal, self.limit);
        job.run(&Events::channel().0, &self.stop, RetryRequests::never()).await.0
    }

    pub async fn apply(&self, blueprint: &Blueprint) -> Outcome {
        self.run(self.plan(Some(blueprint)).await).await
    }

    pub fn stop_after(&self, time: Duration) {
        let stop = self.stop.clone();
        tokio::spawn(async move {
            sleep(time).await;
            stop.cancel();
        });
    }

    pub fn writes(&self) -> Vec<String> {
        self.memory.state().writes.clone()
    }
}

pub fn blueprint<const KIND: usize>(things: impl IntoIterator<Item = Thing<KIND>>) -> Blueprint {
    let mut blueprint = Blueprint::default();
    for thing in things {
        blueprint.add(thing.address.clone(), thing);
    }
    blueprint
}
