//! Builds the blueprint from the answers and the facts. Makes no API calls.

mod addons;
mod cluster;
mod data;
mod dns;
mod identity;
mod monitoring;
mod network;
mod rules;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::capacity::{Capacity, Demand};
use super::facts::{COMPUTE, Facts, POSTGRES};
use super::names::{GROUP, Names};
use crate::addons::{AddonFacts, Addons};
use crate::answers::{Aks, AksPool, Answers};
use crate::engine::{AnyHandle, Blueprint, Handle, NodeBuilder};
use crate::providers::azure::types::Group;
use crate::providers::azure::{Arm, Registration, ResourceType, Role, RoleAssignment};
use identity::AksPlatform;
pub(super) use network::delegate_of;
pub(super) use rules::security_rules;

pub(super) fn build(answers: &Answers, aks: &Aks, facts: &Facts, addons: &AddonFacts) -> Blueprint {
    let mut builder = Builder {
        answers,
        aks,
        facts,
        addons,
        names: Names::new(answers, aks, &facts.subscription),
        blueprint: Blueprint::default(),
        group: None,
        capacity: None,
        providers: BTreeMap::new(),
        placed: Vec::new(),
    };
    if aks.resource_group.is_none() {
        let group = builder.tagged::<Group>(GROUP, builder.names.group(), json!({}));
        builder.group = Some(builder.blueprint.add(GROUP, group).handle());
    }
    builder.capacity = facts.is_new_subscription.then(|| builder.check_capacity());
    let network = builder.network();
    let workspace = builder.workspace();
    let control_plane = builder.control_plane(&network, workspace.as_ref());
    builder.collection(workspace.as_ref(), &control_plane);
    builder.registry(&network, &control_plane);
    builder.servers(&network);
    builder.netapp(&network);
    let zones = builder.zones(&network);
    let mut platform =
        AksPlatform::new(&mut builder, zones, control_plane.cluster.output("issuer"));
    let addons = Addons::with_identities(answers, addons, &mut platform);
    builder.addons(&control_plane, addons);
    builder.blueprint
}

struct Builder<'a> {
    answers: &'a Answers,
    aks: &'a Aks,
    facts: &'a Facts,
    addons: &'a AddonFacts,
    names: Names<'a>,
    blueprint: Blueprint,
    /// None if it exists already.
    group: Option<Handle<Arm<Group>>>,
    capacity: Option<Handle<Capacity>>,
    providers: BTreeMap<&'static str, Handle<Registration>>,
    /// The id of each resource so far, for ordering what the answers refer to by id.
    placed: Vec<(String, AnyHandle)>,
}

impl Builder<'_> {
    fn provider(&mut self, namespace: &'static str) -> Handle<Registration> {
        let address =
            format!("providers.{}", namespace.trim_start_matches("Microsoft.").to_lowercase());
        let register = || {
            self.blueprint.add(address, Registration { namespace: namespace.to_owned() }).handle()
        };
        self.providers.entry(namespace).or_insert_with(register).clone()
    }

    fn check_capacity(&mut self) -> Handle<Capacity> {
        let demand = |pool: &AksPool| Demand {
            size: pool.vm_size.clone(),
            spot: pool.spot,
            at_start: pool.min.into(),
            at_most: pool.max.into(),
        };
        let (pools, postgres) = (
            self.aks.pools().iter().map(|it| demand(&it.1)).collect(),
            !self.aks.postgres.is_empty(),
        );
        let (compute, servers) =
            (self.provider(COMPUTE), postgres.then(|| self.provider(POSTGRES)));
        self.blueprint
            .wait_for("providers.capacity", Capacity { pools, postgres })
            .after([&compute])
            .after(&servers)
            .handle()
    }

    /// With tags, and in the cluster's region unless `body` says otherwise.
    fn tagged<T: ResourceType>(&self, address: &str, id: String, body: Value) -> Arm<T> {
        let mut whole = json!({ "location": self.aks.location });
        for (key, value) in body.as_object().into_iter().flatten().filter(|(key, _)| *key != "tags")
        {
            whole[key] = value.clone();
        }
        whole["tags"] = self.names.cluster_id.tags(address, &self.answers.tags);
        for (key, value) in body["tags"].as_object().into_iter().flatten() {
            whole["tags"][key] = value.clone();
        }
        Arm::new(id, whole)
    }

    /// Adds a resource once its group exists and its provider is registered.
    fn place<T: ResourceType>(
        &mut self,
        address: &str,
        resource: Arm<T>,
    ) -> NodeBuilder<'_, Arm<T>> {
        let provider = self.provider(T::API.path.split('/').next().unwrap_or_default());
        let id = resource.id().to_owned();
        let node = self.blueprint.add(address, resource);
        self.placed.push((id, node.handle().any()));
        node.after([&provider]).after(&self.group).after(&self.capacity)
    }

    fn add<T: ResourceType>(
        &mut self,
        address: &str,
        id: String,
        body: Value,
    ) -> NodeBuilder<'_, Arm<T>> {
        self.place(address, self.tagged(address, id, body))
    }

    /// For resource types that have no tags and no location.
    fn add_plain<T: ResourceType>(
        &mut self,
        address: &str,
        id: String,
        properties: Value,
    ) -> NodeBuilder<'_, Arm<T>> {
        self.place(address, Arm::new(id, json!({ "properties": properties })))
    }

    fn grant(
        &mut self,
        address: &str,
        principal: &str,
        role: Role,
        scope: &str,
    ) -> NodeBuilder<'_, RoleAssignment> {
        let assignment = RoleAssignment {
            scope: scope.to_owned(),
            role,
            principal: principal.to_owned(),
            principal_type: "ServicePrincipal".to_owned(),
            address: address.to_owned(),
        };
        self.blueprint.add(address, assignment)
    }
}

/// How ARM refers to another resource, or null for none.
fn link(id: Option<&String>) -> Value {
    id.map_or(Value::Null, |id| json!({ "id": id }))
}

fn switch(is_on: bool) -> &'static str {
    if is_on { "Enabled" } else { "Disabled" }
}
