//! The commands that change things: the wizard, `apply` and `destroy`.

use std::io::{IsTerminal, stderr, stdin, stdout};
use std::path::PathBuf;
use std::process::ExitCode;

use tokio_util::sync::CancellationToken;

use super::args::{
    ApplyArgs, Changing, DestroyArgs, Format, LookArgs, ReadArgs, RunArgs, Safety, SourceArgs,
    request,
};
use super::loaded::{Loaded, refusal};
use super::stop::{FAILED, INTERRUPTED, Interruptions, Stop, until_interrupted};
use super::{log, print};
use crate::engine::{Events, Outcome, Plan, Purpose, Retries, Status};
use crate::form::{Beginning, apply_command};
use crate::run;
use crate::run::Prepared;
use crate::ui::text::{self, Subject};
use crate::ui::{self, Asked, Ending, Exit, Look, Progress};

pub async fn wizard(file: Option<PathBuf>, look: &LookArgs) -> Result<ExitCode, Stop> {
    let draft = file.map(|file| Beginning::File(file).open(&ui::places())).transpose()?;
    if !can_ask() || !(look.plain || stdout().is_terminal()) {
        let message = "the wizard needs a terminal; without one, pass --answers FILE or --preset NAME, and --yes";
        return Err(Stop::Usage(message.to_owned()));
    }
    log::start();
    if has_screen(look) {
        return Ok(conclude(ui::wizard(draft, settle(look)?).await?));
    }
    let file = match until_interrupted(ui::ask_line_by_line(draft)).await?? {
        Asked::Left(ending) => return Ok(conclude(ending)),
        Asked::Run(file) => file,
    };
    print::note(&format!("From here on this is: {}", apply_command(&file, &["--plain"])));
    let source = SourceArgs { preset: None, answers: Some(file), settings: Vec::new() };
    let (read, look) =
        (ReadArgs { output: Format::Text, source }, LookArgs { plain: true, ..look.clone() });
    let run = RunArgs { yes: false, timeout: None, safety: Safety::default(), read, look };
    apply(&ApplyArgs { changing: Changing::default(), run }).await
}

fn settle(look: &LookArgs) -> Result<Look, Stop> {
    look.wishes().look().map_err(|error| Stop::Usage(format!("{error:#}")))
}

pub async fn apply(args: &ApplyArgs) -> Result<ExitCode, Stop> {
    let (loaded, mut interruptions) = begin(&args.run)?;
    let mut request = request(&args.changing, &args.run.safety, args.run.timeout);
    request.consent.is_interactive = !args.run.yes;
    let prepared = interruptions.race(run::prepare_apply(&loaded.answers, &request)).await??;
    confirm_and_run(&args.run, &loaded, prepared, interruptions).await
}

pub async fn destroy(args: &DestroyArgs) -> Result<ExitCode, Stop> {
    let (loaded, mut interruptions) = begin(args)?;
    let request = request(&Changing::default(), &args.safety, args.timeout);
    let prepared = interruptions.race(run::prepare_destroy(&loaded.answers, &request)).await??;
    confirm_and_run(args, &loaded, prepared, interruptions).await
}

fn begin(args: &RunArgs) -> Result<(Loaded, Interruptions), Stop> {
    let loaded = args.read.source.load()?;
    if !args.yes && !can_ask() {
        return Err(Stop::Usage(
            "there is no terminal to ask in; pass --yes, or run it in one to see the preview first"
                .to_owned(),
        ));
    }
    log::start();
    Ok((loaded, Interruptions::listen()?))
}

fn can_ask() -> bool {
    stdin().is_terminal() && stderr().is_terminal()
}

