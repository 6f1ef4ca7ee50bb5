//! The release manifests of cert-manager, Gateway API and Flux: where each comes from, reading it,
//! and what all three need before they are applied.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::Manifest;
use super::pins::{PINS, PinnedRelease, mirrored};
use crate::answers::{Answers, Images, Patch, Release, yaml};
use crate::engine::Finding;
use crate::providers::download::{self, DownloadError};
use crate::providers::kubernetes::{Type, UnreadManifest, id_of};

/// Who installs something that comes as a release manifest.
pub enum Provision<T> {
    /// keelup, from a manifest that it has not read.
    Unread,
    Release(Vec<Value>),
    /// Someone else, with what keelup has to know about their installation.
    Theirs(T),
}

impl<T: Default> Provision<T> {
    /// What to assume from the answers alone, without any API call.
    pub fn assumed(given: &Release) -> Self {
        if given.install { Self::Unread } else { Self::Theirs(T::default()) }
    }
}

/// The URL or file of a release manifest, with its checksum.
pub(super) struct ReleaseSource {
    title: &'static str,
    /// The key of its answers.
    key: &'static str,
    place: String,
    sha256: String,
    is_file: bool,
}

impl ReleaseSource {
    pub fn cert_manager(answers: &Answers) -> Self {
        Self::new(
            "cert-manager",
            ("tls.cert_manager", &answers.tls.cert_manager),
            &PINS.cert_manager,
        )
    }

    pub fn gateway_api(answers: &Answers) -> Self {
        let given = ("ingress.gateway_definitions", &answers.ingress.gateway_definitions);
        Self::new("Gateway API", given, &PINS.gateway_api)
    }

    pub fn flux(answers: &Answers) -> Self {
        Self::new("Flux", ("gitops.flux", &answers.gitops.flux), &PINS.flux)
    }

    /// The answers win over variables such as `KEELUP_FLUX_URL`, and those over the pinned release.
    fn new(
        title: &'static str,
        (key, given): (&'static str, &Release),
        pinned: &PinnedRelease,
    ) -> Self {
        let prefix = title.to_uppercase().replace([' ', '-'], "_");
        let usual = |name: &str, pinned: &String| {
            let variable = std::env::var(format!("KEELUP_{prefix}_{name}")).ok();
            variable.filter(|it| !it.is_empty()).unwrap_or_else(|| pinned.clone())
        };
        let place = given.file.clone().or_else(|| given.url.clone());
        Self {
            title,
            key,
            place: place.unwrap_or_else(|| usual("URL", &pinned.url)),
            sha256: given.sha256.clone().unwrap_or_else(|| usual("SHA256", &pinned.sha256)),
            is_file: given.file.is_some(),
        }
    }

    pub fn unread(self) -> UnreadManifest {
        UnreadManifest { source: self.place, sha256: self.sha256 }
    }

    /// `is_main` recognises the object without which this is the manifest of something else.
    pub async fn read<T>(&self, is_main: impl Fn(&Value) -> bool) -> Result<Provision<T>, Finding> {
        let Self { title, key, place, sha256, is_file } = self;
        let refusal = |problem: String, fix: &str| {
            Finding::error(format!("takes its manifest from {place}, which {problem}"), fix)
                .about(*key)
        };
        let text = if *is_file {
            download::file(place, sha256)
        } else {
            download::url(place, sha256).await
        };
        let text = text.map_err(|error| match error {
            DownloadError::Unreadable(_) if *is_file => {
                refusal(error.to_string(), "check the path")
            }
            DownloadError::Unreadable(_) | DownloadError::Download(_) => Finding::error(
                format!("{title}'s manifest at {place} {error}"),
                format!("try again, or download it and set {key}.file"),
            ),
            DownloadError::OtherChecksum(_) => refusal(
                format!("{error}, and not {sha256}"),
                &format!("if you trust the file, set {key}.sha256"),
            ),
        })?;
        let fix = "use a release's manifest as it is, and change it with patches";
        let objects = yaml::documents(&text)
            .map_err(|error| refusal(format!("is not YAML: {error}"), fix))?;
        let other = (!objects.iter().any(is_main)).then(|| format!("is not a release of {title}"));
        match manifest_problem(&objects).or(other) {
            Some(problem) => Err(refusal(problem, fix)),
            None => Ok(Provision::Release(objects)),
        }
    }
}

fn manifest_problem(objects: &[Value]) -> Option<String> {
    let mut seen = HashSet::new();
    objects.iter().find_map(|object| {
        if Type::of_manifest(object).is_none() || !object["metadata"]["name"].is_string() {
            return Some(format!("has an object that keelup cannot apply: {}", id_of(object)));
        }
        (!seen.insert(name_of(object)))
            .then(|| format!("has a duplicate object: {}", id_of(object)))
    })
}

fn name_of(object: &Value) -> String {
    let parts = [&object["kind"], &object["metadata"]["name"]];
    parts.map(|it| it.as_str().unwrap_or_default().to_lowercase()).join(".")
}

/// An object of a release, named for its address, with its images in the mirror if there is one.
pub(super) fn manifest(object: &Value, images: &Images) -> Manifest {
    let mut object = object.clone();
    for container in containers(&mut object) {
        if let Some(Value::String(image)) = container.get_mut("image") {
            *image = mirrored(image, images);
        }
    }
    Manifest { name: name_of(&object), object }
}

pub(super) fn containers(workload: &mut Value) -> impl Iterator<Item = &mut Value> {
    let all = workload.pointer_mut("/spec/template/spec/containers");
    all.and_then(Value::as_array_mut).into_iter().flatten()
}

pub(super) fn add_label(object: &mut Value, (key, value): (&str, &str)) {
    Patch::from(json!({ "metadata": { "labels": { key: value } } })).apply_to(object);
}
