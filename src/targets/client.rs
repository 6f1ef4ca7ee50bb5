//! The interface that each target implements once it is signed in to its cloud.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use secrecy::SecretString;
use serde_json::Value;

use super::outputs::{OutputMap, OutputRequest};
use super::{Check, Component, PublicEndpoint, Upgrade};
use crate::addons::AddonFacts;
use crate::engine::{
    Action, Address, Blueprint, Catalog, ChangeSet, ClusterLocation, Connections, Entry, Fault,
    Finding, InUse, Inventory, Kind, Output, Outputs, Purpose,
};
use crate::providers::dns_host::DnsHost;

#[async_trait]
pub trait TargetClient: Send + Sync {
    fn place(&self) -> ClusterLocation;

    /// The key of the answer that names the account, and its value if set.
    fn stated_account(&self) -> (&'static str, Option<&str>);

    fn catalog(&self) -> Catalog;

    fn connections(&self) -> Connections;

    /// The DNS service of the cluster's account.
    fn dns_host(&self) -> Option<Arc<dyn DnsHost>>;

    /// Adds the connections for leftovers, limited to where the inventory shows the cluster to be.
    async fn scope_leftovers(
        &self,
        inventory: &Inventory,
        purpose: Purpose,
        connections: &mut Connections,
    ) -> Result<(), Fault>;

    /// The resources to keep because something else depends on them, each with the reason. Called
    /// again before each deletion, with the preview's inventory.
    async fn in_use(&self, _inventory: &Inventory, _purpose: Purpose) -> Result<InUse, Fault> {
        Ok(InUse::new())
    }

    /// Reads from the account the facts that an apply needs beyond the answers.
    async fn discover(
        &self,
        inventory: &Inventory,
        upgrade: Upgrade,
    ) -> (Box<dyn Discovery>, Vec<Finding>);

    /// The control plane, pools, node images and managed add-ons, with what each can move to.
    async fn components(&self, inventory: &Inventory) -> Result<Vec<Component>, Fault>;

    /// The checks before a destroy, which needs no facts.
    async fn destroy_preflight(
        &self,
        changes: &ChangeSet,
        inventory: &Inventory,
        skipped: &[Check],
    ) -> Vec<Finding>;

    /// What the user needs to know, from the outputs of the resources that exist.
    fn outputs(&self, resources: &BTreeMap<Address, Outputs>) -> Vec<Output>;

    /// Those and what other tools attach to, reading no more than the request needs.
    async fn read_outputs(&self, request: OutputRequest<'_>) -> Result<OutputMap, Fault>;

    /// The passwords that keelup generates.
    fn secrets(&self) -> Vec<GeneratedSecret> {
        Vec::new()
    }

    /// Reads a generated password from the cloud's secret store.
    async fn secret(&self, key: &str) -> Result<SecretString, Fault> {
        Err(Fault::permanent(format!("{key} is not a generated password")))
    }

    /// Saves on this machine the passwords that the outputs and the kubeconfig point to. Only an
    /// apply does this.
    async fn save_secrets(&self) {}

    /// Removes the local copies of secrets whose resources no longer exist.
    async fn forget_unused_secrets(&self, _purpose: Purpose) -> Result<(), Fault> {
        Ok(())
    }

    /// Whether the answers give keelup credentials for the cluster.
    fn has_credentials(&self) -> bool {
        true
    }

    /// None while there is no cluster.
    async fn kubeconfig(&self) -> Result<Option<Value>, Fault>;

    /// None while there is no cluster. It reads no administrator's credentials.
    async fn public_endpoint(&self) -> Result<Option<PublicEndpoint>, Fault>;
}

/// A target together with the facts that it has discovered. Only this can plan an apply.
#[async_trait]
pub trait Discovery: Send + Sync {
    fn blueprint(&self, addons: &AddonFacts) -> Blueprint;

    /// The checks that depend on what the apply is about to do.
    async fn preflight(
        &self,
        changes: &ChangeSet,
        inventory: &Inventory,
        skipped: &[Check],
    ) -> Vec<Finding>;
}

pub struct GeneratedSecret {
    /// The path of the answer that asks for it.
    pub key: String,
    /// Shorter names, such as its user's.
    pub aliases: Vec<String>,
}

impl GeneratedSecret {
    pub fn is_called(&self, name: &str) -> bool {
        let below_target =
            self.key.strip_prefix("target.").and_then(|it| Some(it.split_once('.')?.1));
        self.key == name || below_target == Some(name) || self.aliases.iter().any(|it| it == name)
    }
}

/// Errors for a cluster that is kept for its data. Where volumes are deleted with their cluster,
/// keeping them means keeping the whole cluster, which defeats the destroy.
pub(super) fn kept_cluster<K: Kind>(changes: &ChangeSet, fix: &str) -> Vec<Finding> {
    let refusal = |entry: &Entry| {
        let message = format!("the cluster {}", entry.note.as_deref().unwrap_or("holds data"));
        match entry.unread {
            true => Finding::error(message, "run the same command once it can be read"),
            false => Finding::error(message, fix).about_usage(),
        }
    };
    changes.planned::<K>(Action::Keep).map(refusal).collect()
}
