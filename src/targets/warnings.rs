//! Warnings for valid answers that cost more or expose more than most users intend.

use ipnet::Ipv4Net;

use super::eks::is_in_extended_support;
use crate::answers::{AksTier, Answers, EndpointAccess, Target};
use crate::engine::Finding;

const OPEN_BY_DEFAULT: &str = "is not set, so the API is open to the whole internet";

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

/// An API that is open because the answers say so, and say nothing else, is the user's decision.
fn open_api(answers: &Answers) -> Option<Finding> {
    match &answers.target {
        Target::Eks(eks) if eks.endpoint.access == EndpointAccess::Public => {
            open_ranges("target.eks.endpoint.allowed_cidrs", &eks.endpoint.allowed_cidrs)
        }
        Target::Aks(aks) if !aks.endpoint.private => {
            open_ranges("target.aks.endpoint.allowed_cidrs", &aks.endpoint.allowed_cidrs)
        }
        Target::Rosa(rosa) if rosa.endpoint.access.is_none() => {
            let fix = "choose private if you can reach the VPC, or public to accept that";
            Some(Finding::warning(OPEN_BY_DEFAULT, fix).about("target.rosa.endpoint.access"))
        }
        _ => None,
    }
}

fn open_ranges(key: &str, ranges: &[Ipv4Net]) -> Option<Finding> {
    let (message, fix) = match ranges {
        [] => (OPEN_BY_DEFAULT, "list your own ranges, or 0.0.0.0/0 to accept that"),
        [_, _, ..] if ranges.iter().any(|it| it.prefix_len() == 0) => (
            "has 0.0.0.0/0, so the API is open to the whole internet despite the other ranges",
            "remove 0.0.0.0/0, or the others",
        ),
        _ => return None,
    };
    Some(Finding::warning(message, fix).about(key))
}
