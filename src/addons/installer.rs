//! Puts add-ons' objects into a blueprint, with their addresses, patches and order.

use std::collections::{BTreeMap, BTreeSet};

use ipnet::Ipv4Net;
use serde_json::{Value, json};

use super::parts::BUILT_IN_NAMESPACES;
use super::releases::ReleaseSource;
use super::{AddonNamespace, Distribution, Manifest, StagedManifests, addresses};
use crate::answers::{Answers, HostCloud};
use crate::engine::{AnyHandle, Blueprint, Kind, NodeBuilder, Risk, Wait};
use crate::providers::kubernetes::{
    KindMarker, Object, Prerequisite, Requirement, admits_everyone, id_of, is_internal,
    is_load_balancer,
};

/// The cluster that the add-ons are installed in.
pub struct HostCluster {
    /// The cluster and the wait for its API server. None on an existing cluster.
    pub built: Option<(AnyHandle, AnyHandle)>,
    pub cloud: HostCloud,
    pub distribution: Distribution,
    /// The value of the cluster's ownership tag.
    pub owner_tag: String,
    /// external-dns's owner id.
    pub record_owner: String,
    /// What has to be ready before a pod can reach a cloud's API.
    pub egress: Vec<AnyHandle>,
    /// The ranges of the nodes' network, if the nodes have public addresses.
    pub public_nodes: Option<Vec<Ipv4Net>>,
    /// The target's outputs that a Git repository may refer to, by key.
    pub outputs: Vec<(&'static str, String)>,
}

/// Adds the add-ons' Kubernetes objects to a blueprint.
pub struct Installer<'a> {
    blueprint: &'a mut Blueprint,
    pub(super) answers: &'a Answers,
    /// The ids of the namespaces and service accounts in the answers that someone else created.
    pub(super) unmanaged: &'a BTreeSet<String>,
    pub(super) host: HostCluster,
    /// On an existing cluster, kube-system may be restricted, and other answers may be applied too.
    pub(super) avoids_kube_system: bool,
    risk_of_public_load_balancer: Option<Risk>,
    /// Each object in the blueprint, by id.
    objects: BTreeMap<String, AnyHandle>,
    /// By name, since add-ons may share one.
    namespaces: BTreeMap<String, AnyHandle>,
    /// By address.
    kind_markers: BTreeMap<String, AnyHandle>,
}

impl<'a> Installer<'a> {
    pub(super) fn new(
        blueprint: &'a mut Blueprint,
        answers: &'a Answers,
        unmanaged: &'a BTreeSet<String>,
        host: HostCluster,
        avoids_kube_system: bool,
        risk_of_public_load_balancer: Option<Risk>,
    ) -> Self {
        let (objects, namespaces, kind_markers) = Default::default();
        Self {
            blueprint,
            answers,
            unmanaged,
            risk_of_public_load_balancer,
            host,
            avoids_kube_system,
            objects,
            namespaces,
            kind_markers,
        }
    }

