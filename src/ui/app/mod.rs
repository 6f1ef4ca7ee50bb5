//! The full screen's state: which screen and popup show, and what each input leads to.

mod chrome;
mod confirmation;
mod home;
mod intents;
mod popup;
mod replies;
mod review;
mod search;
mod suggestions;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crossterm::event::{KeyCode, KeyEvent, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::known_cluster::Found;
use super::request::{Goal, RunRequest};
use super::screens::{ClusterPage, Form, Intent, Preview, Run, Screen, Start};
use super::text::{Tone, TonedText, with_program};
use super::widgets::{Hit, Hits, control, plain};
use super::{Appearance, Exit};
use crate::answers::Answers;
use crate::engine::{ClusterLocation, Fault, Outcome, Plan, TimedEvent};
use crate::form::{AnswersSource, Draft, DraftCopy, WizardEnv};
use crate::run::{Cluster, Overview};
use crate::targets::ClusterSource;
use crate::targets::lookups::{Lookup, Offer, Provider, SignedIn};
use popup::{AfterSaving, Popup};

const ROWS_A_NOTCH: usize = 3;

pub enum Input {
    Key(KeyEvent),
    Mouse(MouseEvent),
    Paste(String),
    /// In reply to [`Effect::FindCredentials`], one for each provider.
    SignedIn(Provider, SignedIn),
    Offers(Lookup, Result<Vec<Offer>, Fault>),
    Clusters(ClusterSource, Found),
    Overview(ClusterLocation, Result<Arc<Overview>, Fault>),
    /// It is time to search for clusters again.
    RefreshDue,
    Notice(TonedText),
    /// The offline plan, in reply to [`Effect::Preview`].
    Sketched(Plan),
    /// Which service the next reply is waiting for.
    Delayed(String),
    /// The plan as verified against the account, in a later reply to [`Effect::Preview`].
    Verified(Result<Plan, Fault>),
    /// In place of that, if another run has changed the answers that are being edited.
    Overtaken(Box<Cluster>),
    /// What has happened in the run, and the time since it started.
    Progress(Vec<TimedEvent>, Duration),
    Finished(Outcome),
}

/// What the app asks of the world outside it.
#[derive(Debug)]
pub enum Effect {
    FindCredentials,
    LookUp(Lookup),
    Keep(DraftCopy),
    Search(ClusterSource),
    Read(ClusterLocation, Arc<Answers>),
    AddToKubeconfig(Arc<Answers>, PathBuf),
    Preview(Box<RunRequest>),
    /// Drop the verified plan, or the wait for it, and with it the run lock.
    Release,
    /// Carry out the verified plan.
    Run,
    Retry(Vec<usize>),
    /// No more retries will come, so the run may end with its failures.
    GiveUp,
    Stop,
    Bell,
    Copy(String),
    Suspend,
    Leave(Exit),
}

pub struct App {
    appearance: Appearance,
    stage: Stage,
    /// None when the answers were named on the command line.
    start: Option<Start>,
    form: Option<Form>,
    /// What the form's answers, or the preview, are for.
    goal: Goal,
    /// The last run that the user came home from, with where its answers are.
    last_run: Option<(Exit, Option<AnswersSource>)>,
    /// The revision of the draft that was last sent for keeping.
    kept: u64,
    popup: Option<Popup>,
    /// Shown until the next key.
    notice: Option<TonedText>,
    /// Warnings from saving, printed after the full screen closes.
    pub remarks: Vec<String>,
    effects: Vec<Effect>,
    hits: Hits,
    /// Whether the last frame had no room for the screen.
    is_too_small: bool,
    /// Whether the user has asked to leave as soon as the run has ended.
    is_leaving: bool,
}

enum Stage {
    Start,
    Cluster(Box<ClusterPage>),
    Questions,
    Preview(Box<Preview>),
    Run(Box<Run>),
}

impl App {
    pub fn starting(wizard_env: WizardEnv, appearance: Appearance) -> Self {
        let (start, effects) = (Some(Start::new(wizard_env)), vec![Effect::FindCredentials]);
        Self { start, effects, ..Self::at(Stage::Start, appearance) }
    }

