use std::collections::BTreeSet;
use std::time::Duration;

use async_trait::async_trait;
use aws_sdk_eks::types::{
    self as sdk, CreateAccessConfigRequest, EncryptionConfig, KubernetesNetworkConfigRequest,
    LogSetup, LogType, Logging, Provider, UpgradePolicyRequest, VpcConfigRequest,
};
use serde::{Deserialize, Serialize};

use super::{
    CLUSTER_UPDATE, EKS, NOT_FOUND, describe_update, has_ended, health, issues, operation,
    sdk_tags, update_tags,
};
use crate::engine::{
    Effect, Fault, FieldChange, FieldChanges, Handle, Health, Kind, KindInfo, Live, OperationId,
    OrAbsent, Permissions,
};
use crate::providers::aws::{Aws, Tags, required, text};

const LOG_TYPES: [LogType; 5] = [
    LogType::Api,
    LogType::Audit,
    LogType::Authenticator,
    LogType::ControllerManager,
    LogType::Scheduler,
];

/// Created without EKS's default add-ons and without an access entry for its creator, so that both
/// are separate resources.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Cluster {
    pub name: String,
    pub version: String,
    /// Upgrades even if an upgrade insight objects.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub forces_upgrade: bool,
    pub support: String,
    pub role: String,
    pub subnets: BTreeSet<String>,
    /// None leaves the choice to EKS.
    pub service_cidr: Option<String>,
    pub endpoint: Endpoint,
    pub authentication_mode: String,
    pub logging: BTreeSet<String>,
    pub encryption_key: Option<String>,
    pub tags: Tags,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Endpoint {
    pub private: bool,
    pub public: bool,
    /// Empty unless the endpoint is public.
    pub allowed_cidrs: BTreeSet<String>,
}

impl Handle<Cluster> {
    /// The URL of the issuer of service account tokens, without its scheme.
    pub fn oidc_issuer(&self) -> String {
        self.output("oidc_issuer")
    }
}

#[async_trait]
impl Kind for Cluster {
    type Client = Aws;

    const INFO: KindInfo = KindInfo {
        typical: Duration::from_mins(10),
        limit: Duration::from_mins(90),
        fixed: &[
            "name",
            "role",
            "subnets",
            "service_cidr",
            "authentication_mode",
            "encryption_key",
        ],
        exclusive: CLUSTER_UPDATE,
        fields: super::risks::CLUSTER,
        permissions: Permissions {
            read: &["eks:DescribeCluster"],
            create: &[
                "eks:CreateCluster",
                "eks:TagResource",
                "iam:PassRole",
                "iam:CreateServiceLinkedRole",
            ],
            update: &[
                "eks:UpdateClusterConfig",
                "eks:UpdateClusterVersion",
                "eks:AssociateEncryptionConfig",
                "eks:DescribeUpdate",
                "eks:TagResource",
                "eks:UntagResource",
            ],
            delete: &["eks:DeleteCluster"],
        },
        ..KindInfo::quick("EKS cluster", EKS)
    };

    async fn list(aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        Ok(Vec::from_iter(own_cluster(aws).await?))
    }

    async fn get(aws: &Aws, name: &str) -> Result<Option<Live<Self>>, Fault> {
        aws.shared.clusters.get(name, read(aws, name)).await
    }

    fn chosen_id(&self) -> Option<String> {
        Some(self.name.clone())
    }

    fn managed_part(&self, found: Self) -> Self {
        let service_cidr = found.service_cidr.filter(|_| self.service_cidr.is_some());
        Self { service_cidr, forces_upgrade: self.forces_upgrade, ..found }
    }

    fn effect_of(change: &FieldChange) -> Effect {
        let adds_key = change.is_within("encryption_key") && change.old.is_null();
        let is_fixed = Self::INFO.fixed.iter().any(|field| change.is_within(field));
        if is_fixed && !adds_key { Effect::Replaces } else { Effect::InPlace }
    }

