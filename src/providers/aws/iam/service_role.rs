use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::{IAM, caller};
use crate::engine::{Fault, Field, Kind, KindInfo, Live, Owner, Permissions, Syntax};
use crate::providers::aws::Aws;
use crate::providers::aws::fault::PROPAGATION_DELAY;

/// A service-linked role. The whole account shares it, so it is never deleted.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ServiceRole {
    name: String,
    service: String,
}

impl ServiceRole {
    pub fn for_load_balancers() -> Self {
        Self {
            name: "AWSServiceRoleForElasticLoadBalancing".to_owned(),
            service: "elasticloadbalancing.amazonaws.com".to_owned(),
        }
    }

    pub fn for_node_groups() -> Self {
        Self {
            name: "AWSServiceRoleForAmazonEKSNodegroup".to_owned(),
            service: "eks-nodegroup.amazonaws.com".to_owned(),
        }
    }

    /// The end of its ARN.
    pub fn resource(&self) -> String {
        format!("role/aws-service-role/{}/{}", self.service, self.name)
    }
}

#[async_trait]
impl Kind for ServiceRole {
    type Client = Aws;

    const INFO: KindInfo = KindInfo {
        syntax: Syntax::Json,
        fields: &[Field::derived("name"), Field::derived("service")],
        permissions: Permissions {
            read: &["iam:GetRole"],
            create: &["iam:CreateServiceLinkedRole"],
            ..Permissions::NONE
        },
        ..KindInfo::quick("service-linked role", IAM)
    };

    async fn list(_aws: &Aws) -> Result<Vec<Live<Self>>, Fault> {
        Ok(Vec::new())
    }

    async fn get(aws: &Aws, name: &str) -> Result<Option<Live<Self>>, Fault> {
        let spec = Self { name: name.to_owned(), service: String::new() };
        Ok(caller::role_arn(aws, name).await?.map(|_| Live::new(name, Owner::Cluster, spec)))
    }

    fn chosen_id(&self) -> Option<String> {
        Some(self.name.clone())
    }

    fn managed_part(&self, _found: Self) -> Self {
        self.clone()
    }

    async fn create(&self, aws: &Aws, _token: &str) -> Result<String, Fault> {
        let call = aws.write.iam.create_service_linked_role().aws_service_name(&self.service);
        match call.send().await.map_err(Fault::from) {
            Ok(_) => Ok(self.name.clone()),
            // How IAM says that it exists already.
            Err(fault) if fault.has_code("InvalidInput") => {
                Err(fault.reclassified(PROPAGATION_DELAY))
            }
            Err(fault) => Err(fault),
        }
    }

    async fn delete(_aws: &Aws, _live: &Live<Self>) -> Result<(), Fault> {
        Ok(())
    }
}
