//! The OpenShift versions on offer, and the gates between them.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    document::{API, Field},
    error::{Answer, OcmError, invalid},
};
use crate::settings::Settings;

/// Two of them sort differently as text and as numbers.
const RELEASES: [Release; 7] = [
    Release(4, 17, 40),
    Release(4, 18, 28),
    Release(4, 19, 3),
    Release(4, 19, 18),
    Release(4, 20, 5),
    CLASSIC_ONLY[0],
    CLASSIC_ONLY[1],
];
const DEFAULT: Release = Release(4, 19, 18);
/// The second is listed as an upgrade all the same.
const CLASSIC_ONLY: [Release; 2] = [Release(4, 11, 59), Release(4, 19, 19)];

pub const GROUPS: &[&str] = &["stable", "fast", "candidate", "eus"];
pub const SEARCHABLE: &str = "id raw_id enabled default rosa_enabled channel_group \
    hosted_control_plane_enabled hosted_control_plane_default end_of_life_timestamp";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Release(u16, u16, u16);

impl Release {
    /// The release in the id of a version, as in `openshift-v4.19.3-fast`.
    pub fn of(version: &Value) -> Answer<Self> {
        let id = version["id"].text().trim_start_matches("openshift-v");
        id.split('-').next().unwrap_or_default().parse()
    }

    pub fn id_in(self, group: &str) -> String {
        match group {
            "stable" => format!("openshift-v{self}"),
            _ => format!("openshift-v{self}-{group}"),
        }
    }

    /// As in `4.19`.
    pub fn minor(self) -> String {
        format!("{}.{}", self.0, self.1)
    }

    pub fn minors_behind(self, other: Self) -> u16 {
        other.1.saturating_sub(self.1)
    }

    fn is_in(self, group: &str) -> bool {
        group != "eus" || self.1.is_multiple_of(2)
    }
}

impl FromStr for Release {
    type Err = OcmError;

    fn from_str(text: &str) -> Answer<Self> {
        match text.split('.').map(str::parse).collect::<Vec<_>>()[..] {
            [Ok(major), Ok(minor), Ok(patch)] => Ok(Self(major, minor, patch)),
            _ => Err(invalid(format!("'{text}' is not a version like 4.19.3"))),
        }
    }
}

impl TryFrom<String> for Release {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse().map_err(|error: OcmError| error.reason)
    }
}

impl From<Release> for String {
    fn from(release: Release) -> Self {
        release.to_string()
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}

fn releases(settings: &Settings) -> impl Iterator<Item = Release> {
    RELEASES.into_iter().chain(settings.extra_rosa_versions.iter().copied())
}

pub fn default(settings: &Settings) -> Release {
    settings.extra_rosa_versions.last().copied().unwrap_or(DEFAULT)
}

pub fn describe(settings: &Settings, release: Release, group: &str) -> Value {
    let is_next = |to: &Release| *to > release && release.minors_behind(*to) <= 1;
    let upgrades: Vec<Release> = releases(settings).filter(is_next).collect();
    // Its own minor's, and those that it can be upgraded into.
    let channels = [release, Release(release.0, release.1 + 1, 0)].into_iter().flat_map(|minor| {
        GROUPS
            .iter()
            .filter(move |group| minor.is_in(group))
            .map(move |group| format!("{group}-{}", minor.minor()))
    });
    let is_default = release == default(settings) && group == "stable";
    let next_year = jiff::Zoned::now().year() + 1;
    let id = release.id_in(group);
    json!({
        "kind": "Version",
        "href": format!("{API}/versions/{id}"),
        "id": id,
        "raw_id": release,
        "channel_group": group,
        "enabled": true,
        "rosa_enabled": true,
        "default": is_default,
        "hosted_control_plane_enabled": !CLASSIC_ONLY.contains(&release),
        "hosted_control_plane_default": is_default,
        "available_channels": channels.collect::<Value>(),
        "available_upgrades": upgrades,
        "end_of_life_timestamp": format!("{next_year}-12-31T00:00:00Z"),
    })
}

pub fn all(settings: &Settings) -> Vec<Value> {
    let pairs = releases(settings).flat_map(|it| GROUPS.iter().map(move |group| (it, group)));
    let offered = pairs.filter(|(release, group)| release.is_in(group));
    offered.map(|(release, group)| describe(settings, release, group)).collect()
}

/// The version with this id, if a hosted control plane can run it.
pub fn offered(settings: &Settings, id: &str) -> Answer<Value> {
    let is_it = |it: &Value| it["id"] == id && it["hosted_control_plane_enabled"] == true;
    let found = all(settings).into_iter().find(is_it);
    found.ok_or_else(|| invalid(format!("Version '{id}' is not offered for hosted control planes")))
}

/// Each minor version has a gate that needs consent, and one that is only about IAM policies.
pub fn gates(settings: &Settings) -> Vec<Value> {
    let mut minors: Vec<String> = releases(settings).map(Release::minor).collect();
    minors.sort();
    minors.dedup();
    let gate = |minor: &str, topic: &str, description: &str| {
        json!({
            "kind": "VersionGate",
            "id": format!("gate-{topic}-{minor}"),
            "version_raw_id_prefix": minor,
            "label": format!("api.openshift.com/gate-{topic}"),
            "value": minor,
            "sts_only": topic == "sts",
            "description": format!("OpenShift {minor} {description}."),
            "documentation_url": format!("https://docs.sandbox.invalid/{minor}/{topic}"),
        })
    };
    let both = |minor: &String| {
        [gate(minor, "sts", "needs new IAM permissions"), gate(minor, "ocp", "removes some APIs")]
    };
    minors.iter().flat_map(both).collect()
}
