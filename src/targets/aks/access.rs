//! Cluster access, for keelup itself and for kubectl.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use async_trait::async_trait;
use ipnet::Ipv4Net;
use secrecy::ExposeSecret;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use super::{AksTarget, TARGET};
use crate::addons::static_account;
use crate::answers::{AzureCloud, AzureCredentials, KubeconfigUser, word};
use crate::engine::{Fault, FaultClass};
use crate::providers::azure::cluster_access::{self, has_local_accounts, own_cluster};
use crate::providers::azure::{Azure, Cloud, KUBERNETES_SCOPE, SignIn, items, text};
use crate::providers::kubernetes::kubeconfig::ReaderKubeconfig;
use crate::providers::kubernetes::{Access, Credential, Location, kubeconfig};
use crate::targets::{PublicEndpoint, endpoint};

pub(super) struct AksAccess {
    azure: Arc<Azure>,
    own_address: OnceCell<Option<Ipv4Addr>>,
}

impl AksAccess {
    pub fn new(azure: Arc<Azure>) -> Self {
        Self { azure, own_address: OnceCell::new() }
    }

    /// The cluster, where its API is, and the most that the caller may sign in with.
    async fn issued(&self) -> Result<Option<(Value, Location, Credential)>, Fault> {
        let Some(cluster) = own_cluster(&self.azure).await? else { return Ok(None) };
        let is_denied = |fault: &Fault| fault.class == FaultClass::Denied;
        let as_admin = has_local_accounts(&cluster);
        let mut issued = cluster_access::kubeconfig(&self.azure, &cluster, as_admin).await;
        // Without Entra ID, a user's kubeconfig is an administrator's too.
        let has_entra = cluster["properties"]["aadProfile"].is_object();
        if as_admin && has_entra && issued.as_ref().is_err_and(is_denied) {
            issued = cluster_access::kubeconfig(&self.azure, &cluster, false).await;
        }
        let (location, credential) = match issued {
            Ok(document) => (location(&document), self.credential_in(&document).await?),
            Err(fault) if is_denied(&fault) => {
                let hosts = ["/properties/fqdn", "/properties/privateFQDN"];
                let reader =
                    ReaderKubeconfig::instead_of(fault, &hosts.map(|it| text(&cluster, it)))?;
                (reader.location, Credential::Token(reader.token))
            }
            Err(fault) => return Err(fault),
        };
        Ok(Some((cluster, location, credential)))
    }

    async fn credential_in(&self, document: &Value) -> Result<Credential, Fault> {
        let user = &document["users"][0]["user"];
        Ok(match (text(user, "/client-certificate-data"), text(user, "/client-key-data")) {
            ("", _) => Credential::Token(
                self.azure.sign_in.token(KUBERNETES_SCOPE).await?.token.secret().into(),
            ),
            (certificate, key) => {
                Credential::Certificate { certificate: certificate.to_owned(), key: key.into() }
            }
        })
    }

    /// None if this machine is known to be allowed, so it is worth waiting for the endpoint.
    async fn how_to_reach(&self, cluster: &Value) -> Option<&'static str> {
        let access = &cluster["properties"]["apiServerAccessProfile"];
        if access["enablePrivateCluster"] == true {
            return Some("from inside the network, or over a VPN into it");
        }
        let ranges = Some(items(access, "/authorizedIPRanges")).filter(|it| !it.is_empty())?;
        let look_up = async || endpoint::own_address(self.azure.has_custom_endpoint).await.ok();
        let own = *self.own_address.get_or_init(look_up).await;
        let mut ranges = ranges.iter().filter_map(|it| it.as_str()?.parse::<Ipv4Net>().ok());
        let is_let_in = own.is_some_and(|own| ranges.any(|range| range.contains(&own)));
        (!is_let_in).then_some("from one of target.aks.endpoint.allowed_cidrs")
    }
}

fn location(document: &Value) -> Location {
    Location {
        url: text(document, "/clusters/0/cluster/server").to_owned(),
        certificate: text(document, "/clusters/0/cluster/certificate-authority-data").to_owned(),
        restriction: None,
    }
}