    async fn create(&self, aws: &Aws, token: &str) -> Result<String, Fault> {
        let network =
            self.endpoint.to_request().set_subnet_ids(Some(self.subnets.iter().cloned().collect()));
        let access = CreateAccessConfigRequest::builder()
            .authentication_mode(self.authentication_mode.as_str().into())
            .bootstrap_cluster_creator_admin_permissions(false);
        let services =
            |cidr| KubernetesNetworkConfigRequest::builder().service_ipv4_cidr(cidr).build();
        (aws.write.eks.create_cluster())
            .name(&self.name)
            .version(&self.version)
            .role_arn(&self.role)
            .resources_vpc_config(network.build())
            .set_kubernetes_network_config(self.service_cidr.as_ref().map(services))
            .access_config(access.build())
            .bootstrap_self_managed_addons(false)
            .upgrade_policy(self.upgrade_policy())
            .logging(self.log_setup())
            .set_encryption_config(self.encryption())
            .set_tags(sdk_tags(&self.tags))
            .client_request_token(token)
            .send()
            .await?;
        Ok(self.name.clone())
    }

    /// EKS accepts one type of update per call, and one update at a time.
    async fn update(
        &self,
        aws: &Aws,
        live: &Live<Self>,
        changes: &FieldChanges,
        token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        update_tags(aws, live.output("arn")?, changes, &live.spec.tags, &self.tags).await?;
        let eks = &aws.write.eks;
        let configure = eks.update_cluster_config().name(&self.name).client_request_token(token);
        let update = if changes.touch("logging") {
            configure.logging(self.log_setup()).send().await?.update
        } else if changes.touch("endpoint") {
            configure.resources_vpc_config(self.endpoint.to_request().build()).send().await?.update
        } else if changes.touch("encryption_key") {
            let encrypt = eks
                .associate_encryption_config()
                .cluster_name(&self.name)
                .client_request_token(token);
            encrypt.set_encryption_config(self.encryption()).send().await?.update
        } else if changes.touch("version") {
            let upgrade = eks.update_cluster_version().name(&self.name).client_request_token(token);
            upgrade
                .version(&self.version)
                .set_force(self.forces_upgrade.then_some(true))
                .send()
                .await?
                .update
        } else if changes.touch("support") {
            // After the version, since a cluster in extended support cannot opt out of it.
            configure.upgrade_policy(self.upgrade_policy()).send().await?.update
        } else {
            return Ok(None);
        };
        operation(update.as_ref())
    }

    async fn is_finished(aws: &Aws, _name: &str, operation: &OperationId) -> Result<bool, Fault> {
        has_ended(describe_update(aws, operation)).await
    }

    async fn delete(aws: &Aws, live: &Live<Self>) -> Result<(), Fault> {
        aws.write.eks.delete_cluster().name(&live.id).send().await?;
        Ok(())
    }
}

async fn read(aws: &Aws, name: &str) -> Result<Option<Live<Cluster>>, Fault> {
    let reply = aws.read.eks.describe_cluster().name(name).send().await.or_absent(NOT_FOUND)?;
    let Some(reply) = reply else { return Ok(None) };
    let cluster = reply.cluster.ok_or_else(|| Fault::incomplete("the cluster"))?;
    let live = describe(aws, &cluster)?;
    if let Some(created) = cluster.created_at().filter(|_| !live.is_foreign()) {
        aws.cluster_created_ms.get_or_init(|| created.secs().saturating_mul(1000));
    }
    Ok(Some(live))
}

/// The cluster with this name, if keelup created it.
pub async fn own_cluster(aws: &Aws) -> Result<Option<Live<Cluster>>, Fault> {
    Ok(Cluster::get(aws, &aws.cluster_id.name).await?.filter(|live| !live.is_foreign()))
}

impl Cluster {
    fn upgrade_policy(&self) -> UpgradePolicyRequest {
        UpgradePolicyRequest::builder().support_type(self.support.as_str().into()).build()
    }

