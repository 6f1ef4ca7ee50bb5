//! The checks that run concurrently before the first write. One that cannot run gives a warning.

mod disruption;
mod machines;
mod organization;
mod rights;
mod roles;
mod secrets;
mod subnets;

use std::collections::BTreeMap;

use futures::future::join_all;

use super::facts::Facts;
use super::permissions::needs;
use super::{RosaTarget, key, names};
use crate::engine::{Action, ChangeSet, Entry, Finding, Inventory};
use crate::providers::aws::leftovers::Volume;
use crate::providers::aws::{Partition, kms};
use crate::providers::kubernetes::ApiServer;
use crate::providers::ocm::Cluster;
use crate::targets::aws::preflight::permissions;
use crate::targets::aws::preflight::references::{kms_key, policy, workload_policies};
use crate::targets::client::kept_cluster;
use crate::targets::{Check, endpoint};

/// The inputs of an apply's checks.
#[derive(Clone, Copy)]
struct PreflightContext<'a> {
    target: &'a RosaTarget,
    facts: &'a Facts,
    changes: &'a ChangeSet,
    inventory: &'a Inventory,
}

pub(super) async fn before_apply(
    target: &RosaTarget,
    facts: &Facts,
    changes: &ChangeSet,
    inventory: &Inventory,
    skipped: &[Check],
) -> Vec<Finding> {
    let context = PreflightContext { target, facts, changes, inventory };
    // These checks run even when there are no changes.
    let always = [secrets::check(context), disruption::check(context), notes(context)].concat();
    // An apply can delete too, so it has the checks of a destroy as well.
    let deleting = before_destroy(target, changes, inventory, skipped);
    if !changes.entries.iter().any(Entry::is_work) {
        return [always, deleting.await].concat();
    }
    let (deleting, organization, roles, subnets, machines, references, of_workloads, drains) = tokio::join!(
        deleting,
        organization::check(context),
        roles::check(context),
        subnets::check(context),
        machines::check(context, !skipped.contains(&Check::Quotas)),
        references(context),
        workload_policies(&target.aws, &target.answers),
        disruption::blocked_drains(context),
    );
    let volumes = volumes_that_cannot_stay(context.changes);
    [
        always,
        deleting,
        organization,
        roles,
        subnets,
        machines,
        references,
        of_workloads,
        drains,
        volumes,
    ]
    .concat()
}

pub(super) async fn before_destroy(
    target: &RosaTarget,
    changes: &ChangeSet,
    inventory: &Inventory,
    skipped: &[Check],
) -> Vec<Finding> {
    let kept =
        kept_cluster::<Cluster>(changes, "take snapshots of what you need, and pass --delete-data");
    if !changes.entries.iter().any(Entry::is_work) {
        return kept;
    }
    let needs = needs(&target.answers, &target.rosa, &target.aws.account, changes.permissions());
    let (in_aws, in_ocm) = tokio::join!(
        Check::Permissions.unless_among(skipped, permissions::check(&target.aws, None, needs)),
        Check::Permissions.unless_among(skipped, rights::check(target, changes, inventory)),
    );
    let replacement = Vec::from_iter(unawaited_replacement(target, changes));
    [kept, volumes_that_cannot_stay(changes), in_aws, in_ocm, replacement].concat()
}

/// Consent can be given for the cluster and not for a volume, but ROSA deletes both.
fn volumes_that_cannot_stay(changes: &ChangeSet) -> Vec<Finding> {
    let mut going =
        [Action::Delete, Action::Replace].into_iter().flat_map(|it| changes.planned::<Cluster>(it));
    let takes_volumes = going.any(|cluster| changes.may_lose_data(cluster));
    let kept =
        changes.planned::<Volume>(Action::Keep).filter(|it| takes_volumes && !it.holds.is_empty());
    let refusal = |volume: &Entry| {
        let id = volume.id.as_deref().unwrap_or_default();
        let message =
            format!("the volume {id} cannot stay, since ROSA deletes it with the cluster");
        Finding::error(message, "take a snapshot of it, and pass --delete-data").about_usage()
    };
    kept.map(refusal).collect()
}

