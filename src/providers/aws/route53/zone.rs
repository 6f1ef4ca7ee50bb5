use std::collections::BTreeSet;

use async_trait::async_trait;
use aws_sdk_route53::types::{HostedZoneConfig, Tag, TagResourceType};
use serde::{Deserialize, Serialize};

use super::records::{self, Records};
use super::{ListedZone, MADE_FOR, NO_SUCH_ZONE, ROUTE_53, all_zones, bare_id, in_region};
use crate::engine::{
    Address, Fault, Field, FieldChanges, Kind, KindInfo, Live, OperationId, OrAbsent, Owner,
    Permissions, Repeat, Risk,
};
use crate::providers::aws::cluster_id::digest;
use crate::providers::aws::{Aws, ClusterId, Tags, describe_each, required};
use crate::providers::dns_host::{DnsHost, data_within};

const TAGS_PER_CALL: usize = 10;
const ZONES_PER_CALL: usize = 10;

/// A zone cannot be tagged at creation, so its immutable caller reference records the owner:
/// `keelup:<digest of the ownership tag>:<address>:<random>`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct HostedZone {
    pub domain: String,
    pub private: bool,
    /// The VPCs that a private zone is associated with. Others may add more.
    pub vpcs: BTreeSet<String>,
    pub tags: Tags,
}

fn reference_prefix(cluster_id: &ClusterId) -> String {
    format!("keelup:{}:", digest(&cluster_id.owner_tag(), 16))
}

impl ListedZone {
    pub fn owner(&self, cluster_id: &ClusterId) -> Owner {
        let rest = self.caller_reference.strip_prefix(&reference_prefix(cluster_id));
        match rest.and_then(|rest| rest.split_once(':')) {
            Some((address, _)) => Owner::Keelup(Address::new(address)),
            None => Owner::Other,
        }
    }
}

#[async_trait]
impl Kind for HostedZone {
    type Client = Aws;

    const INFO: KindInfo = KindInfo {
        // Zones may share a name, and the reference's random part is lost with the journal.
        repeat: Repeat::Duplicates,
        fixed: &["domain", "private"],
        // A VPC is only ever added.
        fields: &[Field::harmless("vpcs"), Field::harmless("tags")],
        permissions: Permissions {
            read: &[
                "route53:ListHostedZones",
                "route53:GetHostedZone",
                "route53:ListTagsForResources",
            ],
            create: &["route53:CreateHostedZone", "route53:ChangeTagsForResource"],
            update: &["route53:AssociateVPCWithHostedZone", "route53:ChangeTagsForResource"],
            delete: &[
                "route53:ListResourceRecordSets",
                "route53:ChangeResourceRecordSets",
                "route53:DeleteHostedZone",
            ],
        },
        ..KindInfo::quick("hosted zone", ROUTE_53)
    };

    async fn list(aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        owned_by(aws, |owner| owner != Owner::Other).await
    }

    async fn list_at(aws: &Aws, address: &Address) -> Result<Vec<Live<Self>>, Fault> {
        owned_by(aws, |owner| owner == Owner::Keelup(address.clone())).await
    }

    async fn get(aws: &Aws, id: &str) -> Result<Option<Live<Self>>, Fault> {
        Ok(describe_all(aws, &[id.to_owned()]).await?.pop())
    }

    fn managed_part(&self, found: Self) -> Self {
        Self { vpcs: &found.vpcs & &self.vpcs, ..found }
    }

    async fn create(&self, aws: &Aws, token: &str) -> Result<String, Fault> {
        // Route 53 never accepts a reference twice, so a recreated zone needs a new one.
        let reference = format!(
            "{}{}:{}",
            reference_prefix(&aws.cluster_id),
            self.tags.address(),
            digest(token, 16)
        );
        let config = HostedZoneConfig::builder().private_zone(self.private);
        let reply = (aws.write.route53.create_hosted_zone())
            .name(&self.domain)
            .caller_reference(reference)
            .hosted_zone_config(
                config.comment(format!("{MADE_FOR}{}", aws.cluster_id.owner_tag())).build(),
            )
            .set_vpc(self.vpcs.first().map(|vpc| in_region(aws, vpc)))
            .send()
            .await?;
        required(reply.hosted_zone().map(|zone| bare_id(zone.id())), "the zone's id")
    }

