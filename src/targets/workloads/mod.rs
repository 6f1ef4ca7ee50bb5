//! Puts what runs in a cluster into its blueprint, on any target.

pub mod checks;
mod dns;
mod facts;
pub mod first_ingress;
mod ingress;
mod node_ports;
mod parents;
mod pruning;
mod rivals;
mod running;
mod tls;

use std::collections::BTreeMap;

use indexmap::IndexMap;
use ipnet::Ipv4Net;
use serde_json::Value;

use crate::addons::{Addon, Distribution, Home, Manifest, build_info, sign_in};
use crate::answers::{Answers, HostCloud};
use crate::engine::{Blueprint, Handle, Kind, Placed};
use crate::providers::kubernetes::{Need, Object, Requirement};
use crate::targets::addresses;
pub use dns::{DnsController, delegate_zones};
pub use facts::AddonFacts;
pub use node_ports::has_public_nodes;
pub use tls::IssuerAccess;

/// A step to wait for, of whatever kind.
pub type Step = Handle<()>;

/// The cluster that the workloads go into.
pub struct Entrance {
    /// The cluster, and the way into it, unless both are there to begin with.
    pub built: Option<(Step, Step)>,
    pub cloud: HostCloud,
    pub distribution: Distribution,
    /// The cluster's ownership mark.
    pub mark: String,
}

/// What a target has made in its cloud for the add-ons.
#[derive(Default)]
pub struct Provisions<'a> {
    /// The owner id for external-dns, unless the cluster has one or the answers give one.
    pub record_owner: String,
    /// None if the zones are hosted elsewhere.
    pub dns: Vec<DnsController<'a>>,
    /// None if the answers give the solver.
    pub issuer: Option<IssuerAccess<'a>>,
    /// What a pod needs in order to reach a cloud's API.
    pub way_out: Vec<Step>,
}

pub struct Workloads<'a> {
    blueprint: &'a mut Blueprint,
    answers: &'a Answers,
    facts: &'a AddonFacts,
    entrance: Entrance,
    /// Add-ons may share one.
    namespaces: BTreeMap<String, Step>,
    /// The ranges that may reach the ingress if the answers name none. If empty, all may.
    usual_sources: Vec<Ipv4Net>,
}

impl<'a> Workloads<'a> {
    pub fn new(
        blueprint: &'a mut Blueprint,
        answers: &'a Answers,
        facts: &'a AddonFacts,
        entrance: Entrance,
    ) -> Self {
        Self {
            blueprint,
            answers,
            facts,
            entrance,
            namespaces: BTreeMap::new(),
            usual_sources: Vec::new(),
        }
    }

    /// external-dns, the ingress controller and TLS, as far as the answers ask for them. Returns
    /// OpenShift's IngressController, if there is one.
    pub fn addons(&mut self, provisions: Provisions<'_>) -> Option<Handle<Object>> {
        let Provisions { record_owner, dns, issuer, way_out } = provisions;
        self.external_dns(&self.facts.record_owner(self.answers, record_owner), dns, &way_out);
        let (ground, slot) = self.ingress_ground();
        let mut needs = Vec::from_iter(slot.as_ref().map(|it| it.secret.clone()));
        if self.facts.holds_redirect {
            // The pods that are serving stay until cert-manager can give the new ones a stopgap.
            needs.extend(self.tls(issuer, &way_out, slot));
            self.proxy(&[ground, needs].concat(), &[]);
            return None;
        }
        self.proxy(&ground, &needs);
        let certificate = self.tls(issuer, &way_out, slot);
        self.router(certificate)
    }

    pub fn build_info(&mut self) {
        let is_guest = self.entrance.built.is_none();
        let namespace = if self.keeps_to_itself() { "default" } else { "kube-system" };
        let mut note = build_info::manifest(&self.entrance.mark, is_guest, namespace);
        if is_guest {
            note["data"]["ingress"] = self.facts.ingress_history.tag().into();
        }
        self.object(addresses::BUILD_INFO, note);
    }

