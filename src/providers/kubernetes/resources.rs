//! Where objects are in the API, and reading and deleting them by id.

use futures::future::try_join_all;
use kube::api::{
    ApiResource, DeleteParams, DynamicObject, GetParams, GroupVersionKind, ListParams,
};
use kube::{Api, Client};
use serde_json::{Value, json};

use super::types::*;
use super::{Kubernetes, each};
use crate::engine::{Fault, FaultClass};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Type<'a> {
    pub group: &'a str,
    pub version: &'a str,
    pub kind: &'a str,
}

/// The types that every run lists. Any other can be applied too, and is listed for as long as
/// its [`KindMarker`](super::KindMarker) exists. Released clusters have these with no marker.
pub const ALWAYS_LISTED: [Type; 19] = [
    CERTIFICATE,
    CLUSTER_ISSUER,
    CLUSTER_ROLE,
    CONFIG_MAP,
    DEPLOYMENT,
    INGRESS,
    INGRESS_CLASS,
    ROLE,
    ROUTER,
    SECRET,
    SERVICE,
    SERVICE_ACCOUNT,
    of("", "Namespace"),
    of("admissionregistration.k8s.io", "MutatingWebhookConfiguration"),
    of("admissionregistration.k8s.io", "ValidatingWebhookConfiguration"),
    DEFINITION,
    of("policy", "PodDisruptionBudget"),
    of(RBAC, "ClusterRoleBinding"),
    of(RBAC, "RoleBinding"),
];

impl<'a> Type<'a> {
    /// None if it lacks `apiVersion` or `kind`.
    pub fn of_manifest(manifest: &'a Value) -> Option<Self> {
        let (api_version, kind) = (manifest["apiVersion"].as_str()?, manifest["kind"].as_str()?);
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        Some(Self { group, version, kind })
    }

    /// The type that a CRD stores. None for any other object.
    pub fn defined_by(object: &'a Value) -> Option<Self> {
        let spec = object.get("spec").filter(|_| object["kind"] == DEFINITION.kind)?;
        let version = each(&spec["versions"]).find(|it| it["storage"] == true)?["name"].as_str()?;
        Some(Self {
            group: spec["group"].as_str()?,
            version,
            kind: spec["names"]["kind"].as_str()?,
        })
    }

    /// Whatever the versions.
    pub fn is_same_kind(self, other: Type<'_>) -> bool {
        (self.group, self.kind) == (other.group, other.kind)
    }

    pub fn is_built_in(self) -> bool {
        !self.group.contains('.') || BUILT_IN_GROUPS.contains(&self.group)
    }

    /// None for a custom resource, whose CRD decides.
    pub fn is_namespaced(self) -> Option<bool> {
        let is_cluster_wide = CLUSTER_WIDE_KINDS.contains(&self.kind)
            || self.kind.ends_with("Class")
            || ["Cluster", "Mutating", "Validating"].iter().any(|it| self.kind.starts_with(it));
        self.is_built_in().then_some(!is_cluster_wide)
    }

    fn is_always_listed(self) -> bool {
        ALWAYS_LISTED.contains(&self)
    }

    /// The first part of an id: the kind alone, or as in `StorageClass.v1.storage.k8s.io`.
    fn in_id(self) -> String {
        let Self { group, version, kind } = self;
        if self.is_always_listed() { kind.to_owned() } else { format!("{kind}.{version}.{group}") }
    }

    fn from_id(text: &'a str) -> Option<Self> {
        match Vec::from_iter(text.splitn(3, '.'))[..] {
            [kind, version, group] => Some(Self { group, version, kind }),
            _ => ALWAYS_LISTED.into_iter().find(|it| it.kind == text),
        }
    }

    /// Its name in paths and in RBAC rules.
    pub fn plural(self) -> String {
        self.resource().plural
    }

    fn resource(self) -> ApiResource {
        ApiResource::from_gvk(&GroupVersionKind::gvk(self.group, self.version, self.kind))
    }

    async fn api(
        self,
        client: Client,
        namespace: Option<&str>,
    ) -> kube::Result<Api<DynamicObject>> {
        let mut resource = self.resource();
        // A CRD can choose any plural. Those of the types that keelup knows follow from their kinds.
        let is_known =
            self.is_always_listed() || self.is_built_in() || [CHALLENGE, ISSUER].contains(&self);
        if !is_known {
            let served = client.list_api_group_resources(&resource.api_version).await?.resources;
            if let Some(found) =
                served.into_iter().find(|it| it.kind == self.kind && !it.name.contains('/'))
            {
                resource.plural = found.name;
            }
        }
        Ok(match namespace {
            Some(namespace) => Api::namespaced_with(client, namespace, &resource),
            None => Api::all_with(client, &resource),
        })
    }

    /// Adds `apiVersion` and `kind`, which the items of a list lack.
    fn manifest(self, object: &DynamicObject) -> Value {
        let mut manifest = json!(object);
        manifest["apiVersion"] = self.resource().api_version.into();
        manifest["kind"] = self.kind.into();
        manifest
    }
}

