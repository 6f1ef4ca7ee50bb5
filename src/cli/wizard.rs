//! `keelup` and `keelup edit`.

use std::io::{IsTerminal, stdout};
use std::path::PathBuf;
use std::process::ExitCode;

use super::args::{AppearanceArgs, Format, ReadArgs, RunArgs, SafetyArgs};
use super::confirm::can_ask;
use super::log;
use super::run::{carry_out, conclude, has_screen, resolve_appearance};
use super::source::SourceArgs;
use super::stop::{Interruptions, Stop, until_interrupted};
use crate::form::StartingPoint;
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
    match until_interrupted(ui::ask_line_by_line(draft)).await?? {
        PlainOutcome::Left(ending) => Ok(conclude(ending, None)),
        PlainOutcome::Run(prepared, source) => {
            let run = RunArgs {
                yes: false,
                timeout: None,
                lock_timeout: None,
                safety: SafetyArgs::default(),
                read: ReadArgs { output: Format::Text, source: SourceArgs::default() },
                appearance: AppearanceArgs { plain: true, ..appearance.clone() },
            };
            carry_out(&run, source, *prepared, true, Interruptions::listen()?).await
        }
    }
}
