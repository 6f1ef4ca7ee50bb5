//! SSM's Parameter Store, which holds only the public parameters that name node image releases.

use serde_json::json;

use super::{Account, AwsError, eks::newest_release, request::Request, wire::Reply};

/// A public parameter belongs to no account.
pub fn arn(account: &Account, name: &str) -> String {
    let owner = if name.starts_with("/aws/service/") { "" } else { &account.id };
    let path = name.trim_start_matches('/');
    format!("arn:{}:ssm:{}:{owner}:parameter/{path}", account.partition(), account.region)
}

pub fn serve(account: &Account, request: &Request) -> Result<Reply, AwsError> {
    if request.action != "GetParameter" {
        return Err(AwsError::not_served(&request.action));
    }
    let name = request.document["Name"].as_str().unwrap_or_default().trim();
    let missing = || AwsError::new(400, "ParameterNotFound", format!("{name} was not found."));
    let parameter = json!({
        "Name": name,
        "ARN": arn(account, name),
        "Type": "String",
        "DataType": "text",
        "Value": newest_release(account, name).ok_or_else(missing)?,
        "Version": u32::from(account.settings().node_image_release) + 1,
    });
    Ok(Reply::json(request.service, json!({"Parameter": parameter})))
}
