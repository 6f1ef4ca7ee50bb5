//! The versions of Kubernetes, of node images and of add-ons that EKS offers today.

use aws_sdk_eks::types::{ClusterVersionInformation, VersionStatus};

use super::NodeGroup;
use crate::answers::version_numbers;
use crate::engine::{Fault, OrAbsent};
use crate::providers::aws::Aws;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Offered {
    pub version: String,
    pub in_standard_support: bool,
    pub standard_support_ends: Option<jiff::civil::Date>,
}

/// The versions that a cluster can be created with, oldest first.
pub async fn kubernetes(aws: &Aws) -> Result<Vec<Offered>, Fault> {
    let pages = aws.read.eks.describe_cluster_versions().into_paginator();
    let offered = |info: ClusterVersionInformation| {
        let in_standard_support = info.version_status == Some(VersionStatus::StandardSupport);
        let version = info
            .cluster_version
            .filter(|_| info.version_status != Some(VersionStatus::Unsupported))?;
        let end = info
            .end_of_standard_support_date
            .and_then(|it| jiff::Timestamp::from_second(it.secs()).ok());
        let standard_support_ends = end.map(|it| it.to_zoned(jiff::tz::TimeZone::UTC).date());
        Some(Offered { version, in_standard_support, standard_support_ends })
    };
    let mut all: Vec<Offered> =
        pages.items().send().try_collect().await?.into_iter().filter_map(offered).collect();
    all.sort_by_key(|offered| version_numbers(&offered.version));
    Ok(all)
}

#[derive(Debug, Clone, Default)]
pub struct AddonVersions {
    pub compatible: Vec<String>,
    pub default: Option<String>,
}

impl AddonVersions {
    /// EKS's default version, unless that would downgrade a working add-on.
    pub fn choose<'a>(&'a self, current: Option<&'a String>) -> Option<&'a String> {
        let kept = current.filter(|version| self.compatible.contains(version));
        let default = self.default.as_ref().or_else(|| self.newest(|_| true));
        default.into_iter().chain(kept).max_by_key(|version| version_numbers(version))
    }

    pub fn newest(&self, fits: impl Fn(&str) -> bool) -> Option<&String> {
        self.compatible.iter().filter(|it| fits(it)).max_by_key(|it| version_numbers(it))
    }
}

/// The release of the newest image for this group, if that is newer than its own.
pub async fn newer_image(aws: &Aws, group: &NodeGroup) -> Result<Option<String>, Fault> {
    let NodeGroup { ami_type, version: kubernetes, release_version, .. } = group;
    let current = release_version.as_deref().unwrap_or_default();
    let architecture = if ami_type.contains("ARM_64") { "arm64" } else { "x86_64" };
    let variant = ami_type.rsplit('_').next().unwrap_or_default().to_lowercase();
    let name = match ami_type.starts_with("BOTTLEROCKET") {
        true => {
            let flavour = if variant == "nvidia" { "-nvidia" } else { "" };
            format!(
                "/aws/service/bottlerocket/aws-k8s-{kubernetes}{flavour}/{architecture}/latest/image_version"
            )
        }
        false => format!(
            "/aws/service/eks/optimized-ami/{kubernetes}/amazon-linux-2023/{architecture}/{variant}/recommended/release_version"
        ),
    };
    let reply =
        aws.read.ssm.get_parameter().name(name).send().await.or_absent("ParameterNotFound")?;
    // A Bottlerocket release ends in a commit id, which has no order.
    let order = |release: &str| {
        let is_dated = !ami_type.starts_with("BOTTLEROCKET");
        version_numbers(if is_dated {
            release
        } else {
            release.split('-').next().unwrap_or(release)
        })
    };
    Ok(reply.and_then(|it| it.parameter?.value).filter(|it| order(it) > order(current)))
}

pub async fn addon(aws: &Aws, name: &str, kubernetes: &str) -> Result<AddonVersions, Fault> {
    let pages = aws
        .read
        .eks
        .describe_addon_versions()
        .addon_name(name)
        .kubernetes_version(kubernetes)
        .into_paginator();
    let mut versions = AddonVersions::default();
    for info in
        pages.items().send().try_collect().await?.iter().flat_map(|addon| addon.addon_versions())
    {
        let mut fits = info.compatibilities().iter();
        if fits.any(|fit| fit.default_version && fit.cluster_version() == Some(kubernetes)) {
            versions.default.clone_from(&info.addon_version);
        }
        versions.compatible.extend(info.addon_version.clone());
    }
    Ok(versions)
}