    async fn update(
        &self,
        aws: &Aws,
        live: &Live<Self>,
        changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        let route53 = &aws.write.route53;
        for vpc in self.vpcs.difference(&live.spec.vpcs) {
            route53
                .associate_vpc_with_hosted_zone()
                .hosted_zone_id(&live.id)
                .vpc(in_region(aws, vpc))
                .send()
                .await?;
        }
        let retag = || {
            route53
                .change_tags_for_resource()
                .resource_type(TagResourceType::Hostedzone)
                .resource_id(&live.id)
        };
        for keys in
            self.tags.dropped_from(&live.spec.tags).unwrap_or_default().chunks(TAGS_PER_CALL)
        {
            retag().set_remove_tag_keys(Some(keys.to_vec())).send().await?;
        }
        if changes.touch("tags") {
            let tags: Vec<Tag> = self
                .tags
                .to_write()
                .map(|(key, value)| Tag::builder().key(key).value(value).build())
                .collect();
            for tags in tags.chunks(TAGS_PER_CALL) {
                retag().set_add_tags(Some(tags.to_vec())).send().await?;
            }
        }
        Ok(None)
    }

    async fn risks_of_deleting(aws: &Aws, live: &Live<Self>) -> Result<Vec<Risk>, Fault> {
        let own = records::of_zone(aws, &live.id).await?.own;
        // Ownership records come last, so the first is a real record.
        let risk = |first| {
            Risk::interrupts(format!(
                "the cluster's records in it stop resolving, such as {}",
                records::name_of(first)
            ))
        };
        Ok(Vec::from_iter(own.first().map(risk)))
    }

    fn known_as(live: &Live<Self>) -> Vec<String> {
        vec![live.id.clone(), live.spec.domain.clone()]
    }

    async fn data_at_risk(aws: &Aws, live: &Live<Self>) -> Result<Option<String>, Fault> {
        match aws.unmanaged_records(&live.id).await? {
            None if !live.spec.private => data_within(aws, &live.spec.domain).await,
            data => Ok(data),
        }
    }

    async fn delete(aws: &Aws, live: &Live<Self>) -> Result<(), Fault> {
        let delete = async || {
            aws.write
                .route53
                .delete_hosted_zone()
                .id(&live.id)
                .send()
                .await
                .map(drop)
                .map_err(Fault::from)
        };
        match delete().await {
            Err(fault) if fault.has_code("HostedZoneNotEmpty") => {
                let Records { own, others } = records::of_zone(aws, &live.id).await?;
                records::delete(aws, &live.id, own.into_iter().chain(others)).await?;
                delete().await
            }
            deleted => deleted,
        }
    }
}

async fn owned_by(
    aws: &Aws,
    is_wanted: impl Fn(Owner) -> bool,
) -> Result<Vec<Live<HostedZone>>, Fault> {
    let mut zones = all_zones(aws).await?;
    zones.retain(|zone| is_wanted(zone.owner(&aws.cluster_id)));
    describe_all(aws, &Vec::from_iter(zones.into_iter().map(|zone| zone.id))).await
}

/// Leaves out those that are gone.
async fn describe_all(aws: &Aws, ids: &[String]) -> Result<Vec<Live<HostedZone>>, Fault> {
    let mut all = Vec::new();
    for ids in ids.chunks(ZONES_PER_CALL) {
        let mut zones =
            describe_each(ids.to_vec(), |id| async move { without_tags(aws, &id).await }).await?;
        if !zones.is_empty() {
            read_tags(aws, &mut zones).await?;
        }
        all.extend(zones);
    }
    Ok(all)
}

async fn without_tags(aws: &Aws, id: &str) -> Result<Option<Live<HostedZone>>, Fault> {
    let reply = aws.read.route53.get_hosted_zone().id(id).send().await.or_absent(NO_SUCH_ZONE)?;
    let Some(reply) = reply else { return Ok(None) };
    let zone = ListedZone::from(reply.hosted_zone().ok_or_else(|| Fault::incomplete("the zone"))?);
    let vpcs = reply.vpcs().iter().filter_map(|vpc| vpc.vpc_id.clone()).collect();
    let name_servers =
        reply.delegation_set().filter(|_| !zone.private).map(|set| set.name_servers().join(" "));
    let spec = HostedZone {
        domain: zone.domain.clone(),
        private: zone.private,
        vpcs,
        tags: Tags::default(),
    };
    Ok(Some(
        Live::new(id, zone.owner(&aws.cluster_id), spec).with_output("name_servers", name_servers),
    ))
}

async fn read_tags(aws: &Aws, zones: &mut [Live<HostedZone>]) -> Result<(), Fault> {
    let call =
        aws.read.route53.list_tags_for_resources().resource_type(TagResourceType::Hostedzone);
    let reply =
        call.set_resource_ids(Some(zones.iter().map(|it| it.id.clone()).collect())).send().await?;
    for zone in zones {
        let own = reply.resource_tag_sets().iter().filter(|it| it.resource_id() == Some(&zone.id));
        let pairs = own
            .flat_map(|it| it.tags())
            .filter_map(|tag| Some((tag.key()?, tag.value().unwrap_or_default())));
        zone.spec.tags = Tags::read(&aws.cluster_id, pairs).1;
    }
    Ok(())
}
