//! The kinds for every object that keelup puts in a cluster.

use std::marker::PhantomData;
use std::time::Duration;

use async_trait::async_trait;
use futures::future::join_all;
use kube::api::{DeleteParams, ListParams, Patch, PatchParams};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::dependents::is_traffic_entry;
use super::projection::{MANAGER, digest, is_autoscaled, managed_part};
use super::resources::{ObjectPath, qualified_id};
use super::types::{CERTIFICATE, SECRET};
use super::{
    ALWAYS_LISTED, KUBERNETES, KindMarker, Kubernetes, Type, Whole, data_at_risk, flux,
    graceful_shutdown, health, outage_without, ownership, risks, secret_data,
};
use crate::engine::{
    Address, Effect, Entry, Fault, FaultClass, FieldChange, FieldChanges, Handle, Health, Kind,
    KindInfo, Live, OperationId, Owner, Risk,
};

pub type Object = Applied<GeneralObject>;
/// A separate kind because it has to be deleted first: only cert-manager can clean up after an ACME
/// order.
pub type Certificate = Applied<CertManagerCertificate>;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub struct Applied<T>(Value, #[serde(skip)] PhantomData<T>);

pub trait ObjectCategory: Send + Sync + 'static {
    const LABEL: &'static str;
    const IS_FOR_CERTIFICATES: bool;
}

#[derive(Debug, Clone)]
pub struct GeneralObject;

#[derive(Debug, Clone)]
pub struct CertManagerCertificate;

impl ObjectCategory for GeneralObject {
    const LABEL: &'static str = "Kubernetes object";
    const IS_FOR_CERTIFICATES: bool = false;
}

impl ObjectCategory for CertManagerCertificate {
    const LABEL: &'static str = "certificate";
    const IS_FOR_CERTIFICATES: bool = true;
}

/// Whether a plan's entry is for a Kubernetes object, of either kind.
pub fn is_object(entry: &Entry) -> bool {
    entry.is::<Object>() || entry.is::<Certificate>()
}

impl Handle<Object> {
    /// Of a Secret: changes whenever its values may have.
    pub fn revision(&self) -> String {
        self.output("revision")
    }
}

impl<T: ObjectCategory> Applied<T> {
    pub fn new(mut manifest: Value, mark: &str, address: &str) -> Self {
        ownership::mark(&mut manifest, mark, address);
        Self(manifest, PhantomData)
    }

    pub fn manifest(&self) -> &Value {
        &self.0
    }

    /// Keeps the object for as long as unmanaged objects use what it is a part of.
    pub fn part_of(mut self, whole: Whole<'_>) -> Self {
        ownership::annotate(&mut self.0, data_at_risk::PART_OF, &whole.to_string());
        self
    }

    /// The objects of these types that carry keelup's label.
    pub async fn list_of(
        cluster: &Kubernetes,
        types: &[Type<'_>],
    ) -> Result<Vec<Live<Self>>, Fault> {
        let labelled =
            ListParams::default().labels(&format!("{}={MANAGER}", ownership::MANAGED_BY));
        let found = cluster.list(types, None, &labelled).await?;
        Ok(join_all(found.into_iter().map(|object| Self::describe(cluster, object))).await)
    }

    async fn describe(cluster: &Kubernetes, mut object: Value) -> Live<Self> {
        secret_data::conceal(&mut object);
        let (owner, mut health) = (cluster.owner_of(&object), health::of(&object));
        if let Health::Unready(why) = &mut health
            && let Some(cause) = cluster.diagnose(&object).await
        {
            *why = cause;
        }
        let address = health::load_balancer_address(&object);
        let revision = (object["kind"] == "Secret").then(|| {
            ownership::annotation(&object, ownership::REVISION).unwrap_or("none").to_owned()
        });
        let manager = (owner == Owner::Other).then(|| ownership::manager_of(&object)).flatten();
        let workaround = (object["kind"] == "Namespace")
            .then_some("to use it as it is, set its add-on's `create_namespace` to false");
        Live::new(qualified_id(&object), owner, Self(object, PhantomData))
            .with_health(health)
            .with_output("address", address)
            .with_output("revision", revision)
            .managed_by(manager, workaround)
    }

    async fn apply(&self, cluster: &Kubernetes, leaves_replicas: bool) -> Result<(), Fault> {
        let (id, mut manifest) = (qualified_id(&self.0), self.0.clone());
        ownership::annotate(&mut manifest, ownership::DIGEST, &digest(&self.0));
        secret_data::reveal(&mut manifest)?;
        if leaves_replicas && let Some(Value::Object(spec)) = manifest.get_mut("spec") {
            spec.remove("replicas");
        }
        let path = ObjectPath::of(&id)?;
        let (params, patch) = (PatchParams::apply(MANAGER).force(), Patch::Apply(&manifest));
        let apply =
            |client| async { path.api(client).await?.patch(path.name, &params, &patch).await };
        cluster
            .write(apply)
            .await?
            .map(drop)
            .ok_or_else(|| Fault::permanent("the cluster no longer exists"))
    }
}

#[async_trait]
impl<T: ObjectCategory> Kind for Applied<T> {
    type Client = Kubernetes;

