//! Keeps one client's tokens between runs of kubectl.

use std::fs::{self, File};
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Client;
use crate::engine::StateFolder;
use crate::files::write_atomically;

/// A token must still be valid when the request reaches the cluster.
const MARGIN: SignedDuration = SignedDuration::from_secs(10);

#[derive(Serialize, Deserialize)]
pub struct Tokens {
    pub id_token: String,
    pub expires: Timestamp,
    pub(super) refresh_token: Option<String>,
}

impl Tokens {
    pub(super) fn are_valid(&self) -> bool {
        Timestamp::now().duration_until(self.expires) > MARGIN
    }
}

/// Locked while it exists, since a refresh token may be good for only one use.
pub(super) struct TokenFile {
    path: PathBuf,
    _lock: File,
}

impl TokenFile {
    /// Waits for any other kubectl that is signing in.
    pub async fn of(client: &Client) -> anyhow::Result<Self> {
        let name = format!("{}\n{}\n{}", client.issuer, client.client_id, client.scopes.join(" "));
        let path = StateFolder::root()?
            .child("sign-in")
            .create()?
            .join(hex::encode(&Sha256::digest(name)[..12]));
        // Saving replaces the file, so the lock is on another.
        let lock = File::options().append(true).create(true).open(path.with_extension("lock"))?;
        let lock = tokio::task::spawn_blocking(|| lock.lock().map(|()| lock)).await??;
        Ok(Self { path: path.with_extension("json"), _lock: lock })
    }

    /// A damaged file only means signing in again.
    pub fn read(&self) -> Option<Tokens> {
        serde_json::from_slice(&fs::read(&self.path).ok()?).ok()
    }

    pub fn save(&self, tokens: &Tokens) -> anyhow::Result<()> {
        Ok(write_atomically(&self.path, &serde_json::to_string(tokens)?)?)
    }
}
