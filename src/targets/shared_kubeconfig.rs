//! Kubeconfigs that hold no secret and nothing of this machine, so that they can be handed round.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::answers::{Aks, Answers, OpenId, Target, word};
use crate::engine::Fault;
use crate::providers::azure::KUBERNETES_SCOPE;
use crate::providers::kubernetes::Location;
use crate::providers::kubernetes::kubeconfig::{self, EXEC_V1, EXEC_V1BETA1};
use crate::providers::openid::Client;
use crate::providers::openid::REDIRECT_PORTS;

/// The public client that Microsoft registers for signing in to AKS.
const AKS_CLIENT: &str = "80faf920-1908-4b52-b5ef-a8e7bedfc67a";

/// The program that gets kubectl its token.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Plugin {
    Keelup,
    /// `kubectl oidc-login`, or on AKS Microsoft's `kubelogin`
    Kubelogin,
    /// The cloud's own CLI: `aws`, `oc`, or `az` through Microsoft's `kubelogin`
    Cloud,
}

/// A cluster's API, as anyone may know it.
pub struct PublicEndpoint {
    /// That of the administrator's context.
    pub name: String,
    pub location: Location,
    /// On Azure.
    pub tenant: Option<String>,
}

pub struct SharedKubeconfig {
    pub document: Value,
    /// What its users have to run before kubectl.
    pub first_command: Option<String>,
}

impl PublicEndpoint {
    /// `is_oidc` asks for the answers' identity provider instead of the cloud's own identities.
    pub async fn kubeconfig(
        &self,
        answers: &Answers,
        is_oidc: bool,
        plugin: Plugin,
    ) -> Result<SharedKubeconfig, Fault> {
        let login = |flags: &[&str]| {
            let words = [&["oc", "login"], flags, &[self.location.url.as_str()]].concat();
            (json!({}), shlex::try_join(words).ok())
        };
        let (user, first_command) = match (&answers.target, answers.token_issuer(), plugin) {
            (Target::Eks(_), _, Plugin::Cloud) if is_oidc => {
                return Err(Fault::permanent("the AWS CLI signs in only with IAM")
                    .advise("leave out --oidc, or choose another --plugin"));
            }
            (Target::Eks(eks), _, Plugin::Cloud) => {
                let args = [
                    "--region",
                    &eks.region,
                    "eks",
                    "get-token",
                    "--cluster-name",
                    &answers.name,
                    "--output",
                    "json",
                ];
                (exec(EXEC_V1BETA1, "aws", args), None)
            }
            _ if answers.identity.providers.is_empty() => {
                return Err(Fault::permanent(
                    "the answers have no identity provider to sign in at",
                )
                .advise("add one under identity.providers, and apply"));
            }
            (Target::Aks(aks), ..) => (
                self.entra(aks, plugin),
                (plugin != Plugin::Kubelogin).then(|| "az login".to_owned()),
            ),
            (_, Some(openid), Plugin::Cloud) => {
                let mut flags = vec![
                    format!("--issuer-url={}", openid.issuer),
                    format!("--client-id={}", openid.client_id),
                ];
                flags.extend(
                    scopes(&client(openid)?).await.iter().map(|it| format!("--extra-scopes={it}")),
                );
                let port = format!("--callback-port={}", REDIRECT_PORTS[0]);
                let fixed = ["--exec-plugin=oc-oidc", &port];
                login(&Vec::from_iter(fixed.into_iter().chain(flags.iter().map(String::as_str))))
            }
            (_, Some(openid), Plugin::Keelup) => (through_keelup(&client(openid)?), None),
            (_, Some(openid), Plugin::Kubelogin) => {
                (through_kubelogin(&client(openid)?).await, None)
            }
            // OpenShift's own OAuth server issues the tokens.
            (_, None, _) => login(&["--web"]),
        };
        // Under another name than an administrator's context, which --merge would overwrite.
        let ending = if is_oidc || plugin == Plugin::Kubelogin { "oidc" } else { "cli" };
        let document =
            kubeconfig::document(&format!("{}.{ending}", self.name), &self.location, &user);
        Ok(SharedKubeconfig { document, first_command })
    }

    fn entra(&self, aks: &Aks, plugin: Plugin) -> Value {
        let (tenant, server) = (
            self.tenant.as_deref().unwrap_or_default(),
            KUBERNETES_SCOPE.trim_end_matches("/.default"),
        );
        let environment = aks.cloud.sdk_name();
        let kubelogin = |flags: &[&str]| {
            exec(EXEC_V1BETA1, "kubelogin", [&["get-token", "--server-id", server], flags].concat())
        };
        match plugin {
            Plugin::Keelup => exec(
                EXEC_V1,
                "keelup",
                ["token", "aks", "--tenant", tenant, "--cloud", &word(&aks.cloud)],
            ),
            Plugin::Kubelogin => kubelogin(&[
                "--login",
                "devicecode",
                "--client-id",
                AKS_CLIENT,
                "--tenant-id",
                tenant,
                "--environment",
                environment,
            ]),
            Plugin::Cloud => kubelogin(&["--login", "azurecli"]),
        }
    }
}

fn client(openid: &OpenId) -> Result<Client, Fault> {
    Client::of(openid)
        .map_err(|error| Fault::permanent(format!("the provider's `ca_file` {error}")))
}

fn exec(api_version: &str, command: &str, args: impl serde::Serialize) -> Value {
    json!({ "exec": { "apiVersion": api_version, "command": command, "args": args, "interactiveMode": "Never" } })
}

fn authority_flag(client: &Client) -> Option<String> {
    client
        .authority
        .as_ref()
        .map(|pem| format!("--certificate-authority-data={}", BASE64_STANDARD.encode(pem)))
}

fn through_keelup(client: &Client) -> Value {
    let mut args = vec![
        "token".to_owned(),
        "oidc".to_owned(),
        format!("--issuer={}", client.issuer),
        format!("--client-id={}", client.client_id),
    ];
    args.extend(
        client.scopes.iter().map(|it| format!("--scope={it}")).chain(authority_flag(client)),
    );
    exec(EXEC_V1, "keelup", args)
}

async fn through_kubelogin(client: &Client) -> Value {
    let mut args = vec![
        "oidc-login".to_owned(),
        "get-token".to_owned(),
        format!("--oidc-issuer-url={}", client.issuer),
        format!("--oidc-client-id={}", client.client_id),
    ];
    args.extend(
        scopes(client)
            .await
            .iter()
            .map(|it| format!("--oidc-extra-scope={it}"))
            .chain(authority_flag(client)),
    );
    exec(EXEC_V1, "kubectl", args)
}

/// Other plugins do not choose their scopes, so this does it for them if it can reach the issuer.
async fn scopes(client: &Client) -> Vec<String> {
    client.scopes_for(&client.discover().await.unwrap_or_default())
}
