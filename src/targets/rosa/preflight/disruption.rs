//! Checks for changes that the running nodes would block.

use super::PreflightContext;
use crate::engine::{Action, Entry, Finding, Health};
use crate::providers::ocm::{Cluster, KubeletConfigs, NodePools, Part, drain};
use crate::targets::rosa::key;

pub(super) fn check(context: PreflightContext<'_>) -> Vec<Finding> {
    let configs = context.changes.planned::<Part<KubeletConfigs>>(Action::Update);
    configs.filter_map(|it| config_in_use(context, it)).collect()
}

pub(super) async fn blocked_drains(
    PreflightContext { target, changes, .. }: PreflightContext<'_>,
) -> Vec<Finding> {
    let going = [Action::Replace, Action::Delete].map(|it| changes.planned::<Part<NodePools>>(it));
    let mut findings = Vec::new();
    let pools =
        going.into_iter().flatten().filter(|it| it.is_work() && !changes.makes::<Cluster>());
    for pool in Vec::from_iter(pools.filter_map(|it| it.id.as_deref())) {
        let obstacle = drain::obstacle(&target.rosa_client, &target.kubernetes, pool).await;
        findings.extend(
            obstacle
                .map(|it| Finding::warning(it, "add a replica, or relax the PodDisruptionBudget")),
        );
    }
    findings
}

fn config_in_use(context: PreflightContext<'_>, config: &Entry) -> Option<Finding> {
    let name = config.id.as_deref().filter(|_| config.fields.touch("pod_pids_limit"))?;
    let pools = context.inventory.all::<Part<NodePools>>();
    let user = pools.iter().find(|pool| {
        pool.health != Health::Deleting && pool.spec.document.get("kubelet_configs")[0] == name
    })?;
    let finding = Finding::error(
        format!("cannot be changed while the pool {} uses it", user.id),
        "also rename it, and set the pool's kubelet_config to the new name",
    );
    Some(finding.about(key(&format!("kubelet_configs.{name}"))))
}
