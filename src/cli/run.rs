//! The commands that change things: `apply` and `destroy`.

use std::io::{IsTerminal, stdout};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use super::args::{
    AppearanceArgs, ApplyArgs, ConsentArgs, DestroyArgs, Format, RunArgs, SafetyArgs, request,
};
use super::confirm;
use super::loaded::{Loaded, refusal};
use super::saved_plan::SavedPlan;
use super::stop::{FAILED, INTERRUPTED, Interruptions, Stop};
use super::{log, print};
use crate::engine::{Events, Outcome, Plan, Purpose, RetryRequests, Status, jittered};
use crate::form::{AnswersSource, apply_command, program};
use crate::run;
use crate::run::{NotStarted, Prepared, RunOptions};
use crate::ui::text::{self, Subject};
use crate::ui::{self, Appearance, Exit, Progress, WizardOutcome};

/// Each try for the lock signs in again, so the interval grows to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

pub fn resolve_appearance(appearance: &AppearanceArgs) -> Result<Appearance, Stop> {
    appearance.options().resolve().map_err(|error| Stop::Usage(format!("{error:#}")))
}

pub async fn apply(args: &ApplyArgs) -> Result<ExitCode, Stop> {
    let Some(file) = &args.plan else {
        let request = request(&args.consent_args, &args.run.safety, args.run.timeout);
        return apply_with(&args.run, request, async || args.run.read.source.load().await).await;
    };
    let saved = SavedPlan::read(file)?;
    let safety = SafetyArgs { delete_data: saved.delete_data, ..args.run.safety.clone() };
    let request = request(&saved.consent, &safety, args.run.timeout);
    let run = Run { purpose: Purpose::Apply, args: &args.run, request, reviewed: Some(&saved) };
    run.start(async || Loaded::of(args.run.read.source.over(Some(saved.document(file)?))?.load()?))
        .await
}

/// An apply with these options, of the answers that `load` gives.
pub async fn apply_with(
    args: &RunArgs,
    mut request: RunOptions,
    load: impl AsyncFn() -> Result<Loaded, Stop>,
) -> Result<ExitCode, Stop> {
    request.consent.is_interactive = !args.yes;
    Run { purpose: Purpose::Apply, args, request, reviewed: None }.start(load).await
}

pub async fn destroy(args: &DestroyArgs) -> Result<ExitCode, Stop> {
    let request = request(&ConsentArgs::default(), &args.safety, args.timeout);
    let run = Run { purpose: Purpose::Destroy, args, request, reviewed: None };
    run.start(async || args.read.source.load_to_locate().await).await
}

/// An `apply` or a `destroy`, from the command line to its exit code.
struct Run<'a> {
    purpose: Purpose,
    args: &'a RunArgs,
    request: RunOptions,
    reviewed: Option<&'a SavedPlan>,
}

/// How one attempt to get approval and the lock ended.
enum Approval {
    Given { prepared: Box<Prepared>, was_asked: bool },
    Refused(u8),
    Overtaken(NotStarted),
}

impl Run<'_> {
    fn is_approved(&self) -> bool {
        self.args.yes || self.reviewed.is_some()
    }

    /// Starts over with a new plan for as long as other runs get in first.
    async fn start(&self, load: impl AsyncFn() -> Result<Loaded, Stop>) -> Result<ExitCode, Stop> {
        let mut loaded = load().await?;
        if !self.is_approved() {
            confirm::require_terminal()?;
        }
        log::start();
        let mut interruptions = Interruptions::listen()?;
        let (started, mut pause, mut last_said) = (Instant::now(), Duration::from_secs(1), None);
        loop {
            let left = self.args.lock_timeout.unwrap_or_default().saturating_sub(started.elapsed());
            match interruptions.race(self.approve(&loaded)).await?? {
                Approval::Given { prepared, was_asked } => {
                    let source = self
                        .args
                        .read
                        .source
                        .only_file()
                        .map(|it| AnswersSource::File(it.to_owned()));
                    return carry_out(self.args, source, *prepared, was_asked, interruptions).await;
                }
                Approval::Refused(code) => return Ok(code.into()),
                Approval::Overtaken(NotStarted::Locked(fault)) if !left.is_zero() => {
                    if last_said.as_ref() != Some(&fault.message) {
                        print::note(&format!("waiting: {}", last_said.insert(fault.message)));
                    }
                    interruptions.race(tokio::time::sleep(jittered(pause).min(left))).await?;
                    pause = LONGEST_PAUSE.min(pause.mul_f64(1.5));
                }
                Approval::Overtaken(NotStarted::Outdated) => {
                    print::note(
                        "Another run has changed the cluster, so keelup is planning again.",
                    );
                }
                Approval::Overtaken(reason) => return Err(Stop::Fault(reason.into())),
            }
            // The other run's answers must not be undone by the ones that it replaced.
            if self.args.read.source.cluster.is_some() && self.purpose == Purpose::Apply {
                loaded = interruptions.race(load()).await??;
            }
        }
    }

    async fn approve(&self, loaded: &Loaded) -> Result<Approval, Stop> {
        let given = loaded.document.portable();
        let preparing = run::prepare(self.purpose, &loaded.answers, given.clone(), &self.request);
        let mut prepared = match preparing.await {
            Ok(prepared) => Box::new(prepared),
            Err(reason) => return Ok(Approval::Overtaken(reason)),
        };
        if let Some(reviewed) = self.reviewed.filter(|_| given.unfilled.is_empty()) {
            reviewed.check_against(&run::without_secrets(prepared.plan(), &given), given)?;
        }
        let asks = !self.is_approved() && prepared.plan().has_work();
        // With nobody to ask, only the plan that is carried out is printed.
        if !asks && let Err(reason) = prepared.lock().await {
            return Ok(Approval::Overtaken(reason));
        }
        let plan = prepared.plan();
        self.show(loaded, plan, asks);
        if let Some(code) = refusal(&plan.findings) {
            print::note("Nothing was changed.");
            return Ok(Approval::Refused(code));
        }
        if asks {
            if wants_screen(self.args) {
                resolve_appearance(&self.args.appearance)?;
            }
            if !confirm::plan(plan).await {
                print::note("Not confirmed. Nothing was changed.");
                return Ok(Approval::Refused(FAILED));
            }
        }
        Ok(match prepared.lock().await {
            Ok(()) => Approval::Given { prepared, was_asked: asks },
            Err(reason) => Approval::Overtaken(reason),
        })
    }

    fn show(&self, loaded: &Loaded, plan: &Plan, asks: bool) {
        let (format, appearance) = (self.args.read.output, &self.args.appearance);
        if format == Format::Json {
            let mut event = loaded.plan_document(plan);
            event["event"] = "plan".into();
            print::json_line(&event);
        }
        if format == Format::Text || asks {
            // Risks that have to be accepted come last, with the question.
            let lists_risks = plan.is_blocked() || plan.to_accept().is_empty();
            let preview = format!("{}\n", loaded.plan_text(plan, false, lists_risks));
            let is_ascii = appearance.plain || appearance.options().ascii();
            print::note(&if is_ascii { text::in_ascii(&preview) } else { preview });
        }
        // With nothing to run, the summary follows at once and has them.
        if !plan.found_nothing() {
            loaded.print_findings(plan.findings.iter().chain(&loaded.answer_warnings(plan)));
        }
    }
}

