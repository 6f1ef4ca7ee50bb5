//! Azure Kubernetes Service, with the network, databases and storage around it.

mod access;
mod blueprint;
mod capacity;
mod catalog;
mod cost;
mod databases;
mod facts;
mod in_use;
pub(super) mod lookups;
mod names;
mod outputs;
mod passwords;
mod patching;
mod permissions;
mod preflight;
pub(super) mod record;
mod teardown;
mod versions;
mod workload_roles;

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use secrecy::SecretString;
use serde_json::Value;

use super::client::{Discovery, TargetClient};
use super::outputs::{OutputMap, OutputRequest};
use super::teardown::{Teardown, add_protection, is_protected};
use super::{Check, Component, GeneratedSecret, Upgrade};
use crate::addons::AddonFacts;
use crate::answers::{Aks, Answers, TargetKind};
use crate::engine::{
    Address, Blueprint, Catalog, ChangeSet, ClusterLocation, Connections, Fault, Finding,
    Inventory, Output, Outputs, Purpose, StateFolder,
};
use crate::providers::azure::types::{Cluster, Group, PrivateZone, PublicZone};
use crate::providers::azure::{
    AksTaggedResource, Arm, Azure, CLUSTER_ADDRESS, Cloud, ClusterId, Options, RecordScope,
    ResourceType, RoleAssignment, SignIn,
};
use crate::providers::dns_host::DnsHost;
use crate::providers::kubernetes::Kubernetes;
use access::AksAccess;
pub use access::exec_credential;
pub(super) use catalog::catalog;
pub(super) use cost::bill;
use facts::Facts;
use names::Names;
pub(super) use permissions::role;

const TARGET: TargetKind = TargetKind::Aks;

#[derive(Clone)]
pub(super) struct AksTarget {
    answers: Answers,
    aks: Aks,
    azure: Arc<Azure>,
}

fn cluster_id(answers: &Answers, aks: &Aks) -> ClusterId {
    ClusterId {
        name: answers.name.clone(),
        location: aks.location.clone(),
        record_owner: answers.dns.external_dns.owner_id.clone(),
    }
}

fn place(answers: &Answers, aks: &Aks) -> ClusterLocation {
    ClusterLocation::offline(&answers.name, TARGET.key(), &aks.location)
}

pub(super) fn offline(answers: &Answers, aks: &Aks) -> (ClusterLocation, Blueprint) {
    let blueprint =
        blueprint::build(answers, aks, &Facts::placeholders(aks), &AddonFacts::assumed(answers));
    (
        place(answers, aks),
        add_protection::<Arm<Cluster>>(blueprint, answers, CLUSTER_ADDRESS, false),
    )
}

async fn aks_tagged(azure: &Azure, names: &Names<'_>) -> Vec<AksTaggedResource> {
    // Taking the inventory reports a group that cannot be read.
    let group = azure.get(&names.network_group(), Group::API.version).await.unwrap_or_default();
    let is_own_group = group.is_some_and(|it| Group::API.address(azure, &it).is_some());
    let all = [(names.egress_ip(), names::EGRESS_IP), (names.route_table(), names::ROUTES)];
    all.map(|(id, address)| AksTaggedResource::new(id, address, is_own_group)).into()
}

impl AksTarget {
    pub async fn connect(
        answers: &Answers,
        aks: &Aks,
        folder: &StateFolder,
    ) -> Result<Self, Fault> {
        let cloud = Cloud::of(aks.cloud);
        let external_scopes =
            aks.endpoint.private_dns_zone.iter().chain(&aks.nodes.disk_encryption_set);
        let options = Options {
            cloud,
            sign_in: SignIn::new(cloud, aks.credentials, aks.tenant.as_deref())?,
            subscription: aks.subscription.as_deref(),
            partner_id: aks.partner_id.as_deref(),
            external_scopes: external_scopes.cloned().collect(),
        };
        let mut azure = Azure::connect(cluster_id(answers, aks), options, folder).await?;
        azure.aks_tagged = aks_tagged(&azure, &Names::new(answers, aks, &azure.subscription)).await;
        Ok(Self { answers: answers.clone(), aks: aks.clone(), azure: Arc::new(azure) })
    }

    fn names(&self) -> Names<'_> {
        Names::new(&self.answers, &self.aks, &self.azure.subscription)
    }

    /// The ids of the zones from which the cluster's records are deleted along with it.
    fn zones_to_sweep(&self, inventory: &Inventory) -> Vec<String> {
        let names = self.names();
        let mut zones: Vec<String> =
            self.answers.cloud_zones().values().map(|zone| names.zone(zone)).collect();
        zones.extend(inventory.all::<Arm<PublicZone>>().into_iter().map(|zone| zone.id));
        zones.extend(inventory.all::<Arm<PrivateZone>>().into_iter().map(|zone| zone.id));
        // external-dns's role assignments show the zones it wrote to before the answers changed.
        let grants = inventory.all::<RoleAssignment>().into_iter().map(|it| it.spec);
        zones.extend(grants.filter(|it| it.address.starts_with("dns.zones.")).map(|it| it.scope));
        zones.sort_by_key(|id| id.to_lowercase());
        zones.dedup_by_key(|id| id.to_lowercase());
        zones
    }

    fn kubernetes(&self) -> Kubernetes {
        Kubernetes::new(AksAccess::new(Arc::clone(&self.azure)), self.azure.cluster_id.owner_tag())
    }
}

