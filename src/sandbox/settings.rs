//! The sandbox's settings, which tests change through the control API.

use std::{
    collections::BTreeMap,
    net::{IpAddr, Ipv4Addr},
    num::NonZeroUsize,
    time::Duration,
};

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    aws::{self, Arn, KubernetesVersion},
    azure::{self, CloudName},
    dns::DnsRecord,
    ocm::{ClusterRight, Release},
};

const PAGE_SIZE: NonZeroUsize = NonZeroUsize::new(50).unwrap();

/// `docs/sandbox.md` says what each one does.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub deny: Vec<String>,
    pub quotas: BTreeMap<String, f64>,
    pub account: String,
    pub caller: Option<Arn>,
    pub read_lag_ms: u32,
    pub pace: f64,
    pub latency_ms: u32,
    pub clock_offset_s: i32,
    pub token_lifetime_s: u32,
    pub operator_address: IpAddr,
    pub extra_versions: Vec<KubernetesVersion>,
    pub node_image_release: u16,
    pub upgrade_insight: Option<InsightSeverity>,
    pub free_plan: bool,
    pub needs_node_group_role: bool,
    pub fail_node_groups: u32,
    pub fail_associations: u32,
    pub fail_flow_logs: u32,
    pub hidden_update_ms: u32,
    pub leak_interfaces: bool,
    pub slow_load_balancer_delete_ms: u32,
    pub api_servers_down: bool,
    pub dns: Vec<DnsRecord>,
    pub block_name_servers: bool,

    // ROSA
    pub fedramp: bool,
    pub ocm_clock_offset_s: i32,
    pub sign_in_revoked: bool,
    pub terms_accepted: bool,
    pub ocm_role_linked: bool,
    pub cluster_rights: Vec<ClusterRight>,
    pub billing_accounts: Option<Vec<String>>,
    pub bypass_pids_limits: bool,
    pub autoscale_from_zero: bool,
    pub refuse_autoscaler: bool,
    pub extra_rosa_versions: Vec<Release>,
    pub lax_operator_roles: bool,
    pub needs_load_balancer_role: bool,
    pub block_egress: bool,
    pub fail_installs: u32,
    pub stall_installs: bool,
    pub stall_workers: bool,
    pub stall_uninstalls: bool,
    pub leak_security_groups: bool,
    pub slow_interface_detach_ms: u32,
    pub reject_logins: u32,
    pub route_to_private_clusters: bool,

    // Azure
    pub azure_cloud: CloudName,
    pub caller_groups: Vec<String>,
    pub unregistered_providers: Vec<String>,
    pub stall_registrations: bool,
    pub host_encryption_registered: bool,
    pub restricted_sizes: Vec<String>,
    pub restricted_zones: Vec<String>,
    pub taken_names: Vec<String>,
    pub banned_types: Vec<String>,
    pub extra_aks_versions: Vec<String>,
    pub page_size: NonZeroUsize,
    pub empty_first_pages: bool,
    pub retry_after_s: u32,
    pub fail_operations: Vec<PlannedFailure>,
    pub stall_operations: Vec<String>,
    pub supersede_operations: bool,
    pub network_busy_as_429: bool,
    pub server_busy_ms: u32,
    pub role_lag_ms: u32,
    pub linger_ms: u32,
    pub drain_limit_ms: u32,
    pub volume_disks: Vec<String>,
    pub postgres_restricted: bool,
}

/// The status of an EKS upgrade insight that does not pass.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum InsightSeverity {
    Error,
    Warning,
}

/// The next Azure operation on a resource of this type ends with this error code.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct PlannedFailure {
    #[serde(rename = "type")]
    pub type_name: String,
    pub code: String,
}

impl Settings {
    pub fn at_pace(pace: f64) -> Self {
        Self {
            deny: Vec::new(),
            quotas: aws::initial_quotas().into_iter().chain(azure::initial_quotas()).collect(),
            account: "123456789012".into(),
            caller: None,
            read_lag_ms: 0,
            pace,
            latency_ms: 0,
            clock_offset_s: 0,
            token_lifetime_s: 15 * 60,
            operator_address: Ipv4Addr::new(203, 0, 113, 10).into(),
            extra_versions: Vec::new(),
            node_image_release: 0,
            upgrade_insight: None,
            free_plan: false,
            needs_node_group_role: false,
            fail_node_groups: 0,
            fail_associations: 0,
            fail_flow_logs: 0,
            hidden_update_ms: 0,
            leak_interfaces: false,
            slow_load_balancer_delete_ms: 0,
            api_servers_down: false,
            dns: Vec::new(),
            block_name_servers: false,
            fedramp: false,
            ocm_clock_offset_s: 0,
            sign_in_revoked: false,
            terms_accepted: true,
            ocm_role_linked: true,
            cluster_rights: vec![ClusterRight::Get, ClusterRight::Update, ClusterRight::Delete],
            billing_accounts: None,
            bypass_pids_limits: false,
            autoscale_from_zero: false,
            refuse_autoscaler: false,
            extra_rosa_versions: Vec::new(),
            lax_operator_roles: false,
            needs_load_balancer_role: false,
            block_egress: false,
            fail_installs: 0,
            stall_installs: false,
            stall_workers: false,
            stall_uninstalls: false,
            leak_security_groups: false,
            slow_interface_detach_ms: 0,
            reject_logins: 0,
            route_to_private_clusters: false,
            azure_cloud: CloudName::Public,
            caller_groups: Vec::new(),
            unregistered_providers: Vec::new(),
            stall_registrations: false,
            host_encryption_registered: true,
            restricted_sizes: Vec::new(),
            restricted_zones: Vec::new(),
            taken_names: Vec::new(),
            banned_types: Vec::new(),
            extra_aks_versions: Vec::new(),
            page_size: PAGE_SIZE,
            empty_first_pages: false,
            retry_after_s: 0,
            fail_operations: Vec::new(),
            stall_operations: Vec::new(),
            supersede_operations: false,
            network_busy_as_429: false,
            server_busy_ms: 0,
            role_lag_ms: 0,
            linger_ms: 0,
            drain_limit_ms: 60_000,
            volume_disks: Vec::new(),
            postgres_restricted: false,
        }
    }

