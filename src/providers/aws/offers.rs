//! What an account offers, for the wizard to list.

use aws_config::profile::ProfileSet;
use aws_sdk_ec2::types::{ArchitectureType, InstanceTypeInfo, Tag};
use aws_sdk_eks::types::{ClusterVersionInformation, VersionStatus};
use aws_smithy_types::DateTime;
use aws_types::os_shim_internal::{Env, Fs};

use super::ec2::discovery;
use super::{Aws, route53, text};
use crate::answers::version_numbers;
use crate::engine::Fault;
use crate::providers::offer::{Offer, ZoneFacts, by_family_and_size, ec2_family};

/// The user's configuration and credentials files, as the SDK reads them.
pub async fn profile_set() -> Result<ProfileSet, Fault> {
    aws_config::profile::load(&Fs::real(), &Env::real(), &Default::default(), None)
        .await
        // The parser's own message may quote a line, and with it a key.
        .map_err(|_| Fault::permanent("the AWS configuration files cannot be read"))
}

pub async fn profiles() -> Result<Vec<Offer>, Fault> {
    let set = profile_set().await?;
    let describe = |name: &str| {
        let setting = |key| set.get_profile(name).and_then(|it| it.get(key)).unwrap_or_default();
        Offer::with(name, &["sso_account_id", "sso_role_name", "role_arn", "region"].map(setting))
    };
    Ok(sorted(set.profiles().map(describe)))
}

/// Those that the account has enabled.
pub async fn regions(aws: &Aws) -> Result<Vec<Offer>, Fault> {
    let reply = aws.read.ec2.describe_regions().send().await?;
    let enabled = reply.regions().iter().filter(|it| it.opt_in_status() != Some("not-opted-in"));
    Ok(sorted(enabled.map(|region| Offer::new(text(region.region_name()), ""))))
}

/// Newest first.
pub async fn kubernetes_versions(aws: &Aws) -> Result<Vec<Offer>, Fault> {
    let pages = aws.read.eks.describe_cluster_versions().into_paginator();
    let until = |end: Option<DateTime>| {
        let end = end.and_then(|end| jiff::Timestamp::from_second(end.secs()).ok());
        end.map(|end| end.strftime(" until %F").to_string()).unwrap_or_default()
    };
    let describe = |info: ClusterVersionInformation| {
        let (is_extended, detail) = match info.version_status? {
            VersionStatus::StandardSupport => {
                (false, format!("standard support{}", until(info.end_of_standard_support_date)))
            }
            VersionStatus::ExtendedSupport => {
                (true, format!("paid extended support{}", until(info.end_of_extended_support_date)))
            }
            _ => return None,
        };
        Some(Offer::new(info.cluster_version?, detail).doubtful_if(is_extended))
    };
    let mut all: Vec<Offer> =
        pages.items().send().try_collect().await?.into_iter().filter_map(describe).collect();
    all.sort_by_key(|offer| std::cmp::Reverse(version_numbers(&offer.value)));
    Ok(all)
}

pub async fn addons(aws: &Aws) -> Result<Vec<Offer>, Fault> {
    let pages = aws.read.eks.describe_addon_versions().into_paginator();
    let describe = |info: &aws_sdk_eks::types::AddonInfo| {
        let facts = [info.r#type(), info.publisher()].map(Option::unwrap_or_default);
        Offer::with(text(info.addon_name()), &facts)
    };
    Ok(sorted(pages.items().send().try_collect().await?.iter().map(describe)))
}

/// Of every generation: a type that was typed in full has to be found, or Tab would take another.
pub async fn instance_types(aws: &Aws) -> Result<Vec<Offer>, Fault> {
    let pages = aws.read.ec2.describe_instance_types().into_paginator();
    let describe = |info: InstanceTypeInfo| {
        let name = info.instance_type()?.as_str();
        let cpus = f64::from(info.v_cpu_info()?.default_v_cpus?);
        let memory = info.memory_info()?.size_in_mib? as f64 / 1024.0;
        let is_arm =
            info.processor_info()?.supported_architectures().contains(&ArchitectureType::Arm64);
        Some((ec2_family(name), memory, Offer::machine(name, cpus, memory, is_arm)))
    };
    let all = pages.items().send().try_collect().await?;
    Ok(by_family_and_size(all.into_iter().filter_map(describe).collect()))
}

/// Grouped by VPC, each with the name of its VPC.
pub async fn subnets(aws: &Aws) -> Result<Vec<Offer>, Fault> {
    let subnets = aws.read.ec2.describe_subnets().into_paginator().items().send().try_collect();
    let vpcs = aws.read.ec2.describe_vpcs().into_paginator().items().send().try_collect();
    let (subnets, vpcs) = tokio::join!(subnets, vpcs);
    let (mut subnets, vpcs) = (subnets?, vpcs.unwrap_or_default());
    subnets.sort_by_key(|subnet| (subnet.vpc_id.clone(), subnet.availability_zone.clone()));
    let describe = |subnet: &aws_sdk_ec2::types::Subnet| {
        let vpc = vpcs.iter().find(|vpc| vpc.vpc_id == subnet.vpc_id);
        let network = vpc.and_then(|vpc| name_in(vpc.tags())).or(subnet.vpc_id());
        let facts =
            [subnet.availability_zone(), subnet.cidr_block(), name_in(subnet.tags()), network];
        Offer::with(text(subnet.subnet_id()), &facts.map(Option::unwrap_or_default))
    };
    Ok(subnets.iter().map(describe).collect())
}

pub async fn security_groups(aws: &Aws) -> Result<Vec<Offer>, Fault> {
    let pages = aws.read.ec2.describe_security_groups().into_paginator();
    let describe = |group: &aws_sdk_ec2::types::SecurityGroup| {
        let facts = [group.group_name(), group.vpc_id()];
        Offer::with(text(group.group_id()), &facts.map(Option::unwrap_or_default))
    };
    Ok(sorted(pages.items().send().try_collect().await?.iter().map(describe)))
}

pub async fn availability_zones(aws: &Aws) -> Result<Vec<Offer>, Fault> {
    Ok(discovery::zones(aws)
        .await?
        .into_iter()
        .map(|zone| Offer::new(zone.name, zone.id))
        .collect())
}

/// By domain, or else by id.
pub async fn hosted_zones(aws: &Aws, by_id: bool) -> Result<Vec<Offer>, Fault> {
    let describe = |zone: &route53::ListedZone| {
        let (value, other) =
            if by_id { (&zone.id, &zone.domain) } else { (&zone.domain, &zone.id) };
        let offer = Offer::with(value, &[if zone.private { "private" } else { "public" }, other]);
        Offer { zone: Some(ZoneFacts { is_private: zone.private, resource_group: None }), ..offer }
    };
    Ok(sorted(route53::all_zones(aws).await?.iter().map(describe)))
}

fn name_in(tags: &[Tag]) -> Option<&str> {
    tags.iter().find(|tag| tag.key() == Some("Name"))?.value()
}

fn sorted(offers: impl Iterator<Item = Offer>) -> Vec<Offer> {
    let mut offers: Vec<Offer> = offers.collect();
    offers.sort_by(|a, b| a.value.cmp(&b.value));
    offers
}
