//! The releases of the node images, and the public SSM parameters that name the newest.

use jiff::{
    ToSpan,
    civil::{Date, date},
};
use sha2::{Digest, Sha256};

use super::machines::AMI_TYPES;
use crate::aws::{
    Account,
    eks::{
        protocol::{Answer, invalid},
        versions::{self, KubernetesVersion},
    },
};

const FIRST_RELEASE: Date = date(2026, 12, 1);

/// Releases are numbered from 0, up to the setting `node_image_release`.
pub fn release_name(ami_type: &str, version: KubernetesVersion, number: u16) -> String {
    if ami_type.starts_with("BOTTLEROCKET") {
        // Bottlerocket's version and commit say nothing about Kubernetes's version.
        let commit = hex::encode(Sha256::digest(number.to_be_bytes()));
        return format!("1.{}.0-{commit:.8}", 60 + u32::from(number));
    }
    let day = FIRST_RELEASE.saturating_add(i32::from(number).days());
    format!("{version}.0-{}", day.strftime("%Y%m%d"))
}

/// The number of the release with this name, or of the newest.
pub fn find_release(
    account: &Account,
    ami_type: &str,
    version: KubernetesVersion,
    name: Option<&str>,
) -> Answer<u16> {
    let newest = account.settings().node_image_release;
    let Some(name) = name else { return Ok(newest) };
    (0..=newest).find(|&number| release_name(ami_type, version, number) == name).ok_or_else(|| {
        invalid(format!(
            "Requested release version {name} is not valid for kubernetes version {version}."
        ))
    })
}

fn parameter_name(ami_type: &str, version: KubernetesVersion) -> Option<String> {
    let ami_type = ami_type.to_lowercase().replace("arm_64", "arm64");
    let (family, rest) = ami_type.split_once('_')?;
    let architecture = if rest.starts_with("arm64") { "arm64" } else { "x86_64" };
    let variant = rest.strip_prefix(architecture)?;
    match family {
        "al2023" => Some(format!(
            "/aws/service/eks/optimized-ami/{version}/amazon-linux-2023/{architecture}{}/recommended/release_version",
            variant.replace('_', "/")
        )),
        "bottlerocket" => Some(format!(
            "/aws/service/bottlerocket/aws-k8s-{version}{}/{architecture}/latest/image_version",
            variant.replace('_', "-")
        )),
        _ => None,
    }
}

/// The value of the public parameter with this name.
pub fn newest_release(account: &Account, parameter: &str) -> Option<String> {
    let versions = versions::supported(account).into_iter();
    let (ami_type, version) = (versions.flat_map(|it| AMI_TYPES.map(|ami_type| (ami_type, it))))
        .find(|&(ami_type, it)| parameter_name(ami_type, it).as_deref() == Some(parameter))?;
    Some(release_name(ami_type, version, account.settings().node_image_release))
}
