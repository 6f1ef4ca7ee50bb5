//! Claims: the cluster properties that record which of its parts keelup manages.

use std::fmt;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::engine::FieldChanges;
use crate::providers::aws::digest;

const PREFIX: &str = "keelup_";
const DIGEST_LENGTH: usize = 16;
const DELETED: &str = "deleted:";
/// Nothing removes the claim on a part that is slow to delete, so it has to expire: anyone can
/// reuse the name afterwards.
const GRACE: SignedDuration = SignedDuration::from_hours(24);

/// Existing clusters have these, so neither the key nor the text may change.
#[derive(Debug, PartialEq)]
pub enum Claim {
    Held {
        address: String,
        fingerprint: Option<String>,
    },
    /// OCM has accepted the deletion and still lists the part, as it may while a pool drains.
    Leaving {
        address: String,
        since: Timestamp,
    },
}

impl Claim {
    /// The fields of a document that are kept in its claim and nowhere else.
    pub const FIELDS: [&str; 2] = ["claimed_as", "outdated_fingerprint"];

    /// Whether `changes` require only a new claim.
    pub fn is_all_of(changes: &FieldChanges) -> bool {
        changes.0.iter().all(|change| Self::FIELDS.contains(&change.field.as_str()))
    }

    /// The property for the item `key` of the collection at `path`.
    pub fn property(path: &str, key: &str) -> String {
        format!("{PREFIX}{}", digest(&format!("{path}/{key}"), DIGEST_LENGTH))
    }

    /// Whether the cluster has any. They can only be written once it is ready.
    pub fn is_any_on(cluster: &Value) -> bool {
        let mut names = cluster["properties"].as_object().into_iter().flat_map(|all| all.keys());
        names.any(|name| name.strip_prefix(PREFIX).is_some_and(|it| it.len() == DIGEST_LENGTH))
    }

    /// None if the claim has expired.
    pub fn read(text: &str, now: Timestamp) -> Option<Self> {
        let mut words = text.split_whitespace();
        let (address, detail) = (words.next()?.to_owned(), words.next());
        match detail.and_then(|word| word.strip_prefix(DELETED)) {
            Some(time) => {
                let since = Timestamp::from_second(time.parse().ok()?).ok()?;
                (now.duration_since(since) < GRACE).then_some(Self::Leaving { address, since })
            }
            None => Some(Self::Held { address, fingerprint: detail.map(str::to_owned) }),
        }
    }

    pub fn address(&self) -> &str {
        let (Self::Held { address, .. } | Self::Leaving { address, .. }) = self;
        address
    }
}

impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Held { address, fingerprint: None } => f.write_str(address),
            Self::Held { address, fingerprint: Some(print) } => write!(f, "{address} {print}"),
            Self::Leaving { address, since } => {
                write!(f, "{address} {DELETED}{}", since.as_second())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_claims_read_back_and_one_on_a_deleted_part_lapses() {
        let after = |hours| Timestamp::UNIX_EPOCH + SignedDuration::from_hours(hours);
        for text in ["nodes.batch", "sign-in.admin 0a1b2c3d4e5f", "nodes.batch deleted:0"] {
            assert_eq!(Claim::read(text, after(23)).unwrap().to_string(), text);
        }
        assert_eq!(Claim::read("nodes.batch deleted:0", after(25)), None);
        assert_eq!(Claim::read("", after(0)), None);
    }
}
