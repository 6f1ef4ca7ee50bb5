//! Puts the user's objects into the blueprint, each after what it may need.

use std::collections::BTreeMap;

use serde_json::Value;

use super::files::{ManifestFiles, address_of};
use crate::addons::Installer;
use crate::addons::parts::BUILT_IN_NAMESPACES;
use crate::engine::AnyHandle;
use crate::providers::kubernetes::types::CERTIFICATE;
use crate::providers::kubernetes::{Certificate, MANIFESTS, Prerequisite, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Namespaces,
    /// What a workload identity may use.
    Accounts,
    Settings,
    /// Pods and custom resources, which may need any add-on and identity.
    Workloads,
}

fn stage_of(object: &Value) -> Stage {
    let has_pods =
        ["template", "jobTemplate", "containers"].iter().any(|it| object["spec"].get(it).is_some());
    match object["kind"].as_str() {
        Some("Namespace") => Stage::Namespaces,
        Some("ServiceAccount") => Stage::Accounts,
        _ if has_pods || Type::of_manifest(object).is_some_and(|it| !it.is_built_in()) => {
            Stage::Workloads
        }
        _ => Stage::Settings,
    }
}

/// The check for each namespace that is not keelup's, by name.
pub type Namespaces = BTreeMap<String, Option<AnyHandle>>;

pub fn install_foundations(installer: &mut Installer<'_>, files: &ManifestFiles) -> Namespaces {
    let mut namespaces = Namespaces::new();
    for stage in [Stage::Namespaces, Stage::Accounts] {
        install(installer, files, stage, &mut namespaces, &[]);
    }
    namespaces
}

pub fn install_rest(
    installer: &mut Installer<'_>,
    files: &ManifestFiles,
    mut namespaces: Namespaces,
) {
    install(installer, files, Stage::Settings, &mut namespaces, &[]);
    let everything = installer.everything();
    install(installer, files, Stage::Workloads, &mut namespaces, &everything);
}

fn install(
    installer: &mut Installer<'_>,
    files: &ManifestFiles,
    stage: Stage,
    namespaces: &mut Namespaces,
    after: &[AnyHandle],
) {
    for object in files.objects.iter().filter(|it| stage_of(it) == stage) {
        let home = object["metadata"]["namespace"].as_str().and_then(|name| {
            namespaces.entry(name.to_owned()).or_insert_with(|| namespace(installer, name)).clone()
        });
        let address = address_of(object);
        if Type::of_manifest(object) == Some(CERTIFICATE) {
            let manifest = installer.patched(&address, object.clone());
            let certificate = Certificate::new(manifest, &installer.host.owner_tag, &address);
            installer.add(&address, certificate).after(after).after(&home);
        } else {
            installer.object(&address, object.clone()).after(after).after(&home);
        }
    }
}

fn namespace(installer: &mut Installer<'_>, name: &str) -> Option<AnyHandle> {
    if BUILT_IN_NAMESPACES.contains(&name)
        || installer.answers.users_namespaces().any(|it| it == name)
    {
        return installer.users_namespace(name);
    }
    let id = format!("Namespace/{name}");
    Some(installer.planned(&id).unwrap_or_else(|| {
        installer.require(&format!("{MANIFESTS}.needs.{name}"), Prerequisite::Object(id), MANIFESTS)
    }))
}
