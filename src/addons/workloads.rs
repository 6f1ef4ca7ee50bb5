//! The namespaces and service accounts of the user's own workloads, which are created or used.

use std::collections::BTreeSet;

use futures::future::join_all;
use kube::api::ListParams;
use serde_json::Value;

use super::parts::{App, BUILT_IN_NAMESPACES};
use super::{CloudAccess, Grant, IdentityRequest, Installer, Platform, ServiceAccount, addresses};
use crate::answers::{Answers, Workload};
use crate::engine::{Fault, InUse, Inventory, Owner};
use crate::providers::kubernetes::types::{CRON_JOB, DEPLOYMENT, POD};
use crate::providers::kubernetes::{AccountAnnotations, Kubernetes, Object, id_of, unmanaged_in};
use crate::providers::risks::WORKLOADS;

/// A workload identity whose cloud side is in the blueprint.
pub(super) struct Granted<'a> {
    group: String,
    workload: &'a Workload,
    grant: Grant,
}

impl Granted<'_> {
    /// The role's ARN, or the identity's client id.
    pub fn principal(&self) -> String {
        self.grant.principal.clone()
    }
}

pub(super) fn with_identities<'a>(
    answers: &'a Answers,
    platform: &mut dyn Platform<'a>,
) -> Vec<Granted<'a>> {
    let grant = |(key, workload): (&String, &'a Workload)| {
        let group = addresses::workload(key);
        let grant = platform.grant(&IdentityRequest {
            group: &group,
            name: &format!("app-{key}"),
            account: ServiceAccount {
                namespace: &workload.namespace,
                name: &workload.service_account,
            },
            access: CloudAccess::OfWorkload(workload),
            on_eks: workload.identity,
        });
        Granted { group, workload, grant }
    };
    answers.workload_identities.iter().map(grant).collect()
}

pub(super) fn install(installer: &mut Installer<'_>, all: Vec<Granted<'_>>) {
    for Granted { group, workload, grant } in all {
        let (namespace, id) =
            (installer.users_namespace(&workload.namespace), account_id(workload));
        let (planned, annotations) = (installer.planned(&id), grant.account_annotations);
        // Kubernetes creates the account `default` in every namespace.
        let is_others = workload.service_account == "default" || installer.unmanaged.contains(&id);
        if planned.is_none() && !is_others {
            let app = App { name: &workload.service_account, namespace: &workload.namespace };
            let account = app.service_account(annotations).object;
            installer.object(&format!("{group}.service-account"), account).after(&namespace);
        } else if !annotations.is_empty() {
            let address = format!("{group}.annotations");
            let spec = AccountAnnotations { account: id, annotations, address: address.clone() };
            installer.add(&address, spec).after(&namespace).after(&planned);
        }
    }
}

fn account_id(workload: &Workload) -> String {
    format!("ServiceAccount/{}/{}", workload.namespace, workload.service_account)
}

/// The ids of the namespaces and service accounts that the answers name for workloads and groups.
fn wanted(answers: &Answers) -> BTreeSet<String> {
    let namespaces =
        answers.users_namespaces().filter(|it| !BUILT_IN_NAMESPACES.contains(&it.as_str()));
    namespaces
        .map(|it| format!("Namespace/{it}"))
        .chain(answers.workload_identities.values().map(account_id))
        .collect()
}

/// Those that someone else created. One that cannot be read is checked again before its write.
pub(super) async fn find_unmanaged(
    answers: &Answers,
    cluster: Option<&Kubernetes>,
) -> BTreeSet<String> {
    let if_unmanaged = |id: String| async move {
        let (cluster, object) = (cluster?, cluster?.read(&id).await.ok()??);
        (cluster.owner_of(&object) == Owner::Other).then_some(id)
    };
    join_all(Vec::from_iter(wanted(answers).into_iter().map(if_unmanaged)))
        .await
        .into_iter()
        .flatten()
        .collect()
}

/// Those that have left the answers, and that others' objects are in or run as. No flag deletes them.
pub async fn in_use(answers: &Answers, inventory: &Inventory, cluster: &Kubernetes) -> InUse {
    let (wanted, mut in_use) = (wanted(answers), InUse::new());
    for object in inventory.all::<Object>() {
        let is_users = |group: &str| [WORKLOADS, addresses::NAMESPACES].contains(&group);
        let Some(address) =
            object.address().filter(|it| is_users(it.group()) && !wanted.contains(&object.id))
        else {
            continue;
        };
        let reason = use_of(cluster, object.spec.manifest()).await;
        let reason =
            reason.unwrap_or_else(|fault| Some(format!("what uses it could not be read: {fault}")));
        in_use.extend(reason.map(|reason| (address.clone(), reason)));
    }
    in_use
}

async fn use_of(cluster: &Kubernetes, object: &Value) -> Result<Option<String>, Fault> {
    let name = object["metadata"]["name"].as_str().unwrap_or_default();
    let Some(namespace) = object["metadata"]["namespace"].as_str() else {
        return Ok(unmanaged_in(cluster, name).await?.map(|others| format!("holds {others}")));
    };
    // The last two may have no pod at the moment.
    let all =
        cluster.list(&[POD, DEPLOYMENT, CRON_JOB], Some(namespace), &ListParams::default()).await?;
    let runs_as_it = |user: &&Value| {
        let specs = ["/spec", "/spec/template/spec", "/spec/jobTemplate/spec/template/spec"];
        specs.iter().filter_map(|it| user.pointer(it)).any(|it| it["serviceAccountName"] == name)
    };
    Ok(all.iter().rfind(runs_as_it).map(|user| format!("{} runs as it", id_of(user))))
}
