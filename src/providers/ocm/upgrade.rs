//! Upgrades, which OCM carries out from a policy rather than from a changed field.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::part::ItemRef;
use super::rosa_client::before_write;
use super::{RosaClient, items, one_line, text};
use crate::answers::{Channel, Version};
use crate::engine::{Fault, FaultClass, recently};

/// OCM refuses an upgrade that is due at once.
const NOTICE: SignedDuration = SignedDuration::from_mins(10);
const ID_PREFIX: &str = "openshift-v";

pub(super) fn link(number: &str, group: &str) -> Value {
    let suffix = if group == "stable" { String::new() } else { format!("-{group}") };
    json!({ "kind": "Version", "id": format!("{ID_PREFIX}{number}{suffix}") })
}

/// A link has only the id, which has the channel group on its end.
pub(super) fn number_of(version: &Value) -> Option<String> {
    let from_id = || {
        let id = text(version, "/id")?.trim_start_matches(ID_PREFIX);
        let groups = ["-fast", "-candidate", "-eus", "-nightly"];
        Some(groups.iter().find_map(|group| id.strip_suffix(group)).unwrap_or(id))
    };
    text(version, "/raw_id").or_else(from_id).map(str::to_owned)
}

/// A channel such as `stable-4.19` offers no upgrade past its own minor version, so a cluster has
/// to move to the nearest one that reaches `version`, and wait for OCM to list that.
pub(super) async fn join_channel_of(
    version: &str,
    rosa_client: &RosaClient,
    path: &str,
) -> Result<(), Fault> {
    let read = || async {
        rosa_client.ocm.get(path, &[]).await.map(Option::unwrap_or_default).map_err(before_write)
    };
    let mut cluster = read().await?;
    let (Some(own), Some(wanted)) =
        (text(&cluster, "/channel").and_then(Channel::parse), Version::parse(version))
    else {
        return Ok(());
    };
    let offered = items(&cluster, "/version/available_channels")
        .iter()
        .filter_map(|it| Channel::parse(it.as_str()?));
    let nearest = offered
        .filter(|it| it.group == own.group && it.reaches(&wanted))
        .min_by_key(|it| it.series);
    if let Some(channel) = nearest.filter(|_| !own.reaches(&wanted)) {
        rosa_client
            .ocm
            .patch(path, &json!({ "kind": "Cluster", "channel": channel.to_string() }))
            .await?;
        cluster = read().await?;
    }
    if items(&cluster, "/version/available_upgrades").iter().any(|it| it == version) {
        return Ok(());
    }
    let message = format!("the cluster's channel does not offer {version}");
    Err(Fault::new(FaultClass::NotYet(Duration::from_mins(5)), message)
        .advise("see what it offers with `rosa list upgrades`"))
}

pub(super) struct Upgradable<'a> {
    rosa_client: &'a RosaClient,
    policies: String,
    policy_kind: &'static str,
    upgrade_type: &'static str,
}

impl<'a> Upgradable<'a> {
    pub fn control_plane(rosa_client: &'a RosaClient, cluster_path: &str) -> Self {
        let policies = format!("{cluster_path}/control_plane/upgrade_policies");
        Self {
            rosa_client,
            policies,
            policy_kind: "ControlPlaneUpgradePolicy",
            upgrade_type: "ControlPlane",
        }
    }

    pub fn pool(ItemRef { rosa_client, path }: ItemRef<'a>) -> Self {
        let policies = format!("{path}/upgrade_policies");
        Self {
            rosa_client,
            policies,
            policy_kind: "NodePoolUpgradePolicy",
            upgrade_type: "NodePool",
        }
    }

    /// The upgrade's status, if one is in progress or about to start.
    pub async fn progress(&self) -> Result<Option<String>, Fault> {
        let describe = |policy: &Value| {
            let state = text(policy, "/state/value").unwrap_or("pending");
            let start = text(policy, "/next_run").and_then(|time| time.parse::<Timestamp>().ok());
            // An upgrade that someone scheduled for next week must not block a run.
            let is_imminent = policy["schedule_type"] == "manual"
                && start
                    .is_none_or(|start| start.duration_since(self.rosa_client.ocm.now()) <= NOTICE);
            let is_active = matches!(state, "started" | "delayed")
                || (is_imminent && matches!(state, "pending" | "scheduled"));
            is_active.then(|| {
                format!(
                    "the upgrade to {} is {state}",
                    one_line(text(policy, "/version").unwrap_or_default())
                )
            })
        };
        Ok(recently(self.rosa_client.ocm.list(&self.policies, &[]))
            .await?
            .iter()
            .find_map(describe))
    }

    pub async fn start(&self, version: &str) -> Result<(), Fault> {
        let ocm = &self.rosa_client.ocm;
        let policies = ocm.list(&self.policies, &[]).await?;
        if let Some(failed) =
            policies.iter().find(|it| it["version"] == version && it["state"]["value"] == "failed")
        {
            let why = one_line(text(failed, "/state/description").unwrap_or("no reason was given"));
            return Err(Fault::permanent(format!("the upgrade to {version} failed: {why}"))
                .advise("fix the cause, remove the upgrade with `rosa delete upgrade`, and run the same command"));
        }
        let policy = json!({
            "kind": self.policy_kind,
            "upgrade_type": self.upgrade_type,
            "schedule_type": "manual",
            "version": version,
            "next_run": format!("{:.0}", ocm.now() + NOTICE),
        });
        let trial = ocm.dry_run(&self.policies, &policy).await.map_err(before_write)?;
        let gates: Vec<&Value> = items(&trial.body, "/details")
            .iter()
            .filter(|it| it["kind"] == "VersionGate")
            .collect();
        if gates.is_empty() {
            trial.accepted().map_err(before_write)?;
        } else {
            self.agree(version, &gates).await.map_err(before_write)?;
        }
        ocm.post(&self.policies, &policy).await.map(drop)
    }

    async fn agree(&self, version: &str, gates: &[&Value]) -> Result<(), Fault> {
        let series = Version::parse(version).map(|it| it.series());
        let has_consent = self.rosa_client.acknowledged.as_ref().map(Version::series) == series;
        // The others are about IAM policies, which AWS keeps up to date for these roles.
        let notices: Vec<String> = (gates.iter().filter(|gate| gate["sts_only"] != true))
            .map(|gate| {
                ["/description", "/documentation_url"]
                    .map(|it| text(gate, it).unwrap_or_default())
                    .join(" ")
            })
            .collect();
        if !has_consent && !notices.is_empty() {
            let (major, minor) = series.unwrap_or_default();
            let message = format!(
                "the upgrade to {version} needs your agreement: {}",
                one_line(&notices.join("; "))
            );
            return Err(Fault::permanent(message).advise(format!(
                "read it, then set target.rosa.acknowledge_upgrade_to to {major}.{minor}"
            )));
        }
        let agreements =
            format!("{}/gate_agreements", self.rosa_client.ready_cluster().await?.path);
        for id in gates.iter().filter_map(|gate| text(gate, "/id")) {
            let agreement = json!({ "kind": "VersionGateAgreement", "version_gate": { "kind": "VersionGate", "id": id } });
            self.rosa_client.ocm.post(&agreements, &agreement).await?;
        }
        Ok(())
    }
}
