//! The clusters that exist: keeping their list current, and what can be done from a cluster's page.

use super::popup::{AfterSaving, Asking, Leaving, Popup};
use super::{App, Effect, Stage};
use crate::engine::Fault;
use crate::form::Draft;
use crate::run::{self, UpgradeStep};
use crate::ui::known_cluster::KnownCluster;
use crate::ui::request::{Goal, RunRequest};
use crate::ui::screens::{ClusterAction, ClusterList, ClusterPage, Form};
use crate::ui::text::Tone;
use crate::ui::widgets::Cursor;

impl App {
    pub fn shows_clusters(&self) -> bool {
        matches!(self.stage, Stage::Start | Stage::Cluster(_))
    }

    pub(super) fn shown_cluster(&self) -> Option<&KnownCluster> {
        let Stage::Cluster(page) = &self.stage else { return None };
        Some(&page.known)
    }

    pub(super) fn search(&mut self) {
        let sources = self.start.iter_mut().flat_map(|start| start.clusters.begin_search());
        self.effects.extend(sources.map(Effect::Search));
    }

    pub(super) fn refresh(&mut self) {
        let shown = self.shown_cluster().map(|known| known.cluster.place.clone());
        self.with_clusters(|list| list.read_again(shown.as_ref()));
        self.search();
        self.notify(Tone::Muted, "… Reading again.");
    }

    pub(super) fn read_clusters(&mut self) {
        if self.shows_clusters() {
            let due = self.start.iter_mut().flat_map(|start| start.clusters.begin_reading());
            self.effects.extend(due.map(|(place, answers)| Effect::Read(place, answers)));
        }
    }

    /// Changes the list, and keeps an open page in step with it.
    pub(super) fn with_clusters(&mut self, change: impl FnOnce(&mut ClusterList)) {
        let Some(start) = &mut self.start else { return };
        change(&mut start.clusters);
        self.notice.take_if(|(tone, _)| *tone == Tone::Muted);
        let Stage::Cluster(page) = &mut self.stage else { return };
        match start.clusters.get(&page.known.cluster.place) {
            Some(known) => page.known = known.clone(),
            None => {
                let words = format!("! {} no longer exists.", page.known.cluster.place.cluster);
                (self.stage, self.popup) = (Stage::Start, None);
                self.notify(Tone::Warning, words);
            }
        }
    }

    pub(super) fn open_cluster(&mut self) {
        if let Some(known) = self.start.as_ref().and_then(|start| start.clusters.selected()) {
            self.stage = Stage::Cluster(ClusterPage::new(known.clone()).into());
        }
    }

    pub(super) fn manage(&mut self, action: ClusterAction) {
        let Some(known) = self.shown_cluster().cloned() else { return };
        if let Err(fault) = self.begin(action, &known) {
            self.notify(Tone::Bad, format!("✗ {fault}; {}.", fault.remedy()));
        }
    }

    fn begin(&mut self, action: ClusterAction, known: &KnownCluster) -> Result<(), Fault> {
        match action {
            ClusterAction::Edit => {
                self.open_questions(known.edit()?, Goal::Edit(known.cluster.clone().into()));
            }
            ClusterAction::Copy => {
                self.open_questions(known.copy()?, Goal::Copy);
                let name = &known.cluster.place.cluster;
                self.notify(
                    Tone::Warning,
                    format!(
                        "! A copy of {name} needs its own name, and its own domain for each zone."
                    ),
                );
            }
            ClusterAction::Upgrade => match (known.upgrades(), &known.overview) {
                (_, None) => self.notify(Tone::Warning, "! The versions have not been read yet."),
                (steps, _) if steps.is_empty() => {
                    self.notify(Tone::Warning, "! No upgrade is available.")
                }
                (steps, _) => self.open(Popup::Upgrade(steps, Cursor::default())),
            },
            ClusterAction::SaveAnswers => {
                self.prompt(
                    Asking::AnswersFile(AfterSaving::Stay),
                    &known.edit()?.usual_file().to_string_lossy(),
                );
            }
            ClusterAction::Kubeconfig => {
                let path = run::users_kubeconfig().unwrap_or_default();
                self.prompt(Asking::Kubeconfig(known.answers.clone()?), &path.to_string_lossy());
            }
            ClusterAction::Destroy => self.preview_from_page(RunRequest::destroy(&known.cluster)),
        }
        Ok(())
    }

    pub(super) fn upgrade(&mut self, step: UpgradeStep) {
        if let Some(known) = self.shown_cluster() {
            self.preview_from_page(RunRequest::upgrade(&known.cluster, step));
        }
    }

    pub(super) fn open_questions(&mut self, draft: Draft, goal: Goal) {
        (self.kept, self.stage, self.goal) = (draft.revision(), Stage::Questions, goal);
        let form = self.form.insert(Form::new(draft));
        if !matches!(self.goal, Goal::Apply) {
            form.pass_every_step();
        }
    }

    /// Escape on a page, or on the first question.
    pub(super) fn back_to_start(&mut self) {
        let has_edits = self.draft().is_some_and(Draft::has_unsaved_edits);
        match self.goal {
            _ if self.start.is_none() => {}
            // Someone who is new may press Escape once too often.
            Goal::Apply if has_edits => {}
            _ if has_edits => self.open(Popup::Unsaved(Leaving::Home)),
            _ => self.go_home(),
        }
    }

    pub(super) fn can_go_home(&self) -> bool {
        self.start.is_some() && matches!(&self.stage, Stage::Run(run) if run.shows_summary())
    }

    /// To the page of the cluster that was being worked on, or else to the list.
    pub(super) fn go_home(&mut self) {
        let has_run = matches!(self.stage, Stage::Run(_));
        if let Stage::Run(run) = &self.stage {
            self.last_run = Some((run.exit(), self.source()));
        }
        let goal = std::mem::take(&mut self.goal);
        let place = goal.cluster().map(|cluster| &cluster.place);
        let Some(start) = &mut self.start else { return };
        if self.form.take().is_some() {
            start.list_starting_points();
        }
        if has_run && let Some(place) = place {
            start.clusters.forget_reading(place);
        }
        let known = place.and_then(|place| start.clusters.get(place)).cloned();
        self.stage = match known.filter(|_| !(has_run && matches!(goal, Goal::Destroy(_)))) {
            Some(known) => Stage::Cluster(ClusterPage::new(known).into()),
            None => Stage::Start,
        };
        self.effects.push(Effect::Release);
        self.search();
    }
}
