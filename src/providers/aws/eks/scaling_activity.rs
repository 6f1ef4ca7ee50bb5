//! Why a node group's machines do not start, which EKS itself says only when it gives up.

use aws_sdk_autoscaling::types::ScalingActivityStatusCode;
use aws_sdk_eks::types::Nodegroup;

use crate::providers::aws::Aws;

/// Of the scaling group's latest attempt. This only adds to the picture, so being unable to read it
/// is no fault.
pub(super) async fn failure(aws: &Aws, group: &Nodegroup) -> Option<String> {
    let name = group.resources()?.auto_scaling_groups().first()?.name()?;
    let call = aws.read.autoscaling.describe_scaling_activities().auto_scaling_group_name(name);
    let latest = call.max_records(1).send().await.ok()?.activities?.into_iter().next()?;
    latest.status_message.filter(|_| latest.status_code == Some(ScalingActivityStatusCode::Failed))
}