    fn log_setup(&self) -> Logging {
        let setup = |enabled: bool| {
            let is_meant = |kind: &LogType| self.logging.contains(kind.as_str()) == enabled;
            let types: Vec<LogType> = LOG_TYPES.into_iter().filter(is_meant).collect();
            (!types.is_empty())
                .then(|| LogSetup::builder().enabled(enabled).set_types(Some(types)).build())
        };
        Logging::builder()
            .set_cluster_logging(Some([true, false].into_iter().filter_map(setup).collect()))
            .build()
    }

    fn encryption(&self) -> Option<Vec<EncryptionConfig>> {
        let key = Provider::builder().key_arn(self.encryption_key.as_ref()?).build();
        #[allow(
            deprecated,
            reason = "it has no effect any more, but older regions' validation may ask for it"
        )]
        Some(vec![EncryptionConfig::builder().provider(key).resources("secrets").build()])
    }
}

impl Endpoint {
    fn to_request(&self) -> sdk::builders::VpcConfigRequestBuilder {
        VpcConfigRequest::builder()
            .endpoint_private_access(self.private)
            .endpoint_public_access(self.public)
            .set_public_access_cidrs(
                self.public.then(|| self.allowed_cidrs.iter().cloned().collect()),
            )
    }
}

fn describe(aws: &Aws, cluster: &sdk::Cluster) -> Result<Live<Cluster>, Fault> {
    let name = required(cluster.name(), "the cluster's name")?;
    let network =
        cluster.resources_vpc_config().ok_or_else(|| Fault::incomplete("the cluster's network"))?;
    let public = network.endpoint_public_access;
    let log_setups = cluster.logging().map(Logging::cluster_logging).unwrap_or_default();
    let (owner, tags) = Tags::read_map(&aws.cluster_id, cluster.tags());
    let spec = Cluster {
        name: name.clone(),
        version: text(cluster.version()),
        forces_upgrade: false,
        support: text(
            cluster.upgrade_policy().and_then(|policy| Some(policy.support_type()?.as_str())),
        ),
        role: text(cluster.role_arn()),
        subnets: network.subnet_ids().iter().cloned().collect(),
        service_cidr: cluster
            .kubernetes_network_config()
            .and_then(|it| it.service_ipv4_cidr.clone()),
        endpoint: Endpoint {
            private: network.endpoint_private_access,
            public,
            allowed_cidrs: network
                .public_access_cidrs()
                .iter()
                .filter(|_| public)
                .cloned()
                .collect(),
        },
        authentication_mode: text(
            cluster.access_config().and_then(|it| Some(it.authentication_mode()?.as_str())),
        ),
        logging: (log_setups.iter().filter(|setup| setup.enabled == Some(true)))
            .flat_map(|setup| setup.types())
            .filter(|kind| LOG_TYPES.contains(kind))
            .map(|kind| kind.as_str().to_owned())
            .collect(),
        encryption_key: cluster
            .encryption_config()
            .iter()
            .find_map(|it| it.provider()?.key_arn.clone()),
        tags,
    };
    let status = cluster.status().map_or("PENDING", |status| status.as_str());
    let problems = cluster.health().map(|health| health.issues()).unwrap_or_default().iter();
    let problems = issues(problems.map(|it| (it.code().map(|code| code.as_str()), it.message())));
    let health = match health(status, problems) {
        // A cluster that was up may have workloads, so it is replaced only if the user names it.
        Health::Failed(why) if cluster.endpoint().is_some() => Health::Unready(why),
        health => health,
    };
    let issuer = cluster.identity().and_then(|identity| identity.oidc()?.issuer());
    Ok(Live::new(name, owner, spec)
        .with_health(health)
        .with_output("arn", cluster.arn())
        .with_output("vpc", network.vpc_id())
        .with_output("security_group", network.cluster_security_group_id())
        .with_output("version", cluster.version())
        .with_output("endpoint", cluster.endpoint().filter(|_| status != "CREATING"))
        .with_output("certificate", cluster.certificate_authority().and_then(|it| it.data()))
        .with_output("oidc_issuer", issuer.map(|url| url.trim_start_matches("https://")))
        .with_output(
            "deletion_protection",
            (cluster.deletion_protection == Some(true)).then_some("on"),
        ))
}
