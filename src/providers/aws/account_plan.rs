//! AWS's Free plan, on which EC2 launches only the free-tier instance types.

use aws_sdk_freetier::types::AccountPlanType;

use super::Aws;
use crate::engine::Fault;

pub const READ: &str = "freetier:GetAccountPlanState";

/// It fails for an account that is older than the plans, and outside the commercial partition.
pub async fn is_free(aws: &Aws) -> Result<bool, Fault> {
    let reply = aws.read.free_tier.get_account_plan_state().send().await?;
    Ok(reply.account_plan_type == AccountPlanType::Free)
}
