//! The preview, the consents and the confirmation, one prompt after another.

use inquire::error::InquireResult;
use tokio::runtime::Handle;

use super::PlainWizard;
use super::prompts::{agrees, say, say_wrapped, type_in};
use crate::engine::{Fault, Plan, Purpose};
use crate::run::Prepared;
use crate::targets::{answer_warnings, cost};
use crate::ui::request::{RunRequest, Verified};
use crate::ui::text;

impl PlainWizard<'_> {
    /// Returns the run, if the user confirms it.
    pub(super) fn review(&mut self) -> InquireResult<Option<Box<Prepared>>> {
        while let Ok(request) = RunRequest::new(self.goal.clone(), self.draft.document()) {
            if request.needs_file() && !self.draft.is_saved() {
                self.save()?;
            }
            match review(request, &self.runtime)? {
                Some(Verified::Overtaken(now)) => {
                    self.goal.catch_up(&mut self.draft, *now).into_iter().for_each(say);
                }
                Some(Verified::Ready(prepared)) => {
                    // These answers are now in a file, or in the record.
                    self.drafts.keep(self.draft.copy().discarded());
                    return Ok(Some(prepared));
                }
                None => break,
            }
        }
        Ok(None)
    }
}

/// A run is returned only once it is confirmed.
pub(super) fn review(mut request: RunRequest, runtime: &Handle) -> InquireResult<Option<Verified>> {
    loop {
        say("Checking. This can take a moment.");
        let mut prepared = match runtime.block_on(request.verify()) {
            Ok(Verified::Ready(prepared)) => prepared,
            Ok(overtaken) => return Ok(Some(overtaken)),
            Err(fault) => {
                say(format!("Error: {fault}; {}.", fault.remedy()));
                return Ok(None);
            }
        };
        show(&request, prepared.plan());
        if ask_for_consents(&mut request, prepared.plan())? {
            continue;
        }
        let plan = prepared.plan();
        text::left_over(plan, &request.decisions).iter().for_each(|words| say_wrapped(words));
        if request.decisions.allow_run(plan) && confirm(&request, plan)? {
            // Now, so that the answers are not lost if another run has got in first.
            match runtime.block_on(prepared.lock()) {
                Ok(()) => return Ok(Some(Verified::Ready(prepared))),
                Err(reason) => say(format!("Error: {}.", Fault::from(reason))),
            }
        }
        say("Nothing was changed.");
        return Ok(None);
    }
}

fn show(request: &RunRequest, plan: &Plan) {
    let cost =
        cost::after(plan, &request.answers).and_then(|it| text::estimate_after(plan.purpose, &it));
    let parts = [text::plan(plan, false), cost.unwrap_or_default(), text::risks(plan)];
    parts.iter().filter(|part| !part.is_empty()).for_each(|part| say(format!("{part}\n")));
    let mut findings = plan.findings.clone();
    if plan.purpose == Purpose::Apply {
        findings.extend(answer_warnings(&request.answers, &plan.findings));
    }
    for finding in &mut findings {
        request.decisions.reword(finding, plan);
        say(text::finding(finding));
    }
}

/// Returns whether a consent has released something, so that there has to be a new plan.
fn ask_for_consents(request: &mut RunRequest, plan: &Plan) -> InquireResult<bool> {
    let (open, mut is_plan_outdated) = (request.decisions.open(plan), false);
    for (index, asked) in open.iter().enumerate() {
        let (question, details) = text::consent_question(asked);
        say(format!("\nConsent {} of {}: {}", index + 1, open.len(), asked.address));
        details.iter().for_each(|(_, words)| say_wrapped(words));
        let is_granted = agrees(&question)?;
        is_plan_outdated |= is_granted && asked.hold.is_some();
        request.decisions.decide(asked.clone(), is_granted);
    }
    Ok(is_plan_outdated)
}

fn confirm(request: &RunRequest, plan: &Plan) -> InquireResult<bool> {
    let (location, name) = (text::location(&plan.place), &plan.place.cluster);
    let deed = match plan.purpose {
        _ if !request.needs_name() => return agrees(&format!("Make these changes in {location}?")),
        Purpose::Apply => "make these changes",
        Purpose::Destroy => "delete these resources",
    };
    Ok(type_in(&format!("To {deed} in {location}, type {name}"), "")?.trim() == name)
}
