//! The same questions, one prompt after another, for screen readers and simple terminals.

mod asking;
mod clusters;
mod prompts;
mod review;

use std::path::Path;
use std::time::Duration;

use inquire::InquireError;
use inquire::error::InquireResult;
use tokio::runtime::Handle;

use super::request::{Goal, record_of};
use super::{Exit, WizardOutcome, banner, text, wizard_env};
use crate::answers::{KeyPath, Problem};
use crate::files::with_home;
use crate::form::{
    AnswersSource, Draft, DraftKeeper, JumpResult, Question, QuestionFilter, STEPS, Saved,
    StartingPoint, indexed_options, questions,
};
use crate::run::{self, Prepared};
use crate::targets::lookups::{Lookup, Provider};
use crate::targets::{self, cost};
use prompts::{Offers, agrees, choose, say, type_in};

/// How long the list of credentials may hold up the first question.
const CREDENTIALS_TIMEOUT: Duration = Duration::from_secs(2);

pub enum PlainOutcome {
    /// The user has confirmed this run. With where its answers are.
    Run(Box<Prepared>, Option<AnswersSource>),
    Left(WizardOutcome),
}

/// Takes the terminal out of raw mode if a signal interrupts a prompt.
struct RawModeGuard;

impl Drop for RawModeGuard {
    fn drop(&mut self) {
        if crossterm::terminal::is_raw_mode_enabled().unwrap_or(false) {
            crossterm::terminal::disable_raw_mode().ok();
            let modes = (crossterm::event::DisableBracketedPaste, crossterm::cursor::Show);
            crossterm::execute!(std::io::stderr(), modes.0, modes.1).ok();
        }
    }
}

pub async fn ask_line_by_line(draft: Option<Draft>) -> anyhow::Result<PlainOutcome> {
    let _guard = RawModeGuard;
    prompts::keep_to_ascii();
    banner().iter().for_each(say);
    if draft.is_none() {
        list_credentials().await;
    }
    let runtime = Handle::current();
    tokio::task::spawn_blocking(|| converse(draft, runtime)).await?
}

async fn list_credentials() {
    let line = async |provider: Provider| {
        let state = tokio::time::timeout(CREDENTIALS_TIMEOUT, provider.signed_in()).await;
        // The leading symbol is left out, since the words say the same.
        let words =
            state.map(|state| text::signed_in(&state).1.chars().skip(2).collect::<String>());
        format!("{} credentials: {}", provider.name(), words.as_deref().unwrap_or("no answer yet"))
    };
    futures::future::join_all(Provider::ALL.map(line)).await.iter().for_each(say);
}

fn converse(draft: Option<Draft>, runtime: Handle) -> anyhow::Result<PlainOutcome> {
    let drafts = DraftKeeper::start(wizard_env().drafts);
    let beginning = match draft {
        Some(draft) => Ok(Beginning::Questions(draft.into(), Goal::Apply)),
        None => begin(&runtime),
    };
    let (result, source) = match beginning {
        Err(error) => (Err(error), None),
        Ok(Beginning::Confirmed(prepared)) => {
            let source = record_of(&prepared.cluster());
            (Ok(Some(prepared)), Some(source))
        }
        Ok(Beginning::Questions(draft, goal)) => {
            let lists = Vec::new();
            let mut wizard = PlainWizard { draft: *draft, goal, drafts: &drafts, runtime, lists };
            (wizard.go_on(), wizard.goal.source(Some(&wizard.draft)))
        }
    };
    let is_draft_kept = drafts.finish();
    let exit = match result {
        Ok(Some(prepared)) => return Ok(PlainOutcome::Run(prepared, source)),
        Ok(None) | Err(InquireError::OperationCanceled) => Exit::Quit,
        Err(InquireError::OperationInterrupted) => Exit::Interrupted,
        Err(error) => return Err(error.into()),
    };
    Ok(PlainOutcome::Left(WizardOutcome { exit, source, is_draft_kept, remarks: Vec::new() }))
}

