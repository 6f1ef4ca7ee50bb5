//! The resource ARN for each IAM action of a request, for use by an external policy evaluator.
//!
//! A part that the service chooses itself is `ID`. An action that has no resource, or several
//! that are not named here, gets `*`.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Mutex, PoisonError},
};

use super::{Account, parameters, permissions::implied_by, request::Request, service::Service};

const EC2_PARAMETERS: [(&str, &str); 11] = [
    ("VpcEndpointId", "vpc-endpoint"),
    ("VpcEndpointId.1", "vpc-endpoint"),
    ("FlowLogId.1", "vpc-flow-log"),
    ("GroupId", "security-group"),
    ("RouteTableId", "route-table"),
    ("InternetGatewayId", "internet-gateway"),
    ("NatGatewayId", "natgateway"),
    ("SubnetId", "subnet"),
    ("VpcId", "vpc"),
    ("AllocationId", "elastic-ip"),
    ("LaunchTemplateId", "launch-template"),
];

#[derive(Default)]
pub struct Resources {
    /// By name. Only the request that makes a role gives its path.
    role_paths: Mutex<HashMap<String, String>>,
}

impl Resources {
    pub(super) fn of(&self, account: &Account, request: &Request) -> BTreeMap<String, String> {
        let own = self.own(account, request);
        let text = |name: &str| request.document[name].as_str().map(str::to_owned);
        let implied = |action: &str| match action {
            "iam:PassRole" | "iam:GetRole" | "iam:ListAttachedRolePolicies" => {
                let associated = request.document["podIdentityAssociations"][0]["roleArn"].as_str();
                let named =
                    ["roleArn", "nodeRole", "serviceAccountRoleArn", "DeliverLogsPermissionArn"];
                named.into_iter().find_map(text).or(associated.map(str::to_owned))
            }
            "eks:CreatePodIdentityAssociation" => {
                Some(account.arn("eks", &format!("cluster/{}", request.path_parameter(0))))
            }
            "eks:UpdatePodIdentityAssociation" | "eks:DeletePodIdentityAssociation" => {
                let cluster = request.path_parameter(0);
                Some(account.arn("eks", &format!("podidentityassociation/{cluster}/ID")))
            }
            "route53:AssociateVPCWithHostedZone" => {
                Some(format!("arn:{}:route53:::hostedzone/ID", account.partition()))
            }
            "iam:CreateServiceLinkedRole" if request.action == "CreateCluster" => {
                Some(linked_role(account, "eks.amazonaws.com"))
            }
            "iam:CreateServiceLinkedRole" => {
                Some(linked_role(account, "eks-nodegroup.amazonaws.com"))
            }
            "eks:TagResource" if request.action == "CreateCluster" => {
                Some(account.arn("eks", &format!("cluster/{}", text("name")?)))
            }
            _ if action.starts_with(request.service.prefix())
                && request.service != Service::Ec2 =>
            {
                own.clone()
            }
            _ => None,
        };
        let all =
            implied_by(request).into_iter().map(|action| (action.to_owned(), implied(action)));
        let all = all.chain([(request.iam_action(), own.clone())]);
        all.map(|(action, arn)| (action, arn.unwrap_or_else(|| "*".to_owned()))).collect()
    }

