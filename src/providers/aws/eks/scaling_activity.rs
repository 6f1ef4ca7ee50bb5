//! Why a node group's instances fail to launch, which EKS reports only when it gives up.

use aws_sdk_autoscaling::types::ScalingActivityStatusCode;
use aws_sdk_eks::types::Nodegroup;

use crate::providers::aws::Aws;

/// The error of the Auto Scaling group's latest activity. It is only extra detail, so a failure to
/// read it is ignored.
pub(super) async fn failure(aws: &Aws, group: &Nodegroup) -> Option<String> {
    let name = group.resources()?.auto_scaling_groups().first()?.name()?;
    let call = aws.read.autoscaling.describe_scaling_activities().auto_scaling_group_name(name);
    let latest = call.max_records(1).send().await.ok()?.activities?.into_iter().next()?;
    latest.status_message.filter(|_| latest.status_code == Some(ScalingActivityStatusCode::Failed))
}
