//! Adding a cluster to the user's own kubeconfig.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::Context;
use serde_json::Value;

use crate::answers::yaml;
use crate::files::{ReadError, read_text, write_atomically};
use crate::providers::kubernetes::kubeconfig::merge;

/// Returns what was done, and the command that switches to the cluster.
pub fn merge_kubeconfig(path: &Path, document: &Value) -> anyhow::Result<String> {
    merge_into(path, document).with_context(|| format!("{} was not changed", path.display()))?;
    let context = document["current-context"].as_str().unwrap_or_default();
    let context = shlex::try_quote(context)?;
    Ok(format!(
        "Added to {}. To switch to it: kubectl config use-context {context}",
        path.display()
    ))
}

pub fn users_kubeconfig() -> anyhow::Result<PathBuf> {
    let listed = env::var_os("KUBECONFIG").unwrap_or_default();
    let first = env::split_paths(&listed).find(|path| !path.as_os_str().is_empty());
    first
        .or_else(|| Some(env::home_dir()?.join(".kube/config")))
        .context("there is no home directory; set KUBECONFIG")
}

fn merge_into(path: &Path, document: &Value) -> anyhow::Result<()> {
    const MAX_MIB: u64 = 64;
    let text = match read_text(path, MAX_MIB) {
        Err(ReadError::Io(error)) if error.kind() == io::ErrorKind::NotFound => String::new(),
        text => text.map_err(|error| anyhow::anyhow!("it {error}"))?,
    };
    let merged = merge(yaml::from_str(&text)?, document)?;
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    // The entries may hold an administrator's key or token.
    match fs::set_permissions(path, fs::Permissions::from_mode(0o600)) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error.into()),
        _ => {}
    }
    Ok(write_atomically(path, &yaml::to_string(&merged)?)?)
}