    fn own(&self, account: &Account, request: &Request) -> Option<String> {
        let text = |name: &str| request.document[name].as_str();
        let regional = |resource: String| account.arn(request.service.prefix(), &resource);
        let global = |resource: &str| {
            format!("arn:{}:{}:::{resource}", account.partition(), request.service.prefix())
        };
        let by_id = |id: &str, resource: String| {
            if id.starts_with("arn:") { id.to_owned() } else { regional(resource) }
        };
        match request.service {
            Service::Ec2 if request.action == "CreateFlowLogs" => {
                Some(regional("vpc-flow-log/ID".to_owned()))
            }
            Service::Ec2 if request.is_write() => EC2_PARAMETERS
                .iter()
                .find_map(|(name, kind)| Some(regional(format!("{kind}/{}", text(name)?)))),
            Service::Eks => eks(request).map(|it| by_id(&it, it.clone())),
            Service::Elb if request.is_write() => {
                text("LoadBalancerArn").or(text("TargetGroupArn")).map(str::to_owned)
            }
            Service::Iam => self.iam(account, request),
            Service::Kms => text("KeyId").map(|id| by_id(id, format!("key/{id}"))),
            Service::Logs => text("resourceArn")
                .or(text("logGroupName"))
                .map(|it| by_id(it, format!("log-group:{it}"))),
            Service::Route53 => {
                let zone = request.path_parameters.last().filter(|it| *it != "hostedzone")?;
                Some(global(&format!("hostedzone/{zone}")))
            }
            Service::S3 => Some(request.head.uri.path().trim_matches('/'))
                .filter(|it| !it.is_empty())
                .map(global),
            Service::Secrets => {
                text("SecretId").or(text("Name")).map(|it| by_id(it, format!("secret:{it}-ID")))
            }
            Service::Ssm => text("Name").map(|name| parameters::arn(account, name)),
            _ => None,
        }
    }

    fn iam(&self, account: &Account, request: &Request) -> Option<String> {
        let text = |name: &str| request.document[name].as_str();
        let mut paths = self.role_paths.lock().unwrap_or_else(PoisonError::into_inner);
        let resource = match request.action.as_str() {
            "CreateServiceLinkedRole" => {
                return Some(linked_role(account, text("AWSServiceName")?));
            }
            "CreateOpenIDConnectProvider" => {
                format!("oidc-provider/{}", text("Url")?.trim_start_matches("https://"))
            }
            "RemoveRoleFromInstanceProfile" => {
                format!("instance-profile/{}", text("InstanceProfileName")?)
            }
            action => {
                let Some(name) = text("RoleName") else {
                    return ["OpenIDConnectProviderArn", "PolicyArn", "PolicySourceArn"]
                        .into_iter()
                        .find_map(text)
                        .map(str::to_owned);
                };
                if action == "CreateRole" {
                    paths.insert(name.to_owned(), text("Path").unwrap_or("/").to_owned());
                }
                format!("role{}{name}", paths.get(name).map_or("/", String::as_str))
            }
        };
        Some(in_iam(account, &resource))
    }
}

fn in_iam(account: &Account, resource: &str) -> String {
    format!("arn:{}:iam::{}:{resource}", account.partition(), account.id)
}

fn linked_role(account: &Account, service: &str) -> String {
    let name = match service {
        "eks.amazonaws.com" => "AmazonEKS",
        "eks-nodegroup.amazonaws.com" => "AmazonEKSNodegroup",
        "elasticloadbalancing.amazonaws.com" => "ElasticLoadBalancing",
        other => other,
    };
    in_iam(account, &format!("role/aws-service-role/{service}/AWSServiceRoleFor{name}"))
}

/// An ARN, or its last part.
fn eks(request: &Request) -> Option<String> {
    let (cluster, action) = (request.path_parameters.first()?, request.action.as_str());
    let is_about = |noun: &str| action.contains(noun) && !action.starts_with("Associate");
    Some(match request.path_parameters.get(1) {
        _ if cluster.starts_with("arn:") => cluster.clone(),
        Some(name) if is_about("Nodegroup") => format!("nodegroup/{cluster}/{name}/ID"),
        Some(name) if is_about("Addon") => format!("addon/{cluster}/{name}/ID"),
        Some(id) if is_about("PodIdentity") => format!("podidentityassociation/{cluster}/{id}"),
        Some(principal) if action.contains("Access") => {
            format!("access-entry/{cluster}/role/ID/{}/ID", principal.rsplit('/').next()?)
        }
        None if is_about("IdentityProviderConfig") && !action.starts_with("List") => {
            let name = request.document["identityProviderConfig"]["name"].as_str()?;
            format!("identityproviderconfig/{cluster}/oidc/{name}/ID")
        }
        _ => format!("cluster/{cluster}"),
    })
}
