//! The wizard's look-ups in an AWS account, and the signed-in AWS identity.

use crate::answers::{Format, TargetKind};
use crate::engine::Fault;
use crate::providers::aws::{self, Aws};
use crate::targets::lookups::{Lookup, LookupContext, Offer, SignedIn};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum AwsList {
    Regions,
    Versions,
    Addons,
    InstanceTypes,
    Subnets,
    SecurityGroups,
    AvailabilityZones,
    Domains,
    HostedZoneIds,
}

pub fn for_answer(context: &LookupContext<'_>) -> Option<Lookup> {
    let list = match (context.format, context.keys) {
        (_, ["target", _, "profile"]) => return Some(Lookup::AwsProfiles),
        (_, ["target", _, "region"]) => AwsList::Regions,
        (_, ["target", "eks", "version"]) => AwsList::Versions,
        (_, ["dns", "zones"] | ["dns", "zones", _, "domain"]) => AwsList::Domains,
        (Format::AddonName, _) => AwsList::Addons,
        (Format::InstanceType, _) => AwsList::InstanceTypes,
        (Format::SubnetId, _) => AwsList::Subnets,
        (Format::SecurityGroupId, _) => AwsList::SecurityGroups,
        (Format::AvailabilityZone, _) => AwsList::AvailabilityZones,
        (Format::HostedZoneId, _) => AwsList::HostedZoneIds,
        _ => return None,
    };
    // The region that is still being typed cannot be used to list the regions.
    let region = if list == AwsList::Regions { None } else { Some(context.given("region")?) };
    Some(Lookup::Aws { profile: context.given("profile"), region, list })
}

pub async fn fetch(aws: &Aws, list: AwsList) -> Result<Vec<Offer>, Fault> {
    use aws::offers;
    match list {
        AwsList::Regions => offers::regions(aws).await,
        AwsList::Versions => offers::kubernetes_versions(aws).await,
        AwsList::Addons => offers::addons(aws).await,
        AwsList::InstanceTypes => offers::instance_types(aws).await,
        AwsList::Subnets => offers::subnets(aws).await,
        AwsList::SecurityGroups => offers::security_groups(aws).await,
        AwsList::AvailabilityZones => offers::availability_zones(aws).await,
        AwsList::Domains => offers::hosted_zones(aws, false).await,
        AwsList::HostedZoneIds => offers::hosted_zones(aws, true).await,
    }
}

pub async fn signed_in() -> Result<SignedIn, Fault> {
    let has_keys =
        ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"].map(variable).iter().all(Option::is_some);
    let set = aws::offers::profile_set().await?;
    // A named profile does not fall back to the instance metadata service.
    let profile = Some(set.selected_profile()).filter(|_| !has_keys);
    if profile.is_some_and(|name| set.get_profile(name).is_none()) {
        return Ok(SignedIn::No(match set.is_empty() {
            true => "no keys or profile found; try `aws configure`",
            false => "no default profile; choose one under Account",
        }));
    }
    let aws = connect(profile, None).await?;
    let who = aws.caller.rsplit(':').next().unwrap_or_default();
    let by = profile.map(|name| format!(", profile {name}")).unwrap_or_default();
    Ok(SignedIn::As(format!("{who} in account {}{by}", aws.account)))
}

/// Without a `region`, uses the one from the user's environment or profile.
pub async fn connect(profile: Option<&str>, region: Option<String>) -> Result<Aws, Fault> {
    let region = match region.or_else(usual_aws_region) {
        Some(region) => region,
        None => {
            let set = aws::offers::profile_set().await?;
            let profile = set.get_profile(profile.unwrap_or(set.selected_profile()));
            profile.and_then(|it| it.get("region")).unwrap_or("us-east-1").to_owned()
        }
    };
    let cluster_id =
        aws::ClusterId { target: TargetKind::Eks, region, name: String::new(), record_owner: None };
    Aws::connect(cluster_id, profile).await
}

pub fn usual_aws_region() -> Option<String> {
    variable("AWS_REGION").or_else(|| variable("AWS_DEFAULT_REGION"))
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
