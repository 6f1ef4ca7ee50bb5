//! The node pool that an EKS cluster has while its answers list none.

use serde_json::{Map, Value, json};

use super::{Document, KeyPath, TargetKind};

pub const DEFAULT_POOL: &str = "general";

fn pools() -> KeyPath {
    KeyPath::dotted("target.eks.node_pools")
}

pub fn default_pool_path() -> KeyPath {
    pools().child(DEFAULT_POOL)
}

impl Document {
    pub fn lists_pools(&self) -> bool {
        self.get(&pools()).is_some()
    }

    /// Writes the default pool out, so that adding another by hand does not remove it.
    pub fn spell_out_default_pool(&mut self) {
        if self.target() == Some(TargetKind::Eks) && !self.lists_pools() {
            self.set(&default_pool_path(), json!({}));
        }
    }

    /// Puts the default pool before those that `--set` has added to answers without any.
    pub(super) fn keep_default_pool(&mut self) {
        let Some(Value::Object(added)) = self.get(&pools()) else { return };
        if !added.is_empty() && !added.contains_key(DEFAULT_POOL) {
            let mut all = Map::from_iter([(DEFAULT_POOL.to_owned(), json!({}))]);
            all.extend(added.clone());
            *self.slot(&pools()) = all.into();
            self.implies_default_pool = true;
        }
    }
}
