//! The risk of changing each field of an OCM object on a running cluster.

pub(super) mod cluster;
pub(super) mod parts;
pub(super) mod sign_in;

use serde_json::Value;

use crate::engine::Field;
use crate::json::each;
use crate::providers::risks::listed;

// What a document has besides OCM's own fields. The first three are never compared.
const AT_CREATION: Field = Field::derived("at_creation");
const SECRETS: Field = Field::derived("secrets");
const UNDER_SEED: Field = Field::derived("under_seed");
const OUTDATED_FINGERPRINT: Field = Field::harmless("outdated_fingerprint");
const CLAIM: Field = Field::harmless("claimed_as");

fn is_unset(value: &Value) -> bool {
    value.is_null() || *value == "" || value.as_array().is_some_and(Vec::is_empty)
}
