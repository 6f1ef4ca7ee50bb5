//! Doing what a screen asks for.

use secrecy::ExposeSecret;

use super::popup::{AfterSaving, Asking, Leaving, Popup};
use super::search::Search;
use super::{App, Effect, Stage};
use crate::form::Draft;
use crate::ui::Exit;
use crate::ui::request::Goal;
use crate::ui::screens::Intent;
use crate::ui::text::Tone;

impl App {
    pub(super) fn follow(&mut self, intent: Intent) {
        match intent {
            Intent::Open(draft) => self.open_questions(*draft, Goal::Apply),
            Intent::Discard(copy) => self.open(Popup::Discard(copy)),
            Intent::BackToStart => self.back_to_start(),
            Intent::OpenCluster => self.open_cluster(),
            Intent::Manage(action) => self.manage(action),
            Intent::Refresh => self.refresh(),
            Intent::Search => {
                self.popup = self.draft().map(|draft| Popup::Search(Search::new(draft)))
            }
            Intent::AddTo(collection, typed) => {
                self.prompt(Asking::Entry(collection, None), &typed)
            }
            Intent::Rename(entry) => {
                let name = entry.keys().last().cloned().unwrap_or_default();
                self.prompt(Asking::Name(entry), &name);
            }
            Intent::Remove(entry) => self.open(Popup::Remove(entry)),
            Intent::KeepInFile(key, contents) => {
                let name = self.draft().map(|draft| draft.file_for(&key, contents.expose_secret()));
                self.prompt(Asking::PrivateFile(key, contents), &name.unwrap_or_default());
            }
            Intent::Preview if matches!(self.stage, Stage::Preview(_)) => self.check_again(),
            Intent::Preview => self.preview_answers(),
            Intent::Edit(_) if self.form.is_none() => self.go_home(),
            Intent::Edit(key) => {
                self.stage = Stage::Questions;
                self.form.iter_mut().zip(key).for_each(|(form, key)| form.focus_on(key));
                self.effects.push(Effect::Release);
            }
            Intent::Copy(text) => {
                self.effects.push(Effect::Copy(text));
                self.notify(Tone::Good, "✓ Sent to the clipboard, if this terminal allows that.");
            }
            Intent::Run => self.offer_run(),
            Intent::Withdraw => self.withdraw_consents(),
            Intent::Retry(steps) => self.effects.push(Effect::Retry(steps)),
            Intent::GiveUp => self.effects.push(Effect::GiveUp),
            Intent::Notify(notice) => self.notice = Some(notice),
            Intent::Quit => self.quit(),
        }
    }

    pub(super) fn ask_where_to_save(&mut self, then: AfterSaving) {
        if let Some(file) = self.draft().map(Draft::usual_file) {
            self.prompt(Asking::AnswersFile(then), &file.to_string_lossy());
        }
    }

    fn quit(&mut self) {
        match &self.stage {
            Stage::Run(run) if run.is_over() => self.effects.push(Effect::Leave(run.exit())),
            Stage::Run(run) if run.is_stalled() => {
                self.is_leaving = true;
                self.effects.push(Effect::GiveUp);
            }
            Stage::Run(_) => {
                self.notify(Tone::Warning, "! The run is in progress. Ctrl-C stops it.")
            }
            _ => self.leave(Exit::Quit),
        }
    }

    pub(super) fn interrupt(&mut self) {
        let was_warned = matches!(self.popup.take(), Some(Popup::Unsaved(_)));
        match &mut self.stage {
            Stage::Run(run) => {
                self.effects.push(if run.begin_stopping() {
                    Effect::Stop
                } else {
                    Effect::Leave(run.exit())
                });
            }
            _ if was_warned => self.effects.push(Effect::Leave(Exit::Interrupted)),
            _ => self.leave(Exit::Interrupted),
        }
    }

    pub(super) fn go(&mut self, leaving: Leaving) {
        match leaving {
            Leaving::Home => self.go_home(),
            Leaving::Exit(exit) => self.effects.push(Effect::Leave(exit)),
        }
    }

    fn leave(&mut self, exit: Exit) {
        match self.draft().is_some_and(Draft::has_unsaved_edits) {
            true => self.open(Popup::Unsaved(Leaving::Exit(exit))),
            false => self.effects.push(Effect::Leave(exit)),
        }
    }
}
