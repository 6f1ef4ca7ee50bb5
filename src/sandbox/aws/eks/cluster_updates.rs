//! Changes to a cluster itself, of which one runs at a time.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::json;

use super::{
    access,
    cluster::{Cluster, check_support},
    cluster_config::{
        AuthenticationMode, Encryption, LoggingInput, Placement, UpgradePolicy, VpcInput,
        ZonalShift, check_encryption,
    },
    insights,
    protocol::{Answer, in_use, input, invalid, new_id, require},
    timer::Subject,
    updates::Change,
    versions::KubernetesVersion,
};
use crate::aws::request::Request;

const QUICK_S: u32 = 60;
const SLOW_S: u32 = 450;
const NO_CHANGE: &str = "Cluster is already at the desired configuration";

impl Cluster {
    pub fn check_idle(&mut self, attempt: &str) -> Answer<()> {
        let name = &self.name;
        if !self.is_running() {
            let status = self.status();
            return Err(in_use(format!("Cannot {attempt} because cluster {name} is {status}")));
        }
        let hidden_ms =
            self.account.spend(|settings| std::mem::take(&mut settings.hidden_update_ms));
        if hidden_ms > 0 {
            self.hidden_update_ends =
                Some(Instant::now() + Duration::from_millis(hidden_ms.into()));
        }
        let hidden = self.hidden_update_ends.filter(|end| Instant::now() < *end);
        let listed = self.running_update(&Subject::Cluster).map(|update| update.id.clone());
        match listed.or(hidden.map(|_| new_id())) {
            Some(id) => Err(in_use(format!(
                "Cannot {attempt} because cluster {name} currently has update {id} in progress"
            ))),
            None => Ok(()),
        }
    }

