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
mod timer;

use std::{ffi::OsString, path::PathBuf, process::ExitCode};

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

    let signals = command::Signals::listen()?;
    let folder = tempfile::Builder::new()
        .prefix("keelup-sandbox-")
        .tempdir()
        .context("cannot create a temporary folder for the sandbox")?;
    let mut watchdog = Watchdog::start(folder.path())?;
    let sandbox = Sandbox::start(tools, folder.path(), Settings::at_pace(pace), recorder).await?;

    let mut command = tokio::process::Command::new(program);
    command.args(arguments);
    environment::prepare(&mut command, &sandbox, &keelup)?;
    let outcome = command::run(command, signals, &mut watchdog).await;

    sandbox.stop().await;
    drop(folder);
    watchdog.dismiss().await;
    outcome
}
