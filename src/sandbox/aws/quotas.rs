//! Service Quotas. All are also enforced, except the quota on rules per security group.

use std::collections::BTreeMap;

use serde_json::json;

use super::{Account, AwsError, request::Request, wire::Reply};

pub const CLUSTERS: &str = "L-1194D53C";
pub const STANDARD_VCPUS: &str = "L-1216C47A";
pub const SPOT_VCPUS: &str = "L-34B43A08";
pub const GRAPHICS_VCPUS: &str = "L-DB2E81BA";

/// Service, code, name, AWS's default, and the value in the sandbox's account, whose owner has
/// asked for more vCPUs than a new account gets.
#[rustfmt::skip]
const QUOTAS: [(&str, &str, &str, f64, f64); 11] = [
    ("vpc", "L-F678F1CE", "VPCs per Region", 5.0, 5.0),
    ("vpc", "L-A4707A72", "Internet gateways per Region", 5.0, 5.0),
    ("vpc", "L-0EA8095F", "Inbound or outbound rules per security group", 60.0, 60.0),
    ("ec2", "L-0263D0A3", "EC2-VPC Elastic IPs", 5.0, 5.0),
    ("ec2", STANDARD_VCPUS, "Running On-Demand Standard (A, C, D, H, I, M, R, T, Z) instances", 5.0, 512.0),
    ("ec2", SPOT_VCPUS, "All Standard (A, C, D, H, I, M, R, T, Z) Spot Instance Requests", 5.0, 512.0),
    ("ec2", GRAPHICS_VCPUS, "Running On-Demand G and VT instances", 0.0, 64.0),
    ("eks", CLUSTERS, "Clusters", 100.0, 100.0),
    ("elasticloadbalancing", "L-69A177A2", "Network Load Balancers per Region", 50.0, 50.0),
    ("iam", "L-FE177D64", "Roles per account", 1000.0, 1000.0),
    ("iam", "L-858F3967", "OpenId connect providers per account", 100.0, 100.0),
];

pub fn initial_quotas() -> BTreeMap<String, f64> {
    let applied = QUOTAS.map(|(_, code, _, _, applied)| (code.to_owned(), applied));
    applied.into()
}

pub fn serve(account: &Account, request: &Request) -> Result<Reply, AwsError> {
    let wants_default = match request.action.as_str() {
        "GetServiceQuota" => false,
        "GetAWSDefaultServiceQuota" => true,
        other => return Err(AwsError::not_served(other)),
    };
    let asked = &request.document;
    let (service, code, name, default, _) = QUOTAS
        .into_iter()
        .find(|(service, code, ..)| asked["ServiceCode"] == *service && asked["QuotaCode"] == *code)
        .ok_or_else(|| {
            let message = "The request failed because the specified quota does not exist.";
            AwsError::new(400, "NoSuchResourceException", message)
        })?;
    let quota = json!({
        "ServiceCode": service,
        "QuotaArn": account.arn("servicequotas", &format!("{service}/{code}")),
        "QuotaCode": code,
        "QuotaName": name,
        "Value": if wants_default { default } else { account.quota(code) },
        "Unit": "None",
        "Adjustable": true,
        "GlobalQuota": service == "iam",
    });
    Ok(Reply::json(request.service, json!({"Quota": quota})))
}
