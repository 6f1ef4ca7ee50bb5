//! Records in the cluster which further types keelup has applied.
//!
//! An object that was removed from the answers can only be found by listing its type, and listing
//! every type would require permission to read everything. So each type that is not always listed
//! gets a ConfigMap, which is created before its first object and deleted after its last.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{ALWAYS_LISTED, Type, ownership};

const ADDRESS_PREFIX: &str = "cluster.kinds.";

pub struct KindMarker<'a>(pub Type<'a>);

impl<'a> KindMarker<'a> {
    /// None if the type of `manifest` needs no marker.
    pub fn needed_by(manifest: &'a Value) -> Option<Self> {
        let is_listed = |of: &Type<'_>| ALWAYS_LISTED.iter().any(|it| it.is_same_kind(*of));
        Type::of_manifest(manifest).filter(|it| !is_listed(it)).map(Self)
    }

    /// None if `object` is not a marker.
    pub(super) fn read(object: &'a Value) -> Option<Self> {
        ownership::annotation(object, ownership::ADDRESS)?.strip_prefix(ADDRESS_PREFIX)?;
        Type::of_manifest(&object["data"]).map(Self)
    }

    /// Without the version, since the API server returns an object under every version of its kind.
    pub fn address(&self) -> String {
        let Type { group, kind, .. } = self.0;
        format!("{ADDRESS_PREFIX}{}.{group}", kind.to_lowercase()).trim_end_matches('.').to_owned()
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
