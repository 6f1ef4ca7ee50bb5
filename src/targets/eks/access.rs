//! Cluster access, for keelup itself and as kubectl's credential plugin.

use std::sync::Arc;

use async_trait::async_trait;
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::TARGET;
use crate::engine::{Fault, Health};
use crate::providers::aws::{Aws, Credentials, eks};
use crate::providers::kubernetes::{Access, Credential, Location, kubeconfig};
use crate::targets::PublicEndpoint;

pub(super) const ANYWHERE: &str = "0.0.0.0/0";

pub(super) struct EksAccess(pub Arc<Aws>);

#[async_trait]
impl Access for EksAccess {
    async fn locate(&self) -> Result<Option<Location>, Fault> {
        locate(&self.0).await
    }

    async fn credential(&self) -> Result<Credential, Fault> {
        let Aws { credentials, cluster_id, .. } = &*self.0;
        Ok(Credential::Token(
            eks::token(credentials, &cluster_id.region, &cluster_id.name).await?.secret,
        ))
    }

    fn advice_if_refused(&self) -> String {
        "list your IAM role or user under target.eks.admins and run the same command".to_owned()
    }
}

/// Read again for each session, since EKS can rotate the certificate.
async fn locate(aws: &Aws) -> Result<Option<Location>, Fault> {
    let cluster = eks::own_cluster(aws).await?.filter(|cluster| cluster.health != Health::Deleting);
    Ok(cluster.and_then(|mut cluster| {
        let endpoint = &cluster.spec.endpoint;
        let how_to_reach = match endpoint.public {
            true if endpoint.allowed_cidrs.contains(ANYWHERE) => None,
            true => Some("from one of target.eks.endpoint.allowed_cidrs, or from inside the VPC"),
            false => Some("from inside the VPC, or over a VPN into it"),
        };
        Some(Location {
            url: cluster.outputs.remove("endpoint")?,
            certificate: cluster.outputs.remove("certificate")?,
            restriction: how_to_reach.map(|how_to_reach| {
                format!("to finish the in-cluster steps, run the same command {how_to_reach}")
            }),
        })
    }))
}

pub(super) async fn public_endpoint(aws: &Aws) -> Result<Option<PublicEndpoint>, Fault> {
    let name =
        format!("{}.{}.{}.{TARGET}", aws.cluster_id.name, aws.cluster_id.region, aws.account);
    Ok(locate(aws).await?.map(|location| PublicEndpoint { name, location, tenant: None }))
}

pub(super) async fn kubeconfig(aws: &Aws, profile: Option<&str>) -> Result<Option<Value>, Fault> {
    let Some(PublicEndpoint { name, location, .. }) = public_endpoint(aws).await? else {
        return Ok(None);
    };
    let (cluster, region) = (&aws.cluster_id.name, &aws.cluster_id.region);
    let mut args = vec![
        "token".to_owned(),
        TARGET.to_string(),
        format!("--cluster={cluster}"),
        format!("--region={region}"),
    ];
    args.extend(profile.map(|profile| format!("--profile={profile}")));
    let mut exec = kubeconfig::exec_plugin(&args);
    // So that kubectl signs in as the same person from any other shell.
    if let (None, Ok(profile)) = (profile, std::env::var("AWS_PROFILE")) {
        exec["env"] = json!([{ "name": "AWS_PROFILE", "value": profile }]);
    }
    Ok(Some(kubeconfig::document(&name, &location, &json!({ "exec": exec }))))
}

pub async fn exec_credential(
    cluster: &str,
    region: &str,
    profile: Option<&str>,
) -> Result<Value, Fault> {
    let token = eks::token(&Credentials::new(region, profile), region, cluster).await?;
    let expires = jiff::Timestamp::try_from(token.expires).unwrap_or_default();
    Ok(kubeconfig::exec_credential(token.secret.expose_secret(), Some(expires)))
}
