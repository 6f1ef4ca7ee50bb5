//! The cluster's upgrade channels, maintenance windows and Run Command.
//!
//! Each is as the answers say, or else as the cluster has it. Only a new cluster gets a default.

use serde_json::{Value, json};

use crate::answers::{Aks, MaintenanceWindow, NodeOsChannel, word};
use crate::engine::{Health, Inventory};
use crate::providers::azure::types::{Cluster, WINDOWS, Window};
use crate::providers::azure::upgrades::{CHANNEL, NO_CHANNEL};
use crate::providers::azure::{Arm, CLUSTER_ADDRESS, items, text};

/// Whether the cluster is to have windows. They are created after it, so without this a resumed
/// first run would look like a cluster that never had them. The tag is on the system pool, which is
/// created in the cluster's own request, since a private cluster may have no room for another.
pub(super) const WINDOW_TAG: &str = "keelup-window";
const NODE_OS_CHANNEL: &str = "/properties/autoUpgradeProfile/nodeOSUpgradeChannel";
const WINDOW_FIELDS: [&str; 4] = ["schedule", "startTime", "durationHours", "utcOffset"];

pub(super) struct Patching {
    pub channel: String,
    pub node_os_channel: Option<String>,
    pub has_run_command: bool,
    pub windows: Vec<PlannedWindow>,
    /// The value of [`WINDOW_TAG`]. A cluster that was created without the tag never gets it.
    pub window_note: Option<&'static str>,
}

pub(super) struct PlannedWindow {
    pub name: &'static str,
    pub address: &'static str,
    pub settings: Value,
}

impl Patching {
    pub fn decide(aks: &Aks, inventory: &Inventory) -> Self {
        let (given, cluster) = (&aks.upgrades, existing_cluster(inventory));
        let (channel, node_os, has_run_command, noted) = match &cluster {
            None => ("patch", "NodeImage", false, Some(true)),
            Some(cluster) => (
                if text(cluster, CHANNEL).is_empty() { NO_CHANNEL } else { text(cluster, CHANNEL) },
                text(cluster, NODE_OS_CHANNEL),
                cluster["properties"]["apiServerAccessProfile"]["disableRunCommand"] != true,
                window_note(cluster),
            ),
        };
        let node_os = given.node_os.map(node_os_name).unwrap_or(node_os);
        let is_wanted = given.window.is_wanted().or(noted);
        let plan = |(name, address): (&'static str, &'static str)| {
            let live = inventory.at::<Arm<Window>>(address).map(|it| it.spec.body());
            let is_planned = given.window.is_wanted() != Some(false)
                && (live.is_some() || is_wanted == Some(true));
            let settings = window(&given.window, live.as_ref());
            is_planned.then_some(PlannedWindow { name, address, settings })
        };
        Self {
            channel: given.channel.map_or_else(|| channel.to_owned(), |it| word(&it)),
            node_os_channel: (!node_os.is_empty()).then(|| node_os.to_owned()),
            has_run_command: aks.endpoint.run_command.unwrap_or(has_run_command),
            windows: WINDOWS.into_iter().filter_map(plan).collect(),
            window_note: noted.and(is_wanted).map(|is_on| if is_on { "on" } else { "off" }),
        }
    }
}

/// None until Azure shows the cluster's settings, and once it is being deleted.
fn existing_cluster(inventory: &Inventory) -> Option<Value> {
    let cluster = inventory.at::<Arm<Cluster>>(CLUSTER_ADDRESS)?;
    let body = cluster.spec.body();
    (cluster.health != Health::Deleting && body["properties"].is_object()).then_some(body)
}

fn window_note(cluster: &Value) -> Option<bool> {
    let mut pools = items(cluster, "/properties/agentPoolProfiles").iter();
    pools.find_map(|pool| pool["tags"][WINDOW_TAG].as_str()).map(|it| it == "on")
}

fn node_os_name(channel: NodeOsChannel) -> &'static str {
    match channel {
        NodeOsChannel::NodeImage => "NodeImage",
        NodeOsChannel::SecurityPatch => "SecurityPatch",
        NodeOsChannel::Unmanaged => "Unmanaged",
        NodeOsChannel::None => "None",
    }
}

/// What the answers say, over the window that is there or else the usual one.
fn window(given: &MaintenanceWindow, live: Option<&Value>) -> Value {
    let weekly = |day: Value| json!({ "weekly": { "intervalWeeks": 1, "dayOfWeek": day } });
    let present = match live {
        Some(live) => WINDOW_FIELDS.map(|it| live["properties"]["maintenanceWindow"][it].clone()),
        None => [weekly("Sunday".into()), "02:00".into(), 4.into(), "+00:00".into()],
    };
    let stated = [
        given.day.map(|day| weekly(json!(day))),
        given.start.as_deref().map(Value::from),
        given.hours.map(Value::from),
        given.utc_offset.as_deref().map(Value::from),
    ];
    let values = stated.into_iter().zip(present).map(|(stated, present)| stated.unwrap_or(present));
    WINDOW_FIELDS.into_iter().zip(values).collect()
}
