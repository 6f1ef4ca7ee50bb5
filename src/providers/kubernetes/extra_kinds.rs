//! Records in the cluster which further types keelup has applied.
//!
//! An object that was removed from the answers can only be found by listing its type, and listing
//! every type would require permission to read everything. So each type that is not always listed
//! gets a ConfigMap, which is created before its first object and deleted after its last.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Type, ownership};

const ADDRESS_PREFIX: &str = "cluster.kinds.";

pub struct KindMarker<'a>(pub Type<'a>);

impl<'a> KindMarker<'a> {
    /// None if the type of `manifest` needs no marker.
    pub fn needed_by(manifest: &'a Value) -> Option<Self> {
        Type::of_manifest(manifest).filter(|it| !it.is_always_listed()).map(Self)
    }

    /// None if `object` is not a marker.
    pub(super) fn read(object: &'a Value) -> Option<Self> {
        ownership::annotation(object, ownership::ADDRESS)?.strip_prefix(ADDRESS_PREFIX)?;
        Type::of_manifest(&object["data"]).map(Self)
    }

    pub fn address(&self) -> String {
        let Type { group, version, .. } = self.0;
        format!("{ADDRESS_PREFIX}{}.{version}.{group}", self.0.plural())
            .trim_end_matches('.')
            .to_owned()
    }

    /// `owner` keeps apart the markers of several sets of answers in one cluster.
    pub fn manifest(&self, namespace: &str, owner: &str) -> Value {
        let Type { group, version, kind } = self.0;
        let digest = Sha256::digest(format!("{owner}/{}", self.address()));
        json!({
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": { "name": format!("keelup-kind-{}", hex::encode(&digest[..8])), "namespace": namespace },
            "data": { "apiVersion": format!("{group}/{version}").trim_start_matches('/'), "kind": kind },
        })
    }
}
