//! What each key does while a popup is open.

use std::path::Path;

use crossterm::event::{KeyCode, KeyEvent};
use secrecy::ExposeSecret;

use super::popup::{AfterSaving, Asking, Popup, Prompt};
use super::search::Found;
use super::{App, Effect, Stage};
use crate::files::with_home;
use crate::form::{IndexedOption, JumpResult, Saved};
use crate::ui::screens::{Commands, Start};
use crate::ui::text::Tone;
use crate::ui::widgets::{Editor, plain};

impl App {
    /// `popup` has been taken off the screen, and is put back if the key leaves it open.
    pub(super) fn reply(&mut self, popup: Popup, key: KeyEvent) {
        use KeyCode::{Char, Enter, Esc};
        match (popup, plain(key)) {
            (Popup::Overwrite(path, then), Char('n' | 'N') | Esc) => {
                self.prompt(Asking::AnswersFile(then), &path.to_string_lossy());
            }
            (Popup::Consent(consenting), Esc) => self.stop_asking(&consenting),
            (Popup::Help, _) | (_, Esc) => {}
            (Popup::Confirm(_) | Popup::Remove(_) | Popup::Discard(_), Char('n' | 'N')) => {}

            (Popup::Confirm(_), Char('y' | 'Y')) => self.start_run(),
            (Popup::Consent(consenting), Char(reply @ ('y' | 'Y' | 'n' | 'N'))) => {
                self.decide(consenting, reply.eq_ignore_ascii_case(&'y'));
            }
            (Popup::Upgrade(mut steps, cursor), Enter) => {
                self.upgrade(steps.swap_remove(cursor.at))
            }
            (Popup::Upgrade(steps, mut cursor), code) => {
                cursor.press(code, steps.len());
                self.open(Popup::Upgrade(steps, cursor));
            }
            (Popup::Remove(entry), Char('y' | 'Y')) => {
                self.form.iter_mut().for_each(|form| form.remove(&entry))
            }
            (Popup::Discard(copy), Char('y' | 'Y')) => {
                self.effects.push(Effect::Keep(copy.discarded()));
                self.start.iter_mut().for_each(|start| start.forget_selected());
            }
            (Popup::Overwrite(path, then), Char('y' | 'Y')) => {
                if let Err(advice) = self.save(&path, true, &then) {
                    self.notify(Tone::Bad, format!("✗ {advice}"));
                }
            }
            (Popup::Unsaved(to), Char('s')) => self.ask_where_to_save(AfterSaving::Leave(to)),
            (Popup::Unsaved(to), Char('k')) => self.go(to),
            (Popup::Unsaved(to), Char('d')) => {
                self.effects.extend(self.draft().map(|it| Effect::Keep(it.copy().discarded())));
                self.go(to);
            }

            (Popup::Search(search), Enter) => match search.selected() {
                Some(Found::Step(step)) => {
                    self.form.iter_mut().for_each(|form| form.enter_step(*step))
                }
                Some(Found::Option(option)) => self.jump_to(option),
                None => self.open(Popup::Search(search)),
            },
            (Popup::Search(mut search), _) => {
                search.press(key);
                self.open(Popup::Search(search));
            }
            (Popup::Prompt(prompt), _) => self.reply_to_prompt(prompt, key),
            (popup, _) => self.open(popup),
        }
    }

    fn reply_to_prompt(&mut self, mut prompt: Prompt, key: KeyEvent) {
        if let Some(chosen) = prompt.suggestions.press(plain(key), prompt.editor.text()) {
            prompt.editor = Editor::new(&chosen);
        }
        if plain(key) == KeyCode::Enter && !prompt.editor.is_blank() {
            let Err(advice) = self.take_reply(&prompt.asking, prompt.editor.text()) else { return };
            prompt.advice = Some(advice);
        } else if let (KeyCode::Enter, Asking::Entry(_, None)) = (plain(key), &prompt.asking) {
            let intent = self.form.as_mut().and_then(|form| form.go_on());
            return intent.into_iter().for_each(|intent| self.follow(intent));
        } else if prompt.editor.press(key) {
            prompt.advice = None;
        }
        self.open(Popup::Prompt(prompt));
    }

