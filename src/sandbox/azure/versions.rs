//! The Kubernetes versions that AKS offers.

use std::fmt;

use serde_json::{Value, json};

use super::error::{Answer, invalid};
use crate::settings::Settings;

pub const DEFAULT: &str = "1.35";
const OFFERED: &str = "1.32.9 1.33.7 1.34.2 1.34.3 1.35.1 1.35.2 1.36.0 1.36.1";
/// Older ones have only long-term support.
const OLDEST_OFFICIAL_MINOR: u32 = 34;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    minor: u32,
    patch: u32,
}

impl Version {
    pub fn parse(text: &str) -> Option<Self> {
        let (minor, patch) = text.strip_prefix("1.")?.split_once('.')?;
        Some(Self { minor: minor.parse().ok()?, patch: patch.parse().ok()? })
    }

    pub fn is_named_by(self, name: &str) -> bool {
        name == self.to_string() || name == format!("1.{}", self.minor)
    }

    pub fn is_official(self) -> bool {
        self.minor >= OLDEST_OFFICIAL_MINOR
    }

    pub fn upgrades_to(self, other: Self) -> bool {
        other > self && other.minor - self.minor <= 1
    }

    pub fn upgrades(self, settings: &Settings) -> Vec<String> {
        let reachable = offered(settings).into_iter().filter(|it| self.upgrades_to(*it));
        reachable.map(|it| it.to_string()).collect()
    }

    /// The version that an upgrade channel moves this one to, if any.
    pub fn next_on(self, channel: &str, settings: &Settings) -> Option<Self> {
        let all = offered(settings);
        let newest = all.last()?.minor;
        let limit = match channel {
            "patch" => self.minor,
            "stable" => self.minor.max(newest - 1),
            "rapid" => newest,
            _ => return None,
        };
        all.into_iter().rfind(|it| self.upgrades_to(*it) && it.minor <= limit)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "1.{}.{}", self.minor, self.patch)
    }
}

fn offered(settings: &Settings) -> Vec<Version> {
    let extra = settings.extra_aks_versions.iter().map(String::as_str);
    let mut all: Vec<_> = OFFERED.split(' ').chain(extra).filter_map(Version::parse).collect();
    all.sort();
    all
}

/// A minor alone means its newest patch, unless that minor is already `running`.
pub fn resolve(settings: &Settings, name: &str, running: Option<Version>) -> Answer<Version> {
    let found = offered(settings).into_iter().chain(running).rfind(|it| it.is_named_by(name));
    let message = format!("Version {name} is not supported in this region.");
    found.ok_or_else(|| invalid("AgentPoolK8sVersionNotSupported", message))
}

pub fn listing(settings: &Settings) -> Value {
    let extra = settings.extra_aks_versions.last().and_then(|it| Version::parse(it));
    let describe = |patches: &[Version]| {
        let first = *patches.first()?;
        let plans = ["KubernetesOfficial", "AKSLongTermSupport"];
        let upgrades = |it: &Version| (it.to_string(), json!({"upgrades": it.upgrades(settings)}));
        let mut entry = json!({
            "version": format!("1.{}", first.minor),
            "capabilities": {"supportPlan": plans[usize::from(!first.is_official())..]},
            "patchVersions": patches.iter().map(upgrades).collect::<Value>(),
        });
        if extra.map_or(first.is_named_by(DEFAULT), |it| it.minor == first.minor) {
            entry["isDefault"] = true.into();
        }
        Some(entry)
    };
    let all = offered(settings);
    let minors: Vec<Value> = all.chunk_by(|a, b| a.minor == b.minor).filter_map(describe).collect();
    json!({"values": minors})
}
