//! What front ends can read about a cluster without taking its lock.

use serde_json::Value;

use super::record::Record;
use super::session::{Compared, Session, no_cluster, with_shared_reads};
use super::{RunOptions, StatusChecks, status};
use crate::answers::{Answers, Portable};
use crate::engine::{Fault, Finding, Output, Plan, Purpose};
use crate::targets::{Plugin, SharedKubeconfig};

/// The result of `keelup status`: drift from the answers, status checks and outputs.
pub struct Inspection {
    pub plan: Plan,
    pub exists: bool,
    pub chain: StatusChecks,
    pub outputs: Vec<Output>,
}

/// The plan with its preflight.
pub async fn preview(
    answers: &Answers,
    given: &Portable,
    request: &RunOptions,
) -> Result<Plan, Fault> {
    let mut session = Session::open(answers).await?;
    let record = Record::read(&session).await?;
    let mut plan = with_shared_reads(session.plan_apply(request)).await?.plan;
    record.plan_apply(&mut plan, &session, given, request).await;
    plan.add_findings(record.holder().map(|holder| {
        let message = format!("the cluster is locked by {holder}");
        Finding::warning(message, "plan again when that run has ended, since it may change this")
    }));
    Ok(plan)
}

pub async fn inspect(answers: &Answers) -> Result<Inspection, Fault> {
    let mut session = Session::open(answers).await?;
    let Compared { mut changes, inventory, .. } =
        with_shared_reads(session.compare(&RunOptions::default())).await?;
    let resources = inventory.outputs();
    let exists = !resources.is_empty();
    let chain = match exists {
        true => status::check(answers, &changes.entries, &session.connections).await,
        false => StatusChecks::default(),
    };
    let mut outputs = session.target.outputs(&resources);
    outputs.splice(0..0, session.saved_kubeconfig());
    Ok(Inspection {
        plan: session.plan(Purpose::Apply, &mut changes, Vec::new()),
        exists,
        chain,
        outputs,
    })
}

pub async fn kubeconfig(answers: &Answers) -> Result<Value, Fault> {
    Session::open(answers).await?.target.kubeconfig().await?.ok_or_else(|| no_cluster(answers))
}

pub async fn shared_kubeconfig(
    answers: &Answers,
    is_oidc: bool,
    plugin: Plugin,
) -> Result<SharedKubeconfig, Fault> {
    let endpoint = Session::open(answers).await?.target.public_endpoint().await?;
    endpoint.ok_or_else(|| no_cluster(answers))?.kubeconfig(answers, is_oidc, plugin).await
}
