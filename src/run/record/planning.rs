//! What a run will do to the record, and what stands in its way.

use super::{Contents, Record};
use crate::answers::{Answers, Portable};
use crate::engine::{Action, AnswerChange, Fault, FaultClass, Finding, Plan, RecordPlan};
use crate::run::RunOptions;
use crate::run::session::Session;
use crate::targets::{self, Check};

const SWITCH: &str = "record.enabled";
pub(super) const IF_FORBIDDEN: &str = "grant the permissions that `keelup permissions` prints. If policy \
    forbids the record, set record.enabled to false, and let only one machine run at a time";

pub(in crate::run) fn offline(answers: &Answers) -> Option<RecordPlan> {
    answers.record.enabled.then(|| RecordPlan {
        action: Action::Create,
        store: targets::record::store_type(answers).to_owned(),
        last_run: None,
        lock: None,
        answer_changes: Vec::new(),
        is_held: false,
    })
}

impl Record {
    fn plan(&self, action: Action, answer_changes: Vec<AnswerChange>) -> RecordPlan {
        RecordPlan {
            action,
            store: self.store.name(),
            last_run: self.contents().readable().map(|it| it.last_run),
            lock: self.holder().cloned(),
            answer_changes,
            is_held: false,
        }
    }

    pub async fn plan_apply(
        &self,
        plan: &mut Plan,
        session: &Session,
        given: &Portable,
        request: &RunOptions,
    ) {
        let is_wanted = session.answers.record.enabled;
        let checks_rights = !request.skipped_checks.contains(&Check::Permissions);
        let mut findings = Vec::new();
        for key in &given.unfilled {
            let message =
                "holds a placeholder for a value that was not saved, since it may be a secret";
            let fix = "give the value again, in an answers file or with --set";
            findings.push(Finding::error(message, fix).about(key.to_string()));
        }
        let may_prune = request.consent.prune.covers(RecordPlan::KIND, &self.store.name());
        let action = match &self.seen {
            Err(_) | Ok(None) if !is_wanted => None,
            Err(fault) => {
                findings.push(unreadable(fault).about_caller());
                None
            }
            Ok(None) => Some(Action::Create),
            Ok(Some(_)) if !is_wanted && may_prune => Some(Action::Delete),
            Ok(Some(_)) => Some(Action::Update),
        };
        let (action, changes) = match (action, self.contents()) {
            (action, Contents::Readable(last)) => {
                let changes = given.changes_since(&last.answers);
                let is_settled =
                    changes.is_empty() && last.last_run.command == "apply" && !plan.has_work();
                let unless_settled =
                    |it| if it == Action::Update && is_settled { Action::Unchanged } else { it };
                (action.map(unless_settled), changes)
            }
            (action, Contents::Newer) => {
                let message = "a newer keelup last changed this cluster, and this one cannot read its answers";
                findings.push(Finding::error(message, "upgrade keelup"));
                (action, Vec::new())
            }
            (action, Contents::Damaged) => {
                let message =
                    "the cluster's record is damaged, so the last applied answers are unknown";
                findings.push(Finding::warning(message, "the next apply saves it again"));
                (action, Vec::new())
            }
            (action, Contents::Missing) => (action, Vec::new()),
        };
        if action == Some(Action::Create) && checks_rights {
            findings.extend(creation_findings(session).await);
        }
        let is_held = !is_wanted && action.is_some_and(|it| it != Action::Delete);
        if is_held {
            let message = "is false, but the cluster has a record, which this run still uses";
            findings.push(Finding::warning(message, "add --prune to delete it").about(SWITCH));
        }
        let change = |(key, old, new)| AnswerChange { key, old, new };
        let changes = changes.into_iter().map(change).collect();
        plan.record = action.map(|it| RecordPlan { is_held, ..self.plan(it, changes) });
        plan.add_findings(findings);
    }

    /// Nothing in the record stops a destroy, except another run's lock.
    pub fn plan_destroy(&self, plan: &mut Plan, answers: &Answers) {
        let keeps_something = plan.entries.iter().any(|entry| entry.action == Action::Keep);
        let action = match &self.seen {
            Err(fault) if answers.record.enabled => {
                // After an outage the record may well show another run's lock.
                let finding = if is_refusal(fault) { without_lock } else { unreadable };
                plan.add_findings([finding(fault)]);
                None
            }
            Err(_) => None,
            // It is created for the sake of its lock.
            Ok(None) if !answers.record.enabled || !plan.has_work() => None,
            Ok(_) if keeps_something => Some(Action::Keep),
            Ok(_) => Some(Action::Delete),
        };
        plan.record = action.map(|action| self.plan(action, Vec::new()));
    }
}

/// Whether the cloud said no, and will say so again.
pub(in crate::run) fn is_refusal(fault: &Fault) -> bool {
    fault.class == FaultClass::Denied
        || (fault.class == FaultClass::Permanent && fault.reply.is_some())
}

fn unreadable(fault: &Fault) -> Finding {
    let fix = if fault.class == FaultClass::Denied { IF_FORBIDDEN } else { fault.remedy() };
    Finding::error(format!("the cluster's record cannot be read: {fault}"), fix)
}

pub(in crate::run) fn without_lock(fault: &Fault) -> Finding {
    let message = format!("the cluster's record cannot be used, so this run has no lock: {fault}");
    Finding::warning(message, "make sure that nobody else is changing the cluster")
}

async fn creation_findings(session: &Session) -> Vec<Finding> {
    let findings = targets::record::preflight(&session.answers, &session.connections).await;
    let refusal = |mut finding: Finding| {
        finding.message = format!("the cluster's record cannot be created: {}", finding.message);
        if !finding.fix.contains(SWITCH) {
            IF_FORBIDDEN.clone_into(&mut finding.fix);
        }
        finding
    };
    // The main preflight already says if permissions cannot be checked.
    findings.into_iter().flatten().filter(Finding::is_error).map(refusal).collect()
}