/// Where the first prompts lead.
enum Beginning {
    Questions(Box<Draft>, Goal),
    /// An upgrade or a destroy, which has no questions.
    Confirmed(Box<Prepared>),
}

fn begin(runtime: &Handle) -> InquireResult<Beginning> {
    const CLUSTERS: &str =
        "Your clusters: See how they are, and edit, upgrade, copy or destroy one.";
    let wizard_env = wizard_env();
    // After the blank sheet, which is the default.
    let mut all = Vec::from_iter(StartingPoint::all(&wizard_env).into_iter().map(Some));
    all.insert(1, None);
    let named = |it: &StartingPoint| format!("{}: {}", it.name(), it.summary());
    loop {
        let named = all.iter().map(|it| it.as_ref().map_or_else(|| CLUSTERS.to_owned(), named));
        match all[choose("Start from", named, 0)?].as_ref().map(|it| it.open(&wizard_env)) {
            Some(Ok(draft)) => return Ok(Beginning::Questions(draft.into(), Goal::Apply)),
            Some(Err(problems)) => say(format!("Error: {problems}")),
            None => match clusters::manage(runtime) {
                Err(InquireError::OperationCanceled) => {}
                ending => return ending,
            },
        }
    }
}

#[derive(Clone, Copy)]
enum Next {
    Run,
    Preview,
    Change,
    Advanced,
    Save,
    Quit,
}

const MENU: [(&str, Next); 6] = [
    ("Run the checks, then confirm the run", Next::Run),
    ("Show the preview and the cost", Next::Preview),
    ("Change an answer, or find any option", Next::Change),
    ("Go through the advanced options of a step", Next::Advanced),
    ("Save the answers", Next::Save),
    ("Quit", Next::Quit),
];

struct PlainWizard<'a> {
    draft: Draft,
    goal: Goal,
    drafts: &'a DraftKeeper,
    runtime: Handle,
    lists: Vec<(Lookup, Offers)>,
}

