//! Emulators for Azure Resource Manager (ARM) and Entra ID. `docs/sandbox.md` is the manual.

mod catalog;
mod clusters;
mod document;
mod draft;
mod error;
mod front;
mod id;
mod kinds;
mod leases;
mod lookups;
mod operations;
mod policy;
mod request;
mod resources;
pub mod sign_in;
mod sizes;
mod store;
mod upgrades;
mod vault_data;
mod versions;

use std::{collections::HashMap, time::Instant};

use tokio::sync::Mutex;

pub use self::{
    catalog::{CloudName, initial_quotas},
    front::router,
};
use self::{
    error::{Answer, ArmError},
    id::Id,
    operations::Operation,
    request::{Request, Target},
    store::Store,
};
use super::{aws::Item, kubernetes::Cluster, sandbox::Sandbox, settings::Settings};

#[derive(Default)]
pub struct Azure(Mutex<State>);

/// The state of the single subscription.
#[derive(Default)]
struct State {
    store: Store,
    operations: Vec<Operation>,
    /// Resources that are busy without a visible operation, and until when.
    pauses: Vec<(Id, Instant)>,
    /// The providers whose registration has begun.
    registering: Vec<&'static str>,
    /// The API servers, by the key of their cluster's id.
    clusters: HashMap<String, Cluster>,
}

/// A request that is being served.
struct Exchange<'a> {
    sandbox: &'a Sandbox,
    state: &'a mut State,
    settings: Settings,
    request: &'a Request,
}

impl Azure {
    async fn serve(&self, sandbox: &Sandbox, settings: Settings, request: &Request) -> Answer {
        let mut state = self.0.lock().await;
        state.advance(&settings, (request.method() == "GET").then_some(&request.id));
        leases::expire(&mut state.store, &settings);
        let mut exchange = Exchange { sandbox, state: &mut state, settings, request };
        let outcome = match request.target {
            Target::Resource(kind) => exchange.serve_resource(kind),
            Target::Lookup(lookup) => exchange
                .check_surroundings(&request.id)
                .and_then(|()| (lookup.serve)(&mut exchange)),
            Target::SecretValue => exchange.read_secret(),
            Target::SignIn(_) | Target::Unknown => Err(ArmError::not_served(request.action())),
        };
        exchange.state.sync_clusters(sandbox, &exchange.settings).await?;
        outcome
    }

    /// Ends the overdue operations that no client has polled.
    pub async fn advance(&self, sandbox: &Sandbox) {
        let mut state = self.0.lock().await;
        let settings = sandbox.settings.borrow().clone();
        state.advance(&settings, None);
        // A failure here is retried at the next request, which reports it.
        let _ = state.sync_clusters(sandbox, &settings).await;
    }

    pub async fn inventory(&self) -> Vec<Item> {
        self.0.lock().await.store.inventory()
    }

    pub async fn clear(&self) {
        *self.0.lock().await = State::default();
    }
}