    pub fn asking(draft: Draft, appearance: Appearance) -> Self {
        let mut app = Self::at(Stage::Questions, appearance);
        app.follow(Intent::Open(draft.into()));
        app
    }

    pub fn running(plan: &Plan, appearance: Appearance) -> Self {
        let stage = Stage::Run(Run::new(plan, None).into());
        Self { effects: vec![Effect::Run], ..Self::at(stage, appearance) }
    }

    fn at(stage: Stage, appearance: Appearance) -> Self {
        Self {
            appearance,
            stage,
            start: None,
            form: None,
            goal: Goal::default(),
            last_run: None,
            kept: 0,
            popup: None,
            notice: None,
            remarks: Vec::new(),
            effects: Vec::new(),
            hits: Hits::default(),
            is_too_small: false,
            is_leaving: false,
        }
    }

    pub fn update(&mut self, input: Input) {
        match (input, &mut self.stage) {
            (Input::Key(key), _) => self.press(key),
            (Input::Mouse(mouse), _) => self.point(mouse),
            (Input::Paste(text), _) => self.paste(&text),
            (Input::SignedIn(provider, state), _) => {
                self.start.iter_mut().for_each(|start| start.signed_in(provider, state.clone()));
                self.search();
            }
            (Input::Offers(lookup, reply), _) => {
                if let Some(form) = &mut self.form {
                    form.receive(lookup, reply);
                }
                self.suggest();
            }
            (Input::Clusters(source, found), _) => self.with_clusters(|it| it.found(source, found)),
            (Input::Overview(place, reply), _) => self.with_clusters(|it| it.read(&place, reply)),
            (Input::RefreshDue, _) => self.search(),
            (Input::Notice(notice), _) => self.notice = Some(notice),
            (Input::Sketched(plan), Stage::Preview(preview)) => preview.sketched(plan),
            (Input::Overtaken(cluster), Stage::Preview(_)) => self.catch_up(*cluster),
            (Input::Delayed(words), Stage::Preview(preview)) => preview.delay = Some(words),
            (Input::Verified(reply), Stage::Preview(preview)) => preview.verified(reply),
            (Input::Progress(reports, now), Stage::Run(run)) => {
                let (was_stalled, was_over) = (run.is_stalled(), run.is_over());
                run.advance(&reports, now);
                // The last report can bring the summary a moment before the run itself returns.
                let has_ended = run.is_over() && !was_over && !self.is_leaving;
                if has_ended || (run.is_stalled() && !was_stalled) {
                    self.effects.push(Effect::Bell);
                }
            }
            (Input::Finished(outcome), Stage::Run(run)) => {
                let was_over = run.is_over();
                run.finish(outcome);
                self.notice = None;
                if self.is_leaving {
                    self.effects.push(Effect::Leave(run.exit()));
                } else if !was_over {
                    self.effects.push(Effect::Bell);
                }
            }
            _ => {}
        }
        self.forget_applied_draft();
    }

    /// What the inputs so far call for, in order.
    pub fn take_effects(&mut self) -> Vec<Effect> {
        let mut effects = Vec::new();
        if let Some(form) = &mut self.form {
            if std::mem::replace(&mut self.kept, form.draft.revision()) != form.draft.revision() {
                effects.push(Effect::Keep(form.draft.copy()));
            }
            effects.extend(form.lists.take_unasked().into_iter().map(Effect::LookUp));
        }
        self.read_clusters();
        effects.append(&mut self.effects);
        effects
    }

    /// Whether clocks are moving on the screen. Otherwise it is redrawn only on input.
    pub fn is_animated(&self) -> bool {
        matches!(&self.stage, Stage::Run(run) if !run.is_over() && !run.is_stalled())
    }

    pub fn appearance(&self) -> &Appearance {
        &self.appearance
    }

    /// How it ends if it has to end now.
    pub fn cut_short(&self) -> Exit {
        match &self.stage {
            Stage::Run(run) => run.exit(),
            _ => Exit::Interrupted,
        }
    }

