//! Checks that the policies and keys named in the answers exist.

use futures::future::join_all;

use super::PreflightContext;
use crate::engine::Finding;
use crate::providers::aws::iam::Role;
use crate::targets::aws::preflight::references::{kms_key, policy, workload_policies};
use crate::targets::eks::addresses;
use crate::targets::eks::facts::{addon_key, pool_key};

pub(super) async fn check(context: PreflightContext<'_>) -> Vec<Finding> {
    let (aws, eks, answers) = (&*context.target.aws, &context.target.eks, &context.target.answers);
    let for_dns = answers.cloud_dns_controller().and_then(|it| it.policy_arn.as_ref());
    let mut policies = Vec::new();
    policies.extend(
        eks.iam
            .permissions_boundary
            .iter()
            .map(|arn| (arn, "target.eks.iam.permissions_boundary".to_owned())),
    );
    policies.extend(
        eks.iam.node_policies.iter().map(|arn| (arn, "target.eks.iam.node_policies".to_owned())),
    );
    policies.extend(for_dns.map(|arn| (arn, "dns.external_dns.policy_arn".to_owned())));
    for (name, addon) in &context.facts.addons {
        let is_changed = |account: &str| {
            let address = addresses::addon_role(name, account);
            context
                .changes
                .entries
                .iter()
                .any(|it| it.is::<Role>() && it.is_work() && it.address.as_str() == address)
        };
        let arns = addon.identities.iter().filter(|it| is_changed(it.0)).flat_map(|it| it.1);
        policies.extend(arns.map(|arn| (arn, addon_key(name, "policies"))));
    }
    let disk_keys = eks
        .node_pools
        .iter()
        .map(|(name, pool)| (&pool.disk_key_arn, pool_key(name, "disk_key_arn")));
    let keys = Vec::from_iter(
        disk_keys.chain([(&eks.encryption.key_arn, "target.eks.encryption.key_arn".to_owned())]),
    );
    let (policies, keys, of_workloads) = tokio::join!(
        join_all(Vec::from_iter(policies.iter().map(|(arn, key)| policy(aws, arn, key)))),
        join_all(Vec::from_iter(keys.iter().map(|(arn, key)| kms_key(aws, arn.as_deref(), key)))),
        workload_policies(aws, answers),
    );
    policies.into_iter().chain(keys).flatten().chain(of_workloads).collect()
}
