//! What Azure upgrades in an AKS cluster by itself, and when.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::answers::Format;
use crate::answers::shape::Condition;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AutoUpgrades {
    /// # Upgrade channel
    /// Choose the Kubernetes versions that Azure moves the control plane and the pools to. If
    /// unset, a new cluster gets `patch`, and an existing one keeps its setting.
    pub channel: Option<UpgradeChannel>,

    /// # Node OS channel
    /// Choose how the nodes get security updates. If unset, a new cluster gets `node-image`, and an
    /// existing one keeps its setting.
    pub node_os: Option<NodeOsChannel>,

    /// # Maintenance window
    /// Both channels start their upgrades in this weekly window.
    pub window: MaintenanceWindow,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum UpgradeChannel {
    /// The newest patch of the cluster's minor version.
    Patch,
    /// The newest patch of the second newest minor version.
    Stable,
    /// The newest version.
    Rapid,
    /// No automatic upgrades. Only then can the control plane be upgraded without the pools.
    None,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum NodeOsChannel {
    /// Azure replaces the nodes with a new image, about once a week.
    NodeImage,
    /// Azure applies security patches, and reimages a node only if a patch requires it.
    SecurityPatch,
    /// The operating system updates itself at any time, and you restart the nodes.
    Unmanaged,
    /// No automatic security updates.
    None,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MaintenanceWindow {
    /// # Use a window
    /// Without one, Azure upgrades at any time. If unset, it is on for a new cluster or if another
    /// of its options is set, and otherwise a cluster keeps its setting.
    pub enabled: Option<bool>,

    /// # Day
    /// Choose the day on which the window opens. If unset, a new window opens on Sunday.
    #[schemars(extend("x-when" = Condition::is_not("enabled", false)))]
    pub day: Option<Weekday>,

    /// # Start time
    /// Set the time at which the window opens. If unset, a new window opens at 02:00.
    #[schemars(example = &"22:00", extend("x-format" = Format::ClockTime, "x-when" = Condition::is_not("enabled", false)))]
    pub start: Option<String>,

    /// # Length
    /// The window stays open for this many hours. If unset, a new window lasts four.
    #[schemars(range(min = 4, max = 24), extend("x-when" = Condition::is_not("enabled", false)))]
    pub hours: Option<u8>,

    /// # UTC offset
    /// The day and the time are at this offset, which does not follow daylight saving time. If
    /// unset, a new window is in UTC.
    #[schemars(example = &"-05:00", extend("x-format" = Format::UtcOffset, "x-when" = Condition::is_not("enabled", false)))]
    pub utc_offset: Option<String>,
}

impl MaintenanceWindow {
    /// None if the answers say nothing about it.
    pub fn is_wanted(&self) -> Option<bool> {
        self.enabled.or((*self != Self::default()).then_some(true))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Weekday {
    /// Every Monday.
    Monday,
    /// Every Tuesday.
    Tuesday,
    /// Every Wednesday.
    Wednesday,
    /// Every Thursday.
    Thursday,
    /// Every Friday.
    Friday,
    /// Every Saturday.
    Saturday,
    /// Every Sunday.
    Sunday,
}
