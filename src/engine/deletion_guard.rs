//! The reasons not to delete a resource: it holds data, or something outside the cluster uses it.
//! The preview checks, and each step checks again just before it deletes.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;

use super::catalog::CatalogEntry;
use super::deletion::ToDelete;
use super::driver::Observed;
use super::{Address, Connections, Fault, Health, KindId, Selection};

/// The resources in use outside the cluster, each with the reason. No flag deletes them.
pub type InUse = BTreeMap<Address, String>;

/// Finds which of the cluster's resources are used by something outside it.
#[async_trait]
pub trait Neighbours: Send + Sync {
    /// Queries the cloud on every call.
    async fn in_use(&self) -> Result<InUse, Fault>;
}

/// Why a resource must not be deleted.
#[derive(Debug, Clone)]
pub(super) enum KeepReason {
    InUse(String),
    Data(String),
}

impl KeepReason {
    /// Why the resource is kept.
    pub fn note(&self) -> String {
        match self {
            Self::InUse(reason) => reason.clone(),
            Self::Data(data) => format!("holds {data}; --delete-data removes it"),
        }
    }
}

/// Checks whether a resource is safe to delete.
pub(super) struct DeletionGuard<'a> {
    connections: &'a Connections,
    neighbours: &'a dyn Neighbours,
    delete_data: Selection,
    /// How many `in_use` queries have started.
    inquiries: Mutex<u64>,
    /// The latest reply, with its query number.
    latest: tokio::sync::Mutex<(u64, InUse)>,
    /// The resources that the run has started to delete, which no longer count as dependants.
    deleting: Mutex<HashSet<(KindId, String)>>,
}

impl<'a> DeletionGuard<'a> {
    pub fn new(
        connections: &'a Connections,
        neighbours: &'a dyn Neighbours,
        delete_data: Selection,
    ) -> Self {
        let (inquiries, latest, deleting) = Default::default();
        Self { connections, neighbours, delete_data, inquiries, latest, deleting }
    }

    /// What is in use now. Concurrent callers share a query, but never one that began before their
    /// call.
    pub async fn in_use(&self) -> Result<InUse, Fault> {
        let earlier = *lock(&self.inquiries);
        let mut latest = self.latest.lock().await;
        if latest.0 <= earlier {
            let number = {
                let mut inquiries = lock(&self.inquiries);
                *inquiries += 1;
                *inquiries
            };
            *latest = (number, self.neighbours.in_use().await?);
        }
        Ok(latest.1.clone())
    }

    pub async fn about(
        &self,
        listing: &CatalogEntry,
        observed: &Observed,
        in_use: &InUse,
    ) -> Result<Option<KeepReason>, Fault> {
        if let Some(reason) = observed.address().and_then(|address| in_use.get(address)) {
            return Ok(Some(KeepReason::InUse(reason.clone())));
        }
        if self.delete_data.covers(listing.info.id, &observed.id)
            || observed.health == Health::Deleting
        {
            return Ok(None);
        }
        Ok(listing.driver.data_at_risk(self.connections, observed).await?.map(KeepReason::Data))
    }

    /// The first of `dependants` that is still there and would now be kept, with the reason.
    pub async fn first_to_stay<'d>(
        &self,
        dependants: &'d [Arc<ToDelete>],
        in_use: &InUse,
    ) -> Result<Option<(&'d Address, KeepReason)>, Fault> {
        for dependant in dependants.iter().filter(|it| !self.is_deleting(it)) {
            let ToDelete { address, listing, observed } = &**dependant;
            let keep_reason = self.about(listing, observed, in_use).await;
            if matches!(keep_reason, Ok(None)) || self.is_deleting(dependant) {
                continue;
            }
            let now = listing.driver.get(self.connections, &observed.id).await?;
            if now.is_some_and(|it| it.health != Health::Deleting) {
                return Ok(keep_reason?.map(|keep_reason| (address, keep_reason)));
            }
        }
        Ok(None)
    }

    pub fn start_deleting(&self, kind: KindId, id: &str) {
        lock(&self.deleting).insert((kind, id.to_owned()));
    }

    fn is_deleting(&self, to_delete: &ToDelete) -> bool {
        lock(&self.deleting).contains(&(to_delete.kind(), to_delete.observed.id.clone()))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
