//! Removing Flux without removing what it deployed, and stopping it before a cluster is deleted.

use std::time::Duration;

use async_trait::async_trait;
use kube::api::{DeleteParams, ListParams, Patch, PatchParams};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::resources::{ObjectPath, qualified_id, unless_missing};
use super::types::{DEPLOYMENT, KUSTOMIZATION, POD};
use super::{KUBERNETES, Kubernetes, Type, Whole, id_of};
use crate::engine::{Fault, FaultClass, Kind, KindInfo, Live, Owner};

pub const NAMESPACE: &str = "flux-system";
pub const COMPONENT: &str = "app.kubernetes.io/component";
/// The name of the ConfigMap with keelup's outputs.
pub const OUTPUTS: &str = "keelup-outputs";
/// The controllers that create and delete workloads.
const DEPLOYERS: &str = "helm-controller,kustomize-controller";

pub(super) fn is_sync(object: &Value) -> bool {
    Type::of_manifest(object).is_some_and(|it| it.is_same_kind(KUSTOMIZATION))
}

/// Deleting one of Flux's CRDs or its namespace deletes its objects. A running controller would then
/// delete their workloads, and with none running, their finalizers would block the deletion.
pub(super) async fn prepare_deletion(cluster: &Kubernetes, object: &Value) -> Result<(), Fault> {
    let defined = Type::defined_by(object);
    if Whole::of(object) != Some(Whole::Flux)
        || (defined.is_none() && object["kind"] != "Namespace")
    {
        return Ok(());
    }
    let labelled = |key: &str| {
        ListParams::default()
            .labels(&format!("{key} in ({DEPLOYERS},notification-controller,source-controller)"))
    };
    let (of_deployments, of_pods) = (labelled(COMPONENT), labelled("app"));
    let (deployments, pods) = tokio::try_join!(
        cluster.list(&[DEPLOYMENT], Some(NAMESPACE), &of_deployments),
        cluster.list(&[POD], Some(NAMESPACE), &of_pods)
    )?;
    if let Some(running) = deployments.first().or(pods.first()) {
        let message = format!("{} has to stop first", id_of(running));
        return Err(Fault::new(FaultClass::NotYet(Duration::from_mins(10)), message));
    }
    let objects = cluster.everywhere(defined.as_slice()).await?;
    for held in objects.iter().filter(|it| it["metadata"]["finalizers"].is_array()) {
        let (id, patch) =
            (qualified_id(held), Patch::Merge(json!({ "metadata": { "finalizers": null } })));
        let (path, params) = (ObjectPath::of(&id)?, PatchParams::default());
        let release = |client| async {
            unless_missing(
                async { path.api(client).await?.patch(path.name, &params, &patch).await }.await,
            )
        };
        cluster.write(release).await?;
    }
    Ok(())
}

/// A Flux controller that deploys workloads, whoever installed it. While it runs, it puts back the
/// LoadBalancer Services that a destroy deletes.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FluxController {}

#[async_trait]
impl Kind for FluxController {
    type Client = Kubernetes;

    const INFO: KindInfo = KindInfo {
        limit: Duration::from_mins(2),
        ..KindInfo::quick("Flux controller", KUBERNETES)
    };

    async fn list(cluster: &Kubernetes) -> Result<Vec<Live<Self>>, Fault> {
        let labelled = ListParams::default().labels(&format!("{COMPONENT} in ({DEPLOYERS})"));
        let found = cluster.list(&[DEPLOYMENT], None, &labelled).await?;
        Ok(found.iter().map(|it| Live::new(id_of(it), Owner::Cluster, Self {})).collect())
    }

    async fn delete(cluster: &Kubernetes, live: &Live<Self>) -> Result<(), Fault> {
        cluster.delete(&live.id, DeleteParams::background()).await
    }
}
