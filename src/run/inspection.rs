//! What front ends can read about a cluster without taking its lock.

use serde_json::Value;

use super::record::Record;
use super::session::{Compared, Session, no_cluster, with_shared_reads};
use super::{RunOptions, StatusChecks, status};
use crate::answers::{Answers, Portable};
use crate::engine::{Action, Entry, Fault, Finding, Output, Plan, Purpose};
use crate::targets::{Component, Plugin, SharedKubeconfig};

/// The result of `keelup status`: drift from the answers, status checks and outputs.
#[derive(Debug, Clone)]
pub struct Inspection {
    pub plan: Plan,
    pub exists: bool,
    pub chain: StatusChecks,
    pub outputs: Vec<Output>,
}

/// How one resource compares with the answers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ResourceState {
    Ready,
    Differs,
    Unready,
    Missing,
    Unwanted,
    Unknown,
}

impl ResourceState {
    pub fn of(entry: &Entry) -> Self {
        match entry.action {
            _ if entry.unread => Self::Unknown,
            Action::Create => Self::Missing,
            Action::Delete | Action::Keep => Self::Unwanted,
            // On these a note says what is wrong with the resource itself.
            Action::Wait | Action::Update | Action::Replace if entry.note.is_some() => {
                Self::Unready
            }
            Action::Update | Action::Replace => Self::Differs,
            Action::Wait | Action::Unchanged => Self::Ready,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Ready => "ready",
            Self::Differs => "differs",
            Self::Unready => "unready",
            Self::Missing => "missing",
            Self::Unwanted => "unwanted",
            Self::Unknown => "unknown",
        }
    }
}

impl Inspection {
    /// None if some resources could not be read and all the others are healthy. A secret that the
    /// caller may not read does not count.
    pub fn health(&self) -> Option<bool> {
        use ResourceState::{Missing, Unknown, Unready};
        let counts = |entry: &&Entry| !(entry.unread && entry.withheld);
        let states = || self.plan.entries.iter().filter(counts).map(ResourceState::of);
        match states().any(|state| matches!(state, Missing | Unready)) {
            true => Some(false),
            false => states().all(|state| state != Unknown).then_some(true),
        }
    }

    /// The resources that are not as the answers describe them.
    pub fn drift(&self) -> impl Iterator<Item = &Entry> {
        let differs = |entry: &&Entry| ResourceState::of(entry) != ResourceState::Ready;
        self.plan.entries.iter().filter(|_| self.exists).filter(differs)
    }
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
    let compared = with_shared_reads(session.compare(&RunOptions::default())).await?;
    Ok(session.inspect(compared).await)
}

/// What `status`, `upgrade` and `output` report, from one reading of the cluster.
#[derive(Debug, Clone)]
pub struct Overview {
    pub inspection: Inspection,
    pub components: Result<Vec<Component>, Fault>,
    /// Each output's key and value.
    pub values: Vec<(String, String)>,
}

pub async fn overview(answers: &Answers) -> Result<Overview, Fault> {
    let mut session = Session::open(answers).await?;
    let (compared, components, outputs) = with_shared_reads(async {
        let compared = session.compare(&RunOptions::default()).await?;
        let (components, outputs) =
            tokio::join!(session.components(&compared), session.read_outputs(None));
        Ok::<_, Fault>((compared, components, outputs))
    })
    .await?;
    // Whatever keeps the outputs from being read shows in the inspection.
    let values = outputs.into_iter().flat_map(|map| map.values);
    let values = values.map(|(key, value)| (key, value.joined(" "))).collect();
    Ok(Overview { inspection: session.inspect(compared).await, components, values })
}

impl Session {
    async fn inspect(&self, Compared { mut changes, inventory, .. }: Compared) -> Inspection {
        let resources = inventory.outputs();
        let exists = !resources.is_empty();
        let chain = match exists {
            true => status::check(&self.answers, &changes.entries, &self.connections).await,
            false => StatusChecks::default(),
        };
        let mut outputs = self.target.outputs(&resources);
        outputs.splice(0..0, self.saved_kubeconfig());
        let plan = self.plan(Purpose::Apply, &mut changes, Vec::new());
        Inspection { plan, exists, chain, outputs }
    }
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
