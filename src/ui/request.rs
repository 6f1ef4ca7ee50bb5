//! The run that the wizard is asked to preview, in the full screen or line by line.

use crate::addons::addresses::CLUSTER;
use crate::answers::{Answers, Document, KeyPath, Portable, Problems};
use crate::engine::{ClusterLocation, Decisions, Fault, Plan, Purpose};
use crate::form::{AnswersSource, Draft};
use crate::run::{self, Cluster, NotStarted, Prepared, RunOptions, UpgradeStep};

/// What a run is for. A cluster is as it was when the user chose it.
#[derive(Debug, Clone, Default)]
pub enum Goal {
    /// Apply answers from a file, a preset or a blank sheet.
    #[default]
    Apply,
    /// Create a cluster from the answers of another.
    Copy,
    Edit(Box<Cluster>),
    Upgrade(Box<Cluster>, UpgradeStep),
    Destroy(Box<Cluster>),
}

impl Goal {
    pub fn cluster(&self) -> Option<&Cluster> {
        match self {
            Self::Apply | Self::Copy => None,
            Self::Edit(cluster) | Self::Upgrade(cluster, _) | Self::Destroy(cluster) => {
                Some(cluster)
            }
        }
    }

    /// The file that holds the answers of `draft`, or else the cluster's record.
    pub fn source(&self, draft: Option<&Draft>) -> Option<AnswersSource> {
        let file = draft.and_then(Draft::saved_to).map(|file| AnswersSource::File(file.to_owned()));
        file.or_else(|| self.cluster().map(record_of))
    }

    pub fn purpose(&self) -> Purpose {
        if let Self::Destroy(_) = self { Purpose::Destroy } else { Purpose::Apply }
    }

    /// Whether its answers come from the questions.
    pub fn has_questions(&self) -> bool {
        matches!(self, Self::Apply | Self::Copy | Self::Edit(_))
    }

    /// Brings an edit up to date with the cluster as it is `now`, since applying the draft would
    /// otherwise undo another run's changes. Returns what to tell the user.
    pub fn catch_up(&mut self, draft: &mut Draft, now: Cluster) -> Option<String> {
        let Self::Edit(then) = self else { return None };
        let base = then.answers();
        then.record = now.record;
        draft.catch_up(&base.ok()?, then.answers().ok()?);
        Some(format!(
            "Your answers now include the changes of another run: {}.",
            then.document()?.last_run
        ))
    }
}

#[derive(Debug, Clone)]
pub struct RunRequest {
    pub goal: Goal,
    pub answers: Answers,
    given: Portable,
    pub decisions: Decisions,
}

/// What checking a request against the account leads to.
pub enum Verified {
    Ready(Box<Prepared>),
    /// Another run changed the answers that are being edited. This is the cluster now.
    Overtaken(Box<Cluster>),
}

impl RunRequest {
    pub fn new(goal: Goal, document: &Document) -> Result<Self, Problems> {
        let (answers, given) = (document.check()?.answers, document.portable());
        Ok(Self { goal, answers, given, decisions: Decisions::default() })
    }

    pub fn upgrade(cluster: &Cluster, step: UpgradeStep) -> Result<Self, Problems> {
        let mut document = cluster.answers()?;
        if let UpgradeStep::ControlPlane { version } = &step {
            let key = KeyPath::dotted("target").child(cluster.place.target).child("version");
            document.set(&key, version.as_str().into());
        }
        Self::new(Goal::Upgrade(cluster.clone().into(), step), &document)
    }

    pub fn destroy(cluster: &Cluster) -> Result<Self, Problems> {
        Self::new(Goal::Destroy(cluster.clone().into()), &cluster.answers()?)
    }

    /// A plan with nothing in it, to show until there is a better one.
    pub fn empty_plan(&self) -> Plan {
        let named =
            || ClusterLocation::offline(&self.answers.name, self.answers.target.kind().key(), "");
        let place = self.goal.cluster().map_or_else(named, |it| it.place.clone());
        let (entries, findings) = Default::default();
        Plan { purpose: self.goal.purpose(), place, entries, findings, record: None }
    }

    /// The plan for an empty account. None for a cluster that exists, which it would misdescribe.
    pub fn sketch(&self) -> Option<Plan> {
        self.goal.cluster().is_none().then(|| run::preview_offline(&self.answers))
    }

    /// A new cluster's answers go into a file before it is built. One that exists has its record.
    pub fn needs_file(&self) -> bool {
        let is_recorded = self.goal.cluster().is_some() && self.answers.record.enabled;
        self.goal.has_questions() && !is_recorded
    }

    /// Whether the user has to type the cluster's name to start the run.
    pub fn needs_name(&self) -> bool {
        self.goal.purpose() == Purpose::Destroy || !self.decisions.granted().is_empty()
    }

    pub async fn verify(&self) -> Result<Verified, Fault> {
        let mut options = RunOptions { consent: self.decisions.consent(), ..RunOptions::default() };
        if let Goal::Upgrade(_, step) = &self.goal {
            options.upgrade = step.scope();
        }
        let preparing =
            run::prepare(self.goal.purpose(), &self.answers, self.given.clone(), &options);
        let prepared = Box::pin(preparing).await.map_err(|reason| match reason {
            NotStarted::Locked(fault) => fault.advise("check again when that run has ended"),
            other => other.into(),
        })?;
        let (now, refuse) =
            (prepared.cluster(), |why: String, fix| Err(Fault::permanent(why).advise(fix)));
        let name = now.place.full_name();
        match &self.goal {
            Goal::Copy if exists(prepared.plan()) => {
                refuse(format!("{name} already exists"), "give the copy another name")
            }
            Goal::Edit(then) if then.place.full_name() != name => refuse(
                format!("{} cannot become {name}", then.place.full_name()),
                "restore its name, target and region, or copy it from its page",
            ),
            Goal::Edit(then) | Goal::Upgrade(then, _) if !then.has_same_record(&now) => {
                let can_catch_up =
                    now.document().is_some() && now.answers().is_ok() && !now.was_destroyed();
                match self.goal {
                    Goal::Edit(_) if can_catch_up => Ok(Verified::Overtaken(now.into())),
                    _ => refuse(
                        format!("another run has changed or destroyed {name} since it was opened"),
                        "go back, and open it again",
                    ),
                }
            }
            _ => Ok(Verified::Ready(prepared.into())),
        }
    }
}

pub fn record_of(cluster: &Cluster) -> AnswersSource {
    AnswersSource::Record(cluster.place.full_name())
}

fn exists(plan: &Plan) -> bool {
    plan.record.as_ref().is_some_and(|record| record.last_run.is_some())
        || plan.entries.iter().any(|entry| entry.address.as_str() == CLUSTER && entry.id.is_some())
}
