//! The wizard's look-ups in OCM, and the signed-in Red Hat user.

use crate::answers::Format;
use crate::engine::Fault;
use crate::providers::ocm::{self, Ocm};
use crate::targets::aws::lookups::usual_aws_region;
use crate::targets::lookups::{Lookup, LookupContext, Offer, SignedIn};

#[derive(Debug, Clone, PartialEq)]
pub enum RedHatList {
    Regions,
    Versions { channel_group: String },
    MachineTypes,
}

pub fn for_answer(context: &LookupContext<'_>) -> Option<Lookup> {
    let list = match (context.format, context.keys) {
        (Format::AwsRegion, _) => RedHatList::Regions,
        (Format::InstanceType, _) => RedHatList::MachineTypes,
        (Format::OpenshiftVersion, _) => RedHatList::Versions {
            channel_group: context.given("channel_group").unwrap_or_else(|| "stable".to_owned()),
        },
        _ => return None,
    };
    let is_govcloud = context.given("region").is_some_and(|it: String| it.starts_with("us-gov-"));
    Some(Lookup::RedHat { is_govcloud, list })
}

pub async fn fetch(is_govcloud: bool, list: &RedHatList) -> Result<Vec<Offer>, Fault> {
    use ocm::offers;
    let ocm = &Ocm::new(is_govcloud)?;
    match list {
        RedHatList::Regions => offers::regions(ocm).await,
        RedHatList::Versions { channel_group } => offers::versions(ocm, channel_group).await,
        RedHatList::MachineTypes => offers::machine_types(ocm).await,
    }
}

pub async fn signed_in() -> Result<SignedIn, Fault> {
    match Ocm::new(usual_aws_region().is_some_and(|region| region.starts_with("us-gov-"))) {
        Ok(ocm) => Ok(SignedIn::As(ocm::offers::caller(&ocm).await?)),
        Err(fault) if fault.message.starts_with("no Red Hat credentials") => {
            Ok(SignedIn::No("none found; ROSA needs `rosa login` or RHCS_TOKEN"))
        }
        Err(fault) => Err(fault),
    }
}
