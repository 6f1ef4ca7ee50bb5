//! Lists the run's IAM actions, for the policy simulator to check.

use std::collections::BTreeSet;

use futures::future::try_join_all;

use crate::engine::{Action, ChangeSet, Entry, Finding};
use crate::providers::aws::Aws;
use crate::providers::aws::ec2::VpcEndpoint;
use crate::providers::aws::eks::{Addon, Cluster};
use crate::providers::aws::iam::caller;
use crate::targets::aws::preflight::permissions;
use crate::targets::eks::EksTarget;
use crate::targets::eks::permissions::{Arns, SERVICE_ROLES, TO_ENCRYPT, TO_MAKE_SERVICE_ROLES};

pub(super) async fn check(
    target: &EksTarget,
    principal: Option<String>,
    changes: &ChangeSet,
) -> Vec<Finding> {
    let aws = &*target.aws;
    let arns = Arns {
        partition: aws.partition,
        account: &aws.account,
        path: &target.eks.iam.path,
        cluster_id: &aws.cluster_id,
    };
    let needs = arns.needs(needed(aws, changes).await);

    permissions::check(aws, principal, needs).await
}

async fn needed(aws: &Aws, changes: &ChangeSet) -> BTreeSet<&'static str> {
    let mut actions = changes.permissions();
    let has_key = |entry: &Entry| !entry.document["encryption_key"].is_null();
    if changes.new_ones::<Cluster>().any(has_key)
        || changes.planned::<Cluster>(Action::Update).any(|it| it.fields.touch("encryption_key"))
    {
        actions.extend(TO_ENCRYPT);
    }
    let mut addons = changes.entries.iter().filter(|it| it.is::<Addon>() && it.is_work());
    if addons.any(|it| it.document["identities"].is_object()) {
        actions.extend(Addon::FOR_IDENTITIES);
    }
    if changes.new_ones::<VpcEndpoint>().any(|it| it.document["is_gateway"] == false) {
        actions.insert(VpcEndpoint::FOR_PRIVATE_DNS);
    }
    if actions.contains(TO_MAKE_SERVICE_ROLES) {
        let roles = try_join_all(SERVICE_ROLES.map(|(_, name)| caller::role_arn(aws, name))).await;
        if roles.is_ok_and(|roles| roles.iter().all(Option::is_some)) {
            actions.remove(TO_MAKE_SERVICE_ROLES);
        }
    }
    actions
}
