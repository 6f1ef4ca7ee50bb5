//! Reads a file whose checksum is known: from disk, from the cache, or from its URL.

use std::time::Duration;

use anyhow::ensure;
use sha2::{Digest, Sha256};

use crate::engine::StateFolder;
use crate::files::{ReadError, decode, read_bytes, write_atomically};

const MAX_MIB: u64 = 16;

#[derive(Debug, thiserror::Error)]
pub enum DownloadError {
    #[error("cannot be read: {0:#}")]
    Download(#[from] anyhow::Error),
    #[error(transparent)]
    Unreadable(#[from] ReadError),
    #[error("has the SHA-256 {0}")]
    OtherChecksum(String),
}

pub fn file(path: impl AsRef<std::path::Path>, sha256: &str) -> Result<String, DownloadError> {
    verified(&read_bytes(path.as_ref(), MAX_MIB)?, sha256)
}

/// The cache is keyed by the checksum, so a damaged copy is simply fetched again.
pub async fn url(url: &str, sha256: &str) -> Result<String, DownloadError> {
    let cache = StateFolder::root().map_err(anyhow::Error::from)?.child("downloads");
    if let Ok(text) = file(cache.file(sha256), sha256) {
        return Ok(text);
    }
    let text = verified(&fetch(url).await?, sha256)?;
    if cache.create().is_ok() {
        write_atomically(&cache.file(sha256), &text).ok();
    }
    Ok(text)
}

async fn fetch(url: &str) -> anyhow::Result<Vec<u8>> {
    let client = reqwest::Client::builder().timeout(Duration::from_mins(2)).build()?;
    body(client.get(url).send().await?.error_for_status()?).await
}

/// Stops reading at the size limit.
pub(super) async fn body(mut reply: reqwest::Response) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some(chunk) = reply.chunk().await? {
        bytes.extend(chunk);
        ensure!(bytes.len() as u64 <= MAX_MIB << 20, "it is larger than {MAX_MIB} MiB");
    }
    Ok(bytes)
}

fn verified(bytes: &[u8], sha256: &str) -> Result<String, DownloadError> {
    match hex::encode(Sha256::digest(bytes)) {
        found if found == sha256 => Ok(decode(bytes)?),
        found => Err(DownloadError::OtherChecksum(found)),
    }
}
