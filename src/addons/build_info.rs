//! A note in the cluster of what built it.

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::parts::{App, texts};
use crate::answers::FORMAT_VERSION;

/// As a guest, keelup may be one of several in the cluster, so the note's name has to differ.
pub fn manifest(cluster: &str, is_guest: bool, namespace: &str) -> Value {
    let ending = is_guest.then(|| format!("-{}", hex::encode(&Sha256::digest(cluster)[..4])));
    let name = format!("keelup-build-info{}", ending.unwrap_or_default());
    let app = App { name: &name, namespace };
    let data = texts([
        ("tool", "keelup"),
        ("version", env!("CARGO_PKG_VERSION")),
        ("answers-format", &FORMAT_VERSION.to_string()),
        ("cluster", cluster),
    ]);
    app.config_map(data).object
}
