//! The user's own Kubernetes objects, from the files under `manifests`.

mod checks;
mod files;
mod install;

pub(super) use checks::{clashes, unserved};
pub use files::ManifestFiles;
pub(super) use install::{install_foundations, install_rest};
