//! The Python process in which moto runs, started at the first request.
//!
//! The modules in `host/` run beside moto and correct it where it is laxer than AWS. They live
//! there, not here, because they need moto's own models and must act in one step with it.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::Stdio,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use anyhow::{Context, anyhow};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStdin, ChildStdout, Command},
    sync::{mpsc, oneshot},
};

use crate::{
    environment::hide_real_accounts,
    processes::{Processes, last_log_line},
};

const PACKAGE: &str = "moto_host";

macro_rules! modules {
    ($($name:literal),* $(,)?) => {
        &[$((concat!($name, ".py"), include_str!(concat!("host/", $name, ".py")))),*]
    };
}

const MODULES: &[(&str, &str)] = modules![
    "__main__",
    "account",
    "balancers",
    "ec2_catalog",
    "ec2_network",
    "ec2_requests",
    "endpoint_services",
    "endpoints",
    "for_eks",
    "for_ocm",
    "iam",
    "interfaces",
    "inventory",
    "logs",
    "offerings",
    "rosa_footprint",
    "route53",
    "rules",
    "s3",
    "service_roles",
    "speed",
];

type Question = (String, oneshot::Sender<anyhow::Result<String>>);

/// Requests are queued, so that a cancelled caller cannot leave its reply in the pipe.
#[derive(Clone)]
pub struct Moto {
    questions: mpsc::UnboundedSender<Question>,
    used: Arc<AtomicBool>,
}

impl Moto {
    pub fn new(python: &Path, folder: &Path, processes: &Processes) -> Self {
        let (questions, queue) = mpsc::unbounded_channel();
        processes.background(answer_in_turn(queue, python.to_owned(), folder.to_owned()));
        let used = Arc::default();
        Self { questions, used }
    }

    pub fn was_used(&self) -> bool {
        self.used.load(Ordering::Relaxed)
    }

    /// Sends one line and gives the line that answers it.
    pub async fn exchange(&self, line: String) -> anyhow::Result<String> {
        self.used.store(true, Ordering::Relaxed);
        let (reply, answer) = oneshot::channel();
        // If the queue is closed, `reply` is dropped and the wait below says so.
        let _ = self.questions.send((line, reply));
        answer.await.context("it is shutting down")?
    }
}

async fn answer_in_turn(
    mut queue: mpsc::UnboundedReceiver<Question>,
    python: PathBuf,
    folder: PathBuf,
) {
    let mut process = None;
    while let Some((line, reply)) = queue.recv().await {
        let answer = match process.get_or_insert_with(|| Process::start(&python, &folder)) {
            Ok(process) => process.exchange(line).await,
            Err(error) => Err(anyhow!("cannot start moto: {error:#}")),
        };
        let _ = reply.send(answer);
    }
}

/// Needs no supervisor: it exits when its input closes.
struct Process {
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
    log: PathBuf,
    _child: Child,
}

impl Process {
    fn start(python: &Path, folder: &Path) -> anyhow::Result<Self> {
        let package = folder.join(PACKAGE);
        fs::create_dir(&package)?;
        for (name, source) in MODULES {
            fs::write(package.join(name), source)?;
        }
        let log = folder.join("moto.log");
        let mut command = Command::new(python);
        hide_real_accounts(&mut command);
        let mut child = command
            .args(["-E", "-X", "utf8", "-m", PACKAGE])
            .env("AWS_CONFIG_FILE", "/dev/null")
            .env("AWS_SHARED_CREDENTIALS_FILE", "/dev/null")
            .current_dir(folder)
            .process_group(0)
            .kill_on_drop(true)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::create(&log)?)
            .spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (input, output) = pipes.context("it has no pipes")?;
        Ok(Self { input, output: BufReader::new(output).lines(), log, _child: child })
    }

    async fn exchange(&mut self, line: String) -> anyhow::Result<String> {
        let sent = self.input.write_all((line + "\n").as_bytes()).await;
        match (sent, self.output.next_line().await) {
            (Ok(()), Ok(Some(answer))) => Ok(answer),
            _ => Err(anyhow!("moto has stopped: {}", last_log_line(&self.log))),
        }
    }
}
