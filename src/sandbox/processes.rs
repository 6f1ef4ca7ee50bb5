//! Child processes that cannot outlive the sandbox, however it ends.
//!
//! Each is watched by a shell that holds one end of a pipe. The other end closes when the sandbox
//! drops it or dies, even by SIGKILL, and the shell then kills the child.

use std::{
    ffi::OsStr,
    fs::File,
    path::Path,
    process::{ExitStatus, Stdio},
};

use anyhow::Context;
use tokio::{
    io::AsyncWriteExt,
    process::{Child, Command},
    task::JoinHandle,
};
use tokio_util::{
    sync::{CancellationToken, DropGuard},
    task::TaskTracker,
};

const SUPERVISOR: &str = r#"
exec 3<&0 </dev/null
"$@" 3<&- &
program=$!
{ read -r _ <&3; kill -s KILL "$program"; } &
watcher=$!
wait "$program"
status=$?
kill "$watcher" 2>/dev/null
exit "$status"
"#;

const WATCHDOG: &str = r#"
target=
while read -r line; do
    [ "$line" = dismissed ] && exit
    target=$line
done
[ -n "$target" ] && kill -s TERM -- "$target"
sleep 1
[ -n "$target" ] && kill -s KILL -- "$target"
rm -rf -- "$1"
"#;

/// The servers and background tasks of one sandbox.
#[derive(Clone, Default)]
pub struct Processes {
    stopping: CancellationToken,
    tasks: TaskTracker,
}

/// A running program, which is killed when this is dropped.
pub struct Supervised {
    exit: JoinHandle<std::io::Result<ExitStatus>>,
    _stop: DropGuard,
}

impl Processes {
    /// A command for [`Self::start`]. It has its own process group, out of reach of Ctrl-C.
    pub fn command(program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", SUPERVISOR, "keelup-sandbox"]);
        command.arg(program).process_group(0);
        command
    }

    pub fn start(&self, command: &mut Command, log: &Path) -> anyhow::Result<Supervised> {
        let log = File::create(log).with_context(|| format!("cannot write {}", log.display()))?;
        command.stdout(log.try_clone()?).stderr(log);
        let mut shell = command.stdin(Stdio::piped()).spawn()?;
        let lifeline = shell.stdin.take();
        let stop = self.stopping.child_token();
        let guard = stop.clone().drop_guard();
        let exit = self.tasks.spawn(async move {
            stop.run_until_cancelled(shell.wait()).await;
            drop(lifeline);
            shell.wait().await
        });
        Ok(Supervised { exit, _stop: guard })
    }

    /// Runs `task` until it ends or the sandbox stops.
    pub fn background(&self, task: impl Future<Output: Send> + Send + 'static) {
        let stopping = self.stopping.clone();
        self.tasks.spawn(async move {
            stopping.run_until_cancelled(task).await;
        });
    }

    pub async fn stop_all(&self) {
        self.stopping.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }
}

impl Supervised {
    pub fn has_exited(&self) -> bool {
        self.exit.is_finished()
    }

    pub async fn wait(self) -> anyhow::Result<ExitStatus> {
        Ok(self.exit.await??)
    }
}

/// The last line of a log, which is where a program says why it failed.
pub fn last_log_line(log: &Path) -> String {
    let text = std::fs::read_to_string(log).unwrap_or_default();
    let line = text.lines().rfind(|line| !line.trim().is_empty());
    line.unwrap_or("it gave no reason").trim().to_owned()
}

/// Ends the user's command and removes the temporary folder if the sandbox is killed first.
pub struct Watchdog(Child);

impl Watchdog {
    pub fn start(folder: &Path) -> anyhow::Result<Self> {
        let shell = Command::new("/bin/sh")
            .args(["-c", WATCHDOG, "keelup-sandbox"])
            .arg(folder)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        shell.map(Self).context("cannot run /bin/sh")
    }

    /// `target` is as `kill` takes it: a process id, or a group's id with a minus sign.
    pub async fn watch_over(&mut self, target: i32) {
        self.tell(&target.to_string()).await;
    }

    pub async fn dismiss(mut self) {
        self.tell("dismissed").await;
        let _ = self.0.wait().await;
    }

    async fn tell(&mut self, line: &str) {
        if let Some(pipe) = &mut self.0.stdin {
            // The watchdog is a fallback: the sandbox keeps working if it has been killed.
            let _ = pipe.write_all(format!("{line}\n").as_bytes()).await;
        }
    }
}