#[async_trait]
impl Access for AksAccess {
    async fn locate(&self) -> Result<Option<Location>, Fault> {
        let Some((cluster, location, _)) = self.issued().await? else { return Ok(None) };
        let restriction = (self.how_to_reach(&cluster).await)
            .map(|it| format!("to finish the in-cluster steps, run the same command {it}"));
        Ok(Some(Location { restriction, ..location }))
    }

    async fn credential(&self) -> Result<Credential, Fault> {
        let issued = self.issued().await?;
        issued.map(|it| it.2).ok_or_else(|| Fault::permanent("the cluster no longer exists"))
    }

    fn awaits_role(&self) -> bool {
        self.azure.has_granted_access.load(Ordering::Relaxed)
    }

    fn advice_if_refused(&self) -> String {
        "join one of the Entra ID provider's admin_groups, or set its azure_rbac to true, then run the same command".to_owned()
    }
}

fn context_name(AksTarget { answers, aks, azure, .. }: &AksTarget) -> String {
    format!("{}.{}.{}.{TARGET}", answers.name, aks.location, azure.subscription)
}

fn tenant(target: &AksTarget) -> &String {
    target
        .answers
        .identity
        .entra()
        .and_then(|(_, it)| it.tenant.as_ref())
        .unwrap_or(&target.azure.tenant)
}

pub(super) async fn public_endpoint(target: &AksTarget) -> Result<Option<PublicEndpoint>, Fault> {
    let Some(cluster) = own_cluster(&target.azure).await? else { return Ok(None) };
    let location = location(&cluster_access::kubeconfig(&target.azure, &cluster, false).await?);
    Ok(Some(PublicEndpoint {
        name: context_name(target),
        location,
        tenant: Some(tenant(target).clone()),
    }))
}

pub(super) async fn kubeconfig(target: &AksTarget) -> Result<Option<Value>, Fault> {
    let (azure, aks) = (&*target.azure, &target.aks);
    let Some(cluster) = own_cluster(azure).await? else { return Ok(None) };
    let usual = if has_local_accounts(&cluster) {
        KubeconfigUser::Certificate
    } else {
        KubeconfigUser::Entra
    };
    let choice = aks.kubeconfig.unwrap_or(usual);
    // An Entra ID user needs no permission to read the admin certificate.
    let document =
        cluster_access::kubeconfig(azure, &cluster, choice == KubeconfigUser::Certificate).await?;
    let user = match choice {
        KubeconfigUser::Certificate => document["users"][0]["user"].clone(),
        KubeconfigUser::Entra => {
            let args = [
                "token".to_owned(),
                TARGET.to_string(),
                format!("--tenant={}", tenant(target)),
                format!("--cloud={}", word(&aks.cloud)),
                format!("--credentials={}", word(&aks.credentials)),
            ];
            json!({ "exec": kubeconfig::exec_plugin(&args) })
        }
        KubeconfigUser::ServiceAccount => {
            let (cluster, (namespace, name)) = (target.kubernetes(), static_account::TOKEN);
            let token = cluster.account_token(namespace, name).await?;
            let missing = || {
                Fault::permanent("the service account has no token yet")
                    .advise("run `keelup apply` to create it")
            };
            json!({ "token": token.ok_or_else(missing)?.expose_secret() })
        }
    };
    Ok(Some(kubeconfig::document(&context_name(target), &location(&document), &user)))
}

pub async fn exec_credential(
    tenant: &str,
    cloud: AzureCloud,
    credentials: AzureCredentials,
) -> Result<Value, Fault> {
    let sign_in = SignIn::new(Cloud::of(cloud), credentials, Some(tenant))?;
    let token = sign_in.token(KUBERNETES_SCOPE).await?;
    let expires =
        jiff::Timestamp::from_second(token.expires_on.unix_timestamp()).unwrap_or_default();
    Ok(kubeconfig::exec_credential(token.token.secret(), Some(expires)))
}
