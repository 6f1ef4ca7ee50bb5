//! The version numbers of Kubernetes, OpenShift and add-ons.

use std::cmp::Ordering;
use std::fmt;

/// `4.20`, `4.20.3` or `4.21.0-rc.1`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
    pub patch: Option<u32>,
    candidate: Option<String>,
}

impl Version {
    pub const fn new(major: u32, minor: u32, patch: u32) -> Self {
        Self { major, minor, patch: Some(patch), candidate: None }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let (numbers, candidate) = match text.split_once('-') {
            Some((numbers, candidate)) => (numbers, Some(candidate.to_owned())),
            None => (text, None),
        };
        let numbers: Vec<u32> =
            numbers.split('.').map(|it| it.parse().ok()).collect::<Option<_>>()?;
        match numbers[..] {
            [major, minor] => Some(Self { major, minor, patch: None, candidate }),
            [major, minor, patch] => Some(Self { major, minor, patch: Some(patch), candidate }),
            _ => None,
        }
    }

    /// Whether `other` is this version, or a patch of it if this names none.
    pub fn covers(&self, other: &Self) -> bool {
        self == other || (self.patch.is_none() && self.series() == other.series())
    }

    /// Whether every version that this stands for is older than `other`.
    pub fn is_before(&self, other: &Self) -> bool {
        !self.covers(other) && !other.covers(self) && self < other
    }

    pub fn series(&self) -> (u32, u32) {
        (self.major, self.minor)
    }
}

/// The numbers in a version such as `1.36` or `v1.12.1-eksbuild.2`, for putting versions in order.
pub fn version_numbers(version: &str) -> Vec<u32> {
    version.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

/// `stable-4.20`: the releases of one group, up to a minor version.
#[derive(Debug, Clone)]
pub struct Channel {
    pub group: String,
    pub series: (u32, u32),
}

impl Channel {
    pub fn parse(text: &str) -> Option<Self> {
        let (group, minor) = text.split_once('-')?;
        Some(Self { group: group.to_owned(), series: Version::parse(minor)?.series() })
    }

    pub fn reaches(&self, version: &Version) -> bool {
        self.series >= version.series()
    }
}

impl fmt::Display for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}.{}", self.group, self.series.0, self.series.1)
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        // A release comes after its candidates.
        let rank = |it: &Self| {
            (
                it.series(),
                it.patch,
                it.candidate.is_none(),
                it.candidate
                    .as_deref()
                    .map(|it| (it.split('.').next().map(str::to_owned), version_numbers(it))),
            )
        };
        rank(self).cmp(&rank(other))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)?;
        self.patch.iter().try_for_each(|patch| write!(f, ".{patch}"))?;
        self.candidate.iter().try_for_each(|candidate| write!(f, "-{candidate}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_ordered_by_number() {
        let version = |text| Version::parse(text).unwrap();
        assert!(["4.9.30", "4.19.9", "4.19.10", "4.20.0-rc.1", "4.20.0"].map(version).is_sorted());
        assert!(version("4.19").covers(&version("4.19.10")));
        assert!(!version("4.17").is_before(&version("4.17.2")));
        assert!(version("4.17.1").is_before(&version("4.17.2")));
    }
}
