//! Names and sizes a replacement pool, which runs beside the old pools for a while.

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{name_of, same};

/// Of the 12 characters that a pool's name may have, a digest gets the other 4.
const STEM_LENGTH: usize = 8;

/// `id`, unless one of the old pools has it.
pub(super) fn free_id(id: &str, old_ids: &[&str]) -> String {
    let mut taken: Vec<String> = old_ids.iter().map(|it| name_of(it).to_lowercase()).collect();
    let Some((pools, name)) = id.rsplit_once('/') else { return id.to_owned() };
    if !taken.iter().any(|it| same(it, name)) {
        return id.to_owned();
    }
    taken.sort();
    let stem: String = name.chars().take(STEM_LENGTH).collect();
    format!("{pools}/{stem}{}", hex::encode(&Sha256::digest(taken.join(" "))[..2]))
}

/// As many nodes as the largest old pool has, within the limits of the new one. None for a pool
/// whose size is fixed.
pub(super) fn first_count(wanted: &Value, old: &[Value]) -> Option<u64> {
    let number = |pool: &Value, field: &str| pool["properties"][field].as_u64();
    let present = old.iter().filter_map(|it| number(it, "count")).max()?;
    Some(present.max(number(wanted, "minCount")?).min(number(wanted, "maxCount")?))
}
