//! The ways in which a command ends early, and the exit codes.

use std::process::ExitCode;

use tokio::signal::unix::{Signal, SignalKind, signal};

use super::print;
use crate::answers::Problems;
use crate::engine::{Fault, reporting_delays};

pub const FAILED: u8 = 1;
pub const WRONG_INPUT: u8 = 2;
pub const DIFFERENCES: u8 = 3;
pub const INTERRUPTED: u8 = 130;

pub enum Stop {
    Usage(String),
    Answers(Problems),
    Fault(Fault),
    Other(anyhow::Error),
    Interrupted,
}

impl Stop {
    pub fn report(self) -> ExitCode {
        let (messages, code) = match self {
            Self::Usage(message) => (vec![message], WRONG_INPUT),
            Self::Answers(problems) => {
                (problems.0.iter().map(ToString::to_string).collect(), WRONG_INPUT)
            }
            Self::Fault(fault) => match &fault.advice {
                Some(advice) => {
                    (vec![format!("{}; {advice}", fault.to_string().trim_end_matches('.'))], FAILED)
                }
                None => (vec![fault.to_string()], FAILED),
            },
            Self::Other(error) => (vec![format!("{error:#}")], FAILED),
            Self::Interrupted => {
                print::note("Interrupted. Nothing was changed.");
                (Vec::new(), INTERRUPTED)
            }
        };
        for message in messages {
            tracing::error!("{message}");
            print::note(&format!("error: {message}"));
        }
        code.into()
    }
}

impl From<Problems> for Stop {
    fn from(problems: Problems) -> Self {
        Self::Answers(problems)
    }
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl From<anyhow::Error> for Stop {
    fn from(error: anyhow::Error) -> Self {
        Self::Other(error)
    }
}

/// SIGINT (Ctrl-C), and the SIGTERM that CI systems send.
pub struct Interruptions([Signal; 2]);

impl Interruptions {
    pub fn listen() -> anyhow::Result<Self> {
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    pub async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }

    /// For work that only reads, and so can be dropped at any point.
    pub async fn race<T>(&mut self, work: impl Future<Output = T>) -> Result<T, Stop> {
        let work =
            reporting_delays(|delay| print::note(&format!("keelup is {delay}.")), Box::pin(work));
        tokio::select! { result = work => Ok(result),
            () = self.next() => Err(Stop::Interrupted),
        }
    }
}

pub async fn until_interrupted<T>(work: impl Future<Output = T>) -> Result<T, Stop> {
    Interruptions::listen()?.race(work).await
}
