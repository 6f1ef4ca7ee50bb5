//! The releases that keelup installs, and where their images are pulled from.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::answers::Images;

/// The pinned images and releases, from `assets/pins.json`.
#[derive(Debug, Default, Deserialize)]
pub struct Pins {
    pub external_dns: String,
    pub traefik: String,
    pub nginx: String,
    pub default_backend: String,
    pub nvidia_device_plugin: String,
    pub neuron_device_plugin: String,
    /// By Kubernetes version, oldest first.
    pub cluster_autoscaler: indexmap::IndexMap<String, String>,
    pub cert_manager: PinnedRelease,
    pub gateway_api: PinnedRelease,
    pub flux: PinnedRelease,
}

#[derive(Debug, Default, Deserialize)]
pub struct PinnedRelease {
    pub url: String,
    pub sha256: String,
}

pub static PINS: LazyLock<Pins> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../assets/pins.json")).unwrap_or_default()
});

/// `pinned`, rewritten to the registry mirror if there is one.
pub(super) fn mirrored(pinned: &str, images: &Images) -> String {
    match (&images.registry, pinned.split_once('/')) {
        (Some(mirror), Some((_, path))) => format!("{mirror}/{path}"),
        _ => pinned.to_owned(),
    }
}

/// The image to run. One that is given with no tag or digest gets the pinned tag.
pub(super) fn choose(
    pinned: &str,
    images: &Images,
    given: Option<&str>,
    tag: Option<&str>,
) -> String {
    let image = given.map_or_else(|| mirrored(pinned, images), str::to_owned);
    let (repository, own_tag) = split(&image);
    match tag {
        Some(tag) => format!("{repository}:{tag}"),
        None if own_tag.is_none() && !image.contains('@') => {
            format!("{repository}:{}", split(pinned).1.unwrap_or_default())
        }
        None => image,
    }
}

/// The repository and the tag. A colon before the last slash belongs to the registry's port.
fn split(image: &str) -> (&str, Option<&str>) {
    let name = image.split('@').next().unwrap_or_default();
    match name.rsplit_once(':') {
        Some((repository, tag)) if !tag.contains('/') => (repository, Some(tag)),
        _ => (name, None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mirror_keeps_the_digest_and_another_tag_drops_it() {
        let (pinned, images) =
            ("a.test/team/app:v1@sha256:0", Images { registry: Some("m.test:5000/x".into()) });
        for (given, tag, expected) in [
            (None, None, "m.test:5000/x/team/app:v1@sha256:0"),
            (None, Some("v2"), "m.test:5000/x/team/app:v2"),
            (Some("own.test:1/app"), None, "own.test:1/app:v1"),
            (Some("own.test/app:v3"), None, "own.test/app:v3"),
            (Some("own.test/app@sha256:1"), None, "own.test/app@sha256:1"),
            (Some("own.test/app:v3"), Some("v4"), "own.test/app:v4"),
        ] {
            assert_eq!(choose(pinned, &images, given, tag), expected);
        }
    }
}
