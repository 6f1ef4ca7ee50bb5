//! Runs the user's command, and ensures that each signal reaches it exactly once.

use std::{
    fs::File,
    os::unix::process::ExitStatusExt,
    process::{ExitCode, ExitStatus},
};

use anyhow::Context;
use rustix::{
    process::{Pid, Signal, getpgrp, kill_process, kill_process_group},
    termios::tcgetpgrp,
};
use tokio::{
    process::Command,
    signal::unix::{self, SignalKind},
};

use super::processes::Watchdog;

/// While this lives, these signals do not end the sandbox: the command decides when to stop.
pub struct Signals {
    interrupt: unix::Signal,
    terminate: unix::Signal,
    hangup: unix::Signal,
    /// What SIGTERM is passed on as.
    termination: Signal,
    was_told_to_end: bool,
}

impl Signals {
    pub fn listen() -> anyhow::Result<Self> {
        Ok(Self {
            interrupt: unix::signal(SignalKind::interrupt())?,
            terminate: unix::signal(SignalKind::terminate())?,
            hangup: unix::signal(SignalKind::hangup())?,
            termination: Signal::TERM,
            was_told_to_end: false,
        })
    }

    /// An interactive shell ignores SIGTERM, and ends on SIGHUP.
    pub fn for_shell(self) -> Self {
        Self { termination: Signal::HUP, ..self }
    }

    pub fn was_told_to_end(&self) -> bool {
        self.was_told_to_end
    }

    async fn next(&mut self) -> Signal {
        let signal = tokio::select! {
            _ = self.interrupt.recv() => Signal::INT,
            _ = self.terminate.recv() => self.termination,
            _ = self.hangup.recv() => Signal::HUP,
        };
        self.was_told_to_end |= signal != Signal::INT;
        signal
    }
}

pub async fn run(
    command: &mut Command,
    signals: &mut Signals,
    watchdog: &mut Watchdog,
) -> anyhow::Result<ExitCode> {
    // On a terminal the command must share our process group to read keys. Without one it gets its
    // own, so that a signal sent to our whole group does not reach it a second time through us.
    let terminal = File::open("/dev/tty").ok();
    if terminal.is_none() {
        command.process_group(0);
    }
    let program = command.as_std().get_program().display().to_string();
    let mut child = command.spawn().with_context(|| format!("cannot run {program}"))?;
    let id = i32::try_from(child.id().unwrap_or_default())?;
    let pid = Pid::from_raw(id).with_context(|| format!("{program} has no process id"))?;
    watchdog.watch_over(if terminal.is_some() { id } else { -id }).await;

    loop {
        let signal = tokio::select! {
            status = child.wait() => return Ok(exit_code(status?).into()),
            signal = signals.next() => signal,
        };
        // Sending fails only if the command has just exited, which the next turn finds out.
        let _ = match &terminal {
            None => kill_process_group(pid, signal),
            // The terminal sent Ctrl-C to the command too, which would count ours as a second.
            Some(terminal) if signal == Signal::INT && tcgetpgrp(terminal) == Ok(getpgrp()) => {
                Ok(())
            }
            Some(_) => kill_process(pid, signal),
        };
    }
}

/// The status as a shell reports it.
fn exit_code(status: ExitStatus) -> u8 {
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    code.and_then(|code| u8::try_from(code).ok()).unwrap_or(1)
}
