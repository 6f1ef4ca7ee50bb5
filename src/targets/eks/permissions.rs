//! The least-privilege IAM policy for a set of answers, from what the resource kinds declare.

use serde_json::Value;

use super::catalog::catalog;
use super::{cluster_id, offline};
use crate::answers::{Answers, Eks};
use crate::providers::aws::ec2::VpcEndpoint;
use crate::providers::aws::eks::Addon;
use crate::providers::aws::logs::LogGroup;
use crate::providers::aws::quotas::Quota;
use crate::providers::aws::{ClusterId, Partition, account_plan};
use crate::targets::Rights;
use crate::targets::aws::permissions::{
    PolicyStatement, TO_LIST, declared_actions, is_harmless, is_read, policy_allowing,
    record_statement,
};

/// The actions that discovery, preflight and the dashboard need beyond the kinds' own reads.
const DISCOVERY: &[&str] = &[
    account_plan::READ,
    "autoscaling:DescribeScalingActivities",
    "ec2:DescribeAvailabilityZones",
    "ec2:DescribeInstanceTypeOfferings",
    "ec2:DescribeInstanceTypes",
    "ec2:DescribeVpcEndpointServices",
    "eks:DescribeAddonConfiguration",
    "eks:DescribeAddonVersions",
    "eks:DescribeClusterVersions",
    "eks:DescribeInsight",
    "eks:ListCapabilities",
    "eks:ListFargateProfiles",
    "eks:ListInsights",
    "iam:GetPolicy",
    "iam:SimulatePrincipalPolicy",
    "ssm:GetParameter",
    "sts:GetCallerIdentity",
];

/// EKS accesses the key with the caller's permissions.
pub(super) const TO_ENCRYPT: [&str; 2] = ["kms:CreateGrant", "kms:DescribeKey"];
pub(super) const TO_MAKE_SERVICE_ROLES: &str = "iam:CreateServiceLinkedRole";
/// The service-linked roles that EKS creates on first use, by service principal and name.
pub(super) const SERVICE_ROLES: [(&str, &str); 2] = [
    ("eks.amazonaws.com", "AWSServiceRoleForAmazonEKS"),
    ("eks-nodegroup.amazonaws.com", "AWSServiceRoleForAmazonEKSNodegroup"),
];

pub(in crate::targets) fn policy(answers: &Answers, eks: &Eks, rights: Rights) -> Value {
    let declared = declared_actions(&catalog(), &offline(answers, eks).1, rights);
    let has_disk_key = eks.node_pools.values().any(|pool| pool.disk_key_arn.is_some());
    let encrypts = eks.encryption.create_key || eks.encryption.key_arn.is_some() || has_disk_key;
    let has_interfaces = !eks.network.interface_endpoints.is_empty();
    let actions = (declared.iter())
        .chain(DISCOVERY.iter().chain(TO_LIST).chain(Quota::READS))
        .chain(TO_ENCRYPT.iter().filter(|_| encrypts))
        .chain(
            Addon::FOR_IDENTITIES
                .iter()
                .filter(|_| eks.storage != Some(false) || !eks.addons.is_empty()),
        )
        .chain(has_interfaces.then_some(&VpcEndpoint::FOR_PRIVATE_DNS))
        .filter(|action| rights == Rights::Full || is_harmless(action));

    let cluster_id = cluster_id(answers, eks);
    let arns = Arns {
        partition: Partition::of_region(&eks.region),
        account: eks.account.as_deref().unwrap_or("*"),
        path: &eks.iam.path,
        cluster_id: &cluster_id,
    };
    let mut statements = arns.needs(actions.copied());
    statements.push(record_statement(answers, &cluster_id, rights));
    policy_allowing(&statements)
}

/// The resources that an action must be allowed on. The variant names are the policy's Sids.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ResourceScope {
    Look,
    /// Writes to resources whose ids are not known in advance.
    Build,
    OwnCluster,
    OwnLogs,
    OwnRoles,
    ServiceRoles,
    OidcProviders,
    /// The public parameters that name the newest node images.
    Images,
}

impl ResourceScope {
    fn of(action: &str) -> Self {
        let (service, name) = action.split_once(':').unwrap_or_default();
        match service {
            "ssm" => Self::Images,
            _ if is_read(action) => Self::Look,
            "iam" if action == TO_MAKE_SERVICE_ROLES => Self::ServiceRoles,
            "iam" if name.contains("OpenIDConnect") => Self::OidcProviders,
            "iam" if name.contains("InstanceProfile") => Self::Build,
            "iam" => Self::OwnRoles,
            // IAM has no resource type for this one action.
            "eks" if name != "CreateCluster" => Self::OwnCluster,
            "logs" => Self::OwnLogs,
            _ => Self::Build,
        }
    }
}

pub(super) struct Arns<'a> {
    pub partition: Partition,
    pub account: &'a str,
    pub path: &'a str,
    pub cluster_id: &'a ClusterId,
}

impl Arns<'_> {
    pub fn needs(&self, actions: impl IntoIterator<Item = &'static str>) -> Vec<PolicyStatement> {
        PolicyStatement::by_scope(actions, ResourceScope::of, |scope| self.patterns(scope))
    }

    fn patterns(&self, scope: ResourceScope) -> Vec<String> {
        let Self { account, path, cluster_id, .. } = self;
        let (partition, ClusterId { region, name: cluster, .. }) =
            (self.partition.name, cluster_id);
        let in_iam = |resource: String| format!("arn:{partition}:iam::{account}:{resource}");
        let in_region =
            |service, resource| format!("arn:{partition}:{service}:{region}:{account}:{resource}");
        match scope {
            ResourceScope::Look | ResourceScope::Build => vec!["*".to_owned()],
            ResourceScope::OwnCluster => [
                "access-entry",
                "addon",
                "identityproviderconfig",
                "nodegroup",
                "podidentityassociation",
            ]
            .map(|kind| format!("{kind}/{cluster}/*"))
            .into_iter()
            .chain([format!("cluster/{cluster}")])
            .map(|resource| in_region("eks", resource))
            .collect(),
            ResourceScope::OwnLogs => {
                vec![in_region("logs", format!("log-group:{}*", LogGroup::prefix(cluster_id)))]
            }
            ResourceScope::Images => {
                vec![format!("arn:{partition}:ssm:{region}:*:parameter/aws/service/*")]
            }
            ResourceScope::OwnRoles => {
                vec![in_iam(format!("role{path}{}*", cluster_id.role_prefix()))]
            }
            ResourceScope::ServiceRoles => SERVICE_ROLES
                .map(|(service, name)| in_iam(format!("role/aws-service-role/{service}/{name}")))
                .into(),
            ResourceScope::OidcProviders => vec![in_iam(format!("oidc-provider/*.{region}.*"))],
        }
    }
}
