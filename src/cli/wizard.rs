//! `keelup` and `keelup edit`.

use std::io::{IsTerminal, stdout};
use std::path::PathBuf;
use std::process::ExitCode;

use super::args::{AppearanceArgs, ApplyArgs, ConsentArgs, Format, ReadArgs, RunArgs, SafetyArgs};
use super::confirm::can_ask;
use super::run::{apply, conclude, has_screen, resolve_appearance};
use super::source::SourceArgs;
use super::stop::{Stop, until_interrupted};
use super::{log, print};
use crate::form::{StartingPoint, apply_command};
use crate::ui::{self, PlainOutcome};

pub async fn wizard(file: Option<PathBuf>, appearance: &AppearanceArgs) -> Result<ExitCode, Stop> {
    let draft = file.map(|file| StartingPoint::File(file).open(&ui::wizard_env())).transpose()?;
    if !can_ask() || !(appearance.plain || stdout().is_terminal()) {
        let message = "the wizard needs a terminal; without one, pass --answers FILE or --preset NAME, and --yes";
        return Err(Stop::Usage(message.to_owned()));
    }
    log::start();
    if has_screen(appearance) {
        return Ok(conclude(ui::wizard(draft, resolve_appearance(appearance)?).await?, None));
    }
    let file = match until_interrupted(ui::ask_line_by_line(draft)).await?? {
        PlainOutcome::Left(ending) => return Ok(conclude(ending, None)),
        PlainOutcome::Run(file) => file,
    };
    print::note(&format!("Continuing as: {}", apply_command(&file, &["--plain"])));
    let source = SourceArgs { answers: vec![file], ..SourceArgs::default() };
    let (read, appearance) = (
        ReadArgs { output: Format::Text, source },
        AppearanceArgs { plain: true, ..appearance.clone() },
    );
    let run = RunArgs {
        yes: false,
        timeout: None,
        lock_timeout: None,
        safety: SafetyArgs::default(),
        read,
        appearance,
    };
    apply(&ApplyArgs { plan: None, consent_args: ConsentArgs::default(), run }).await
}
