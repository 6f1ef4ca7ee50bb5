//! Cluster access, for keelup itself and as kubectl's credential plugin.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::TARGET;
use super::names::Account;
use crate::answers::{Admin, Rosa, Secret};
use crate::engine::{Fault, FaultClass, Kind};
use crate::providers::kubernetes::kubeconfig::ReaderKubeconfig;
use crate::providers::kubernetes::{Access, Credential, Location, kubeconfig};
use crate::providers::ocm::{
    BreakGlass, IdentityProviders, Part, Password, RosaClient, login, text,
};
use crate::providers::secret_refs;
use crate::targets::PublicEndpoint;

const FROM_INSIDE: &str = "to finish the in-cluster steps, run the same command from inside the VPC, or over a VPN into it";

pub(super) struct RosaAccess {
    rosa_client: Arc<RosaClient>,
    method: SignInMethod,
    is_private: bool,
}

enum SignInMethod {
    Password(Admin),
    BreakGlass,
    None,
}

impl RosaAccess {
    pub fn new(rosa_client: &Arc<RosaClient>, rosa: &Rosa) -> Self {
        let method = match rosa.admin_user() {
            Some(admin) => SignInMethod::Password(admin.clone()),
            None if rosa.external_auth => SignInMethod::BreakGlass,
            None => SignInMethod::None,
        };
        Self {
            rosa_client: Arc::clone(rosa_client),
            method,
            is_private: rosa.endpoint.is_private(),
        }
    }

    async fn api(&self) -> Result<Option<Location>, Fault> {
        let cluster = self.rosa_client.installed_cluster().await?;
        Ok(cluster.as_ref().and_then(|it| text(&it.description, "/api/url")).map(|url| Location {
            url: url.to_owned(),
            certificate: String::new(),
            restriction: self.is_private.then(|| FROM_INSIDE.to_owned()),
        }))
    }

    async fn break_glass(&self) -> Result<Value, Fault> {
        BreakGlass::kubeconfig(&self.rosa_client).await?.ok_or_else(|| {
            Fault::permanent("the cluster has no break-glass credential with enough time left")
                .advise("run `keelup apply` to issue a new one")
        })
    }

    pub async fn public_endpoint(&self) -> Result<Option<PublicEndpoint>, Fault> {
        let aws = &self.rosa_client.aws;
        let name =
            format!("{}.{}.{}.{TARGET}", aws.cluster_id.name, aws.cluster_id.region, aws.account);
        Ok(self.api().await?.map(|location| PublicEndpoint { name, location, tenant: None }))
    }

    /// The kubeconfig holds a reference to the password, so it never expires.
    pub async fn kubeconfig(&self) -> Result<Option<Value>, Fault> {
        let Some(PublicEndpoint { name, mut location, .. }) = self.public_endpoint().await? else {
            return Ok(None);
        };
        let user = match &self.method {
            SignInMethod::Password(admin) => {
                let reference = match &admin.password {
                    Secret::Generate => {
                        let holder = Account::of_admin(admin).holder;
                        let password = Password::fetch(&self.rosa_client, &holder).await?;
                        let file = self.rosa_client.files.save(&holder.answer, &password)?;
                        Secret::File(file.display().to_string())
                    }
                    Secret::File(path) => Secret::File(
                        std::path::absolute(path)
                            .map_or(path.clone(), |it| it.display().to_string()),
                    ),
                    variable => variable.clone(),
                };
                let args = [
                    "token".to_owned(),
                    TARGET.to_string(),
                    format!("--server={}", location.url),
                    format!("--user={}", admin.username),
                    format!("--password={reference}"),
                ];
                json!({ "exec": kubeconfig::exec_plugin(&args) })
            }
            SignInMethod::BreakGlass => {
                let issued = self.break_glass().await?;
                location.certificate = authority_of(&issued);
                issued["users"][0]["user"].clone()
            }
            SignInMethod::None => {
                return Err(Fault::permanent("there is no admin user to sign in as")
                    .advise("use `oc login` with one of the cluster's identity providers"));
            }
        };
        Ok(Some(kubeconfig::document(&name, &location, &user)))
    }
}

fn reader(refusal: Fault, api: &Location) -> Result<ReaderKubeconfig, Fault> {
    let url = url::Url::parse(&api.url).ok();
    ReaderKubeconfig::instead_of(refusal, url.as_ref().and_then(|it| it.host_str()).as_slice())
}

fn authority_of(kubeconfig: &Value) -> String {
    text(kubeconfig, "/clusters/0/cluster/certificate-authority-data")
        .unwrap_or_default()
        .to_owned()
}

#[async_trait]
impl Access for RosaAccess {
    async fn locate(&self) -> Result<Option<Location>, Fault> {
        let Some(location) = self.api().await? else { return Ok(None) };
        match self.method {
            // keelup cannot have installed anything in a cluster that it has never had access to.
            SignInMethod::None => Ok(None),
            SignInMethod::Password(_) => {
                let provider =
                    Part::<IdentityProviders>::get(&self.rosa_client, Admin::PROVIDER).await?;
                Ok(provider.map(|_| location))
            }
            SignInMethod::BreakGlass => {
                let certificate = match self.break_glass().await {
                    Ok(issued) => authority_of(&issued),
                    Err(fault) if fault.class == FaultClass::Withheld => {
                        reader(fault, &location)?.location.certificate
                    }
                    Err(fault) => return Err(fault),
                };
                Ok(Some(Location { certificate, ..location }))
            }
        }
    }

    async fn credential(&self) -> Result<Credential, Fault> {
        let api =
            self.api().await?.ok_or_else(|| Fault::permanent("the cluster no longer exists"))?;
        let as_reader = |refusal| Ok(Credential::Token(reader(refusal, &api)?.token));
        let SignInMethod::Password(admin) = &self.method else {
            let issued = match self.break_glass().await {
                Err(fault) if fault.class == FaultClass::Withheld => return as_reader(fault),
                issued => issued?,
            };
            let field = |name| {
                text(&issued["users"][0]["user"], name)
                    .ok_or_else(|| Fault::incomplete("a client certificate"))
            };
            let (certificate, key) =
                (field("/client-certificate-data")?, field("/client-key-data")?);
            return Ok(Credential::Certificate {
                certificate: certificate.to_owned(),
                key: key.into(),
            });
        };
        let password = match &admin.password {
            Secret::Generate => {
                match Password::fetch(&self.rosa_client, &Account::of_admin(admin).holder).await {
                    Err(fault) if fault.class == FaultClass::Denied => return as_reader(fault),
                    fetched => fetched?,
                }
            }
            given => match secret_refs::read(given) {
                Ok(password) => password,
                Err(fault) => return as_reader(fault),
            },
        };
        match login::with_password(&api.url, &admin.username, &password).await {
            Ok(login) => Ok(Credential::Token(login.token)),
            Err(fault)
                if self.is_private
                    && matches!(fault.class, FaultClass::Unreachable | FaultClass::Uncertain) =>
            {
                Err(fault
                    .reclassified(FaultClass::NotYet(Duration::from_secs(5)))
                    .advise(FROM_INSIDE))
            }
            Err(fault) => Err(fault),
        }
    }

    fn advice_if_refused(&self) -> String {
        "check that the admin user is still in the group cluster-admins, and run the same command"
            .to_owned()
    }
}

pub async fn exec_credential(server: &str, user: &str, password: &Secret) -> Result<Value, Fault> {
    let login = login::with_password(server, user, &secret_refs::read(password)?).await?;
    Ok(kubeconfig::exec_credential(login.token.expose_secret(), login.expires))
}
