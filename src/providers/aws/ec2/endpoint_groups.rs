use std::collections::BTreeSet;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::{EC2, filter};
use crate::engine::{
    Fault, Field, FieldChanges, Kind, KindInfo, Live, OperationId, Owner, Permissions,
};
use crate::providers::aws::Aws;
use crate::providers::aws::fault::PROPAGATION_DELAY;

/// Security groups added to the VPC endpoint that ROSA makes for a cluster's control plane.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct EndpointGroups {
    pub cluster_id: String,
    pub groups: BTreeSet<String>,
}

#[async_trait]
impl Kind for EndpointGroups {
    type Client = Aws;

    const INFO: KindInfo = KindInfo {
        fields: &[Field::derived("cluster_id"), Field::harmless("groups")],
        permissions: Permissions {
            read: &["ec2:DescribeVpcEndpoints"],
            create: &["ec2:ModifyVpcEndpoint"],
            update: &["ec2:ModifyVpcEndpoint"],
            delete: &[],
        },
        ..KindInfo::quick("endpoint's security groups", EC2)
    };

    async fn list(_aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        Ok(Vec::new())
    }

    async fn get(aws: &Aws, cluster_id: &str) -> Result<Option<Live<Self>>, Fault> {
        let tagged = filter("tag:api.openshift.com/id", [cluster_id]);
        let reply = aws.read.ec2.describe_vpc_endpoints().filters(tagged).send().await?;
        Ok(reply.vpc_endpoints().first().map(|endpoint| {
            let groups = endpoint.groups().iter().filter_map(|it| it.group_id.clone()).collect();
            Live::new(
                cluster_id,
                Owner::Cluster,
                Self { cluster_id: cluster_id.to_owned(), groups },
            )
            .with_output("endpoint", endpoint.vpc_endpoint_id())
        }))
    }

    fn chosen_id(&self) -> Option<String> {
        Some(self.cluster_id.clone())
    }

    /// Ignores other groups, which include ROSA's own.
    fn managed_part(&self, found: Self) -> Self {
        Self { groups: &found.groups & &self.groups, ..found }
    }

    async fn create(&self, _aws: &Aws, _token: &str) -> Result<String, Fault> {
        Err(Fault::new(PROPAGATION_DELAY, "the cluster's VPC endpoint does not exist yet"))
    }

    async fn update(
        &self,
        aws: &Aws,
        live: &Live<Self>,
        _changes: &FieldChanges,
        _token: &str,
    ) -> Result<Option<OperationId>, Fault> {
        let missing = self.groups.difference(&live.spec.groups).cloned().collect();
        let call = aws.write.ec2.modify_vpc_endpoint().vpc_endpoint_id(live.output("endpoint")?);
        call.set_add_security_group_ids(Some(missing)).send().await?;
        Ok(None)
    }

    async fn delete(_aws: &Aws, _live: &Live<Self>) -> Result<(), Fault> {
        Ok(())
    }
}