    pub fn begin_own_update(&mut self, change: Change) -> Answer {
        self.check_idle(change.kind)?;
        Ok(self.begin_update(Subject::Cluster, change))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ConfigInput {
    #[serde(default)]
    resources_vpc_config: VpcInput,
    logging: Option<LoggingInput>,
    access_config: Option<AccessInput>,
    upgrade_policy: Option<UpgradePolicy>,
    zonal_shift_config: Option<ZonalShift>,
    deletion_protection: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct AccessInput {
    authentication_mode: AuthenticationMode,
}

pub async fn configure(cluster: &mut Cluster, request: &Request) -> Answer {
    let input: ConfigInput = input(request)?;
    let vpc = &input.resources_vpc_config;
    let names_endpoint = vpc.endpoint_public_access.or(vpc.endpoint_private_access).is_some()
        || vpc.public_access_cidrs.is_some();
    let placement = match vpc.subnet_ids.as_ref().or(vpc.security_group_ids.as_ref()) {
        Some(_) => Some(move_control_plane(cluster, vpc).await),
        None => None,
    };
    let mut changes = [
        placement,
        names_endpoint.then(|| set_endpoint(cluster, vpc)),
        input.logging.map(|logging| set_logging(cluster, &logging)),
        input.access_config.map(|it| set_authentication(cluster, it.authentication_mode)),
        input.upgrade_policy.map(|policy| set_upgrade_policy(cluster, policy)),
        input.zonal_shift_config.map(|shift| set_zonal_shift(cluster, shift)),
        input.deletion_protection.map(|is_protected| set_protection(cluster, is_protected)),
    ]
    .into_iter()
    .flatten();
    match (changes.next(), changes.next()) {
        (Some(change), None) => cluster.begin_own_update(change?),
        (Some(_), Some(_)) => Err(invalid("Only one type of update can be allowed.")),
        (None, _) => Err(invalid("The request names nothing to update.")),
    }
}

async fn move_control_plane(cluster: &Cluster, input: &VpcInput) -> Answer<Change> {
    let before = &cluster.placement;
    let subnets = input.subnet_ids.as_ref().unwrap_or(&before.subnets).clone();
    let groups = input.security_group_ids.as_ref().unwrap_or(&before.security_groups).clone();
    require(subnets != before.subnets || groups != before.security_groups, NO_CHANGE)?;
    let placement = Placement::check(&cluster.account, &cluster.name, subnets, groups).await?;
    require(placement.vpc == before.vpc, "Subnets specified must belong to the cluster's VPC.")?;
    Ok(Change::new("VpcConfigUpdate", SLOW_S, |cluster| cluster.placement = placement)
        .showing("Subnets", json!(input.subnet_ids))
        .showing("SecurityGroups", json!(input.security_group_ids)))
}

fn set_endpoint(cluster: &Cluster, input: &VpcInput) -> Answer<Change> {
    let endpoint = cluster.endpoint.with(input)?;
    require(endpoint != cluster.endpoint, NO_CHANGE)?;
    Ok(Change::new("EndpointAccessUpdate", SLOW_S, |cluster| cluster.endpoint = endpoint)
        .showing("EndpointPublicAccess", json!(input.endpoint_public_access))
        .showing("EndpointPrivateAccess", json!(input.endpoint_private_access))
        .showing("PublicAccessCidrs", json!(input.public_access_cidrs)))
}

fn set_logging(cluster: &Cluster, input: &LoggingInput) -> Answer<Change> {
    let logging = cluster.logging.with(input)?;
    require(logging != cluster.logging, "No changes needed for the logging config provided")?;
    Ok(Change::new("LoggingUpdate", QUICK_S, |cluster| cluster.logging = logging)
        .showing("ClusterLogging", json!(input)))
}

fn set_authentication(cluster: &Cluster, mode: AuthenticationMode) -> Answer<Change> {
    let before = cluster.authentication_mode;
    let message =
        format!("Unsupported authentication mode update from {} to {}", json!(before), json!(mode));
    require(mode as u8 == before as u8 + 1, message.replace('"', ""))?;
    let effect = move |cluster: &mut Cluster| {
        cluster.authentication_mode = mode;
        if before == AuthenticationMode::ConfigMap {
            access::add_first_entries(cluster);
        }
    };
    Ok(Change::new("AccessConfigUpdate", QUICK_S, effect)
        .showing("AuthenticationMode", json!(mode)))
}

fn set_upgrade_policy(cluster: &Cluster, policy: UpgradePolicy) -> Answer<Change> {
    require(policy != cluster.upgrade_policy, NO_CHANGE)?;
    check_support(&cluster.account, cluster.version, policy)?;
    Ok(Change::new("UpgradePolicyUpdate", QUICK_S, move |cluster| cluster.upgrade_policy = policy)
        .showing("UpgradePolicy", json!(policy)))
}

fn set_zonal_shift(cluster: &Cluster, shift: ZonalShift) -> Answer<Change> {
    require(shift.enabled != cluster.zonal_shift.is_some_and(|it| it.enabled), NO_CHANGE)?;
    Ok(Change::new("ZonalShiftConfigUpdate", QUICK_S, move |it| it.zonal_shift = Some(shift))
        .showing("ZonalShiftConfig", json!(shift)))
}

fn set_protection(cluster: &Cluster, is_protected: bool) -> Answer<Change> {
    require(is_protected != cluster.is_protected, NO_CHANGE)?;
    Ok(Change::new("DeletionProtectionUpdate", QUICK_S, move |it| it.is_protected = is_protected)
        .showing("DeletionProtection", json!(is_protected)))
}

pub fn upgrade(cluster: &mut Cluster, request: &Request) -> Answer {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Input {
        version: KubernetesVersion,
        #[serde(default)]
        force: bool,
    }
    let (before, Input { version, force }) = (cluster.version, input(request)?);
    check_support(&cluster.account, version, cluster.upgrade_policy)?;
    let message = format!("Unsupported Kubernetes minor version update from {before} to {version}");
    require(version.follows(before), message)?;
    for (name, group) in &cluster.node_groups {
        let message = format!("Nodegroup {name} must be updated to match cluster version {before}");
        require(group.version == before, message)?;
    }
    if !force {
        insights::check_ready(cluster)?;
    }
    let change = Change::new("VersionUpdate", SLOW_S, move |cluster| cluster.version = version);
    cluster.begin_own_update(change.showing("Version", json!(version)))
}

pub async fn encrypt(cluster: &mut Cluster, request: &Request) -> Answer {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase", deny_unknown_fields)]
    struct Input {
        encryption_config: Vec<Encryption>,
    }
    let config = input::<Input>(request)?.encryption_config;
    require(!config.is_empty(), "An encryption config must be specified.")?;
    require(cluster.encryption.is_empty(), "Encryption is already enabled on the cluster.")?;
    check_encryption(&cluster.account, &config).await?;
    let shown = json!(config);
    let change = Change::new("AssociateEncryptionConfig", SLOW_S, |it| it.encryption = config);
    cluster.begin_own_update(change.showing("EncryptionConfig", shown))
}
