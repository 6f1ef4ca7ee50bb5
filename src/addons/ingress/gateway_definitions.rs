//! Gateway API's CRDs: the cluster's own, or a release that keelup installs.

use futures::future::join_all;
use serde_json::Value;

use crate::addons::releases::{self, Provision, ReleaseSource};
use crate::addons::{Installer, StagedManifests};
use crate::answers::{Answers, version_numbers};
use crate::engine::{AnyHandle, Finding, Owner};
use crate::providers::kubernetes::types::GATEWAY;
use crate::providers::kubernetes::{Kubernetes, Object, Whole, manager_of};

pub type GatewayDefinitions = Provision<()>;

const GROUP: &str = "ingress.gateway-api";
const ANSWER: &str = "ingress.gateway_api";
/// Traefik serves no route until it can watch all of these at `v1`.
const WATCHED: [&str; 6] =
    ["backendtlspolicies", "gatewayclasses", "gateways", "grpcroutes", "httproutes", "tlsroutes"];
/// The first release that has them all at `v1`.
const OLDEST: [u32; 2] = [1, 5];

/// None if there is nothing to add to what the answers say.
pub async fn find(
    answers: &Answers,
    cluster: Option<&Kubernetes>,
) -> Result<Option<GatewayDefinitions>, Finding> {
    let Some(cluster) = cluster.filter(|_| answers.ingress.gateway_api) else { return Ok(None) };
    // Errors are ignored: if the cluster is unreachable, so is everything that depends on this.
    let ids = WATCHED.map(|it| format!("CustomResourceDefinition/{it}.{}", GATEWAY.group));
    let found = join_all(Vec::from_iter(ids.iter().map(|id| cluster.read(id)))).await;
    let mut theirs = Vec::from_iter(found.into_iter().flatten().flatten());
    theirs.retain(|it| cluster.owner_of(it) == Owner::Other);
    if let Some(refusal) = theirs.iter().find_map(too_old) {
        return Err(refusal.about(ANSWER));
    }
    if !theirs.is_empty() || !answers.ingress.gateway_definitions.install {
        return Ok(Some(Provision::Theirs(())));
    }
    if cluster.is_openshift().await.unwrap_or_default() {
        let message = "needs Gateway API's definitions, which OpenShift manages itself and this cluster lacks";
        return Err(Finding::error(message, "use Ingresses or Routes").about(ANSWER));
    }
    let is_main = |it: &Value| it["spec"]["names"]["kind"] == GATEWAY.kind;
    ReleaseSource::gateway_api(answers).read(is_main).await.map(Some)
}

fn too_old(definition: &Value) -> Option<Finding> {
    let version = definition["metadata"]["annotations"]
        [format!("{}/bundle-version", GATEWAY.group)]
    .as_str()?;
    let numbers = version_numbers(version.trim_start_matches('v'));
    let manager = manager_of(definition).unwrap_or_else(|| "whatever installed them".to_owned());
    (numbers[..] < OLDEST[..]).then(|| {
        Finding::error(
            format!("needs Gateway API v{}.{} or later, but the cluster has {version}", OLDEST[0], OLDEST[1]),
            format!("keelup never changes definitions that it did not install: upgrade them through {manager}"),
        )
    })
}

/// Returns what has to be ready before anything uses the API.
pub fn install(installer: &mut Installer<'_>, definitions: &GatewayDefinitions) -> Vec<AnyHandle> {
    let answers = installer.answers;
    match definitions {
        _ if !answers.ingress.gateway_api => Vec::new(),
        Provision::Unread => vec![installer.unread(GROUP, ReleaseSource::gateway_api(answers))],
        Provision::Theirs(()) => {
            WATCHED.map(|it| installer.require_api(GROUP, [GATEWAY.group, "v1", it], ANSWER)).into()
        }
        Provision::Release(objects) => {
            let workload =
                objects.iter().map(|it| releases::manifest(it, &answers.images)).collect();
            let all = StagedManifests { workload, ..StagedManifests::default() };
            installer.addon_with(GROUP, all, (&[], &[]), |it: Object| it.part_of(Whole::GatewayApi))
        }
    }
}