    /// Where keelup's own ConfigMaps go.
    pub(super) fn own_namespace(&self) -> &'static str {
        if self.avoids_kube_system { "default" } else { "kube-system" }
    }

    /// The addresses start with `group`. Every object waits for `after`, and the pods also for
    /// `needs`.
    pub(super) fn addon(
        &mut self,
        group: &str,
        addon: StagedManifests,
        after: &[AnyHandle],
        needs: &[AnyHandle],
    ) -> Vec<AnyHandle> {
        self.addon_with(group, addon, (after, needs), |object| object)
    }

    /// Like [`Self::addon`], with `finish` applied to each object. Returns the workload's handles.
    pub(super) fn addon_with(
        &mut self,
        group: &str,
        addon: StagedManifests,
        (after, needs): (&[AnyHandle], &[AnyHandle]),
        finish: impl Fn(Object) -> Object,
    ) -> Vec<AnyHandle> {
        let mut stage = |manifests: Vec<Manifest>, ready: &[AnyHandle], started: &[AnyHandle]| {
            let add = |Manifest { name, object }| {
                let placed = self.object_with(&format!("{group}.{name}"), object, &finish);
                placed.after(after).after(ready).after_starting(started).handle().any()
            };
            manifests.into_iter().map(add).collect::<Vec<_>>()
        };
        let prerequisites = stage(addon.prerequisites, &[], &[]);
        let services = stage(addon.services, &[], &[]);
        stage(addon.workload, &[&prerequisites, needs].concat(), &services)
    }

    pub(super) fn namespace(&mut self, group: &str, home: AddonNamespace) -> Option<AnyHandle> {
        let address = format!("{group}.namespace");
        let (name, handle) = match home {
            AddonNamespace::BuiltIn => return None,
            AddonNamespace::Own { name, .. } | AddonNamespace::Given { name, .. }
                if self.namespaces.contains_key(&name) =>
            {
                return self.namespaces.get(&name).cloned();
            }
            AddonNamespace::Own { name, manifest } => {
                (name, self.object(&address, manifest).handle().any())
            }
            AddonNamespace::Given { name, answer } => {
                // Not at `address`, so it is not confused with a namespace that keelup created
                // earlier.
                let need = Prerequisite::Object(format!("Namespace/{name}"));
                (name, self.require(&format!("{group}.needs.namespace"), need, answer))
            }
        };
        self.namespaces.insert(name, handle.clone());
        Some(handle)
    }

    /// A namespace for the user's own pods, so it sets no Pod Security level. None if it exists.
    pub(super) fn users_namespace(&mut self, name: &str) -> Option<AnyHandle> {
        let id = format!("Namespace/{name}");
        if BUILT_IN_NAMESPACES.contains(&name) || self.unmanaged.contains(&id) {
            return None;
        }
        self.planned(&id).or_else(|| {
            let manifest =
                json!({ "apiVersion": "v1", "kind": "Namespace", "metadata": { "name": name } });
            Some(self.object(&format!("{}.{name}", addresses::NAMESPACES), manifest).handle().any())
        })
    }

    /// The object with this id, if it is in the blueprint already.
    pub(super) fn planned(&self, id: &str) -> Option<AnyHandle> {
        self.objects.get(id).cloned()
    }

    /// Everything that is in the blueprint so far.
    pub(super) fn everything(&self) -> Vec<AnyHandle> {
        self.blueprint.handles()
    }

    /// Stands for the objects of a release whose manifest has not been read.
    pub(super) fn unread(&mut self, address: &str, source: ReleaseSource) -> AnyHandle {
        self.wait_for(address, source.unread()).handle().any()
    }

    /// A CRD that is in the blueprint, or else a check that the cluster serves its API.
    pub(super) fn require_api(
        &mut self,
        prefix: &str,
        [group, version, resource]: [&str; 3],
        answer: &str,
    ) -> AnyHandle {
        let planned = self.planned(&format!("CustomResourceDefinition/{resource}.{group}"));
        // The definitions that keelup installs need not serve an alpha version.
        planned.filter(|_| !version.contains("alpha")).unwrap_or_else(|| {
            let need = Prerequisite::Api {
                group_version: format!("{group}/{version}"),
                resource: resource.to_owned(),
            };
            self.require(&format!("{prefix}.needs.{resource}.{group}"), need, answer)
        })
    }

    pub(super) fn require(&mut self, address: &str, need: Prerequisite, answer: &str) -> AnyHandle {
        self.wait_for(address, Requirement { need, answer: answer.to_owned() }).handle().any()
    }

    pub(super) fn object(&mut self, address: &str, manifest: Value) -> NodeBuilder<'_, Object> {
        self.object_with(address, manifest, |object| object)
    }

    fn object_with(
        &mut self,
        address: &str,
        manifest: Value,
        finish: impl Fn(Object) -> Object,
    ) -> NodeBuilder<'_, Object> {
        let manifest = self.patched(address, manifest);
        let marker = KindMarker::needed_by(&manifest).map(|it| self.kind_marker(&it));
        let is_public =
            is_load_balancer(&manifest) && !is_internal(&manifest) && admits_everyone(&manifest);
        let risk = self.risk_of_public_load_balancer.clone().filter(|_| is_public);
        let id = id_of(&manifest);
        let object = finish(Object::new(manifest, &self.host.owner_tag, address));
        let placed = self.host.contain(self.blueprint.add(address, object));
        self.objects.insert(id, placed.handle().any());
        placed.risky_to_add(risk).after(&marker)
    }

    fn kind_marker(&mut self, marker: &KindMarker<'_>) -> AnyHandle {
        let (address, owner) = (marker.address(), &self.host.owner_tag);
        if let Some(handle) = self.kind_markers.get(&address) {
            return handle.clone();
        }
        let object = Object::new(marker.manifest(self.own_namespace(), owner), owner, &address);
        let handle = self.add(&address, object).handle().any();
        self.kind_markers.entry(address).or_insert(handle).clone()
    }

    pub(super) fn patched(&self, address: &str, mut manifest: Value) -> Value {
        if let Some(patch) = self.answers.patches.get(address) {
            patch.apply_to(&mut manifest);
            // The API server rejects `rollingUpdate` with the Recreate strategy.
            if let Some(Value::Object(strategy)) = manifest.pointer_mut("/spec/strategy")
                && strategy.get("type").is_some_and(|it| it == "Recreate")
            {
                strategy.remove("rollingUpdate");
            }
        }
        manifest
    }

    pub(super) fn add<K: Kind>(&mut self, address: &str, spec: K) -> NodeBuilder<'_, K> {
        self.host.contain(self.blueprint.add(address, spec))
    }

    pub(super) fn wait_for<W: Wait>(&mut self, address: &str, wait: W) -> NodeBuilder<'_, W> {
        self.host.contain(self.blueprint.wait_for(address, wait))
    }
}

impl HostCluster {
    fn contain<'b, K>(&self, placed: NodeBuilder<'b, K>) -> NodeBuilder<'b, K> {
        match &self.built {
            Some((cluster, api)) => placed.inside(cluster).after([api]),
            None => placed,
        }
    }
}