/// The id from which [`ObjectPath`] can tell where the object is, whatever its type.
pub fn qualified_id(object: &Value) -> String {
    let (of, metadata) = (Type::of_manifest(object).map(Type::in_id), &object["metadata"]);
    let parts = [of.as_deref(), metadata["namespace"].as_str(), metadata["name"].as_str()];
    Vec::from_iter(parts.into_iter().flatten()).join("/")
}

/// Where in the API an object is.
pub(super) struct ObjectPath<'a> {
    pub of: Type<'a>,
    pub namespace: Option<&'a str>,
    pub name: &'a str,
}

impl<'a> ObjectPath<'a> {
    pub fn of(id: &'a str) -> Result<Self, Fault> {
        let parts: Vec<&str> = id.split('/').collect();
        let of = parts.first().and_then(|it| Type::from_id(it));
        match (of, parts.as_slice()) {
            (Some(of), [_, name]) => Ok(Self { of, namespace: None, name }),
            (Some(of), [_, namespace, name]) => Ok(Self { of, namespace: Some(namespace), name }),
            _ => Err(Fault::permanent(format!("{id} is not an object that keelup manages"))),
        }
    }

    pub async fn api(&self, client: Client) -> kube::Result<Api<DynamicObject>> {
        self.of.api(client, self.namespace).await
    }
}

/// A type that the cluster does not serve answers as a missing object does.
pub(super) fn unless_missing<T>(reply: kube::Result<T>) -> kube::Result<Option<T>> {
    match reply {
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(None),
        reply => reply.map(Some),
    }
}

impl Kubernetes {
    /// One that is already gone is no error.
    pub(super) async fn delete(&self, id: &str, params: DeleteParams) -> Result<(), Fault> {
        let path = ObjectPath::of(id)?;
        let delete = |client| async {
            unless_missing(async { path.api(client).await?.delete(path.name, &params).await }.await)
        };
        self.write(delete).await.map(drop)
    }

    /// The object with this id, whoever owns it.
    pub async fn read(&self, id: &str) -> Result<Option<Value>, Fault> {
        let path = ObjectPath::of(id)?;
        let get = |client| async {
            unless_missing(async { path.api(client).await?.get(path.name).await }.await)
        };
        match self.call(get).await {
            Err(fault) if path.of == SECRET && fault.has_code("403 Forbidden") => Err(fault
                .reclassified(FaultClass::Withheld)
                .advise("use credentials that may read Secrets")),
            found => Ok(found?.flatten().map(|object| path.of.manifest(&object))),
        }
    }

    /// None if the cluster does not serve the type.
    pub async fn is_namespaced(&self, of: Type<'_>) -> Result<Option<bool>, Fault> {
        let api_version = &of.resource().api_version;
        let ask = |client: Client| async move {
            unless_missing(match of.group {
                "" => client.list_core_api_resources(api_version).await,
                _ => client.list_api_group_resources(api_version).await,
            })
        };
        let served = self.call(ask).await?.flatten().map(|it| it.resources).unwrap_or_default();
        Ok(served
            .iter()
            .find(|it| it.kind == of.kind && !it.name.contains('/'))
            .map(|it| it.namespaced))
    }

    pub async fn is_openshift(&self) -> Result<bool, Fault> {
        self.serves("security.openshift.io/v1", "securitycontextconstraints").await
    }

    /// The issuer of service account tokens, if the cluster publishes it.
    pub async fn token_issuer(&self) -> Result<Option<String>, Fault> {
        let get = |client: Client| async move {
            let request = kube::core::Request::new("/.well-known")
                .get("openid-configuration", &GetParams::default())
                .map_err(kube::Error::BuildRequest)?;
            unless_missing(client.request::<Value>(request).await)
        };
        let published = self.call(get).await?.flatten().unwrap_or_default();
        Ok(published["issuer"].as_str().map(str::to_owned))
    }

    /// As in `v1.36.2`, with whatever the vendor adds. None if there is no cluster.
    pub async fn version(&self) -> Result<Option<String>, Fault> {
        let ask = |client: Client| async move { client.apiserver_version().await };
        Ok(self.call(ask).await?.map(|it| it.git_version))
    }

    /// The objects of these types, in one namespace or in all.
    pub async fn list(
        &self,
        types: &[Type<'_>],
        namespace: Option<&str>,
        params: &ListParams,
    ) -> Result<Vec<Value>, Fault> {
        let list_each = |client: Client| {
            let mut lists = Vec::new();
            for &of in types {
                let client = client.clone();
                lists.push(async move {
                    let list = async { of.api(client, namespace).await?.list(params).await };
                    let objects = unless_missing(list.await)?.into_iter().flatten();
                    Ok(objects.map(move |object| of.manifest(&object)))
                });
            }
            try_join_all(lists)
        };
        Ok(self.call(list_each).await?.into_iter().flatten().flatten().collect())
    }

    pub async fn everywhere(&self, types: &[Type<'_>]) -> Result<Vec<Value>, Fault> {
        self.list(types, None, &ListParams::default()).await
    }
}
