//! Checks that the cluster can be created or updated as the answers say, and then reached.

use super::PreflightContext;
use crate::answers::NetworkPlugin;
use crate::engine::{Action, Entry, FieldChange, Finding, Health};
use crate::providers::azure::types::{Cluster, Group};
use crate::providers::azure::{Arm, CLUSTER_ADDRESS, ResourceType, discovery, text};
use crate::providers::kubernetes::ApiServer;
use crate::targets::aks::names::pool_address;
use crate::targets::endpoint;

pub(super) async fn check(context: PreflightContext<'_>) -> Vec<Finding> {
    let (region, node_group, reachability) =
        tokio::join!(region(context), node_group(context), reachability(context));
    let without_calls = [power, failed_start, route_table, admission].map(|check| check(context));
    [region, node_group, reachability].into_iter().chain(without_calls).flatten().collect()
}

/// A stopped cluster shows as provisioned, but rejects everything except start and delete.
fn power(context: PreflightContext<'_>) -> Option<Finding> {
    let cluster = context.inventory.at::<Arm<Cluster>>(CLUSTER_ADDRESS)?;
    let is_stopped = text(&cluster.spec.body(), "/properties/powerState/code") == "Stopped";
    (is_stopped && !context.is_new(CLUSTER_ADDRESS))
        .then(|| Finding::error("the cluster is stopped", "start it with `az aks start`"))
}

/// A failed cluster is resubmitted as Azure has it, including the pool that failed.
fn failed_start(context: PreflightContext<'_>) -> Option<Finding> {
    let cluster = context.inventory.at::<Arm<Cluster>>(CLUSTER_ADDRESS)?;
    let pool = context.change(&pool_address(&context.target.aks.system_pool.name))?;
    let is_stuck = matches!(cluster.health, Health::Unready(_))
        && pool.action != Action::Update
        && !context.is_new(CLUSTER_ADDRESS);
    is_stuck.then(|| {
        let fix = "if it never started, pass --replace cluster; otherwise apply the previous answers first";
        Finding::error("the cluster's last operation failed, so it cannot accept a new system pool", fix).about_usage()
    })
}

fn route_table(context: PreflightContext<'_>) -> Option<Finding> {
    let is_swapped = context.change("network.subnet.nodes")?.fields.touch("properties.routeTable");
    let is_kubenet = context.target.aks.network.plugin == NetworkPlugin::Kubenet;
    (is_swapped && is_kubenet && !context.is_new(CLUSTER_ADDRESS)).then(|| {
        let message = "would replace the route table that holds kubenet's pod routes";
        Finding::error(message, "undo the change, or create a new cluster")
            .about("target.aks.network.egress")
    })
}

async fn region(context: PreflightContext<'_>) -> Option<Finding> {
    let target = context.target;
    context.changes.entries.iter().find(|it| it.action == Action::Create)?;
    let known = match discovery::locations(&target.azure).await {
        Ok(known) => known,
        Err(fault) => return Some(Finding::unchecked("the region", &fault)),
    };
    let replicas =
        target.aks.registry.iter().flat_map(|it| &it.replicas).map(|it| (it, "registry.replicas"));
    let (unknown, option) = [(&target.aks.location, "location")]
        .into_iter()
        .chain(replicas)
        .find(|(it, _)| !known.contains(it))?;
    let nearest = known.iter().min_by_key(|it| strsim::levenshtein(it, unknown))?;
    let finding = Finding::error(
        format!("{unknown} is not a region of this subscription"),
        format!("did you mean {nearest}?"),
    );
    Some(finding.about(format!("target.aks.{option}")))
}

/// AKS must create the node resource group itself.
async fn node_group(context: PreflightContext<'_>) -> Option<Finding> {
    let target = context.target;
    context
        .change(CLUSTER_ADDRESS)
        .filter(|it| it.action == Action::Create && it.note.is_none())?;
    let id = target.names().node_group();
    let group = target.azure.get(&id, Group::API.version).await.ok()??;
    let message = format!(
        "the resource group `{}` exists, and AKS needs that name for the node resource group",
        text(&group, "/name")
    );
    Some(Finding::error(
        message,
        "choose another cluster name, or delete the group if it is unused",
    ))
}

async fn reachability(context: PreflightContext<'_>) -> Option<Finding> {
    let (target, endpoint) = (context.target, &context.target.aks.endpoint);
    let is_entered = context.changes.waits::<ApiServer>(Action::Unchanged).next().is_some();
    let is_move = |it: &FieldChange| {
        it.is_within("properties.apiServerAccessProfile") && !it.field.ends_with("RunCommand")
    };
    let moves = |it: &Entry| it.fields.0.iter().any(is_move);
    let may_lock_out = is_entered && context.change(CLUSTER_ADDRESS).is_some_and(moves);
    if !may_lock_out && !context.changes.waits_for::<ApiServer>() {
        return None;
    }
    if endpoint.private {
        return Some(endpoint::private_api("target.aks.endpoint.private", "is on"));
    }
    endpoint::check_allowed(
        "target.aks.endpoint.allowed_cidrs",
        &endpoint.allowed_cidrs,
        target.azure.has_custom_endpoint,
    )
    .await
}

fn admission(context: PreflightContext<'_>) -> Option<Finding> {
    let (name, entra) = context.target.answers.identity.entra()?;
    let change = context.change(CLUSTER_ADDRESS)?;
    let turns_off =
        change.action != Action::Update || change.fields.touch("properties.disableLocalAccounts");
    (turns_off && !entra.local_accounts && !entra.azure_rbac).then(|| {
        let message =
            "is off, so keelup can access the cluster only if you are in one of the admin groups";
        Finding::warning(
            message,
            "check that you are in one of admin_groups, or set azure_rbac to true",
        )
        .about(format!("identity.providers.{name}.entra.local_accounts"))
    })
}
