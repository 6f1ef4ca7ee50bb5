use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;

use super::client::Query;
use super::part::{Collection, Edit, ItemRef, Part};
use super::upgrade::{self, Upgradable};
use super::{Document, OCM, drain, one_line, risks, text};
use crate::engine::{Connections, Fault, Health, KindInfo, Live, Outputs, Replacement, Risk};
use crate::providers::aws::digest;

/// With a suffix of five characters, this gives the longest name that OCM accepts.
const LONGEST_STEM: usize = 9;
/// Prefixes the initial minimum in the claim of a pool that was created with a raised minimum.
const STARTS_AT: &str = "starts-at:";
/// Settings that a replacement inherits from a default pool, unless the answers set them.
const INHERITED: [&str; 7] = [
    "subnet",
    "auto_repair",
    "kubelet_configs",
    "labels",
    "node_drain_grace_period",
    "taints",
    "tuning_configs",
];

/// In documents a pool's `version` is the bare number.
pub struct NodePools;

impl NodePools {
    /// The names that ROSA gives the pools that come with a cluster of this many private subnets.
    pub fn default_names(subnets: usize) -> Vec<String> {
        match subnets {
            1 => vec!["workers".to_owned()],
            _ => (0..subnets).map(|index| format!("workers-{index}")).collect(),
        }
    }

    /// How many nodes it has now.
    pub fn running(pool: &Document) -> u64 {
        pool.get("status")["current_replicas"].as_u64().unwrap_or(0)
    }

    /// How long ROSA lets disruption budgets block its drain. None means for ever.
    pub fn drain_minutes(pool: &Document) -> Option<u64> {
        pool.get("node_drain_grace_period")["value"].as_u64().filter(|minutes| *minutes > 0)
    }
}

#[async_trait]
impl Collection for NodePools {
    const INFO: KindInfo = KindInfo {
        typical: Duration::from_mins(6),
        // Nodes can take an hour to join, so only `wait.create_minutes` ends the wait.
        recovery: Duration::MAX,
        fixed: &["subnet", "aws_node_pool"],
        fields: risks::parts::POOL,
        replacement: Replacement::CreateFirst,
        ..KindInfo::quick("node pool", OCM)
    };
    const PATH: &str = "node_pools";
    const KIND: &str = "NodePool";
    const QUERY: Query<'static> = &[("fetchUserTagsOnly", "true")];
    /// Giving a count is also what turns autoscaling off.
    const ALWAYS_SENT: &[&str] = &["id", "replicas", "autoscaling"];

    fn is_adoptable(name: &str) -> bool {
        name == "workers"
            || name.strip_prefix("workers-").is_some_and(|it| it.parse::<u8>().is_ok())
    }

    async fn examine(item_ref: ItemRef<'_>, found: &mut Value) -> Result<Health, Fault> {
        found["version"] = upgrade::number_of(&found["version"]).into();
        if text(found, "/status/state/value")
            .is_some_and(|state| ["deleting", "uninstalling"].contains(&state))
        {
            return Ok(Health::Deleting);
        }
        if let Some(progress) = Upgradable::pool(item_ref).progress().await? {
            return Ok(Health::Busy(progress));
        }
        let least = found["autoscaling"]["min_replica"].as_u64();
        let wanted =
            if found["autoscaling"].is_object() { least } else { found["replicas"].as_u64() };
        let (running, wanted) =
            (found["status"]["current_replicas"].as_u64().unwrap_or(0), wanted.unwrap_or(0));
        let why = text(found, "/status/message")
            .map(|it| format!(": {}", one_line(it)))
            .unwrap_or_default();
        Ok(match running < wanted {
            true => Health::Unready(format!("{running} of {wanted} nodes are ready{why}")),
            false => Health::Ready,
        })
    }

    fn outputs(item: &Value) -> Outputs {
        let running = item["status"]["current_replicas"].as_u64().unwrap_or(0);
        Outputs::from([(risks::parts::NODES.to_owned(), running.to_string())])
    }