    const INFO: KindInfo = KindInfo {
        typical: Duration::from_secs(10),
        limit: Duration::from_mins(10),
        fixed: risks::FIXED,
        fields: risks::FIELDS,
        ..KindInfo::quick(T::LABEL, KUBERNETES)
    };

    async fn list(cluster: &Kubernetes) -> Result<Vec<Live<Self>>, Fault> {
        let mut types = ALWAYS_LISTED.to_vec();
        types.retain(|it| (*it == CERTIFICATE) == T::IS_FOR_CERTIFICATES);
        let apart = Vec::from_iter(types.extract_if(.., |it| *it == SECRET));
        let (found, secrets) =
            tokio::join!(Self::list_of(cluster, &types), Self::list_of(cluster, &apart));
        let mut found = found?;
        match secrets {
            // Listing Secrets reveals all their values, which is too much access for a job that
            // only plans. The wanted ones are then read by name.
            Err(fault) if fault.has_code("403 Forbidden") => {
                cluster.secrets_refusal.get_or_init(|| fault);
            }
            secrets => found.extend(secrets?),
        }
        let own = found.iter().filter(|it| !it.is_foreign());
        let further = Vec::from_iter(own.filter_map(|it| Some(KindMarker::read(&it.spec.0)?.0)));
        if !further.is_empty() {
            let further = Self::list_of(cluster, &further).await?;
            found.extend(further);
        }
        Ok(found)
    }

    async fn get(cluster: &Kubernetes, id: &str) -> Result<Option<Live<Self>>, Fault> {
        let Some(object) = cluster.read(id).await? else { return Ok(None) };
        Ok(Some(Self::describe(cluster, object).await))
    }

    fn chosen_id(&self) -> Option<String> {
        Some(qualified_id(&self.0))
    }

    fn managed_part(&self, found: Self) -> Self {
        let mut part = managed_part(&found.0, &self.0);
        secret_data::compare(&mut part, &found.0, &self.0);
        if graceful_shutdown::defers_change(&part, &self.0) {
            part.clone_from(&self.0);
        }
        Self(part, PhantomData)
    }

    fn effect_of(change: &FieldChange) -> Effect {
        let is_fixed = Self::INFO.fixed.iter().any(|field| change.is_within(field));
        if is_fixed { Effect::Replaces } else { Effect::Renews("revision") }
    }

    async fn create(&self, cluster: &Kubernetes, _token: &str) -> Result<String, Fault> {
        self.apply(cluster, false).await?;
        Ok(qualified_id(&self.0))
    }

    async fn update(
        &self,
        cluster: &Kubernetes,
        live: &Live<Self>,
        _changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        self.apply(cluster, is_autoscaled(&live.spec.0)).await.map(|()| None)
    }

    fn risks_of_adding(&self) -> Vec<Risk> {
        Vec::from_iter(risks::of_adding(&self.0))
    }

    async fn risks_of_deleting(
        cluster: &Kubernetes,
        live: &Live<Self>,
    ) -> Result<Vec<Risk>, Fault> {
        Ok(Vec::from_iter(outage_without(cluster, &live.spec.0).await?.map(Risk::interrupts)))
    }

    /// An ingress that stays needs its own parts, its certificate and its records. A repository
    /// needs Flux. An object of a further type needs its marker.
    fn depends_on(live: &Live<Self>, other: &Address) -> bool {
        let is_sync =
            live.address().is_some_and(|it| it.group() == "gitops") && flux::is_sync(&live.spec.0);
        (is_traffic_entry(&live.spec.0) && ["dns", "ingress", "tls"].contains(&other.group()))
            || (is_sync && other.group() == "gitops")
            || KindMarker::needed_by(&live.spec.0).is_some_and(|it| it.address() == other.as_str())
    }

    fn container(live: &Live<Self>) -> Option<String> {
        Some(format!("Namespace/{}", live.spec.0["metadata"]["namespace"].as_str()?))
    }

    fn known_as(live: &Live<Self>) -> Vec<String> {
        risks::names_of(&live.spec.0)
    }

    async fn data_at_risk(
        cluster: &Kubernetes,
        live: &Live<Self>,
    ) -> Result<Option<String>, Fault> {
        data_at_risk::of(cluster, &live.spec.0).await
    }

    async fn delete(cluster: &Kubernetes, live: &Live<Self>) -> Result<(), Fault> {
        if let Some(KindMarker(of)) = KindMarker::read(&live.spec.0)
            && let Some(left) =
                Self::list_of(cluster, &[of]).await?.iter().find(|it| !it.is_foreign())
        {
            return Err(Fault::new(
                FaultClass::NotYet(Self::INFO.limit),
                format!("{} has to be deleted first", left.id),
            ));
        }
        flux::prepare_deletion(cluster, &live.spec.0).await?;
        let params = match T::IS_FOR_CERTIFICATES {
            true => DeleteParams::foreground(),
            false => DeleteParams::background(),
        };
        cluster.delete(&live.id, params).await
    }
}