pub fn has_screen(appearance: &AppearanceArgs) -> bool {
    !appearance.plain
        && stdout().is_terminal()
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

fn wants_screen(args: &RunArgs) -> bool {
    args.read.output == Format::Text && has_screen(&args.appearance)
}

pub async fn carry_out(
    args: &RunArgs,
    source: Option<AnswersSource>,
    prepared: Prepared,
    was_asked: bool,
    interruptions: Interruptions,
) -> Result<ExitCode, Stop> {
    let (plan, format, source) = (prepared.plan(), args.read.output, source.as_ref());
    let (purpose, subject) = (plan.purpose, Subject::of(&plan.place));
    if was_asked && wants_screen(args) {
        let appearance = resolve_appearance(&args.appearance)?;
        return Ok(conclude(ui::dashboard(prepared, appearance).await?, source));
    }
    let outcome = run_with_log(prepared, format, interruptions).await;
    if was_asked {
        print::bell();
    }
    Ok(match outcome {
        Some(outcome) => summarise(purpose, subject, &outcome, format, source),
        None => INTERRUPTED.into(),
    })
}

/// Returns None if a second Ctrl-C cut short the wait for the requests in flight.
async fn run_with_log(
    prepared: Prepared,
    format: Format,
    mut interruptions: Interruptions,
) -> Option<Outcome> {
    let (events, reports) = Events::channel();
    let interrupt = CancellationToken::new();
    let style = if format == Format::Json { Progress::Json } else { Progress::Plain };
    let run = async {
        tokio::join!(
            prepared.run(events, interrupt.clone(), RetryRequests::never()),
            ui::follow(reports, style)
        )
        .0
    };
    let second_interruption = async {
        interruptions.next().await;
        interrupt.cancel();
        print::note(
            "Stopping once the requests in flight are answered; Ctrl-C again exits now. The same command resumes.",
        );
        interruptions.next().await;
    };
    tokio::select! {
        outcome = run => Some(outcome),
        () = second_interruption => None,
    }
}

/// `source` is the answers file from the command line, if the run did not come from the wizard.
pub fn conclude(ending: WizardOutcome, source: Option<&AnswersSource>) -> ExitCode {
    let code = match &ending.exit {
        Exit::Quit => ExitCode::SUCCESS,
        Exit::Interrupted => INTERRUPTED.into(),
        Exit::Ran(purpose, subject, outcome) => {
            summarise(*purpose, *subject, outcome, Format::Text, source.or(ending.source.as_ref()))
        }
    };
    ending
        .remarks
        .iter()
        .for_each(|remark| print::note(&format!("warning: about the saved file: {remark}")));
    if let Some(AnswersSource::File(file)) = &ending.source {
        print::note(&format!(
            "The answers are saved. To use them again:\n  {}",
            apply_command(file, &[])
        ));
    } else if ending.is_draft_kept {
        let program = program();
        print::note(&format!(
            "The answers are kept as a draft. Run `{program}` again to resume it."
        ));
    }
    // What was just printed would otherwise read like the end of a real run.
    if let Some(banner) = ui::banner() {
        print::note(&banner);
    }
    code
}

fn summarise(
    purpose: Purpose,
    subject: Subject,
    outcome: &Outcome,
    format: Format,
    source: Option<&AnswersSource>,
) -> ExitCode {
    let size = stdout().is_terminal().then(crossterm::terminal::size).and_then(Result::ok);
    let size = size.filter(|(columns, _)| *columns > 0).map(|(x, y)| (x.into(), y.into()));
    let summary = text::summary(purpose, subject, outcome, source, size);
    match (outcome.status, format) {
        (Status::Done, Format::Text) => print::result(&summary),
        (Status::Done, Format::Json) => {}
        (Status::Failed | Status::Interrupted, _) => {
            print::note(&summary);
            if let Some(path) = log::path() {
                print::note(&format!("Log: {}", path.display()));
            }
        }
    }
    match outcome.status {
        Status::Done => ExitCode::SUCCESS,
        Status::Failed => FAILED.into(),
        Status::Interrupted => INTERRUPTED.into(),
    }
}