#[async_trait]
impl TargetClient for AksTarget {
    fn place(&self) -> ClusterLocation {
        let claim = |name: &str| self.azure.caller[name].as_str().map(str::to_owned);
        let caller = ["upn", "appid", "oid"].into_iter().find_map(claim);
        ClusterLocation {
            account: Some(self.azure.subscription.clone()),
            caller,
            ..place(&self.answers, &self.aks)
        }
    }

    fn stated_account(&self) -> (&'static str, Option<&str>) {
        ("target.aks.subscription", self.aks.subscription.as_deref())
    }

    fn catalog(&self) -> Catalog {
        catalog()
    }

    fn connections(&self) -> Connections {
        let mut connections = Connections::default();
        connections.insert(Arc::clone(&self.azure));
        connections.insert(Arc::new(self.kubernetes()));
        connections
    }

    fn dns_host(&self) -> Option<Arc<dyn DnsHost>> {
        Some(self.azure.clone())
    }

    async fn scope_leftovers(
        &self,
        inventory: &Inventory,
        _purpose: Purpose,
        connections: &mut Connections,
    ) -> Result<(), Fault> {
        let zones = self.zones_to_sweep(inventory);
        connections.insert(Arc::new(RecordScope { azure: Arc::clone(&self.azure), zones }));
        Ok(())
    }

    async fn in_use(
        &self,
        inventory: &Inventory,
        _purpose: Purpose,
    ) -> Result<BTreeMap<Address, String>, Fault> {
        in_use::find(self, inventory).await
    }

    async fn discover(
        &self,
        inventory: &Inventory,
        upgrade: Upgrade,
    ) -> (Box<dyn Discovery>, Vec<Finding>) {
        let (facts, findings) = Facts::discover(self, inventory, upgrade).await;
        let is_protected = is_protected::<Arm<Cluster>>(inventory, CLUSTER_ADDRESS);
        (Box::new(Discovered { target: self.clone(), facts, is_protected }), findings)
    }

    async fn components(&self, inventory: &Inventory) -> Result<Vec<Component>, Fault> {
        versions::components(self, inventory).await
    }

    async fn destroy_preflight(
        &self,
        changes: &ChangeSet,
        inventory: &Inventory,
        skipped: &[Check],
    ) -> Vec<Finding> {
        let run =
            Teardown { purpose: Purpose::Destroy, answers: &self.answers, changes, inventory };
        let (teardown, others) = tokio::join!(
            teardown::check(self, run),
            preflight::before_destroy(self, changes, inventory, skipped)
        );
        [teardown, others].concat()
    }

    fn outputs(&self, resources: &BTreeMap<Address, Outputs>) -> Vec<Output> {
        outputs::of(self, resources)
    }

    async fn read_outputs(&self, request: OutputRequest<'_>) -> Result<OutputMap, Fault> {
        outputs::read(self, request).await
    }

    fn secrets(&self) -> Vec<GeneratedSecret> {
        let describe = |(key, _): (&String, _)| {
            let address = names::server_address(key);
            GeneratedSecret { key: names::password_answer(&address), aliases: vec![address] }
        };
        passwords::generated(self).map(describe).collect()
    }

    async fn secret(&self, key: &str) -> Result<SecretString, Fault> {
        passwords::fetch(self, key).await
    }

    async fn forget_unused_secrets(&self, purpose: Purpose) -> Result<(), Fault> {
        passwords::forget_unused(self, purpose).await
    }

    async fn kubeconfig(&self) -> Result<Option<Value>, Fault> {
        access::kubeconfig(self).await
    }

    async fn public_endpoint(&self) -> Result<Option<super::PublicEndpoint>, Fault> {
        access::public_endpoint(self).await
    }
}

struct Discovered {
    target: AksTarget,
    facts: Facts,
    is_protected: bool,
}

#[async_trait]
impl Discovery for Discovered {
    fn blueprint(&self, addons: &AddonFacts) -> Blueprint {
        let Self { target, facts, is_protected } = self;
        let blueprint = blueprint::build(&target.answers, &target.aks, facts, addons);
        add_protection::<Arm<Cluster>>(blueprint, &target.answers, CLUSTER_ADDRESS, *is_protected)
    }

    async fn preflight(
        &self,
        changes: &ChangeSet,
        inventory: &Inventory,
        skipped: &[Check],
    ) -> Vec<Finding> {
        let answers = &self.target.answers;
        let run = Teardown { purpose: Purpose::Apply, answers, changes, inventory };
        let (teardown, others) = tokio::join!(
            teardown::check(&self.target, run),
            preflight::before_apply(
                &self.target,
                &self.facts.versions,
                changes,
                inventory,
                skipped
            )
        );
        [teardown, others].concat()
    }
}
