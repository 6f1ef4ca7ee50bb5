//! The types of object that keelup knows, and reading them as plain JSON.

use futures::future::try_join_all;
use kube::api::{ApiResource, DynamicObject, GetParams, GroupVersionKind, ListParams};
use kube::{Api, Client};
use serde_json::{Value, json};

use super::Kubernetes;
use crate::engine::{Fault, FaultClass};
use types::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Type<'a> {
    pub group: &'a str,
    pub version: &'a str,
    pub kind: &'a str,
}

pub mod types {
    use super::Type;

    pub(super) const fn of(group: &'static str, kind: &'static str) -> Type<'static> {
        Type { group, version: "v1", kind }
    }

    pub(super) const RBAC: &str = "rbac.authorization.k8s.io";
    pub const CERTIFICATE: Type = of("cert-manager.io", "Certificate");
    pub const CHALLENGE: Type = of("acme.cert-manager.io", "Challenge");
    pub const CLUSTER_ISSUER: Type = of("cert-manager.io", "ClusterIssuer");
    pub const CLUSTER_ROLE: Type = of(RBAC, "ClusterRole");
    pub const CONFIG_MAP: Type = of("", "ConfigMap");
    pub const CRON_JOB: Type = of("batch", "CronJob");
    pub const CSI_DRIVER: Type = of("storage.k8s.io", "CSIDriver");
    pub const DAEMON_SET: Type = of("apps", "DaemonSet");
    pub const DEPLOYMENT: Type = of("apps", "Deployment");
    pub const EVENT: Type = of("", "Event");
    pub const INGRESS: Type = of("networking.k8s.io", "Ingress");
    pub const INGRESS_CLASS: Type = of("networking.k8s.io", "IngressClass");
    pub const ISSUER: Type = of("cert-manager.io", "Issuer");
    pub const LEASE: Type = of("coordination.k8s.io", "Lease");
    pub const NODE: Type = of("", "Node");
    pub const POD: Type = of("", "Pod");
    pub const ROLE: Type = of(RBAC, "Role");
    /// Only OpenShift serves it.
    pub const ROUTER: Type = of("operator.openshift.io", "IngressController");
    pub const SECRET: Type = of("", "Secret");
    pub const SERVICE: Type = of("", "Service");
    pub const SERVICE_ACCOUNT: Type = of("", "ServiceAccount");
    pub const STORAGE_CLASS: Type = of("storage.k8s.io", "StorageClass");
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
    of("apiextensions.k8s.io", "CustomResourceDefinition"),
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
        let is_known = self.is_always_listed()
            || [CHALLENGE, CSI_DRIVER, ISSUER, STORAGE_CLASS].contains(&self);
        // A CRD's group has a dot.
        if self.group.contains('.') && !is_known {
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
pub(super) fn qualified_id(object: &Value) -> String {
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