    /// What to report after `exit`, with where the answers are. Leaving from home still reports a run.
    pub fn ending(&mut self, exit: Exit) -> (Exit, Option<AnswersSource>) {
        match (&exit, self.last_run.take()) {
            (Exit::Quit, Some(last_run)) if self.form.is_none() => last_run,
            _ => (exit, self.source()),
        }
    }

    fn source(&self) -> Option<AnswersSource> {
        self.goal.source(self.draft())
    }

    fn saved_to(&self) -> Option<PathBuf> {
        self.draft()?.saved_to().map(Path::to_owned)
    }

    fn draft(&self) -> Option<&Draft> {
        self.form.as_ref().map(|form| &form.draft)
    }

    fn screen(&mut self) -> Option<&mut dyn Screen> {
        Some(match &mut self.stage {
            Stage::Start => self.start.as_mut()?,
            Stage::Cluster(page) => &mut **page,
            Stage::Questions => self.form.as_mut()?,
            Stage::Preview(preview) => &mut **preview,
            Stage::Run(run) => &mut **run,
        })
    }

    /// Lets the screen act, and does what it asks for.
    fn on_screen(&mut self, act: impl FnOnce(&mut dyn Screen) -> Option<Intent>) {
        if let Some(intent) = self.screen().and_then(act) {
            self.follow(intent);
        }
    }

    fn press(&mut self, key: KeyEvent) {
        self.notice = None;
        match control(key) {
            Some('c') => return self.interrupt(),
            Some('z') => return self.effects.push(Effect::Suspend),
            // Nothing may be answered or confirmed unseen.
            _ if self.is_too_small => return,
            _ => {}
        }
        if let Some(popup) = self.popup.take() {
            return self.reply(popup, key);
        }
        let is_mid_text = self.screen().is_some_and(|screen| screen.is_mid_text());
        match (control(key), plain(key)) {
            (_, KeyCode::F(1)) => self.open(Popup::Help),
            (_, KeyCode::Char('?')) if !is_mid_text => self.open(Popup::Help),
            (Some('q'), _) => self.follow(Intent::Quit),
            (Some('s'), _) => self.ask_where_to_save(AfterSaving::Stay),
            (_, KeyCode::Esc) if self.can_go_home() => self.go_home(),
            _ => self.on_screen(|screen| screen.press(key)),
        }
    }

    fn point(&mut self, mouse: MouseEvent) {
        let hit = self.hits.at(Position::new(mouse.column, mouse.row));
        let turned = match mouse.kind {
            MouseEventKind::ScrollUp => KeyCode::Up.into(),
            MouseEventKind::ScrollDown => KeyCode::Down.into(),
            MouseEventKind::Down(MouseButton::Left) => {
                return hit.into_iter().for_each(|hit| self.click(hit));
            }
            _ => return,
        };
        match (hit, self.popup.is_some(), self.screen()) {
            (Some(Hit::Document), false, Some(screen)) => {
                (0..ROWS_A_NOTCH).for_each(|_| screen.scroll_document(turned))
            }
            _ => self.press(turned),
        }
    }

    fn click(&mut self, hit: Hit) {
        self.notice = None;
        match (hit, &mut self.popup) {
            (Hit::Key(key), _) => self.press(key),
            (Hit::Row(row), Some(Popup::Search(search))) => {
                search.select(row);
                self.press(KeyCode::Enter.into());
            }
            (_, Some(_)) => {}
            (hit, None) => self.on_screen(|screen| screen.click(hit)),
        }
    }

    fn paste(&mut self, text: &str) {
        self.notice = None;
        match &mut self.popup {
            _ if self.is_too_small => {}
            Some(Popup::Prompt(prompt)) => {
                prompt.editor.paste(text, " ");
            }
            Some(Popup::Search(search)) => search.paste(text),
            Some(_) => {}
            None => self.on_screen(|screen| screen.paste(text)),
        }
    }

    fn open(&mut self, popup: Popup) {
        self.popup = Some(popup);
    }

    fn notify(&mut self, tone: Tone, words: impl Into<String>) {
        self.notice = Some((tone, with_program(&words.into())));
    }
}