    /// These settings with some replaced. Quotas are replaced one by one.
    pub fn merged(&self, changes: Map<String, Value>) -> anyhow::Result<Self> {
        let names_account = changes.contains_key("account");
        let mut document: Map<String, Value> = serde_json::from_value(serde_json::to_value(self)?)?;
        document.extend(changes);
        let mut merged: Self = serde_path_to_error::deserialize(Value::Object(document))?;

        let mut quotas = self.quotas.clone();
        for (code, value) in merged.quotas {
            let known = quotas.get_mut(&code);
            *known.with_context(|| format!("quotas: there is no quota {code}"))? = value;
        }
        merged.quotas = quotas;

        // A caller's ARN holds an account, so whichever of the two was given decides both.
        match &mut merged.caller {
            Some(caller) if names_account => caller.account.clone_from(&merged.account),
            Some(caller) => merged.account.clone_from(&caller.account),
            None => {}
        }
        let account = &merged.account;
        let is_account = account.len() == 12 && account.bytes().all(|byte| byte.is_ascii_digit());
        ensure!(is_account, "account: {account} is not twelve digits");
        let is_pace = (0.0..=100.0).contains(&merged.pace);
        ensure!(is_pace, "pace: must be between 0 and 100");
        Ok(merged)
    }

    /// How long something takes here that takes `real_seconds` in the cloud.
    pub fn paced(&self, real_seconds: u32) -> Duration {
        Duration::from_secs(real_seconds.into()).mul_f64(self.pace)
    }

    /// The time by which S3 and Azure date their replies and end leases.
    pub fn server_time(&self) -> jiff::Timestamp {
        jiff::Timestamp::now() + jiff::SignedDuration::from_secs(self.clock_offset_s.into())
    }

    pub fn ocm_time(&self) -> jiff::Timestamp {
        jiff::Timestamp::now() + jiff::SignedDuration::from_secs(self.ocm_clock_offset_s.into())
    }

    pub fn denies(&self, action: &str) -> bool {
        let mut patterns = self.deny.iter();
        patterns.any(|pattern| matches_wildcard(&pattern.to_lowercase(), &action.to_lowercase()))
    }
}

/// Whether `text` fits a pattern in which `*` stands for any run of characters.
pub fn matches_wildcard(pattern: &str, text: &str) -> bool {
    let expression = regex_lite::escape(pattern).replace(r"\*", ".*");
    regex_lite::Regex::new(&format!("^{expression}$")).is_ok_and(|regex| regex.is_match(text))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn merge(settings: &Settings, changes: Value) -> anyhow::Result<Settings> {
        settings.merged(serde_json::from_value(changes).unwrap())
    }

    #[test]
    fn merging_keeps_what_is_not_named() {
        let first = merge(&Settings::at_pace(0.5), json!({"quotas": {"L-F678F1CE": 1}})).unwrap();
        let second = merge(&first, json!({"quotas": {"L-0263D0A3": 2}})).unwrap();
        assert_eq!(second.pace, 0.5);
        assert_eq!(second.quotas["L-F678F1CE"], 1.0);
        assert_eq!(second.quotas["L-0263D0A3"], 2.0);
    }

    #[test]
    fn the_caller_and_the_account_stay_in_step() {
        let caller = json!({"caller": "arn:aws:iam::111111111111:user/ann"});
        let first = merge(&Settings::at_pace(0.0), caller).unwrap();
        assert_eq!(first.account, "111111111111");
        let second = merge(&first, json!({"account": "222222222222"})).unwrap();
        assert_eq!(second.caller.unwrap().account, "222222222222");
    }

    #[test]
    fn nonsense_is_refused() {
        for changes in [
            json!({"pase": 1}),
            json!({"pace": -1}),
            json!({"account": "12"}),
            json!({"caller": "ann"}),
            json!({"quotas": {"L-0": 1}}),
            json!({"extra_versions": ["next"]}),
            json!({"dns": ["example.com A"]}),
            json!({"dns": ["example.com A 192.0.2.1"]}),
        ] {
            let merged = merge(&Settings::at_pace(0.0), changes.clone());
            assert!(merged.is_err(), "{changes}");
        }
    }

    #[test]
    fn denials_take_wildcards_and_ignore_case() {
        let deny = json!({"deny": ["EC2:Create*", "iam:GetRole"]});
        let settings = merge(&Settings::at_pace(0.0), deny).unwrap();
        assert!(settings.denies("ec2:CreateVpc"));
        assert!(settings.denies("iam:GetRole"));
        assert!(!settings.denies("iam:GetRolePolicy"));
    }
}
