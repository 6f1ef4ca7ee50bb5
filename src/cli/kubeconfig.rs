//! Credentials for kubectl.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, io};

use anyhow::Context;
use serde_json::Value;

use super::args::{KubeconfigArgs, TokenFor};
use super::stop::Stop;
use super::{log, print};
use crate::answers::{Secret, yaml};
use crate::files::{ReadError, read_text, write_atomically};
use crate::providers::kubernetes::kubeconfig::exec_credential;
use crate::providers::openid;
use crate::run;
use crate::targets::{self, Plugin};

pub async fn kubeconfig(args: &KubeconfigArgs) -> Result<ExitCode, Stop> {
    let loaded = args.source.load().await?;
    log::start();
    let document = if args.oidc || args.plugin != Plugin::Keelup {
        let shared = run::shared_kubeconfig(&loaded.answers, args.oidc, args.plugin).await?;
        if let Some(command) = shared.first_command {
            print::note(&format!("Whoever uses this kubeconfig signs in first with: {command}"));
        }
        shared.document
    } else {
        run::kubeconfig(&loaded.answers).await?
    };
    if args.merge {
        let path = users_kubeconfig()?;
        merge_into(&path, &document)
            .with_context(|| format!("{} was not changed", path.display()))?;
        let context = document["current-context"].as_str().unwrap_or_default();
        print::result(&format!(
            "Added to {}. To switch to it: kubectl config use-context {context}",
            path.display()
        ));
    } else {
        print::result(&yaml::to_string(&document)?);
    }
    Ok(ExitCode::SUCCESS)
}

fn users_kubeconfig() -> anyhow::Result<PathBuf> {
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
    let merged = run::merge_kubeconfig(yaml::from_str(&text)?, document)?;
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

pub async fn token(cluster: &TokenFor) -> Result<ExitCode, Stop> {
    print::json_line(&match cluster {
        TokenFor::Aks { tenant, cloud, credentials } => {
            targets::aks_credential(tenant, *cloud, *credentials).await?
        }
        TokenFor::Eks { cluster, region, profile } => {
            targets::eks_credential(cluster, region, profile.as_deref()).await?
        }
        TokenFor::Oidc { issuer, client_id, scopes, certificate_authority_data } => {
            let (issuer, client_id, scopes) = (issuer.clone(), client_id.clone(), scopes.clone());
            let client = openid::Client {
                issuer,
                client_id,
                scopes,
                authority: certificate_authority_data.clone(),
            };
            let tokens = client.tokens(print::note).await.context("could not sign in")?;
            exec_credential(&tokens.id_token, Some(tokens.expires))
        }
        TokenFor::Rosa { server, user, password } => {
            let advice = "--password takes env:NAME or file:PATH, never the password";
            let password = Secret::parse(&password.as_str().into())
                .ok_or_else(|| Stop::Usage(advice.to_owned()))?;
            targets::rosa_credential(server, user, &password).await?
        }
    });
    Ok(ExitCode::SUCCESS)
}
