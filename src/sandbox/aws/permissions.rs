//! Which IAM actions a request needs, and whether the caller has them.

use serde_json::Value;

use super::{
    Account, Arn, AwsError,
    request::Request,
    service::Service,
    wire::{Reply, element},
};

const SIMULATION_PAGE: usize = 100;

/// The actions that AWS authorises for a request besides the request's own.
pub fn implied_by(request: &Request) -> Vec<&'static str> {
    // A field of a JSON body that is not empty, or a parameter of a form that starts this way.
    let has = |name: &str| match &request.document[name] {
        Value::Null => (request.document.as_object())
            .is_some_and(|form| form.keys().any(|key| key.starts_with(&format!("{name}.")))),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        _ => true,
    };
    let mut implied = Vec::new();
    let mut add = |applies: bool, actions: &[&'static str]| {
        implied.extend(actions.iter().filter(|_| applies));
    };
    let launch = ["ec2:DescribeLaunchTemplateVersions", "ec2:RunInstances"];
    let encrypt = ["kms:CreateGrant", "kms:DescribeKey"];
    let pass_role = ["iam:GetRole", "iam:PassRole"];

    match (request.service, request.action.as_str()) {
        (Service::Ec2, action) => {
            add(has("TagSpecification"), &["ec2:CreateTags"]);
            add(has("DeliverLogsPermissionArn"), &["iam:PassRole"]);
            // A new interface endpoint has private DNS unless the request declines it.
            let by_default =
                action == "CreateVpcEndpoint" && request.document["VpcEndpointType"] == "Interface";
            let private_dns = request.document["PrivateDnsEnabled"].as_str();
            let has_private_dns = private_dns.map_or(by_default, |it| it == "true");
            add(has_private_dns, &["route53:AssociateVPCWithHostedZone"]);
        }
        (Service::Iam, "CreateRole") => add(has("Tags"), &["iam:TagRole"]),
        (Service::Iam, "CreatePolicy") => add(has("Tags"), &["iam:TagPolicy"]),
        (Service::Iam, "CreateOpenIDConnectProvider") => {
            add(has("Tags"), &["iam:TagOpenIDConnectProvider"]);
        }
        (Service::Kms, "CreateKey") => add(has("Tags"), &["kms:TagResource"]),
        (Service::Secrets, "CreateSecret") => add(has("Tags"), &["secretsmanager:TagResource"]),
        (Service::S3, "PutObject") => {
            add(request.head.headers.contains_key("x-amz-tagging"), &["s3:PutObjectTagging"]);
        }
        (Service::S3, "CreateBucket") => {
            let xml = request.document.as_str().unwrap_or_default();
            add(xml.contains("<Tags>"), &["s3:TagResource"]);
        }
        (Service::Logs, "CreateLogGroup") => add(has("tags"), &["logs:TagResource"]),
        (Service::Elb, "CreateLoadBalancer" | "CreateTargetGroup" | "CreateListener") => {
            add(has("Tags"), &["elasticloadbalancing:AddTags"]);
        }
        (Service::Route53, action) => {
            let xml = request.document.as_str().unwrap_or_default();
            let names_vpc = action.contains("VPC") || xml.contains("<VPC>");
            add(names_vpc, &["ec2:DescribeVpcs"]);
        }
        (Service::Eks, "CreateCluster") => {
            add(true, &["iam:CreateServiceLinkedRole", "iam:PassRole"]);
            add(has("encryptionConfig"), &encrypt);
        }
        (Service::Eks, "AssociateEncryptionConfig") => add(true, &encrypt),
        (Service::Eks, "CreateNodegroup") => {
            add(true, &pass_role);
            add(true, &["iam:CreateServiceLinkedRole", "ec2:DescribeSubnets"]);
            add(true, &["iam:ListAttachedRolePolicies"]);
            add(has("launchTemplate"), &launch);
        }
        (Service::Eks, "UpdateNodegroupVersion") => add(has("launchTemplate"), &launch),
        (Service::Eks, "CreatePodIdentityAssociation" | "UpdatePodIdentityAssociation") => {
            add(has("roleArn"), &pass_role);
        }
        (Service::Eks, "CreateAddon" | "UpdateAddon") => {
            let associates = has("podIdentityAssociations");
            add(associates || has("serviceAccountRoleArn"), &pass_role);
            add(associates, &["eks:CreatePodIdentityAssociation"]);
            // An update's list replaces the add-on's associations, even if it is empty.
            let replaces = request.action == "UpdateAddon"
                && request.document["podIdentityAssociations"].is_array();
            add(replaces, &["eks:DeletePodIdentityAssociation"]);
            add(replaces && associates, &["eks:UpdatePodIdentityAssociation"]);
        }
        _ => {}
    }
    let is_eks_create = request.service == Service::Eks && request.action != "TagResource";
    add(is_eks_create && has("tags"), &["eks:TagResource"]);
    implied
}

pub fn authorise(account: &Account, request: &Request) -> Result<(), AwsError> {
    let (settings, own) = (account.settings(), request.iam_action());
    // No policy can deny this one.
    if own == "sts:GetCallerIdentity" {
        return Ok(());
    }
    let mut needed = [own.as_str()].into_iter().chain(implied_by(request));
    match needed.find(|action| settings.denies(action)) {
        None => Ok(()),
        Some(action) => Err(request.service.denied(&format!(
            "User: {} is not authorized to perform: {action} because no identity-based policy \
             allows the {action} action",
            account.caller()
        ))),
    }
}

pub async fn simulate(account: &Account, request: &Request) -> Result<Reply, AwsError> {
    let invalid = |message: &str| AwsError::new(400, "InvalidInput", message);
    let text = |name: &str| request.document[name].as_str();
    let source = text("PolicySourceArn").and_then(|text| text.parse::<Arn>().ok());
    let source = source
        .filter(|arn| arn.is_iam("user") || arn.is_iam("role"))
        .ok_or_else(|| invalid("Invalid Entity Arn: it must name an IAM user, group or role."))?;
    if account.principal(&source).await?.is_none() {
        let message = format!("The entity with ARN {source} cannot be found.");
        return Err(AwsError::new(404, "NoSuchEntity", message));
    }

    let actions = request.members("ActionNames");
    if actions.is_empty() || actions.iter().any(|action| !action.contains(':')) {
        return Err(invalid("ActionNames must hold actions, as in iam:GetRole."));
    }
    let number = |name, default| text(name).map_or(Ok(default), str::parse::<usize>);
    let (Ok(start), Ok(size @ 1..=1000)) =
        (number("Marker", 0), number("MaxItems", SIMULATION_PAGE))
    else {
        return Err(invalid("Marker or MaxItems is not valid."));
    };

    let settings = account.settings();
    let resource = text("ResourceArns.member.1").unwrap_or("*");
    let mut result = String::from("<EvaluationResults>");
    for action in actions.iter().skip(start).take(size) {
        let is_denied = settings.denies(action);
        let decision = if is_denied { "implicitDeny" } else { "allowed" };
        result += &format!(
            "<member>{}{}{}<MatchedStatements/><MissingContextValues/></member>",
            element("EvalActionName", action),
            element("EvalResourceName", resource),
            element("EvalDecision", decision),
        );
    }
    let next = start.saturating_add(size);
    let is_truncated = next < actions.len();
    result += &format!("</EvaluationResults><IsTruncated>{is_truncated}</IsTruncated>");
    if is_truncated {
        result += &element("Marker", &next.to_string());
    }
    Ok(Reply::query_result(&request.action, &result))
}
