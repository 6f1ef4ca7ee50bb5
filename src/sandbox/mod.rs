//! Local emulators for AWS, ROSA, Azure and Kubernetes, and a way to run a command against them.
//!
//! The command is pointed at the sandbox only by its environment, so the provisioning code
//! has no branch for it. Nothing here imports the rest of keelup: an emulator that shared request
//! types with its client would agree with that client's mistakes. `docs/sandbox.md` is the manual.

mod aws;
mod azure;
mod calls;
mod command;
mod control;
mod dns;
mod environment;
mod faults;
mod https;
mod install;
mod kubernetes;
mod ocm;
mod processes;
mod record;
mod releases;
mod sandbox;
mod settings;
mod shell;
mod timer;

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::Context;

use self::{processes::Watchdog, record::Recorder, sandbox::Sandbox, settings::Settings};

/// Shrinks the twenty-odd minutes of a real bootstrap to about one.
const WATCHABLE_PACE: f64 = 0.04;

pub struct Options {
    /// A file to which every cloud request is appended, one JSON object a line.
    pub record: Option<PathBuf>,
    /// The program to run and its arguments. If there is none, the wizard runs.
    pub command: Vec<OsString>,
    pub wizard_flags: Vec<OsString>,
}

/// Runs a command in a new sandbox and gives its exit status.
pub async fn run(options: Options) -> anyhow::Result<ExitCode> {
    let keelup = std::env::current_exe().context("cannot find the keelup executable")?;
    let (program, arguments, pace) = match options.command.split_first() {
        Some((program, arguments)) => (program.as_os_str(), arguments, 0.0),
        None => (keelup.as_os_str(), &options.wizard_flags[..], WATCHABLE_PACE),
    };
    let recorder = options.record.as_deref().map(Recorder::open).transpose()?;
    let tools = install::ensure_installed().await?;

    let mut signals = command::Signals::listen()?;
    let folder = tempfile::Builder::new()
        .prefix("keelup-sandbox-")
        .tempdir()
        .context("cannot create a temporary folder for the sandbox")?;
    let mut watchdog = Watchdog::start(folder.path())?;
    let sandbox = Sandbox::start(tools, folder.path(), Settings::at_pace(pace), recorder).await?;

    let mut command = tokio::process::Command::new(program);
    command.args(arguments);
    environment::prepare(&mut command, &sandbox, &keelup)?;
    // Nothing follows keelup in here, so the commands that it prints would be pasted outside.
    if Path::new(program).file_name().is_some_and(|name| name == "keelup") || program == keelup {
        command.env("KEELUP_COMMAND", environment::ALIAS);
    }
    let outcome = command::run(&mut command, &mut signals, &mut watchdog).await;
    let offers_shell = options.command.is_empty()
        && !signals.was_told_to_end()
        && shell::can_offer()
        && sandbox.was_written_to().await;
    if offers_shell {
        // The exit status stays the wizard's.
        let mut shell = shell::offer(&command);
        command::run(&mut shell, &mut signals.for_shell(), &mut watchdog).await.ok();
    }

    sandbox.stop().await;
    drop(folder);
    watchdog.dismiss().await;
    if offers_shell {
        shell::say_it_is_gone();
    }
    outcome
}