    /// In someone else's cluster, kube-system may be closed, and other answers may be applied too.
    fn keeps_to_itself(&self) -> bool {
        self.entrance.built.is_none() && !self.facts.has_first_layout
    }

    pub fn group_roles(&mut self, groups: &IndexMap<String, String>, prefix: &str) {
        for (role, binding) in sign_in::bindings(groups, prefix) {
            self.object(&format!("sign-in.binding.{role}"), binding);
        }
    }

    /// The addresses start with `group`. All waits for `ground`, and the pods also for `needs`.
    pub fn addon(&mut self, group: &str, addon: Addon, ground: &[Step], needs: &[Step]) {
        self.stages(group, addon, (ground, needs), |object| object);
    }

    /// Like [`Self::addon`], with a last word on each object. Returns the pods' steps.
    fn stages(
        &mut self,
        group: &str,
        addon: Addon,
        (ground, needs): (&[Step], &[Step]),
        finish: impl Fn(Object) -> Object,
    ) -> Vec<Step> {
        let mut stage = |manifests: Vec<Manifest>, ready: &[Step], started: &[Step]| {
            let add = |Manifest { name, object }| {
                let address = format!("{group}.{name}");
                let object = finish(Object::new(
                    self.patched(&address, object),
                    &self.entrance.mark,
                    &address,
                ));
                let risk = self.risk_of_adding(&object);
                self.place(&address, object)
                    .risky_to_add(risk)
                    .after(ground)
                    .after(ready)
                    .after_starting(started)
                    .handle()
                    .any()
            };
            manifests.into_iter().map(add).collect::<Vec<_>>()
        };
        let prerequisites = stage(addon.prerequisites, &[], &[]);
        let services = stage(addon.services, &[], &[]);
        stage(addon.workload, &[&prerequisites, needs].concat(), &services)
    }

    fn namespace(&mut self, group: &str, home: Home) -> Option<Step> {
        let address = format!("{group}.namespace");
        let (name, step) = match home {
            Home::BuiltIn => return None,
            Home::Own { name, .. } | Home::Given { name, .. }
                if self.namespaces.contains_key(&name) =>
            {
                return self.namespaces.get(&name).cloned();
            }
            Home::Own { name, manifest } => (name, self.object(&address, manifest).handle().any()),
            Home::Given { name, answer } => {
                // Not at `address`, so that one which keelup made earlier is not taken for this.
                let need = Need::Object(format!("Namespace/{name}"));
                (name, self.require(&format!("{group}.needs.namespace"), need, answer))
            }
        };
        self.namespaces.insert(name, step.clone());
        Some(step)
    }

    fn require(&mut self, address: &str, need: Need, answer: &str) -> Step {
        self.place(address, Requirement { need, answer: answer.to_owned() }).handle().any()
    }

    fn object(&mut self, address: &str, manifest: Value) -> Placed<'_, Object> {
        let object = Object::new(self.patched(address, manifest), &self.entrance.mark, address);
        self.place(address, object)
    }

    fn patched(&self, address: &str, mut manifest: Value) -> Value {
        if let Some(patch) = self.answers.patches.get(address) {
            patch.apply_to(&mut manifest);
            // The server refuses the two together.
            if let Some(Value::Object(strategy)) = manifest.pointer_mut("/spec/strategy")
                && strategy.get("type").is_some_and(|it| it == "Recreate")
            {
                strategy.remove("rollingUpdate");
            }
        }
        manifest
    }

    fn place<K: Kind>(&mut self, address: &str, spec: K) -> Placed<'_, K> {
        let placed = self.blueprint.add(address, spec);
        match &self.entrance.built {
            Some((cluster, api)) => placed.inside(cluster).after([api]),
            None => placed,
        }
    }
}

pub fn steps<'h, K: 'h>(handles: impl IntoIterator<Item = &'h Handle<K>>) -> Vec<Step> {
    handles.into_iter().map(Handle::any).collect()
}
