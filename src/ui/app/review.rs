//! From the preview to the run: the consents, the answers file and the confirmation.

use std::collections::VecDeque;

use super::confirmation::{Confirmation, Consenting};
use super::popup::{AfterSaving, Asking, Popup};
use super::{App, Effect, Stage};
use crate::answers::Problems;
use crate::engine::{ConsentRequest, Decisions, Status};
use crate::form::Draft;
use crate::run::Cluster;
use crate::ui::Exit;
use crate::ui::request::RunRequest;
use crate::ui::screens::{Commands, Preview, Run};
use crate::ui::text::Tone;

impl App {
    pub(super) fn preview_answers(&mut self) {
        let Some(form) = &mut self.form else { return };
        if let Some(problem) = form.review() {
            let words = format!("✗ No preview yet: {} {}.", problem.key, problem.message);
            self.stage = Stage::Questions;
            return self.notify(Tone::Bad, words);
        }
        if let Ok(request) = RunRequest::new(self.goal.clone(), form.draft.document()) {
            self.show_preview(request);
        }
    }

    pub(super) fn preview_from_page(&mut self, request: Result<RunRequest, Problems>) {
        match request {
            Ok(request) => self.show_preview(request),
            Err(problems) => self.notify(Tone::Bad, format!("✗ {problems}")),
        }
    }

    fn show_preview(&mut self, request: RunRequest) {
        self.goal = request.goal.clone();
        self.effects.push(Effect::Preview(request.clone().into()));
        let warnings = self.draft().map_or(&[][..], Draft::warnings);
        let commands = Commands::of(&request.goal, self.draft());
        self.stage = Stage::Preview(Preview::new(request, warnings, commands).into());
    }

    /// Plans again, with the consents given so far.
    pub(super) fn check_again(&mut self) {
        if let Stage::Preview(preview) = &mut self.stage {
            self.effects.push(Effect::Preview(preview.await_new_plan().into()));
        }
    }

    pub(super) fn withdraw_consents(&mut self) {
        if let Stage::Preview(preview) = &mut self.stage {
            preview.request.decisions = Decisions::default();
            self.check_again();
        }
    }

    pub(super) fn catch_up(&mut self, now: Cluster) {
        let Some(form) = &mut self.form else { return };
        let words = self.goal.catch_up(&mut form.draft, now);
        self.notice = words.map(|words| (Tone::Warning, format!("! {words}")));
        self.preview_answers();
    }

    /// Enter on the preview: asks for what is still needed, and last for the confirmation.
    pub(super) fn offer_run(&mut self) {
        let Stage::Preview(preview) = &mut self.stage else { return };
        let waiting = preview.requests_to_ask();
        self.ask_for_consent(waiting.len(), waiting.into(), false);
    }

    fn ask_for_consent(
        &mut self,
        total: usize,
        mut waiting: VecDeque<ConsentRequest>,
        is_plan_outdated: bool,
    ) {
        match waiting.pop_front() {
            Some(request) => {
                self.open(Popup::Consent(Consenting { request, waiting, total, is_plan_outdated }))
            }
            // The user reads the new plan before anything else is asked.
            None if is_plan_outdated => self.check_again(),
            None => self.ask_to_confirm(),
        }
    }

    pub(super) fn decide(&mut self, consenting: Consenting, is_granted: bool) {
        let Consenting { request, waiting, total, is_plan_outdated } = consenting;
        let Stage::Preview(preview) = &mut self.stage else { return };
        let is_plan_outdated = is_plan_outdated || (is_granted && request.hold.is_some());
        preview.decide(request, is_granted);
        self.ask_for_consent(total, waiting, is_plan_outdated);
    }

    /// Escape among the consents leaves the rest for later.
    pub(super) fn stop_asking(&mut self, consenting: &Consenting) {
        if consenting.is_plan_outdated {
            self.check_again();
        }
    }

    fn ask_to_confirm(&mut self) {
        let Stage::Preview(preview) = &self.stage else { return };
        let Some(confirmation) = Confirmation::of(preview) else { return };
        if preview.request.needs_file() && self.saved_to().is_none() {
            self.ask_where_to_save(AfterSaving::Run);
        } else if preview.request.needs_name() {
            self.prompt(Asking::ClusterName(confirmation), "");
        } else {
            self.open(Popup::Confirm(confirmation));
        }
    }

    pub(super) fn start_run(&mut self) {
        if let Stage::Preview(preview) = &self.stage
            && let Some(plan) = preview.runnable()
        {
            self.stage = Stage::Run(Run::new(plan, self.source()).into());
            self.effects.push(Effect::Run);
        }
    }

    pub(super) fn forget_applied_draft(&mut self) {
        if let (Stage::Run(run), Some(form)) = (&self.stage, &mut self.form)
            && run.is_over()
            && form.draft.has_unsaved_edits()
            && matches!(run.exit(), Exit::Ran(.., outcome) if outcome.status == Status::Done)
        {
            form.draft.note_applied();
        }
    }
}
