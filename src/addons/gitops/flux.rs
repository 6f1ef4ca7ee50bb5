//! Finds the cluster's Flux, or installs it from its release manifest.

use kube::api::ListParams;
use serde_json::{Value, json};

use crate::addons::parts::RESTRICTED;
use crate::addons::releases::{self, Provision, ReleaseSource};
use crate::addons::{Distribution, Installer, StagedManifests, egress_proxy};
use crate::answers::{Answers, Patch};
use crate::engine::{Finding, Owner};
use crate::providers::kubernetes::flux::{COMPONENT, NAMESPACE};
use crate::providers::kubernetes::types::{DEPLOYMENT, GIT_REPOSITORY, KUSTOMIZATION};
use crate::providers::kubernetes::{Kubernetes, Object, Whole};

/// Someone else's comes with its namespace, once it has been installed.
pub type Flux = Provision<Option<String>>;

const GROUP: &str = "gitops.flux";
const MAIN: &str = "kustomize-controller";
const UNUSED: [&str; 3] =
    ["image-automation-controller", "image-reflector-controller", "source-watcher"];

/// None if there is nothing to add to what the answers say.
pub async fn find_flux(
    answers: &Answers,
    cluster: Option<&Kubernetes>,
) -> Result<Option<Flux>, Finding> {
    let Some(cluster) = cluster.filter(|_| answers.gitops.url.is_some()) else { return Ok(None) };
    // Errors are ignored: if the cluster is unreachable, so is everything that depends on this.
    let labelled = ListParams::default().labels(&format!("{COMPONENT}={MAIN}"));
    let found = cluster.list(&[DEPLOYMENT], None, &labelled).await.unwrap_or_default();
    match found.iter().find(|it| cluster.owner_of(it) == Owner::Other) {
        Some(theirs) => Ok(Some(Flux::Theirs(namespace_of(theirs)))),
        None if answers.gitops.flux.install => {
            ReleaseSource::flux(answers).read(is_main).await.map(Some)
        }
        None => Ok(None),
    }
}

fn is_main(object: &Value) -> bool {
    object["kind"] == DEPLOYMENT.kind && object["metadata"]["name"] == MAIN
}

fn namespace_of(object: &Value) -> Option<String> {
    object["metadata"]["namespace"].as_str().map(str::to_owned)
}

/// Returns Flux's namespace.
pub(super) fn install(installer: &mut Installer<'_>, flux: &Flux) -> String {
    let namespace = match flux {
        Flux::Unread => {
            installer.unread(GROUP, ReleaseSource::flux(installer.answers));
            None
        }
        Flux::Theirs(namespace) => {
            for of in [GIT_REPOSITORY, KUSTOMIZATION] {
                installer.require_api(
                    GROUP,
                    [of.group, of.version, &of.plural()],
                    "gitops.flux.install",
                );
            }
            namespace.clone()
        }
        Flux::Release(objects) => {
            install_release(installer, objects);
            objects.iter().find(|it| is_main(it)).and_then(namespace_of)
        }
    };
    namespace.unwrap_or_else(|| NAMESPACE.to_owned())
}

fn install_release(installer: &mut Installer<'_>, objects: &[Value]) {
    let (answers, is_openshift) =
        (installer.answers, installer.host.distribution == Distribution::OpenShift);
    let (mut namespaces, mut rest) = (StagedManifests::default(), StagedManifests::default());
    let is_used =
        |object: &&Value| UNUSED.iter().all(|it| object["metadata"]["labels"][COMPONENT] != *it);
    for mut manifest in
        objects.iter().filter(is_used).map(|it| releases::manifest(it, &answers.images))
    {
        if is_openshift {
            leave_security_to_openshift(&mut manifest.object);
        }
        match manifest.object["kind"].as_str() {
            Some("Namespace") => {
                releases::add_label(&mut manifest.object, RESTRICTED);
                namespaces.workload.push(manifest);
            }
            Some("Deployment") => rest.workload.push(manifest),
            _ => rest.prerequisites.push(manifest),
        }
    }
    if let Some(rosa) = answers.behind_proxy() {
        // Only this one reaches Git hosts and chart registries.
        egress_proxy::route(&mut rest, rosa, |it| it["metadata"]["name"] == "source-controller");
    }
    let (part, egress) = (|it: Object| it.part_of(Whole::Flux), installer.host.egress.clone());
    let namespaces = installer.addon_with(GROUP, namespaces, (&[], &[]), part);
    installer.addon_with(GROUP, rest, (&namespaces, &egress), part);
}

/// OpenShift refuses a pod that chooses its own group, and sets one itself.
fn leave_security_to_openshift(object: &mut Value) {
    if object["kind"] == DEPLOYMENT.kind {
        let pod = json!({ "securityContext": null });
        Patch::from(json!({ "spec": { "template": { "spec": pod } } })).apply_to(object);
    }
}
