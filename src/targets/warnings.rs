//! Warnings for valid answers that cost more or expose more than most users intend.

use ipnet::Ipv4Net;

use super::eks::is_in_extended_support;
use crate::answers::{AksTier, Answers, EndpointAccess, Target};
use crate::engine::Finding;

/// Omits warnings about answers that a `known` finding already covers.
pub fn answer_warnings(answers: &Answers, known: &[Finding]) -> Vec<Finding> {
    let mut all: Vec<Finding> =
        [extended_support(answers), open_api(answers)].into_iter().flatten().collect();
    all.retain(|warning| known.iter().all(|finding| finding.cause != warning.cause));
    all
}

fn extended_support(answers: &Answers) -> Option<Finding> {
    match &answers.target {
        Target::Eks(eks) if is_in_extended_support(eks) => {
            let version = eks.version.as_deref()?;
            let message =
                format!("is {version}, which is in extended support at six times the price");
            Some(Finding::warning(message, "use a newer version").about("target.eks.version"))
        }
        Target::Aks(aks) if aks.tier == AksTier::Premium => {
            let message = "is premium, which pays for long-term support at six times the price";
            let fix = "use standard, unless you have to stay on an old version";
            Some(Finding::warning(message, fix).about("target.aks.tier"))
        }
        _ => None,
    }
}

fn open_api(answers: &Answers) -> Option<Finding> {
    const NARROW_IT: &str = "allow only your own ranges, or make it private";
    let admits_all =
        |ranges: &[Ipv4Net]| ranges.is_empty() || ranges.iter().any(|it| it.prefix_len() == 0);
    let (key, is_unset, fix) = match &answers.target {
        Target::Eks(eks)
            if eks.endpoint.access == EndpointAccess::Public
                && admits_all(&eks.endpoint.allowed_cidrs) =>
        {
            ("target.eks.endpoint.allowed_cidrs", eks.endpoint.allowed_cidrs.is_empty(), NARROW_IT)
        }
        Target::Aks(aks) if !aks.endpoint.private && admits_all(&aks.endpoint.allowed_cidrs) => {
            ("target.aks.endpoint.allowed_cidrs", aks.endpoint.allowed_cidrs.is_empty(), NARROW_IT)
        }
        Target::Rosa(rosa) if !rosa.endpoint.is_private() => (
            "target.rosa.endpoint.access",
            false,
            "make it private, if you have network access to the VPC",
        ),
        _ => return None,
    };
    let message = match is_unset {
        true => "is not set, so the API is open to the whole internet",
        false => "opens the API to the whole internet",
    };
    Some(Finding::warning(message, fix).about(key))
}