    pub(super) fn prompt(&mut self, asking: Asking, suggestion: &str) {
        let (editor, suggestions) = (Editor::new(suggestion), Default::default());
        self.open(Popup::Prompt(Prompt { asking, editor, advice: None, suggestions }));
        self.suggest();
    }

    /// Gives an open prompt for a new entry the account's list, once that has arrived.
    pub(super) fn suggest(&mut self) {
        if let (Some(Popup::Prompt(prompt)), Some(form)) = (&mut self.popup, &self.form)
            && let Asking::Entry(collection, _) = &prompt.asking
        {
            prompt.suggestions.all = form.lists.offers_for(&collection.path).to_vec();
        }
    }

    /// Acts on what was typed into a prompt, or gives advice.
    fn take_reply(&mut self, asking: &Asking, typed: &str) -> Result<(), String> {
        let path = with_home(typed.trim());
        match (asking, &mut self.form) {
            (Asking::Entry(collection, then), Some(form)) => {
                let entry = form.add(&collection.path, typed)?;
                then.iter().for_each(|option| self.jump_to(&option.through(&entry)));
            }
            (Asking::Name(entry), Some(form)) => {
                let renamed = form.draft.rename(entry, typed)?;
                form.focus_on(renamed);
            }
            (Asking::PrivateFile(key, contents), Some(form)) => {
                let kept = form.draft.keep_in_file(key, &path, contents.expose_secret());
                kept.map_err(|error| format!("{error:#}"))?;
                form.focus_on(key.clone());
                self.notify(Tone::Good, format!("✓ Saved to {typed}, which only you can read."));
            }
            (Asking::Entry(..) | Asking::Name(_) | Asking::PrivateFile(..), None) => {}
            (Asking::ClusterName(it), _) if typed.trim() == it.place.cluster => self.start_run(),
            (Asking::ClusterName(it), _) => {
                return Err(format!("That is not {}.", it.place.cluster));
            }
            (Asking::AnswersFile(then), _) => self.save(&path, false, then)?,
            (Asking::Kubeconfig(answers), _) => {
                self.effects.push(Effect::AddToKubeconfig(answers.clone(), path));
            }
        }
        Ok(())
    }

    fn jump_to(&mut self, option: &IndexedOption) {
        let Some(form) = &mut self.form else { return };
        match form.draft.jump_to(option) {
            JumpResult::At(path) => form.focus_on(path),
            JumpResult::NeedsEntry(path) => {
                form.focus_on(path);
                if let Some(collection) = form.focused().cloned() {
                    self.prompt(Asking::Entry(collection.into(), Some(option.clone())), "");
                }
            }
        }
    }

    fn save(&mut self, path: &Path, overwrite: bool, then: &AfterSaving) -> Result<(), String> {
        let saved = match (&mut self.form, &self.stage) {
            (Some(form), _) => form.draft.save(path, overwrite),
            (None, Stage::Cluster(page)) => page.known.save_answers(path, overwrite),
            (None, _) => return Ok(()),
        };
        let Saved::Written(remarks) = saved.map_err(|error| format!("{error:#}"))? else {
            self.open(Popup::Overwrite(path.to_owned(), then.clone()));
            return Ok(());
        };
        let commands = Commands::of(&self.goal, self.draft());
        match &mut self.stage {
            Stage::Preview(preview) => preview.saved(commands),
            Stage::Cluster(_) => self.start.iter_mut().for_each(Start::list_starting_points),
            _ => {}
        }
        let (tone, mark) =
            if remarks.is_empty() { (Tone::Good, "✓") } else { (Tone::Warning, "!") };
        self.notify(tone, format!("{mark} Saved to {}. {}", path.display(), remarks.join(" ")));
        self.remarks.extend(remarks);
        match then {
            AfterSaving::Stay => {}
            AfterSaving::Run => self.offer_run(),
            AfterSaving::Leave(to) => self.go(to.clone()),
        }
        Ok(())
    }
}