impl PlainWizard<'_> {
    /// Returns the run, if the user confirms one.
    fn go_on(&mut self) -> InquireResult<Option<Box<Prepared>>> {
        prompts::say_wrapped(
            "Enter takes the default. Escape goes back one question. Ctrl-C quits, and keeps a draft.",
        );
        // Whoever edits a cluster comes for one answer, not for all.
        if self.goal.cluster().is_none() {
            self.walk(false, |_| true)?;
        }
        loop {
            self.print_problems_and_cost();
            let chosen = choose("What next?", MENU.iter().map(|(words, _)| *words), 0);
            let confirmed = match chosen.map(|index| MENU[index].1) {
                Ok(Next::Quit) => return Ok(None),
                chosen => chosen.and_then(|next| self.act(next)),
            };
            match confirmed {
                Ok(None) | Err(InquireError::OperationCanceled) => {}
                ending => return ending,
            }
        }
    }

    fn act(&mut self, next: Next) -> InquireResult<Option<Box<Prepared>>> {
        match (next, self.draft.answers()) {
            (Next::Run | Next::Preview, None) => self.fix_errors()?,
            (Next::Run, _) => return self.review(),
            (Next::Preview, Some(answers)) => {
                say(text::plan(&run::preview_offline(answers), false));
                cost::estimate(answers).iter().map(text::estimate).for_each(say);
                say(format!(
                    "The same without the wizard: {} --yes",
                    self.draft.spelt_out_command()
                ));
            }
            (Next::Change, _) => self.find()?,
            (Next::Advanced, _) => {
                let step = choose("Which step?", STEPS.iter().map(|step| step.title), 0)?;
                self.walk(true, |question| question.step() == step && question.idle.is_none())?;
            }
            (Next::Save, _) => self.save()?,
            (Next::Quit, _) => {}
        }
        Ok(None)
    }

    /// Asks each question that `is_wanted`, in order.
    fn walk(&mut self, advanced: bool, is_wanted: impl Fn(&Question) -> bool) -> InquireResult<()> {
        let (mut asked, mut step) = (Vec::<KeyPath>::new(), None);
        loop {
            let all = questions(&self.draft, QuestionFilter { advanced, focus: None });
            let is_due =
                |q: &&Question| q.wants_answer() && is_wanted(q) && !asked.contains(&q.path);
            let Some(question) = all.iter().find(is_due) else { return Ok(()) };
            if step.replace(question.step()) != Some(question.step()) {
                say(format!(
                    "\nStep {} of {}: {}",
                    question.step() + 1,
                    STEPS.len(),
                    STEPS[question.step()].title
                ));
            }
            for coming in all.iter().filter(|it| it.step() == question.step()) {
                self.offers_for(&coming.path);
            }
            match self.ask(&question.path) {
                Ok(()) => asked.push(question.path.clone()),
                Err(InquireError::OperationCanceled) => drop(asked.pop()),
                Err(error) => return Err(error),
            }
        }
    }

    fn find(&mut self) -> InquireResult<()> {
        let all = indexed_options(&self.draft);
        let named = all.iter().map(|option| {
            let other = option.other_target.map(|other| format!(", an option for {other}"));
            format!("{} ({}){}", option.label, option.path, other.unwrap_or_default())
        });
        let mut option = all[choose("Type to find an option", named, 0)?].clone();
        if let Some(reason) = option.unavailable_on(self.draft.target()) {
            say(reason);
            return Ok(());
        }
        loop {
            match self.draft.jump_to(&option) {
                JumpResult::At(path) => return self.ask(&path),
                JumpResult::NeedsEntry(collection) => {
                    option = option.through(&self.add_to(&collection)?)
                }
            }
        }
    }

    fn fix_errors(&mut self) -> InquireResult<()> {
        let all = questions(&self.draft, QuestionFilter::default());
        all.iter().filter(|question| question.error.is_some()).try_for_each(|it| self.ask(&it.path))
    }

    fn print_problems_and_cost(&self) {
        let told = |kind: &str, problem: &Problem| {
            let parent = self.draft.inherited_from(&problem.key);
            let parent = parent.map(|origin| format!("{origin}: ")).unwrap_or_default();
            say(format!("{kind}: {parent}{}: {}; {}", problem.key, problem.message, problem.fix))
        };
        say("");
        self.draft.errors().iter().for_each(|problem| told("Error", problem));
        self.draft.warnings().iter().for_each(|problem| told("Warning", problem));
        if let Some(answers) = self.draft.answers() {
            targets::answer_warnings(answers, &[]).iter().map(text::finding).for_each(say);
            cost::estimate(answers)
                .iter()
                .for_each(|it| say(format!("This costs {}.", text::total(it))));
        }
    }

    fn save(&mut self) -> InquireResult<()> {
        save_as(&self.draft.usual_file(), |path, overwrite| self.draft.save(path, overwrite))?;
        self.drafts.keep(self.draft.copy());
        Ok(())
    }
}

/// Asks for a file until `save` has written one. It is also told whether it may overwrite.
fn save_as(
    usual: &Path,
    mut save: impl FnMut(&Path, bool) -> anyhow::Result<Saved>,
) -> InquireResult<()> {
    loop {
        let path = with_home(type_in("Save the answers as", &usual.to_string_lossy())?.trim());
        let mut saved = save(&path, false);
        if matches!(saved, Ok(Saved::NotOverwritten))
            && agrees("The file has other contents. Replace it, and keep a backup?")?
        {
            saved = save(&path, true);
        }
        match saved {
            Ok(Saved::Written(remarks)) => {
                say(format!("Saved to {}. {}", path.display(), remarks.join(" ")));
                return Ok(());
            }
            Ok(Saved::NotOverwritten) => {}
            Err(error) => say(format!("Error: {error:#}")),
        }
    }
}
