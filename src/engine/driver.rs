//! Lets the engine hold kinds of all types side by side, with their settings as JSON.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use serde_json::Value;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{
    Address, Changes, Effect, Fault, FieldChange, Kind, KindInfo, Live, Risk, Search, Service,
    Ticket, Transition, reference,
};

pub(super) type Seen = Live<Value>;

/// The open connections, one of each type.
#[derive(Default)]
pub struct Clouds {
    connections: HashMap<TypeId, Arc<dyn Any + Send + Sync>>,
    turns: Mutex<HashMap<&'static str, Arc<Semaphore>>>,
}

impl Clouds {
    pub fn insert<C: Send + Sync + 'static>(&mut self, connection: Arc<C>) {
        self.connections.insert(TypeId::of::<C>(), connection);
    }

    pub fn get<C: 'static>(&self) -> Option<&C> {
        self.connections.get(&TypeId::of::<C>())?.downcast_ref()
    }

    /// Waits until `service` has room for another operation.
    pub(super) async fn turn_at(&self, service: Service) -> Option<OwnedSemaphorePermit> {
        let turns = {
            let mut all = self.turns.lock().unwrap_or_else(PoisonError::into_inner);
            let fresh = || Arc::new(Semaphore::new(service.concurrency));
            Arc::clone(all.entry(service.name).or_insert_with(fresh))
        };
        turns.acquire_owned().await.ok()
    }

    fn of<K: Kind>(&self) -> Result<&K::Cloud, Fault> {
        let missing =
            || Fault::permanent(format!("there is no connection to {}", K::INFO.service.name));
        self.get::<K::Cloud>().ok_or_else(missing)
    }

    /// For a read. A write's turn is taken by its worker, which can still stop while it waits.
    async fn turn<K: Kind>(&self) -> Result<(&K::Cloud, Option<OwnedSemaphorePermit>), Fault> {
        Ok((self.of::<K>()?, self.turn_at(K::INFO.service).await))
    }
}

/// [`Kind`] without its types.
#[async_trait]
pub(super) trait Driver: Send + Sync {
    fn info(&self) -> KindInfo;
    fn chosen_id(&self, spec: &Value) -> Option<String>;
    fn differences(&self, spec: &Value, seen: &Seen) -> Result<Changes, Fault>;
    fn effect_of(&self, change: &FieldChange) -> Effect;
    fn risks(&self, spec: &Value, seen: &Seen, is_first_run: bool) -> Result<Vec<Risk>, Fault>;
    fn risks_of_adding(&self, spec: &Value) -> Result<Vec<Risk>, Fault>;
    async fn risks_of_deleting(&self, clouds: &Clouds, seen: &Seen) -> Result<Vec<Risk>, Fault>;
    fn known_as(&self, seen: &Seen) -> Vec<String>;
    fn rests_on(&self, seen: &Seen) -> Box<dyn Fn(&Address) -> bool>;
    async fn holdup(&self, clouds: &Clouds, seen: &Seen) -> Option<String>;
    fn succeeding(&self, spec: &Value, old: &[Seen]) -> Result<Value, Fault>;
    async fn list(&self, clouds: &Clouds, search: Search) -> Result<Vec<Seen>, Fault>;
    async fn list_at(&self, clouds: &Clouds, address: &Address) -> Result<Vec<Seen>, Fault>;
    async fn get(&self, clouds: &Clouds, id: &str) -> Result<Option<Seen>, Fault>;
    async fn create(
        &self,
        clouds: &Clouds,
        spec: &Value,
        token: &str,
    ) -> Result<(String, Option<Ticket>), Fault>;
    async fn update(
        &self,
        clouds: &Clouds,
        spec: &Value,
        seen: &Seen,
        changes: &Changes,
        token: &str,
    ) -> Result<Option<Ticket>, Fault>;
    async fn is_finished(&self, clouds: &Clouds, id: &str, ticket: &Ticket) -> Result<bool, Fault>;
    async fn data_at_risk(&self, clouds: &Clouds, seen: &Seen) -> Result<Option<String>, Fault>;
    async fn delete(&self, clouds: &Clouds, seen: &Seen) -> Result<(), Fault>;
}

pub(super) fn driver_of<K: Kind>() -> Arc<dyn Driver> {
    Arc::new(DriverOf::<K>(PhantomData))
}

struct DriverOf<K>(PhantomData<K>);

fn erased<K: Kind>(live: Live<K>) -> Seen {
    let Live { id, owner, health, spec, outputs } = live;
    Live { id, owner, health, spec: serde_json::json!(spec), outputs }
}

pub(super) fn typed<K: Kind>(seen: &Seen) -> Result<Live<K>, Fault> {
    let Live { id, owner, health, spec, outputs } = seen.clone();
    Ok(Live { id, owner, health, spec: K::deserialize(spec)?, outputs })
}

/// The managed part of what was found, and what is wanted. Both go through the type again, so that
/// its sets are sorted by the values now filled in.
fn comparable<K: Kind>(spec: &Value, seen: &Seen) -> Result<(Value, Value), Fault> {
    let wanted = K::deserialize(spec)?;
    let found = wanted.managed_part(K::deserialize(&seen.spec)?);
    Ok((serde_json::json!(found), serde_json::json!(wanted)))
}