async fn references(context: PreflightContext<'_>) -> Vec<Finding> {
    let (aws, rosa) = (&*context.target.aws, &context.target.rosa);
    let for_dns =
        context.target.answers.cloud_dns_controller().and_then(|it| it.policy_arn.as_ref());
    let boundary = rosa.iam.permissions_boundary.as_ref();
    let mut policies = Vec::new();
    policies.extend(boundary.map(|arn| policy(aws, arn, "target.rosa.iam.permissions_boundary")));
    policies.extend(
        rosa.iam
            .worker_policies
            .iter()
            .map(|arn| policy(aws, arn, "target.rosa.iam.worker_policies")),
    );
    policies.extend(for_dns.map(|arn| policy(aws, arn, "dns.external_dns.policy_arn")));
    let (policies, for_disks, for_etcd) = tokio::join!(
        join_all(policies),
        existing_key(context, rosa.encryption.key_arn.as_deref(), "encryption.key_arn"),
        existing_key(context, rosa.encryption.etcd_key_arn.as_deref(), "encryption.etcd_key_arn"),
    );
    policies.into_iter().chain([for_disks, for_etcd]).flatten().collect()
}

/// The AWS managed policies for ROSA apply only to a key that is tagged for them.
async fn existing_key(
    context: PreflightContext<'_>,
    arn: Option<&str>,
    option: &str,
) -> Option<Finding> {
    let (aws, option) = (&*context.target.aws, key(option));
    let why_unusable = kms_key(aws, arn, &option).await;
    if why_unusable.is_some() || !context.changes.makes::<Cluster>() {
        return why_unusable;
    }
    match kms::has_tag(aws, arn?, ("red-hat", "true")).await {
        Ok(true) => None,
        Ok(false) => {
            let message = "names a key that ROSA's roles may not use";
            Some(Finding::error(message, "tag it red-hat=true").about(option))
        }
        Err(fault) => Some(Finding::unchecked("the KMS key's tags", &fault)),
    }
}

/// What the user would not expect from the preview alone.
fn notes(context: PreflightContext<'_>) -> Vec<Finding> {
    let PreflightContext { target, facts, inventory, .. } = context;
    let (answers, rosa, mut notes) = (&target.answers, &target.rosa, Vec::new());
    if facts.leaves_install_running {
        let message = "is off, so this run skips pools, sign-in, in-cluster resources and deletion protection";
        notes.push(
            Finding::warning(message, "apply again once the cluster is ready")
                .about(key("wait.cluster")),
        );
    }
    if rosa.endpoint.is_private() && context.changes.waits_for::<ApiServer>() {
        notes.push(endpoint::private_api(&key("endpoint.access"), "is private"));
    }
    let base = rosa
        .domain
        .base
        .as_ref()
        .filter(|_| !rosa.domain.reserve && context.changes.makes::<Cluster>());
    if let Some((prefix, base)) = names::domain_prefix(answers, rosa).zip(base) {
        let notices = names::callback_notices(answers, rosa, &format!("{prefix}.{base}"));
        notes.extend(
            notices
                .into_iter()
                .map(|it| Finding::warning(it, "you can enter it in the provider's settings now")),
        );
    }
    if let Some(cluster) =
        inventory.at::<Cluster>(Cluster::ADDRESS).filter(|_| !context.changes.makes::<Cluster>())
    {
        let tags = &cluster.spec.0.get("aws")["tags"];
        let stale: BTreeMap<_, _> =
            answers.tags.iter().filter(|(key, value)| tags[key] != **value).collect();
        if !stale.is_empty() {
            let keys: Vec<&str> = stale.into_keys().map(String::as_str).collect();
            let message = format!(
                "has {}, which the cluster's own nodes will not get: ROSA sets their tags only at creation",
                keys.join(", ")
            );
            notes.push(
                Finding::warning(message, "no action needed: a new pool can have its own tags")
                    .about("tags"),
            );
        }
    }
    if target.aws.partition != Partition::of_region(&rosa.region) {
        let message =
            format!("is not in the partition of your credentials, {}", target.aws.partition.name);
        notes.push(
            Finding::error(message, "switch credentials, or correct the region")
                .about(key("region")),
        );
    }
    notes
}

fn unawaited_replacement(target: &RosaTarget, changes: &ChangeSet) -> Option<Finding> {
    let is_replaced = changes.planned::<Cluster>(Action::Replace).next().is_some();
    (is_replaced && !target.rosa.wait.destroy).then(|| {
        let finding = Finding::error(
            "is off, but a replacement has to wait for the uninstall",
            "set it to true",
        );
        finding.about(key("wait.destroy"))
    })
}