    fn risk_of_deleting(pool: &Document) -> Option<Risk> {
        Some(Risk::rolls(match Self::drain_minutes(pool) {
            Some(minutes) => format!(
                "ROSA drains its nodes, and ignores disruption budgets after {minutes} minutes"
            ),
            None => "ROSA drains its nodes, and waits for disruption budgets with no time limit"
                .to_owned(),
        }))
    }

    async fn deletion_blocker(connections: &Connections, pool: &str) -> Option<String> {
        drain::obstacle(connections.get()?, connections.get()?, pool).await
    }

    fn claim_detail(pool: &Document) -> Option<String> {
        Some(format!("{STARTS_AT}{}", pool.at_creation["autoscaling"]["min_replica"].as_u64()?))
    }

    /// A replacement has another name, and keeps its raised minimum until it has that many nodes.
    fn overlook(wanted: &Document, found: &mut Document) {
        found.fields.insert("id".to_owned(), wanted.get("id").clone());
        let (limits, least) =
            (wanted.get("autoscaling"), found.get("autoscaling")["min_replica"].as_u64());
        let is_starting = least.is_some_and(|least| {
            found.secrets_fingerprint == Some(format!("{STARTS_AT}{least}"))
                && Self::running(found) < least
                && limits["max_replica"] == found.get("autoscaling")["max_replica"]
        });
        if is_starting {
            found.fields.insert("autoscaling".to_owned(), limits.clone());
        }
    }

    fn succeed(new: &mut Part<Self>, old: &[Live<Part<Self>>]) {
        let (pool, address) = (&mut new.document, Some(new.claimed_as.as_str()));
        let name = pool.get("id").as_str().unwrap_or_default().to_owned();
        let ids: Vec<&str> = old.iter().map(|it| it.id.as_str()).collect();
        if Self::is_adoptable(&name) || ids.contains(&name.as_str()) {
            let stem: String = name.chars().take(LONGEST_STEM).collect();
            // The letter keeps it from looking like the name of a default pool.
            let own = format!("{}-n{}", stem.trim_end_matches('-'), digest(&ids.join(" "), 4));
            pool.fields.insert("id".to_owned(), own.into());
        }
        // OCM accepts no size for an autoscaling pool, only its limits.
        let [least, most] =
            ["min_replica", "max_replica"].map(|it| pool.get("autoscaling")[it].as_u64());
        let running = old.iter().map(|it| Self::running(&it.spec.document)).max();
        if let Some(size) = running.min(most).filter(|size| Some(*size) > least) {
            pool.at_creation["autoscaling"]["min_replica"] = size.into();
        }
        let is_renamed =
            |it: &&Live<_>| it.address().is_some_and(|it| Some(it.as_str()) != address);
        for former in old.iter().filter(|it| !is_renamed(it)) {
            new.succeeds.extend(former.address().is_none().then(|| former.id.clone()));
            for field in INHERITED {
                if !pool.fields.contains_key(field) && !former.spec.document.get(field).is_null() {
                    pool.at_creation[field] = former.spec.document.get(field).clone();
                }
            }
        }
    }

    fn for_wire(cluster: &Value, body: &mut Value) {
        if let Some(number) = text(body, "/version") {
            body["version"] =
                upgrade::link(number, text(cluster, "/version/channel_group").unwrap_or("stable"));
        }
    }

    async fn change(edit: Edit<'_>) -> Result<(), Fault> {
        let (mut fields, wanted) = (edit.changed(), &edit.wanted.body);
        fields.remove("version");
        let is_only_upgrade = fields.is_empty() && !edit.changes.touch("autoscaling");
        match text(wanted, "/version") {
            Some(version) if is_only_upgrade => {
                Upgradable::pool(edit.item_ref).start(version).await
            }
            _ => edit.patch::<Self>(fields).await,
        }
    }
}
