//! Answers from the command line, kept together with where each came from.

use serde_json::{Value, json};

use super::print;
use super::stop::{FAILED, Stop, WRONG_INPUT};
use crate::answers::{Answers, Checked, Document, KeyPath, Problem, Problems};
use crate::engine::{Action, Cause, Finding, Plan, Purpose};
use crate::targets::cost::{self, Estimate};
use crate::ui::text;
use crate::{run, targets};

pub struct Loaded {
    pub answers: Answers,
    pub document: Document,
}

/// Adds the one offline check that requires a blueprint: whether each patch matches an object.
pub fn check(document: &Document) -> Result<Checked, Problems> {
    let checked = document.check()?;
    // Most commands can do without the manifests' files, which may be on another machine.
    if checked.answers.patches.is_empty() || !run::manifest_problems(&checked.answers).is_empty() {
        return Ok(checked);
    }
    let problems = located(document, run::preview_offline(&checked.answers).findings);
    if problems.is_empty() { Ok(checked) } else { Err(Problems(problems)) }
}

/// The errors among `findings`, each with its file and line.
pub fn located(document: &Document, findings: Vec<Finding>) -> Vec<Problem> {
    let problem = |it: Finding| {
        let key = if let Cause::Answer { key } = &it.cause { KeyPath::parse(key) } else { None };
        Problem::new(key.unwrap_or_else(|| KeyPath::dotted("patches")), it.message, it.fix)
    };
    document.locate(findings.into_iter().filter(Finding::is_error).map(problem).collect())
}

impl Loaded {
    /// Checks the answers, and prints any warnings.
    pub fn of(document: Document) -> Result<Self, Stop> {
        let Checked { answers, warnings } = check(&document)?;
        for warning in warnings {
            print::note(&format!("warning: {warning}"));
        }
        Ok(Self { answers, document })
    }

    /// None for a destroy, and for an existing cluster.
    fn estimate(&self, plan: &Plan) -> Option<Estimate> {
        cost::estimate(&self.answers).filter(|_| plan.purpose == Purpose::Apply)
    }

    pub fn answer_warnings(&self, plan: &Plan) -> Vec<Finding> {
        match plan.purpose {
            Purpose::Apply => targets::answer_warnings(&self.answers, &plan.findings),
            Purpose::Destroy => Vec::new(),
        }
    }

    pub fn plan_text(&self, plan: &Plan, documents: bool, lists_risks: bool) -> String {
        let cost =
            cost::after(plan, &self.answers).and_then(|it| text::estimate_after(plan.purpose, &it));
        let cost = cost.map(|cost| format!("\n\n{cost}"));
        let risks = Some(text::risks(plan)).filter(|it| lists_risks && !it.is_empty());
        let risks = risks.map(|risks| format!("\n\n{risks}"));
        text::plan(plan, documents) + &cost.unwrap_or_default() + &risks.unwrap_or_default()
    }

    pub fn plan_markdown(&self, plan: &Plan, documents: bool) -> String {
        text::markdown(plan, &self.answer_warnings(plan), self.estimate(plan).as_ref(), documents)
    }

    pub fn plan_document(&self, plan: &Plan) -> Value {
        let with = |wanted: Action| {
            plan.entries.iter().filter(move |entry| entry.action == wanted && !entry.unread)
        };
        let addresses = |action| with(action).map(|entry| &entry.address).collect::<Vec<_>>();
        let mut document = json!(plan.place);
        document["verified"] = plan.is_verified().into();
        document["record"] = json!(plan.record);
        document["changes"] = json!(plan.changes().collect::<Vec<_>>());
        document["unknown"] = plan
            .unknown()
            .map(|entry| json!({ "address": entry.address, "kind": entry.kind }))
            .collect();
        document["waiting"] = json!(addresses(Action::Wait));
        document["kept"] = json!(with(Action::Keep).collect::<Vec<_>>());
        document["unchanged"] = json!(addresses(Action::Unchanged));
        document["findings"] = json!(plan.findings);
        document["cautions"] = json!(self.answer_warnings(plan));
        document["cost"] = json!(self.estimate(plan));
        document
    }

    /// Prints each finding, with the file and line of the answer that causes it.
    pub fn print_findings<'a>(&self, findings: impl IntoIterator<Item = &'a Finding>) {
        for finding in findings {
            tracing::warn!("{}", json!(finding));
            let Cause::Answer { key } = &finding.cause else {
                print::note(&text::finding(finding));
                continue;
            };
            let severity = if finding.is_error() { "error" } else { "warning" };
            let problem = Problem::new(KeyPath::dotted(key), &finding.message, &finding.fix);
            for problem in self.document.locate(vec![problem]) {
                print::note(&format!("{severity}: {problem}"));
            }
        }
    }
}

/// The exit code that these findings call for, if any of them is an error.
pub fn refusal<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Option<u8> {
    let errors = findings.into_iter().filter(|finding| finding.is_error());
    errors.map(|error| if error.cause == Cause::Account { FAILED } else { WRONG_INPUT }).max()
}
