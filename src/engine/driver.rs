//! Type erasure for kinds, so that the engine can handle them all with their settings as JSON.

use std::marker::PhantomData;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;

use super::{
    Address, Connections, Effect, Fault, FieldChange, FieldChanges, Kind, KindInfo, Live,
    OperationId, Risk, Search, Transition, reference,
};

/// An existing resource of any kind, with its settings as JSON.
pub(super) type Observed = Live<Value>;

/// A type-erased [`Kind`].
#[async_trait]
pub(super) trait Driver: Send + Sync {
    fn info(&self) -> KindInfo;
    fn check_connection(&self, connections: &Connections) -> Result<(), Fault>;
    fn chosen_id(&self, spec: &Value) -> Option<String>;
    fn differences(&self, spec: &Value, observed: &Observed) -> Result<FieldChanges, Fault>;
    fn effect_of(&self, change: &FieldChange) -> Effect;
    fn risks(
        &self,
        spec: &Value,
        observed: &Observed,
        is_first_run: bool,
    ) -> Result<Vec<Risk>, Fault>;
    fn risks_of_adding(&self, spec: &Value) -> Result<Vec<Risk>, Fault>;
    async fn risks_of_deleting(
        &self,
        connections: &Connections,
        observed: &Observed,
    ) -> Result<Vec<Risk>, Fault>;
    fn known_as(&self, observed: &Observed) -> Vec<String>;
    fn depends_on(&self, observed: &Observed) -> Box<dyn Fn(&Address) -> bool>;
    fn container(&self, observed: &Observed) -> Option<String>;
    async fn deletion_blocker(
        &self,
        connections: &Connections,
        observed: &Observed,
    ) -> Option<String>;
    fn succeeding(&self, spec: &Value, old: &[Observed]) -> Result<Value, Fault>;
    async fn list(&self, connections: &Connections, search: Search)
    -> Result<Vec<Observed>, Fault>;
    async fn list_at(
        &self,
        connections: &Connections,
        address: &Address,
    ) -> Result<Vec<Observed>, Fault>;
    async fn get(&self, connections: &Connections, id: &str) -> Result<Option<Observed>, Fault>;
    async fn create(
        &self,
        connections: &Connections,
        spec: &Value,
        token: &str,
    ) -> Result<(String, Option<OperationId>), Fault>;
    async fn update(
        &self,
        connections: &Connections,
        spec: &Value,
        observed: &Observed,
        changes: &FieldChanges,
        token: &str,
    ) -> Result<Option<OperationId>, Fault>;
    async fn is_finished(
        &self,
        connections: &Connections,
        id: &str,
        operation: &OperationId,
    ) -> Result<bool, Fault>;
    async fn data_at_risk(
        &self,
        connections: &Connections,
        observed: &Observed,
    ) -> Result<Option<String>, Fault>;
    async fn delete(&self, connections: &Connections, observed: &Observed) -> Result<(), Fault>;
}

pub(super) fn driver_of<K: Kind>() -> Arc<dyn Driver> {
    Arc::new(DriverOf::<K>(PhantomData))
}

/// The [`Driver`] for kind `K`.
struct DriverOf<K>(PhantomData<K>);

fn erased<K: Kind>(live: Live<K>) -> Observed {
    live.map(|spec| serde_json::json!(spec))
}

pub(super) fn typed<K: Kind>(observed: &Observed) -> Result<Live<K>, Fault> {
    let spec = K::deserialize(&observed.spec)?;
    Ok(observed.clone().map(|_| spec))
}

/// The managed part of what was found, and what is wanted. Both go through the type again, so that
/// its sets are sorted by the values now filled in.
fn comparable<K: Kind>(spec: &Value, observed: &Observed) -> Result<(Value, Value), Fault> {
    let wanted = K::deserialize(spec)?;
    let found = wanted.managed_part(K::deserialize(&observed.spec)?);
    Ok((serde_json::json!(found), serde_json::json!(wanted)))
}

#[async_trait]
impl<K: Kind> Driver for DriverOf<K> {
    fn info(&self) -> KindInfo {
        K::INFO
    }

    fn check_connection(&self, connections: &Connections) -> Result<(), Fault> {
        connections.require::<K::Client>(K::INFO.service).map(drop)
    }

    fn chosen_id(&self, spec: &Value) -> Option<String> {
        K::deserialize(spec).ok()?.chosen_id().filter(|id| reference::is_resolved(id))
    }

