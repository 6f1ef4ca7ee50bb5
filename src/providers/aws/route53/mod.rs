//! Route 53: hosted zones, and the records that external-dns leaves in them.

mod delegation;
pub mod owner;
pub(super) mod records;
pub mod wildcard;
mod zone;
mod zone_link;

use super::Aws;
use crate::engine::{Fault, Service};
pub use zone::HostedZone;
pub use zone_link::ZoneLink;

/// Its rate limit is shared with every external-dns in the account.
pub const ROUTE_53: Service = Service::new("Route 53", 3);
const NO_SUCH_ZONE: &str = "NoSuchHostedZone";
/// The prefix of the comment on each zone that keelup creates.
const MADE_FOR: &str = "Made by keelup for ";

/// Any zone in the account, whether or not keelup created it.
#[derive(Debug, Clone)]
pub struct ListedZone {
    pub id: String,
    /// Without the final dot.
    pub domain: String,
    pub private: bool,
    pub caller_reference: String,
    /// The ownership tag of the cluster that keelup created it for, from the zone's comment.
    pub made_for: Option<String>,
}

pub async fn all_zones(aws: &Aws) -> Result<Vec<ListedZone>, Fault> {
    let list = async {
        let pages = aws.read.route53.list_hosted_zones().into_paginator();
        Ok(pages.items().send().try_collect().await?.iter().map(ListedZone::from).collect())
    };
    aws.shared.zones.get("", list).await
}

impl From<&aws_sdk_route53::types::HostedZone> for ListedZone {
    fn from(zone: &aws_sdk_route53::types::HostedZone) -> Self {
        Self {
            id: bare_id(zone.id()).to_owned(),
            domain: zone.name().trim_end_matches('.').to_owned(),
            private: zone.config().is_some_and(|config| config.private_zone),
            caller_reference: zone.caller_reference.clone(),
            made_for: zone
                .config()
                .and_then(|it| it.comment()?.strip_prefix(MADE_FOR))
                .map(str::to_owned),
        }
    }
}

fn bare_id(id: &str) -> &str {
    id.trim_start_matches("/hostedzone/")
}

fn in_region(aws: &Aws, vpc: &str) -> aws_sdk_route53::types::Vpc {
    aws_sdk_route53::types::Vpc::builder()
        .vpc_id(vpc)
        .vpc_region(aws.cluster_id.region.as_str().into())
        .build()
}
