//! The versions of Kubernetes and of add-ons that EKS offers today.

use aws_sdk_eks::types::{ClusterVersionInformation, VersionStatus};

use crate::answers::version_numbers;
use crate::engine::Fault;
use crate::providers::aws::Aws;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Offered {
    pub version: String,
    pub in_standard_support: bool,
}

/// The versions that a cluster can be created with, oldest first.
pub async fn kubernetes(aws: &Aws) -> Result<Vec<Offered>, Fault> {
    let pages = aws.read.eks.describe_cluster_versions().into_paginator();
    let offered = |info: ClusterVersionInformation| {
        let in_standard_support = info.version_status == Some(VersionStatus::StandardSupport);
        let version = info
            .cluster_version
            .filter(|_| info.version_status != Some(VersionStatus::Unsupported))?;
        Some(Offered { version, in_standard_support })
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