fn has_screen(look: &LookArgs) -> bool {
    !look.plain
        && stdout().is_terminal()
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

async fn confirm_and_run(
    args: &RunArgs,
    loaded: &Loaded,
    prepared: Prepared,
    mut interruptions: Interruptions,
) -> Result<ExitCode, Stop> {
    let (plan, format) = (prepared.plan(), args.read.output);
    let (purpose, subject) = (plan.purpose, Subject::of(&plan.place));
    let asks = !args.yes && plan.has_work();
    if format == Format::Json {
        let mut event = loaded.plan_document(plan);
        event["event"] = "plan".into();
        print::json_line(&event);
    }
    if format == Format::Text || asks {
        // Risks that have to be accepted come last, with the question.
        let preview = format!(
            "{}\n",
            loaded.plan_text(plan, false, plan.is_blocked() || plan.to_accept().is_empty())
        );
        let is_ascii = args.look.plain || args.look.wishes().ascii();
        print::note(&if is_ascii { text::in_ascii(&preview) } else { preview });
    }
    loaded.print_findings(plan.findings.iter().chain(&loaded.answer_warnings(plan)));
    if let Some(code) = refusal(&plan.findings) {
        print::note("Nothing was changed.");
        return Ok(code.into());
    }
    let wants_screen = asks && format == Format::Text && has_screen(&args.look);
    let look = wants_screen.then(|| settle(&args.look)).transpose()?;
    if asks && !interruptions.race(is_confirmed(plan)).await? {
        print::note("Not confirmed. Nothing was changed.");
        return Ok(FAILED.into());
    }
    if let Some(look) = look {
        return Ok(conclude(ui::dashboard(prepared, look).await?));
    }
    let outcome = run_with_log(prepared, format, interruptions).await;
    if asks {
        print::bell();
    }
    Ok(match outcome {
        Some(outcome) => summarise(purpose, subject, &outcome, format),
        None => INTERRUPTED.into(),
    })
}

async fn is_confirmed(plan: &Plan) -> bool {
    let place = &plan.place;
    let (location, has_risks) = (text::location(place), !plan.to_accept().is_empty());
    print::prompt(&match (plan.purpose, Subject::of(place)) {
        (Purpose::Apply, _) if has_risks => {
            let risks = text::risks(plan);
            format!("\n{risks}\nTo accept these risks in {location}, type {}:", place.cluster)
        }
        (Purpose::Apply, _) => format!("Make these changes in {location}? [y/N]"),
        (Purpose::Destroy, Subject::Cluster) => {
            format!("To destroy all this in {location}, type the cluster's name:")
        }
        (Purpose::Destroy, Subject::Addons) => {
            format!("To remove these add-ons from {location}, type {}:", place.cluster)
        }
    });
    let line = tokio::task::spawn_blocking(|| stdin().lines().next()?.ok()).await;
    let line = line.ok().flatten().unwrap_or_default();
    match plan.purpose {
        Purpose::Apply if !has_risks => ["y", "yes"].contains(&line.trim().to_lowercase().as_str()),
        Purpose::Apply | Purpose::Destroy => line.trim() == place.cluster,
    }
}

/// None if the user would not wait for the requests in flight.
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
            prepared.run(events, interrupt.clone(), Retries::never()),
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

fn conclude(ending: Ending) -> ExitCode {
    let code = match &ending.exit {
        Exit::Quit => ExitCode::SUCCESS,
        Exit::Interrupted => INTERRUPTED.into(),
        Exit::Ran(purpose, subject, outcome) => {
            summarise(*purpose, *subject, outcome, Format::Text)
        }
    };
    ending
        .remarks
        .iter()
        .for_each(|remark| print::note(&format!("warning: about the saved file: {remark}")));
    if let Some(file) = &ending.saved_to {
        print::note(&format!(
            "The answers are saved. To use them again: {}",
            apply_command(file, &[])
        ));
    } else if ending.is_draft_kept {
        print::note("The answers are kept as a draft, which `keelup` offers at its next start.");
    }
    // What was just printed would otherwise read like the end of a real run.
    if let Some(banner) = ui::banner() {
        print::note(&banner);
    }
    code
}

fn summarise(purpose: Purpose, subject: Subject, outcome: &Outcome, format: Format) -> ExitCode {
    let summary = text::summary(purpose, subject, outcome);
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
