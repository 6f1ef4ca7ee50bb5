use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::{NO_SUCH_ZONE, ROUTE_53, bare_id, in_region};
use crate::engine::{Fault, Kind, KindInfo, Live, OrAbsent, Owner, Permissions};
use crate::providers::aws::ec2::Vpc;
use crate::providers::aws::{Aws, describe_each};

/// Associates an unmanaged private zone with keelup's VPC. An association cannot be tagged, so
/// keelup cannot tell who created one: it removes them with the VPC, and never before.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ZoneLink {
    pub zone: String,
    pub vpc: String,
}

impl ZoneLink {
    fn id(&self) -> String {
        format!("{}/{}", self.zone, self.vpc)
    }

    fn found(self) -> Live<Self> {
        Live::new(self.id(), Owner::Cluster, self)
    }

    /// The VPCs that a private zone is associated with.
    pub async fn vpcs_of(aws: &Aws, zone: &str) -> Result<Vec<String>, Fault> {
        let reply =
            aws.read.route53.get_hosted_zone().id(zone).send().await.or_absent(NO_SUCH_ZONE)?;
        let vpcs = reply.and_then(|reply| reply.vpcs).unwrap_or_default();
        Ok(vpcs.into_iter().filter_map(|vpc| vpc.vpc_id).collect())
    }
}

#[async_trait]
impl Kind for ZoneLink {
    type Client = Aws;

    const INFO: KindInfo = KindInfo {
        fixed: &["zone", "vpc"],
        permissions: Permissions {
            read: &["route53:ListHostedZonesByVPC", "route53:GetHostedZone"],
            create: &["route53:AssociateVPCWithHostedZone"],
            update: &[],
            delete: &["route53:DisassociateVPCFromHostedZone"],
        },
        ..KindInfo::quick("private zone link", ROUTE_53)
    };

    async fn list(aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        let mut links = Vec::new();
        for vpc in Vpc::list(aws).await?.into_iter().filter(|vpc| !vpc.is_foreign()) {
            let mut page = None;
            loop {
                let call = aws.read.route53.list_hosted_zones_by_vpc().vpc_id(&vpc.id);
                let reply = call
                    .vpc_region(aws.cluster_id.region.as_str().into())
                    .set_next_token(page)
                    .send()
                    .await?;
                let in_account = reply.hosted_zone_summaries().iter().filter(|zone| {
                    zone.owner().is_some_and(|owner| owner.owning_account() == Some(&aws.account))
                });
                links.extend(in_account.map(|zone| Self {
                    zone: bare_id(zone.hosted_zone_id()).into(),
                    vpc: vpc.id.clone(),
                }));
                page = reply.next_token;
                if page.is_none() {
                    break;
                }
            }
        }
        // A zone's last association cannot be removed, and does not block deleting the VPC.
        describe_each(links, |link| async move {
            Ok((Self::vpcs_of(aws, &link.zone).await?.len() > 1).then(|| link.found()))
        })
        .await
    }

    async fn get(aws: &Aws, id: &str) -> Result<Option<Live<Self>>, Fault> {
        let (zone, vpc) = id.split_once('/').unwrap_or_default();
        let link = Self { zone: zone.to_owned(), vpc: vpc.to_owned() };
        Ok(Self::vpcs_of(aws, zone).await?.contains(&link.vpc).then(|| link.found()))
    }

    fn chosen_id(&self) -> Option<String> {
        Some(self.id())
    }

    async fn create(&self, aws: &Aws, _token: &str) -> Result<String, Fault> {
        let call = aws.write.route53.associate_vpc_with_hosted_zone().hosted_zone_id(&self.zone);
        call.vpc(in_region(aws, &self.vpc)).send().await?;
        Ok(self.id())
    }

    async fn delete(aws: &Aws, live: &Live<Self>) -> Result<(), Fault> {
        let call =
            aws.write.route53.disassociate_vpc_from_hosted_zone().hosted_zone_id(&live.spec.zone);
        call.vpc(in_region(aws, &live.spec.vpc)).send().await?;
        Ok(())
    }
}
