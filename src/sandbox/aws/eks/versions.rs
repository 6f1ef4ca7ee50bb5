//! The Kubernetes versions on offer. They are those of December 2026 and do not move with the date.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::protocol::{Answer, invalid, page};
use crate::aws::{Account, request::Request};

/// Not the newest, as is often so on EKS.
pub const DEFAULT: KubernetesVersion = KubernetesVersion { minor: 36 };
pub const PLATFORM: &str = "eks.1";

/// Minor version, status, and the ends of standard and of extended support.
const RELEASES: [(u16, &str, &str, &str); 7] = [
    (37, "STANDARD_SUPPORT", "2027-12-01", "2028-12-01"),
    (36, "STANDARD_SUPPORT", "2027-08-02", "2028-08-02"),
    (35, "STANDARD_SUPPORT", "2027-03-27", "2028-03-27"),
    (34, "EXTENDED_SUPPORT", "2026-12-02", "2027-12-02"),
    (33, "EXTENDED_SUPPORT", "2026-07-29", "2027-07-29"),
    (32, "EXTENDED_SUPPORT", "2026-03-23", "2027-03-23"),
    (31, "UNSUPPORTED", "2025-11-26", "2026-11-26"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct KubernetesVersion {
    pub minor: u16,
}

#[derive(Debug, thiserror::Error)]
#[error("unsupported Kubernetes version {0}")]
pub struct NotAVersion(String);

impl KubernetesVersion {
    pub fn follows(self, earlier: Self) -> bool {
        self.minor.checked_sub(earlier.minor) == Some(1)
    }
}

impl FromStr for KubernetesVersion {
    type Err = NotAVersion;

    fn from_str(text: &str) -> Result<Self, NotAVersion> {
        let minor = text.strip_prefix("1.").and_then(|minor| minor.parse().ok());
        minor.map(|minor| Self { minor }).ok_or_else(|| NotAVersion(text.to_owned()))
    }
}

impl TryFrom<String> for KubernetesVersion {
    type Error = NotAVersion;

    fn try_from(text: String) -> Result<Self, NotAVersion> {
        text.parse()
    }
}

impl From<KubernetesVersion> for String {
    fn from(version: KubernetesVersion) -> Self {
        version.to_string()
    }
}

impl fmt::Display for KubernetesVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.minor)
    }
}

struct Release {
    version: KubernetesVersion,
    status: &'static str,
    support_ends: [&'static str; 2],
}

/// Newest first.
fn releases(account: &Account) -> Vec<Release> {
    let extra = account.settings().extra_versions.into_iter();
    let extra = extra.map(|it| (it.minor, "STANDARD_SUPPORT", "2028-04-01", "2029-04-01"));
    let mut releases: Vec<Release> = (RELEASES.into_iter().chain(extra))
        .map(|(minor, status, standard, extended)| Release {
            version: KubernetesVersion { minor },
            status,
            support_ends: [standard, extended],
        })
        .collect();
    releases.sort_by_key(|release| std::cmp::Reverse(release.version));
    releases.dedup_by_key(|release| release.version);
    releases
}

/// The versions that a cluster may have, newest first.
pub fn supported(account: &Account) -> Vec<KubernetesVersion> {
    let releases = releases(account).into_iter();
    releases.filter(|it| it.status != "UNSUPPORTED").map(|it| it.version).collect()
}

pub fn check_supported(account: &Account, version: KubernetesVersion) -> Answer<()> {
    let is_supported = supported(account).contains(&version);
    is_supported.then_some(()).ok_or_else(|| invalid(NotAVersion(version.to_string())))
}

pub fn is_in_standard_support(account: &Account, version: KubernetesVersion) -> bool {
    releases(account).iter().any(|it| it.version == version && it.status == "STANDARD_SUPPORT")
}

pub fn describe(account: &Account, request: &Request) -> Answer {
    let is_set = |flag| request.query(flag).is_some_and(|value| value == "true");
    let named = request.query_values("clusterVersions");
    let old_status = request.query("status").map(|it| it.to_uppercase().replace('-', "_"));
    let status = request.query("versionStatus").or(old_status);
    let shows_unsupported = is_set("includeAll") || status.is_some() || !named.is_empty();
    let listed = releases(account).into_iter().filter(|release| {
        (shows_unsupported || release.status != "UNSUPPORTED")
            && (named.is_empty() || named.contains(&release.version.to_string()))
            && status.as_ref().is_none_or(|status| status == release.status)
            && (!is_set("defaultOnly") || release.version == DEFAULT)
    });
    page(request, "clusterVersions", listed.map(|release| release.document()))
}

impl Release {
    fn document(&self) -> Value {
        let [standard, extended] = self
            .support_ends
            .map(|date| format!("{date}T00:00:00Z").parse().map(jiff::Timestamp::as_second).ok());
        json!({
            "clusterVersion": self.version,
            "clusterType": "eks",
            "defaultPlatformVersion": PLATFORM,
            "defaultVersion": self.version == DEFAULT,
            "endOfStandardSupportDate": standard,
            "endOfExtendedSupportDate": extended,
            "versionStatus": self.status,
            "kubernetesPatchVersion": format!("{}.0", self.version),
        })
    }
}