    fn differences(&self, spec: &Value, observed: &Observed) -> Result<FieldChanges, Fault> {
        let (found, wanted) = comparable::<K>(spec, observed)?;
        let mut changes = FieldChanges::between(&found, &wanted);
        for change in &mut changes.0 {
            change.forces_replacement = K::effect_of(change) == Effect::Replaces;
        }
        Ok(changes)
    }

    fn effect_of(&self, change: &FieldChange) -> Effect {
        K::effect_of(change)
    }

    fn risks(
        &self,
        spec: &Value,
        observed: &Observed,
        is_first_run: bool,
    ) -> Result<Vec<Risk>, Fault> {
        let ((old, new), found, outputs) =
            (&comparable::<K>(spec, observed)?, &observed.spec, &observed.outputs);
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

    async fn risks_of_deleting(
        &self,
        connections: &Connections,
        observed: &Observed,
    ) -> Result<Vec<Risk>, Fault> {
        let (cloud, _permit) = connections.for_read(K::INFO.service).await?;
        K::risks_of_deleting(cloud, &typed(observed)?).await
    }

    fn depends_on(&self, observed: &Observed) -> Box<dyn Fn(&Address) -> bool> {
        let live = typed::<K>(observed);
        Box::new(move |other| live.as_ref().is_ok_and(|live| K::depends_on(live, other)))
    }

    fn container(&self, observed: &Observed) -> Option<String> {
        K::container(&typed(observed).ok()?)
    }

    async fn deletion_blocker(
        &self,
        connections: &Connections,
        observed: &Observed,
    ) -> Option<String> {
        K::deletion_blocker(connections, &typed(observed).ok()?).await
    }

    fn known_as(&self, observed: &Observed) -> Vec<String> {
        typed(observed).map(|live| K::known_as(&live)).unwrap_or_default()
    }

    fn succeeding(&self, spec: &Value, old: &[Observed]) -> Result<Value, Fault> {
        let old: Vec<Live<K>> = old.iter().map(typed).collect::<Result<_, _>>()?;
        Ok(serde_json::json!(K::deserialize(spec)?.succeeding(&old)))
    }

    async fn list(
        &self,
        connections: &Connections,
        search: Search,
    ) -> Result<Vec<Observed>, Fault> {
        let (cloud, _permit) = connections.for_read(K::INFO.service).await?;
        let found = match search {
            Search::Full => K::list(cloud).await?,
            Search::Linked => K::list_linked(cloud).await?,
        };
        Ok(found.into_iter().filter(|live| !live.is_foreign()).map(erased).collect())
    }

    async fn list_at(
        &self,
        connections: &Connections,
        address: &Address,
    ) -> Result<Vec<Observed>, Fault> {
        let (cloud, _permit) = connections.for_read(K::INFO.service).await?;
        let found = K::list_at(cloud, address).await?;
        Ok(found.into_iter().filter(|live| live.address() == Some(address)).map(erased).collect())
    }

    async fn get(&self, connections: &Connections, id: &str) -> Result<Option<Observed>, Fault> {
        let (cloud, _permit) = connections.for_read(K::INFO.service).await?;
        Ok(K::get(cloud, id).await?.map(erased))
    }

    async fn create(
        &self,
        connections: &Connections,
        spec: &Value,
        token: &str,
    ) -> Result<(String, Option<OperationId>), Fault> {
        K::deserialize(spec)?
            .create_with_operation(connections.require(K::INFO.service)?, token)
            .await
    }

    async fn update(
        &self,
        connections: &Connections,
        spec: &Value,
        observed: &Observed,
        changes: &FieldChanges,
        token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        K::deserialize(spec)?
            .update(connections.require(K::INFO.service)?, &typed(observed)?, changes, token)
            .await
    }

    async fn is_finished(
        &self,
        connections: &Connections,
        id: &str,
        operation: &OperationId,
    ) -> Result<bool, Fault> {
        let (cloud, _permit) = connections.for_read(K::INFO.service).await?;
        K::is_finished(cloud, id, operation).await
    }

    async fn data_at_risk(
        &self,
        connections: &Connections,
        observed: &Observed,
    ) -> Result<Option<String>, Fault> {
        let (cloud, _permit) = connections.for_read(K::INFO.service).await?;
        K::data_at_risk(cloud, &typed(observed)?).await
    }

    async fn delete(&self, connections: &Connections, observed: &Observed) -> Result<(), Fault> {
        K::delete(connections.require(K::INFO.service)?, &typed(observed)?).await
    }
}
