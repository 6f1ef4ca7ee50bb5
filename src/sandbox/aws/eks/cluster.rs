//! A cluster, from its creation to its deletion.

use std::{collections::BTreeMap, sync::Arc, time::Instant};

use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    access::{self, AccessEntry},
    addons::{self, Addon},
    cluster_config::{
        AuthenticationMode, Encryption, Endpoint, Logging, LoggingInput, Placement,
        ServiceNetworkInput, SupportType, UpgradePolicy, VpcInput, ZonalShift, check_encryption,
    },
    identity_provider::IdentityProvider,
    node_groups::{self, NodeGroup, machines::VcpusInUse},
    pod_identity::Association,
    protocol::{Answer, in_use, input, invalid_request, is_name, now, over_limit, require},
    tags::{self, Tags},
    timer::{Phase, Subject, Timer},
    updates::Update,
    versions::{self, KubernetesVersion},
};
use crate::{
    aws::{
        Account, Arn, AwsError, arn::partition_of, identity::Principal, quotas, request::Request,
    },
    kubernetes::{self, Cloud, ClusterSpec, Host},
};

const CREATION_S: u32 = 570;
const DELETION_S: u32 = 300;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Input {
    name: String,
    version: Option<KubernetesVersion>,
    role_arn: Arn,
    resources_vpc_config: VpcInput,
    #[serde(default)]
    kubernetes_network_config: ServiceNetworkInput,
    #[serde(default)]
    logging: LoggingInput,
    #[serde(default)]
    tags: Tags,
    #[serde(default)]
    encryption_config: Vec<Encryption>,
    #[serde(default)]
    access_config: AccessInput,
    bootstrap_self_managed_addons: Option<bool>,
    #[serde(default)]
    upgrade_policy: UpgradePolicy,
    zonal_shift_config: Option<ZonalShift>,
    #[serde(default)]
    deletion_protection: bool,
    #[serde(default)]
    compute_config: Value,
    #[serde(default)]
    storage_config: Value,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct AccessInput {
    bootstrap_cluster_creator_admin_permissions: Option<bool>,
    #[serde(default)]
    authentication_mode: AuthenticationMode,
}

pub struct Cluster {
    pub account: Account,
    pub name: String,
    pub arn: String,
    pub tags: Tags,
    pub version: KubernetesVersion,
    pub placement: Placement,
    pub endpoint: Endpoint,
    pub logging: Logging,
    pub encryption: Vec<Encryption>,
    pub authentication_mode: AuthenticationMode,
    pub upgrade_policy: UpgradePolicy,
    pub zonal_shift: Option<ZonalShift>,
    pub is_protected: bool,
    /// Whether it came with copies of vpc-cni, kube-proxy and coredns that are not add-ons.
    pub has_self_managed_addons: bool,
    /// The creator, unless they declined administrator access.
    pub creator: Option<Principal>,
    pub security_group: Option<String>,
    pub node_groups: BTreeMap<String, NodeGroup>,
    pub addons: BTreeMap<String, Addon>,
    pub access_entries: BTreeMap<String, AccessEntry>,
    pub associations: Vec<Association>,
    pub identity_provider: Option<IdentityProvider>,
    pub updates: Vec<Update>,
    /// When an update started by AWS ends. No API lists such updates.
    pub hidden_update_ends: Option<Instant>,
    pub kubernetes: kubernetes::Cluster,
    phase: Phase,
    role_arn: Arn,
    service_range: String,
    created_at: f64,
}

impl Input {
    async fn check(&self, account: &Account, request: &Request, taken: &[String]) -> Answer<()> {
        let token = request.document["clientRequestToken"].as_str();
        require(
            token.is_none_or(|token| (33..=126).contains(&token.len())),
            "The client request token parameter must be between 33 and 126 characters.",
        )?;
        require(is_name(&self.name, 100), "The name parameter contains invalid characters.")?;
        tags::check(&self.tags)?;
        let auto_mode = [
            &self.compute_config,
            &self.storage_config["blockStorage"],
            &self.kubernetes_network_config.elastic_load_balancing,
        ];
        if auto_mode.iter().any(|part| part["enabled"] == true) {
            return Err(AwsError::not_served("EKS Auto Mode"));
        }
        if taken.contains(&self.name) {
            return Err(in_use(format!("Cluster already exists with name: {}", self.name)));
        }
        if taken.len() as f64 >= account.quota(quotas::CLUSTERS) {
            return Err(over_limit("You have reached the maximum number of clusters."));
        }
        let role = account.role(&self.role_arn).await?;
        require(
            role.is_some_and(|role| role.trusts("eks.amazonaws.com", "sts:AssumeRole")),
            format!(
                "Role with arn: {}, could not be assumed because it does not exist or the trusted \
                 entity is not correct",
                self.role_arn
            ),
        )?;
        check_encryption(account, &self.encryption_config).await
    }
}

pub fn check_support(
    account: &Account,
    version: KubernetesVersion,
    policy: UpgradePolicy,
) -> Answer<()> {
    versions::check_supported(account, version)?;
    let is_extended = policy.support_type == SupportType::Extended;
    require(
        is_extended || versions::is_in_standard_support(account, version),
        format!("Kubernetes version {version} is only available with extended support."),
    )
}

impl Cluster {
    /// `taken` holds the names of the other clusters in the region.
    pub async fn create(
        account: &Account,
        host: &Arc<Host>,
        taken: &[String],
        request: &Request,
    ) -> Answer<Self> {
        let input: Input = input(request)?;
        let version = input.version.unwrap_or(versions::DEFAULT);
        check_support(account, version, input.upgrade_policy)?;
        input.check(account, request, taken).await?;
        let (name, vpc) = (input.name, input.resources_vpc_config);
        let endpoint = Endpoint::default().with(&vpc)?;
        let subnets = vpc.subnet_ids.unwrap_or_default();
        let groups = vpc.security_group_ids.unwrap_or_default();
        let placement = Placement::check(account, &name, subnets, groups).await?;
        let creator = match input.access_config.bootstrap_cluster_creator_admin_permissions {
            Some(false) => None,
            _ => Some(account.calling_principal().await?),
        };
        let cloud =
            Cloud { account: account.clone(), cluster: name.clone(), vpc: placement.vpc.clone() };

        let cluster = Self {
            account: account.clone(),
            arn: account.arn("eks", &format!("cluster/{name}")),
            name,
            tags: input.tags,
            version,
            service_range: input.kubernetes_network_config.range(placement.vpc_cidr)?,
            placement,
            endpoint,
            logging: Logging::default().with(&input.logging)?,
            encryption: input.encryption_config,
            authentication_mode: input.access_config.authentication_mode,
            upgrade_policy: input.upgrade_policy,
            zonal_shift: input.zonal_shift_config,
            is_protected: input.deletion_protection,
            has_self_managed_addons: input.bootstrap_self_managed_addons.unwrap_or(true),
            creator,
            security_group: None,
            node_groups: BTreeMap::new(),
            addons: BTreeMap::new(),
            access_entries: BTreeMap::new(),
            associations: Vec::new(),
            identity_provider: None,
            updates: Vec::new(),
            hidden_update_ends: None,
            kubernetes: (kubernetes::Cluster::open(host, Some(cloud)).await)
                .map_err(AwsError::internal)?,
            phase: Phase::Creating(Timer::start(account, CREATION_S)),
            role_arn: input.role_arn,
            created_at: now(),
        };
        cluster.hold_interfaces(&cluster.placement.subnets).await?;
        cluster.kubernetes.warm_up_during(account.settings().paced(CREATION_S));
        Ok(cluster)
    }

    pub fn describe(&self) -> Value {
        let (region, id) = (&self.account.region, self.kubernetes.id());
        let issuer = format!("https://oidc.eks.{region}.{}/id/{id}", partition_of(region).1);
        let is_up = !matches!(self.phase, Phase::Creating(_));
        json!({"cluster": {
            "name": self.name,
            "arn": self.arn,
            "createdAt": self.created_at,
            "version": self.version,
            "platformVersion": versions::PLATFORM,
            "status": self.status(),
            "roleArn": self.role_arn,
            "endpoint": is_up.then(|| self.kubernetes.endpoint()),
            "certificateAuthority": {"data": is_up.then(|| self.kubernetes.authority_data())},
            "identity": is_up.then(|| json!({"oidc": {"issuer": issuer}})),
            "resourcesVpcConfig": {
                "subnetIds": self.placement.subnets,
                "securityGroupIds": self.placement.security_groups,
                "clusterSecurityGroupId": self.security_group,
                "vpcId": self.placement.vpc,
                "endpointPublicAccess": self.endpoint.is_public,
                "endpointPrivateAccess": self.endpoint.is_private,
                "publicAccessCidrs": self.endpoint.public_ranges,
            },
            "kubernetesNetworkConfig": {
                "serviceIpv4Cidr": self.service_range,
                "ipFamily": "ipv4",
                "elasticLoadBalancing": {"enabled": false},
            },
            "logging": self.logging.document(),
            "encryptionConfig": (!self.encryption.is_empty()).then_some(&self.encryption),
            "accessConfig": {"authenticationMode": self.authentication_mode},
            "upgradePolicy": self.upgrade_policy,
            "zonalShiftConfig": self.zonal_shift,
            "deletionProtection": self.is_protected,
            "health": {"issues": []},
            "tags": self.tags,
        }})
    }

    pub fn status(&self) -> &'static str {
        // The status lags behind an update, so that it cannot tell whether one is running.
        let update = self.running_update(&Subject::Cluster);
        match self.phase {
            Phase::Creating(_) => "CREATING",
            Phase::Created if update.is_some_and(|it| it.timer.is_half_over()) => "UPDATING",
            Phase::Created => "ACTIVE",
            Phase::Deleting(_) | Phase::Gone => "DELETING",
        }
    }

    pub fn is_running(&self) -> bool {
        matches!(self.phase, Phase::Created)
    }

    pub fn is_gone(&self) -> bool {
        matches!(self.phase, Phase::Gone)
    }

    /// Nothing can be added to a cluster that is being created or deleted.
    pub fn check_running(&self) -> Answer<()> {
        let refusal =
            || invalid_request(format!("Cluster '{}' is not in ACTIVE status", self.name));
        self.is_running().then_some(()).ok_or_else(refusal)
    }

    pub fn part_arn(&self, kind: &str, path: &str) -> String {
        self.account.arn("eks", &format!("{kind}/{}/{path}", self.name))
    }

    pub fn delete(&mut self) -> Answer {
        if !matches!(self.phase, Phase::Deleting(_)) {
            if self.is_protected {
                return Err(invalid_request("The cluster has deletion protection enabled."));
            }
            if !self.node_groups.is_empty() {
                return Err(in_use("Cluster has nodegroups attached"));
            }
            self.check_idle("delete")?;
            self.phase = Phase::Deleting(Timer::start(&self.account, DELETION_S));
        }
        Ok(self.describe())
    }

    /// Ends the transitional states that are due, in the cluster and its sub-resources.
    pub async fn advance(
        &mut self,
        vcpus_in_use: &VcpusInUse,
        is_watched: impl Fn(&Subject) -> bool,
    ) -> Answer<()> {
        let subnets_before = self.placement.subnets.clone();
        let groups_before = self.placement.security_groups.clone();
        if self.finish_updates(&is_watched) {
            let Placement { subnets, security_groups, .. } = &self.placement;
            if *subnets != subnets_before || *security_groups != groups_before {
                self.hold_interfaces(subnets).await?;
            }
            self.deliver_logs().await?;
        }
        addons::advance(self, &is_watched);
        node_groups::advance(self, vcpus_in_use, &is_watched).await?;
        let is_watched = is_watched(&Subject::Cluster);
        match self.phase {
            Phase::Creating(timer) if timer.is_over(is_watched) => self.come_up().await?,
            Phase::Deleting(timer) if timer.is_over(is_watched) => self.go().await?,
            _ => {}
        }
        self.reshape();
        Ok(())
    }

    async fn come_up(&mut self) -> Answer<()> {
        let place = json!({"cluster": self.name, "vpc": self.placement.vpc});
        self.security_group = Some(self.account.ask("create_cluster_security_group", place).await?);
        self.phase = Phase::Created;
        access::add_first_entries(self);
        self.hold_interfaces(&self.placement.subnets).await?;
        self.deliver_logs().await
    }

    /// The security group stays behind if something still uses it, and so do load balancers.
    async fn go(&mut self) -> Answer<()> {
        self.hold_interfaces(&[]).await?;
        let group = json!({"id": self.security_group});
        self.account.ask::<()>("delete_security_group_if_free", group).await?;
        self.phase = Phase::Gone;
        Ok(())
    }

    async fn hold_interfaces(&self, subnets: &[String]) -> Answer<()> {
        let groups: Vec<_> =
            self.security_group.iter().chain(&self.placement.security_groups).collect();
        let description = format!("Amazon EKS {}", self.name);
        let interfaces = json!({"holder": self.arn, "description": description, "subnets": subnets, "groups": groups});
        self.account.ask("hold_interfaces", interfaces).await
    }

    pub async fn deliver_logs(&self) -> Answer<()> {
        if !self.logging.is_on() || matches!(self.phase, Phase::Creating(_)) {
            return Ok(());
        }
        let name = format!("/aws/eks/{}/cluster", self.name);
        self.account.ask("ensure_log_group", json!({"name": name})).await
    }

    /// Tells the Kubernetes side who may connect, and which nodes there are.
    pub fn reshape(&self) {
        let is_open = self.is_running() && self.endpoint.is_public;
        let ranges = self.endpoint.public_ranges.iter().filter(|_| is_open);
        self.kubernetes.reshape(ClusterSpec {
            allowed: ranges.map(|&range| range.into()).collect(),
            nodes: self.node_groups.values().flat_map(NodeGroup::nodes).collect(),
            issuer: self.identity_provider.as_ref().and_then(IdentityProvider::issuer),
        });
    }
}
