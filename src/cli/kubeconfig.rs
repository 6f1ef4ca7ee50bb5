//! Credentials for kubectl.

use std::process::ExitCode;

use anyhow::Context;

use super::args::{KubeconfigArgs, TokenFor};
use super::stop::Stop;
use super::{log, print};
use crate::answers::{Secret, yaml};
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
        print::result(&run::merge_kubeconfig(&run::users_kubeconfig()?, &document)?);
    } else {
        print::result(&yaml::to_string(&document)?);
    }
    Ok(ExitCode::SUCCESS)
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