#[async_trait]
impl<K: Kind> Driver for DriverOf<K> {
    fn info(&self) -> KindInfo {
        K::INFO
    }

    fn chosen_id(&self, spec: &Value) -> Option<String> {
        K::deserialize(spec).ok()?.chosen_id().filter(|id| reference::is_resolved(id))
    }

    fn differences(&self, spec: &Value, seen: &Seen) -> Result<Changes, Fault> {
        let (found, wanted) = comparable::<K>(spec, seen)?;
        let mut changes = Changes::between(&found, &wanted);
        for change in &mut changes.0 {
            change.forces_replacement = K::effect_of(change) == Effect::Replaces;
        }
        Ok(changes)
    }

    fn effect_of(&self, change: &FieldChange) -> Effect {
        K::effect_of(change)
    }

    fn risks(&self, spec: &Value, seen: &Seen, is_first_run: bool) -> Result<Vec<Risk>, Fault> {
        let ((old, new), found, outputs) =
            (&comparable::<K>(spec, seen)?, &seen.spec, &seen.outputs);
        Ok(K::INFO.risks(Transition {
            field: "",
            old,
            new,
            found,
            wanted: new,
            outputs,
            is_first_run,
        }))
    }

    fn risks_of_adding(&self, spec: &Value) -> Result<Vec<Risk>, Fault> {
        Ok(K::deserialize(spec)?.risks_of_adding())
    }

    async fn risks_of_deleting(&self, clouds: &Clouds, seen: &Seen) -> Result<Vec<Risk>, Fault> {
        let (cloud, _turn) = clouds.turn::<K>().await?;
        K::risks_of_deleting(cloud, &typed(seen)?).await
    }

    fn rests_on(&self, seen: &Seen) -> Box<dyn Fn(&Address) -> bool> {
        let live = typed::<K>(seen);
        Box::new(move |other| live.as_ref().is_ok_and(|live| K::rests_on(live, other)))
    }

    async fn holdup(&self, clouds: &Clouds, seen: &Seen) -> Option<String> {
        K::holdup(clouds, &typed(seen).ok()?).await
    }

    fn known_as(&self, seen: &Seen) -> Vec<String> {
        typed(seen).map(|live| K::known_as(&live)).unwrap_or_default()
    }

    fn succeeding(&self, spec: &Value, old: &[Seen]) -> Result<Value, Fault> {
        let old: Vec<Live<K>> = old.iter().map(typed).collect::<Result<_, _>>()?;
        Ok(serde_json::json!(K::deserialize(spec)?.succeeding(&old)))
    }

    async fn list(&self, clouds: &Clouds, search: Search) -> Result<Vec<Seen>, Fault> {
        let (cloud, _turn) = clouds.turn::<K>().await?;
        let found = match search {
            Search::Full => K::list(cloud).await?,
            Search::Linked => K::list_linked(cloud).await?,
        };
        Ok(found.into_iter().filter(|live| !live.is_foreign()).map(erased).collect())
    }

    async fn list_at(&self, clouds: &Clouds, address: &Address) -> Result<Vec<Seen>, Fault> {
        let (cloud, _turn) = clouds.turn::<K>().await?;
        let found = K::list_at(cloud, address).await?;
        Ok(found.into_iter().filter(|live| live.address() == Some(address)).map(erased).collect())
    }

    async fn get(&self, clouds: &Clouds, id: &str) -> Result<Option<Seen>, Fault> {
        let (cloud, _turn) = clouds.turn::<K>().await?;
        Ok(K::get(cloud, id).await?.map(erased))
    }

    async fn create(
        &self,
        clouds: &Clouds,
        spec: &Value,
        token: &str,
    ) -> Result<(String, Option<Ticket>), Fault> {
        K::deserialize(spec)?.create_with_ticket(clouds.of::<K>()?, token).await
    }

    async fn update(
        &self,
        clouds: &Clouds,
        spec: &Value,
        seen: &Seen,
        changes: &Changes,
        token: &str,
    ) -> Result<Option<Ticket>, Fault> {
        K::deserialize(spec)?.update(clouds.of::<K>()?, &typed(seen)?, changes, token).await
    }

    async fn is_finished(&self, clouds: &Clouds, id: &str, ticket: &Ticket) -> Result<bool, Fault> {
        let (cloud, _turn) = clouds.turn::<K>().await?;
        K::is_finished(cloud, id, ticket).await
    }

    async fn data_at_risk(&self, clouds: &Clouds, seen: &Seen) -> Result<Option<String>, Fault> {
        let (cloud, _turn) = clouds.turn::<K>().await?;
        K::data_at_risk(cloud, &typed(seen)?).await
    }

    async fn delete(&self, clouds: &Clouds, seen: &Seen) -> Result<(), Fault> {
        K::delete(clouds.of::<K>()?, &typed(seen)?).await
    }
}
